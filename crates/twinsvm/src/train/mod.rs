//! The ways to fit a model, and the one policy of when and how to tune it.

mod fixed;
mod tuned;

pub use tuned::{Search, Visit};
