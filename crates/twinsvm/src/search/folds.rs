//! The rows that a search looks at, and their folds.

use linalg_core::Spread;

use crate::features::Scaler;
use crate::{Dataset, Error, Result, Scale, Split, copy_groups};

/// More splits than this are joined, as each needs a feature map and moments of its own.
const MOST_SPLITS: usize = 10;

/// The sample with the copies of a row joined into its weight, in an order that only the seed and
/// the rows' values decide.
pub(crate) struct Distinct<'a> {
    pub data: Dataset<'a>,
    /// Rows with the same values but other labels are of one group.
    groups: Vec<u64>,
    /// The mean weight of a row. Ridges are tried in this unit, so scaling every weight changes
    /// nothing.
    pub unit: f64,
    /// The caller's splits, in which the copies of a row go with the first.
    splits: Option<Vec<Split>>,
}

/// Rows to fit and rows to test on.
pub(super) struct Fold<'a> {
    pub train: Dataset<'a>,
    pub test: Dataset<'a>,
    /// Folds of one number hold out the same rows, of different pairs of classes.
    pub number: usize,
}

impl<'a> Distinct<'a> {
    /// No weight stays inflated to stand for the other `rows`: a ridge is a prior, and suits the
    /// sample as it suits them all.
    pub(super) fn new(
        sample: &Dataset<'a>,
        rows: usize,
        seed: u64,
        splits: Option<&[Split]>,
    ) -> Result<Self> {
        let (keys, share) = (
            copy_groups(sample.fingerprints(seed)),
            sample.count() as f64 / rows as f64,
        );
        let key = |&row: &usize| (keys[row], sample.ids()[row]);
        let mut order = sample.members().concat();
        order.sort_by_key(key);
        let weight =
            |copies: &[usize]| share * copies.iter().map(|&row| sample.weight(row)).sum::<f64>();
        let joined = order.chunk_by(|a, b| key(a) == key(b));
        let (rows, weights): (Vec<_>, Vec<_>) =
            joined.map(|copies| (copies[0], weight(copies))).unzip();
        let (least, most) = (weights.iter()).fold((f64::MAX, 0.0_f64), |(least, most), &w| {
            (least.min(w), most.max(w))
        });
        if !(most / least).is_finite() {
            return Err(Error::WeightRange(least, most));
        }
        let data = sample.select(&rows);
        let splits = splits.map(|splits| usable(&Split::among(splits, &rows, sample.len()), &data));
        Ok(Self {
            splits: splits.transpose()?,
            groups: rows.iter().map(|&row| keys[row]).collect(),
            unit: short(weights.iter().sum::<f64>() / rows.len() as f64),
            data: data.reweighted(weights),
        })
    }

    /// The first `used` of `folds` splits that hold out any row. A class that would lie in one fold
    /// alone is never held out.
    fn deal(&self, used: usize, folds: usize, seed: u64) -> Vec<Split> {
        let assigned = self.data.grouped_folds(&self.groups, folds, seed);
        let mut members = self.data.members();
        members.retain(|rows| rows.iter().all(|&row| assigned[row] == assigned[rows[0]]));
        let kept: Vec<u64> = members
            .concat()
            .iter()
            .map(|&row| self.groups[row])
            .collect();
        let split = |fold| {
            let is_held_out =
                |&row: &usize| assigned[row] == fold && !kept.contains(&self.groups[row]);
            let (test, train) = (0..assigned.len()).partition(is_held_out);
            Split { train, test }
        };
        let filled = (0..folds).map(split).filter(|split| !split.test.is_empty());
        filled.take(used).collect()
    }

    /// The first `used` of `count` folds, of about `size` rows: of all classes together, or of
    /// each of `pairs` apart. A fold that would hold out nothing is left out. If the caller gave
    /// splits, the folds are all of those.
    pub(super) fn folds(
        &self,
        seed: u64,
        (used, count): (usize, usize),
        size: usize,
        pairs: &[[usize; 2]],
    ) -> Vec<Fold<'a>> {
        let (data, mut folds) = (&self.data, Vec::new());
        let splits = (self.splits.clone()).unwrap_or_else(|| self.deal(used, count, seed));
        for (number, split) in splits.iter().enumerate() {
            for index in 0..pairs.len().max(1) {
                let wanted = |&row: &usize| {
                    pairs
                        .get(index)
                        .is_none_or(|pair| pair.contains(&(data.ids()[row] as usize)))
                };
                let [train, test] = [&split.train, &split.test]
                    .map(|rows| Vec::from_iter(rows.iter().copied().filter(wanted)));
                let part = |rows: &[usize], folds: usize| {
                    let (part, size) = (
                        data.select(rows),
                        size / (count * pairs.len().max(1)) * folds,
                    );
                    if part.len() > size {
                        part.thinned(size, seed)
                    } else {
                        part
                    }
                };
                if !test.is_empty() {
                    folds.push(Fold {
                        train: part(&train, count - 1),
                        test: part(&test, 1),
                        number,
                    });
                }
            }
        }
        folds
    }

    /// Up to `count` pairs of classes whose means are closest, with no class in two.
    pub(super) fn closest_pairs(&self, count: usize) -> Result<Vec<[usize; 2]>> {
        let (data, members) = (&self.data, self.data.members());
        let units = Scaler::new(
            Scale::Standard,
            Spread::of_rows(data.rows(), None)?,
            data.schema,
        )?
        .deviation;
        let mean = |rows: &Vec<usize>| {
            Spread::of_rows(data.select(&rows[..rows.len().min(200)]).rows(), None)
        };
        let means = members.iter().map(mean).collect::<Result<Vec<_>, _>>()?;
        let distance = |a: usize, b: usize| {
            let columns = means[a].mean.iter().zip(&means[b].mean).zip(&units);
            columns
                .map(|((a, b), unit)| ((a - b) / unit).powi(2))
                .sum::<f64>()
        };
        // A class of one row has none to hold out, so its pairs come last.
        let untestable = |class: usize| u8::from(members[class].len() < 2);
        let pairs = (0..means.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let mut pairs: Vec<_> = pairs
            .map(|(a, b)| (untestable(a) + untestable(b), distance(a, b), [a, b]))
            .collect();
        pairs.sort_by(|x, y| x.0.cmp(&y.0).then(x.1.total_cmp(&y.1)));
        let mut chosen: Vec<[usize; 2]> = Vec::new();
        for (.., pair) in pairs {
            if chosen.len() < count
                && !chosen
                    .as_flattened()
                    .iter()
                    .any(|class| pair.contains(class))
            {
                chosen.push(pair);
            }
        }
        Ok(chosen)
    }
}

/// The splits as a search needs them. Every fold must have planes for every class, so a class that
/// a split would not train on is trained on, and not tested.
fn usable(splits: &[Split], data: &Dataset) -> Result<Vec<Split>> {
    let (mut splits, members) = (
        Split::joined(splits, MOST_SPLITS, data.len()),
        data.members(),
    );
    let class = |row: usize| data.ids()[row] as usize;
    for Split { train, test } in &mut splits {
        let mut is_trained = vec![false; members.len()];
        train.iter().for_each(|&row| is_trained[class(row)] = true);
        test.retain(|&row| is_trained[class(row)]);
        let lacking = (0..members.len()).filter(|&class| !is_trained[class]);
        train.extend(lacking.flat_map(|class| &members[class]));
        // The distinct rows are in random order, and the caller's may not be.
        train.sort_unstable();
        test.sort_unstable();
    }
    splits.retain(|split| !split.test.is_empty());
    if splits.is_empty() {
        return Err(Error::parameter(
            "the number of splits that hold out rows of a class that they train on",
            "1 or more",
            0,
        ));
    }
    Ok(splits)
}

/// The value to three digits, so that rounding errors do not reach the chosen ridge.
fn short(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
