//! Seeded inputs and independent references.

use proptest::test_runner::{Config, RngSeed};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub fn config() -> Config {
    Config {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn noise(len: usize, seed: u64) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..len).map(|_| rng.random_range(-1.0..1.0)).collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn column_major(values: &[f64], width: usize) -> Vec<f64> {
    (0..width)
        .flat_map(|j| values.iter().skip(j).step_by(width))
        .copied()
        .collect()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (i, (a, b)) in found.iter().zip(expected).enumerate() {
        assert!(
            (a - b).abs() <= tolerance * b.abs().max(1.0),
            "at {i}: {a} is not {b}"
        );
    }
}

/// Solves (XᵀX + diag(ridge)) w = Xᵀy by Gauss–Jordan elimination.
pub fn ridge_solution(rows: &[Vec<f64>], targets: &[f64], ridge: &[f64]) -> Vec<f64> {
    let dim = ridge.len();
    let mut system = vec![vec![0.0; dim + 1]; dim];
    for (i, equation) in system.iter_mut().enumerate() {
        equation[i] = ridge[i];
        for (row, target) in rows.iter().zip(targets) {
            for (entry, x) in equation.iter_mut().zip(row.iter().chain([target])) {
                *entry += row[i] * x;
            }
        }
    }
    for i in 0..dim {
        let pivot: Vec<f64> = system[i].iter().map(|entry| entry / system[i][i]).collect();
        for equation in &mut system {
            let factor = equation[i];
            equation
                .iter_mut()
                .zip(&pivot)
                .for_each(|(entry, p)| *entry -= factor * p);
        }
        system[i] = pivot;
    }
    system.iter().map(|equation| equation[dim]).collect()
}
