//! From a store to planes. Fits, updates and searches all come through [`Problem::solve`].

mod hinge;
mod job;
mod objective;
mod plane;
mod rank_one;
mod robust;
mod role;
mod solver;
mod sparse;
mod straight;
mod twsvm;
mod wide;

pub use hinge::linear_svm;
pub(crate) use objective::{Objective, class_factors};
pub(crate) use plane::Solution;
pub use plane::{Plane, Report};
pub(crate) use rank_one::{Earlier, take_in};
pub(crate) use role::Role;
pub(crate) use solver::Algorithm;
pub(crate) use straight::Fallback;

use crate::store::ClassMoments;
use crate::{Dataset, FeatureMap, Params, Penalties, Result};

/// The planes to find.
pub(crate) struct Problem<'a> {
    pub params: &'a Params,
    pub map: &'a FeatureMap,
    /// Absent for wide or sparse data.
    pub moments: Option<&'a ClassMoments>,
    /// The rows behind the moments. A least-squares solve on moments does not read them.
    pub data: &'a Dataset<'a>,
    /// The planes that are wanted of each cell.
    pub roles: &'a [Vec<Role>],
}

impl Problem<'_> {
    /// For each set of penalties, the plane of each role, cell after cell.
    pub(crate) fn solve(
        &self,
        algorithm: Algorithm,
        path: &[Penalties],
    ) -> Result<Vec<Vec<Solution>>> {
        let Self {
            params,
            map,
            data,
            roles,
            ..
        } = *self;
        let (algorithm, near) = match algorithm {
            Algorithm::Near(planes) => (Algorithm::Direct, planes),
            other => (other, &[][..]),
        };
        let Some(moments) = self.moments else {
            if params.keeps_sparse(data.rows()) {
                return sparse::solve(params, map, data, (&roles[0], near), path);
            }
            return wide::solve(params, algorithm, map.frame(), data, &roles[0], path);
        };
        let reads_rows =
            !params.method.is_incremental() || matches!(algorithm, Algorithm::RowByRow);
        let no_rows = &Dataset::none(data.progress);
        let cells = map.each_cell(
            if reads_rows { data } else { no_rows },
            |cell, map, data| {
                let present = &moments.cells[cell].classes;
                let among = |role: &Role| role.among(&moments.classes, present);
                let objective = Objective::new(map, moments, cell, params.is_balanced());
                let (rows, progress) = (data.batch(map.row_map()), data.progress);
                let solver = solver::Solver {
                    params,
                    algorithm,
                    objective,
                    rows,
                    progress,
                };
                let wanted = Vec::from_iter(roles[cell].iter().filter_map(among));
                let mut solved = solver.solve(&wanted, path)?;
                let fallback = Fallback::of(&solver.objective, map, moments, cell);
                if let Some(fallback) = fallback.filter(|_| params.method.is_incremental()) {
                    for (solved, &penalties) in solved.iter_mut().zip(path) {
                        fallback.apply(&wanted, penalties, solved);
                    }
                }
                // With rows on one side alone, a constant fits them exactly.
                let constant = |role: &Role| {
                    let mut plane = vec![0.0; map.dim() + 1];
                    plane[map.dim()] = if present.contains(&moments.classes[role.own]) {
                        0.0
                    } else {
                        role.target()
                    };
                    Solution {
                        plane,
                        report: Report::EXACT,
                    }
                };
                let filled = solved.into_iter().map(|solved| {
                    let mut solved = solved.into_iter();
                    let plane = |role| {
                        among(role)
                            .and_then(|_| solved.next())
                            .unwrap_or_else(|| constant(role))
                    };
                    roles[cell].iter().map(plane).collect::<Vec<_>>()
                });
                Ok(filled.collect::<Vec<_>>())
            },
        )?;
        let mut planes: Vec<Vec<Solution>> = path.iter().map(|_| Vec::new()).collect();
        for cell in cells {
            planes
                .iter_mut()
                .zip(cell)
                .for_each(|(planes, more)| planes.extend(more));
        }
        Ok(planes)
    }
}
