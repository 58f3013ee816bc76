//! The inner loops.

use std::hint::black_box;

use benches::Clouds;
use criterion::{Criterion, criterion_group, criterion_main};
use kernels::{Kernel, KernelMap, exp_in_place};
use linalg_core::{Inverse, RowMap};

fn sherman_morrison(criterion: &mut Criterion) {
    for dim in [33, 301] {
        let (mut inverse, s) = (Inverse::scaled_identity(dim, 1.0), vec![0.5; dim]);
        criterion.bench_function(
            &format!("Sherman-Morrison update and downdate, {dim} features"),
            |bencher| {
                bencher.iter(|| {
                    (
                        inverse.update(black_box(&s), 1.0).unwrap(),
                        inverse.update(&s, -1.0).unwrap(),
                    )
                });
            },
        );
    }
}

fn gaussian(criterion: &mut Criterion) {
    let mut values = vec![0.0; 4096];
    criterion.bench_function("exp, 4096 values", |bencher| {
        bencher.iter(|| {
            values.fill(-1.5);
            exp_in_place(black_box(&mut values));
        });
    });
    let clouds = Clouds::new(500, 32, 2);
    let map = KernelMap::new(
        Kernel::Gaussian { gamma: 0.03 },
        clouds.rows(),
        &[0.0; 32],
        &[1.0; 32],
    )
    .unwrap();
    let (block, mut features) = (
        clouds.rows().range(0..128).as_slice().unwrap(),
        vec![0.0; 128 * 500],
    );
    criterion.bench_function("Gaussian block, 128x32 against 500", |bencher| {
        bencher.iter(|| map.apply(black_box(block), &mut features));
    });
}

criterion_group!(benches, sherman_morrison, gaussian);
criterion_main!(benches);
