//! Files that earlier releases saved, against the scores that those releases gave.

use std::path::{Path, PathBuf};

use twinsvm::{Accumulator, Label, Model};

use crate::support::{Table, error};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/v1/{name}"))
}

/// Rows from a formula, so that no generator's version matters. The models learned the first ones.
fn rows(range: std::ops::Range<usize>, width: usize, classes: &[Label]) -> Table {
    let value = |row: usize, column: usize| {
        let mixed = (row * row * (2 * column + 3) + 31 * row * column + 7 * column) % 1009;
        mixed as f64 / 256.0 + (row % classes.len() * (column % 3)) as f64
    };
    Table {
        values: (range.clone())
            .flat_map(|row| (0..width).map(move |column| value(row, column)))
            .collect(),
        width,
        labels: range
            .map(|row| classes[row % classes.len()].clone())
            .collect(),
        weights: None,
    }
}

/// The model of a fixture after one step, or `None` if it refuses the step.
fn after(name: &str, step: &str) -> Option<Model> {
    let bytes = std::fs::read(fixture(name)).unwrap();
    let mut model = match name.ends_with(".sum") {
        true => Accumulator::from_bytes(&bytes).unwrap().finish().unwrap(),
        false => Model::from_bytes(&bytes).unwrap(),
    };
    let (width, classes) = (model.feature_map().width(), model.classes().to_vec());
    let outcome = match step {
        "saved" => Ok(()),
        "update" => model.learn(&rows(100..103, width, &classes).data()),
        "forget" => model.forget(&rows(9..11, width, &classes).data()),
        "merge" => model.merge(&model.clone()),
        _ => panic!("no step is named {step}"),
    };
    outcome.ok().map(|()| model)
}

fn scores(model: &Model) -> Vec<f64> {
    let probe = rows(200..204, model.feature_map().width(), model.classes());
    model.scores(probe.rows()).unwrap()
}

#[test]
fn version_1_files_score_as_they_did_in_their_release() {
    let recorded = std::fs::read_to_string(fixture("scores.tsv")).unwrap();
    assert_eq!(recorded.lines().count(), 4 * 18);
    for line in recorded.lines() {
        let fields: Vec<&str> = line.split('\t').collect();
        let model = after(fields[0], fields[1]);
        if fields[2] == "refused" {
            assert!(model.is_none(), "{line}");
            continue;
        }
        let model = model.unwrap_or_else(|| panic!("refused: {line}"));
        let expected: Vec<f64> = fields[3..].iter().map(|x| x.parse().unwrap()).collect();
        assert_eq!(model.rows().to_string(), fields[2], "{line}");
        // Saving again moves the model to the newest format.
        for model in [&model, &Model::from_bytes(&model.to_bytes()).unwrap()] {
            let off = error(&scores(model), &expected);
            assert!(off < 1e-8, "off by {off:e}: {line}");
        }
    }
}
