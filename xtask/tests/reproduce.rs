//! `cargo xtask reproduce`, run as a user runs it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

fn xtask(folder: &Path, arguments: &str, threads: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_xtask"))
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .env("RAYON_NUM_THREADS", threads)
        .output()
        .unwrap()
}

/// The results that do not depend on a clock.
fn untimed(folder: &Path) -> Value {
    let text = fs::read_to_string(folder.join("results.json")).unwrap();
    let mut results: Value = serde_json::from_str(&text).unwrap();
    for cell in results["cells"].as_array_mut().unwrap() {
        assert!(cell["train_seconds"].take().as_f64().unwrap() > 0.0);
    }
    results["staying_current"].take();
    results["claims"].take();
    results
}

#[test]
fn the_manuals_example_writes_everything_and_ignores_the_thread_count() {
    let manual = include_str!("../../docs/reproduction.md");
    let mut commands = manual
        .lines()
        .filter_map(|line| line.strip_prefix("cargo xtask "));
    let example = commands
        .find(|command| command.contains("--datasets"))
        .unwrap();
    let [one, three] = ["1", "3"].map(|threads| {
        let folder = tempfile::tempdir().unwrap();
        let output = xtask(folder.path(), example, threads);
        assert!(output.status.success(), "{output:?}");
        let tables = fs::read_to_string(folder.path().join("quick/tables.md")).unwrap();
        assert_eq!(
            String::from_utf8(output.stdout).unwrap().trim(),
            tables.trim()
        );
        folder
    });
    let out = one.path().join("quick");
    let results = untimed(&out);
    assert_eq!(results, untimed(&three.path().join("quick")));

    let cells = results["cells"].as_array().unwrap();
    assert_eq!(cells.len(), 2 * 11);
    let names = |kernel: &str| {
        let cells = cells[..11].iter().filter(|cell| cell["kernel"] == kernel);
        cells
            .map(|cell| cell["method"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(names("linear"), "twsvm lstsvm wlstsvm ilstsvm smi-ilstsvm");
    assert_eq!(
        names("rbf"),
        "twsvm lstsvm wlstsvm ilstsvm ilstsvm-reduced smi-ilstsvm"
    );
    for cell in cells {
        for key in ["accuracy", "nested_accuracy"] {
            assert!(
                (0.55..0.95).contains(&cell[key].as_f64().unwrap()),
                "{cell}"
            );
        }
        assert!(cell["accuracy_std"].is_f64() && cell["params"]["c1"].is_f64());
    }

    let mean = |classifier: usize| {
        let draws = results["crossed_lines"]["scores"][classifier]["clean"]
            .as_array()
            .unwrap();
        draws.iter().filter_map(Value::as_f64).sum::<f64>() / draws.len() as f64
    };
    assert!(
        mean(0) < 0.75 && mean(1) > 0.93,
        "SVM {}, TWSVM {}",
        mean(0),
        mean(1)
    );
    assert_eq!(
        results["tutorial"][0]["losses"],
        serde_json::json!([0.25, 0.0])
    );

    let read = |name: &str| fs::read_to_string(out.join(name)).unwrap();
    let report = read("report.html");
    for number in 1..=5 {
        let title = format!("Table {number}. ");
        assert!(read("tables.md").contains(&title) && report.contains(&title));
    }
    assert!(read("tables.tex").matches("\\begin{tabular}").count() >= 5);
    for name in [
        "figure1.svg",
        "figure2.svg",
        "staying-current.svg",
        "tutorial.svg",
        "critical-difference-linear.svg",
        "critical-difference-rbf.svg",
    ] {
        roxmltree::Document::parse(&read(name)).unwrap();
        assert!(report.contains(&read(name)));
    }
    assert!(!report.contains("src=") && !report.contains("NaN"));
    // `cargo xtask docs` finds each table by its heading.
    for heading in read("tables.md")
        .lines()
        .filter(|line| line.starts_with("###"))
    {
        assert!(manual.lines().any(|line| line == heading), "{heading}");
    }
}

#[test]
fn bad_options_are_refused_by_name() {
    for (arguments, message) in [
        (
            "reproduce --datasets heart,iris",
            "no data set \"iris\": choose from heart, ",
        ),
        (
            "reproduce --datasets heart,heart",
            "heart: two data sets have this name",
        ),
        ("reproduce --train-fraction 30", "at most 1, not 30"),
        ("reproduce --train-fraction NaN", "at most 1, not NaN"),
        ("docs nowhere", "cannot read nowhere"),
    ] {
        let output = xtask(tempfile::tempdir().unwrap().path(), arguments, "1");
        assert!(!output.status.success());
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(message),
            "{output:?}"
        );
    }
}
