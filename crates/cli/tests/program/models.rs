//! The program's models are the right ones.

use twinsvm::{Dataset, Kernel, Params};

use super::*;

const POINTS: [[f64; 2]; 9] = [
    [0.0, 0.0],
    [1.0, 0.0],
    [0.0, 1.0],
    [1.0, 1.5],
    [3.2, 2.5],
    [3.0, 3.0],
    [4.0, 3.0],
    [3.0, 4.0],
    [4.0, 5.0],
];

fn nine_rows([earlier, later]: [&str; 2]) -> String {
    let row = |(i, [x, y]): (usize, &[f64; 2])| {
        format!("{x},{y},{}\n", if i < 5 { later } else { earlier })
    };
    POINTS.iter().enumerate().map(row).collect()
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|n| n.as_f64().unwrap())
        .collect()
}

#[test]
fn any_labels_give_the_worked_planes_and_come_back_as_written() {
    let desk = Desk::new();
    for labels in [
        ["0", "1"],
        ["2", "4"],
        ["no", "yes"],
        ["0.2", "0.70"],
        ["-1", "+1"],
    ] {
        desk.write("t", &nine_rows(labels));
        desk.run("train t -o m --kernel linear --scale none --c1 0.5 --c2 0.25 --c3 0.1 --c4 0.3");
        let planes = &desk.json("inspect m")["planes"];
        let plane = |i: usize| {
            [
                numbers(&planes[i]["w"]),
                vec![planes[i]["b"].as_f64().unwrap()],
            ]
            .concat()
        };
        assert_close(&plane(0), &[-0.0453360373, -0.1942637982, 0.1382249483]);
        assert_close(&plane(1), &[-0.1040516942, -0.0928821030, 0.7840225397]);
        desk.write("new", "0,0\n4,5\n");
        assert_eq!(
            desk.run("predict m new"),
            format!("{}\n{}\n", labels[1], labels[0])
        );
    }
    desk.write("t", &nine_rows(["a", "a"]));
    desk.refuses("train t -o m", "two classes");
}

#[test]
fn planes_are_in_the_units_and_indices_of_the_file() {
    let desk = Desk::new();
    desk.write(
        "t",
        "1 1:100 4:2\n1 1:300 4:1\n-1 1:900 4:7\n-1 1:700 4:9\n-1 1:800\n",
    );
    desk.run(&format!("train t -o m {FIXED}"));
    let model = desk.json("inspect m");
    assert_eq!(model["features"], 4);
    let residual = |plane: &Value| {
        let w = numbers(&plane["w"]);
        assert_eq!([w[1], w[2]], [0.0, 0.0]);
        (100.0 * w[0] + 2.0 * w[3] + plane["b"].as_f64().unwrap()).abs()
    };
    let margin = residual(&model["planes"][1]) - residual(&model["planes"][0]);
    assert_close(&desk.scores("m", "t")[..2], &[-margin, margin]);
}

#[test]
fn shards_of_one_class_each_merge_or_update_to_the_whole() {
    let (desk, rows) = (Desk::new(), clouds(240, 3, 0.8));
    desk.write("all", &rows.concat());
    desk.write("a", &rows[..120].concat());
    desk.write("b", &rows[120..].concat());
    for options in [
        "--kernel linear",
        "--kernel linear --method lstsvm --balanced yes",
        "--kernel linear --method smi-ilstsvm",
        "--landmarks 30 --ridge 0.01",
    ] {
        desk.run(&format!("train all -o whole {options}"));
        let whole = desk.scores("whole", "all");
        desk.run("train a --like whole -o ma");
        desk.run(&format!("train b --like whole -o mb --label 5 {options}"));
        assert_eq!(desk.json("merge ma mb -o merged")["rows"], 240);
        assert_close(&desk.scores("merged", "all"), &whole);
        desk.run("update ma b");
        assert_close(&desk.scores("ma", "all"), &whole);
    }
    desk.refuses("train a --like whole -o x --kernel linear", "differs");
    desk.refuses("train a --like whole -o x --ignore 1", "--ignore 1");
    desk.run("train all -o other --landmarks 30 --seed 5");
    desk.refuses("merge whole other -o x", "--like");
}

#[test]
fn a_late_class_is_learned_and_forgotten() {
    let desk = Desk::new();
    desk.write("t", &nine_rows(["1", "2"]));
    desk.write("late", "9,0,+3\n");
    desk.write("both", &(nine_rows(["1", "2"]) + "9,0,+3\n"));
    desk.run(&format!("train t -o m {FIXED}"));
    desk.run("train both --like m -o batch");
    let before = desk.scores("m", "t");
    assert!(desk.run("update m late").contains("new classes: +3"));
    assert_close(&desk.scores("m", "both"), &desk.scores("batch", "both"));
    assert_eq!(desk.run("predict m late"), "+3\n");
    desk.run("forget m late");
    assert_close(&desk.scores("m", "t"), &before);
    desk.refuses("forget m late", "not learned");
}

#[test]
fn a_streamed_file_gives_the_library_s_model_on_any_number_of_threads() {
    let (desk, rows) = (Desk::new(), clouds(70_000, 30, 0.1));
    desk.write("big", &rows.concat());
    desk.write("few", &rows[..50].concat());
    let cells = rows.iter().flat_map(|row| row.split(',').take(30));
    let values: Vec<f64> = cells.map(|cell| cell.parse().unwrap()).collect();
    let labels: Vec<bool> = rows.iter().map(|row| row.ends_with("+1\n")).collect();
    let all = twinsvm::Rows::new(&values, 30).unwrap();
    let params = Params::default().kernel(Kernel::Linear).c(0.25).ridge(0.5);
    let expected = params.fit(&Dataset::new(all, &labels).unwrap()).unwrap();

    desk.run(&format!("train big -o m {FIXED} --ignore 31"));
    assert_close(
        &desk.scores("m", "few"),
        &expected.scores(all.range(0..50)).unwrap(),
    );
    desk.run("train big -o smi --like m --method smi-ilstsvm");
    assert_close(&desk.scores("smi", "few"), &desk.scores("m", "few"));

    for threads in ["1", "3"] {
        let mut train = desk.command(&format!("train big -o m{threads} --landmarks 20"));
        succeeded(train.env("RAYON_NUM_THREADS", threads).output().unwrap());
    }
    assert!(desk.read("m1") == desk.read("m3"));
}

#[test]
fn the_reported_options_train_the_same_model() {
    let desk = Desk::new();
    desk.write("t", &clouds(90, 2, 1.0).concat());
    for method in ["ilstsvm", "lstsvm", "wlstsvm", "twsvm", "smi-ilstsvm"] {
        let report = desk.run(&format!("train t -o tuned --method {method}"));
        let options = report
            .lines()
            .find_map(|line| line.strip_prefix("model: "))
            .unwrap();
        desk.run(&format!("train t -o given --predict-only {options}"));
        assert_eq!(
            desk.scores("given", "t"),
            desk.scores("tuned", "t"),
            "{options}"
        );
        assert!(desk.json("eval given t")["accuracy"].as_f64().unwrap() > 0.8);
        desk.refuses("update given t", "given: ");
    }
}

#[test]
fn a_model_saved_by_the_library_reads_plain_files() {
    let desk = Desk::new();
    let labels = ["1", "1", "1", "1", "1", "0", "0", "0", "0"];
    let model = Params::default()
        .fit(&Dataset::new(&POINTS, &labels).unwrap())
        .unwrap();
    model.save(desk.path("m")).unwrap();
    desk.write("t", &nine_rows(["0", "1"]));
    assert_eq!(desk.scores("m", "t"), model.scores(&POINTS).unwrap());
    assert_eq!(
        desk.json("update m t")["classes"],
        serde_json::json!(["0", "1"])
    );
}

#[test]
fn like_accepts_the_options_that_trained_the_pattern() {
    let desk = Desk::new();
    desk.write(
        "a.csv",
        "x,item-3,y\n0,5,a\n1,3,a\n2,9,a\n7,4,b\n8,1,b\n9,2,b\n",
    );
    let report = desk.run("train a.csv -o first --ignore item-3 --ridge 0 --kernel rbf");
    let options = report
        .lines()
        .find_map(|line| line.strip_prefix("model: "))
        .unwrap();
    assert!(
        options.contains("--landmarks 6") && options.contains("--ridge 0"),
        "{options}"
    );
    desk.run(&format!(
        "train a.csv -o second --like first --ignore item-3 {options}"
    ));
    assert_close(
        &desk.scores("first", "a.csv"),
        &desk.scores("second", "a.csv"),
    );
}

#[test]
fn a_name_that_is_another_columns_number_is_not_guessed_at() {
    let desk = Desk::new();
    desk.write("a.csv", "0,1,2\n0.5,a,u\n1.5,a,v\n7.5,b,u\n8.5,b,v\n");
    desk.refuses(
        "train a.csv -o m --header yes --label 2",
        "write 3-3 for the name",
    );
    assert!(
        desk.run("train a.csv -o m --header yes --label 2-2")
            .contains("(a, b)")
    );
}

#[test]
fn classes_that_a_file_cannot_tell_apart_are_not_scored_as_one() {
    let desk = Desk::new();
    let data = twinsvm::Dataset::new(&[[0.0], [9.0]], &["abc", "ABC"]).unwrap();
    twinsvm::Params::default()
        .fit(&data)
        .unwrap()
        .save(desk.path("m"))
        .unwrap();
    desk.write("a.csv", "0,abc\n9,ABC\n");
    desk.refuses("eval m a.csv", "two spellings of one");
    assert_eq!(desk.run("predict m a.csv"), "abc\nABC\n");
}

#[test]
fn rare_categories_do_not_give_random_labels_away() {
    use rand::{RngExt, SeedableRng};
    let (desk, mut rng) = (
        Desk::new(),
        rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1),
    );
    for name in ["seen.csv", "fresh.csv"] {
        let mut row = |_| {
            let (word, noise) = (rng.random_range(0..5000), rng.random::<f64>());
            format!("w{word},{noise},{}\n", u8::from(rng.random_bool(0.3)))
        };
        desk.write(
            name,
            &("word,noise,y\n".to_owned() + &(0..15_000).map(&mut row).collect::<String>()),
        );
    }
    for options in ["", " --kernel rbf --landmarks 100"] {
        let own = desk.json(&format!("train seen.csv -o m{options}"))["tuned"]["score"].as_f64();
        let fresh = desk.json("eval m fresh.csv")["accuracy"].as_f64();
        assert!(
            [own, fresh]
                .iter()
                .all(|score| (score.unwrap() - 0.7).abs() < 0.02),
            "{own:?} {fresh:?}"
        );
    }
}
