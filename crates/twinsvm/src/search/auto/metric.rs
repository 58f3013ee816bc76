//! Learning the metric. Each fold has a pilot fit of its own, and all take the same kinds of step.
//! A step stays only if it lowers the error on the held-out rows.

use kernels::learned::{Descent, Examples, Geometry, Pilot};
use linalg_core::Error::NotPositiveDefinite;
use linalg_core::parallel;

use crate::Result;
use crate::progress::Meter;

const RIDGES: [f64; 5] = [10.0, 0.5, 0.03, 2e-3, 1e-4];
const RIDGE_STEP: f64 = 5.0;
const LEAST_RIDGE: f64 = 1e-5;
/// Columns are mixed only up to this many.
const MIXED_COLUMNS: usize = 300;

/// The pilots of all the folds.
#[derive(Clone)]
pub(super) struct Pilots<'a> {
    pub each: Vec<Pilot<'a>>,
    /// How far apart the rows lie, in root mean square.
    spread: f64,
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
    fn error(&self) -> f64 {
        self.errors.iter().sum()
    }

    /// Whether the error is lower by this share, and by more than chance would make it.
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
        gain > (share * other.error()).max(0.7 * chance)
    }

    fn nearby_ridges(&self) -> Vec<f64> {
        [RIDGE_STEP, 1.0, RIDGE_STEP.recip()]
            .map(|factor| (factor * self.ridge).clamp(LEAST_RIDGE, 1e3))
            .to_vec()
    }
}

impl<'a> Learner<'a> {
    pub(super) fn learn(&self, start: &Geometry) -> Result<Pilots<'a>> {
        let starts = vec![start.clone(); self.folds.len()];
        let mut best = self.fit(&starts, 1.5, &RIDGES)?;
        best = self.walk(best, 4, 2, 0.005, |_, pilot| pilot.weighed_columns())?;
        best = self.respread(best, 2)?;
        if (2..=MIXED_COLUMNS).contains(&start.width()) {
            best = self.walk(best, 1, 1, 0.03, |_, pilot| pilot.mixed_columns())?;
        }
        let descents: Vec<_> = self
            .folds
            .iter()
            .map(|_| std::sync::Mutex::new(Descent::default()))
            .collect();
        let descend = |fold: usize, pilot: &Pilot| {
            descents[fold]
                .lock()
                .expect("each fold has its own")
                .step(pilot)
        };
        best = self.walk(best, 10, 2, 0.003, descend)?;
        Ok(best)
    }

    /// Takes up to `most` steps, until `patience` in a row have not gained `share` on the best.
    fn walk(
        &self,
        mut best: Pilots<'a>,
        most: usize,
        patience: usize,
        share: f64,
        step: impl Fn(usize, &Pilot) -> Geometry + Sync,
    ) -> Result<Pilots<'a>> {
        let (mut latest, mut failures) = (None, 0);
        for _ in 0..most {
            let from = latest.as_ref().unwrap_or(&best);
            let geometries = parallel::map(from.each.len(), usize::MAX, |fold| {
                step(fold, &from.each[fold])
            });
            let next = self.fit(&geometries, from.spread, &from.nearby_ridges())?;
            if next.beats(&best, share) {
                (best, latest, failures) = (next, None, 0);
            } else if failures + 1 == patience || next.error() > 1.05 * best.error() {
                break;
            } else {
                (latest, failures) = (Some(next), failures + 1);
            }
        }
        Ok(best)
    }

    /// Widens the kernel or else narrows it, up to `most` times.
    fn respread(&self, mut best: Pilots<'a>, most: usize) -> Result<Pilots<'a>> {
        let geometries: Vec<_> = best
            .each
            .iter()
            .map(|pilot| pilot.geometry().clone())
            .collect();
        let start = best.spread;
        let step = 2.5_f64;
        for factor in [step.recip(), step] {
            for _ in 0..most {
                // A Matérn function of the same shape has about this much more norm.
                let ridges = best
                    .nearby_ridges()
                    .into_iter()
                    .map(|ridge| (ridge * factor.powf(2.5)).max(LEAST_RIDGE));
                if best.spread * factor < 0.2 {
                    break;
                }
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
            let pilot = Pilot::fit(train, 320, &geometries[fold], spread, ridges)?;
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
