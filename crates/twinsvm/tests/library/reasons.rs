//! Importances and reasons, on rows whose labels follow a known rule.

use rand::RngExt;
use twinsvm::schema::{Column, Role, Schema, Vocabulary};
use twinsvm::{Kernel, Method, Model, Params, Search};

use crate::support::{Table, linear, rng};

/// Six columns, even between −1 and 1.
fn drawn(seed: u64, len: usize, rule: impl Fn(&[f64; 6]) -> i32) -> Table {
    let mut rng = rng(seed);
    let rows: Vec<[f64; 6]> = (0..len)
        .map(|_| std::array::from_fn(|_| rng.random_range(-1.0..1.0)))
        .collect();
    Table::new(&rows, &Vec::from_iter(rows.iter().map(rule)))
}

#[test]
fn a_pair_that_matters_only_together_is_found_among_noise() {
    let table = drawn(1, 800, |x| i32::from(x[1] * x[4] > 0.0));
    let auto = Search::default().fit(&table.data()).unwrap();
    for model in [auto, table.fit(&Params::default())] {
        let shares = model.importances().unwrap();
        assert!(shares[1] > 0.35 && shares[4] > 0.35, "{shares:?}");
        assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-12);

        let rows = [
            [0.9, 0.6, -0.9, 0.2, 0.7, 0.0],
            [0.1, -0.7, 0.8, 0.9, 0.6, -0.5],
        ];
        for mut reasons in model.reasons(&rows, 2).unwrap() {
            assert!(reasons.iter().all(|reason| reason.effect > 0.0));
            reasons.sort_by_key(|reason| reason.column);
            assert_eq!([reasons[0].column, reasons[1].column], [1, 4]);
        }
        let small = Model::from_bytes(&model.into_predict_only().to_bytes()).unwrap();
        assert_eq!(small.importances().unwrap(), shares);
    }
}

#[test]
fn a_linear_model_has_the_shares_that_its_training_rows_give() {
    let table = drawn(2, 6000, |x| i32::from(2.0 * x[0] - x[3] > 0.0));
    // The units of a column change nothing.
    let table = table.edited(|_, column, x| if column == 3 { 1000.0 * x + 5.0 } else { x });
    let model = table.fit(&linear(Method::Ilstsvm));
    let shares = model.importances().unwrap();
    let scores = model.scores(table.rows()).unwrap();
    let variation = |swapped: usize| {
        let other = |row: usize| table.row((row + 1) % table.len())[swapped];
        let edited = table.edited(|row, column, x| if column == swapped { other(row) } else { x });
        let moved = model.scores(edited.rows()).unwrap();
        (scores.iter().zip(moved))
            .map(|(a, b)| (a - b).powi(2))
            .sum::<f64>()
    };
    let expected = variation(0) / (variation(0) + variation(3));
    assert!(
        expected > 0.75 && (shares[0] - expected).abs() < 0.02,
        "{shares:?}"
    );
    assert!(shares[0] + shares[3] > 0.99);

    let reasons = &model
        .reasons(&[[0.5, 0.9, 0.9, 505.0, 0.9, 0.9]], 9)
        .unwrap()[0];
    assert_eq!(
        (reasons.len(), reasons[0].column, reasons[1].column),
        (6, 0, 3)
    );
    assert!(reasons[0].effect > 0.0 && reasons[1].effect < 0.0);
}

#[test]
fn a_linear_effect_is_the_mean_loss_of_lead_over_the_column() {
    let table = drawn(3, 3000, |x| {
        (1.5 * (x[2] + 1.0) + 0.3 * x[5]).clamp(0.0, 2.0) as i32
    });
    let model = Search::fixed(linear(Method::Ilstsvm).multiclass(twinsvm::Multiclass::Rest))
        .fit(&table.data())
        .unwrap();
    let row = [0.0, 0.1, 0.8, 0.3, -0.2, 0.5];
    let scores = model.scores(&[row]).unwrap();
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let lead = |value: f64| {
        let mut row = row;
        row[2] = value;
        let scores = model.scores(&[row]).unwrap();
        scores[order[0]] - scores[order[1]]
    };
    let usual = (0..table.len())
        .map(|other| lead(table.row(other)[2]))
        .sum::<f64>()
        / 3000.0;
    let reason = model.reasons(&[row], 1).unwrap()[0][0];
    assert_eq!(reason.column, 2);
    assert!(
        (reason.effect / (lead(0.8) - usual) - 1.0).abs() < 0.1,
        "{reason:?}"
    );
}

#[test]
fn the_indicators_of_a_text_column_count_as_one() {
    let categories = Vocabulary::new(["a", "b", "c", "d"]).unwrap();
    let number = |name| Column::new(name, Role::Number { fill: None });
    let text = Column::new(
        "kind",
        Role::Text {
            categories,
            fill: None,
        },
    );
    let columns = vec![
        Column::new("id", Role::Ignored),
        number("x"),
        text,
        number("y"),
    ];
    let schema = Schema::new(columns).unwrap();
    let table = drawn(4, 600, |_| 0).edited(|row, column, x| match column {
        1..=4 => f64::from(row % 4 + 1 == column),
        _ => x,
    });
    let labels: Vec<i32> = (0..600).map(|row| row % 2).collect();
    let data = twinsvm::Dataset::new(table.rows(), &labels)
        .unwrap()
        .with_schema(&schema)
        .unwrap();
    for kernel in [Kernel::Auto, Kernel::Rbf, Kernel::Linear] {
        let model = Params::default().kernel(kernel).fit(&data).unwrap();
        let shares = model.importances().unwrap();
        assert!(shares.len() == 3 && shares[1] > 0.9, "{kernel}: {shares:?}");
        let reasons = model.reasons(table.rows(), 1).unwrap();
        assert!(
            reasons
                .iter()
                .all(|row| row[0].column == 1 && row[0].effect > 0.0)
        );
    }
}
