//! Rows with their labels and weights.

mod fingerprint;
mod folds;
mod ids;
mod sampler;
mod splits;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use linalg_core::{Batch, OwnedRows, RowMap, vectorised};

pub(crate) use fingerprint::fingerprints;
pub use folds::copy_groups;
pub use sampler::{Drawn, Sampler};
pub use splits::Split;

use crate::progress::Meter;
use crate::schema::Schema;
use crate::{Error, Label, Params, ProgressFn, Result, Rows, limits};

/// Labelled rows, which may have weights. The rows are borrowed, not copied.
///
/// ```
/// # use twinsvm::Dataset;
/// let data = Dataset::new(&[[0.0, 1.0], [2.0, 3.0], [4.0, 5.0]], &["yes", "no", "yes"])?;
/// assert_eq!(data.classes(), ["no", "yes"]);
/// assert_eq!(data.ids(), [1, 0, 1]);
/// # Ok::<(), twinsvm::Error>(())
/// ```
#[derive(Clone)]
pub struct Dataset<'a> {
    values: Values<'a>,
    classes: Vec<Label>,
    ids: Vec<u32>,
    weights: Option<Cow<'a, [f64]>>,
    pub(crate) progress: Option<&'a ProgressFn<'a>>,
    pub(crate) schema: Option<&'a Schema>,
}

#[derive(Clone)]
enum Values<'a> {
    Borrowed(Rows<'a>),
    Owned(OwnedRows),
}

impl fmt::Debug for Dataset<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = (self.len(), self.rows().width());
        f.debug_struct("Dataset")
            .field("shape", &shape)
            .field("classes", &self.classes)
            .finish()
    }
}

impl<'a> Dataset<'a> {
    /// Rows with one label each: integers, strings or other numbers.
    pub fn new<L: Clone + PartialEq + Into<Label>>(
        rows: impl Into<Rows<'a>>,
        labels: &[L],
    ) -> Result<Self> {
        let (classes, ids) = ids::encode(labels)?;
        Self::from_ids(rows, classes, ids)
    }

    /// Rows whose labels are given as positions in `classes`, which may be in any order.
    pub fn from_ids(rows: impl Into<Rows<'a>>, classes: Vec<Label>, ids: Vec<u32>) -> Result<Self> {
        let rows = rows.into();
        if rows.width() == 0 {
            return Err(Error::parameter("the number of features", "1 or more", 0));
        }
        if rows.is_sparse() && rows.width() > limits::SPARSE_WIDTH {
            return Err(Error::parameter(
                "the number of sparse features",
                "at most 33,554,432",
                rows.width(),
            ));
        }
        if ids.len() != rows.len() {
            return Err(Error::Length {
                what: "labels",
                given: ids.len(),
                rows: rows.len(),
            });
        }
        let valid = |label: &Label| label.as_f64().is_none_or(f64::is_finite);
        let largest = vectorised!(|_| ids.iter().fold(0, |largest, &id| id.max(largest)));
        let in_range = (largest as usize) < classes.len();
        if !(in_range && classes.iter().all(valid))
            && let Some(row) = ids
                .iter()
                .position(|&id| !classes.get(id as usize).is_some_and(valid))
        {
            return Err(Error::InvalidLabel(row));
        }
        let data = Self::sorted(Values::Borrowed(rows), &classes, ids, None);
        if data.classes.len() > limits::CLASSES {
            Err(Error::TooManyClasses)
        } else {
            Ok(data)
        }
    }

    /// No rows, for a solve that needs only moments.
    pub(crate) fn none(progress: Option<&'a ProgressFn<'a>>) -> Self {
        Self {
            progress,
            ..Self::owned(OwnedRows::new(1, false), &[], Vec::new(), None)
        }
    }

    /// Rows that the data set owns. The ids must be valid.
    pub(crate) fn owned(
        rows: OwnedRows,
        classes: &[Label],
        ids: Vec<u32>,
        weights: Option<Vec<f64>>,
    ) -> Self {
        Self::sorted(Values::Owned(rows), classes, ids, weights.map(Cow::Owned))
    }

    /// Renumbers the classes so that they are sorted and distinct, and all have rows.
    fn sorted(
        values: Values<'a>,
        classes: &[Label],
        mut ids: Vec<u32>,
        weights: Option<Cow<'a, [f64]>>,
    ) -> Self {
        let mut used = vec![false; classes.len()];
        let mut unseen = classes.len();
        for &id in &ids {
            if !used[id as usize] {
                used[id as usize] = true;
                unseen -= 1;
                if unseen == 0 {
                    break;
                }
            }
        }
        let mut sorted: Vec<Label> = classes
            .iter()
            .zip(used)
            .filter(|(_, used)| *used)
            .map(|(label, _)| label.clone())
            .collect();
        sorted.sort();
        sorted.dedup();
        if sorted != classes {
            let renumbered: Vec<u32> = classes
                .iter()
                .map(|label| sorted.binary_search(label).unwrap_or(0) as u32)
                .collect();
            ids.iter_mut().for_each(|id| *id = renumbered[*id as usize]);
        }
        Self {
            values,
            classes: sorted,
            ids,
            weights,
            progress: None,
            schema: None,
        }
    }

    /// Gives each row a weight. A weight of 2 is the row twice, and 0 leaves it out.
    pub fn with_weights(mut self, weights: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let weights = weights.into();
        if weights.len() != self.len() {
            return Err(Error::Length {
                what: "weights",
                given: weights.len(),
                rows: self.len(),
            });
        }
        if let Some(row) = weights
            .iter()
            .position(|weight| !(weight.is_finite() && *weight >= 0.0))
        {
            return Err(Error::InvalidWeight {
                row,
                weight: weights[row],
            });
        }
        if weights.contains(&0.0) {
            // Passes skip these rows, and so would miss a NaN in them.
            self.rows().check_finite()?;
        }
        self.weights = Some(weights);
        Ok(self)
    }

    /// Has long work on these rows report to `callback`, which can cancel it.
    #[must_use]
    pub fn with_progress(mut self, callback: &'a ProgressFn<'a>) -> Self {
        self.progress = Some(callback);
        self
    }

    /// Says which columns of a table the rows encode. A model keeps the schema, and does not
    /// standardise its indicators.
    pub fn with_schema(mut self, schema: &'a Schema) -> Result<Self> {
        let (given, expected) = (schema.width(), self.rows().width());
        self.schema = Some(schema);
        (given == expected)
            .then_some(self)
            .ok_or(Error::SchemaWidth { given, expected })
    }

    /// The rows.
    #[inline]
    pub fn rows(&self) -> Rows<'_> {
        match &self.values {
            Values::Borrowed(rows) => *rows,
            Values::Owned(rows) => rows.rows(),
        }
    }

    /// The distinct labels, sorted.
    pub fn classes(&self) -> &[Label] {
        &self.classes
    }

    /// Each row's position in [`classes`](Self::classes).
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// One row's label. Panics if there is no such row.
    pub fn label(&self, row: usize) -> &Label {
        &self.classes[self.ids[row] as usize]
    }

    /// The weights, if any were given.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// A copy of the listed rows. Panics if there is no such row.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let values = self.rows().select(rows.iter().copied());
        let ids = rows.iter().map(|&row| self.ids[row]).collect();
        let weights = self
            .weights()
            .map(|weights| rows.iter().map(|&row| weights[row]).collect());
        Self {
            progress: self.progress,
            schema: self.schema,
            ..Self::owned(values, &self.classes, ids, weights)
        }
    }

    /// The same labels and weights on other values.
    pub(crate) fn with_rows(&self, rows: OwnedRows) -> Self {
        Self {
            values: Values::Owned(rows),
            ..self.clone()
        }
    }

    /// The rows, expanded if they are sparse and of modest width.
    pub(crate) fn expanded(&self) -> Cow<'_, Self> {
        let rows = self.rows();
        if !rows.is_sparse() || rows.stays_sparse() {
            return Cow::Borrowed(self);
        }
        let mut dense = OwnedRows::new(rows.width(), false);
        dense.extend(rows);
        Cow::Owned(self.with_rows(dense))
    }

    /// The rows of each class that have weight.
    pub(crate) fn members(&self) -> Vec<Vec<usize>> {
        self.batch(None).members()
    }

    /// The same rows with weights that are known to be valid.
    pub(crate) fn reweighted(self, weights: Vec<f64>) -> Self {
        Self {
            weights: Some(weights.into()),
            ..self
        }
    }

    /// The rows with the class weights of `params` multiplied in. Only public entries call this,
    /// so that it happens once.
    pub(crate) fn weighed(&self, params: &Params) -> Result<Cow<'_, Dataset<'_>>> {
        if params.class_weights.is_empty() {
            return Ok(Cow::Borrowed(self));
        }
        let factor = |label| params.class_weights.get(label).copied().unwrap_or(1.0);
        let factors: Vec<f64> = self.classes.iter().map(factor).collect();
        let weight = |row| self.weight(row) * factors[self.ids[row] as usize];
        let weights: Vec<f64> = (0..self.len()).map(weight).collect();
        let data = Dataset {
            progress: self.progress,
            ..self.range(0..self.len())
        };
        data.with_weights(weights).map(Cow::Owned)
    }

    /// A view of the rows whose work reports to `callback`.
    pub(crate) fn watched<'s>(&'s self, callback: &'s ProgressFn<'s>) -> Dataset<'s> {
        self.unwatched().with_progress(callback)
    }

    /// A view of the rows whose work reports to nobody.
    pub(crate) fn unwatched(&self) -> Dataset<'_> {
        self.range(0..self.len())
    }

    pub(crate) fn range(&self, rows: Range<usize>) -> Dataset<'_> {
        let weights = self
            .weights()
            .map(|weights| Cow::Borrowed(&weights[rows.clone()]));
        let values = Values::Borrowed(self.rows().range(rows.clone()));
        Dataset {
            schema: self.schema,
            ..Dataset::sorted(values, &self.classes, self.ids[rows].to_vec(), weights)
        }
    }

    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[row])
    }

    /// The number of rows that have weight.
    pub(crate) fn count(&self) -> usize {
        self.weights().map_or(self.len(), |weights| {
            weights.iter().filter(|weight| **weight > 0.0).count()
        })
    }

    pub(crate) fn class_weights(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.classes.len()];
        self.ids
            .iter()
            .enumerate()
            .for_each(|(row, &id)| totals[id as usize] += self.weight(row));
        totals
    }

    /// Refuses data that a model cannot be fitted to.
    pub(crate) fn check_classes(&self, at_least_two: bool) -> Result<()> {
        if self.count() == 0 {
            return Err(Error::Empty);
        }
        if self.weights.is_some()
            && let Some(class) = self.class_weights().iter().position(|total| *total == 0.0)
        {
            return Err(Error::WeightlessClass(self.classes[class].clone()));
        }
        match self.classes.as_slice() {
            [only] if at_least_two => Err(Error::OneClass(only.clone())),
            _ => Ok(()),
        }
    }

    /// The rows, grouped by class, for a pass through `map`.
    pub(crate) fn batch<'s>(&'s self, map: Option<&'s dyn RowMap>) -> Batch<'s> {
        let (rows, weights) = (self.rows(), self.weights());
        Batch {
            rows,
            groups: &self.ids,
            group_count: self.classes.len(),
            weights,
            map,
            proceed: &|_| true,
        }
    }

    pub(crate) fn meter(&self, stage: &'static str, total: usize) -> Meter<'a> {
        Meter::new(self.progress, stage, total)
    }
}
