//! ARFF as Weka reads it, KEEL and LIBSVM.

use super::*;

fn arff(attributes: &[&str], rows: &str) -> String {
    let lines: String = attributes
        .iter()
        .map(|a| format!("@attribute {a}\n"))
        .collect();
    format!("@relation r\n{lines}{rows}")
}

fn labels(all: &Batch) -> Vec<String> {
    all.labels().map(ToString::to_string).collect()
}

#[test]
fn weights_come_from_braces_or_from_a_column() {
    let attributes = ["a numeric {0.5}", "y {no yes} {2} % a }"];
    let text = arff(
        &attributes,
        "@data\n1,no,{2}\n2 yes {0.5} % }\n{0 3}, {3}\n{0 4, 1 yes} {4}\n5,no\n",
    );
    let choices = Choices {
        weight: Some("w".into()),
        ..Choices::default()
    };
    let csv = "a,y,w\n1,no,2\n2,yes,0.5\n3,no,3\n4,yes,4\n5,no,1\n";
    let (survey, all) = train_with(csv, &choices).unwrap();
    assert_eq!(all.values(), [1.0, 2.0, 3.0, 4.0, 5.0]);
    assert_eq!((&train(text).unwrap().1, &survey.sample), (&all, &all));

    let fit = |batch: &Batch| {
        let params = twinsvm::Params::default().kernel(twinsvm::Kernel::Linear);
        params
            .fit(&batch.dataset().unwrap())
            .unwrap()
            .scores(all.rows().unwrap())
            .unwrap()
    };
    let copies = "1,no\n".repeat(2) + &"2,yes\n".repeat(3) + "3,no\n";
    let weighted = train_with("a,y,w\n1,no,2\n2,yes,3\n3,no,1\n", &choices)
        .unwrap()
        .1;
    for (a, b) in fit(&weighted).iter().zip(fit(&train(copies).unwrap().1)) {
        assert!((a - b).abs() < 1e-9, "{a} {b}");
    }
    assert_refused(
        train_with(csv.replace("0.5", "-1"), &choices),
        &["line 3, column 3", "weight -1"],
    );
    assert_refused(
        train_with(csv.replace("0.5", ""), &choices),
        &["line 3", "weight is missing"],
    );
}

#[test]
fn declared_values_are_taken_as_declared() {
    let with_labels = |list: &str, rows: &str| {
        train(arff(
            &["a real", &format!("y {list}")],
            &format!("@data\n{rows}"),
        ))
    };
    assert_eq!(
        labels(&with_labels("{EU,NA}", "1,EU\n2,NA\n").unwrap().1),
        ["EU", "NA"]
    );
    assert_eq!(
        labels(&with_labels("{1.1,1.10}", "1,1.1\n2,1.10\n").unwrap().1),
        ["1.1", "1.10"]
    );
    assert_eq!(
        labels(
            &with_labels("{'a\\tb',so so}", "1,'a\\tb'\n2, so so\n")
                .unwrap()
                .1
        ),
        ["a\tb", "so so"]
    );
    assert_refused(
        with_labels("{no,yes}", "1,no\n2,yes\n3,yse\n"),
        &["line 7", "declared"],
    );

    let text = arff(
        &["s string", "q {'?',b}", "y {n,y}"],
        "@data\n10,'?',n\n20,?,y\n",
    );
    assert_eq!(
        train(text).unwrap().1.values(),
        [1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0]
    );
}

#[test]
fn dates_are_read_by_their_declared_pattern() {
    for (pattern, rows) in [
        ("", "1970-01-02T12:00:00,n\n1970-02-01T00:00:00,y\n"),
        (
            "\"dd/MM/yyyy HH:mm\"",
            "'02/01/1970 12:00',n\n'01/02/1970 00:00',y\n",
        ),
        ("\"yyyyMMdd'h'HH\"", "19700102h12,n\n19700201h00,y\n"),
    ] {
        let text = arff(
            &[&format!("d date {pattern}"), "y {n,y}"],
            &format!("@data\n{rows}"),
        );
        assert_eq!(train(text).unwrap().1.values(), [1.5, 31.0], "{pattern}");
    }
}

#[test]
fn keel_outputs_are_what_is_not_an_input_and_never_features() {
    for roles in ["@inputs b", "@outputs a, y", "@inputs b\n@outputs y"] {
        let text = arff(
            &["a real", "y {n,y}", "b real"],
            &format!("{roles}\n@data\n1,n,5\n2,y,6\n"),
        );
        let (_, all) = train(text).unwrap();
        assert_eq!(
            (all.values(), labels(&all)),
            (&[5.0, 6.0][..], vec!["n".into(), "y".into()])
        );
    }
}

#[test]
fn libsvm_forms_that_mean_something_else_are_named() {
    assert_refused(train("1,2 1:1\n2,1 1:2\n"), &["line 1", "multi-label"]);
    let kernel = table("", 3, |i| format!("{} 0:{} 1:1 2:0.5 3:0.2", i % 2, i + 1));
    assert_refused(train(kernel), &["precomputed kernel"]);
    let one = train("7 1:7\n3 1:1\n").unwrap().0.schema;
    assert_eq!(apply(&one, "7\n").unwrap().0.values(), [0.0]);
}

#[test]
fn the_base_for_a_model_of_arrays_is_shown_or_given() {
    let schema = Schema::numeric(3).unwrap();
    assert_eq!(
        apply(&schema, "1 0:4 1:5\n").unwrap().0.values(),
        [4.0, 5.0, 0.0]
    );
    assert_eq!(
        apply(&schema, "1 1:4 3:5\n").unwrap().0.values(),
        [4.0, 0.0, 5.0]
    );
    assert_refused(apply(&schema, "1 1:4 2:5\n"), &["--index-base"]);
    let opening = Opening {
        index_base: Some(0),
        ..Opening::default()
    };
    let (rows, _) = open("1 1:4 2:5\n", &opening)
        .unwrap()
        .load(&schema, Labels::Unused)
        .unwrap();
    assert_eq!(rows.values(), [0.0, 4.0, 5.0]);
}
