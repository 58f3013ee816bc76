//! Rare categories, and names that leave with their rows.

use twinsvm::schema::{Extra, Role};

use super::*;

fn words(schema: &Schema) -> Vec<String> {
    match &schema.columns()[0].role {
        Role::Text { categories, .. } => categories.words().to_vec(),
        _ => Vec::new(),
    }
}

#[test]
fn rare_categories_are_pooled_unless_they_tell_the_class() {
    let file = |class: fn(usize) -> usize| {
        table("t,x,y", 6000, |i| match i % 3 {
            0 => format!("common,{},{}", noise(i), i % 2),
            _ => format!("w{},{},{}", i % 600, noise(i), class(i) % 2),
        })
    };
    let (survey, all) = train(file(|i| noise(i) as usize)).unwrap();
    assert_eq!(words(&survey.schema), ["common"]);
    assert_eq!(survey.schema.columns()[0].extras, [Extra::Other]);
    assert_eq!(all.values()[..6], [1.0, 0.0, noise(0), 0.0, 1.0, noise(1)]);
    assert_eq!(
        apply(&survey.schema, "t,x\nnew,2\n").unwrap().0.values(),
        [0.0, 1.0, 2.0]
    );

    assert_eq!(
        words(&train(file(|i| i % 600 / 7)).unwrap().0.schema).len(),
        401
    );
    let small = table("t,y", 200, |i| format!("w{},{}", i % 120, i % 2));
    assert_eq!(words(&train(small).unwrap().0.schema).len(), 120);
}

#[test]
fn more_categories_than_can_be_counted_are_pooled() {
    let text = table("t,x,y", 60_000, |i| {
        let word = if i % 2 == 0 { 0 } else { i % 50_000 };
        format!("w{word},{},{}", noise(i), noise(i) as usize % 2)
    });
    assert_eq!(words(&train(text).unwrap().0.schema), ["w0"]);
}

#[test]
fn postcodes_are_categories() {
    let zip = |i: usize| {
        if i == 7 {
            "20000-1234".into()
        } else {
            (10_000 + i % 13 * 1000).to_string()
        }
    };
    let (survey, _) = train(table("area,y", 40, |i| format!("{},{}", zip(i), i % 2))).unwrap();
    assert_eq!(words(&survey.schema).len(), 14);
}

#[test]
fn a_name_leaves_with_its_last_row_and_keeps_its_indicator() {
    let text = "t,y\nAbara,p\nMoreau,q\nMoreau,r\nAbara,q\n";
    let (survey, all) = train(text).unwrap();
    let (mut schema, mut shard) = (survey.schema.clone(), survey.schema);
    schema.start_counting();
    shard.start_counting();
    schema.learned(all.rows().unwrap());
    schema.forgot(all.slice(1..2).rows().unwrap());
    assert_eq!(words(&schema), ["Abara", "Moreau"]);
    schema.forgot(all.slice(2..3).rows().unwrap());
    schema.keep_classes(&["p".into(), "q".into()]);
    assert_eq!(schema.spellings(), ["p", "q"]);
    shard.absorb(&schema);
    for schema in [schema, shard] {
        let everything = format!("{schema:?}").to_lowercase();
        assert!(everything.contains("abara") && !everything.contains("moreau"));
        for text in [text, &text.replace("Moreau", "MOREAU")] {
            assert_eq!(apply(&schema, text).unwrap().0.values(), all.values());
        }
    }
}
