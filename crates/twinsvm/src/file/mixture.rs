//! How version 2 stores a stream with an automatic window. All of it is kept, so that it resumes
//! bit for bit.

use std::sync::Arc;

use linalg_core::Inverse;
use linalg_core::simd::all_finite;
use serde::{Deserialize, Serialize};

use super::restore::{MOST_ROWS, Reason, require};
use super::v2::{Moments, Numbers};
use crate::mixture::{self as live, EXPERTS, LONG_RIDGES, STEPPING, WINDOWS};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Mixture<'a> {
    windows: Experts<'a>,
    long: Option<Experts<'a>>,
    recent_errors: [f64; EXPERTS],
    sharpness: f64,
    learner: Option<Learner<'a>>,
}

/// A basis, and a plane for each class of each expert on it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Experts<'a> {
    centre: Numbers<'a>,
    spread: Numbers<'a>,
    stretch: Numbers<'a>,
    landmarks: Numbers<'a>,
    gamma: f64,
    lines: bool,
    planes: Vec<Vec<Numbers<'a>>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Learner<'a> {
    /// Values, class and weight.
    recent: Vec<(Numbers<'a>, usize, f64)>,
    /// Lower triangles, row by row.
    inverses: Vec<Numbers<'a>>,
    units: Numbers<'a>,
    relevance: Numbers<'a>,
    lasting_errors: [f64; EXPERTS],
    seen: u64,
    renewed: u64,
    long_sums: Option<(Moments<'a>, Vec<Numbers<'a>>)>,
    long_landmarks: u64,
    long_error_ratio: f64,
    long_built: u64,
    long_solved: u64,
    long_failures: u64,
    long_retry: u64,
}

fn lists(lists: &[Vec<f64>]) -> Vec<Numbers<'_>> {
    lists.iter().map(Numbers::of).collect()
}

/// `count` finite lists of `len` numbers.
fn checked_lists(stored: Vec<Numbers>, count: usize, len: usize) -> Result<Vec<Vec<f64>>, Reason> {
    let sound = |list: &Numbers| list.0.len() == len && all_finite(&list.0);
    require(stored.len() == count && stored.iter().all(sound), "planes")?;
    Ok(stored.into_iter().map(Numbers::into_vec).collect())
}

fn is_positive(value: &f64) -> bool {
    *value > 0.0 && value.is_finite()
}

impl<'a> Experts<'a> {
    fn of(basis: &'a live::Basis, planes: &'a [live::Planes]) -> Self {
        Self {
            centre: Numbers::of(&basis.centre),
            spread: Numbers::of(&basis.spread),
            stretch: Numbers::of(&basis.stretch),
            landmarks: Numbers::of(&basis.landmarks),
            gamma: basis.gamma,
            lines: basis.lines > 0,
            planes: planes.iter().map(|planes| lists(&planes.0)).collect(),
        }
    }

    fn restore(
        self,
        experts: usize,
        classes: usize,
        width: usize,
    ) -> Result<(live::Basis, Vec<live::Planes>), Reason> {
        let [centre, spread, stretch, landmarks] =
            [self.centre, self.spread, self.stretch, self.landmarks].map(Numbers::into_vec);
        let sound = width > 0
            && [&centre, &spread, &stretch]
                .iter()
                .all(|list| list.len() == width)
            && landmarks.len() % width == 0
            && (self.lines || !landmarks.is_empty())
            && [&centre, &stretch, &landmarks]
                .iter()
                .all(|list| all_finite(list))
            && spread.iter().all(|spread| *spread > 0.0)
            && is_positive(&self.gamma)
            && self.planes.len() == experts;
        require(sound, "features")?;
        let lines = if self.lines { width } else { 0 };
        let basis = live::Basis {
            centre,
            spread,
            stretch,
            landmarks,
            gamma: self.gamma,
            lines,
        };
        let restore = |planes| checked_lists(planes, classes, basis.dim()).map(live::Planes);
        let planes = self
            .planes
            .into_iter()
            .map(restore)
            .collect::<Result<_, _>>()?;
        Ok((basis, planes))
    }
}

impl<'a> From<&'a live::Mixture> for Mixture<'a> {
    fn from(mixture: &'a live::Mixture) -> Self {
        Self {
            windows: Experts::of(&mixture.basis, &mixture.windows),
            long: (mixture.long.as_ref()).map(|(basis, planes)| Experts::of(basis, planes)),
            recent_errors: mixture.recent_errors,
            sharpness: mixture.sharpness,
            learner: mixture.learner.as_ref().map(Into::into),
        }
    }
}

impl<'a> From<&'a live::Learner> for Learner<'a> {
    fn from(learner: &'a live::Learner) -> Self {
        let row = |row: &'a live::RecentRow| (Numbers::of(&*row.values), row.class, row.weight);
        let triangle = |inverse: &Inverse| {
            let rows = (0..inverse.dim()).flat_map(|row| &inverse.row(row)[..=row]);
            Numbers::of(rows.copied().collect::<Vec<_>>())
        };
        let long = &learner.long;
        Self {
            recent: learner.recent.iter().map(row).collect(),
            inverses: learner.inverses.iter().map(triangle).collect(),
            units: Numbers::of(&learner.units),
            relevance: Numbers::of(&learner.relevance),
            lasting_errors: learner.lasting_errors,
            seen: learner.seen,
            renewed: learner.renewed,
            long_sums: (long.sums.as_ref())
                .map(|sums| ((&sums.moments).into(), lists(&sums.classes))),
            long_landmarks: long.landmarks,
            long_error_ratio: long.error_ratio,
            long_built: long.built,
            long_solved: long.solved,
            long_failures: long.failures,
            long_retry: long.retry,
        }
    }
}

impl Mixture<'_> {
    pub(super) fn restore(self, classes: usize) -> Result<live::Mixture, Reason> {
        let width = self.windows.centre.0.len();
        let (basis, windows) = self.windows.restore(WINDOWS.len(), classes, width)?;
        let long = self
            .long
            .map(|long| long.restore(LONG_RIDGES.len(), classes, width));
        require(
            classes > 0 && all_finite(&self.recent_errors) && is_positive(&self.sharpness),
            "errors",
        )?;
        let mut mixture = live::Mixture {
            basis,
            windows,
            long: long.transpose()?,
            recent_errors: self.recent_errors,
            sharpness: self.sharpness,
            learner: None,
        };
        mixture.learner = (self
            .learner
            .map(|learner| learner.restore(&mixture, classes)))
        .transpose()?;
        Ok(mixture)
    }
}

impl Learner<'_> {
    fn restore(self, mixture: &live::Mixture, classes: usize) -> Result<live::Learner, Reason> {
        let (width, dim) = (mixture.basis.centre.len(), mixture.basis.dim());
        let sound = |(values, class, weight): &(Numbers, usize, f64)| {
            values.0.len() == width
                && all_finite(&values.0)
                && *class < classes
                && is_positive(weight)
        };
        require(self.recent.iter().all(sound), "held rows")?;
        let positive = |list: &Numbers, len| list.0.len() == len && list.0.iter().all(is_positive);
        require(
            positive(&self.units, classes) && positive(&self.relevance, width),
            "scales",
        )?;
        let counts = [
            self.renewed,
            self.long_built,
            self.long_solved,
            self.long_failures,
        ];
        let is_possible = self.seen < MOST_ROWS && counts.iter().all(|count| *count <= self.seen);
        require(
            is_possible && self.long_sums.is_some() == mixture.long.is_some(),
            "counts",
        )?;

        let inverse = |lower: Vec<f64>| {
            Inverse::from_fn(dim, |row, column| lower[row * (row + 1) / 2 + column])
        };
        let inverses = checked_lists(self.inverses, STEPPING, dim * (dim + 1) / 2)?;
        let mut sums = None;
        if let Some(((moments, by_class), (basis, _))) = self.long_sums.zip(mixture.long.as_ref()) {
            let moments = linalg_core::Moments::try_from(moments)?;
            require(moments.dim() + 1 == basis.dim(), "moments")?;
            let classes = checked_lists(by_class, classes, basis.dim())?;
            sums = Some(Arc::new(live::Sums { moments, classes }));
        }
        let row = |(values, class, weight): (Numbers, _, _)| live::RecentRow {
            values: values.0.into(),
            class,
            weight,
        };
        Ok(live::Learner {
            recent: self.recent.into_iter().map(row).collect(),
            inverses: inverses.into_iter().map(inverse).collect(),
            units: self.units.into_vec(),
            relevance: self.relevance.into_vec(),
            lasting_errors: self.lasting_errors,
            seen: self.seen,
            renewed: self.renewed,
            long: live::LongMemory {
                sums,
                landmarks: self.long_landmarks,
                error_ratio: self.long_error_ratio,
                built: self.long_built,
                solved: self.long_solved,
                failures: self.long_failures,
                retry: self.long_retry,
            },
        })
    }
}
