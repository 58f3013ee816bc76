//! A plane for each pair of classes. With many classes these need far fewer landmarks than a
//! plane for each against the rest.

use linalg_core::simd::dot;
use linalg_core::{Batch, Cholesky, Moments, Rows, Term, parallel, vectorised};

use super::basis::Basis;
use super::regression::{Example, Planes, regression};
use crate::Result;

/// The moments of each class that has rows.
#[derive(Clone, Debug)]
pub(crate) struct PairSums(pub Vec<Option<Moments>>);

/// The later and the earlier class of each pair, in the order of their planes.
pub(crate) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(|later| (0..later).map(move |earlier| (later, earlier)))
}

/// The plane of a pair in which one class has no rows.
fn constant(size: usize, later_wins: bool) -> Vec<f64> {
    let mut plane = vec![0.0; size];
    plane[size - 1] = later_wins.into();
    plane
}

/// The most classes that have pairs. Straight planes are so small that they can be more.
pub(super) fn most_classes(is_linear: bool) -> usize {
    if is_linear { 200 } else { 40 }
}

impl PairSums {
    pub(super) fn of(basis: &Basis, rows: &[Example], classes: usize) -> Result<Self> {
        let values = Vec::from_iter(rows.iter().flat_map(|row| row.values).copied());
        let batch = Batch {
            rows: Rows::packed(&values, basis.width()),
            groups: &Vec::from_iter(rows.iter().map(|row| row.class as u32)),
            group_count: classes,
            weights: Some(&Vec::from_iter(rows.iter().map(|row| row.weight))),
            map: Some(basis),
            proceed: &|_| true,
        };
        Ok(Self(batch.moments()?))
    }

    pub(super) fn plus(mut self, other: &Self) -> Self {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            match (ours.as_mut(), theirs) {
                (Some(ours), Some(theirs)) => ours.add(theirs, 1.0),
                (None, theirs) => ours.clone_from(theirs),
                (_, None) => {}
            }
        }
        self
    }

    /// For each pair, the regression of the later class's indicator on the rows of the two.
    pub(super) fn solve(&self, ridge: f64) -> Result<Planes> {
        let dim = self.0.iter().flatten().next().map_or(0, Moments::dim);
        let (pairs, origin) = (Vec::from_iter(pairs(self.0.len())), vec![0.0; dim]);
        let plane = |pair: usize| {
            let (later, earlier) = (&self.0[pairs[pair].0], &self.0[pairs[pair].1]);
            let (Some(later), Some(earlier)) = (later, earlier) else {
                return Ok(constant(dim + 1, later.is_some()));
            };
            let terms = [(later, 1.0), (earlier, 0.0)].map(|(moments, target)| Term {
                moments,
                factor: 1.0,
                target,
            });
            let problem = regression(terms.into(), ridge, &origin);
            Ok(Cholesky::new(&problem)?.solve(&problem))
        };
        let planes = parallel::map(pairs.len(), pairs.len() * dim.pow(3) / 4, plane);
        planes.into_iter().collect::<Result<_>>().map(Planes)
    }
}

impl Planes {
    /// Makes room among the pairs of `classes` for one more at `class`, which loses them all.
    pub(super) fn insert_into_pairs(&mut self, basis: &Basis, class: usize, classes: usize) {
        let mut known = std::mem::take(&mut self.0).into_iter();
        let plane = |(later, earlier)| match later == class || earlier == class {
            true => Some(constant(basis.size(), earlier == class)),
            false => known.next(),
        };
        self.0 = pairs(classes + 1).filter_map(plane).collect();
    }

    /// Appends each class's value in the pair where it is least, cut to the range of an indicator.
    pub(super) fn extend_by_pairs(&self, features: &[f64], classes: usize, out: &mut Vec<f64>) {
        let start = out.len();
        out.resize(start + classes, 1.0);
        let least = &mut out[start..];
        vectorised!(
            |simd| for (plane, (later, earlier)) in self.0.iter().zip(pairs(classes)) {
                let value = dot(simd, plane, features).clamp(0.0, 1.0);
                least[later] = least[later].min(value);
                least[earlier] = least[earlier].min(1.0 - value);
            }
        );
    }
}
