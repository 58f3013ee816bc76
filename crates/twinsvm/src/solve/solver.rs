//! Hands each plane to the solver of its loss and algorithm, in parallel.

use linalg_core::{Batch, Cholesky, parallel};

use super::job::{Job, least_squares};
use super::objective::Objective;
use super::plane::{Report, Solution};
use super::rank_one::Earlier;
use super::role::Role;
use crate::params::Loss;
use crate::progress::Meter;
use crate::{Params, Penalties, ProgressFn, Result};

/// How squared errors are minimised. All give the same planes.
#[derive(Clone, Copy)]
pub(crate) enum Algorithm<'a> {
    /// A Cholesky factor of the moments.
    Direct,
    /// The same, but on sparse rows the passes start from these planes, one for each role.
    Near(&'a [Vec<f64>]),
    /// A Sherman–Morrison step for each row.
    RowByRow,
    /// A step for each row that has changed.
    StepsFrom(&'a Earlier<'a>),
}

impl Algorithm<'_> {
    /// That of the method's own first fit.
    pub(crate) fn of(params: &Params) -> Self {
        if params.method.steps_by_row() {
            Self::RowByRow
        } else {
            Self::Direct
        }
    }
}

pub(super) struct Solver<'a, 'e> {
    pub params: &'a Params,
    pub algorithm: Algorithm<'e>,
    pub objective: Objective<'a>,
    /// The rows behind the moments, grouped by class.
    pub rows: Batch<'a>,
    pub progress: Option<&'a ProgressFn<'a>>,
}

impl Solver<'_, '_> {
    pub(super) fn solve(&self, roles: &[Role], path: &[Penalties]) -> Result<Vec<Vec<Solution>>> {
        let is_symmetric = |p: &Penalties| p.c1 == 1.0 && p.c2 == 1.0 && p.c3 == p.c4;
        let is_direct = self.params.method.loss() == Loss::Squares
            && matches!(self.algorithm, Algorithm::Direct);
        if is_direct
            && path.iter().all(is_symmetric)
            && roles.iter().all(|role| role.other.is_some())
        {
            return self.solve_by_pairs(roles, path);
        }
        let (loss, dim) = (self.params.method.loss(), self.objective.frame.origin.len());
        let (members, steps) = match (loss, self.algorithm) {
            (Loss::Squares, Algorithm::Direct) => (Vec::new(), dim / 4),
            (_, Algorithm::StepsFrom(_)) => (Vec::new(), 40),
            _ => (self.rows.members(), dim / 4 + 2 * self.rows.rows.len()),
        };
        let meter = Meter::new(self.progress, "solving planes", roles.len() * path.len());
        // TWSVM walks the path in one task, starting each solve from the last.
        let stretch = if loss == Loss::Hinge {
            path.len().max(1)
        } else {
            1
        };
        let stretches: Vec<_> = path.chunks(stretch).collect();
        let tasks = stretches.len() * roles.len();
        let results = parallel::map(tasks, (tasks * dim).saturating_mul(dim * steps), |task| {
            let (index, stretch) = (task % roles.len(), stretches[task / roles.len()]);
            let Self {
                params,
                ref objective,
                rows,
                ..
            } = *self;
            let job = Job {
                params,
                objective,
                rows,
                members: &members,
                meter: &meter,
                role: roles[index],
                index,
            };
            meter.advance(0)?;
            let solved = match (loss, self.algorithm) {
                (Loss::Hinge, _) => job.twsvm(stretch)?,
                (Loss::ReweightedSquares, _) => vec![job.reweighted(stretch[0])?],
                (_, Algorithm::Direct | Algorithm::Near(_)) => {
                    vec![least_squares(&objective.ridge(job.role, stretch[0]))?]
                }
                (_, Algorithm::RowByRow) => vec![job.row_by_row(stretch[0])?],
                (_, Algorithm::StepsFrom(earlier)) => vec![job.step_from(earlier, stretch[0])?],
            };
            meter.advance(stretch.len()).map(|()| solved)
        });
        let mut planes: Vec<Vec<Solution>> = path.iter().map(|_| Vec::new()).collect();
        for (task, solved) in results.into_iter().enumerate() {
            let planes = planes[task / roles.len()..].iter_mut();
            planes
                .zip(solved?)
                .for_each(|(planes, plane)| planes.push(plane));
        }
        Ok(planes)
    }

    /// At c = 1 the two planes of a pair have one matrix, which is factored once.
    fn solve_by_pairs(&self, roles: &[Role], path: &[Penalties]) -> Result<Vec<Vec<Solution>>> {
        let (pairs, dim) = (roles.len() / 2, self.objective.frame.origin.len());
        let meter = Meter::new(self.progress, "solving planes", roles.len() * path.len());
        let tasks = pairs * path.len();
        let mut solved = parallel::map(tasks, tasks.saturating_mul(dim.pow(3) / 4), |task| {
            meter.advance(2)?;
            let ridges = [0, 1].map(|plane| {
                self.objective
                    .ridge(roles[2 * (task % pairs) + plane], path[task / pairs])
            });
            let factor = Cholesky::new(&ridges[0])?;
            Ok(ridges.map(|ridge| Solution {
                plane: factor.solve(&ridge),
                report: Report::EXACT,
            }))
        })
        .into_iter()
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten();
        Ok(path
            .iter()
            .map(|_| solved.by_ref().take(roles.len()).collect())
            .collect())
    }
}
