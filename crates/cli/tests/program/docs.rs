//! Every command in the manual works.
#![cfg(unix)]

use std::path::Path;

use super::*;

#[test]
fn the_examples_run() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for page in ["README.md", "docs/program.md", "docs/files.md"] {
        let text = fs::read_to_string(root.join(page)).unwrap();
        let blocks = text.split("```sh\n").skip(1);
        let script: String = blocks
            .map(|rest| rest.split("```").next().unwrap())
            // `cargo xtask test` itself runs the commands that build and install.
            .filter(|block| !block.starts_with("cargo "))
            .collect();
        let desk = Desk::new();
        std::os::unix::fs::symlink(root.join("crates"), desk.path("crates")).unwrap();
        assert!(succeeded(desk.shell(&script)).contains("saved"), "{page}");
    }
}
