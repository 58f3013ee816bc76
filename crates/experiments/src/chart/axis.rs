//! An axis: its range, scale and labelled ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub title: String,
    pub low: f64,
    pub high: f64,
    logarithmic: bool,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Spans the values with a small margin.
    pub fn linear(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = bounds(values);
        let size = low.abs().max(high.abs());
        let margin = match high - low {
            span if span > 1e-12 * size => 0.05 * span,
            _ if size > 0.0 => 0.05 * size,
            _ => 1.0,
        };
        let (low, high) = (low - margin, high + margin);

        // Ticks are chosen on a range near one, as plotters takes tiny ranges for empty.
        let unit = 10f64.powi((high - low).log10().floor() as i32);
        let offset = (low / unit / 10.0).floor() * 10.0;
        let ticks = RangedCoordf64::from(low / unit - offset..high / unit - offset).key_points(7);
        let step = unit * ticks.get(1).map_or(1.0, |second| second - ticks[0]);
        let decimals = (-(step.log10() + 1e-6).floor()) as i32;
        let label = |value: f64| match decimals {
            _ if value.abs() < step / 2.0 => "0".to_owned(),
            -4..=5 => format!("{value:.*}", decimals.max(0) as usize),
            _ => {
                let digits = value.abs().log10().floor() as i32 + decimals;
                format!("{value:.*e}", digits.max(0) as usize)
            }
        };
        let ticks = ticks.iter().map(|tick| (tick + offset) * unit);
        Self {
            title: title.to_owned(),
            low,
            high,
            logarithmic: false,
            ticks: ticks
                .map(|tick| (tick, label(tick).replace('-', "−")))
                .collect(),
        }
    }

    /// Spans positive values, with ticks at powers of ten and, on a short range, between them.
    #[cfg_attr(not(feature = "paper"), expect(dead_code))]
    pub fn logarithmic(
        title: &str,
        values: impl IntoIterator<Item = f64>,
        label: fn(f64) -> String,
    ) -> Self {
        let (low, high) = bounds(values.into_iter().map(f64::log10));
        let margin = (0.06 * (high - low)).max(0.1);
        let (low, high) = (low - margin, high + margin);
        let multiples: &[f64] = if high - low < 2.3 {
            &[1.0, 2.0, 5.0]
        } else {
            &[1.0]
        };
        let ticks = (low.floor() as i32..=high.ceil() as i32)
            .flat_map(|power| {
                multiples
                    .iter()
                    .map(move |multiple| multiple * 10f64.powi(power))
            })
            .filter(|tick| (low..=high).contains(&tick.log10()));
        Self {
            title: title.to_owned(),
            low: 10f64.powf(low),
            high: 10f64.powf(high),
            logarithmic: true,
            ticks: ticks.map(|tick| (tick, label(tick))).collect(),
        }
    }

    /// The value at this fraction of the way along a linear axis.
    pub fn at(&self, fraction: f64) -> f64 {
        self.low + fraction * (self.high - self.low)
    }

    /// The characters in the longest label.
    pub fn label_length(&self) -> usize {
        let lengths = self.ticks.iter().map(|(_, label)| label.chars().count());
        lengths.fold(0, usize::max)
    }
}

/// The least and greatest finite values, or zeros.
fn bounds(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite
        .map(|value| (value, value))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        .unwrap_or_default()
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        let scaled = |value: f64| if self.logarithmic { value.ln() } else { value };
        let fraction = (scaled(*value) - scaled(self.low)) / (scaled(self.high) - scaled(self.low));
        start + (fraction.clamp(0.0, 1.0) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        match hint.weight().allow_light_points() {
            true => Vec::new(),
            false => self.ticks.iter().map(|(tick, _)| *tick).collect(),
        }
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|(tick, _)| tick == value);
        tick.map(|(_, label)| label.clone()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: [f64; 2]) -> Vec<String> {
        let ticks = Axis::linear("", values).ticks;
        ticks.into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_numbers() {
        assert_eq!(labels([-1.0, 1.0]), ["−1.0", "−0.5", "0", "0.5", "1.0"]);
        assert_eq!(
            labels([0.0, 4e-150]),
            ["0", "1e−150", "2e−150", "3e−150", "4e−150"]
        );
    }

    #[test]
    fn awkward_ranges_have_distinct_labels() {
        for values in [
            [0.0, 0.0],
            [5.0, 5.0],
            [1.7e9, 1.7e9 + 0.01],
            [-1e150, 1e150],
        ] {
            let labels = labels(values);
            assert!(labels.len() >= 2, "{labels:?}");
            assert!(
                labels.windows(2).all(|pair| pair[0] != pair[1]),
                "{labels:?}"
            );
        }
    }
}
