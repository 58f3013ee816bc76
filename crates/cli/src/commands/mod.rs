//! One module for each command: its arguments, and what it does with them.

pub mod compare;
pub mod cv;
pub mod eval;
pub mod inspect;
pub mod merge;
pub mod plot;
pub mod predict;
pub mod stream;
pub mod train;
pub mod update;
