//! What a solver returns.

use crate::Label;

/// f(x) = w · x + b for a linear model, in the caller's own units. With a kernel, w has an entry
/// for each landmark, and multiplies the kernel's values.
///
/// A class that came after the landmarks may get straight planes. Their entries for the landmarks
/// are 0, and are followed by one for each column, in the caller's units.
#[derive(Clone, Debug, PartialEq)]
pub struct Plane {
    /// The class that the plane lies near.
    pub class: Label,
    /// The class that it keeps away, or `None` for all the rest.
    pub against: Option<Label>,
    /// The cell of the feature map whose rows it scores, and whose landmarks it weighs.
    pub cell: usize,
    /// The coefficients.
    pub w: Vec<f64>,
    /// The bias.
    pub b: f64,
}

/// How the solver fared.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The certificate of TWSVM, and of any method with a ridge on wide sparse rows: the largest
    /// relative duality gap of any plane. No plane's objective
    /// is further than this share above its optimum.
    pub duality_gap: Option<f64>,
    /// The most passes over its rows that any plane of an iterative solver took.
    pub passes: usize,
    /// False if the solver stopped at `max_passes`, with the gap above the tolerance.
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

/// One plane [w; b]. A straight one has its weights on the straight features after that.
pub(crate) struct Solution {
    pub plane: Vec<f64>,
    pub report: Report,
}
