//! `twinsvm stream`

use std::collections::HashSet;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;
use tabular::{Batch, Choices, Follower, Start, Table};
use twinsvm::schema::Schema;
use twinsvm::{Label, Model, Params};

use super::update::remember_spellings;
use crate::describe::{label_json, reading_notes};
use crate::options::{ColumnOptions, ModelOptions};
use crate::progress::Bar;
use crate::store::{self, Claim};
use crate::terminal::{counted, percent, print, printable, tell};

/// The most rows whose answers are printed together.
const SLICE_ROWS: usize = 1000;
/// A slow pipe gets a checkpoint with its first row after this long.
const CHECKPOINT_TIME: Duration = Duration::from_secs(30);
/// The answer while no row has been learned.
const NO_ANSWER: &str = "?";

type Resumed = (Model, Schema);

#[derive(Clone, Copy)]
enum Window {
    Rows(usize),
    Auto,
}

fn window(text: &str) -> Result<Window, &'static str> {
    match text {
        "auto" => Ok(Window::Auto),
        _ => text
            .parse()
            .map(Window::Rows)
            .or(Err("give a number of rows, or auto")),
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  twinsvm stream events.csv --window auto -o events.model
  tail -n +1 -f events.csv | twinsvm stream - -o events.model")]
pub struct Stream {
    /// The rows, in order; one without a label is only predicted
    data: PathBuf,
    /// Where to save the model; if it exists, its stream goes on
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Remember only the latest rows, or choose the memory as the data drifts [default: every row]
    #[arg(long, value_name = "N|auto", value_parser = window)]
    window: Option<Window>,
    /// Save the model and show the running accuracy after this many labelled rows
    #[arg(long, value_name = "ROWS", default_value = "10000")]
    checkpoint: NonZero<usize>,
    /// Print only the final report, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    columns: ColumnOptions,
}

impl Stream {
    pub fn run(self) -> Result<()> {
        if let Some(output) = &self.output {
            store::check_distinct(output, &self.data)?;
        }
        let claim = self.output.as_deref().map(Claim::new).transpose()?;
        let (mut table, params, resumed) = self.open()?;
        let (model, schema) = resumed.unzip();
        let choices = Choices {
            unlabelled: true,
            stream: true,
            ..self.columns.choices(&params)
        };
        let start = match &schema {
            Some(schema) => Start::Model(schema),
            None if self.data.is_file() => Start::File(&choices),
            None => Start::Pipe(&choices),
        };
        let name = table.name().to_owned();
        let mut run = Run {
            options: &self,
            name: &name,
            notes: Vec::new(),
            told: HashSet::new(),
            params,
            claim,
            model,
            all: Score::default(),
            latest: Score::default(),
            unsaved: 0,
            saved: Instant::now(),
        };
        let reading = table.follow(start, &mut run);
        if let Some((model, (_, reading))) = run.model.as_mut().zip(reading.as_ref().ok()) {
            remember_spellings(model, reading)?;
        }
        // Rows that have been answered are kept, however the stream ends.
        run.save()?;
        let (schema, reading) = reading.inspect_err(|_| {
            if let Some((path, model)) = self.output.as_ref().zip(run.model.as_ref()) {
                tell(
                    "note",
                    &format!("{} holds {}", path.display(), counted(model.rows(), "row")),
                );
            }
        })?;

        let model = run
            .model
            .with_context(|| format!("{name}: no row has a label"))?;
        let notes = reading_notes(&reading, &schema);
        if self.json {
            let classes: Vec<_> = model.classes().iter().map(label_json).collect();
            let report = json!({
                "read": reading.rows, "tested": run.all.tested, "accuracy": run.all.accuracy(),
                "rows": model.rows(), "classes": classes, "notes": notes,
            });
            return print(&format!("{report:#}\n"));
        }
        notes.iter().for_each(|note| tell("note", note));
        tell("accuracy", &run.all.to_string());
        Ok(())
    }

    /// The table, the parameters, and the model that goes on with its schema, if there is one.
    fn open(&self) -> Result<(Table, Params, Option<Resumed>)> {
        let (bar, header) = (Bar::new(), &self.columns.header);
        // The answers scrolling by show the progress.
        bar.hide();
        let has_model = |path: &&PathBuf| {
            path.metadata()
                .is_ok_and(|file| file.is_file() && file.len() > 0)
        };
        if let Some(path) = self.output.as_ref().filter(has_model) {
            let (model, schema) = store::load_for_change(path)?;
            let params = self.over(model.params().clone())?;
            ensure!(
                params == *model.params(),
                "{} goes on with the options that it started with; leave out the others, or choose a new model file",
                path.display()
            );
            (self.columns.choices(&params).check_against(&schema)).map_err(anyhow::Error::msg)?;
            tell(
                "note",
                &format!(
                    "going on from {}, which holds {}",
                    path.display(),
                    counted(model.rows(), "row")
                ),
            );
            let table = header.open(&self.data, Some(&schema), &bar)?;
            return Ok((table, params, Some((model, schema))));
        }
        let params = self.over(Params::default())?;
        let table = header.open_as(&self.data, None, !self.data.is_file(), &bar)?;
        Ok((table, params, None))
    }

    /// `params`, with whatever was given in place of its own.
    fn over(&self, mut params: Params) -> Result<Params> {
        match self.window {
            Some(Window::Rows(rows)) => (params.window, params.auto_window) = (Some(rows), false),
            Some(Window::Auto) => (params.window, params.auto_window) = (None, true),
            None => {}
        }
        self.model.over(params)
    }
}

/// Labelled rows that were predicted before they were learned.
#[derive(Clone, Copy, Default)]
struct Score {
    tested: u64,
    right: u64,
}

impl Score {
    fn accuracy(self) -> Option<f64> {
        (self.tested > 0).then(|| self.right as f64 / self.tested as f64)
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.accuracy() {
            Some(share) => write!(f, "{} of {}", percent(share), counted(self.tested, "row")),
            None => f.write_str("no row was tested"),
        }
    }
}

struct Run<'a> {
    options: &'a Stream,
    name: &'a str,
    /// Those of the latest survey, and all that have been told.
    notes: Vec<String>,
    told: HashSet<String>,
    params: Params,
    claim: Option<Claim>,
    /// Absent until a row has a label.
    model: Option<Model>,
    all: Score,
    /// Since the last checkpoint.
    latest: Score,
    unsaved: usize,
    saved: Instant,
}

impl Follower for Run<'_> {
    type Error = anyhow::Error;

    fn model(&mut self) -> &mut Option<Model> {
        &mut self.model
    }

    fn note(&mut self, notes: &[String]) {
        // The first rows of a pipe say little, so only a lost column cannot wait for a checkpoint.
        let is_file = self.options.data.is_file();
        self.notes = notes.to_vec();
        self.tell_notes(|note| is_file || note.contains(" left out: "));
    }

    fn relearn(&mut self, schema: &Schema, rows: &Batch) -> Result<()> {
        let rows = rows.labelled();
        if rows.is_empty() {
            return Ok(());
        }
        let data = rows.dataset_among(self.model.as_ref().map_or(&[], Model::classes))?;
        match &mut self.model {
            Some(model) => model.learn(&data)?,
            None => self.model = Some(self.params.start_stream(&data.with_schema(schema)?)?),
        }
        Ok(())
    }

    /// Answers a batch in slices that all have labels or all lack them, and stop at checkpoints.
    fn take(&mut self, schema: &Schema, batch: &Batch) -> Result<()> {
        let name = self.name;
        let (every, mut start) = (self.options.checkpoint.get(), 0);
        while start < batch.len() {
            let labelled = batch.label(start).is_some();
            let alike =
                (start..batch.len()).take_while(|&row| batch.label(row).is_some() == labelled);
            let len = alike.take(SLICE_ROWS.min(every - self.unsaved)).count();
            let slice = batch.slice(start..start + len);
            let answers = if labelled {
                self.test_then_train(schema, &slice)
            } else {
                self.predict(&slice)
            };
            let line = slice.line(0).unwrap_or_default();
            self.print(
                schema,
                &answers.with_context(|| format!("{name}, in the rows from line {line}"))?,
            )?;
            if self.unsaved == every || (self.unsaved > 0 && self.saved.elapsed() > CHECKPOINT_TIME)
            {
                self.save()?;
                tell(
                    "so far",
                    &format!("{}; lately {}", self.all, std::mem::take(&mut self.latest)),
                );
            }
            start += len;
        }
        Ok(())
    }
}

impl Run<'_> {
    fn predict(&self, rows: &Batch) -> Result<Vec<Option<Label>>> {
        Ok(match &self.model {
            Some(model) => model
                .predict(rows.rows()?)?
                .into_iter()
                .cloned()
                .map(Some)
                .collect(),
            None => vec![None; rows.len()],
        })
    }

    fn test_then_train(&mut self, schema: &Schema, rows: &Batch) -> Result<Vec<Option<Label>>> {
        let data = rows.dataset_among(self.model.as_ref().map_or(&[], Model::classes))?;
        let answers = match &mut self.model {
            Some(model) => model
                .predict_then_learn(&data)?
                .into_iter()
                .map(Some)
                .collect(),
            None => {
                let (model, answers) = self
                    .params
                    .predict_then_learn(&data.clone().with_schema(schema)?)?;
                self.model = Some(model);
                answers
            }
        };
        for (row, answer) in answers.iter().enumerate() {
            for score in [&mut self.all, &mut self.latest] {
                score.tested += u64::from(answer.is_some());
                score.right += u64::from(answer.as_ref() == Some(data.label(row)));
            }
        }
        self.unsaved += rows.len();
        Ok(answers)
    }

    fn print(&self, schema: &Schema, answers: &[Option<Label>]) -> Result<()> {
        if self.options.json {
            return Ok(());
        }
        let word = |answer: &Option<Label>| match answer {
            Some(label) => printable(&schema.spell(label)) + "\n",
            None => format!("{NO_ANSWER}\n"),
        };
        print(&answers.iter().map(word).collect::<String>())
    }

    fn tell_notes(&mut self, is_due: impl Fn(&str) -> bool) {
        for note in &self.notes {
            if is_due(note) && self.told.insert(note.clone()) {
                tell("note", note);
            }
        }
    }

    fn save(&mut self) -> Result<()> {
        self.tell_notes(|_| true);
        if let Some((claim, model)) = self.claim.as_ref().zip(self.model.as_ref()) {
            claim.save(model)?;
        }
        (self.unsaved, self.saved) = (0, Instant::now());
        Ok(())
    }
}
