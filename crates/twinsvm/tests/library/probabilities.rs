//! Calibration and costs, on rows whose true probabilities are known.

use rand::RngExt;
use rand_distr::StandardNormal;
use twinsvm::{Error, Kernel, Method, Metric, Model, Multiclass, Params, Search};

use crate::support::{Table, linear, rng};

/// Rows with labels drawn from a softmax, and its probabilities.
fn drawn(seed: u64, len: usize, biases: &[f64]) -> (Table, Vec<f64>) {
    let mut rng = rng(seed);
    let rows: Vec<[f64; 2]> = (0..len)
        .map(|_| std::array::from_fn(|_| rng.sample(StandardNormal)))
        .collect();
    let (mut labels, mut truth) = (Vec::new(), Vec::new());
    for [x, y] in &rows {
        let odds = |(class, bias): (u8, &f64)| {
            let (sine, cosine) = (f64::from(class) * 2.1).sin_cos();
            (bias + 1.2 * (x * cosine + y * sine)).exp()
        };
        let odds: Vec<f64> = (0..).zip(biases).map(odds).collect();
        let total: f64 = odds.iter().sum();
        let mut left = total * rng.random::<f64>();
        labels.push(
            odds.iter()
                .take_while(|&odds| {
                    left -= odds;
                    left > 0.0
                })
                .count() as i32,
        );
        truth.extend(odds.iter().map(|odds| odds / total));
    }
    (Table::new(&rows, &labels), truth)
}

fn mean_distance(model: &Model, table: &Table, truth: &[f64]) -> f64 {
    let probabilities = model.probabilities(table.rows()).unwrap();
    probabilities
        .iter()
        .zip(truth)
        .map(|(p, q)| (p - q).abs())
        .sum::<f64>()
        / truth.len() as f64
}

fn largest(values: &[f64], classes: usize) -> Vec<u32> {
    let first = |row: &[f64]| {
        (0..classes)
            .rev()
            .max_by(|&a, &b| row[a].total_cmp(&row[b]))
            .unwrap() as u32
    };
    values.chunks(classes).map(first).collect()
}

#[test]
fn probabilities_are_near_the_truth_and_agree_with_scores_and_labels() {
    for biases in [&[0.0, -1.0][..], &[0.0, 0.5, -1.0]] {
        let ((train, _), (test, truth)) = (drawn(1, 4000, biases), drawn(2, 3000, biases));
        let searches = [
            Search::default(),
            Search::new(linear(Method::Ilstsvm)).metric(Metric::LogLoss),
            Search::new(linear(Method::Lstsvm).multiclass(Multiclass::Rest)).metric(Metric::Auc),
            Search::fixed(Params::default().landmarks(40.into())),
        ];
        for search in searches {
            let model = search.fit(&train.data()).unwrap();
            let off = mean_distance(&model, &test, &truth);
            assert!(off < 0.055, "{off} {search:?}");
            let labels = model.predict_ids(test.rows()).unwrap();
            for values in [model.probabilities(test.rows()), model.scores(test.rows())] {
                assert!(
                    largest(&values.unwrap(), biases.len()) == labels,
                    "{search:?}"
                );
            }
        }
    }
}

#[test]
fn calibrating_the_papers_models_changes_no_score_even_where_votes_go_round() {
    let table = Table::clouds(3, 900, 2, 9);
    for params in [
        linear(Method::Ilstsvm),
        Params::default().landmarks(30.into()),
    ] {
        let (plain, calibrated) = (
            table.fit(&params),
            Search::fixed(params).fit(&table.data()).unwrap(),
        );
        assert!(matches!(
            plain.probabilities(table.rows()),
            Err(Error::NoProbabilities)
        ));
        assert_eq!(
            calibrated.scores(table.rows()).unwrap(),
            plain.scores(table.rows()).unwrap()
        );
        assert!(
            largest(&calibrated.probabilities(table.rows()).unwrap(), 9)
                == plain.predict_ids(table.rows()).unwrap()
        );
    }
}

#[test]
fn costs_balance_and_f1_move_the_decision_but_not_the_probabilities() {
    let ((train, _), (test, truth)) = (drawn(4, 8000, &[0.0, -4.0]), drawn(5, 8000, &[0.0, -4.0]));
    let outcome = |search: Search| {
        let model = Model::from_bytes(&search.fit(&train.data()).unwrap().to_bytes()).unwrap();
        assert!(mean_distance(&model, &test, &truth) < 0.02, "{search:?}");
        (model.evaluate(&test.data()).unwrap(), model)
    };
    let (plain, mut model) = outcome(Search::default());
    assert!(outcome(Search::default().metric(Metric::F1)).0.f1(1) > plain.f1(1) + 0.02);
    for kernel in [Kernel::Auto, Kernel::Linear] {
        let balanced = outcome(Search::new(Params::default().kernel(kernel).balanced(true))).0;
        assert!(balanced.recall(0) > 0.75 && balanced.recall(1) > 0.75 && plain.recall(1) < 0.5);
    }
    let costly = outcome(Search::default().costs([(1.into(), 4.0)].into())).1;
    model.set_threshold(0.2).unwrap();
    let probabilities = model.probabilities(test.rows()).unwrap();
    let expected: Vec<u32> = probabilities
        .chunks(2)
        .map(|row| u32::from(row[1] > 0.2))
        .collect();
    assert!(
        [&model, &costly]
            .iter()
            .all(|model| model.predict_ids(test.rows()).unwrap() == expected)
    );
    assert!(matches!(
        model.set_costs(&[(2.into(), 4.0)].into()),
        Err(Error::UnknownClass(_))
    ));
    assert!(
        model.set_threshold(1.0).is_err() && model.set_costs(&[(1.into(), 0.0)].into()).is_err()
    );
}

#[test]
fn a_shard_shares_the_calibration_only_with_the_parameters_that_it_is_for() {
    let table = drawn(6, 500, &[0.0, 0.0]).0;
    let model = Search::new(linear(Method::Ilstsvm))
        .fit(&table.data())
        .unwrap();
    let shard = |params: Params| {
        params
            .fit_with_map(model.feature_map(), &table.data())
            .unwrap()
    };
    assert_eq!(
        shard(model.params().clone())
            .probabilities(table.rows())
            .unwrap(),
        model.probabilities(table.rows()).unwrap()
    );
    assert!(!shard(model.params().clone().c(0.123)).has_probabilities());
}
