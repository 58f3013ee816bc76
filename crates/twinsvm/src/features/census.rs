//! The paper's feature maps, from rows that come in one batch or in many.

use linalg_core::Spread;

use super::landmarks::Shortlist;
use super::{FeatureMap, Scaler};
use crate::params::Size;
use crate::schema::Schema;
use crate::{Dataset, Error, Params, Result, Rows};

/// What a scaler and landmarks need to know of the rows so far.
#[derive(Default)]
pub(crate) struct Census {
    spread: Option<Spread>,
    shortlist: Shortlist,
}

impl Census {
    pub(crate) fn map_of(params: &Params, data: &Dataset) -> Result<FeatureMap> {
        let mut census = Self::default();
        census.add(params, data)?;
        census.map(params, data.schema)
    }

    pub(crate) fn add(&mut self, params: &Params, data: &Dataset) -> Result<()> {
        let more = Spread::of_rows(data.rows(), data.weights())?;
        self.spread = Some(match self.spread.take() {
            Some(spread) => spread.merged(&more, 1.0),
            None => more,
        });
        if !params.is_linear() {
            self.shortlist.add(params, data);
        }
        Ok(())
    }

    pub(crate) fn map(self, params: &Params, schema: Option<&Schema>) -> Result<FeatureMap> {
        let scaler = Scaler::new(params.scale, self.spread.ok_or(Error::Empty)?, schema)?;
        let width = scaler.mean.len();
        let Some(kernel) = params.kernel_function(width) else {
            return FeatureMap::new(scaler, None);
        };
        let values = self.shortlist.choose(params);
        let landmarks = Rows::new(&values, width)?;
        params.form(Size::new(
            landmarks.len(),
            self.shortlist.classes(),
            landmarks.len(),
        ))?;
        FeatureMap::new(scaler, Some((kernel, landmarks)))
    }
}
