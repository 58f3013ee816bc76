//! The pass that parses and encodes every row.

pub(crate) mod bind;
pub(crate) mod classes;
mod plan;
mod sparse;

use rayon::prelude::*;
use twinsvm::OwnedRows;
use twinsvm::schema::{Encoded, Schema};

use self::classes::Classes;
pub use self::plan::Labels;
use self::plan::Plan;
use crate::batch::{Batch, UNLABELLED};
use crate::error::{Error, Fault};
use crate::format::layout::Layout;
use crate::input::records::Record;
use crate::limits::{CLASSES, LOADED_VALUES};
use crate::table::Table;

/// Numbers in a batch: enough rows that the cost of handing one to a model is spread thin.
const BATCH_VALUES: usize = 1 << 20;
const BATCH_ROWS: usize = 65_536;
/// Numbers that one thread encodes at a time.
const TASK_VALUES: usize = 8192;

/// What a pass met on its way.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    /// Rows read.
    pub rows: usize,
    /// Lines above the table that were taken for a title, or for a header whose names were not used.
    pub skipped_lines: usize,
    /// Rows that were skipped because all their cells were empty.
    pub empty_rows: u64,
    /// The classes, as the file first wrote each.
    pub spellings: Vec<String>,
    /// For each column of the schema, the missing values that were filled.
    pub filled: Vec<u64>,
    /// For each column of the schema, the values that were no known category.
    pub unseen_categories: Vec<u64>,
    /// Sparse values that were ignored, as training never saw their index.
    pub unseen_indices: u64,
    /// Sparse values that replaced an earlier one of the same index in their row.
    pub repeated_indices: u64,
}

impl Reading {
    /// Counts in the later rows of the same table.
    pub(crate) fn add(&mut self, later: Self) {
        self.rows += later.rows;
        self.skipped_lines = later.skipped_lines;
        self.unseen_indices += later.unseen_indices;
        self.repeated_indices += later.repeated_indices;
        for (ours, theirs) in [
            (&mut self.filled, later.filled),
            (&mut self.unseen_categories, later.unseen_categories),
        ] {
            ours.resize(theirs.len(), 0);
            ours.iter_mut()
                .zip(theirs)
                .for_each(|(ours, theirs)| *ours += theirs);
        }
        for spelling in later.spellings {
            if !self.spellings.contains(&spelling) {
                self.spellings.push(spelling);
            }
        }
    }
}

impl Table {
    /// Encodes the rows and hands them to `consume` in order, a batch at a time.
    ///
    /// Batches hold the same rows whatever the format of the file or the number of threads. Only
    /// where a pipe goes quiet, and labels are not required, the rows so far are handed over at once.
    pub fn read<E: From<Error> + Send>(
        &mut self,
        schema: &Schema,
        labels: Labels,
        mut consume: impl FnMut(&Batch) -> Result<(), E> + Send,
    ) -> Result<Reading, E> {
        let encoder = Encoder::new(&self.layout, &self.head, schema, labels, &self.echoed);
        let mut encoder = encoder.map_err(|fault| self.error(fault))?;
        let rows = encoder.batch_rows().max(self.least_batch);
        let mut consumed = Ok(());
        let passed = self.passes.run(&self.layout, |block| {
            let records = block.records();
            let mut records = &records[..];
            encoder.reading.empty_rows += block.valueless;
            while !records.is_empty() && consumed.is_ok() {
                let (now, later) = records.split_at(records.len().min(rows - encoder.pending));
                encoder.append(now)?;
                records = later;
                if encoder.pending == rows {
                    consumed = consume(encoder.take());
                }
            }
            if block.paused && labels != Labels::Required && encoder.pending > 0 && consumed.is_ok()
            {
                consumed = consume(encoder.take());
            }
            Ok(consumed.is_ok())
        });
        consumed?;
        passed.map_err(|fault| self.error(fault))?;
        if encoder.reading.rows == 0 {
            return Err(self.error(no_rows()).into());
        }
        if encoder.pending > 0 {
            consume(encoder.take())?;
        }
        Ok(encoder.into_reading())
    }

    /// Encodes the whole file as one batch.
    pub fn load(&mut self, schema: &Schema, labels: Labels) -> Result<(Batch, Reading), Error> {
        let mut all = Batch::default();
        let name = self.name().to_owned();
        let reading = self.read(schema, labels, |batch| {
            if !all.make_room(batch, LOADED_VALUES) {
                let problem = "the rows do not fit in memory, and this task needs them all at once";
                return Err(Fault::new(problem).in_file(&name, &[]));
            }
            all.extend(batch);
            Ok(())
        })?;
        Ok((all, reading))
    }
}

pub(crate) fn no_rows() -> Fault {
    Fault::new("there are no rows of data")
}

/// Gathers records into a batch.
pub(crate) struct Encoder<'a> {
    plan: Plan<'a>,
    classes: Classes<'a>,
    reading: Reading,
    /// Its buffers are reused, and hold stale rows beyond `pending`.
    batch: Batch,
    pending: usize,
}

impl<'a> Encoder<'a> {
    pub fn new(
        layout: &'a Layout,
        head: &[u8],
        schema: &'a Schema,
        labels: Labels,
        echoed: &'a [usize],
    ) -> Result<Self, Fault> {
        let columns = schema.columns().len();
        let plan = Plan::new(layout, head, schema, labels, echoed)?;
        let is_gap = Box::new(|text: &str| schema.lacks_label(text));
        Ok(Self {
            classes: Classes::new(layout, plan.label, schema.spellings(), is_gap),
            plan,
            reading: Reading {
                skipped_lines: layout.skipped
                    + usize::from(layout.has_header() && !schema.has_names()),
                filled: vec![0; columns],
                unseen_categories: vec![0; columns],
                ..Reading::default()
            },
            batch: Batch {
                width: schema.width(),
                ..Batch::default()
            },
            pending: 0,
        })
    }

    pub fn append(&mut self, records: &[Record]) -> Result<(), Fault> {
        let (plan, width) = (&self.plan, self.batch.width);
        let task_rows = TASK_VALUES.div_ceil(plan.row_values());
        let tasks = records.par_chunks(task_rows);
        let parts: Vec<_> = if plan.sparsity.is_some() {
            tasks.map(|records| plan.part(records, &mut [])).collect()
        } else {
            let place = self.pending * width..(self.pending + records.len()) * width;
            if self.batch.values.len() < place.end {
                self.batch.values.resize(place.end, 0.0);
            }
            let outputs = self.batch.values[place].par_chunks_mut(task_rows * width);
            tasks
                .zip(outputs)
                .map(|(records, out)| plan.part(records, out))
                .collect()
        };

        if self.pending == 0 {
            self.batch.sparse = plan.sparsity.as_ref().map(|_| OwnedRows::new(width, true));
            self.batch.ids.clear();
            self.batch.echoes.clear();
            self.batch.lines.clear();
            self.batch.weights = None;
        }
        for (part, records) in parts.into_iter().zip(records.chunks(task_rows)) {
            let part = part?;
            let (start, end) = (self.pending, self.pending + records.len());
            if self.batch.weights.is_some() || !part.weights.is_empty() {
                let weights = self.batch.weights.get_or_insert_default();
                weights.resize(end, 1.0);
                part.weights
                    .iter()
                    .for_each(|&(place, weight)| weights[start + place] = weight);
            }
            if let Some(rows) = &mut self.batch.sparse {
                rows.extend(part.entries.rows(width)?);
            }
            self.batch.echoes.extend(part.echoes);
            self.batch
                .lines
                .extend(records.iter().map(|record| record.line));
            self.pending = end;
            for (label, record) in part.labels.iter().zip(records) {
                let id = self
                    .class_id(label)
                    .map_err(|fault| match self.plan.label {
                        Some(column) => fault.column(column).line(record.line),
                        None => fault.line(record.line),
                    })?;
                self.batch.ids.push(id);
            }
            for (column, outcome) in part.events {
                match outcome {
                    Encoded::Filled => self.reading.filled[column] += 1,
                    _ => self.reading.unseen_categories[column] += 1,
                }
            }
            self.reading.unseen_indices += part.unseen_indices;
            self.reading.repeated_indices += part.repeated_indices;
        }
        self.reading.rows += records.len();
        Ok(())
    }

    fn class_id(&mut self, cell: &[u8]) -> Result<u32, Fault> {
        let id = match self.plan.labels {
            Labels::Required => self.classes.id(cell)?,
            _ => self.classes.id_if_any(cell)?.unwrap_or(UNLABELLED),
        };
        if id as usize == self.batch.classes.len() {
            if self.classes.too_many() {
                return Err(Fault::new(format!("more than {CLASSES} classes")));
            }
            let spelling = &self.classes.spellings()[id as usize];
            self.batch.classes.push(self.plan.schema.label(spelling));
        }
        Ok(id)
    }

    pub fn batch_rows(&self) -> usize {
        (BATCH_VALUES / self.plan.row_values()).min(BATCH_ROWS)
    }

    pub fn into_reading(self) -> Reading {
        Reading {
            spellings: self.classes.spellings().to_vec(),
            ..self.reading
        }
    }

    pub fn into_batch(mut self) -> Batch {
        self.take();
        self.batch
    }

    /// The rows appended since the last call.
    pub fn take(&mut self) -> &Batch {
        self.batch.values.truncate(self.pending * self.batch.width);
        self.pending = 0;
        &self.batch
    }
}
