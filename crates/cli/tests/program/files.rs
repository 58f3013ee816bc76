//! The options that settle how a file is read, and saving in awkward places.

use super::*;

#[test]
fn a_model_keeps_what_the_options_settled() {
    let desk = Desk::new();
    let rows =
        "01/02/2024;750;1;lo\n02/02/2024;800;2;lo\n01/03/2024;1.200;1;hi\n02/03/2024;1.300;3;hi\n";
    desk.write("a.csv", &format!("day;price;w;y\n{rows}"));
    let train = format!("train a.csv -o m {FIXED} --weight w");
    desk.refuses(&train, "--dates day-first");
    desk.refuses(&format!("{train} --dates day-first"), "--decimal comma");
    desk.run(&format!("{train} --dates day-first --decimal comma"));

    desk.write("written.csv", "day;price\n03/02/2024;1.250\n");
    desk.write("clean.csv", "day,price\n2024-02-03,1250\n");
    assert_eq!(
        desk.scores("m", "written.csv"),
        desk.scores("m", "clean.csv")
    );
    let columns = &desk.json("inspect m")["columns"];
    assert_eq!(
        [0, 1, 2].map(|i| &columns[i]["role"]),
        ["date", "number", "weight"]
    );
}

#[test]
fn declared_classes_that_look_alike_stay_apart() {
    let desk = Desk::new();
    let rows = "1,1.1\n2,1.1\n8,1.10\n9,1.10\n";
    desk.write(
        "a.arff",
        &format!("@attribute x real\n@attribute y {{1.1,1.10}}\n@data\n{rows}"),
    );
    desk.write("a.csv", rows);
    desk.run(&format!("train a.arff -o m {FIXED}"));
    assert_eq!(desk.run("predict m a.csv"), "1.1\n1.1\n1.10\n1.10\n");
    assert_eq!(desk.json("eval m a.csv")["accuracy"], 1.0);
}

#[cfg(unix)]
#[test]
fn saving_follows_links_spares_read_only_models_and_clears_leftovers() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let desk = Desk::new();
    desk.write("a.csv", "1,p\n2,p\n8,q\n9,q\n");
    symlink("target", desk.path("link")).unwrap();
    for name in [".twinsvm-killed.partial", ".twinsvm-alive.partial"] {
        desk.write(name, "half a model");
    }
    let alive = fs::File::open(desk.path(".twinsvm-alive.partial")).unwrap();
    alive.lock().unwrap();
    let read_only = |name| fs::set_permissions(desk.path(name), fs::Permissions::from_mode(0o444));
    desk.write(".link.lock", "");
    read_only(".link.lock").unwrap();

    desk.run(&format!("train a.csv -o link {FIXED}"));
    assert!(desk.path("link").is_symlink());
    assert_eq!(desk.run("predict target a.csv"), "p\np\nq\nq\n");
    assert!(!desk.path(".twinsvm-killed.partial").exists());
    assert!(desk.path(".twinsvm-alive.partial").exists());

    read_only("target").unwrap();
    let before = desk.read("target");
    desk.refuses("update link a.csv", "read-only");
    let model = twinsvm::Model::from_bytes(&before).unwrap();
    assert!(model.into_predict_only().save(desk.path("link")).is_err());
    assert_eq!(desk.read("target"), before);
}

#[cfg(unix)]
#[test]
fn the_manual_shows_what_train_prints() {
    let page = include_str!("../../../../docs/files.md");
    let block = |kind: &str| {
        page.split(kind)
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap()
    };
    let printed = succeeded(Desk::new().shell(block("```sh\n")));
    assert!(printed.starts_with(block("```text\n")), "{printed}");
}
