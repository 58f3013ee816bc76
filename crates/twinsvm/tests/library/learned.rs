//! The kernel `auto`.

use rand::RngExt;
use rand_distr::StandardNormal;
use twinsvm::{Accumulator, Kernel, Method, Model, Multiclass, Params, Rule, Search};

use crate::support::{Table, error, rng};

/// Squares of `side` by `side` on two columns, with the classes in turn, and `noise` more columns.
pub fn board(seed: u64, len: usize, side: f64, classes: usize, noise: usize) -> Table {
    let mut rng = rng(seed);
    let values: Vec<f64> = (0..len * (2 + noise))
        .map(|_| rng.random_range(0.0..side))
        .collect();
    let label = |row: &[f64]| ((row[0] as usize + row[1] as usize) % classes).into();
    Table {
        labels: values.chunks(2 + noise).map(label).collect(),
        values,
        width: 2 + noise,
        weights: None,
    }
}

/// Three pieces on a board of six by six, and eleven classes by rules on their places.
fn rules(seed: u64, len: usize) -> Table {
    let mut rng = rng(seed);
    let rows: Vec<[i32; 6]> = (0..len)
        .map(|_| std::array::from_fn(|_| rng.random_range(0..6)))
        .collect();
    let label = |&[a, b, c, d, e, f]: &[i32; 6]| match a == c || b == d {
        true => e.min(f),
        false => (3 + (a - e).abs().max((b - f).abs()) + c.min(5 - d)).min(10),
    };
    let labels = Vec::from_iter(rows.iter().map(label));
    Table::new(
        &Vec::from_iter(rows.iter().map(|row| row.map(f64::from))),
        &labels,
    )
}

fn accuracy(model: &Model, table: &Table) -> f64 {
    model.evaluate(&table.data()).unwrap().accuracy()
}

fn tuned(table: &Table) -> Model {
    Search::default().fit(&table.data()).unwrap()
}

/// A ring that is 5% mislabelled, among four columns.
fn ring(seed: u64, len: usize) -> Table {
    let mut rng = rng(seed);
    let rows: Vec<[f64; 4]> = (0..len)
        .map(|_| std::array::from_fn(|_| rng.sample(StandardNormal)))
        .collect();
    let label = |row: &[f64; 4]| i32::from((row[0].hypot(row[1]) > 1.2) ^ rng.random_bool(0.05));
    Table::new(&rows, &rows.iter().map(label).collect::<Vec<_>>())
}

#[test]
fn it_is_the_default_of_a_search_that_has_no_kernel_and_no_gamma() {
    let table = Table::clouds(1, 60, 2, 2);
    let kernel = |params| {
        Search::new(params)
            .fit(&table.data())
            .unwrap()
            .params()
            .kernel
    };
    assert_eq!(kernel(Params::default()), Some(Kernel::Auto));
    assert_eq!(kernel(Params::default().gamma(0.5)), Some(Kernel::Rbf));
    assert_eq!(
        table.fit(&Params::default()).params().kernel,
        Some(Kernel::Rbf)
    );
    assert!(
        Params::default()
            .kernel(Kernel::Auto)
            .gamma(0.5)
            .check()
            .is_err()
    );
}

#[test]
fn outliers_long_tails_and_noise_columns_cost_little() {
    let (all, mut rng) = (ring(2, 5000), rng(3));
    let score = |table: &Table| accuracy(&tuned(&table.pick(0..2000)), &table.pick(2000..5000));
    let clean = score(&all);
    assert!(clean > 0.92, "{clean}");
    let mut noisy =
        |row: &[f64]| [row, &Vec::from_iter((0..50).map(|_| rng.random::<f64>()))].concat();
    let spoilt = [
        all.edited(|row, column, value| if (row, column) == (7, 0) { 1e9 } else { value }),
        all.edited(|_, _, value| (3.0 * value).exp()),
        Table {
            values: all.values.chunks(4).flat_map(&mut noisy).collect(),
            width: 54,
            ..all.clone()
        },
    ];
    for (index, table) in spoilt.iter().enumerate() {
        assert!(
            score(table) > clean - 0.02,
            "{index}: {} for {clean}",
            score(table)
        );
    }
}

#[test]
fn a_far_value_acts_as_the_edge_of_the_range() {
    let table = ring(4, 500);
    let (model, column) = (tuned(&table), table.values.iter().step_by(4).copied());
    for (far, edge) in [
        (1e300, column.clone().fold(0.0, f64::max)),
        (-1e9, column.fold(0.0, f64::min)),
    ] {
        let scores = |first| model.scores(&[[first, 0.1, 0.2, 0.3]]).unwrap();
        assert_eq!(scores(far), scores(edge));
    }
    assert!(model.scores(&[[f64::INFINITY, 0.0, 0.0, 0.0]]).is_err());
}

#[test]
fn no_landmark_is_a_row_even_on_a_grid_of_copies() {
    let grid = board(5, 900, 6.0, 2, 1).edited(|_, _, value| value.floor());
    for table in [grid, Table::worked(), Table::worked().pick([0, 8])] {
        let mut model = tuned(&table);
        let map = model.feature_map().clone();
        for landmark in map
            .landmarks()
            .unwrap()
            .as_slice()
            .unwrap()
            .chunks(table.width)
        {
            assert!((0..table.len()).all(|row| error(table.row(row), landmark) > 1e-6));
        }
        model
            .forget(&table.pick(0..table.len() / 2).data())
            .unwrap();
        assert!(*model.feature_map() == map);
    }
}

/// At the minimum no change of the bias lowers the objective, so the errors must balance.
#[test]
fn residuals_balance_as_a_free_constant_demands() {
    let table = ring(6, 400);
    let model = table.fit(&Params::default().kernel(Kernel::Auto).c(0.3));
    let values = model.plane_values(table.rows()).unwrap();
    let pull = |row: usize| {
        if table.labels[row] == 1 {
            values[2 * row]
        } else {
            0.3 * (values[2 * row] + 1.0)
        }
    };
    assert!((0..400).map(pull).sum::<f64>().abs() < 1e-3);
}

#[test]
fn every_method_rule_and_scheme_works_in_one_cell_and_in_many() {
    for (table, cells) in [
        (Table::clouds(7, 900, 5, 3), false),
        (board(8, 7000, 11.0, 3, 0), true),
    ] {
        let (train, test) = (table.pick(300..table.len()), table.pick(0..300));
        let pattern = tuned(&train);
        let map = pattern.feature_map();
        assert_eq!(map.cell_count() > 1, cells);
        for (index, &method) in Method::ALL.iter().enumerate() {
            let params = Params::new(method)
                .rule(Rule::ALL[index % 2])
                .multiclass(Multiclass::ALL[index / 3]);
            let model = params.fit_with_map(map, &train.data()).unwrap();
            assert!(
                accuracy(&model, &test) > accuracy(&pattern, &test) - 0.05,
                "{method}"
            );
        }
    }
    for &method in Method::ALL {
        let model = Search::new(Params::new(method))
            .fit(&ring(9, 600).data())
            .unwrap();
        assert!(accuracy(&model, &ring(10, 1000)) > 0.88, "{method}");
    }
}

#[test]
fn learning_forgetting_and_merging_equal_a_fit_on_the_same_map() {
    for table in [Table::clouds(11, 900, 4, 3), board(12, 7000, 11.0, 3, 0)] {
        let (len, late) = (
            table.len(),
            Table {
                labels: vec![7.into(); 3],
                ..table.pick(0..3).edited(|_, _, x| x + 0.5)
            },
        );
        for method in [Method::Ilstsvm, Method::Lstsvm] {
            let params = Params::new(method).balanced(method == Method::Lstsvm);
            let mut model = Search::new(params)
                .fit(&table.pick(200..len).data())
                .unwrap();
            let (params, map) = (model.params().clone(), model.feature_map().clone());
            let fit = |table: &Table| params.fit_with_map(&map, &table.data()).unwrap();
            model.learn(&late.data()).unwrap();
            model.learn(&table.pick(0..100).data()).unwrap();
            model.forget(&late.data()).unwrap();
            model = Model::from_bytes(&model.to_bytes()).unwrap();
            let first = model.predict(table.pick([100]).rows()).unwrap()[0].clone();
            assert_eq!(
                model
                    .predict_then_learn(&table.pick(100..110).data())
                    .unwrap()[0],
                first
            );
            model.merge(&fit(&table.pick(110..200))).unwrap();
            model.forget(&table.pick(300..500).data()).unwrap();
            model.forget(&table.pick([500]).data()).unwrap();
            let rest = table.pick((0..300).chain(501..len));
            let mut sum = Accumulator::new(&params, Some(&map)).unwrap();
            (0..2).for_each(|part| {
                sum.push(&rest.pick((part..rest.len()).step_by(2)).data())
                    .unwrap()
            });
            let expected = fit(&rest).probabilities(table.rows()).unwrap();
            for model in [
                model,
                Accumulator::from_bytes(&sum.to_bytes())
                    .unwrap()
                    .finish()
                    .unwrap(),
            ] {
                let off = error(&model.probabilities(table.rows()).unwrap(), &expected);
                assert!(off < 1e-6, "{method}: {off:e}");
            }
        }
    }
}

#[test]
fn the_seed_and_not_the_threads_fixes_the_model_and_its_parameters_repeat_it() {
    let table = board(13, 5000, 9.0, 2, 2);
    let fit = |threads, params: Params| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| Search::new(params).fit(&table.data()).unwrap())
    };
    let model = fit(1, Params::default());
    assert!(model.to_bytes() == fit(3, model.params().clone()).to_bytes());
    assert!(model.feature_map() != fit(2, Params::default().seed(1)).feature_map());
    let small = Model::from_bytes(&model.clone().into_predict_only().to_bytes()).unwrap();
    assert_eq!(
        small.scores(table.rows()).unwrap(),
        model.scores(table.rows()).unwrap()
    );
    assert!(small.to_bytes().len() < 500_000);
}

#[test]
fn a_stream_learns_its_kernel_as_it_grows() {
    let (table, params) = (ring(14, 1500), Params::default().kernel(Kernel::Auto));
    let mut model = params.start_stream(&table.pick([0]).data()).unwrap();
    (1..1500).step_by(300).for_each(|start| {
        model
            .learn(&table.pick(start..1500.min(start + 300)).data())
            .unwrap()
    });
    assert!(accuracy(&model, &ring(15, 1000)) > 0.9);
}

#[test]
fn degenerate_tables_get_finite_answers() {
    let constant = Table::new(&[[2.0, 3.0]; 40], &[0, 1, 1, 1].repeat(10));
    let rounding = Table::clouds(16, 200, 3, 2).edited(|row, column, x| {
        if column == 0 {
            [0.3, 0.1 + 0.2][row % 2]
        } else {
            x
        }
    });
    let lone = Table::clouds(17, 100, 2, 2).and(&Table::new(&[[9.0, 9.0]], &[5]));
    let extreme = Table::clouds(18, 100, 2, 2).edited(|_, column, x| x * [1e140, 1e-140][column]);
    for table in [
        constant,
        rounding,
        lone,
        extreme,
        Table::clouds(19, 20, 3000, 2),
        Table::clouds(20, 120, 3, 60),
    ] {
        let model = tuned(&table);
        let narrowed = table.edited(|_, _, x| x * (1.0 + 1e-8));
        let probabilities = model.probabilities(narrowed.rows()).unwrap();
        assert!(error(&probabilities, &model.probabilities(table.rows()).unwrap()) < 1e-4);
        assert!((probabilities.iter().sum::<f64>() - table.len() as f64).abs() < 1e-9);
    }
}

#[test]
fn rows_that_repeat_by_nature_are_remembered_and_the_score_does_not_count_them() {
    let gain = |seed| {
        let (noise, mut rng) = (board(seed, 2400, 1.0, 1, 4), rng(seed + 1));
        // The label follows the first column only loosely.
        let label = |row: usize| rng.random_bool(0.35 + 0.3 * noise.row(row)[0]).into();
        let table = Table {
            labels: (0..2400).map(label).collect(),
            ..noise.clone()
        };
        let repeated = table.pick((0..2400).chain(0..600));
        let search = Search::default().tune(&repeated.data()).unwrap();
        assert!(search.score.unwrap() < 0.63, "{search:?}");
        accuracy(&search.fit(&repeated.data()).unwrap(), &table) - accuracy(&tuned(&table), &table)
    };
    // On any one table, the search may prefer the smooth fit.
    let gains = Vec::from_iter((21..27).map(gain));
    assert!(gains.iter().sum::<f64>() / 6.0 > 0.05, "{gains:?}");
}

/// With no error left, every smaller ridge seems a gain.
#[test]
fn easy_tables_never_lead_to_a_singular_ridge() {
    for seed in 0..30 {
        let table = board(seed, 300, 2.0, 2, 0).edited(|_, column, x| [x, 0.0][column]);
        let labels = (0..300)
            .map(|row| (table.row(row)[0] > 1.0).into())
            .collect();
        let apart = Table {
            labels,
            ..table.edited(|_, _, x| x + x.floor() * f64::from(seed as u8 % 2))
        };
        assert!(accuracy(&tuned(&apart), &apart) > 0.98);
    }
}

#[test]
fn two_columns_that_matter_only_together_are_found_among_many() {
    for side in [2.0, 3.0] {
        let all = board(5, 4000, side, 2, 40);
        let score = accuracy(&tuned(&all.pick(0..2000)), &all.pick(2000..4000));
        assert!(score > 0.9, "{side}: {score}");
    }
}

/// Checks that a saved copy which forgets rows equals a fit to the others.
fn assert_forgets_exactly(model: &Model, train: &Table, test: &Table) {
    let mut loaded = Model::from_bytes(&model.to_bytes()).unwrap();
    loaded.forget(&train.pick(0..500).data()).unwrap();
    let rest = train.pick(500..train.len());
    let fresh = model
        .params()
        .fit_with_map(model.feature_map(), &rest.data());
    let [ours, expected] =
        [loaded, fresh.unwrap()].map(|model| model.probabilities(test.rows()).unwrap());
    let off = error(&ours, &expected);
    assert!(off < 1e-4, "{off:e}");
}

/// The round kernel without cells gets about 69%.
#[test]
fn rules_on_ordinal_columns_get_the_boxy_kernel_and_clouds_do_not() {
    let (train, test) = (rules(28, 7000), rules(29, 2000));
    let model = tuned(&train);
    let score = accuracy(&model, &test);
    assert!(model.feature_map().is_boxy() && score > 0.74, "{score}");
    assert_forgets_exactly(&model, &train, &test);
    assert!(
        !tuned(&Table::clouds(30, 1500, 5, 4))
            .feature_map()
            .is_boxy()
    );
}

/// Without cells it gets about 87%.
#[test]
fn many_classes_with_fine_boundaries_get_cells() {
    let (train, test) = (board(31, 12_000, 16.0, 9, 0), board(32, 2000, 16.0, 9, 0));
    let model = tuned(&train);
    let score = accuracy(&model, &test);
    assert!(
        model.feature_map().cell_count() > 1 && score > 0.91,
        "{score}"
    );
    assert_forgets_exactly(&model, &train, &test);
}
