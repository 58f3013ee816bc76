//! The updates and sums against their definitions.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;
use linalg_core::{
    Batch, Change, Cholesky, Error, Inverse, Moments, Penalty, Ridge, Rows, SKIP, Spread, Term,
    Tracker, evaluate,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

fn uniform(seed: u64, len: usize) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..len).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn batch<'a>(rows: Rows<'a>, groups: &'a [u32], weights: Option<&'a [f64]>) -> Batch<'a> {
    Batch {
        rows,
        groups,
        group_count: 2,
        weights,
        map: None,
        proceed: &|_| true,
    }
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn sherman_morrison_equals_a_fresh_inverse(seed: u64, dim in 1..80_usize, added in 1..40_usize, k in 0.1..3.0_f64) {
        let values = uniform(seed, added * dim);
        let rows: Vec<&[f64]> = values.chunks(dim).collect();
        let mut inverse = Inverse::scaled_identity(dim, 2.0);
        rows.iter().for_each(|s| assert!(inverse.update(s, k).unwrap() > 1.0));
        let (removed, kept) = rows.split_at(added / 2);
        removed.iter().for_each(|s| assert!(inverse.update(s, -k).unwrap() < 1.0));
        let matrix = Mat::from_fn(dim, dim, |i, j| 0.5 * f64::from(i == j) + k * kept.iter().map(|s| s[i] * s[j]).sum::<f64>());
        let fresh = matrix.partial_piv_lu().inverse();
        for (i, j) in (0..dim).flat_map(|i| (0..dim).map(move |j| (i, j))) {
            prop_assert!((inverse.row(i)[j] - fresh[(i, j)]).abs() < 1e-10);
            prop_assert_eq!(inverse.row(i)[j], inverse.row(j)[i]);
        }
    }

    #[test]
    fn sparse_rows_are_refused_at_the_first_whose_columns_fall_or_pass_the_width(
        lists in prop::collection::vec(prop::collection::vec(0..12_u32, 0..3), 1..7),
    ) {
        let mut starts = vec![0];
        lists.iter().for_each(|list| starts.push(starts[starts.len() - 1] + list.len() as u32));
        let columns = lists.concat();
        let values = vec![1.0; columns.len()];
        let is_bad = |list: &Vec<u32>| !list.is_sorted_by(|a, b| a < b) || list.contains(&11);
        let refused = match Rows::sparse(&starts, &columns, &values, 11) {
            Err(Error::ColumnOrder(row) | Error::ColumnBeyond { row, .. }) => Some(row),
            other => other.map(|_| None).unwrap(),
        };
        prop_assert_eq!(refused, lists.iter().position(is_bad));
    }

    #[test]
    fn two_updates_at_once_equal_one_after_the_other(seed: u64, dim in 1..110_usize) {
        let values = uniform(seed, 2 * dim);
        let (old, new) = values.split_at(dim);
        let mut apart = Inverse::scaled_identity(dim, 2.0);
        apart.update(old, 1.5).unwrap();
        let (mut together, rows) = (apart.clone(), [(new, 0.7), (old, -1.0)]);
        for ((s, k), (denominator, gain)) in rows.into_iter().zip(together.update_twice(rows).unwrap()) {
            prop_assert!((apart.update(s, k).unwrap() - denominator).abs() < 1e-10);
            prop_assert!(apart.gain().iter().zip(gain).all(|(a, b)| (a - b).abs() < 1e-10));
        }
        for (i, j) in (0..dim).flat_map(|i| (0..dim).map(move |j| (i, j))) {
            prop_assert!((together.row(i)[j] - apart.row(i)[j]).abs() < 1e-10);
            prop_assert_eq!(together.row(i)[j], together.row(j)[i]);
        }
    }

    #[test]
    fn moments_equal_plain_sums(seed: u64, len in prop_oneof![1..40_usize, 40..700_usize], width in prop_oneof![1..40_usize, 120..140_usize], by_column: bool) {
        let values: Vec<f64> = uniform(seed, len * width).iter().map(|value| value + 5.0).collect();
        let rows = if by_column { Rows::column_major(&values, width) } else { Rows::new(&values, width) }.unwrap();
        let groups: Vec<u32> = (0..len).map(|row| [0, 1, 0, SKIP, 0][row % 5]).collect();
        let weights: Vec<f64> = (0..len).map(|row| [1.0, 2.5, 0.0][row % 3]).collect();
        let moments = batch(rows, &groups, Some(&weights)).moments().unwrap().swap_remove(0).unwrap();
        let shift = &moments.parts().shift;
        let s = |row, index: usize| if index == 0 { 1.0 } else { rows.get(row, index - 1) - shift[index - 1] };
        let cells = (0..=width).flat_map(|column| (column..=width).map(move |row| (row, column)));
        for ((i, j), actual) in cells.zip(&moments.parts().triangle) {
            let expected: f64 = (0..len).filter(|&row| groups[row] == 0).map(|row| weights[row] * s(row, i) * s(row, j)).sum();
            prop_assert!((actual - expected).abs() < 1e-13 * len as f64);
        }
        let own: Vec<f64> = (0..len).map(|row| weights[row] * f64::from(groups[row] == 0)).collect();
        let spread = Spread::of_rows(rows, Some(&own)).unwrap();
        for column in 0..width {
            prop_assert!((spread.mean[column] - moments.mean(column, 0.0)).abs() < 1e-12);
            prop_assert!((spread.scatter[column] - moments.scatter(column)).abs() < 1e-13 * len as f64);
        }
    }

    /// Settling would hide a wrong step, so this looks before it.
    #[test]
    fn steps_alone_reach_the_cholesky_solution(seed: u64, dim in 1..12_usize) {
        let (values, origin) = (uniform(seed, 30 * dim), vec![0.25; dim]);
        let groups: Vec<u32> = (0..30).map(|row| row % 2).collect();
        let (u, entry) = (uniform(seed ^ 1, dim), |cell| (cell / dim, cell % dim));
        let outer = (0..dim * dim).map(entry).map(|(i, j)| u[i] * u[j]).collect();
        let penalty = Penalty { dense: (seed % 2 == 0).then_some((0.3, outer)), diagonal: (1..=dim).map(|j| 0.1 * j as f64).collect(), bias: 0.7, anchor: uniform(!seed, dim) };
        let roles = [(1.0, 0.0), (0.3, -1.0)];
        let solved = |len: usize| {
            let moments = batch(Rows::new(&values[..len * dim], dim).unwrap(), &groups[..len], None).moments().unwrap();
            let terms = moments.iter().flatten().zip(roles).map(|(moments, (factor, target))| Term { moments, factor, target });
            Tracker::solved(&Ridge { terms: terms.collect(), penalty: penalty.clone(), origin: &origin }).unwrap()
        };
        for (mut tracker, start) in [(Tracker::empty(&penalty).unwrap(), 0), (solved(10), 10)] {
            for (row, x) in values.chunks(dim).enumerate().skip(start) {
                let s: Vec<f64> = x.iter().map(|x| x - 0.25).chain([1.0]).collect();
                tracker.step(&s, roles[row % 2].0, roles[row % 2].1);
            }
            prop_assert!(tracker.plane().iter().zip(solved(30).plane()).all(|(a, b)| (a - b).abs() < 1e-12));
        }
    }
}

#[test]
fn an_impossible_downdate_changes_nothing() {
    let mut inverse = Inverse::scaled_identity(2, 1.0);
    assert_eq!(
        inverse.update(&[1.0, 1.0], -1.0),
        Err(Error::NotPositiveDefinite)
    );
    assert_eq!(
        inverse.update(&[f64::NAN, 1.0], 1.0),
        Err(Error::NotPositiveDefinite)
    );
    assert_eq!(
        (inverse.row(0), inverse.row(1)),
        (&[1.0, 0.0][..], &[0.0, 1.0][..])
    );
}

#[test]
fn compensated_sums_give_an_outlier_back() {
    let values = uniform(1, 27);
    let mut moments: Vec<Option<Moments>> = batch(Rows::new(&values, 9).unwrap(), &[0; 3], None)
        .moments()
        .unwrap();
    let before = moments[0].clone().unwrap();
    for (change, weight) in [
        (Change::Add, 3.0),
        (Change::Remove, 1.0),
        (Change::Remove, 2.0),
    ] {
        batch(Rows::from(&[[1e7 / 3.0; 9]]), &[0], Some(&[weight]))
            .update(&mut moments, change)
            .unwrap();
    }
    let after = &moments[0].as_ref().unwrap().parts().triangle;
    assert!(
        after
            .iter()
            .zip(&before.parts().triangle)
            .all(|(a, b)| (a - b).abs() < 1e-15)
    );
}

#[test]
fn a_copy_of_an_inverse_goes_on_alone() {
    let mut original = Inverse::scaled_identity(3, 2.0);
    let mut copy = original.clone();
    original.scale(0.25);
    // (½ + 1)⁻¹ along the first axis.
    copy.update(&[1.0, 0.0, 0.0], 1.0).unwrap();
    assert!((copy.row(0)[0] - 2.0 / 3.0).abs() < 1e-15);
    assert_eq!(original.row(0), [0.5, 0.0, 0.0]);
}

#[test]
fn a_step_that_cancels_the_inverse_is_not_trusted() {
    let penalty = Penalty {
        dense: None,
        diagonal: vec![1.0],
        bias: 1.0,
        anchor: vec![0.0],
    };
    let mut tracker = Tracker::empty(&penalty).unwrap();
    tracker.step(&[3.0, 1.0], 1.0, 1.0);
    assert!(tracker.is_trusted());
    tracker.step(&[1e9, 1.0], 1.0, 1.0);
    assert!(!tracker.is_trusted());
}

#[test]
fn only_infinities_and_nans_are_not_finite() {
    let longest_nan = f64::from_bits(u64::MAX);
    for value in [0.0, 5e-324, f64::MAX, f64::INFINITY, f64::NAN, longest_nan] {
        for (place, sign) in [(3, 1.0), (40, -1.0)] {
            let mut values = [f64::MIN; 41];
            values[place] = value.copysign(sign);
            assert_eq!(linalg_core::simd::all_finite(&values), value.is_finite());
        }
    }
}

#[test]
fn every_cell_of_either_order_is_checked() {
    for (cell, layout) in (0..20).flat_map(|cell| [(cell, true), (cell, false)]) {
        let mut values = [1.0; 20];
        values[cell] = f64::NEG_INFINITY;
        let (rows, row, column) = match layout {
            true => (Rows::new(&values, 4), cell / 4, cell % 4),
            false => (Rows::column_major(&values, 4), cell % 5, cell / 5),
        };
        let (rows, value) = (rows.unwrap(), values[cell]);
        assert!(!rows.is_empty());
        assert_eq!(
            rows.check_finite(),
            Err(Error::NotFinite { row, column, value })
        );
    }
}

/// The regression of each row's group on its values.
fn regression<'a>(moments: &'a [Option<Moments>], ridge: f64, origin: &'a [f64]) -> Ridge<'a> {
    let term = |group: usize| Term {
        moments: moments[group].as_ref().unwrap(),
        factor: 1.0,
        target: group as f64,
    };
    Ridge {
        terms: vec![term(0), term(1)],
        penalty: Penalty {
            diagonal: vec![ridge; origin.len()],
            dense: None,
            bias: ridge,
            anchor: vec![0.0; origin.len()],
        },
        origin,
    }
}

/// Past 1,024 columns the factor is made in panels, and past 16 MiB it lies in mapped memory.
#[test]
fn a_large_regression_has_no_gradient_at_its_solution() {
    let (dim, len) = (1500, 300);
    let values = uniform(1, len * dim);
    let groups: Vec<u32> = (0..len).map(|row| u32::from(row % 3 == 0)).collect();
    let rows = Rows::new(&values, dim).unwrap();
    let moments = batch(rows, &groups, None).moments().unwrap();
    let origin = vec![0.0; dim];
    let ridge = regression(&moments, 0.5, &origin);
    let plane = Cholesky::new(&ridge).unwrap().solve(&ridge);
    let mut gradient: Vec<f64> = plane.iter().map(|value| 0.5 * value).collect();
    for (row, &group) in values.chunks(dim).zip(&groups) {
        let row = row.iter().chain(&[1.0]);
        let value: f64 = row.clone().zip(&plane).map(|(x, w)| x * w).sum();
        for (slope, x) in gradient.iter_mut().zip(row) {
            *slope += (value - f64::from(group)) * x;
        }
    }
    assert!(plane.iter().any(|value| value.abs() > 1e-3));
    assert!(gradient.iter().all(|slope| slope.abs() < 1e-9));
}

#[test]
fn rounding_in_an_ill_conditioned_system_does_not_rebuild_at_every_row() {
    // Broad bumps along a line are nearly dependent, and a wiggly target needs huge coefficients.
    let (dim, len, first) = (40, 2030, 2000);
    let points = uniform(2, len);
    let bumps = |x: f64| (0..dim).map(move |j| (-8.0 * (x + 1.0 - j as f64 / 20.0).powi(2)).exp());
    let values: Vec<f64> = points.iter().flat_map(|&x| bumps(x)).collect();
    let groups = Vec::from_iter(points.iter().map(|x| u32::from((25.0 * x).sin() > 0.0)));
    let (all, origin) = (
        batch(Rows::new(&values, dim).unwrap(), &groups, None),
        vec![0.0; dim],
    );
    let mut moments = all.range(0..first).moments().unwrap();
    let mut tracker = Tracker::solved(&regression(&moments, 1e-8, &origin)).unwrap();
    let mut rebuilds = 0;
    for row in first..len {
        all.range(row..row + 1)
            .update(&mut moments, Change::Add)
            .unwrap();
        let s = Vec::from_iter(bumps(points[row]).chain([1.0]));
        tracker.step(&s, 1.0, f64::from(groups[row]));
        rebuilds += u32::from(
            tracker
                .settle(&regression(&moments, 1e-8, &origin))
                .unwrap(),
        );
    }
    assert!((1..=3).contains(&rebuilds), "{rebuilds}");
    let fresh = Tracker::solved(&regression(&moments, 1e-8, &origin)).unwrap();
    for row in values.chunks(dim) {
        let [ours, fresh] = [&tracker, &fresh].map(|tracker| evaluate(tracker.plane(), row));
        assert!((ours - fresh).abs() < 1e-4, "{ours} {fresh}");
    }
}
