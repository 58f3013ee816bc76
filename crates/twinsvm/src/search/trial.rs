//! Trying many penalties on one feature map, from moments that are summed once for each fold.

use linalg_core::parallel;

use super::folds::Fold;
use crate::calibration::HeldOut;
use crate::model::{Decider, Planes, by_row};
use crate::progress::Meter;
use crate::solve::{Algorithm, Problem, Role, Solution};
use crate::store::Store;
use crate::{FeatureMap, Params, Penalties, Result, Rule};

pub(super) struct Trial<'a> {
    pub params: Params,
    folds: &'a [Fold<'a>],
    summed: Vec<(FeatureMap, Store)>,
    meter: &'a Meter<'a>,
}

impl<'a> Trial<'a> {
    /// Sums each fold on the map that `map` gives for its number.
    pub(super) fn new(
        params: Params,
        folds: &'a [Fold<'a>],
        meter: &'a Meter<'a>,
        map: impl Fn(usize) -> Result<FeatureMap> + Sync,
    ) -> Result<Self> {
        let cancel = |_| meter.poll();
        let summed = parallel::map(folds.len(), usize::MAX, |fold| {
            let Fold { train, number, .. } = &folds[fold];
            Store::on(
                &params.clone().ledger(false),
                Some(&map(*number)?),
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

    /// The margins of all the folds' held-out rows, for each set of penalties under each rule.
    pub(super) fn run(&self, path: &[Penalties], rules: &[Rule]) -> Result<Vec<HeldOut>> {
        let classes = self.folds[0].train.classes().len();
        let mut all = vec![
            HeldOut {
                classes,
                ..HeldOut::default()
            };
            path.len() * rules.len()
        ];
        let margins = parallel::map(self.folds.len(), usize::MAX, |fold| {
            self.margins(fold, path, rules)
        });
        for (Fold { train, test, .. }, margins) in self.folds.iter().zip(margins) {
            let (margins, candidates) = (margins?, all.len());
            let class = |row| {
                train
                    .classes()
                    .partition_point(|class| class < test.label(row)) as u32
            };
            let truth: Vec<u32> = (0..test.len()).map(class).collect();
            for (candidate, all) in all.iter_mut().enumerate() {
                all.margins.extend(
                    margins
                        .chunks_exact(classes)
                        .skip(candidate)
                        .step_by(candidates)
                        .flatten(),
                );
                all.truth.extend(&truth);
                all.weights
                    .extend((0..test.len()).map(|row| test.weight(row)));
            }
        }
        Ok(all)
    }

    /// For each held-out row, each candidate's margins. The candidates go through the rows
    /// together, so that each row is mapped once.
    fn margins(&self, index: usize, path: &[Penalties], rules: &[Rule]) -> Result<Vec<f64>> {
        let cancel = |_| self.meter.poll();
        let (fold, (map, store), params) = (&self.folds[index], &self.summed[index], &self.params);
        let classes = fold.train.classes().len();
        let (roles, data) = (
            &Role::all(classes, params.multiclass),
            &fold.train.watched(&cancel),
        );
        let wanted = &vec![roles.clone(); map.cell_count()];
        let solved = Problem {
            params,
            map,
            moments: store.moments(),
            data,
            roles: wanted,
        }
        .solve(Algorithm::Direct, path)?;
        let of_cell = |cell: usize| {
            solved.iter().flat_map(move |solved: &Vec<Solution>| {
                &solved[cell * roles.len()..][..roles.len()]
            })
        };
        let rule = rules
            .iter()
            .copied()
            .find(|rule| *rule == Rule::Distance)
            .unwrap_or_default();
        let planes = Planes::new(
            (0..map.cell_count())
                .flat_map(of_cell)
                .map(|solved| &solved.plane[..]),
            map,
            &params.clone().rule(rule),
        )?;
        let per_row = path.len() * rules.len() * classes;
        planes.evaluate(map, fold.test.rows(), per_row, || {
            let (mut decider, mut distances, mut margins) =
                (Decider::new(roles, classes), Vec::new(), Vec::new());
            move |norms: Option<&[f64]>, values: &mut [f64], out: &mut [f64]| {
                let len = out.len() / per_row;
                margins.clear();
                for (model, values) in values.chunks_exact(roles.len() * len).enumerate() {
                    for rule in rules {
                        let norms = norms.filter(|_| *rule == Rule::Distance);
                        let norms = norms.map(|norms| &norms[model * roles.len()..][..roles.len()]);
                        values.clone_into(&mut distances);
                        margins.extend_from_slice(decider.margins(
                            norms,
                            &mut distances,
                            len,
                            params.is_learned(),
                        ));
                    }
                }
                by_row(&margins, per_row, out);
            }
        })
    }
}
