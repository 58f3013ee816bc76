//! Encodes the cells of single records.

use std::ops::Range;

use twinsvm::schema::{Binding, Cell, Encoded, Notation, Role, Schema};

use super::bind;
use super::sparse::{Entries, Sparsity};
use crate::error::{Fault, quoted, utf8};
use crate::format::layout::{Format, Layout, Value, Want};
use crate::format::{arff_rows, libsvm};
use crate::input::fields::{Field, plain};
use crate::input::records::{Head, Record};

/// Whether a pass reads the label column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Labels {
    /// Every row must have a label.
    Required,
    /// The column may be absent, and a row may lack its label.
    Optional,
    /// The column may be absent, and is not looked at.
    Unused,
}

/// How the cells of this file's records reach the schema.
pub(crate) struct Plan<'a> {
    layout: &'a Layout,
    pub schema: &'a Schema,
    pub labels: Labels,
    /// By column of the file or, in a LIBSVM file, by index less the base.
    binding: Binding,
    wants: Vec<Want>,
    /// For a numeric column, the stretch of the row that it and its numeric neighbours fill.
    runs: Vec<Range<usize>>,
    /// By column of the file.
    notations: Vec<Notation>,
    pub label: Option<usize>,
    weight: Option<usize>,
    echoed: &'a [usize],
    /// The first index of a LIBSVM file.
    base: u64,
    /// What a LIBSVM row with no pairs encodes to.
    zeros: Vec<f64>,
    /// Present if the rows stay sparse.
    pub(super) sparsity: Option<Sparsity>,
}

/// What one task found besides the numbers.
#[derive(Default)]
pub(crate) struct Part<'a> {
    pub labels: Vec<Field<'a>>,
    /// The rows that have a weight, by their place in the task.
    pub weights: Vec<(usize, f64)>,
    pub echoes: Vec<String>,
    pub events: Vec<(usize, Encoded)>,
    pub unseen_indices: u64,
    pub repeated_indices: u64,
    pub entries: Entries,
    columns: Vec<usize>,
}

impl<'a> Plan<'a> {
    pub fn new(
        layout: &'a Layout,
        head: &[u8],
        schema: &'a Schema,
        labels: Labels,
        echoed: &'a [usize],
    ) -> Result<Self, Fault> {
        let mut plan = Self {
            layout,
            schema,
            labels,
            binding: Vec::new(),
            wants: Vec::new(),
            runs: Vec::new(),
            notations: Vec::new(),
            label: None,
            weight: None,
            echoed,
            base: 1,
            zeros: vec![0.0; schema.width()],
            sparsity: None,
        };
        if layout.format == Format::Libsvm {
            plan.base = match layout.index_base.or(schema.sparse_base()) {
                Some(base) => base,
                None if layout.version_1 => 1,
                None => libsvm::base(
                    Head {
                        bytes: head,
                        whole: true,
                    },
                    schema.features(),
                )?,
            }
            .into();
            for (i, column) in schema.inputs() {
                plan.binding.push(column.is_feature().then_some(i));
                let zero = schema.encode(i, Cell::Number(0.0), &mut plan.zeros);
                zero.map_err(Fault::new)?;
            }
            plan.sparsity = Sparsity::of(layout, head, schema, &plan.binding);
            return Ok(plan);
        }
        plan.binding = bind::bind(layout, head, schema)?;
        for (position, column) in plan.binding.iter().enumerate() {
            let column = column.map(|i| &schema.columns()[i]);
            let notation = layout.notation(
                position,
                column.map_or(&Notation::default(), |column| &column.notation),
            );
            plan.wants.push(match column.map(|column| &column.role) {
                Some(Role::Number { .. }) => Want::numbers_in(&notation),
                Some(Role::Text { .. }) => Want::Text,
                _ => Want::Skip,
            });
            plan.notations.push(notation);
        }
        plan.runs = vec![0..0; plan.wants.len()];
        let mut following = 0..0;
        for (position, column) in plan.binding.iter().enumerate().rev() {
            let want = plan.wants[position];
            let numeric = column.filter(|_| matches!(want, Want::Number(_)));
            let place = numeric.and_then(|column| schema.place(column));
            following = match place.filter(|place| place.len() == 1) {
                Some(place)
                    if place.end == following.start
                        && plan.wants.get(position + 1) == Some(&want) =>
                {
                    place.start..following.end
                }
                place => place.unwrap_or(0..0),
            };
            plan.runs[position] = following.clone();
        }
        if labels != Labels::Unused {
            let holding = |column: Option<usize>| {
                plan.binding
                    .iter()
                    .position(|&c| c.is_some() && c == column)
            };
            (plan.label, plan.weight) = (
                holding(schema.label_column()),
                holding(schema.weight_column()),
            );
            for position in plan.label.into_iter().chain(plan.weight) {
                plan.wants[position] = Want::Text;
            }
        }
        if labels == Labels::Required && plan.label.is_none() {
            let name = schema.label_column().map(|i| &schema.columns()[i].name);
            return Err(match name.filter(|name| !name.is_empty()) {
                Some(name) => Fault::new(format!("the label column {name:?} is missing")),
                None => Fault::new("the label column is missing"),
            });
        }
        plan.sparsity = Sparsity::of(layout, head, schema, &plan.binding);
        Ok(plan)
    }

    /// The numbers that a row takes.
    pub fn row_values(&self) -> usize {
        (self.sparsity.as_ref()).map_or(self.schema.width(), |sparsity| sparsity.row_values)
    }

    /// Encodes records into `out`, or into the part's entries if they stay sparse.
    pub fn part<'r>(&self, records: &[Record<'r>], out: &mut [f64]) -> Result<Part<'r>, Fault>
    where
        'a: 'r,
    {
        let mut part = Part::default();
        let mut rows = out.chunks_mut(self.schema.width());
        for (place, record) in records.iter().enumerate() {
            let row = rows.next().unwrap_or_default();
            let encoded = match self.layout.format {
                Format::Libsvm => self.sparse_row(record.text, row, &mut part),
                _ => self.row(record.text, place, row, &mut part),
            };
            encoded.map_err(|fault| fault.line(record.line))?;
            if self.sparsity.is_some() {
                part.repeated_indices += part.entries.end_row();
            }
        }
        Ok(part)
    }

    fn row<'r>(
        &self,
        text: &'r [u8],
        place: usize,
        row: &mut [f64],
        part: &mut Part<'r>,
    ) -> Result<(), Fault>
    where
        'a: 'r,
    {
        let mut weight = None;
        if let Some(Sparsity { always, .. }) = &self.sparsity {
            let visit = |position, value| self.value(position, value, &mut [], part, &mut weight);
            self.layout.given_cells(text, &self.wants, always, visit)?;
        } else {
            self.layout.cells_into(
                text,
                &self.wants,
                &self.runs,
                row,
                #[inline(always)]
                |position, value, row| match (value, &self.runs[position]) {
                    // The numbers near the end of a row, which a run leaves.
                    (Value::Number(number), run) if number.is_finite() && !run.is_empty() => {
                        row[run.start] = number;
                        Ok(())
                    }
                    (value, _) => self.value(position, value, row, part, &mut weight),
                },
            )?;
        }
        if self.layout.format == Format::Arff
            && self.labels != Labels::Unused
            && let Some(own) = arff_rows::weight(self.layout, text)?
        {
            weight = Some(checked_weight(own * weight.unwrap_or(1.0))?);
        }
        part.weights.extend(weight.map(|weight| (place, weight)));
        if !self.echoed.is_empty() {
            self.echo(text, part)?;
        }
        Ok(())
    }

    fn value<'r>(
        &self,
        position: usize,
        value: Value<'r>,
        row: &mut [f64],
        part: &mut Part<'r>,
        weight: &mut Option<f64>,
    ) -> Result<(), Fault> {
        let (Some(column), notation) = (self.binding[position], &self.notations[position]) else {
            return Ok(());
        };
        match value {
            Value::Number(number) => {
                return self.cell(column, notation, Cell::Number(number), row, part);
            }
            Value::Text(cell) if Some(position) == self.label => part.labels.push(cell),
            Value::Text(cell) if Some(position) == self.weight => {
                let value = notation
                    .value(Cell::Text(utf8(&cell)?), [])
                    .map_err(Fault::new)?;
                let missing = || Fault::new(format!("the weight is missing ({})", quoted(&cell)));
                *weight = Some(checked_weight(value.ok_or_else(missing)?.0)?);
            }
            Value::Text(mut cell) => {
                if let Role::Text { .. } = self.schema.columns()[column].role {
                    cell = plain(cell, self.layout.marks);
                }
                return self.cell(column, notation, Cell::Text(utf8(&cell)?), row, part);
            }
        }
        Ok(())
    }

    fn echo(&self, text: &[u8], part: &mut Part) -> Result<(), Fault> {
        let start = part.echoes.len();
        part.echoes.resize(start + self.echoed.len(), String::new());
        let mut wants = vec![Want::Skip; self.echoed.iter().max().map_or(0, |last| last + 1)];
        self.echoed
            .iter()
            .for_each(|&column| wants[column] = Want::Text);
        self.layout.cells(text, &wants, |column, value| {
            for (echo, &echoed) in part.echoes[start..].iter_mut().zip(self.echoed) {
                if let (true, Value::Text(cell)) = (echoed == column, &value) {
                    *echo = utf8(cell)?.to_owned();
                }
            }
            Ok(())
        })
    }

    fn cell(
        &self,
        column: usize,
        notation: &Notation,
        cell: Cell,
        row: &mut [f64],
        part: &mut Part,
    ) -> Result<(), Fault> {
        let encoded = match self
            .schema
            .place(column)
            .filter(|_| self.sparsity.is_some())
        {
            Some(place) => {
                let mut own = vec![0.0; place.len()];
                let encoded = self.schema.encode_alone(column, notation, cell, &mut own);
                part.entries.row.extend(place.map(|at| at as u32).zip(own));
                encoded
            }
            None => self.schema.encode_as(column, notation, cell, row),
        };
        match encoded {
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
        if self.labels != Labels::Unused {
            part.labels.push(libsvm::single_label(label)?.into());
        }
        row.copy_from_slice(&self.zeros[..row.len()]);
        part.columns.clear();
        for pair in pairs {
            let (index, value) = pair?;
            if index < self.base && self.schema.sparse_base().is_none() {
                return Err(Fault::new(
                    "index 0, but the indices were taken to start at 1; give --index-base 0",
                ));
            }
            let at_index = |fault: Fault| fault.about(format!("index {index}"));
            let value = libsvm::number(value).map_err(at_index)?;
            let position = index
                .checked_sub(self.base)
                .and_then(|i| usize::try_from(i).ok());
            if let Some(place) = position.and_then(|i| self.sparsity.as_ref()?.place(i))
                && value.is_finite()
            {
                part.entries.row.push((place, value));
                continue;
            }
            match position.and_then(|i| *self.binding.get(i)?) {
                Some(column) => {
                    let notation = &self.schema.columns()[column].notation;
                    let encoded = self.cell(column, notation, Cell::Number(value), row, part);
                    encoded.map_err(at_index)?;
                    part.columns
                        .extend(self.sparsity.is_none().then_some(column));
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

fn checked_weight(weight: f64) -> Result<f64, Fault> {
    match weight.is_finite() && weight >= 0.0 {
        true => Ok(weight),
        false => Err(Fault::new(format!(
            "the weight {weight} is not a finite number of 0 or more"
        ))),
    }
}
