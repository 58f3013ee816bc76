//! SIMD chosen at run time, and the vector operations that hot loops share.

use std::hint::black_box;
use std::ops::Sub;
use std::sync::LazyLock;

#[doc(hidden)]
pub use pulp;
use pulp::{Arch, Simd};

/// The widest instruction set of this processor.
///
/// `TWINSVM_SIMD=avx2` or `portable` narrows it, so that one machine can test every path.
#[inline]
pub fn arch() -> Arch {
    static ARCH: LazyLock<Arch> =
        LazyLock::new(|| match std::env::var("TWINSVM_SIMD").as_deref() {
            Ok("portable") => Arch::Scalar,
            #[cfg(target_arch = "x86_64")]
            Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
            _ => Arch::new(),
        });
    *ARCH
}

/// Compiles `|simd| body` once for each instruction set and runs the one of [`simd::arch`](arch).
///
/// Only code that is inlined into the body gets the instructions.
#[macro_export]
macro_rules! vectorised {
    (|$simd:pat_param| $body:expr) => {
        match $crate::simd::arch() {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::pulp::Arch::V4(token) => $crate::vectorised!(@with token, $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::pulp::Arch::V3(token) => $crate::vectorised!(@with token, $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::pulp::Arch::Neon(token) => $crate::vectorised!(@with token, $simd, $body),
            _ => {
                let token = $crate::simd::pulp::Scalar::new();
                $crate::vectorised!(@with token, $simd, $body)
            }
        }
    };
    (@with $token:ident, $simd:pat_param, $body:expr) => {
        $crate::simd::pulp::Simd::vectorize(
            $token,
            $crate::simd::called_once(
                #[inline(always)]
                || {
                    let $simd = $token;
                    $body
                },
            ),
        )
    };
}

/// Makes a closure `FnOnce` and no more. Any other kind is called through a shim, which the
/// compiler may leave out of line, and so without the instructions, once the body is large.
#[doc(hidden)]
#[inline(always)]
pub fn called_once<R, F: FnOnce() -> R>(body: F) -> F {
    body
}

/// The inner product of two slices of one length.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let (a, a_tail) = S::as_simd_f64s(a);
    let (b, b_tail) = S::as_simd_f64s(b);
    let (a_fours, a) = a.as_chunks::<4>();
    let (b_fours, b) = b.as_chunks::<4>();
    // Four sums hide the latency of the multiply-add.
    let mut sums = [simd.splat_f64s(0.0); 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        for lane in 0..4 {
            sums[lane] = simd.mul_add_e_f64s(a[lane], b[lane], sums[lane]);
        }
    }
    for (a, b) in a.iter().zip(b) {
        sums[0] = simd.mul_add_e_f64s(*a, *b, sums[0]);
    }
    let mut total = simd.reduce_sum_f64s(simd.add_f64s(
        simd.add_f64s(sums[0], sums[1]),
        simd.add_f64s(sums[2], sums[3]),
    ));
    for (a, b) in a_tail.iter().zip(b_tail) {
        total += a * b;
    }
    total
}

/// `y += k · x`, for slices of one length.
#[inline(always)]
pub fn axpy<S: Simd>(simd: S, k: f64, x: &[f64], y: &mut [f64]) {
    let (x, x_tail) = S::as_simd_f64s(x);
    let (y, y_tail) = S::as_mut_simd_f64s(y);
    let factor = simd.splat_f64s(k);
    for (x, y) in x.iter().zip(y) {
        *y = simd.mul_add_e_f64s(factor, *x, *y);
    }
    for (x, y) in x_tail.iter().zip(y_tail) {
        *y += k * x;
    }
}

/// `out = a - b`, for slices of one length.
#[inline(always)]
pub fn subtract<S: Simd>(simd: S, a: &[f64], b: &[f64], out: &mut [f64]) {
    let (a, a_tail) = S::as_simd_f64s(a);
    let (b, b_tail) = S::as_simd_f64s(b);
    let (out, out_tail) = S::as_mut_simd_f64s(out);
    for ((a, b), out) in a.iter().zip(b).zip(out) {
        *out = simd.sub_f64s(*a, *b);
    }
    for ((a, b), out) in a_tail.iter().zip(b_tail).zip(out_tail) {
        *out = a - b;
    }
}

/// Gives `|condition, new, old| if condition { new } else { old }`, for a loop that stores the result
/// over `old`. The compiler turns a plain `if` there into a masked store, which is very slow on
/// AMD's AVX2. Taking a hidden zero from `old` prevents that. Call this next to the loop,
/// which a captured one would keep scalar.
#[inline(always)]
pub fn chooser<T: Copy + Default + Sub<Output = T>>() -> impl Fn(bool, T, T) -> T + Copy {
    let zero = black_box(T::default());
    move |condition, new, old| if condition { new } else { old - zero }
}

/// Starts loading `values`; the processor follows a long row by itself.
#[inline(always)]
pub fn prefetch(values: &[f64]) {
    values
        .iter()
        .step_by(LINE)
        .take(16)
        .chain(values.last())
        .for_each(prefetch_line);
}

/// Starts loading the cache line of `value`.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn prefetch_line(value: &f64) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(std::ptr::from_ref(value).cast());
    }
}

/// Whether no value is NaN or infinite.
pub fn all_finite(values: &[f64]) -> bool {
    // One more in the largest exponent carries into the sign. Whole numbers add and OR as vectors.
    let raised = values.iter().map(|value| value.abs().to_bits() + (1 << 52));
    vectorised!(|_| raised.fold(0, |all, bits| all | bits)) >> 63 == 0
}

/// Zeros that start on a cache line, so that no vector load straddles two.
#[derive(Debug, Default)]
pub struct Aligned {
    storage: Vec<f64>,
    start: usize,
    len: usize,
}

/// Values in a cache line, which is also the widest vector.
pub const LINE: usize = 8;

impl Aligned {
    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        let storage = vec![0.0; len + LINE];
        let start = storage.as_ptr().align_offset(LINE * 8).min(LINE);
        Self {
            storage,
            start,
            len,
        }
    }
}

impl Clone for Aligned {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len);
        copy.copy_from_slice(self);
        copy
    }
}

impl std::ops::Deref for Aligned {
    type Target = [f64];
    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.storage[self.start..self.start + self.len]
    }
}

impl std::ops::DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.storage[self.start..self.start + self.len]
    }
}
