//! Any number of features: each row's distance to one plane against the other.

use std::cmp::Reverse;

use twinsvm::{Dataset, Label, Model};

use super::{class_colour, class_keys, scatter, short_name};
use crate::chart::{Axis, Figure, GREY, Mark, Panel, Series};

/// The pairs among this many classes get a panel each.
const MOST_CLASSES: usize = 4;
/// The horizontal strips that shade each side of the diagonal.
const STRIPS: u32 = 200;

pub(super) fn figure(
    model: &Model,
    data: &Dataset,
    summary: &str,
) -> Result<Figure, twinsvm::Error> {
    let classes = model.classes();
    let mut largest: Vec<&Label> = classes.iter().collect();
    largest.sort_by_cached_key(|&class| {
        Reverse(
            (0..data.len())
                .filter(|&row| data.label(row) == class)
                .count(),
        )
    });
    largest.truncate(MOST_CLASSES);
    largest.sort();

    let mut planes = model.planes();
    planes.retain(|plane| plane.cell == 0);
    let distances = model.plane_distances(data.rows())?;
    let plane = |class: &Label, other: &Label| {
        let found = planes.iter().position(|plane| {
            plane.class == *class
                && plane
                    .against
                    .as_ref()
                    .is_none_or(|against| against == other)
        });
        found.expect("every class has a plane against each other class or against the rest")
    };

    let mut panels = Vec::new();
    for (index, &a) in largest.iter().enumerate() {
        for &b in &largest[index + 1..] {
            let (across, up) = (plane(a, b), plane(b, a));
            let points = scatter(classes, data, |row| {
                let distances = &distances[row * planes.len()..];
                [a, b]
                    .contains(&data.label(row))
                    .then(|| (distances[across], distances[up]))
            });
            let mut panel = panel(classes, [a, b], points);
            if panels.is_empty() {
                panel.subtitle = summary.to_owned();
            }
            panels.push(panel);
        }
    }

    let mut legend = class_keys(classes, data, |label| largest.contains(&label));
    legend.push((
        Mark::Dashes,
        GREY,
        "equally far: the nearer plane wins".to_owned(),
    ));
    let (columns, panel_size) = match panels.len() {
        0 | 1 => (1, (680, 640)),
        _ => (3, (460, 460)),
    };
    Ok(Figure {
        panels,
        columns,
        panel_size,
        legend,
    })
}

fn panel(classes: &[Label], [a, b]: [&Label; 2], points: Vec<Series>) -> Panel {
    let reach = |class: &Label, coordinate: fn(&(f64, f64)) -> f64| {
        let values = points
            .iter()
            .flat_map(|series| &series.points)
            .map(coordinate);
        let title = format!("distance to the plane of {}", short_name(class));
        Axis::linear(&title, values.chain([0.0]))
    };
    let (x, y) = (reach(a, |point| point.0), reach(b, |point| point.1));

    let mut series = Vec::new();
    for strip in 0..STRIPS {
        let height = |strip: u32| y.at(1.0 - f64::from(strip) / f64::from(STRIPS));
        let (top, bottom) = (height(strip), height(strip + 1));
        let diagonal = (top + bottom) / 2.0;
        for (class, left, right) in [(a, x.low, diagonal), (b, diagonal, x.high)] {
            let corners = [(left, top), (right, bottom)];
            let colour = class_colour(classes, class);
            series.extend((left < right).then(|| Series::new(Mark::Blocks, colour, corners)));
        }
    }
    let ends = [x.low.max(y.low), x.high.min(y.high)].map(|end| (end, end));
    series.push(Series::new(Mark::Dashes, GREY, ends));
    series.extend(points);
    let title = format!("{} against {}", short_name(a), short_name(b));
    Panel {
        title,
        subtitle: " ".to_owned(),
        x,
        y,
        series,
    }
}
