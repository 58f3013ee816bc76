//! Least squares with a ridge on rows that are fewer than their columns, with an unknown for each
//! row.

use linalg_core::conjugate::{Lanes, Transposed};
use linalg_core::simd::dot;
use linalg_core::vectorised;

use super::{Group, Wanted, lanes};
use crate::params::Loss;
use crate::solve::plane::{Report, Solution};
use crate::{Result, Rows, Scale};

/// The rows are copied column by column, which must not be what fills the memory.
const MOST_VALUES: usize = 1 << 24;
/// Nothing here evens out the columns, so a row's mean squared length must be under this many
/// ridges. Then passes are few, and rounding is harmless.
const MOST_RIDGES: f64 = 64.0;

/// What the solver's `f32` holds with room to spare.
const COST_PER_RIDGE: std::ops::Range<f64> = 1e-9..1e4;

pub(super) struct Dual<'a> {
    group: &'a Group<'a>,
    rows: Rows<'a>,
    transposed: Transposed<'a>,
}

impl<'a> Dual<'a> {
    /// `None` unless this is the better way to the planes.
    pub(super) fn new(group: &'a Group<'a>, rows: Rows<'a>, wanted: &[Wanted]) -> Option<Self> {
        let (params, map) = (group.source.params, group.source.map);
        let suits = params.method.loss() == Loss::Squares
            && map.scaler().scale != Scale::Standard
            && rows.len() <= rows.width()
            && rows.stored() <= MOST_VALUES;
        let square = |(row, weight): (usize, &f64)| match map.scaler().scale.has_unit_rows() {
            true => *weight,
            false => {
                let values = rows.entries(row).1;
                weight * vectorised!(|simd| dot(simd, values, values))
            }
        };
        let squares: f64 = suits.then(|| group.weights.iter().enumerate().map(square).sum())?;
        let [lightest, heaviest] =
            [f64::min, f64::max].map(|pick| group.weights.iter().copied().reduce(pick));
        let (lightest, heaviest) = lightest.zip(heaviest)?;
        let is_mild = |wanted: &Wanted| {
            let (push, ridge) = (wanted.role.push(wanted.penalties), wanted.ridge());
            let are_in_range = [lightest * push.min(1.0), heaviest * push.max(1.0)]
                .iter()
                .all(|cost| COST_PER_RIDGE.contains(&(cost / ridge)));
            // The bias is a column of ones.
            let squares = squares.max(group.weights.iter().sum());
            are_in_range && squares * push.max(1.0) < MOST_RIDGES * ridge * rows.len() as f64
        };
        wanted.iter().all(is_mild).then(|| Self {
            group,
            rows,
            transposed: Transposed::new(rows, &group.factors, &map.frame().unit),
        })
    }

    /// The values at each row of planes in the model's frame.
    fn values<const L: usize>(&self, planes: [&[f64]; L]) -> Vec<Lanes<L>> {
        let mut values = vec![[0.0; L]; self.rows.len()];
        for (lane, plane) in planes.into_iter().enumerate() {
            let at_zero = plane[self.rows.width()] - self.at_origin(plane);
            for (row, values) in values.iter_mut().enumerate() {
                let mut sum = 0.0;
                (self.rows).each_nonzero(row, |column, value| sum += value * plane[column]);
                values[lane] = at_zero + self.group.factors[row] * sum;
            }
        }
        values
    }

    fn at_origin(&self, plane: &[f64]) -> f64 {
        let origin = &self.group.source.map.frame().origin;
        vectorised!(|simd| dot(simd, &plane[..origin.len()], origin))
    }

    pub(super) fn solve<const L: usize>(&self, wanted: &[Wanted]) -> Result<Vec<Solution>> {
        let (group, lanes, width) = (self.group, lanes::<L>(wanted), self.rows.width());
        let target = |&class: &usize| lanes.map(|lane| lane.target(class));
        let targets: Vec<_> = group.classes.iter().map(target).collect();
        let near = (lanes[0].start.is_some())
            .then(|| self.values(lanes.map(|lane| lane.start.unwrap_or_default())));
        let mut report = Report::EXACT;
        let multipliers = self.transposed.solve(
            (&group.costs(lanes), &targets),
            lanes.map(|lane| lane.ridge()),
            near.as_deref(),
            |gaps, are_estimates| {
                report = (group.source).report(gaps.into_iter(), true, report.passes + 1);
                // The last pass is kept for the true gap.
                let passes = report.passes + usize::from(are_estimates);
                group.source.is_final(Report { passes, ..report })
            },
        )?;
        let mut planes: Vec<_> = wanted.iter().map(|_| vec![0.0; width + 1]).collect();
        let biases = self.transposed.planes(&multipliers, |column, all| {
            (planes.iter_mut().zip(all)).for_each(|(plane, w)| plane[column] = w);
        });
        let solution = |(mut plane, bias): (Vec<f64>, f64)| {
            plane[width] = bias + self.at_origin(&plane);
            Solution { plane, report }
        };
        Ok(planes.into_iter().zip(biases).map(solution).collect())
    }
}
