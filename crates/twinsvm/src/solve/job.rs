//! The work on one plane.

use linalg_core::{Batch, Cholesky, Ridge};

use super::objective::Objective;
use super::plane::{Report, Solution};
use super::role::Role;
use crate::progress::Meter;
use crate::{Params, Result};

/// What the solver of one plane sees.
pub(super) struct Job<'a> {
    pub params: &'a Params,
    pub objective: &'a Objective<'a>,
    pub rows: Batch<'a>,
    pub members: &'a [Vec<usize>],
    pub meter: &'a Meter<'a>,
    pub role: Role,
    /// The role's place among those that are solved.
    pub index: usize,
}

impl Job<'_> {
    pub(super) fn classes(&self) -> impl Iterator<Item = usize> + Clone {
        self.role.classes(self.members.len())
    }
}

pub(super) fn least_squares(ridge: &Ridge) -> Result<Solution> {
    Ok(Solution {
        plane: Cholesky::new(ridge)?.solve(ridge),
        report: Report::EXACT,
    })
}
