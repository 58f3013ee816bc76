//! Live pipes, rows without labels, id columns and frames.

use tabular::{Frame, Values};

use super::*;

#[test]
fn each_row_of_a_pipe_is_handed_over_before_the_next_is_sent() {
    let schema = train("a,b,y\n1,2,p\n3,6,q\n").unwrap().0.schema;
    for start in ["", "Title\n", "Title\na,b\n"] {
        let (reader, mut writer) = std::io::pipe().unwrap();
        let (answer, answers) = std::sync::mpsc::channel();
        let sender = std::thread::spawn(move || {
            writer.write_all(start.as_bytes()).unwrap();
            let mut ask = |i| {
                writeln!(writer, "{i},7").unwrap();
                answers.recv_timeout(std::time::Duration::from_secs(60))
            };
            [ask(1), ask(2), ask(3)]
        });
        let opening = Opening {
            schema: Some(&schema),
            read_once: true,
            ..Opening::default()
        };
        let mut table = Table::from_reader("f", reader, &opening).unwrap();
        let reading = table.read(&schema, Labels::Optional, |batch| {
            answer.send(batch.values().to_vec()).unwrap();
            Ok::<_, Error>(())
        });
        assert_eq!(reading.unwrap().rows, 3);
        assert_eq!(
            sender.join().unwrap(),
            [1.0, 2.0, 3.0].map(|i| Ok(vec![i, 7.0]))
        );
    }
}

#[test]
fn rows_may_lack_labels_and_carry_their_ids() {
    let schema = train("a,y\n1,p\n3,q\n").unwrap().0.schema;
    let mut table = open(
        "key,a,y\n007,1.50,p\n\"x, \"\"y\"\"\",2,\n,3,q\n9,4,NA\n",
        &Opening::default(),
    )
    .unwrap();
    assert_eq!(
        table.echo(&["a".into(), "KEY".into()]).unwrap(),
        ["a", "key"]
    );
    let (all, _) = table.load(&schema, Labels::Optional).unwrap();
    let ids: Vec<_> = (0..4).map(|row| all.echoed(row).join("|")).collect();
    assert_eq!(ids, ["1.50|007", "2|x, \"y\"", "3|", "4|9"]);
    let labels: Vec<_> = (0..4)
        .map(|row| all.label(row).map(ToString::to_string))
        .collect();
    assert_eq!(labels, [Some("p".into()), None, Some("q".into()), None]);
    assert_eq!(all.labelled().values(), [1.5, 3.0]);
    assert!(all.dataset().is_err() && all.labelled().dataset().is_ok());
    assert_refused(table.echo(&["nope".into()]), &["no column \"nope\""]);
}

#[test]
fn a_frame_gets_the_schema_and_rows_of_its_file() {
    for rows in [300, 70_000] {
        let class = |i: usize| (noise(i) as i64 + 1) % 2;
        let ids: Vec<f64> = (0..rows).map(|i| i as f64).collect();
        let gappy = |i: usize| {
            if class(i) == 1 && i.is_multiple_of(3) {
                f64::NAN
            } else {
                noise(i + 1)
            }
        };
        let numbers: Vec<f64> = (0..rows).map(gappy).collect();
        let codes: Vec<i64> = (0..rows).map(|i| noise(i + 2) as i64 % 4 - 1).collect();
        let lists = [
            ["red", "None", "Red"],
            ["$1,200", "$5", "-"],
            ["31/01/2024", "01/02/2024", "NaT"],
        ];
        let lists = lists.map(|list| list.map(String::from));
        let text = table("id,n,t,m,d,y", rows, |i| {
            let word = |list: &[String; 3]| {
                format!(
                    "\"{}\"",
                    list.get(codes[i] as usize).map_or("", |word| word)
                )
            };
            format!(
                "{i},{},{},{}",
                numbers[i],
                lists.each_ref().map(word).join(","),
                class(i)
            )
        });
        let (survey, all) = train(text).unwrap();

        let words = lists.iter().map(|words| Values::Words {
            words,
            codes: &codes,
            categorical: false,
        });
        let columns = [Values::Numbers(&ids), Values::Numbers(&numbers)]
            .into_iter()
            .chain(words);
        let frame = Frame::new(
            ["id", "n", "t", "m", "d"].map(String::from).to_vec(),
            columns.collect(),
        )
        .unwrap();
        let classes: Vec<i64> = (0..rows).map(class).collect();
        let (schema, notes) = frame
            .survey("y", &classes, &twinsvm::Params::default())
            .unwrap();
        assert_eq!(
            (schema.columns(), notes),
            (survey.schema.columns(), survey.notes)
        );
        assert_eq!(frame.encode(&schema).unwrap(), all.values());
    }
}

#[test]
fn the_start_of_a_pipe_is_surveyed_and_then_read_again() {
    let (reader, mut writer) = std::io::pipe().unwrap();
    let text = table("x,y", 30, |i| format!("{},{}", noise(i), i % 2));
    writer.write_all(text.as_bytes()).unwrap();
    let opening = Opening {
        read_once: true,
        ..Opening::default()
    };
    let mut table = Table::from_reader("f", reader, &opening).unwrap();
    assert_eq!(
        table.survey_start(&Choices::default(), 10).unwrap().rows,
        10
    );
    let survey = table.survey_start(&Choices::default(), 1000).unwrap();
    writer.write_all(b"\n7,1\n").unwrap();
    drop(writer);
    let (all, _) = table.load(&survey.schema, Labels::Required).unwrap();
    assert_eq!((survey.rows, all.slice(0..30)), (30, survey.sample));
    assert_eq!((all.values()[30], all.line(30)), (7.0, Some(33)));
}

#[test]
fn a_short_start_with_unlabelled_rows_can_be_surveyed() {
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"x,y\n1.5,p\n2.5,\n3.5,q\n").unwrap();
    let opening = Opening {
        read_once: true,
        ..Opening::default()
    };
    let mut table = Table::from_reader("f", reader, &opening).unwrap();
    let choices = Choices {
        unlabelled: true,
        ..Choices::default()
    };
    let survey = table.survey_start(&choices, 1000).unwrap();
    assert_eq!(survey.sample.values(), [1.5, 3.5]);
}
