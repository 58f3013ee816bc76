//! The stream that chooses its own memory.
//!
//! Several sets of planes remember different numbers of the latest rows, and are averaged with
//! weights that fall exponentially in their recent squared error. Four windows share a small
//! [`Basis`], which is renewed as the rows move. While the stream is calm, long memories on
//! larger bases join them.

mod basis;
mod long;
mod pairs;
mod regression;
mod renewal;

use std::collections::VecDeque;
use std::sync::Arc;

use linalg_core::{Inverse, parallel};

pub(crate) use basis::Basis;
pub(crate) use long::{Contrast, LongExperts, LongMemory, LongSums};
pub(crate) use pairs::PairSums;
use regression::Example;
pub(crate) use regression::{Planes, Sums};

use crate::calibration::winner;
use crate::{Params, Result, Rows};

/// How many rows each window has when it is renewed.
pub(crate) const WINDOWS: [usize; 4] = [25, 125, 600, 4000];
/// Between renewals the first windows take in every row, and the very first also let one go.
/// The others would barely move.
pub(crate) const STEPPING: usize = 3;
const SLIDING: usize = 2;
/// The windows, and then the experts of the long memories.
pub(crate) const EXPERTS: usize = Contrast::Pairs.experts().end;
/// What is left of a recent error after one more row.
const FADING: f64 = 0.99;
/// An expert's weight is exp(−this × its recent error).
const STRICTNESS: f64 = 0.5;

/// What predicts. Classes are positions, which the model gives their labels.
#[derive(Clone, Debug)]
pub(crate) struct Mixture {
    pub basis: Basis,
    pub windows: Vec<Planes>,
    /// For each [`Contrast`].
    pub long: [Option<LongExperts>; 2],
    pub recent_errors: [f64; EXPERTS],
    /// What turns the experts' mean into log-odds. It descends the log loss.
    pub sharpness: f64,
    /// A predict-only model has none.
    pub learner: Option<Learner>,
}

/// What only learning needs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Learner {
    /// As many rows as the longest window, the oldest first.
    pub recent: VecDeque<RecentRow>,
    pub inverses: Vec<Inverse>,
    /// What the weights of each class are divided by until the next renewal.
    pub units: Vec<f64>,
    /// How much each column matters. The mean is 1.
    pub relevance: Vec<f64>,
    /// Errors that halve at each renewal, by which the renewals judge.
    pub lasting_errors: [f64; EXPERTS],
    pub seen: u64,
    /// What `seen` was at the last renewal.
    pub renewed: u64,
    pub long: [LongMemory; 2],
}

#[derive(Clone, Debug)]
pub(crate) struct RecentRow {
    pub values: Arc<[f64]>,
    pub class: usize,
    pub weight: f64,
}

/// The experts' answers to one row. Its buffers serve row after row.
#[derive(Default)]
pub(crate) struct Opinion {
    features: Vec<f64>,
    point: Vec<f64>,
    scratch: Vec<f64>,
    /// The value of each present expert for each class.
    values: Vec<f64>,
    /// Their weighted mean, centred over the classes.
    mean: Vec<f64>,
}

impl Opinion {
    pub(crate) fn winner(&self) -> usize {
        winner(&self.mean) as usize
    }
}

impl Mixture {
    /// A stream of one row, whose class is 0.
    pub(crate) fn start(params: &Params, row: &[f64], weight: f64) -> Result<Self> {
        let mut learner = Learner {
            relevance: vec![1.0; row.len()],
            units: vec![weight],
            ..Learner::default()
        };
        learner.remember(row, 0, weight);
        learner.begin_period(params);
        let (basis, windows, inverses) = learner.fit_windows(params)?;
        Ok(Self {
            basis,
            windows,
            long: [None, None],
            recent_errors: [0.0; EXPERTS],
            sharpness: 4.0,
            learner: Some(Learner {
                inverses,
                ..learner
            }),
        })
    }

    /// The places of the experts that are present.
    fn experts(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        let present =
            Contrast::ALL.map(|each| self.long[each as usize].as_ref().map(|_| each.experts()));
        (0..WINDOWS.len()).chain(present.into_iter().flatten().flatten())
    }

    /// Makes room for a class. No row so far had it, so its regressions are exactly zero.
    pub(crate) fn insert_class(&mut self, class: usize) {
        let insert = |all: &mut Vec<Vec<f64>>| all.insert(class, vec![0.0; all[0].len()]);
        let (classes, [rest, paired]) = (self.windows[0].0.len(), &mut self.long);
        let rest = rest.iter_mut().flat_map(|(_, planes)| planes);
        (self.windows.iter_mut().chain(rest)).for_each(|planes| insert(&mut planes.0));
        paired.take_if(|(basis, _)| classes >= pairs::most_classes(basis.bumps() == 0));
        if let Some((basis, planes)) = paired {
            planes[0].insert_into_pairs(basis, class, classes);
        }
        let Some(learner) = &mut self.learner else {
            return;
        };
        let [rest, pairs] = &mut learner.long;
        if let Some(LongSums::Rest(sums)) = rest.sums.as_mut().map(Arc::make_mut) {
            insert(&mut sums.classes);
        }
        pairs.sums.take_if(|_| paired.is_none());
        if let Some(LongSums::Pairs(sums)) = pairs.sums.as_mut().map(Arc::make_mut) {
            sums.0.insert(class, None);
            pairs.solved = 0;
        }
        let rarest = learner.units.iter().copied().fold(f64::MAX, f64::min);
        learner.units.insert(class, rarest);
        for row in &mut learner.recent {
            row.class += usize::from(row.class >= class);
        }
    }

    /// Asks every expert about a finite row.
    pub(crate) fn consult(&self, row: &[f64], opinion: &mut Opinion) {
        let Opinion {
            features,
            point,
            scratch,
            values,
            mean,
        } = opinion;
        let classes = self.windows[0].0.len();
        values.clear();
        self.basis.features(row, point, features);
        self.windows
            .iter()
            .for_each(|planes| planes.extend(features, values));
        for (contrast, long) in Contrast::ALL.into_iter().zip(&self.long) {
            let Some((basis, experts)) = long else {
                continue;
            };
            basis.features(row, point, scratch);
            for planes in experts {
                match contrast {
                    Contrast::Rest => planes.extend(scratch, values),
                    Contrast::Pairs => planes.extend_by_pairs(scratch, classes, values),
                }
            }
        }
        let errors = self.experts().map(|expert| self.recent_errors[expert]);
        let least = errors.clone().fold(f64::MAX, f64::min);
        mean.clear();
        mean.resize(classes, 0.0);
        let mut total = 0.0;
        for (values, error) in values.chunks_exact(classes).zip(errors) {
            let weight = (STRICTNESS * (least - error)).exp();
            mean.iter_mut()
                .zip(values)
                .for_each(|(mean, value)| *mean += weight * value);
            total += weight;
        }
        let centre = mean.iter().sum::<f64>() / classes as f64;
        mean.iter_mut()
            .for_each(|mean| *mean = (*mean - centre) / total);
    }

    /// Log-odds for each class, row by row, centred on zero.
    pub(crate) fn scores(&self, rows: Rows) -> Result<Vec<f64>> {
        const BLOCK: usize = 256;
        rows.check_finite()?;
        let classes = self.windows[0].0.len();
        let mut scores = vec![0.0; rows.len() * classes];
        let cost = rows.len() * self.basis.size() * (rows.width() + 8 * classes + 32);
        let score = |block, out: &mut [f64]| -> Result<()> {
            let (mut opinion, mut scratch) = (Opinion::default(), Vec::new());
            for (row, out) in (block * BLOCK..).zip(out.chunks_exact_mut(classes)) {
                self.consult(rows.row(row, &mut scratch), &mut opinion);
                out.iter_mut()
                    .zip(&opinion.mean)
                    .for_each(|(out, mean)| *out = self.sharpness * mean);
            }
            Ok(())
        };
        parallel::try_chunks(&mut scores, BLOCK * classes, cost, score).map(|()| scores)
    }

    /// Learns the row that `opinion` is about.
    pub(crate) fn learn(
        &mut self,
        params: &Params,
        row: &[f64],
        (class, weight): (usize, f64),
        opinion: &mut Opinion,
    ) {
        let experts = self.experts();
        let Some(learner) = &mut self.learner else {
            return;
        };
        learner.remember(row, class, weight);
        let newest = learner.recent.len() - 1;
        let weight = learner.example(newest).weight;

        // One heavy row must not decide whom to trust for long.
        let say = weight.min(10.0);
        for (values, expert) in opinion.values.chunks_exact(opinion.mean.len()).zip(experts) {
            let miss = |(own, value): (usize, &f64)| (value - f64::from(own == class)).powi(2);
            let error = say * values.iter().enumerate().map(miss).sum::<f64>();
            self.recent_errors[expert] = FADING * self.recent_errors[expert] + error;
            learner.lasting_errors[expert] += error;
        }
        let (mut total, mut expected) = (0.0, 0.0);
        for mean in &opinion.mean {
            let odds = (self.sharpness * mean).exp();
            (total, expected) = (total + odds, expected + odds * mean);
        }
        let slope = opinion.mean[class] - expected / total;
        self.sharpness = (self.sharpness + 0.1 * say * slope).clamp(0.1, 30.0);

        let Opinion {
            features,
            point,
            scratch,
            ..
        } = opinion;
        let (enters, mut trusted) = (
            Example {
                values: features,
                class,
                weight,
            },
            true,
        );
        for (window, planes) in self.windows.iter_mut().enumerate().take(STEPPING) {
            let oldest = newest
                .checked_sub(WINDOWS[window])
                .filter(|_| window < SLIDING);
            let leaves = oldest.map(|oldest| {
                let row = learner.example(oldest);
                self.basis.features(row.values, point, scratch);
                (row.class, row.weight)
            });
            let leaves = leaves.map(|(class, weight)| Example {
                values: scratch,
                class,
                weight,
            });
            trusted &= planes.slide(&mut learner.inverses[window], enters, leaves);
        }
        if !trusted || learner.is_due() {
            self.renew(params);
        }
    }
}

impl Learner {
    fn remember(&mut self, row: &[f64], class: usize, weight: f64) {
        if self.recent.len() >= WINDOWS[WINDOWS.len() - 1] {
            self.recent.pop_front();
        }
        self.recent.push_back(RecentRow {
            values: row.into(),
            class,
            weight,
        });
        self.seen += 1;
    }

    /// A recent row, with a weight near 1 in a range that cannot upset a factorisation.
    fn example(&self, index: usize) -> Example<'_> {
        let RecentRow {
            values,
            class,
            weight,
        } = &self.recent[index];
        Example {
            values,
            class: *class,
            weight: (weight / self.units[*class]).clamp(1e-9, 1e9),
        }
    }

    /// The latest `count` rows, or all that there are.
    fn latest(&self, count: usize) -> Vec<Example<'_>> {
        let len = self.recent.len();
        (len.saturating_sub(count)..len)
            .map(|index| self.example(index))
            .collect()
    }
}
