//! Rows as a pilot takes them: numbered among all the classes, with a mean weight of about 1.

use std::borrow::Cow;

use kernels::learned::Examples;

use crate::search::folds::Distinct;
use crate::solve::class_factors;
use crate::{Dataset, Params};

pub(super) struct PilotRows<'a> {
    data: Cow<'a, Dataset<'a>>,
    classes: Vec<u32>,
    class_count: usize,
    weights: Vec<f64>,
}

impl<'a> PilotRows<'a> {
    /// About `size` of the rows of `data`, which is a part of `all`.
    pub(super) fn sample(given: &Params, all: &Distinct, data: &Dataset<'a>, size: usize) -> Self {
        let factors = class_factors(all.data.class_weights().into_iter(), given.is_balanced());
        let mut rows = Self::of(all, Cow::Owned(data.thinned(size, given.seed)));
        for (weight, &class) in rows.weights.iter_mut().zip(&rows.classes) {
            *weight *= factors[class as usize];
        }
        rows
    }

    pub(super) fn all(all: &Distinct, data: &'a Dataset<'a>) -> Self {
        Self::of(all, Cow::Borrowed(data))
    }

    fn of(all: &Distinct, data: Cow<'a, Dataset<'a>>) -> Self {
        Self {
            classes: data.ids_among(all.data.classes()),
            class_count: all.data.classes().len(),
            weights: (0..data.len())
                .map(|row| data.weight(row) / all.unit)
                .collect(),
            data,
        }
    }

    pub(super) fn examples(&self) -> Examples<'_> {
        Examples {
            rows: self.data.rows(),
            classes: &self.classes,
            class_count: self.class_count,
            weights: &self.weights,
        }
    }
}

impl Dataset<'_> {
    /// Each row's position in sorted `classes`, which include its own.
    pub(super) fn ids_among(&self, classes: &[crate::Label]) -> Vec<u32> {
        let place = |label| classes.partition_point(|class| class < label) as u32;
        let places: Vec<u32> = self.classes().iter().map(place).collect();
        self.ids().iter().map(|&id| places[id as usize]).collect()
    }
}
