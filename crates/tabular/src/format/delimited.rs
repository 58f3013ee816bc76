//! Finds the separator, the decimal mark and the columns of delimited text.

use std::collections::BTreeMap;

use twinsvm::schema::{Clues, Marks, Role, Schema, Shape};

use super::header::{self, Row};
use super::layout::{Format, Layout};
use crate::error::{Fault, utf8};
use crate::input::fields::{Dialect, Field};
use crate::input::records::{Framing, Head, Span};
use crate::limits::FEATURES;
use crate::opening::Opening;

const ROWS_EXAMINED: usize = 500;

fn framing(dialect: Dialect) -> Framing {
    Framing {
        dialect: Some(dialect),
        comment: None,
    }
}

/// The head of the file as one separator would split it.
struct Split<'a> {
    dialect: Dialect,
    /// Rows with a quote that does not close where a field ends.
    broken: usize,
    spans: Vec<Span>,
    rows: Vec<Vec<Field<'a>>>,
    /// The commonest number of fields above one, and the share of rows that have it.
    width: usize,
    share: f64,
}

impl<'a> Split<'a> {
    /// The split with this separator, and the kind of quotes that suits it.
    fn new(head: Head<'a>, separator: u8, single_quotes: bool) -> Self {
        let usual = Dialect::separated_by(separator);
        let split = Self::by(head, usual);
        let fields = || split.rows.iter().flatten();
        let other = if (split.broken > 0 || split.share < 1.0)
            && memchr::memmem::find(head.bytes, b"\\\"").is_some()
        {
            Dialect {
                backslashes: true,
                ..usual
            }
        } else if single_quotes
            && fields().any(|field| field.starts_with(b"'"))
            && !head.bytes.contains(&b'"')
        {
            Dialect {
                quote: b'\'',
                ..usual
            }
        } else {
            return split;
        };
        let other = Self::by(head, other);
        if other.broken == 0
            && !other.rows.is_empty()
            && other.share >= split.share
            && (other.share > split.share || split.broken > 0 || !other.dialect.backslashes)
        {
            other
        } else {
            split
        }
    }

    fn by(head: Head<'a>, dialect: Dialect) -> Self {
        let spans: Vec<Span> = head.spans(framing(dialect)).take(ROWS_EXAMINED).collect();
        let mut broken = 0;
        let split = |span: &Span| -> Vec<Field> {
            let text = span.of(head.bytes).text;
            // NumPy writes its header after "# ".
            let fields = dialect.fields(text.strip_prefix(b"# ").unwrap_or(text));
            // A broken quote is reported later, with its place.
            let fields = fields.inspect(|field| broken += usize::from(field.is_err()));
            fields.take(FEATURES + 2).map_while(Result::ok).collect()
        };
        let rows: Vec<_> = spans.iter().map(split).collect();
        let mut counts = BTreeMap::new();
        for (row, span) in rows.iter().zip(&spans) {
            if !span.of(head.bytes).text.starts_with(b"# ") {
                *counts.entry(row.len()).or_insert(0) += 1;
            }
        }
        let total = counts.values().sum::<usize>().max(1);
        let commonest = counts.range(2..).max_by_key(|&(_, count)| count);
        let (width, count) = commonest.map_or((1, 0), |(&width, &count)| (width, count));
        Self {
            dialect,
            broken,
            spans,
            rows,
            width,
            share: count as f64 / total as f64,
        }
    }

    /// Among equally regular splits the earlier separator wins, as commas also occur in numbers
    /// and spaces in text.
    fn best(head: Head<'a>, single_quotes: bool) -> Self {
        let by = |separator| Self::new(head, separator, single_quotes);
        let mut best = by(b'\t');
        for separator in *b";,|" {
            let split = by(separator);
            if split.share > best.share {
                best = split;
            }
        }
        let spaced = by(b' ');
        let aligned_with_tabs = best.dialect.separator == b'\t' && spaced.width <= best.width;
        if spaced.share > best.share && (best.share < 0.3 || aligned_with_tabs) {
            best = spaced;
        }
        if best.share < 0.3 {
            let single = by(b',');
            if single.rows.iter().filter(|row| row.len() == 1).count() * 2 > single.rows.len() {
                return Self { width: 1, ..single };
            }
        }
        best
    }
}

/// What each column of the rows shows about its notation, and the marks of them all.
fn clues(body: &[Row], width: usize, separator: u8) -> (Vec<Clues>, Marks) {
    let (mut columns, mut all) = (vec![Clues::default(); width], Clues::default());
    let mut surplus_of_numbers = vec![0; width];
    for row in body {
        for (column, (field, kind)) in row.fields.iter().zip(&row.kinds).take(width).enumerate() {
            columns[column].add(&String::from_utf8_lossy(field));
            surplus_of_numbers[column] +=
                i32::from(kind.number().is_some()) - i32::from(*kind == Shape::Word);
        }
    }
    // Among words, such as addresses, some look like numbers by chance.
    for (clues, _) in columns
        .iter()
        .zip(surplus_of_numbers)
        .filter(|(_, surplus)| *surplus >= 0)
    {
        all.merge(clues);
    }
    (columns, all.table_marks(separator))
}

/// `None` if no row ends within the head.
pub(crate) fn layout(head: Head, opening: &Opening) -> Result<Option<Layout>, Fault> {
    let split = Split::best(head, !opening.is_for_version_1());
    if split.rows.is_empty() && !head.whole {
        return Ok(None);
    }
    if split.rows.is_empty() {
        return Err(Fault::new("the file is empty"));
    }
    if split.width > FEATURES + 1 {
        return Err(Fault::new(format!("more than {FEATURES} columns")));
    }
    let dialect = split.dialect;
    let rows = split.rows.into_iter().zip(&split.spans);
    let rows: Vec<Row> = rows
        .map(|(fields, span)| Row::new(fields, head.bytes[span.start] == b'#'))
        .collect();
    let top = header::find(&rows, split.width, opening);
    let body = &rows[top.first_row..];
    let usual = body.iter().filter(|row| row.fields.len() == split.width);
    let used = usual.map(Row::used_width).max().unwrap_or(0);
    let names = match top.header {
        None => vec![String::new(); used.max(1)],
        Some(i) => {
            names(&rows[i], body, used, opening.schema).map_err(|f| f.line(split.spans[i].line))?
        }
    };
    let mut layout = Layout::new(Format::Delimited, dialect, framing(dialect), names, opening);
    let marks;
    (layout.clues, marks) = clues(body, split.width, dialect.separator);
    layout.marks = opening.conventions.decimal.map_or(marks, Marks::decimal);
    // Version 1 took either mark for a decimal one after rows of only whole numbers.
    let has_point = |row: &Row| {
        row.fields
            .iter()
            .zip(&row.kinds)
            .any(|(field, kind)| kind.number().is_some() && field.contains(&b'.'))
    };
    if layout.version_1 && !body.iter().any(has_point) {
        layout.marks.point_groups.get_or_insert(false);
    }
    layout.header = top
        .header
        .map_or_else(Vec::new, |i| split.spans[i].of(head.bytes).text.to_vec());
    layout.padding = split.width.saturating_sub(layout.names.len());
    layout.skipped = top.header.unwrap_or(top.first_row);
    match (split.spans.get(top.first_row), split.spans.last()) {
        (Some(&first), _) => layout.start_at(first),
        (None, last) => layout.start = last.map_or((0, 1), |span| (span.end, span.line)),
    }
    Ok(Some(layout))
}

/// The column names, given that the rows fill `used` columns.
fn names(
    header: &Row,
    body: &[Row],
    used: usize,
    schema: Option<&Schema>,
) -> Result<Vec<String>, Fault> {
    let named = &header.fields[..header.used_width().max(used).min(header.fields.len())];
    let name = |(i, name): (usize, &Field)| Ok(utf8(name).map_err(|f| f.column(i))?.to_owned());
    let names: Result<Vec<String>, Fault> = named.iter().enumerate().map(name).collect();
    let mut names = names?;
    let row_names: foldhash::HashSet<_> = body.iter().map(|row| row.fields.first()).collect();
    let fractions = |row: &Row| row.fields.first().is_some_and(|f| f.contains(&b'.'));
    // Unless training had row names too, a stray separator is the likelier cause.
    let expected = schema.is_none_or(|schema| schema.columns()[0].role == Role::Ignored);
    if expected
        && names.len() + 1 == used
        && row_names.len() == body.len()
        && !body.iter().all(fractions)
    {
        // R's write.table gives the row names no heading.
        names.insert(0, String::new());
    }
    if names.len() < used {
        let count = names.len();
        return Err(Fault::new(format!(
            "the header has {count} names, but the rows have {used} fields"
        )));
    }
    Ok(names)
}
