//! Demšar's critical-difference diagram: methods on an axis of mean rank.

use maud::{Html, html};

use crate::text::{printable, shortened};

const INK: &str = "#1f2937";
const ACCENT: &str = "#0072b2";
const AXIS_LENGTH: f64 = 440.0;
/// The heights of the critical difference's bar and of the axis.
const BAR: f64 = 70.0;
const AXIS: f64 = 112.0;
const GROUP_SPACING: f64 = 10.0;
const NAME_SPACING: f64 = 26.0;
/// About the width of a wide letter.
const CHARACTER: f64 = 10.5;
const LONGEST_NAME: usize = 40;

pub(crate) struct CriticalDifference {
    pub title: String,
    /// The name and mean rank of two methods or more.
    pub ranks: Vec<(String, f64)>,
    pub difference: f64,
    /// Whether the test over all methods found a difference.
    pub differ: bool,
}

impl CriticalDifference {
    /// The lowest and highest rank of each longest run of methods that cannot be told apart.
    fn groups(&self, sorted: &[f64]) -> Vec<(f64, f64)> {
        let reach = if self.differ {
            self.difference
        } else {
            f64::INFINITY
        };
        let (mut groups, mut covered) = (Vec::new(), 0);
        for (first, &low) in sorted.iter().enumerate() {
            let last = sorted.partition_point(|&rank| rank - low <= reach) - 1;
            if last > first.max(covered) {
                groups.push((low, sorted[last]));
                covered = last;
            }
        }
        groups
    }

    pub fn svg(&self) -> String {
        let shown =
            |(name, rank): &(String, f64)| (shortened(&printable(name), LONGEST_NAME), *rank);
        let mut methods: Vec<(String, f64)> = self.ranks.iter().map(shown).collect();
        methods.sort_by(|a, b| a.1.total_cmp(&b.1));
        let groups = self.groups(&methods.iter().map(|method| method.1).collect::<Vec<_>>());
        let count = methods.len();
        let on_left = count.div_ceil(2);

        let widest = methods
            .iter()
            .map(|(name, _)| text_width(name))
            .fold(0.0, f64::max);
        let margin = (widest + 80.0)
            .max((text_width(&self.title) - AXIS_LENGTH) / 2.0)
            .round();
        let x = |rank: f64| (margin + (rank - 1.0) / (count - 1) as f64 * AXIS_LENGTH).round();
        let first_name = AXIS + 30.0 + GROUP_SPACING * groups.len() as f64;
        let (width, height) = (
            AXIS_LENGTH + 2.0 * margin,
            first_name + NAME_SPACING * on_left as f64,
        );
        let (start, end) = (x(1.0), x(count as f64));
        // With few data sets no two ranks can be as far apart as the critical difference.
        let fits = self.difference <= (count - 1) as f64;
        let bar_end = x(1.0 + self.difference).min(end);
        let mut bar_label = format!("Critical difference: {:.2}", self.difference);
        if !fits {
            bar_label += ", longer than the axis";
        }
        if !self.differ {
            bar_label += ". No difference was found overall.";
        }
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
                viewBox={ "0 0 " (width) " " (height) } role="img"
                font-family="Inter, Helvetica, Arial, sans-serif" font-size="15" fill=(INK) {
                title { (self.title) }
                rect width=(width) height=(height) fill="#fff" {}
                text x=(width / 2.0) y="26" text-anchor="middle" font-size="18" font-weight="bold" { (self.title) }
                text x=(start) y=(BAR - 10.0) font-size="13" { (bar_label) }
                (line(&[(start, BAR - 4.0), (start, BAR + 4.0), (start, BAR), (bar_end, BAR)]))
                @if fits { (line(&[(bar_end, BAR - 4.0), (bar_end, BAR + 4.0)])) }
                (line(&[(start, AXIS), (end, AXIS)]))
                @for rank in (1..=count).step_by(count.div_ceil(20)) {
                    @let tick = x(rank as f64);
                    (line(&[(tick, AXIS - 6.0), (tick, AXIS)]))
                    text x=(tick) y=(AXIS - 12.0) text-anchor="middle" { (rank) }
                }
                @for (place, (name, rank)) in methods.iter().enumerate() {
                    @let (level, edge, outwards, anchors) = if place < on_left {
                        (place, start - 48.0, -1.0, ["end", "start"])
                    } else {
                        (count - 1 - place, end + 48.0, 1.0, ["start", "end"])
                    };
                    @let y = first_name + NAME_SPACING * level as f64;
                    (line(&[(x(*rank), AXIS), (x(*rank), y), (edge, y)]))
                    text x=(edge + 8.0 * outwards) y=(y + 5.0) text-anchor=(anchors[0]) { (name) }
                    text x=(edge - 2.0 * outwards) y=(y - 5.0) text-anchor=(anchors[1]) font-size="13" { (format!("{rank:.2}")) }
                }
                @for (level, &(low, high)) in groups.iter().enumerate() {
                    @let y = AXIS + 14.0 + GROUP_SPACING * level as f64;
                    line x1=(x(low) - 4.0) x2=(x(high) + 4.0) y1=(y) y2=(y) stroke=(ACCENT) stroke-width="5" stroke-linecap="round" {}
                }
            }
        };
        svg.into_string() + "\n"
    }
}

fn line(points: &[(f64, f64)]) -> Html {
    let points: Vec<String> = points.iter().map(|(x, y)| format!("{x},{y}")).collect();
    html! { polyline points=(points.join(" ")) fill="none" stroke=(INK) stroke-width="1.3" {} }
}

/// Scripts beyond ASCII may be as wide as they are high.
fn text_width(text: &str) -> f64 {
    let width = |character: char| if character.is_ascii() { 1.0 } else { 1.5 };
    CHARACTER * text.chars().map(width).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_longest_runs_are_joined_and_all_are_without_a_rejection() {
        let groups = |differ| {
            let diagram = CriticalDifference {
                title: String::new(),
                ranks: Vec::new(),
                difference: 1.0,
                differ,
            };
            diagram.groups(&[1.0, 1.5, 2.0, 2.75, 4.5, 6.0, 6.0])
        };
        assert_eq!(groups(true), [(1.0, 2.0), (2.0, 2.75), (6.0, 6.0)]);
        assert_eq!(groups(false), [(1.0, 6.0)]);
    }
}
