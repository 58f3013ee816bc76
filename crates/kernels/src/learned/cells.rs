//! Regions of about equal numbers of rows, which overlap a little.

use super::points::{Points, gathered, least};

/// Rounds of Lloyd's algorithm, and the rows for each cell that they look at.
const ROUNDS: usize = 6;
const ROWS_A_CELL: usize = 100;

/// The centres of a learned map's cells. A row is scored by the nearest, and learned by every one
/// whose squared distance is within `reach` times the nearest's.
#[derive(Clone, Debug, PartialEq)]
pub struct Cells {
    /// The placed centres, one after another.
    pub centres: Vec<f64>,
    /// 1 or more.
    pub reach: f64,
}

impl Cells {
    /// k-means on placed rows, which are in random order. A row lies in `overlap` cells on average.
    pub(super) fn of_rows(placed: &[f64], width: usize, count: usize, overlap: f64) -> Self {
        let rows = &placed[..placed.len().min(count * ROWS_A_CELL * width)];
        let len = rows.len() / width;
        // Each centre is an average from the start, so that one which wins no row is no row.
        let mut homes: Vec<usize> = (0..len).map(|row| row % count).collect();
        let mut centres = vec![0.0; count * width];
        let mut seeds = gathered(rows, width, &Vec::from_iter(0..count));
        for _ in 0..=ROUNDS {
            let (mut sums, mut sizes) = (vec![0.0; count * width], vec![0; count]);
            for (row, &home) in rows.chunks_exact(width).zip(&homes) {
                sums[home * width..]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(sum, value)| *sum += value);
                sizes[home] += 1;
            }
            for (cell, (centre, sum)) in centres
                .iter_mut()
                .zip(sums)
                .enumerate()
                .filter(|(cell, _)| sizes[cell / width] >= 3)
            {
                *centre = sum / f64::from(sizes[cell / width]);
            }
            homes.clear();
            let from = if seeds.is_empty() {
                &centres
            } else {
                &std::mem::take(&mut seeds)
            };
            Points::new(from, width).for_each(rows, |squares| homes.push(least(squares)));
        }
        let mut ratios = Vec::new();
        Points::new(&centres, width).for_each(rows, |squares| {
            let nearest = squares[least(squares)].max(1e-12);
            ratios.extend(squares.iter().map(|square| square / nearest));
        });
        let rank = ((overlap * len as f64) as usize).min(ratios.len() - 1);
        // No row may lie just at the reach, where rounding would decide its cells.
        let reach = ratios
            .select_nth_unstable_by(rank, f64::total_cmp)
            .1
            .clamp(1.0, 4.0)
            * (1.0 + 1e-7);
        Self { centres, reach }
    }

    /// The rows of each cell: those that it learns or, without `overlap`, those that it scores.
    pub(super) fn members(&self, placed: &[f64], width: usize, overlap: bool) -> Vec<Vec<usize>> {
        let (mut members, mut rows) = (vec![Vec::new(); self.centres.len() / width], 0..);
        Points::new(&self.centres, width).for_each(placed, |squares| {
            let (row, home) = (rows.next().unwrap_or(0), least(squares));
            members[home].push(row);
            for (cell, square) in squares.iter().enumerate().filter(|_| overlap) {
                if *square < self.reach * squares[home] && cell != home {
                    members[cell].push(row);
                }
            }
        });
        members
    }
}
