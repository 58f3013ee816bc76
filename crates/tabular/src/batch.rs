//! Encoded rows with their classes.

use twinsvm::schema::Vocabulary;
use twinsvm::{Dataset, Label, Rows};

/// Rows of a file, encoded by a schema.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    pub(crate) values: Vec<f64>,
    pub(crate) width: usize,
    /// The classes met so far in the file, of which these rows may hold only some.
    pub(crate) classes: Vec<Label>,
    pub(crate) ids: Vec<u32>,
    pub(crate) weights: Option<Vec<f64>>,
}

impl Batch {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.len() / self.width.max(1)
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The numbers, row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Each row's class; nothing if the labels were not read.
    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        self.ids.iter().map(|&id| &self.classes[id as usize])
    }

    /// The rows, ready to predict.
    pub fn rows(&self) -> Result<Rows<'_>, twinsvm::Error> {
        Ok(Rows::new(&self.values, self.width)?)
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
        let ids = self.ids.iter().map(renumber).collect();
        let data = Dataset::from_ids(self.rows()?, present, ids)?;
        match &self.weights {
            Some(weights) => data.with_weights(weights),
            None => Ok(data),
        }
    }
}
