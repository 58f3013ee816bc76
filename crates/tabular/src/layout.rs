//! What the start of a file says about the rest, and the walk over one row's cells.

use std::ops::Range;

use memchr::memrchr;
use twinsvm::schema::Vocabulary;

use crate::error::{Fault, quoted};
use crate::fields::{Decimal, Dialect, Field, Fields};
use crate::records::{Framing, Span, Spans};
use crate::{Opening, arff, delimited, libsvm};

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

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Delimited,
    Arff,
    Libsvm,
}

/// What an ARFF or KEEL header says of a column.
#[derive(Clone, Default)]
pub(crate) enum Declared {
    #[default]
    Nothing,
    Number,
    Nominal(Vocabulary),
    /// A KEEL attribute that is not among the inputs.
    Unused,
}

pub(crate) struct Layout {
    pub format: Format,
    pub dialect: Dialect,
    /// One for each column, empty without a header. LIBSVM files have no columns.
    pub names: Vec<String>,
    pub declared: Vec<Declared>,
    /// The label column, if the file names one.
    pub label: Option<usize>,
    /// Empty columns at the end of each row, which `names` leaves out.
    pub padding: usize,
    /// The byte and the line at which the rows start.
    pub start: (usize, u64),
    /// Lines of text above the table.
    pub skipped: usize,
}

/// How a pass wants a column's cells.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Want {
    Skip,
    Text,
    /// As a number where it is plainly one, and otherwise as text.
    Number,
}

pub(crate) enum Value<'a> {
    Number(f64),
    Text(Field<'a>),
}

impl Layout {
    /// Recognises the format. `None` asks for a longer head.
    pub fn recognise(head: Head, opening: &Opening) -> Result<Option<Self>, Fault> {
        let first = &head.bytes[..head.bytes.len().min(1024)];
        if first.starts_with(b"PK\x03\x04") {
            let problem = "this is a zip archive or a workbook; unpack it, or save it as CSV";
            return Err(Fault::new(problem));
        }
        if first.iter().filter(|&&byte| byte == 0).count() * 4 > first.len() {
            let problem = "this is not text, or it is UTF-16 without a byte-order mark";
            return Err(Fault::new(problem));
        }
        if arff::recognise(head) {
            return arff::layout(head);
        }
        if !head.whole && head.spans(libsvm::FRAMING).nth(3).is_none() {
            return Ok(None);
        }
        if libsvm::recognise(head, opening.schema) {
            let dialect = Dialect::separated_by(b' ');
            return Ok(Some(Self::new(Format::Libsvm, dialect, Vec::new())));
        }
        delimited::layout(head, opening)
    }

    pub fn new(format: Format, dialect: Dialect, names: Vec<String>) -> Self {
        Self {
            format,
            dialect,
            declared: vec![Declared::Nothing; names.len()],
            names,
            label: None,
            padding: 0,
            start: (0, 1),
            skipped: 0,
        }
    }

    pub fn start_at(&mut self, span: Span) {
        self.start = (span.start, span.line);
    }

    pub fn has_header(&self) -> bool {
        self.names.iter().any(|name| !name.is_empty())
    }

    pub fn framing(&self) -> Framing {
        match self.format {
            Format::Delimited => delimited::framing(self.dialect.separator),
            Format::Arff => arff::FRAMING,
            Format::Libsvm => libsvm::FRAMING,
        }
    }

    pub fn describe(&self) -> String {
        let separator = match (self.format, self.dialect.separator) {
            (Format::Arff, _) => return "ARFF or KEEL".into(),
            (Format::Libsvm, _) => return "LIBSVM".into(),
            (_, b',') => "comma",
            (_, b';') => "semicolon",
            (_, b'\t') => "tab",
            (_, b'|') => "bar",
            _ => "space",
        };
        let header = if self.has_header() { "a" } else { "no" };
        let commas = match self.dialect.decimal {
            Decimal::Comma => ", decimal commas",
            _ => "",
        };
        format!("{separator}-separated, {header} header{commas}")
    }

    /// Calls `visit` with the wanted cells of a delimited or ARFF row, in order. If `wants` covers
    /// fewer columns than the row has, the rest of the row is not looked at.
    #[inline(always)]
    pub fn cells<'a>(
        &'a self,
        record: &'a [u8],
        wants: &[Want],
        mut visit: impl FnMut(usize, Value<'a>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.cells_into(record, wants, &[], &mut [], |column, value, _| {
            visit(column, value)
        })
    }

    /// As [`cells`](Self::cells), but plain numbers may go straight into `row` unvisited: those
    /// from a column onwards to the place `runs[column]`.
    #[inline(always)]
    pub fn cells_into<'a>(
        &'a self,
        record: &'a [u8],
        wants: &[Want],
        runs: &[Range<usize>],
        row: &mut [f64],
        mut visit: impl FnMut(usize, Value<'a>, &mut [f64]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if self.format == Format::Arff && record.trim_ascii_start().starts_with(b"{") {
            return arff::sparse_cells(self, record, wants, &mut |column, value| {
                visit(column, value, row)
            });
        }
        let mut fields = self.dialect.fields(record);
        let mut next = 0;
        loop {
            if let Some(run) = runs.get(next).filter(|run| !run.is_empty()) {
                next += fields.numbers(&mut row[run.clone()]);
            }
            let column = next;
            let Some(&want) = wants.get(column) else {
                break;
            };
            next += 1;
            let number = (want == Want::Number).then(|| fields.number());
            let value = match number.flatten() {
                Some(number) => Value::Number(number),
                None => match self.text(record, &mut fields, column, want)? {
                    Some(text) => Value::Text(text),
                    None => continue,
                },
            };
            visit(column, value, row).map_err(|fault| fault.column(column))?;
        }
        if wants.len() >= self.names.len() && !fields.is_done() {
            // Empty fields beyond the last column are a trailing separator.
            let extra: Vec<_> = fields.collect();
            let filled = |field: &Result<Field, _>| !field.as_ref().is_ok_and(|f| f.is_empty());
            if let Some(last) = extra.iter().rposition(filled) {
                return Err(self.ragged(record, wants.len() + last + 1));
            }
        }
        Ok(())
    }

    fn text<'a>(
        &self,
        record: &[u8],
        fields: &mut Fields<'a>,
        column: usize,
        want: Want,
    ) -> Result<Option<Field<'a>>, Fault> {
        let field = fields.next().ok_or_else(|| self.ragged(record, column))?;
        let field = field.map_err(|fault| fault.column(column))?;
        if want == Want::Number {
            let checked = self.dialect.check_number(&field);
            checked.map_err(|fault| fault.column(column))?;
        }
        Ok((want != Want::Skip).then(|| self.dialect.plain(field)))
    }

    /// The last cell of a row, if it can be had without splitting the row.
    pub fn last_cell<'a>(&self, record: &'a [u8]) -> Option<Field<'a>> {
        let cell = record[memrchr(self.dialect.separator, record)? + 1..].trim_ascii();
        let bare = |byte: &u8| !matches!(byte, b'"' | b'\t');
        let usable = self.format == Format::Delimited && !cell.is_empty() && cell.iter().all(bare);
        usable.then(|| self.dialect.plain(cell.into()))
    }

    fn ragged(&self, record: &[u8], found: usize) -> Fault {
        let expected = self.names.len();
        let fields = if found == 1 { "field" } else { "fields" };
        Fault::new(format!(
            "the table has {expected} columns, but this row has {found} {fields}: {}",
            quoted(record)
        ))
    }
}
