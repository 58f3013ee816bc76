//! Scoring many penalties on the same folds, from moments that are summed once.

use std::sync::Arc;

use linalg_core::{Batch, Moments, SKIP, Spread, parallel};

use crate::feature_map::Scaler;
use crate::judge::Judge;
use crate::planes::{Planes, by_row};
use crate::progress::Meter;
use crate::role::Role;
use crate::solve::{Objective, Solver, wide};
use crate::{Confusion, Dataset, FeatureMap, Params, Penalties, Result, Rule};

/// The moments of each class outside each fold.
type FoldMoments = Vec<Vec<Arc<Moments>>>;

/// The rows of some classes, dealt into folds.
pub(super) struct Contest<'a> {
    data: Dataset<'a>,
    /// Each row's fold. The only row of a class is in none: it is never held out.
    assigned: Vec<usize>,
    held_out: Vec<Dataset<'a>>,
    /// A linear map for each fold, unless they all share the arena's.
    maps: Vec<FeatureMap>,
}

impl<'a> Contest<'a> {
    pub(super) fn new(data: Dataset<'a>, folds: usize, seed: u64) -> Self {
        let mut assigned = data.stratified_folds(folds, seed);
        for rows in data.members().iter().filter(|rows| rows.len() == 1) {
            assigned[rows[0]] = folds;
        }
        let fold = |fold| {
            data.select(
                &(0..data.len())
                    .filter(|&row| assigned[row] == fold)
                    .collect::<Vec<_>>(),
            )
        };
        Self {
            held_out: (0..folds).map(fold).collect(),
            data,
            assigned,
            maps: Vec::new(),
        }
    }

    /// Gives each fold a scaler made from `all` the data but its own rows, which lie at `sources`.
    ///
    /// Rows that are centred together sum to zero, so with many columns a shared scaler would
    /// show each fold's model the opposite of its held-out rows.
    pub(super) fn scale_by_fold(
        &mut self,
        params: &Params,
        all: &Dataset,
        sources: &[usize],
    ) -> Result<()> {
        for fold in 0..self.held_out.len() {
            let mut weights: Vec<f64> = (0..all.len()).map(|row| all.weight(row)).collect();
            for (&row, _) in sources
                .iter()
                .zip(&self.assigned)
                .filter(|(_, own)| **own == fold)
            {
                weights[row] = 0.0;
            }
            let scaler = Scaler::new(params.scale, Spread::of_rows(all.rows(), Some(&weights))?)?;
            self.maps.push(FeatureMap::new(scaler, None)?);
        }
        Ok(())
    }

    pub(super) fn held_out_rows(&self) -> usize {
        self.held_out.iter().map(Dataset::len).sum()
    }

    /// Sums of the other folds, never differences from the total, which could cancel.
    fn training_moments(&self, map: &FeatureMap, meter: &Meter) -> Result<FoldMoments> {
        let (folds, classes) = (self.held_out.len(), self.data.classes().len());
        let cells: Vec<u32> = self
            .assigned
            .iter()
            .zip(self.data.ids())
            .map(|(fold, id)| (fold * classes) as u32 + id)
            .collect();
        let proceed = &|_| meter.advance(0).is_ok();
        let cells = Batch {
            groups: &cells,
            group_count: (folds + 1) * classes,
            proceed,
            ..self.data.batch(map.row_map())
        }
        .moments()?;
        let outside = |fold: usize, class: usize| {
            let mut parts = (0..=folds)
                .filter(|&other| other != fold)
                .filter_map(|other| cells[other * classes + class].as_ref());
            let mut sum = parts
                .next()
                .expect("no class lies in one fold alone")
                .clone();
            parts.for_each(|part| sum.add(part, 1.0));
            Arc::new(sum)
        };
        let cost = 4 * folds * folds * classes * map.dim().pow(2);
        Ok(parallel::map(folds, cost, |fold| {
            (0..classes).map(|class| outside(fold, class)).collect()
        }))
    }
}

/// Contests on one feature map.
pub(super) struct Arena<'a> {
    params: &'a Params,
    map: FeatureMap,
    contests: &'a [Contest<'a>],
    /// By contest. Absent for very wide data, which is solved from its rows.
    moments: Vec<Option<FoldMoments>>,
    meter: &'a Meter<'a>,
}

impl<'a> Arena<'a> {
    pub(super) fn new(
        params: &'a Params,
        map: FeatureMap,
        contests: &'a [Contest<'a>],
        meter: &'a Meter<'a>,
    ) -> Result<Self> {
        let moments = |contest: &Contest| {
            (!wide::suits(params, map.width(), contest.data.len()))
                .then(|| contest.training_moments(&map, meter))
                .transpose()
        };
        let moments = contests.iter().map(moments).collect::<Result<_>>()?;
        Ok(Self {
            params,
            map,
            contests,
            moments,
            meter,
        })
    }

    /// The outcomes over all folds for each set of penalties under each rule, in that order.
    pub(super) fn outcomes(&self, path: &[Penalties], rules: &[Rule]) -> Result<Vec<Confusion>> {
        let tasks: Vec<(usize, usize)> = (0..self.contests.len())
            .flat_map(|contest| {
                (0..self.contests[contest].held_out.len()).map(move |fold| (contest, fold))
            })
            .filter(|&(contest, fold)| !self.contests[contest].held_out[fold].is_empty())
            .collect();
        let mut totals = vec![Confusion::default(); path.len() * rules.len()];
        for outcomes in parallel::map(tasks.len(), usize::MAX, |task| {
            self.fold_outcomes(tasks[task], path, rules)
        }) {
            totals
                .iter_mut()
                .zip(outcomes?)
                .for_each(|(total, outcome)| total.add(&outcome));
        }
        Ok(totals)
    }

    fn fold_outcomes(
        &self,
        (index, fold): (usize, usize),
        path: &[Penalties],
        rules: &[Rule],
    ) -> Result<Vec<Confusion>> {
        let Contest {
            data,
            assigned,
            held_out,
            maps,
        } = &self.contests[index];
        let (params, map, classes, test) = (
            self.params,
            maps.get(fold).unwrap_or(&self.map),
            data.classes(),
            &held_out[fold],
        );
        let roles = Role::all(classes.len(), params.multiclass);
        let cancel = |_| self.meter.poll();
        let fitted = match &self.moments[index] {
            Some(moments) => {
                let groups: Vec<u32> = data
                    .ids()
                    .iter()
                    .zip(assigned)
                    .map(|(&id, &own)| if own == fold { SKIP } else { id })
                    .collect();
                let rows = Batch {
                    groups: &groups,
                    ..data.batch(map.row_map())
                };
                let objective = Objective::new(map.frame(), &moments[fold], params.is_balanced());
                Solver {
                    params,
                    objective,
                    rows,
                    progress: Some(&cancel),
                }
                .solve(&roles, path)?
            }
            None => {
                let training: Vec<usize> = (0..data.len())
                    .filter(|&row| assigned[row] != fold)
                    .collect();
                wide::solve(
                    params,
                    map.frame(),
                    &data.select(&training).with_progress(&cancel),
                    &roles,
                    path,
                )?
            }
        };
        // All candidates go through the held-out rows together, so each row is mapped once.
        let with_norms = if rules.contains(&Rule::Distance) {
            Rule::Distance
        } else {
            Rule::Residual
        };
        let planes = Planes::new(
            fitted
                .iter()
                .flatten()
                .map(|fitted| fitted.plane.as_slice()),
            map,
            with_norms,
        )?;
        let candidates = path.len() * rules.len();
        let (roles, norms) = (&roles, planes.norms.as_deref());
        let predicted = planes.evaluate(map, test.rows(), candidates, || {
            let mut judge = Judge::new(roles, classes.len());
            let (mut distances, mut winners) = (Vec::new(), Vec::new());
            move |values: &mut [f64], out: &mut [u32]| {
                let len = out.len() / candidates;
                winners.resize(out.len(), 0);
                let mut slots = winners.chunks_exact_mut(len);
                for (position, values) in values.chunks_exact(roles.len() * len).enumerate() {
                    for (rule, slot) in rules.iter().zip(&mut slots) {
                        let norms = norms.filter(|_| *rule == Rule::Distance);
                        let norms =
                            norms.map(|norms| &norms[position * roles.len()..][..roles.len()]);
                        values.clone_into(&mut distances);
                        judge.winners(norms, &mut distances, slot);
                    }
                }
                by_row(&winners, candidates, out);
            }
        })?;
        let mut outcomes = vec![Confusion::new(classes.to_vec()); candidates];
        for (row, predicted) in predicted.chunks_exact(candidates).enumerate() {
            let actual = classes.partition_point(|class| class < test.label(row));
            for (outcome, &predicted) in outcomes.iter_mut().zip(predicted) {
                outcome.record(actual, predicted as usize, test.weight(row));
            }
        }
        Ok(outcomes)
    }
}
