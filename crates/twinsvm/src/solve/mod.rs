//! From a store to planes. Fits, updates and searches all come through [`Problem::solve`].

mod hinge;
mod job;
mod objective;
mod plane;
mod rank_one;
mod robust;
mod role;
mod solver;
mod twsvm;
mod wide;

pub use hinge::linear_svm;
pub(crate) use objective::Objective;
pub(crate) use plane::Solution;
pub use plane::{Plane, Report};
pub(crate) use rank_one::{Earlier, take_in};
pub(crate) use role::Role;
pub(crate) use solver::Algorithm;

use crate::store::ClassMoments;
use crate::{Dataset, FeatureMap, Params, Penalties, Result};

/// The planes to find.
pub(crate) struct Problem<'a> {
    pub params: &'a Params,
    pub map: &'a FeatureMap,
    /// Absent for wide data.
    pub moments: Option<&'a ClassMoments>,
    /// The rows behind the moments. A least-squares solve on moments does not read them.
    pub data: &'a Dataset<'a>,
    pub roles: &'a [Role],
}

impl Problem<'_> {
    /// For each set of penalties, the plane of each role.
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
        let Some(moments) = self.moments else {
            return wide::solve(params, algorithm, map.frame(), data, roles, path);
        };
        let objective = Objective::new(map.frame(), &moments.moments, params.is_balanced());
        let (rows, progress) = (data.batch(map.row_map()), data.progress);
        solver::Solver {
            params,
            algorithm,
            objective,
            rows,
            progress,
        }
        .solve(roles, path)
    }
}
