//! Reads a table for a stream, whose schema follows the rows as they come.
//!
//! A new pipe is surveyed again each time it grows by half, and its model starts again on what
//! that finds. Between surveys, and after the last, the model takes in new categories itself.

use twinsvm::Model;
use twinsvm::schema::{Arrivals, Cell, Schema};

use crate::batch::Batch;
use crate::error::{Error, Fault};
use crate::format::layout::{Format, Layout, Value, Want};
use crate::infer::choices::Choices;
use crate::input::fields::plain;
use crate::input::records::{Block, Record, Span};
use crate::limits::SURVEYED_ROWS;
use crate::read::{Encoder, Labels, Reading, bind::bind, no_rows};
use crate::survey::survey;
use crate::table::Table;

/// What [`Table::follow`] hands the rows to.
pub trait Follower: Send {
    /// Why it may stop.
    type Error: From<Error> + Send;

    /// Its model, once it has learned a row. This may be replaced by a wider one, or dropped
    /// before the rows so far come again.
    fn model(&mut self) -> &mut Option<Model>;

    /// Hears what a survey has decided, in sentences for the user.
    fn note(&mut self, notes: &[String]);

    /// Learns rows that it has taken before.
    fn relearn(&mut self, schema: &Schema, rows: &Batch) -> Result<(), Self::Error>;

    /// Takes new rows, some of which may have no label.
    fn take(&mut self, schema: &Schema, rows: &Batch) -> Result<(), Self::Error>;
}

/// Where the schema of a stream comes from.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    /// It is that of the follower's model.
    Model(&'a Schema),
    /// A survey of the whole file.
    File(&'a Choices),
    /// Surveys of the first 10,000 rows of a pipe, as they come.
    Pipe(&'a Choices),
}

impl Table {
    /// Hands the rows to `follower` as soon as they come. Returns the last schema.
    pub fn follow<F: Follower>(
        &mut self,
        start: Start,
        follower: &mut F,
    ) -> Result<(Schema, Reading), F::Error> {
        let (schema, youth) = match start {
            Start::Model(schema) => (schema.clone(), None),
            Start::File(choices) => {
                let found = self.survey(choices)?;
                follower.note(&found.notes);
                (found.schema, None)
            }
            Start::Pipe(choices) => {
                let youth = Youth {
                    choices,
                    rows: Block::default(),
                    surveyed: 0,
                };
                (
                    self.survey_start(choices, SURVEYED_ROWS)?.schema,
                    Some(youth),
                )
            }
        };
        let mut pass = Pass {
            layout: &self.layout,
            head: &self.head,
            grows: !matches!(start, Start::File(_)),
            schema,
            youth,
            reading: Reading::default(),
        };
        let mut stopped = None;
        let passed = self.passes.run(&self.layout, |block| {
            match pass.block(block, follower) {
                Ok(()) => {}
                Err(Stop::Table(fault)) => return Err(fault),
                Err(Stop::Follower(error)) => stopped = Some(error),
            }
            Ok(stopped.is_none())
        });
        stopped.map_or(Ok(()), Err)?;
        let has_rows = || (pass.reading.rows > 0).then_some(()).ok_or_else(no_rows);
        (passed.and_then(|()| has_rows())).map_err(|fault| self.error(fault))?;
        Ok((pass.schema, pass.reading))
    }
}

enum Stop<E> {
    Table(Fault),
    Follower(E),
}

impl<E> From<Fault> for Stop<E> {
    fn from(fault: Fault) -> Self {
        Self::Table(fault)
    }
}

/// The first rows of a pipe.
struct Youth<'a> {
    choices: &'a Choices,
    rows: Block,
    /// How many the last survey saw.
    surveyed: usize,
}

impl Youth<'_> {
    fn keep(&mut self, records: &[Record]) {
        let Block { bytes, spans, .. } = &mut self.rows;
        for record in records {
            let start = bytes.len();
            bytes.extend_from_slice(record.text);
            spans.push(Span {
                start,
                end: bytes.len(),
                line: record.line,
            });
        }
    }
}

struct Pass<'a> {
    layout: &'a Layout,
    head: &'a [u8],
    /// Whether a row may have what the schema lacks.
    grows: bool,
    schema: Schema,
    youth: Option<Youth<'a>>,
    reading: Reading,
}

impl Pass<'_> {
    fn block<F: Follower>(
        &mut self,
        block: &Block,
        follower: &mut F,
    ) -> Result<(), Stop<F::Error>> {
        let records = block.records();
        self.reading.empty_rows += block.valueless;
        if records.is_empty() {
            return Ok(());
        }
        if let Some(mut youth) = self.youth.take() {
            self.revise(&mut youth, &records, follower)?;
            self.youth = Some(youth).filter(|youth| youth.surveyed < SURVEYED_ROWS);
        }
        if let Some(model) = follower.model().as_mut().filter(|_| self.grows)
            && let Some(wider) = self.admit(model, &records)?
        {
            if let Some(schema) = wider.schema() {
                self.schema = schema.clone();
            }
            *model = wider;
        }
        let reading = self.encode(&records, |schema, rows| follower.take(schema, rows))?;
        self.reading.add(reading);
        Ok(())
    }

    /// Surveys the pipe again if that is due, or if the schema cannot read `records`.
    fn revise<F: Follower>(
        &mut self,
        youth: &mut Youth,
        records: &[Record],
        follower: &mut F,
    ) -> Result<(), Stop<F::Error>> {
        let earlier = youth.rows.spans.len();
        youth.keep(records);
        let rows = youth.rows.spans.len();
        let is_due = rows >= (youth.surveyed * 3 / 2).min(SURVEYED_ROWS);
        if !is_due && self.encode(records, |_, _| Ok::<_, ()>(())).is_ok() {
            return Ok(());
        }
        youth.surveyed = rows;
        let kept = &youth.rows;
        // What a few rows make doubtful must not end a stream. A bad row does so in its turn.
        let Ok(found) = survey(
            |scan| scan.add(kept).map(drop),
            self.layout,
            self.head,
            youth.choices,
        ) else {
            return Ok(());
        };
        follower.note(&found.notes);
        (self.schema, *follower.model()) = (found.schema, None);
        let relearn = |schema: &Schema, rows: &Batch| follower.relearn(schema, rows);
        self.reading = Reading {
            empty_rows: self.reading.empty_rows,
            ..self.encode(&kept.records()[..earlier], relearn)?
        };
        Ok(())
    }

    /// The model with a place for the values of the labelled records, if it lacks any.
    fn admit(&self, model: &Model, records: &[Record]) -> Result<Option<Model>, Fault> {
        let (layout, open) = (self.layout, model.open_columns());
        if open.is_empty() || layout.format == Format::Libsvm {
            return Ok(None);
        }
        let binding = bind(layout, self.head, &self.schema)?;
        let position = |column| binding.iter().position(|&bound| bound == Some(column));
        let Some(label) = self.schema.label_column().and_then(position) else {
            return Ok(None);
        };
        let open: Vec<_> = (open.into_iter())
            .filter_map(|column| Some((column, position(column)?)))
            .collect();
        let mut wants = vec![Want::Skip; binding.len()];
        for position in open.iter().map(|&(_, position)| position).chain([label]) {
            wants[position] = Want::Text;
        }
        let mut texts = vec![Vec::new(); binding.len()];
        for record in records {
            let split = layout.cells(record.text, &wants, |position, value| {
                if let Value::Text(cell) = value {
                    let cell = plain(cell, layout.marks);
                    texts[position].push(String::from_utf8_lossy(&cell).into_owned());
                }
                Ok(())
            });
            split.map_err(|fault| fault.line(record.line))?;
        }
        let cells = |&(column, position): &(usize, usize)| {
            let rows = texts[position].iter().zip(&texts[label]);
            let labelled = rows.filter(|(_, label)| !self.schema.lacks_label(label.trim()));
            (column, labelled.map(|(text, _)| Cell::Text(text)).collect())
        };
        let arrivals = Arrivals {
            columns: open.iter().map(cells).collect(),
            marks: layout.marks,
            conventions: layout.conventions,
        };
        model.admitting(&arrivals).map_err(Fault::new)
    }

    fn encode<E>(
        &self,
        records: &[Record],
        mut consume: impl FnMut(&Schema, &Batch) -> Result<(), E>,
    ) -> Result<Reading, Stop<E>> {
        let mut encoder =
            Encoder::new(self.layout, self.head, &self.schema, Labels::Optional, &[])?;
        for records in records.chunks(encoder.batch_rows().max(1)) {
            encoder.append(records)?;
            consume(&self.schema, encoder.take()).map_err(Stop::Follower)?;
        }
        Ok(encoder.into_reading())
    }
}
