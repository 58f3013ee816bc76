//! The paper's protocol: a grid of parameters, judged by stratified ten-fold cross-validation.

mod folds;
mod grid;
mod split;
mod timing;

use std::fmt;

use serde::Serialize;
use twinsvm::{Kernel, Method};

pub(crate) use folds::{Folds, accuracy, stratified_sample};
pub use grid::Chosen;
pub(crate) use grid::{Recipe, is_singular};
pub use split::Split;
pub(crate) use split::{SEARCH_ROWS, class_count};
pub(crate) use timing::{median_seconds, on_one_thread};

use crate::{Error, Measure};

/// The share of the training rows that a reduced kernel takes as landmarks.
const REDUCED_SHARE: f64 = 0.3;
/// Two classes get the full kernel up to this many rows, and half as many landmarks above it.
const FULL_KERNEL_ROWS: f64 = 1000.0;
/// The cap never falls below this, however many classes there are.
const LEAST_CAP: usize = 100;

/// The settings of a comparison. The default is the paper's protocol.
#[derive(Clone, Debug, Serialize)]
pub struct Protocol {
    /// Fixes folds, samples and landmarks.
    pub seed: u64,
    /// Also finds our methods' unbiased scores by nested cross-validation, and ranks by those.
    pub nested: bool,
    /// The share of each fold's training rows that every method trains on, in (0, 1].
    pub train_fraction: f64,
    /// What is tabulated and ranked. The grid is searched for the first.
    pub metrics: Vec<Measure>,
    /// The shares of training labels that are made wrong, each in [0, 1). Test labels stay right.
    pub noise: Vec<f64>,
    /// The kernels that our methods run under. With none, only other methods are compared.
    #[serde(skip)]
    pub kernels: Vec<Kernel>,
    /// The most landmarks that a model may have. `None` takes every training row of up to 1,000
    /// rows, and 500 above that. With more than two classes both numbers shrink by the cube root
    /// of the number of pairs, which keeps the cost level, but not below 100.
    pub landmark_cap: Option<usize>,
}

impl Default for Protocol {
    fn default() -> Self {
        Self {
            seed: 0,
            nested: false,
            train_fraction: 1.0,
            metrics: vec![Measure::Accuracy],
            noise: vec![0.0],
            kernels: vec![Kernel::Linear, Kernel::Rbf],
            landmark_cap: None,
        }
    }
}

impl Protocol {
    /// The kernels that the grid is made for.
    pub const KERNELS: &[Kernel] = &[Kernel::Linear, Kernel::Rbf, Kernel::Poly];

    pub(crate) fn check(&self) -> Result<(), Error> {
        let fraction = self.train_fraction;
        let fault = if !(fraction > 0.0 && fraction <= 1.0) {
            format!("the train fraction must be above 0 and at most 1, not {fraction}")
        } else if self.landmark_cap == Some(0) {
            "the landmark cap must be at least 1".to_owned()
        } else if let Some(kernel) = self
            .kernels
            .iter()
            .find(|kernel| !Self::KERNELS.contains(kernel))
        {
            format!("the methods are compared under linear, rbf or poly kernels, not {kernel}")
        } else if let Some(rate) = self.noise.iter().find(|rate| !(0.0..1.0).contains(*rate)) {
            format!("a rate of noise must be at least 0 and below 1, such as 0.1, not {rate}")
        } else if self.metrics.is_empty() || self.noise.is_empty() {
            "a comparison needs a metric and a rate of noise, which may be 0".to_owned()
        } else if let Some(twice) = (repeated(&self.kernels))
            .or(repeated(&self.metrics))
            .or(repeated(&self.noise))
        {
            format!("{twice} is listed twice")
        } else {
            return Ok(());
        };
        Err(Error::Setting(fault))
    }

    /// The metrics, and accuracy in any case.
    pub(crate) fn recorded(&self) -> Vec<Measure> {
        let wanted =
            |measure: &Measure| *measure == Measure::Accuracy || self.metrics.contains(measure);
        Measure::ALL.into_iter().filter(wanted).collect()
    }

    /// The cap on landmarks for a data set of this shape, if one applies.
    pub(crate) fn cap(&self, rows: usize, classes: usize) -> Option<usize> {
        let pairs = (classes * (classes - 1) / 2) as f64;
        let full = (FULL_KERNEL_ROWS / pairs.cbrt()) as usize;
        let automatic = (rows > full).then_some((full / 2).max(LEAST_CAP));
        self.landmark_cap.or(automatic).filter(|&cap| cap < rows)
    }
}

fn repeated<T: PartialEq + ToString>(values: &[T]) -> Option<String> {
    let place = (0..values.len()).find(|&place| values[..place].contains(&values[place]))?;
    Some(values[place].to_string())
}

/// One of our methods, and with a kernel also its landmarks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Contender {
    /// The twin SVM, by quadratic programming.
    Twsvm,
    /// The least-squares twin SVM.
    Lstsvm,
    /// LSTSVM, refitted with weights against outliers.
    Wlstsvm,
    /// LSTSVM with a ridge, solved in one batch.
    Ilstsvm,
    /// Batch ILSTSVM on SMI-ILSTSVM's landmarks. Only with a kernel.
    IlstsvmReduced,
    /// ILSTSVM row by row. With a kernel, 30% of the training rows are its landmarks.
    SmiIlstsvm,
}

impl Contender {
    /// The columns under a kernel.
    pub(crate) fn all(kernel: Kernel) -> Vec<Self> {
        let mut all = vec![Self::Twsvm, Self::Lstsvm, Self::Wlstsvm, Self::Ilstsvm];
        all.extend((kernel != Kernel::Linear).then_some(Self::IlstsvmReduced));
        all.push(Self::SmiIlstsvm);
        all
    }

    /// The batch solve that gives the same model as SMI-ILSTSVM.
    pub(crate) fn batch_twin(kernel: Kernel) -> Self {
        match kernel {
            Kernel::Linear => Self::Ilstsvm,
            _ => Self::IlstsvmReduced,
        }
    }

    fn method(self) -> Method {
        match self {
            Self::Twsvm => Method::Twsvm,
            Self::Lstsvm => Method::Lstsvm,
            Self::Wlstsvm => Method::Wlstsvm,
            Self::Ilstsvm | Self::IlstsvmReduced => Method::Ilstsvm,
            Self::SmiIlstsvm => Method::SmiIlstsvm,
        }
    }
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Twsvm => "TWSVM",
            Self::Lstsvm => "LSTSVM",
            Self::Wlstsvm => "WLSTSVM",
            Self::Ilstsvm => "ILSTSVM",
            Self::IlstsvmReduced => "ILSTSVM reduced",
            Self::SmiIlstsvm => "SMI-ILSTSVM",
        })
    }
}

/// A kernel's name in titles.
pub(crate) fn kernel_name(kernel: Kernel) -> &'static str {
    match kernel {
        Kernel::Linear => "Linear",
        Kernel::Rbf => "Gaussian",
        Kernel::Poly => "Polynomial",
        Kernel::Auto => "learned",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cap_spares_the_papers_data_and_shrinks_with_classes() {
        let protocol = Protocol::default();
        let shapes = [
            (1000, 2),
            (1001, 2),
            (150, 3),
            (5000, 10),
            (20_000, 26),
            (90, 45),
        ];
        let caps = shapes.map(|(rows, classes)| protocol.cap(rows, classes));
        assert_eq!(caps, [None, Some(500), None, Some(140), Some(100), None]);
    }
}
