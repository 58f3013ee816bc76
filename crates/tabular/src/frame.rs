//! A table that is already in memory, such as a data frame.

use std::borrow::Cow;

use rayon::prelude::*;
use twinsvm::schema::{
    Arrivals, Binding, Cell, Clues, Column, Conventions, Marks, Notation, Role, Schema,
};
use twinsvm::{Model, Params, Rows};

use crate::error::{Error, Fault};
use crate::format::layout::Declared;
use crate::infer;
use crate::infer::choices::Use;
use crate::infer::facts::TableFacts;
use crate::infer::profile::{Census, Member, Occurrence, Profile, ValueCounts};
use crate::input::records::Record;
use crate::limits::{CATEGORIES, LOADED_VALUES, WORD_BYTES};
use crate::survey::sample::Sample;

/// Rows from which [`Frame::plain_schema`] takes its means, the most that a survey samples.
const FILL_ROWS: usize = 60_000;

/// The values of one column.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    /// NaN is missing, and booleans are 0 and 1.
    Numbers(&'a [f64]),
    /// Text, which may write numbers or dates as a file does.
    Words {
        /// The distinct values.
        words: &'a [String],
        /// Each row's place among them. Any other number is missing.
        codes: &'a [i64],
        /// They are categories, whatever they look like.
        categorical: bool,
    },
}

impl<'a> Values<'a> {
    fn len(self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Words { codes, .. } => codes.len(),
        }
    }

    fn cell(self, row: usize) -> Cell<'a> {
        match self {
            Self::Numbers(numbers) if numbers[row].is_nan() => Cell::Missing,
            Self::Numbers(numbers) => Cell::Number(numbers[row]),
            Self::Words { words, codes, .. } => {
                let word = usize::try_from(codes[row]).ok().and_then(|i| words.get(i));
                word.map_or(Cell::Missing, |word| Cell::Text(word))
            }
        }
    }

    fn profile(self, sample: &[Member]) -> Profile<'a> {
        let mut profile = Profile::default();
        for row in sample {
            match (self, self.cell(row.line as usize)) {
                (_, Cell::Number(number)) => profile.push_number(number),
                (Self::Numbers(_), _) => profile.push_number(f64::NAN),
                (_, Cell::Text(text)) => profile.push_text(text.into()),
                (_, Cell::Missing) => profile.push_text("".into()),
            }
        }
        profile
    }

    fn clues(self) -> Clues {
        let mut clues = Clues::default();
        if let Self::Words { words, .. } = self {
            words.iter().for_each(|word| clues.add(word));
        }
        clues
    }

    fn counts(self) -> Option<ValueCounts> {
        let mut counts = ValueCounts::default();
        for row in 0..self.len() {
            let text: Cow<str> = match self.cell(row) {
                Cell::Text(text) => text.trim_ascii().into(),
                Cell::Number(number) => number.to_string().into(),
                Cell::Missing => "".into(),
            };
            if let Some(known) = counts.get_mut(text.as_bytes()) {
                known.count += 1;
            } else if counts.len() <= CATEGORIES && text.len() <= WORD_BYTES {
                counts.insert(
                    text.as_bytes().to_vec(),
                    Occurrence {
                        count: 1,
                        line: row as u64,
                    },
                );
            } else {
                return None;
            }
        }
        Some(counts)
    }
}

/// Columns in memory, which get the schema and the rows that their CSV file would.
///
/// ```
/// use tabular::{Frame, Values};
///
/// let (words, codes) = (["red".into(), "blue".into()], [0, 1, 0]);
/// let colour = Values::Words { words: &words, codes: &codes, categorical: false };
/// let size = Values::Numbers(&[1.5, f64::NAN, 2.5]);
/// let frame = Frame::new(vec!["size".into(), "colour".into()], vec![size, colour])?;
/// let (schema, _notes) = frame.survey("sold", &[1, 0, 0], &twinsvm::Params::default())?;
/// assert_eq!(frame.encode(&schema)?, [1.5, 0.0, 1.0, 2.0, 1.0, 0.0, 2.5, 0.0, 1.0]);
/// # Ok::<(), tabular::Error>(())
/// ```
pub struct Frame<'a> {
    names: Vec<String>,
    columns: Vec<Values<'a>>,
    rows: usize,
}

impl<'a> Frame<'a> {
    /// Columns of equal length. Without `names`, they are matched by position.
    pub fn new(mut names: Vec<String>, columns: Vec<Values<'a>>) -> Result<Self, Error> {
        let rows = columns.first().map_or(0, |column| column.len());
        if rows == 0 || columns.iter().any(|column| column.len() != rows) {
            return Err(
                Fault::new("the table is empty, or its columns differ in length").in_frame(&[]),
            );
        }
        names.resize(columns.len(), String::new());
        Ok(Self {
            names,
            columns,
            rows,
        })
    }

    /// The schema of these columns followed by a `label`, and what was decided in sentences for the
    /// user. Rows of one class have one number in `classes`. `params` fix the sample.
    pub fn survey(
        &self,
        label: &str,
        classes: &[i64],
        params: &Params,
    ) -> Result<(Schema, Vec<String>), Error> {
        self.survey_as(label, classes, params, false)
    }

    /// The same, for rows that may start a [`stream`](crate::Choices::stream).
    pub fn survey_as(
        &self,
        label: &str,
        classes: &[i64],
        params: &Params,
        is_stream: bool,
    ) -> Result<(Schema, Vec<String>), Error> {
        if classes.len() != self.rows {
            let problem = format!("there are {} rows, but {} labels", self.rows, classes.len());
            return Err(Fault::new(problem).in_frame(&[]));
        }
        let mut sample = Sample::new(params, self.columns.len());
        let mut numbers = foldhash::HashMap::default();
        for (line, class) in (0..).zip(classes) {
            let next = numbers.len();
            sample.offer(
                *numbers.entry(class).or_insert(next),
                Record { text: &[], line },
            );
        }
        let sample = sample.members();
        let study = |&column: &Values<'a>| {
            let profile = column.profile(&sample);
            let plain =
                matches!(column, Values::Numbers(_)) && profile.present_numbers().next().is_some();
            let counts = if plain { None } else { column.counts() };
            (
                profile,
                Census {
                    counts,
                    clues: column.clues(),
                },
            )
        };
        let (mut profiles, mut censuses): (Vec<_>, Vec<_>) =
            self.columns.par_iter().map(study).unzip();
        profiles.push(Profile::default());
        censuses.push(Census::default());
        let use_of = |column: &Values| match column {
            Values::Words {
                categorical: true, ..
            } => Use::Text,
            // The columns of an array are all features.
            Values::Numbers(_) if self.names.iter().all(String::is_empty) => Use::Kept,
            _ => Use::Open,
        };
        let table = TableFacts {
            names: &[&self.names[..], &[label.to_owned()]].concat(),
            declared: &vec![Declared::Nothing; profiles.len()],
            uses: &self
                .columns
                .iter()
                .map(use_of)
                .chain([Use::Label])
                .collect::<Vec<_>>(),
            sample: &sample,
            rows: self.rows,
            doubtful_line: None,
            marks: marks(),
            conventions: Conventions::default(),
            is_stream,
            earlier: None,
        };
        infer::schema(&table, &profiles, &censuses, "a frame")
            .map_err(|fault| fault.in_frame(&self.names))
    }

    /// What [`survey`](Self::survey) gives for numbers without gaps, at a fraction of its cost;
    /// `None` if a column might be an id. It looks at only some rows, and may not notice a NaN.
    pub fn plain_schema(names: &[String], label: &str, rows: Rows) -> Option<Schema> {
        let step = rows.len().div_ceil(FILL_ROWS).max(1);
        let sampled = || (0..rows.len()).step_by(step);
        let share = 1.0 / sampled().len() as f64;
        let mut means = vec![0.0; rows.width()];
        match rows.as_slice() {
            Some(values) => {
                for row in values.chunks(rows.width()).step_by(step) {
                    means
                        .iter_mut()
                        .zip(row)
                        .for_each(|(mean, value)| *mean += value * share);
                }
            }
            None => {
                for (column, mean) in means.iter_mut().enumerate() {
                    *mean = sampled().map(|row| rows.get(row, column) * share).sum();
                }
            }
        }
        let column = |(i, fill)| {
            let name = names.get(i).map_or("", String::as_str);
            let first = (0..rows.len()).map(|row| rows.get(row, i));
            (names.is_empty() || !infer::may_be_id(i, name, first))
                .then(|| Column::new(name, Role::Number { fill: Some(fill) }))
        };
        let columns = means.into_iter().enumerate().map(column);
        Schema::new(
            columns
                .chain([Some(Column::new(label, Role::Label))])
                .collect::<Option<_>>()?,
        )
        .ok()
    }

    /// The encoded rows, one after another.
    pub fn encode(&self, schema: &Schema) -> Result<Vec<f64>, Error> {
        self.encoded(schema)
            .map_err(|fault| fault.in_frame(&self.names))
    }

    /// The stream with a place for every value of these rows, if it lacks any: see
    /// [`Model::admitting`].
    pub fn admitted_by(&self, model: &Model) -> Result<Option<Model>, Error> {
        let (Some(schema), open) = (model.schema(), model.open_columns()) else {
            return Ok(None);
        };
        let in_frame = |fault: Fault| fault.in_frame(&self.names);
        let cells = |(column, values): (Option<usize>, &Values<'a>)| {
            let column = column.filter(|column| open.contains(column))?;
            Some((column, (0..self.rows).map(|row| values.cell(row)).collect()))
        };
        let binding = self.bind(schema).map_err(in_frame)?.into_iter();
        let arrivals = Arrivals {
            columns: binding.zip(&self.columns).filter_map(cells).collect(),
            marks: marks(),
            conventions: Conventions::default(),
        };
        model
            .admitting(&arrivals)
            .map_err(|cause| in_frame(Fault::new(cause)))
    }

    fn bind(&self, schema: &Schema) -> Result<Binding, Fault> {
        let binding = match self.names.iter().any(|name| !name.is_empty()) {
            true => schema.bind_names(&self.names),
            false => schema.bind_positions(self.columns.len()),
        };
        binding.map_err(Fault::new)
    }

    fn encoded(&self, schema: &Schema) -> Result<Vec<f64>, Fault> {
        let mut bound: Vec<(usize, usize, Notation)> = Vec::new();
        for (position, column) in self.bind(schema)?.into_iter().enumerate() {
            let Some((i, column)) = column.map(|i| (i, &schema.columns()[i])) else {
                continue;
            };
            let clues = match column.role {
                Role::Number { .. } => self.columns[position].clues(),
                Role::Text { .. } => Clues::default(),
                Role::Label | Role::Ignored => continue,
            };
            bound.push((
                position,
                i,
                column
                    .notation
                    .in_table(&clues, marks(), Conventions::default()),
            ));
        }
        let width = schema.width();
        if self.rows.saturating_mul(width) > LOADED_VALUES {
            return Err(Fault::new(format!(
                "{} rows of {width} features do not fit in memory",
                self.rows
            )));
        }
        let mut encoded = vec![0.0; self.rows * width];
        let rows = encoded.par_chunks_mut(width).with_min_len(512).enumerate();
        let fault = rows.find_map_first(|(row, out)| {
            bound.iter().find_map(|(position, column, notation)| {
                let cause = schema
                    .encode_as(*column, notation, self.columns[*position].cell(row), out)
                    .err()?;
                Some(Fault::new(cause).column(*position).line(row as u64))
            })
        });
        fault.map_or(Ok(encoded), Err)
    }
}

/// Those of a comma-separated file.
fn marks() -> Marks {
    Clues::default().table_marks(b',')
}
