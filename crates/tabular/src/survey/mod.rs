//! Learns the schema of a training file, and draws a sample to tune on.

pub(crate) mod choices;
mod infer;
mod label;
mod profile;
mod sample;
mod scan;

use rayon::prelude::*;
use twinsvm::Label;
use twinsvm::schema::{Column, Role, Schema};

use self::choices::{Choices, Use, numbered};
use self::infer::ColumnFacts;
use self::profile::Profile;
use self::sample::Sample;
use self::scan::Scan;
use crate::batch::Batch;
use crate::error::{Error, Fault, column_title};
use crate::format::header::is_label_name;
use crate::format::layout::{Declared, Format, Layout, Value, Want};
use crate::input::fields::Kind;
use crate::input::records::Spans;
use crate::limits::FEATURES;
use crate::read::{Encoder, Labels, no_rows};
use crate::table::{Passes, Table};

/// What the first pass over a training file found.
#[derive(Clone, Debug)]
pub struct Survey {
    /// How to encode this file and later ones.
    pub schema: Schema,
    /// Rows in the file.
    pub rows: usize,
    /// The classes in sorted order, and the rows of each.
    pub classes: Vec<(Label, usize)>,
    /// A random sample of each class, weighted to stand for the file. A small file is there whole.
    pub sample: Batch,
    /// What was decided without being asked, in sentences for the user.
    pub notes: Vec<String>,
}

impl Table {
    /// Finds the columns' roles, their categories and fill values, and the classes.
    ///
    /// Numbers are parsed only in the sample, so a bad one may go unnoticed until [`Table::read`].
    pub fn survey(&mut self, choices: &Choices) -> Result<Survey, Error> {
        let surveyed = survey(&mut self.passes, &self.layout, &self.head, choices);
        surveyed.map_err(|fault| self.error(fault))
    }
}

fn survey(
    passes: &mut Passes,
    layout: &Layout,
    head: &[u8],
    choices: &Choices,
) -> Result<Survey, Fault> {
    let uses = choices.uses(layout)?;
    let label = uses.iter().position(|&chosen| chosen == Use::Label);
    let inputs: Vec<bool> = uses.iter().map(|chosen| chosen.is_input()).collect();
    let mut tallied = may_be_text(layout, head, &uses, &inputs);
    let (mut scan, profiles) = loop {
        // Some columns may yet be left out, and narrower rows have a larger sample.
        let sample = Sample::new(
            &choices.params,
            inputs.iter().filter(|&&input| input).count() / 2,
        );
        let mut scan = Scan::new(layout, label, &tallied, sample);
        passes.run(layout, |block| scan.add(block))?;
        if scan.first_lines.is_empty() {
            return Err(no_rows());
        }
        let mut profiles = Vec::new();
        if layout.format != Format::Libsvm {
            profiles = Profile::of_columns(layout, &scan.sample.rows(), &inputs)?;
        }
        let declared = label.is_some_and(|i| matches!(layout.declared[i], Declared::Nominal(_)));
        if choices.roles.is_none() || scan.classes.too_many() {
            label::check(layout, &scan, label, choices.label.is_some() || declared)?;
        }
        // In a sorted file a column's words may start below the head. They need a second look.
        let mut complete = true;
        for (i, profile) in profiles.iter().enumerate() {
            if inputs[i] && !tallied[i] && (profile.word_count() > 1 || profile.present() == 0) {
                (tallied[i], complete) = (true, false);
            }
        }
        if complete {
            break (scan, profiles);
        }
    };

    let mut notes = Vec::new();
    let mut schema = match layout.format {
        Format::Libsvm => sparse_schema(&scan.indices, choices)?,
        _ => table_schema(layout, &scan, &uses, &profiles, &mut notes)?,
    };
    drop(profiles);
    if schema.width() > FEATURES {
        let width = schema.width();
        return Err(Fault::new(format!(
            "{width} features are beyond the limit of {FEATURES}"
        )));
    }
    let named = layout.names.iter().position(|name| is_label_name(name));
    if let Some(i) = named.filter(|&i| choices.label.is_none() && inputs[i]) {
        let title = column_title(i, &layout.names[i]);
        notes.push(format!(
            "{title} is not the label; if it should be, give --label"
        ));
    }
    notes.extend(label::notes(&scan));
    for spelling in choices.roles.iter().flat_map(Schema::spellings) {
        schema.add_spelling(spelling);
    }
    let mut classes = Vec::new();
    for (spelling, count) in scan.classes.spellings().iter().zip(scan.sample.counts()) {
        schema.add_spelling(spelling);
        classes.push((schema.label(spelling), count));
    }
    classes.sort();
    let rows = classes.iter().map(|(_, count)| count).sum();
    scan.sample
        .shrink_to(choices.params.sample_rows(schema.width()));
    let sample = encode_sample(
        &scan.sample,
        rows,
        Encoder::new(layout, head, &schema, Labels::Required)?,
    )?;
    Ok(Survey {
        schema,
        rows,
        classes,
        sample,
        notes,
    })
}

/// The input columns that the first rows do not show to be plainly numeric.
fn may_be_text(layout: &Layout, head: &[u8], uses: &[Use], inputs: &[bool]) -> Vec<bool> {
    let (mut numbers, mut words) = (vec![false; uses.len()], vec![false; uses.len()]);
    let wants = vec![Want::Number; uses.len()];
    let spans = Spans::new(head, false, layout.framing);
    for span in spans.take(if uses.is_empty() { 0 } else { usize::MAX }) {
        // The pass reports a bad row, in its turn.
        let _ = layout.cells(span.of(head).text, &wants, |column, value| {
            let kind = match value {
                Value::Number(number) => Kind::Number(number),
                Value::Text(cell) => Kind::of(&cell),
            };
            numbers[column] |= kind.number().is_some();
            words[column] |= kind == Kind::Word;
            Ok(())
        });
    }
    let settled =
        |i: usize| uses[i] == Use::Text || matches!(layout.declared[i], Declared::Nominal(_));
    let doubtful = |i: usize| inputs[i] && (settled(i) || words[i] || !numbers[i]);
    (0..uses.len()).map(doubtful).collect()
}

fn table_schema(
    layout: &Layout,
    scan: &Scan,
    uses: &[Use],
    profiles: &[Profile],
    notes: &mut Vec<String>,
) -> Result<Schema, Fault> {
    let (sample, rows) = (scan.sample.rows(), scan.sample.counts().iter().sum());
    let has_header = layout.has_header();
    let alone = uses.iter().filter(|chosen| chosen.is_input()).count() == 1;
    let judge = |position: usize| {
        let facts = ColumnFacts {
            position,
            name: &layout.names[position],
            has_header,
            first_line: layout.start.1,
            alone,
            chosen: uses[position],
            declared: &layout.declared[position],
            profile: &profiles[position],
            tally: scan.tallies[position].as_ref(),
            sample: &sample,
            rows,
        };
        facts.decision().map_err(|fault| fault.column(position))
    };
    let decisions: Vec<_> = (0..uses.len()).into_par_iter().map(judge).collect();
    let mut columns = Vec::new();
    for (i, (decision, name)) in decisions.into_iter().zip(&layout.names).enumerate() {
        let (role, note) = decision?;
        notes.extend(note.map(|note| format!("{} {note}", column_title(i, name))));
        columns.push(Column::new(name, role));
    }
    if !columns.iter().any(Column::is_feature) {
        return Err(Fault::new(match notes.last() {
            Some(note) => format!("no feature is left ({note}); --keep uses such a column"),
            None => format!(
                "there is no column to learn from besides the label (read as {})",
                layout.describe()
            ),
        }));
    }
    Schema::new(columns).map_err(Fault::new)
}

fn sparse_schema(seen: &[bool], choices: &Choices) -> Result<Schema, Fault> {
    let base = usize::from(seen.first() != Some(&true));
    let mut used = seen.to_vec();
    for spec in &choices.ignore {
        let problem = || Fault::new(format!("{spec:?} is not an index or a range of indices"));
        let (first, last) = numbered(spec).ok_or_else(problem)?;
        let end = last.saturating_add(1).min(used.len());
        used[first.min(end)..end].fill(false);
    }
    if !used.contains(&true) {
        return Err(Fault::new("no row has a feature"));
    }
    let role = |&used: &bool| match used {
        true => Role::Number { fill: Some(0.0) },
        false => Role::Ignored,
    };
    let roles = used[base..].iter().map(role).chain([Role::Label]);
    let schema = Schema::new(roles.map(|role| Column::new("", role)).collect());
    Ok(schema.map_err(Fault::new)?.with_sparse_base(base as u32))
}

fn encode_sample(sample: &Sample, rows: usize, mut encoder: Encoder) -> Result<Batch, Fault> {
    let drawn = sample.rows();
    encoder.append(&drawn.iter().map(|row| row.record).collect::<Vec<_>>())?;
    let mut batch = encoder.into_batch();
    batch.weights = (drawn.len() < rows).then(|| drawn.iter().map(|row| row.weight).collect());
    Ok(batch)
}
