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
fn the_stored_bytes_never_change_and_damage_is_refused() {
    let bytes = b"\x01\x01\x04\x02id\x00\x06RestBP\x02\x01\0\0\0\0\0\0\0\x40\x01y\x01\
                  \x01t\x03\x02\x011\x03red\x01\x01\x01\x02+1";
    let config = bincode::config::standard();
    let schema = example().with_sparse_base(1);
    let written = bincode::serde::encode_to_vec(StoredSchema::from(&schema), config);
    assert_eq!(written.unwrap(), bytes);

    let read = |bytes: &[u8]| {
        let decoded = bincode::serde::decode_from_slice::<StoredSchema, _>(bytes, config);
        Schema::try_from(decoded.unwrap().0)
    };
    assert_eq!(read(bytes), Ok(schema));
    let mut bad_fill = *bytes;
    bad_fill[bytes.len() - 5] = 2;
    assert!(read(&bad_fill).is_err());
}
