//! Figures as data, drawn to SVG by plotters in one style.

mod axis;
mod critical;

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub(crate) use axis::Axis;
pub(crate) use critical::CriticalDifference;

use crate::text::printable;

pub(crate) type Point = (f64, f64);
pub(crate) type Colour = RGBColor;
type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// Plotters rounds to whole units, so a figure is drawn this many times larger than it is shown.
const ZOOM: u32 = 2;
const LEGEND_LINE: u32 = 56;
/// About the width of a character of a label.
const CHARACTER: u32 = 16;

pub(crate) const INK: Colour = RGBColor(0x1f, 0x29, 0x37);
pub(crate) const GREY: Colour = RGBColor(0x6b, 0x72, 0x80);

/// Colours that stay apart under the common kinds of colour blindness, then hues around the wheel.
pub(crate) fn colour(index: usize) -> Colour {
    const FIRST: [Colour; 6] = [
        RGBColor(0x00, 0x72, 0xb2),
        RGBColor(0xd5, 0x5e, 0x00),
        RGBColor(0x00, 0x9e, 0x73),
        RGBColor(0xcc, 0x79, 0xa7),
        RGBColor(0xe6, 0x9f, 0x00),
        RGBColor(0x56, 0xb4, 0xe9),
    ];
    FIRST.get(index).copied().unwrap_or_else(|| {
        let lightness = [0.3, 0.45, 0.58][index % 3];
        let (red, green, blue) = HSLColor((index as f64 * 0.618).fract(), 0.6, lightness).rgb();
        RGBColor(red, green, blue)
    })
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    /// Dots of this radius.
    Dots(u32),
    Rings,
    Line,
    Dashes,
    LineAndDots,
    /// Pale rectangles, each given by its top left and bottom right corners.
    Blocks,
}

#[derive(Clone, Debug)]
pub(crate) struct Series {
    pub mark: Mark,
    pub colour: Colour,
    pub points: Vec<Point>,
}

impl Series {
    pub fn new(mark: Mark, colour: Colour, points: impl IntoIterator<Item = Point>) -> Self {
        Self {
            mark,
            colour,
            points: points.into_iter().collect(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Panel {
    pub title: String,
    pub subtitle: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

/// One entry of a legend.
pub(crate) type Key = (Mark, Colour, String);

/// A grid of panels above one legend.
pub(crate) struct Figure {
    pub panels: Vec<Panel>,
    pub columns: usize,
    /// The width and height of a panel as shown.
    pub panel_size: (u32, u32),
    pub legend: Vec<Key>,
}

impl Figure {
    pub fn svg(&self) -> String {
        let rows = self.panels.len().div_ceil(self.columns);
        let width = ZOOM * self.panel_size.0 * self.columns as u32;
        let panels_height = ZOOM * self.panel_size.1 * rows as u32;
        let (places, legend_height) = self.legend_places(width);
        let height = panels_height + legend_height;

        let mut svg = String::new();
        let draw = |root: Area| -> Drawn {
            root.fill(&WHITE)?;
            let (panels, legend) = root.split_vertically(panels_height);
            let areas = panels.split_evenly((rows, self.columns));
            for (panel, area) in self.panels.iter().zip(&areas) {
                panel.draw(area)?;
            }
            for ((mark, colour, label), (x, y)) in self.legend.iter().zip(places) {
                let sample: &[_] = match mark {
                    Mark::Dots(_) | Mark::Rings => &[(x + 30, y)],
                    Mark::Blocks => &[(x + 12, y - 12), (x + 44, y + 12)],
                    _ => &[(x, y), (x + 44, y)],
                };
                draw_marks(&legend, *mark, *colour, sample)?;
                legend.draw_text(&printable(label), &font(37, INK), (x + 58, y))?;
            }
            root.present()
        };
        draw(SVGBackend::with_string(&mut svg, (width, height)).into_drawing_area())
            .expect("drawing to a string cannot fail");
        let size = |zoom| format!(r#"width="{}" height="{}""#, width / zoom, height / zoom);
        svg.replacen(&size(1), &size(ZOOM), 1)
    }

    /// Where each key starts, on centred lines, and the height of them all.
    fn legend_places(&self, width: u32) -> (Vec<(i32, i32)>, u32) {
        let mut lines: Vec<Vec<u32>> = Vec::new();
        for (_, _, label) in &self.legend {
            let length = 100 + CHARACTER * label.chars().count() as u32;
            match lines.last_mut() {
                Some(line) if line.iter().sum::<u32>() + length <= width => line.push(length),
                _ => lines.push(vec![length]),
            }
        }
        let mut places = Vec::new();
        for (line, number) in lines.iter().zip(0..) {
            let mut x = width.saturating_sub(line.iter().sum()) / 2 + 20;
            for length in line {
                places.push((x as i32, (number * LEGEND_LINE + LEGEND_LINE / 2) as i32));
                x += length;
            }
        }
        (places, lines.len() as u32 * LEGEND_LINE + 16)
    }
}

impl Panel {
    fn draw(&self, area: &Area) -> Drawn {
        let room_for = |title: &str| if title.is_empty() { 0 } else { 46 };
        let labels = CHARACTER * self.y.label_length().max(4) as u32;
        let left = room_for(&self.y.title) + labels + 24;
        let mut chart = ChartBuilder::on(area)
            .margin(16)
            .margin_right(36)
            .margin_top(76 + room_for(&self.subtitle))
            .x_label_area_size(48 + room_for(&self.x.title))
            .y_label_area_size(left)
            .build_cartesian_2d(self.x.clone(), self.y.clone())?;
        chart
            .configure_mesh()
            .bold_line_style(RGBColor(0xe8, 0xea, 0xee).stroke_width(2))
            .axis_style(GREY.stroke_width(2))
            .set_all_tick_mark_size(7)
            .label_style(font(34, GREY))
            .axis_desc_style(font(37, INK))
            .x_desc(printable(&self.x.title))
            .y_desc(printable(&self.y.title))
            .draw()?;

        let heading = font(44, INK).font.style(FontStyle::Bold).color(&INK);
        let (heading, start) = (heading.pos(ANCHOR), left as i32 + 16);
        area.draw_text(&printable(&self.title), &heading, (start, 40))?;
        area.draw_text(&printable(&self.subtitle), &font(36, GREY), (start, 86))?;

        let (origin_x, origin_y) = area.get_base_pixel();
        for series in &self.series {
            let pixels = series.points.iter().map(|point| chart.backend_coord(point));
            let pixels: Vec<_> = pixels.map(|(x, y)| (x - origin_x, y - origin_y)).collect();
            draw_marks(area, series.mark, series.colour, &pixels)?;
        }
        Ok(())
    }
}

const ANCHOR: Pos = Pos {
    h_pos: HPos::Left,
    v_pos: VPos::Center,
};

fn font(size: u32, colour: Colour) -> TextStyle<'static> {
    let family = "Inter, Helvetica, Arial, sans-serif";
    (family, size).into_font().color(&colour).pos(ANCHOR)
}

fn draw_marks(area: &Area, mark: Mark, colour: Colour, pixels: &[(i32, i32)]) -> Drawn {
    let circles = |radius: u32, style: ShapeStyle| {
        let mut circles = pixels
            .iter()
            .map(|&centre| Circle::new(centre, radius, style));
        circles.try_for_each(|circle| area.draw(&circle))
    };
    match mark {
        Mark::Dots(radius) => circles(radius, colour.mix(0.8).filled()),
        Mark::Rings => circles(12, colour.stroke_width(3)),
        Mark::Line => area.draw(&PathElement::new(pixels, colour.stroke_width(5))),
        Mark::Dashes => {
            let style = colour.stroke_width(4);
            area.draw(&DashedPathElement::new(pixels.to_vec(), 14, 10, style))
        }
        Mark::LineAndDots => {
            draw_marks(area, Mark::Line, colour, pixels)?;
            circles(8, colour.filled())
        }
        // Opaque and overlapping, or seams would show between them.
        Mark::Blocks => pixels.as_chunks::<2>().0.iter().try_for_each(|corners| {
            let pale = |channel: u8| 255 - (255 - channel) / 7;
            let fill = RGBColor(pale(colour.0), pale(colour.1), pale(colour.2)).filled();
            let (right, bottom) = corners[1];
            area.draw(&Rectangle::new([corners[0], (right + 2, bottom + 2)], fill))
        }),
    }
}
