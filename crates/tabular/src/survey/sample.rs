//! The library's sample of the rows, kept as text until the schema is known.

use twinsvm::{Params, Sampler};

use crate::infer::profile::Member;
use crate::input::records::Record;

/// Rows with long text would otherwise make the sample as large as the file.
const BYTES: usize = 256 << 20;

pub(crate) struct Sample {
    /// By class, each row's line and text.
    rows: Sampler<usize, (u64, Box<[u8]>)>,
    offered: usize,
    bytes: usize,
}

/// A sampled row, which stands for `weight` rows of its class.
pub(crate) struct SampledRow<'a> {
    pub record: Record<'a>,
    pub class: usize,
    pub weight: f64,
}

impl Sample {
    /// Some of the `inputs` may yet be left out, and narrower rows have a larger sample.
    pub fn new(params: &Params, inputs: usize) -> Self {
        Self {
            rows: Sampler::new(params, inputs / 2),
            offered: 0,
            bytes: 0,
        }
    }

    /// Classes are numbered in the order of their first row.
    #[inline]
    pub fn offer(&mut self, class: usize, record: Record) {
        self.rows
            .offer(self.offered, class, || (record.line, record.text.into()));
        (self.offered, self.bytes) = (self.offered + 1, self.bytes + record.text.len());
        if self.bytes > BYTES && (self.offered.is_multiple_of(1024) || record.text.len() > 1 << 14)
        {
            self.rows
                .shrink_to(BYTES / self.bytes.div_ceil(self.offered));
        }
    }

    pub fn shrink_to(&mut self, capacity: usize) {
        self.rows.shrink_to(capacity);
    }

    /// The rows offered of each class.
    pub fn counts(&self) -> Vec<usize> {
        self.rows.counts().collect()
    }

    /// The sampled rows without their text.
    pub fn members(&self) -> Vec<Member> {
        let rows = self.rows().into_iter();
        rows.map(|row| Member {
            line: row.record.line,
            class: row.class,
            weight: row.weight,
        })
        .collect()
    }

    /// The sample, in the order of the file.
    pub fn rows(&self) -> Vec<SampledRow<'_>> {
        let drawn = self.rows.drawn().into_iter();
        drawn
            .map(|drawn| SampledRow {
                record: Record {
                    text: &drawn.row.1,
                    line: drawn.row.0,
                },
                class: *drawn.class,
                weight: drawn.stands_for,
            })
            .collect()
    }
}
