//! Data and comparisons that the tests share.

pub mod reference;

use proptest::test_runner::{Config, RngSeed};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use twinsvm::{Dataset, Kernel, Label, Method, Model, Params, Penalties, Rows, Scale};

/// A table that a test can edit.
#[derive(Clone, Debug)]
pub struct Table {
    pub values: Vec<f64>,
    pub width: usize,
    pub labels: Vec<Label>,
    pub weights: Option<Vec<f64>>,
}

impl Table {
    pub fn new<const WIDTH: usize>(rows: &[[f64; WIDTH]], labels: &[i32]) -> Self {
        let labels = labels.iter().map(|&label| label.into()).collect();
        Self {
            values: rows.as_flattened().to_vec(),
            width: WIDTH,
            labels,
            weights: None,
        }
    }

    /// The nine rows of the worked values.
    pub fn worked() -> Self {
        let a = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.5], [3.2, 2.5]];
        let b = [[3.0, 3.0], [4.0, 3.0], [3.0, 4.0], [4.0, 5.0]];
        Self::new(&[&a[..], &b].concat(), &[1, 1, 1, 1, 1, -1, -1, -1, -1])
    }

    /// Overlapping normal clouds, with the classes in turn and columns of unlike scales.
    pub fn clouds(seed: u64, len: usize, width: usize, classes: usize) -> Self {
        let mut rng = rng(seed);
        let value = |cell: usize| {
            let (class, column) = (cell / width % classes, cell % width);
            let centre = 2.0 * ((class * (column + 1)) as f64 * 1.3).sin();
            (centre + rng.sample::<f64, _>(StandardNormal)) * (1 + column % 3) as f64 + 1.0
        };
        let labels = (0..len).map(|row| (row % classes).into()).collect();
        Self {
            values: (0..len * width).map(value).collect(),
            width,
            labels,
            weights: None,
        }
    }

    pub fn wdbc() -> Self {
        let mut table = Self {
            values: Vec::new(),
            width: 30,
            labels: Vec::new(),
            weights: None,
        };
        for line in include_str!("../../fixtures/wdbc.csv").lines().skip(1) {
            let (values, label) = line.rsplit_once(',').unwrap();
            table
                .values
                .extend(values.split(',').map(|value| value.parse::<f64>().unwrap()));
            table.labels.push(label.into());
        }
        table
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub fn rows(&self) -> Rows<'_> {
        Rows::new(&self.values, self.width).unwrap()
    }

    pub fn data(&self) -> Dataset<'_> {
        let data = Dataset::new(self.rows(), &self.labels).unwrap();
        match &self.weights {
            Some(weights) => data.with_weights(weights).unwrap(),
            None => data,
        }
    }

    pub fn pick(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let rows: Vec<usize> = rows.into_iter().collect();
        Self {
            values: rows
                .iter()
                .flat_map(|&row| self.row(row))
                .copied()
                .collect(),
            width: self.width,
            labels: rows.iter().map(|&row| self.labels[row].clone()).collect(),
            weights: self
                .weights
                .as_ref()
                .map(|weights| rows.iter().map(|&row| weights[row]).collect()),
        }
    }

    /// Both tables' rows, without weights.
    pub fn and(&self, other: &Self) -> Self {
        let (values, labels) = (
            [&self.values[..], &other.values].concat(),
            [&self.labels[..], &other.labels].concat(),
        );
        Self {
            values,
            width: self.width,
            labels,
            weights: None,
        }
    }

    pub fn weighted(&self, weight: impl Fn(usize) -> f64) -> Self {
        Self {
            weights: Some((0..self.len()).map(weight).collect()),
            ..self.clone()
        }
    }

    /// The table with `edit(row, column, value)` in each cell.
    pub fn edited(&self, edit: impl Fn(usize, usize, f64) -> f64) -> Self {
        let cells = self.values.iter().enumerate();
        Self {
            values: cells
                .map(|(cell, &value)| edit(cell / self.width, cell % self.width, value))
                .collect(),
            ..self.clone()
        }
    }

    pub fn fit(&self, params: &Params) -> Model {
        params.fit(&self.data()).unwrap()
    }
}

pub fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn linear(method: Method) -> Params {
    Params::new(method).kernel(Kernel::Linear)
}

/// The parameters of the worked values.
pub fn worked(method: Method) -> Params {
    let (c3, c4) = if method.has_ridge() {
        (0.1, 0.3)
    } else {
        (0.0, 0.0)
    };
    linear(method)
        .scale(Scale::None)
        .tolerance(1e-13)
        .with_penalties(Penalties {
            c1: 0.5,
            c2: 0.25,
            c3,
            c4,
        })
}

pub const PAPER_KERNELS: &[Kernel] = &[Kernel::Rbf, Kernel::Linear, Kernel::Poly];

/// Every method with each of the paper's kernels.
pub fn every_kind() -> impl Iterator<Item = Params> {
    let kinds = Method::ALL
        .iter()
        .flat_map(|&method| PAPER_KERNELS.iter().map(move |&kernel| (method, kernel)));
    kinds.map(|(method, kernel)| {
        Params::new(method)
            .kernel(kernel)
            .landmarks(12.into())
            .tolerance(1e-12)
            .max_passes(100_000)
    })
}

/// The relative error in the 2-norm.
pub fn error(actual: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(actual.len(), expected.len());
    let difference: f64 = actual
        .iter()
        .zip(expected)
        .map(|(a, b)| (a - b).powi(2))
        .sum();
    (difference
        / expected
            .iter()
            .map(|b| b * b)
            .sum::<f64>()
            .max(f64::MIN_POSITIVE))
    .sqrt()
}

/// How closely two fits of one problem must agree.
pub fn tolerance(params: &Params) -> f64 {
    let ridge = params.penalties().c3.min(params.penalties().c4);
    match params.method {
        Method::Twsvm => 1e-4,
        _ if params.kernel != Some(Kernel::Linear) && ridge < 1.0 / 1024.0 => 1e-4,
        _ => 1e-8,
    }
}

/// The models have the same classes, and the same scores and plane values at the probe's rows.
#[track_caller]
pub fn assert_equal(actual: &Model, expected: &Model, probe: &Table) {
    assert_eq!(actual.classes(), expected.classes());
    for read in [
        |model: &Model, rows: Rows| model.plane_values(rows),
        |model: &Model, rows: Rows| model.scores(rows),
    ] {
        let error = error(
            &read(actual, probe.rows()).unwrap(),
            &read(expected, probe.rows()).unwrap(),
        );
        assert!(
            error <= tolerance(expected.params()),
            "off by {error:e} with {:?}",
            actual.params()
        );
    }
}

/// The model equals a batch fit to `rows` on its own feature map.
#[track_caller]
pub fn assert_is_fit_of(model: &Model, rows: &Table) {
    let method = if model.params().method.has_ridge() {
        Method::Ilstsvm
    } else {
        model.params().method
    };
    let fresh = model
        .params()
        .clone()
        .method(method)
        .fit_with_map(model.feature_map(), &rows.data())
        .unwrap();
    assert_eq!(model.rows(), fresh.rows());
    assert_equal(model, &fresh, rows);
}
