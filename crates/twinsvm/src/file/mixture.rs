//! How version 2 stores a stream with an automatic window. All of it is kept, so that it resumes
//! bit for bit.

use std::sync::Arc;

use linalg_core::Inverse;
use linalg_core::simd::all_finite;
use serde::{Deserialize, Serialize};

use super::restore::{MOST_ROWS, Reason, require};
use super::v2::{Moments, Numbers};
use crate::mixture::{self as live, Contrast, EXPERTS, STEPPING, WINDOWS};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Mixture<'a> {
    windows: Experts<'a>,
    /// Each class against the rest, and pairs.
    long: [Option<Experts<'a>>; 2],
    recent_errors: [f64; EXPERTS],
    sharpness: f64,
    learner: Option<Learner<'a>>,
}

/// A basis, and the planes of each expert on it.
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
    long: [LongMemory<'a>; 2],
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LongMemory<'a> {
    sums: Option<LongSums<'a>>,
    landmarks: u64,
    error_ratio: f64,
    built: u64,
    solved: u64,
    failures: u64,
    retry: u64,
}

#[derive(Serialize, Deserialize)]
enum LongSums<'a> {
    /// The moments of all the rows, and the sums of each class.
    Rest(Moments<'a>, Vec<Numbers<'a>>),
    /// The moments of each class.
    Pairs(Vec<Option<Moments<'a>>>),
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
        planes_each: usize,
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
        let restore = |planes| checked_lists(planes, planes_each, basis.size()).map(live::Planes);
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
            long: (mixture.long.each_ref()).map(|long| {
                long.as_ref()
                    .map(|(basis, planes)| Experts::of(basis, planes))
            }),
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
        Self {
            recent: learner.recent.iter().map(row).collect(),
            inverses: learner.inverses.iter().map(triangle).collect(),
            units: Numbers::of(&learner.units),
            relevance: Numbers::of(&learner.relevance),
            lasting_errors: learner.lasting_errors,
            seen: learner.seen,
            renewed: learner.renewed,
            long: learner.long.each_ref().map(Into::into),
        }
    }
}

impl<'a> From<&'a live::LongMemory> for LongMemory<'a> {
    fn from(memory: &'a live::LongMemory) -> Self {
        let sums = |sums: &'a live::LongSums| match sums {
            live::LongSums::Rest(sums) => {
                LongSums::Rest((&sums.moments).into(), lists(&sums.classes))
            }
            live::LongSums::Pairs(sums) => LongSums::Pairs(
                sums.0
                    .iter()
                    .map(|class| class.as_ref().map(Into::into))
                    .collect(),
            ),
        };
        Self {
            sums: memory.sums.as_deref().map(sums),
            landmarks: memory.landmarks,
            error_ratio: memory.error_ratio,
            built: memory.built,
            solved: memory.solved,
            failures: memory.failures,
            retry: memory.retry,
        }
    }
}

impl LongMemory<'_> {
    fn restore(
        self,
        contrast: Contrast,
        mixture: &live::Mixture,
        (classes, seen): (usize, u64),
    ) -> Result<live::LongMemory, Reason> {
        let basis = mixture.long[contrast as usize]
            .as_ref()
            .map(|(basis, _)| basis);
        let counts = [self.built, self.solved, self.failures];
        require(
            counts.iter().all(|count| *count <= seen) && self.sums.is_some() == basis.is_some(),
            "counts",
        )?;
        let dim = basis.map_or(0, live::Basis::size);
        let moments = |stored: Moments| -> Result<_, Reason> {
            let moments = linalg_core::Moments::try_from(stored)?;
            require(moments.dim() + 1 == dim, "moments").map(|()| moments)
        };
        let sums = |stored| match (stored, contrast) {
            (LongSums::Rest(all, by_class), Contrast::Rest) => {
                Ok(live::LongSums::Rest(live::Sums {
                    moments: moments(all)?,
                    classes: checked_lists(by_class, classes, dim)?,
                }))
            }
            (LongSums::Pairs(each), Contrast::Pairs) if each.len() == classes => {
                let each = each.into_iter().map(|class| class.map(moments).transpose());
                Ok(live::LongSums::Pairs(live::PairSums(
                    each.collect::<Result<_, _>>()?,
                )))
            }
            _ => Err(Reason::from("its long memories are inconsistent")),
        };
        Ok(live::LongMemory {
            sums: self.sums.map(sums).transpose()?.map(Arc::new),
            landmarks: self.landmarks,
            error_ratio: self.error_ratio,
            built: self.built,
            solved: self.solved,
            failures: self.failures,
            retry: self.retry,
        })
    }
}

impl Mixture<'_> {
    pub(super) fn restore(self, classes: usize) -> Result<live::Mixture, Reason> {
        let width = self.windows.centre.0.len();
        let (basis, windows) = self.windows.restore(WINDOWS.len(), classes, width)?;
        require(
            classes > 0 && all_finite(&self.recent_errors) && is_positive(&self.sharpness),
            "errors",
        )?;
        let [rest, pairs] = self.long;
        let long = |stored: Option<Experts>, contrast: Contrast| {
            let (experts, planes) = (contrast.experts().len(), contrast.planes(classes));
            stored
                .map(|long| long.restore(experts, planes, width))
                .transpose()
        };
        let mut mixture = live::Mixture {
            basis,
            windows,
            long: [long(rest, Contrast::Rest)?, long(pairs, Contrast::Pairs)?],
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
        let (width, dim) = (mixture.basis.centre.len(), mixture.basis.size());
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
        require(self.seen < MOST_ROWS && self.renewed <= self.seen, "counts")?;

        let inverse = |lower: Vec<f64>| {
            Inverse::from_fn(dim, |row, column| lower[row * (row + 1) / 2 + column])
        };
        let inverses = checked_lists(self.inverses, STEPPING, dim * (dim + 1) / 2)?;
        let ([rest, pairs], counts) = (self.long, (classes, self.seen));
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
            long: [
                rest.restore(Contrast::Rest, mixture, counts)?,
                pairs.restore(Contrast::Pairs, mixture, counts)?,
            ],
        })
    }
}
