//! A vectorised exponential for Gaussian and Matérn kernels.

use linalg_core::vectorised;
use pulp::Simd;

/// Gaussian values under this become 0: their products would be subnormal, which is slow.
pub const FLUSH_BELOW: f64 = 1e-30;
/// ln(1e-30).
const LOWEST: f64 = -69.077_552_789_821_37;
/// Adding 1.5 · 2⁵² rounds to an integer and leaves it in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
/// ln 2 in two parts, the first so short that its product with the exponent is exact.
const LN_2_HIGH: f64 = 0.693_359_375;
const LN_2_LOW: f64 = -2.121_944_400_546_905_8e-4;

/// 1/k! for k up to 12: the Taylor series is good to an ULP for |r| ≤ ln 2 / 2.
const TAYLOR: [f64; 13] = {
    let mut terms = [1.0; 13];
    let mut k = 1;
    while k < terms.len() {
        terms[k] = terms[k - 1] / k as f64;
        k += 1;
    }
    terms
};

/// Replaces each x by exp(min(x, 0)), to a few ULP, or by 0 under [`FLUSH_BELOW`]. NaN stays NaN.
pub fn exp_in_place(values: &mut [f64]) {
    vectorised!(|simd| for value in values.iter_mut() {
        *value = exp::<_, 12>(simd, *value);
    });
}

/// A value of the learned kernel needs only be the same every time: this degree is good to 1e-9.
const MATERN_DEGREE: usize = 8;

/// Replaces each squared distance d² by (1 + d) e⁻ᵈ. NaN stays NaN.
pub(crate) fn matern_in_place(values: &mut [f64]) {
    vectorised!(|simd| for value in values.iter_mut() {
        *value = matern(simd, *value).0;
    });
}

/// The same, and writes e⁻ᵈ, which is minus the slope in d² / 2, to `slopes`.
pub(crate) fn matern_with_slopes(values: &mut [f64], slopes: &mut [f64]) {
    vectorised!(
        |simd| for (value, slope) in values.iter_mut().zip(slopes.iter_mut()) {
            (*value, *slope) = matern(simd, *value);
        }
    );
}

/// Replaces each distance d by e⁻ᵈ. NaN stays NaN.
pub(crate) fn decay_in_place(values: &mut [f64]) {
    vectorised!(|simd| for value in values.iter_mut() {
        *value = exp::<_, MATERN_DEGREE>(simd, -*value);
    });
}

#[inline(always)]
fn matern<S: Simd>(simd: S, square: f64) -> (f64, f64) {
    let distance = square.abs().sqrt();
    let decay = exp::<_, MATERN_DEGREE>(simd, -distance);
    (mul_add(simd, distance, decay, decay), decay)
}

/// Straight-line code, which the compiler vectorises across the loop.
#[inline(always)]
fn exp<S: Simd, const DEGREE: usize>(simd: S, x: f64) -> f64 {
    let x = if x > 0.0 { 0.0 } else { x };
    let rounded = mul_add(simd, x, std::f64::consts::LOG2_E, ROUNDER);
    let exponent = rounded - ROUNDER;
    let r = mul_add(
        simd,
        exponent,
        -LN_2_LOW,
        mul_add(simd, exponent, -LN_2_HIGH, x),
    );
    let mut series = TAYLOR[DEGREE];
    for k in (0..DEGREE).rev() {
        series = mul_add(simd, series, r, TAYLOR[k]);
    }
    let power_of_two = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    if x < LOWEST {
        0.0
    } else {
        series * power_of_two
    }
}

/// Fused where the instruction exists; elsewhere `mul_add` would be a library call.
#[inline(always)]
fn mul_add<S: Simd>(_: S, a: f64, b: f64, c: f64) -> f64 {
    if S::F64_LANES > 1 {
        a.mul_add(b, c)
    } else {
        a * b + c
    }
}
