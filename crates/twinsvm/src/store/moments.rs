//! The moments of each class in each cell of a feature map.

use linalg_core::{RowMap, Show};

use super::cell::CellMoments;
use crate::params::Size;
use crate::schema::Schema;
use crate::{Dataset, Error, FeatureMap, Label, Params, Result};

/// All that a least-squares model knows of its rows.
///
/// Updates return new moments that share the untouched ones, so a refusal changes nothing.
#[derive(Clone, Debug)]
pub(crate) struct ClassMoments {
    /// Those of every cell, sorted.
    pub classes: Vec<Label>,
    pub cells: Vec<CellMoments>,
    /// The same cells on the map's straight features, if all the rows were summed on those.
    pub straight: Vec<CellMoments>,
}

impl ClassMoments {
    pub(crate) fn new(cells: Vec<CellMoments>, straight: Vec<CellMoments>) -> Result<Self> {
        let mut classes: Vec<Label> = cells
            .iter()
            .flat_map(|cell| &cell.classes)
            .cloned()
            .collect();
        classes.sort();
        classes.dedup();
        if classes.is_empty() {
            Err(Error::NothingLeft)
        } else {
            Ok(Self {
                classes,
                cells,
                straight,
            })
        }
    }

    /// The moments on `map`, or of the rows themselves. `show` sees the rows of each cell.
    pub(crate) fn of(data: &Dataset, map: Option<&FeatureMap>, show: &Show) -> Result<Self> {
        let Some(map) = map else {
            return Self::new(vec![CellMoments::of(data, None, show)?], Vec::new());
        };
        let cells = map.each_cell(data, |_, map, data| {
            let own = CellMoments::of(data, map.row_map(), show)?;
            let straight =
                |straight| CellMoments::of(&data.unwatched(), Some(straight), &|_, _| {});
            Ok((own, map.straight().map(|map| straight(map)).transpose()?))
        })?;
        Self::of_cells(cells)
    }

    fn of_cells(cells: Vec<(CellMoments, Option<CellMoments>)>) -> Result<Self> {
        let (cells, straight): (_, Vec<_>) = cells.into_iter().unzip();
        Self::new(cells, straight.into_iter().flatten().collect())
    }

    /// Applies `change` to each cell's moments with its rows, on each kind of features.
    fn changed(
        &self,
        data: &Dataset,
        map: &FeatureMap,
        change: impl Fn(&CellMoments, &Dataset, Option<&dyn RowMap>) -> Result<CellMoments> + Sync,
    ) -> Result<Self> {
        Self::of_cells(map.each_cell(data, |cell, map, data| {
            let own = change(&self.cells[cell], data, map.row_map())?;
            let straight = self.straight.get(cell).zip(map.straight());
            let straight = straight.map(|(cell, map)| change(cell, &data.unwatched(), Some(map)));
            Ok((own, straight.transpose()?))
        })?)
    }

    pub(crate) fn with(&self, data: &Dataset, map: &FeatureMap) -> Result<Self> {
        self.changed(data, map, CellMoments::with)
    }

    /// The moments without the rows of `data`, and without a class that they exhaust. Unless the
    /// rows are `known` to have been added, it checks that they can have been.
    pub(crate) fn without(&self, data: &Dataset, map: &FeatureMap, known: bool) -> Result<Self> {
        self.changed(data, map, |cell, data, map| cell.without(data, map, known))
    }

    /// The same moments with no feature of a row of `data` in a shift.
    pub(crate) fn away_from(&self, data: &Dataset, map: &FeatureMap) -> Result<Self> {
        self.changed(data, map, |cell, data, map| {
            Ok(cell.clone().away_from(data, map))
        })
    }

    pub(crate) fn merged(&self, other: &Self) -> Result<Self> {
        let merged = |ours: &[CellMoments], theirs: &[CellMoments]| -> Result<_> {
            let cells = ours.iter().zip(theirs);
            cells.map(|(ours, theirs)| ours.merged(theirs)).collect()
        };
        Self::new(
            merged(&self.cells, &other.cells)?,
            merged(&self.straight, &other.straight)?,
        )
    }

    /// The moments of only the features that `keep` marks.
    pub(crate) fn select(&self, keep: &[bool]) -> Self {
        Self {
            classes: self.classes.clone(),
            cells: self.cells.iter().map(|cell| cell.select(keep)).collect(),
            straight: self.straight.clone(),
        }
    }

    /// The map of moments that were summed without one.
    pub(crate) fn linear_map(
        &self,
        params: &Params,
        schema: Option<&Schema>,
    ) -> Result<FeatureMap> {
        self.cells[0].linear_map(params, schema)
    }

    /// The number of features.
    pub(crate) fn dim(&self) -> usize {
        self.cells
            .iter()
            .find_map(|cell| cell.moments.first())
            .map_or(0, |moments| moments.dim())
    }

    /// The weight of a class, in which a row counts once for each cell that has it.
    pub(crate) fn weight(&self, label: &Label) -> f64 {
        self.cells
            .iter()
            .filter_map(|cell| cell.get(label))
            .map(|moments| moments.weight())
            .sum()
    }

    pub(crate) fn weights(&self) -> Vec<f64> {
        self.classes
            .iter()
            .map(|label| self.weight(label))
            .collect()
    }

    /// Refuses moments whose planes would not fit in memory.
    pub(crate) fn check_size(&self, params: &Params) -> Result<()> {
        let size = Size::new(self.dim(), self.classes.len(), self.dim());
        params
            .form(Size {
                stores: self.cells.len(),
                ..size
            })
            .map(drop)
    }
}
