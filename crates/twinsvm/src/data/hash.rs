//! Hashes that are the same in every release and on every machine.

/// The finaliser of SplitMix64.
pub(crate) fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A seeded hash of a row's values.
pub(crate) fn fingerprint(row: &[f64], seed: u64) -> u64 {
    let (mut key, mut sum) = (mix(seed), 0_u64);
    for value in row {
        key = key.wrapping_add(0x9e37_79b9_7f4a_7c15);
        // Adding zero turns −0 into 0.
        sum = sum.wrapping_add(mix((value + 0.0).to_bits() ^ key));
    }
    mix(sum)
}
