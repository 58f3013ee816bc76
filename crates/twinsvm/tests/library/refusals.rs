//! Bad input gets a typed error that names the cause.

use std::ops::ControlFlow;

use twinsvm::{
    Accumulator, Dataset, Error, Kernel, Landmarks, Method, NumericalError, Params, Rows, Search,
};

use crate::support::{Table, every_kind, linear};

#[test]
fn values_that_are_not_finite_are_located() {
    for (len, bad) in [(9, f64::NAN), (3000, f64::INFINITY)] {
        let clean = Table::clouds(1, len, 3, 2);
        let table = clean.edited(|row, column, value| {
            if (row, column) == (len - 2, 1) {
                bad
            } else {
                value
            }
        });
        let located = |error: Error| matches!(error, Error::Numerical(NumericalError::NotFinite { row, column: 1, .. }) if row == len - 2);
        for params in every_kind() {
            let mut model = clean.fit(&params.clone().max_passes(2));
            assert!(located(params.fit(&table.data()).unwrap_err()));
            assert!(located(
                params
                    .fit_with_map(model.feature_map(), &table.data())
                    .unwrap_err()
            ));
            assert!(located(
                Search::new(params.clone()).tune(&table.data()).unwrap_err()
            ));
            assert!(located(model.predict(table.rows()).unwrap_err()));
            if params.method.is_incremental() {
                let before = model.to_bytes();
                assert!(located(model.learn(&table.data()).unwrap_err()));
                assert!(located(model.forget(&table.data()).unwrap_err()));
                assert!(located(
                    model.predict_then_learn(&table.data()).unwrap_err()
                ));
                assert_eq!(model.to_bytes(), before);
            }
        }
    }
}

#[test]
fn values_whose_squares_do_not_exist_are_refused() {
    for factor in [1e170, 1e-170] {
        let table = Table::clouds(1, 40, 3, 2)
            .edited(|_, column, value| if column == 2 { factor * value } else { value });
        for params in every_kind() {
            let error = params.fit(&table.data()).unwrap_err();
            assert!(
                matches!(
                    error,
                    Error::Numerical(NumericalError::OutOfRange { column: 2 })
                ),
                "{error}"
            );
        }
    }
    let model = Table::worked().fit(&Params::default().kernel(Kernel::Poly));
    assert!(matches!(
        model.predict(&[[0.0, 0.0], [1e200, 0.0]]),
        Err(Error::ScoreOverflow(1))
    ));
}

#[test]
fn empty_data_one_class_and_wrong_widths() {
    let table = Table::worked();
    for params in every_kind() {
        assert!(matches!(
            params.fit(&table.pick([]).data()),
            Err(Error::Empty)
        ));
        assert!(matches!(
            params.fit(&table.weighted(|_| 0.0).data()),
            Err(Error::Empty)
        ));
        assert!(
            matches!(params.fit(&table.pick(0..5).data()), Err(Error::OneClass(label)) if label == 1)
        );
        let weightless = table.weighted(|row| f64::from(row < 5));
        assert!(
            matches!(params.fit(&weightless.data()), Err(Error::WeightlessClass(label)) if label == -1)
        );
        let model = table.fit(&params);
        assert!(matches!(
            model.predict(&[[1.0]]),
            Err(Error::Width {
                given: 1,
                expected: 2
            })
        ));
        assert!(model.predict(table.pick([]).rows()).unwrap().is_empty());
    }
}

#[test]
fn malformed_data_sets() {
    let x = [[0.0], [1.0]];
    assert!(Rows::new(&[1.0; 5], 2).is_err() && Rows::new(&[], 0).is_err());
    assert!(matches!(
        Dataset::new(&x, &[1]),
        Err(Error::Length {
            given: 1,
            rows: 2,
            ..
        })
    ));
    assert!(matches!(
        Dataset::new(&x, &[1.0, f64::NAN]),
        Err(Error::InvalidLabel(1))
    ));
    assert!(matches!(
        Dataset::from_ids(&x, vec![5.into()], vec![0, 1]),
        Err(Error::InvalidLabel(1))
    ));
    assert!(Dataset::new(&[[0.0; 0]; 2], &[0, 1]).is_err());
    let data = Dataset::new(&x, &[0, 1]).unwrap();
    assert!(matches!(
        data.clone().with_weights(&[1.0, -1.0]),
        Err(Error::InvalidWeight { row: 1, .. })
    ));
    assert!(matches!(
        data.with_weights(&[1.0]),
        Err(Error::Length { .. })
    ));
    let ids: Vec<usize> = (0..1001).collect();
    assert!(matches!(
        Dataset::new(Rows::new(&[0.0; 1001], 1).unwrap(), &ids),
        Err(Error::TooManyClasses)
    ));
}

#[test]
fn bad_parameters_are_named() {
    let base = Params::default;
    let cases = [
        (base().c1(0.0), "c1"),
        (base().c2(f64::NAN), "c2"),
        (base().c3(-1.0), "c3"),
        (base().c4(f64::INFINITY), "c4"),
        (base().method(Method::SmiIlstsvm).ridge(0.0), "c3"),
        (base().method(Method::Lstsvm).ridge(1.0), "c3"),
        (base().gamma(0.0), "gamma"),
        (base().degree(0), "degree"),
        (base().coef0(-1.0), "coef0"),
        (base().landmarks(0.into()), "landmarks"),
        (base().tolerance(0.0), "tolerance"),
        (base().max_passes(0), "max_passes"),
        (base().window(1), "window"),
    ];
    for (params, expected) in cases {
        let error = params.fit(&Table::worked().data()).unwrap_err();
        assert!(
            matches!(error, Error::Parameter { name, .. } if name.starts_with(expected)),
            "{error}"
        );
    }
    assert_eq!(
        "svm".parse::<Kernel>().unwrap_err().to_string(),
        "kernel must be one of rbf, linear, poly, auto, not \"svm\""
    );
    assert_eq!("All".parse::<Landmarks>().unwrap(), Landmarks::All);
}

#[test]
fn a_kernel_too_large_for_memory() {
    let table = Table::clouds(2, 200_000, 2, 2);
    for &method in Method::ALL {
        let error = Params::new(method)
            .landmarks(Landmarks::All)
            .fit(&table.data())
            .unwrap_err();
        assert!(matches!(error, Error::TooLarge { dim: 200_000, .. }));
        assert!(
            error.to_string().contains("GiB") && error.to_string().contains("landmarks option")
        );
    }
}

#[test]
fn models_that_cannot_change_say_why() {
    let table = Table::worked();
    for method in [Method::Twsvm, Method::Wlstsvm] {
        assert!(matches!(
            table.fit(&linear(method)).learn(&table.data()),
            Err(Error::NotIncremental(_))
        ));
    }
    let mut model = table.fit(&Params::default());
    assert!(matches!(
        model.clone().into_predict_only().learn(&table.data()),
        Err(Error::PredictOnly)
    ));
    assert!(matches!(
        model.merge(&table.fit(&Params::default().gamma(3.0))),
        Err(Error::Incompatible(_))
    ));
    assert!(matches!(
        Accumulator::new(&Params::default(), None),
        Err(Error::MapRequired)
    ));
}

#[test]
fn long_work_can_be_cancelled() {
    let (table, stop) = (Table::clouds(3, 3000, 3, 2), |_| ControlFlow::Break(()));
    let data = table.data().with_progress(&stop);
    for params in every_kind() {
        assert!(matches!(params.fit(&data), Err(Error::Cancelled)));
        assert!(matches!(
            Search::new(params).cross_validate(&data, 3),
            Err(Error::Cancelled)
        ));
    }
    // A run that is cancelled half way is undone.
    let late = |progress: twinsvm::Progress| {
        if progress.done > 1500 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let mut model = table.fit(&linear(Method::Ilstsvm));
    let before = model.to_bytes();
    assert!(matches!(
        model.predict_then_learn(&table.data().with_progress(&late)),
        Err(Error::Cancelled)
    ));
    assert_eq!(model.to_bytes(), before);
}

#[test]
fn wide_rows_count_in_the_memory_limit() {
    let search = Search::new(linear(Method::Ilstsvm));
    assert!(matches!(
        search.check_size(20_000, 45_000, 2),
        Err(Error::TooLarge { dim: 45_000, .. })
    ));
    assert!(search.check_size(2000, 45_000, 2).is_ok());
}

#[test]
fn weights_too_far_apart_to_tune_on() {
    let table =
        Table::clouds(4, 60, 2, 2).weighted(|row| if row % 2 == 0 { 1e200 } else { 1e-200 });
    assert!(matches!(
        Search::default().fit(&table.data()),
        Err(Error::WeightRange(..))
    ));
}
