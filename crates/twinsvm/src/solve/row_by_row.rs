//! SMI-ILSTSVM (Zhou and Yao): start from the inverse of the ridge, and take in one row at a time
//! by the Sherman–Morrison formula. The moments check the result.

use linalg_core::{Batch, Change, Tracker};

use super::{Fitted, Job, Report};
use crate::{Penalties, Result};

/// Rows between chances to rebuild an inverse that a step has spoilt.
const BLOCK: usize = 64;

impl Job<'_> {
    pub(super) fn row_by_row(&self, penalties: Penalties) -> Result<Fitted> {
        let (role, objective, source) = (self.role, &self.solver.objective, self.solver.rows);
        let whole = objective.ridge(role, penalties);
        let mut rows: Vec<usize> = self
            .classes()
            .flat_map(|class| self.members[class].iter().copied())
            .collect();
        rows.sort();
        let (mut tracker, mut rebuilds) = (Tracker::empty(&whole.penalty), 0);
        // The moments of the rows so far are summed only when a rebuild needs them.
        let (mut so_far, mut summed) = (vec![None; self.members.len()], 0);
        let mut extended = Vec::new();
        for rows in rows.chunks(BLOCK) {
            objective
                .frame
                .extend(&source.features(rows), &mut extended);
            for (&row, s) in rows
                .iter()
                .zip(extended.chunks_exact(whole.origin.len() + 1))
            {
                let (factor, target) =
                    objective.factor_and_target(role, penalties, source.groups[row] as usize);
                tracker.step(s, factor * self.weight(row), target);
            }
            if !tracker.is_trusted() {
                let unsummed = summed..rows[rows.len() - 1] + 1;
                summed = unsummed.end;
                let (groups, weights) = (
                    &source.groups[unsummed.clone()],
                    source.weights.map(|all| &all[unsummed.clone()]),
                );
                Batch {
                    rows: source.rows.range(unsummed),
                    groups,
                    weights,
                    ..source
                }
                .update(&mut so_far, Change::Add)?;
                // Early rows may be singular to working precision; later ones can mend that.
                let ridge = objective.ridge_on(role, penalties, |class| so_far[class].as_ref());
                rebuilds += u64::from(tracker.settle(&ridge).is_ok());
            }
            self.meter.advance(0)?;
        }
        rebuilds += u64::from(tracker.settle(&whole)?);
        Ok(Fitted {
            plane: tracker.plane().to_vec(),
            report: Report {
                rebuilds,
                ..Report::EXACT
            },
        })
    }
}
