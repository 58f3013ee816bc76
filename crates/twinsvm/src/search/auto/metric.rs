//! Learning the metric. Each fold has a pilot fit of its own, and all take the same kinds of step.
//! A step stays only if it lowers the error on the held-out rows.

use std::ops::RangeInclusive;
use std::sync::Mutex;

use kernels::learned::{Descent, Examples, Geometry, Pilot, Shape};
use linalg_core::Error::NotPositiveDefinite;
use linalg_core::parallel;

use super::FEW_CLASSES;
use crate::Result;
use crate::progress::Meter;

const RIDGES: [f64; 5] = [10.0, 0.5, 0.03, 2e-3, 1e-4];
const RIDGE_STEP: f64 = 5.0;
/// A function has about this power of the narrowing more norm under a narrower kernel.
pub(super) const RIDGE_POWER: f64 = 2.5;
const LEAST_RIDGE: f64 = 1e-5;
const LANDMARKS: usize = 320;
const FIRST_SPREAD: f64 = 1.5;
const SPREAD_STEP: f64 = 2.5;
/// Columns are mixed only up to this many.
const MIXED_COLUMNS: usize = 100;
/// The boxy kernel is tried on so many columns: no matrix product gives its distances.
const BOXY_COLUMNS: RangeInclusive<usize> = 2..=48;
/// It is wide, which favours rules on few columns at a time.
const BOXY_SPREAD: f64 = 0.4;
const BOXY_RIDGES: [f64; 2] = [0.02, 2e-4];
/// Its pilots must leave less than this share of the round ones' error.
const BOXY_SHARE: f64 = 0.95;
/// Many classes share a pilot's few landmarks, which hides what a shape can do for a pair, so it
/// gets the benefit of the doubt. With yet more, a second race would take too long.
const DOUBTFUL_CLASSES: RangeInclusive<usize> = FEW_CLASSES + 1..=50;
const DOUBTFUL_SHARE: f64 = 1.05;
/// A walk ends after so many steps in a row that do not stay.
const PATIENCE: usize = 2;
/// Pilots that leave this share of a blind guess's error may have missed columns that matter only
/// together. Among so many columns, they get a second start.
const LOST_SHARE: f64 = 0.75;
const LOST_COLUMNS: RangeInclusive<usize> = 8..=500;

/// Steps of one kind.
struct Walk {
    steps: usize,
    /// The share of the error that a step must remove to stay.
    gain: f64,
    /// The ridge is chosen again after so many steps.
    ridge_period: usize,
}

const WEIGHING: Walk = Walk {
    steps: 4,
    gain: 0.005,
    ridge_period: 1,
};
const MIXING: Walk = Walk {
    steps: 1,
    gain: 0.03,
    ridge_period: 1,
};
const DESCENDING: Walk = Walk {
    steps: 7,
    gain: 0.003,
    ridge_period: 3,
};

/// The pilots of all the folds.
#[derive(Clone)]
pub(super) struct Pilots<'a> {
    pub each: Vec<Pilot<'a>>,
    /// How far apart the rows lie, in root mean square.
    pub spread: f64,
    pub ridge: f64,
    /// Of each held-out row, times its weight.
    errors: Vec<f64>,
}

pub(super) struct Learner<'a> {
    /// The training and the held-out rows of each fold.
    pub folds: &'a [[Examples<'a>; 2]],
    pub meter: &'a Meter<'a>,
}

impl Pilots<'_> {
    pub(super) fn shape(&self) -> Shape {
        self.each[0].geometry().shape()
    }

    fn error(&self) -> f64 {
        self.errors.iter().sum()
    }

    /// Whether the error is lower by this share, and by more than its standard error.
    fn beats(&self, other: &Self, share: f64) -> bool {
        let gain = other.error() - self.error();
        let squares: f64 = self
            .errors
            .iter()
            .zip(&other.errors)
            .map(|(a, b)| (a - b).powi(2))
            .sum();
        let chance = (squares - gain * gain / self.errors.len() as f64)
            .max(0.0)
            .sqrt();
        gain > (share * other.error()).max(chance)
    }

    fn nearby_ridges(&self) -> Vec<f64> {
        [RIDGE_STEP, 1.0, RIDGE_STEP.recip()]
            .map(|factor| (factor * self.ridge).clamp(LEAST_RIDGE, 1e3))
            .to_vec()
    }
}

impl<'a> Learner<'a> {
    /// The pilots of the round kernel and, if it may be better, those of the boxy one.
    pub(super) fn learn(&self, start: &Geometry) -> Result<Vec<Pilots<'a>>> {
        let starts = vec![start.clone(); self.folds.len()];
        let first = self.fit(&starts, FIRST_SPREAD, &RIDGES)?;
        let weighed = |from| self.walk(from, WEIGHING, |_, pilot| pilot.weighed_columns());
        let mut best = weighed(first.clone())?;
        if LOST_COLUMNS.contains(&start.width()) && best.error() > LOST_SHARE * self.blind_error() {
            let paired = parallel::map(first.each.len(), usize::MAX, |fold| {
                first.each[fold].paired_columns()
            });
            let second = self.fit(&paired, FIRST_SPREAD, &RIDGES)?;
            if second.beats(&best, WEIGHING.gain) {
                best = weighed(second)?;
            }
        }
        best = self.respread(self.prune(best)?)?;
        let (boxy, unmixed) = (self.boxy(start, &best)?, best.error());
        if (2..=MIXED_COLUMNS).contains(&start.width()) {
            best = self.walk(best, MIXING, |_, pilot| pilot.mixed_columns())?;
        }
        let bar = match DOUBTFUL_CLASSES.contains(&self.folds[0][0].class_count) {
            true => DOUBTFUL_SHARE * unmixed,
            false => BOXY_SHARE * best.error(),
        };
        let boxy = boxy.filter(|boxy| boxy.error() < bar);
        let descents: Vec<Mutex<Descent>> = self.folds.iter().map(|_| Mutex::default()).collect();
        let round = self.walk(best, DESCENDING, |fold, pilot| {
            descents[fold]
                .lock()
                .expect("each fold has its own")
                .step(pilot)
        })?;
        Ok([round].into_iter().chain(boxy).collect())
    }

    /// Pilots like the `round` ones but with a boxy kernel, if the table may suit it.
    fn boxy(&self, start: &Geometry, round: &Pilots) -> Result<Option<Pilots<'a>>> {
        // Two classes have all the landmarks for one boundary, and seldom gain enough to pay.
        let classes = self.folds[0][0].class_count;
        if classes < 3 || !BOXY_COLUMNS.contains(&start.width()) {
            return Ok(None);
        }
        let geometries = round
            .each
            .iter()
            .map(|pilot| pilot.geometry().boxy_from(start));
        self.fit(&Vec::from_iter(geometries), BOXY_SPREAD, &BOXY_RIDGES)
            .map(Some)
    }

    /// The error of giving every held-out row the shares of the classes.
    fn blind_error(&self) -> f64 {
        let error = |[_, test]: &[Examples; 2]| {
            let mut sums = vec![0.0; test.class_count];
            for (&class, weight) in test.classes.iter().zip(test.weights) {
                sums[class as usize] += weight;
            }
            let total: f64 = sums.iter().sum();
            total - sums.iter().map(|sum| sum * sum).sum::<f64>() / total
        };
        self.folds.iter().map(error).sum()
    }

    fn walk(
        &self,
        mut best: Pilots<'a>,
        walk: Walk,
        step: impl Fn(usize, &Pilot) -> Geometry + Sync,
    ) -> Result<Pilots<'a>> {
        let (mut latest, mut failures) = (None, 0);
        for turn in 1..=walk.steps {
            let from = latest.as_ref().unwrap_or(&best);
            let geometries = parallel::map(from.each.len(), usize::MAX, |fold| {
                step(fold, &from.each[fold])
            });
            let ridges = if turn % walk.ridge_period == 0 {
                from.nearby_ridges()
            } else {
                vec![from.ridge]
            };
            let next = self.fit(&geometries, from.spread, &ridges)?;
            if next.beats(&best, walk.gain) {
                (best, latest, failures) = (next, None, 0);
            } else if failures + 1 == PATIENCE || next.error() > 1.05 * best.error() {
                break;
            } else {
                (latest, failures) = (Some(next), failures + 1);
            }
        }
        Ok(best)
    }

    /// Drops the idle columns, unless that costs anything.
    fn prune(&self, best: Pilots<'a>) -> Result<Pilots<'a>> {
        let pruned = parallel::map(best.each.len(), usize::MAX, |fold| {
            best.each[fold].without_idle_columns()
        });
        let Some(geometries) = pruned.into_iter().collect::<Option<Vec<_>>>() else {
            return Ok(best);
        };
        let next = self.fit(&geometries, best.spread, &best.nearby_ridges())?;
        Ok(if next.error() <= best.error() {
            next
        } else {
            best
        })
    }

    /// Widens the kernel or else narrows it, once or twice.
    fn respread(&self, mut best: Pilots<'a>) -> Result<Pilots<'a>> {
        let geometries: Vec<_> = best
            .each
            .iter()
            .map(|pilot| pilot.geometry().clone())
            .collect();
        let start = best.spread;
        for factor in [SPREAD_STEP.recip(), SPREAD_STEP] {
            for _ in 0..2 {
                let ridges = best
                    .nearby_ridges()
                    .into_iter()
                    .map(|ridge| (ridge * factor.powf(RIDGE_POWER)).max(LEAST_RIDGE));
                let next = self.fit(&geometries, best.spread * factor, &Vec::from_iter(ridges))?;
                if next.error() >= best.error() {
                    break;
                }
                best = next;
            }
            if best.spread != start {
                break;
            }
        }
        Ok(best)
    }

    /// The pilots of these geometries, with the best of the `ridges`.
    fn fit(&self, geometries: &[Geometry], spread: f64, ridges: &[f64]) -> Result<Pilots<'a>> {
        self.meter.advance(1)?;
        let fitted = parallel::map(self.folds.len(), usize::MAX, |fold| {
            let [train, test] = self.folds[fold];
            let pilot = Pilot::fit(train, LANDMARKS, &geometries[fold], spread, ridges)?;
            let mut errors = pilot.errors(test);
            for errors in &mut errors {
                errors
                    .iter_mut()
                    .zip(test.weights)
                    .for_each(|(error, weight)| *error *= weight);
            }
            Some((pilot, errors))
        });
        let Some(fitted) = fitted.into_iter().collect::<Option<Vec<_>>>() else {
            let larger: Vec<f64> = ridges.iter().map(|ridge| 100.0 * ridge).collect();
            return if larger[0] < 1e9 {
                self.fit(geometries, spread, &larger)
            } else {
                Err(NotPositiveDefinite.into())
            };
        };
        let (mut each, errors): (Vec<_>, Vec<_>) = fitted.into_iter().unzip();
        let pooled = |ridge: usize| errors.iter().flat_map(move |fold| &fold[ridge]).copied();
        let by_error = |&a: &usize, &b: &usize| pooled(a).sum::<f64>().total_cmp(&pooled(b).sum());
        let best = (0..ridges.len()).min_by(by_error).unwrap_or(0);
        each.iter_mut().for_each(|pilot| pilot.choose(best));
        Ok(Pilots {
            each,
            spread,
            ridge: ridges[best],
            errors: pooled(best).collect(),
        })
    }
}
