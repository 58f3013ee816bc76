//! A seeded random sample of each class, drawn in one pass.

use std::collections::BinaryHeap;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use crate::input::records::Record;

/// Rows with long text would otherwise make the sample as large as the file.
const BYTES: usize = 128 << 20;

/// Every row draws a ticket, and each class keeps its rows of lowest ticket. When the sample is
/// full its largest class gives way, so a rare class is kept whole.
pub(crate) struct Sample {
    tickets: Xoshiro256PlusPlus,
    strata: Vec<Stratum>,
    capacity: usize,
    held: usize,
    bytes: usize,
}

struct Stratum {
    seen: usize,
    /// Ticket, line and text.
    rows: BinaryHeap<(u64, u64, Vec<u8>)>,
    /// The lowest ticket dropped so far.
    cut_off: u64,
}

/// A sampled row, which stands for `weight` rows of its class.
pub(crate) struct SampledRow<'a> {
    pub record: Record<'a>,
    pub class: usize,
    pub weight: f64,
}

impl Sample {
    pub fn new(capacity: usize, seed: u64) -> Self {
        Self {
            tickets: Xoshiro256PlusPlus::seed_from_u64(seed),
            strata: Vec::new(),
            capacity,
            held: 0,
            bytes: 0,
        }
    }

    /// Classes are numbered in the order of their first row.
    #[inline]
    pub fn offer(&mut self, class: usize, record: Record) {
        if class == self.strata.len() {
            self.strata.push(Stratum {
                seen: 0,
                rows: BinaryHeap::new(),
                cut_off: u64::MAX,
            });
        }
        let (stratum, ticket) = (&mut self.strata[class], self.tickets.next_u64());
        stratum.seen += 1;
        if ticket <= stratum.cut_off {
            stratum
                .rows
                .push((ticket, record.line, record.text.to_vec()));
            self.held += 1;
            self.bytes += record.text.len();
            self.shrink_to(self.capacity);
        }
    }

    pub fn shrink_to(&mut self, capacity: usize) {
        while self.held > capacity || self.bytes > BYTES {
            let largest = self.strata.iter_mut().max_by_key(|s| s.rows.len());
            let Some(stratum) = largest.filter(|stratum| stratum.rows.len() > 1) else {
                return;
            };
            if let Some((ticket, _, text)) = stratum.rows.pop() {
                stratum.cut_off = ticket;
                self.held -= 1;
                self.bytes -= text.len();
            }
        }
    }

    /// The rows offered of each class.
    pub fn counts(&self) -> Vec<usize> {
        self.strata.iter().map(|stratum| stratum.seen).collect()
    }

    /// The sample, in the order of the file.
    pub fn rows(&self) -> Vec<SampledRow<'_>> {
        let mut rows = Vec::with_capacity(self.held);
        for (class, stratum) in self.strata.iter().enumerate() {
            rows.extend(stratum.rows.iter().map(|(_, line, text)| SampledRow {
                record: Record { text, line: *line },
                class,
                weight: stratum.seen as f64 / stratum.rows.len() as f64,
            }));
        }
        rows.sort_unstable_by_key(|row| row.record.line);
        rows
    }
}
