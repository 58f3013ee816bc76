//! Warps as sums of ramps, for eight columns at a time, which vectorises where a search for the
//! right knot would not.

use linalg_core::simd::LINE;
use linalg_core::vectorised;

use super::warp::Warp;

type Lanes = [f64; LINE];

/// Rows that go through a ramp together, to hide the latency of the sums.
const ROWS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Ramps {
    width: usize,
    /// For each eight columns, their values at their first knots, and their ramps.
    groups: Vec<(Lanes, Vec<Ramp>)>,
}

/// The rise from one knot to the next. A column with fewer knots has a flat one.
#[derive(Clone, Debug, Default, PartialEq)]
struct Ramp {
    start: Lanes,
    length: Lanes,
    slope: Lanes,
}

impl Ramp {
    /// How far along the ramp a value lies.
    #[inline(always)]
    fn along(&self, lane: usize, x: f64) -> f64 {
        let beyond = x - self.start[lane];
        let beyond = if beyond > 0.0 { beyond } else { 0.0 };
        if beyond < self.length[lane] {
            beyond
        } else {
            self.length[lane]
        }
    }
}

impl Ramps {
    pub(super) fn new(warps: &[Warp]) -> Self {
        let group = |warps: &[Warp]| {
            let count = warps
                .iter()
                .map(|warp| warp.knots().len() - 1)
                .max()
                .unwrap_or(0);
            let (mut firsts, mut ramps) = ([0.0; LINE], vec![Ramp::default(); count]);
            for (lane, warp) in warps.iter().enumerate() {
                firsts[lane] = warp.values()[0];
                for ((ramp, x), y) in ramps
                    .iter_mut()
                    .zip(warp.knots().windows(2))
                    .zip(warp.values().windows(2))
                {
                    (ramp.start[lane], ramp.length[lane]) = (x[0], x[1] - x[0]);
                    ramp.slope[lane] = (y[1] - y[0]) / (x[1] - x[0]);
                }
            }
            (firsts, ramps)
        };
        Self {
            width: warps.len(),
            groups: warps.chunks(LINE).map(group).collect(),
        }
    }

    /// Warps row-major rows. A value that is not finite becomes NaN.
    pub(super) fn apply(&self, rows: &[f64], out: &mut [f64]) {
        let width = self.width;
        vectorised!(|_| for (rows, out) in
            rows.chunks(ROWS * width).zip(out.chunks_mut(ROWS * width))
        {
            for (first, (firsts, ramps)) in (0..width).step_by(LINE).zip(&self.groups) {
                let x = load(rows, width, first);
                let mut sums = [*firsts; ROWS];
                each(|row, lane| sums[row][lane] += 0.0 * x[row][lane]);
                for ramp in ramps {
                    each(|row, lane| {
                        sums[row][lane] += ramp.slope[lane] * ramp.along(lane, x[row][lane])
                    });
                }
                for (out, sums) in out.chunks_exact_mut(width).zip(sums) {
                    match out[first..].first_chunk_mut() {
                        Some(out) => *out = sums,
                        None => out[first..]
                            .iter_mut()
                            .zip(sums)
                            .for_each(|(out, sum)| *out = sum),
                    }
                }
            }
        });
    }

    /// For each column and each of its ramps, the slope in the logarithm of the ramp's rise, from
    /// the `gradients` at the warped `rows`.
    pub(super) fn slopes(&self, rows: &[f64], gradients: &[f64]) -> Vec<Vec<f64>> {
        let width = self.width;
        let mut sums: Vec<Vec<Lanes>> = self
            .groups
            .iter()
            .map(|(_, ramps)| vec![[0.0; LINE]; ramps.len()])
            .collect();
        vectorised!(|_| for (rows, gradients) in rows
            .chunks(ROWS * width)
            .zip(gradients.chunks(ROWS * width))
        {
            for ((first, (_, ramps)), sums) in
                (0..width).step_by(LINE).zip(&self.groups).zip(&mut sums)
            {
                let (x, gradient) = (load(rows, width, first), load(gradients, width, first));
                for (ramp, sum) in ramps.iter().zip(sums) {
                    let mut total = *sum;
                    each(|row, lane| {
                        total[lane] += gradient[row][lane] * ramp.along(lane, x[row][lane])
                    });
                    *sum = total;
                }
            }
        });
        let column = |column: usize| {
            let (group, lane) = (column / LINE, column % LINE);
            let ramps = self.groups[group]
                .1
                .iter()
                .zip(&sums[group])
                .filter(|(ramp, _)| ramp.length[lane] > 0.0);
            ramps
                .map(|(ramp, sum)| ramp.slope[lane] * sum[lane])
                .collect()
        };
        (0..width).map(column).collect()
    }
}

#[inline(always)]
fn each(mut visit: impl FnMut(usize, usize)) {
    for row in 0..ROWS {
        for lane in 0..LINE {
            visit(row, lane);
        }
    }
}

/// Eight columns of a few rows, from `first` on, with zeros beyond the last of either.
#[inline(always)]
fn load(rows: &[f64], width: usize, first: usize) -> [Lanes; ROWS] {
    let mut lanes = [[0.0; LINE]; ROWS];
    for (lanes, row) in lanes.iter_mut().zip(rows.chunks_exact(width)) {
        match row[first..].first_chunk() {
            Some(values) => *lanes = *values,
            None => lanes
                .iter_mut()
                .zip(&row[first..])
                .for_each(|(lane, value)| *lane = *value),
        }
    }
    lanes
}
