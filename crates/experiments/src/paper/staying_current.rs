//! What it costs to have an up-to-date model after every new row.

use std::time::Instant;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use serde::Serialize;
use twinsvm::{Kernel, Landmarks, Method, Params};

use crate::chart::{Axis, Figure, Mark, Panel, Series, colour};
use crate::protocol::{kernel_name, median_seconds, on_one_thread};
use crate::stats::median;
use crate::table::Table;
use crate::text::{count, significant};
use crate::{Error, Progress, Watcher};

const SETTINGS: [(&str, Kernel); 2] = [("Spambase", Kernel::Linear), ("MAGIC", Kernel::Rbf)];
const SIZES: [usize; 7] = [250, 500, 1000, 2000, 4000, 8000, 16_000];
const LANDMARKS: usize = 200;
/// The rows that arrive one by one at each size.
const ARRIVALS: usize = 256;
const REFITS: usize = 5;

#[derive(Serialize)]
pub(super) struct Curve {
    pub setting: String,
    pub points: Vec<Point>,
}

/// Seconds for each new row, on one thread, once `rows` have been seen.
#[derive(Serialize)]
pub(super) struct Point {
    pub rows: usize,
    pub update_seconds: f64,
    pub refit_seconds: f64,
}

pub(super) fn measure(seed: u64, watcher: Watcher) -> Result<Vec<Curve>, Error> {
    let mut step = Progress::begin("Staying current", SETTINGS.len(), watcher);
    let curve = |(name, kernel)| on_one_thread(|| curve(name, kernel, seed)).inspect(|_| step());
    SETTINGS.into_iter().map(curve).collect()
}

fn curve(name: &str, kernel: Kernel, seed: u64) -> Result<Curve, Error> {
    let data = super::dataset(name)?;
    let mut order: Vec<usize> = (0..data.len()).collect();
    order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
    let params = |method| {
        Params::new(method)
            .kernel(kernel)
            .landmarks(Landmarks::Count(LANDMARKS))
            .seed(seed)
    };

    let mut points = Vec::new();
    for rows in SIZES
        .into_iter()
        .filter(|rows| rows + ARRIVALS <= data.len())
    {
        let seen = data.select(&order[..rows]);
        let mut model = params(Method::SmiIlstsvm).fit(&seen)?;
        let arrivals: Vec<_> = order[rows..][..ARRIVALS]
            .iter()
            .map(|&row| data.select(&[row]))
            .collect();
        // A mean, so that the occasional check of precision counts. Predicting each row keeps the
        // model from putting off any work.
        let start = Instant::now();
        for row in &arrivals {
            model.predict_then_learn(row)?;
        }
        let update_seconds = start.elapsed().as_secs_f64() / ARRIVALS as f64;

        let refit =
            |_| median_seconds(|| params(Method::Ilstsvm).fit(&seen)).map(|(_, seconds)| seconds);
        let refits: Vec<f64> = (0..REFITS).map(refit).collect::<Result<_, _>>()?;
        points.push(Point {
            rows,
            update_seconds,
            refit_seconds: median(&refits),
        });
    }
    let size = match kernel {
        Kernel::Linear => format!("{} features", data.rows().width()),
        _ => format!("{LANDMARKS} landmarks"),
    };
    Ok(Curve {
        setting: format!("{} on {name}, {size}", kernel_name(kernel)),
        points,
    })
}

impl Curve {
    pub fn largest(&self) -> &Point {
        &self.points[self.points.len() - 1]
    }
}

impl Point {
    pub fn speed_up(&self) -> f64 {
        self.refit_seconds / self.update_seconds
    }
}

pub(super) fn figure(curves: &[Curve]) -> Figure {
    let every_point = curves.iter().flat_map(|curve| &curve.points);
    let times = every_point.flat_map(|point| [point.update_seconds, point.refit_seconds]);
    let y = Axis::logarithmic("time for each new row", times, |seconds| match seconds {
        ..0.999e-3 => format!("{} µs", significant(1.000001e6 * seconds, 1)),
        _ => format!("{:.0} ms", 1e3 * seconds),
    });
    let panel = |curve: &Curve| {
        let line = |index, seconds: fn(&Point) -> f64| {
            let points = curve
                .points
                .iter()
                .map(|point| (point.rows as f64, seconds(point)));
            Series::new(Mark::LineAndDots, colour(index), points)
        };
        let (rows, last) = (
            curve.points.iter().map(|point| point.rows as f64),
            curve.largest(),
        );
        Panel {
            title: curve.setting.clone(),
            subtitle: format!(
                "{}× faster at {} rows",
                count(last.speed_up().round() as usize),
                count(last.rows)
            ),
            x: Axis::logarithmic("rows seen", rows, |rows| count(rows as usize)),
            y: y.clone(),
            series: vec![
                line(1, |point| point.refit_seconds),
                line(0, |point| point.update_seconds),
            ],
        }
    };
    Figure {
        panels: curves.iter().map(panel).collect(),
        columns: 2,
        panel_size: (560, 400),
        legend: vec![
            (Mark::Line, colour(1), "refit batch ILSTSVM".to_owned()),
            (
                Mark::Line,
                colour(0),
                "SMI-ILSTSVM: predict the row, then learn it".to_owned(),
            ),
        ],
    }
}

pub(super) fn table(curves: &[Curve]) -> Table {
    let header = [
        "Model",
        "Rows seen",
        "SMI-ILSTSVM (µs)",
        "Refit (µs)",
        "Ratio",
    ];
    let mut table = Table::new("Staying current: time for each new row", header);
    for curve in curves {
        for point in [&curve.points[0], curve.largest()] {
            let numbers = [
                1e6 * point.update_seconds,
                1e6 * point.refit_seconds,
                point.speed_up(),
            ];
            let numbers = numbers.map(|number| {
                if number < 100.0 {
                    significant(number, 3)
                } else {
                    count(number.round() as usize)
                }
            });
            table.push(
                [curve.setting.clone(), count(point.rows)]
                    .into_iter()
                    .chain(numbers),
            );
        }
    }
    table.note = format!(
        "On one thread. SMI-ILSTSVM predicts and then learns one row a call (the mean of \
         {ARRIVALS}). A refit is batch ILSTSVM on all the rows seen (the median of {REFITS})."
    );
    table
}
