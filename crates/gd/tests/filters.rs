//! The adaptive filters against their definitions, and on the signals that break them.

mod common;

use std::ops::ControlFlow;

use common::{assert_close, column_major, config, dot, noise, ridge_solution};
use gd::{Error, Filter, Lms, Nlms, Rls, Rows, Schedule};
use proptest::prelude::*;

fn defaults(taps: usize) -> [Filter; 3] {
    [
        Lms::new(taps).build(),
        Nlms::new(taps).build(),
        Rls::new(taps).build(),
    ]
    .map(Result::unwrap)
}

fn windows(signal: &[f64], taps: usize) -> Vec<Vec<f64>> {
    (0..signal.len())
        .map(|t| {
            (0..taps)
                .map(|lag| t.checked_sub(lag).map_or(0.0, |t| signal[t]))
                .collect()
        })
        .collect()
}

fn convolve(signal: &[f64], response: &[f64]) -> Vec<f64> {
    windows(signal, response.len())
        .iter()
        .map(|x| dot(x, response))
        .collect()
}

fn scaled(signal: Vec<f64>, factor: f64) -> Vec<f64> {
    signal.iter().map(|x| x * factor).collect()
}

#[test]
#[expect(clippy::approx_constant, reason = "0.318 is a weight, not 1/π")]
fn worked_example_in_any_chunks() {
    let (signal, desired) = ([1.0, 2.0, 3.0], [1.0, 0.0, 1.0]);
    for chunk in 1..=3 {
        let mut filter = Lms::new(2).step(0.1).build().unwrap();
        let pieces = signal.chunks(chunk).zip(desired.chunks(chunk));
        let output: Vec<f64> = pieces
            .flat_map(|(u, d)| filter.process(u, d).unwrap())
            .collect();
        assert_close(&output, &[0.0, 0.2, 0.14], 1e-15);
        assert_close(filter.weights(), &[0.318, 0.152], 1e-15);
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn lms_and_nlms_follow_their_definitions(taps in 1..70usize, seed in 0..999u64, l2 in prop_oneof![Just(0.0), 0.0..0.5]) {
        let (signal, desired) = (noise(200, seed), noise(200, seed + 1));
        for normalised in [false, true] {
            let (mut weights, mut expected) = (vec![0.0; taps], Vec::new());
            for (t, x) in windows(&signal, taps).iter().enumerate() {
                let step = if normalised { 0.7 / (0.1 + l2 + dot(x, x)) } else { 0.01 };
                let step = step / (1.0 + t as f64 / 50.0);
                expected.push(dot(&weights, x));
                for (w, x) in weights.iter_mut().zip(x) {
                    *w += step * ((desired[t] - expected[t]) * x - l2 * *w);
                }
            }
            let schedule = Schedule::InverseTime(50.0);
            let mut filter = match normalised {
                true => Nlms::new(taps).step(0.7).epsilon(0.1).l2(l2).schedule(schedule).build()?,
                false => Lms::new(taps).step(0.01).l2(l2).schedule(schedule).build()?,
            };
            assert_close(&filter.process(&signal, &desired)?, &expected, 1e-12);
            assert_close(filter.weights(), &weights, 1e-12);
        }
    }

    #[test]
    fn rls_solves_the_weighted_normal_equations(taps in 1..20usize, seed in 0..999u64, forgetting in prop_oneof![Just(1.0), 0.9..1.0f64]) {
        let (signal, desired) = (noise(2000, seed), noise(2000, seed + 1));
        let root_weight = |t: usize| forgetting.sqrt().powi(1999 - t as i32);
        let rows: Vec<_> = windows(&signal, taps).into_iter().enumerate().map(|(t, x)| scaled(x, root_weight(t))).collect();
        let targets: Vec<_> = desired.iter().enumerate().map(|(t, d)| d * root_weight(t)).collect();
        let exact = ridge_solution(&rows, &targets, &vec![0.3 * forgetting.powi(2000); taps]);
        let mut filter = Rls::new(taps).forgetting(forgetting).delta(0.3).build()?;
        filter.process(&signal, &desired)?;
        assert_close(filter.weights(), &exact, 1e-9);
    }

    #[test]
    fn chunks_serde_and_layout_change_no_bit(taps in 1..40usize, chunk in 1..50usize, seed in 0..999u64) {
        let (signal, desired) = (noise(120, seed), noise(120, seed + 1));
        let matrix = windows(&signal, taps).concat();
        let transposed = column_major(&matrix, taps);
        for mut filter in defaults(taps).into_iter().chain([Lms::new(taps).step(0.01).build()?]) {
            let whole = filter.clone().process(&signal, &desired)?;
            prop_assert_eq!(&whole, &filter.clone().process_rows(Rows::new(&matrix, taps)?, &desired)?);
            prop_assert_eq!(&whole, &filter.clone().process_rows(Rows::column_major(&transposed, taps)?, &desired)?);
            let mut pieces = filter.process(&[], &[])?;
            for (u, d) in signal.chunks(chunk).zip(desired.chunks(chunk)) {
                pieces.extend(filter.process(u, d)?);
                filter = serde_json::from_str(&serde_json::to_string(&filter)?)?;
            }
            prop_assert_eq!(whole, pieces);
        }
    }
}

#[test]
fn defaults_converge_at_any_signal_level() {
    let response = noise(16, 1);
    for level in [1e-9, 1.0, 32767.0, 1e30] {
        let signal = scaled(noise(20_000, 2), level);
        for mut filter in defaults(16) {
            filter
                .process(&signal, &convolve(&signal, &response))
                .unwrap();
            assert_close(filter.weights(), &response, 1e-6);
        }
    }
}

#[test]
fn divergence_names_a_usable_step_and_changes_nothing() {
    let thousands: Vec<f64> = (1..=10).map(|i| 1000.0 * f64::from(i)).collect();
    for (signal, taps) in [(thousands, 1), (scaled(noise(2000, 1), 32767.0), 8)] {
        let desired = scaled(signal.clone(), 2.0);
        let mut filter = Lms::new(taps).step(0.01).build().unwrap();
        let error = filter.process(&signal, &desired).unwrap_err();
        let Error::Diverged { usable, .. } = error else {
            panic!("{error}")
        };
        assert_eq!(filter.weights(), vec![0.0; taps]);
        for settings in [Lms::new(taps).step(usable), Lms::new(taps)] {
            let mut filter = settings.build().unwrap();
            filter.process(&signal, &desired).unwrap();
            assert_close(&filter.weights()[..1], &[2.0], 1e-3);
        }
    }
}

#[test]
fn filters_survive_silence_and_tones_and_converge_again() {
    let tone = |t: i32| (std::f64::consts::TAU * 50.0 * f64::from(t) / 8000.0).sin();
    let (before, after) = (noise(16, 1), noise(16, 2));
    for lull in [
        vec![0.0; 80_000],
        (0..80_000).map(tone).collect(),
        vec![1.0; 80_000],
        scaled(noise(80_000, 3), 1e-12),
    ] {
        let signal = [noise(2000, 4), lull, noise(4000, 5)].concat();
        // The room changes as the lull ends, and the microphone hisses throughout.
        let clean = [
            &convolve(&signal, &before)[..82_000],
            &convolve(&signal, &after)[82_000..],
        ]
        .concat();
        let desired: Vec<f64> = clean
            .iter()
            .zip(noise(86_000, 6))
            .map(|(d, e)| d + 1e-3 * e)
            .collect();
        for mut filter in defaults(16)
            .into_iter()
            .take(2)
            .chain(Rls::new(16).forgetting(0.99).build())
        {
            let output = filter.process(&signal, &desired).unwrap();
            assert_close(&output[3000..82_000], &clean[3000..82_000], 0.01);
            assert!(output[82_000..].iter().all(|y| y.abs() < 1e3));
            assert_close(filter.weights(), &after, 0.01);
        }
    }
}

#[test]
fn rls_keeps_its_weights_through_silence() {
    let signal = [noise(500, 1), vec![0.0; 80_000], noise(50, 2)].concat();
    let desired = convolve(&signal, &noise(16, 3));
    let output = Rls::new(16)
        .forgetting(0.99)
        .build()
        .unwrap()
        .process(&signal, &desired)
        .unwrap();
    assert_close(&output[80_500..], &desired[80_500..], 1e-4);
}

#[test]
fn rls_takes_columns_in_any_units_and_columns_that_die() {
    let mut x = noise(3 * 40_000, 1);
    for (t, row) in x.chunks_mut(3).enumerate() {
        row[0] *= 1e6;
        row[1] *= 1e-6;
        row[2] *= f64::from(!(100..39_000).contains(&t));
    }
    let truth = [1e-6, 1e6, 1.0];
    let desired: Vec<f64> = x.chunks(3).map(|row| dot(row, &truth)).collect();
    let mut filter = Rls::new(3).forgetting(0.95).build().unwrap();
    let output = filter
        .process_rows(Rows::new(&x, 3).unwrap(), &desired)
        .unwrap();
    assert_close(&output[200..39_000], &desired[200..39_000], 1e-4);
    assert_close(filter.weights(), &truth, 1e-9);
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    for mut filter in defaults(2).into_iter().chain(Lms::new(2).step(0.1).build()) {
        filter.process(&[1.0, 2.0], &[1.0, 0.0]).unwrap();
        let before = serde_json::to_string(&filter).unwrap();
        assert!(matches!(
            filter.process(&[1.0, f64::NAN], &[1.0; 2]),
            Err(Error::NotFinite { index: 1, .. })
        ));
        assert!(matches!(
            filter.process(&[1.0], &[f64::INFINITY]),
            Err(Error::NotFinite { .. })
        ));
        assert!(matches!(
            filter.process(&[1.0], &[]),
            Err(Error::Length { .. })
        ));
        assert!(matches!(
            filter.process(&[1e200], &[1.0]),
            Err(Error::Overflow)
        ));
        assert!(matches!(
            filter.process_rows(&[[1.0]], &[1.0]),
            Err(Error::Width { .. })
        ));
        assert!(matches!(
            filter.process_rows(&[[1.0, 1.0], [0.0, f64::NAN]], &[1.0; 2]),
            Err(Error::Rows(_))
        ));
        assert_eq!(before, serde_json::to_string(&filter).unwrap());
        let damaged = before.replace("\"history\":[", "\"history\":[0.0,");
        assert!(
            serde_json::from_str::<Filter>(&damaged)
                .unwrap_err()
                .to_string()
                .contains("damaged")
        );
    }
    for bad in [
        Lms::new(0).build(),
        Lms::new(usize::MAX).build(),
        Lms::new(2).step(-1.0).build(),
        Lms::new(2).schedule(Schedule::Plateau).build(),
        Nlms::new(2).step(2.0).build(),
        Nlms::new(2).epsilon(0.0).build(),
        Rls::new(100_000).build(),
        Rls::new(2).forgetting(1.1).build(),
        Rls::new(2).delta(0.0).build(),
    ] {
        assert!(matches!(bad, Err(Error::Parameter { .. })));
    }
}

#[test]
fn a_long_call_can_be_cancelled_and_otherwise_equals_short_calls() {
    let wave = |pitch: f64| {
        (0..40_000)
            .map(|t| (pitch * f64::from(t).powi(2)).sin())
            .collect()
    };
    let (signal, desired): (Vec<f64>, Vec<f64>) = (wave(0.7), wave(0.3));
    for mut filter in [Lms::new(1024).build(), Rls::new(32).build()].map(Result::unwrap) {
        let mut in_pieces = filter.clone();
        let stopped = filter.process_with_progress(&signal, &desired, |_| ControlFlow::Break(()));
        assert!(matches!(stopped, Err(Error::Cancelled)));
        let pieces = signal.chunks(999).zip(desired.chunks(999));
        let expected: Vec<f64> = pieces
            .flat_map(|(x, d)| in_pieces.process(x, d).unwrap())
            .collect();
        assert_eq!(filter.process(&signal, &desired).unwrap(), expected);
    }
}
