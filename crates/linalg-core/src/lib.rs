//! The numerical core of twinsvm: moments, ridge regression by Cholesky, and Sherman–Morrison
//! updates. It knows nothing of classes.
//!
//! Work is cut into pieces that depend on the input alone and is combined in a fixed order, so no
//! result depends on the number of threads.

mod batch;
mod block_sum;
mod buffer;
mod cholesky;
pub mod conjugate;
pub mod dense;
mod embedding;
mod error;
mod inverse;
mod moments;
mod narrow_gram;
pub mod parallel;
mod places;
mod ridge;
mod rows;
pub mod simd;
mod spread;
mod tracker;

pub use batch::{Batch, Change, RowMap, SKIP, Show};
pub use buffer::Buffer;
pub use cholesky::Cholesky;
pub use dense::products;
pub use embedding::Embedding;
pub use error::Error;
pub use inverse::Inverse;
pub use moments::{MomentParts, Moments};
pub use ridge::{Penalty, Ridge, Term, evaluate};
pub use rows::{MODEST_WIDTH, OwnedRows, Rows};
pub use spread::Spread;
pub use tracker::Tracker;
