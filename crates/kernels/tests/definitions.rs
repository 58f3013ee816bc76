//! The maps against the scalar definitions of their kernels.

use kernels::{Error, FLUSH_BELOW, Kernel, KernelMap, exp_in_place};
use linalg_core::{RowMap, Rows};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

fn definition(kernel: Kernel, x: &[f64], z: &[f64]) -> f64 {
    let product: f64 = x.iter().zip(z).map(|(x, z)| x * z).sum();
    match kernel {
        Kernel::Gaussian { gamma } => {
            (-gamma * x.iter().zip(z).map(|(x, z)| (x - z).powi(2)).sum::<f64>()).exp()
        }
        Kernel::Polynomial {
            gamma,
            offset,
            degree,
        } => (gamma * product + offset).powi(degree as i32),
    }
}

fn kernel() -> impl Strategy<Value = Kernel> {
    prop_oneof![
        (-11.0..3.0_f64).prop_map(|power| Kernel::Gaussian {
            gamma: power.exp2()
        }),
        (0.01..1.0, 0.0..2.0, 1..8_u32).prop_map(|(gamma, offset, degree)| Kernel::Polynomial {
            gamma,
            offset,
            degree
        }),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn maps_equal_their_definitions(kernel in kernel(), seed: u64, len in 1..70_usize, count in 1..40_usize, width in 1..20_usize) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut draw = |len| (0..len).map(|_| rng.random_range(0.5..2.0)).collect::<Vec<f64>>();
        let (rows, landmarks, centre, scale) = (draw(len * width), draw(count * width), draw(width), draw(width));
        let map = KernelMap::new(kernel, Rows::new(&landmarks, width).unwrap(), &centre, &scale).unwrap();
        let mut features = vec![f64::NAN; len * count];
        map.apply(&rows, &mut features);
        let scaled = |row: &[f64]| (0..width).map(|j| (row[j] - centre[j]) / scale[j]).collect::<Vec<_>>();
        for (x, features) in rows.chunks(width).zip(features.chunks(count)) {
            for (z, actual) in landmarks.chunks(width).zip(features) {
                let expected = definition(kernel, &scaled(x), &scaled(z));
                prop_assert!((actual - expected).abs() < 1e-12 * expected.abs().max(1.0));
            }
        }
    }
}

#[test]
fn exp_is_good_to_a_few_ulp_and_flushes() {
    let arguments: Vec<f64> = (0..200_003).map(|step| f64::from(step) * -4e-4).collect();
    let mut values = arguments.clone();
    exp_in_place(&mut values);
    for (x, actual) in arguments.iter().zip(values) {
        let expected = if x.exp() < FLUSH_BELOW { 0.0 } else { x.exp() };
        assert!(
            actual.to_bits().abs_diff(expected.to_bits()) <= 4,
            "exp({x}) = {actual}"
        );
    }
    let mut edges = [1e-13, -745.0, -1e300, f64::NEG_INFINITY, f64::NAN];
    exp_in_place(&mut edges);
    assert!(edges[..4] == [1.0, 0.0, 0.0, 0.0] && edges[4].is_nan());
}

#[test]
fn far_rows_keep_their_precision() {
    let map = KernelMap::new(
        Kernel::Gaussian { gamma: 0.5 },
        Rows::from(&[[1e9], [0.0]]),
        &[0.0],
        &[1.0],
    )
    .unwrap();
    let mut features = [0.0; 6];
    map.apply(&[1e9 + 1.0, 1e200, f64::INFINITY], &mut features);
    assert!(
        (features[0] - (-0.5_f64).exp()).abs() < 1e-15
            && features[1..4] == [0.0; 3]
            && features[4].is_nan()
    );
}

#[test]
fn bad_maps_are_refused() {
    let new = |kernel, landmark, scale| {
        KernelMap::new(kernel, Rows::from(&[[landmark]]), &[0.0], &[scale]).unwrap_err()
    };
    assert!(matches!(
        new(Kernel::Gaussian { gamma: f64::NAN }, 1.0, 1.0),
        Error::Parameter(_)
    ));
    assert_eq!(
        new(Kernel::Gaussian { gamma: 1.0 }, f64::NAN, 1.0),
        Error::Landmarks
    );
    assert_eq!(
        new(Kernel::Gaussian { gamma: 1.0 }, 1.0, 0.0),
        Error::Landmarks
    );
}

#[test]
fn a_far_row_among_near_ones_keeps_its_precision() {
    let far = [1e9, 0.0, 0.0, 0.0, 0.0];
    let kernel = Kernel::Gaussian { gamma: 0.5 };
    let map = KernelMap::new(kernel, Rows::from(&[far]), &[0.0; 5], &[1.0; 5]).unwrap();
    let rows = [[0.0; 5], [0.0; 5], [0.0; 5], [1e9, 1.0, 0.0, 0.0, 0.0]];
    let mut features = [1.0; 4];
    map.apply(rows.as_flattened(), &mut features);
    assert!(features[..3] == [0.0; 3] && (features[3] - (-0.5_f64).exp()).abs() < 1e-15);
}
