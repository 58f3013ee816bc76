//! Sherman–Morrison steps. SMI-ILSTSVM (Zhou and Yao) starts from the inverse of the ridge and
//! takes in one row at a time; an update starts from the last inverse. The moments check both.

use std::sync::{Arc, Mutex};

use linalg_core::{Batch, Change, Moments, Tracker};

use super::job::Job;
use super::objective::Objective;
use super::plane::{Report, Solution};
use super::role::Role;
use crate::{Penalties, Result};

/// Rows that are mapped to features at a time.
const BLOCK: usize = 64;

/// Where an update starts from.
pub(crate) struct Earlier<'a> {
    pub moments: &'a [Arc<Moments>],
    /// The inverse of each role that is solved, if it is cached. The new one takes its place.
    pub inverses: Vec<Mutex<&'a mut Option<Tracker>>>,
    /// The rows that lead from these moments to the new ones, grouped by class.
    pub changes: &'a [(Batch<'a>, Change)],
}

/// Steps the trackers of `roles` through the listed rows, and shows `look` each row [φ(x); 1]
/// first. Stops after a step that spoils an inverse, and returns how many rows it took.
pub(crate) fn take_in(
    objective: &Objective,
    penalties: Penalties,
    (roles, trackers): (&[Role], &mut [Tracker]),
    (source, change): (Batch, Change),
    rows: &[usize],
    mut look: impl FnMut(&[Tracker], &[f64]) -> Result<()>,
) -> Result<usize> {
    let (size, mut extended, mut taken) = (objective.frame.origin.len() + 1, Vec::new(), 0);
    for rows in rows.chunks(BLOCK) {
        objective
            .frame
            .extend(&source.features(rows), &mut extended);
        for (&row, s) in rows.iter().zip(extended.chunks_exact(size)) {
            if !trackers.iter().all(Tracker::is_trusted) {
                return Ok(taken);
            }
            look(trackers, s)?;
            let (class, weight) = (
                source.groups[row] as usize,
                change.sign() * source.weight(row),
            );
            for (role, tracker) in roles.iter().zip(&mut *trackers) {
                if role.involves(class) {
                    let (factor, target) = objective.factor_and_target(*role, penalties, class);
                    tracker.step(s, factor * weight, target);
                }
            }
            taken += 1;
        }
    }
    Ok(taken)
}

impl Job<'_> {
    pub(super) fn row_by_row(&self, penalties: Penalties) -> Result<Solution> {
        let (objective, source) = (self.objective, self.rows);
        let mut tracker = Tracker::empty(&objective.ridge(self.role, penalties).penalty)?;
        // The moments of the rows so far are summed only when a rebuild needs them.
        let (mut so_far, mut summed, mut rebuilds) = (vec![None; self.members.len()], 0, 0);
        let rows = self.rows_of(source);
        let mut rest = &rows[..];
        while !rest.is_empty() {
            let run = &rest[..rest.len().min(16 * BLOCK)];
            let taken = self.step(&mut tracker, penalties, (source, Change::Add), run)?;
            // Early rows may be singular to working precision, and later ones can mend that.
            let taken = (taken + if tracker.is_trusted() { 0 } else { BLOCK }).min(run.len());
            if !tracker.is_trusted() {
                let end = run[taken - 1] + 1;
                source.range(summed..end).update(&mut so_far, Change::Add)?;
                let ridge =
                    objective.ridge_on(self.role, penalties, |class| so_far[class].as_ref());
                (summed, rebuilds) = (end, rebuilds + u64::from(tracker.settle(&ridge).is_ok()));
            }
            rest = &rest[taken..];
            self.meter.advance(0)?;
        }
        self.settle(&mut tracker, penalties, rebuilds)
    }

    pub(super) fn step_from(&self, earlier: &Earlier, penalties: Penalties) -> Result<Solution> {
        let mut slot = earlier.inverses[self.index]
            .lock()
            .expect("each task has its own");
        let mut tracker = slot.take().map(Ok).unwrap_or_else(|| {
            let objective = self.objective.on(earlier.moments);
            Tracker::solved(&objective.ridge(self.role, penalties))
        })?;
        for &change in earlier.changes {
            self.step(&mut tracker, penalties, change, &self.rows_of(change.0))?;
        }
        self.settle(slot.insert(tracker), penalties, 0)
    }

    fn rows_of(&self, source: Batch) -> Vec<usize> {
        let involved =
            |&row: &usize| source.counts(row) && self.role.involves(source.groups[row] as usize);
        (0..source.rows.len()).filter(involved).collect()
    }

    fn step(
        &self,
        tracker: &mut Tracker,
        penalties: Penalties,
        change: (Batch, Change),
        rows: &[usize],
    ) -> Result<usize> {
        let plane = (&[self.role][..], std::slice::from_mut(tracker));
        take_in(
            self.objective,
            penalties,
            plane,
            change,
            rows,
            |_, _| Ok(()),
        )
    }

    fn settle(
        &self,
        tracker: &mut Tracker,
        penalties: Penalties,
        rebuilds: u64,
    ) -> Result<Solution> {
        let rebuilt = tracker.settle(&self.objective.ridge(self.role, penalties))?;
        let report = Report {
            rebuilds: rebuilds + u64::from(rebuilt),
            ..Report::EXACT
        };
        Ok(Solution {
            plane: tracker.plane().to_vec(),
            report,
        })
    }
}
