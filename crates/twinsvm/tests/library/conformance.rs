//! What every method does with every kernel.

use twinsvm::{Dataset, Kernel, Label, Landmarks, Method, Multiclass, Params, Rows, Rule};

use crate::support::reference::dot;
use crate::support::{Table, assert_equal, error, every_kind, linear, tolerance};

fn clouds() -> Table {
    Table::clouds(11, 90, 4, 3)
}

#[test]
fn learns_separable_classes() {
    let table = Table::clouds(11, 600, 8, 3);
    for params in every_kind() {
        for (&multiclass, &rule) in Multiclass::ALL.iter().zip(Rule::ALL) {
            let model = table.pick(0..300).fit(
                &params
                    .clone()
                    .c(0.25)
                    .tolerance(1e-4)
                    .multiclass(multiclass)
                    .rule(rule),
            );
            assert!(
                model
                    .evaluate(&table.pick(300..600).data())
                    .unwrap()
                    .accuracy()
                    > 0.9,
                "{:?}",
                model.params()
            );
        }
    }
}

#[test]
fn gives_back_the_callers_labels() {
    let table = Table::worked();
    let spellings: [[Label; 2]; 4] = [
        [0.into(), 1.into()],
        [2.into(), 4.into()],
        ["no".into(), "yes".into()],
        [0.2.into(), 0.7.into()],
    ];
    for params in every_kind() {
        let plain = table.fit(&params);
        for names in &spellings {
            let labels = table
                .labels
                .iter()
                .map(|label| names[usize::from(*label == 1)].clone())
                .collect();
            let model = Table {
                labels,
                ..table.clone()
            }
            .fit(&params);
            assert_eq!(
                model.scores(table.rows()).unwrap(),
                plain.scores(table.rows()).unwrap()
            );
            assert_eq!(
                model.predict(&[[0.0, 0.0], [4.0, 4.0]]).unwrap(),
                [&names[1], &names[0]]
            );
        }
    }
}

#[test]
fn many_labels_are_sorted_and_numbered() {
    let labels: Vec<i64> = (0..5000)
        .map(|row| (row * 37 + row / 1500) % 100 - 50)
        .collect();
    let values = vec![0.0; 5000];
    let data = Dataset::new(Rows::new(&values, 1).unwrap(), &labels).unwrap();
    assert_eq!(data.classes(), (-50..50).collect::<Vec<i64>>());
    assert!(
        labels
            .iter()
            .enumerate()
            .all(|(row, label)| data.label(row) == label)
    );
}

#[test]
fn ignores_the_order_of_rows_and_of_memory() {
    let table = clouds();
    let transposed: Vec<f64> = (0..4)
        .flat_map(|column| table.values.iter().skip(column).step_by(4).copied())
        .collect();
    let by_column = Rows::column_major(&transposed, 4).unwrap();
    for params in every_kind() {
        let model = table.fit(&params);
        assert_equal(&table.pick((0..90).rev()).fit(&params), &model, &table);
        let other = params
            .fit(&Dataset::new(by_column, &table.labels).unwrap())
            .unwrap();
        assert_eq!(
            other.scores(by_column).unwrap(),
            model.scores(table.rows()).unwrap()
        );
    }
}

#[test]
fn a_row_scores_the_same_alone_and_anywhere_in_a_long_table_of_either_order() {
    for (width, classes) in [(3, 2), (21, 2), (21, 5)] {
        let table = Table::clouds(17, 20_001, width, classes);
        let model = table.fit(&linear(Method::Ilstsvm).rule(Rule::Distance));
        let alone = |row| model.scores(table.rows().range(row..row + 1)).unwrap();
        let expected: Vec<f64> = (0..table.len()).flat_map(alone).collect();
        let transposed: Vec<f64> = (0..width)
            .flat_map(|column| table.values.iter().skip(column).step_by(width).copied())
            .collect();
        for rows in [
            table.rows(),
            Rows::column_major(&transposed, width).unwrap(),
        ] {
            assert!(error(&model.scores(rows).unwrap(), &expected) < 1e-12);
            for (id, scores) in model
                .predict_ids(rows)
                .unwrap()
                .iter()
                .zip(expected.chunks(classes))
            {
                assert!(scores.iter().all(|score| *score <= scores[*id as usize]));
            }
        }
    }
}

#[test]
fn weights_are_repeats() {
    let table = clouds().and(&Table::new(&[[1e9; 4]], &[0]));
    let times = |row: usize| if row == 90 { 0 } else { row % 4 };
    let repeated = table.pick((0..91).flat_map(|row| std::iter::repeat_n(row, times(row))));
    for params in every_kind() {
        assert_equal(
            &table.weighted(|row| times(row) as f64).fit(&params),
            &repeated.fit(&params),
            &repeated,
        );
    }
}

#[test]
fn gives_the_same_bits_on_any_thread_count() {
    let table = Table::clouds(12, 40_000, 6, 3);
    for params in every_kind().filter(|params| params.kernel != Some(Kernel::Poly)) {
        let scores = |threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| {
                table
                    .fit(&params.clone().max_passes(5))
                    .scores(table.rows())
                    .unwrap()
            })
        };
        assert!(scores(1) == scores(3), "{params:?}");
    }
}

#[test]
fn units_and_offsets_change_nothing() {
    // Eighths stay exact beside the offset.
    let table = clouds().edited(|_, _, value| (8.0 * value).round() / 8.0);
    let moved = table
        .edited(|_, column, value| [value + 1.7e9, value * 1e150, value * 1e-150, -value][column]);
    for params in every_kind() {
        let params = params.landmarks(Landmarks::All);
        let (expected, actual) = (
            table.fit(&params).scores(table.rows()),
            moved.fit(&params).scores(moved.rows()),
        );
        assert!(
            error(&actual.unwrap(), &expected.unwrap()) < tolerance(&params).max(1e-6),
            "{params:?}"
        );
    }
}

#[test]
fn survives_constant_and_duplicate_columns_and_a_class_of_one() {
    let table = clouds().and(&Table::new(&[[40.0; 4]], &[7]));
    let table = table.edited(|row, column, value| [value, value, 0.1, table.row(row)[0]][column]);
    for params in every_kind() {
        let model = table.fit(&params.clone().balanced(true).c(0.25).tolerance(1e-4));
        assert_eq!(
            *model.predict(table.pick([90]).rows()).unwrap()[0],
            7,
            "{params:?}"
        );
        if params.kernel == Some(Kernel::Linear) {
            assert!(
                model.planes().iter().all(|plane| plane.w[2] == 0.0),
                "{params:?}"
            );
        }
    }
}

#[test]
fn rows_that_are_all_alike_get_finite_scores() {
    let table = Table::new(&[[2.0, 3.0]; 5], &[0, 1, 1, 1, 1]);
    for params in every_kind() {
        let model = table.fit(&params.rule(Rule::Distance));
        assert!(
            model
                .scores(&[[2.0, 3.0], [0.0, 1.0]])
                .unwrap()
                .iter()
                .all(|score| score.is_finite())
        );
    }
    // Both planes have w = 0, so their residuals decide.
    let mut model = table.fit(&linear(Method::Ilstsvm));
    let residuals = model.scores(table.rows()).unwrap();
    model.set_rule(Rule::Distance);
    assert_eq!(model.scores(table.rows()).unwrap(), residuals);
}

#[test]
fn landmarks_are_distinct_stratified_and_nested() {
    let table = Table::worked().pick((0..9).flat_map(|row| [row; 3]));
    let landmarks = |count: usize, seed| {
        let map = Params::default()
            .landmarks(count.into())
            .seed(seed)
            .feature_map(&table.data())
            .unwrap();
        map.landmarks().unwrap().as_slice().unwrap().to_vec()
    };
    assert_eq!((landmarks(12, 0).len(), landmarks(100, 0).len()), (18, 18));
    assert!(landmarks(12, 0).starts_with(&landmarks(4, 0)));
    assert_ne!(landmarks(12, 0), landmarks(12, 1));
    for seed in 0..20 {
        let of_class_b = landmarks(2, seed)
            .chunks(2)
            .filter(|row| row[1] >= 3.0)
            .count();
        assert_eq!(of_class_b, 1);
    }
    for params in every_kind() {
        let scores = table
            .fit(&params.landmarks(100.into()))
            .scores(table.rows())
            .unwrap();
        assert!(scores.iter().all(|score| score.is_finite()));
    }
}

#[test]
fn the_documented_formula_gives_the_scores_from_the_planes() {
    let table = Table::clouds(13, 80, 3, 4);
    for &multiclass in Multiclass::ALL {
        let model = table.fit(&linear(Method::Ilstsvm).multiclass(multiclass));
        let (planes, scores) = (model.planes(), model.scores(table.rows()).unwrap());
        for (row, scores) in scores.chunks(4).enumerate() {
            let distance = |class: &Label, against: Option<&Label>| {
                let plane = planes
                    .iter()
                    .find(|plane| plane.class == *class && plane.against.as_ref() == against)
                    .unwrap();
                (dot(&plane.w, table.row(row)) + plane.b).abs()
            };
            let score = |class: &Label| {
                if multiclass == Multiclass::Rest {
                    return -distance(class, None);
                }
                let rivals = model.classes().iter().filter(|rival| *rival != class);
                let margins: Vec<f64> = rivals
                    .map(|rival| distance(rival, Some(class)) - distance(class, Some(rival)))
                    .collect();
                let sum: f64 = margins.iter().sum();
                margins.iter().filter(|margin| **margin > 0.0).count() as f64
                    + sum / (3.0 * (sum.abs() + 1.0))
            };
            assert!(
                error(
                    scores,
                    &model.classes().iter().map(score).collect::<Vec<_>>()
                ) < 1e-12
            );
        }
    }
}

#[test]
fn folds_are_stratified_and_pinned() {
    // A change here moves every published accuracy.
    assert_eq!(
        Table::worked().data().stratified_folds(3, 0),
        [2, 0, 1, 1, 2, 1, 2, 0, 0]
    );
    let table = clouds();
    let folds = table.data().stratified_folds(10, 5);
    for fold in 0..10 {
        assert_eq!(
            (0..90)
                .filter(|&row| folds[row] == fold && table.labels[row] == 2)
                .count(),
            3
        );
    }
}

#[test]
fn a_column_that_varies_only_by_rounding_is_constant() {
    let table = Table::clouds(14, 200, 3, 2);
    for (one, other) in [
        (0.3, 0.1 + 0.2),
        (1e9 + 0.3, 1e9 + 0.3),
        (3e20, 3e20_f64.next_up()),
    ] {
        let with = |other| {
            table.edited(|row, column, value| match (column, row % 3) {
                (0, 0) => other,
                (0, _) => one,
                _ => value,
            })
        };
        let narrowed = with(other).edited(|_, _, value| f64::from(value as f32));
        for params in every_kind() {
            let (model, expected) = (with(other).fit(&params), with(one).fit(&params));
            let expected = expected.evaluate(&with(one).data()).unwrap().accuracy();
            let actual = model.evaluate(&narrowed.data()).unwrap().accuracy();
            assert!(
                expected > 0.75 && (actual - expected).abs() < 0.03,
                "{actual} {expected} {params:?}"
            );
        }
    }
}

#[test]
fn among_many_classes_the_label_is_that_of_the_largest_score() {
    let table = Table::clouds(15, 5000, 3, 14);
    for params in [
        linear(Method::Ilstsvm),
        Params::default().landmarks(20.into()),
    ] {
        let model = table.fit(&params);
        let scores = model.scores(table.rows()).unwrap();
        for (id, scores) in model
            .predict_ids(table.rows())
            .unwrap()
            .iter()
            .zip(scores.chunks(14))
        {
            assert!(scores.iter().all(|score| *score <= scores[*id as usize]));
        }
        let spoilt = table.edited(|row, _, value| if row == 4500 { f64::NAN } else { value });
        assert!(
            model
                .predict(spoilt.rows())
                .unwrap_err()
                .to_string()
                .contains("row 4500")
        );
    }
}
