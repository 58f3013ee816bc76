//! Bytes to records, records to fields, fields to numbers. It knows nothing of columns.

pub(crate) mod fields;
mod number;
pub(crate) mod records;
pub(crate) mod source;
