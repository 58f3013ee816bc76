//! Voting among many classes without counting every vote.
//!
//! A class that beats all its rivals wins, whatever they do to each other. So each row has a
//! champion, which meets every rival and gives way to the one that beats it by most. A few rounds
//! settle nearly every row, with a few classes' planes instead of all pairs'.

use linalg_core::simd::{all_finite, chooser};
use linalg_core::{parallel, products, vectorised};

use super::Model;
use crate::Rows;

/// With fewer classes or rows, counting every vote is as quick.
const CLASSES: usize = 12;
const ROWS: usize = 512;
/// A champion's rows go in groups whose values stay in the cache.
const GROUP: usize = 192;
const ROUNDS: usize = 5;
const UNSETTLED: u32 = u32::MAX;

/// The planes of a class's pairs: its own and then its rival's, for each rival in order.
#[derive(Clone, Default)]
struct Pairs {
    weights: Vec<f64>,
    biases: Vec<f64>,
}

impl Model {
    /// Each row's class, unless this way does not suit the model or some value is not finite.
    pub(super) fn winners_by_challenges(&self, rows: Rows) -> Option<Vec<u32>> {
        let (classes, dim) = (self.classes.len(), self.map.dim());
        let suits = classes >= CLASSES
            && rows.len() >= ROWS
            && rows.width() == self.map.width()
            && self.planes.biases.len() == classes * (classes - 1)
            && self.planes.norms.is_none()
            && self.planes.straight.is_empty()
            && self
                .calibration()
                .is_none_or(|calibration| !calibration.decides());
        if !suits {
            return None;
        }
        let mut pairs = vec![Pairs::default(); classes];
        for (index, role) in self.roles.iter().enumerate() {
            for plane in [index, index ^ 1] {
                pairs[role.own]
                    .weights
                    .extend_from_slice(&self.planes.weights[plane * dim..][..dim]);
                pairs[role.own].biases.push(self.planes.biases[plane]);
            }
        }
        let (block, mut winners) = (
            ((1 << 18) / dim).clamp(ROWS, 4096),
            vec![UNSETTLED; rows.len()],
        );
        let settle = |index: usize, winners: &mut [u32]| {
            let rows = rows.range(index * block..index * block + winners.len());
            self.challenge(&pairs, rows, winners).ok_or(())?;
            let unsettled: Vec<usize> = (0..winners.len())
                .filter(|&row| winners[row] == UNSETTLED)
                .collect();
            let mut values = Vec::new();
            rows.gather(unsettled.iter().copied(), &mut values);
            let counted = self
                .winners_by_votes(Rows::packed(&values, rows.width()))
                .map_err(drop)?;
            unsettled
                .into_iter()
                .zip(counted)
                .for_each(|(row, winner)| winners[row] = winner);
            Ok::<(), ()>(())
        };
        parallel::try_chunks(&mut winners, block, usize::MAX, settle)
            .ok()
            .map(|()| winners)
    }

    /// Writes the class of each row that some class wins outright.
    fn challenge(&self, pairs: &[Pairs], rows: Rows, winners: &mut [u32]) -> Option<()> {
        let (mut features, dim) = (Vec::new(), self.map.dim());
        let features = self.map.features(rows, &mut Vec::new(), &mut features);
        let mut held = vec![Vec::new(); pairs.len()];
        held[0].extend(0..rows.len());
        let mut values = vec![0.0; pairs[0].biases.len() * GROUP];
        let (mut gathered, mut worst) = (Vec::new(), Vec::new());
        let mut challengers: Vec<u64> = Vec::new();
        for champion in (0..pairs.len()).cycle().take(ROUNDS * pairs.len()) {
            let Pairs { weights, biases } = &pairs[champion];
            for own in std::mem::take(&mut held[champion]).chunks(GROUP) {
                features.gather(own.iter().copied(), &mut gathered);
                let values = &mut values[..biases.len() * own.len()];
                products(
                    Rows::packed(weights, dim),
                    Rows::packed(&gathered, dim),
                    values,
                );
                all_finite(values).then_some(())?;
                worst.clear();
                worst.resize(own.len(), f64::MAX);
                challengers.resize(own.len(), 0);
                let rivals = (0..pairs.len() as u64).filter(|&rival| rival != champion as u64);
                vectorised!(|_| for ((rival, values), biases) in rivals
                    .zip(values.chunks_exact(2 * own.len()))
                    .zip(biases.as_chunks::<2>().0)
                {
                    let ((ours, theirs), [our_bias, their_bias]) =
                        (values.split_at(own.len()), *biases);
                    let (choose_rival, choose_lead) = (chooser(), chooser());
                    for (((ours, theirs), worst), challenger) in ours
                        .iter()
                        .zip(theirs)
                        .zip(&mut worst)
                        .zip(&mut challengers)
                    {
                        let lead = (theirs + their_bias).abs() - (ours + our_bias).abs();
                        *challenger = choose_rival(lead < *worst, rival, *challenger);
                        *worst = choose_lead(lead < *worst, lead, *worst);
                    }
                });
                for ((&row, worst), &challenger) in own.iter().zip(&worst).zip(&challengers) {
                    match *worst > 0.0 {
                        true => winners[row] = champion as u32,
                        false => held[challenger as usize].push(row),
                    }
                }
            }
        }
        Some(())
    }
}
