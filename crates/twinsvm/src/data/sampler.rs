//! The one sampler: the same rows are drawn from an array, a file or the partitions of a cluster.

use std::collections::BTreeMap;

use super::Dataset;
use crate::hash::mix;
use crate::{Kernel, Landmarks, Params};

/// A seeded sample of rows, drawn in one pass and in any order.
///
/// Each row's position gives it a ticket. The sample is the rows of lowest ticket, and for a rare
/// class `C` a few more. `T` is whatever the caller keeps of a row.
#[derive(Clone, Debug)]
pub struct Sampler<C, T> {
    seed: u64,
    capacity: usize,
    classes: BTreeMap<C, Class<T>>,
    /// Rows that were taken in since the last thinning.
    arrivals: usize,
}

#[derive(Clone, Debug)]
struct Class<T> {
    seen: usize,
    /// No higher ticket can be in the sample.
    cut_off: u64,
    /// Ticket, position and row.
    rows: Vec<(u64, usize, T)>,
}

/// A sampled row.
#[derive(Clone, Copy, Debug)]
pub struct Drawn<'a, C, T> {
    /// Its place among all the rows.
    pub position: usize,
    /// Its class.
    pub class: &'a C,
    /// What was kept of it.
    pub row: &'a T,
    /// How many rows of its class it stands for.
    pub stands_for: f64,
}

impl<C: Ord + Clone, T> Sampler<C, T> {
    /// An empty sample, of the size that tuning `params` takes from rows of `width` numbers.
    pub fn new(params: &Params, width: usize) -> Self {
        Self::of_size(params.sample_rows(width), params.seed)
    }

    fn of_size(capacity: usize, seed: u64) -> Self {
        Self {
            seed: mix(!seed),
            capacity,
            classes: BTreeMap::new(),
            arrivals: 0,
        }
    }

    /// Counts a row, and calls `row` if it may be in the sample.
    #[inline]
    pub fn offer(&mut self, position: usize, class: C, row: impl FnOnce() -> T) {
        let ticket = mix(self.seed.wrapping_add(position as u64));
        let new = || Class {
            seen: 0,
            cut_off: u64::MAX,
            rows: Vec::new(),
        };
        let class = self.classes.entry(class).or_insert_with(new);
        class.seen += 1;
        if ticket <= class.cut_off {
            class.rows.push((ticket, position, row()));
            self.arrivals += 1;
            if 2 * self.arrivals > self.capacity {
                self.thin();
            }
        }
    }

    /// Makes this the sample that a smaller size would have drawn.
    pub fn shrink_to(&mut self, capacity: usize) {
        self.capacity = self.capacity.min(capacity);
    }

    /// Drops the rows that can no longer be in the sample.
    fn thin(&mut self) {
        let cut_offs = self.cut_offs();
        for (class, cut_off) in self.classes.values_mut().zip(cut_offs) {
            class.rows.retain(|(ticket, ..)| *ticket <= cut_off);
            class.cut_off = cut_off;
        }
        self.arrivals = 0;
    }

    fn cut_offs(&self) -> Vec<u64> {
        let overall = nth_ticket(
            self.classes.values().flat_map(|class| &class.rows),
            self.capacity,
        );
        let least = (self.capacity / (4 * self.classes.len().max(1))).max(4);
        let cut_off = |class: &Class<T>| overall.max(nth_ticket(class.rows.iter(), least));
        self.classes.values().map(cut_off).collect()
    }

    /// The rows offered of each class, in the order of the classes.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.classes.values().map(|class| class.seen)
    }

    /// The sample, in the order of the positions.
    pub fn drawn(&self) -> Vec<Drawn<'_, C, T>> {
        let mut drawn = Vec::new();
        for ((class, Class { seen, rows, .. }), cut_off) in self.classes.iter().zip(self.cut_offs())
        {
            let kept = rows.iter().filter(|(ticket, ..)| *ticket <= cut_off);
            let stands_for = *seen as f64 / kept.clone().count() as f64;
            drawn.extend(kept.map(|&(_, position, ref row)| Drawn {
                position,
                class,
                row,
                stands_for,
            }));
        }
        drawn.sort_unstable_by_key(|row| row.position);
        drawn
    }
}

/// The highest of the `count` lowest tickets, or no bound if there are fewer.
fn nth_ticket<'a, T: 'a>(rows: impl Iterator<Item = &'a (u64, usize, T)>, count: usize) -> u64 {
    let mut tickets: Vec<u64> = rows.map(|(ticket, ..)| *ticket).collect();
    match count.max(1) - 1 {
        last if last < tickets.len() => *tickets.select_nth_unstable(last).1,
        _ => u64::MAX,
    }
}

impl Params {
    /// How many rows of `width` numbers a search looks at.
    pub fn sample_rows(&self, width: usize) -> usize {
        if self.for_search().is_learned() {
            return ((8 << 20) / width.max(1)).clamp(500, 60_000);
        }
        let affordable = ((8 << 20) / width.max(1)).clamp(200, 20_000);
        match self.landmarks {
            Landmarks::Count(count) if self.kernel != Some(Kernel::Linear) => {
                affordable.max(count.saturating_mul(2))
            }
            _ => affordable,
        }
    }
}

impl Dataset<'_> {
    /// A copy of about `size` rows, weighted to stand for them all.
    pub(crate) fn sample(&self, size: usize, seed: u64) -> Self {
        let mut sampler = Sampler::of_size(size, seed);
        for row in (0..self.len()).filter(|&row| self.weight(row) > 0.0) {
            sampler.offer(row, self.ids[row], || ());
        }
        let weigh = |row: Drawn<_, _>| (row.position, row.stands_for * self.weight(row.position));
        let (rows, weights): (Vec<_>, Vec<_>) = sampler.drawn().into_iter().map(weigh).unzip();
        self.select(&rows).reweighted(weights)
    }

    /// The same sample with the mean weight that all the rows have.
    pub(crate) fn thinned(&self, size: usize, seed: u64) -> Self {
        let sample = self.sample(size, seed);
        let share = sample.len() as f64 / self.count() as f64;
        let weights = (0..sample.len())
            .map(|row| share * sample.weight(row))
            .collect();
        sample.reweighted(weights)
    }
}
