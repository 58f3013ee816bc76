//! How the values of the planes decide a class.
//!
//! A block of rows is laid out plane by plane, or class by class, so every loop runs along the rows
//! and vectorises.

use linalg_core::simd::chooser;
use linalg_core::vectorised;

use crate::Label;
use crate::calibration::{Calibration, Offset};
use crate::solve::Role;

/// The distance to a plane with w = 0. It is finite so that scores are.
const FAR: f64 = 1e100;

/// Decides blocks of rows, and keeps its buffers between them.
pub(crate) struct Decider<'a> {
    roles: &'a [Role],
    classes: usize,
    /// With each class's offset, if scores are log-odds.
    calibration: Option<(&'a Calibration, Vec<f64>)>,
    margins: Vec<f64>,
    scores: Vec<f64>,
}

impl<'a> Decider<'a> {
    pub(crate) fn new(roles: &'a [Role], classes: usize) -> Self {
        Self {
            roles,
            classes,
            calibration: None,
            margins: Vec::new(),
            scores: Vec::new(),
        }
    }

    /// Makes the scores log-odds, with this `part` of each class's offset.
    pub(crate) fn calibrated(
        self,
        calibration: &'a Calibration,
        classes: &[Label],
        part: fn(&Offset) -> f64,
    ) -> Self {
        Self {
            calibration: Some((calibration, calibration.offsets(classes, part))),
            ..self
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
        let Some((calibration, offsets)) = self.calibration.take() else {
            return self.plain_scores(norms, values, len);
        };
        self.margins(norms, values, len, calibration.params.is_learned());
        self.scores.resize(self.classes * len, 0.0);
        let (link, classes) = (
            calibration.link,
            self.scores
                .chunks_exact_mut(len)
                .zip(self.margins.chunks_exact(len)),
        );
        vectorised!(
            |_| for ((scores, margins), offset) in classes.zip(&offsets) {
                for (score, margin) in scores.iter_mut().zip(margins) {
                    *score = link.at(*margin) + offset;
                }
            }
        );
        self.calibration = Some((calibration, offsets));
        &self.scores
    }

    fn plain_scores(&mut self, norms: Option<&[f64]>, values: &mut [f64], len: usize) -> &[f64] {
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

    /// Each class's lead over its closest rival at `len` rows, in distances or in their `squares`.
    /// Among plain distances, the class with the most votes has the largest.
    pub(crate) fn margins(
        &mut self,
        norms: Option<&[f64]>,
        values: &mut [f64],
        len: usize,
        squares: bool,
    ) -> &[f64] {
        let mut winners = vec![0; if squares || self.classes == 2 { 0 } else { len }];
        if winners.is_empty() {
            vectorised!(|_| self.distances(norms, values, len));
        } else {
            self.winners(norms, values, &mut winners);
        }
        self.margins.clear();
        self.margins.resize(self.classes * len, f64::MAX);
        vectorised!(|_| {
            if squares {
                values
                    .iter_mut()
                    .for_each(|distance| *distance *= *distance);
            }
            if self.against_rest() {
                self.lead_over_rest(values, len)
            } else {
                self.lead_over_pairs(values, len)
            }
        });
        // Where the votes go round in a circle, no class leads all its rivals.
        for (row, &winner) in winners.iter().enumerate() {
            if self.margins[winner as usize * len + row] <= 0.0 {
                let best = self.margins[row..]
                    .iter()
                    .step_by(len)
                    .copied()
                    .fold(f64::MIN, f64::max);
                self.margins[winner as usize * len + row] = best + 1e-3 * best.abs();
            }
        }
        &self.margins
    }

    #[inline(always)]
    fn lead_over_pairs(&mut self, distances: &[f64], len: usize) {
        let (mut pairs, choose) = (distances.chunks_exact(2 * len), chooser());
        for earlier in 0..self.classes {
            let (own, later) = self.margins[earlier * len..].split_at_mut(len);
            for (later, pair) in later.chunks_exact_mut(len).zip(&mut pairs) {
                for ((later, own), margin) in
                    later.iter_mut().zip(own.iter_mut()).zip(margins(pair))
                {
                    *later = choose(margin < *later, margin, *later);
                    *own = choose(-margin < *own, -margin, *own);
                }
            }
        }
    }

    fn lead_over_rest(&mut self, distances: &[f64], len: usize) {
        for row in 0..len {
            let each = || distances[row..].iter().step_by(len).copied();
            let [first, second] = each().fold([f64::MAX; 2], |[a, b], next| {
                [a.min(next), b.min(a.max(next))]
            });
            for (margin, own) in self.margins[row..].iter_mut().step_by(len).zip(each()) {
                *margin = if own == first { second } else { first } - own;
            }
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
                let (choose_class, choose_score) = (chooser(), chooser());
                for ((winner, best), &score) in out.iter_mut().zip(best.iter_mut()).zip(scores) {
                    *winner = choose_class(score > *best, class, *winner);
                    *best = choose_score(score > *best, score, *best);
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
