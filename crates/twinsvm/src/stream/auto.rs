//! Feeding a stream that chooses its own memory.

use crate::features::Scaler;
use crate::mixture::{Mixture, Opinion};
use crate::model::{Origin, Planes, Stage};
use crate::params::Size;
use crate::{Dataset, Error, FeatureMap, Label, Model, Params, Report, Result, Scale, limits};

/// Rows between looks at the progress callback.
const RUN: usize = 4096;

impl Model {
    /// A stream with an automatic window that has learned `data` in order.
    pub(crate) fn start_auto(params: &Params, data: &Dataset) -> Result<Self> {
        let Params {
            gamma,
            c1,
            c2,
            c3,
            c4,
            rule,
            scale,
            ..
        } = *params;
        let given = [
            ("gamma", gamma.is_some()),
            ("c", c1.or(c2).is_some()),
            ("ridge", c3.or(c4).is_some()),
            ("rule", rule.is_some()),
            ("scale", scale != Scale::Standard),
        ];
        if let Some((name, _)) = given.into_iter().find(|(_, is_given)| *is_given) {
            return Err(Error::parameter(
                name,
                "left to an automatic window",
                "given",
            ));
        }
        Self::check_auto_width(params, data.rows().width())?;
        data.rows().check_finite()?;
        let first = (0..data.len())
            .find(|&row| data.weight(row) > 0.0)
            .ok_or(Error::Empty)?;
        let mixture = Mixture::start(
            params,
            data.rows().row(first, &mut Vec::new()),
            data.weight(first),
        )?;
        let mut model = Self::of_mixture(params, mixture, vec![data.label(first).clone()], 1)?;
        model.schema = data.schema.cloned();
        let mut rest = data.range(first + 1..data.len());
        rest.progress = data.progress;
        model.follow(&rest, |_| {}).map(|()| model)
    }

    pub(super) fn check_auto_width(params: &Params, width: usize) -> Result<()> {
        if params.is_linear() {
            // Its windows' matrices take as much room as the moments of eight classes.
            params.form(Size::new(width, 8, width))?;
        }
        Ok(())
    }

    /// The mixture has feature maps of its own, so the model's only tells the width.
    pub(crate) fn of_mixture(
        params: &Params,
        mixture: Mixture,
        classes: Vec<Label>,
        rows: u64,
    ) -> Result<Self> {
        let width = mixture.basis.centre.len();
        let scaler = Scaler {
            scale: Scale::None,
            mean: vec![0.0; width],
            deviation: vec![1.0; width],
            ignored: Vec::new(),
        };
        Ok(Self {
            params: params.clone(),
            map: FeatureMap::new(scaler, None)?,
            classes,
            roles: Vec::new(),
            planes: Planes::default(),
            rows,
            report: Report::EXACT,
            store: None,
            stage: Stage::Settled,
            lost_landmarks: 0,
            mixture: Some(Box::new(mixture)),
            inverses: Vec::new(),
            schema: None,
            origin: Origin::default(),
        })
    }

    /// Hands the prediction for each row to `answer`, and then learns the row.
    pub(super) fn follow(&mut self, data: &Dataset, mut answer: impl FnMut(&Label)) -> Result<()> {
        data.rows().check_finite()?;
        let new = data
            .classes()
            .iter()
            .filter(|label| self.classes.binary_search(label).is_err());
        if self.classes.len() + new.count() > limits::CLASSES {
            return Err(Error::TooManyClasses);
        }
        // From here on only a cancellation can fail.
        let backup = (data.len() > RUN && data.progress.is_some()).then(|| self.clone());
        let Self {
            params,
            classes,
            mixture: Some(mixture),
            ..
        } = self
        else {
            return Err(Error::PredictOnly);
        };
        let meter = data.meter("learning rows", data.len());
        let (mut opinion, mut scratch) = (Opinion::default(), Vec::new());
        for row in 0..data.len() {
            if (row + 1) % (RUN + 1) == 0
                && let Err(error) = meter.advance(RUN)
            {
                if let Some(backup) = backup {
                    *self = backup;
                }
                return Err(error);
            }
            let (values, label) = (data.rows().row(row, &mut scratch), data.label(row));
            mixture.consult(values, &mut opinion);
            answer(&classes[opinion.winner()]);
            if data.weight(row) == 0.0 {
                continue;
            }
            let class = classes.binary_search(label).unwrap_or_else(|class| {
                classes.insert(class, label.clone());
                mixture.insert_class(class);
                mixture.consult(values, &mut opinion);
                class
            });
            mixture.learn(params, values, (class, data.weight(row)), &mut opinion);
        }
        self.rows += data.count() as u64;
        Ok(())
    }
}
