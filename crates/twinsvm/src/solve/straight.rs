//! Straight planes in place of a kernel's, where a late class is served better by them.
//!
//! Both kinds have the same loss, which the moments give. So the choice depends only on the rows
//! that a model has, and not on how they came.

use linalg_core::{Cholesky, Ridge};

use super::objective::Objective;
use super::plane::Solution;
use super::role::Role;
use crate::features::Frame;
use crate::store::{CellMoments, ClassMoments};
use crate::{FeatureMap, Penalties};

/// The ridge on a feature, as a share of its scatter. A column's unit may mean nothing here, as
/// the map's own rows need not have varied in it.
const RIDGE: f64 = 1e-4;
/// The least ridge, for each unit of the rows' weight.
const FLOOR: f64 = 1e-7;
/// A kernel that leaves less than this share of a constant's loss is kept without a look.
const GOOD_ENOUGH: f64 = 0.01;
/// Straight planes must lower the loss to this share, so that rounding never breaks a tie.
const GAIN: f64 = 0.95;

/// The straight planes of one cell.
pub(crate) struct Fallback<'a> {
    kernel: &'a Objective<'a>,
    moments: &'a CellMoments,
    frame: Frame,
    is_late: Vec<bool>,
}

impl<'a> Fallback<'a> {
    /// `None` unless the cell has a late class, and straight moments.
    pub(crate) fn of(
        kernel: &'a Objective<'a>,
        map: &FeatureMap,
        all: &'a ClassMoments,
        cell: usize,
    ) -> Option<Self> {
        let (features, moments) = map.straight().zip(all.straight.get(cell))?;
        let is_late = Vec::from_iter(moments.classes.iter().map(|class| features.is_late(class)));
        (is_late.contains(&true) && moments.classes == all.cells[cell].classes).then(|| Self {
            kernel,
            moments,
            frame: Frame::plain(moments.moments[0].dim(), false),
            is_late,
        })
    }

    fn concerns(&self, role: Role) -> bool {
        (role.classes(self.is_late.len())).any(|class| self.is_late[class])
    }

    /// Whether what forgotten rows left behind is too little to move a straight plane.
    pub(crate) fn is_precise(&self, role: Role, penalties: Penalties) -> bool {
        if !self.concerns(role) {
            return true;
        }
        let ridge = self.ridge(role, penalties);
        let noise = |at| -> f64 {
            let terms = ridge.terms.iter();
            terms.map(|term| term.factor * term.moments.noise(at)).sum()
        };
        (ridge.penalty.diagonal.iter().enumerate()).all(|(at, ridge)| noise(at) <= 1e-3 * ridge)
    }

    /// Replaces the planes of some `roles`, which are among the cell's classes. The two of a pair
    /// change together.
    pub(super) fn apply(&self, roles: &[Role], penalties: Penalties, solved: &mut [Solution]) {
        let together = 1 + usize::from(roles.iter().any(|role| role.other.is_some()));
        for (roles, solved) in roles.chunks(together).zip(solved.chunks_mut(together)) {
            if self.concerns(roles[0])
                && let Some(planes) = self.better_planes(roles, penalties, solved)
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

    fn ridge(&self, role: Role, penalties: Penalties) -> Ridge<'_> {
        let objective = self.kernel.with_frame(&self.frame, &self.moments.moments);
        let mut ridge = objective.ridge(role, penalties);
        let spread = ridge.spread();
        let penalty = |scatter: &f64| RIDGE * scatter.max(0.0) + FLOOR * spread.weight;
        ridge.penalty.diagonal = spread.scatter.iter().map(penalty).collect();
        ridge.penalty.bias = RIDGE * FLOOR * spread.weight;
        ridge
    }

    fn better_planes(
        &self,
        roles: &[Role],
        penalties: Penalties,
        solved: &[Solution],
    ) -> Option<Vec<Vec<f64>>> {
        let (mut curved, mut constant) = (0.0, 0.0);
        for (&role, solved) in roles.iter().zip(solved) {
            let ridge = self.kernel.ridge(role, penalties);
            let [own, others] = sides(&ridge);
            curved += ridge.loss(&solved.plane);
            constant += own * others / (own + others);
        }
        if curved < GOOD_ENOUGH * constant {
            return None;
        }
        let (mut planes, mut straight) = (Vec::new(), 0.0);
        for &role in roles {
            let ridge = self.ridge(role, penalties);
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
