//! Tuning, cross-validation and the figures they report.

use proptest::prelude::*;
use rand::RngExt;
use rand_distr::StandardNormal;
use twinsvm::{
    Confusion, Error, Kernel, Method, Metric, Multiclass, Params, Rule, Sampler, Search,
};

use crate::support::{Table, assert_equal, error, every_kind, linear, rng, seeded};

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
        Params::default().kernel(Kernel::Rbf).landmarks(250.into()),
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

/// The search's shared moments must score as plain fits do, each with a map of its own.
#[test]
fn the_search_score_equals_fold_by_fold_fits() {
    let table = Table::clouds(2, 150, 2, 3).weighted(|row| 0.25 * (1 + row % 3) as f64);
    // The search sorts the rows by their hashes, and deals them into folds.
    let (hashes, mut order) = (table.data().fingerprints(0), Vec::from_iter(0..150));
    order.sort_by_key(|&row| hashes[row]);
    let sample = table.pick(order);
    let folds = sample.data().stratified_folds(5, 0);
    for params in every_kind() {
        let search = Search::new(params.gamma(0.5).tolerance(1e-6));
        let tuned = search.tune(&table.data()).unwrap();
        let outcome = |fold| {
            let part =
                |held_out| sample.pick((0..150).filter(|&row| (folds[row] == fold) == held_out));
            part(false)
                .fit(&tuned.params)
                .evaluate(&part(true).data())
                .unwrap()
        };
        let expected = pooled(&(0..5).map(outcome).collect::<Vec<_>>()).accuracy();
        assert!(
            (tuned.score.unwrap() - expected).abs() < 1e-12,
            "{:?}",
            tuned.params
        );
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    /// Each row has a category of its own or shares one with few, which a scaler made from all
    /// the rows would turn into a mark of its weight, and so of its class.
    #[test]
    fn on_random_labels_the_search_scores_at_chance(
        (seed, categories, copies) in (any::<u64>(), 0..300_usize, 1..4_usize),
        (class_weight, spread) in (prop::sample::select(vec![1.0, 2.3, 0.1]), 0.0..1.0_f64),
        kernel in prop::sample::select(Kernel::ALL),
    ) {
        let (mut rng, len) = (rng(seed), 400);
        let labels: Vec<bool> = (0..len).map(|_| rng.random_bool(0.3)).collect();
        let mut values = Vec::new();
        for _ in 0..len {
            let category = rng.random_range(0..=categories);
            values.push(rng.sample(StandardNormal));
            values.extend((0..categories).map(|column| f64::from(column == category)));
        }
        let weight = |&rare: &bool| (1.0 + spread * rng.random::<f64>()) * if rare { class_weight } else { 1.0 };
        let weights = Some(labels.iter().map(weight).collect());
        let table = Table { values, width: 1 + categories, labels: labels.into_iter().map(Into::into).collect(), weights };
        let repeats = |row: usize| if table.labels[row] == 1 { copies + 1 } else { copies };
        let repeated = table.pick((0..len).flat_map(|row| vec![row; repeats(row)]));
        let search = Search::new(Params::default().kernel(kernel).landmarks(100.into()));
        let score = search.metric(Metric::BalancedAccuracy).tune(&repeated.data()).unwrap().score;
        // The best of many candidates lies up to three standard errors above a half.
        prop_assert!(score.unwrap() < 0.6, "{score:?}");
    }
}

#[test]
fn copies_are_weights_and_the_scale_of_the_weights_changes_nothing() {
    let table = Table::wdbc().pick(0..300);
    let scores = |table: &Table| {
        let search = Search::new(Params::default().kernel(Kernel::Rbf));
        search
            .fit(&table.data())
            .unwrap()
            .scores(Table::wdbc().rows())
            .unwrap()
    };
    let expected = scores(&table);
    let tripled = table.pick((0..900).map(|row| row % 300));
    for same in [
        table.weighted(|_| 1000.0),
        table.weighted(|_| 1e6),
        tripled.clone(),
    ] {
        assert!(error(&scores(&same), &expected) < 1e-6);
    }
    let nested =
        |table: &Table| pooled(&Search::default().cross_validate(&table.data(), 3).unwrap());
    assert!((nested(&tripled).accuracy() - nested(&table).accuracy()).abs() < 1e-12);
}

#[test]
fn a_few_patterns_that_repeat_are_learned_by_heart() {
    let corner = |row: usize| [1, 2, 4].map(|bit| f64::from(row & bit > 0));
    let parity: Vec<i32> = (0..800_i32)
        .map(|row| (row % 8).count_ones() as i32 % 2)
        .collect();
    let table = Table::new(&(0..800).map(corner).collect::<Vec<_>>(), &parity);
    assert_eq!(
        pooled(&Search::default().cross_validate(&table.data(), 3).unwrap()).accuracy(),
        1.0
    );
}

#[test]
fn passes_over_batches_give_the_model_of_all_the_rows() {
    let table = Table::clouds(8, 75_000, 3, 3);
    for &kernel in Kernel::ALL {
        let params = Params::default()
            .kernel(kernel)
            .landmarks(30.into())
            .seed(4);
        // In any order of the rows, the sampler draws what the search does.
        let mut sampler = Sampler::new(&params, 3);
        (0..table.len())
            .rev()
            .for_each(|row| sampler.offer(row, &table.labels[row], || ()));
        let drawn = sampler.drawn();
        let sample = table
            .pick(drawn.iter().map(|row| row.position))
            .weighted(|row| drawn[row].stands_for);
        assert_eq!(sample.len(), params.sample_rows(3).min(table.len()));
        let search = Search::new(params);
        let tuned = search.tune_on_sample(&sample.data(), table.len()).unwrap();
        let model = tuned.fit_in_passes(None, |visit| {
            (0..3)
                .try_for_each(|part| visit(&table.pick(part * 25_000..(part + 1) * 25_000).data()))
        });
        assert_equal(&model.unwrap(), &search.fit(&table.data()).unwrap(), &table);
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
fn balanced_classes_find_one_in_a_thousand() {
    let table = Table::clouds(4, 80_000, 6, 2);
    let train = table.pick((0..78_000).filter(|row| row % 2 == 0 || row % 2000 == 1));
    for &kernel in Kernel::ALL {
        let params = Params::default()
            .kernel(kernel)
            .landmarks(100.into())
            .balanced(true);
        let tuned = Search::new(params).tune(&train.data()).unwrap();
        assert_eq!(tuned.metric, Metric::BalancedAccuracy);
        let outcome = tuned
            .fit(&train.data())
            .unwrap()
            .evaluate(&table.pick(78_000..80_000).data());
        assert!(outcome.unwrap().accuracy() > 0.9, "{kernel}");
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
    let scores: Vec<f64> = Metric::ALL[..3]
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
    let search = Search::new(linear(Method::Ilstsvm).c(1.0 / 64.0));
    let tuned = search.tune(&table.data()).unwrap();
    let own = tuned.score.unwrap();
    let folds = Search::new(tuned.params)
        .cross_validate(&table.data(), 5)
        .unwrap();
    let honest = folds.iter().map(|fold| fold.accuracy()).sum::<f64>() / 5.0;
    assert!((own - honest).abs() < 0.05, "{own} and {honest}");
}
