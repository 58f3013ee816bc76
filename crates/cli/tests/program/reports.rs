//! What the commands print and write.

use serde_json::json;

use super::*;

#[test]
fn train_says_what_it_read() {
    let desk = Desk::new();
    desk.write(
        "t",
        "Title\nid,n,t,y\n1,1,p,a\n2,?,q,b\n3,2,p,a\n4,9,\x1b[31m,b\n",
    );
    let report = desk.run("train t -o m");
    for part in [
        "skipped 1 line",
        "(id) left out",
        "(t) one-hot",
        "1 missing value",
        "rows: 4",
        "features: 2 (4 ",
    ] {
        assert!(report.contains(part), "{report} lacks {part}");
    }
    desk.write("new", "t,n\nz,1\n");
    let output = desk.command("predict m new").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("not seen in training"));
    assert_eq!(succeeded(output).lines().count(), 1);
    desk.refuses("eval m new", "label column \"y\" is missing");
}

#[test]
fn eval_counts_by_true_and_predicted_class() {
    let desk = Desk::new();
    desk.write("t", "0,a\n1,a\n9,b\n10,b\n");
    desk.run(&format!("train t -o m {FIXED}"));
    desk.write("test", "0,a\n1,a\n9,a\n10,b\n9,c\n");
    let report = desk.json("eval m test");
    assert_eq!(
        (&report["rows"], &report["accuracy"]),
        (&json!(5), &json!(0.6))
    );
    assert_eq!(
        report["confusion"],
        json!([[2, 1, 0], [0, 1, 0], [0, 1, 0]])
    );
    assert_eq!(report["per_class"][1]["precision"], 1.0 / 3.0);
    assert!(desk.run("eval m test").contains("accuracy: 60.00%"));
}

#[test]
fn cv_finds_real_classes_and_nothing_in_noise() {
    let desk = Desk::new();
    let accuracy = |rows: Vec<String>| {
        desk.write("t", &rows.concat());
        let report = desk.json("cv t");
        assert_eq!(report["rows"], rows.len());
        report["accuracy"].as_f64().unwrap()
    };
    assert!(accuracy(clouds(100, 2, 2.0)) > 0.95);
    assert!((accuracy(clouds(200, 60, 0.0)) - 0.5).abs() < 0.1);
}

#[test]
fn plot_and_compare_keep_users_text_as_text() {
    let desk = Desk::new();
    let rows = clouds(60, 2, 1.0).concat().replace("+1", "<b>");
    desk.write("a_&.csv", &format!("<i>,x,t,y\n{rows}"));
    desk.write("b.csv", &clouds(60, 2, 0.5).concat());
    desk.run("train a_&.csv -o m --ignore t");
    desk.refuses("plot m a_&.csv -o map.PNG", "the picture is SVG");
    let svg = desk.run("plot m a_&.csv -o -");
    assert!(svg.contains("&lt;b&gt;") && svg.contains("&lt;i&gt;") && !svg.contains("<b>"));

    let markdown = desk.run("compare a_&.csv b.csv --kernel linear -o out");
    assert_eq!(desk.read("out/tables.md"), markdown.as_bytes());
    let text = |name| String::from_utf8(desk.read(name)).unwrap();
    assert!(markdown.contains("Friedman") && text("out/tables.tex").contains(r"a\_\&"));
    assert!(text("out/report.html").contains("a_&amp;"));
}

/// A file of scores with a line for each fold of the data set `t`.
fn fold_scores(header: &str, line: impl Fn(usize) -> String) -> String {
    (1..=10).fold(format!("{header}\r\n"), |text, fold| {
        text + &line(fold) + "\r\n"
    })
}

#[test]
fn compare_exports_its_folds_and_ranks_the_scores_that_come_back() {
    let desk = Desk::new();
    desk.write("t", &clouds(60, 2, 0.5).concat());
    assert!(
        desk.run("compare t --noise 0.25 --export-folds .")
            .contains("t.folds.csv")
    );
    let exported = String::from_utf8(desk.read("t.folds.csv")).unwrap();
    assert!(exported.starts_with("row,fold,class,class_0.25,x1,x2,"));
    let rows: Vec<Vec<&str>> = exported
        .lines()
        .skip(1)
        .map(|line| line.split(',').collect())
        .collect();
    assert_eq!(
        rows.iter().filter(|row| row[1..3] == ["10", "2"]).count(),
        3
    );
    assert_eq!(rows.iter().filter(|row| row[2] != row[3]).count(), 15);

    // As R or a spreadsheet saves it.
    let header = "\u{feff}\"Dataset\",\"\", Fold ,AUC,train_seconds";
    let scores = fold_scores(header, |fold| format!("\"t\",{fold},{fold}.0,1,NA"));
    desk.write("β.csv", &(scores + ",,,,\r\n"));
    let report = desk.json("compare t --kernel linear --metric auc --scores β.csv -o out");
    let (cell, ranking) = (&report["cells"][5], &report["rankings"][0]);
    assert_eq!((&cell["method"], &cell["auc"]), (&json!("β"), &json!(1.0)));
    assert_eq!(
        (&ranking["methods"][4], &ranking["mean_ranks"][4]),
        (&json!("β"), &json!(1.0))
    );
    assert!(desk.read("out/tables.tex").is_ascii());
    assert!(
        desk.read("out/critical-difference.svg")
            .starts_with(b"<svg")
    );
}

#[test]
fn compare_names_what_is_wrong_with_scores() {
    let desk = Desk::new();
    desk.write("t", &"1.5,a\n2.5,b\n".repeat(10));
    let good = fold_scores("dataset,fold,accuracy", |fold| format!("t,{fold},0.5"));
    for (old, new, options, cause) in [
        (
            "t,3,0.5",
            "t,3,85.1",
            "",
            "s: line 4: s on t: accuracy must be from 0 to 1",
        ),
        (
            "t,3,0.5",
            "t,3,high",
            "",
            "line 4: accuracy must be a number",
        ),
        (
            "t,3,0.5",
            "t,3,",
            "",
            "line 4: s on t: its accuracy is missing",
        ),
        (
            "t,3,0.5",
            "u,3,0.5",
            "",
            "line 4: there is no data set \"u\"",
        ),
        (
            "t,10,",
            "t,0,",
            "",
            "line 11: folds are whole numbers, counted from 1",
        ),
        ("t,10,", "t,11,", "", "line 11: t: it has only 10 folds"),
        ("t,3,", "t,2,", "", "s on t: fold 2 is given twice"),
        ("t,3,0.5", "", "", "s on t: fold 3 of 10 is missing"),
        ("t,3,0.5", "t,3,0,5", "", "line 4: there are 4 fields"),
        (",", ";", "", "with commas between"),
        ("", "", "--metric f1", "no column \"f1\""),
        ("", "", "--noise 0.1", "no column \"noise\""),
        ("", "", "--scores s", "already given"),
    ] {
        desk.write("s", &good.replace(old, new));
        desk.refuses(&format!("compare t --scores s {options}"), cause);
    }
}

#[test]
fn bad_requests_get_one_clear_message() {
    let desk = Desk::new();
    desk.write("t", &clouds(20, 2, 1.0).concat());
    desk.refuses("train nowhere.csv -o m", "nowhere.csv");
    desk.refuses("train t -o nowhere/m", "cannot write nowhere/m");
    desk.refuses("train t -o m --c -1", "above 0");
    desk.refuses("train t -o ./t", "is an input");
    desk.refuses("predict t t", "t: not a twinsvm model");
    desk.write("tall", &clouds(200_000, 2, 1.0).concat());
    desk.refuses("train tall -o m --landmarks all", "landmarks option");
    assert_eq!(fs::read_dir(desk.path("")).unwrap().count(), 2);
}
