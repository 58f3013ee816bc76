//! A kernel that is learned from labelled rows.
//!
//! A [`Pilot`] fit shows how to improve a [`Geometry`], and a [`LearnedMap`] puts averaged
//! landmarks in the one that was best on held-out rows.

mod averages;
mod basis;
mod blocks;
mod cells;
mod geometry;
mod map;
mod pilot;
mod points;
mod ramps;
mod steps;
mod warp;

pub use averages::Candidates;
pub use cells::Cells;
pub use geometry::{Geometry, Shape};
pub use map::LearnedMap;
pub use pilot::{Examples, Pilot};
pub use steps::Descent;
pub use warp::Warp;

/// What is added to the diagonal of K(Z, Z) in a ridge, as landmarks may all but coincide.
pub const JITTER: f64 = 1e-5;
