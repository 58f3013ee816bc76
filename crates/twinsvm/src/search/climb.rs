//! Where a search looks.
//!
//! A survey of γ and the penalties runs on few rows and landmarks, so hopeless settings cost
//! little. From its best, a climb at full size tries only neighbours.

use linalg_core::Error::NotPositiveDefinite;
use linalg_core::Spread;

use super::arena::{Arena, Contest};
use super::{Tuned, sample};
use crate::progress::Meter;
use crate::solve::wide;
use crate::{
    Dataset, Error, FeatureMap, Kernel, Method, Metric, Multiclass, Params, Penalties, Result,
    Rule, limits,
};

/// Powers of two for c₁ and c₂, and for c₃ and c₄.
const PUSHES: [i32; 7] = [-10, -8, -6, -4, -2, 0, 1];
const RIDGES: [i32; 6] = [-10, -7, -4, -1, 2, 5];
/// Powers of two for γ, relative to 1 / (the total variance of the scaled columns).
const GAMMAS: [i32; 6] = [0, -2, 2, -4, 4, -6];
const SURVEY_LANDMARKS: usize = 200;
const SURVEY_ROWS: usize = 3000;
/// A model with more landmarks is tuned on this many.
const CLIMB_LANDMARKS: usize = 2000;
/// From this many rows a feature, held-out rows leave no trace in a scaler.
const ROWS_FOR_ONE_SCALER: usize = 100;
/// With many classes, this many pairs stand for all.
const PAIRS: usize = 6;
/// The most steps that a climb takes in one direction.
const MOST_STEPS: usize = 4;
/// Rounds of candidates in a typical search, for the progress report.
const ROUNDS: usize = 16;

#[derive(Clone, Copy)]
struct Best {
    gamma: f64,
    penalties: Penalties,
    rule: Rule,
    /// Negative until a candidate has been scored.
    score: f64,
}

struct Climber<'a> {
    /// What the caller set.
    given: &'a Params,
    /// What candidates are solved with.
    solved: &'a Params,
    metric: Metric,
    data: &'a Dataset<'a>,
    /// The rows of each class, in random order.
    members: &'a [Vec<usize>],
    map: &'a FeatureMap,
    /// The mean weight of a row, if under 1: ridges shrink with it.
    ridge_unit: f64,
    meter: &'a Meter<'a>,
    best: Best,
    /// The γ and penalties that were scored at the current size.
    tried: Vec<(f64, Penalties)>,
    candidates: usize,
}

pub(super) fn tune(given: &Params, metric: Metric, data: &Dataset) -> Result<Tuned> {
    let tunes_ridge = given.method.has_ridge() && (given.c3.is_none() || given.c4.is_none());
    let is_open = tunes_gamma(given)
        || tunes_ridge
        || given.c1.is_none()
        || given.c2.is_none()
        || given.rule.is_none();
    let members = data.shuffled_members(given.seed);
    if !is_open || members.iter().all(|rows| rows.len() < 2) {
        return Ok(Tuned {
            params: given.completed(),
            score: None,
            pairs_only: false,
            metric,
            candidates: 0,
        });
    }
    let map = given.feature_map(data)?;
    if !wide::suits(given, map.width(), data.count()) {
        limits::check_size(given, map.dim(), members.len(), data.count())?;
    }
    let mut climber = Climber {
        given,
        // SMI-ILSTSVM's planes are ILSTSVM's.
        solved: &given.clone().method(if given.method.has_ridge() {
            Method::Ilstsvm
        } else {
            given.method
        }),
        metric,
        data,
        members: &members,
        map: &map,
        ridge_unit: (data.class_weights().iter().sum::<f64>() / data.count() as f64).min(1.0),
        meter: &data.meter("tuning", ROUNDS),
        best: Best {
            gamma: given.gamma.unwrap_or(1.0),
            penalties: given.penalties(),
            rule: Rule::default(),
            score: -1.0,
        },
        tried: Vec::new(),
        candidates: 0,
    };
    if !given.is_linear() {
        climber.survey()?;
    }
    let pairs_only = climber.climb()?;
    climber.meter.advance(ROUNDS)?;
    let Best {
        gamma,
        penalties,
        rule,
        score,
    } = climber.best;
    if score < 0.0 {
        return Err(NotPositiveDefinite.into());
    }
    let params = Params {
        gamma: (!given.is_linear()).then_some(gamma),
        ..given.clone().with_penalties(penalties).rule(rule)
    };
    Ok(Tuned {
        params,
        score: Some(score),
        pairs_only,
        metric,
        candidates: climber.candidates,
    })
}

fn tunes_gamma(given: &Params) -> bool {
    given.gamma.is_none() && !given.is_linear()
}

impl<'a> Climber<'a> {
    fn survey(&mut self) -> Result<()> {
        let contests = self.contests(self.map.dim().min(SURVEY_LANDMARKS), SURVEY_ROWS)?;
        if tunes_gamma(self.given) {
            let (unit, is_gaussian) = (self.gamma_unit()?, self.given.kernel == Kernel::Rbf);
            let probes = [self.with(-2, -4), self.with(0, -10), self.with(-6, -7)];
            // A polynomial's values grow with γ, soon beyond what a solve resolves.
            for power in GAMMAS
                .into_iter()
                .filter(|power| is_gaussian || *power <= 0)
            {
                let gamma = unit * 2_f64.powi(power);
                self.offer(
                    &self.arena(&contests, gamma, SURVEY_LANDMARKS)?,
                    gamma,
                    &probes,
                    0.0,
                )?;
            }
        }
        let gamma = self.best.gamma;
        self.offer(
            &self.arena(&contests, gamma, SURVEY_LANDMARKS)?,
            gamma,
            &self.grid(),
            0.0,
        )?;
        (self.best.score, self.tried) = (-1.0, Vec::new());
        Ok(())
    }

    /// Returns whether it looked only at some pairs of classes.
    fn climb(&mut self) -> Result<bool> {
        let given = self.given;
        let dim = self
            .map
            .landmarks()
            .map_or(self.map.dim(), |all| all.len().min(CLIMB_LANDMARKS));
        let rows = match (given.method.is_incremental(), given.is_linear()) {
            (true, true) => 30_000,
            (true, false) => 20_000,
            (false, true) => 12_000,
            (false, false) => 4000,
        };
        let contests = self.contests(dim, rows.max(2 * dim))?;
        let mut arena = self.arena(&contests, self.best.gamma, dim)?;
        self.offer(&arena, self.best.gamma, &[self.best.penalties], 0.0)?;
        if given.is_linear() && dim.min(self.data.count()) <= 512 {
            self.offer(&arena, self.best.gamma, &self.grid(), 0.0)?;
        }
        // More landmarks and rows than the survey's tend to suit a narrower kernel, so that way is
        // tried first, and past one step that gains nothing.
        for factors in [&[2.0, 4.0][..], &[0.5]]
            .into_iter()
            .filter(|_| tunes_gamma(given))
        {
            'steps: for _ in 0..MOST_STEPS {
                for factor in factors {
                    let (gamma, penalties) = (factor * self.best.gamma, self.best.penalties);
                    if self.tried.contains(&(gamma, penalties)) {
                        continue;
                    }
                    let next = self.arena(&contests, gamma, dim)?;
                    if self.offer(&next, gamma, &[penalties], 0.0)? {
                        arena = next;
                        continue 'steps;
                    }
                }
                break;
            }
        }
        for _ in 0..MOST_STEPS {
            if !self.offer(
                &arena,
                self.best.gamma,
                &self.neighbours(&[[true, true]]),
                0.0,
            )? {
                break;
            }
        }
        if self.members.len() == 2 {
            // Planes get penalties of their own only for a gain of half a standard error.
            let (score, held_out) = (self.best.score.max(0.0), contests[0].held_out_rows() as f64);
            let margin = 0.5 * (score * (1.0 - score) / held_out).sqrt();
            self.offer(
                &arena,
                self.best.gamma,
                &self.neighbours(&[[true, false], [false, true]]),
                margin,
            )?;
        }
        Ok(contests.len() > 1)
    }

    /// About `rows` rows in folds: of all classes together or, if their pairs are too many to
    /// solve in `dim` dimensions, of the closest pairs.
    fn contests(&self, dim: usize, rows: usize) -> Result<Vec<Contest<'a>>> {
        let classes = self.members.len();
        let cost = (classes * classes) as f64 * (dim as f64 + 50.0).powi(3);
        let groups = if classes > 4 && self.given.multiclass == Multiclass::Pairs && cost > 1e9 {
            sample::closest_pairs(self.data, self.members, self.map, PAIRS)?
        } else {
            vec![(0..classes).collect()]
        };
        let folds = if self.data.count().min(rows) > 2000 && rows < 20_000 {
            3
        } else {
            5
        };
        if !wide::suits(self.given, self.map.width(), self.data.count()) {
            // Each fold's own moments, the sums without it, and those sums for the best γ so far.
            let copies = folds * if tunes_gamma(self.given) { 3 } else { 2 };
            limits::check_copies(self.solved, dim, groups.concat().len(), 0, copies)?;
        }
        let contest = |classes: &Vec<usize>| {
            let (drawn, sources) =
                sample::draw(self.data, self.members, classes, rows / groups.len())?;
            let mut contest = Contest::new(drawn, folds, self.given.seed);
            if self.given.is_linear() && self.data.count() < ROWS_FOR_ONE_SCALER * dim {
                contest.scale_by_fold(self.given, self.data, &sources)?;
            }
            Ok(contest)
        };
        groups.iter().map(contest).collect()
    }

    fn arena<'c>(
        &self,
        contests: &'c [Contest<'c>],
        gamma: f64,
        landmarks: usize,
    ) -> Result<Arena<'c>>
    where
        'a: 'c,
    {
        Arena::new(
            self.solved,
            self.map.resized(self.solved, gamma, landmarks)?,
            contests,
            self.meter,
        )
    }

    /// 1 / E‖x‖² for rows as the kernel sees them, which is 1 / features on standardised data.
    fn gamma_unit(&self) -> Result<f64> {
        let Spread {
            weight,
            mean,
            scatter,
        } = Spread::of_rows(self.data.rows(), self.data.weights())?;
        let square = |column: usize| {
            let offset = if self.map.centres_rows() {
                0.0
            } else {
                mean[column]
            };
            (scatter[column] / weight + offset * offset) / self.map.deviation()[column].powi(2)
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
    fn offer(
        &mut self,
        arena: &Arena,
        gamma: f64,
        path: &[Penalties],
        margin: f64,
    ) -> Result<bool> {
        let start = self.tried.len();
        for &penalties in path {
            if !self.tried.contains(&(gamma, penalties)) {
                self.tried.push((gamma, penalties));
            }
        }
        let path: Vec<Penalties> = self.tried[start..]
            .iter()
            .map(|(_, penalties)| *penalties)
            .collect();
        if path.is_empty() {
            return Ok(false);
        }
        self.meter.advance(1)?;
        let rules = self
            .given
            .rule
            .map_or(Rule::ALL.to_vec(), |rule| vec![rule]);
        let outcomes = match arena.outcomes(&path, &rules) {
            // One singular candidate must not cost the others their chance.
            Err(Error::Numerical(NotPositiveDefinite)) if path.len() > 1 => {
                self.tried.truncate(start);
                return path.iter().try_fold(false, |any, &one| {
                    Ok(self.offer(arena, gamma, &[one], margin)? | any)
                });
            }
            Err(Error::Numerical(NotPositiveDefinite)) => return Ok(false),
            outcomes => outcomes?,
        };
        self.candidates += outcomes.len();
        let (mut bar, mut improved) = (self.best.score + margin, false);
        for (index, outcome) in outcomes.iter().enumerate() {
            let score = outcome.score(self.metric);
            if score > bar {
                self.best = Best {
                    gamma,
                    penalties: path[index / rules.len()],
                    rule: rules[index % rules.len()],
                    score,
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
            self.ridge_unit * 2_f64.powi(ridge_power),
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
        let least_ridge = self.ridge_unit * 2_f64.powi(RIDGES[0] - 3);
        let Penalties { c1, c2, c3, c4 } = self.best.penalties;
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
