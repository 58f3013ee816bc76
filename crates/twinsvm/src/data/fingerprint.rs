//! Seeded hashes of rows, which are the same in every release and on every machine.

use linalg_core::{Rows, parallel};

use crate::hash::mix;

const KEY_STEP: u64 = 0x9e37_79b9_7f4a_7c15;

/// A seeded hash of a row's values.
fn fingerprint(row: &[f64], seed: u64) -> u64 {
    let (mut key, mut sum) = (mix(seed), 0_u64);
    for value in row {
        key = key.wrapping_add(KEY_STEP);
        // Adding zero turns −0 into 0.
        sum = sum.wrapping_add(mix((value + 0.0).to_bits() ^ key));
    }
    mix(sum)
}

/// The [`fingerprint`] of each row. That of a sparse row is that of its expansion.
pub(crate) fn fingerprints(rows: Rows, seed: u64) -> Vec<u64> {
    const BLOCK: usize = 1024;
    let key = |column: usize| mix(seed).wrapping_add(KEY_STEP.wrapping_mul(column as u64 + 1));
    let zeros = (0..rows.width()).filter(|_| rows.is_sparse());
    let of_zeros = zeros.fold(0_u64, |sum, column| sum.wrapping_add(mix(key(column))));
    let block = |block: usize| {
        let (block, mut scratch) = (
            rows.range(block * BLOCK..rows.len().min((block + 1) * BLOCK)),
            Vec::new(),
        );
        if !rows.is_sparse() {
            let values = block.row_major(&mut scratch).chunks_exact(rows.width());
            return values.map(|row| fingerprint(row, seed)).collect();
        }
        let of_row = |row| {
            let mut sum = of_zeros;
            block.each_nonzero(row, |column, value| {
                sum = sum
                    .wrapping_add(mix(value.to_bits() ^ key(column)))
                    .wrapping_sub(mix(key(column)));
            });
            mix(sum)
        };
        (0..block.len()).map(of_row).collect::<Vec<_>>()
    };
    parallel::map(rows.len().div_ceil(BLOCK), 16 * rows.stored(), block).concat()
}
