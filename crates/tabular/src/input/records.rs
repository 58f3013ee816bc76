//! Cuts text into blocks of whole records, without looking at their fields.

use std::io::{ErrorKind, Read};

use memchr::{memchr2, memchr3};

use super::Stream;
use super::fields::Dialect;
use crate::error::Fault;
use crate::limits::LINE_BYTES;

/// Large enough to share among threads, small enough to stay in the last-level cache.
const BLOCK_BYTES: usize = 2 << 20;

/// What decides where a record ends, and whether it counts.
#[derive(Clone, Copy, Default)]
pub(crate) struct Framing {
    /// With a dialect, a quoted field may hold line breaks, and bare separators are no record.
    pub dialect: Option<Dialect>,
    /// A line that starts with this is no record.
    pub comment: Option<u8>,
}

/// The text of one row, without its line end.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub text: &'a [u8],
    pub line: u64,
}

/// Where a record lies in a buffer.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
    pub line: u64,
}

impl Span {
    pub fn of(self, bytes: &[u8]) -> Record<'_> {
        Record {
            text: &bytes[self.start..self.end],
            line: self.line,
        }
    }
}

/// The start of a file, as text.
#[derive(Clone, Copy)]
pub(crate) struct Head<'a> {
    pub bytes: &'a [u8],
    /// Nothing follows it.
    pub whole: bool,
}

impl<'a> Head<'a> {
    pub fn spans(self, framing: Framing) -> Spans<'a> {
        Spans::new(self.bytes, self.whole, framing)
    }
}

/// The records of a buffer. Unless it is the `last` of its file, an unfinished record is left.
pub(crate) struct Spans<'a> {
    bytes: &'a [u8],
    last: bool,
    framing: Framing,
    pub position: usize,
    pub line: u64,
    /// Rows so far that had separators or quotes, but no values.
    pub valueless: u64,
}

impl<'a> Spans<'a> {
    pub fn new(bytes: &'a [u8], last: bool, framing: Framing) -> Self {
        Self {
            bytes,
            last,
            framing,
            position: 0,
            line: 1,
            valueless: 0,
        }
    }

    /// The end of the record at `position`, and the number of line breaks inside its quotes.
    fn end(&self) -> Option<(usize, u64)> {
        let (bytes, start) = (self.bytes, self.position);
        let at_last = self.last.then_some(bytes.len());
        let Some(Dialect {
            separator,
            quote,
            backslashes,
        }) = self.framing.dialect
        else {
            let found = memchr2(b'\n', b'\r', &bytes[start..]).map(|i| start + i);
            return Some((found.or(at_last)?, 0));
        };
        let (mut next, mut in_quotes, mut closed_at, mut breaks) = (start, false, None, 0);
        while let Some(offset) = memchr3(b'\n', b'\r', quote, &bytes[next..]) {
            let at = next + offset;
            next = at + 1;
            match (bytes[at] == quote, in_quotes) {
                (true, true) if backslashes && bytes[at - 1] == b'\\' => {}
                (true, true) => (in_quotes, closed_at) = (false, Some(next)),
                // Inside a bare field, as in 5'11", a quote is an ordinary character.
                (true, false) => {
                    in_quotes = closed_at == Some(at) || starts_field(&bytes[start..at], separator);
                }
                (false, false) => return Some((at, breaks)),
                (false, true) => breaks += u64::from(!bytes[at..].starts_with(b"\r\n")),
            }
        }
        Some((at_last?, breaks))
    }

    fn is_empty(&self, text: &[u8]) -> bool {
        let separator = self.framing.dialect.map(|dialect| dialect.separator);
        let filler = |byte: u8| match byte {
            b' ' | b'\t' => true,
            // Ctrl-Z ends files written by old DOS programs.
            0x1a => true,
            _ => Some(byte) == separator,
        };
        match text.iter().position(|&byte| !filler(byte)) {
            None => true,
            Some(i) if text[i] == b'"' => text.iter().all(|&byte| byte == b'"' || filler(byte)),
            Some(i) => Some(text[i]) == self.framing.comment,
        }
    }
}

fn starts_field(before: &[u8], separator: u8) -> bool {
    let blank = |byte: &u8| matches!(byte, b' ' | b'\t');
    if separator == b' ' {
        return before.last().is_none_or(blank);
    }
    let previous = before.iter().rfind(|&b| *b == separator || !blank(b));
    previous.is_none_or(|&byte| byte == separator)
}

impl Iterator for Spans<'_> {
    type Item = Span;

    fn next(&mut self) -> Option<Span> {
        while self.position < self.bytes.len() {
            let (end, breaks) = self.end()?;
            let line_end = match self.bytes[end..] {
                [] => 0,
                // The other half of a CRLF may be in the next block.
                [b'\r'] if !self.last => return None,
                [b'\r', b'\n', ..] => 2,
                _ => 1,
            };
            let (start, line) = (self.position, self.line);
            self.position = end + line_end;
            self.line += breaks + 1;
            if !self.is_empty(&self.bytes[start..end]) {
                return Some(Span { start, end, line });
            }
            let has_cells = |separator| memchr2(separator, b'"', &self.bytes[start..end]).is_some();
            let separator = self
                .framing
                .dialect
                .map(|dialect| dialect.separator)
                .filter(|&separator| separator != b' ' && self.framing.comment.is_none());
            self.valueless += u64::from(separator.is_some_and(has_cells));
        }
        None
    }
}

/// A buffer and the records in it.
#[derive(Default)]
pub(crate) struct Block {
    pub bytes: Vec<u8>,
    pub spans: Vec<Span>,
    pub valueless: u64,
    /// The pipe has nothing more for now.
    pub paused: bool,
}

impl Block {
    pub fn records(&self) -> Vec<Record<'_>> {
        self.spans.iter().map(|span| span.of(&self.bytes)).collect()
    }
}

/// Fills blocks from a stream.
pub(crate) struct Blocks {
    text: Stream,
    framing: Framing,
    unfinished: Vec<u8>,
    line: u64,
    ended: bool,
}

impl Blocks {
    pub fn new(text: Stream, framing: Framing, line: u64) -> Self {
        Self {
            text,
            framing,
            unfinished: Vec::new(),
            line,
            ended: false,
        }
    }

    /// Reuses `block` for the next records, of which there may be none. False at the end.
    pub fn fill(&mut self, block: &mut Block) -> Result<bool, Fault> {
        block.spans.clear();
        block.paused = false;
        if self.ended {
            return Ok(false);
        }
        let mut filled = self.unfinished.len();
        if filled > LINE_BYTES {
            return Err(too_long().line(self.line));
        }
        block.bytes.resize(BLOCK_BYTES.max(2 * filled), 0);
        block.bytes[..filled].copy_from_slice(&self.unfinished);
        while filled < block.bytes.len() && !self.ended && !block.paused {
            match self.text.read(&mut block.bytes[filled..]) {
                Ok(0) => self.ended = true,
                Ok(count) => filled += count,
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => block.paused = true,
                Err(cause) => return Err(cause.into()),
            }
        }
        let bytes = &block.bytes[..filled];
        let mut spans = Spans::new(bytes, self.ended, self.framing);
        spans.line = self.line;
        block.spans.extend(&mut spans);
        (self.line, block.valueless) = (spans.line, spans.valueless);
        self.unfinished = bytes[spans.position..].to_vec();
        Ok(true)
    }
}

pub(crate) fn too_long() -> Fault {
    let limit = LINE_BYTES >> 20;
    Fault::new(format!(
        "no row ends within {limit} MiB; is this a table, and is every quote closed?"
    ))
}
