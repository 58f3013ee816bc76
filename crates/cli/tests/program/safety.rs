//! Nothing is lost when things go wrong around the program.

use std::io::Write;
use std::process::Child;

use super::*;

/// A desk with the data `t` and its model `m`, and the model's bytes.
fn trained() -> (Desk, Vec<u8>) {
    let desk = Desk::new();
    desk.write("t", &clouds(200, 2, 1.0).concat());
    desk.run("train t -o m --landmarks 60 --gamma 0.5 --c 0.25 --ridge 0.5");
    let bytes = desk.read("m");
    (desk, bytes)
}

/// An update that has taken in many rows and waits for more.
fn update_under_way(desk: &Desk) -> Child {
    let mut child = desk
        .command("update m -")
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    // This is far more than a pipe holds, so it returns only once the program is reading.
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(&desk.read("t").repeat(1000))
        .unwrap();
    child
}

#[test]
fn a_bad_row_leaves_the_model_as_it_was() {
    let (desk, before) = trained();
    let good = clouds(200, 2, 1.0).concat().repeat(400);
    for bad in ["1e999", "inf", "oops"] {
        desk.write("bad", &format!("{good}1,{bad},red,+1\n"));
        desk.refuses("update m bad", "bad, line 80001, column 2");
        assert!(desk.read("m") == before);
    }
}

#[test]
fn a_killed_update_changes_nothing_and_blocks_nobody() {
    let (desk, before) = trained();
    let mut child = update_under_way(&desk);
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(desk.read("m") == before);
    assert_eq!(desk.json("update m t")["rows"], 400);
}

#[test]
fn a_full_disk_or_a_kill_while_saving_leaves_the_old_model() {
    let (desk, before) = trained();
    // Past this limit on file size a write fails or, by default, kills the writer.
    failed(
        desk.shell("trap '' XFSZ; ulimit -f 4; twinsvm update m t"),
        "File too large",
    );
    assert_eq!(fs::read_dir(desk.path("")).unwrap().count(), 2);
    assert!(
        !desk
            .shell("ulimit -c 0 -f 4; twinsvm update m t")
            .status
            .success()
    );
    assert!(desk.read("m") == before);
    let spooling = "trap '' XFSZ; ulimit -f 1; twinsvm train - -o m < t";
    failed(desk.shell(spooling), "temporary file");
}

#[test]
#[cfg(target_os = "linux")]
fn output_to_a_full_device_fails_unless_the_work_is_saved() {
    let (desk, _) = trained();
    failed(
        desk.shell("twinsvm predict m t > /dev/full"),
        "No space left",
    );
    succeeded(desk.shell("twinsvm update m t > /dev/full"));
    assert_eq!(desk.json("inspect m")["rows"], 400);
}

#[test]
fn updates_at_once_all_count_under_any_name() {
    let (desk, _) = trained();
    std::os::unix::fs::symlink("m", desk.path("link")).unwrap();
    let first = update_under_way(&desk);
    let names = ["m", "link", "./m"].repeat(3);
    let start = |name: &&str| desk.command(&format!("update {name} t")).spawn().unwrap();
    let others: Vec<Child> = names.iter().map(start).collect();
    for child in [first].into_iter().chain(others) {
        succeeded(child.wait_with_output().unwrap());
    }
    assert_eq!(desk.json("inspect m")["rows"], 200 * (1 + 1000 + 9));
    assert!(desk.path("link").is_symlink());
    assert_eq!(fs::read_dir(desk.path("")).unwrap().count(), 3);
}

#[test]
fn pipes_work_and_may_close_early() {
    let (desk, before) = trained();
    let options = "--landmarks 60 --gamma 0.5 --c 0.25 --ridge 0.5";
    succeeded(desk.shell(&format!(
        "gzip < t | twinsvm train - -o piped {options}; twinsvm train <(cat t) -o named {options}"
    )));
    assert!(desk.read("piped") == before && desk.read("named") == before);

    desk.write("long", &clouds(200, 2, 1.0).concat().repeat(500));
    let output = desk.shell("twinsvm predict m long --scores | head -n 1");
    assert!(output.stderr.is_empty());
    assert_eq!(succeeded(output).lines().count(), 1);
}

#[test]
fn a_model_never_replaces_another_kind_of_file() {
    let desk = Desk::new();
    let text = "x,y\n0,a\n1,a\n8,b\n9,b\n";
    desk.write("a.csv", text);
    desk.write("keep.csv", text);
    desk.refuses("train a.csv -o keep.csv", "is not a model");
    assert_eq!(desk.read("keep.csv"), text.as_bytes());
}

#[test]
fn a_column_out_of_range_is_named() {
    let desk = Desk::new();
    desk.write(
        "a.csv",
        "c,huge,y\nu,1e160,a\nv,3e160,a\nu,8e160,b\nw,9e160,b\n",
    );
    desk.refuses("train a.csv -o m --header yes", "a.csv: the values of huge");
}
