//! `stream`, and what `forget` refuses and erases.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use crate::{Desk, FIXED, clouds, failed};

/// Rows of both classes in turn.
fn mixed(count: usize) -> Vec<String> {
    let rows = clouds(count, 2, 3.0);
    (0..count)
        .map(|row| rows[row / 2 + row % 2 * count / 2].clone())
        .collect()
}

fn unlabelled(row: &str) -> String {
    format!("{},\n", row.rsplit_once(',').unwrap().0)
}

#[test]
fn a_stream_answers_each_row_and_learns_those_with_labels() {
    let (desk, mut rows) = (Desk::new(), mixed(600));
    for row in [0, 300, 301] {
        rows[row] = unlabelled(&rows[row]);
    }
    desk.write("all.csv", &format!("a,b,colour,y\n{}", rows.concat()));
    for (options, held) in [("--window auto", 597), ("--window 50", 50), (FIXED, 597)] {
        let answers = desk.run(&format!("stream all.csv {options}"));
        let answers: Vec<&str> = answers.lines().collect();
        assert_eq!(
            (answers.len(), &answers[..3], &answers[300..302]),
            (600, &["?", "?", "+1"][..], &["-1", "+1"][..])
        );
        let right = rows
            .iter()
            .zip(&answers)
            .filter(|(row, answer)| row.ends_with(&format!(",{answer}\n")))
            .count();
        let report = desk.json(&format!("stream all.csv {options}"));
        assert!(right > 590);
        assert_eq!(
            (&report["tested"], &report["rows"]),
            (&596.into(), &held.into())
        );
        assert_eq!(report["accuracy"], right as f64 / 596.0);
    }
    desk.refuses(
        "stream all.csv --window auto --kernel poly",
        "automatic window",
    );
}

#[test]
fn a_stream_goes_on_from_its_model_as_if_it_had_not_stopped() {
    let (desk, rows) = (Desk::new(), clouds(1000, 2, 1.0));
    let rows: Vec<&str> = (0..1000).map(|row| &*rows[row * 617 % 1000]).collect();
    let part = |rows: &[&str]| format!("a,b,colour,y\n{}", rows.concat());
    desk.write("all.csv", &part(&rows));
    desk.write("first.csv", &part(&rows[..400]));
    desk.write("rest.csv", &part(&rows[400..]));
    let whole = desk.run("stream all.csv --window auto -o whole");
    let first = desk.run("stream first.csv --window auto -o parts");
    desk.refuses(
        "stream rest.csv --window 9 -o parts",
        "the options that it started with",
    );
    assert_eq!(first + &desk.run("stream rest.csv -o parts"), whole);
    assert_eq!(
        desk.scores("parts", "all.csv"),
        desk.scores("whole", "all.csv")
    );
}

/// Sends rows and waits for their answers, so a late answer would hang.
fn exchange(child: &mut Child, rows: &[String]) -> Vec<String> {
    let input = child.stdin.as_mut().unwrap();
    input.write_all(rows.concat().as_bytes()).unwrap();
    let answers = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    answers.take(rows.len()).map(Result::unwrap).collect()
}

/// After the opening, sends each row only once the one before has been answered.
fn converse(child: &mut Child, opening: &[String], rows: &[String]) -> Vec<String> {
    assert_eq!(exchange(child, opening).len(), opening.len());
    rows.chunks(1)
        .flat_map(|row| exchange(child, row))
        .collect()
}

#[test]
fn a_live_pipe_is_answered_row_by_row_and_a_kill_keeps_the_checkpoint() {
    let (desk, rows) = (Desk::new(), mixed(60));
    let spawn = |arguments| {
        desk.command(arguments)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let mut stream = spawn("stream - --window auto --checkpoint 25 -o model");
    assert_eq!(
        converse(&mut stream, &rows[..50], &rows[50..54]),
        ["-1", "+1", "-1", "+1"]
    );
    stream.kill().unwrap();
    stream.wait().unwrap();
    assert_eq!(desk.json("inspect model")["rows"], 50);

    let mut predict = spawn("predict model -");
    assert_eq!(
        converse(&mut predict, &[], &rows[54..57]),
        ["-1", "+1", "-1"]
    );
    assert!(predict.wait().unwrap().success());

    // A bad row ends the stream, and what came before it is saved.
    let mut stream = spawn("stream - -o model");
    converse(&mut stream, &[], &rows[50..53]);
    stream
        .stdin
        .as_mut()
        .unwrap()
        .write_all(b"oops,1,red,+1\n")
        .unwrap();
    assert_eq!(stream.wait().unwrap().code(), Some(1));
    assert_eq!(desk.json("inspect model")["rows"], 53);
}

/// Rows whose class is in a column that says nothing in the first 40.
fn waking(count: usize, value: impl Fn(usize) -> String, start: &str) -> Vec<String> {
    let row = |row: usize| {
        let (level, noise) = (row * 7 % 6, row * 37 % 101);
        let value = if row < 40 {
            start.to_owned()
        } else {
            value(level)
        };
        format!("{value},0.{noise},{}\n", ["even", "odd"][level % 2])
    };
    (0..count).map(row).collect()
}

fn wakings(count: usize) -> [Vec<String>; 5] {
    let number = |level: usize| format!("{}.{level}", 100 + level % 2);
    [
        waking(count, |level| format!("kind{level}"), "first"),
        waking(count, |level| format!("kind{level}"), ""),
        waking(
            count,
            |level| format!("2024-0{}-1{level}", 1 + level % 2 * 8),
            "",
        ),
        waking(count, number, ""),
        waking(count, number, "100.5"),
    ]
}

fn late_share(rows: &[String], answers: &[impl AsRef<str>]) -> f64 {
    let last = rows.iter().rev().zip(answers.iter().rev()).take(60);
    let right = last.filter(|(row, answer)| row.ends_with(&format!(",{}\n", answer.as_ref())));
    right.count() as f64 / 60.0
}

#[test]
fn a_slow_pipe_learns_the_columns_that_wake_late() {
    let codes = waking(200, |level| format!("kind{level}"), "7");
    let sparse = (0..200).map(|row| {
        format!(
            "{} 1:0.{} {}:1\n",
            row % 2,
            row % 7,
            if row < 40 { 2 } else { 3 + row % 2 }
        )
    });
    let desk = Desk::new();
    for options in ["--window auto", "", "--kernel linear"] {
        let spawn = || {
            desk.command(&format!("stream - {options}"))
                .stdin(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap()
        };
        // Each row waits for the pipe to go quiet, so most go ten at a time.
        let feed = |header: &str, rows: &[String]| {
            let mut stream = spawn();
            let input = stream.stdin.as_mut().unwrap();
            input.write_all(header.as_bytes()).unwrap();
            let mut answers = converse(&mut stream, &rows[..28], &rows[28..30]);
            for rows in rows[30..].chunks(10) {
                answers.extend(exchange(&mut stream, rows));
            }
            assert!(stream.wait().unwrap().success());
            answers
        };
        for rows in wakings(200).iter().chain([&codes]) {
            let share = late_share(rows, &feed("a,b,y\n", rows));
            assert_eq!(share, 1.0, "{options}: {}", rows[199]);
        }
        let answers = feed("", &sparse.clone().collect::<Vec<_>>());
        assert!(answers.rchunks(2).take(30).all(|pair| pair == ["0", "1"]));
    }
}

#[test]
fn a_saved_stream_takes_in_late_values_and_can_still_forget() {
    let desk = Desk::new();
    let part = |rows: &[String]| format!("a,b,y\n{}", rows.concat());
    for rows in wakings(600) {
        desk.write("first.csv", &part(&rows[..40]));
        desk.write("rest.csv", &part(&rows[40..]));
        for (model, options) in [
            "--window auto",
            "--window 200",
            "--kernel linear",
            "--landmarks 50",
        ]
        .iter()
        .enumerate()
        {
            desk.write(&format!("m{model}"), "");
            desk.run(&format!("stream first.csv {options} -o m{model}"));
            let answers = desk.run(&format!("stream rest.csv -o m{model}"));
            let answers: Vec<_> = answers.lines().collect();
            assert_eq!(late_share(&rows, &answers), 1.0, "{options}: {}", rows[599]);
        }
        for model in ["m2", "m3"] {
            desk.run(&format!("forget {model} first.csv"));
            assert!(!desk.read(model).windows(5).any(|bytes| bytes == b"first"));
        }
    }
}

#[test]
fn forget_names_the_line_that_it_lacks_and_undoes_an_update() {
    let (desk, rows) = (Desk::new(), mixed(100));
    desk.write("all.csv", &rows.concat());
    desk.write(
        "thrice.csv",
        &[&rows[3], &rows[5], &rows[5], &rows[5]]
            .map(String::as_str)
            .concat(),
    );
    desk.run("train all.csv -o model --gamma 0.5 --c 0.25 --ridge 0.5");
    let first = desk.scores("model", "all.csv");
    desk.run("update model all.csv");
    let before = desk.read("model");
    failed(
        desk.command("forget model thrice.csv").output().unwrap(),
        "thrice.csv, line 4: ",
    );
    assert!(desk.read("model") == before);
    desk.run("forget model all.csv");
    crate::assert_close(&desk.scores("model", "all.csv"), &first);
}

#[test]
fn a_name_or_class_that_only_forgotten_rows_had_leaves_the_file() {
    let (desk, rows) = (Desk::new(), mixed(200));
    let theirs: String = (0..30)
        .map(|row| format!("{row}.5,0.25,Quillfeather,Zugzwang\n"))
        .collect();
    let theirs = theirs + &rows[0].replace("red", "Quillfeather");
    for (name, rows) in [
        ("all.csv", rows.concat() + &theirs),
        ("theirs.csv", theirs),
        ("others.csv", rows.concat()),
    ] {
        desk.write(name, &format!("a,b,surname,y\n{rows}"));
    }
    let holds = |model: &str, word: &str| {
        desk.read(model)
            .windows(word.len())
            .any(|bytes| bytes == word.as_bytes())
    };
    desk.run(&format!("train all.csv -o trained {FIXED}"));
    desk.run("train theirs.csv -o shard --like trained");
    desk.run("train others.csv -o merged --like trained");
    desk.run("merge merged shard -o merged");
    desk.run("stream all.csv -o streamed --landmarks 50");
    for model in ["trained", "merged", "streamed"] {
        assert!(holds(model, "Quillfeather") && holds(model, "Zugzwang"));
        desk.run(&format!("forget {model} theirs.csv"));
        assert!(
            !holds(model, "Quillfeather") && !holds(model, "Zugzwang") && holds(model, "green"),
            "{model}"
        );
    }
}

#[cfg(unix)]
#[test]
fn the_manual_shows_what_its_commands_print() {
    let (desk, root) = (Desk::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    std::os::unix::fs::symlink(format!("{root}/crates"), desk.path("crates")).unwrap();
    let text = std::fs::read_to_string(format!("{root}/docs/streams.md")).unwrap();
    assert!(text.contains("```sh\n"));
    for example in text.split("```sh\n").skip(1) {
        let (script, rest) = example.split_once("```\n\n```text\n").unwrap();
        let printed = crate::succeeded(desk.shell(&format!("exec 2>&1\n{script}")));
        assert_eq!(printed, rest.split_once("```").unwrap().0);
    }
}
