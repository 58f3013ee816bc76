//! From an open file to a model: what `train` does once and `cv` does for each fold.

use anyhow::{Result, anyhow};
use tabular::{Choices, Labels, Reading, Survey, Table};
use twinsvm::schema::Schema;
use twinsvm::{
    Accumulator, Error, FeatureMap, Kernel, Landmarks, Method, Metric, Model, NumericalError,
    Params, Search, Tuned,
};

use crate::describe::column_name;
use crate::progress::Bar;

/// A file of up to this many numbers is tuned on whole, exactly as the library would do it.
const SMALL_FILE_VALUES: usize = 2 << 20;

pub struct Fitted {
    pub model: Model,
    pub reading: Reading,
    pub tuned: Option<Tuned>,
    pub notes: Vec<String>,
}

/// Learns the schema, tunes what `params` leaves open, and fits.
pub fn afresh(
    table: &mut Table,
    choices: &Choices,
    params: &Params,
    metric: Option<Metric>,
    bar: &Bar,
) -> Result<Fitted> {
    let survey = table.survey(choices)?;
    let schema = survey.schema.clone();
    surveyed(table, survey, params, metric, bar).map_err(|error| {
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
            Some(position) if params.kernel != Kernel::Poly => anyhow!(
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
    metric: Option<Metric>,
    bar: &Bar,
) -> Result<Fitted> {
    let Survey {
        schema,
        rows,
        sample,
        notes,
        ..
    } = survey;
    let full_kernel = params.kernel != Kernel::Linear && params.landmarks == Landmarks::All;
    let small = rows.saturating_mul(schema.width()) <= SMALL_FILE_VALUES;
    let whole = (small || full_kernel || !params.method.is_incremental())
        .then(|| table.load(&schema, Labels::Required));
    let whole = whole.transpose()?;

    let callback = bar.callback();
    let data = whole
        .as_ref()
        .map_or(&sample, |(all, _)| all)
        .dataset()?
        .with_progress(&callback);
    let search = metric
        .into_iter()
        .fold(Search::new(params.clone()), Search::metric);
    let tuned = needs_tuning(params)
        .then(|| search.tune(&data))
        .transpose()?;
    let params = tuned.as_ref().map_or(params, |tuned| &tuned.params);

    let (mut model, reading) = match &whole {
        Some((_, reading)) => (params.fit(&data)?, reading.clone()),
        None => {
            // Summed in one piece, a linear model can take its scaler from every row.
            let needs_map = params.kernel != Kernel::Linear || params.method == Method::SmiIlstsvm;
            let map = needs_map.then(|| params.feature_map(&data)).transpose()?;
            drop(data);
            drop(sample);
            stream(table, &schema, params, map.as_ref(), &[])?
        }
    };
    model.set_schema(schema)?;
    Ok(Fitted {
        model,
        reading,
        tuned,
        notes,
    })
}

/// With every number given, the user wants that very model, and the rule keeps its default.
fn needs_tuning(params: &Params) -> bool {
    let ridges = params.c3.and(params.c4).is_some() || !params.method.has_ridge();
    let gamma = params.gamma.is_some() || params.kernel == Kernel::Linear;
    !(params.c1.and(params.c2).is_some() && ridges && gamma)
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
        stream(table, schema, params, Some(map), known)?
    } else {
        let (all, reading) = table.load(schema, Labels::Required)?;
        let callback = bar.callback();
        (
            params.fit_with_map(map, &all.dataset_among(known)?.with_progress(&callback))?,
            reading,
        )
    };
    remember(&mut model, pattern.schema(), &reading.spellings)?;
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

/// Fits in one pass, holding a batch of rows at a time.
fn stream(
    table: &mut Table,
    schema: &Schema,
    params: &Params,
    map: Option<&FeatureMap>,
    known: &[twinsvm::Label],
) -> Result<(Model, Reading)> {
    if let (Method::SmiIlstsvm, Some(map)) = (params.method, map) {
        batch_for_updates(table, map);
        let mut model: Option<Model> = None;
        let reading = table.read(schema, Labels::Required, |batch| {
            let data = batch.dataset_among(known)?;
            match &mut model {
                Some(model) => model.learn_by_rows(&data)?,
                None => model = Some(params.fit_with_map(map, &data)?),
            }
            anyhow::Ok(())
        })?;
        return Ok((model.ok_or(Error::Empty)?, reading));
    }
    let mut sum = Accumulator::new(params, map)?;
    let reading = table.read(schema, Labels::Required, |batch| {
        anyhow::Ok(sum.push(&batch.dataset_among(known)?)?)
    })?;
    Ok((sum.finish()?, reading))
}
