//! The error by which maps and penalties are chosen.
//!
//! In some tables a row now and then comes twice, and so will new rows repeat old ones. Folds keep
//! copies together and cannot see that, so such a table is also judged on rows that it was fitted
//! to, in the share that Good and Turing's estimate gives. Scores and calibration never are.

use crate::Dataset;
use crate::OwnedRows;
use crate::calibration::HeldOut;
use crate::search::folds::Fold;

/// Below this share, repeats are too rare to matter.
const LEAST_SHARE: f64 = 0.05;
/// Where most of a class's rows have copies, someone has resampled or weighted it.
const MOST_SHARE: f64 = 0.5;
/// The most training rows of a fold that are judged.
const ROWS: usize = 1000;

#[derive(Default)]
pub(super) struct Repeats {
    /// The chance that a new row is a copy of a training row.
    share: f64,
    /// For each row that the folds test, whether it is a training row.
    marks: Vec<bool>,
}

impl Repeats {
    /// Adds training rows to those that the folds test, if the rows of `data` repeat by nature.
    pub(super) fn added_to(folds: &mut [Fold], data: &Dataset) -> Self {
        let (share, mut marks) = (share(data), Vec::new());
        for Fold { train, test, .. } in folds.iter_mut().filter(|_| share > 0.0) {
            let again = train.range(0..train.len().min(ROWS));
            marks.extend(
                std::iter::repeat_n(false, test.len())
                    .chain(std::iter::repeat_n(true, again.len())),
            );
            let (mut values, mut ids, mut weights) = (Vec::new(), Vec::new(), Vec::new());
            for part in [&*test, &again] {
                values.extend_from_slice(part.rows().row_major(&mut Vec::new()));
                ids.extend(part.ids_among(train.classes()));
            }
            weights.extend((0..test.len()).map(|row| test.weight(row)));
            weights.extend((0..again.len()).map(|row| again.weight(row)));
            *test = Dataset::owned(
                OwnedRows::dense(values, data.rows().width()),
                train.classes(),
                ids,
                Some(weights),
            );
        }
        Self { share, marks }
    }

    pub(super) fn are_common(&self) -> bool {
        self.share > 0.0
    }

    /// Only the rows that were truly held out.
    pub(super) fn fresh(&self, tested: &HeldOut) -> HeldOut {
        self.part(tested, false)
    }

    /// The expected squared error of a new row's probabilities: far less noisy than accuracy.
    pub(super) fn error(&self, tested: &HeldOut) -> f64 {
        let fresh = self.fresh(tested);
        let (link, biases) = fresh.calibrate(&vec![0.0; fresh.classes], true);
        let error = |rows: &HeldOut| {
            let probabilities = rows.probabilities(&link, &biases);
            let squares =
                |(row, weight): (&[f64], &f64)| weight * row.iter().map(|p| p * p).sum::<f64>();
            let squares: f64 = probabilities
                .chunks_exact(rows.classes)
                .zip(&rows.weights)
                .map(squares)
                .sum();
            squares / rows.weights.iter().sum::<f64>()
                + rows.mean_loss(&probabilities, |p| 1.0 - 2.0 * p)
        };
        match self.are_common() {
            true => {
                (1.0 - self.share) * error(&fresh) + self.share * error(&self.part(tested, true))
            }
            false => error(&fresh),
        }
    }

    fn part(&self, tested: &HeldOut, marked: bool) -> HeldOut {
        let mut part = HeldOut {
            classes: tested.classes,
            ..HeldOut::default()
        };
        for (row, margins) in tested.margins.chunks_exact(tested.classes).enumerate() {
            if (self.marks.get(row) == Some(&true)) == marked {
                part.margins.extend_from_slice(margins);
                part.truth.push(tested.truth[row]);
                part.weights.push(tested.weights[row]);
            }
        }
        part
    }
}

/// The share of the weight that lies in rows with copies, which have more than their class's least.
fn share(data: &Dataset) -> f64 {
    let (totals, mut repeated) = (data.class_weights(), 0.0);
    for (rows, total) in data.members().iter().zip(&totals) {
        let weights = rows.iter().map(|&row| data.weight(row));
        let least = weights.clone().fold(f64::MAX, f64::min);
        let own: f64 = weights.filter(|weight| *weight > 1.001 * least).sum();
        if own > MOST_SHARE * total && rows.len() > 20 {
            return 0.0;
        }
        repeated += own;
    }
    Some(repeated / totals.iter().sum::<f64>())
        .filter(|share| (LEAST_SHARE..MOST_SHARE).contains(share))
        .unwrap_or(0.0)
}
