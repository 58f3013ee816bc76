//! Cross-validated comparisons of twin SVMs, with tables and figures.
//!
//! [`compare`] runs Zhou and Yao's protocol on any data sets, a [`Bench`] puts other methods in
//! the same tables, [`plot`] draws a model, and an [`Evaluation`] reports how one did. The feature
//! `paper` adds the paper's experiments and the UCI data that these need.

mod bench;
mod chart;
mod comparison;
mod documents;
mod error;
mod evaluation;
mod latex;
mod measure;
mod page;
#[cfg(feature = "paper")]
pub mod paper;
mod plot;
mod protocol;
mod stats;
mod table;
mod tables;
mod text;

pub use bench::{Bench, FoldResult, compare};
pub use comparison::{Cell, Comparison, Entrant, Ranking, Scope, Scores, Shape, Skipped};
pub use error::Error;
pub use evaluation::{Evaluation, Figures, Outputs};
pub use measure::{Answers, Measure};
pub use plot::plot;
pub use protocol::{Chosen, Contender, Protocol, Split};
pub use stats::{Friedman, RankTest, std_dev};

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
