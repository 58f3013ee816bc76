//! Classes that come after a kernel's map is fixed.

use rand::RngExt;
use rand_distr::StandardNormal;
use twinsvm::{Error, Kernel, Label, Model, Multiclass, Params, Rule, Search};

use crate::support::reference::{dot, fitted_values, least_squares};
use crate::support::{Table, assert_equal, assert_is_fit_of, error, rng};

/// Four sorted classes. The first two differ in column 0, and the others lie beyond them there and
/// in the last column.
fn blobs(seed: u64, each: usize, width: usize) -> Table {
    let mut rng = rng(seed);
    let value = |cell: usize| {
        let (class, column) = (cell / width / each, cell % width);
        let centre = match column {
            0 => [0.0, 8.0, 80.0, 80.0][class],
            _ if column + 1 == width => [0.0, 0.0, 70.0, 90.0][class],
            _ => 0.0,
        };
        centre + rng.sample::<f64, _>(StandardNormal)
    };
    Table {
        values: (0..4 * each * width).map(value).collect(),
        width,
        labels: (0..4 * each).map(|row| (row / each).into()).collect(),
        weights: None,
    }
}

fn rbf() -> Params {
    Params::default().landmarks(60.into())
}

fn reloaded(model: &Model) -> Model {
    Model::from_bytes(&model.to_bytes()).unwrap()
}

#[test]
fn far_classes_are_learned_and_forgotten_after_a_fit() {
    for width in [3, 70] {
        let (table, test) = (blobs(1, 200, width), blobs(2, 200, width));
        let (early, late) = (table.pick(0..400), table.pick(400..800));
        let tuned = Search::default().fit(&early.data()).unwrap();
        let fixed = [
            rbf(),
            rbf().rule(Rule::Distance).balanced(true),
            rbf().kernel(Kernel::Auto).ledger(false),
        ];
        for first in fixed.iter().map(|params| early.fit(params)).chain([tuned]) {
            let accuracy = |model: &Model, rows| {
                let outcome = model.evaluate(&test.pick(rows).data());
                outcome.unwrap().accuracy()
            };
            let mut model = reloaded(&first);
            model.learn(&late.data()).unwrap();
            model = reloaded(&model);
            assert!(accuracy(&model, 400..800) > 0.99, "{:?}", model.params());
            assert!(accuracy(&model, 0..400) > accuracy(&first, 0..400) - 0.01);
            assert_is_fit_of(&model, &table);
            model.forget(&late.data()).unwrap();
            assert_equal(&model, &first, &test);
        }
    }
}

#[test]
fn late_classes_give_one_model_however_they_come() {
    let table = blobs(3, 60, 3);
    let late = table.pick((0..120).map(|row| 120 + row * 7 % 120));
    for params in [rbf(), rbf().multiclass(Multiclass::Rest)] {
        let first = table.pick(0..120).fit(&params);
        let [mut tested, mut looped, mut merged] = [(); 3].map(|()| first.clone());
        let answers = tested.predict_then_learn(&late.data()).unwrap();
        for (row, answer) in answers.iter().enumerate() {
            let row = late.pick([row]);
            assert_eq!(looped.predict(row.rows()).unwrap()[0], answer);
            looped.learn(&row.data()).unwrap();
        }
        let shard = params.fit_with_map(first.feature_map(), &late.data());
        merged.merge(&shard.unwrap()).unwrap();
        for model in [tested, looped, merged] {
            assert!(model.planes().iter().any(|plane| plane.w.len() == 60 + 3));
            assert_is_fit_of(&model, &table);
        }
    }
}

#[test]
fn a_straight_plane_is_the_least_squares_plane_of_its_pair() {
    let table = blobs(4, 100, 3);
    let mut model = table.pick(0..200).fit(&rbf().c(0.5));
    model.learn(&table.pick(200..400).data()).unwrap();
    let (planes, pair) = (model.planes(), table.pick(200..400));
    assert!(planes[..2].iter().all(|plane| plane.w.len() == 60));

    let (index, plane) = (planes.len() - 2, &planes[planes.len() - 2]);
    assert_eq!(plane.class, Label::from(3));
    let values = fitted_values(&model, &pair, index);
    let shown = (0..200).map(|row| dot(&plane.w[60..], pair.row(row)) + plane.b);
    assert!(error(&Vec::from_iter(shown), &values) < 1e-10);

    let root = |row: usize| if row < 100 { 0.5_f64.sqrt() } else { 1.0 };
    let s = |row| [pair.row(row), &[1.0]].concat();
    let stacked = (0..200).map(|row| s(row).iter().map(|x| x * root(row)).collect());
    let targets = (0..200).map(|row| if row < 100 { -root(row) } else { 0.0 });
    let exact = least_squares(&Vec::from_iter(stacked), &Vec::from_iter(targets));
    let expected = Vec::from_iter((0..200).map(|row| dot(&s(row), &exact)));
    assert!(error(&values, &expected) < 1e-3);
}

#[test]
fn a_late_class_that_the_kernel_sees_keeps_its_curved_planes() {
    let rings = blobs(5, 300, 3).pick(0..300);
    let ring = |row: usize| ((rings.row(row)[0].hypot(rings.row(row)[1]) * 1.3) as usize).min(2);
    let rings = Table {
        labels: (0..300).map(|row| ring(row).into()).collect(),
        ..rings.clone()
    };
    let part = |is_late| rings.pick((0..300).filter(|&row| (ring(row) == 1) == is_late));
    let mut model = part(false).fit(&rbf());
    model.learn(&part(true).data()).unwrap();
    assert!(model.planes().iter().all(|plane| plane.w.len() == 60));
    assert!(model.evaluate(&rings.data()).unwrap().accuracy() > 0.8);
}

#[test]
fn far_classes_leave_a_curved_boundary_against_the_rest_alone() {
    let table = blobs(7, 400, 3).edited(|row, column, x| match (row / 400, column) {
        (1, 0) => x - 8.0,
        (3, 0) => x - 80.0,
        _ => x,
    });
    let class = |row: usize| match row < 800 {
        true => usize::from(table.row(row)[0].hypot(table.row(row)[1]) > 1.17),
        false => row / 400,
    };
    let table = Table {
        labels: (0..1600).map(|row| class(row).into()).collect(),
        ..table.clone()
    };
    for rule in [Rule::Residual, Rule::Distance] {
        let params = rbf().multiclass(Multiclass::Rest).rule(rule);
        let mut model = table.pick(0..400).fit(&params);
        model.learn(&table.pick(800..1600).data()).unwrap();
        for rows in [400..800, 800..1600] {
            let outcome = model.evaluate(&table.pick(rows).data()).unwrap();
            assert!(outcome.accuracy() > 0.9, "{rule}: {}", outcome.accuracy());
        }
    }
}

#[test]
fn late_classes_are_parted_and_explained_by_a_column_that_slept_in_any_unit() {
    for unit in [1e-4, 1.0, 1e4] {
        let table = blobs(8, 200, 3).edited(|row, column, x| match column {
            2 => x * unit * f64::from(row >= 400),
            _ => x,
        });
        let mut model = table.pick(0..400).fit(&rbf());
        model.learn(&table.pick(400..800).data()).unwrap();
        assert!(model.evaluate(&table.data()).unwrap().accuracy() > 0.99);
        let importances = model.importances().unwrap();
        assert!(importances[2] > 0.2, "{importances:?}");
    }
}

#[test]
fn a_forget_that_would_spoil_the_straight_planes_is_refused() {
    let table = blobs(9, 150, 3);
    let outlier = table
        .pick([0])
        .edited(|_, column, _| [0.0, 1e3, 0.0][column]);
    let outlier = outlier.weighted(|_| 1e9);
    let first = table.pick(0..300).and(&outlier);
    let mut model = first
        .weighted(|row| if row < 300 { 1.0 } else { 1e9 })
        .fit(&rbf());
    model.learn(&table.pick(300..600).data()).unwrap();
    assert!(matches!(
        model.forget(&outlier.data()),
        Err(Error::LostPrecision)
    ));
}

#[test]
fn a_tuned_model_keeps_no_name_of_a_forgotten_class() {
    let mut table = Table::clouds(6, 300, 3, 3);
    let names = ["Lovelace", "Noether", "Germain"];
    table.labels = (0..300).map(|row| names[row % 3].into()).collect();
    let mut model = Search::default().fit(&table.data()).unwrap();
    let before = model.probabilities(table.rows()).unwrap();
    let is_named = |model: &Model| model.to_bytes().windows(7).any(|name| name == b"Noether");
    assert!(is_named(&model));
    let leaving = table.pick((1..300).step_by(3));
    model.forget(&leaving.data()).unwrap();
    assert!(!is_named(&model));
    model = reloaded(&model);
    model.learn(&leaving.data()).unwrap();
    assert!(error(&model.probabilities(table.rows()).unwrap(), &before) < 1e-4);
}
