//! Sizes beyond which work is refused before it starts.

/// The most classes in a model.
pub const CLASSES: usize = 1000;
/// The most columns of sparse rows.
pub const SPARSE_WIDTH: usize = 1 << 25;
pub use linalg_core::MODEST_WIDTH;
/// The most memory that the moments, planes and matrices of one fit may take.
pub const BYTES: u64 = 12 << 30;
/// The most memory that a stream spends on inverses. Beyond it, it solves changed planes afresh.
pub(crate) const INVERSE_BYTES: usize = 1 << 30;
/// Categories that a stream adds to a text column.
pub const STREAM_CATEGORIES: usize = 200;
/// Bytes in the name of a category or class.
pub const WORD_BYTES: usize = 4096;
