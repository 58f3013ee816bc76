//! Recognises a file's format, and splits its rows into cells.

mod arff;
pub(crate) mod arff_rows;
mod arff_tokens;
mod cells;
mod delimited;
pub(crate) mod header;
pub(crate) mod layout;
pub(crate) mod libsvm;
pub(crate) mod strays;

use self::layout::{Format, Layout};
use crate::error::Fault;
use crate::input::fields::Dialect;
use crate::input::records::Head;
use crate::opening::Opening;

/// Recognises the format. `None` asks for a longer head.
pub(crate) fn recognise(head: Head, opening: &Opening) -> Result<Option<Layout>, Fault> {
    let first = &head.bytes[..head.bytes.len().min(1024)];
    if first.starts_with(b"PK\x03\x04") {
        let problem = "this is a zip archive or a workbook; unpack it, or save it as CSV";
        return Err(Fault::new(problem));
    }
    if first.iter().filter(|&&byte| byte == 0).count() * 4 > first.len() {
        let problem = "this is not text, or it is UTF-16 without a byte-order mark, which --encoding utf-16 reads";
        return Err(Fault::new(problem));
    }
    if arff::recognise(head) {
        return arff::layout(head, opening);
    }
    if !head.whole && head.spans(libsvm::FRAMING).nth(3).is_none() {
        return Ok(None);
    }
    if libsvm::recognise(head, opening.schema) {
        if opening.schema.is_none() {
            libsvm::refuse_kernel_matrix(head)?;
        }
        let dialect = Dialect::separated_by(b' ');
        return Ok(Some(Layout::new(
            Format::Libsvm,
            dialect,
            libsvm::FRAMING,
            Vec::new(),
            opening,
        )));
    }
    delimited::layout(head, opening)
}
