//! The memories of a calm stream: every row since the last drift, on as many landmarks as pay.

use std::ops::Range;
use std::sync::Arc;

use linalg_core::parallel;

use super::pairs::{PairSums, most_classes};
use super::renewal::PERIOD;
use super::{Basis, Learner, Planes, Sums, WINDOWS};
use crate::{Params, Result};

/// Clean classes want the first ridge and noisy ones the second, so both take part.
const RIDGES: [f64; 2] = [1e-4, 0.03];
const PAIR_RIDGE: f64 = 0.003;
/// The landmarks that it starts with, and may double up to.
const FEWEST: u64 = 256;
const MOST: u64 = 1000;
/// The most that the number of pairs times the cube of their features may be.
const PAIR_WORK: f64 = 6e9;
/// The longest wait before it is tried again, in first waits.
const LONGEST_WAIT: u64 = 32;

/// What a long memory's planes tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Contrast {
    /// Each class from the rest.
    Rest,
    Pairs,
}

impl Contrast {
    pub(crate) const ALL: [Self; 2] = [Self::Rest, Self::Pairs];

    /// The places of its experts, which follow the windows.
    pub(crate) const fn experts(self) -> Range<usize> {
        let pairs = WINDOWS.len() + RIDGES.len();
        match self {
            Self::Rest => WINDOWS.len()..pairs,
            Self::Pairs => pairs..pairs + 1,
        }
    }

    /// How many planes each of its experts has.
    pub(crate) fn planes(self, classes: usize) -> usize {
        match self {
            Self::Rest => classes,
            Self::Pairs => classes * (classes - 1) / 2,
        }
    }

    /// Over these first rows of a stream it is always kept, as errors are too few to judge by.
    fn trial(self) -> Range<u64> {
        match self {
            Self::Rest => 30..1000,
            Self::Pairs => 30..250,
        }
    }

    /// The rows that pass before it is tried again. They double with each failure.
    fn first_wait(self) -> u64 {
        match self {
            Self::Rest => PERIOD / 2,
            Self::Pairs => PERIOD,
        }
    }

    /// The most landmarks that it can afford, if it suits the stream at all.
    fn most_landmarks(self, params: &Params, classes: usize, width: usize) -> Option<u64> {
        let most = MOST.min(params.landmarks.at_most() as u64);
        if self == Self::Rest {
            return Some(most);
        }
        let features = (PAIR_WORK / self.planes(classes) as f64).cbrt() as u64;
        let suits = (3..=most_classes(params.is_linear())).contains(&classes)
            && (!params.is_linear() || width as u64 <= features);
        suits.then_some(most.min(features))
    }
}

/// A long memory's basis, and the planes of each of its experts.
pub(crate) type LongExperts = (Basis, Vec<Planes>);

#[derive(Clone, Debug)]
pub(crate) enum LongSums {
    Rest(Sums),
    Pairs(PairSums),
}

/// Times are counts of the stream's rows.
#[derive(Clone, Debug, Default)]
pub(crate) struct LongMemory {
    /// Absent while the stream drifts.
    pub sums: Option<Arc<LongSums>>,
    pub landmarks: u64,
    /// Its error over the best window's, before its landmarks last doubled.
    pub error_ratio: f64,
    pub built: u64,
    pub solved: u64,
    /// It has been given up this often, and is not tried again before `retry`.
    pub failures: u64,
    pub retry: u64,
}

/// One long memory, at a renewal.
pub(super) struct Review<'a> {
    pub contrast: Contrast,
    pub experts: &'a mut Option<LongExperts>,
    pub memory: &'a mut LongMemory,
    pub learner: &'a Learner,
    pub params: &'a Params,
}

impl Review<'_> {
    /// Starts, grows, feeds or gives up the memory, by how it has fared against the windows and
    /// against the best of all its `rivals`.
    pub(super) fn run(mut self, arrivals: usize, rivals: f64) {
        let (learner, contrast) = (self.learner, self.contrast);
        let (classes, width) = (learner.units.len(), learner.relevance.len());
        let Some(most) = contrast.most_landmarks(self.params, classes, width) else {
            (*self.experts, self.memory.sums) = (None, None);
            return;
        };
        let least = |errors: &[f64]| errors.iter().copied().fold(f64::MAX, f64::min);
        let (windows, longest) = (&learner.lasting_errors[..WINDOWS.len()], WINDOWS.len() - 1);
        let best = least(windows);
        let own = least(&learner.lasting_errors[contrast.experts()]);
        let (seen, memory) = (learner.seen, &mut *self.memory);
        // While the longest window has every row, the one before it is hardly shorter.
        let is_young = seen < WINDOWS[longest] as u64;
        let is_calm = least(&windows[longest - usize::from(is_young)..]) <= 1.02 * best + 1.0;
        let can_grow = !self.params.is_linear() && memory.landmarks < seen.min(most);
        // More landmarks cost much time, so the gain must be large in itself too.
        let pays = own < 0.9 * best - 1.0 - 0.015 * arrivals as f64
            && own < 0.97 * memory.error_ratio * best;
        // Pairs cost more, so it is not enough that they keep up.
        let is_beaten = match contrast {
            Contrast::Rest => own > 1.05 * rivals + 2.0,
            Contrast::Pairs => own > rivals + 1.0,
        };
        let is_on_trial = contrast.trial().contains(&seen);
        // While every row is a landmark, the new ones are soon missed.
        let growth = if memory.built < memory.landmarks {
            1.3
        } else {
            2.0
        };
        let is_outgrown =
            seen <= WINDOWS[longest] as u64 && seen as f64 >= growth * memory.built as f64;

        let outcome = if self.experts.is_none() {
            // Straight pairs are cheap enough to try after a drift, on the best window's rows.
            let is_cheap = contrast == Contrast::Pairs && self.params.is_linear();
            let is_due = is_calm || is_on_trial;
            if !(is_due || is_cheap) || seen < memory.retry || seen <= contrast.trial().start {
                return;
            }
            (memory.landmarks, memory.error_ratio) = (FEWEST.min(most), 1.0);
            let short = windows.iter().position(|error| *error == best && !is_due);
            self.build_from(WINDOWS[short.unwrap_or(longest)])
        } else if is_beaten && !is_on_trial {
            return self.give_up();
        } else if memory.landmarks > most && !self.params.is_linear() {
            // More classes have come, which leaves less for each pair.
            memory.landmarks = most;
            self.build()
        } else if can_grow && pays {
            (memory.landmarks, memory.error_ratio) = ((2 * memory.landmarks).min(most), own / best);
            self.build()
        } else if is_outgrown {
            self.build()
        } else {
            self.take_in(arrivals)
        };
        if outcome.is_err() {
            self.give_up();
        }
    }

    /// Makes the memory anew from the recent rows.
    pub(super) fn build(&mut self) -> Result<()> {
        self.build_from(usize::MAX)
    }

    fn build_from(&mut self, latest: usize) -> Result<()> {
        let Self {
            learner, params, ..
        } = *self;
        // With more landmarks it can afford the lesser columns.
        let relevance = Vec::from_iter(learner.relevance.iter().map(|share| share.powf(0.75)));
        let landmarks = self.memory.landmarks as usize;
        let mut basis = learner.draw_basis(params, &relevance, usize::MAX, landmarks);
        // The boundary of a pair is smoother than that of a class against the rest.
        basis.gamma *= match self.contrast {
            Contrast::Rest => 1.25,
            Contrast::Pairs => 0.8,
        };
        // The windows have the straight lines. Among so many bumps they only fit noise.
        if !params.is_linear() {
            basis.lines = 0;
        }
        *self.experts = Some((basis, Vec::new()));
        (self.memory.sums, self.memory.built) = (None, learner.seen);
        self.take_in(latest)
    }

    /// Sums the latest rows. A solve costs as much as hundreds, so it waits until they have grown.
    fn take_in(&mut self, count: usize) -> Result<()> {
        let (learner, memory) = (self.learner, &mut *self.memory);
        let Some((basis, planes)) = self.experts else {
            return Ok(());
        };
        let (rows, classes) = (&learner.latest(count), learner.units.len());
        let sums = match self.contrast {
            Contrast::Rest => LongSums::Rest(Sums::of(basis, rows, classes)?),
            Contrast::Pairs => LongSums::Pairs(PairSums::of(basis, rows, classes)?),
        };
        let sums = match (sums, memory.sums.as_deref()) {
            (LongSums::Rest(new), Some(LongSums::Rest(old))) => LongSums::Rest(new.plus(old)),
            (LongSums::Pairs(new), Some(LongSums::Pairs(old))) => LongSums::Pairs(new.plus(old)),
            (new, _) => new,
        };
        let seen = learner.seen;
        if planes.is_empty() || seen - memory.solved >= (seen / 8).min(8 * PERIOD) {
            (*planes, memory.solved) = (sums.solve()?, seen);
        }
        memory.sums = Some(Arc::new(sums));
        Ok(())
    }

    fn give_up(self) {
        let memory = self.memory;
        let wait = 1 << memory.failures.min(LONGEST_WAIT.ilog2().into());
        (*self.experts, memory.sums) = (None, None);
        memory.retry = self.learner.seen + wait * self.contrast.first_wait();
        memory.failures += 1;
    }
}

impl LongSums {
    /// The planes of each expert.
    fn solve(&self) -> Result<Vec<Planes>> {
        match self {
            Self::Pairs(sums) => Ok(vec![sums.solve(PAIR_RIDGE)?]),
            Self::Rest(sums) => {
                let solve = |ridge| sums.solve(RIDGES[ridge]).map(|(planes, _)| planes);
                let cost = sums.moments.dim().pow(3) / 16;
                Result::from_iter(parallel::map(RIDGES.len(), cost, solve))
            }
        }
    }
}
