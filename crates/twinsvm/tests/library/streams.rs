//! Learning, forgetting and merging against a batch fit on the surviving rows.

use proptest::prelude::*;
use proptest::sample::select;
use twinsvm::{Accumulator, Error, Kernel, Label, Method, Model, Multiclass, Params, Rule, Scale};

use crate::support::{Table, assert_equal, assert_is_fit_of, every_kind, linear, seeded, worked};

fn incremental() -> impl Iterator<Item = Params> {
    every_kind().filter(|params| params.method.is_incremental())
}

#[derive(Clone, Debug)]
enum Operation {
    Learn(usize),
    PredictThenLearn(usize),
    Forget { count: usize, from: usize },
    Merge(usize),
    Reload,
}

fn operation() -> impl Strategy<Value = Operation> {
    let count = || prop_oneof![Just(1), 2..8_usize, 17..60_usize];
    prop_oneof![
        count().prop_map(Operation::Learn),
        count().prop_map(Operation::PredictThenLearn),
        (count(), 0..1000_usize).prop_map(|(count, from)| Operation::Forget { count, from }),
        count().prop_map(Operation::Merge),
        Just(Operation::Reload),
    ]
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_sequence_equals_the_batch_fit(
        params in select(incremental().collect::<Vec<_>>()),
        (rule, multiclass, balanced) in (select(Rule::ALL), select(Multiclass::ALL), any::<bool>()),
        window in prop::option::weighted(0.3, 30..90_usize),
        (seed, classes, weighted, young) in (any::<u64>(), 2..5_usize, any::<bool>(), any::<bool>()),
        operations in prop::collection::vec(operation(), 1..16),
    ) {
        let mut params = params.rule(rule).multiclass(multiclass).balanced(balanced);
        params.window = window;
        let source = Table::clouds(seed, 1000, 3, classes);
        let source = if weighted { source.weighted(|row| 0.3 + (row % 5) as f64) } else { source };
        // The first rows are of two classes only, so that others arrive late.
        let mut alive: Vec<usize> = (0..60).filter(|row| row % classes < 2).collect();
        let first = source.pick(alive.clone());
        let mut model = if young { params.start_stream(&first.data()).unwrap() } else { first.fit(&params) };
        let mut unseen = 60..1000;
        for operation in operations {
            let mut arrive = |count| {
                let rows: Vec<usize> = unseen.by_ref().take(count).collect();
                alive.extend(&rows);
                source.pick(rows)
            };
            match operation {
                Operation::Merge(count) if window.is_none() => {
                    let rows = arrive(count);
                    match model.merge(&params.fit_with_map(model.feature_map(), &rows.data()).unwrap()) {
                        Err(Error::Incompatible(_)) if model.is_provisional() => model.learn(&rows.data()).unwrap(),
                        outcome => outcome.unwrap(),
                    }
                }
                Operation::Learn(count) | Operation::Merge(count) => model.learn(&arrive(count).data()).unwrap(),
                Operation::PredictThenLearn(count) => drop(model.predict_then_learn(&arrive(count).data()).unwrap()),
                Operation::Forget { count, from } => {
                    alive.drain(..alive.len().saturating_sub(window.unwrap_or(usize::MAX)));
                    let count = count.min(alive.len() - 20);
                    let from = from % (alive.len() - count);
                    let (rows, before) = (source.pick(alive[from..from + count].to_vec()), model.to_bytes());
                    match model.forget(&rows.data()) {
                        // Without a ridge, a class may shrink to a row or two and leave nothing to resolve.
                        Err(Error::LostPrecision) if params.method == Method::Lstsvm && params.kernel != Some(Kernel::Linear) => {
                            prop_assert_eq!(model.to_bytes(), before);
                        }
                        Err(Error::TooFewLandmarks { .. }) => prop_assert_eq!(model.to_bytes(), before),
                        outcome => outcome.map(|()| drop(alive.drain(from..from + count))).unwrap(),
                    }
                }
                Operation::Reload => model = Model::from_bytes(&model.to_bytes()).unwrap(),
            }
            alive.drain(..alive.len().saturating_sub(window.unwrap_or(usize::MAX)));
            // Without a ridge, two classes of a row or two leave their planes all but undetermined.
            let tiny = (0..classes).filter(|class| (1..3).contains(&alive.iter().filter(|row| *row % classes == *class).count()));
            if params.method.has_ridge() || tiny.count() < 2 {
                assert_is_fit_of(&model, &source.pick(alive.clone()));
            }
        }
    }
}

#[test]
fn batching_changes_nothing() {
    let table = Table::worked();
    let batchings: [Vec<Vec<usize>>; 3] = [
        (0..9).map(|row| vec![row]).collect(),
        vec![(0..3).collect(), (3..9).collect()],
        (0..9).rev().map(|row| vec![row]).collect(),
    ];
    for params in incremental() {
        let whole = table.fit(&params);
        for batches in &batchings {
            let first = table.pick(batches[0].clone());
            // A young stream makes its own map, which on so few rows is that of the batch fit.
            for model in [
                params.fit_with_map(whole.feature_map(), &first.data()),
                params.start_stream(&first.data()),
            ] {
                let mut model = model.unwrap();
                assert_eq!(model.predict(&[[9.0, 9.0]]).unwrap(), [&first.labels[0]]);
                batches[1..]
                    .iter()
                    .for_each(|rows| model.learn(&table.pick(rows.clone()).data()).unwrap());
                assert_equal(&model, &whole, &table);
            }
        }
    }
}

#[test]
fn a_class_arrives_late_and_leaves() {
    let (table, late) = (Table::worked(), Table::new(&[[9.0, 0.0]], &[0]));
    for params in incremental() {
        let mut model = table.fit(&params);
        model.learn(&late.data()).unwrap();
        assert_is_fit_of(&model, &table.and(&late));
        model.forget(&late.data()).unwrap();
        assert_is_fit_of(&model, &table);
    }
}

#[test]
fn a_forgotten_outlier_leaves_no_residue() {
    let table = Table::worked();
    for method in [Method::Lstsvm, Method::Ilstsvm, Method::SmiIlstsvm] {
        for (size, company) in [1e3, 1e6, 1e9, 1e15]
            .into_iter()
            .flat_map(|size| [(size, 0), (size, 40)])
        {
            for params in [worked(method), linear(method)] {
                let rows =
                    Table::new(&[[size + 0.1, -size]], &[1]).and(&Table::clouds(1, company, 2, 2));
                let rows = Table {
                    labels: vec![Label::from(1); rows.len()],
                    ..rows
                };
                let mut model = table.fit(&params);
                let outcome = model.learn(&rows.data()).and_then(|()| {
                    let before = model.to_bytes();
                    model
                        .forget(&rows.data())
                        .inspect_err(|_| assert_eq!(model.to_bytes(), before))
                });
                match outcome {
                    Ok(()) => assert_is_fit_of(&model, &table),
                    Err(error) => assert!(
                        size > 1e6 && matches!(error, Error::LostPrecision),
                        "{size} {params:?}: {error}"
                    ),
                }
            }
        }
    }
}

#[test]
fn an_outlier_of_the_first_fit_is_refused_unless_a_window_holds_the_rest() {
    let (rest, outlier) = (Table::clouds(2, 100, 2, 2), Table::new(&[[1e7, 1e3]], &[1]));
    let params = linear(Method::Ilstsvm).scale(Scale::None);
    assert!(matches!(
        rest.and(&outlier).fit(&params).forget(&outlier.data()),
        Err(Error::LostPrecision)
    ));
    let mut model = rest.and(&outlier).fit(&params.window(101));
    model.forget(&outlier.data()).unwrap();
    assert_is_fit_of(&model, &rest);
}

#[test]
fn impossible_removals_are_refused() {
    let table = Table::worked();
    let kinds = |params: Params| {
        [
            params.clone().ledger(false),
            params.clone(),
            params.window(50),
        ]
    };
    for params in incremental().flat_map(kinds) {
        let mut model = table.fit(&params);
        let before = model.to_bytes();
        let unknown = [
            Table::new(&[[-3.0, 2.0]], &[-1]),
            Table::new(&[[0.0, 0.0]], &[5]),
            table.pick([5, 6, 7, 8, 8]),
            table.pick([5, 5, 6, 7]),
        ];
        for rows in unknown {
            assert!(
                matches!(
                    model.forget(&rows.data()),
                    Err(Error::NeverLearned(_) | Error::NotLearned(_))
                ),
                "{rows:?} {params:?}"
            );
        }
        assert!(matches!(
            model.forget(&table.data()),
            Err(Error::NothingLeft)
        ));
        assert_eq!(model.to_bytes(), before);
    }
}

#[test]
fn forgotten_rows_leave_the_landmarks_but_expired_ones_stay() {
    let table = Table::worked();
    let mut model = table.fit(&Params::default());
    model.forget(&table.pick([1, 6]).data()).unwrap();
    let landmarks = model.feature_map().landmarks().unwrap().as_slice().unwrap();
    assert!(
        landmarks.len() == 14
            && landmarks
                .chunks(2)
                .all(|row| row != table.row(1) && row != table.row(6))
    );
    assert_is_fit_of(&model, &table.pick([0, 2, 3, 4, 5, 7, 8]));

    let mut model = table.fit(&Params::default());
    let moved = table.edited(|_, _, value| value + 0.5);
    model.learn(&moved.data()).unwrap();
    let stripped = model.forget(&table.data());
    assert!(matches!(
        stripped,
        Err(Error::TooFewLandmarks { kept: 0, drawn: 9 })
    ));

    let mut model = table.fit(&Params::default().window(9));
    model.learn(&moved.data()).unwrap();
    assert_eq!(model.feature_map().dim(), 9);
    assert_is_fit_of(&model, &moved);
}

#[test]
fn a_window_follows_a_dying_column_and_a_running_clock() {
    let table = Table::clouds(3, 600, 4, 2);
    let table = table.edited(|row, column, value| {
        [
            value,
            value * f64::from(row < 100),
            value * f64::from(row > 400),
            1.7e9 + (row * row) as f64,
        ][column]
    });
    for params in incremental().filter(|params| params.kernel != Some(Kernel::Poly)) {
        let mut model = table.pick(0..40).fit(&params.c2(0.1).window(40));
        for row in 40..600 {
            model.learn(&table.pick([row]).data()).unwrap();
            assert_is_fit_of(&model, &table.pick(row - 39..=row));
        }
    }
}

#[test]
fn a_million_updates_leave_no_drift() {
    let table = Table::clouds(4, 500_100, 3, 2);
    let mut model = table.pick(0..100).fit(&linear(Method::SmiIlstsvm));
    for start in (0..500_000).step_by(5) {
        model
            .learn(&table.pick(start + 100..start + 105).data())
            .unwrap();
        model.forget(&table.pick(start..start + 5).data()).unwrap();
    }
    assert_is_fit_of(&model, &table.pick(500_000..500_100));
    assert_eq!(model.report().rebuilds, 0);
}

#[test]
fn predict_then_learn_equals_the_loop() {
    let table = Table::clouds(5, 1400, 3, 3).weighted(|row| (row % 7) as f64);
    let (first, rest) = (
        table.pick((0..45).filter(|row| row % 3 < 2)),
        table.pick(45..1400),
    );
    for (params, &rule) in incremental().zip(Rule::ALL.iter().cycle()) {
        let mut model = first.fit(&params.rule(rule));
        let mut looped = model.clone();
        let step = |row| {
            let row = rest.pick([row]);
            let label = looped.predict(row.rows()).unwrap()[0].clone();
            looped.learn(&row.data()).map(|()| label).unwrap()
        };
        assert!(
            model.predict_then_learn(&rest.data()).unwrap()
                == (0..rest.len()).map(step).collect::<Vec<_>>()
        );
        assert_eq!(model.rows(), looped.rows());
        assert_equal(&model, &looped, &table);
    }
}

#[test]
fn a_stream_from_one_row_ends_with_a_useful_map() {
    // The first class comes alone for longer than a warm-up.
    let table = Table::clouds(6, 2400, 5, 2)
        .edited(|_, column, value| value * 1000_f64.powi(column as i32 - 2));
    let rows = table.pick((0..800).step_by(2).chain(800..2000));
    for params in [
        linear(Method::Ilstsvm),
        Params::default().landmarks(60.into()),
    ] {
        let mut model = params.start_stream(&rows.pick([0]).data()).unwrap();
        model.predict_then_learn(&rows.pick(1..400).data()).unwrap();
        assert!(model.is_provisional());
        model
            .predict_then_learn(&rows.pick(400..1600).data())
            .unwrap();
        assert!(!model.is_provisional());
        assert_is_fit_of(&model, &rows);
        let accuracy = |model: &Model| {
            model
                .evaluate(&table.pick(2000..2400).data())
                .unwrap()
                .accuracy()
        };
        assert!(accuracy(&model) > accuracy(&rows.fit(&params)) - 0.02);
    }
}

#[test]
fn very_wide_models_stream_too() {
    let table = Table::clouds(7, 300, 512, 2);
    let params = linear(Method::SmiIlstsvm);
    let mut model = table.pick(0..20).fit(&params);
    model.learn(&table.pick(20..30).data()).unwrap();
    model.forget(&table.pick(0..5).data()).unwrap();
    model
        .merge(
            &params
                .fit_with_map(model.feature_map(), &table.pick(30..40).data())
                .unwrap(),
        )
        .unwrap();
    assert_is_fit_of(&model, &table.pick(5..40));
    // Now moments are the smaller form.
    model.learn(&table.pick(40..300).data()).unwrap();
    model.forget(&table.pick(5..290).data()).unwrap();
    assert_is_fit_of(&model, &table.pick(290..300));
}

#[test]
fn sums_of_shards_equal_the_whole() {
    let sorted = Table::clouds(8, 600, 3, 3).pick((0..3).flat_map(|class| (class..600).step_by(3)));
    let cases = incremental().map(|params| (params, sorted.clone()));
    for (params, table) in cases.chain([(linear(Method::Ilstsvm), Table::clouds(9, 600, 520, 2))]) {
        let whole = table.fit(&params);
        let map = (params.kernel != Some(Kernel::Linear)).then(|| whole.feature_map());
        let empty = Accumulator::new(&params, map).unwrap().to_bytes();
        let mut total = Accumulator::from_bytes(&empty).unwrap();
        for start in (0..600).step_by(150) {
            let mut shard = Accumulator::from_bytes(&empty).unwrap();
            shard.push(&table.pick(start..start + 10).data()).unwrap();
            shard
                .push(&table.pick(start + 10..start + 150).data())
                .unwrap();
            total
                .merge(&Accumulator::from_bytes(&shard.to_bytes()).unwrap())
                .unwrap();
        }
        assert_equal(&total.finish().unwrap(), &whole, &table);
    }
}

#[test]
fn an_idle_start_does_not_fix_the_map() {
    let table =
        Table::clouds(8, 900, 4, 2).edited(|row, _, value| if row < 300 { 0.0 } else { value });
    let params = Params::default().landmarks(50.into());
    let mut model = params.start_stream(&table.pick(0..300).data()).unwrap();
    model.learn(&table.pick(300..900).data()).unwrap();
    assert!(!model.is_provisional());
    assert_eq!(model.feature_map().dim(), 50);
}

#[test]
fn a_window_that_keeps_one_class_is_refused_and_a_path_keeps_to_its_window() {
    let table = Table::clouds(9, 150, 3, 3);
    let sorted = table.pick((0..3).flat_map(|class| (class..150).step_by(3)));
    let params = linear(Method::Ilstsvm).window(50);
    let path = [params.penalties()];
    for error in [
        params.fit(&sorted.data()).unwrap_err(),
        params.fit_path(&sorted.data(), &path).unwrap_err(),
    ] {
        assert!(matches!(error, Error::OneClassInWindow(50, _)), "{error}");
    }
    let on_path = &params.fit_path(&table.data(), &path).unwrap()[0];
    assert_eq!(on_path.rows(), 50);
    assert_equal(on_path, &table.fit(&params), &table);
}

#[test]
fn class_weights_are_row_weights_and_outlive_the_file() {
    let table = Table::clouds(10, 200, 3, 2);
    let weighted = table.weighted(|row| if row % 2 == 1 { 7.0 } else { 1.0 });
    for plain in incremental() {
        let params = plain.clone().class_weights([(1.into(), 7.0)].into());
        let mut model = Model::from_bytes(&table.pick(0..100).fit(&params).to_bytes()).unwrap();
        assert_equal(&model, &weighted.pick(0..100).fit(&plain), &table);
        model.learn(&table.pick(100..160).data()).unwrap();
        model
            .predict_then_learn(&table.pick(160..200).data())
            .unwrap();
        model.forget(&table.pick(150..170).data()).unwrap();
        let rest = weighted.pick((0..150).chain(170..200));
        assert_equal(
            &model,
            &plain
                .fit_with_map(model.feature_map(), &rest.data())
                .unwrap(),
            &table,
        );
    }
}
