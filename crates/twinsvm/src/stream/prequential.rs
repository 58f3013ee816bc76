//! Long runs of rows through the Sherman–Morrison steps, one at a time.

use linalg_core::{Batch, Change, SKIP, Tracker, evaluate};

use crate::model::Update;
use crate::solve::{Objective, take_in};
use crate::{Dataset, Error, Label, Model, Params, Result, Rows};

/// Rows between checks of the inverses against the moments.
const RUN: usize = 1024;

impl Params {
    /// Starts a stream with [`Model::predict_then_learn`]. There is no prediction until a row has
    /// been learned.
    pub fn predict_then_learn(&self, data: &Dataset) -> Result<(Model, Vec<Option<Label>>)> {
        self.check_incremental()?;
        self.check()?;
        data.rows().check_finite()?;
        let weighed = data.weighed(self)?;
        let first = (0..data.len())
            .find(|&row| weighed.weight(row) > 0.0)
            .ok_or(Error::Empty)?;
        let mut model = self.start_admitted(&weighed.range(first..first + 1))?;
        let mut rest = data.range(first + 1..data.len());
        rest.progress = data.progress;
        let mut predictions = vec![None; first + 1];
        predictions.extend(model.predict_then_learn(&rest)?.into_iter().map(Some));
        Ok((model, predictions))
    }
}

impl Model {
    /// Predicts each row and then learns it, in order, and returns the predictions: an honest
    /// running test of the stream. After an error the model has learned none of the rows.
    pub fn predict_then_learn(&mut self, data: &Dataset) -> Result<Vec<Label>> {
        self.check_update(data)?;
        data.rows().check_finite()?;
        let (data, mut predictions) = (
            &*data.weighed(&self.params)?,
            Vec::with_capacity(data.len()),
        );
        if self.mixture.is_some() {
            self.follow(data, |label| predictions.push(label.clone()))?;
            return Ok(predictions);
        }
        let inverses = std::mem::take(&mut self.inverses);
        // One row is one update, which restores itself.
        let backup = (data.len() > 1).then(|| self.clone());
        self.inverses = inverses;
        let meter = data.meter("learning rows", data.len());
        while predictions.len() < data.len() {
            let done = predictions.len();
            let outcome = meter
                .advance(0)
                .and_then(|()| self.take_next(data, &mut predictions));
            if let Err(error) = outcome {
                if let Some(backup) = backup {
                    *self = backup;
                }
                return Err(error);
            }
            meter.count(predictions.len() - done);
        }
        Ok(predictions)
    }

    /// Predicts and learns a run of the rows that have no prediction yet, or else one of them.
    fn take_next(&mut self, data: &Dataset, predictions: &mut Vec<Label>) -> Result<()> {
        let done = predictions.len();
        let next = |count: usize| data.range(done..data.len().min(done + count));
        if self.steps_are_exact() && self.classes.binary_search(data.label(done)).is_ok() {
            // The row at which the map is reviewed goes alone.
            let quiet = self.look_out(&next(RUN)).quiet;
            if quiet > 0 {
                return self.run(&next(quiet), predictions);
            }
        }
        let row = next(1);
        predictions.push(self.predict(row.rows())?[0].clone());
        self.learn_weighed(&row)
    }

    /// Whether a row changes each system by rank one and no more. A floor or balanced weights move
    /// with every row, and a window, a warm-up or a late class needs its own upkeep.
    fn steps_are_exact(&self) -> bool {
        let penalties = self.params.penalties();
        self.moments().is_ok()
            && self.params.window.is_none()
            && !self.is_provisional()
            && !self.map.has_late(&self.classes)
            && !self.params.is_balanced()
            && penalties.c3.min(penalties.c4) > 0.0
            && self.affords_inverses()
    }

    /// Predicts and learns the first rows of `data`, up to a new class or a spoilt inverse, and
    /// only then updates the moments.
    fn run(&mut self, data: &Dataset, predictions: &mut Vec<Label>) -> Result<()> {
        let (dim, penalties) = (self.map.dim(), self.params.penalties());
        let mut cached = std::mem::take(&mut self.inverses).into_iter();
        let objective = Objective::new(&self.map, self.moments()?, 0, false);
        let tracker = |&role| {
            cached
                .next()
                .flatten()
                .map_or_else(|| Tracker::solved(&objective.ridge(role, penalties)), Ok)
        };
        let mut trackers = self
            .roles
            .iter()
            .map(tracker)
            .collect::<Result<Vec<_>, _>>()?;
        let groups = &self.groups_of(data);
        let rows: Vec<usize> = (0..data.len())
            .take_while(|&row| groups[row] != SKIP)
            .collect();
        let (mut decider, mut values) = (self.decider(), Vec::new());
        let predict = |trackers: &[Tracker], s: &[f64]| {
            values.clear();
            values.extend(
                trackers
                    .iter()
                    .map(|tracker| evaluate(tracker.plane(), &s[..dim])),
            );
            if !values.iter().all(|value| value.is_finite()) {
                return Err(Error::ScoreOverflow(predictions.len()));
            }
            let norm =
                |tracker: &Tracker| self.map.norms(Rows::packed(&tracker.plane()[..dim], dim))[0];
            let norms = (self.planes.norms.is_some())
                .then(|| trackers.iter().map(norm).collect::<Vec<_>>());
            let mut winner = [0];
            decider.winners(norms.as_deref(), &mut values, &mut winner);
            predictions.push(self.classes[winner[0] as usize].clone());
            Ok(())
        };
        let source = (
            Batch {
                groups,
                ..data.batch(self.map.row_map())
            },
            Change::Add,
        );
        let taken = take_in(
            &objective,
            penalties,
            (&self.roles, &mut trackers),
            source,
            &rows,
            predict,
        )?;
        let learned = data.range(0..taken);
        let moments = self.moments()?.with(&learned, &self.map)?;
        let surprise = self.look_out(&learned).surprise;
        self.inverses = trackers.into_iter().map(Some).collect();
        self.resolve(
            moments,
            Update {
                steps: Some(&[]),
                ..Update::default()
            },
        )?;
        self.record(&learned);
        self.keep_watch(surprise);
        Ok(())
    }
}
