//! Reads the files that users have: delimited text, LIBSVM, ARFF and KEEL, packed or not,
//! and columns in memory as a [`Frame`].
//!
//! [`Table::open`] recognises the format by content. [`Table::survey`] learns a schema and draws a
//! sample in a light first pass. [`Table::read`] then parses the rows in parallel and hands them
//! over batch by batch, in memory that does not depend on the file's length.
//!
//! ```
//! use tabular::{Choices, Labels, Opening, Table};
//!
//! let text = "size;colour;class\n1,5;red;yes\nNA;blue;no\n2,5;red;no\n";
//! let mut table = Table::from_reader("shirts.csv", text.as_bytes(), &Opening::default())?;
//! let schema = table.survey(&Choices::default())?.schema;
//! let (all, _) = table.load(&schema, Labels::Required)?;
//! assert_eq!(all.values(), [1.5, 0.0, 1.0, 2.0, 1.0, 0.0, 2.5, 0.0, 1.0]);
//! # Ok::<(), tabular::Error>(())
//! ```

mod batch;
mod error;
mod follow;
mod format;
mod frame;
mod infer;
mod input;
mod limits;
mod opening;
mod read;
mod spec;
mod survey;
mod table;

pub use batch::Batch;
pub use error::{Error, column_title};
pub use follow::{Follower, Start};
pub use frame::{Frame, Values};
pub use infer::choices::Choices;
pub use opening::Opening;
pub use read::{Labels, Reading};
pub use survey::Survey;
pub use table::Table;
