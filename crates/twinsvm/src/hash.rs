//! Hashes that are the same in every release and on every machine.

use crate::Label;

/// The finaliser of SplitMix64.
pub(crate) fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

impl Label {
    /// What stands for the class wherever its name must not outlast its rows.
    pub(crate) fn checksum(&self) -> u64 {
        match self {
            Self::Integer(value) => mix(*value as u64 ^ mix((value >> 64) as u64 ^ 1)),
            Self::Real(value) => mix(value.to_bits() ^ 2),
            Self::Text(text) => text
                .bytes()
                .fold(3, |hash, byte| mix(hash << 1 ^ mix(byte.into()))),
        }
    }
}
