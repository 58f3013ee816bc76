use super::*;

fn text(words: &[&str], fill: Option<usize>) -> Role {
    let categories = Vocabulary::new(words.iter().copied()).unwrap();
    Role::Text { categories, fill }
}

fn example() -> Schema {
    let mut schema = Schema::new(vec![
        Column::new("id", Role::Ignored),
        Column::new("RestBP", Role::Number { fill: Some(2.0) }),
        Column::new("y", Role::Label),
        Column::new("t", text(&["1", "red"], Some(1))),
    ])
    .unwrap();
    schema.add_spelling("+1");
    schema
}

#[test]
fn cells_are_encoded_filled_or_refused() {
    let encode = |column, cell| {
        let mut row = [9.0; 3];
        let outcome = example().encode(column, cell, &mut row);
        outcome.map(|outcome| (row, outcome))
    };
    for (column, cell, row, outcome) in [
        (0, Cell::Text("x"), [9.0, 9.0, 9.0], Encoded::Plain),
        (1, Cell::Number(5.0), [5.0, 9.0, 9.0], Encoded::Plain),
        (1, Cell::Text(" 5 "), [5.0, 9.0, 9.0], Encoded::Plain),
        (1, Cell::Text("?"), [2.0, 9.0, 9.0], Encoded::Filled),
        (3, Cell::Number(1.0), [9.0, 1.0, 0.0], Encoded::Plain),
        (3, Cell::Text("RED"), [9.0, 0.0, 1.0], Encoded::Plain),
        (3, Cell::Missing, [9.0, 0.0, 1.0], Encoded::Filled),
        (3, Cell::Text("blue"), [9.0, 0.0, 0.0], Encoded::Unseen),
    ] {
        assert_eq!(encode(column, cell), Ok((row, outcome)), "{cell:?}");
    }
    let infinite = Err(Error::NotFinite(f64::INFINITY));
    assert_eq!(encode(1, Cell::Number(f64::INFINITY)), infinite);
    assert_eq!(encode(1, Cell::Text("inf")), infinite);
    let word = Err(Error::NotANumber("x".into()));
    assert_eq!(encode(1, Cell::Text("x")), word);
    assert!(encode(4, Cell::Missing).is_err());
}

#[test]
fn columns_bind_by_name_or_by_number() {
    let schema = example();
    let bound = schema.bind_names(&["T", "extra", "rest_bp"]);
    assert_eq!(bound, Ok(vec![Some(3), None, Some(1)]));
    let missing = Err(Error::MissingColumn("RestBP".into()));
    assert_eq!(schema.bind_names(&["t", "y"]), missing);
    let repeated = Err(Error::RepeatedColumn("t".into()));
    assert_eq!(schema.bind_names(&["t", "t", "RestBP"]), repeated);
    let unlabelled = vec![Some(0), Some(1), Some(3)];
    assert_eq!(schema.bind_positions(3), Ok(unlabelled));
    assert_eq!(schema.bind_positions(2), Ok(vec![Some(1), Some(3)]));
    assert!(schema.bind_positions(5).is_err());
}

#[test]
fn spellings_of_one_value_share_a_key_and_codes_do_not() {
    let same = |a, b| Vocabulary::key(a) == Vocabulary::key(b);
    assert!(same("1.0", "+1") && same(">50K.", ">50K") && same("No", "NO"));
    assert!(same("caf\u{e9}", "cafe\u{301}") && same("New York", "new york"));
    assert!(!same("a", "A") && !same("Aa", "AA") && !same("AaBb", "aabb"));
    assert!(!same("9007199254740993", "9007199254740992"));
}

#[test]
fn labels_come_back_as_they_were_written() {
    let schema = example();
    assert_eq!(schema.label("1.0"), Label::from(1));
    assert_eq!(schema.spell(&Label::from(1)), "+1");
    assert_eq!(schema.label("inf"), "inf");
}

#[test]
fn a_version_1_schema_keeps_its_rules_and_damage_is_refused() {
    let bytes = b"\x01\x01\x04\x02id\x00\x06RestBP\x02\x01\0\0\0\0\0\0\0\x40\x01y\x01\
                  \x01t\x03\x02\x011\x03red\x01\x01\x01\x02+1";
    let read = |bytes: &[u8]| {
        let config = bincode::config::standard();
        let decoded = bincode::serde::decode_from_slice::<StoredSchemaV1, _>(bytes, config);
        Schema::try_from(StoredSchema::from(decoded.unwrap().0))
    };
    let (old, new) = (read(bytes).unwrap(), example().with_sparse_base(1));
    assert_eq!((old.columns(), old.sparse_base()), (new.columns(), Some(1)));
    let saved_again = Schema::try_from(StoredSchema::from(&old)).unwrap();
    for (column, text, then, now) in [
        (3, "None", Some(Encoded::Unseen), Encoded::Filled),
        (1, "NaN", None, Encoded::Filled),
        (1, "$5", None, Encoded::Plain),
    ] {
        let encode = |schema: &Schema| schema.encode(column, Cell::Text(text), &mut [0.0; 3]).ok();
        assert_eq!((encode(&saved_again), encode(&new)), (then, Some(now)));
    }
    assert!(new.lacks_label("-") && !old.lacks_label("-"));
    let mut bad_fill = *bytes;
    bad_fill[bytes.len() - 5] = 2;
    assert!(read(&bad_fill).is_err());
}

#[test]
fn everything_is_stored_and_an_erased_schema_still_merges() {
    let mut columns = example().columns().to_vec();
    columns[1].notation = Notation::Date {
        order: Some(DateOrder::Day),
    };
    columns[1].extras = vec![Extra::Missing];
    let spellings = Vocabulary::new(["1.1", "1.10"]).unwrap();
    let whole = Schema::new(columns)
        .unwrap()
        .with_spellings(spellings)
        .with_weight_column(0)
        .unwrap();
    assert_eq!(whole.indicators(), [false, true, true, true]);
    let (mut schema, row) = (
        whole.clone(),
        crate::Rows::new(&[5.0, 0.0, 0.0, 1.0], 4).unwrap(),
    );
    schema.start_counting();
    schema.learned(row);
    schema.forgot(row);
    assert!(schema.columns != whole.columns && schema.encodes_like(&whole));
    assert_eq!(Schema::try_from(StoredSchema::from(&schema)), Ok(schema));
}
