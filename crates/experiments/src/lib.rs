//! Cross-validated comparisons of twin SVMs, with tables and figures.
//!
//! [`compare`] runs Zhou and Yao's protocol on any data sets, and [`plot`] draws a model. The
//! feature `paper` adds their experiments and the UCI data that these need.

mod chart;
mod comparison;
mod error;
mod page;
#[cfg(feature = "paper")]
pub mod paper;
mod plot;
mod protocol;
mod stats;
mod table;
mod tables;
mod text;

pub use comparison::{Cell, Comparison, Ranking, Shape, Skipped, compare};
pub use error::Error;
pub use plot::plot;
pub use protocol::{Chosen, Contender, Protocol};
pub use stats::{RankTest, std_dev};

/// How far a long run has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// What is being done, such as "heart: Gaussian TWSVM".
    pub stage: &'a str,
    /// Steps of this stage that are done.
    pub done: usize,
    /// Steps of this stage in all.
    pub total: usize,
}

impl<'a> Progress<'a> {
    /// Reports the start of a stage, and returns what to call after each of its steps.
    pub(crate) fn begin(stage: &'a str, total: usize, watcher: Watcher<'a>) -> impl FnMut() {
        let mut progress = Self {
            stage,
            done: 0,
            total,
        };
        watcher(progress);
        move || {
            progress.done += 1;
            watcher(progress);
        }
    }
}

/// A receiver of [`Progress`].
pub type Watcher<'a> = &'a dyn Fn(Progress);
