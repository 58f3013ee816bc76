//! Two features as a map: decision regions, planes and points.

use twinsvm::{Dataset, Kernel, Label, Model, Rows};

use super::{class_colour, scatter};
use crate::chart::{Axis, Colour, Mark, Panel, Point, Series, colour};

/// The cells across and down in which regions are coloured.
const REGION_CELLS: (usize, usize) = (360, 180);
/// The cells each way in which a kernel plane's curve is traced.
const CURVE_CELLS: usize = 70;
/// More planes than this would hide the points.
const MOST_PLANES: usize = 12;

pub(crate) struct Map<'a> {
    data: &'a Dataset<'a>,
    x: Axis,
    y: Axis,
    regions: Vec<Series>,
    curves: Vec<Series>,
}

impl<'a> Map<'a> {
    pub fn new(data: &'a Dataset<'a>, names: [&str; 2]) -> Self {
        let axis = |column: usize| {
            Axis::linear(
                names[column],
                (0..data.len()).map(|row| data.rows().get(row, column)),
            )
        };
        Self {
            data,
            x: axis(0),
            y: axis(1),
            regions: Vec::new(),
            curves: Vec::new(),
        }
    }

    /// Draws a model's regions, and says whether it had few enough planes to draw those too.
    pub fn draw_model(&mut self, model: &Model) -> Result<bool, twinsvm::Error> {
        self.draw_regions(|rows| model.predict_ids(rows))?;
        let mut planes = model.planes();
        // Every cell has the same planes, and a row meets those of its own.
        planes.retain(|plane| plane.cell == 0);
        if planes.len() > MOST_PLANES {
            return Ok(false);
        }
        let colours = planes
            .iter()
            .map(|plane| class_colour(model.classes(), &plane.class));
        // Interpolation across one cell is exact for a straight line.
        let cells = if model.params().kernel == Some(Kernel::Linear) {
            1
        } else {
            CURVE_CELLS
        };
        self.draw_zeros(&colours.collect::<Vec<_>>(), cells, |rows| {
            model.plane_values(rows)
        })?;
        Ok(true)
    }

    /// Colours each cell by the class of its centre, joining runs along a row of cells.
    pub fn draw_regions(
        &mut self,
        classify: impl FnOnce(Rows) -> Result<Vec<u32>, twinsvm::Error>,
    ) -> Result<(), twinsvm::Error> {
        let (across, down) = REGION_CELLS;
        let at = |i: f64, j: f64| {
            (
                self.x.at(i / across as f64),
                self.y.at(1.0 - j / down as f64),
            )
        };
        let centre = |cell: usize| at((cell % across) as f64 + 0.5, (cell / across) as f64 + 0.5);
        let centres: Vec<Point> = (0..across * down).map(centre).collect();
        let ids = classify(Rows::new(&flat(&centres), 2)?)?;
        for (j, line) in ids.chunks(across).enumerate() {
            let (j, mut start) = (j as f64, 0.0);
            for run in line.chunk_by(|a, b| a == b) {
                let end = start + run.len() as f64;
                let corners = [at(start, j), at(end, j + 1.0)];
                self.regions
                    .push(Series::new(Mark::Blocks, colour(run[0] as usize), corners));
                start = end;
            }
        }
        Ok(())
    }

    /// Traces where functions are zero, by marching squares. `evaluate` gives each row one value
    /// for each colour.
    pub fn draw_zeros(
        &mut self,
        colours: &[Colour],
        cells: usize,
        evaluate: impl FnOnce(Rows) -> Result<Vec<f64>, twinsvm::Error>,
    ) -> Result<(), twinsvm::Error> {
        let side = cells + 1;
        let fraction = |step: usize| step as f64 / cells as f64;
        let node = |node: usize| {
            (
                self.x.at(fraction(node % side)),
                self.y.at(fraction(node / side)),
            )
        };
        let nodes: Vec<Point> = (0..side * side).map(node).collect();
        let values = evaluate(Rows::new(&flat(&nodes), 2)?)?;
        for (function, &colour) in colours.iter().enumerate() {
            let crossing = |edge: &[usize]| {
                let [(a, f), (b, g)] = [edge[0], edge[1]]
                    .map(|node| (nodes[node], values[node * colours.len() + function]));
                let t = f / (f - g);
                ((f < 0.0) != (g < 0.0)).then_some((a.0 + t * (b.0 - a.0), a.1 + t * (b.1 - a.1)))
            };
            for corner in (0..cells * side).filter(|corner| corner % side < cells) {
                let around = [corner, corner + 1, corner + side + 1, corner + side, corner];
                let crossings: Vec<Point> = around.windows(2).filter_map(crossing).collect();
                let segments = crossings.chunks(2).map(<[Point]>::to_vec);
                self.curves
                    .extend(segments.map(|ends| Series::new(Mark::Line, colour, ends)));
            }
        }
        Ok(())
    }

    /// The panel, with points coloured by their place among `classes`.
    pub fn finish(self, classes: &[Label], title: String, subtitle: String) -> Panel {
        let rows = self.data.rows();
        let points = scatter(classes, self.data, |row| {
            Some((rows.get(row, 0), rows.get(row, 1)))
        });
        let series = [self.regions, points, self.curves].concat();
        Panel {
            title,
            subtitle,
            x: self.x,
            y: self.y,
            series,
        }
    }
}

fn flat(points: &[Point]) -> Vec<f64> {
    points.iter().flat_map(|&(x, y)| [x, y]).collect()
}

#[cfg(test)]
mod tests {
    use twinsvm::{Method, Params};

    use super::*;

    #[test]
    fn lines_lie_on_the_planes_and_regions_match_predictions() {
        let rows = [
            [0.0, 10.0],
            [1.0, 30.0],
            [2.0, 45.0],
            [0.0, 50.0],
            [1.0, 25.0],
            [2.0, 12.0],
        ];
        let data = Dataset::new(Rows::from(&rows), &[0, 0, 0, 1, 1, 1]).unwrap();
        let params = Params::new(Method::Lstsvm).kernel(Kernel::Linear);
        let model = params.fit(&data).unwrap();
        let mut map = Map::new(&data, ["a", "b"]);
        assert!(map.draw_model(&model).unwrap());

        assert_eq!(map.curves.len(), 2);
        for (curve, plane) in map.curves.iter().zip(model.planes()) {
            assert_eq!(curve.colour, class_colour(model.classes(), &plane.class));
            for (x, y) in &curve.points {
                assert!((plane.w[0] * x + plane.w[1] * y + plane.b).abs() < 1e-12);
            }
        }
        assert!(map.regions.len() > REGION_CELLS.1);
        for region in &map.regions {
            let [(left, top), (right, bottom)] = region.points[..] else {
                unreachable!()
            };
            let centre = [[(left + right) / 2.0, (top + bottom) / 2.0]];
            let class = model.predict_ids(Rows::from(&centre)).unwrap()[0];
            assert_eq!(region.colour, colour(class as usize));
        }
    }
}
