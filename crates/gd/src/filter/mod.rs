//! Adaptive filters.

mod gradient;
mod inputs;
mod recursive;
mod settings;

use std::ops::ControlFlow;

use linalg_core::Rows;
use linalg_core::simd::Aligned;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::error::{Error, Result, check_finite, check_targets, check_width};
use gradient::Gradient;
use inputs::{Inputs, Samples};
use recursive::Recursive;
pub use settings::{Lms, Nlms, Rls};

/// About how many multiplications lie between two chances to cancel.
const WORK_BETWEEN_POLLS: usize = 1 << 26;

/// An adaptive filter, built from [`Lms`], [`Nlms`] or [`Rls`].
///
/// For each sample it first gives its output `w·x`, then adapts towards the desired value. The
/// results are the same to the bit however the stream is cut into calls, and across serde. A call
/// that fails leaves the filter as it was.
#[derive(Clone, Debug, Serialize)]
pub struct Filter {
    weights: Vec<f64>,
    /// The last `taps − 1` samples of the signal, newest first.
    history: Vec<f64>,
    algorithm: Algorithm,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Algorithm {
    Gradient(Gradient),
    Recursive(Recursive),
}

impl Filter {
    fn new(taps: usize, algorithm: Algorithm) -> Self {
        Self {
            weights: vec![0.0; taps],
            history: vec![0.0; taps - 1],
            algorithm,
        }
    }

    /// The weights. For a signal, the first multiplies the newest sample.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// Feeds the next piece of a signal through the delay line, which starts full of zeros, and
    /// returns one output a sample. The error signal is `desired` less the output.
    pub fn process(&mut self, signal: &[f64], desired: &[f64]) -> Result<Vec<f64>> {
        self.process_with_progress(signal, desired, |_| ControlFlow::Continue(()))
    }

    /// Like [`process`](Self::process). A long call gives `progress` the number of samples done
    /// now and then, and `Break` cancels it.
    pub fn process_with_progress(
        &mut self,
        signal: &[f64],
        desired: &[f64],
        mut progress: impl FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Vec<f64>> {
        check_finite("sample", signal)?;
        let mut reversed = Vec::with_capacity(signal.len() + self.history.len());
        reversed.extend(signal.iter().rev());
        reversed.extend(&self.history);
        let taps = self.weights.len();
        let output = self.adapt(
            Inputs::Windows {
                reversed: &reversed,
                taps,
            },
            desired,
            &mut progress,
        )?;
        self.history.copy_from_slice(&reversed[..taps - 1]);
        Ok(output)
    }

    /// Like [`process`](Self::process), with each input vector given as a row of `taps` values.
    /// The delay line is not used.
    pub fn process_rows<'a>(
        &mut self,
        rows: impl Into<Rows<'a>>,
        desired: &[f64],
    ) -> Result<Vec<f64>> {
        self.process_rows_with_progress(rows, desired, |_| ControlFlow::Continue(()))
    }

    /// Like [`process_rows`](Self::process_rows), with the `progress` of
    /// [`process_with_progress`](Self::process_with_progress).
    pub fn process_rows_with_progress<'a>(
        &mut self,
        rows: impl Into<Rows<'a>>,
        desired: &[f64],
        mut progress: impl FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Vec<f64>> {
        let rows = rows.into();
        check_width(self.weights.len(), rows.width())?;
        // A value that is not finite always spoils the output, so only a failure needs the scan.
        self.adapt(Inputs::Rows(rows), desired, &mut progress)
            .or_else(|error| {
                rows.check_finite()?;
                Err(error)
            })
    }

    fn adapt(
        &mut self,
        inputs: Inputs,
        desired: &[f64],
        progress: &mut dyn FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Vec<f64>> {
        check_targets(inputs.len(), desired)?;
        let mut weights = Aligned::zeros(self.weights.len());
        weights.copy_from_slice(&self.weights);
        let mut algorithm = self.algorithm.clone();
        let taps = weights.len();
        // A sample has a fixed cost too, of about 32 multiplications.
        let sample_work = 32
            + match algorithm {
                Algorithm::Gradient(_) => 2 * taps,
                Algorithm::Recursive(_) => 2 * taps * taps,
            };
        let stretch = WORK_BETWEEN_POLLS.div_ceil(sample_work);
        let mut output = vec![0.0; desired.len()];
        for (start, output) in (0..).step_by(stretch).zip(output.chunks_mut(stretch)) {
            if start > 0 && progress(start).is_break() {
                return Err(Error::Cancelled);
            }
            let samples = Samples {
                inputs,
                desired,
                start,
            };
            match &mut algorithm {
                Algorithm::Gradient(gradient) => gradient.run(&mut weights, samples, output),
                Algorithm::Recursive(recursive) => recursive.run(&mut weights, samples, output),
            }?;
        }
        if !weights.iter().all(|weight| weight.is_finite()) {
            return Err(Error::Overflow);
        }
        self.weights.copy_from_slice(&weights);
        self.algorithm = algorithm;
        Ok(output)
    }

    fn check(&self) -> Result<()> {
        let taps = self.weights.len();
        if taps != self.history.len() + 1 {
            return Err(Error::Damaged);
        }
        match &self.algorithm {
            Algorithm::Gradient(gradient) => gradient.check(),
            Algorithm::Recursive(recursive) => recursive.check(taps),
        }
    }
}

impl<'de> Deserialize<'de> for Filter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(remote = "Filter", rename = "Filter")]
        struct Unchecked {
            weights: Vec<f64>,
            history: Vec<f64>,
            algorithm: Algorithm,
        }
        let filter = Unchecked::deserialize(deserializer)?;
        filter.check().map_err(de::Error::custom)?;
        Ok(filter)
    }
}
