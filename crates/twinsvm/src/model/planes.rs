//! Fitted planes and their values at rows.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use linalg_core::simd::{LINE, all_finite, axpy};
use linalg_core::{RowMap, parallel, products, vectorised};

use super::sparse::ByColumn;
use crate::{Error, FeatureMap, Multiclass, OwnedRows, Params, Result, Rows, Rule};

/// f(x) = w · (φ(x) − origin) + b for each plane, in the frame of a feature map, cell after cell.
#[derive(Clone, Debug, Default)]
pub(crate) struct Planes {
    /// Every w, one after another.
    pub weights: Vec<f64>,
    pub biases: Vec<f64>,
    /// Every plane's weights on the map's straight features. Empty if no plane is straight.
    pub straight: Vec<f64>,
    /// Every ‖w‖, under the distance rule.
    pub norms: Option<Vec<f64>>,
    /// The weights again, once sparse rows have needed them.
    pub by_column: OnceLock<Arc<ByColumn>>,
}

impl Planes {
    /// Collects the planes of [`Solution`](crate::solve::Solution)s.
    pub(crate) fn new<'p>(
        planes: impl IntoIterator<Item = &'p [f64]>,
        map: &FeatureMap,
        params: &Params,
    ) -> Result<Self> {
        let planes: Vec<_> = planes.into_iter().collect();
        let (mut weights, mut biases) = (Vec::with_capacity(planes.len() * map.dim()), Vec::new());
        let longest = planes.iter().map(|plane| plane.len()).max().unwrap_or(0);
        let (each, mut straight) = (longest.saturating_sub(map.dim() + 1), Vec::new());
        for plane in planes {
            weights.extend_from_slice(&plane[..map.dim()]);
            biases.push(plane[map.dim()]);
            straight.extend_from_slice(&plane[map.dim() + 1..]);
            straight.resize(biases.len() * each, 0.0);
        }
        if !(all_finite(&weights) && all_finite(&biases)) {
            return Err(linalg_core::Error::NotPositiveDefinite.into());
        }
        let mut planes = Self {
            weights,
            biases,
            straight,
            ..Self::default()
        };
        planes.set_norms(map, params);
        Ok(planes)
    }

    pub(crate) fn set_norms(&mut self, map: &FeatureMap, params: &Params) {
        let cells = self
            .weights
            .chunks((self.weights.len() / map.cell_count()).max(1))
            .enumerate();
        let norms = cells
            .flat_map(|(cell, weights)| map.cell(cell).norms(Rows::packed(weights, map.dim())));
        // A straight plane has no distance to compare with a curved rival's, so residuals decide.
        let is_mixed = params.multiclass == Multiclass::Rest && !self.straight.is_empty();
        let norms = norms.map(|norm| if is_mixed { 0.0 } else { norm });
        self.norms = (params.rule == Some(Rule::Distance)).then(|| norms.collect());
    }

    /// One plane, as [`new`](Self::new) takes it.
    pub(crate) fn get(&self, index: usize) -> Vec<f64> {
        let [w, straight] = [&self.weights, &self.straight].map(|all| {
            let each = all.len() / self.biases.len();
            &all[index * each..][..each]
        });
        let is_straight = straight.iter().any(|weight| *weight != 0.0);
        [
            w,
            &[self.biases[index]],
            if is_straight { straight } else { &[] },
        ]
        .concat()
    }

    /// Adds the values that some planes have on the straight features of `rows`.
    fn add_straight(&self, map: &FeatureMap, planes: Range<usize>, rows: Rows, values: &mut [f64]) {
        let Some(straight) = map.straight().filter(|_| !self.straight.is_empty()) else {
            return;
        };
        let dim = straight.dim();
        let (mut features, mut more) = (vec![0.0; rows.len() * dim], vec![0.0; values.len()]);
        straight.apply_to(rows, &mut Vec::new(), &mut features);
        let weights = Rows::packed(&self.straight, dim).range(planes);
        products(weights, Rows::packed(&features, dim), &mut more);
        vectorised!(|simd| axpy(simd, 1.0, &more, values));
    }

    /// Calls `visit(norms, values, out)` for blocks of `rows` in parallel, where `values` has each plane's
    /// values in turn, and `out` is the block's part of a result with `per_row` entries a row.
    /// Each task gets its own `visit` from `visitor`. A row meets only the planes of its own cell.
    pub(crate) fn evaluate<
        T: Send + Clone + Default,
        V: FnMut(Option<&[f64]>, &mut [f64], &mut [T]),
    >(
        &self,
        map: &FeatureMap,
        rows: Rows,
        per_row: usize,
        visitor: impl Fn() -> V + Sync + Send,
    ) -> Result<Vec<T>> {
        map.check_width(rows)?;
        let Some(learned) = map.learned().filter(|_| map.cell_count() > 1) else {
            return self.evaluate_cell(map, 0, rows, per_row, &visitor);
        };
        rows.check_finite()?;
        let members = learned.map.members(rows, false);
        let parts = parallel::map(members.len(), 64 * rows.len() * map.dim(), |cell| {
            let own = rows.select(members[cell].iter().copied());
            self.evaluate_cell(&map.cell(cell), cell, own.rows(), per_row, &visitor)
        });
        let mut out = vec![T::default(); rows.len() * per_row];
        for (members, part) in members.iter().zip(parts) {
            for (row, part) in members.iter().zip(part?.chunks_exact(per_row.max(1))) {
                out[row * per_row..][..per_row].clone_from_slice(part);
            }
        }
        Ok(out)
    }

    fn evaluate_cell<T: Send + Clone + Default, V: FnMut(Option<&[f64]>, &mut [f64], &mut [T])>(
        &self,
        map: &FeatureMap,
        cell: usize,
        rows: Rows,
        per_row: usize,
        visitor: &(impl Fn() -> V + Sync + Send),
    ) -> Result<Vec<T>> {
        let (dim, count) = (map.dim(), self.biases.len() / map.cell_count());
        let own = cell * count..(cell + 1) * count;
        let weights = Rows::packed(&self.weights, dim).range(own.clone());
        let (biases, norms) = (
            &self.biases[own.clone()],
            self.norms.as_ref().map(|norms| &norms[own.clone()]),
        );
        let mut out = vec![T::default(); rows.len() * per_row];
        if count == 0 {
            rows.check_finite()?;
            return Ok(out);
        }
        let is_sparse =
            map.landmarks().is_none() && (rows.is_sparse() || map.scaler().scale.has_unit_rows());
        let by_column = is_sparse.then(|| {
            self.by_column
                .get_or_init(|| Arc::new(ByColumn::new(&self.weights, map)))
        });
        let each = rows.stored().div_ceil(rows.len().max(1)).max(1);
        let dim = if is_sparse { each } else { dim };
        // A block's features stay in the second-level cache, unless many planes need longer products.
        let block = (32_768 / dim.max(count)).clamp(if count > 4 { 96 } else { 8 }, 256);
        let block = block.next_multiple_of(LINE);
        let mapping = if map.landmarks().is_some() {
            each + 32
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
                let block = rows.range(start..start + len);
                values.resize(len * count, 0.0);
                match by_column {
                    Some(planes) if block.is_sparse() => planes.products(map, block, &mut values),
                    Some(planes) => {
                        planes.products(map, OwnedRows::sparse(block).rows(), &mut values)
                    }
                    None => products(
                        weights,
                        map.features(block, &mut scratch, &mut features),
                        &mut values,
                    ),
                }
                self.add_straight(map, own.clone(), block, &mut values);
                add_biases(biases, &mut values, len);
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
                visit(norms, &mut values, out);
            }
            Ok(())
        })?;
        Ok(out)
    }
}

fn add_biases(biases: &[f64], values: &mut [f64], len: usize) {
    vectorised!(
        |_| for (values, &bias) in values.chunks_exact_mut(len).zip(biases) {
            values.iter_mut().for_each(|value| *value += bias);
        }
    );
}

/// Writes a block that is laid out plane by plane, or class by class, to `out` row by row.
pub(crate) fn by_row<T: Copy>(block: &[T], per_row: usize, out: &mut [T]) {
    for (position, values) in block.chunks_exact(block.len() / per_row).enumerate() {
        for (row, value) in out.chunks_exact_mut(per_row).zip(values) {
            row[position] = *value;
        }
    }
}
