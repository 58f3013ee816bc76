//! The memory of a calm stream: every row since the last drift, on as many landmarks as pay.

use std::ops::Range;
use std::sync::Arc;

use linalg_core::parallel;

use super::renewal::PERIOD;
use super::{Learner, Mixture, Sums, WINDOWS};
use crate::{Params, Result};

/// Clean classes want the first and noisy ones the second, so both take part.
pub(crate) const RIDGES: [f64; 2] = [1e-4, 0.03];
/// The landmarks that it starts with, and may double up to.
const FEWEST: u64 = 256;
const MOST: u64 = 1000;
/// Over these first rows of a stream it is always kept, as errors are too few to judge by.
const TRIAL: Range<u64> = 30..1000;
/// The longest wait before it is tried again, in half periods.
const LONGEST_WAIT: u64 = 32;

/// Times are counts of the stream's rows.
#[derive(Clone, Debug, Default)]
pub(crate) struct LongMemory {
    /// Absent while the stream drifts.
    pub sums: Option<Arc<Sums>>,
    pub landmarks: u64,
    /// Its error over the best window's, before its landmarks last doubled.
    pub error_ratio: f64,
    pub built: u64,
    pub solved: u64,
    /// It has been given up this often, and is not tried again before `retry`.
    pub failures: u64,
    pub retry: u64,
}

impl Mixture {
    /// Starts, grows, feeds or gives up the long memory, by how it has fared against the windows.
    pub(super) fn review_long_memory(
        &mut self,
        learner: &mut Learner,
        params: &Params,
        arrivals: usize,
    ) {
        let least = |errors: &[f64]| errors.iter().copied().fold(f64::MAX, f64::min);
        let (windows, long) = learner.lasting_errors.split_at(WINDOWS.len());
        let (best, own, longest) = (least(windows), least(long), WINDOWS.len() - 1);
        let (seen, memory) = (learner.seen, &mut learner.long);
        // While the longest window has every row, the one before it is hardly shorter.
        let is_young = seen < WINDOWS[longest] as u64;
        let is_calm = least(&windows[longest - usize::from(is_young)..]) <= 1.02 * best + 1.0;
        let can_grow = !params.is_linear()
            && memory.landmarks < seen.min(MOST).min(params.landmarks.at_most() as u64);
        // More landmarks cost much time, so the gain must be large in itself too.
        let pays = own < 0.9 * best - 1.0 - 0.015 * arrivals as f64
            && own < 0.97 * memory.error_ratio * best;
        let is_on_trial = TRIAL.contains(&seen);
        // While every row is a landmark, the new ones are soon missed.
        let growth = if memory.built < memory.landmarks {
            1.3
        } else {
            2.0
        };
        let is_outgrown =
            seen <= WINDOWS[longest] as u64 && seen as f64 >= growth * memory.built as f64;

        let outcome = if self.long.is_none() {
            if !(is_calm || is_on_trial) || seen < memory.retry || seen <= TRIAL.start {
                return;
            }
            (memory.landmarks, memory.error_ratio) = (FEWEST, 1.0);
            learner.lasting_errors[WINDOWS.len()..].fill(best);
            let start = self.recent_errors[longest];
            self.recent_errors[WINDOWS.len()..].fill(start);
            self.build_long_memory(learner, params)
        } else if own > 1.05 * best + 2.0 && !is_on_trial {
            return self.give_up_long_memory(learner);
        } else if can_grow && pays {
            (memory.landmarks, memory.error_ratio) = ((2 * memory.landmarks).min(MOST), own / best);
            self.build_long_memory(learner, params)
        } else if is_outgrown {
            self.build_long_memory(learner, params)
        } else {
            self.feed_long_memory(learner, arrivals)
        };
        if outcome.is_err() {
            self.give_up_long_memory(learner);
        }
    }

    pub(super) fn build_long_memory(
        &mut self,
        learner: &mut Learner,
        params: &Params,
    ) -> Result<()> {
        // With more landmarks it can afford the lesser columns.
        let relevance: Vec<f64> = learner
            .relevance
            .iter()
            .map(|share| share.powf(0.75))
            .collect();
        let mut basis = learner.draw_basis(
            params,
            &relevance,
            usize::MAX,
            learner.long.landmarks as usize,
        );
        basis.gamma *= 1.25;
        // The windows have the straight lines. Among so many bumps they only fit noise.
        if !params.is_linear() {
            basis.lines = 0;
        }
        let sums = Sums::of(&basis, &learner.latest(usize::MAX), learner.units.len())?;
        (self.long, learner.long.built) = (Some((basis, Vec::new())), learner.seen);
        self.solve_long_memory(learner, sums)
    }

    fn feed_long_memory(&mut self, learner: &mut Learner, arrivals: usize) -> Result<()> {
        let (Some((basis, _)), Some(earlier)) = (&self.long, &learner.long.sums) else {
            return Ok(());
        };
        let sums = Sums::of(basis, &learner.latest(arrivals), learner.units.len())?.plus(earlier);
        self.solve_long_memory(learner, sums)
    }

    /// A solve costs as much as hundreds of rows, so it waits until the rows have grown.
    fn solve_long_memory(&mut self, learner: &mut Learner, sums: Sums) -> Result<()> {
        let (seen, memory) = (learner.seen, &mut learner.long);
        if let Some((basis, planes)) = &mut self.long
            && (planes.is_empty() || seen - memory.solved >= (seen / 8).min(8 * PERIOD))
        {
            let solve = |ridge| sums.solve(RIDGES[ridge]).map(|(planes, _)| planes);
            let solved = parallel::map(RIDGES.len(), basis.dim().pow(3) / 16, solve);
            (*planes, memory.solved) = (solved.into_iter().collect::<Result<_>>()?, seen);
        }
        memory.sums = Some(Arc::new(sums));
        Ok(())
    }

    fn give_up_long_memory(&mut self, learner: &mut Learner) {
        let memory = &mut learner.long;
        let wait = 1 << memory.failures.min(LONGEST_WAIT.ilog2().into());
        (self.long, memory.sums) = (None, None);
        (memory.retry, memory.failures) = (learner.seen + wait * PERIOD / 2, memory.failures + 1);
    }
}
