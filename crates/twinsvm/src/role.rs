//! Which planes a model has, and how their distances decide a class.

use crate::{Multiclass, Penalties};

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

/// The distance to a plane with w = 0. It is finite so that scores are.
const FAR: f64 = 1e100;

/// Turns the values of the planes at one row into distances, given the planes' norms, or into
/// residuals without them.
#[inline]
fn to_distances(roles: &[Role], norms: Option<&[f64]>, values: &mut [f64]) {
    values.iter_mut().for_each(|value| *value = value.abs());
    let Some(norms) = norms else { return };
    let rivals = if roles.first().is_some_and(|role| role.other.is_none()) {
        roles.len()
    } else {
        2
    };
    for (values, norms) in values.chunks_mut(rivals).zip(norms.chunks(rivals)) {
        // Rivals that are all infinitely far are compared by their residuals.
        if norms.iter().any(|norm| *norm > 0.0) {
            for (value, norm) in values.iter_mut().zip(norms) {
                *value = if *norm > 0.0 { *value / norm } else { FAR };
            }
        }
    }
}

/// Writes each class's score from one row's distances. `margins` is scratch as long as `scores`.
#[inline]
fn to_scores(roles: &[Role], distances: &[f64], margins: &mut [f64], scores: &mut [f64]) {
    match (&mut *scores, roles.first().and_then(|role| role.other)) {
        ([only], _) => *only = 0.0,
        ([earlier, later], _) => {
            *later = distances[1] - distances[0];
            *earlier = -*later;
        }
        (_, None) => scores
            .iter_mut()
            .zip(distances)
            .for_each(|(score, distance)| *score = -distance),
        (_, Some(_)) => {
            scores.fill(0.0);
            margins.fill(0.0);
            let mut pairs = distances.as_chunks::<2>().0;
            for earlier in 0..scores.len() {
                let own_pairs;
                (own_pairs, pairs) = pairs.split_at(scores.len() - earlier - 1);
                let (mut losses, mut total) = (0.0, 0.0);
                let later = scores[earlier + 1..]
                    .iter_mut()
                    .zip(&mut margins[earlier + 1..]);
                for ((votes, sum), [first, second]) in later.zip(own_pairs) {
                    let margin = second - first;
                    let won = f64::from(margin > 0.0);
                    (*votes, *sum) = (*votes + won, *sum + margin);
                    (losses, total) = (losses + won, total + margin);
                }
                // The summed margin, squeezed under a third of a vote, only breaks ties.
                let margin = margins[earlier] - total;
                scores[earlier] +=
                    own_pairs.len() as f64 - losses + margin / (3.0 * (margin.abs() + 1.0));
            }
        }
    }
}

/// The class with the largest score, and the earliest of equals.
#[inline]
pub(crate) fn winner(scores: &[f64]) -> usize {
    (1..scores.len()).fold(0, |best, class| {
        if scores[class] > scores[best] {
            class
        } else {
            best
        }
    })
}

/// Decides rows one at a time, without allocating.
pub(crate) struct Judge<'a> {
    roles: &'a [Role],
    margins: Vec<f64>,
    scores: Vec<f64>,
}

impl<'a> Judge<'a> {
    pub(crate) fn new(roles: &'a [Role], classes: usize) -> Self {
        Self {
            roles,
            margins: vec![0.0; classes],
            scores: vec![0.0; classes],
        }
    }

    /// The score of each class, from the values of the planes, which become distances.
    #[inline]
    pub(crate) fn scores(&mut self, norms: Option<&[f64]>, values: &mut [f64]) -> &[f64] {
        to_distances(self.roles, norms, values);
        to_scores(self.roles, values, &mut self.margins, &mut self.scores);
        &self.scores
    }
}
