//! The worked values of docs/methods.md.

use twinsvm::{Kernel, Method, Model, Params, Rule, linear_svm};

use crate::support::{Table, error, worked};

#[track_caller]
fn assert_planes(model: &Model, expected: [[f64; 3]; 2], tolerance: f64) {
    let actual: Vec<f64> = model
        .planes()
        .iter()
        .flat_map(|plane| [plane.w[0], plane.w[1], plane.b])
        .collect();
    assert!(
        error(&actual, expected.as_flattened()) < tolerance,
        "{actual:?}"
    );
}

fn fit(params: &Params) -> Model {
    Table::worked().fit(params)
}

#[test]
fn lstsvm() {
    let planes = [
        [-0.0430145673, -0.1988869426, 0.1444092149],
        [-0.1676040098, -0.1151195050, 1.0828634869],
    ];
    assert_planes(&fit(&worked(Method::Lstsvm)), planes, 1e-8);
}

#[test]
fn ilstsvm_and_smi() {
    let planes = [
        [-0.0453360373, -0.1942637982, 0.1382249483],
        [-0.1040516942, -0.0928821030, 0.7840225397],
    ];
    assert_planes(&fit(&worked(Method::Ilstsvm)), planes, 1e-9);
    assert_planes(&fit(&worked(Method::SmiIlstsvm)), planes, 1e-9);
}

#[test]
fn twsvm_without_and_with_a_ridge() {
    let planes = [
        [-0.1240843993, -0.2364709741, 0.2057505193],
        [-0.2333333333, -0.1471014493, 1.4539855072],
    ];
    assert_planes(&fit(&worked(Method::Twsvm)), planes, 1e-7);
    let planes = [
        [-0.1297486850, -0.2253263199, 0.1949736996],
        [-0.1429894997, -0.1429894997, 1.1429894997],
    ];
    assert_planes(&fit(&worked(Method::Twsvm).c3(0.1).c4(0.3)), planes, 1e-7);
}

#[test]
fn gaussian_planes_and_both_rules() {
    let (table, params) = (
        Table::worked(),
        worked(Method::Ilstsvm).kernel(Kernel::Rbf).gamma(0.25),
    );
    let map = params
        .feature_map(&table.data())
        .unwrap()
        .with_landmarks(&[[0.0, 0.0], [3.0, 3.0]])
        .unwrap();
    let mut model = params.fit_with_map(&map, &table.data()).unwrap();
    let planes = [
        [0.6502691350, -0.0534332505, -0.5388001925],
        [0.6595630879, -0.1484020780, 0.2180503804],
    ];
    assert_planes(&model, planes, 1e-9);
    for (rule, expected) in [
        (Rule::Residual, [0.4832047396, 0.2173021275]),
        (Rule::Distance, [0.7412606020, 0.3221954531]),
    ] {
        model.set_rule(rule);
        assert!(error(&model.plane_distances(&[[2.0, 2.0]]).unwrap(), &expected) < 1e-9);
        let margin = expected[1] - expected[0];
        assert!(error(&model.scores(&[[2.0, 2.0]]).unwrap(), &[-margin, margin]) < 1e-9);
        assert_eq!(*model.predict(&[[2.0, 2.0]]).unwrap()[0], -1);
    }
}

#[test]
fn the_baseline_svm_has_the_widest_margin() {
    // The nearest rows, at 1 and 3, must map to −1 and 1.
    let plane = linear_svm(
        &Table::new(&[[0.0], [1.0], [3.0], [7.0]], &[0, 0, 1, 1]).data(),
        100.0,
    )
    .unwrap();
    assert!(
        error(&[plane.w[0], plane.b], &[1.0, -2.0]) < 1e-2,
        "{plane:?}"
    );
}
