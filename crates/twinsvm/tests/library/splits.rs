//! Searches on the caller's own splits.

use rand::RngExt;
use twinsvm::{Kernel, Params, Search, Split};

use crate::support::{Table, rng};

/// Ten near copies of each of 60 rows with random labels, which only a leak can predict.
fn families() -> Table {
    let mut rng = rng(1);
    let (mut rows, mut labels) = (Vec::new(), Vec::new());
    for _ in 0..60 {
        let centre: [f64; 4] = std::array::from_fn(|_| rng.random());
        rows.extend((0..10).map(|_| centre.map(|x| x + 0.005 * rng.random::<f64>())));
        labels.extend([i32::from(rng.random::<bool>()); 10]);
    }
    Table::new(&rows, &labels)
}

fn score(kernel: Kernel, table: &Table, splits: Option<&[Split]>) -> twinsvm::Result<f64> {
    let search = Search::new(
        Params::default()
            .kernel(kernel)
            .landmarks(twinsvm::Landmarks::Count(100)),
    );
    Ok(search
        .tune_with_splits(&table.data(), splits)?
        .score
        .unwrap())
}

#[test]
fn groups_that_stay_together_do_not_leak() {
    let table = families();
    for kernel in [Kernel::Auto, Kernel::Rbf] {
        assert!(score(kernel, &table, None).unwrap() > 0.9);
        // Sixty splits are joined into ten.
        for folds in [4, 60] {
            let splits = Split::of_folds(&Vec::from_iter((0..600).map(|row| row / 10 % folds)));
            let score = score(kernel, &table, Some(&splits)).unwrap();
            assert!(score < 0.72, "{kernel}: {score}");
        }
    }
}

#[test]
fn splits_follow_their_rows_into_the_sample() {
    // The later rows reverse the rule, so a model of the earlier ones gets them all wrong.
    let rows: Vec<[f64; 1]> = (0..30_000)
        .map(|row| [f64::from(row % 2) + f64::from(row) * 1e-6])
        .collect();
    let labels: Vec<i32> = (0..30_000).map(|row| (row + row / 24_000) % 2).collect();
    let split = Split {
        train: (0..24_000).collect(),
        test: (24_000..30_000).collect(),
    };
    let search = Search::fixed(Params::default().kernel(Kernel::Linear));
    let tuned = search.tune_with_splits(&Table::new(&rows, &labels).data(), Some(&[split]));
    assert_eq!(tuned.unwrap().score, Some(0.0));
}

#[test]
fn a_class_that_a_split_lacks_is_not_tested() {
    let mut table = families();
    table.labels[590..].fill(2.into());
    let split = Split {
        train: (0..400).collect(),
        test: (400..600).collect(),
    };
    let tuned = Search::default().tune_with_splits(&table.data(), Some(&[split]));
    let confusion = tuned.unwrap().confusion.unwrap();
    assert_eq!((confusion.total(), confusion.support(2)), (190.0, 0.0));
}

#[test]
fn unsound_splits_are_refused() {
    for (train, test, cause) in [
        (0..500, 500..601, "below the number of rows, not 600"),
        (0..500, 499..600, "not row 499"),
        (0..600, 0..0, "1 or more"),
    ] {
        let split = Split {
            train: train.collect(),
            test: test.collect(),
        };
        let error = score(Kernel::Linear, &families(), Some(&[split])).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn periods_follow_time_and_keep_ties_together() {
    let splits = Split::by_time(&[5.0, 1.0, 3.0, 3.0, 9.0, 3.0], 2);
    let parts: Vec<_> = splits
        .iter()
        .map(|split| (&split.train[..], &split.test[..]))
        .collect();
    assert_eq!(
        parts,
        [(&[1][..], &[2, 3, 5][..]), (&[1, 2, 3, 5], &[0, 4])]
    );
    assert_eq!(Split::by_time(&[2.0; 9], 3), []);
}
