//! Choosing landmarks.
//!
//! Rows are ranked by a seeded hash of their values, so that neither their order nor repeating
//! one changes the draw, and a smaller draw is a prefix of a larger one.

use std::collections::HashSet;

use linalg_core::parallel;

use crate::Dataset;

/// A seeded hash of a row's values, stable across releases and machines.
pub(crate) fn fingerprint(row: &[f64], seed: u64) -> u64 {
    // The finaliser of SplitMix64.
    let mix = |mut bits: u64| {
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    };
    let (mut key, mut sum) = (mix(seed), 0_u64);
    for value in row {
        key = key.wrapping_add(0x9e37_79b9_7f4a_7c15);
        // Adding zero turns −0 into 0.
        sum = sum.wrapping_add(mix((value + 0.0).to_bits() ^ key));
    }
    mix(sum)
}

/// Up to `count` distinct rows. Every class gets one, and then shares in proportion to its weight,
/// or equally if `balanced`.
pub(crate) fn choose(data: &Dataset, count: usize, balanced: bool, seed: u64) -> Vec<usize> {
    const BLOCK: usize = 1024;
    let rows = data.rows();
    let hashes = parallel::map(
        rows.len().div_ceil(BLOCK),
        16 * rows.len() * rows.width(),
        |block| {
            let mut scratch = Vec::new();
            let values = rows
                .range(block * BLOCK..rows.len().min((block + 1) * BLOCK))
                .row_major(&mut scratch);
            values
                .chunks_exact(rows.width())
                .map(|row| fingerprint(row, seed))
                .collect::<Vec<_>>()
        },
    )
    .concat();
    let mut queue = Vec::new();
    for (members, weight) in data.members().iter().zip(data.class_weights()) {
        let share = if balanced { 1.0 } else { weight };
        let lowest = lowest_distinct(
            members.iter().map(|&row| (hashes[row], row)).collect(),
            count,
        );
        queue.extend(
            lowest
                .into_iter()
                .enumerate()
                .map(|(rank, (hash, row))| (rank as f64 / share, hash, row)),
        );
    }
    queue.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let mut taken = HashSet::new();
    queue
        .into_iter()
        .filter(|(_, hash, _)| taken.insert(*hash))
        .map(|(.., row)| row)
        .take(count)
        .collect()
}

/// The rows of the `count` lowest distinct hashes, in order.
fn lowest_distinct(mut rows: Vec<(u64, usize)>, count: usize) -> Vec<(u64, usize)> {
    let mut considered = count;
    loop {
        // Sorting only the front suffices, unless repeats crowd it.
        considered = considered.saturating_mul(4).min(rows.len());
        if considered < rows.len() {
            rows.select_nth_unstable(considered);
        }
        let mut front = rows[..considered].to_vec();
        front.sort_unstable();
        front.dedup_by_key(|(hash, _)| *hash);
        if front.len() >= count || considered == rows.len() {
            front.truncate(count);
            return front;
        }
    }
}
