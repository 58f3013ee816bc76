//! Encoded rows with their classes.

use std::ops::Range;

use twinsvm::schema::Vocabulary;
use twinsvm::{Dataset, Label, OwnedRows, Rows};

/// In place of the class of a row that has none.
pub(crate) const UNLABELLED: u32 = u32::MAX;

/// Rows of a file, encoded by a schema.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub(crate) values: Vec<f64>,
    /// In place of the values, if the rows are wide and mostly zeros.
    pub(crate) sparse: Option<OwnedRows>,
    pub(crate) width: usize,
    /// The classes met so far in the file, of which these rows may hold only some.
    pub(crate) classes: Vec<Label>,
    pub(crate) ids: Vec<u32>,
    pub(crate) weights: Option<Vec<f64>>,
    /// The text of the echoed columns, row after row.
    pub(crate) echoes: Vec<String>,
    pub(crate) lines: Vec<u64>,
}

/// The same rows are equal, on whatever lines they stood.
impl PartialEq for Batch {
    fn eq(&self, other: &Self) -> bool {
        (&self.values, self.width, &self.weights, &self.echoes)
            == (&other.values, other.width, &other.weights, &other.echoes)
            && self.sparse == other.sparse
            && (0..self.len()).all(|row| self.label(row) == other.label(row))
    }
}

impl Batch {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The numbers, row after row. Sparse [`rows`](Self::rows) have none here.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The class of each row that has one.
    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        (0..self.ids.len()).filter_map(|row| self.label(row))
    }

    /// A row's class, if it has one and the labels were read.
    pub fn label(&self, row: usize) -> Option<&Label> {
        self.classes.get(*self.ids.get(row)? as usize)
    }

    /// The line of the file on which a row starts, from 1.
    pub fn line(&self, row: usize) -> Option<u64> {
        self.lines.get(row).copied()
    }

    /// A row's text in the columns that were given to [`Table::echo`](crate::Table::echo).
    pub fn echoed(&self, row: usize) -> &[String] {
        let count = self.echoes.len() / self.len().max(1);
        self.echoes
            .get(row * count..(row + 1) * count)
            .unwrap_or_default()
    }

    /// A copy of the rows that have a label.
    pub fn labelled(&self) -> Self {
        self.select((0..self.len()).filter(|&row| self.label(row).is_some()))
    }

    /// A copy of those of these rows that it has.
    pub fn slice(&self, rows: Range<usize>) -> Self {
        self.select(rows.start..rows.end.min(self.len()))
    }

    fn select(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let values = |row: usize| {
            self.values
                .get(row * self.width..(row + 1) * self.width)
                .unwrap_or_default()
        };
        let listed: Vec<usize> = rows.clone().collect();
        Self {
            values: rows.clone().flat_map(values).copied().collect(),
            sparse: self
                .sparse
                .as_ref()
                .map(|all| all.rows().select(listed.into_iter())),
            width: self.width,
            classes: self.classes.clone(),
            ids: rows
                .clone()
                .filter_map(|row| self.ids.get(row))
                .copied()
                .collect(),
            weights: self
                .weights
                .as_ref()
                .map(|weights| rows.clone().map(|row| weights[row]).collect()),
            lines: rows.clone().map(|row| self.lines[row]).collect(),
            echoes: rows.flat_map(|row| self.echoed(row)).cloned().collect(),
        }
    }

    /// Makes room for a later batch, unless both would hold over `most` numbers.
    pub(crate) fn make_room(&mut self, later: &Self, most: usize) -> bool {
        let Some(more) = later.sparse.as_ref().map(|rows| rows.rows().stored()) else {
            let more = later.values.len();
            return self.values.len() + more <= most && self.values.try_reserve(more).is_ok();
        };
        let ours = self
            .sparse
            .get_or_insert_with(|| OwnedRows::new(later.width, true));
        ours.rows().stored() + more <= most && ours.reserve(more)
    }

    /// Appends a later batch of the same pass, for which room has been made.
    pub(crate) fn extend(&mut self, later: &Self) {
        let rows = self.len();
        if self.weights.is_some() || later.weights.is_some() {
            let weights = self.weights.get_or_insert_with(|| vec![1.0; rows]);
            weights.extend(later.weights.iter().flatten());
            weights.resize(rows + later.len(), 1.0);
        }
        self.values.extend(&later.values);
        if let Some((ours, theirs)) = self.sparse.as_mut().zip(later.sparse.as_ref()) {
            ours.extend(theirs.rows());
        }
        self.lines.extend(&later.lines);
        self.ids.extend(&later.ids);
        self.echoes.extend_from_slice(&later.echoes);
        self.classes.clone_from(&later.classes);
        self.width = later.width;
    }

    /// The rows, ready to predict.
    pub fn rows(&self) -> Result<Rows<'_>, twinsvm::Error> {
        match &self.sparse {
            Some(rows) => Ok(rows.rows()),
            None => Ok(Rows::new(&self.values, self.width)?),
        }
    }

    /// The rows and their classes, ready to fit. A sample's rows are weighted to stand for the file.
    pub fn dataset(&self) -> Result<Dataset<'_>, twinsvm::Error> {
        self.dataset_among(&[])
    }

    /// As [`dataset`](Self::dataset), for a model that has the classes `known`. A file cannot tell
    /// the number 1 from the word "1", so a label that is written like a known class becomes it.
    pub fn dataset_among(&self, known: &[Label]) -> Result<Dataset<'_>, twinsvm::Error> {
        let spellings = Vocabulary::new(known.iter().map(Label::to_string)).unwrap_or_default();
        let mut present = Vec::new();
        let mut renumbered = vec![None; self.classes.len()];
        let renumber = |&id: &u32| {
            *renumbered[id as usize].get_or_insert_with(|| {
                let class = &self.classes[id as usize];
                let same = spellings.find(&class.to_string());
                present.push(same.map_or(class, |i| &known[i]).clone());
                present.len() as u32 - 1
            })
        };
        let ids = self
            .ids
            .iter()
            .filter(|&&id| id != UNLABELLED)
            .map(renumber)
            .collect();
        let data = Dataset::from_ids(self.rows()?, present, ids)?;
        match &self.weights {
            Some(weights) => data.with_weights(weights),
            None => Ok(data),
        }
    }
}
