//! Figures that say how good predictions are.

mod ranking;

pub use ranking::{Cut, Ranking};
