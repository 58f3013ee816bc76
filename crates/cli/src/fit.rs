//! From an open file to a model: what `train` does once and `cv` does for each fold.

use anyhow::{Result, anyhow};
use tabular::{Batch, Choices, Labels, Reading, Survey, Table};
use twinsvm::schema::Schema;
use twinsvm::{
    Accumulator, Dataset, Error, FeatureMap, Kernel, Model, NumericalError, Params, Tuned, Visit,
};

use crate::describe::column_name;
use crate::options::GoalOptions;
use crate::progress::Bar;
use crate::splits::Keys;

pub struct Fitted {
    pub model: Model,
    pub reading: Reading,
    pub tuned: Option<Tuned>,
    pub notes: Vec<String>,
}

/// What a search is asked for, beyond the parameters.
#[derive(Clone, Copy)]
pub struct Tuning<'a> {
    pub goal: &'a GoalOptions,
    pub keys: Option<&'a Keys>,
}

/// Learns the schema, tunes what the parameters leave open, and fits.
pub fn afresh(table: &mut Table, choices: &Choices, tuning: Tuning, bar: &Bar) -> Result<Fitted> {
    let survey = table.survey(choices)?;
    let schema = survey.schema.clone();
    surveyed(table, survey, &choices.params, tuning, bar).map_err(|error| {
        let Some(Error::Numerical(NumericalError::OutOfRange { column })) = error.downcast_ref()
        else {
            return error;
        };
        let holds = |&position: &usize| {
            schema
                .place(position)
                .is_some_and(|place| place.contains(column))
        };
        match (0..schema.columns().len()).find(holds) {
            Some(position) if choices.params.kernel != Some(Kernel::Poly) => anyhow!(
                "{}: the values of {} are too large or too small to square; rescale them",
                table.name(),
                column_name(&schema, position)
            ),
            _ => error,
        }
    })
}

fn surveyed(
    table: &mut Table,
    survey: Survey,
    params: &Params,
    tuning: Tuning,
    bar: &Bar,
) -> Result<Fitted> {
    let Survey {
        schema,
        rows,
        classes,
        sample,
        notes,
    } = survey;
    let classes: Vec<_> = classes.into_iter().map(|(class, _)| class).collect();
    let search = tuning.goal.search(params, &classes, &schema)?;
    let splits = |rows: &Batch, data: &Dataset| tuning.keys?.for_search(rows, data);
    search.check_rows(rows, sample.rows()?, classes.len())?;
    let callback = bar.callback();
    let (tuned, mut reading);
    let model = if sample.rows()?.stays_sparse() || search.holds_all(rows, schema.width()) {
        let all;
        (all, reading) = table.load(&schema, Labels::Required)?;
        let data = all
            .dataset()?
            .with_schema(&schema)?
            .with_progress(&callback);
        tuned = search.tune_with_splits(&data, splits(&all, &data).as_deref())?;
        tuned.fit(&data)?
    } else {
        let data = sample
            .dataset()?
            .with_schema(&schema)?
            .with_progress(&callback);
        tuned =
            search.tune_on_sample_with_splits(&data, rows, splits(&sample, &data).as_deref())?;
        drop(data);
        drop(sample);
        reading = Reading::default();
        tuned.fit_in_passes(Some(&schema), |visit| {
            pass(table, &schema, &[], visit).map(|read| reading = read)
        })?
    };
    Ok(Fitted {
        model,
        reading,
        tuned: search.has_work().then_some(tuned),
        notes,
    })
}

/// Fits on the schema and feature map of `pattern`, so that the two models can merge.
pub fn like(
    table: &mut Table,
    pattern: &Model,
    schema: &Schema,
    params: &Params,
    bar: &Bar,
) -> Result<Fitted> {
    let (map, known) = (pattern.feature_map(), pattern.classes());
    let (mut model, reading) = if params.method.is_incremental() {
        let mut sum = Accumulator::new(params, Some(map))?.with_schema(pattern.schema());
        let reading = pass(table, schema, known, &mut |data| sum.push(data))?;
        (sum.finish()?, reading)
    } else {
        let (all, reading) = table.load(schema, Labels::Required)?;
        let callback = bar.callback();
        (
            params.fit_with_map(map, &all.dataset_among(known)?.with_progress(&callback))?,
            reading,
        )
    };
    let own = model.schema().or(pattern.schema()).cloned();
    remember(&mut model, own.as_ref(), &reading.spellings)?;
    Ok(Fitted {
        model,
        reading,
        tuned: None,
        notes: Vec::new(),
    })
}

/// Gives the model a schema, if there is one, that also knows how new classes are written.
pub fn remember(model: &mut Model, schema: Option<&Schema>, spellings: &[String]) -> Result<()> {
    if let Some(mut schema) = schema.cloned() {
        spellings
            .iter()
            .for_each(|spelling| schema.add_spelling(spelling));
        model.set_schema(schema)?;
    }
    Ok(())
}

/// A model solves again after each batch that it learns, so wide rows need long batches.
pub fn batch_for_updates(table: &mut Table, map: &FeatureMap) {
    table.batch_at_least(2 * map.dim());
}

/// Hands over the rows a batch at a time.
fn pass(
    table: &mut Table,
    schema: &Schema,
    known: &[twinsvm::Label],
    visit: &mut Visit,
) -> Result<Reading> {
    table.read(schema, Labels::Required, |batch| {
        anyhow::Ok(visit(&batch.dataset_among(known)?)?)
    })
}
