//! Inputs shared by the benchmarks.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use twinsvm::{Dataset, Rows};

/// Overlapping normal clouds, with the classes in random order.
pub struct Clouds {
    values: Vec<f64>,
    width: usize,
    labels: Vec<i64>,
}

impl Clouds {
    /// The same rows on every run.
    pub fn new(len: usize, width: usize, classes: usize) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let spread = 2.0 / (width as f64).sqrt();
        let centres: Vec<f64> = (0..classes * width)
            .map(|_| spread * rng.sample::<f64, _>(StandardNormal))
            .collect();
        let labels: Vec<i64> = (0..len)
            .map(|_| rng.random_range(0..classes as i64))
            .collect();
        let means = labels
            .iter()
            .flat_map(|&label| &centres[label as usize * width..][..width]);
        let values = means
            .map(|mean| mean + rng.sample::<f64, _>(StandardNormal))
            .collect();
        Self {
            values,
            width,
            labels,
        }
    }

    /// The rows alone.
    pub fn rows(&self) -> Rows<'_> {
        Rows::new(&self.values, self.width).expect("whole rows")
    }

    /// The rows with their labels, encoded anew as a caller's would be.
    pub fn data(&self) -> Dataset<'_> {
        Dataset::new(self.rows(), &self.labels).expect("a label a row")
    }
}
