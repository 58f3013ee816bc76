//! A schema applied to later files.

use super::*;

fn schema(text: &str) -> Schema {
    train(text).unwrap().0.schema
}

#[test]
fn the_sparse_base_is_remembered() {
    let schema = schema("1 0:1 1:5 2:7\n-1 0:2 1:1 2:1\n");
    for row in ["1 1:5 2:7", "1:5 2:7", "1 2:1 1:5 2:7"] {
        assert_eq!(apply(&schema, row).unwrap().0.values(), [0.0, 5.0, 7.0]);
    }
    assert_eq!(apply(&schema, "1\n").unwrap().0.values(), [0.0; 3]);
}

#[test]
fn sparse_rows_are_padded_and_unseen_indices_counted() {
    let schema = schema("1 1:1 4:2\n-1 2:1\n");
    assert_eq!((schema.features(), schema.width()), (4, 3));
    let (rows, reading) = apply(&schema, "1 1:1\n1 3:1 5:1 4000000000:1\n").unwrap();
    assert_eq!(rows.values(), [1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(reading.unseen_indices, 3);
    assert_eq!(
        apply(&schema, "1,2,3,4").unwrap().0.values(),
        [1.0, 2.0, 4.0]
    );
}

#[test]
fn columns_are_matched_by_name_or_else_by_position() {
    let schema = schema("a,b,y\n1,2,p\n3,6,q\n");
    for text in [
        "b,a\n8,7",
        "B,z,y,A\n8,0,?,7",
        "7,8",
        "7,8,new",
        "7,8,",
        "Title\nb;a\n8;7",
    ] {
        assert_eq!(
            apply(&schema, text).unwrap().0.values(),
            [7.0, 8.0],
            "{text}"
        );
    }
    assert_eq!(apply(&schema, "7,").unwrap().0.values(), [7.0, 4.0]);
    assert_refused(apply(&schema, "a,c\n1,2"), &["column named \"b\""]);
    assert_refused(apply(&schema, "1,2,3,4"), &["4 columns"]);
}

#[test]
fn a_short_file_of_words_keeps_its_first_row() {
    let schema = schema("t,u,y\nred,s,p\nblue,m,q\nred,m,q\n");
    for text in ["blue,m\ngreen,s", "u,t\nm,blue\ns,green"] {
        let (rows, reading) = apply(&schema, text).unwrap();
        assert_eq!(rows.values(), [1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
        assert_eq!(reading.unseen_categories, [1, 0, 0]);
    }
}

#[test]
fn a_file_may_lack_the_id_or_the_label() {
    let schema = schema("id,a,b,y\n1,1,2,0\n2,3,6,1\n");
    for text in ["9,5.5,1\n10,5.5,0", "5.5,1,0\n5.5,0,1", "5.5,1\n5.5,0"] {
        assert_eq!(
            apply(&schema, text).unwrap().0.values(),
            [5.5, 1.0, 5.5, 0.0],
            "{text}"
        );
    }
}

#[test]
fn long_rows_of_numbers_reach_their_places_in_any_order_and_dress() {
    let value =
        |row: usize, column: usize| (noise(row + 7 * column) - 500.0) / [1.0, 8.0, 3.0][column % 3];
    let file = |order: &[usize]| {
        let names: Vec<_> = order.iter().map(|column| format!("c{column}")).collect();
        table(&(names.join(",") + ",y"), 20, |row| {
            let cells: Vec<_> = order
                .iter()
                .map(|&column| value(row, column).to_string())
                .collect();
            format!("{},{}", cells.join(","), row % 2)
        })
    };
    let straight: Vec<usize> = (0..30).collect();
    let shuffled: Vec<usize> = (10..20)
        .chain([99])
        .chain((0..10).rev())
        .chain(20..30)
        .collect();
    let expected: Vec<f64> = (0..600).map(|i| value(i / 30, i % 30)).collect();
    let schema = schema(&file(&straight));
    for text in [file(&straight), file(&shuffled)] {
        let european = text.replace(',', ";").replace('.', ",");
        for text in [
            text.replace(',', " "),
            text.replace(',', ", "),
            european,
            text,
        ] {
            assert_eq!(
                apply(&schema, &text).unwrap().0.values(),
                expected,
                "{text}"
            );
        }
    }
}

#[test]
fn a_first_row_with_new_words_or_gaps_is_a_row() {
    let words = train("red,small,yes\nblue,large,no\nred,large,yes\nblue,small,no\n".repeat(3))
        .unwrap()
        .0
        .schema;
    for text in [
        "green,small\nred,large\n",
        "green,tiny,maybe\nred,large,yes\n",
    ] {
        assert_eq!(apply(&words, text).unwrap().0.len(), 2, "{text}");
    }
    let choices = Choices {
        ignore: vec!["1".into()],
        ..Choices::default()
    };
    let named = train_with("ann,1,2,no\nbob,5,6,yes\ncy,1,1,no\ndi,6,5,yes\n", &choices)
        .unwrap()
        .0
        .schema;
    assert_eq!(apply(&named, "ed,,\nflo,1,2\n").unwrap().0.len(), 2);
    assert_eq!(
        apply(&named, "People,,\nname,a,b\nflo,1,2\n")
            .unwrap()
            .0
            .len(),
        1
    );
}

#[test]
fn what_is_skipped_is_counted() {
    let schema = train("a,b,y\n1,5,no\n2,6,yes\n").unwrap().0.schema;
    let (_, reading) = apply(&schema, "Title\na,b\n1,2\n,\n\n\"\",\"\"\n2,5\n").unwrap();
    assert_eq!(
        (reading.rows, reading.skipped_lines, reading.empty_rows),
        (2, 1, 2)
    );
}

#[test]
fn thousands_separators_are_not_misread() {
    let schema = train("a,b,y\n1,500,no\n2,2400,yes\n").unwrap().0.schema;
    assert_refused(
        apply(&schema, "a,b\n1,2,400\n2,2,500\n"),
        &["2 names", "3 fields"],
    );
    assert_refused(
        apply(&schema, "a;b\n1;2.400\n2;500\n"),
        &["2.400", "--decimal"],
    );
    assert_eq!(
        apply(&schema, "a;b\n1.5;2.400\n2;500\n")
            .unwrap()
            .0
            .values()[1],
        2.4
    );
}
