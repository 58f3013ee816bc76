//! Fitted planes and their values at rows.

use linalg_core::simd::all_finite;
use linalg_core::{parallel, products};

use crate::role::{Judge, Role};
use crate::{Error, FeatureMap, Result, Rows, Rule};

/// f(x) = w · (φ(x) − origin) + b for each plane, in the frame of a feature map.
#[derive(Clone, Debug)]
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

    /// Calls `visit(values, out)` for blocks of `rows` in parallel, where `values` has the value of
    /// each plane for each row, and `out` is the block's part of a result with `per_row` entries.
    pub(crate) fn evaluate<T: Send + Clone + Default>(
        &self,
        map: &FeatureMap,
        rows: Rows,
        per_row: usize,
        visit: impl Fn(&mut [f64], &mut [T]) + Sync + Send,
    ) -> Result<Vec<T>> {
        /// Blocks that one task takes, so that it reuses its buffers.
        const BLOCKS: usize = 8;
        map.check_width(rows)?;
        let (dim, count) = (map.dim(), self.biases.len());
        let mut out = vec![T::default(); rows.len() * per_row];
        if count == 0 {
            rows.check_finite()?;
            return Ok(out);
        }
        // A block's features stay in the second-level cache, unless many planes need longer products.
        let block = (32_768 / dim.max(count)).clamp(if count > 4 { 96 } else { 8 }, 256);
        let mapping = if map.landmarks().is_some() {
            rows.width() + 32
        } else {
            8
        };
        let cost = rows.len().saturating_mul(dim * (count + mapping));
        parallel::try_chunks(&mut out, BLOCKS * block * per_row, cost, |task, out| {
            let (mut scratch, mut features, mut values) = (Vec::new(), Vec::new(), Vec::new());
            for (index, out) in out.chunks_mut(block * per_row).enumerate() {
                let (start, len) = ((task * BLOCKS + index) * block, out.len() / per_row);
                map.features(rows.range(start..start + len), &mut scratch, &mut features);
                values.resize(len * count, 0.0);
                products(
                    Rows::packed(&features, dim),
                    Rows::packed(&self.weights, dim),
                    &mut values,
                );
                if !all_finite(&values) {
                    let row = values
                        .iter()
                        .position(|value| !value.is_finite())
                        .unwrap_or(0)
                        / count;
                    rows.check_finite()?;
                    return Err(Error::ScoreOverflow(start + row));
                }
                for values in values.chunks_exact_mut(count) {
                    values
                        .iter_mut()
                        .zip(&self.biases)
                        .for_each(|(value, bias)| *value += bias);
                }
                visit(&mut values, out);
            }
            Ok(())
        })?;
        Ok(out)
    }

    /// Calls `write(distances, scores, out)` for each row.
    pub(crate) fn judge<T: Send + Clone + Default>(
        &self,
        map: &FeatureMap,
        (roles, classes): (&[Role], usize),
        rows: Rows,
        per_row: usize,
        write: impl Fn(&[f64], &[f64], &mut [T]) + Sync + Send,
    ) -> Result<Vec<T>> {
        self.evaluate(map, rows, per_row, |values, out| {
            let mut judge = Judge::new(roles, classes);
            for (values, out) in values
                .chunks_exact_mut(roles.len())
                .zip(out.chunks_exact_mut(per_row))
            {
                let scores = judge.scores(self.norms.as_deref(), values);
                write(values, scores, out);
            }
        })
    }
}
