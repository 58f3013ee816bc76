//! Streams whose data changes: late classes, waking columns and moving boundaries.

use std::ops::{ControlFlow, Range};

use rand::RngExt;
use twinsvm::{Error, Kernel, Label, Method, Model, Params};

use crate::support::{Table, assert_equal, assert_is_fit_of, linear, rng};

fn accuracy(model: &Model, table: &Table) -> f64 {
    model.evaluate(&table.data()).unwrap().accuracy()
}

fn in_chunks(params: &Params, table: &Table, size: usize) -> Model {
    let chunk = |start| table.pick(start..table.len().min(start + size));
    let mut model = params.start_stream(&chunk(0).data()).unwrap();
    for start in (size..table.len()).step_by(size) {
        model.learn(&chunk(start).data()).unwrap();
    }
    model
}

/// Uniform rows in a cube, labelled by their position and their values.
fn uniform(seed: u64, len: usize, width: usize, class: impl Fn(usize, &[f64]) -> usize) -> Table {
    let mut rng = rng(seed);
    let values: Vec<f64> = (0..len * width)
        .map(|_| rng.random_range(-1.0..1.0))
        .collect();
    let label = |(row, values)| Label::from(class(row, values));
    Table {
        labels: values.chunks(width).enumerate().map(label).collect(),
        values,
        width,
        weights: None,
    }
}

fn is_inside(row: &[f64]) -> bool {
    row[0].hypot(row[1]) < 0.8
}

fn running_accuracy(answers: &[Option<Label>], table: &Table, rows: Range<usize>) -> f64 {
    let is_right = |row: &usize| answers[*row].as_ref() == Some(&table.labels[*row]);
    rows.clone().filter(is_right).count() as f64 / rows.len() as f64
}

fn auto() -> Params {
    Params::default().auto_window(true)
}

#[test]
fn classes_that_come_sorted_get_their_landmarks() {
    let blobs = uniform(1, 4000, 2, |row, _| row / 1000);
    let blobs = blobs.edited(|row, column, x| x + 30.0 * ((row / 1000) >> column & 1) as f64);
    let params = Params::default().landmarks(100.into());
    for size in [1, 170] {
        let model = in_chunks(&params, &blobs, size);
        assert_eq!(accuracy(&model, &blobs), 1.0);
        assert_is_fit_of(&model, &blobs);
        let landmarks = model
            .predict_ids(model.feature_map().landmarks().unwrap())
            .unwrap();
        assert!((0..4).all(|class| landmarks.iter().filter(|id| **id == class).count() >= 12));
    }
}

#[test]
fn a_learned_kernel_reaches_classes_beyond_its_first_rows() {
    let blobs = uniform(12, 800, 2, |row, _| row / 200);
    let blobs = blobs.edited(|row, column, x| x + 3.0 * (row / 200 * (1 - column)) as f64);
    for size in [50, 400] {
        let model = in_chunks(&Params::default().kernel(Kernel::Auto), &blobs, size);
        assert!(accuracy(&model, &blobs) > 0.99);
    }
}

#[test]
fn a_column_that_wakes_late_gets_its_scale() {
    let waking = |table: Table, size: f64| {
        table.edited(|row, column, x| {
            if column < 2 {
                x
            } else {
                x * size * f64::from(row >= 400)
            }
        })
    };
    let cases = [
        // Loud noise must not drown a kernel, nor a ridge a quiet signal.
        (
            Params::default().landmarks(100.into()),
            waking(uniform(2, 4000, 3, |_, row| is_inside(row).into()), 1e3),
        ),
        (
            linear(Method::Ilstsvm),
            waking(uniform(2, 4000, 3, |_, row| (row[2] > 0.0).into()), 1e-6),
        ),
    ];
    for (params, table) in cases {
        let (rows, test) = (table.pick(0..2000), table.pick(2000..4000));
        let goal = accuracy(&rows.fit(&params), &test) - 0.01;
        let (tested, _) = params.predict_then_learn(&rows.data()).unwrap();
        let looped = in_chunks(&params, &rows, 1);
        assert_equal(&tested, &looped, &test);
        for model in [looped, in_chunks(&params, &rows, 100)] {
            assert!(goal > 0.9 && accuracy(&model, &test) > goal);
            assert_is_fit_of(&model, &rows);
        }
    }
}

#[test]
fn a_column_that_wakes_after_the_map_is_fixed_drowns_nothing() {
    let table = uniform(11, 33_000, 3, |_, row| is_inside(row).into());
    let table = table.edited(|row, column, x| match column {
        2 => 0.1 + 1e3 * x * f64::from(row >= 27_000),
        _ => x,
    });
    let (rows, test) = (table.pick(0..30_000), table.pick(30_000..33_000));
    let params = Params::default().landmarks(40.into());
    for size in [1000, 27_000] {
        let model = Model::from_bytes(&in_chunks(&params, &rows, size).to_bytes()).unwrap();
        assert!(accuracy(&model, &test) > 0.95);
        assert_is_fit_of(&model, &rows);
    }
}

#[test]
fn a_steady_stream_keeps_its_map_and_in_the_end_lets_its_rows_go() {
    let (table, params) = (
        Table::clouds(3, 30_000, 8, 2),
        Params::default().landmarks(40.into()),
    );
    let mut model = in_chunks(&params, &table.pick(0..1000), 100);
    let map = model.feature_map().clone();
    for start in (1000..30_000).step_by(1000) {
        model
            .learn(&table.pick(start..start + 1000).data())
            .unwrap();
    }
    assert!(*model.feature_map() == map);
    assert!(model.to_bytes().len() < 10 * table.len());
    model.forget(&table.pick([5]).data()).unwrap();
    assert!(matches!(
        model.forget(&table.pick([5]).data()),
        Err(Error::NotLearned(0))
    ));
}

#[test]
fn a_full_window_ends_the_warm_up_however_few_rows_differ() {
    let table = Table::clouds(4, 49, 3, 2).pick((0..400).map(|row| row % 49));
    let mut model = in_chunks(&Params::default().window(100), &table.pick(0..100), 10);
    assert!(!model.is_provisional());
    let map = model.feature_map().clone();
    model
        .predict_then_learn(&table.pick(100..400).data())
        .unwrap();
    assert!(*model.feature_map() == map);
}

#[test]
fn a_merge_does_not_end_a_warm_up() {
    let (table, params) = (
        Table::clouds(5, 600, 3, 2),
        Params::default().landmarks(100.into()),
    );
    let mut young = params.start_stream(&table.pick(0..4).data()).unwrap();
    let shard = params
        .fit_with_map(young.feature_map(), &table.pick(4..20).data())
        .unwrap();
    assert!(matches!(young.merge(&shard), Err(Error::Incompatible(_))));
    young.merge(&young.clone()).unwrap();
    assert!(young.is_provisional());
    young.learn(&table.pick(4..600).data()).unwrap();
    assert_eq!(young.feature_map().dim(), 100);
    assert_is_fit_of(&young, &table.and(&table.pick(0..4)));
}

#[test]
fn an_automatic_window_recovers_from_a_flip_and_ignores_idle_columns() {
    let table = uniform(6, 9000, 8, |row, x| (is_inside(x) != (row >= 6000)).into());
    let (_, answers) = auto().predict_then_learn(&table.data()).unwrap();
    assert_eq!(answers[0], None);
    assert!(running_accuracy(&answers, &table, 5000..6000) > 0.95);
    assert!(running_accuracy(&answers, &table, 6150..6400) > 0.8);
    assert!(running_accuracy(&answers, &table, 8000..9000) > 0.92);
}

#[test]
fn an_automatic_window_loses_nothing_without_drift() {
    let squares = |_, x: &[f64]| {
        x.iter()
            .map(|x| (x * 2.0).floor() as i64)
            .sum::<i64>()
            .rem_euclid(2) as usize
    };
    for table in [uniform(7, 6000, 2, squares), Table::clouds(7, 6000, 10, 3)] {
        let (rows, test) = (table.pick(0..3000), table.pick(3000..6000));
        let fixed = accuracy(&rows.fit(&Params::default().landmarks(300.into())), &test);
        assert!(accuracy(&rows.fit(&auto()), &test) > fixed - 0.01);
    }
}

#[test]
fn an_automatic_window_parts_many_classes_as_well_as_pairs_do() {
    // A straight plane parts any two of these stripes, and no middle one from the rest.
    let table = uniform(10, 5000, 3, |_, x| ((x[0] + x[1] + 2.0) * 2.0) as usize);
    let (rows, test) = (table.pick(0..3000), table.pick(3000..5000));
    let fixed = accuracy(&rows.fit(&linear(Method::Ilstsvm).c(1.0)), &test);
    let mut model = rows.fit(&auto().kernel(Kernel::Linear));
    assert!(fixed > 0.9 && accuracy(&model, &test) > fixed - 0.01);

    let mut strays = rows.pick(0..50);
    strays.labels = (0..50)
        .map(|row| Label::from(row - 25 + 100 * i64::from(row >= 25)))
        .collect();
    model.learn(&strays.data()).unwrap();
    model.learn(&rows.pick(0..300).data()).unwrap();
    assert!(accuracy(&model, &test) > fixed - 0.02);

    let mut resumed = Model::from_bytes(&model.to_bytes()).unwrap();
    let answers = model.predict_then_learn(&test.data()).unwrap();
    assert_eq!(resumed.predict_then_learn(&test.data()).unwrap(), answers);
    assert!(resumed.to_bytes() == model.to_bytes());
}

#[test]
fn a_young_automatic_window_keeps_up_with_a_stream_that_has_none() {
    let (table, mut lead) = (Table::wdbc(), 0.0);
    for step in [101, 211, 307] {
        let rows = table.pick((0..300).map(|row| row * step % table.len()));
        let accuracy = |params: Params| {
            let (_, answers) = params.predict_then_learn(&rows.data()).unwrap();
            running_accuracy(&answers, &rows, 30..300)
        };
        lead += (accuracy(auto()) - accuracy(Params::default())) / 3.0;
    }
    assert!(lead > -0.01, "{lead}");
}

#[test]
fn an_automatic_window_resumes_exactly_in_bounded_room() {
    let class = |row, x: &[f64]| {
        if row > 2500 && x[2] > 0.7 {
            0
        } else {
            1 + usize::from(is_inside(x))
        }
    };
    let table = uniform(8, 12_000, 3, class).weighted(|row| (row % 4) as f64);
    for params in [auto(), auto().kernel(Kernel::Linear).balanced(true)] {
        let (whole, answers) = params.predict_then_learn(&table.data()).unwrap();
        let mut model = params.start_stream(&table.pick(0..2).data()).unwrap();
        for (row, answer) in answers.iter().enumerate().skip(2) {
            if row % 701 == 0 {
                model = Model::from_bytes(&model.to_bytes()).unwrap();
            }
            let next = table.pick([row]);
            assert_eq!(
                Some(model.predict(next.rows()).unwrap()[0]),
                answer.as_ref()
            );
            model.learn(&next.data()).unwrap();
        }
        assert!(model.to_bytes() == whole.to_bytes());
        let small = Model::from_bytes(&model.into_predict_only().to_bytes()).unwrap();
        assert_eq!(
            small.scores(table.rows()).unwrap(),
            whole.scores(table.rows()).unwrap()
        );
        assert!(!small.can_learn() && small.to_bytes().len() < 100_000);
    }
    let size = |len| {
        table
            .pick(0..len)
            .fit(&auto().kernel(Kernel::Linear))
            .to_bytes()
            .len()
    };
    assert!(size(12_000) < size(6000) + 1000);
}

#[test]
fn an_automatic_windows_probabilities_are_near_the_true_ones() {
    // The last column is hidden, and decides each label with the odds that the first gives.
    let chance = |x: f64| 1.0 / (1.0 + (-4.0 * x).exp());
    let table = uniform(9, 6000, 3, |_, x| {
        ((x[2] + 1.0) / 2.0 < chance(x[0])).into()
    });
    let table = table.edited(|_, column, x| if column == 2 { 0.0 } else { x });
    let (model, test) = (table.pick(0..5000).fit(&auto()), table.pick(5000..6000));
    let (probabilities, ids) = (
        model.probabilities(test.rows()).unwrap(),
        model.predict_ids(test.rows()).unwrap(),
    );
    let mut error = 0.0;
    for (row, pair) in probabilities.chunks(2).enumerate() {
        assert!(
            (pair[0] + pair[1] - 1.0).abs() < 1e-12 && ids[row] == u32::from(pair[1] > pair[0])
        );
        error += (pair[1] - chance(test.row(row)[0])).abs() / test.len() as f64;
    }
    assert!(error < 0.05, "{error}");
}

#[test]
fn an_automatic_window_shrugs_off_extreme_values_and_weights() {
    let table = uniform(10, 3000, 2, |_, x| is_inside(x).into());
    let wild = |row: usize, _, x| {
        [f64::MAX, f64::MIN, 1e-320, 1e9]
            .get(row % 500)
            .map_or(x, |wild| *wild)
    };
    for table in [
        table.edited(wild),
        table.edited(|_, _, x| 1e300 * x),
        table.edited(|row, _, x| if row < 1000 { 0.0 } else { x }),
        table.weighted(|_| 1e300),
        table.weighted(|row| if row < 1000 { 1e-200 } else { 1e200 }),
    ] {
        let (model, answers) = auto().predict_then_learn(&table.data()).unwrap();
        assert!(running_accuracy(&answers, &table, 2500..3000) > 0.93);
        Model::from_bytes(&model.to_bytes()).unwrap();
    }
}

#[test]
fn an_automatic_window_refuses_what_it_cannot_do_and_changes_nothing() {
    let table = Table::clouds(11, 5000, 3, 2);
    let mut model = table.pick(0..100).fit(&auto());
    let before = model.to_bytes();
    assert!(matches!(
        model.forget(&table.pick([0]).data()),
        Err(Error::AutoWindow(_))
    ));
    assert!(matches!(
        model.merge(&model.clone()),
        Err(Error::AutoWindow(_))
    ));
    let bad = table.edited(|row, _, x| if row == 4999 { f64::NAN } else { x });
    assert!(model.learn(&bad.data()).is_err() && model.predict(bad.rows()).is_err());
    let stop = |_| ControlFlow::Break(());
    assert!(matches!(
        model.learn(&table.data().with_progress(&stop)),
        Err(Error::Cancelled)
    ));
    assert!(model.to_bytes() == before);
    for params in [
        auto().gamma(1.0),
        auto().c(1.0),
        auto().window(9),
        auto().kernel(Kernel::Poly),
    ] {
        assert!(matches!(
            params.fit(&table.data()),
            Err(Error::Parameter { .. })
        ));
    }
}
