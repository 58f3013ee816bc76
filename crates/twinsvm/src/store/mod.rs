//! What a model keeps of the rows that it has learned.

mod cell;
mod ledger;
mod moments;
mod print;
mod roll;
mod rows;

pub(crate) use cell::CellMoments;
use ledger::Clerk;
pub(crate) use ledger::Ledger;
pub(crate) use moments::ClassMoments;
pub(crate) use print::Print;
pub(crate) use roll::{Remainder, Roll};
pub(crate) use rows::{HeldRow, HeldRows, dataset};

use crate::features::{Census, FeatureMap};
use crate::params::{Form, Size};
use crate::{Dataset, Error, Params, Result};

#[derive(Clone, Debug)]
pub(crate) enum Store {
    /// All that least squares needs, and which rows are in it.
    Moments(ClassMoments, Ledger),
    /// Wide or sparse data, whose rows are smaller than their moments.
    Rows(HeldRows),
    /// A window or a warm-up, which must come back to its rows.
    Both(ClassMoments, HeldRows),
}

impl Store {
    /// The one pass over the rows. Without a map they are their own features.
    pub(crate) fn of(params: &Params, map: Option<&FeatureMap>, data: &Dataset) -> Result<Self> {
        Self::unfilled(params, map, data).map(|store| store.filled(data))
    }

    /// The store with its rows, if it is of the form that has nothing else.
    pub(crate) fn filled(self, data: &Dataset) -> Self {
        match self {
            Self::Rows(_) => Self::Rows(HeldRows::of(data)),
            other => other,
        }
    }

    fn unfilled(params: &Params, map: Option<&FeatureMap>, data: &Dataset) -> Result<Self> {
        map.map_or(Ok(()), |map| map.check_width(data.rows()))?;
        let dim = map.map_or(data.rows().width(), FeatureMap::dim);
        Ok(
            match params
                .form(Size::new(dim, data.classes().len(), data.count()).like(data.rows()))?
            {
                Form::Moments if params.ledger && params.method.is_incremental() => {
                    // Cells share rows, which their passes would note twice, and wide sparse rows are not shown.
                    if map.is_some_and(|map| map.cell_count() > 1) || data.rows().stays_sparse() {
                        return Ok(Self::Moments(
                            ClassMoments::of(data, map, &|_, _| {})?,
                            Ledger::of(data),
                        ));
                    }
                    let clerk = Clerk::new(data);
                    let moments =
                        ClassMoments::of(data, map, &|rows, values| clerk.note(rows, values))?;
                    Self::Moments(moments, clerk.into_ledger())
                }
                Form::Moments => {
                    Self::Moments(ClassMoments::of(data, map, &|_, _| {})?, Ledger::default())
                }
                Form::Rows => {
                    data.rows().check_finite()?;
                    Self::Rows(HeldRows::default())
                }
            },
        )
    }

    /// A store on `map`, or else on the map that its rows give. Linear moments hold their own
    /// scaler, which spares a second pass. A store of rows is not yet [`filled`](Self::filled),
    /// as a solver reads them from `data`.
    pub(crate) fn on(
        params: &Params,
        map: Option<&FeatureMap>,
        data: &Dataset,
    ) -> Result<(FeatureMap, Self)> {
        if map.is_some() || !params.is_linear() {
            let map = map.map_or_else(|| Census::map_of(params, data), |map| Ok(map.clone()))?;
            return Self::unfilled(&params.for_map(&map), Some(&map), data)
                .map(|store| (map, store));
        }
        let store = Self::unfilled(params, None, data)?;
        let map = match store.moments() {
            Some(moments) => moments.linear_map(params, data.schema)?,
            None => Census::map_of(params, data)?,
        };
        Ok((map, store))
    }

    pub(crate) fn from_parts(
        moments: Option<ClassMoments>,
        rows: Option<HeldRows>,
        ledger: Ledger,
    ) -> Option<Self> {
        match (moments, rows) {
            (Some(moments), Some(rows)) => Some(Self::Both(moments, rows)),
            (moments, rows) => moments
                .map(|moments| Self::Moments(moments, ledger))
                .or(rows.map(Self::Rows)),
        }
    }

    /// The store with the rows that it was made of beside its moments.
    pub(crate) fn holding(self, data: &Dataset) -> Self {
        match self {
            Self::Moments(moments, _) => Self::Both(moments, HeldRows::of(data)),
            holds => holds,
        }
    }

    /// The store with only a ledger of the rows that it held beside its moments.
    pub(crate) fn released(self, params: &Params) -> Self {
        match self {
            Self::Both(moments, rows) if params.ledger => Self::Moments(moments, rows.ledger()),
            Self::Both(moments, _) => Self::Moments(moments, Ledger::default()),
            other => other,
        }
    }

    /// Records rows that have joined the moments.
    pub(crate) fn record(&mut self, data: &Dataset, params: &Params) {
        match self {
            Self::Moments(_, ledger) if params.ledger => ledger.append(&Ledger::of(data)),
            Self::Moments(_, ledger) => ledger.complete = false,
            Self::Rows(rows) | Self::Both(_, rows) => rows.0.extend(HeldRows::of(data).0),
        }
    }

    pub(crate) fn moments(&self) -> Option<&ClassMoments> {
        match self {
            Self::Moments(moments, _) | Self::Both(moments, _) => Some(moments),
            Self::Rows(_) => None,
        }
    }

    pub(crate) fn moments_mut(&mut self) -> Option<&mut ClassMoments> {
        match self {
            Self::Moments(moments, _) | Self::Both(moments, _) => Some(moments),
            Self::Rows(_) => None,
        }
    }

    pub(crate) fn rows(&self) -> Option<&HeldRows> {
        match self {
            Self::Rows(rows) | Self::Both(_, rows) => Some(rows),
            Self::Moments(..) => None,
        }
    }

    pub(crate) fn rows_mut(&mut self) -> Option<&mut HeldRows> {
        match self {
            Self::Rows(rows) | Self::Both(_, rows) => Some(rows),
            Self::Moments(..) => None,
        }
    }

    /// The number of features.
    pub(crate) fn dim(&self) -> usize {
        match self {
            Self::Moments(moments, _) | Self::Both(moments, _) => moments.dim(),
            Self::Rows(rows) => rows.0[0].row().width(),
        }
    }

    /// The rows of both stores, which must be on one map.
    pub(crate) fn merged(&self, other: &Self, params: &Params) -> Result<Self> {
        let (given, expected) = (other.dim(), self.dim());
        if given != expected {
            return Err(Error::Width { given, expected });
        }
        if let (Self::Rows(ours), Self::Rows(theirs)) = (self, other) {
            let rows = HeldRows(ours.0.iter().chain(&theirs.0).cloned().collect());
            let size = Size {
                sparse: rows.sparse_values(),
                ..Size::new(expected, 2, rows.len())
            };
            if params.form(size)? == Form::Rows {
                return Ok(Self::Rows(rows));
            }
        }
        if params.is_linear() && params.scale.has_unit_rows() {
            return Err(Error::Incompatible(
                "only one of the models gives its rows length 1",
            ));
        }
        let summed = |store: &Self| match store {
            Self::Moments(moments, _) | Self::Both(moments, _) => Ok(moments.clone()),
            Self::Rows(rows) => ClassMoments::of(&dataset(&rows.0), None, &|_, _| {}),
        };
        let sum = summed(self)?.merged(&summed(other)?)?;
        sum.check_size(params)?;
        let record = |store: &Self| match store {
            Self::Moments(_, ledger) => ledger.clone(),
            Self::Rows(rows) | Self::Both(_, rows) => rows.ledger(),
        };
        let mut ledger = Ledger::default();
        if params.ledger {
            ledger = record(self);
            ledger.append(&record(other));
        }
        Ok(Self::Moments(sum, ledger))
    }
}
