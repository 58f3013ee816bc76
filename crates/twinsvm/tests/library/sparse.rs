//! Sparse rows give what their expansion gives, without being expanded.

mod defaults;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use twinsvm::{
    Accumulator, Dataset, Kernel, Method, Model, Multiclass, OwnedRows, Params, Rows, Scale, Search,
};

const WIDE: usize = 1100;

/// Word counts. Each class has twenty words of its own, and all share common and rare ones.
struct Texts {
    rows: OwnedRows,
    labels: Vec<usize>,
}

impl Texts {
    fn new(len: usize, width: usize, classes: usize, seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let labels: Vec<usize> = (0..len).map(|row| row % classes).collect();
        let mut rows = OwnedRows::new(width, true);
        for class in &labels {
            let mut counts = std::collections::BTreeMap::new();
            for _ in 0..rng.random_range(10..60) {
                let word = match rng.random_range(0..10) {
                    0..2 => 5 + 20 * class + rng.random_range(0..20),
                    2..6 => rng.random_range(0..5),
                    _ => rng.random_range(0..width),
                };
                *counts.entry(word as u32).or_insert(0.0) += 1.0;
            }
            let (columns, values): (Vec<_>, Vec<_>) = counts.into_iter().unzip();
            rows.extend(Rows::sparse(&[0, values.len() as u32], &columns, &values, width).unwrap());
        }
        Self { rows, labels }
    }

    fn expanded(&self) -> Self {
        let mut rows = OwnedRows::new(self.rows.rows().width(), false);
        rows.extend(self.rows.rows());
        Self {
            rows,
            labels: self.labels.clone(),
        }
    }

    fn data(&self) -> Dataset<'_> {
        Dataset::new(self.rows.rows(), &self.labels).unwrap()
    }

    fn part(&self, rows: std::ops::Range<usize>) -> Dataset<'_> {
        self.data().select(&Vec::from_iter(rows))
    }
}

fn linear(method: Method) -> Params {
    Params::new(method).kernel(Kernel::Linear).c(0.25)
}

#[track_caller]
fn assert_near(ours: &[f64], theirs: &[f64], tolerance: f64, what: impl std::fmt::Debug) {
    assert_eq!(ours.len(), theirs.len());
    let apart = ours
        .iter()
        .zip(theirs)
        .map(|(a, b)| (a - b).abs())
        .fold(0.0, f64::max);
    assert!(apart <= tolerance, "{apart:e} apart: {what:?}");
}

fn coefficients(model: &Model) -> Vec<f64> {
    let planes = model.planes().into_iter();
    planes
        .flat_map(|plane| plane.w.into_iter().chain([plane.b]))
        .collect()
}

#[test]
fn sparse_and_dense_rows_give_the_same_planes() {
    let weights: Vec<f64> = (0..150).map(|row| f64::from(row % 4)).collect();
    let sparse = Texts::new(150, WIDE, 3, 1);
    let dense = sparse.expanded();
    for (method, ridge) in [
        (Method::Ilstsvm, 2.0),
        (Method::Lstsvm, 0.0),
        (Method::Wlstsvm, 0.0),
        (Method::Twsvm, 2.0),
    ] {
        for scale in [Scale::None, Scale::Standard] {
            for &multiclass in Multiclass::ALL {
                let params = linear(method)
                    .ridge(ridge)
                    .c2(0.5)
                    .scale(scale)
                    .multiclass(multiclass);
                let params = params
                    .balanced(scale == Scale::None)
                    .tolerance(1e-10)
                    .max_passes(20_000);
                let [ours, theirs] = [&sparse, &dense].map(|texts| {
                    params
                        .fit(&texts.data().with_weights(&weights).unwrap())
                        .unwrap()
                });
                let what = (method, scale, multiclass, ours.report());
                assert!(
                    ours.report().converged && ours.report().passes > 0,
                    "{what:?}"
                );
                assert_near(&coefficients(&ours), &coefficients(&theirs), 1e-5, what);
                let [a, b] = [&sparse, &dense].map(|texts| ours.scores(texts.rows.rows()).unwrap());
                assert_near(&a, &b, 1e-10, what);
            }
        }
    }
}

#[test]
fn with_more_rows_than_columns_too() {
    let sparse = Texts::new(3000, WIDE, 2, 2);
    let dense = sparse.expanded();
    for (method, ridge) in [
        (Method::Ilstsvm, 0.5),
        (Method::Lstsvm, 0.0),
        (Method::Wlstsvm, 0.0),
        (Method::Twsvm, 0.5),
    ] {
        let params = linear(method)
            .ridge(ridge)
            .scale(Scale::None)
            .tolerance(1e-10);
        let [ours, theirs] = [&sparse, &dense].map(|texts| params.fit(&texts.data()).unwrap());
        assert_near(
            &coefficients(&ours),
            &coefficients(&theirs),
            1e-5,
            (method, ours.report()),
        );
    }
    let model = linear(Method::Twsvm)
        .ridge(0.0)
        .scale(Scale::Tfidf)
        .fit(&sparse.data())
        .unwrap();
    assert!(model.report().converged, "{:?}", model.report());
    assert!(
        model
            .evaluate(&Texts::new(500, WIDE, 2, 3).data())
            .unwrap()
            .accuracy()
            > 0.9
    );
}

#[test]
fn the_gap_bounds_the_objective_and_a_short_solve_says_so() {
    let texts = Texts::new(400, WIDE, 2, 4);
    let params = linear(Method::Ilstsvm).ridge(0.5).scale(Scale::None);
    let objective = |model: &Model| {
        let (plane, values) = (
            &model.planes()[0],
            model.plane_values(texts.rows.rows()).unwrap(),
        );
        let loss = |(f, &class): (&f64, &usize)| {
            if class == 1 {
                f * f
            } else {
                0.25 * (f + 1.0_f64).powi(2)
            }
        };
        let penalty: f64 = plane.w.iter().chain([&plane.b]).map(|w| w * w).sum();
        values
            .iter()
            .step_by(2)
            .zip(&texts.labels)
            .map(loss)
            .sum::<f64>()
            + 0.5 * penalty
    };
    let (exact, ours) = (
        params.fit(&texts.expanded().data()).unwrap(),
        params.fit(&texts.data()).unwrap(),
    );
    let (excess, gap) = (
        1.0 - objective(&exact) / objective(&ours),
        ours.report().duality_gap.unwrap(),
    );
    assert!(
        0.0 < excess && excess <= gap && gap <= 1e-4,
        "{excess} {gap}"
    );
    let short = params.max_passes(2).fit(&texts.data()).unwrap().report();
    assert_eq!((short.converged, short.passes), (false, 2));
}

#[test]
fn modest_widths_go_through_moments() {
    let sparse = Texts::new(300, 80, 3, 5);
    let dense = sparse.expanded();
    for &method in Method::ALL {
        for kernel in [Kernel::Linear, Kernel::Rbf] {
            let params = Params::new(method).kernel(kernel).landmarks(40.into());
            let [ours, theirs] = [&sparse, &dense].map(|texts| params.fit(&texts.data()).unwrap());
            assert_eq!(ours.planes(), theirs.planes());
        }
    }
    let [ours, theirs] =
        [&sparse, &dense].map(|texts| Search::default().fit(&texts.data()).unwrap());
    assert_near(
        &ours.scores(sparse.rows.rows()).unwrap(),
        &theirs.scores(dense.rows.rows()).unwrap(),
        1e-6,
        "tuned",
    );
}

#[test]
fn kernels_give_the_dense_scores_and_keep_sparse_landmarks() {
    let (sparse, fresh) = (Texts::new(120, WIDE, 3, 6), Texts::new(40, WIDE, 3, 7));
    for kernel in [Kernel::Rbf, Kernel::Poly] {
        for scale in [Scale::None, Scale::Standard] {
            let params = Params::default()
                .kernel(kernel)
                .scale(scale)
                .landmarks(50.into());
            let [mut ours, mut theirs] =
                [&sparse, &sparse.expanded()].map(|texts| params.fit(&texts.data()).unwrap());
            ours = Model::from_bytes(&ours.to_bytes()).unwrap();
            assert!(ours.feature_map().landmarks().unwrap().is_sparse());
            for model in [&mut ours, &mut theirs] {
                model.learn(&fresh.data()).unwrap();
                model.forget(&sparse.expanded().part(0..10)).unwrap();
            }
            let [a, b] = [ours, theirs].map(|model| model.plane_values(fresh.rows.rows()).unwrap());
            assert_near(&a, &b, 1e-7, (kernel, scale));
        }
    }
}

#[test]
fn tfidf_is_the_plain_model_of_weighted_unit_rows() {
    let texts = Texts::new(200, WIDE, 3, 8);
    let mut values = texts.expanded().rows.rows().as_slice().unwrap().to_vec();
    for column in 0..WIDE {
        let present = values[column..]
            .iter()
            .step_by(WIDE)
            .filter(|value| **value > 0.0)
            .count();
        let idf = (201.0 / (1.0 + present as f64)).ln() + 1.0;
        values[column..]
            .iter_mut()
            .step_by(WIDE)
            .for_each(|value| *value *= idf);
    }
    for row in values.chunks_mut(WIDE) {
        let length = row.iter().map(|value| value * value).sum::<f64>().sqrt();
        row.iter_mut().for_each(|value| *value /= length);
    }
    let weighted = Dataset::new(Rows::new(&values, WIDE).unwrap(), &texts.labels).unwrap();
    for params in [
        linear(Method::Ilstsvm).tolerance(1e-14),
        Params::default().gamma(1.0),
    ] {
        let plain = params.clone().scale(Scale::None).fit(&weighted).unwrap();
        for texts in [&texts, &texts.expanded()] {
            let ours = params
                .clone()
                .scale(Scale::Tfidf)
                .fit(&texts.data())
                .unwrap();
            assert_near(
                &ours.plane_values(texts.rows.rows()).unwrap(),
                &plain.plane_values(weighted.rows()).unwrap(),
                1e-6,
                params.kernel,
            );
        }
    }
}

#[test]
fn solving_by_rows_gives_the_dense_planes_and_a_true_gap() {
    for classes in [2, 11, 25] {
        let texts = Texts::new(200, WIDE, classes, 18);
        let weights: Vec<f64> = (0..200).map(|row| f64::from(1 + row % 3)).collect();
        let params = linear(Method::Ilstsvm).ridge(16.0).scale(Scale::None);
        let params = params.multiclass(Multiclass::Rest);
        let fit = |params: &Params, texts: &Texts| {
            params
                .fit(&texts.data().with_weights(&weights).unwrap())
                .unwrap()
        };
        let (exact, ours) = (fit(&params, &texts.expanded()), fit(&params, &texts));
        let tight = fit(&params.clone().tolerance(1e-18), &texts);
        assert!(tight.report().converged, "{:?}", tight.report());
        assert_near(&coefficients(&tight), &coefficients(&exact), 1e-8, classes);
        let objective = |model: &Model| {
            let (planes, values) = (
                model.planes(),
                model.plane_values(texts.rows.rows()).unwrap(),
            );
            let loss = |row: usize| match values[row * planes.len()] {
                f if planes[0].class == texts.labels[row] as i64 => weights[row] * f * f,
                f => 0.25 * weights[row] * (f + 1.0).powi(2),
            };
            let penalty: f64 = planes[0]
                .w
                .iter()
                .chain([&planes[0].b])
                .map(|w| w * w)
                .sum();
            (0..200).map(loss).sum::<f64>() + 16.0 * penalty
        };
        let excess = 1.0 - objective(&exact) / objective(&ours);
        let gap = ours.report().duality_gap.unwrap();
        assert!(
            0.0 < excess && excess <= gap && gap <= 1e-4,
            "{excess} {gap}"
        );
        let short = fit(&params.max_passes(3), &texts).report();
        assert_eq!((short.converged, short.passes), (false, 3));
    }
}

#[test]
fn updates_equal_a_fresh_fit_and_start_warm() {
    let texts = Texts::new(900, 5000, 3, 11);
    let params = linear(Method::Ilstsvm)
        .scale(Scale::Tfidf)
        .multiclass(Multiclass::Rest)
        .tolerance(1e-12);
    let mut model = params.fit(&texts.part(0..500)).unwrap();
    let map = model.feature_map().clone();
    let fresh = |rows| params.fit_with_map(&map, &texts.part(rows)).unwrap();
    model.learn(&texts.part(500..700)).unwrap();
    assert_near(
        &coefficients(&model),
        &coefficients(&fresh(0..700)),
        1e-5,
        "learn",
    );
    model = Model::from_bytes(&model.to_bytes()).unwrap();
    model.merge(&fresh(700..900)).unwrap();
    assert_near(
        &coefficients(&model),
        &coefficients(&fresh(0..900)),
        1e-5,
        "merge",
    );
    model.forget(&texts.part(0..1)).unwrap();
    let rest = fresh(1..900);
    assert_near(&coefficients(&model), &coefficients(&rest), 1e-5, "forget");
    assert!(model.report().passes < rest.report().passes);
    // No word that only the forgotten row had keeps a coefficient.
    let zeros = |model: &Model| coefficients(model).iter().filter(|w| **w == 0.0).count();
    assert_eq!(zeros(&model), zeros(&rest));
    assert!(
        model
            .forget(&texts.part(0..1))
            .unwrap_err()
            .to_string()
            .contains("has not learned")
    );

    let mut sum = Accumulator::new(&params, None).unwrap();
    [0..300, 300..900]
        .into_iter()
        .for_each(|rows| sum.push(&texts.part(rows)).unwrap());
    assert_eq!(
        sum.finish().unwrap().planes(),
        params.fit(&texts.data()).unwrap().planes()
    );
    let mut stream = params.start_stream(&texts.part(0..1)).unwrap();
    (1..900)
        .step_by(100)
        .for_each(|row| stream.learn(&texts.part(row..900.min(row + 100))).unwrap());
    assert!(
        stream
            .evaluate(&Texts::new(200, 5000, 3, 12).data())
            .unwrap()
            .accuracy()
            > 0.95
    );
}

#[test]
fn files_follow_the_non_zeros() {
    let texts = Texts::new(100, 300_000, 3, 13);
    for params in [
        linear(Method::Ilstsvm),
        linear(Method::Ilstsvm).scale(Scale::Tfidf),
        Params::default(),
    ] {
        let model = params.fit(&texts.data()).unwrap();
        let bytes = model.to_bytes();
        assert!(
            bytes.len() < 100 * texts.rows.rows().stored(),
            "{}",
            bytes.len()
        );
        assert_eq!(
            Model::from_bytes(&bytes)
                .unwrap()
                .scores(texts.rows.rows())
                .unwrap(),
            model.scores(texts.rows.rows()).unwrap()
        );
    }
}

#[test]
fn bad_rows_are_named_and_empty_ones_are_zeros() {
    let refusal = |starts: &[u32], columns: &[u32]| {
        Rows::sparse(starts, columns, &[1.0; 3], 9)
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(&[0, 1, 3], &[0, 5, 2]).starts_with("row 1 (counted from 0) has unsorted"));
    assert!(
        refusal(&[0, 2, 3], &[4, 4, 2])
            .starts_with("row 0 (counted from 0) has unsorted or repeated")
    );
    assert!(refusal(&[0, 1, 3], &[0, 2, 9]).contains("index 9, but there are only 9 columns"));
    for starts in [&[][..], &[0, 2, 1], &[0, 4]] {
        assert!(refusal(starts, &[0, 1, 2]).contains("starts"));
    }
    let rows =
        |values, width| Rows::sparse(&[0, 1, 1, 2, 3], &[7, 1050, 1050], values, width).unwrap();
    let data = |values, width| Dataset::new(rows(values, width), &[0, 0, 1, 1]);
    for &scale in Scale::ALL {
        for params in [
            linear(Method::Ilstsvm).c(1.0).ridge(0.01),
            Params::default().gamma(1.0).ridge(0.01),
        ]
        .map(|params| params.scale(scale))
        {
            let nan = data(&[1.0, f64::NAN, 2.0], WIDE).unwrap();
            let model = params.fit(&data(&[1.0, 2.0, 2.0], WIDE).unwrap()).unwrap();
            assert_eq!(
                model.predict_ids(rows(&[1.0, 2.0, 2.0], WIDE)).unwrap(),
                [0, 0, 1, 1]
            );
            for error in [
                params.fit(&nan).unwrap_err(),
                model.scores(nan.rows()).unwrap_err(),
            ] {
                assert!(
                    error.to_string().starts_with("row 2, column 1050"),
                    "{error}"
                );
            }
        }
    }
    for params in [
        linear(Method::SmiIlstsvm),
        Params::default().kernel(Kernel::Auto),
        Params::default().auto_window(true),
    ] {
        let error = params
            .fit(&data(&[1.0; 3], WIDE).unwrap())
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("sparse rows of 1100 features are too wide"),
            "{error}"
        );
    }
    assert!(
        data(&[1.0; 3], 1 << 30)
            .unwrap_err()
            .to_string()
            .contains("at most 33,554,432")
    );
}
