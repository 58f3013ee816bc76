//! Landmarks that are averages of neighbouring rows, so that none is a copy of a row.

use linalg_core::{Rows, parallel};

use super::points::{BLOCK, Points, gathered};

/// The most rows of a class among which neighbours are sought.
const NEIGHBOURHOOD: usize = 3000;

/// Rows from which landmarks are made.
#[derive(Clone, Copy)]
pub struct Candidates<'a> {
    /// The rows, in random order.
    pub rows: Rows<'a>,
    /// Each row's class.
    pub classes: &'a [u32],
    /// A number that copies of a row share.
    pub identities: &'a [u64],
    /// The rows of lowest key are drawn.
    pub keys: &'a [f64],
}

impl Candidates<'_> {
    /// `count` landmarks from the listed rows, in the units of the rows.
    pub(super) fn averages(&self, placed: &[f64], members: &[usize], count: usize) -> Vec<f64> {
        let (width, mut seeds) = (self.rows.width(), members.to_vec());
        if count < seeds.len() {
            seeds.select_nth_unstable_by(count, |&a, &b| self.keys[a].total_cmp(&self.keys[b]));
            seeds.truncate(count);
        }
        seeds.sort_unstable_by_key(|&row| (self.classes[row], row));
        let classes: Vec<&[usize]> = seeds
            .chunk_by(|&a, &b| self.classes[a] == self.classes[b])
            .collect();
        let of_class = |class: usize| {
            let seeds = classes[class];
            let own = members
                .iter()
                .filter(|&&row| self.classes[row] == self.classes[seeds[0]]);
            let mut pool: Vec<usize> = own.copied().take(NEIGHBOURHOOD).collect();
            // A class of so few rows borrows its neighbours from the others.
            if self
                .two_nearest(pool[0], &pool, &vec![0.0; pool.len()])
                .len()
                < 2
            {
                pool = members[..members.len().min(NEIGHBOURHOOD)].to_vec();
            }
            let points = Points::new(&gathered(placed, width, &pool), width);
            let blocks: Vec<&[usize]> = seeds.chunks(BLOCK / 4).collect();
            parallel::map(blocks.len(), 32 * seeds.len() * pool.len(), |block| {
                let (mut out, mut seeds) = (Vec::new(), blocks[block].iter());
                points.for_each(&gathered(placed, width, blocks[block]), |squares| {
                    let seed = *seeds.next().expect("one for each row");
                    let rows = [vec![seed], self.two_nearest(seed, &pool, squares)].concat();
                    // Unequal shares would spell out each row's value in a column of whole numbers.
                    out.extend((0..width).map(|column| {
                        let values = rows.iter().map(|&row| self.rows.get(row, column));
                        values.sum::<f64>() / rows.len() as f64
                    }));
                });
                out
            })
            .concat()
        };
        parallel::map(
            classes.len(),
            32 * seeds.len() * members.len() / classes.len(),
            of_class,
        )
        .concat()
    }

    /// The nearest rows of `pool` that are copies neither of `seed` nor of each other.
    fn two_nearest(&self, seed: usize, pool: &[usize], squares: &[f64]) -> Vec<usize> {
        let mut nearest = [(f64::INFINITY, seed); 2];
        for (&square, &row) in squares.iter().zip(pool) {
            let is_new = || {
                [seed, nearest[0].1, nearest[1].1]
                    .iter()
                    .all(|&taken| self.identities[taken] != self.identities[row])
            };
            if square < nearest[1].0 && is_new() {
                nearest[1] = (square, row);
                if square < nearest[0].0 {
                    nearest.swap(0, 1);
                }
            }
        }
        nearest
            .iter()
            .map(|&(_, row)| row)
            .filter(|&row| row != seed)
            .collect()
    }
}
