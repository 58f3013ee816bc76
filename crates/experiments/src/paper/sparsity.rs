//! Figure 2: how few landmarks a Gaussian model needs as its training set grows.

use serde::Serialize;
use twinsvm::{Dataset, Kernel, Model};

use crate::chart::{Axis, Figure, GREY, Mark, Panel, Series, colour};
use crate::protocol::{Folds, Recipe, accuracy, stratified_sample};
use crate::stats::mean;
use crate::table::Table;
use crate::text::{count, percent};
use crate::{Contender, Error, Progress, Watcher};

const DATASETS: [&str; 2] = ["Spambase", "MAGIC"];
const SIZES: [usize; 6] = [200, 400, 800, 1600, 3200, 6400];
const LANDMARKS: [usize; 8] = [12, 25, 50, 100, 200, 400, 800, 1600];
/// The landmarks of the search that chooses parameters, once for each data set.
const SEARCH_LANDMARKS: usize = 100;
/// The fewest landmarks whose validation accuracy is this near the best are chosen.
const TOLERANCE: f64 = 0.005;

#[derive(Serialize)]
pub(super) struct Curve {
    pub dataset: &'static str,
    pub points: Vec<Point>,
}

/// The choice at one training size. Accuracies are on test rows, which had no part in it.
#[derive(Serialize)]
pub(super) struct Point {
    pub rows: usize,
    pub landmarks: usize,
    pub sparsity: f64,
    pub accuracy: f64,
    pub most_landmarks: usize,
    pub accuracy_with_most: f64,
    /// For each test row, the chosen model's hit less that of the model with the most landmarks.
    #[serde(skip)]
    pub gains: Vec<f64>,
}

pub(super) fn measure(seed: u64, watcher: Watcher) -> Result<Vec<Curve>, Error> {
    DATASETS
        .iter()
        .map(|dataset| curve(dataset, seed, watcher))
        .collect()
}

fn curve(dataset: &'static str, seed: u64, watcher: Watcher) -> Result<Curve, Error> {
    let stage = &format!("Figure 2: {dataset}");
    let data = super::dataset(dataset)?;
    let fold_of = data.stratified_folds(5, seed);
    let part = |folds: std::ops::Range<usize>| -> Vec<usize> {
        (0..data.len())
            .filter(|&row| folds.contains(&fold_of[row]))
            .collect()
    };
    let (validation, test, pool) = (
        data.select(&part(0..1)),
        data.select(&part(1..2)),
        part(2..5),
    );

    // The batch solve gives SMI-ILSTSVM's model.
    let recipe = |landmarks| Recipe {
        contender: Contender::Ilstsvm,
        kernel: Kernel::Rbf,
        landmark_cap: Some(landmarks),
        seed,
    };
    let whole = data.select(&pool);
    let folds = Folds::new(&whole, 1.0, seed);
    let sizes = SIZES.into_iter().filter(|&size| size < pool.len());
    let sizes: Vec<usize> = sizes.chain([pool.len()]).collect();
    let mut step = Progress::begin(stage, folds.count() + sizes.len(), watcher);
    let chosen = recipe(SEARCH_LANDMARKS).search(&folds.for_search(), &mut step)?;

    let mut points = Vec::new();
    for &size in &sizes {
        let share = size as f64 / pool.len() as f64;
        let train = data.select(&stratified_sample(&data, &pool, share, seed));
        let counts = LANDMARKS.into_iter().filter(|&landmarks| landmarks <= size);
        let fit = |landmarks| Ok((landmarks, recipe(landmarks).fit(chosen, &train)?));
        let models: Vec<(usize, Model)> = counts.map(fit).collect::<Result<_, Error>>()?;
        points.push(choose(train.len(), &models, &validation, &test)?);
        step();
    }
    Ok(Curve { dataset, points })
}

fn choose(
    rows: usize,
    models: &[(usize, Model)],
    validation: &Dataset,
    test: &Dataset,
) -> Result<Point, Error> {
    let scores = models.iter().map(|(_, model)| accuracy(model, validation));
    let scores: Vec<f64> = scores.collect::<Result<_, _>>()?;
    let best = scores.iter().copied().fold(0.0, f64::max);
    let fewest = scores
        .iter()
        .take_while(|&&score| score < best - TOLERANCE)
        .count();
    let ((landmarks, sparse), (most_landmarks, dense)) =
        (&models[fewest], &models[models.len() - 1]);
    let (sparse, dense) = (hits(sparse, test)?, hits(dense, test)?);
    Ok(Point {
        rows,
        landmarks: *landmarks,
        sparsity: 1.0 - *landmarks as f64 / rows as f64,
        accuracy: mean(&sparse),
        most_landmarks: *most_landmarks,
        accuracy_with_most: mean(&dense),
        gains: sparse
            .iter()
            .zip(&dense)
            .map(|(sparse, dense)| sparse - dense)
            .collect(),
    })
}

impl Curve {
    /// The point with all the training rows.
    pub fn largest(&self) -> &Point {
        &self.points[self.points.len() - 1]
    }
}

pub(super) fn figure(curves: &[Curve]) -> Figure {
    let lines = |mark, value: fn(&Point) -> f64| {
        curves.iter().enumerate().map(move |(index, curve)| {
            let points = curve
                .points
                .iter()
                .map(|point| (point.rows as f64, 100.0 * value(point)));
            Series::new(mark, colour(index), points)
        })
    };
    let panel = |title: &str, subtitle: &str, series: Vec<Series>, also: &[f64]| {
        let points = || series.iter().flat_map(|series| &series.points);
        Panel {
            title: title.to_owned(),
            subtitle: subtitle.to_owned(),
            x: Axis::logarithmic("training rows", points().map(|point| point.0), |rows| {
                count(rows as usize)
            }),
            y: Axis::linear(
                "",
                points().map(|point| point.1).chain(also.iter().copied()),
            ),
            series,
        }
    };
    let sparsity = lines(Mark::LineAndDots, |point| point.sparsity);
    let accuracy = lines(Mark::Dashes, |point| point.accuracy_with_most)
        .chain(lines(Mark::LineAndDots, |point| point.accuracy));
    let keys = curves.iter().enumerate();
    let keys = keys.map(|(index, curve)| (Mark::Line, colour(index), curve.dataset.to_owned()));
    let most = format!(
        "with every row as a landmark, up to {}",
        count(LANDMARKS[LANDMARKS.len() - 1])
    );
    Figure {
        panels: vec![
            panel(
                "Sparsity level (%)",
                "1 − landmarks / rows",
                sparsity.collect(),
                &[0.0, 100.0],
            ),
            panel(
                "Test accuracy (%)",
                "with the chosen landmarks",
                accuracy.collect(),
                &[],
            ),
        ],
        columns: 2,
        panel_size: (560, 400),
        legend: keys.chain([(Mark::Dashes, GREY, most)]).collect(),
    }
}

pub(super) fn table(curves: &[Curve]) -> Table {
    let header = [
        "Data set",
        "Training rows",
        "Landmarks",
        "Sparsity (%)",
        "Accuracy (%)",
        "Most landmarks",
        "Their accuracy (%)",
    ];
    let mut table = Table::new("Sparsity at the largest training size", header);
    for curve in curves {
        let point = curve.largest();
        table.push([
            curve.dataset.to_owned(),
            count(point.rows),
            count(point.landmarks),
            percent(point.sparsity),
            percent(point.accuracy),
            count(point.most_landmarks),
            percent(point.accuracy_with_most),
        ]);
    }
    table.note = "The fewest landmarks whose validation accuracy is within half a point of the \
                  best. Accuracies are on separate test rows."
        .to_owned();
    table
}

/// 1 for each row that the model gets right, and 0 for the others.
fn hits(model: &Model, test: &Dataset) -> Result<Vec<f64>, twinsvm::Error> {
    let truth = (0..test.len()).map(|row| test.label(row));
    let pairs = model.predict(test.rows())?.into_iter().zip(truth);
    Ok(pairs
        .map(|(found, truth)| f64::from(found == truth))
        .collect())
}
