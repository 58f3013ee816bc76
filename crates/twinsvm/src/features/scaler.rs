//! The mean and the unit of each column.

use std::borrow::Cow;

use linalg_core::Spread;

use crate::schema::Schema;
use crate::{Result, Rows, Scale};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Scaler {
    pub scale: Scale,
    /// Kept even without scaling, as a point near the data to measure rows from.
    pub mean: Vec<f64>,
    pub deviation: Vec<f64>,
    /// The columns that a kernel leaves out.
    pub ignored: Vec<usize>,
}

impl Scaler {
    pub(crate) fn new(scale: Scale, spread: Spread, schema: Option<&Schema>) -> Result<Self> {
        let indicators = schema.map(Schema::indicators).unwrap_or_default();
        let deviation = |column: usize| match spread.scatter[column] / spread.weight {
            // Standardised, a rare category would outweigh every other column.
            _ if scale == Scale::None || indicators.get(column) == Some(&true) => Ok(1.0),
            // In units of its own size, a constant stays one when it is rounded differently.
            _ if spread.is_constant(column, 0.0) => Ok(spread.mean[column].abs().max(1.0)),
            variance if (1e-305..f64::INFINITY).contains(&variance) => Ok(variance.sqrt()),
            _ => Err(linalg_core::Error::OutOfRange { column }),
        };
        let deviation = (0..spread.mean.len())
            .map(deviation)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            scale,
            mean: spread.mean,
            deviation,
            ignored: Vec::new(),
        })
    }

    /// For rows of length 1, from the weight of all rows and of those in which each column is not
    /// zero.
    pub(super) fn of_presence(scale: Scale, total: f64, presence: &[f64]) -> Self {
        let deviation = |present: &f64| match scale {
            Scale::Tfidf => (((1.0 + total) / (1.0 + present)).ln() + 1.0).recip(),
            _ => 1.0,
        };
        Self {
            scale,
            mean: presence.iter().map(|present| present / total).collect(),
            deviation: presence.iter().map(deviation).collect(),
            ignored: Vec::new(),
        }
    }

    /// What a kernel divides each column by.
    pub(super) fn kernel_units(&self) -> Cow<'_, [f64]> {
        let mut units = Cow::from(&self.deviation);
        for &column in &self.ignored {
            units.to_mut()[column] = f64::INFINITY;
        }
        units
    }

    /// The columns in which no row has left the mean.
    pub(super) fn idle_columns(&self, rows: Rows) -> Vec<usize> {
        let (mut idle, mut scratch) = (Vec::from_iter(0..self.mean.len()), Vec::new());
        for row in 0..rows.len() {
            let row = rows.row(row, &mut scratch);
            idle.retain(|&at| (row[at] - self.mean[at]).abs() <= 1e-14 * self.deviation[at]);
        }
        idle
    }

    /// Centring changes no Gaussian value, and keeps an offset from cancelling.
    pub(super) fn centres_for(&self, kernel: kernels::Kernel) -> bool {
        self.scale == Scale::Standard || matches!(kernel, kernels::Kernel::Gaussian { .. })
    }
}
