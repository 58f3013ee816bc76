//! A stream takes in new columns and categories for as long as it holds its rows.

use crate::model::{Stage, restart_counts};
use crate::schema::{Arrivals, Schema, Source};
use crate::store::dataset;
use crate::{Dataset, Error, Model, Result};

impl Model {
    fn can_widen(&self) -> bool {
        match self.mixture {
            Some(_) => self.can_learn(),
            None => self.stage != Stage::Settled && self.held().is_some(),
        }
    }

    fn open_schema(&self) -> Option<&Schema> {
        self.schema
            .as_ref()
            .filter(|schema| self.can_widen() && schema.is_open())
    }

    /// The columns of the schema in which [`admitting`](Self::admitting) would take a new value.
    pub fn open_columns(&self) -> Vec<usize> {
        let columns = self
            .open_schema()
            .into_iter()
            .flat_map(Schema::columns)
            .enumerate();
        let open = columns.filter(|(_, column)| column.is_open());
        open.map(|(i, _)| i).collect()
    }

    /// The stream on a schema that has a place for every cell of some rows, or `None` if it needs
    /// or can have no other. Encode the rows by that schema, and then learn them.
    ///
    /// A text column grows to 200 categories. Later ones share an indicator or, if it differs in
    /// most rows as an id does, all do.
    pub fn admitting(&self, arrivals: &Arrivals) -> Result<Option<Self>> {
        let grown = self
            .open_schema()
            .and_then(|schema| schema.admitting(arrivals, self.rows));
        grown
            .map(|(schema, sources)| self.recoded(&sources, Some(schema)))
            .transpose()
    }

    /// The stream with `count` more columns at the end, which were 0 in all its rows so far.
    /// It must still hold its rows, and have no schema.
    pub fn with_more_columns(&self, count: usize) -> Result<Self> {
        if !self.can_widen() || self.schema.is_some() {
            return Err(Error::FixedColumns);
        }
        let earlier = (0..self.map.width()).map(Source::Earlier);
        let sources = earlier.chain(std::iter::repeat_n(Source::Constant(0.0), count));
        self.recoded(&sources.collect::<Vec<_>>(), None)
    }

    fn recoded(&self, sources: &[Source], mut schema: Option<Schema>) -> Result<Self> {
        let (mut params, width) = (self.params.clone(), sources.len());
        if let Some(mixture) = &self.mixture {
            Self::check_auto_width(&params, width)?;
            let mixture = mixture.recoded(&params, sources)?;
            let model = Self::of_mixture(&params, mixture, self.classes.clone(), self.rows)?;
            return Ok(Self {
                schema,
                ..self.continued_by(model)
            });
        }
        if self.origin.default_gamma {
            params.gamma = None;
        }
        let held = self.held().ok_or(Error::PredictOnly)?;
        let held = held.recoded(width, |row| Source::recode(sources, row));
        if let Some(schema) = &mut schema {
            restart_counts(schema);
            dataset(&held.0).count_into(schema, Schema::learned);
        }
        let earlier = Self {
            params,
            schema,
            // Its planes are no start for wider ones.
            roles: Vec::new(),
            ..self.clone()
        };
        let model = earlier.refitted(None, &held.0, &Dataset::none(None))?;
        Ok(Self {
            params: model.params.for_map(&model.map),
            ..model
        })
    }
}
