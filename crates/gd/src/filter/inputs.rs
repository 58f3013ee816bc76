//! The input vectors of a filter: rows of a matrix, or the windows of a tapped delay line.

use linalg_core::Rows;

#[derive(Clone, Copy)]
pub(super) enum Inputs<'a> {
    Rows(Rows<'a>),
    /// A signal and the `taps − 1` samples before it, newest first, so that each window is a slice.
    Windows {
        reversed: &'a [f64],
        taps: usize,
    },
}

/// A call's inputs and desired values, from the sample `start` on.
#[derive(Clone, Copy)]
pub(super) struct Samples<'a> {
    pub inputs: Inputs<'a>,
    pub desired: &'a [f64],
    pub start: usize,
}

impl Inputs<'_> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Rows(rows) => rows.len(),
            Self::Windows { reversed, taps } => reversed.len() + 1 - taps,
        }
    }

    #[inline(always)]
    pub(super) fn get<'s>(&'s self, i: usize, scratch: &'s mut Vec<f64>) -> &'s [f64] {
        match self {
            Self::Rows(rows) => rows.row(i, scratch),
            Self::Windows { reversed, taps } => &reversed[reversed.len() - taps - i..][..*taps],
        }
    }

    /// The largest ‖x‖².
    pub(super) fn peak_power(&self) -> f64 {
        let mut scratch = Vec::new();
        (0..self.len())
            .map(|i| self.get(i, &mut scratch).iter().map(|x| x * x).sum())
            .fold(0.0, f64::max)
    }
}
