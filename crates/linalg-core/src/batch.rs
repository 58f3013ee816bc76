//! The one pass: grouped rows become moments per group.

use std::ops::Range;

use crate::block_sum::BlockSum;
use crate::places::{Places, WINDOW};
use crate::simd::{LINE, prefetch_line};
use crate::{Error, Moments, Rows, parallel, vectorised};

/// The group of a row that a pass leaves out.
pub const SKIP: u32 = u32::MAX;

/// Up to this many rows are summed one by one, in twice the working precision.
const EXACT_ROWS: usize = 16;
/// The shift of a group is the median of this many of its rows, which one outlier cannot move.
const SHIFT_ROWS: usize = 5;

/// Turns rows into features, a block at a time.
pub trait RowMap: Sync {
    /// The number of features.
    fn dim(&self) -> usize;
    /// Writes the features of row-major `rows` to `out`, row by row.
    fn apply(&self, rows: &[f64], out: &mut [f64]);
    /// The same for rows in any layout. A map that can spare sparse rows their expansion does so.
    fn apply_to(&self, rows: Rows, scratch: &mut Vec<f64>, out: &mut [f64]) {
        self.apply(rows.row_major(scratch), out);
    }
}

/// Whether rows enter moments or leave them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The rows enter.
    Add,
    /// The rows leave.
    Remove,
}

impl Change {
    /// 1 or −1.
    pub fn sign(self) -> f64 {
        if self == Self::Add { 1.0 } else { -1.0 }
    }
}

/// Weighted rows in groups, with the map that gives their features.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// The rows.
    pub rows: Rows<'a>,
    /// Each row's group, below `group_count`, or [`SKIP`].
    pub groups: &'a [u32],
    /// The number of groups.
    pub group_count: usize,
    /// Each row's weight, if not all are 1. A row of weight 0 is left out.
    pub weights: Option<&'a [f64]>,
    /// The feature map, if rows are not their own features.
    pub map: Option<&'a dyn RowMap>,
    /// Is told how many more rows are done, and returns whether to go on.
    pub proceed: &'a (dyn Fn(usize) -> bool + Sync),
}

/// The rows that one thread sums.
enum Task<'a> {
    Consecutive(Range<usize>),
    Listed(&'a [usize]),
}

/// Is shown a block of rows: their positions, and their values row by row.
pub type Show<'a> = dyn Fn(&[usize], &[f64]) + Sync + 'a;

type GroupMoments = Vec<Option<Moments>>;

impl Batch<'_> {
    fn dim(&self) -> usize {
        self.map.map_or(self.rows.width(), RowMap::dim)
    }

    /// The weight of a row.
    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// Whether a pass takes this row in.
    #[inline(always)]
    pub fn counts(&self, row: usize) -> bool {
        self.groups[row] != SKIP && self.weight(row) > 0.0
    }

    /// Some consecutive rows.
    #[must_use]
    pub fn range(&self, rows: Range<usize>) -> Self {
        let weights = self.weights.map(|all| &all[rows.clone()]);
        Self {
            groups: &self.groups[rows.clone()],
            rows: self.rows.range(rows),
            weights,
            ..*self
        }
    }

    /// The features of the listed rows, row by row.
    pub fn features(&self, rows: &[usize]) -> Vec<f64> {
        let (mut gathered, mut mapped) = (Vec::new(), Vec::new());
        if self.map_sparse(rows, &mut mapped) {
            return mapped;
        }
        self.rows.gather(rows.iter().copied(), &mut gathered);
        self.mapped(&gathered, &mut mapped);
        if self.map.is_some() { mapped } else { gathered }
    }

    /// Maps the listed rows if they are too wide to expand, and says whether it did.
    fn map_sparse(&self, rows: &[usize], out: &mut Vec<f64>) -> bool {
        let Some(map) = self.map.filter(|_| self.rows.stays_sparse()) else {
            return false;
        };
        out.resize(rows.len() * map.dim(), 0.0);
        map.apply_to(
            self.rows.select(rows.iter().copied()).rows(),
            &mut Vec::new(),
            out,
        );
        true
    }

    fn mapped<'s>(&self, rows: &'s [f64], out: &'s mut Vec<f64>) -> &'s [f64] {
        let Some(map) = self.map else { return rows };
        out.resize(rows.len() / self.rows.width() * map.dim(), 0.0);
        map.apply(rows, out);
        out
    }

    /// The rows that count in each group.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.group_count];
        for row in (0..self.rows.len()).filter(|&row| self.counts(row)) {
            members[self.groups[row] as usize].push(row);
        }
        members
    }

    /// The moments of each group that has rows.
    pub fn moments(&self) -> Result<GroupMoments, Error> {
        self.moments_showing(&|_, _| {})
    }

    /// As [`moments`](Self::moments). Every row that counts is also shown to `show` once, while it
    /// is in the cache: in blocks, in any order, as rising positions and packed values. Rows that
    /// [stay sparse](Rows::stays_sparse) are not shown.
    pub fn moments_showing(&self, show: &Show) -> Result<GroupMoments, Error> {
        if self.rows.len() <= EXACT_ROWS {
            let positions: Vec<usize> = (0..self.rows.len()).collect();
            if !self.rows.stays_sparse() {
                show(&positions, self.rows.row_major(&mut Vec::new()));
            }
            let mut moments = vec![None; self.group_count];
            self.update(&mut moments, Change::Add)?;
            return Ok(moments);
        }
        let (len, dim) = (self.rows.len(), self.dim());
        let members;
        // Reading in order is fastest while every group's block fits in the cache together.
        // Beyond that, a task takes one group.
        let tasks: Vec<Task> = if dim <= 128 && dim * self.group_count <= 1024 {
            let size = even_share(len, 16_384);
            (0..len)
                .step_by(size)
                .map(|start| Task::Consecutive(start..len.min(start + size)))
                .collect()
        } else {
            members = self.members();
            let pieces = members
                .iter()
                .map(|rows| rows.chunks(even_share(rows.len(), 2048.max(4 * dim))));
            pieces.flatten().map(Task::Listed).collect()
        };
        if tasks.is_empty() {
            return Ok(vec![None; self.group_count]);
        }
        let moments = parallel::reduce(
            0..tasks.len(),
            len.saturating_mul(dim * (dim + 64)),
            &|task| self.sum(&tasks[task], show),
            &|left, right| Ok(left?.into_iter().zip(right?).map(merged).collect()),
        )?;
        self.check_range(&moments)?;
        Ok(moments)
    }

    /// Adds each group's rows to its moments, or removes them, in compensated sums.
    /// After an error the moments are spoilt.
    pub fn update(&self, moments: &mut [Option<Moments>], change: Change) -> Result<(), Error> {
        let mut one_by_one = vec![self.rows.len() <= EXACT_ROWS; self.group_count];
        if self.rows.len() > EXACT_ROWS {
            for (group, part) in self.moments()?.into_iter().enumerate() {
                let Some(part) = part else { continue };
                let Some(before) = &moments[group] else {
                    moments[group] = Some(part);
                    continue;
                };
                let mut after = before.clone();
                after.compensate();
                after.add(&part, change.sign());
                let rest = if change == Change::Add {
                    before
                } else {
                    &after
                };
                one_by_one[group] = self.map.is_none() && rest.weight() > 0.0 && part.dwarfs(rest);
                if !one_by_one[group] {
                    moments[group] = Some(after);
                }
            }
        }
        if one_by_one.contains(&true) {
            for (group, rows) in self
                .members()
                .iter()
                .enumerate()
                .filter(|(group, _)| one_by_one[*group])
            {
                for rows in rows.chunks(WINDOW) {
                    let features = self.features(rows);
                    let features = features.chunks_exact(self.dim());
                    let target = moments[group]
                        .get_or_insert_with(|| Moments::about(median(features.clone())));
                    for (&row, features) in rows.iter().zip(features) {
                        target.add_row(features, change.sign() * self.weight(row));
                    }
                }
            }
        }
        self.check_range(moments)
    }

    /// A NaN or infinity always reaches the diagonal, so the rows need no scan of their own.
    fn check_range(&self, moments: &[Option<Moments>]) -> Result<(), Error> {
        match moments.iter().flatten().find_map(Moments::first_not_finite) {
            Some(column) => self
                .rows
                .check_finite()
                .and(Err(Error::OutOfRange { column })),
            None => Ok(()),
        }
    }

    /// The group of each of some rising rows, or [`SKIP`] if it does not count.
    fn groups_of<'s>(&'s self, rows: &[usize], out: &'s mut Vec<u32>) -> &'s [u32] {
        if let [first, .., last] = *rows
            && last - first < rows.len()
            && self.weights.is_none()
        {
            return &self.groups[first..=last];
        }
        let group = |&row: &usize| {
            if self.counts(row) {
                self.groups[row]
            } else {
                SKIP
            }
        };
        out.clear();
        out.extend(rows.iter().map(group));
        out
    }

    fn sum(&self, task: &Task, show: &Show) -> Result<GroupMoments, Error> {
        let len = match task {
            Task::Consecutive(rows) => rows.len(),
            Task::Listed(rows) => rows.len(),
        };
        if !(self.proceed)(0) {
            return Err(Error::Cancelled);
        }
        let dim = self.dim();
        let mut sums: Vec<Option<BlockSum>> = (0..self.group_count).map(|_| None).collect();
        let (mut gathered, mut mapped, mut indices) = (Vec::new(), Vec::new(), Vec::new());
        // Products too large for the cache are worth visiting less often.
        let block_rows = even_share(len, if dim > 1024 { 4 * WINDOW } else { WINDOW });
        let (mut places, mut groups) = (Places::new(self.group_count), Vec::new());
        for start in (0..len).step_by(WINDOW) {
            let end = len.min(start + WINDOW);
            let indices: &[usize] = match task {
                Task::Consecutive(all) => {
                    indices.clear();
                    indices.extend(all.start + start..all.start + end);
                    &indices
                }
                Task::Listed(all) => &all[start..end],
            };
            let is_mapped = self.map_sparse(indices, &mut mapped);
            let rows: &[f64] = match task {
                _ if is_mapped => &[],
                Task::Consecutive(all) => {
                    let window = self.rows.range(all.start + start..all.start + end);
                    window.row_major(&mut gathered)
                }
                Task::Listed(_) => {
                    self.rows.gather(indices.iter().copied(), &mut gathered);
                    &gathered
                }
            };
            let features = if is_mapped {
                &mapped
            } else {
                self.mapped(rows, &mut mapped)
            };
            places.sort(self.groups_of(indices, &mut groups));
            // The next window is loaded while this one is multiplied.
            let mut ahead = match task {
                Task::Consecutive(all) => self
                    .rows
                    .range(all.start + end..all.end.min(all.start + end + WINDOW))
                    .as_slice(),
                Task::Listed(_) => None,
            }
            .unwrap_or_default();
            vectorised!(|simd| for (sum, places) in sums
                .iter_mut()
                .zip(places.each())
                .filter(|(_, places)| !places.is_empty())
            {
                let row = |place: &u8| &features[usize::from(*place) * dim..][..dim];
                let sum = sum.get_or_insert_with(|| {
                    BlockSum::new(median(places.iter().map(row)), block_rows)
                });
                let weight = |place: &u8| self.weight(indices[usize::from(*place)]);
                let weights = self.weights.map(|_| weight);
                sum.extend(simd, places, row, weights, &mut ahead);
            });
            ahead.iter().step_by(LINE).for_each(prefetch_line);
            if !self.rows.stays_sparse() {
                show(indices, rows);
            }
            if !(self.proceed)(end - start) {
                return Err(Error::Cancelled);
            }
        }
        Ok(sums
            .into_iter()
            .map(|sum| sum.map(BlockSum::finish))
            .collect())
    }
}

/// The size of the fewest equal pieces of `len` that hold at most `most` each.
fn even_share(len: usize, most: usize) -> usize {
    len.div_ceil(len.div_ceil(most).max(1)).max(1)
}

fn merged(pair: (Option<Moments>, Option<Moments>)) -> Option<Moments> {
    match pair {
        (Some(mut left), Some(right)) => {
            left.add(&right, 1.0);
            Some(left)
        }
        (left, right) => left.or(right),
    }
}

/// The median of each column over the first few rows. It is one of the values, so a constant
/// column is shifted to exactly zero.
fn median<'a>(rows: impl Iterator<Item = &'a [f64]>) -> Vec<f64> {
    let rows: Vec<&[f64]> = rows.take(SHIFT_ROWS).collect();
    let mut values = [0.0; SHIFT_ROWS];
    let values = &mut values[..rows.len()];
    (0..rows[0].len())
        .map(|column| {
            values
                .iter_mut()
                .zip(&rows)
                .for_each(|(value, row)| *value = row[column]);
            values.sort_unstable_by(f64::total_cmp);
            values[(values.len() - 1) / 2]
        })
        .collect()
}
