//! Moving a model to new moments, solving again only the planes that they change.

use std::sync::Mutex;

use linalg_core::{Batch, Change, SKIP};

use super::{Model, Planes};
use crate::solve::{Algorithm, Earlier, Fallback, Objective, Problem, Role};
use crate::store::{ClassMoments, Store};
use crate::{Dataset, Error, ProgressFn, Result, limits};

/// How new moments came about.
#[derive(Clone, Copy, Default)]
pub(crate) struct Update<'a> {
    /// The rows that lead from the old moments to the new, if inverses should take them in.
    pub steps: Option<&'a [(&'a Dataset<'a>, Change)]>,
    /// Whether rows left, which can cost precision.
    pub removes: bool,
    pub progress: Option<&'a ProgressFn<'a>>,
}

impl Model {
    /// Whether the inverses of all planes fit in their budget. Cells are small enough to solve afresh.
    pub(crate) fn affords_inverses(&self) -> bool {
        self.map.cell_count() == 1
            && self
                .roles
                .len()
                .saturating_mul(8 * (self.map.dim() + 1).pow(2))
                <= limits::INVERSE_BYTES
    }

    pub(crate) fn moments(&self) -> Result<&ClassMoments> {
        self.store
            .as_ref()
            .and_then(Store::moments)
            .ok_or(Error::PredictOnly)
    }

    /// Makes the planes those of `moments`. After an error only cached inverses are gone.
    pub(crate) fn resolve(&mut self, moments: ClassMoments, update: Update) -> Result<()> {
        let mut inverses = std::mem::take(&mut self.inverses);
        let (params, map, classes) = (&self.params, &self.map, moments.classes.len());
        moments.check_size(params)?;
        let roles = Role::all(classes, params.multiclass);
        let before = Some(self.moments()?).filter(|before| before.classes == moments.classes);
        let changed = |cell: usize, class: usize| {
            let address = |all: &ClassMoments| {
                all.cells[cell]
                    .get(&all.classes[class])
                    .map(std::ptr::from_ref)
            };
            params.is_balanced() || before.is_none_or(|before| address(before) != address(&moments))
        };
        let is_stale =
            |cell: usize, role: &Role| role.classes(classes).any(|class| changed(cell, class));
        let stale_in = |cell| {
            roles
                .iter()
                .copied()
                .filter(|role| is_stale(cell, role))
                .collect()
        };
        let stale: Vec<Vec<Role>> = (0..map.cell_count()).map(stale_in).collect();
        if update.removes {
            (stale.iter().enumerate())
                .try_for_each(|(cell, roles)| self.check_precision(&moments, cell, roles))?;
        }

        let stepping = before.zip(update.steps).filter(|_| self.affords_inverses());
        let steps = stepping.map_or(&[][..], |(_, steps)| steps);
        let groups: Vec<_> = steps.iter().map(|(data, _)| self.groups_of(data)).collect();
        let changes = steps.iter().zip(&groups).map(|((data, change), groups)| {
            (
                Batch {
                    groups,
                    group_count: classes,
                    ..data.batch(map.row_map())
                },
                *change,
            )
        });
        let changes: Vec<_> = changes.collect();
        inverses.truncate(before.map_or(0, |_| roles.len()));
        inverses.resize(roles.len(), None);
        let slots = inverses
            .iter_mut()
            .zip(&roles)
            .filter(|(_, role)| is_stale(0, role));
        let (data, path) = (&Dataset::none(update.progress), [params.penalties()]);
        let problem = Problem {
            params,
            map,
            moments: Some(&moments),
            data,
            roles: &stale,
        };
        let solved = match stepping {
            Some((before, _)) => {
                let inverses = slots.map(|(slot, _)| Mutex::new(slot)).collect();
                let earlier = Earlier {
                    moments: &before.cells[0].moments,
                    inverses,
                    changes: &changes,
                };
                problem.solve(Algorithm::StepsFrom(&earlier), &path)
            }
            None => {
                slots.for_each(|(slot, _)| *slot = None);
                problem.solve(Algorithm::Direct, &path)
            }
        }?
        .remove(0);

        let rebuilds: u64 = solved.iter().map(|solved| solved.report.rebuilds).sum();
        let mut fresh = solved.into_iter().map(|solved| solved.plane);
        let plane = |index: usize| match is_stale(index / roles.len(), &roles[index % roles.len()])
        {
            true => fresh.next().expect("each stale role was solved"),
            false => self.planes.get(index),
        };
        let planes: Vec<_> = (0..map.cell_count() * roles.len()).map(plane).collect();
        self.planes = Planes::new(planes.iter().map(Vec::as_slice), map, params)?;
        self.report.rebuilds += rebuilds;
        self.classes.clone_from(&moments.classes);
        (self.roles, self.inverses) = (roles, inverses);
        *self
            .store
            .as_mut()
            .and_then(Store::moments_mut)
            .ok_or(Error::PredictOnly)? = moments;
        Ok(())
    }

    /// Each row's class among the model's. One that it lacks is skipped.
    pub(crate) fn groups_of(&self, data: &Dataset) -> Vec<u32> {
        let group = |&id: &u32| {
            self.classes
                .binary_search(&data.classes()[id as usize])
                .map_or(SKIP, |class| class as u32)
        };
        data.ids().iter().map(group).collect()
    }

    fn check_precision(&self, moments: &ClassMoments, cell: usize, roles: &[Role]) -> Result<()> {
        let (map, present) = (self.map.cell(cell), &moments.cells[cell].classes);
        let objective = Objective::new(&map, moments, cell, self.params.is_balanced());
        // A lone class has no plane yet, but will have.
        let alone = (moments.classes.len() == 1 && present.len() == 1).then_some(Role {
            own: 0,
            other: None,
        });
        let mut roles = roles
            .iter()
            .filter_map(|role| role.among(&moments.classes, present))
            .chain(alone);
        let penalties = self.params.penalties();
        let fallback = Fallback::of(&objective, &map, moments, cell);
        let precise = |role| {
            objective.is_precise(&objective.ridge(role, penalties))
                && (fallback.iter()).all(|fallback| fallback.is_precise(role, penalties))
        };
        roles.all(precise).then_some(()).ok_or(Error::LostPrecision)
    }
}
