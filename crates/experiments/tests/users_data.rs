//! `compare` and `plot` on the kinds of data that users bring.

use experiments::{Comparison, Contender, Measure::Accuracy, Protocol, compare, plot};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use twinsvm::{Dataset, Kernel, Method, Multiclass, Params, Rows};

const AWKWARD: &str = "<b>&\u{1}|_%";

/// Classes in turn, `gap` apart in every feature, each spread over a unit cube.
fn blobs(rows: usize, width: usize, classes: usize, gap: f64) -> Dataset<'static> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    let value = |index: usize| gap * (index / width % classes) as f64 + random.random::<f64>();
    let values: Vec<f64> = (0..rows * width).map(value).collect();
    let labels: Vec<String> = (0..rows)
        .map(|row| format!("{AWKWARD}{}", row % classes))
        .collect();
    Dataset::new(Rows::new(values.leak(), width).unwrap(), &labels).unwrap()
}

fn run(datasets: &[(&str, &Dataset)], protocol: Protocol) -> Comparison {
    let comparison = compare(datasets, &protocol, &|step| {
        assert!(step.done <= step.total)
    })
    .unwrap();
    assert!(comparison.skipped.is_empty(), "{:?}", comparison.skipped);
    comparison
}

#[test]
fn tiny_and_many_class_data_are_compared_and_names_stay_text() {
    let (tiny, three) = (blobs(7, 2, 2, 9.0), blobs(60, 3, 3, 9.0));
    let comparison = run(&[("tiny", &tiny), (AWKWARD, &three)], Protocol::default());
    assert_eq!(comparison.cells.len(), 22);
    assert!(
        comparison.cells[11..]
            .iter()
            .all(|cell| cell.scores[&Accuracy].mean > 0.9)
    );
    assert_eq!(comparison.cells[0].scores[&Accuracy].folds.len(), 7);
    for ranking in &comparison.rankings {
        let methods = ranking.methods.len() as f64;
        assert_eq!(
            ranking.test.mean_ranks.iter().sum::<f64>(),
            methods * (methods + 1.0) / 2.0
        );
        assert!(ranking.test.friedman.p().is_some());
    }
    for text in [comparison.markdown(), comparison.latex(), comparison.html()] {
        assert!(text.contains("Nemenyi") && !text.contains("<b>") && !text.contains('\u{1}'));
    }
    let json = serde_json::to_value(&comparison).unwrap();
    assert_eq!(json["cells"][11]["dataset"], AWKWARD);
}

#[test]
fn large_data_is_capped_and_the_tables_say_so() {
    let data = blobs(2500, 2, 2, 0.7);
    let comparison = run(
        &[("large", &data)],
        Protocol {
            landmark_cap: Some(10),
            ..Protocol::default()
        },
    );
    let markdown = comparison.markdown();
    assert!(markdown.contains("at most 10 landmarks") && markdown.contains("about 2,000 rows"));
    let folds = |method| {
        &comparison
            .cell("large", Kernel::Rbf, method)
            .unwrap()
            .scores[&Accuracy]
            .folds
    };
    assert_eq!(folds(Contender::Ilstsvm), folds(Contender::SmiIlstsvm));
    // The cubes overlap in 9% of each, so 95.5% is the best possible.
    assert!(
        comparison
            .cells
            .iter()
            .all(|cell| (0.93..0.97).contains(&cell.scores[&Accuracy].mean))
    );
}

#[test]
fn nested_accuracy_on_noise_is_chance_where_the_grids_best_is_not() {
    let noise = blobs(100, 5, 2, 0.0);
    let protocol = Protocol {
        nested: true,
        kernels: vec![Kernel::Rbf],
        ..Protocol::default()
    };
    let cells = run(&[("noise", &noise)], protocol).cells;
    let best = cells
        .iter()
        .map(|cell| cell.scores[&Accuracy].mean)
        .sum::<f64>()
        / 6.0;
    let nested = cells
        .iter()
        .map(|cell| cell.nested[&Accuracy].mean)
        .sum::<f64>()
        / 6.0;
    assert!(
        (0.38..0.58).contains(&nested) && best > nested + 0.03,
        "{best} {nested}"
    );
}

/// A cubic kernel on 40 features is singular at the grid's large γ and small ridges.
#[test]
fn a_singular_point_of_the_grid_is_left_out_and_its_method_is_not() {
    let data = blobs(60, 40, 2, 1.0);
    let at_the_corner = Params::new(Method::Ilstsvm)
        .kernel(Kernel::Poly)
        .gamma(8.0)
        .c(2.0)
        .ridge(1.0 / 1024.0);
    let fails = |rows| {
        at_the_corner
            .fit(&data.select(&Vec::from_iter(0..rows)))
            .is_err()
    };
    assert!((50..=60).any(fails));
    let protocol = Protocol {
        kernels: vec![Kernel::Poly],
        ..Protocol::default()
    };
    let cells = run(&[("wide", &data)], protocol).cells;
    assert_eq!(cells.len(), 6);
    assert!(cells.iter().all(|cell| cell.scores[&Accuracy].mean > 0.9));
}

#[test]
fn noise_spoils_the_training_labels_and_not_the_test_labels() {
    let protocol = Protocol {
        kernels: vec![Kernel::Linear],
        noise: vec![0.1, 0.9],
        nested: true,
        ..Protocol::default()
    };
    for cell in run(&[("apart", &blobs(100, 1, 2, 9.0))], protocol).cells {
        // With nine labels in ten flipped, a model learns the classes the wrong way round.
        let nested = cell.nested[&Accuracy].mean;
        assert!(
            (nested - f64::from(cell.noise < 0.5)).abs() < 0.05,
            "{cell:?}"
        );
    }
}

#[test]
fn data_too_small_to_cross_validate_is_named() {
    let error = compare(
        &[("few", &blobs(3, 2, 2, 1.0))],
        &Protocol::default(),
        &|_| (),
    );
    let expected = "few: cross-validation needs two classes of at least 2 rows";
    assert_eq!(error.unwrap_err().to_string(), expected);
}

#[test]
fn every_kind_of_model_is_drawn_with_every_row() {
    for (width, classes, times_drawn) in [(1, 2, 1), (2, 2, 1), (2, 6, 1), (5, 2, 1), (5, 3, 2)] {
        let data = blobs(60, width, classes, 1.0);
        for (kernel, multiclass) in [
            (Kernel::Linear, Multiclass::Pairs),
            (Kernel::Rbf, Multiclass::Rest),
        ] {
            let params = Params::new(Method::Ilstsvm)
                .kernel(kernel)
                .multiclass(multiclass);
            let svg = plot(&params.fit(&data).unwrap(), &data, &[AWKWARD]).unwrap();
            let document = roxmltree::Document::parse(&svg).unwrap();
            let circles = document
                .descendants()
                .filter(|node| node.has_tag_name("circle"));
            assert_eq!(circles.count(), 60 * times_drawn + classes);
            let mut texts = document.descendants().filter_map(|node| node.text());
            assert!(texts.any(|text| text.trim() == "<b>& |_%0"));
        }
    }
}

#[test]
fn a_large_plot_is_sampled_and_a_wrong_width_is_an_error() {
    let data = blobs(20_000, 3, 2, 1.0);
    let model = Params::new(Method::Lstsvm)
        .kernel(Kernel::Linear)
        .fit(&data)
        .unwrap();
    assert!(
        plot(&model, &data, &[""])
            .unwrap()
            .contains("20,000 rows, of which 5,000 are drawn")
    );
    assert!(plot(&model, &blobs(10, 2, 2, 1.0), &[""]).is_err());
}
