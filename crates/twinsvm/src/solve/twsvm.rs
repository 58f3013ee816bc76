//! TWSVM (Jayadeva, Khemchandani and Chandra, 2007): a plane minimises
//! ½ vᵀH v + c Σ max(0, 1 − target · f(x)) over the other class, with H = G_own + ridge.
//!
//! Where H is the identity this is a plain hinge-loss problem, so no rows × rows matrix is formed.

use linalg_core::{Buffer, Cholesky};

use super::hinge::Hinge;
use super::job::Job;
use super::plane::Solution;
use crate::{Penalties, Result};

impl Job<'_> {
    /// Solves along `path`. Penalties with one ridge share a factor, and start from each other.
    pub(super) fn twsvm(&self, path: &[Penalties]) -> Result<Vec<Solution>> {
        const BLOCK: usize = 256;
        let (role, objective) = (self.role, self.objective);
        let others = self.classes().filter(|&class| class != role.own);
        let rows: Vec<usize> = others
            .flat_map(|class| self.members[class].iter().copied())
            .collect();
        let size = objective.frame.origin.len() + 1;
        let mut planes = Vec::new();
        for stretch in path.chunk_by(|a, b| role.ridge(*a) == role.ridge(*b)) {
            let own = |class: usize| (class == role.own).then(|| &*objective.moments[class]);
            let factor = Cholesky::new(&objective.ridge_on(role, stretch[0], own))?;
            let mut whitened = Buffer::zeros(rows.len() * size);
            for (rows, out) in rows.chunks(BLOCK).zip(whitened.chunks_mut(BLOCK * size)) {
                factor.whiten(&self.rows.features(rows), &objective.frame.origin, out);
                self.meter.advance(0)?;
            }
            let mut hinge = Hinge::new(whitened, size);
            for &penalties in stretch {
                let bound = |&row: &usize| {
                    let class = self.rows.groups[row] as usize;
                    self.rows.weight(row) * objective.factor_and_target(role, penalties, class).0
                };
                let bounds: Vec<f64> = rows.iter().map(bound).collect();
                let Solution { mut plane, report } =
                    hinge.solve(&bounds, self.params, self.meter)?;
                plane.iter_mut().for_each(|value| *value *= role.target());
                planes.push(Solution {
                    plane: factor.plane(plane),
                    report,
                });
            }
        }
        Ok(planes)
    }
}
