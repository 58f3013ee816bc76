//! Figures that say how good predictions are.

mod confusion;
mod ranking;

pub use confusion::Confusion;
pub use ranking::{Cut, Ranking};
