//! The page on how a model did.

use experiments::{Evaluation, Outputs};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

fn names(count: usize) -> Vec<String> {
    (0..count).map(|class| format!("<u>{class}")).collect()
}

fn four_rows(classes: &[String]) -> Evaluation<'_> {
    Evaluation {
        title: "<u>title",
        classes,
        actual: &[0, 0, 1, 1],
        predicted: &[0, 0, 0, 1],
        weights: None,
        outputs: Outputs::Probabilities(&[0.9, 0.1, 0.6, 0.4, 0.65, 0.35, 0.2, 0.8]),
        importances: &[],
    }
}

/// The page, for rows whose classes are drawn from the probabilities that it is given.
fn random_page(rows: usize, classes: usize) -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let (mut actual, mut predicted, mut probabilities) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..rows {
        let odds: Vec<f64> = (0..classes)
            .map(|_| random.random_range(0.0..12.0_f64).exp())
            .collect();
        let total: f64 = odds.iter().sum();
        let mut left = random.random_range(0.0..total);
        let drawn = odds.iter().position(|odds| {
            left -= odds;
            left < 0.0
        });
        actual.push(drawn.unwrap() as u32);
        predicted.push(
            (0..classes)
                .max_by(|&a, &b| odds[a].total_cmp(&odds[b]))
                .unwrap() as u32,
        );
        probabilities.extend(odds.iter().map(|odds| odds / total));
    }
    let importances: Vec<_> = names(25)
        .into_iter()
        .zip((1..).map(|rank| 1.0 / f64::from(rank)))
        .collect();
    let (classes, outputs) = (&names(classes), Outputs::Probabilities(&probabilities));
    let (actual, predicted, importances) = (&actual, &predicted, &importances);
    Evaluation {
        actual,
        predicted,
        outputs,
        importances,
        ..four_rows(classes)
    }
    .html()
    .unwrap()
}

#[test]
fn the_page_has_the_figures_that_can_be_worked_by_hand() {
    let (classes, importances) = (names(2), [("<u>a".to_owned(), 1.0), ("b".to_owned(), 3.0)]);
    let evaluation = Evaluation {
        importances: &importances,
        ..four_rows(&classes)
    };
    let page = evaluation.html().unwrap();
    for part in [
        "75.0%</b>accuracy",
        "66.7%</b>F1",
        "75.0%</b>AUC",
        "83.3%</b>average",
        "Calibration",
        "</i>25.0%",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(page.find("<span>b<") < page.find("<span>&lt;u&gt;a<") && !page.contains("<u>"));

    let weights = Some(&[1.0, 0.0, 3.0, 1.0][..]);
    let outputs = Outputs::Scores(&[0.0, -2.0, 0.0, 5.0, 0.0, -1.0, 0.0, 7.0]);
    let page = Evaluation {
        weights,
        outputs,
        ..four_rows(&classes)
    }
    .html()
    .unwrap();
    assert!(page.contains("40.0%</b>accuracy") && page.contains("100.0%</b>AUC"));
    assert!(!page.contains("Calibration") && !page.contains("Important"));
}

#[test]
fn rows_of_one_class_or_of_an_unknown_class_still_get_a_page() {
    let classes = names(3);
    for (actual, part) in [
        ([0; 4], "need rows of two classes"),
        ([0, 2, 2, 1], "50.0%</b>accuracy"),
    ] {
        let page = Evaluation {
            actual: &actual,
            ..four_rows(&classes)
        }
        .html()
        .unwrap();
        assert!(page.contains(part) && !page.contains("NaN"), "{part}");
    }
}

#[test]
fn the_page_stays_small_with_many_rows_or_classes() {
    let (tall, many) = (random_page(100_000, 2), random_page(2000, 200));
    assert!(tall.len() < 100_000 && many.len() < 150_000);
    assert!(tall.contains("Confusion matrix") && many.contains("commonest mistakes"));
}

#[test]
fn parts_that_do_not_fit_together_are_refused() {
    let classes = names(2);
    let good = four_rows(&classes);
    for (evaluation, cause) in [
        (
            Evaluation {
                actual: &[],
                ..good
            },
            "no rows",
        ),
        (
            Evaluation {
                predicted: &[0],
                ..good
            },
            "4 rows but 1 predictions",
        ),
        (
            Evaluation {
                actual: &[0, 0, 1, 2],
                ..good
            },
            "position 2",
        ),
        (
            Evaluation {
                weights: Some(&[1.0]),
                ..good
            },
            "1 weights",
        ),
        (
            Evaluation {
                outputs: Outputs::Scores(&[0.0; 4]),
                ..good
            },
            "4 outputs",
        ),
        (
            Evaluation {
                outputs: Outputs::Probabilities(&[2.0; 8]),
                ..good
            },
            "not 2",
        ),
    ] {
        assert!(
            evaluation.html().unwrap_err().to_string().contains(cause),
            "{cause}"
        );
    }
}
