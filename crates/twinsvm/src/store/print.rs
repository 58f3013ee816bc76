//! Short fingerprints of labelled rows. They are saved, so their values must never change.

use linalg_core::simd::pulp::{self, Simd};
use linalg_core::vectorised;

use crate::Rows;
use crate::hash::mix;

/// 40 bits of a hash of a row's values and label. Among a billion rows, a stranger matches one
/// less than once in a thousand times.
pub(crate) type Print = [u8; 5];

/// Hashes rows of one width. A hash is the sum of each value's [`term`], mixed.
pub(crate) struct Printer {
    keys: Vec<u64>,
}

impl Printer {
    pub(crate) fn new(width: usize) -> Self {
        Self {
            keys: (1..=width as u64).map(|column| mix(column) | 1).collect(),
        }
    }

    /// Writes the hash of each packed row.
    pub(super) fn hash(&self, rows: &[f64], hashes: &mut [u64]) {
        vectorised!(|simd| {
            hashes.fill(0);
            let done = self.add_panels::<_, 4>(simd, rows, 0, hashes);
            let done = self.add_panels::<_, 1>(simd, rows, done, hashes);
            for (column, &key) in self.keys.iter().enumerate().skip(done) {
                for (row, hash) in rows.chunks_exact(self.keys.len()).zip(hashes.iter_mut()) {
                    *hash = hash.wrapping_add(term(row[column], key));
                }
            }
            hashes.iter_mut().for_each(|hash| *hash = mix(*hash));
        });
    }

    /// Adds the terms of `N` vectors of columns at a time, whose keys stay in registers. Starts at
    /// column `first`, and returns the first that is left.
    #[inline(always)]
    fn add_panels<S: Simd, const N: usize>(
        &self,
        simd: S,
        rows: &[f64],
        mut first: usize,
        hashes: &mut [u64],
    ) -> usize {
        while first + N * S::F64_LANES <= self.keys.len() {
            let columns = first..first + N * S::F64_LANES;
            first = columns.end;
            let mut keys = [simd.splat_u64s(0); N];
            keys.copy_from_slice(S::as_simd_u64s(&self.keys[columns.clone()]).0);
            for (row, hash) in rows.chunks_exact(self.keys.len()).zip(hashes.iter_mut()) {
                let values = S::as_simd_f64s(&row[columns.clone()]).0;
                let mut sum = [simd.splat_u64s(0)];
                for vector in 0..N {
                    let mut bits = [simd.transmute_u64s_f64s(values[vector])];
                    for lane in pulp::bytemuck::cast_slice_mut::<_, u64>(&mut bits) {
                        *lane = folded(f64::from_bits(*lane));
                    }
                    sum[0] = simd.add_u64s(sum[0], simd.mul_u64s(bits[0], keys[vector]));
                }
                let lanes = pulp::bytemuck::cast_slice::<_, u64>(&sum).iter();
                *hash = lanes.fold(*hash, |hash, lane| hash.wrapping_add(*lane));
            }
        }
        first
    }

    /// The fingerprint of one of any rows. Zeros add nothing, so a sparse row is not expanded.
    pub(crate) fn print_row(&self, rows: Rows, row: usize, label: u64) -> Print {
        let mut hash = [0_u64];
        if rows.is_sparse() {
            rows.each_nonzero(row, |column, value| {
                hash[0] = hash[0].wrapping_add(term(value, self.keys[column]));
            });
            return labelled(mix(hash[0]), label);
        }
        self.hash(rows.row(row, &mut Vec::new()), &mut hash);
        labelled(hash[0], label)
    }
}

/// A value's share of its row's hash.
#[inline(always)]
fn term(value: f64, key: u64) -> u64 {
    folded(value).wrapping_mul(key)
}

/// Round numbers differ only in their high bits, which a product alone would not spread.
#[inline(always)]
fn folded(value: f64) -> u64 {
    // Adding zero turns −0 into 0.
    let bits = (value + 0.0).to_bits();
    bits ^ (bits >> 32)
}

/// The fingerprint of a row of this hash, whose label has this checksum.
#[inline(always)]
pub(super) fn labelled(hash: u64, label: u64) -> Print {
    let mut print = Print::default();
    print.copy_from_slice(&(hash ^ label).to_le_bytes()[..size_of::<Print>()]);
    print
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_give_the_hash_of_the_definition_at_every_width() {
        for width in 1..80 {
            let value =
                |index: usize| [-0.0, 0.0, 1.0, index as f64 / 7.0, -3.5][index * index % 7 % 5];
            let rows: Vec<f64> = (0..3 * width).map(value).collect();
            let (printer, mut hashes) = (Printer::new(width), [5, 6, 7]);
            printer.hash(&rows, &mut hashes);
            for (row, hash) in rows.chunks(width).zip(hashes) {
                let terms = row.iter().zip(&printer.keys).filter(|(x, _)| **x != 0.0);
                let terms =
                    terms.map(|(x, key)| (x.to_bits() ^ (x.to_bits() >> 32)).wrapping_mul(*key));
                assert_eq!(hash, mix(terms.fold(0, u64::wrapping_add)), "{width}");
            }
        }
    }
}
