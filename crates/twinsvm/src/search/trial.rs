//! Trying many penalties on one feature map, from moments that are summed once for each fold.

use linalg_core::parallel;

use super::folds::Fold;
use crate::model::{Decider, Planes, by_row};
use crate::progress::Meter;
use crate::solve::{Algorithm, Problem, Role};
use crate::store::Store;
use crate::{Dataset, FeatureMap, Params, Penalties, Result, Rule};

/// The most scores that a fold holds at a time.
const HELD_SCORES: usize = 1 << 19;

pub(super) struct Trial<'a> {
    pub params: Params,
    folds: &'a [Fold<'a>],
    summed: Vec<(FeatureMap, Store)>,
    meter: &'a Meter<'a>,
}

impl<'a> Trial<'a> {
    /// Sums each fold on its own map, with the γ and the landmarks of `params`.
    pub(super) fn new(params: Params, folds: &'a [Fold<'a>], meter: &'a Meter<'a>) -> Result<Self> {
        let cancel = |_| meter.poll();
        let summed = parallel::map(folds.len(), usize::MAX, |fold| {
            let Fold { train, map, .. } = &folds[fold];
            Store::on(
                &params,
                Some(&map.resized(&params)?),
                &train.watched(&cancel),
            )
        });
        let summed = summed.into_iter().collect::<Result<_>>()?;
        Ok(Self {
            params,
            folds,
            summed,
            meter,
        })
    }

    /// For each fold, what `judge` makes of the class scores of its held-out rows, for each set of
    /// penalties under each rule.
    pub(super) fn run<T: Send>(
        &self,
        path: &[Penalties],
        rules: &[Rule],
        judge: impl Fn(&Fold, &[f64]) -> T + Sync,
    ) -> Result<Vec<Vec<T>>> {
        let cancel = |_| self.meter.poll();
        let outcomes = parallel::map(self.folds.len(), usize::MAX, |index| {
            let (fold, (map, store), params) =
                (&self.folds[index], &self.summed[index], &self.params);
            let classes = fold.train.classes().len();
            let (roles, data) = (
                &Role::all(classes, params.multiclass),
                &fold.train.watched(&cancel),
            );
            let solved = Problem {
                params,
                map,
                moments: store.moments(),
                data,
                roles,
            }
            .solve(Algorithm::Direct, path)?;
            let rule = rules
                .iter()
                .copied()
                .find(|rule| *rule == Rule::Distance)
                .unwrap_or_default();
            let mut outcomes = Vec::new();
            // Candidates go through the held-out rows together, so that few map them again.
            for solved in
                solved.chunks((HELD_SCORES / (fold.test.len() * classes * rules.len())).max(1))
            {
                let planes = Planes::new(
                    solved.iter().flatten().map(|solved| &solved.plane[..]),
                    map,
                    rule,
                )?;
                let scores = scores(&planes, map, (roles, classes), rules, &fold.test)?;
                for candidate in 0..solved.len() * rules.len() {
                    let own = scores
                        .chunks_exact(classes)
                        .skip(candidate)
                        .step_by(solved.len() * rules.len());
                    outcomes.push(judge(fold, &own.flatten().copied().collect::<Vec<_>>()));
                }
            }
            Ok(outcomes)
        });
        outcomes.into_iter().collect()
    }
}

/// For each row, the class scores of each model among `planes` under each rule.
fn scores(
    planes: &Planes,
    map: &FeatureMap,
    (roles, classes): (&[Role], usize),
    rules: &[Rule],
    data: &Dataset,
) -> Result<Vec<f64>> {
    let per_row = planes.biases.len() / roles.len() * rules.len() * classes;
    planes.evaluate(map, data.rows(), per_row, || {
        let (mut decider, mut distances, mut scores) =
            (Decider::new(roles, classes), Vec::new(), Vec::new());
        move |values: &mut [f64], out: &mut [f64]| {
            let len = out.len() / per_row;
            scores.clear();
            for (model, values) in values.chunks_exact(roles.len() * len).enumerate() {
                for rule in rules {
                    let norms = planes.norms.as_ref().filter(|_| *rule == Rule::Distance);
                    let norms = norms.map(|norms| &norms[model * roles.len()..][..roles.len()]);
                    values.clone_into(&mut distances);
                    scores.extend_from_slice(decider.scores(norms, &mut distances, len));
                }
            }
            by_row(&scores, per_row, out);
        }
    })
}
