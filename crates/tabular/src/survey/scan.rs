//! The light first pass: labels, text cells and sparse indices, but no numbers.

use foldhash::HashMap;
use rayon::prelude::*;

use super::sample::Sample;
use crate::error::Fault;
use crate::format::layout::{Format, Layout, Value, Want};
use crate::format::libsvm;
use crate::format::strays::names_totals;
use crate::infer::profile::{Census, Occurrence, ValueCounts};
use crate::input::fields::Field;
use crate::input::records::{Block, Span};
use crate::limits::{CATEGORIES, SPARSE_INDEX, WORD_BYTES};
use crate::read::classes::Classes;
use twinsvm::schema::Clues;

const TASK_ROWS: usize = 512;

pub(crate) struct Scan<'a> {
    layout: &'a Layout,
    label: Option<usize>,
    /// Ends at the last column of interest.
    wants: Vec<Want>,
    /// The columns of interest.
    wanted: Vec<usize>,
    /// The label is the last column and the only one wanted.
    last_only: bool,
    pub classes: Classes<'a>,
    /// Rows without a label are passed over.
    pub unlabelled: bool,
    pub first_lines: Vec<u64>,
    /// By class, whether its first row starts with a word like `Total`.
    pub totals: Vec<bool>,
    pub sample: Sample,
    /// One for each column, which stays empty unless the column is tallied.
    pub censuses: Vec<Census>,
    /// Which sparse indices occur.
    pub indices: Vec<bool>,
}

/// What one task found.
#[derive(Default)]
struct Part<'a> {
    labels: Vec<Field<'a>>,
    values: HashMap<(usize, Field<'a>), Occurrence>,
    clues: HashMap<usize, Clues>,
    indices: Vec<u32>,
}

impl<'a> Scan<'a> {
    pub fn new(
        layout: &'a Layout,
        label: Option<usize>,
        tallied: &[bool],
        classes: Classes<'a>,
        sample: Sample,
    ) -> Self {
        let wanted = |i: usize| tallied[i] || Some(i) == label;
        let end = (0..tallied.len()).rposition(wanted).map_or(0, |i| i + 1);
        let want = |i| if wanted(i) { Want::Text } else { Want::Skip };
        Self {
            layout,
            label,
            wants: (0..end).map(want).collect(),
            wanted: (0..end).filter(|&i| wanted(i)).collect(),
            last_only: end == tallied.len() && !tallied.contains(&true),
            classes,
            totals: Vec::new(),
            unlabelled: false,
            first_lines: Vec::new(),
            sample,
            censuses: tallied
                .iter()
                .map(|&tallied| Census {
                    counts: tallied.then(ValueCounts::default),
                    ..Census::default()
                })
                .collect(),
            indices: Vec::new(),
        }
    }

    /// Takes in a block. False once there are too many classes to go on.
    pub fn add(&mut self, block: &Block) -> Result<bool, Fault> {
        let tasks = block.spans.par_chunks(TASK_ROWS);
        let parts: Vec<_> = tasks.map(|spans| self.part(&block.bytes, spans)).collect();
        for (part, spans) in parts.into_iter().zip(block.spans.chunks(TASK_ROWS)) {
            let part = part?;
            for (label, span) in part.labels.iter().zip(spans) {
                if self.unlabelled && matches!(self.classes.id_if_any(label), Ok(None)) {
                    continue;
                }
                let class = self.classes.id(label).map_err(|fault| match self.label {
                    Some(column) => fault.column(column).line(span.line),
                    None => fault.line(span.line),
                })? as usize;
                self.sample.offer(class, span.of(&block.bytes));
                if class == self.first_lines.len() {
                    self.first_lines.push(span.line);
                    self.totals
                        .push(names_totals(self.layout, span.of(&block.bytes).text));
                    if self.classes.too_many() {
                        return Ok(false);
                    }
                }
            }
            for ((column, value), occurrence) in part.values {
                self.tally(column, value, occurrence);
            }
            for (column, clues) in &part.clues {
                self.censuses[*column].clues.merge(clues);
            }
            for index in part.indices {
                let index = index as usize;
                if index >= self.indices.len() {
                    self.indices.resize(index + 1, false);
                }
                self.indices[index] = true;
            }
        }
        Ok(true)
    }

    fn tally(&mut self, column: usize, value: Field, occurrence: Occurrence) {
        let Some(tally) = &mut self.censuses[column].counts else {
            return;
        };
        if let Some(known) = tally.get_mut(value.as_ref()) {
            known.count += occurrence.count;
        } else if tally.len() <= CATEGORIES && value.len() <= WORD_BYTES {
            tally.insert(value.into_owned(), occurrence);
        } else {
            self.censuses[column].counts = None;
        }
    }

    fn part<'b>(&self, bytes: &'b [u8], spans: &[Span]) -> Result<Part<'b>, Fault>
    where
        'a: 'b,
    {
        let mut part = Part::default();
        for span in spans {
            let text = span.of(bytes).text;
            let scanned = if self.layout.format == Format::Libsvm {
                sparse_row(text, &mut part)
            } else if let Some(Some(label)) = self.last_only.then(|| self.layout.last_cell(text)) {
                part.labels.push(label);
                Ok(())
            } else {
                self.row(text, span.line, &mut part)
            };
            scanned.map_err(|fault| fault.line(span.line))?;
        }
        for (column, value) in part.values.keys() {
            part.clues
                .entry(*column)
                .or_default()
                .add(&String::from_utf8_lossy(value));
        }
        Ok(part)
    }

    fn row<'b>(&self, text: &'b [u8], line: u64, part: &mut Part<'b>) -> Result<(), Fault>
    where
        'a: 'b,
    {
        self.layout
            .given_cells(text, &self.wants, &self.wanted, |column, value| {
                match value {
                    Value::Text(cell) if Some(column) == self.label => part.labels.push(cell),
                    Value::Text(cell) => {
                        let first = Occurrence { count: 0, line };
                        part.values.entry((column, cell)).or_insert(first).count += 1;
                    }
                    Value::Number(_) => {}
                }
                Ok(())
            })
    }
}

fn sparse_row<'b>(text: &'b [u8], part: &mut Part<'b>) -> Result<(), Fault> {
    let (label, pairs) = libsvm::split(text);
    part.labels.push(libsvm::single_label(label)?.into());
    for pair in pairs {
        let (index, _) = pair?;
        if index > SPARSE_INDEX as u64 {
            return Err(Fault::new(format!(
                "the index {index} is beyond the limit of {SPARSE_INDEX}"
            )));
        }
        part.indices.push(index as u32);
    }
    Ok(())
}
