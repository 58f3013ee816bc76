//! From moments, and rows where a method needs them, to planes.

mod hinge;
mod objective;
mod robust;
mod row_by_row;
mod twsvm;
pub(crate) mod wide;

use linalg_core::{Batch, Cholesky, parallel};

pub use hinge::linear_svm;
pub(crate) use objective::Objective;

use crate::progress::Meter;
use crate::role::Role;
use crate::{Method, Params, Penalties, ProgressFn, Result};

/// How the solver fared.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// TWSVM's certificate: the largest relative duality gap of any plane. No plane's objective
    /// is further than this share above its optimum.
    pub duality_gap: Option<f64>,
    /// The most passes over its rows that any plane of TWSVM took.
    pub passes: usize,
    /// False if TWSVM stopped at `max_passes`, with the gap above the tolerance.
    pub converged: bool,
    /// How often an inverse had drifted under Sherman–Morrison updates and was rebuilt.
    pub rebuilds: u64,
}

impl Report {
    /// The report of a direct solve.
    pub(crate) const EXACT: Self = Self {
        duality_gap: None,
        passes: 0,
        converged: true,
        rebuilds: 0,
    };

    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            duality_gap: self
                .duality_gap
                .into_iter()
                .chain(other.duality_gap)
                .reduce(f64::max),
            passes: self.passes.max(other.passes),
            converged: self.converged && other.converged,
            rebuilds: self.rebuilds + other.rebuilds,
        }
    }
}

/// One plane [w; b].
pub(crate) struct Fitted {
    pub plane: Vec<f64>,
    pub report: Report,
}

/// Everything that a method may need.
pub(crate) struct Solver<'a> {
    pub params: &'a Params,
    pub objective: Objective<'a>,
    /// The rows behind the moments, grouped by class.
    pub rows: Batch<'a>,
    pub progress: Option<&'a ProgressFn<'a>>,
}

/// What the solver of one plane sees.
struct Job<'a> {
    solver: &'a Solver<'a>,
    members: &'a [Vec<usize>],
    meter: &'a Meter<'a>,
    role: Role,
}

impl Solver<'_> {
    /// For each set of penalties, the plane of each role.
    pub(crate) fn solve(&self, roles: &[Role], path: &[Penalties]) -> Result<Vec<Vec<Fitted>>> {
        let method = self.params.method;
        let direct = matches!(method, Method::Ilstsvm | Method::Lstsvm);
        let members = if direct {
            Vec::new()
        } else {
            self.rows.members()
        };
        let meter = Meter::new(self.progress, "solving planes", roles.len() * path.len());
        // TWSVM walks the path in one task, starting each solve from the last.
        let stretches: Vec<_> = path
            .chunks(if method == Method::Twsvm {
                path.len().max(1)
            } else {
                1
            })
            .collect();
        let (tasks, dim) = (
            stretches.len() * roles.len(),
            self.objective.frame.origin.len(),
        );
        let rows = if direct { 0 } else { self.rows.rows.len() };
        let results = parallel::map(
            tasks,
            (tasks * dim).saturating_mul(dim * (dim / 4 + 2 * rows)),
            |task| {
                let job = Job {
                    solver: self,
                    members: &members,
                    meter: &meter,
                    role: roles[task % roles.len()],
                };
                let stretch = stretches[task / roles.len()];
                meter.advance(0)?;
                let fitted = match method {
                    Method::Twsvm => job.twsvm(stretch)?,
                    Method::Wlstsvm => vec![job.reweighted(stretch[0])?],
                    Method::SmiIlstsvm => vec![job.row_by_row(stretch[0])?],
                    Method::Ilstsvm | Method::Lstsvm => {
                        let plane = least_squares(&self.objective.ridge(job.role, stretch[0]))?;
                        vec![Fitted {
                            plane,
                            report: Report::EXACT,
                        }]
                    }
                };
                meter.advance(stretch.len()).map(|()| fitted)
            },
        );
        let mut planes: Vec<Vec<Fitted>> = path.iter().map(|_| Vec::new()).collect();
        for (task, fitted) in results.into_iter().enumerate() {
            planes[task / roles.len()..]
                .iter_mut()
                .zip(fitted?)
                .for_each(|(planes, plane)| planes.push(plane));
        }
        Ok(planes)
    }
}

pub(crate) fn least_squares(ridge: &linalg_core::Ridge) -> Result<Vec<f64>> {
    Ok(Cholesky::new(ridge)?.solve(ridge))
}

impl Job<'_> {
    fn classes(&self) -> impl Iterator<Item = usize> + Clone {
        self.role.classes(self.members.len())
    }

    fn weight(&self, row: usize) -> f64 {
        self.solver.rows.weights.map_or(1.0, |weights| weights[row])
    }
}
