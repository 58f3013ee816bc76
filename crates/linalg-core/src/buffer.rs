//! Working memory that may be large.

use std::ops::{Deref, DerefMut};

use faer::{MatMut, MatRef};
use memmap2::MmapMut;

use crate::simd::{Aligned, LINE};

/// From this size an allocator hands out fresh pages, and touching each small one can cost as
/// much as the arithmetic on it.
const LARGE_BYTES: usize = 16 << 20;

/// Zeros that start on a cache line. Many of them lie in huge pages, where the system has those.
#[derive(Debug)]
pub struct Buffer(Memory);

#[derive(Debug)]
enum Memory {
    Heap(Aligned),
    Mapped(MmapMut),
}

impl Buffer {
    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        let bytes = len * size_of::<f64>();
        if bytes < LARGE_BYTES {
            return Self(Memory::Heap(Aligned::zeros(len)));
        }
        let pages = MmapMut::map_anon(bytes).expect("out of memory");
        // Only a hint, which a kernel without huge pages declines.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        Self(Memory::Mapped(pages))
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl Deref for Buffer {
    type Target = [f64];
    #[inline(always)]
    fn deref(&self) -> &[f64] {
        match &self.0 {
            Memory::Heap(values) => values,
            Memory::Mapped(pages) => bytemuck::cast_slice(pages),
        }
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        match &mut self.0 {
            Memory::Heap(values) => values,
            Memory::Mapped(pages) => bytemuck::cast_slice_mut(pages),
        }
    }
}

/// A square matrix whose columns start on cache lines.
#[derive(Clone, Debug)]
pub(crate) struct Square {
    values: Buffer,
    size: usize,
}

impl Square {
    pub(crate) fn zeros(size: usize) -> Self {
        let values = Buffer::zeros(size * size.next_multiple_of(LINE));
        Self { values, size }
    }

    #[inline(always)]
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// The distance between the starts of two columns.
    #[inline(always)]
    pub(crate) fn stride(&self) -> usize {
        self.size.next_multiple_of(LINE)
    }

    #[inline(always)]
    pub(crate) fn column(&self, index: usize) -> &[f64] {
        &self.values[index * self.stride()..][..self.size]
    }

    #[inline(always)]
    pub(crate) fn column_mut(&mut self, index: usize) -> &mut [f64] {
        let start = index * self.stride();
        &mut self.values[start..][..self.size]
    }

    /// All the columns, with their padding.
    #[inline(always)]
    pub(crate) fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    pub(crate) fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.values, self.stride(), self.size)
            .subrows(0, self.size)
    }

    pub(crate) fn view_mut(&mut self) -> MatMut<'_, f64> {
        let (stride, size) = (self.stride(), self.size);
        MatMut::from_column_major_slice_mut(&mut self.values, stride, size).subrows_mut(0, size)
    }
}
