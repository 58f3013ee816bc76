//! The sizes beyond which a file is refused.

pub(crate) use twinsvm::limits::{CLASSES, STREAM_CATEGORIES, WORD_BYTES};

/// Bytes in one row, and in everything above the first row.
pub(crate) const LINE_BYTES: usize = 32 << 20;
/// Features of a table, before and after one-hot coding.
pub(crate) const FEATURES: usize = 200_000;
/// The largest index of a sparse training file.
pub(crate) const SPARSE_INDEX: usize = 4_000_000;
/// Categories of a text column.
pub(crate) const CATEGORIES: usize = 10_000;
/// Rows of a pipe that a stream's columns are inferred from.
pub(crate) const SURVEYED_ROWS: usize = 10_000;
/// Numbers in a table that is held in memory whole.
pub(crate) const LOADED_VALUES: usize = 1 << 30;
/// How many times its own size a packed file may grow, once it is past [`PACKED_GRACE_BYTES`].
pub(crate) const PACKED_RATIO: u64 = 200;
/// Any packed file may expand to this many bytes.
pub(crate) const PACKED_GRACE_BYTES: u64 = 256 << 20;
/// Memory for unpacking xz. Its strongest preset takes a quarter of this.
pub(crate) const XZ_MEMORY_KIB: u32 = 256 << 10;
