//! The fast path through a run of plain numbers, where most of the time on a file goes.
//!
//! A general parser learns where a field ends only by parsing it, so each number waits for the one
//! before. Here a vector comparison finds the end, and the processor converts several at once.

use wide::u8x16;

/// The longest field that the fast path takes.
const REACH: usize = 32;
/// Eight bytes can be loaded from anywhere within reach.
type Window = [u8; REACH + 8];

const POWERS_OF_TEN: [u64; 8] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];

/// Moves finite numbers, each followed by `separator`, from `text` to `out`, and returns their
/// count. It stops at anything else and near the end of the text. `mark` is the decimal mark.
pub(crate) fn run(text: &mut &[u8], separator: u8, mark: u8, out: &mut [f64]) -> usize {
    let (mut rest, mut count) = (*text, 0);
    while count < out.len()
        && let Some(window) = rest.first_chunk()
        && let Some((value, length)) = field(window, separator, mark)
    {
        out[count] = value;
        rest = &rest[length + 1..];
        count += 1;
    }
    *text = rest;
    count
}

/// The correctly rounded value of the window's first field, and the field's length.
#[inline(always)]
fn field(window: &Window, separator: u8, mark: u8) -> Option<(f64, usize)> {
    let end =
        mask(window, |bytes| bytes.simd_eq(u8x16::splat(separator))).trailing_zeros() as usize;
    // Signs come at random, and a branch on them would be mispredicted half the time.
    let minus = usize::from(window[0] == b'-');
    let digits = mask(window, |bytes| {
        let values = bytes - u8x16::splat(b'0');
        values.min(u8x16::splat(9)).simd_eq(values)
    });
    let others = !digits ^ minus as u32;
    let first = others.trailing_zeros() as usize;
    let second = (others & others.wrapping_sub(1)).trailing_zeros() as usize;
    if end >= REACH || first <= minus || first > end {
        return None;
    }
    let (before, places) = (first - minus, end.wrapping_sub(first + 1));
    let size = if second == end && window[first] == mark && before < 8 && (1..8).contains(&places) {
        // Both sides are exact as floats, so their quotient is correctly rounded.
        let scale = POWERS_OF_TEN[places];
        let scaled = integer(window, minus, before) * scale + integer(window, first + 1, places);
        scaled as i64 as f64 / scale as i64 as f64
    } else if first == end && before < 8 {
        integer(window, minus, before) as i64 as f64
    } else {
        let parsed = fast_float2::parse::<f64, _>(&window[minus..end]).ok();
        parsed.filter(|size| size.is_finite() && mark == b'.')?
    };
    Some((f64::from_bits(size.to_bits() | (minus as u64) << 63), end))
}

/// A bit for each byte within reach that passes the test.
#[inline(always)]
fn mask(window: &Window, test: impl Fn(u8x16) -> u8x16) -> u32 {
    let (halves, _) = window.as_chunks::<16>();
    test(halves[0].into()).to_bitmask() | test(halves[1].into()).to_bitmask() << 16
}

/// The value of one to seven digits, summed in pairs, then fours, then eights.
#[inline(always)]
fn integer(window: &Window, start: usize, count: usize) -> u64 {
    let bytes = window[start..]
        .first_chunk()
        .map_or(0, |&bytes| u64::from_le_bytes(bytes));
    let ones = (bytes & 0x0f0f_0f0f_0f0f_0f0f) << (64 - 8 * count);
    let pairs = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn agrees_to_the_bit_with_the_standard_library() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let symbols: Vec<char> = "012345678901234567890123456789099...--+e,/:é"
            .chars()
            .collect();
        for _ in 0..300_000 {
            let length = random.random_range(0..20);
            let field: String = (0..length)
                .map(|_| symbols.choose(&mut random).unwrap())
                .collect();
            let starts_with_digit = field.trim_start_matches('-').starts_with(char::is_numeric);
            let expected = field
                .parse::<f64>()
                .ok()
                .filter(|n| n.is_finite() && starts_with_digit);

            let text = format!("{field};{}", "7".repeat(40));
            let (mut rest, mut out) = (text.as_bytes(), [0.0]);
            let found = (super::run(&mut rest, b';', b'.', &mut out) == 1).then_some(out[0]);
            assert_eq!(
                found.map(f64::to_bits),
                expected.map(f64::to_bits),
                "{field}"
            );
            assert_eq!(rest.len(), if found.is_some() { 40 } else { text.len() });
        }
    }
}
