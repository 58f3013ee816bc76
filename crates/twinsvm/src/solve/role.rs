//! Which planes a model has.

use crate::{Label, Multiclass, Penalties};

/// A plane lies near its own class and keeps another, or all the rest, at a distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Role {
    pub own: usize,
    pub other: Option<usize>,
}

impl Role {
    /// The planes in their stored order: both of each pair in turn, or one for each class.
    pub(crate) fn all(classes: usize, multiclass: Multiclass) -> Vec<Self> {
        if multiclass == Multiclass::Rest && classes > 2 {
            return (0..classes).map(|own| Self { own, other: None }).collect();
        }
        let pairs = (0..classes)
            .flat_map(|earlier| (earlier + 1..classes).map(move |later| (earlier, later)));
        let both = |(earlier, later)| {
            [
                Self {
                    own: later,
                    other: Some(earlier),
                },
                Self {
                    own: earlier,
                    other: Some(later),
                },
            ]
        };
        pairs.flat_map(both).collect()
    }

    /// Whether this is a plane 1, with c₁ and c₃, as a plane against the rest is too.
    pub(crate) fn is_first(self) -> bool {
        self.other.is_none_or(|other| other < self.own)
    }

    /// The value that the plane should have on the other class.
    pub(crate) fn target(self) -> f64 {
        if self.is_first() { -1.0 } else { 1.0 }
    }

    pub(crate) fn push(self, penalties: Penalties) -> f64 {
        if self.is_first() {
            penalties.c1
        } else {
            penalties.c2
        }
    }

    pub(crate) fn ridge(self, penalties: Penalties) -> f64 {
        if self.is_first() {
            penalties.c3
        } else {
            penalties.c4
        }
    }

    /// The role among only the `present` of `all` the classes, if it has rows on both sides there.
    pub(crate) fn among(self, all: &[Label], present: &[Label]) -> Option<Self> {
        let place = |class: usize| present.binary_search(&all[class]).ok();
        let other = match self.other {
            _ if present.len() == all.len() => return Some(self),
            Some(other) => Some(place(other)?),
            None => None,
        };
        place(self.own)
            .filter(|_| present.len() > 1)
            .map(|own| Self { own, other })
    }

    pub(crate) fn involves(self, class: usize) -> bool {
        class == self.own || self.other.is_none_or(|other| other == class)
    }

    /// The classes whose rows the plane is fitted to, in order.
    pub(crate) fn classes(self, count: usize) -> impl Iterator<Item = usize> + Clone {
        let (first, last, step) = match self.other {
            Some(other) => (
                self.own.min(other),
                self.own.max(other),
                self.own.abs_diff(other),
            ),
            None => (0, count - 1, 1),
        };
        (first..=last).step_by(step)
    }
}
