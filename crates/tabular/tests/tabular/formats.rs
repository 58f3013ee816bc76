//! One table in every format and dress.

use super::*;

const CLEAN: &str = "a,b,y\n1.5,0,no\n-2,30,yes\n0,4.25,no\n7,1,yes\n";
const ARFF: &str = "% note\n@RELATION t\n@attribute a real\n@attribute 'b c' NUMERIC\n\
                    @attribute y{no, 'yes'} % classes\n\n@data\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(bytes)
        .collect()
}

pub fn forms() -> Vec<Vec<u8>> {
    let rows = CLEAN.strip_prefix("a,b,y\n").unwrap();
    let semicolons = CLEAN.replace(',', ";");
    let texts = [
        CLEAN.to_owned(),
        rows.to_owned(),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("\u{feff}{rows}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n  \n,,\n"),
        CLEAN.replace('\n', ",\n"),
        rows.replace('\n', ",\n"),
        format!("a,b,y,\n{rows}"),
        format!("a,b,y\n{}", rows.replace('\n', ",\n")),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', "   ").replace('\n', " \n  "),
        rows.replacen(',', "\t\t", 1).replace(',', "\t"),
        semicolons.replace('.', ","),
        CLEAN.replace(',', "\t").replace('.', ","),
        format!("sep=;\n{semicolons}"),
        CLEAN.replace("1.5", "\"1,5\"").replace("4.25", "\"4,25\""),
        format!(
            "\"{}\"",
            CLEAN
                .trim_end()
                .replace(',', "\", \"")
                .replace('\n', "\"\n\"")
        ),
        CLEAN.replace("a,", "\"a, \"\"first\"\"\nof two\","),
        format!("Results of 2024\n\n{CLEAN}"),
        format!("Results,,\n,,\n{CLEAN}"),
        format!("Results\n{rows}"),
        format!("Exported,2024-05-01\nBy,someone\n{CLEAN}"),
        format!("# made by a script\n# {CLEAN}"),
        CLEAN.replace("30", "3.0E+1").replace('-', "−"),
        format!(
            "a b y\n{}",
            "\"r1\" 1.5 0 no\n\"r2\" -2 30 yes\n\"r3\" 0 4.25 no\n\"r4\" 7 1 yes\n"
        ),
        "# c\nno 1:1.5\nyes qid:3 2:30\t1:-2 # c\nno 2:4.25 \nyes 1:7 2:1".to_owned(),
        "no 0:1.5\nyes 0:-2 1:30\nno 1:4.25\nyes 0:7 1:1\n".to_owned(),
        format!(
            "'{}'",
            CLEAN.trim_end().replace(',', "','").replace('\n', "'\n'")
        ),
        CLEAN.replace("a,", "\"5\\\" a\",").replace(',', " "),
        CLEAN
            .replace("1.5", "$1.50")
            .replace("-2", "($2)")
            .replace("30", "3e1"),
        format!("{ARFF}{}", rows.replace(',', "\t")),
        format!(
            "{ARFF}{}",
            rows.replace(",y", " ,, y").replace("1.5,", "1.5 ")
        ),
        format!("{ARFF}{}% end\n", rows.replace("yes", "'yes' % c")),
        format!("{ARFF}{{0 1.5}}\n{{0 -2, 1 30, 2 yes}}\n{{1 4.25}}\n{{2 \"yes\",0 7,1 1}}\n"),
        "@relation t\n@attribute a real [0, 9]\n@attribute y {no,yes}\n@attribute z real\n\
         @attribute b integer[0,30]\n@inputs a, b\n@outputs y\n@data\n\
         1.5, no, 1, 0\n-2, yes, 1, 30\n0, no, 2, 4.25\n7, yes, 3, 1\n"
            .to_owned(),
    ];
    let mut forms: Vec<Vec<u8>> = texts.into_iter().map(String::into_bytes).collect();
    forms.push(utf16(CLEAN, u16::to_le_bytes));
    forms.push(utf16(CLEAN, u16::to_be_bytes));
    forms.push(gzip(&utf16(CLEAN, u16::to_le_bytes)));
    forms.push([gzip(&CLEAN.as_bytes()[..9]), gzip(&CLEAN.as_bytes()[9..])].concat());
    forms.push([gzip(CLEAN.as_bytes()), vec![0; 20]].concat());
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(CLEAN.as_bytes()).unwrap();
    forms.push(bzip2.finish().unwrap());
    let mut xz =
        lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
    xz.write_all(CLEAN.as_bytes()).unwrap();
    forms.push(xz.finish().unwrap());
    forms
}

#[test]
fn the_encoding_is_found_wherever_it_first_shows() {
    let (windows, chinese) = (encoding_rs::WINDOWS_1252, encoding_rs::GBK);
    for (encoding, word) in [
        (windows, "Temp °C"),
        (windows, "café"),
        (windows, "Größe"),
        (windows, "€ 5 – “net”"),
        (windows, "São Paulo"),
        (windows, "£"),
        (chinese, "良性肿瘤"),
    ] {
        for rows in [1, 70_000] {
            let text = table("x,y", rows, |_| "1.5,tea".into()) + &format!("2,{word}\n");
            let (_, all) = train(encoding.encode(&text).0).unwrap();
            assert_eq!(all.labels().last().unwrap(), &twinsvm::Label::from(word));
        }
    }
    let opening = Opening {
        encoding: Some("koi8-r"),
        ..Opening::default()
    };
    let mut table = open(b"1,\xe4\n2,tea\n", &opening).unwrap();
    assert_eq!(
        table
            .survey(&Choices::default())
            .unwrap()
            .schema
            .spellings()[0],
        "Д"
    );
}

#[test]
fn every_form_gives_the_same_rows() {
    for form in forms() {
        let text = String::from_utf8_lossy(&form).into_owned();
        let (_, all) = train(&form).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(
            all.values(),
            [1.5, 0.0, -2.0, 30.0, 0.0, 4.25, 7.0, 1.0],
            "{text}"
        );
        let labels: Vec<_> = all.labels().map(ToString::to_string).collect();
        assert_eq!(labels, ["no", "yes", "no", "yes"], "{text}");
    }
}

#[test]
fn errors_name_the_cause_and_the_place() {
    let with_row = |row: &str| format!("{CLEAN}{row}\n2,2,no\n");
    for (text, parts) in [
        (
            with_row("1,two,no"),
            ["f, line 6, column 2 (b)", "\"two\" is not a number"],
        ),
        (with_row("1,inf,no"), ["line 6, column 2", "not a finite"]),
        (with_row("Total,35.25,"), ["line 6:", "row of totals"]),
        (
            format!("{CLEAN}Total,35.25,4\n"),
            ["line 6:", "row of totals"],
        ),
        (
            format!("North,,\n{CLEAN},,\nSouth,,\n{CLEAN}"),
            ["line 9:", "second table"],
        ),
        (with_row("Source: a survey,,"), ["line 6", "one cell"]),
        (with_row("1e999,1,no"), ["line 6, column 1", "not a finite"]),
        (with_row("1,2"), ["line 6", "2 fields"]),
        (with_row("1,2,3,no"), ["line 6", "4 fields"]),
        (with_row("1,2,?"), ["line 6, column 3", "label is missing"]),
        (with_row("1,\"2,no"), ["line 6, column 2", "never closed"]),
        (
            with_row("1,x,no").replace('\n', "\r\n\r\n"),
            ["line 11,", "\"x\""],
        ),
        (
            with_row("1,x,no").replacen('a', "\"a\r\n\"", 1),
            ["line 7,", "\"x\""],
        ),
        (CLEAN.replace("y\n", "y\ncm,kg,-\n"), ["line 2", "\"cm\""]),
        (
            "1,x,3,0\n1,2,3,0\n2,3,1,1\n4,1,1,1\n".into(),
            ["line 1, column 2", "\"x\""],
        ),
        ("1,0\n1,2,0\n2,3,1\n4,1,1\n".into(), ["line 1", "2 fields"]),
        (
            "a;y\n15;p\n1.234;q\n".into(),
            ["line 3, column 1", "ambiguous"],
        ),
        ("a,y\n1,p\n2,p\n".into(), ["column 2", "two classes"]),
        ("a,b,y\n".into(), ["f:", "no rows"]),
        ("\n".into(), ["f:", "empty"]),
        ("PK\x03\x04".into(), ["f:", "workbook"]),
        (
            "1 1:1\n2 1:1 2:x\n".into(),
            ["line 2: index 2", "not a number"],
        ),
        ("1 1:1\n2 1:1 7\n".into(), ["line 2", "index:value"]),
        (
            "1 1:1\n2 4000000000:1\n".into(),
            ["line 2", "4000000000 is beyond"],
        ),
        (format!("{ARFF}1,2,no\n{{5 1}}\n"), ["line 9", "index 5"]),
        (
            format!("{ARFF}1,x,no\n1,x,yes\n"),
            ["line 8, column 2 (b c)", "numeric"],
        ),
        (
            ARFF.replace("@data", "@inputs a, z\n@data"),
            ["line 7", "named \"z\""],
        ),
        (ARFF.replace("real", "relational"), ["line 3", "relational"]),
    ] {
        assert_refused(train(text), &parts);
    }
    let packed = gzip(CLEAN.as_bytes());
    assert_refused(train(&packed[..packed.len() - 3]), &["gzip"]);
}

#[test]
fn headers_are_found_among_words_and_among_numbers() {
    let words = |i: usize| format!("{},{}", ["x", "o", "b"][i % 3], ["won", "lost"][i % 2]);
    let numbers = |i: usize| format!("{},{},{},{}", noise(i), noise(i + 1), noise(i + 2), i % 2);
    for (header, row) in [
        ("cell,result", &words as &dyn Fn(usize) -> String),
        ("2019,2020,2021,class", &numbers),
        ("0,1,2,3", &numbers),
    ] {
        for first_line in [header, ""] {
            let (survey, _) = train(table(first_line, 30, row)).unwrap();
            assert_eq!(survey.rows, 30, "{header}");
            assert_eq!(survey.schema.has_names(), !first_line.is_empty());
        }
    }
}

#[test]
fn headers_of_numbers_joined_files_and_times_of_day() {
    let row = |i| format!("{},{},{}", noise(i), noise(i + 9), ["no", "yes"][i % 2]);
    assert_eq!(train(table("10,20,class", 30, row)).unwrap().0.rows, 30);
    assert_refused(train(table("a,b,y", 30, row).repeat(2)), &["line 32"]);
    let timed = "when\ta\ty\n2024-01-01 10:30\t1\tno\n2024-01-02 11:45\t2\tyes\n";
    assert_eq!(train(timed).unwrap().0.schema.columns().len(), 3);
}
