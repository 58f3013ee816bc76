//! How numbers and names are written.

/// The text on one line, without the characters that XML forbids.
pub(crate) fn printable(text: &str) -> String {
    text.replace(
        |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

/// The text, cut to `length` characters.
pub(crate) fn shortened(text: &str, length: usize) -> String {
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A fraction in percent, without the sign.
pub(crate) fn percent(fraction: f64) -> String {
    format!("{:.1}", 100.0 * fraction)
}

/// An accuracy and its standard deviation, in percent.
pub(crate) fn with_spread(mean: f64, std: f64) -> String {
    format!("{:.2} ± {:.2}", 100.0 * mean, 100.0 * std)
}

/// At least `digits` significant digits, and no exponent.
pub(crate) fn significant(value: f64, digits: usize) -> String {
    let leading = if value == 0.0 {
        0.0
    } else {
        value.abs().log10().floor()
    };
    let decimals = (digits as f64 - 1.0 - leading).max(0.0) as usize;
    format!("{value:.decimals$}")
}

/// A count with its thousands apart.
pub(crate) fn count(value: usize) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1000), value % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short() {
        let written = [0.0, 0.012345, 1.0, 123.4, 12345.6].map(|value| significant(value, 3));
        assert_eq!(written, ["0.00", "0.0123", "1.00", "123", "12346"]);
        assert_eq!(
            [999, 1000, 1_002_003].map(count),
            ["999", "1,000", "1,002,003"]
        );
    }
}
