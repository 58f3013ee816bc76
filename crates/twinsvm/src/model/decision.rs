//! How the values of the planes decide a class.
//!
//! A block of rows is laid out plane by plane, or class by class, so every loop runs along the rows
//! and vectorises.

use linalg_core::vectorised;

use crate::solve::Role;

/// The distance to a plane with w = 0. It is finite so that scores are.
const FAR: f64 = 1e100;

/// Decides blocks of rows, and keeps its buffers between them.
pub(crate) struct Decider<'a> {
    roles: &'a [Role],
    classes: usize,
    margins: Vec<f64>,
    scores: Vec<f64>,
}

impl<'a> Decider<'a> {
    pub(crate) fn new(roles: &'a [Role], classes: usize) -> Self {
        Self {
            roles,
            classes,
            margins: Vec::new(),
            scores: Vec::new(),
        }
    }

    fn against_rest(&self) -> bool {
        self.roles.first().is_some_and(|role| role.other.is_none())
    }

    /// Turns the values of the planes at `len` rows into distances, given the planes' norms, or into
    /// residuals without them.
    #[inline(always)]
    pub(crate) fn distances(&self, norms: Option<&[f64]>, values: &mut [f64], len: usize) {
        values.iter_mut().for_each(|value| *value = value.abs());
        let Some(norms) = norms else { return };
        let rivals = if self.against_rest() { self.classes } else { 2 };
        for (values, norms) in values.chunks_mut(rivals * len).zip(norms.chunks(rivals)) {
            // Rivals that are all infinitely far are compared by their residuals.
            if norms.iter().all(|norm| *norm == 0.0) {
                continue;
            }
            for (values, &norm) in values.chunks_mut(len).zip(norms) {
                for value in values {
                    *value = if norm > 0.0 { *value / norm } else { FAR };
                }
            }
        }
    }

    /// The score of each class at `len` rows. The values of the planes become distances.
    pub(crate) fn scores(
        &mut self,
        norms: Option<&[f64]>,
        values: &mut [f64],
        len: usize,
    ) -> &[f64] {
        self.scores.resize(self.classes * len, 0.0);
        vectorised!(|_| {
            self.distances(norms, values, len);
            if self.classes == 2 {
                let (earlier, later) = self.scores.split_at_mut(len);
                for ((earlier, later), margin) in earlier.iter_mut().zip(later).zip(margins(values))
                {
                    (*earlier, *later) = (-margin, margin);
                }
            } else if self.against_rest() {
                for (score, distance) in self.scores.iter_mut().zip(&*values) {
                    *score = -distance;
                }
            } else {
                self.vote(values, len);
            }
        });
        &self.scores
    }

    #[inline(always)]
    fn vote(&mut self, distances: &[f64], len: usize) {
        self.scores.fill(0.0);
        self.margins.clear();
        self.margins.resize(self.scores.len(), 0.0);
        let mut pairs = distances.chunks_exact(2 * len);
        for earlier in 0..self.classes {
            let (own_votes, votes) = self.scores[earlier * len..].split_at_mut(len);
            let (own_sums, sums) = self.margins[earlier * len..].split_at_mut(len);
            let later = votes.chunks_exact_mut(len).zip(sums.chunks_exact_mut(len));
            for ((votes, sums), pair) in later.zip(&mut pairs) {
                duel(pair, votes, sums, own_votes, own_sums);
            }
        }
        // The summed margin, squeezed under a third of a vote, only breaks ties.
        for (score, margin) in self.scores.iter_mut().zip(&self.margins) {
            *score += margin / (3.0 * (margin.abs() + 1.0));
        }
    }

    /// Writes each row's class: that with the largest score, and the earliest of equals.
    pub(crate) fn winners(&mut self, norms: Option<&[f64]>, values: &mut [f64], out: &mut [u32]) {
        let len = out.len();
        self.scores(norms, values, len);
        let (best, later) = self.scores.split_at_mut(len);
        out.fill(0);
        vectorised!(
            |_| for (class, scores) in (1..).zip(later.chunks_exact(len)) {
                for ((winner, best), &score) in out.iter_mut().zip(best.iter_mut()).zip(scores) {
                    *winner = if score > *best { class } else { *winner };
                    *best = best.max(score);
                }
            }
        );
    }
}

/// How much nearer each row is to the later class's plane, from the distances to a pair of planes.
#[inline(always)]
fn margins(pair: &[f64]) -> impl Iterator<Item = f64> {
    let (later, earlier) = pair.split_at(pair.len() / 2);
    earlier
        .iter()
        .zip(later)
        .map(|(earlier, later)| earlier - later)
}

/// Adds one pair's votes and margins to those of its later class and its earlier one.
#[inline(always)]
fn duel(
    pair: &[f64],
    later_votes: &mut [f64],
    later_sums: &mut [f64],
    earlier_votes: &mut [f64],
    earlier_sums: &mut [f64],
) {
    let later = later_votes.iter_mut().zip(later_sums);
    let earlier = earlier_votes.iter_mut().zip(earlier_sums);
    for ((later, earlier), margin) in later.zip(earlier).zip(margins(pair)) {
        let won = f64::from(margin > 0.0);
        (*later.0, *later.1) = (*later.0 + won, *later.1 + margin);
        (*earlier.0, *earlier.1) = (*earlier.0 + (1.0 - won), *earlier.1 - margin);
    }
}
