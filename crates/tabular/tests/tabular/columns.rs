//! What becomes of each kind of column.

use twinsvm::schema::Role;

use super::*;

/// A table whose first column is `cell`.
fn with_column(name: &str, cell: impl Fn(usize) -> String) -> String {
    let header = if name.is_empty() {
        String::new()
    } else {
        format!("{name},x,y")
    };
    table(&header, 120, |i| {
        format!("{},{},{}", cell(i), noise(i), i % 2)
    })
}

fn role(name: &str, cell: impl Fn(usize) -> String) -> Role {
    let (survey, _) = train(with_column(name, cell)).unwrap();
    survey.schema.columns()[0].role.clone()
}

#[test]
fn a_missing_number_gets_the_mean_and_a_missing_word_is_a_category() {
    let text = "n,t,y\n1,red,a\n?,,b\n5,blue,a\n<null>,NA,b\n,Red,a\n3,red,b\n3,None,a\n";
    let (survey, all) = train(text).unwrap();
    let rows: Vec<_> = all.values().chunks(4).collect();
    assert_eq!(rows[2], [5.0, 1.0, 0.0, 0.0]);
    assert_eq!([rows[1], rows[3], rows[6]], [[3.0, 0.0, 0.0, 1.0]; 3]);
    assert_eq!([rows[4], rows[5]], [[3.0, 0.0, 1.0, 0.0]; 2]);
    assert!(survey.notes[0].contains("\"Red\" is read as \"red\""));
    assert_eq!(apply(&survey.schema, text).unwrap().1.filled, [3, 0, 0]);
}

#[test]
fn ids_are_left_out_and_their_lookalikes_are_not() {
    let serial = |i: usize| (100_000 + i * 7919 % 9973).to_string();
    assert_eq!(role("\"\"", |i| i.to_string()), Role::Ignored);
    assert_eq!(role("", |i| (i * 7 % 120 + 1).to_string()), Role::Ignored);
    assert_eq!(role("", serial), Role::Ignored);
    assert_eq!(role("PassengerId", serial), Role::Ignored);
    assert_eq!(role("name", |i| format!("person {i}")), Role::Ignored);
    assert_eq!(role("class_id", |i| (i % 2 + 5).to_string()), Role::Ignored);
    assert_eq!(role("blank", |_| String::new()), Role::Ignored);

    assert_eq!(role("price", serial).width(), 1);
    assert_eq!(role("ACID", serial).width(), 1);
    assert_eq!(
        role("", |i| (100_000 + i + i % 2 * 500).to_string()).width(),
        1
    );
    assert_eq!(role("year", |i| (1900 + i).to_string()).width(), 1);
    assert_eq!(role("shop_id", |i| (i % 3).to_string()).width(), 1);
}

#[test]
fn codes_with_words_are_text_but_measurements_with_words_are_refused() {
    assert_eq!(
        role("doors", |i| ["2", "4", "5more"][i % 3].into()).width(),
        3
    );
    let stray = with_column("n", |i| {
        if i == 70 {
            "x".into()
        } else {
            (i % 3).to_string()
        }
    });
    assert_refused(train(&stray), &["line 72, column 1 (n)", "--text"]);
    let unknown = |i: usize| {
        if i % 3 < 2 {
            "unknown".into()
        } else {
            noise(i).to_string()
        }
    };
    assert_refused(train(with_column("n", unknown)), &["line 2", "unknown"]);
    assert_refused(train(with_column("n", |i| format!("{i} kg"))), &["units"]);

    let choices = Choices {
        text: vec!["n".into()],
        ..Choices::default()
    };
    assert_eq!(train_with(stray, &choices).unwrap().0.schema.width(), 5);
}

#[test]
fn a_last_column_that_is_no_class_is_refused_with_advice() {
    let text = table("kind,x,w", 60, |i| {
        format!("{},{},{}", ["p", "q"][i % 2], i % 30, noise(i))
    });
    assert_refused(
        train(&text),
        &["column 3 (w)", "--label", "column 1 (kind)", "regression"],
    );
    for (label, ignore) in [("kind", "x"), ("1", "2-2"), ("KIND", "2")] {
        let choices = Choices {
            label: Some(label.into()),
            ignore: vec![ignore.into()],
            ..Choices::default()
        };
        let (survey, all) = train_with(&text, &choices).unwrap();
        assert_eq!(survey.classes, [("p".into(), 30), ("q".into(), 30)]);
        assert_eq!(all.values()[..2], [noise(0), noise(1)]);
    }
    let choices = Choices {
        label: Some("4".into()),
        ..Choices::default()
    };
    assert_refused(train_with(&text, &choices), &["no column \"4\"", "1 to 3"]);
}

#[test]
fn spellings_of_a_label_are_one_class() {
    let (survey, _) = train("1,+1\n2,-1\n3,1.0\n").unwrap();
    assert_eq!(survey.classes, [((-1).into(), 1), (1.into(), 2)]);
    assert_eq!(survey.schema.spell(&1.into()), "+1");
    let (survey, _) = train("1,Yes\n2,a\n3,YES.\n4,A\n").unwrap();
    assert_eq!(
        survey.classes,
        [("A".into(), 1), ("Yes".into(), 2), ("a".into(), 1)]
    );
}

#[test]
fn unselected_rows_leave_no_trace_in_the_schema() {
    let text = "n,t,y\n1,p,a\n3,q,b\n1000,secret,a\n?,q,b\n";
    let mut table = open(text, &Opening::default()).unwrap();
    let roles = Some(table.survey(&Choices::default()).unwrap().schema);
    table.select_rows(Some(vec![true, true, false, true]));
    let fold = table
        .survey(&Choices {
            roles,
            ..Choices::default()
        })
        .unwrap();
    let (alone, _) = train(text.replace("1000,secret,a\n", "")).unwrap();
    assert_eq!((fold.schema, fold.sample), (alone.schema, alone.sample));
}

#[test]
fn a_marker_for_missing_ages_is_no_category() {
    let age = |i: usize| {
        if i % 20 == 7 {
            "unknown".into()
        } else {
            (20 + i % 16).to_string()
        }
    };
    assert_refused(
        train(table("age,y", 60, |i| format!("{},{}", age(i), i % 2))),
        &["unknown", "line 9"],
    );
}

#[test]
fn joined_and_lone_classes_are_reported() {
    let rows = table("x,y", 30, |i| {
        format!("{},{}", noise(i), ["3.1", "3.10", "3.9"][i % 3])
    });
    let notes = train(rows + "55,30\n").unwrap().0.notes.join("\n");
    assert!(notes.contains(r#""3.10" is read as "3.1""#), "{notes}");
    assert!(
        notes.contains(r#""30" has only one row, on line 32"#),
        "{notes}"
    );
}
