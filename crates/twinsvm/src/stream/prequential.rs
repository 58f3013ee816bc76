//! Long runs of rows through the Sherman–Morrison steps, one at a time.

use linalg_core::{Tracker, evaluate};

use super::Update;
use crate::judge::Judge;
use crate::solve::Objective;
use crate::{Dataset, Error, Label, Model, Result, Rows};

/// Rows between checks of the inverses against the moments.
const RUN: usize = 1024;

impl Model {
    /// Predicts each row and then learns it, in order, and returns the predictions: an honest
    /// running test of the stream. After an error the model has learned none of the rows.
    pub fn predict_then_learn(&mut self, data: &Dataset) -> Result<Vec<Label>> {
        let mut predictions = Vec::with_capacity(data.len());
        self.in_runs(data, |model, rest| {
            let learned = if model.steps_are_exact() {
                model.run(rest, &mut predictions)?
            } else {
                0
            };
            if learned > 0 {
                return Ok(learned);
            }
            let row = rest.range(0..1);
            predictions.push(model.predict(row.rows())?[0].clone());
            model.learn(&row).map(|()| 1)
        })?;
        Ok(predictions)
    }

    /// Learns every row by a Sherman–Morrison step, as SMI-ILSTSVM's fit does, so that the fit can
    /// go on over data that arrives in pieces. [`learn`](Self::learn) gives the same model sooner.
    pub fn learn_by_rows(&mut self, data: &Dataset) -> Result<()> {
        if !self.affords_inverses() {
            return self.learn(data);
        }
        self.in_runs(data, |model, rest| {
            if model.memory.held.is_some() {
                model.learn(rest)?
            } else {
                model.apply(Some(rest), None, true)?
            }
            Ok(rest.len())
        })
    }

    /// Offers `take` the next rows until it has taken all, or restores the model.
    fn in_runs(
        &mut self,
        data: &Dataset,
        mut take: impl FnMut(&mut Self, &Dataset) -> Result<usize>,
    ) -> Result<()> {
        self.check_update(data)?;
        data.rows().check_finite()?;
        let trackers = std::mem::take(&mut self.trackers);
        // One row is one update, which restores itself.
        let backup = (data.len() > 1).then(|| self.clone());
        self.trackers = trackers;
        let (meter, mut done) = (data.meter("learning rows", data.len()), 0);
        while done < data.len() {
            // Cutting a long run for every single row would cost more than the row.
            let run = if self.memory.held.is_some() || !self.steps_are_exact() {
                64
            } else {
                RUN
            };
            let outcome = meter
                .advance(0)
                .and_then(|()| take(self, &data.range(done..data.len().min(done + run))));
            match outcome {
                Ok(taken) => {
                    done += taken;
                    meter.count(taken);
                }
                Err(error) => {
                    if let Some(backup) = backup {
                        *self = backup;
                    }
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    /// Whether a row changes each system by rank one and no more. A floor or balanced weights move
    /// with every row, and held rows need their own upkeep.
    fn steps_are_exact(&self) -> bool {
        let penalties = self.params.penalties();
        self.memory.held.is_none()
            && !self.params.is_balanced()
            && penalties.c3.min(penalties.c4) > 0.0
            && self.affords_inverses()
    }

    /// Predicts and learns the first rows of `data`, up to a new class or a spoilt inverse, and
    /// only then updates the moments. Returns how many.
    fn run(&mut self, data: &Dataset, predictions: &mut Vec<Label>) -> Result<usize> {
        const BLOCK: usize = 64;
        let (frame, dim, penalties) = (self.map.frame(), self.map.dim(), self.params.penalties());
        let mut cached = std::mem::take(&mut self.trackers).into_iter();
        let objective = Objective::new(frame, &self.tally()?.moments, false);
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
        let known: Vec<_> = data
            .classes()
            .iter()
            .map(|label| self.classes.binary_search(label).ok())
            .collect();
        let mut judge = Judge::new(&self.roles, self.classes.len());
        let (mut values, mut extended, mut taken) = (vec![0.0; trackers.len()], Vec::new(), 0);
        while taken < data.len()
            && let Some(class) = known[data.ids()[taken] as usize]
            && trackers.iter().all(Tracker::is_trusted)
        {
            if taken.is_multiple_of(BLOCK) {
                let rows: Vec<usize> = (taken..data.len().min(taken + BLOCK)).collect();
                frame.extend(
                    &data.batch(self.map.row_map()).features(&rows),
                    &mut extended,
                );
            }
            let s = &extended[taken % BLOCK * (dim + 1)..][..=dim];
            for (value, tracker) in values.iter_mut().zip(&trackers) {
                *value = evaluate(tracker.plane(), &s[..dim]);
            }
            if !values.iter().all(|value| value.is_finite()) {
                return Err(Error::ScoreOverflow(predictions.len()));
            }
            let norm =
                |tracker: &Tracker| self.map.norms(Rows::packed(&tracker.plane()[..dim], dim))[0];
            let norms = self
                .planes
                .norms
                .is_some()
                .then(|| trackers.iter().map(norm).collect::<Vec<_>>());
            let mut winner = [0];
            judge.winners(norms.as_deref(), &mut values, &mut winner);
            predictions.push(self.classes[winner[0] as usize].clone());
            for (tracker, role) in trackers
                .iter_mut()
                .zip(&self.roles)
                .filter(|(_, role)| role.involves(class))
            {
                let (factor, target) = objective.factor_and_target(*role, penalties, class);
                tracker.step(s, factor * data.weight(taken), target);
            }
            taken += 1;
        }
        let learned = data.range(0..taken);
        let tally = self.tally()?.with(&learned, self.map.row_map())?;
        self.trackers = trackers.into_iter().map(Some).collect();
        self.adopt(
            tally,
            Update {
                steps: Some(&[]),
                ..Update::default()
            },
        )?;
        self.rows += learned.count() as u64;
        Ok(taken)
    }
}
