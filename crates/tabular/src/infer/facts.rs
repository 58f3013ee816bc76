//! Everything known about one column.

use foldhash::HashMap;
use twinsvm::schema::{Column, Conventions, Marks, Role, Shape};

use super::choices::Use;
use super::profile::{Census, Member, Occurrence, Profile};
use crate::error::{Fault, utf8};
use crate::format::layout::Declared;

/// With more distinct values than this, numbers are measurements rather than codes.
pub(crate) const FEW: usize = 20;

/// What is known about a table as a whole.
pub(crate) struct TableFacts<'a> {
    pub names: &'a [String],
    pub declared: &'a [Declared],
    pub uses: &'a [Use],
    pub sample: &'a [Member],
    pub rows: usize,
    /// The line of the first row, if that might be a header.
    pub doubtful_line: Option<u64>,
    pub marks: Marks,
    pub conventions: Conventions,
    /// More rows will follow.
    pub is_stream: bool,
    /// The columns as an earlier survey of the whole table found them.
    pub earlier: Option<&'a [Column]>,
}

pub(super) struct ColumnFacts<'a> {
    pub table: &'a TableFacts<'a>,
    pub position: usize,
    pub name: &'a str,
    pub chosen: Use,
    pub declared: &'a Declared,
    pub profile: &'a Profile<'a>,
    pub census: &'a Census,
}

/// One of the distinct texts of a column.
pub(super) struct Text<'a> {
    pub text: &'a str,
    pub shape: Shape,
    pub count: usize,
    pub line: u64,
}

/// A column, and what to tell the user about it.
pub(super) type Decision = (Column, Option<String>);

impl<'a> ColumnFacts<'a> {
    pub fn column(&self, role: Role) -> Column {
        Column::new(self.name, role)
    }

    pub fn left_out(&self, why: &str) -> Decision {
        (self.column(Role::Ignored), Some(format!("left out: {why}")))
    }

    pub fn empty(&self) -> Decision {
        match self.table.is_stream {
            true => (Column::awaited(self.name), None),
            false => self.left_out("it is empty"),
        }
    }

    /// In the order of the table. They are all its texts, if those were few enough to count, and
    /// otherwise the sample's.
    pub fn texts(&self) -> Result<Vec<Text<'a>>, Fault> {
        let text = |text, Occurrence { count, line }| Text {
            text,
            shape: Shape::of(text),
            count,
            line,
        };
        let mut texts = Vec::new();
        if let Some(counts) = &self.census.counts {
            let mut counts: Vec<_> = counts.iter().collect();
            counts.sort_unstable_by_key(|(_, at)| at.line);
            for (value, &at) in counts {
                texts.push(text(
                    utf8(value).map_err(|fault| fault.line(at.line))?.trim(),
                    at,
                ));
            }
            return Ok(texts);
        }
        let mut seen = HashMap::default();
        for (row, value, _) in &self.profile.texts {
            let line = self.table.sample[*row].line;
            let place = *seen.entry(value).or_insert_with(|| {
                texts.push(text(value.trim(), Occurrence { count: 0, line }));
                texts.len() - 1
            });
            texts[place].count += 1;
        }
        Ok(texts)
    }
}
