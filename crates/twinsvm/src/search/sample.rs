//! The part of the data that a search looks at.

use linalg_core::Spread;

use crate::{Dataset, FeatureMap, Result};

/// About `size` rows of the listed classes, whose rows `members` has in random order, and where
/// each lies in `data`.
///
/// A rare class gets more than its share of rows and less weight on each. No weight is inflated
/// to stand for the rows left out: a ridge is a prior, and suits the sample as it suits them all.
pub(super) fn draw<'a>(
    data: &Dataset<'a>,
    members: &[Vec<usize>],
    classes: &[usize],
    size: usize,
) -> Result<(Dataset<'a>, Vec<usize>)> {
    let total: usize = classes.iter().map(|&class| members[class].len()).sum();
    let weight = |rows: &[usize]| rows.iter().map(|&row| data.weight(row)).sum::<f64>();
    let (mut rows, mut weights) = (Vec::new(), Vec::new());
    for all in classes.iter().map(|&class| &members[class]) {
        let share = (all.len() * size)
            .div_ceil(total)
            .max(size / (4 * classes.len()))
            .max(4);
        let drawn = &all[..share.min(all.len())];
        let factor = weight(all) / weight(drawn);
        rows.extend(drawn);
        weights.extend(drawn.iter().map(|&row| factor * data.weight(row)));
    }
    let excess = (weights.iter().sum::<f64>() / rows.len() as f64).max(1.0);
    weights.iter_mut().for_each(|weight| *weight /= excess);
    Ok((data.select(&rows).with_weights(weights)?, rows))
}

/// Up to `count` pairs of classes whose means are closest, with no class in two.
pub(super) fn closest_pairs(
    data: &Dataset,
    members: &[Vec<usize>],
    map: &FeatureMap,
    count: usize,
) -> Result<Vec<Vec<usize>>> {
    let mean = |rows: &Vec<usize>| {
        Spread::of_rows(data.select(&rows[..rows.len().min(200)]).rows(), None)
            .map(|spread| spread.mean)
    };
    let means = members.iter().map(mean).collect::<Result<Vec<_>, _>>()?;
    let distance = |a: usize, b: usize| {
        let columns = means[a].iter().zip(&means[b]).zip(map.deviation());
        columns
            .map(|((a, b), unit)| ((a - b) / unit).powi(2))
            .sum::<f64>()
    };
    // A class of one row has none to hold out, so its pairs come last.
    let untestable = |class: usize| u8::from(members[class].len() < 2);
    let mut pairs: Vec<_> = (0..means.len())
        .flat_map(|b| (0..b).map(move |a| (a, b)))
        .map(|(a, b)| (untestable(a) + untestable(b), distance(a, b), a, b))
        .collect();
    pairs.sort_by(|x, y| x.0.cmp(&y.0).then(x.1.total_cmp(&y.1)));
    let mut chosen: Vec<Vec<usize>> = Vec::new();
    for (.., a, b) in pairs {
        if chosen.len() < count
            && !chosen
                .iter()
                .flatten()
                .any(|&class| class == a || class == b)
        {
            chosen.push(vec![a, b]);
        }
    }
    Ok(chosen)
}
