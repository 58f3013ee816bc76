//! Where a search looks.
//!
//! A survey of γ and the penalties runs on few rows and landmarks, so hopeless settings cost
//! little. From its best, a climb at full size tries only neighbours.

use linalg_core::Error::NotPositiveDefinite;
use linalg_core::Spread;

use super::folds::{Distinct, Fold};
use super::trial::Trial;
use crate::features::Census;
use crate::params::Size;
use crate::progress::Meter;
use crate::{Confusion, Error, Kernel, Metric, Multiclass, Params, Penalties, Result, Rule};

/// Powers of two for c₁ and c₂, and for c₃ and c₄.
const PUSHES: [i32; 7] = [-10, -8, -6, -4, -2, 0, 1];
const RIDGES: [i32; 6] = [-10, -7, -4, -1, 2, 5];
/// Powers of two for γ, relative to 1 / (the total variance of the scaled columns).
const GAMMAS: [i32; 6] = [0, -2, 2, -4, 4, -6];
const SURVEY_LANDMARKS: usize = 200;
const SURVEY_ROWS: usize = 3000;
/// A model with more landmarks is tuned on this many.
const CLIMB_LANDMARKS: usize = 2000;
/// With many classes, this many pairs stand for all.
const PAIRS: usize = 6;
/// The most steps that a climb takes in one direction.
const MOST_STEPS: usize = 4;
/// Rounds of candidates in a typical search, for the progress report.
const ROUNDS: usize = 16;

/// The best candidate so far.
pub(super) struct Best {
    pub params: Params,
    /// Negative until a candidate has been scored.
    pub score: f64,
    pub pairs_only: bool,
    pub candidates: usize,
}

struct Climber<'a> {
    /// What the caller set.
    given: &'a Params,
    metric: Metric,
    rows: &'a Distinct<'a>,
    meter: &'a Meter<'a>,
    best: Best,
    /// The γ and penalties that were scored at the current size.
    tried: Vec<(Option<f64>, Penalties)>,
}

pub(super) fn tune(given: &Params, metric: Metric, rows: &Distinct) -> Result<Best> {
    let best = Best {
        params: given.clone(),
        score: -1.0,
        pairs_only: false,
        candidates: 0,
    };
    let meter = &rows.data.meter("tuning", ROUNDS);
    let mut climber = Climber {
        given,
        metric,
        rows,
        meter,
        best,
        tried: Vec::new(),
    };
    climber.best.params = given.clone().with_penalties(climber.with(-6, -1));
    if !given.is_linear() {
        climber.survey()?;
    }
    climber.climb()?;
    meter.advance(ROUNDS)?;
    if climber.best.score < 0.0 {
        return Err(NotPositiveDefinite.into());
    }
    Ok(climber.best)
}

pub(super) fn tunes_gamma(given: &Params) -> bool {
    given.gamma.is_none() && !given.is_linear()
}

impl<'a> Climber<'a> {
    fn survey(&mut self) -> Result<()> {
        let folds = self.folds(SURVEY_LANDMARKS, SURVEY_ROWS)?;
        if tunes_gamma(self.given) {
            let (unit, is_poly) = (self.gamma_unit()?, self.given.kernel == Some(Kernel::Poly));
            let probes = [self.with(-2, -4), self.with(0, -10), self.with(-6, -7)];
            // A polynomial's values grow with γ, soon beyond what a solve resolves.
            for power in GAMMAS.into_iter().filter(|power| !is_poly || *power <= 0) {
                self.offer(
                    &self.trial(&folds, Some(unit * 2_f64.powi(power)))?,
                    &probes,
                    0.0,
                )?;
            }
        }
        self.offer(
            &self.trial(&folds, self.best.params.gamma)?,
            &self.grid(),
            0.0,
        )?;
        (self.best.score, self.tried) = (-1.0, Vec::new());
        Ok(())
    }

    fn climb(&mut self) -> Result<()> {
        let (given, data) = (self.given, &self.rows.data);
        let rows = match (given.method.is_incremental(), given.is_linear()) {
            (true, _) => data.len(),
            (false, true) => 12_000,
            (false, false) => 4000,
        };
        let folds = self.folds(CLIMB_LANDMARKS, rows)?;
        let mut trial = self.trial(&folds, self.best.params.gamma)?;
        self.offer(&trial, &[self.best.params.penalties()], 0.0)?;
        if given.is_linear() && data.rows().width().min(data.len()) <= 512 {
            self.offer(&trial, &self.grid(), 0.0)?;
        }
        // More landmarks and rows than the survey's tend to suit a narrower kernel, so that way is
        // tried first, and past one step that gains nothing.
        for factors in [&[2.0, 4.0][..], &[0.5]]
            .into_iter()
            .filter(|_| tunes_gamma(given))
        {
            'steps: for _ in 0..MOST_STEPS {
                for factor in factors {
                    let gamma = self.best.params.gamma.map(|gamma| factor * gamma);
                    let penalties = self.best.params.penalties();
                    if self.tried.contains(&(gamma, penalties)) {
                        continue;
                    }
                    let next = self.trial(&folds, gamma)?;
                    if self.offer(&next, &[penalties], 0.0)? {
                        trial = next;
                        continue 'steps;
                    }
                }
                break;
            }
        }
        for _ in 0..MOST_STEPS {
            if !self.offer(&trial, &self.neighbours(&[[true, true]]), 0.0)? {
                break;
            }
        }
        if data.classes().len() == 2 {
            // Planes get penalties of their own only for a gain of half a standard error.
            let held_out: usize = folds.iter().map(|fold| fold.test.len()).sum();
            let score = self.best.score.max(0.0);
            let margin = 0.5 * (score * (1.0 - score) / held_out as f64).sqrt();
            self.offer(
                &trial,
                &self.neighbours(&[[true, false], [false, true]]),
                margin,
            )?;
        }
        Ok(())
    }

    /// About `rows` rows in folds, with at most `landmarks`: of all classes together or, if their
    /// pairs are too many to solve, of the closest pairs.
    fn folds(&mut self, landmarks: usize, rows: usize) -> Result<Vec<Fold<'a>>> {
        let (data, landmarks) = (
            &self.rows.data,
            landmarks.min(self.given.landmarks.at_most()),
        );
        let dim = if self.given.is_linear() {
            data.rows().width()
        } else {
            landmarks.min(data.len())
        };
        let (mut classes, mut pairs) = (data.classes().len(), Vec::new());
        let cost = (classes * classes) as f64 * (dim as f64 + 50.0).powi(3);
        self.best.pairs_only =
            classes > 4 && self.given.multiclass == Multiclass::Pairs && cost > 1e9;
        if self.best.pairs_only {
            pairs = self.rows.closest_pairs(PAIRS)?;
            classes = 2 * pairs.len();
        }
        // Up to five folds, for this γ and for the best so far.
        let stores = if tunes_gamma(self.given) { 10 } else { 5 };
        self.given.form(Size {
            stores,
            ..Size::new(dim, classes, data.len().min(rows))
        })?;
        self.rows.folds(
            &self.given.clone().landmarks(landmarks.into()),
            rows,
            &pairs,
        )
    }

    fn trial<'f>(&self, folds: &'f [Fold<'f>], gamma: Option<f64>) -> Result<Trial<'f>>
    where
        'a: 'f,
    {
        Trial::new(
            Params {
                gamma,
                ..self.given.clone()
            },
            folds,
            self.meter,
        )
    }

    /// 1 / E‖x‖² for rows as the kernel sees them, which is 1 / features on standardised data.
    fn gamma_unit(&self) -> Result<f64> {
        let data = &self.rows.data;
        let map = Census::map_of(&self.given.clone().landmarks(1.into()), data)?;
        let Spread {
            weight,
            mean,
            scatter,
        } = Spread::of_rows(data.rows(), data.weights())?;
        let square = |column: usize| {
            let offset = if map.centres_rows() {
                0.0
            } else {
                mean[column]
            };
            (scatter[column] / weight + offset * offset) / map.deviation()[column].powi(2)
        };
        // Rounding keeps the last digits of the variances out of γ.
        let total = (0..mean.len()).map(square).sum::<f64>();
        let total = if total > 0.9 { total.round() } else { total };
        Ok(if total.is_normal() {
            total.recip()
        } else {
            1.0
        })
    }

    /// Scores the untried among `path`, and returns whether one beat the best by over `margin`.
    fn offer(&mut self, trial: &Trial, path: &[Penalties], margin: f64) -> Result<bool> {
        let start = self.tried.len();
        for candidate in path
            .iter()
            .map(|&penalties| (trial.params.gamma, penalties))
        {
            if !self.tried.contains(&candidate) {
                self.tried.push(candidate);
            }
        }
        let path: Vec<Penalties> = self.tried[start..].iter().map(|tried| tried.1).collect();
        if path.is_empty() {
            return Ok(false);
        }
        self.meter.advance(1)?;
        let rules = (self.given.rule).map_or(Rule::ALL.to_vec(), |rule| vec![rule]);
        let confusion = |fold: &Fold, scores: &[f64]| {
            Confusion::of_scores(&fold.test, fold.train.classes(), scores)
        };
        let outcomes = match trial.run(&path, &rules, confusion) {
            // One singular candidate must not cost the others their chance.
            Err(Error::Numerical(NotPositiveDefinite)) if path.len() > 1 => {
                self.tried.truncate(start);
                return (path.iter()).try_fold(false, |any, &one| {
                    Ok(self.offer(trial, &[one], margin)? | any)
                });
            }
            Err(Error::Numerical(NotPositiveDefinite)) => return Ok(false),
            outcomes => outcomes?,
        };
        self.best.candidates += path.len() * rules.len();
        let (mut bar, mut improved) = (self.best.score + margin, false);
        for index in 0..path.len() * rules.len() {
            let mut all = Confusion::default();
            outcomes.iter().for_each(|fold| all.add(&fold[index]));
            let score = all.score(self.metric);
            // Sums of weights differ in their last digits, which must not break a tie.
            if score > bar + 1e-12 {
                let params = trial
                    .params
                    .clone()
                    .with_penalties(path[index / rules.len()]);
                self.best.params = params.rule(rules[index % rules.len()]);
                (self.best.score, bar, improved) = (score, score, true);
            }
        }
        Ok(improved)
    }

    /// What the caller set, and for the rest these values.
    fn keeping_given(&self, open: Penalties) -> Penalties {
        let ridge = |open: f64| {
            if self.given.method.has_ridge() {
                open
            } else {
                0.0
            }
        };
        Penalties {
            c1: self.given.c1.unwrap_or(open.c1),
            c2: self.given.c2.unwrap_or(open.c2),
            c3: self.given.c3.unwrap_or(ridge(open.c3)),
            c4: self.given.c4.unwrap_or(ridge(open.c4)),
        }
    }

    fn with(&self, push_power: i32, ridge_power: i32) -> Penalties {
        let (c, ridge) = (
            2_f64.powi(push_power),
            self.rows.unit * 2_f64.powi(ridge_power),
        );
        self.keeping_given(Penalties {
            c1: c,
            c2: c,
            c3: ridge,
            c4: ridge,
        })
    }

    /// Large ridges come first, so that they win ties.
    fn grid(&self) -> Vec<Penalties> {
        RIDGES
            .iter()
            .rev()
            .flat_map(|&ridge| PUSHES.map(|push| self.with(push, ridge)))
            .collect()
    }

    /// One step from the best in c or in the ridge, for each choice of planes to move.
    fn neighbours(&self, choices: &[[bool; 2]]) -> Vec<Penalties> {
        let [least_push, .., most_push] = PUSHES.map(|power| 2_f64.powi(power));
        let least_ridge = self.rows.unit * 2_f64.powi(RIDGES[0] - 3);
        let Penalties { c1, c2, c3, c4 } = self.best.params.penalties();
        let mut path = Vec::new();
        for &[first, second] in choices {
            for (push, ridge) in [(0.25, 1.0), (4.0, 1.0), (1.0, 8.0), (1.0, 0.125)] {
                let pushed = |c: f64, moves: bool| {
                    if moves {
                        (c * push).clamp(least_push, most_push)
                    } else {
                        c
                    }
                };
                let ridged = |c: f64, moves: bool| {
                    if moves {
                        (c * ridge).max(least_ridge)
                    } else {
                        c
                    }
                };
                let open = Penalties {
                    c1: pushed(c1, first),
                    c2: pushed(c2, second),
                    c3: ridged(c3, first),
                    c4: ridged(c4, second),
                };
                path.push(self.keeping_given(open));
            }
        }
        path
    }
}
