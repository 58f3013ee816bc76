//! Where rows lie for the learned kernel: each column is warped, and then the columns are mixed.

use linalg_core::simd::all_finite;
use linalg_core::{Rows, Spread, parallel, products};

use super::points::BLOCK;
use super::ramps::Ramps;
use super::warp::Warp;
use crate::Error;

/// How the kernel falls with the distance d between placed rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// (1 + d) e⁻ᵈ of the straight distance, which suits smooth boundaries in any direction.
    Round,
    /// e⁻ᵈ of the city-block distance. That is a product over the columns, and suits rules.
    Boxy,
}

/// The learned metric, and the shape of the kernel in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Geometry {
    pub(super) warps: Vec<Warp>,
    /// Row by row, what each placed column takes of the warped ones. Absent, it is the identity.
    pub(super) mix: Option<Vec<f64>>,
    pub(super) ramps: Ramps,
    shape: Shape,
}

impl Geometry {
    /// Checks stored parts.
    pub fn new(warps: Vec<Warp>, mix: Option<Vec<f64>>, shape: Shape) -> Result<Self, Error> {
        let sound = !warps.is_empty()
            && mix
                .as_ref()
                .is_none_or(|mix| mix.len() == warps.len().pow(2) && all_finite(mix));
        sound
            .then(|| Self::of(warps, mix, shape))
            .ok_or(Error::Landmarks)
    }

    pub(super) fn of(warps: Vec<Warp>, mix: Option<Vec<f64>>, shape: Shape) -> Self {
        Self {
            ramps: Ramps::new(&warps),
            warps,
            mix,
            shape,
        }
    }

    /// The start of learning, from the columns alone. Each is multiplied by its entry in `units`.
    pub fn of_rows(rows: Rows, units: &[f64]) -> Self {
        let warp =
            |column: usize| Warp::of_column((0..rows.len()).map(|row| rows.get(row, column)));
        let warps = parallel::map(rows.width(), 1000 * rows.len() * rows.width(), warp);
        Self::of(warps, None, Shape::Round).stretched(|column| units[column])
    }

    /// The scale of each column.
    pub fn warps(&self) -> &[Warp] {
        &self.warps
    }

    /// The square matrix that mixes the warped columns, if any does.
    pub fn mix(&self) -> Option<&[f64]> {
        self.mix.as_deref()
    }

    /// The kernel's shape.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The boxy geometry whose columns are stretched by the root of what this one has done to those
    /// of `start`. Idle columns stay small, yet a rule can still turn on a minor one.
    #[must_use]
    pub fn boxy_from(&self, start: &Self) -> Self {
        let stretch = |column: usize| {
            let [now, before] = [self, start].map(|geometry| {
                let values = geometry.warps[column].values();
                values[values.len() - 1] - values[0]
            });
            if before > 0.0 {
                (now / before).sqrt()
            } else {
                1.0
            }
        };
        Self {
            shape: Shape::Boxy,
            ..start.stretched(stretch)
        }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.warps.len()
    }

    /// Every distance times `factor`.
    #[must_use]
    pub fn scaled(&self, factor: f64) -> Self {
        self.stretched(|_| factor)
    }

    /// The mean of geometries that have the same knots and have taken the same kinds of step.
    pub fn mean(all: &[&Self]) -> Self {
        let mean = |part: &dyn Fn(&Self) -> f64| {
            all.iter().map(|each| part(each)).sum::<f64>() / all.len() as f64
        };
        let warp = |(column, warp): (usize, &Warp)| {
            warp.with_values(
                (0..warp.knots().len()).map(|knot| mean(&|each| each.warps[column].values()[knot])),
            )
        };
        let entry = |index: usize| mean(&|each| each.mix.as_ref().map_or(0.0, |mix| mix[index]));
        Self::of(
            all[0].warps.iter().enumerate().map(warp).collect(),
            all[0]
                .mix
                .as_ref()
                .map(|mix| (0..mix.len()).map(entry).collect()),
            all[0].shape,
        )
    }

    pub(super) fn stretched(&self, factor: impl Fn(usize) -> f64) -> Self {
        let stretch = |(column, warp): (usize, &Warp)| {
            warp.with_values(warp.values().iter().map(|value| value * factor(column)))
        };
        Self::of(
            self.warps.iter().enumerate().map(stretch).collect(),
            self.mix.clone(),
            self.shape,
        )
    }

    /// Places row-major `rows` in `out`. A row that is not finite is not finite there.
    pub(super) fn place_block(&self, rows: &[f64], out: &mut [f64]) {
        let Some(mix) = &self.mix else {
            return self.ramps.apply(rows, out);
        };
        let mut warped = vec![0.0; rows.len()];
        self.ramps.apply(rows, &mut warped);
        products(
            Rows::packed(&warped, self.width()),
            Rows::packed(mix, self.width()),
            out,
        );
    }

    /// The placed rows, one after another.
    pub(super) fn place(&self, rows: Rows) -> Vec<f64> {
        let (width, mut out) = (self.width(), vec![0.0; rows.len() * self.width()]);
        let placed = parallel::try_chunks(
            &mut out,
            BLOCK * width,
            100 * rows.len() * width,
            |block, out| {
                let block = rows.range(block * BLOCK..block * BLOCK + out.len() / width);
                self.place_block(block.row_major(&mut Vec::new()), out);
                Ok::<_, std::convert::Infallible>(())
            },
        );
        let Ok(()) = placed;
        out
    }

    /// The geometry in which `rows` lie `spread` apart, and those rows. In each column they
    /// differ by the root mean square.
    pub(super) fn spread_to(&self, spread: f64, rows: Rows) -> (Self, Vec<f64>) {
        let mut placed = self.place(rows);
        let scatter = Spread::of_rows(Rows::packed(&placed, self.width()), None)
            .map_or(Vec::new(), |all| all.scatter);
        let squares = scatter
            .iter()
            .map(|scatter| 2.0 * scatter / rows.len() as f64);
        let distance = match self.shape {
            Shape::Round => squares.sum::<f64>().sqrt(),
            Shape::Boxy => squares.map(f64::sqrt).sum(),
        };
        let factor = Some(spread / distance)
            .filter(|factor| factor.is_normal())
            .unwrap_or(1.0);
        placed.iter_mut().for_each(|value| *value *= factor);
        (self.scaled(factor), placed)
    }
}
