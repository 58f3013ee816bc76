//! What a forget refuses, and what it leaves.

use proptest::prelude::*;
use twinsvm::{Accumulator, Error, Kernel, Label, Method, Model, Params};

use crate::support::{Table, assert_equal, assert_is_fit_of, linear, seeded};

fn reloaded(model: &Model) -> Model {
    Model::from_bytes(&model.to_bytes()).unwrap()
}

#[track_caller]
fn assert_refuses(model: &mut Model, rows: &Table, row: usize) {
    let before = model.to_bytes();
    let error = model.forget(&rows.data()).unwrap_err();
    assert!(
        matches!(error, Error::NotLearned(named) if named == row),
        "{error}"
    );
    assert!(model.to_bytes() == before);
}

/// A model of all the rows by each way that rows can come.
fn every_route(params: &Params, table: &Table) -> Vec<Model> {
    let (first, rest) = (table.pick(0..300), table.pick(300..table.len()));
    let start = first.fit(params);
    let [mut learned, mut tested, mut merged] = [(); 3].map(|()| start.clone());
    learned.learn(&rest.data()).unwrap();
    tested.predict_then_learn(&rest.data()).unwrap();
    merged
        .merge(
            &params
                .fit_with_map(start.feature_map(), &rest.data())
                .unwrap(),
        )
        .unwrap();
    let [mut sum, mut shard] =
        [(); 2].map(|()| Accumulator::new(params, Some(start.feature_map())).unwrap());
    sum.push(&first.data()).unwrap();
    shard.push(&rest.data()).unwrap();
    sum.merge(&Accumulator::from_bytes(&shard.to_bytes()).unwrap())
        .unwrap();
    let (stream, _) = params.predict_then_learn(&table.data()).unwrap();
    let window = table.fit(&params.clone().window(table.len()));
    vec![
        table.fit(params),
        learned,
        tested,
        merged,
        sum.finish().unwrap(),
        stream,
        window,
    ]
}

#[test]
fn a_row_that_the_model_lacks_is_named_however_the_others_came() {
    let table = Table::clouds(1, 2000, 3, 2);
    for params in [
        linear(Method::Ilstsvm),
        Params::default().landmarks(20.into()),
    ] {
        for model in every_route(&params, &table) {
            let mut model = reloaded(&model);
            let nudged = table.pick([7, 8]).edited(|row, column, x| {
                if (row, column) == (1, 2) {
                    x.next_up()
                } else {
                    x
                }
            });
            assert_refuses(&mut model, &nudged, 1);
            assert_refuses(
                &mut model,
                &Table {
                    labels: vec![Label::from(1)],
                    ..table.pick([0])
                },
                0,
            );
            assert_refuses(&mut model, &table.pick([3, 1500, 4, 1500]), 3);
            assert_refuses(&mut model, &table.pick([5]).weighted(|_| 2.0), 0);
            model.forget(&table.pick([0, 1999]).data()).unwrap();
            assert_refuses(&mut model, &table.pick([1999]), 0);
            assert_is_fit_of(&model, &table.pick(1..1999));
        }
    }
}

#[test]
fn strangers_are_refused_among_rows_of_small_whole_numbers() {
    // Such values differ in few bits, which is the hard case for a cheap hash.
    let rows = |range: std::ops::Range<usize>| Table {
        values: (range.clone())
            .flat_map(|row| (0..12).map(move |digit| (row / 3_usize.pow(digit) % 3) as f64 - 1.0))
            .collect(),
        width: 12,
        labels: range.map(|row| Label::from(row % 2)).collect(),
        weights: None,
    };
    let mut model = rows(0..200_000).fit(&linear(Method::Ilstsvm));
    model.forget(&rows(0..1).data()).unwrap();
    for row in 200_000..220_000 {
        assert!(matches!(
            model.forget(&rows(row..row + 1).data()),
            Err(Error::NotLearned(0))
        ));
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_ledger_agrees_with_a_count_of_each_rows_weight(
        steps in prop::collection::vec((any::<bool>(), 0..900_usize, prop_oneof![1..4_usize, 50..700_usize], 1..4_u8), 40),
    ) {
        let table = Table::clouds(2, 1700, 2, 2);
        let mut model = table.pick(1600..1700).fit(&linear(Method::Ilstsvm));
        let mut halves = vec![0; 1600];
        for (learns, from, count, weight) in steps {
            let (range, weight) = (from..from + count, u32::from(weight));
            let rows = table.pick(range.clone()).weighted(|_| f64::from(weight) / 2.0);
            if learns {
                model.learn(&rows.data()).unwrap();
                halves[range].iter_mut().for_each(|held| *held += weight);
            } else if let Some(row) = halves[range.clone()].iter().position(|held| *held < weight) {
                assert_refuses(&mut model, &rows, row);
                model = reloaded(&model);
            } else {
                model.forget(&rows.data()).unwrap();
                halves[range].iter_mut().for_each(|held| *held -= weight);
            }
        }
        model.forget(&table.pick(0..1600).weighted(|row| f64::from(halves[row]) / 2.0).data()).unwrap();
        assert_is_fit_of(&model, &table.pick(1600..1700));
    }
}

#[test]
fn the_ledger_takes_five_bytes_a_row_and_can_be_left_out() {
    let (table, params) = (Table::clouds(3, 10_000, 3, 2), linear(Method::Ilstsvm));
    let mut bare = table.fit(&params.clone().ledger(false));
    let size = bare.to_bytes().len();
    assert_eq!((table.fit(&params).to_bytes().len() - size) / 1000, 50);
    bare.learn(&table.data()).unwrap();
    assert!(bare.to_bytes().len() < size + 1000);
    // Its rows are taken on trust, also by a model that they are merged into.
    let mut merged = params
        .fit_with_map(bare.feature_map(), &table.pick(0..2).data())
        .unwrap();
    merged.merge(&bare).unwrap();
    merged.forget(&table.and(&table.pick(0..2)).data()).unwrap();
    assert_is_fit_of(&merged, &table);
}

#[test]
fn a_landmark_leaves_only_with_its_last_copy() {
    let table = Table::wdbc().pick(0..200);
    let first = table.fit(&Params::default());
    let mut model = first.clone();
    model.learn(&table.data()).unwrap();
    model.forget(&table.data()).unwrap();
    assert!(model.feature_map() == first.feature_map());
    assert_equal(&model, &first, &table);

    let distinct = Table::clouds(4, 8, 3, 2);
    let mut model = distinct
        .pick((0..800).map(|row| row % 8))
        .fit(&Params::default());
    model.forget(&distinct.data()).unwrap();
    assert_eq!(model.feature_map().dim(), 8);
    assert_eq!(model.evaluate(&distinct.data()).unwrap().accuracy(), 1.0);
    // The two rows that remain are landmarks, so they need no others.
    model
        .forget(&distinct.pick((0..6 * 99).map(|row| row % 6)).data())
        .unwrap();
    assert_eq!(model.feature_map().dim(), 2);
    assert_eq!(
        model
            .evaluate(&distinct.pick(6..8).data())
            .unwrap()
            .accuracy(),
        1.0
    );
}

#[test]
fn replacing_the_oldest_rows_is_refused_before_it_harms() {
    let (table, params) = (Table::wdbc(), Params::default());
    let accuracy = |model: &Model| {
        model
            .evaluate(&table.pick(300..569).data())
            .unwrap()
            .accuracy()
    };
    for params in [
        params.clone(),
        params.clone().ledger(false),
        params.window(1000),
    ] {
        let (mut model, mut refusals) = (table.pick(0..120).fit(&params), 0);
        let before = accuracy(&model);
        for start in (0..180).step_by(30) {
            model
                .learn(&table.pick(start + 120..start + 150).data())
                .unwrap();
            model = reloaded(&model);
            match model.forget(&table.pick(start..start + 30).data()) {
                Err(Error::TooFewLandmarks { drawn: 120, .. }) => refusals += 1,
                outcome => outcome.unwrap(),
            }
            assert!(accuracy(&model) > before - 0.02);
        }
        // A model that holds its rows draws new landmarks from them.
        assert_eq!(refusals, if params.window.is_some() { 0 } else { 2 });
    }
}

#[test]
fn a_class_keeps_some_landmarks_of_its_own() {
    let table = Table::clouds(5, 800, 3, 4);
    let mut model = table.pick(0..200).fit(&Params::default());
    model.learn(&table.pick(200..800).data()).unwrap();
    let outcome = model.forget(&table.pick((0..200).step_by(4)).data());
    assert!(matches!(
        outcome,
        Err(Error::TooFewLandmarks {
            kept: 150,
            drawn: 200
        })
    ));
    model
        .forget(&table.pick((0..800).step_by(4)).data())
        .unwrap();
    assert_eq!(model.classes().len(), 3);
}

#[test]
fn no_value_of_a_forgotten_row_is_in_the_file() {
    let table = Table::clouds(6, 400, 3, 2);
    for kernel in [Kernel::Linear, Kernel::Rbf] {
        let params = Params::default().kernel(kernel);
        for mut model in every_route(&params.landmarks(100.into()), &table) {
            let lone = Table::new(&[[0.123, 4.567, 8.901]], &[7]);
            model
                .learn(&lone.and(&table.pick(398..400)).data())
                .unwrap();
            model
                .learn(&Table::new(&[[1.0, 2.0, 3.0], [2.0, 1.0, 5.0]], &[7, 7]).data())
                .unwrap();
            // The first rows of each class gave the point that its moments are measured from.
            let leaving = lone.and(&table.pick(5..80));
            let (before, holds) = (model.to_bytes(), |bytes: &[u8], value: &f64| {
                bytes.windows(8).any(|window| window == value.to_le_bytes())
            });
            assert!(leaving.values.iter().any(|value| holds(&before, value)));
            model.forget(&leaving.data()).unwrap();
            let after = model.to_bytes();
            assert!(
                !leaving.values.iter().any(|value| holds(&after, value)),
                "{:?}",
                model.params()
            );
        }
    }
}
