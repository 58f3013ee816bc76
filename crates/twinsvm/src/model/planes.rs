//! Fitted planes and their values at rows.

use linalg_core::simd::{LINE, all_finite};
use linalg_core::{parallel, products, vectorised};

use crate::{Error, FeatureMap, Result, Rows, Rule};

/// f(x) = w · (φ(x) − origin) + b for each plane, in the frame of a feature map.
#[derive(Clone, Debug, Default)]
pub(crate) struct Planes {
    /// Every w, one after another.
    pub weights: Vec<f64>,
    pub biases: Vec<f64>,
    /// Every ‖w‖, under the distance rule.
    pub norms: Option<Vec<f64>>,
}

impl Planes {
    /// Collects planes [w; b].
    pub(crate) fn new<'p>(
        planes: impl IntoIterator<Item = &'p [f64]>,
        map: &FeatureMap,
        rule: Rule,
    ) -> Result<Self> {
        let (mut weights, mut biases) = (Vec::new(), Vec::new());
        for plane in planes {
            weights.extend_from_slice(&plane[..map.dim()]);
            biases.push(plane[map.dim()]);
        }
        if !(all_finite(&weights) && all_finite(&biases)) {
            return Err(linalg_core::Error::NotPositiveDefinite.into());
        }
        let mut planes = Self {
            weights,
            biases,
            norms: None,
        };
        planes.set_rule(map, rule);
        Ok(planes)
    }

    pub(crate) fn set_rule(&mut self, map: &FeatureMap, rule: Rule) {
        self.norms =
            (rule == Rule::Distance).then(|| map.norms(Rows::packed(&self.weights, map.dim())));
    }

    /// One plane as [w; b].
    pub(crate) fn get(&self, index: usize) -> Vec<f64> {
        let dim = self.weights.len() / self.biases.len();
        [&self.weights[index * dim..][..dim], &[self.biases[index]]].concat()
    }

    /// Calls `visit(values, out)` for blocks of `rows` in parallel, where `values` has each plane's
    /// values in turn, and `out` is the block's part of a result with `per_row` entries a row.
    /// Each task gets its own `visit` from `visitor`.
    pub(crate) fn evaluate<T: Send + Clone + Default, V: FnMut(&mut [f64], &mut [T])>(
        &self,
        map: &FeatureMap,
        rows: Rows,
        per_row: usize,
        visitor: impl Fn() -> V + Sync + Send,
    ) -> Result<Vec<T>> {
        map.check_width(rows)?;
        let (dim, count) = (map.dim(), self.biases.len());
        let mut out = vec![T::default(); rows.len() * per_row];
        if count == 0 {
            rows.check_finite()?;
            return Ok(out);
        }
        // A block's features stay in the second-level cache, unless many planes need longer products.
        let block = (32_768 / dim.max(count)).clamp(if count > 4 { 96 } else { 8 }, 256);
        let block = block.next_multiple_of(LINE);
        let mapping = if map.landmarks().is_some() {
            rows.width() + 32
        } else {
            8
        };
        let row_cost = dim * (count + mapping);
        // A task takes several blocks, so that it reuses its buffers.
        let blocks = ((1 << 22) / (block * row_cost)).clamp(4, 64);
        let cost = rows.len().saturating_mul(row_cost);
        parallel::try_chunks(&mut out, blocks * block * per_row, cost, |task, out| {
            let (mut scratch, mut features, mut values) = (Vec::new(), Vec::new(), Vec::new());
            let mut visit = visitor();
            for (index, out) in out.chunks_mut(block * per_row).enumerate() {
                let (start, len) = ((task * blocks + index) * block, out.len() / per_row);
                let block =
                    map.features(rows.range(start..start + len), &mut scratch, &mut features);
                values.resize(len * count, 0.0);
                products(Rows::packed(&self.weights, dim), block, &mut values);
                self.add_biases(&mut values, len);
                if !all_finite(&values) {
                    rows.check_finite()?;
                    let overflows = |row: &usize| {
                        values[*row..]
                            .iter()
                            .step_by(len)
                            .any(|value| !value.is_finite())
                    };
                    return Err(Error::ScoreOverflow(
                        start + (0..len).find(overflows).unwrap_or(0),
                    ));
                }
                visit(&mut values, out);
            }
            Ok(())
        })?;
        Ok(out)
    }

    fn add_biases(&self, values: &mut [f64], len: usize) {
        vectorised!(
            |_| for (values, &bias) in values.chunks_exact_mut(len).zip(&self.biases) {
                values.iter_mut().for_each(|value| *value += bias);
            }
        );
    }
}

/// Writes a block that is laid out plane by plane, or class by class, to `out` row by row.
pub(crate) fn by_row<T: Copy>(block: &[T], per_row: usize, out: &mut [T]) {
    for (position, values) in block.chunks_exact(block.len() / per_row).enumerate() {
        for (row, value) in out.chunks_exact_mut(per_row).zip(values) {
            row[position] = *value;
        }
    }
}
