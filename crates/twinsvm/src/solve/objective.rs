//! The least-squares objective of each plane, from the moments of the classes.

use std::sync::Arc;

use linalg_core::{Moments, Penalty, Ridge, Spread, Term};

use super::role::Role;
use crate::features::{Frame, Learned};
use crate::store::ClassMoments;
use crate::{FeatureMap, Penalties};

/// What stands in for a ridge of zero, as a share of each diagonal entry of G_A + G_B.
pub(crate) const LINEAR_FLOOR: f64 = 1e-10;
const KERNEL_FLOOR: f64 = 1e-6;

/// The moments of the classes, with what each is multiplied by.
#[derive(Clone)]
pub(crate) struct Objective<'a> {
    pub frame: &'a Frame,
    pub moments: &'a [Arc<Moments>],
    pub class_factors: Vec<f64>,
    /// The map, if it has a ridge of its own.
    learned: Option<&'a FeatureMap>,
}

/// 1 for every class or, if `balanced`, what gives each an equal share of the total weight.
pub(crate) fn class_factors(
    weights: impl ExactSizeIterator<Item = f64> + Clone,
    balanced: bool,
) -> Vec<f64> {
    let share = weights.clone().sum::<f64>() / weights.len() as f64;
    weights
        .map(|weight| if balanced { share / weight } else { 1.0 })
        .collect()
}

impl<'a> Objective<'a> {
    /// For moments in a frame that is no map's.
    pub(super) fn plain(frame: &'a Frame, moments: &'a [Arc<Moments>]) -> Self {
        Self {
            frame,
            moments,
            class_factors: vec![1.0; moments.len()],
            learned: None,
        }
    }

    /// For the classes that one cell has. Balanced classes are so over all the cells.
    pub(crate) fn new(
        map: &'a FeatureMap,
        all: &'a ClassMoments,
        cell: usize,
        balanced: bool,
    ) -> Self {
        let mut objective = Self::plain(map.frame(), &all.cells[cell].moments);
        if balanced {
            let factors = class_factors(all.weights().into_iter(), true);
            let factor = |label| factors[all.classes.partition_point(|class| class < label)];
            objective.class_factors = all.cells[cell].classes.iter().map(factor).collect();
        }
        Self {
            learned: map.learned().map(|_| map),
            ..objective
        }
    }

    /// The same objective on other moments of the same classes.
    pub(super) fn on(&self, moments: &'a [Arc<Moments>]) -> Self {
        Self {
            moments,
            ..self.clone()
        }
    }

    /// The same classes and factors on other features.
    pub(super) fn with_frame<'f>(
        &self,
        frame: &'f Frame,
        moments: &'f [Arc<Moments>],
    ) -> Objective<'f> {
        Objective {
            class_factors: self.class_factors.clone(),
            ..Objective::plain(frame, moments)
        }
    }

    /// What a squared error of `class` is multiplied by, and the value it should have.
    #[inline]
    pub(crate) fn factor_and_target(
        &self,
        role: Role,
        penalties: Penalties,
        class: usize,
    ) -> (f64, f64) {
        let factor = self.class_factors[class];
        if class == role.own {
            (factor, 0.0)
        } else {
            (factor * role.push(penalties), role.target())
        }
    }

    /// The regression of one plane.
    pub(crate) fn ridge(&self, role: Role, penalties: Penalties) -> Ridge<'a> {
        self.ridge_on(role, penalties, |class| Some(&*self.moments[class]))
    }

    /// The same regression on other moments, or on only some classes, with the same penalty.
    pub(crate) fn ridge_on<'m>(
        &self,
        role: Role,
        penalties: Penalties,
        moments: impl Fn(usize) -> Option<&'m Moments>,
    ) -> Ridge<'m>
    where
        'a: 'm,
    {
        let term = |class| {
            let (factor, target) = self.factor_and_target(role, penalties, class);
            Some(Term {
                moments: moments(class)?,
                factor,
                target,
            })
        };
        let terms = role.classes(self.moments.len()).filter_map(term).collect();
        Ridge {
            terms,
            penalty: self.penalty(role, role.ridge(penalties)),
            origin: &self.frame.origin,
        }
    }

    fn penalty(&self, role: Role, ridge: f64) -> Penalty {
        let Frame {
            origin,
            unit,
            anchor,
            linear,
        } = self.frame;
        if let Some((learned, gram)) = self.learned.and_then(|map| map.learned().zip(map.gram())) {
            let multiple = Learned::multiple(ridge);
            let floor = (multiple * learned.ridge * kernels::learned::JITTER).max(learned.floor);
            return Penalty {
                diagonal: vec![floor; origin.len()],
                dense: Some((multiple * learned.ridge, gram.clone())),
                // The constant is all but free, as it is for the pilot that chose the ridge.
                bias: floor,
                anchor: anchor.clone(),
            };
        }
        if ridge > 0.0 {
            let diagonal = unit.iter().map(|unit| ridge * unit * unit).collect();
            return Penalty {
                diagonal,
                dense: None,
                bias: ridge,
                anchor: anchor.clone(),
            };
        }
        let parts = role
            .classes(self.moments.len())
            .map(|class| (self.class_factors[class], &*self.moments[class]));
        let spread = Spread::of_moments(parts, origin);
        let floor = if *linear { LINEAR_FLOOR } else { KERNEL_FLOOR };
        let entry = |feature: usize| {
            let (scatter, mean) = (spread.scatter[feature], spread.mean[feature]);
            match scatter + spread.weight * mean * mean {
                // Nothing pulls on the coefficient of a constant column, so any penalty that
                // outweighs its rounding errors holds it at zero.
                _ if *linear && spread.is_constant(feature, origin[feature]) => {
                    (origin[feature] + mean).powi(2).clamp(1.0, 1e300)
                }
                _ if *linear => floor * scatter,
                0.0 => 1.0,
                squares => floor * squares,
            }
        };
        Penalty {
            diagonal: (0..origin.len()).map(entry).collect(),
            dense: None,
            bias: floor * spread.weight,
            anchor: if *linear { &spread.mean } else { anchor }.clone(),
        }
    }

    /// Whether the moments are precise enough for a plane to equal that of a fresh fit.
    pub(crate) fn is_precise(&self, ridge: &Ridge) -> bool {
        // Kernel systems are worse conditioned, and magnify the same noise more.
        ridge.is_precise(if self.frame.linear { 1e-11 } else { 2e-13 })
    }
}
