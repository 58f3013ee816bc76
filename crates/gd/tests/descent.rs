//! BGD, SGD and LMS against their definitions and the normal equations.

mod common;

use std::ops::ControlFlow;

use common::{assert_close, column_major, config, dot, noise, ridge_solution};
use gd::{Activation, Descent, Error, Regression, Rows, Schedule, Stop};
use proptest::prelude::*;

fn methods() -> [Descent; 4] {
    [
        Descent::batch(),
        Descent::lms(),
        Descent::stochastic(),
        Descent::stochastic().batch_size(4),
    ]
}

/// Rows, and targets that are linear in them but for a little noise.
fn problem(rows: usize, width: usize, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let (x, truth) = (noise(rows * width, seed), noise(width, seed + 1));
    let y = x
        .chunks(width)
        .zip(noise(rows, seed + 2))
        .map(|(x, e)| dot(x, &truth) + 3.0 + 0.1 * e)
        .collect();
    (x, y)
}

fn with_ones(x: &[f64], width: usize) -> Vec<Vec<f64>> {
    x.chunks(width).map(|row| [row, &[1.0]].concat()).collect()
}

fn coefficients(model: &Regression) -> Vec<f64> {
    [model.weights(), &[model.bias()]].concat()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn defaults_reach_the_ridge_solution(width in 1..20usize, seed in 0..999u64, l2 in prop_oneof![Just(0.0), 0.1..50.0]) {
        let (x, y) = problem(400, width, seed);
        let ridge = [vec![l2; width], vec![0.0]].concat();
        let exact = ridge_solution(&with_ones(&x, width), &y, &ridge);
        for (method, tolerance) in methods().into_iter().zip([1e-6, 0.02, 0.02, 0.02]) {
            let model = method.l2(l2).fit(Rows::new(&x, width)?, &y)?;
            prop_assert_eq!(model.stop(), Stop::Converged);
            assert_close(&coefficients(&model), &exact, tolerance);
        }
    }

    #[test]
    fn a_given_step_follows_the_textbook_rule(width in 1..20usize, batch in 1..40usize, seed in 0..999u64, l2 in 0.0..2.0) {
        let (x, y) = problem(30, width, seed);
        let (mut theta, mut losses) = (vec![0.0; width + 1], Vec::new());
        for pass in 0..3 {
            let step = 0.01 / (1.0 + f64::from(pass) / 2.0);
            let mut loss = l2 * dot(&theta[..width], &theta[..width]);
            for (rows, targets) in with_ones(&x, width).chunks(batch).zip(y.chunks(batch)) {
                let before = theta.clone();
                for (row, target) in rows.iter().zip(targets) {
                    let error = target - dot(&before, row);
                    loss += error * error;
                    for j in 0..=width {
                        let penalty = if j < width { l2 / 30.0 * before[j] } else { 0.0 };
                        theta[j] += step * (error * row[j] - penalty);
                    }
                }
            }
            losses.push(loss / 30.0);
        }
        let method = if batch < 30 { Descent::lms().batch_size(batch) } else { Descent::batch() };
        let method = method.step(0.01).schedule(Schedule::InverseTime(2.0)).l2(l2).max_passes(3);
        let model = method.fit(Rows::new(&x, width)?, &y)?;
        prop_assert_eq!(model.stop(), Stop::MaxPasses);
        assert_close(&coefficients(&model), &theta, 1e-12);
        assert_close(model.losses(), &losses, 1e-12);
    }
}

#[test]
fn divergence_names_a_usable_step_and_the_default_converges() {
    let thousands: Vec<f64> = (1..=10).map(|i| 1000.0 * f64::from(i)).collect();
    let audio: Vec<f64> = noise(500, 1)
        .iter()
        .map(|x| (x * 32767.0).round())
        .collect();
    for x in [thousands, audio] {
        let y: Vec<f64> = x.iter().map(|x| 2.0 * x).collect();
        let rows = Rows::new(&x, 1).unwrap();
        for method in methods() {
            for passes in [1, 1000] {
                let error = method
                    .clone()
                    .step(0.01)
                    .max_passes(passes)
                    .fit(rows, &y)
                    .unwrap_err();
                let Error::Diverged { usable, .. } = error else {
                    panic!("{error}")
                };
                let named = format!("{usable:.1e}");
                assert!(error.to_string().contains(&named));
                let model = method
                    .clone()
                    .step(named.parse().unwrap())
                    .fit(rows, &y)
                    .unwrap();
                assert_close(model.weights(), &[2.0], 1e-6);
            }
            assert_close(
                &coefficients(&method.fit(rows, &y).unwrap()),
                &[2.0, 0.0],
                1e-3,
            );
        }
    }
}

#[test]
fn slow_divergence_is_an_error_too() {
    // The curvature is 2, so any step above 1 diverges.
    let fit = |step| {
        Descent::batch()
            .bias(false)
            .step(step)
            .max_passes(20)
            .fit(&[[1.0], [1.0]], &[1.0, 3.0])
    };
    assert!(matches!(fit(1.01), Err(Error::Diverged { .. })));
    assert!(fit(0.99).is_ok());
}

#[test]
fn units_offsets_and_constant_columns_do_not_matter_by_default() {
    let (x, y) = problem(200, 2, 5);
    let awkward: Vec<f64> = x
        .chunks(2)
        .flat_map(|r| [r[0] * 1e-9, r[1] * 1e3 + 1.7e9, 0.1])
        .collect();
    let (plain, awkward) = (Rows::new(&x, 2).unwrap(), Rows::new(&awkward, 3).unwrap());
    let expected = Descent::batch()
        .fit(plain, &y)
        .unwrap()
        .predict(plain)
        .unwrap();
    for method in methods() {
        assert_close(
            &method.fit(awkward, &y).unwrap().predict(awkward).unwrap(),
            &expected,
            0.01,
        );
    }
}

#[test]
fn one_row_and_all_zero_rows_fit() {
    for method in methods() {
        assert_eq!(
            method
                .fit(&[[2.0]], &[5.0])
                .unwrap()
                .predict(&[[2.0]])
                .unwrap(),
            [5.0]
        );
        assert_eq!(
            method
                .bias(false)
                .fit(&[[0.0], [0.0]], &[50.0, 1.0])
                .unwrap()
                .weights(),
            [0.0]
        );
    }
}

#[test]
fn the_seed_fixes_the_result_in_either_layout() {
    let (x, y) = problem(100, 5, 2);
    let fit = |rows, seed| Descent::stochastic().seed(seed).fit(rows, &y).unwrap();
    let transposed = column_major(&x, 5);
    let model = fit(Rows::new(&x, 5).unwrap(), 1);
    assert_eq!(model, fit(Rows::column_major(&transposed, 5).unwrap(), 1));
    assert_ne!(model, fit(Rows::new(&x, 5).unwrap(), 2));
    assert_eq!(
        model,
        serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap()
    );
}

#[test]
fn schedules_scale_the_second_step() {
    for (schedule, factor) in [
        (Schedule::Constant, 1.0),
        (Schedule::InverseTime(3.0), 0.75),
        (Schedule::InverseSqrt(3.0), 0.75_f64.sqrt()),
        (Schedule::Exponential(0.5), 0.25),
    ] {
        let method = Descent::batch()
            .bias(false)
            .step(0.5)
            .schedule(schedule)
            .max_passes(2);
        assert_close(
            method.fit(&[[1.0]], &[1.0]).unwrap().weights(),
            &[0.5 + 0.25 * factor],
            1e-15,
        );
    }
}

#[test]
fn the_threshold_separates_separable_rows() {
    let x = noise(200, 3);
    let y: Vec<f64> = x.chunks(2).map(|r| f64::from(r[0] + r[1] > 0.3)).collect();
    let rows = Rows::new(&x, 2).unwrap();
    for method in methods() {
        let model = method
            .activation(Activation::Threshold)
            .target_loss(1e-9)
            .fit(rows, &y)
            .unwrap();
        assert_eq!(model.stop(), Stop::TargetLoss);
        assert_eq!(model.predict(rows).unwrap(), y);
    }
}

#[test]
fn bad_input_gets_a_typed_error() {
    let (x, y) = ([[1.0], [2.0]], [1.0, 2.0]);
    for method in methods() {
        for bad in [
            method.clone().step(f64::NAN),
            method.clone().step(0.0),
            method.clone().l2(-1.0),
            method.clone().batch_size(0),
            method.clone().max_passes(0),
            method.clone().tolerance(-1.0),
            method.clone().schedule(Schedule::Exponential(0.0)),
            method.clone().activation(Activation::Threshold),
        ] {
            assert!(
                matches!(bad.fit(&x, &y), Err(Error::Parameter { .. })),
                "{bad:?}"
            );
        }
        assert!(matches!(method.fit(&x[..0], &[]), Err(Error::Empty)));
        assert!(matches!(method.fit(&x, &[1.0]), Err(Error::Length { .. })));
        assert!(matches!(
            method.fit(&x, &[1.0, f64::NAN]),
            Err(Error::NotFinite { index: 1, .. })
        ));
        assert!(matches!(
            method.fit(&[[1.0], [f64::INFINITY]], &y),
            Err(Error::Rows(_))
        ));
        assert!(matches!(
            method.fit(&[[1.0], [1e200]], &y),
            Err(Error::Overflow)
        ));
        assert!(matches!(
            method.fit_with_progress(&x, &y, |_| ControlFlow::Break(())),
            Err(Error::Cancelled)
        ));
        let model = method.fit(&x, &y).unwrap();
        assert!(matches!(
            model.predict(&[[1.0, 2.0]]),
            Err(Error::Width { .. })
        ));
        assert!(matches!(model.predict(&[[f64::NAN]]), Err(Error::Rows(_))));
    }
}

#[test]
fn a_few_passes_of_sgd_end_without_the_noise_of_their_step() {
    let (x, y) = problem(20_000, 8, 3);
    let rows = Rows::new(&x, 8).unwrap();
    let exact = coefficients(&Descent::batch().fit(rows, &y).unwrap());
    let distance = |descent: Descent| {
        let found = coefficients(&descent.max_passes(2).fit(rows, &y).unwrap());
        let gaps: Vec<f64> = found.iter().zip(&exact).map(|(a, b)| a - b).collect();
        dot(&gaps, &gaps).sqrt()
    };
    let constant = Descent::stochastic().schedule(Schedule::Constant);
    assert!(5.0 * distance(Descent::stochastic()) < distance(constant));
}
