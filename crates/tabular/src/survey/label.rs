//! Checks that the label column holds classes.

use twinsvm::schema::{Mark, Schema, Shape, is_gap, is_missing};

use super::columns::profiles;
use super::scan::Scan;
use crate::error::{Fault, column_title, quoted};
use crate::format::header::is_label_name;
use crate::format::layout::{Declared, Layout, Want};
use crate::format::strays::TOTALS;
use crate::infer::choices::Choices;
use crate::infer::facts::FEW;
use crate::limits::CLASSES;
use crate::read::classes::{Classes, IsGap, missing_label};

/// For the first pass. Words like `None` and `-` count as classes until all the others are known.
pub(super) fn classes<'a>(
    layout: &'a Layout,
    label: Option<usize>,
    choices: &'a Choices,
) -> Classes<'a> {
    let is_gap: IsGap = match &choices.roles {
        Some(schema) => Box::new(|text| schema.lacks_label(text)),
        None if label.is_some_and(|i| choices.labels_are_text(&layout.names, i)) => {
            Box::new(|_| false)
        }
        None if choices.unlabelled => Box::new(|text| is_missing(text) || text == "."),
        None => Box::new(|text| {
            (is_missing(text) && text != "None") || text.eq_ignore_ascii_case("nan")
        }),
    };
    Classes::new(
        layout,
        label,
        choices.roles.as_ref().map_or(&[], Schema::spellings),
        is_gap,
    )
}

/// The class that is really a row of totals: one row that says so, or whose label sums the others.
fn totals(scan: &Scan, numbers: &[Option<f64>]) -> Option<usize> {
    let counts = scan.sample.counts();
    let sum: f64 = numbers
        .iter()
        .zip(&counts)
        .map(|(number, &count)| number.unwrap_or(0.0) * count as f64)
        .sum();
    let last = counts.len() - 1;
    let sums = counts.iter().sum::<usize>() > FEW
        && numbers[last].is_some_and(|own| own.abs() > 2.0 && 2.0 * own == sum);
    (0..counts.len())
        .find(|&i| counts[i] == 1 && counts.len() > 2 && (scan.totals[i] || (i == last && sums)))
}

/// Refuses labels that cannot be trained on. A column that the user chose is trusted further.
pub(crate) fn check(
    layout: &Layout,
    scan: &Scan,
    label: Option<usize>,
    choices: &Choices,
) -> Result<(), Fault> {
    let (spellings, counts) = (scan.classes.spellings(), scan.sample.counts());
    let (classes, rows) = (counts.len(), counts.iter().sum::<usize>());
    let numbers: Vec<_> = spellings.iter().map(|s| Shape::of(s).number()).collect();
    let words: Vec<usize> = (0..classes).filter(|&i| numbers[i].is_none()).collect();
    let fractions = numbers.iter().flatten().any(|number| number.fract() != 0.0);
    let singles = counts.iter().filter(|&&count| count == 1).count();
    let scattered = classes > 10 && classes * 2 > rows;
    let measured = (fractions && (classes > 10 || (classes > 4 && singles * 2 > classes)))
        || (words.is_empty() && classes > FEW && singles >= 3);
    let in_column = |fault: Fault| label.into_iter().fold(fault, Fault::column);

    let declared = label.is_some_and(|i| matches!(layout.declared[i], Declared::Nominal(_)));
    let chose = declared || choices.label.is_some();
    if let Some(class) = totals(scan, &numbers) {
        return Err(Fault::new(TOTALS).line(scan.first_lines[class]));
    }

    let mut problem = if scan.classes.too_many() {
        format!("this is not a class: it has more than {CLASSES} different values")
    } else if classes == 1 {
        let only = quoted(&spellings[0]);
        format!("every label is {only}, and training needs at least two classes")
    } else if !chose && (scattered || measured) {
        format!("this does not look like a class: it has {classes} different values in {rows} rows")
    } else if let [word] = words[..]
        && !is_gap(&spellings[word])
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
    if words.is_empty() && classes > 1 {
        problem += ". twinsvm classifies, and does not do regression";
    }
    let advice = match label {
        Some(label) => advice(layout, scan, label)?,
        None => String::new(),
    };
    Err(in_column(Fault::new(problem + &advice)))
}

/// Refuses a class like `None` or `-` beside two others, unless the file or the user names it.
pub(super) fn check_gaps(
    layout: &Layout,
    scan: &Scan,
    label: usize,
    choices: &Choices,
) -> Result<(), Fault> {
    let spellings = scan.classes.spellings();
    let named = matches!(layout.declared[label], Declared::Nominal(_))
        || choices.labels_are_text(&layout.names, label);
    let is_sign = |text: &str| text == "-" && spellings.iter().any(|other| other == "+");
    match spellings
        .iter()
        .position(|text| is_gap(text) && !is_sign(text))
    {
        Some(gap) if spellings.len() > 2 && !named => Err(missing_label(spellings[gap].as_bytes())
            .column(label)
            .line(scan.first_lines[gap])),
        _ => Ok(()),
    }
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
    let everything = vec![Want::Number(Some(Mark::Point)); layout.names.len()];
    let profiles = profiles(layout, &scan.sample, &everything)?;
    let mut likely = Vec::new();
    for (i, (profile, name)) in profiles.iter().zip(&layout.names).enumerate() {
        let (distinct, numeric) = (profile.distinct(), profile.words().next().is_none());
        let few = distinct <= FEW || (!numeric && distinct <= 5 * FEW);
        if i != label && distinct >= 2 && few && distinct * 2 <= profile.present() {
            likely.push((!is_label_name(name), numeric, distinct, i));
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
