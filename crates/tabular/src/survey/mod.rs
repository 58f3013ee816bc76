//! Learns the schema of a training file, and draws a sample to tune on.

mod columns;
mod label;
pub(crate) mod sample;
pub(crate) mod scan;

use twinsvm::Label;
use twinsvm::schema::{Column, Role, Schema, Vocabulary};

use self::sample::Sample;
use self::scan::Scan;
use crate::batch::Batch;
use crate::error::{Error, Fault, column_title};
use crate::format::header::is_label_name;
use crate::format::layout::{Format, Layout, Want};
use crate::infer;
use crate::infer::choices::{Choices, Use};
use crate::infer::facts::TableFacts;
use crate::read::{Encoder, Labels, no_rows};
use crate::spec::numbered;
use crate::table::Table;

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
        let pass = |scan: &mut Scan| self.passes.run(&self.layout, |block| scan.add(block));
        let surveyed = survey(pass, &self.layout, &self.head, choices);
        surveyed.map_err(|fault| self.error(fault))
    }

    /// As [`survey`](Self::survey), from only the first `rows` rows, or fewer if a pipe goes quiet
    /// after some that can be trained on. The next pass still starts at the first row, even if the
    /// table was opened to be read once.
    pub fn survey_start(&mut self, choices: &Choices, rows: usize) -> Result<Survey, Error> {
        let mut least = 1;
        loop {
            let started = self.passes.start(&self.layout, least, rows);
            let (mut start, more) = started.map_err(|fault| self.error(fault))?;
            let pass = |scan: &mut Scan| start.run(&self.layout, |block| scan.add(block));
            match survey(pass, &self.layout, &self.head, choices) {
                // So far there may be only one class.
                Err(_) if more => least += least.div_ceil(4),
                surveyed => return surveyed.map_err(|fault| self.error(fault)),
            }
        }
    }
}

/// `pass` hands every row to a scan, and may be called more than once.
pub(crate) fn survey(
    mut pass: impl FnMut(&mut Scan) -> Result<(), Fault>,
    layout: &Layout,
    head: &[u8],
    choices: &Choices,
) -> Result<Survey, Fault> {
    let uses = choices.uses(layout)?;
    let label = uses.iter().position(|&chosen| chosen == Use::Label);
    let inputs = uses.iter().filter(|chosen| chosen.is_input()).count();
    let mut wants = columns::wants(layout, head, &uses);
    let (mut scan, mut schema, mut notes) = loop {
        let tallied: Vec<bool> = wants.iter().map(|&want| want == Want::Text).collect();
        let classes = label::classes(layout, label, choices);
        let mut scan = Scan::new(
            layout,
            label,
            &tallied,
            classes,
            Sample::new(&choices.params, inputs),
        );
        scan.unlabelled = choices.unlabelled;
        pass(&mut scan)?;
        if scan.first_lines.is_empty() {
            return Err(no_rows());
        }
        let profiles = columns::profiles(layout, &scan.sample, &wants)?;
        if choices.roles.is_none() || scan.classes.too_many() {
            label::check(layout, &scan, label, choices)?;
        }
        // In a sorted file a column's words may start below the head.
        let mut complete = true;
        for (i, (want, profile)) in wants.iter_mut().zip(&profiles).enumerate() {
            if let Want::Number(_) = want {
                scan.censuses[i].clues = layout.clues.get(i).cloned().unwrap_or_default();
                if columns::needs_second_look(profile) {
                    (*want, complete) = (Want::Text, false);
                }
            }
        }
        if !complete {
            continue;
        }
        let table = TableFacts {
            names: &layout.names,
            declared: &layout.declared,
            uses: &uses,
            sample: &scan.sample.members(),
            rows: scan.sample.counts().iter().sum(),
            doubtful_line: (!layout.has_header()).then_some(layout.start.1),
            marks: layout.marks,
            conventions: layout.conventions,
            is_stream: choices.stream,
            earlier: choices.roles.as_ref().map(Schema::columns),
        };
        let (schema, notes) = match layout.format {
            Format::Libsvm => (sparse_schema(layout, &scan.indices, choices)?, Vec::new()),
            _ => infer::schema(&table, &profiles, &scan.censuses, &layout.describe())?,
        };
        break (scan, schema, notes);
    };

    if let (Some(label), None) = (label, &choices.roles) {
        label::check_gaps(layout, &scan, label, choices)?;
    }
    let named = layout.names.iter().position(|name| is_label_name(name));
    if let Some(i) = named.filter(|&i| choices.label.is_none() && uses[i].is_input()) {
        let title = column_title(i, &layout.names[i]);
        notes.push(format!(
            "{title} is not the label; if it should be, give --label"
        ));
    }
    notes.extend(label::notes(&scan));
    let mut spellings =
        Vocabulary::new(choices.roles.iter().flat_map(Schema::spellings)).map_err(Fault::new)?;
    let twins = spellings.has_twins() || choices.roles.is_none();
    for spelling in scan.classes.spellings() {
        if twins || spellings.find(spelling).is_none() {
            spellings.add_exact(spelling);
        }
    }
    schema = schema.with_spellings(spellings);
    let labels = scan
        .classes
        .spellings()
        .iter()
        .map(|spelling| schema.label(spelling));
    let mut classes: Vec<_> = labels.zip(scan.sample.counts()).collect();
    classes.sort();
    let rows = classes.iter().map(|(_, count)| count).sum();
    scan.sample
        .shrink_to(choices.params.sample_rows(schema.width()));
    let sample = encode_sample(
        &scan.sample,
        rows,
        Encoder::new(layout, head, &schema, Labels::Required, &[])?,
    )?;
    Ok(Survey {
        schema,
        rows,
        classes,
        sample,
        notes,
    })
}

fn sparse_schema(layout: &Layout, seen: &[bool], choices: &Choices) -> Result<Schema, Fault> {
    let base = match (layout.index_base, seen.first()) {
        (Some(1), Some(true)) => {
            return Err(Fault::new(
                "there is an index 0, so the indices do not start at 1",
            ));
        }
        (Some(0), _) | (_, Some(true)) => 0,
        _ => 1,
    };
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
    if drawn.len() < rows {
        let weights = batch.weights.get_or_insert_with(|| vec![1.0; drawn.len()]);
        weights
            .iter_mut()
            .zip(&drawn)
            .for_each(|(weight, row)| *weight *= row.weight);
    }
    Ok(batch)
}
