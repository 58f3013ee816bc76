//! Moving a model to new moments: by Sherman–Morrison steps for a few rows, else by solving afresh.

use std::sync::{Arc, Mutex};

use linalg_core::{Change, Tracker, parallel};

use crate::planes::Planes;
use crate::progress::Meter;
use crate::role::Role;
use crate::solve::{Objective, least_squares};
use crate::tally::Tally;
use crate::{Dataset, Error, Model, ProgressFn, Result, limits};

/// Up to this many rows, Sherman–Morrison steps cost less than a new Cholesky factor.
pub(super) const FEW_ROWS: usize = 16;

/// How new moments came about.
#[derive(Clone, Copy, Default)]
pub(crate) struct Update<'a> {
    /// The rows that lead from the old moments to the new, if inverses should take them in.
    pub steps: Option<&'a [(&'a Dataset<'a>, Change)]>,
    /// Whether rows left, which can cost precision.
    pub removes: bool,
    pub progress: Option<&'a ProgressFn<'a>>,
}

/// One row on its way into the inverses.
struct Step {
    class: usize,
    weight: f64,
}

impl Model {
    /// Whether the inverses of all planes fit in their budget.
    pub(super) fn affords_inverses(&self) -> bool {
        self.roles
            .len()
            .saturating_mul(8 * (self.map.dim() + 1).pow(2))
            <= limits::INVERSE_BYTES
    }

    /// Makes the planes those of `tally`. After an error only cached inverses are gone.
    pub(crate) fn adopt(&mut self, tally: Tally, update: Update) -> Result<()> {
        let trackers = std::mem::take(&mut self.trackers);
        let (params, frame, dim) = (&self.params, self.map.frame(), self.map.dim());
        let (penalties, balanced) = (params.penalties(), params.is_balanced());
        limits::check_size(params, dim, tally.classes.len(), 0)?;
        let objective = Objective::new(frame, &tally.moments, balanced);
        let before = self
            .memory
            .tally
            .as_ref()
            .filter(|before| before.classes == tally.classes);
        let roles = if before.is_some() {
            self.roles.clone()
        } else {
            Role::all(tally.classes.len(), params.multiclass)
        };
        if update.removes
            && roles.is_empty()
            && !objective.is_precise(&objective.ridge(
                Role {
                    own: 0,
                    other: None,
                },
                penalties,
            ))
        {
            return Err(Error::LostPrecision);
        }
        let changed = |class: usize| {
            balanced
                || before.is_none_or(|before| {
                    !Arc::ptr_eq(&before.moments[class], &tally.moments[class])
                })
        };
        let stale: Vec<usize> = (0..roles.len())
            .filter(|&index| roles[index].classes(tally.classes.len()).any(changed))
            .collect();
        let stepping = before.zip(update.steps).filter(|_| self.affords_inverses());
        let (steps, extended) =
            stepping.map_or_else(Default::default, |(_, steps)| self.steps(steps));

        let mut trackers: Vec<_> = trackers
            .into_iter()
            .filter(|_| before.is_some())
            .map(Mutex::new)
            .collect();
        trackers.resize_with(roles.len(), Mutex::default);
        let meter = Meter::new(update.progress, "solving planes", stale.len());
        let cost = stale.len()
            * dim
            * dim
            * if stepping.is_some() {
                8 * (steps.len() + 4)
            } else {
                dim / 4
            };
        let solved = parallel::map(stale.len(), cost, |position| {
            let role = roles[stale[position]];
            let mut slot = trackers[stale[position]]
                .lock()
                .expect("each task has its own");
            meter.advance(1)?;
            let ridge = objective.ridge(role, penalties);
            if update.removes && !objective.is_precise(&ridge) {
                return Err(Error::LostPrecision);
            }
            let Some((before, _)) = stepping else {
                *slot = None;
                return Ok((least_squares(&ridge)?, false));
            };
            let tracker = match &mut *slot {
                Some(tracker) => tracker,
                None => slot.insert(Tracker::solved(
                    &Objective::new(frame, &before.moments, balanced).ridge(role, penalties),
                )?),
            };
            for (step, s) in steps
                .iter()
                .zip(extended.chunks_exact(dim + 1))
                .filter(|(step, _)| role.involves(step.class))
            {
                let (factor, target) = objective.factor_and_target(role, penalties, step.class);
                tracker.step(s, factor * step.weight, target);
            }
            let rebuilt = tracker.settle(&ridge)?;
            Ok((tracker.plane().to_vec(), rebuilt))
        });

        let (mut fresh, mut rebuilds) = (stale.iter().zip(solved).peekable(), 0);
        let mut planes = Vec::with_capacity(roles.len());
        for index in 0..roles.len() {
            let (plane, rebuilt) = match fresh.next_if(|(stale, _)| **stale == index) {
                Some((_, solved)) => solved?,
                None => (self.planes.get(index), false),
            };
            planes.push(plane);
            rebuilds += u64::from(rebuilt);
        }
        self.planes = Planes::new(
            planes.iter().map(Vec::as_slice),
            &self.map,
            params.rule.unwrap_or_default(),
        )?;
        self.trackers = trackers
            .into_iter()
            .map(|slot| slot.into_inner().ok().flatten())
            .collect();
        self.report.rebuilds += rebuilds;
        self.classes.clone_from(&tally.classes);
        self.roles = roles;
        self.memory.tally = Some(tally);
        Ok(())
    }

    /// The rows of the model's classes as steps, with [φ(x) − origin; 1] of each.
    fn steps(&self, changes: &[(&Dataset, Change)]) -> (Vec<Step>, Vec<f64>) {
        let (mut steps, mut features, mut extended) = (Vec::new(), Vec::new(), Vec::new());
        for (data, change) in changes {
            let mut rows = Vec::new();
            for row in (0..data.len()).filter(|&row| data.weight(row) > 0.0) {
                // A class that is unknown here came and went within this update.
                if let Ok(class) = self.classes.binary_search(data.label(row)) {
                    rows.push(row);
                    steps.push(Step {
                        class,
                        weight: change.sign() * data.weight(row),
                    });
                }
            }
            features.extend(data.batch(self.map.row_map()).features(&rows));
        }
        self.map.frame().extend(&features, &mut extended);
        (steps, extended)
    }
}
