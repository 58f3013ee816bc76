//! Tells titles, the header and the first row of data apart.

use foldhash::HashSet;
use twinsvm::schema::{Column, Role, Schema, Shape, name_key};

use crate::input::fields::Field;
use crate::opening::Opening;

/// A row near the start of a delimited file.
pub(crate) struct Row<'a> {
    pub fields: Vec<Field<'a>>,
    pub kinds: Vec<Shape>,
    commented: bool,
}

impl<'a> Row<'a> {
    pub fn new(fields: Vec<Field<'a>>, commented: bool) -> Self {
        let kind = |field: &Field| match Shape::of(&String::from_utf8_lossy(field)) {
            // Either may be a column's name.
            Shape::Boolean | Shape::Date => Shape::Word,
            shape => shape,
        };
        Self {
            kinds: fields.iter().map(kind).collect(),
            fields,
            commented,
        }
    }

    /// The number of fields up to the last that is not empty.
    pub fn used_width(&self) -> usize {
        let last = self.fields.iter().rposition(|field| !field.is_empty());
        last.map_or(0, |i| i + 1)
    }

    fn distinct(&self) -> usize {
        let filled = self.fields.iter().filter(|field| !field.is_empty());
        filled.collect::<HashSet<_>>().len()
    }

    fn numbers(&self) -> Vec<f64> {
        self.kinds.iter().filter_map(|kind| kind.number()).collect()
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.fields.iter().zip(&self.kinds);
        words
            .filter_map(|(field, &kind)| str::from_utf8(field).ok().filter(|_| kind == Shape::Word))
    }

    fn fits(&self, width: usize) -> bool {
        self.fields.len() >= width && self.used_width() <= width
    }
}

/// Positions among the rows.
pub(crate) struct Top {
    pub header: Option<usize>,
    pub first_row: usize,
}

pub(crate) fn find(rows: &[Row], width: usize, opening: &Opening) -> Top {
    let below = |header: usize| Top {
        header: Some(header),
        first_row: header + 1,
    };
    let is_data = |i: usize| {
        let row = &rows[i];
        let is_row_of =
            |schema| holds_known_word(row, schema) || only_fits_as_data(&rows[i..], schema, width);
        if row.fits(width) && opening.schema.is_some_and(is_row_of) {
            return true;
        }
        if is_title(row, &rows[i + 1..], width) {
            return false;
        }
        if row.fits(width) {
            opening.header == Some(false) || !is_header(row, &rows[i + 1..], width)
        } else {
            // A ragged row of numbers is bad data, to be reported.
            row.numbers().len() * 2 >= row.used_width()
        }
    };
    let above = (0..rows.len()).find(|&i| is_data(i)).unwrap_or(rows.len());
    let no_header = Top {
        header: None,
        first_row: above,
    };
    if opening.header == Some(false) {
        return no_header;
    }
    let candidates = &rows[..rows.len().min(above + 1)];
    let named = |row: &Row| opening.schema.is_some_and(|s| holds_known_names(row, s));
    if let Some(header) = candidates.iter().rposition(named) {
        return below(header);
    }
    // Rows between the header and the data, such as units, are not skipped: they may be data.
    let is_heading = |&i: &usize| {
        let full = rows[i].fits(width) && rows[i].used_width() == width;
        (full || !rows[i].commented) && (rows[i].distinct() > 1 || width == 1)
    };
    let headings = (0..above).rev().filter(is_heading);
    match headings.max_by_key(|&i| (rows[i].used_width() + 1 >= width, rows[i].distinct())) {
        Some(header) => below(header),
        None if opening.header == Some(true) && above < rows.len() => below(above),
        None => no_header,
    }
}

/// A comment, or a few words with no counterpart in the table.
fn is_title(row: &Row, rest: &[Row], width: usize) -> bool {
    if row.commented && !row.fits(width) {
        return true;
    }
    let recurs = rest.iter().any(|r| r.fields.first() == row.fields.first());
    let short = row.used_width() * 2 <= width && row.used_width() <= 3;
    // Padded to the table's width and holding a number, it could be a row with gaps.
    let header_follows = || rest.iter().take(20).any(|r| r.numbers().is_empty());
    let wordy = row.kinds.first() == Some(&Shape::Word) && !recurs && !rest.is_empty();
    short && wordy && (row.numbers().is_empty() || header_follows())
}

/// Whether the row is unlike the rows below it, in the way that names are.
fn is_header(row: &Row, rest: &[Row], width: usize) -> bool {
    let mut body: Vec<&Row> = rest.iter().filter(|row| row.fits(width)).collect();
    if row.numbers().is_empty() && body.iter().any(|row| !row.numbers().is_empty()) {
        // Files that were joined repeat their header.
        body.retain(|other| other.fields != row.fields);
    }
    let (mut numeric_columns, mut words_over_numbers, mut recurring, mut novel) = (0, 0, 0, 0);
    for (column, field) in row.fields[..width].iter().enumerate() {
        let is_number = |row: &&&Row| row.kinds[column].number().is_some();
        let words = body.iter().filter(|row| row.kinds[column] == Shape::Word);
        let words: Vec<&Field> = words.map(|row| &row.fields[column]).collect();
        let numeric = body.iter().filter(is_number).count() > words.len();
        numeric_columns += usize::from(numeric);
        if row.kinds[column] != Shape::Word {
            continue;
        }
        if numeric {
            words_over_numbers += 1;
        } else if words.contains(&field) {
            recurring += 1;
        } else if words.len() >= 8 && words.iter().collect::<HashSet<_>>().len() * 2 <= words.len()
        {
            novel += 1;
        }
    }
    let numbers = row.numbers();
    let names_the_label =
        row.words().any(is_label_name) && recurring == 0 && words_over_numbers + novel > 0;
    if words_over_numbers > numbers.len() + recurring || names_the_label {
        return true;
    }
    if numbers.is_empty() {
        let has_words = row.kinds.contains(&Shape::Word);
        return has_words && recurring == 0 && (novel > 0 || numeric_columns == 0);
    }
    // Years, wavelengths and pandas' default names are numbers too, but they form a series.
    let steps = || numbers.windows(2).map(|pair| pair[1] - pair[0]);
    let counts_up = numbers.len() >= 2 && steps().all(|step| step == 1.0);
    let monotone = steps().all(|step| step > 0.0) || steps().all(|step| step < 0.0);
    if numbers.len() == width {
        let last_recurs = body
            .iter()
            .any(|r| r.kinds[width - 1] == row.kinds[width - 1]);
        return counts_up && numbers[0] == 0.0 && body.len() >= 8 && (width >= 5 || !last_recurs);
    }
    let series = counts_up || (monotone && numbers.len() >= 5);
    series && recurring == 0 && words_over_numbers + novel > 0
}

/// Whether the first row could be a row of the model, and nothing shows that it is not.
fn only_fits_as_data(rows: &[Row], schema: &Schema, width: usize) -> bool {
    let is_numeric = |column: &Column| matches!(column.role, Role::Number { .. });
    if !schema.has_names() && !schema.columns().iter().any(is_numeric) {
        // Words that it has not seen may be new categories, and it has no names to compare.
        return true;
    }
    // A name and then gaps is a title only where a number should stand, or above a header.
    let names_follow = || {
        rows.iter().take(20).any(|row| {
            holds_known_names(row, schema)
                || (row.used_width() == width && row.words().count() == width)
        })
    };
    rows[0].used_width() == 1
        && !rows[0].commented
        && !is_numeric(&schema.columns()[0])
        && !names_follow()
}

fn holds_known_word(row: &Row, schema: &Schema) -> bool {
    let categories = schema
        .columns()
        .iter()
        .filter_map(|column| match &column.role {
            Role::Text { categories, .. } => Some(categories),
            _ => None,
        });
    let is_class = |word: &str| schema.spellings().iter().any(|class| class == word);
    let is_known =
        |word: &&str| is_class(word) || categories.clone().any(|c| c.find(word).is_some());
    // A column may be named like one of the categories, so one word among many proves nothing.
    let words: Vec<&str> = row.words().take(20).collect();
    !words.is_empty() && words.iter().copied().filter(is_known).count() * 2 > words.len()
}

fn holds_known_names(row: &Row, schema: &Schema) -> bool {
    let named = schema.columns().iter().filter(|c| !c.name.is_empty());
    let names: HashSet<String> = named.map(|column| name_key(&column.name)).collect();
    let matching_words = row.words().filter(|word| names.contains(&name_key(word)));
    let texts: Vec<_> = row
        .fields
        .iter()
        .map(|f| String::from_utf8_lossy(f))
        .collect();
    matching_words.count() * 2 > schema.features()
        || (schema.has_names() && schema.bind_names(&texts).is_ok())
}

/// Whether a column's name suggests that it is the label.
pub(crate) fn is_label_name(name: &str) -> bool {
    let names = [
        "class",
        "label",
        "target",
        "outcome",
        "diagnosis",
        "species",
    ];
    names.contains(&name_key(name).as_str())
}
