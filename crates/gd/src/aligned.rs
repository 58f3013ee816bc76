//! Working vectors that start on a cache line.

use std::ops::{Deref, DerefMut, Range};

/// Values in a cache line, which is also the widest SIMD vector.
pub(crate) const LINE: usize = 8;

/// Each step reads the weights that the last one wrote, and a store that straddles two cache
/// lines is slow to read back.
pub(crate) struct Aligned {
    storage: Vec<f64>,
    used: Range<usize>,
}

impl Aligned {
    pub(crate) fn zeros(len: usize) -> Self {
        let storage = vec![0.0; len + LINE];
        let start = LINE - storage.as_ptr().addr() / size_of::<f64>() % LINE;
        Self {
            storage,
            used: start..start + len,
        }
    }
}

impl Deref for Aligned {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.storage[self.used.clone()]
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.storage[self.used.clone()]
    }
}
