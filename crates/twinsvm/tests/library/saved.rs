//! Model files.

use std::path::Path;

use rand::RngExt;
use twinsvm::schema::{Column, Role, Schema, Vocabulary};
use twinsvm::{Accumulator, Dataset, Error, Kernel, Method, Model, Params, Rows, Rule};

use crate::support::{Table, assert_equal, every_kind, linear, rng, worked};

/// A model of each kind that a file can hold, with the name of its fixture.
fn kinds() -> Vec<(&'static str, Model)> {
    let table = Table::worked();
    let mut streamed = table.pick(0..8).fit(&worked(Method::SmiIlstsvm));
    streamed.learn(&table.pick([8]).data()).unwrap();
    let gaussian = Params::default().gamma(0.1 + 0.2).rule(Rule::Distance);
    let mut with_schema = Table {
        labels: ["a", "b", "c"]
            .repeat(3)
            .into_iter()
            .map(Into::into)
            .collect(),
        ..table.clone()
    }
    .fit(&gaussian);
    let colour = Role::Text {
        categories: Vocabulary::new(["red"]).unwrap(),
        fill: Some(0),
    };
    let columns = [
        ("id", Role::Ignored),
        ("size", Role::Number { fill: Some(2.5) }),
        ("colour", colour),
        ("class", Role::Label),
    ];
    with_schema
        .set_schema(
            Schema::new(columns.map(|(name, role)| Column::new(name, role)).to_vec()).unwrap(),
        )
        .unwrap();
    let wide = Table {
        values: (0..4 * 512)
            .map(|cell| f64::from(cell * cell % 11))
            .collect(),
        width: 512,
        ..table.pick([0, 1, 5, 6])
    };
    vec![
        ("streamed", streamed),
        ("gaussian-with-schema", with_schema),
        ("predict-only", table.fit(&gaussian).into_predict_only()),
        (
            "twsvm-polynomial",
            table.fit(
                &Params::new(Method::Twsvm)
                    .kernel(Kernel::Poly)
                    .tolerance(1e-12),
            ),
        ),
        ("wlstsvm", table.fit(&linear(Method::Wlstsvm))),
        ("window", table.fit(&linear(Method::Lstsvm).window(8))),
        (
            "provisional",
            Params::default().start_stream(&table.data()).unwrap(),
        ),
        ("wide", wide.fit(&linear(Method::Ilstsvm))),
    ]
}

/// Two rows of any width, with the labels of the worked rows.
fn probe(width: usize) -> Table {
    Table {
        values: (0..2 * width).map(|cell| 0.7 * cell as f64).collect(),
        width,
        ..Table::worked().pick([0, 8])
    }
}

#[test]
fn version_1_files_open_whole_and_go_on_learning() {
    for (name, mut expected) in kinds() {
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/{name}.v1.twinsvm"));

        let mut model = Model::load(path).unwrap();
        // An old file has no straight features, so the two would learn a new class differently.
        let probe = Table {
            labels: expected.classes()[..2].to_vec(),
            ..probe(expected.feature_map().width())
        };
        assert_eq!(
            (model.params(), model.schema().map(Schema::columns)),
            (expected.params(), expected.schema().map(Schema::columns))
        );
        assert_eq!(
            (model.rows(), model.can_learn()),
            (expected.rows(), expected.can_learn())
        );
        assert_equal(&model, &expected, &probe);
        if model.can_learn() {
            model.learn(&probe.data()).unwrap();
            expected.learn(&probe.data()).unwrap();
            assert_equal(&model, &expected, &probe);
        }
    }
}

#[test]
fn a_loaded_model_scores_bit_for_bit() {
    let (table, folder) = (Table::clouds(1, 70, 3, 3), tempfile::tempdir().unwrap());
    let path = folder.path().join("model");
    for (params, &rule) in every_kind().zip(Rule::ALL.iter().cycle()) {
        let model = table.fit(&params.gamma(0.1 + 0.2).rule(rule));
        for saved in [model.clone(), model.clone().into_predict_only()] {
            saved.save(&path).unwrap();
            let loaded = Model::load(&path).unwrap();
            assert_eq!(
                loaded.scores(table.rows()).unwrap(),
                model.scores(table.rows()).unwrap()
            );
            assert_eq!(
                (loaded.params(), loaded.report()),
                (model.params(), model.report())
            );
            assert_eq!(loaded.to_bytes(), saved.to_bytes());
        }
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn damage_is_named() {
    let bytes = Table::worked().fit(&Params::default()).to_bytes();
    for len in 0..bytes.len() {
        assert!(matches!(
            Model::from_bytes(&bytes[..len]),
            Err(Error::Truncated)
        ));
    }
    for bit in 0..8 * bytes.len() {
        let mut flipped = bytes.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        match (bit / 8, Model::from_bytes(&flipped).unwrap_err()) {
            (..8, Error::NotAModel)
            | (8..12, Error::NewerFormat { .. })
            | (12..20, Error::Truncated)
            | (8.., Error::Damaged(_)) => {}
            (byte, error) => panic!("byte {byte}: {error}"),
        }
    }
    let newer = [&bytes[..8], &999_u32.to_le_bytes(), &bytes[12..]].concat();
    assert!(matches!(
        Model::from_bytes(&newer),
        Err(Error::NewerFormat {
            found: 999,
            newest: 2
        })
    ));
    assert!(matches!(
        Model::from_bytes(&[&bytes[..], b"\n"].concat()),
        Err(Error::Damaged(_))
    ));
    assert!(matches!(
        Model::from_bytes(b"a,b,class\n"),
        Err(Error::NotAModel)
    ));
    assert!(matches!(
        Accumulator::from_bytes(&bytes),
        Err(Error::Damaged(_))
    ));
}

/// Edits files and mends their checksums, so that the edits reach the decoder and beyond.
#[test]
fn edited_files_never_panic() {
    let (mut rng, mut opened) = (rng(2), 0);
    for (_, model) in kinds() {
        let original = model.to_bytes();
        for _ in 0..std::env::var("TWINSVM_FUZZ_CASES").map_or(4000, |n| n.parse().unwrap()) {
            let mut bytes = original.clone();
            for _ in 0..rng.random_range(1..3) {
                let position = rng.random_range(24..bytes.len() - 8);
                let words = [
                    0,
                    1,
                    u64::MAX,
                    1 << 40,
                    f64::NAN.to_bits(),
                    f64::MAX.to_bits(),
                    (-1.0_f64).to_bits(),
                ];
                match words.get(rng.random_range(0..14)) {
                    Some(word) => {
                        bytes[position..position + 8].copy_from_slice(&word.to_le_bytes())
                    }
                    None => bytes[position] = rng.random(),
                }
            }
            let checksum = crc32fast::hash(&[&bytes[..20], &bytes[24..]].concat());
            bytes[20..24].copy_from_slice(&checksum.to_le_bytes());
            let Ok(mut model) = Model::from_bytes(&bytes) else {
                continue;
            };
            let probe = probe(model.feature_map().width());
            let _ = (
                model.scores(probe.rows()),
                model.planes(),
                model.merge(&model.clone()),
            );
            let _ = (
                model.predict_then_learn(&probe.data()),
                model.forget(&probe.data()),
            );
            opened += 1;
        }
    }
    assert!(
        opened > 1000,
        "too few edits got past the checks to test anything: {opened}"
    );
}

#[test]
fn a_failed_save_names_the_file() {
    let model = Params::default()
        .fit(&Dataset::new(Rows::from(&[[0.0], [1.0]]), &[0, 1]).unwrap())
        .unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("absent").join("model");
    assert!(
        model
            .save(&path)
            .unwrap_err()
            .to_string()
            .contains("absent")
    );
    assert!(matches!(Model::load(&path), Err(Error::Io { .. })));
}

#[cfg(unix)]
#[test]
fn saving_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("model"), folder.path().join("link"));
    std::fs::write(&file, "older").unwrap();
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
    symlink(&file, &link).unwrap();
    Table::worked().fit(&Params::default()).save(&link).unwrap();
    assert!(link.is_symlink() && Model::load(&file).is_ok());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_window_that_forgot_part_of_a_rows_weight_still_opens() {
    let table = Table::clouds(3, 20, 2, 2);
    let params = crate::support::linear(twinsvm::Method::Ilstsvm).window(50);
    let mut model = table.weighted(|_| 2.0).fit(&params);
    model.forget(&table.pick(0..1).data()).unwrap();
    assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap().rows(), 20);
}
