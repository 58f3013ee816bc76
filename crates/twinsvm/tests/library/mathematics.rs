//! The planes against independent routes to the same optimum.

use proptest::prelude::*;
use proptest::sample::select;
use rand::seq::SliceRandom;
use twinsvm::{Kernel, Label, Method, Multiclass, Params, Penalties, Rows, Rule, Scale};

use crate::support::reference::{Problem, dot, features, fitted_values, least_squares};
use crate::support::{Table, assert_equal, error, linear, rng, seeded, tolerance};

const LEAST_SQUARES: &[Method] = &[
    Method::Ilstsvm,
    Method::SmiIlstsvm,
    Method::Lstsvm,
    Method::Wlstsvm,
];

fn params(methods: &'static [Method]) -> impl Strategy<Value = Params> {
    let choices = (
        select(methods),
        select(crate::support::PAPER_KERNELS),
        select(&[Scale::Standard, Scale::None][..]),
        select(Multiclass::ALL),
        any::<bool>(),
    );
    (choices, [-8.0..1.0, -8.0..1.0, -6.0..1.0, -6.0..1.0]).prop_map(
        |((method, kernel, scale, multiclass, balanced), powers)| {
            let [c1, c2, c3, c4] = powers.map(f64::exp2);
            let params = Params::new(method).with_penalties(Penalties { c1, c2, c3, c4 });
            let params = if method.has_ridge() {
                params
            } else {
                params.ridge(0.0)
            };
            params
                .kernel(kernel)
                .scale(scale)
                .multiclass(multiclass)
                .balanced(balanced)
                .gamma(0.05)
                .degree(2)
                .landmarks(9.into())
        },
    )
}

fn table(classes: std::ops::Range<usize>) -> impl Strategy<Value = Table> {
    (any::<u64>(), 40..120_usize, 1..12_usize, classes)
        .prop_map(|(seed, len, width, classes)| Table::clouds(seed, len, width, classes))
}

#[track_caller]
fn assert_matches_qr(params: &Params, table: &Table, tolerance: f64) {
    let model = table.fit(params);
    for (index, plane) in model.planes().iter().enumerate() {
        let problem = Problem::new(&model, table, plane);
        let error = error(
            &fitted_values(&model, table, index),
            &problem.values(&problem.solve(params.method)),
        );
        assert!(
            error < tolerance,
            "plane {index} is off by {error:e} with {params:?}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn least_squares_planes_match_qr(params in params(LEAST_SQUARES), table in table(2..5)) {
        let table = if params.method == Method::Wlstsvm { table } else { table.weighted(|row| 0.5 + (row % 4) as f64) };
        assert_matches_qr(&params, &table, tolerance(&params));
    }

    #[test]
    fn smi_equals_ilstsvm_in_any_row_order(params in params(&[Method::SmiIlstsvm]), table in table(2..4), seed: u64) {
        let mut order: Vec<usize> = (0..table.len()).collect();
        order.shuffle(&mut rng(seed));
        assert_equal(&table.pick(order).fit(&params), &table.fit(&params.clone().method(Method::Ilstsvm)), &table);
    }

    #[test]
    fn swapping_the_classes_negates_the_score(params in params(Method::ALL), table in table(2..3), rule in select(Rule::ALL)) {
        let (params, Penalties { c1, c2, c3, c4 }) = (params.clone().rule(rule).tolerance(1e-12).max_passes(200_000), params.penalties());
        let swapped = Table { labels: table.labels.iter().map(|label| Label::from(*label == 0)).collect(), ..table.clone() };
        let other = swapped.fit(&params.clone().with_penalties(Penalties { c1: c2, c2: c1, c3: c4, c4: c3 }));
        let negated: Vec<f64> = other.scores(table.rows()).unwrap().iter().map(|score| -score).collect();
        prop_assert!(error(&negated, &table.fit(&params).scores(table.rows()).unwrap()) < tolerance(&params));
    }

    /// At the optimum, the gradient of the smooth part is a mixture of the other class's rows, with
    /// multipliers at c inside the margin, 0 outside it, and between on it.
    #[test]
    fn twsvm_meets_its_kkt_conditions(params in params(&[Method::Twsvm]), table in table(2..4), ridge in select(&[0.0, 0.05, 1.0][..])) {
        // So tight a gap is out of reach where rows have nearly the same features, as far ones do.
        let params = if params.kernel == Some(Kernel::Linear) { params } else { params.kernel(Kernel::Rbf).scale(Scale::Standard).gamma(0.2) };
        let model = table.fit(&params.ridge(ridge).tolerance(1e-14).max_passes(200_000));
        prop_assert!(model.report().duality_gap.unwrap() < 1e-9);
        for (index, plane) in model.planes().iter().enumerate() {
            let (problem, values) = (Problem::new(&model, &table, plane), fitted_values(&model, &table, index));
            let v = if model.params().kernel == Some(Kernel::Linear) { least_squares(&problem.rows, &values) } else { [&plane.w[..], &[plane.b]].concat() };
            let (mut gradient, mut on_margin, mut size) = (vec![0.0; v.len()], Vec::new(), 0.0);
            let mut add = |k: f64, s: &[f64]| {
                size += k.abs() * dot(s, s).sqrt();
                gradient.iter_mut().zip(s).for_each(|(gradient, s)| *gradient += k * s);
            };
            problem.penalty.iter().for_each(|row| add(dot(row, &v), row));
            for (row, s) in problem.rows.iter().enumerate().filter(|(row, _)| problem.weights[*row] > 0.0) {
                let (slack, bound) = (1.0 - problem.target * values[row], problem.c * problem.weights[row]);
                match slack {
                    _ if problem.is_own[row] => add(problem.weights[row] * values[row], s),
                    1e-5.. => add(-bound * problem.target, s),
                    -1e-5..1e-5 => on_margin.push((s, bound, 0.0)),
                    _ => {}
                }
            }
            // The best multipliers within their bounds must cancel what is left.
            for _ in 0..20_000 {
                for (s, bound, alpha) in &mut on_margin {
                    let next = (*alpha + problem.target * dot(s, &gradient) / dot(s, s)).clamp(0.0, *bound);
                    gradient.iter_mut().zip(*s).for_each(|(gradient, s)| *gradient -= problem.target * (next - *alpha) * s);
                    *alpha = next;
                }
                if dot(&gradient, &gradient).sqrt() < 1e-4 * size {
                    break;
                }
            }
            prop_assert!(dot(&gradient, &gradient).sqrt() < 1e-4 * size, "plane {index}: {gradient:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn planes_match_converged_gradient_descent(table in table(2..3)) {
        let model = table.fit(&linear(Method::Ilstsvm).c1(0.5).c2(0.125));
        for (index, plane) in model.planes().iter().enumerate() {
            let problem = Problem::new(&model, &table, plane);
            let (rows, targets) = problem.stacked(&vec![1.0; table.len()]);
            let descent = gd::Descent::batch().bias(false).tolerance(0.0).max_passes(5000);
            let descended = descent.fit(Rows::new(&rows.concat(), table.width + 1).unwrap(), &targets).unwrap();
            prop_assert!(error(&fitted_values(&model, &table, index), &problem.values(descended.weights())) < 1e-7);
        }
    }

    #[test]
    fn smi_equals_ilstsvm_on_wdbc(seed: u64, ridge in select(&[1e-8, 1e-3, 0.5][..])) {
        let (table, mut order) = (Table::wdbc(), (0..569).collect::<Vec<_>>());
        order.shuffle(&mut rng(seed));
        for scale in [Scale::Standard, Scale::None] {
            let params = linear(Method::SmiIlstsvm).scale(scale).ridge(ridge);
            let model = table.pick(order.clone()).fit(&params);
            assert_equal(&model, &table.fit(&params.method(Method::Ilstsvm)), &table);
            match (scale, ridge) {
                (Scale::Standard, 1e-3..) => prop_assert_eq!(model.report().rebuilds, 0),
                (Scale::None, ..1e-7) => prop_assert!(model.report().rebuilds > 0),
                _ => {}
            }
        }
    }
}

#[test]
fn smi_never_rebuilds_on_standardised_wdbc_with_a_kernel() {
    let (table, params) = (
        Table::wdbc(),
        Params::new(Method::SmiIlstsvm)
            .landmarks(170.into())
            .ridge(1.0 / 1024.0),
    );
    for gamma in [1.0 / 2048.0, 1.0 / 32.0, 8.0] {
        let model = table.fit(&params.clone().gamma(gamma));
        assert_eq!(model.report().rebuilds, 0);
        assert_equal(
            &model,
            &table.fit(&model.params().clone().method(Method::Ilstsvm)),
            &table,
        );
    }
}

#[test]
fn many_rows_and_many_features_match_qr() {
    assert_matches_qr(
        &linear(Method::Ilstsvm),
        &Table::clouds(1, 40_000, 5, 3),
        1e-10,
    );
    assert_matches_qr(
        &linear(Method::Lstsvm),
        &Table::clouds(2, 5000, 140, 2),
        1e-10,
    );
    assert_matches_qr(
        &Params::default().landmarks(150.into()),
        &Table::clouds(3, 4500, 4, 2),
        1e-8,
    );
}

#[test]
fn more_features_than_rows_match_qr() {
    let table = Table::clouds(4, 24, 520, 3);
    let table = table.pick((0..24).chain([0, 1]));
    for (&scale, &multiclass) in Scale::ALL.iter().zip(Multiclass::ALL) {
        for params in [
            linear(Method::SmiIlstsvm),
            linear(Method::Lstsvm),
            linear(Method::Ilstsvm).c3(0.0).balanced(true),
        ] {
            assert_matches_qr(&params.scale(scale).multiclass(multiclass), &table, 1e-7);
        }
    }
}

/// Enough rows that the factor of their inner products is computed in blocks.
#[test]
fn wide_rows_that_depend_on_one_another_match_qr() {
    let table = Table::clouds(4, 150, 520, 2);
    let repeated = table.pick((0..3).chain(0..150).chain(20..90));
    let low_rank = table.edited(|row, column, _| {
        crate::support::reference::dot(
            &table.row(row)[..5],
            &table.row(column % 150)[column / 150..][..5],
        )
    });
    let params = linear(Method::Ilstsvm);
    for table in [&repeated, &low_rank] {
        assert_matches_qr(&params, table, 1e-7);
    }
    let mut stream = table.pick(0..100).fit(&params);
    stream.learn(&table.pick(100..150).data()).unwrap();
    let widened = table.pick((0..150).chain(0..150)).weighted(|_| 0.5);
    let by_moments = params
        .fit_with_map(stream.feature_map(), &widened.data())
        .unwrap();
    crate::support::assert_equal(&stream, &by_moments, &table);
}

#[test]
fn two_hundred_rows_of_twenty_thousand_features_fit() {
    let table = Table::clouds(5, 240, 20_000, 2);
    for &method in Method::ALL {
        let model = table.pick(0..200).fit(&linear(method));
        assert_eq!(
            model
                .evaluate(&table.pick(200..240).data())
                .unwrap()
                .accuracy(),
            1.0,
            "{method}"
        );
    }
}

#[test]
fn wlstsvm_shuts_out_a_gross_outlier() {
    let table = Table::clouds(6, 60, 2, 2).and(&Table::new(&[[1e5, -1e5]], &[1]));
    assert_matches_qr(&linear(Method::Wlstsvm), &table, 1e-7);
}

#[test]
fn distances_divide_by_the_norm_of_w() {
    let table = Table::clouds(7, 60, 3, 3);
    for &kernel in crate::support::PAPER_KERNELS {
        let model = table.fit(
            &Params::default()
                .kernel(kernel)
                .landmarks(8.into())
                .rule(Rule::Distance),
        );
        let distances = model.plane_distances(table.rows()).unwrap();
        for (index, plane) in model.planes().iter().enumerate() {
            let v = Problem::new(&model, &table, plane).solve(Method::Ilstsvm);
            let w = &v[..v.len() - 1];
            let square = match model.feature_map().landmarks() {
                Some(landmarks) => features(&model, &table, landmarks)
                    .iter()
                    .zip(w)
                    .map(|(k, w_i)| w_i * dot(k, w))
                    .sum(),
                None => dot(w, w),
            };
            let expected = fitted_values(&model, &table, index)[0].abs() / f64::sqrt(square);
            assert!(error(&[distances[index]], &[expected]) < 1e-8);
        }
    }
}

#[test]
fn a_path_equals_separate_fits() {
    let table = Table::clouds(8, 80, 3, 3);
    for params in crate::support::every_kind() {
        let ridges = if params.method == Method::Twsvm {
            [0.0, 0.5]
        } else {
            [params.penalties().c3; 2]
        };
        let path: Vec<_> = ridges
            .iter()
            .flat_map(|&ridge| {
                [0.01, 0.5, 0.1].map(|c| params.clone().c(c).ridge(ridge).penalties())
            })
            .collect();
        for (model, &penalties) in params
            .fit_path(&table.data(), &path)
            .unwrap()
            .iter()
            .zip(&path)
        {
            assert_equal(
                model,
                &table.fit(&params.clone().with_penalties(penalties)),
                &table,
            );
        }
    }
}

#[test]
fn twsvm_says_when_it_stopped_early() {
    let (table, params) = (Table::wdbc(), linear(Method::Twsvm).c(1.0));
    let (full, cut) = (
        table.fit(&params).report(),
        table.fit(&params.max_passes(1)).report(),
    );
    assert!(full.converged && full.duality_gap.unwrap() <= 1e-4 && full.passes > 1);
    assert!(!cut.converged && cut.duality_gap.unwrap() > 1e-4 && cut.passes == 1);
}

#[test]
fn wlstsvm_takes_the_midpoint_of_an_even_split_of_weight() {
    // Heavy tails put some rows on the slope of the weights, where the medians matter.
    let table = Table::clouds(9, 200, 2, 2).edited(|_, _, value| value.powi(3));
    let params = linear(Method::Wlstsvm);
    assert_matches_qr(&params, &table, 1e-7);
    let weighted = table.weighted(|_| 0.1).fit(&params);
    let scores = |model: twinsvm::Model| model.scores(table.rows()).unwrap();
    assert!(error(&scores(weighted), &scores(table.fit(&params))) < 1e-7);
}
