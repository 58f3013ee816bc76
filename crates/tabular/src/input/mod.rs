//! Bytes to records, records to fields, fields to numbers. It knows nothing of columns.

mod decode;
pub(crate) mod fields;
mod live;
mod number;
pub(crate) mod records;
pub(crate) mod source;
mod unpack;

pub(crate) type Stream = Box<dyn std::io::Read + Send>;
