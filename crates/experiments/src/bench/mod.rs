//! Making a comparison: our methods are run here, and others' scores are taken in.

mod exchange;
mod guests;
mod ours;

use twinsvm::Dataset;

pub use guests::FoldResult;

use crate::protocol::{Split, class_count};
use crate::{Comparison, Error, Measure, Protocol, Shape, Watcher};

/// Tunes, scores and times every method on each data set, by the paper's protocol. [`Bench`]
/// adds other methods to the same tables.
///
/// A data set of more than 2,000 rows has its parameters chosen on a stratified sample of that
/// size, and is then cross-validated whole. [`Protocol::landmark_cap`] bounds its kernel.
///
/// ```
/// use experiments::{Measure, Protocol, compare};
/// use twinsvm::{Dataset, Rows};
///
/// let values: Vec<f64> = (0..20).chain(50..70).map(f64::from).collect();
/// let labels: Vec<bool> = values.iter().map(|&value| value > 30.0).collect();
/// let data = Dataset::new(Rows::new(&values, 1)?, &labels)?;
/// let comparison = compare(&[("gap", &data)], &Protocol::default(), &|_| ())?;
/// assert!(comparison.cells.iter().all(|cell| cell.scores[&Measure::Accuracy].mean == 1.0));
/// println!("{}", comparison.markdown());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If a setting is out of range, two data sets share a name, or one is too small to
/// cross-validate or can be fitted by no method.
pub fn compare(
    datasets: &[(&str, &Dataset)],
    protocol: &Protocol,
    watcher: Watcher,
) -> Result<Comparison, Error> {
    let mut bench = Bench::new(protocol.clone())?;
    for &(name, data) in datasets {
        bench.add_dataset(name, data.ids(), data.rows().width())?;
    }
    for &(name, data) in datasets {
        bench.run(name, data, None, watcher, None)?;
    }
    bench.finish()
}

/// A comparison in the making. Add the data sets; then [`run`](Self::run) our methods on them,
/// [add the results](Self::add_results) of others on the same folds, or both.
#[derive(Clone, Debug)]
pub struct Bench {
    comparison: Comparison,
    /// One for each data set.
    splits: Vec<Split>,
}

impl Bench {
    /// An empty bench, unless a setting is out of range.
    pub fn new(protocol: Protocol) -> Result<Self, Error> {
        protocol.check()?;
        Ok(Self {
            comparison: Comparison::empty(protocol),
            splits: Vec::new(),
        })
    }

    /// The settings.
    pub fn protocol(&self) -> &Protocol {
        &self.comparison.protocol
    }

    /// Cuts a data set into folds. `ids` holds the position of each row's class among the sorted
    /// classes, as [`Dataset::ids`] does.
    pub fn add_dataset(&mut self, name: &str, ids: &[u32], features: usize) -> Result<(), Error> {
        let protocol = self.protocol();
        if self.position(name).is_ok() {
            return Err(Error::dataset(name, "two data sets have this name"));
        }
        let mut sorted = ids.to_vec();
        sorted.sort_unstable();
        let mut class_rows: Vec<usize> = sorted.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
        if class_rows.len() != class_count(ids) {
            return Err(Error::dataset(
                name,
                "its classes must be numbered from 0, without gaps",
            ));
        }
        class_rows.sort_unstable_by(|a, b| b.cmp(a));
        // Two classes must be left to train on when one fold, or two if nested, are held out.
        let least = 2 + usize::from(protocol.nested);
        if class_rows.get(1).is_none_or(|&rows| rows < least) {
            let reason = format!("cross-validation needs two classes of at least {least} rows");
            return Err(Error::dataset(name, reason));
        }
        let split = Split::new(ids, protocol.train_fraction, protocol.seed);
        let mixed = (0..split.count()).filter(|&fold| split.is_mixed(fold));
        if protocol.metrics.contains(&Measure::Auc) && mixed.count() < 2 {
            let reason = "there are too few rows for AUC, which needs two classes in a fold";
            return Err(Error::dataset(name, reason));
        }
        let shape = Shape {
            name: name.to_owned(),
            rows: ids.len(),
            features,
            landmark_cap: protocol.cap(ids.len(), class_rows.len()),
            class_rows,
        };
        self.comparison.datasets.push(shape);
        self.splits.push(split);
        Ok(())
    }

    /// The folds of a data set that was added.
    pub fn split(&self, dataset: &str) -> Result<&Split, Error> {
        Ok(&self.splits[self.position(dataset)?])
    }

    fn position(&self, dataset: &str) -> Result<usize, Error> {
        let names = self.comparison.datasets.iter().map(|shape| &*shape.name);
        names
            .clone()
            .position(|name| name == dataset)
            .ok_or_else(|| {
                let names = names.collect::<Vec<_>>().join(", ");
                Error::Setting(format!(
                    "there is no data set {dataset:?} among those compared: {names}"
                ))
            })
    }

    /// The position of a data set whose labels must be those that it was added with.
    fn position_of(&self, dataset: &str, data: &Dataset) -> Result<usize, Error> {
        let position = self.position(dataset)?;
        match self.splits[position].ids() == data.ids() {
            true => Ok(position),
            false => Err(Error::dataset(dataset, "it was added with other labels")),
        }
    }

    /// Ranks the methods and tests their differences.
    pub fn finish(mut self) -> Result<Comparison, Error> {
        if self.splits.is_empty() {
            return Err(Error::setting("there is no data set to compare on"));
        }
        if self.comparison.cells.is_empty() {
            return Err(Error::setting("there is no method to compare"));
        }
        self.note_missing_guests();
        let mut cells = std::mem::take(&mut self.comparison.cells);
        cells.sort_by_cached_key(|cell| (self.position(&cell.dataset).ok(), cell.kernel.is_none()));
        self.comparison.cells = cells;
        self.comparison.rankings = self.comparison.rank();
        Ok(self.comparison)
    }
}
