//! Making the basis and the windows anew from the recent rows.

use linalg_core::{Inverse, parallel};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::index;

use super::long::Review;
use super::{Basis, Contrast, Learner, LongMemory, Mixture, Planes, STEPPING, Sums, WINDOWS};
use crate::calibration::winner;
use crate::hash::mix;
use crate::schema::Source;
use crate::{Error, Params, Result};

/// The windows' landmarks. A row's cost grows with their square.
pub(super) const LANDMARKS: usize = 88;
/// The most rows between renewals. A young stream renews each time it grows by a sixth.
pub(super) const PERIOD: u64 = 800;
/// The landmarks are drawn from this many of the latest rows.
const POOL: usize = 2000;
const RIDGE: f64 = 0.03;

/// In a young stream the longest window has the rows of the one before it. It is given a stiffer
/// ridge then, which few and noisy rows need.
fn ridge(window: usize, rows: usize) -> f64 {
    let [.., before, longest] = WINDOWS;
    match window == longest {
        true => (before as f64 / rows as f64).powi(2).clamp(RIDGE, 5.0),
        false => RIDGE,
    }
}

impl Mixture {
    pub(super) fn renew(&mut self, params: &Params) {
        let Some(mut learner) = self.learner.take() else {
            return;
        };
        let arrivals = (learner.seen - learner.renewed) as usize;
        self.weigh_columns(&mut learner, arrivals);
        learner.begin_period(params);
        let rivals = Contrast::ALL.map(|contrast| self.rival_error(contrast, &mut learner));
        let mut memories = std::mem::take(&mut learner.long);
        let reviews = self.reviews(&mut memories, &learner, params);
        let review = |index: usize, review: Review| review.run(arrivals, rivals[index]);
        let cost = learner.recent.len() * LANDMARKS * LANDMARKS;
        let (fitted, ()) = parallel::join(
            cost,
            || learner.fit_windows(params),
            || parallel::each(reviews, cost, review),
        );
        learner.long = memories;
        // Features and weights are bounded and there is a ridge, so this has no cause to fail.
        // If it did, the old windows would serve until the next renewal.
        if let Ok(fitted) = fitted {
            (self.basis, self.windows, learner.inverses) = fitted;
        }
        learner
            .lasting_errors
            .iter_mut()
            .for_each(|error| *error /= 2.0);
        self.learner = Some(learner);
    }

    /// The lasting error of a long memory's best rival. A memory that is absent is made level with
    /// that rival, in case it starts.
    fn rival_error(&mut self, contrast: Contrast, learner: &mut Learner) -> f64 {
        let lasting = &mut learner.lasting_errors;
        let rivals = self.experts().filter(|at| !contrast.experts().contains(at));
        let best = rivals.fold(0, |best, at| {
            if lasting[at] < lasting[best] {
                at
            } else {
                best
            }
        });
        if self.long[contrast as usize].is_none() {
            for errors in [&mut self.recent_errors, lasting] {
                let level = errors[best];
                errors[contrast.experts()].fill(level);
            }
        }
        learner.lasting_errors[best]
    }

    fn reviews<'a>(
        &'a mut self,
        memories: &'a mut [LongMemory; 2],
        learner: &'a Learner,
        params: &'a Params,
    ) -> Vec<Review<'a>> {
        let parts = Contrast::ALL.into_iter().zip(&mut self.long).zip(memories);
        let review = |((contrast, experts), memory)| Review {
            contrast,
            experts,
            memory,
            learner,
            params,
        };
        parts.map(review).collect()
    }

    /// The stream on other columns. The long memories start again from the recent rows.
    pub(crate) fn recoded(&self, params: &Params, sources: &[Source]) -> Result<Self> {
        let mut mixture = self.clone();
        let mut learner = mixture.learner.take().ok_or(Error::PredictOnly)?;
        for row in &mut learner.recent {
            row.values = Source::recode(sources, &row.values).into();
        }
        let relevance = |source: &Source| match *source {
            Source::Earlier(place) => learner.relevance[place],
            _ => 1.0,
        };
        learner.relevance = sources.iter().map(relevance).collect();
        learner.begin_period(params);
        (mixture.basis, mixture.windows, learner.inverses) = learner.fit_windows(params)?;
        let mut memories = std::mem::take(&mut learner.long);
        for mut review in mixture.reviews(&mut memories, &learner, params) {
            if review.experts.is_some() {
                review.build()?;
            }
        }
        learner.long = memories;
        mixture.learner = Some(learner);
        Ok(mixture)
    }

    /// Moves each column's relevance towards how steeply the best window's margin changes along it.
    fn weigh_columns(&self, learner: &mut Learner, arrivals: usize) {
        /// No column falls below this, so that it can come back.
        const FLOOR: f64 = 0.02;
        if learner.seen < 100 || learner.units.len() < 2 {
            return;
        }
        let merits = learner.lasting_errors.map(|error| -error);
        let planes = &self.windows[winner(&merits[..WINDOWS.len()]) as usize];
        let mut squares = vec![0.0; self.basis.width()];
        for row in learner.latest(128) {
            let (mut features, mut values) = (Vec::new(), Vec::new());
            self.basis
                .features(row.values, &mut Vec::new(), &mut features);
            planes.extend(&features, &mut values);
            values[row.class] = f64::MIN;
            let (own, rival) = (&planes.0[row.class], &planes.0[winner(&values) as usize]);
            let margin: Vec<f64> = own
                .iter()
                .zip(rival)
                .map(|(own, rival)| own - rival)
                .collect();
            self.basis
                .add_slopes(row.values, &features, &margin, &mut squares);
        }
        let mean = squares.iter().map(|square| square.sqrt()).sum::<f64>() / squares.len() as f64;
        if mean.is_normal() {
            let rate = (arrivals as f64 / PERIOD as f64).min(0.5);
            for (relevance, square) in learner.relevance.iter_mut().zip(squares) {
                *relevance += rate * (FLOOR + (1.0 - FLOOR) * square.sqrt() / mean - *relevance);
            }
        }
    }
}

impl Learner {
    pub(super) fn is_due(&self) -> bool {
        self.seen - self.renewed >= (self.renewed / 6).min(PERIOD)
    }

    /// A new basis, each window's planes on it, and the inverses of those that step.
    pub(super) fn fit_windows(
        &self,
        params: &Params,
    ) -> Result<(Basis, Vec<Planes>, Vec<Inverse>)> {
        let basis = self.draw_basis(params, &self.relevance, POOL, LANDMARKS);
        let rows = self.latest(usize::MAX);
        // Each window is the one before it and some older rows.
        let (mut rest, shortest) = rows.split_at(rows.len().saturating_sub(WINDOWS[0]));
        let mut sums = Sums::of(&basis, shortest, self.units.len())?;
        let (mut windows, mut inverses) = (Vec::new(), Vec::new());
        for size in WINDOWS {
            let older;
            (rest, older) = rest.split_at(rows.len().saturating_sub(size));
            if !older.is_empty() {
                sums = Sums::of(&basis, older, self.units.len())?.plus(&sums);
            }
            let (planes, factor) = sums.solve(ridge(size, rows.len()))?;
            windows.push(planes);
            if inverses.len() < STEPPING {
                inverses.push(factor.inverse());
            }
        }
        Ok((basis, windows, inverses))
    }

    /// Until the next renewal the mean weight is 1 and, if classes are balanced, the same in total
    /// for every class that has rows.
    pub(super) fn begin_period(&mut self, params: &Params) {
        self.renewed = self.seen;
        let len = self.recent.len() as f64;
        let mut shares = vec![0.0; self.units.len()];
        self.recent
            .iter()
            .for_each(|row| shares[row.class] += row.weight / len);
        let present = shares.iter().filter(|share| **share > 0.0).count() as f64;
        let mean: f64 = shares.iter().sum();
        let unit = |&share: &f64| {
            if params.is_balanced() && share > 0.0 {
                share * present
            } else {
                mean
            }
        };
        self.units = shares
            .iter()
            .map(|share| unit(share).clamp(f64::MIN_POSITIVE, f64::MAX))
            .collect();
    }

    /// A basis with up to `count` landmarks, from a sample of the latest `pool` rows.
    pub(super) fn draw_basis(
        &self,
        params: &Params,
        relevance: &[f64],
        pool: usize,
        count: usize,
    ) -> Basis {
        let pool = pool.min(self.recent.len());
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(mix(params.seed) ^ self.seen);
        let drawn = index::sample(&mut rng, pool, (4 * LANDMARKS).max(2 * count).min(pool));
        let row = |index| &*self.recent[self.recent.len() - pool + index].values;
        let sample: Vec<&[f64]> = drawn.iter().map(row).collect();
        let basis = Basis::linear(&sample, relevance);
        match params.is_linear() {
            true => basis,
            false => {
                basis.with_landmarks(&sample, count.min(params.landmarks.at_most()), LANDMARKS)
            }
        }
    }
}
