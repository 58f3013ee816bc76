//! Fitting, predicting, streaming and tuning through the Rust interface.

use std::time::Duration;

use benches::Clouds;
use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use twinsvm::{Kernel, Landmarks, Method, Model, Params, Search};

fn linear(method: Method) -> Params {
    Params::new(method).kernel(Kernel::Linear)
}

fn gaussian(method: Method, landmarks: usize) -> Params {
    Params::new(method).landmarks(landmarks.into())
}

/// Times `work` on clouds of this shape, which are made only if the benchmark is selected.
fn on_clouds<S>(
    criterion: &mut Criterion,
    name: &str,
    (len, width, classes): (usize, usize, usize),
    prepare: impl Fn(&Clouds) -> S,
    work: impl Fn(&Clouds, &mut S),
) {
    let mut group = criterion.benchmark_group(name);
    group
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Elements(len as u64));
    let mut state = None;
    group.bench_function(format!("{len}x{width}, {classes} classes"), |bencher| {
        let (clouds, state) = state.get_or_insert_with(|| {
            let clouds = Clouds::new(len, width, classes);
            let state = prepare(&clouds);
            (clouds, state)
        });
        bencher.iter(|| work(clouds, state));
    });
}

fn fit(criterion: &mut Criterion) {
    let cases = [
        (linear(Method::Ilstsvm), (1_000_000, 32, 2)),
        (linear(Method::Ilstsvm), (1_000_000, 3, 2)),
        (linear(Method::Ilstsvm), (200_000, 16, 26)),
        (linear(Method::Ilstsvm), (50_000, 512, 2)),
        (linear(Method::Ilstsvm), (200, 20_000, 2)),
        (linear(Method::Ilstsvm), (300, 13, 2)),
        (linear(Method::SmiIlstsvm), (100_000, 32, 2)),
        (linear(Method::Wlstsvm), (100_000, 32, 2)),
        (linear(Method::Twsvm), (20_000, 32, 2)),
        (linear(Method::Twsvm), (1_000_000, 32, 2)),
        (gaussian(Method::Ilstsvm, 500), (100_000, 32, 2)),
        (
            gaussian(Method::Ilstsvm, 1000).landmarks(Landmarks::All),
            (900, 24, 2),
        ),
        (gaussian(Method::Twsvm, 500), (10_000, 10, 2)),
    ];
    for (params, shape) in cases {
        let name = format!(
            "fit {} {}",
            params.kernel.unwrap_or_default(),
            params.method
        );
        on_clouds(
            criterion,
            &name,
            shape,
            |_| (),
            |clouds, ()| drop(params.fit(&clouds.data()).unwrap()),
        );
    }
}

fn fitted(params: &Params) -> impl Fn(&Clouds) -> Model {
    |clouds| params.fit(&clouds.data()).unwrap()
}

fn predict(criterion: &mut Criterion) {
    let cases = [
        (linear(Method::Ilstsvm), (1_000_000, 32, 2)),
        (linear(Method::Ilstsvm), (200_000, 16, 26)),
        (gaussian(Method::Ilstsvm, 500), (5000, 10, 2)),
    ];
    for (params, shape) in cases {
        let name = format!("predict {}", params.kernel.unwrap_or_default());
        on_clouds(criterion, &name, shape, fitted(&params), |clouds, model| {
            drop(model.predict_ids(clouds.rows()).unwrap())
        });
    }
}

fn stream(criterion: &mut Criterion) {
    for params in [
        linear(Method::SmiIlstsvm),
        linear(Method::SmiIlstsvm).window(1000),
    ] {
        let name = if params.window.is_some() {
            "predict then learn in a window"
        } else {
            "predict then learn"
        };
        on_clouds(
            criterion,
            name,
            (20_000, 32, 2),
            fitted(&params),
            |clouds, model| {
                model.predict_then_learn(&clouds.data()).unwrap();
            },
        );
    }
    on_clouds(
        criterion,
        "learn a row a call",
        (2000, 32, 2),
        fitted(&linear(Method::SmiIlstsvm)),
        |clouds, model| {
            let data = clouds.data();
            (0..data.len()).for_each(|row| model.learn(&data.select(&[row])).unwrap());
        },
    );
}

fn tune(criterion: &mut Criterion) {
    for (params, shape) in [
        (linear(Method::Ilstsvm), (20_000, 32, 2)),
        (Params::default(), (15_000, 10, 2)),
    ] {
        let (name, search) = (
            format!("tune {}", params.kernel.unwrap_or_default()),
            Search::new(params),
        );
        on_clouds(
            criterion,
            &name,
            shape,
            |_| (),
            |clouds, ()| _ = search.tune(&clouds.data()).unwrap(),
        );
    }
}

/// The model that needs no settings, at two sizes.
fn default_model(criterion: &mut Criterion) {
    let tuned = |clouds: &Clouds| Search::default().fit(&clouds.data()).unwrap();
    let automatic = Params::default().auto_window(true);
    for shape in [(2000, 12, 3), (20_000, 12, 3)] {
        let fit = |clouds: &Clouds, (): &mut ()| drop(tuned(clouds));
        on_clouds(criterion, "default fit", shape, |_| (), fit);
        on_clouds(
            criterion,
            "default probabilities",
            shape,
            tuned,
            |clouds, model| {
                drop(model.probabilities(clouds.rows()).unwrap());
            },
        );
        on_clouds(
            criterion,
            "default learn and forget a row",
            shape,
            tuned,
            |clouds, model| {
                let data = clouds.data();
                let row = data.select(&[0]);
                model.learn(&row).and_then(|()| model.forget(&row)).unwrap();
            },
        );
        on_clouds(
            criterion,
            "automatic window",
            shape,
            |_| (),
            |clouds, ()| {
                drop(automatic.predict_then_learn(&clouds.data()).unwrap());
            },
        );
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500));
    targets = fit, predict, stream, tune, default_model
}
criterion_main!(benches);
