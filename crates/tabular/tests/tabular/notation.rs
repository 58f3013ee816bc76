//! Numbers, dates and gaps as people write them.

use twinsvm::schema::{Conventions, DateOrder, Extra, Mark};

use super::*;

/// A table of these cells and a label.
fn column(separator: char, cells: &[&str]) -> String {
    table(&format!("x{separator}y"), cells.len(), |i| {
        format!("\"{}\"{separator}{}", cells[i], ["p", "q"][i % 2])
    })
}

fn values(text: impl AsRef<[u8]>) -> Vec<f64> {
    train(text).unwrap().1.values().to_vec()
}

fn train_given(text: &str, conventions: Conventions) -> (Schema, Vec<f64>) {
    let opening = Opening {
        conventions,
        ..Opening::default()
    };
    let mut table = open(text, &opening).unwrap();
    let schema = table.survey(&Choices::default()).unwrap().schema;
    let (all, _) = table.load(&schema, Labels::Required).unwrap();
    (schema, all.values().to_vec())
}

#[test]
fn dressed_numbers_are_numbers() {
    for cells in [
        ["1,200", "-0.61", "1,234,567.5"],
        ["1.200", "-0,61", "1.234.567,5"],
        ["1 200", "−0,61", "1\u{a0}234\u{a0}567,5"],
        ["1'200", "0.61-", "1’234’567.5"],
        ["$1,200.00 ", "($0.61)", "$12,34,567.50"],
        ["1.200 €", "-0,61 €", "1.234.567,50 €"],
        ["EUR 1200", "EUR -.61", "EUR 1.2345675e6"],
        ["120000%", "-61 %", "123456750%"],
    ] {
        for separator in [',', ';', '\t'] {
            assert_eq!(
                values(column(separator, &cells)),
                [1200.0, -0.61, 1234567.5],
                "{cells:?}"
            );
        }
    }
    assert_eq!(values(column(',', &["64,696", "5,097"])), [64696.0, 5097.0]);
    assert_eq!(
        values("a,b,y\n\"1,5\",2.5,p\n\"1,250\",1.250,q\n"),
        [1.5, 2.5, 1.25, 1.25]
    );
}

#[test]
fn two_readings_are_named_and_an_option_settles_them_for_later_files() {
    let text = column(';', &["750", "1.200"]);
    assert_refused(
        train(&text),
        &["line 3, column 1", "1.2 or", "1200", "--decimal"],
    );
    assert_refused(
        train(column(',', &["1,5", "2.5", "1.200"])),
        &["line 4", "ambiguous"],
    );
    for (mark, value) in [(Mark::Comma, 1200.0), (Mark::Point, 1.2)] {
        let (schema, values) = train_given(
            &text,
            Conventions {
                decimal: Some(mark),
                dates: None,
            },
        );
        assert_eq!(values, [750.0, value]);
        assert_eq!(
            apply(&schema, "x;y\n1.200;p\n5;p\n").unwrap().0.values(),
            [value, 5.0]
        );
    }
    assert_refused(train(column(',', &["$5", "€6"])), &["line 2", "unit"]);
    let percent = train(column(',', &["5%", "60%"])).unwrap().0.schema;
    assert_refused(apply(&percent, "x\n60\n"), &["line 2", "%"]);
}

#[test]
fn a_late_cell_decides_as_an_early_one_would() {
    let file = |odd: &[(usize, &str)]| {
        table("x;y", 70_000, |i| {
            let cell = odd.iter().find(|(row, _)| *row == i);
            format!("{};{}", cell.map_or("750", |(_, cell)| cell), i % 2)
        })
    };
    assert_refused(
        train(file(&[(69_000, "1.200")])),
        &["line 69002", "ambiguous"],
    );
    assert_eq!(values(file(&[(1, "1.200"), (69_000, "0,5")]))[1], 1200.0);
    assert_eq!(values(file(&[(1, "1.200"), (69_000, "0.5")]))[1], 1.2);
}

#[test]
fn every_spelling_of_a_gap_is_missing_among_numbers_and_labels() {
    for gap in ["NaN", "nan", "None", ".", "-", "\\N", "#DIV/0!"] {
        assert_eq!(
            values(format!("x,y\n1,p\n{gap},q\n3,q\n")),
            [1.0, 2.0, 3.0],
            "{gap}"
        );
        assert_refused(
            train(format!("x,y\n1,p\n2,q\n3,{gap}\n")),
            &["line 4", "label is missing"],
        );
    }
    for labels in [
        ["+", "-", "-"],
        ["+", "-", "0"],
        ["hard", "soft", "none"],
        ["None", "Mild", "None"],
    ] {
        let (survey, all) = train(table("x,y", 3, |i| format!("{i}.5,{}", labels[i]))).unwrap();
        assert_eq!(
            all.labels()
                .map(|label| survey.schema.spell(label))
                .collect::<Vec<_>>(),
            labels
        );
    }
    let choices = Choices {
        text: vec!["y".into()],
        ..Choices::default()
    };
    let (_, all) = train_with("x,y\n1,NA\n2,None\n3,EU\n", &choices).unwrap();
    assert_eq!(
        all.labels().map(ToString::to_string).collect::<Vec<_>>(),
        ["NA", "None", "EU"]
    );
}

#[test]
fn a_number_has_an_indicator_for_missing_only_where_that_tells_the_class() {
    let file = |gap: fn(usize) -> bool| {
        table("x,y", 120, |i| {
            format!("{},{}", if gap(i) { "NA" } else { "2.5" }, i % 2)
        })
    };
    assert_eq!(
        values(file(|i| i % 4 == 1))[..6],
        [2.5, 0.0, 2.5, 1.0, 2.5, 0.0]
    );
    assert_eq!(values(file(|i| i % 3 == 1)), [2.5; 120]);
}

#[test]
fn true_and_false_are_one_and_zero() {
    for words in [["True", "False"], ["TRUE", "FALSE"], ["yes", "no"]] {
        let (survey, all) = train(column(',', &words)).unwrap();
        for later in ["x\n1\n0\n", "x\ntrue\nfalse\n"] {
            assert_eq!(
                apply(&survey.schema, later).unwrap().0.values(),
                all.values()
            );
        }
    }
}

#[test]
fn dates_are_days_since_1970() {
    // 2024-01-31 is 54 years and 13 leap days after 1970-01-01, and then 30 days.
    let day = f64::from(54 * 365 + 13 + 30);
    for cells in [
        ["2024-01-31", "2024-02-01"],
        ["2024/1/31", "2024/2/1"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/24", "02-01-24"],
        ["31.01.2024", "01.02.2024"],
        ["31 Jan 2024", "February 1, 2024"],
        ["31-Jan-24", "Feb 2024"],
        ["2024-01-31T00:00:00Z", "2024-02-01 02:00:00.000+02:00"],
        ["1/31/2024 12:00 AM", "2/1/2024 0:00"],
    ] {
        assert_eq!(values(column(',', &cells)), [day, day + 1.0], "{cells:?}");
    }
    assert_eq!(values(column(',', &["6:00", "6:00:00 PM"])), [0.25, 0.75]);
    assert_eq!(
        train(column(',', &["1.2.3", "1.2.10"]))
            .unwrap()
            .0
            .schema
            .width(),
        2
    );

    let text = column(',', &["01/02/2024", "02/02/2024"]);
    assert_refused(
        train(&text),
        &["line 2", "2024-02-01 or 2024-01-02", "--dates"],
    );
    let (schema, values) = train_given(
        &text,
        Conventions {
            decimal: None,
            dates: Some(DateOrder::Day),
        },
    );
    assert_eq!(values, [day + 1.0, day + 2.0]);
    for later in ["x\n03/02/2024\n", "x\n2024-02-03\n"] {
        assert_eq!(apply(&schema, later).unwrap().0.values(), [day + 3.0]);
    }
    assert_refused(apply(&schema, "x\n45325\n"), &["not a date"]);
}

#[test]
fn a_date_gives_the_cycles_that_tell_the_class() {
    let extras = |class: fn(usize, usize) -> bool| {
        let text = table("at,y", 672, |i| {
            let (day, hour) = (i / 24, i % 24);
            format!("2024-01-{:02} {hour:02}:30,{}", day + 1, class(day, hour))
        });
        let (survey, all) = train(text).unwrap();
        (survey.schema.columns()[0].extras.clone(), all)
    };
    let (weekend, all) = extras(|day, _| day % 7 >= 5);
    assert_eq!(weekend, [Extra::Weekday]);
    assert_eq!(all.values()[1..8], [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(extras(|_, hour| hour < 6).0, [Extra::Hour]);
    assert_eq!(extras(|day, _| day < 14).0, []);
    assert_eq!(extras(|day, _| day < 4).0, []);
}
