//! A picture of a model on its data.

mod distances;
mod map;

use twinsvm::{Dataset, Label, Model};

pub(crate) use map::Map;

use crate::Error;
use crate::chart::{Colour, Figure, GREY, Key, Mark, Series, colour};
use crate::protocol::{accuracy, stratified_sample};
use crate::text::{count, percent, shortened};

/// More points than this would only hide each other, so a sample is drawn.
const MOST_POINTS: usize = 5000;
/// The legend names this many classes.
const MOST_KEYS: usize = 40;

/// Draws a model and labelled rows as an SVG document.
///
/// With two features it shows the points, the decision regions and, for up to four classes, the
/// planes, on axes called `feature_names`. Otherwise it shows each row's distance to its class's
/// plane against its distance to another's, with a panel for each pair among the four largest
/// classes. Of more than 5,000 rows it draws a stratified sample.
///
/// ```
/// use twinsvm::{Dataset, Kernel, Method, Params, Rows};
///
/// let rows = Rows::from(&[[0.0, 0.0], [1.0, 0.2], [3.0, 3.0], [4.0, 2.5]]);
/// let data = Dataset::new(rows, &["low", "low", "high", "high"])?;
/// let model = Params::new(Method::Ilstsvm).kernel(Kernel::Linear).fit(&data)?;
/// let svg = experiments::plot(&model, &data, &["width", "height"])?;
/// assert!(svg.starts_with("<svg") && svg.contains("height"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the model cannot score the rows, or has an automatic window and so no planes.
pub fn plot(
    model: &Model,
    data: &Dataset,
    feature_names: &[impl AsRef<str>],
) -> Result<String, Error> {
    if model.params().auto_window {
        return Err(Error::Setting(
            "a model with an automatic window has no planes to draw".into(),
        ));
    }
    let mut summary = format!(
        "{}% correct on {} rows",
        percent(accuracy(model, data)?),
        count(data.len())
    );
    let every_row: Vec<usize> = (0..data.len()).collect();
    let share = MOST_POINTS as f64 / data.len() as f64;
    let shown = data.select(&stratified_sample(data, &every_row, share, 0));
    if shown.len() < data.len() {
        summary += &format!(", of which {} are drawn", count(shown.len()));
    }

    if data.rows().width() != 2 {
        return Ok(distances::figure(model, &shown, &summary)?.svg());
    }
    let name = |column: usize| match feature_names.get(column) {
        Some(name) => shortened(name.as_ref(), 60),
        None => format!("feature {}", column + 1),
    };
    let mut map = Map::new(&shown, [&name(0), &name(1)]);
    let has_planes = map.draw_model(model)?;
    let title = model.params().method.to_string().to_uppercase();
    let mut legend = class_keys(model.classes(), &shown, |_| true);
    if has_planes {
        legend.push((Mark::Line, GREY, "plane, in its class's colour".to_owned()));
    }
    let figure = Figure {
        panels: vec![map.finish(model.classes(), title, summary)],
        columns: 1,
        panel_size: (760, 620),
        legend,
    };
    Ok(figure.svg())
}

/// Grey for a label that is not one of the model's classes.
fn class_colour(classes: &[Label], label: &Label) -> Colour {
    classes
        .iter()
        .position(|class| class == label)
        .map_or(GREY, colour)
}

fn class_keys(classes: &[Label], data: &Dataset, wanted: impl Fn(&Label) -> bool) -> Vec<Key> {
    let key = |label: &Label| {
        (
            Mark::Dots(10),
            class_colour(classes, label),
            short_name(label),
        )
    };
    let labels = data.classes().iter().filter(|label| wanted(label));
    labels.take(MOST_KEYS).map(key).collect()
}

fn short_name(label: &Label) -> String {
    shortened(&label.to_string(), 20)
}

/// A series for each class, with the smaller classes on top. `place` positions a row, or omits it.
fn scatter(
    classes: &[Label],
    data: &Dataset,
    place: impl Fn(usize) -> Option<(f64, f64)>,
) -> Vec<Series> {
    let dots = Mark::Dots(if data.len() > 1000 { 4 } else { 7 });
    let empty = |label| Series::new(dots, class_colour(classes, label), []);
    let mut series: Vec<Series> = data.classes().iter().map(empty).collect();
    for (row, &id) in data.ids().iter().enumerate() {
        series[id as usize].points.extend(place(row));
    }
    series.sort_by_key(|series| std::cmp::Reverse(series.points.len()));
    series
}
