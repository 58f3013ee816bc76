//! What is known about a file before its first byte.

use twinsvm::schema::{Conventions, Schema};

/// What the caller knows about a file before it is opened.
#[derive(Clone, Copy, Default)]
pub struct Opening<'a> {
    /// Whether delimited text has a header. `None` finds out.
    pub header: Option<bool>,
    /// The schema that the file will be read with, which settles doubts about a short file.
    pub schema: Option<&'a Schema>,
    /// Only one pass will be made, so a pipe need not be copied to a temporary file, and rows to
    /// predict are handed over as they arrive.
    pub read_once: bool,
    /// The decimal mark and the order of dates. `None` finds out.
    pub conventions: Conventions,
    /// The name of the text's encoding, such as `windows-1252`. `None` finds out.
    pub encoding: Option<&'a str>,
    /// The first index of a LIBSVM file, 0 or 1. `None` finds out.
    pub index_base: Option<u32>,
}

impl Opening<'_> {
    pub(crate) fn is_for_version_1(&self) -> bool {
        self.schema.is_some_and(Schema::is_version_1)
    }
}
