//! Better geometries, as a pilot's gradients suggest them.

use faer::{Mat, MatRef, Side};
use linalg_core::{Rows, Spread, dense, products};

use super::geometry::Geometry;
use super::pilot::{Pilot, Slope};
use super::warp::Warp;

/// Rows that show which way a pilot's margin changes.
const MARGIN_ROWS: usize = 3072;
/// Columns are idle if so many of them together make no more than this share of the changes.
const LEAST_IDLE: usize = 5;
const IDLE_SHARE: f64 = 0.02;
/// The length of a step of descent, in the logarithm of a scale and of a rise.
const SCALE_STEP: f64 = 0.2;
const RISE_STEP: f64 = 0.18;

impl Pilot<'_> {
    fn margin_gradients(&self) -> Vec<f64> {
        self.gradients(Slope::Margin, self.examples.rows.len().min(MARGIN_ROWS))
    }

    /// Stretches each column by the root mean square of the margin's slope along it, as Recursive
    /// Feature Machines do. The columns must not be mixed yet.
    pub fn weighed_columns(&self) -> Geometry {
        let (width, gradients) = (self.geometry().width(), self.margin_gradients());
        let size = |column: usize| {
            gradients[column..]
                .iter()
                .step_by(width)
                .map(|slope| slope * slope)
                .sum::<f64>()
                .sqrt()
        };
        self.geometry().sized(&Vec::from_iter((0..width).map(size)))
    }

    /// Stretches each column by how far its product with some column, or that of their squares,
    /// differs between the classes. That finds two columns which matter only together.
    pub fn paired_columns(&self) -> Geometry {
        let (columns, examples) = (self.geometry().width(), self.examples);
        let spread_of = |values: &[f64], width| Spread::of_rows(Rows::packed(values, width), None);
        let Ok(Spread { mean, .. }) = spread_of(&self.placed, columns) else {
            return self.geometry().clone();
        };
        let (rows, width) = (self.placed.chunks_exact(columns), 2 * columns);
        let powers =
            Vec::from_iter(rows.flat_map(|row| centred(row, &mean).flat_map(|x| [x, x * x])));
        let Ok(spread) = spread_of(&powers, width) else {
            return self.geometry().clone();
        };
        let mut members = vec![(0.0, Vec::new()); examples.class_count];
        let rows = powers.chunks_exact(width).zip(examples.weights);
        for ((row, weight), &class) in rows.zip(examples.classes) {
            let (total, values) = &mut members[class as usize];
            *total += weight;
            let scaled = |(x, scatter): (f64, &f64)| x * (weight / scatter.max(1e-100)).sqrt();
            values.extend(centred(row, &spread.mean).zip(&spread.scatter).map(scaled));
        }
        members.retain(|(total, _)| *total > 0.0);
        let total: f64 = members.iter().map(|(total, _)| total).sum();
        let (mut sums, mut squares) = (Mat::zeros(width, width), Mat::<f64>::zeros(width, width));
        for (weight, values) in &members {
            let mut own = Mat::zeros(width, width);
            let rows = MatRef::from_column_major_slice(values, width, values.len() / width);
            dense::add_gram(own.as_mut(), rows);
            squares += Mat::from_fn(width, width, |i, j| own[(i, j)].powi(2) / weight);
            sums += own;
        }
        let between = |pair: (usize, usize)| squares[pair] - sums[pair].powi(2) / total;
        let size = |i: usize| {
            let pairs = (0..width).map(|j| between((i.max(j), i.min(j))));
            pairs.fold(0.0, f64::max).sqrt()
        };
        let sizes = (0..columns).map(|column| size(2 * column).max(size(2 * column + 1)));
        self.geometry().sized(&Vec::from_iter(sizes))
    }

    /// Shrinks to next to nothing the columns that together make a negligible share of the margin's
    /// changes, if there are any. The pilot barely feels them, but a narrow kernel would.
    pub fn without_idle_columns(&self) -> Option<Geometry> {
        let (width, gradients) = (self.geometry().width(), self.margin_gradients());
        let scatter = Spread::of_rows(Rows::packed(&self.placed, width), None)
            .ok()?
            .scatter;
        let effect = |column: usize| {
            scatter[column]
                * gradients[column..]
                    .iter()
                    .step_by(width)
                    .map(|slope| slope * slope)
                    .sum::<f64>()
        };
        let mut effects: Vec<(f64, usize)> =
            (0..width).map(|column| (effect(column), column)).collect();
        effects.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut spare, mut factors) = (
            IDLE_SHARE * effects.iter().map(|each| each.0).sum::<f64>(),
            vec![1.0; width],
        );
        for (effect, column) in effects.into_iter().filter(|each| each.0 > 0.0) {
            spare -= effect;
            if spare > 0.0 {
                factors[column] = 1e-3;
            }
        }
        let idle = factors.iter().filter(|factor| **factor < 1.0).count();
        (idle >= LEAST_IDLE).then(|| self.geometry().stretched(|column| factors[column]))
    }

    /// Mixes the columns by the root of the mean outer product of the margin's gradients.
    pub fn mixed_columns(&self) -> Geometry {
        let (width, gradients) = (self.geometry().width(), self.margin_gradients());
        let mut outer = Mat::zeros(width, width);
        dense::add_gram(
            outer.as_mut(),
            MatRef::from_column_major_slice(&gradients, width, gradients.len() / width),
        );
        // A little more on the diagonal keeps the directions that few rows showed.
        (0..width).for_each(|column| outer[(column, column)] *= 1.1);
        let root = outer.self_adjoint_eigen(Side::Lower).ok().map(|eigen| {
            let (vectors, values) = (eigen.U(), eigen.S().column_vector());
            let half = Mat::from_fn(width, width, |i, j| {
                vectors[(i, j)] * (values[j] / values[width - 1]).max(1e-6).sqrt()
            });
            half * vectors.transpose()
        });
        self.geometry()
            .mixed_by(root.unwrap_or_else(|| Mat::identity(width, width)))
    }
}

impl Geometry {
    /// The columns stretched by these sizes. None is lost altogether, so a later step can bring it
    /// back.
    fn sized(&self, sizes: &[f64]) -> Self {
        let least = 1e-3 * sizes.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        self.stretched(|column| (sizes[column] / least).max(1.0))
    }

    /// The geometry with `matrix` applied to its placed rows.
    fn mixed_by(&self, matrix: Mat<f64>) -> Self {
        let width = self.width();
        let mix = match &self.mix {
            Some(mix) => matrix * MatRef::from_row_major_slice(mix, width, width),
            None => matrix,
        };
        Self::of(
            self.warps.clone(),
            Some(
                (0..width * width)
                    .map(|cell| mix[(cell / width, cell % width)])
                    .collect(),
            ),
            self.shape(),
        )
    }
}

/// Gradient descent on the pilot's objective, in the logarithm of each column's scale and of each
/// rise between its knots. Steps are normalised as Adam's are.
#[derive(Default)]
pub struct Descent {
    steps: i32,
    /// The running mean and mean square of each slope.
    history: Vec<(f64, f64)>,
}

impl Descent {
    /// The next geometry.
    pub fn step(&mut self, pilot: &Pilot) -> Geometry {
        let (geometry, rows) = (pilot.geometry(), pilot.examples.rows);
        let width = geometry.width();
        let mut gradients = pilot.gradients(Slope::Objective, rows.len());
        keep_spread(&mut gradients, &pilot.placed, width);
        if let Some(mix) = &geometry.mix {
            let placed = std::mem::replace(&mut gradients, vec![0.0; rows.len() * width]);
            products(
                Rows::packed(&placed, width),
                Rows::column_major(mix, width).expect("it is square"),
                &mut gradients,
            );
        }
        self.steps += 1;
        let mut slot = 0..;
        let mut factor = |slope: f64| self.normalised(slot.next().unwrap_or(0), slope);
        let slopes = geometry
            .ramps
            .slopes(rows.row_major(&mut Vec::new()), &gradients);
        let warp = |(warp, slopes): (&Warp, Vec<f64>)| {
            let (total, values) = (slopes.iter().sum::<f64>(), warp.values());
            let scale = (-SCALE_STEP * factor(total)).exp();
            let mut value = scale * values[0];
            let later = values.windows(2).zip(&slopes).map(|(pair, slope)| {
                value += (pair[1] - pair[0])
                    * scale
                    * (-RISE_STEP * factor(slope - total / slopes.len() as f64)).exp();
                value
            });
            warp.with_values([scale * values[0]].into_iter().chain(later))
        };
        Geometry::of(
            geometry.warps.iter().zip(slopes).map(warp).collect(),
            geometry.mix.clone(),
            geometry.shape(),
        )
    }

    fn normalised(&mut self, slot: usize, slope: f64) -> f64 {
        const DECAYS: [f64; 2] = [0.6, 0.9];
        self.history
            .resize(self.history.len().max(slot + 1), (0.0, 0.0));
        let (mean, square) = &mut self.history[slot];
        *mean += (1.0 - DECAYS[0]) * (slope - *mean);
        *square += (1.0 - DECAYS[1]) * (slope * slope - *square);
        let [first, second] = DECAYS.map(|decay| 1.0 - decay.powi(self.steps));
        *mean / first / ((*square / second).sqrt() + 1e-9)
    }
}

/// Removes the part of the gradients that would only spread all rows out. On its own rows a fit
/// always gains by that, so the spread is left to held-out rows.
fn keep_spread(gradients: &mut [f64], placed: &[f64], width: usize) {
    let Ok(spread) = Spread::of_rows(Rows::packed(placed, width), None) else {
        return;
    };
    let centred = |row| centred(row, &spread.mean);
    let rows = gradients
        .chunks_exact(width)
        .zip(placed.chunks_exact(width));
    let along: f64 = rows
        .map(|(gradient, row)| {
            centred(row)
                .zip(gradient)
                .map(|(x, slope)| x * slope)
                .sum::<f64>()
        })
        .sum();
    let share = along / spread.scatter.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    for (gradient, row) in gradients
        .chunks_exact_mut(width)
        .zip(placed.chunks_exact(width))
    {
        gradient
            .iter_mut()
            .zip(centred(row))
            .for_each(|(slope, x)| *slope -= share * x);
    }
}

fn centred<'a>(row: &'a [f64], mean: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    row.iter().zip(mean).map(|(x, mean)| x - mean)
}
