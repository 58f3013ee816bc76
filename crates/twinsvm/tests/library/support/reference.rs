//! The methods straight from their definitions: explicit rows, scalar kernels and QR, with none of
//! the library's moments.

use faer::Mat;
use faer::linalg::solvers::SolveLstsq;
use twinsvm::{Kernel, Method, Model, Plane, Scale};

use super::Table;

/// The problem of one plane.
pub struct Problem {
    /// [φ(x); 1] for every row of the table.
    pub rows: Vec<Vec<f64>>,
    /// Each row's weight, class weight included. 0 for a class that takes no part.
    pub weights: Vec<f64>,
    pub is_own: Vec<bool>,
    pub classes: Vec<usize>,
    pub c: f64,
    pub target: f64,
    /// Rows whose squared values are the ridge or its floor.
    pub penalty: Vec<Vec<f64>>,
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn mean_and_variance(values: impl Iterator<Item = f64> + Clone, weights: &[f64]) -> (f64, f64) {
    let total: f64 = weights.iter().sum();
    let mean = values
        .clone()
        .zip(weights)
        .map(|(value, weight)| weight * value)
        .sum::<f64>()
        / total;
    (
        mean,
        values
            .zip(weights)
            .map(|(value, weight)| weight * (value - mean).powi(2))
            .sum::<f64>()
            / total,
    )
}

/// [φ(x); 1] for each of `rows`, with the scaler of `table` and the model's landmarks.
pub fn features(model: &Model, table: &Table, rows: twinsvm::Rows) -> Vec<Vec<f64>> {
    let params = model.params();
    let weights: Vec<f64> = (0..table.len()).map(|row| table.weight(row)).collect();
    let statistics = |column| match params.scale {
        Scale::Standard => {
            mean_and_variance((0..table.len()).map(|row| table.row(row)[column]), &weights)
        }
        _ => (0.0, 1.0),
    };
    let statistics: Vec<_> = (0..table.width).map(statistics).collect();
    let scaled = |rows: twinsvm::Rows| -> Vec<Vec<f64>> {
        let cell = |row, column: usize| {
            (rows.get(row, column) - statistics[column].0) / statistics[column].1.sqrt()
        };
        (0..rows.len())
            .map(|row| (0..rows.width()).map(|column| cell(row, column)).collect())
            .collect()
    };
    let landmarks = model
        .feature_map()
        .landmarks()
        .map(scaled)
        .unwrap_or_default();
    let kernel = |x: &[f64], z: &[f64]| match params.kernel.unwrap_or_default() {
        Kernel::Poly => {
            (params.gamma.unwrap() * dot(x, z) + params.coef0).powi(params.degree as i32)
        }
        _ => (-params.gamma.unwrap() * x.iter().zip(z).map(|(x, z)| (x - z).powi(2)).sum::<f64>())
            .exp(),
    };
    let map = |x: Vec<f64>| {
        let mut s = if landmarks.is_empty() {
            x
        } else {
            landmarks.iter().map(|z| kernel(&x, z)).collect()
        };
        s.push(1.0);
        s
    };
    scaled(rows).into_iter().map(map).collect()
}

impl Problem {
    pub fn new(model: &Model, table: &Table, plane: &Plane) -> Self {
        let (params, rows) = (model.params(), features(model, table, table.rows()));
        let first = plane
            .against
            .as_ref()
            .is_none_or(|against| *against < plane.class);
        let p = params.penalties();
        let (c, ridge, target) = if first {
            (p.c1, p.c3, -1.0)
        } else {
            (p.c2, p.c4, 1.0)
        };
        let classes: Vec<usize> = table.data().ids().iter().map(|&id| id as usize).collect();
        let mut totals = vec![0.0; model.classes().len()];
        (0..table.len()).for_each(|row| totals[classes[row]] += table.weight(row));
        let weight = |row: usize| {
            let label = &table.labels[row];
            let takes_part = *label == plane.class
                || plane
                    .against
                    .as_ref()
                    .is_none_or(|against| against == label);
            let share = totals.iter().sum::<f64>() / totals.len() as f64 / totals[classes[row]];
            f64::from(takes_part)
                * table.weight(row)
                * if params.balanced.unwrap() { share } else { 1.0 }
        };
        let weights: Vec<f64> = (0..table.len()).map(weight).collect();
        let (size, total) = (rows[0].len(), weights.iter().sum::<f64>());
        let statistics: Vec<_> = (0..size)
            .map(|column| mean_and_variance(rows.iter().map(|s| s[column]), &weights))
            .collect();
        let penalty_row = |column: usize| {
            let (mean, variance) = statistics[column];
            let mut row = vec![0.0; size];
            if ridge > 0.0 {
                row[column] = ridge.sqrt();
            } else if params.kernel != Some(Kernel::Linear) {
                row[column] = (1e-6 * total * (variance + mean * mean)).sqrt();
            } else if column + 1 < size {
                row[column] = (1e-10 * total * variance).sqrt();
            } else {
                row = statistics
                    .iter()
                    .map(|(mean, _)| (1e-10 * total).sqrt() * mean)
                    .collect();
            }
            row
        };
        let is_own = table
            .labels
            .iter()
            .map(|label| *label == plane.class)
            .collect();
        Self {
            penalty: (0..size).map(penalty_row).collect(),
            rows,
            weights,
            is_own,
            classes,
            c,
            target,
        }
    }

    /// The rows and targets of the least-squares problem, with each row's weight times its `trust`.
    pub fn stacked(&self, trust: &[f64]) -> (Vec<Vec<f64>>, Vec<f64>) {
        let weighted = (0..self.rows.len()).map(|row| {
            let (factor, target) = if self.is_own[row] {
                (1.0, 0.0)
            } else {
                (self.c, self.target)
            };
            let root = (factor * trust[row] * self.weights[row]).sqrt();
            (
                self.rows[row].iter().map(|value| root * value).collect(),
                root * target,
            )
        });
        weighted
            .chain(self.penalty.iter().map(|row| (row.clone(), 0.0)))
            .unzip()
    }

    /// The plane's value at each row.
    pub fn values(&self, plane: &[f64]) -> Vec<f64> {
        self.rows.iter().map(|s| dot(s, plane)).collect()
    }

    /// The plane of a least-squares method. WLSTSVM's rows must have no weights of their own.
    pub fn solve(&self, method: Method) -> Vec<f64> {
        let solve = |trust: &[f64]| {
            let (rows, targets) = self.stacked(trust);
            least_squares(&rows, &targets)
        };
        let plane = solve(&vec![1.0; self.rows.len()]);
        if method != Method::Wlstsvm {
            return plane;
        }
        let errors = self.values(&plane);
        let trust = |row: usize| {
            let peers = (0..errors.len())
                .filter(|&peer| self.classes[peer] == self.classes[row])
                .map(|peer| errors[peer]);
            let centre = median(peers.clone().collect());
            let mad = median(peers.map(|error| (error - centre).abs()).collect());
            ((3.0 - (errors[row] - centre).abs() / (1.4826 * mad)) / 0.5).clamp(1e-4, 1.0)
        };
        solve(&(0..errors.len()).map(trust).collect::<Vec<_>>())
    }
}

pub fn least_squares(rows: &[Vec<f64>], targets: &[f64]) -> Vec<f64> {
    let matrix = Mat::from_fn(rows.len(), rows[0].len(), |row, column| rows[row][column]);
    let solution = matrix
        .qr()
        .solve_lstsq(Mat::from_fn(targets.len(), 1, |row, _| targets[row]));
    solution.col(0).iter().copied().collect()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// The model's values of one plane at each row of the table.
pub fn fitted_values(model: &Model, table: &Table, plane: usize) -> Vec<f64> {
    let values = model.plane_values(table.rows()).unwrap();
    values
        .iter()
        .skip(plane)
        .step_by(values.len() / table.len())
        .copied()
        .collect()
}
