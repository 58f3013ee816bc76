//! Files longer than the head, a block and the sample, and files without end.

use std::io::{self, Read};

use super::*;

#[test]
fn rows_cross_block_boundaries_intact() {
    let count = 150_000;
    let row = |i: usize| format!("{}.5,\"two\r\nlines, \"\"{}\"\"\",{}\r", i, i % 3, i % 2);
    let text = table("x,t,y", count, row);
    let (_, all) = train(&text).unwrap();
    assert_eq!(all.len(), count);
    for (i, row) in all.values().chunks(4).enumerate() {
        assert_eq!((row[0], row[1 + i % 3]), (i as f64 + 0.5, 1.0));
    }
    let last_line = format!("line {}, column 1", 2 * count + 2);
    assert_refused(train(text + "oops,t,1\n"), &[&last_line]);
}

#[test]
fn a_sorted_file_is_sampled_evenly_with_its_late_words_and_rare_class() {
    let count = 120_000;
    let text = table("x,doors,y", count, |i| {
        let doors = if i < 100_000 { "4" } else { "5more" };
        format!("{i}.5,{doors},{}", u8::from(i >= count - 7))
    });
    let (survey, _) = train(&text).unwrap();
    assert_eq!(survey.schema.width(), 3);
    assert_eq!(survey.classes, [(0.into(), count - 7), (1.into(), 7)]);
    let sample = &survey.sample;
    assert!(sample.len() < count);
    assert_eq!(sample.labels().filter(|&label| *label == 1).count(), 7);
    let mean = sample.values().iter().step_by(3).sum::<f64>() / sample.len() as f64;
    assert!((mean - 60_000.0).abs() < 500.0, "{mean}");

    assert_eq!(&train(text.replace(',', "\t")).unwrap().0.sample, sample);
    let reseeded = Choices {
        params: twinsvm::Params::default().seed(1),
        ..Choices::default()
    };
    assert_ne!(&train_with(&text, &reseeded).unwrap().0.sample, sample);
}

#[test]
fn a_hundred_thousand_categories_are_left_out_or_refused() {
    let text = table("t,x,y", 200_000, |i| {
        format!("w{},{},{}", i % 100_000, noise(i), i % 2)
    });
    let (survey, _) = train(&text).unwrap();
    assert_eq!(survey.schema.width(), 1);
    let choices = Choices {
        keep: vec!["t".into()],
        ..Choices::default()
    };
    assert_refused(train_with(&text, &choices), &["column 1 (t)", "categories"]);
}

/// Repeats its bytes for ever.
struct Endless(Cursor<Vec<u8>>);

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.position() == self.0.get_ref().len() as u64 {
            self.0.set_position(0);
        }
        self.0.read(buffer)
    }
}

#[test]
fn endless_gzip_is_refused() {
    let schema = train("1,a\n2,b\n").unwrap().0.schema;
    let opening = Opening {
        schema: Some(&schema),
        read_once: true,
        ..Opening::default()
    };
    let row = format!("1,{}\n", "a".repeat(1000));
    for (pattern, cause) in [
        ("\0", "not text"),
        ("7", "no row ends"),
        (" \n", "no row ends"),
        (&row, "expands"),
    ] {
        let member = gzip(pattern.repeat((4 << 20) / pattern.len()).as_bytes());
        let table = Table::from_reader("f", Endless(Cursor::new(member)).take(4 << 20), &opening);
        let read = table.and_then(|mut table| table.read(&schema, Labels::Unused, |_| Ok(())));
        assert_refused(read, &[cause]);
    }
}
