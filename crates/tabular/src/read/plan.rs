//! Encodes the cells of single records.

use std::ops::Range;

use twinsvm::schema::{Binding, Cell, Encoded, Role, Schema};

use super::bind;
use crate::error::{Fault, utf8};
use crate::format::layout::{Format, Layout, Value, Want};
use crate::format::libsvm;
use crate::input::fields::Field;
use crate::input::records::Record;

/// Whether a pass reads the label column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Labels {
    /// Every row must have a label.
    Required,
    /// The column may be absent, and is not looked at.
    Unused,
}

/// How the cells of this file's records reach the schema.
pub(crate) struct Plan<'a> {
    layout: &'a Layout,
    pub schema: &'a Schema,
    labels: Labels,
    /// By column of the file or, in a LIBSVM file, by index less the base.
    binding: Binding,
    wants: Vec<Want>,
    /// For a numeric column, the stretch of the row that it and its numeric neighbours fill.
    runs: Vec<Range<usize>>,
    pub label: Option<usize>,
    /// What a LIBSVM row with no pairs encodes to.
    zeros: Vec<f64>,
}

/// What one task found besides the numbers.
#[derive(Default)]
pub(crate) struct Part<'a> {
    pub labels: Vec<Field<'a>>,
    pub events: Vec<(usize, Encoded)>,
    pub unseen_indices: u64,
    pub repeated_indices: u64,
    columns: Vec<usize>,
}

impl<'a> Plan<'a> {
    pub fn new(
        layout: &'a Layout,
        head: &[u8],
        schema: &'a Schema,
        labels: Labels,
    ) -> Result<Self, Fault> {
        let mut plan = Self {
            layout,
            schema,
            labels,
            binding: Vec::new(),
            wants: Vec::new(),
            runs: Vec::new(),
            label: None,
            zeros: vec![0.0; schema.width()],
        };
        if layout.format == Format::Libsvm {
            for (i, column) in schema.inputs() {
                plan.binding.push(column.is_feature().then_some(i));
                let zero = schema.encode(i, Cell::Number(0.0), &mut plan.zeros);
                zero.map_err(Fault::new)?;
            }
            return Ok(plan);
        }
        plan.binding = bind::bind(layout, head, schema)?;
        let want = |column: &Option<usize>| match column.map(|i| &schema.columns()[i].role) {
            Some(Role::Number { .. }) => Want::Number,
            Some(Role::Text { .. }) => Want::Text,
            _ => Want::Skip,
        };
        plan.wants = plan.binding.iter().map(want).collect();
        plan.runs = vec![0..0; plan.wants.len()];
        let mut following = 0..0;
        for (position, column) in plan.binding.iter().enumerate().rev() {
            let numeric = column.filter(|_| plan.wants[position] == Want::Number);
            following = match numeric.and_then(|column| schema.place(column)) {
                Some(place) if place.end == following.start => place.start..following.end,
                place => place.unwrap_or(0..0),
            };
            plan.runs[position] = following.clone();
        }
        if labels == Labels::Required {
            let label = schema.label_column();
            let found = plan.binding.iter().position(|&c| c.is_some() && c == label);
            let name = label.map(|i| &schema.columns()[i].name);
            let column = found.ok_or_else(|| match name.filter(|name| !name.is_empty()) {
                Some(name) => Fault::new(format!("the label column {name:?} is missing")),
                None => Fault::new("the label column is missing"),
            })?;
            plan.wants[column] = Want::Text;
            plan.label = Some(column);
        }
        Ok(plan)
    }

    pub fn part<'r>(&self, records: &[Record<'r>], out: &mut [f64]) -> Result<Part<'r>, Fault>
    where
        'a: 'r,
    {
        let mut part = Part::default();
        for (record, row) in records.iter().zip(out.chunks_mut(self.schema.width())) {
            let encoded = match self.layout.format {
                Format::Libsvm => self.sparse_row(record.text, row, &mut part),
                _ => self.row(record.text, row, &mut part),
            };
            encoded.map_err(|fault| fault.line(record.line))?;
        }
        Ok(part)
    }

    fn row<'r>(&self, text: &'r [u8], row: &mut [f64], part: &mut Part<'r>) -> Result<(), Fault>
    where
        'a: 'r,
    {
        self.layout.cells_into(
            text,
            &self.wants,
            &self.runs,
            row,
            |position, value, row| {
                let Some(column) = self.binding[position] else {
                    return Ok(());
                };
                match value {
                    Value::Number(number) => self.cell(column, Cell::Number(number), row, part),
                    Value::Text(cell) if Some(position) == self.label => {
                        part.labels.push(cell);
                        Ok(())
                    }
                    Value::Text(cell) => self.cell(column, Cell::Text(utf8(&cell)?), row, part),
                }
            },
        )
    }

    fn cell(
        &self,
        column: usize,
        cell: Cell,
        row: &mut [f64],
        part: &mut Part,
    ) -> Result<(), Fault> {
        match self.schema.encode(column, cell, row) {
            Ok(Encoded::Plain) => {}
            Ok(outcome) => part.events.push((column, outcome)),
            Err(cause) => return Err(Fault::new(cause)),
        }
        Ok(())
    }

    fn sparse_row<'r>(
        &self,
        text: &'r [u8],
        row: &mut [f64],
        part: &mut Part<'r>,
    ) -> Result<(), Fault> {
        let (label, pairs) = libsvm::split(text);
        if self.labels == Labels::Required {
            part.labels.push(label.unwrap_or_default().into());
        }
        row.copy_from_slice(&self.zeros);
        part.columns.clear();
        let base = self.schema.sparse_base();
        for pair in pairs {
            let (index, value) = pair?;
            if index == 0 && base.is_none() {
                let problem = "index 0, but a model not trained on a LIBSVM file counts from 1";
                return Err(Fault::new(problem));
            }
            let at_index = |fault: Fault| fault.about(format!("index {index}"));
            let value = libsvm::number(value).map_err(at_index)?;
            let position = index.checked_sub(base.unwrap_or(1).into());
            let column = position.and_then(|i| *self.binding.get(usize::try_from(i).ok()?)?);
            match column {
                Some(column) => {
                    let encoded = self.cell(column, Cell::Number(value), row, part);
                    encoded.map_err(at_index)?;
                    part.columns.push(column);
                }
                None => part.unseen_indices += 1,
            }
        }
        part.columns.sort_unstable();
        let repeats = part.columns.windows(2).filter(|pair| pair[0] == pair[1]);
        part.repeated_indices += repeats.count() as u64;
        Ok(())
    }
}
