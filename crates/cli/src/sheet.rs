//! CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;
use std::io::IsTerminal;

use anyhow::Result;

use crate::terminal::printable;

/// Rows on their way to standard output.
pub struct Sheet {
    writer: csv::Writer<Vec<u8>>,
    on_terminal: bool,
}

impl Sheet {
    pub fn new() -> Self {
        Self {
            writer: csv::Writer::from_writer(Vec::new()),
            on_terminal: std::io::stdout().is_terminal(),
        }
    }

    pub fn text(&mut self, text: &str) -> Result<()> {
        let text = inert(text);
        Ok(match self.on_terminal {
            true => self.writer.write_field(printable(&text)),
            false => self.writer.write_field(&*text),
        }?)
    }

    /// To the last digit.
    pub fn number(&mut self, number: f64) -> Result<()> {
        Ok(self.writer.write_field(format!("{number:?}"))?)
    }

    pub fn end_row(&mut self) -> Result<()> {
        Ok(self.writer.write_record(None::<&[u8]>)?)
    }

    pub fn finish(self) -> Result<String> {
        Ok(String::from_utf8(self.writer.into_inner()?)?)
    }
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula. A signed number is
/// harmless, and stays as it is.
fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['\t', '\r', '\n'])
        || (text.trim_start()).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    match is_formula && !text.parse().is_ok_and(f64::is_finite) {
        true => format!("'{text}").into(),
        false => text.into(),
    }
}
