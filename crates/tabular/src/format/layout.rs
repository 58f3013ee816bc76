//! What the start of a file says about the rest.

use twinsvm::schema::Vocabulary;

use crate::input::fields::{Decimal, Dialect, Field};
use crate::input::records::{Framing, Span};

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

pub(crate) struct Layout {
    pub format: Format,
    pub dialect: Dialect,
    pub framing: Framing,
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

impl Layout {
    pub fn new(format: Format, dialect: Dialect, framing: Framing, names: Vec<String>) -> Self {
        Self {
            format,
            dialect,
            framing,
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
}
