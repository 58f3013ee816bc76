//! The ways to write that a value is missing, or that it is true or false.

/// Whether `text` says that a value is missing, in a column of any kind.
///
/// These include all that pandas reads as missing, so a frame and its file agree.
pub fn is_missing(text: &str) -> bool {
    is_missing_in_version_1(text)
        || matches!(
            text,
            "NaN" | "nan" | "NAN" | "-NaN" | "-nan" | "None" | "NaT" | "\\N" | "#NA" | "#N/A N/A"
        )
        || matches!(text, "1.#IND" | "-1.#IND" | "1.#QNAN" | "-1.#QNAN")
}

/// Whether `text` says so where a number, a date or a label should stand. Among categories, a
/// dash may be one of them.
pub fn is_gap(text: &str) -> bool {
    is_missing(text)
        || matches!(text, "." | ".." | "-" | "--" | "–" | "—" | "N.A." | "n.a.")
        || matches!(text, "#DIV/0!" | "#VALUE!" | "#NUM!" | "#REF!" | "#NULL!")
}

pub(super) fn is_missing_in_version_1(text: &str) -> bool {
    matches!(
        text,
        "" | "?" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "<null>" | "NULL" | "null"
    )
}

/// `True` and `False`, as pandas, R and polars write them.
pub(super) fn boolean(text: &str) -> Option<bool> {
    match text {
        "True" | "TRUE" | "true" => Some(true),
        "False" | "FALSE" | "false" => Some(false),
        _ => None,
    }
}

/// Which of two words, such as `no` and `yes`, means the same as `text`, such as `1`.
pub(super) fn same_answer(words: &[String], text: &str) -> Option<usize> {
    let answer = |word: &str| match word.to_ascii_lowercase().as_str() {
        "1" | "1.0" | "true" | "t" | "yes" | "y" => Some(true),
        "0" | "0.0" | "false" | "f" | "no" | "n" => Some(false),
        _ => None,
    };
    let [first, second] = words else { return None };
    let (first, second, given) = (answer(first)?, answer(second)?, answer(text)?);
    (first != second).then_some(usize::from(given == second))
}
