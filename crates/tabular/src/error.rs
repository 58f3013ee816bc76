//! What went wrong, and where.

use std::io;

/// Why a file cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes could not be read, unpacked or spooled.
    #[error("{file}: {cause}")]
    Io {
        /// The file's name.
        file: String,
        /// The system's reason.
        cause: io::Error,
    },
    /// The content is wrong, ambiguous or beyond a limit.
    #[error("{file}{}: {problem}", place(*line, column.as_deref()))]
    Content {
        /// The file's name.
        file: String,
        /// The line, from 1, if the problem has one.
        line: Option<u64>,
        /// The column's number and name, if the problem has one.
        column: Option<String>,
        /// The cause and, where there is one, the remedy.
        problem: String,
    },
    /// The content of a [`Frame`](crate::Frame) is wrong, ambiguous or beyond a limit.
    #[error("{}{}{problem}",
        row.map(|row| format!("row {row} (counted from 0), ")).unwrap_or_default(),
        column.as_ref().map(|column| format!("column {column}: ")).unwrap_or_default())]
    Frame {
        /// The row, from 0, if the problem has one.
        row: Option<u64>,
        /// The column's quoted name or its number from 0, if the problem has one.
        column: Option<String>,
        /// The cause.
        problem: String,
    },
}

fn place(line: Option<u64>, column: Option<&str>) -> String {
    let line = line.map(|line| format!(", line {line}"));
    let column = column.map(|column| format!(", {column}"));
    line.unwrap_or_default() + &column.unwrap_or_default()
}

/// How messages name the column at `position`, which counts from 0: `column 3 (age)`.
pub fn column_title(position: usize, name: &str) -> String {
    let mut title = format!("column {}", position + 1);
    if !name.is_empty() {
        let printable = name.chars().map(|c| if c.is_control() { ' ' } else { c });
        title += &format!(" ({})", printable.take(60).collect::<String>());
    }
    title
}

/// A cell's text, quoted and cut short for a message.
pub(crate) fn quoted(cell: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8_lossy(cell.as_ref());
    format!("{:?}", text.chars().take(60).collect::<String>())
}

/// An [`Error`] on its way up: each level adds the part of the place that it knows.
#[derive(Debug)]
pub(crate) struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    cause: Result<String, io::Error>,
    line: Option<u64>,
    column: Option<usize>,
}

impl Fault {
    #[cold]
    pub fn new(problem: impl ToString) -> Self {
        Self::of(Ok(problem.to_string()))
    }

    fn of(cause: Result<String, io::Error>) -> Self {
        let (line, column) = (None, None);
        Self(Box::new(Details {
            cause,
            line,
            column,
        }))
    }

    pub fn line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    pub fn column(mut self, position: usize) -> Self {
        self.0.column = Some(position);
        self
    }

    /// Names the part of a row that is at fault, where that is not a column.
    pub fn about(mut self, part: String) -> Self {
        if let Ok(problem) = &mut self.0.cause {
            *problem = format!("{part}: {problem}");
        }
        self
    }

    /// Puts a likelier cause in place of the problem, on the same line.
    pub fn because(mut self, problem: &str) -> Self {
        (self.0.cause, self.0.column) = (Ok(problem.to_owned()), None);
        self
    }

    pub fn line_number(&self) -> Option<u64> {
        self.0.line
    }

    /// In a frame, a line is a row.
    pub fn in_frame(self, names: &[String]) -> Error {
        let title = |i: usize| match names.get(i).filter(|name| !name.is_empty()) {
            Some(name) => quoted(name),
            None => i.to_string(),
        };
        let mut problem = self.0.cause.unwrap_or_else(|cause| cause.to_string());
        // The program's options do not help here.
        if let Some(advice) = problem
            .rfind(" --")
            .and_then(|option| problem[..option].find("; "))
        {
            problem.replace_range(
                advice..,
                "; convert the column to numbers, dates or categories",
            );
        }
        Error::Frame {
            row: self.0.line,
            column: self.0.column.map(title),
            problem,
        }
    }

    pub fn in_file(self, file: &str, names: &[String]) -> Error {
        let file = file.to_owned();
        let title = |i: usize| column_title(i, names.get(i).map_or("", String::as_str));
        match self.0.cause {
            Err(cause) => Error::Io { file, cause },
            Ok(problem) => Error::Content {
                file,
                line: self.0.line,
                column: self.0.column.map(title),
                problem,
            },
        }
    }
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        Self::of(Err(cause))
    }
}

pub(crate) fn utf8(cell: &[u8]) -> Result<&str, Fault> {
    let remedy =
        "is not UTF-8 text, unlike the rows above; give --encoding, or save the file as UTF-8";
    str::from_utf8(cell).map_err(|_| Fault::new(format!("{} {remedy}", quoted(cell))))
}
