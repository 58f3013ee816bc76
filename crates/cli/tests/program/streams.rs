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

/// Sends each row only once the one before has been answered, so a late answer would hang.
fn converse(child: &mut Child, opening: &[String], rows: &[String]) -> Vec<String> {
    let (input, output) = (
        child.stdin.as_mut().unwrap(),
        child.stdout.as_mut().unwrap(),
    );
    let mut answers = BufReader::new(output).lines().map(Result::unwrap);
    input.write_all(opening.concat().as_bytes()).unwrap();
    assert_eq!(answers.by_ref().take(opening.len()).count(), opening.len());
    let ask = |row: &String| {
        input.write_all(row.as_bytes()).unwrap();
        answers.next().unwrap()
    };
    rows.iter().map(ask).collect()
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
