//! The adaptive filters at 32 taps, and passes of gradient descent over 100,000 × 32.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use gd::{Descent, Lms, Nlms, Rls, Rows};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const ROWS: usize = 100_000;
const WIDTH: usize = 32;
const PASSES: usize = 5;

fn problem() -> (Vec<f64>, Vec<f64>) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let x: Vec<f64> = (0..ROWS * WIDTH)
        .map(|_| rng.random_range(-1.0..1.0))
        .collect();
    let y = x
        .chunks(WIDTH)
        .map(|row| row[0] - row[1] + rng.random_range(-0.1..0.1))
        .collect();
    (x, y)
}

fn filters(criterion: &mut Criterion) {
    let (x, y) = problem();
    let rows = Rows::new(&x, WIDTH).unwrap();
    let mut group = criterion.benchmark_group("filter");
    group.throughput(Throughput::Elements(ROWS as u64));
    for (name, filter) in [
        ("lms", Lms::new(WIDTH).step(0.01).build()),
        ("lms-default", Lms::new(WIDTH).build()),
        ("nlms", Nlms::new(WIDTH).build()),
        ("rls", Rls::new(WIDTH).build()),
    ] {
        let filter = filter.unwrap();
        group.bench_function(format!("{name}/signal"), |b| {
            b.iter(|| filter.clone().process(&x[..ROWS], &y).unwrap())
        });
        group.bench_function(format!("{name}/rows"), |b| {
            b.iter(|| filter.clone().process_rows(rows, &y).unwrap())
        });
    }
}

fn descents(criterion: &mut Criterion) {
    let (x, y) = problem();
    let rows = Rows::new(&x, WIDTH).unwrap();
    let mut group = criterion.benchmark_group("descent");
    group.throughput(Throughput::Elements((ROWS * PASSES) as u64));
    for (name, descent) in [
        ("sgd", Descent::stochastic()),
        ("sgd-l2", Descent::stochastic().step(0.001).l2(1.0)),
        ("sgd-batches", Descent::stochastic().batch_size(32)),
        ("lms", Descent::lms()),
        ("bgd", Descent::batch().step(1e-5)),
    ] {
        let descent = descent.max_passes(PASSES).tolerance(0.0);
        group.bench_function(name, |b| b.iter(|| descent.fit(rows, &y).unwrap()));
    }
}

criterion_group!(benches, filters, descents);
criterion_main!(benches);
