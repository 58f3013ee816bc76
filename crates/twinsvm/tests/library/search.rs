//! Tuning, cross-validation and the figures they report.

use rand::RngExt;
use rand_distr::StandardNormal;
use twinsvm::{Confusion, Error, Kernel, Method, Metric, Multiclass, Params, Rule, Search};

use crate::support::{Table, error, every_kind, linear, rng};

fn crossed_lines(seed: u64, len: usize) -> Table {
    let (mut rng, labels) = (rng(seed), [1, -1].repeat(len / 2));
    let point = |&slope: &i32| {
        let x = rng.random_range(-0.8..1.2);
        [
            x,
            f64::from(slope) * x + 0.08 * rng.sample::<f64, _>(StandardNormal),
        ]
    };
    Table::new(&labels.iter().map(point).collect::<Vec<_>>(), &labels)
}

fn pooled(folds: &[Confusion]) -> Confusion {
    let mut total = Confusion::default();
    folds.iter().for_each(|fold| total.add(fold));
    total
}

#[test]
fn a_linear_model_solves_the_crossed_lines() {
    for (seed, &method) in (0..10).zip(Method::ALL.iter().cycle()) {
        let model = Search::new(linear(method))
            .fit(&crossed_lines(seed, 200).data())
            .unwrap();
        assert!(
            model
                .evaluate(&crossed_lines(99, 2000).data())
                .unwrap()
                .accuracy()
                > 0.9,
            "{:?}",
            model.params()
        );
    }
}

#[test]
fn finds_a_gamma_far_from_the_default() {
    let mut rng = rng(1);
    let rows: Vec<[f64; 2]> = (0..2500)
        .map(|_| [rng.random_range(0.0..6.0), rng.random_range(0.0..6.0)])
        .collect();
    let chessboard = Table::new(
        &rows,
        &rows
            .iter()
            .map(|[x, y]| (*x as i32 + *y as i32) % 2)
            .collect::<Vec<_>>(),
    );
    let (train, test, params) = (
        chessboard.pick(0..1500),
        chessboard.pick(1500..2500),
        Params::default().landmarks(250.into()),
    );
    assert!(
        train
            .fit(&params)
            .evaluate(&test.data())
            .unwrap()
            .accuracy()
            < 0.7
    );
    assert!(
        Search::new(params)
            .fit(&train.data())
            .unwrap()
            .evaluate(&test.data())
            .unwrap()
            .accuracy()
            > 0.9
    );
}

/// With nothing but the rule to tune, the search's shared moments must score as plain fits do.
#[test]
fn the_search_score_equals_fold_by_fold_fits() {
    let table = Table::clouds(2, 150, 2, 3).weighted(|row| 0.25 * (1 + row % 3) as f64);
    for params in every_kind() {
        let params = params
            .clone()
            .with_penalties(params.penalties())
            .gamma(0.5)
            .balanced(false);
        let tuned = Search::new(params.clone())
            .metric(Metric::F1)
            .tune(&table.data())
            .unwrap();
        let map = params.feature_map(&table.data()).unwrap();
        // The search shuffles each class with its seed, and deals that sample into folds.
        let dealt = table.data().stratified_folds(150, 0);
        let mut order: Vec<usize> = (0..150).collect();
        order.sort_by_key(|&row| dealt[row]);
        let sample = table.pick(order);
        let folds = sample.data().stratified_folds(5, 0);
        let outcome = |fold| {
            let model = tuned.params.fit_with_map(
                &map,
                &sample
                    .pick((0..150).filter(|&row| folds[row] != fold))
                    .data(),
            );
            model
                .unwrap()
                .evaluate(
                    &sample
                        .pick((0..150).filter(|&row| folds[row] == fold))
                        .data(),
                )
                .unwrap()
        };
        let expected = pooled(&(0..5).map(outcome).collect::<Vec<_>>()).score(Metric::F1);
        assert!(
            (tuned.score.unwrap() - expected).abs() < 1e-12,
            "{params:?}"
        );
    }
}

#[test]
fn keeps_what_the_caller_set() {
    let table = Table::clouds(3, 80, 3, 2);
    let tuned = Search::new(
        Params::default()
            .c1(0.3)
            .c4(0.7)
            .gamma(0.11)
            .rule(Rule::Distance),
    )
    .tune(&table.data())
    .unwrap();
    let Params {
        c1,
        c2,
        c4,
        gamma,
        rule,
        ..
    } = tuned.params;
    assert_eq!(
        (c1, c4, gamma, rule),
        (Some(0.3), Some(0.7), Some(0.11), Some(Rule::Distance))
    );
    assert!(c2.is_some() && tuned.candidates > 10);
    let fixed = Search::new(tuned.params.clone())
        .tune(&table.data())
        .unwrap();
    assert_eq!((fixed.params, fixed.candidates), (tuned.params, 0));
}

#[test]
fn finds_a_class_that_is_one_in_a_thousand() {
    let table = Table::clouds(4, 80_000, 6, 2);
    let train = table.pick((0..78_000).filter(|row| row % 2 == 0 || row % 2000 == 1));
    for params in [
        linear(Method::Ilstsvm),
        Params::default().landmarks(100.into()),
    ] {
        let tuned = Search::new(params).tune(&train.data()).unwrap();
        assert_eq!(
            (tuned.metric, tuned.params.balanced),
            (Metric::BalancedAccuracy, Some(true))
        );
        assert!(
            train
                .fit(&tuned.params)
                .evaluate(&table.pick(78_000..80_000).data())
                .unwrap()
                .accuracy()
                > 0.9
        );
    }
}

#[test]
fn tunes_many_classes_wide_rows_and_tiny_data() {
    let cases = [
        (
            Table::clouds(5, 720, 12, 12),
            Params::default().landmarks(200.into()),
        ),
        (
            Table::clouds(5, 720, 12, 4),
            Params::default()
                .landmarks(50.into())
                .multiclass(Multiclass::Rest),
        ),
        (Table::clouds(6, 60, 600, 3), linear(Method::SmiIlstsvm)),
        (
            Table::clouds(7, 120, 5, 2),
            Params::default().kernel(Kernel::Poly),
        ),
    ];
    for (table, params) in cases {
        let (train, test) = (
            table.pick(0..table.len() / 2),
            table.pick(table.len() / 2..table.len()),
        );
        let accuracy = |model: twinsvm::Model| model.evaluate(&test.data()).unwrap().accuracy();
        assert!(
            accuracy(Search::new(params.clone()).fit(&train.data()).unwrap())
                > accuracy(train.fit(&params)) - 0.06
        );
    }
    for rows in [vec![0, 8], vec![0, 1, 8]] {
        let tiny = Table::worked().pick(rows);
        assert_eq!(
            Search::default().fit(&tiny.data()).unwrap().classes().len(),
            2
        );
        assert!(matches!(
            Search::default().cross_validate(&tiny.data(), 5),
            Err(Error::TooFewRows)
        ));
    }
}

#[test]
fn random_labels_score_at_chance() {
    let mut total = 0.0;
    for seed in 0..8 {
        let noise = Table {
            labels: Table::clouds(0, 100, 1, 2).labels,
            ..Table::clouds(seed, 100, 30, 1)
        };
        let params = if seed % 2 == 0 {
            Params::default()
        } else {
            linear(Method::Ilstsvm)
        };
        let outcomes = pooled(
            &Search::new(params)
                .cross_validate(&noise.data(), 5)
                .unwrap(),
        );
        assert_eq!(outcomes.total(), 100.0);
        total += outcomes.accuracy() / 8.0;
    }
    assert!((total - 0.5).abs() < 0.05, "{total}");
}

#[test]
fn figures_of_a_known_confusion() {
    let model =
        Table::new(&[[0.0], [0.1], [10.0], [10.1]], &[0, 0, 1, 1]).fit(&linear(Method::Lstsvm));
    // Class 0: three right and one wrong. Class 1: one right, of weight 4, and two wrong.
    let test = Table::new(
        &[[0.0], [0.0], [0.0], [10.0], [10.0], [0.0], [0.0]],
        &[0, 0, 0, 0, 1, 1, 1],
    );
    let mut confusion = model
        .evaluate(&test.weighted(|row| if row == 4 { 4.0 } else { 1.0 }).data())
        .unwrap();
    let figures = [
        confusion.precision(1),
        confusion.recall(1),
        confusion.count(1, 0),
        confusion.support(0),
    ];
    assert!(error(&figures, &[0.8, 4.0 / 6.0, 2.0, 4.0]) < 1e-15);
    let scores: Vec<f64> = Metric::ALL
        .iter()
        .map(|&metric| confusion.score(metric))
        .collect();
    assert!(error(&scores, &[0.7, (0.75 + 4.0 / 6.0) / 2.0, 8.0 / 11.0]) < 1e-15);
    // A class that the model never saw is always wrong.
    confusion.add(&model.evaluate(&Table::new(&[[0.0]], &[-5]).data()).unwrap());
    assert_eq!(confusion.classes(), [-5, 0, 1]);
    assert!(error(&[confusion.score(Metric::F1)], &[(0.6 + 8.0 / 11.0) / 3.0]) < 1e-15);
}

#[test]
fn wide_folds_score_as_models_fitted_without_them() {
    let noise = Table::clouds(21, 100, 3000, 2);
    // Weakens the classes' difference until it takes all the columns to see it.
    let other = Table::clouds(22, 100, 3000, 2);
    let table = noise.edited(|row, column, value| {
        0.04 * value + other.row(row)[column] - other.row((row + 2) % 100)[column]
    });
    let search = Search::new(linear(Method::Ilstsvm).c(1.0 / 64.0).ridge(0.5));
    let own = search.tune(&table.data()).unwrap().score.unwrap();
    let folds = search.cross_validate(&table.data(), 5).unwrap();
    let honest = folds.iter().map(|fold| fold.accuracy()).sum::<f64>() / 5.0;
    assert!((own - honest).abs() < 0.05, "{own} and {honest}");
}
