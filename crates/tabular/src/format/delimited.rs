//! Finds the separator, the decimal mark and the columns of delimited text.

use std::collections::BTreeMap;

use twinsvm::schema::{Role, Schema};

use super::header::{self, Row};
use super::layout::{Format, Layout};
use crate::error::{Fault, utf8};
use crate::input::fields::{Decimal, Dialect, Field, Kind, comma_number, may_group_thousands};
use crate::input::records::{Framing, Head, Span};
use crate::limits::FEATURES;
use crate::opening::Opening;

const ROWS_EXAMINED: usize = 500;

fn framing(separator: u8) -> Framing {
    Framing {
        separator: Some(separator),
        comment: None,
    }
}

/// The head of the file as one separator would split it.
struct Split<'a> {
    separator: u8,
    spans: Vec<Span>,
    rows: Vec<Vec<Field<'a>>>,
    /// The commonest number of fields above one, and the share of rows that have it.
    width: usize,
    share: f64,
}

impl<'a> Split<'a> {
    fn new(head: Head<'a>, separator: u8) -> Self {
        let spans: Vec<Span> = head.spans(framing(separator)).take(ROWS_EXAMINED).collect();
        let split = |span: &Span| -> Vec<Field> {
            let text = span.of(head.bytes).text;
            // NumPy writes its header after "# ".
            let text = text.strip_prefix(b"# ").unwrap_or(text);
            let fields = Dialect::separated_by(separator).fields(text);
            // A broken quote is reported later, with its place.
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
            separator,
            spans,
            rows,
            width,
            share: count as f64 / total as f64,
        }
    }

    /// Among equally regular splits the earlier separator wins, as commas also occur in numbers
    /// and spaces in text.
    fn best(head: Head<'a>) -> Self {
        let mut best = Self::new(head, b'\t');
        for separator in [b';', b',', b'|'] {
            let split = Self::new(head, separator);
            if split.share > best.share {
                best = split;
            }
        }
        let spaced = Self::new(head, b' ');
        let aligned_with_tabs = best.separator == b'\t' && spaced.width <= best.width;
        if spaced.share > best.share && (best.share < 0.3 || aligned_with_tabs) {
            best = spaced;
        }
        if best.share < 0.3 {
            let single = Self::new(head, b',');
            if single.rows.iter().filter(|row| row.len() == 1).count() * 2 > single.rows.len() {
                return Self { width: 1, ..single };
            }
        }
        best
    }

    fn decimal(&self) -> Decimal {
        let (mut points, mut commas, mut sure_commas) = (0, 0, 0);
        for field in self.rows.iter().flatten() {
            if field.contains(&b'.') && Kind::of(field).number().is_some() {
                points += 1;
            } else if comma_number(field).is_some() {
                commas += 1;
                sure_commas += usize::from(!may_group_thousands(field, b','));
            }
        }
        match self.separator {
            b';' if points + commas == 0 => Decimal::Either,
            b';' if points == 0 || sure_commas > 0 || self.points_group_thousands() => {
                Decimal::Comma
            }
            _ if sure_commas > 0 && commas > points => Decimal::Comma,
            _ => Decimal::Point,
        }
    }

    /// Whether every point is like that of `1.665`, and a column also has numbers like `750`.
    fn points_group_thousands(&self) -> bool {
        let grouped = |field: &Field| may_group_thousands(field, b'.');
        let number = |field: &&Field| Kind::of(field).number().is_some();
        let has_point = |field: &&Field| field.contains(&b'.');
        let mixed = |column: usize| {
            let mut cells = self
                .rows
                .iter()
                .filter_map(|row| row.get(column))
                .filter(number);
            cells.clone().any(grouped) && cells.any(|cell| !has_point(&cell))
        };
        self.rows
            .iter()
            .flatten()
            .filter(has_point)
            .filter(number)
            .all(grouped)
            && (0..self.width).any(mixed)
    }
}

/// `None` if no row ends within the head.
pub(crate) fn layout(head: Head, opening: &Opening) -> Result<Option<Layout>, Fault> {
    let split = Split::best(head);
    if split.rows.is_empty() && !head.whole {
        return Ok(None);
    }
    if split.rows.is_empty() {
        return Err(Fault::new("the file is empty"));
    }
    if split.width > FEATURES + 1 {
        return Err(Fault::new(format!("more than {FEATURES} columns")));
    }
    let dialect = Dialect {
        decimal: split.decimal(),
        ..Dialect::separated_by(split.separator)
    };
    let rows = split.rows.into_iter().zip(&split.spans);
    let rows: Vec<Row> = rows
        .map(|(fields, span)| Row::new(fields, dialect, head.bytes[span.start] == b'#'))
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
    let mut layout = Layout::new(Format::Delimited, dialect, framing(split.separator), names);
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
