//! The kernel `auto`: learning a metric, laying landmarks out in it, and tuning planes on them.

mod layout;
mod metric;
mod penalties;
mod pilot_rows;
mod repeats;

use kernels::learned::{Geometry, Pilot};
use linalg_core::{Spread, parallel};

use self::layout::{Layout, Sketch};
use self::metric::{Learner, Pilots};
use self::penalties::{RIDGE_STEP, Ridge, best_c, best_ridge, ridges};
use self::pilot_rows::PilotRows;
use self::repeats::Repeats;
use super::choice::{Chosen, Goal};
use super::folds::{Distinct, Fold};
use super::trial::Trial;
use crate::features::Scaler;
use crate::progress::Meter;
use crate::{Dataset, FeatureMap, Kernel, Label, Method, Params, Result, Scale};

/// Small data has more folds, so that about this many rows are held out.
const HELD_OUT_ROWS: usize = 1500;
/// The most rows that a pilot is fitted to, and that all pilots are tested on.
const PILOT_ROWS: [usize; 2] = [6000, 3000];
/// With more classes than this, so many of the closest pairs choose the ridge.
const FEW_CLASSES: usize = 6;
const PAIRS: usize = 8;
/// Cells make a model larger, so they must lower the error to this share.
const CELL_GAIN: f64 = 0.99;
/// Many classes make cells dear, so they are tried only if more error than this is left.
const ROOM_FOR_CELLS: f64 = 0.1;
/// A narrower kernel is tried only after one that came this close.
const CLOSE: f64 = 1.03;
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
    let unit = |deviation: &f64| {
        if given.scale == Scale::None {
            *deviation
        } else {
            1.0
        }
    };
    let start = Geometry::of_rows(
        data.rows(),
        &Vec::from_iter(scaler.deviation.iter().map(unit)),
    );
    let scaler = &Scaler {
        scale: given.scale,
        ..scaler
    };
    let sketch = |data, geometry, errors: &[f64]| {
        Sketch::new(
            data,
            geometry,
            errors,
            given.seed,
            (scaler, rows.unit, total),
        )
    };

    let untested = |map: FeatureMap| {
        let founders = data.classes().iter().map(Label::checksum);
        Chosen::untested(given, Some(map.founded_on(founders)))
    };

    let count = (data.len() / 8000).max(5);
    let used = (HELD_OUT_ROWS * count).div_ceil(data.len()).min(count);
    let folds = rows.folds(given.seed, (used, count), usize::MAX, &[]);
    let whole = Layout::whole(given, data, total);
    if folds.is_empty() || data.classes().len() < 2 {
        let map = sketch(data, start, &vec![1.0; data.len()]).map(whole, 1.0)?;
        return Ok(untested(map));
    }

    let part = |data, size| PilotRows::sample(given, rows, data, size);
    let sizes = [PILOT_ROWS[0], PILOT_ROWS[1] / folds.len()];
    let samples: Vec<_> = (folds.iter())
        .map(|fold| [part(&fold.train, sizes[0]), part(&fold.test, sizes[1])])
        .collect();
    let examples: Vec<_> = samples
        .iter()
        .map(|parts| parts.each_ref().map(PilotRows::examples))
        .collect();
    let shapes = Learner {
        folds: &examples,
        meter,
    }
    .learn(&start)?;
    let errors = |data, pilot: &Pilot| {
        pilot
            .errors(PilotRows::all(rows, data).examples())
            .remove(0)
    };

    let pairs = if data.classes().len() > FEW_CLASSES {
        rows.closest_pairs(PAIRS)?
    } else {
        Vec::new()
    };
    let mut testing = rows.folds(given.seed, (used, count), usize::MAX, &pairs);
    let by_pairs = !(pairs.is_empty() || testing.is_empty());
    if testing.is_empty() {
        testing = rows.folds(given.seed, (used, count), usize::MAX, &[]);
    }
    let repeats = &Repeats::added_to(&mut testing, data);
    let mut race = Race {
        given,
        folds: &testing,
        all_classes: by_pairs.then_some(&folds),
        repeats,
        meter,
        candidates: 0,
    };
    let mut leader: Option<(Entrant, &Pilots)> = None;
    for pilots in &shapes {
        let sketches = parallel::map(folds.len(), usize::MAX, |fold| {
            let (train, pilot) = (&folds[fold].train, &pilots.each[fold]);
            sketch(train, pilot.geometry().clone(), &errors(train, pilot))
        });
        let best = race.best_layout(&sketches, whole, data, pilots)?;
        if (leader.as_ref()).is_none_or(|(leader, _)| best.ridge.error < leader.ridge.error) {
            leader = Some((best, pilots));
        }
    }
    let (best, pilots) = leader.expect("some shape was tried");
    let geometries = Vec::from_iter(pilots.each.iter().map(Pilot::geometry));
    let map = sketch(
        data,
        Geometry::mean(&geometries),
        &errors(data, &pilots.each[0]),
    )
    .map(best.layout, best.ridge.factor)?;

    let mut chosen = untested(map);
    if let Some(goal) = goal {
        let (mut trial, none) = (best.trial, &Repeats::default());
        trial.params = given.clone();
        let repeats = if by_pairs { none } else { repeats };
        (chosen.params, chosen.held_out) = best_c(
            goal,
            &trial,
            (best.ridge, by_pairs),
            repeats,
            &mut race.candidates,
        )?;
    }
    meter.advance(STEPS)?;
    Ok(Chosen {
        candidates: race.candidates,
        ..chosen
    })
}

/// Layouts, tried on the same folds.
struct Race<'a> {
    given: &'a Params,
    /// Those that choose a ridge.
    folds: &'a [Fold<'a>],
    /// If those have only pairs of classes, the folds that judge a layout with its ridge.
    all_classes: Option<&'a [Fold<'a>]>,
    repeats: &'a Repeats,
    meter: &'a Meter<'a>,
    candidates: usize,
}

/// A layout with its best ridge.
struct Entrant<'a> {
    layout: Layout,
    trial: Trial<'a>,
    ridge: Ridge,
}

impl<'a> Race<'a> {
    /// One set of landmarks for all the rows, or cells with a narrower kernel if they do better.
    fn best_layout(
        &mut self,
        sketches: &[Sketch],
        whole: Layout,
        data: &Dataset,
        pilots: &Pilots,
    ) -> Result<Entrant<'a>> {
        let mut best = self.enter(
            sketches,
            Layout {
                ridge: pilots.ridge,
                ..whole
            },
        )?;
        // If more landmarks than the pilot's want more ridge, yet more would likely fit only noise.
        // That is no proof, so cells that are cheap to try get the benefit of the doubt.
        let is_hopeful = |cut: &Layout| {
            if self.all_classes.is_some() {
                return best.ridge.error > ROOM_FOR_CELLS;
            }
            best.ridge.factor <= if cut.is_cheap() { RIDGE_STEP } else { 1.0 }
                || self.repeats.are_common()
        };
        let Some(mut cut) = best
            .layout
            .cut(best.ridge.factor, data, pilots)
            .filter(is_hopeful)
        else {
            return Ok(best);
        };
        let mut bar = CELL_GAIN * best.ridge.error;
        loop {
            let next = self.enter(sketches, cut)?;
            let narrower = cut
                .narrower(next.ridge.factor, pilots.spread, self.repeats.are_common())
                .filter(|_| next.ridge.error < CLOSE * bar && self.all_classes.is_none());
            if next.ridge.error < bar {
                (bar, best) = (next.ridge.error, next);
            }
            match narrower {
                Some(narrower) => cut = narrower,
                None => return Ok(best),
            }
        }
    }

    /// The `sketches` are by the number of the fold.
    fn enter(&mut self, sketches: &[Sketch], layout: Layout) -> Result<Entrant<'a>> {
        self.meter.advance(1)?;
        let maps = parallel::map(sketches.len(), usize::MAX, |fold| {
            sketches[fold].map(layout, 1.0)
        });
        let maps = maps.into_iter().collect::<Result<Vec<_>>>()?;
        // The map is the same whatever method and penalties it will serve.
        let plain = Params::new(Method::Ilstsvm)
            .kernel(Kernel::Auto)
            .balanced(self.given.is_balanced());
        let on =
            |params, folds| Trial::new(params, folds, self.meter, |fold| Ok(maps[fold].clone()));
        let mut trial = on(plain.clone(), self.folds)?;
        let mut ridge = best_ridge(&trial, self.repeats, &mut self.candidates)?;
        if let Some(folds) = self.all_classes {
            // Whoever sets each class against the rest may have too many for all pairs.
            trial = on(plain.multiclass(self.given.multiclass), folds)?;
            ridge = ridges(&trial, &[ridge.factor], &Repeats::default())?.remove(0);
        }
        Ok(Entrant {
            layout,
            trial,
            ridge,
        })
    }
}
