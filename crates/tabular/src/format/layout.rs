//! What the start of a file says about the rest.

use twinsvm::schema::{Clues, Conventions, Mark, Marks, Notation, Vocabulary};

use crate::input::fields::{Dialect, Field};
use crate::input::records::{Framing, Span};
use crate::opening::Opening;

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
    Text,
    /// In this `strftime` format.
    Date(String),
    /// A KEEL attribute that is not among the inputs.
    Unused,
}

/// How a pass wants a column's cells.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Want {
    Skip,
    Text,
    /// As a number where it is plainly one with this decimal mark, and otherwise as text.
    Number(Option<Mark>),
}

impl Want {
    pub fn numbers_in(notation: &Notation) -> Self {
        match notation {
            Notation::Number { marks, .. } if notation.takes_bare_numbers() => {
                Self::Number(marks.fraction_mark())
            }
            _ => Self::Text,
        }
    }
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
    /// The header's line as it is written, if the file is delimited text and has one.
    pub header: Vec<u8>,
    /// What the first rows show about each column's notation.
    pub clues: Vec<Clues>,
    /// The marks of the columns that show none of their own.
    pub marks: Marks,
    pub conventions: Conventions,
    /// The first index of a LIBSVM file, if the user gave it.
    pub index_base: Option<u32>,
    /// It is read for a version 1 model.
    pub version_1: bool,
}

impl Layout {
    pub fn new(
        format: Format,
        dialect: Dialect,
        framing: Framing,
        names: Vec<String>,
        opening: &Opening,
    ) -> Self {
        Self {
            format,
            dialect,
            framing,
            declared: vec![Declared::Nothing; names.len()],
            clues: Vec::new(),
            names,
            label: None,
            padding: 0,
            start: (0, 1),
            skipped: 0,
            header: Vec::new(),
            marks: Marks::decimal(opening.conventions.decimal.unwrap_or(Mark::Point)),
            conventions: opening.conventions,
            index_base: opening.index_base,
            version_1: opening.is_for_version_1(),
        }
    }

    pub fn start_at(&mut self, span: Span) {
        self.start = (span.start, span.line);
    }

    pub fn has_header(&self) -> bool {
        self.names.iter().any(|name| !name.is_empty())
    }

    /// How this file writes a column that training read in the notation `kept`.
    pub fn notation(&self, column: usize, kept: &Notation) -> Notation {
        let none = Clues::default();
        kept.in_table(
            self.clues.get(column).unwrap_or(&none),
            self.marks,
            self.conventions,
        )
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
        let commas = if self.marks == Marks::decimal(Mark::Comma) {
            ", decimal commas"
        } else {
            ""
        };
        format!("{separator}-separated, {header} header{commas}")
    }
}
