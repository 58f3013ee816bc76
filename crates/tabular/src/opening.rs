//! What is known about a file before its first byte.

use twinsvm::schema::Schema;

/// What the caller knows about a file before it is opened.
#[derive(Clone, Copy, Default)]
pub struct Opening<'a> {
    /// Whether delimited text has a header. `None` finds out.
    pub header: Option<bool>,
    /// The schema that the file will be read with, which settles doubts about a short file.
    pub schema: Option<&'a Schema>,
    /// Only one pass will be made, so a pipe need not be copied to a temporary file.
    pub read_once: bool,
}
