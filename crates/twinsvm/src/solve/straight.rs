//! Straight planes in place of a kernel's, where a late class is served better by them.
//!
//! Both kinds have the same loss, which the moments give. So the choice depends only on the rows
//! that a model has, and not on how they came.

use linalg_core::{Cholesky, Ridge};

use super::objective::Objective;
use super::plane::Solution;
use super::role::Role;
use crate::Penalties;
use crate::features::{Frame, Straight};
use crate::store::CellMoments;

/// The ridge on each scaled column, for each unit of the rows' weight.
const RIDGE: f64 = 1e-4;
/// A kernel that leaves less than this share of a constant's loss is kept without a look.
const GOOD_ENOUGH: f64 = 0.01;
/// Straight planes must lower the loss to this share, so that rounding never breaks a tie.
const GAIN: f64 = 0.95;

/// The straight planes of one cell.
pub(super) struct Fallback<'a> {
    pub kernel: &'a Objective<'a>,
    pub features: &'a Straight,
    pub moments: &'a CellMoments,
    pub penalties: Penalties,
}

impl Fallback<'_> {
    /// Replaces the planes of some `roles`, which are among the cell's classes. Rivals, whose
    /// distances are compared, change together.
    pub(super) fn apply(&self, roles: &[Role], solved: &mut [Solution]) {
        let classes = &self.moments.classes;
        let is_late = Vec::from_iter(classes.iter().map(|class| self.features.is_late(class)));
        let rivals = match roles.first() {
            Some(role) if role.other.is_none() => roles.len(),
            _ => 2,
        };
        for (roles, solved) in roles.chunks(rivals).zip(solved.chunks_mut(rivals)) {
            if roles[0].classes(classes.len()).any(|class| is_late[class])
                && let Some(planes) = self.better_planes(roles, solved)
            {
                for (solved, mut plane) in solved.iter_mut().zip(planes) {
                    // [0; b; the straight weights]
                    plane.rotate_right(1);
                    solved.plane.fill(0.0);
                    solved.plane.pop();
                    solved.plane.extend(plane);
                }
            }
        }
    }

    fn better_planes(&self, roles: &[Role], solved: &[Solution]) -> Option<Vec<Vec<f64>>> {
        let (mut curved, mut constant) = (0.0, 0.0);
        for (&role, solved) in roles.iter().zip(solved) {
            let ridge = self.kernel.ridge(role, self.penalties);
            let [own, others] = sides(&ridge);
            curved += ridge.loss(&solved.plane);
            constant += own * others / (own + others);
        }
        if curved < GOOD_ENOUGH * constant {
            return None;
        }
        let frame = Frame::plain(self.moments.moments[0].dim(), false);
        let objective = self.kernel.with_frame(&frame, &self.moments.moments);
        let (mut planes, mut straight) = (Vec::new(), 0.0);
        for &role in roles {
            let mut ridge = objective.ridge(role, self.penalties);
            let penalty = RIDGE * sides(&ridge).iter().sum::<f64>();
            ridge.penalty.diagonal.fill(penalty);
            ridge.penalty.bias = RIDGE * penalty;
            let plane = Cholesky::new(&ridge).ok()?.solve(&ridge);
            straight += ridge.loss(&plane);
            planes.push(plane);
        }
        (straight < GAIN * curved).then_some(planes)
    }
}

/// The weight of a plane's own class in its loss, and that of the others.
fn sides(ridge: &Ridge) -> [f64; 2] {
    let mut sides = [0.0; 2];
    for term in &ridge.terms {
        sides[usize::from(term.target != 0.0)] += term.factor * term.moments.weight();
    }
    sides
}
