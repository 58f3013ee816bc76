//! The kernel `auto`: learning a feature map, and then tuning planes on it.

mod layout;
mod metric;

use kernels::learned::{Examples, Geometry};
use linalg_core::Spread;

use self::layout::{Layout, Sketch};
use self::metric::Learner;
use super::choice::{Chosen, Goal};
use super::folds::Distinct;
use super::judge;
use super::trial::Trial;
use crate::calibration::HeldOut;
use crate::features::{Learned, Scaler};
use crate::progress::Meter;
use crate::solve::class_factors;
use crate::{
    Dataset, FeatureMap, Method, Metric, Multiclass, Params, Penalties, Result, Rule, Scale,
};

/// Small data has more folds, so that about this many rows are held out.
const HELD_OUT_ROWS: usize = 1500;
/// With more classes than this, the closest pairs choose the ridge.
const FEW_CLASSES: usize = 7;
const RIDGE_STEP: f64 = 6.0;
/// Steps in a typical search, for the progress report.
const STEPS: usize = 24;

/// Learns the map for `total` rows. With a `goal`, it tunes and tests planes on it too.
pub(super) fn tune(
    given: &Params,
    goal: Option<&Goal>,
    rows: &Distinct,
    total: usize,
) -> Result<Chosen> {
    let (data, meter) = (&rows.data, &rows.data.meter("learning a kernel", STEPS));
    let scaler = Scaler::new(
        Scale::Standard,
        Spread::of_rows(data.rows(), None)?,
        data.schema,
    )?;
    let units = if given.scale == Scale::None {
        scaler.deviation.clone()
    } else {
        vec![1.0; scaler.mean.len()]
    };
    let (start, scaler) = (
        Geometry::of_rows(data.rows(), &units),
        Scaler {
            scale: given.scale,
            ..scaler
        },
    );
    let count = (data.len() / 8000).max(5);
    let used = (HELD_OUT_ROWS * count).div_ceil(data.len()).min(count);
    let folds = rows.folds(given.seed, (used, count), usize::MAX, &[]);
    let layouts = Layout::choices(given, data, total);
    let map = |sketch: &Sketch, layout: Layout, ridge: f64, factor: f64| {
        // The floor keeps the rounding errors of many rows' moments from reaching the planes.
        let floor = (ridge * kernels::learned::JITTER).max(1e-11 * total as f64);
        let learned = Learned {
            map: sketch.draw(layout)?,
            ridge: factor * rows.unit * ridge,
            floor: factor * rows.unit * floor,
        };
        Ok(FeatureMap::of_learned(scaler.clone(), learned))
    };
    if folds.is_empty() || data.classes().len() < 2 {
        let sketch = Sketch::new(data, start.clone(), &vec![1.0; data.len()], given.seed);
        return Ok(Chosen::untested(
            given,
            Some(map(&sketch, layouts[0], 0.01, 1.0)?),
        ));
    }

    let sizes = [6000, 3000 / used];
    let samples: Vec<_> = folds
        .iter()
        .map(|fold| {
            [0, 1].map(|part| {
                PilotRows::new(given, rows, [&fold.train, &fold.test][part], sizes[part])
            })
        })
        .collect();
    let examples: Vec<_> = samples
        .iter()
        .map(|parts| parts.each_ref().map(PilotRows::examples))
        .collect();
    let pilots = Learner {
        folds: &examples,
        meter,
    }
    .learn(&start)?;
    let sketch = |data, pilot: usize, geometry| {
        let errors = pilots.each[pilot]
            .errors(PilotRows::whole(rows, data).examples())
            .remove(0);
        Sketch::new(data, geometry, &errors, given.seed)
    };
    let sketches: Vec<_> = (folds.iter().zip(&pilots.each).enumerate())
        .map(|(index, (fold, pilot))| sketch(&fold.train, index, pilot.geometry().clone()))
        .collect();
    let fold_maps = |layout: Layout, ridge: f64| {
        let maps = linalg_core::parallel::map(folds.len(), usize::MAX, |fold| {
            map(&sketches[fold], layout, ridge, 1.0)
        });
        maps.into_iter().collect::<Result<Vec<_>>>()
    };

    // The map is the same whatever method and penalties it will serve.
    let plain = Params::new(Method::Ilstsvm)
        .kernel(crate::Kernel::Auto)
        .balanced(given.is_balanced());
    let by_pairs = data.classes().len() > FEW_CLASSES;
    let pairs = if by_pairs {
        rows.closest_pairs(8)?
    } else {
        Vec::new()
    };
    let paired = if by_pairs {
        rows.folds(given.seed, (used, count), usize::MAX, &pairs)
    } else {
        Vec::new()
    };
    let testing = if paired.is_empty() { &folds } else { &paired };
    let trial = |folds, maps: &[FeatureMap]| {
        Trial::new(plain.clone(), folds, meter, |number| {
            Ok(maps[number].clone())
        })
    };
    let mut best: Option<Candidate> = None;
    let mut candidates = 0;
    for &layout in &layouts {
        // Narrower cells follow only if the first cells came close.
        if layout.narrowing > 1.0
            && best
                .as_ref()
                .is_some_and(|best| best.latest > 1.03 * best.error)
        {
            break;
        }
        let ridge = pilots.ridge * layout.narrowing.powf(2.5);
        let maps = fold_maps(layout, ridge)?;
        let trial = trial(testing, &maps)?;
        let (factor, error, held_out) = best_ridge(&trial, meter, &mut candidates)?;
        match &mut best {
            Some(best) if error > best.error * if best.layout.cells == 1 { 0.99 } else { 1.0 } => {
                best.latest = error
            }
            _ => {
                best = Some(Candidate {
                    layout,
                    ridge,
                    factor,
                    error,
                    latest: error,
                    maps,
                    trial,
                    held_out,
                })
            }
        }
    }
    let mut best = best.expect("there is always one layout");
    let geometry = Geometry::mean(
        &pilots
            .each
            .iter()
            .map(|pilot| pilot.geometry())
            .collect::<Vec<_>>(),
    );
    let mut chosen = Chosen::untested(
        given,
        Some(map(
            &sketch(data, 0, geometry),
            best.layout,
            best.ridge,
            best.factor,
        )?),
    );
    if let Some(goal) = goal {
        if !paired.is_empty() {
            best.trial = trial(&folds, &best.maps)?;
        }
        let known = paired.is_empty().then_some(best.held_out);
        best.trial.params = given.clone();
        (chosen.params, chosen.held_out) =
            best_penalties(goal, &best.trial, best.factor, known, &mut candidates)?;
    }
    meter.advance(STEPS)?;
    Ok(Chosen {
        candidates,
        ..chosen
    })
}

/// A layout with its best ridge.
struct Candidate<'a> {
    layout: Layout,
    /// That of the maps, which the best is `factor` times.
    ridge: f64,
    factor: f64,
    error: f64,
    /// The error of the last layout that was tried.
    latest: f64,
    maps: Vec<FeatureMap>,
    trial: Trial<'a>,
    held_out: HeldOut,
}

/// The best multiple of the maps' ridge at c = 1, its error and its margins.
fn best_ridge(trial: &Trial, meter: &Meter, candidates: &mut usize) -> Result<(f64, f64, HeldOut)> {
    let mut tried: Vec<(f64, f64, HeldOut)> = Vec::new();
    let mut factors = vec![RIDGE_STEP, 1.0, RIDGE_STEP.recip()];
    meter.advance(1)?;
    while !factors.is_empty() {
        let path: Vec<_> = factors
            .iter()
            .map(|&ridge| Penalties {
                c1: 1.0,
                c2: 1.0,
                c3: ridge,
                c4: ridge,
            })
            .collect();
        let outcomes = trial.run(&path, &[Rule::Residual])?;
        let errors = linalg_core::parallel::map(outcomes.len(), usize::MAX, |index| {
            judge::squared_error(&outcomes[index])
        });
        tried.extend(
            factors
                .drain(..)
                .zip(errors)
                .zip(outcomes)
                .map(|((factor, error), held_out)| (factor, error, held_out)),
        );
        tried.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (best, gains) = (tried[0].0, tried[0].1 < 0.995 * tried[1].1);
        if gains && tried.iter().all(|tried| tried.0 <= best) && tried.len() < 6 {
            factors.push(best * RIDGE_STEP);
        } else if gains && tried.iter().all(|tried| tried.0 >= best) && tried.len() < 4 {
            factors.push(best / RIDGE_STEP);
        }
    }
    *candidates += tried.len();
    Ok(tried.swap_remove(0))
}

/// The best of a few values of c for the caller's own method, and its margins. The ridge of the
/// trial's maps is to be multiplied by `factor`, at which c = 1 gave the margins that are `known`.
fn best_penalties(
    goal: &Goal,
    trial: &Trial,
    factor: f64,
    known: Option<HeldOut>,
    candidates: &mut usize,
) -> Result<(Params, HeldOut)> {
    let given = &trial.params;
    let (squares, rule) = (
        given.method.is_incremental(),
        given.rule.unwrap_or_default(),
    );
    let c2 = 0.25;
    let pushes: &[f64] = match known {
        _ if !squares => &[1.0 / 16.0, 0.25, 1.0],
        Some(_) if c2 < 1.0 => &[1.0, c2],
        _ => &[1.0],
    };
    let mut known = known
        .filter(|_| squares && rule == Rule::Residual && given.multiclass == Multiclass::Pairs);
    let mut best: Option<(f64, Params, HeldOut)> = None;
    for &c in pushes {
        let ridge = if given.method.has_ridge() {
            c.sqrt()
        } else {
            0.0
        };
        let penalties = given.penalties_or(Penalties {
            c1: c,
            c2: c,
            c3: ridge,
            c4: ridge,
        });
        let params = given.clone().with_penalties(penalties).rule(rule);
        if best.as_ref().is_some_and(|best| best.1 == params) {
            continue;
        }
        let [c3, c4] = [penalties.c3, penalties.c4].map(Learned::multiple);
        let held_out = match known.take_if(|_| [penalties.c1, penalties.c2, c3, c4] == [1.0; 4]) {
            Some(known) => known,
            None => {
                *candidates += 1;
                trial
                    .run(
                        &[Penalties {
                            c3: factor * c3,
                            c4: factor * c4,
                            ..penalties
                        }],
                        &[rule],
                    )?
                    .remove(0)
            }
        };
        let merit = match goal.metric(given) {
            _ if pushes.len() == 1 => 0.0,
            metric @ (Metric::Auc | Metric::AveragePrecision | Metric::LogLoss) => {
                judge::merit(&held_out, metric)?
            }
            _ => -judge::squared_error(&held_out),
        };
        if best.as_ref().is_none_or(|best| merit > best.0) {
            best = Some((merit, params, held_out));
        }
    }
    let (_, params, held_out) = best.expect("some c was tried");
    Ok((params, held_out))
}

/// Rows as a pilot takes them: numbered among all the classes, with a mean weight of about 1.
struct PilotRows<'a> {
    data: std::borrow::Cow<'a, Dataset<'a>>,
    classes: Vec<u32>,
    class_count: usize,
    weights: Vec<f64>,
}

impl<'a> PilotRows<'a> {
    fn new(given: &Params, all: &Distinct, data: &Dataset<'a>, size: usize) -> Self {
        let factors = class_factors(all.data.class_weights().into_iter(), given.is_balanced());
        let mut rows = Self::of(all, std::borrow::Cow::Owned(data.thinned(size, given.seed)));
        rows.weights
            .iter_mut()
            .zip(&rows.classes)
            .for_each(|(weight, &class)| *weight *= factors[class as usize]);
        rows
    }

    fn whole(all: &Distinct, data: &'a Dataset<'a>) -> Self {
        Self::of(all, std::borrow::Cow::Borrowed(data))
    }

    fn of(all: &Distinct, data: std::borrow::Cow<'a, Dataset<'a>>) -> Self {
        let classes = all.data.classes();
        let places: Vec<u32> = data
            .classes()
            .iter()
            .map(|label| classes.partition_point(|class| class < label) as u32)
            .collect();
        Self {
            classes: data.ids().iter().map(|&id| places[id as usize]).collect(),
            class_count: classes.len(),
            weights: (0..data.len())
                .map(|row| data.weight(row) / all.unit)
                .collect(),
            data,
        }
    }

    fn examples(&self) -> Examples<'_> {
        Examples {
            rows: self.data.rows(),
            classes: &self.classes,
            class_count: self.class_count,
            weights: &self.weights,
        }
    }
}
