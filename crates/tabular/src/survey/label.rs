//! Checks that the label column holds classes.

use super::infer::FEW;
use super::profile::Profile;
use super::scan::Scan;
use crate::error::{Fault, column_title, quoted};
use crate::format::header::is_label_name;
use crate::format::layout::Layout;
use crate::input::fields::Kind;
use crate::limits::CLASSES;

/// Refuses labels that cannot be trained on. A column that the user `chose` is trusted further.
pub(crate) fn check(
    layout: &Layout,
    scan: &Scan,
    label: Option<usize>,
    chose: bool,
) -> Result<(), Fault> {
    let (spellings, counts) = (scan.classes.spellings(), scan.sample.counts());
    let (classes, rows) = (counts.len(), counts.iter().sum::<usize>());
    let numbers: Vec<_> = spellings
        .iter()
        .map(|s| Kind::of(s.as_bytes()).number())
        .collect();
    let words: Vec<usize> = (0..classes).filter(|&i| numbers[i].is_none()).collect();
    let fractions = numbers.iter().flatten().any(|number| number.fract() != 0.0);
    let singles = counts.iter().filter(|&&count| count == 1).count();
    let scattered = classes > 10 && classes * 2 > rows;
    let measured = (fractions && (classes > 10 || (classes > 4 && singles * 2 > classes)))
        || (words.is_empty() && classes > FEW && singles >= 3);
    let in_column = |fault: Fault| label.into_iter().fold(fault, Fault::column);

    let problem = if scan.classes.too_many() {
        format!("this is not a class: it has more than {CLASSES} different values")
    } else if classes == 1 {
        let only = quoted(&spellings[0]);
        format!("every label is {only}, and training needs at least two classes")
    } else if !chose && (scattered || measured) {
        format!("this does not look like a class: it has {classes} different values in {rows} rows")
    } else if let [word] = words[..]
        && counts[word] == 1
        && classes > 2
        && rows > FEW
    {
        let problem = format!(
            "{} is the only word among numeric labels",
            quoted(&spellings[word])
        );
        return Err(in_column(Fault::new(problem)).line(scan.first_lines[word]));
    } else {
        return Ok(());
    };
    let advice = match label {
        Some(label) => advice(layout, scan, label)?,
        None => String::new(),
    };
    Err(in_column(Fault::new(problem + &advice)))
}

/// What may surprise the user about the classes.
pub(crate) fn notes(scan: &Scan) -> Vec<String> {
    let (spellings, counts) = (scan.classes.spellings(), scan.sample.counts());
    let respelled = scan
        .classes
        .respelled()
        .map(|(cell, class)| format!("the label {} is read as {}", quoted(cell), quoted(class)));
    // In a long file that is often a header or a row of totals.
    let is_long = counts.iter().sum::<usize>() > FEW;
    let lone = (0..counts.len())
        .filter(|&class| is_long && counts[class] == 1)
        .map(|class| {
            let (name, line) = (quoted(&spellings[class]), scan.first_lines[class]);
            format!("the class {name} has only one row, on line {line}")
        });
    respelled.chain(lone).collect()
}

/// Names the columns that are more likely to be the label.
fn advice(layout: &Layout, scan: &Scan, label: usize) -> Result<String, Fault> {
    let everything = vec![true; layout.names.len()];
    let profiles = Profile::of_columns(layout, &scan.sample.rows(), &everything)?;
    let mut likely = Vec::new();
    for (i, (profile, name)) in profiles.iter().zip(&layout.names).enumerate() {
        let distinct = profile.distinct();
        let few = distinct <= FEW || (!profile.words.is_empty() && distinct <= 5 * FEW);
        if i != label && distinct >= 2 && few && distinct * 2 <= profile.present() {
            likely.push((!is_label_name(name), profile.words.is_empty(), distinct, i));
        }
    }
    likely.sort_unstable();
    let title = |&(_, _, distinct, i): &(bool, bool, usize, usize)| {
        format!(
            "{} with {distinct} values",
            column_title(i, &layout.names[i])
        )
    };
    let titles: Vec<String> = likely.iter().take(4).map(title).collect();
    let mut advice = String::from(". Choose the label with --label");
    if !titles.is_empty() {
        advice += &format!("; likely: {}", titles.join(", "));
    }
    Ok(advice)
}
