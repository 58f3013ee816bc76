//! Lines within a table that are none of its rows: totals, titles and second headers.

use twinsvm::schema::name_key;

use super::layout::{Format, Layout};
use crate::error::Fault;
use crate::input::records::Block;

pub(crate) const TOTALS: &str = "this looks like a row of totals, not of data; remove it";

/// Refuses a block in which the header comes again.
pub(crate) fn refuse_second_table(layout: &Layout, block: &Block) -> Result<(), Fault> {
    let mut records = block.spans.iter().map(|span| span.of(&block.bytes));
    // A header of numbers, such as 0,1,2, may also be a row.
    let wordy = layout.header.iter().any(u8::is_ascii_alphabetic);
    match records.find(|record| wordy && record.text == layout.header) {
        Some(record) => Err(Fault::new(
            "the header comes again, so a second table starts here; \
             remove this line and any title above it to join the tables",
        )
        .line(record.line)),
        None => Ok(()),
    }
}

/// Whether the first cell that is not empty is a word like `Total`.
pub(crate) fn names_totals(layout: &Layout, record: &[u8]) -> bool {
    let words = [
        "total",
        "totals",
        "subtotal",
        "grandtotal",
        "sum",
        "average",
        "mean",
        "summe",
        "gesamt",
        "合计",
    ];
    let first = layout
        .dialect
        .fields(record)
        .flatten()
        .find(|field| !field.is_empty());
    let key = first.map(|field| name_key(&String::from_utf8_lossy(&field)));
    key.is_some_and(|key| words.contains(&key.trim_end_matches(':')))
}

/// Gives the cause of a fault in this block, if its line is no row at all.
pub(crate) fn explain(layout: &Layout, block: &Block, fault: Fault) -> Fault {
    let span = block
        .spans
        .iter()
        .find(|span| Some(span.line) == fault.line_number());
    let Some(record) = span.filter(|_| layout.format == Format::Delimited) else {
        return fault;
    };
    let text = record.of(&block.bytes).text;
    let mut cells = layout
        .dialect
        .fields(text)
        .map(|field| field.is_ok_and(|field| field.is_empty()));
    let lone = layout.names.len() > 2 && cells.next() == Some(false) && cells.all(|empty| empty);
    if names_totals(layout, text) {
        fault.because(TOTALS)
    } else if lone {
        fault.about("this line has one cell, like a note or the title of a second table".into())
    } else {
        fault
    }
}
