//! Wide files that are mostly zeros stay sparse.

use super::*;

/// Row `i` has the value `i + 1` in ten columns of its own, of 2,000.
fn columns(row: usize) -> std::ops::Range<usize> {
    10 * row..10 * row + 10
}

fn libsvm() -> String {
    let pairs = |row| {
        columns(row)
            .rev()
            .map(move |column| format!(" {}:{}", column + 1, row + 1))
    };
    table("# counts", 200, |row| {
        format!("{}{}", row % 2, pairs(row).collect::<String>())
    })
}

#[track_caller]
fn assert_counts(batch: &Batch) {
    let rows = batch.rows().unwrap();
    assert!(rows.is_sparse());
    for row in 0..200 {
        let (ours, values) = rows.entries(row);
        assert!(
            ours[..10]
                .iter()
                .map(|&column| column as usize)
                .eq(columns(row))
        );
        assert_eq!(values[..10], [row as f64 + 1.0; 10]);
    }
}

#[test]
fn libsvm_rows_are_sorted_and_odd_pairs_are_counted() {
    let (survey, all) = train(libsvm()).unwrap();
    assert_counts(&all);
    assert_eq!(all.rows().unwrap().stored(), 2000);
    assert_eq!(
        all.slice(3..5).rows().unwrap(),
        all.rows().unwrap().range(3..5)
    );
    let (later, reading) = apply(&survey.schema, "1 9:1 3:2 9:5 4:0 7000:1 8:nan\n0\n").unwrap();
    let rows = later.rows().unwrap();
    assert_eq!(rows.entries(0), (&[2, 8][..], &[2.0, 5.0][..]));
    assert!(rows.entries(1).0.is_empty());
    assert_eq!(
        (
            reading.repeated_indices,
            reading.unseen_indices,
            reading.filled[7]
        ),
        (1, 1, 1)
    );
    assert_refused(
        apply(&survey.schema, "1 3:2\n1 9:inf\n"),
        &["line 2", "index 9"],
    );
}

#[test]
fn full_rows_stay_dense_however_wide() {
    let pairs: String = (1..1500).map(|index| format!(" {index}:1")).collect();
    let (_, all) = train(table("#", 4, |row| format!("{}{pairs}", row % 2))).unwrap();
    assert_eq!(all.values().len(), 4 * 1499);
}

#[test]
fn a_sparse_arff_file_gives_the_rows_of_its_dense_twin() {
    let words: String = (0..2000)
        .map(|word| format!("@attribute w{word} numeric\n"))
        .collect();
    let header = format!(
        "@relation r\n{words}@attribute colour {{red,green,blue}}\n@attribute class {{no,yes}}\n@data"
    );
    let sparse = table(&header, 200, |row| {
        let cells = columns(row).map(|column| format!("{column} {}", row + 1));
        let colour = ["", ", 2000 green", ", 2000 blue"][row % 3];
        format!(
            "{{{}{colour}{}}}",
            Vec::from_iter(cells).join(", "),
            ["", ", 2001 yes"][row % 2]
        )
    });
    let dense = table(&header, 200, |row| {
        let cell = |column| {
            format!(
                "{},",
                usize::from(columns(row).contains(&column)) * (row + 1)
            )
        };
        let cells: String = (0..2000).map(cell).collect();
        format!(
            "{cells}{},{}",
            ["red", "green", "blue"][row % 3],
            ["no", "yes"][row % 2]
        )
    });
    let [(ours, sparse), (theirs, dense)] = [sparse, dense].map(|text| train(text).unwrap());
    assert_counts(&sparse);
    assert_eq!(ours.schema, theirs.schema);
    assert_eq!(sparse.rows().unwrap(), dense.rows().unwrap());
    assert!(sparse.labels().eq(dense.labels()));
}
