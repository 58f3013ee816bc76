//! Probabilities, costs, reasons and honest folds.

use super::*;

/// Customers who leave if their plan is basic and they call often, with one label in ten flipped.
fn customers(count: usize) -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let row = |i: usize| {
        let (calls, noise): (f64, f64) = (random.random(), random.random());
        let plan = ["basic", "plus", "gold"][random.random_range(0..3)];
        let left = (plan == "basic" && calls > 0.3) != (random.random::<f64>() < 0.1);
        let left = ["no", "yes"][usize::from(left)];
        format!("C{i:05},{plan},{calls:.4},{noise:.4},{left}\n")
    };
    "customer,plan,calls,noise,left\n".to_owned() + &(0..count).map(row).collect::<String>()
}

fn trained(options: &str) -> (Desk, String) {
    let desk = Desk::new();
    desk.write("a.csv", &customers(600));
    let report = desk.run(&format!("train a.csv -o m {options}"));
    (desk, report)
}

fn cells(csv: &str) -> Vec<Vec<&str>> {
    csv.lines().map(|line| line.split(',').collect()).collect()
}

/// Each row's label, and its probability of yes.
fn answers(desk: &Desk, arguments: &str) -> Vec<(bool, f64)> {
    let csv = desk.run(&format!("predict {arguments} --probabilities"));
    let answer = |row: &Vec<&str>| (row[0] == "yes", row[2].parse().unwrap());
    cells(&csv)[1..].iter().map(answer).collect()
}

#[test]
fn costs_and_thresholds_move_the_decision_and_not_the_probabilities() {
    let (desk, report) = trained("--cost yes=9");
    assert!(
        report.contains("decision: yes where its probability is above 10.00%"),
        "{report}"
    );
    assert!(report.contains("recall on held-out rows: no "), "{report}");
    desk.run("train a.csv -o plain");
    let plain = answers(&desk, "plain a.csv");
    for (arguments, threshold) in [
        ("plain a.csv", 0.5),
        ("m a.csv", 0.1),
        ("m a.csv --threshold 0.8", 0.8),
        ("plain a.csv --cost no=4", 0.8),
    ] {
        let expected: Vec<_> = plain.iter().map(|&(_, p)| (p > threshold, p)).collect();
        assert_eq!(answers(&desk, arguments), expected, "{arguments}");
    }
    desk.refuses("predict m a.csv --cost maybe=2", "the classes are no, yes");
    desk.refuses("predict m a.csv --threshold 1", "between 0 and 1");
    desk.run(&format!("train a.csv -o fixed {FIXED}"));
    desk.refuses(
        "predict fixed a.csv --probabilities",
        "train it with --probability",
    );
}

#[test]
fn the_model_line_trains_the_same_model_and_decision() {
    for options in [
        "",
        "--landmarks 40 --cost yes=3",
        "--balanced yes --method lstsvm --ledger no",
        "--kernel rbf --landmarks 60 --balanced yes",
        "--kernel linear --metric f1",
        "--kernel linear --c 1 --ridge 1 --metric balanced-accuracy",
    ] {
        let (desk, report) = trained(options);
        let line = report.lines().find_map(|line| line.strip_prefix("model: "));
        desk.run(&format!("train a.csv -o again {}", line.unwrap()));
        assert_close(&desk.scores("again", "a.csv"), &desk.scores("m", "a.csv"));
        let chances = |model| Vec::from_iter(answers(&desk, model).iter().map(|answer| answer.1));
        assert_close(&chances("again a.csv"), &chances("m a.csv"));
    }
}

#[test]
fn shards_share_the_probabilities_and_costs() {
    let (desk, _) = trained("--cost yes=3");
    let text = customers(600);
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    desk.write("1.csv", &lines[..200].concat());
    desk.write("2.csv", &[&lines[..1], &lines[200..]].concat().concat());
    desk.run("train 1.csv -o 1 --like m");
    desk.run("train 2.csv -o 2 --like m");
    desk.run("merge 1 2 -o both");
    for (merged, whole) in answers(&desk, "both a.csv")
        .iter()
        .zip(answers(&desk, "m a.csv"))
    {
        assert!(merged.0 == whole.0 && (merged.1 - whole.1).abs() < 1e-6);
    }
}

#[test]
fn the_figures_of_eval_follow_their_definitions() {
    let (desk, _) = trained("");
    let text = customers(600);
    let truth = text.lines().skip(1).map(|line| line.ends_with("yes"));
    let rows: Vec<(bool, f64)> = truth
        .zip(answers(&desk, "m a.csv"))
        .map(|(is, (_, p))| (is, p))
        .collect();
    let of = |class| Vec::from_iter(rows.iter().filter(|row| row.0 == class).map(|row| row.1));
    let (yes, no) = (of(true), of(false));
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    let wins = |p: &f64| {
        mean(
            no.iter()
                .map(|q| f64::from(p > q).midpoint(f64::from(p >= q)))
                .collect(),
        )
    };
    let precision = |p: &f64| {
        let above = rows.iter().filter(|row| row.1 >= *p);
        mean(above.map(|row| f64::from(row.0)).collect())
    };
    let loss = |&(is, p): &(bool, f64)| -if is { p } else { 1.0 - p }.ln();
    let json = desk.json("eval m a.csv -o report.html");
    assert_close(
        &["auc", "average_precision", "log_loss"].map(|name| json[name].as_f64().unwrap()),
        &[
            mean(yes.iter().map(wins).collect()),
            mean(yes.iter().map(precision).collect()),
            mean(rows.iter().map(loss).collect()),
        ],
    );
    let page = String::from_utf8(desk.read("report.html")).unwrap();
    assert!(
        ["m on a.csv", "<svg", "log loss", "calls"]
            .iter()
            .all(|part| page.contains(part))
    );
    desk.write("b.csv", "precious");
    desk.refuses("eval m a.csv -o b.csv", "it exists");
    desk.refuses("eval m a.csv -o m", "is an input");

    let json = desk.json(&format!("cv a.csv {FIXED}"));
    assert!(json["auc"].as_f64().unwrap() > 0.7 && json["log_loss"].is_null());
}

#[test]
fn ids_come_back_as_text() {
    let (desk, _) = trained("");
    let ids = [
        "=1+1",
        "\"a,\"\"b\"\"\"",
        "007",
        "-5",
        "@x",
        "",
        "\"two\nlines\"",
        "-inf",
    ];
    let rows: String = ids
        .iter()
        .map(|id| format!("{id},gold,0.1,0.5\n"))
        .collect();
    desk.write("new.csv", &format!("+who,plan,calls,noise\n{rows}"));
    assert_eq!(
        desk.run("predict m new.csv --id 1"),
        "'+who,label\n'=1+1,no\n\"a,\"\"b\"\"\",no\n007,no\n-5,no\n'@x,no\n,no\n\"two\nlines\",no\n'-inf,no\n"
    );
    assert_eq!(desk.run("predict m new.csv"), "no\n".repeat(8));
    desk.refuses("predict m new.csv --id nobody", "there is no column");
}

#[test]
fn the_columns_of_the_rule_are_the_reasons() {
    let (desk, _) = trained("--predict-only");
    let shares = &desk.json("inspect m")["importance"];
    let share = |name: &str| shares[name].as_f64().unwrap();
    assert_eq!(shares.as_object().unwrap().len(), 3);
    assert!(
        share("plan") > 0.2 && share("calls") > 0.1 && share("noise") < 0.05,
        "{shares}"
    );

    desk.write(
        "new.csv",
        "customer,plan,calls,noise\nA,gold,0.9,0.5\nB,basic,0.05,0.5\n",
    );
    let csv = desk.run("predict m new.csv --id customer --explain 1");
    let rows = cells(&csv);
    assert_eq!(rows[0], ["customer", "label", "reason_1", "effect_1"]);
    assert_eq!(
        [&rows[1][..3], &rows[2][..3]],
        [["A", "no", "plan"], ["B", "no", "calls"]]
    );
    assert!(
        rows[1..]
            .iter()
            .all(|row| row[3].parse::<f64>().unwrap() > 0.0)
    );
}

#[test]
fn groups_and_times_do_not_leak() {
    // Each patient has a random label and ten alike visits on one day.
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    let mut rows = Vec::new();
    for patient in 0..60 {
        let (own, sick): ([f64; 3], bool) = (random.random(), random.random());
        let day = format!("{}/{}/2024", 1 + patient % 28, 1 + patient / 28);
        for visit in 0..10 {
            let [a, b, c] = own.map(|x| x + 0.005 * random.random::<f64>());
            rows.push((visit, format!("P{patient},{day},{a},{b},{c},{sick}\n")));
        }
    }
    rows.sort();
    let (desk, rows) = (
        Desk::new(),
        String::from_iter(rows.into_iter().map(|row| row.1)),
    );
    desk.write("a.csv", &format!("patient,day,a,b,c,sick\n{rows}"));
    for (options, tested, leaks) in [
        ("--ignore patient,day", 600, true),
        ("--ignore day --group patient", 600, false),
        ("--ignore patient,day --time day", 450, false),
    ] {
        let json = desk.json(&format!("cv a.csv --folds 3 --landmarks 100 {options}"));
        assert_eq!(json["rows"], tested);
        let inner = desk.json(&format!("train a.csv -o m --landmarks 100 {options}"));
        assert_eq!(inner["features"], 3);
        for score in [&json["accuracy"], &inner["tuned"]["score"]] {
            assert_eq!(score.as_f64().unwrap() > 0.75, leaks, "{options}: {score}");
        }
    }
    desk.refuses("cv a.csv --time patient", "dates or numbers");
    desk.write(
        "b.csv",
        &format!("patient,day,a,b,c,sick\n{rows},1/1/2024,0,0,0,true\n"),
    );
    desk.refuses("cv b.csv --group patient", "line 602");
}

#[test]
fn the_library_gives_the_model_of_the_program() {
    use tabular::{Choices, Labels, Opening, Table};
    use twinsvm::{Kernel, Landmarks, Params, Search};

    // The longer files exceed the search's sample, so the program reads them in passes.
    for (kernel, rows) in [
        (Kernel::Auto, 500),
        (Kernel::Auto, 62_000),
        (Kernel::Rbf, 21_000),
    ] {
        let desk = Desk::new();
        desk.write("a.csv", &customers(rows));
        desk.run(&format!(
            "train a.csv -o m --kernel {kernel} --landmarks 24 --seed 7"
        ));

        let params = Params::default()
            .kernel(kernel)
            .landmarks(Landmarks::Count(24))
            .seed(7);
        let mut table = Table::open(desk.path("a.csv"), &Opening::default()).unwrap();
        let choices = Choices {
            params: params.clone(),
            ..Choices::default()
        };
        let schema = table.survey(&choices).unwrap().schema;
        let (all, _) = table.load(&schema, Labels::Required).unwrap();
        let data = all.dataset().unwrap().with_schema(&schema).unwrap();
        let ours = Search::new(params).fit(&data).unwrap();
        let theirs = twinsvm::Model::load(desk.path("m")).unwrap();
        assert_eq!(ours.params(), theirs.params());
        let chances = |model: &twinsvm::Model| model.probabilities(data.rows()).unwrap();
        assert_close(&chances(&ours), &chances(&theirs));
    }
}

#[test]
fn an_automatic_window_is_described_without_planes() {
    let desk = Desk::new();
    desk.write("a.csv", &customers(300));
    desk.run("stream a.csv --window auto -o m");
    let report = desk.run("inspect m");
    assert!(
        report.contains("--kernel rbf --window auto --seed 0\n") && report.contains("only learn")
    );
    assert!(
        desk.json("eval m a.csv -o report.html")["log_loss"]
            .as_f64()
            .unwrap()
            < 0.6
    );
    desk.refuses("plot m a.csv -o m.svg", "no planes");
    desk.refuses("predict m a.csv --explain 1", "not auto");
    desk.refuses("predict m a.csv --threshold 0.2", "--window auto");
}
