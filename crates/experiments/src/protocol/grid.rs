//! The grid of parameters, and the search over it.

use rayon::prelude::*;
use serde::Serialize;
use twinsvm::{Dataset, Kernel, Landmarks, Model, NumericalError, Params, Penalties, Rule};

use super::folds::{Folds, HeldOut};
use super::{Contender, REDUCED_SHARE};
use crate::Measure;

// Powers of two.
const PENALTIES: [i32; 6] = [-10, -7, -4, -2, 0, 1];
const RIDGES: [i32; 5] = [-10, -7, -4, -1, 1];
const GAMMAS: [i32; 8] = [-11, -9, -7, -5, -3, -1, 1, 3];

/// The folds after which a search picks its early leader.
const LEADER_FOLDS: usize = 3;
/// Equal sums of losses differ by less than this after rounding.
const TIE: f64 = 1e-12;

/// A point of the grid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Chosen {
    /// The first plane's penalty.
    pub c1: f64,
    /// The second plane's penalty.
    pub c2: f64,
    /// The first plane's ridge: zero for the methods that have none.
    pub c3: f64,
    /// The second plane's ridge.
    pub c4: f64,
    /// The kernel's γ, unless it is linear.
    pub gamma: Option<f64>,
}

impl Chosen {
    fn penalties(self) -> Penalties {
        let Self { c1, c2, c3, c4, .. } = self;
        Penalties { c1, c2, c3, c4 }
    }
}

/// A point of the grid, and the sum of its losses on the folds so far: infinite if a fit failed.
type Candidate = (Chosen, f64);

/// Everything about a fit that is not searched for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Recipe {
    pub contender: Contender,
    pub kernel: Kernel,
    pub landmark_cap: Option<usize>,
    pub seed: u64,
}

impl Recipe {
    /// The recipe whose search stands for this one's: the same models, found faster.
    pub fn searched_as(self) -> Self {
        let contender = match self.contender {
            Contender::SmiIlstsvm => Contender::batch_twin(self.kernel),
            other => other,
        };
        Self { contender, ..self }
    }

    pub fn fit(&self, chosen: Chosen, train: &Dataset) -> Result<Model, twinsvm::Error> {
        let params = self.params(chosen.gamma, train);
        params.with_penalties(chosen.penalties()).fit(train)
    }

    fn params(&self, gamma: Option<f64>, train: &Dataset) -> Params {
        let reduced = matches!(
            self.contender,
            Contender::IlstsvmReduced | Contender::SmiIlstsvm
        )
        .then(|| (REDUCED_SHARE * train.len() as f64).round().max(1.0) as usize);
        let landmarks = reduced.into_iter().chain(self.landmark_cap).min();
        let mut params = Params::new(self.contender.method())
            .kernel(self.kernel)
            .landmarks(landmarks.map_or(Landmarks::All, Landmarks::Count))
            .rule(Rule::Distance)
            .balanced(false)
            .seed(self.seed);
        params.gamma = gamma;
        params
    }

    /// The candidates, sorted by γ.
    fn grid(&self) -> Vec<Chosen> {
        let power = |exponent| 2f64.powi(exponent);
        let gammas = match self.kernel {
            Kernel::Linear => vec![None],
            _ => GAMMAS.map(|exponent| Some(power(exponent))).to_vec(),
        };
        let ridges = if self.contender.method().has_ridge() {
            RIDGES.map(power).to_vec()
        } else {
            vec![0.0]
        };
        let mut grid = Vec::new();
        for gamma in gammas {
            for c in PENALTIES.map(power) {
                grid.extend(ridges.iter().map(|&ridge| Chosen {
                    c1: c,
                    c2: c,
                    c3: ridge,
                    c4: ridge,
                    gamma,
                }));
            }
        }
        grid
    }

    /// The first candidate with the best mean accuracy. Calls `step` after each fold.
    #[cfg(feature = "paper")]
    pub fn search(&self, folds: &Folds, step: impl FnMut()) -> Result<Chosen, twinsvm::Error> {
        self.search_by(Measure::Accuracy, &[], folds, step)
    }

    /// The first candidate with the best mean `measure`, of those that can be fitted on every fold.
    ///
    /// An early leader is run on every fold. A candidate whose losses pass that total could not
    /// win even if it had no more, so dropping it leaves the result as it was.
    pub fn search_by(
        &self,
        measure: Measure,
        without: &[Chosen],
        folds: &Folds,
        mut step: impl FnMut(),
    ) -> Result<Chosen, twinsvm::Error> {
        let grid = self
            .grid()
            .into_iter()
            .filter(|point| !without.contains(point));
        let mut alive: Vec<Candidate> = grid.map(|chosen| (chosen, 0.0)).collect();
        let mut bound: Option<Candidate> = None;
        for fold in 0..folds.count() {
            let (train, test) = (folds.train(fold), folds.test(fold));
            let paths = alive.par_chunk_by_mut(|a, b| a.0.gamma == b.0.gamma);
            let results: Vec<_> = paths
                .map(|path| self.add_losses(path, &train, &test, measure))
                .collect();
            results.into_iter().collect::<Result<(), _>>()?;
            alive.retain(|(_, losses)| losses.is_finite());
            if alive.is_empty() {
                return Err(NumericalError::NotPositiveDefinite.into());
            }

            if fold + 1 == LEADER_FOLDS {
                let (leader, so_far) = first_best(&alive);
                let loss = |fold| self.loss(leader, &folds.train(fold), &folds.test(fold), measure);
                let rest = (LEADER_FOLDS..folds.count()).into_par_iter().map(loss);
                let rest: Vec<f64> = rest.collect::<Result<_, twinsvm::Error>>()?;
                bound = Some((leader, so_far + rest.iter().sum::<f64>()));
            }
            if let Some((leader, total)) = bound {
                alive.retain(|&(chosen, losses)| chosen == leader || losses <= total + TIE);
            }
            step();
        }
        Ok(first_best(&alive).0)
    }

    /// One candidate's loss on one fold, which is infinite if its system is singular.
    fn loss(
        &self,
        chosen: Chosen,
        train: &Dataset,
        test: &HeldOut,
        measure: Measure,
    ) -> Result<f64, twinsvm::Error> {
        match self
            .fit(chosen, train)
            .and_then(|model| test.loss(&model, measure))
        {
            Err(error) if is_singular(&error) => Ok(f64::INFINITY),
            loss => loss,
        }
    }

    /// Adds one fold's loss to candidates that share a γ.
    fn add_losses(
        &self,
        path: &mut [Candidate],
        train: &Dataset,
        test: &HeldOut,
        measure: Measure,
    ) -> Result<(), twinsvm::Error> {
        let penalties: Vec<Penalties> = path.iter().map(|(chosen, _)| chosen.penalties()).collect();
        let models = self
            .params(path[0].0.gamma, train)
            .fit_path(train, &penalties);
        let losses: Result<Vec<f64>, _> = match models {
            Ok(models) => models
                .iter()
                .map(|model| test.loss(model, measure))
                .collect(),
            // One singular point fails its whole path, so each is then fitted alone.
            Err(error) if is_singular(&error) => {
                let alone = |&(chosen, _): &Candidate| self.loss(chosen, train, test, measure);
                path.iter().map(alone).collect()
            }
            Err(error) => Err(error),
        };
        for ((_, total), loss) in path.iter_mut().zip(losses?) {
            *total += loss;
        }
        Ok(())
    }
}

/// Whether other parameters might succeed where these failed.
pub(crate) fn is_singular(error: &twinsvm::Error) -> bool {
    matches!(
        error,
        twinsvm::Error::Numerical(NumericalError::NotPositiveDefinite)
    )
}

fn first_best(candidates: &[Candidate]) -> Candidate {
    let better = |best: Candidate, next: Candidate| if next.1 < best.1 - TIE { next } else { best };
    candidates
        .iter()
        .copied()
        .reduce(better)
        .expect("a search ends when no candidate is left")
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use twinsvm::Rows;

    use super::*;

    /// Shared paths, the batch solve and dropped candidates against one plain fit for each candidate and fold.
    #[test]
    fn the_search_equals_plain_loops() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let values: Vec<f64> = (0..240).map(|_| random.random_range(-1.0..1.0)).collect();
        let noisy = |row: &[f64]| row[0] * row[1] + row[2] > random.random_range(-0.5..0.5);
        let labels: Vec<bool> = values.chunks(3).map(noisy).collect();
        let data = Dataset::new(Rows::new(&values, 3).unwrap(), &labels).unwrap();
        for (kernel, seed, measure) in [
            (Kernel::Linear, 1, Measure::Accuracy),
            (Kernel::Linear, 2, Measure::Auc),
            (Kernel::Rbf, 3, Measure::Accuracy),
            (Kernel::Rbf, 4, Measure::F1),
        ] {
            let folds = Folds::new(&data, 1.0, seed);
            let recipe = Recipe {
                contender: Contender::SmiIlstsvm,
                kernel,
                landmark_cap: None,
                seed,
            };
            let scored = |chosen: Chosen| {
                let model = |fold| recipe.fit(chosen, &folds.train(fold)).unwrap();
                let loss = |fold| folds.test(fold).loss(&model(fold), measure).unwrap();
                (chosen, (0..10).map(loss).sum())
            };
            let plain: Vec<Candidate> = recipe.grid().into_iter().map(scored).collect();
            let found = recipe
                .searched_as()
                .search_by(measure, &[], &folds, || ())
                .unwrap();
            assert_eq!(found, first_best(&plain).0);
        }
    }
}
