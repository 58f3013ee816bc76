//! Where a search looks.
//!
//! A survey of γ and the penalties runs on few rows and landmarks, so hopeless settings cost
//! little. From its best, a climb at full size tries only neighbours.

use linalg_core::Error::NotPositiveDefinite;
use linalg_core::Spread;

use super::choice::Chosen;
use super::folds::{Distinct, Fold};
use super::judge;
use super::trial::Trial;
use crate::calibration::HeldOut;
use crate::features::Census;
use crate::params::Size;
use crate::progress::Meter;
use crate::{Error, FeatureMap, Kernel, Metric, Multiclass, Params, Penalties, Result, Rule};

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
struct Best {
    params: Params,
    /// Absent until a candidate has been scored.
    scored: Option<(f64, HeldOut)>,
}

/// Folds, each with the scaler and landmarks of its own training rows.
struct Stage<'a> {
    folds: Vec<Fold<'a>>,
    maps: Vec<FeatureMap>,
}

struct Climber<'a> {
    /// What the caller set.
    given: &'a Params,
    metric: Metric,
    rows: &'a Distinct<'a>,
    meter: &'a Meter<'a>,
    best: Best,
    candidates: usize,
    /// The γ and penalties that were scored at the current size.
    tried: Vec<(Option<f64>, Penalties)>,
}

pub(super) fn tune(given: &Params, metric: Metric, rows: &Distinct) -> Result<Chosen> {
    let (best, meter) = (
        Best {
            params: given.clone(),
            scored: None,
        },
        &rows.data.meter("tuning", ROUNDS),
    );
    let mut climber = Climber {
        given,
        metric,
        rows,
        meter,
        best,
        candidates: 0,
        tried: Vec::new(),
    };
    climber.best.params = given.clone().with_penalties(climber.with(-6, -1));
    let stage = climber.full_stage()?;
    if stage.folds.is_empty() {
        return Ok(Chosen::untested(given, None));
    }
    if is_open(given) && !given.is_linear() {
        climber.survey()?;
    }
    climber.climb(&stage)?;
    meter.advance(ROUNDS)?;
    let (_, held_out) = climber.best.scored.ok_or(NotPositiveDefinite)?;
    Ok(Chosen {
        params: climber.best.params,
        map: None,
        held_out,
        candidates: climber.candidates,
    })
}

/// With every number given, the user wants that very model, and the rule keeps its default.
pub(super) fn is_open(params: &Params) -> bool {
    let ridges = params.c3.and(params.c4).is_some() || !params.method.has_ridge();
    params.c1.and(params.c2).is_none() || !ridges || tunes_gamma(params)
}

fn tunes_gamma(given: &Params) -> bool {
    given.gamma.is_none() && !given.is_linear()
}

impl<'a> Climber<'a> {
    fn survey(&mut self) -> Result<()> {
        let stage = &self.stage(SURVEY_LANDMARKS, SURVEY_ROWS)?;
        if tunes_gamma(self.given) {
            let (unit, is_poly) = (self.gamma_unit()?, self.given.kernel == Some(Kernel::Poly));
            let probes = [self.with(-2, -4), self.with(0, -10), self.with(-6, -7)];
            // A polynomial's values grow with γ, soon beyond what a solve resolves.
            for power in GAMMAS.into_iter().filter(|power| !is_poly || *power <= 0) {
                self.offer(
                    &self.trial(stage, Some(unit * 2_f64.powi(power)))?,
                    &probes,
                    0.0,
                )?;
            }
        }
        self.offer(
            &self.trial(stage, self.best.params.gamma)?,
            &self.grid(),
            0.0,
        )?;
        (self.best.scored, self.tried) = (None, Vec::new());
        Ok(())
    }

    fn full_stage(&self) -> Result<Stage<'a>> {
        let rows = match (self.given.method.is_incremental(), self.given.is_linear()) {
            (true, _) => usize::MAX,
            (false, true) => 12_000,
            (false, false) => 4000,
        };
        self.stage(CLIMB_LANDMARKS, rows)
    }

    fn climb(&mut self, stage: &Stage) -> Result<()> {
        let (given, data) = (self.given, &self.rows.data);
        let mut trial = self.trial(stage, self.best.params.gamma)?;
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
                    let next = self.trial(stage, gamma)?;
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
            let margin = self.best.scored.as_ref().map_or(0.0, |(score, held_out)| {
                let share = score.abs().min(1.0);
                0.5 * (share * (1.0 - share) / held_out.truth.len() as f64).sqrt()
            });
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
    fn stage(&self, landmarks: usize, rows: usize) -> Result<Stage<'a>> {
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
        if classes > 4 && self.given.multiclass == Multiclass::Pairs && cost > 1e9 {
            pairs = self.rows.closest_pairs(PAIRS)?;
            classes = 2 * pairs.len();
        }
        // Up to five folds, for this γ and for the best so far.
        let stores = if tunes_gamma(self.given) { 10 } else { 5 };
        self.given.form(Size {
            stores,
            ..Size::new(dim, classes, data.len().min(rows)).like(data.rows())
        })?;
        let (params, seed) = (
            self.given.clone().landmarks(landmarks.into()),
            self.given.seed,
        );
        let count = if data.len().min(rows) > 2000 { 3 } else { 5 };
        let whole = self.rows.folds(seed, (count, count), rows, &[]);
        let maps = whole
            .iter()
            .map(|fold| Census::map_of(&params, &fold.train))
            .collect::<Result<_>>()?;
        let folds = if pairs.is_empty() {
            whole
        } else {
            self.rows.folds(seed, (count, count), rows, &pairs)
        };
        Ok(Stage { folds, maps })
    }

    fn trial<'f>(&self, stage: &'f Stage<'f>, gamma: Option<f64>) -> Result<Trial<'f>>
    where
        'a: 'f,
    {
        let params = Params {
            gamma,
            ..self.given.clone()
        };
        Trial::new(params.clone(), &stage.folds, self.meter, |fold| {
            stage.maps[fold].resized(&params)
        })
    }

    /// 1 / E‖x‖² for rows as the kernel sees them, which is 1 / features on standardised data.
    fn gamma_unit(&self) -> Result<f64> {
        let data = &self.rows.data;
        if self.given.scale.has_unit_rows() {
            return Ok(1.0);
        }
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
        // Each candidate's margins are held until all are scored.
        if path.len() > 2 * PUSHES.len() {
            return (path.chunks(PUSHES.len())).try_fold(false, |any, part| {
                Ok(self.offer(trial, part, margin)? | any)
            });
        }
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
        let rules = match self.given.rule {
            None if is_open(self.given) => Rule::ALL.to_vec(),
            rule => vec![rule.unwrap_or_default()],
        };
        let outcomes = match trial.run(&path, &rules) {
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
        self.candidates += outcomes.len();
        let mut bar = self
            .best
            .scored
            .as_ref()
            .map_or(f64::MIN, |(score, _)| score + margin);
        let mut improved = false;
        for (index, held_out) in outcomes.into_iter().enumerate() {
            let score = judge::merit(&held_out, self.metric)?;
            // Sums of weights differ in their last digits, which must not break a tie.
            if score > bar + 1e-12 {
                let params = trial
                    .params
                    .clone()
                    .with_penalties(path[index / rules.len()]);
                self.best = Best {
                    params: params.rule(rules[index % rules.len()]),
                    scored: Some((score, held_out)),
                };
                (bar, improved) = (score, true);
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
        self.given.penalties_or(Penalties {
            c3: ridge(open.c3),
            c4: ridge(open.c4),
            ..open
        })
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
