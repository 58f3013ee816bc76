//! Damaged files are read consistently or refused, and never cause a panic.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

const TOKENS: &str = "\"~'~,~;~\t~ ~\n~\r~:~{~}~%~#~\\~?~\0~.~-~e~0~99999999999999999999~1e308~nan~\
                      é~\u{feff}~@data\n~@attribute z {}\n~@outputs a\n~qid:~id~$~€~(~)~/~None~1,234~1.234~{2}~ date 'yy'~T10:30+01~\\\"";

fn mutate(bytes: &mut Vec<u8>, other: &[u8], random: &mut Xoshiro256PlusPlus) {
    let at = random.random_range(0..=bytes.len());
    let end = bytes.len().min(at + random.random_range(0..12));
    let tokens: Vec<&str> = TOKENS.split('~').collect();
    let (range, new) = match random.random_range(0..8) {
        0 => (at..end, Vec::new()),
        1 => (at..bytes.len(), Vec::new()),
        2 => (at..end.min(at + 1), vec![random.random()]),
        3 => (at..at, bytes[at..].repeat(3)),
        4 => (
            at..end,
            other[random.random_range(0..other.len())..].to_vec(),
        ),
        _ => (at..at, tokens.choose(random).unwrap().as_bytes().to_vec()),
    };
    bytes.splice(range, new);
}

/// TWINSVM_FUZZ_CASES asks for a longer run.
#[test]
fn mutated_files_are_read_consistently_or_refused() {
    let cases = std::env::var("TWINSVM_FUZZ_CASES").map_or(5000, |n| n.parse().unwrap());
    let mut seeds = formats::forms();
    let mixed = |i: usize| format!("{i},{},{},{}", ["u", "v", "?"][i % 3], noise(i), i % 2);
    seeds.push(table("id,t,x,y", 30, mixed).into_bytes());
    let dressed = |i: usize| format!("{}/02/2024 10:{i:02};1{i}.200,5 €;{i}%;{}", i + 1, i % 2);
    seeds.push(table("d;m;p;y", 25, dressed).into_bytes());
    seeds.push(
        b"@attribute d date yyyy-MM\n@attribute y {a b}\n@data\n2024-01 a {2}\n{0 2024-05, 1 b}\n"
            .to_vec(),
    );
    let long = |i: usize| format!("{},", -noise(i)).repeat(12) + ["p", "q"][i % 2];
    seeds.push(table("", 4, long).into_bytes());
    let schemas: Vec<Schema> = seeds.iter().map(|s| train(s).unwrap().0.schema).collect();
    let mut accepted = 0;
    for case in 0..cases {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(case);
        let mut bytes = seeds.choose(&mut random).unwrap().clone();
        for _ in 0..random.random_range(1..4) {
            mutate(&mut bytes, seeds.choose(&mut random).unwrap(), &mut random);
        }
        let schema = schemas.choose(&mut random).unwrap();
        let checked = std::panic::catch_unwind(|| {
            if let Ok((rows, _)) = apply(schema, &bytes) {
                assert!(rows.values().iter().all(|value| value.is_finite()));
            }
            let Ok((survey, all)) = train(&bytes) else {
                return 0;
            };
            // The light pass and the full pass split rows by different routes.
            assert_eq!(survey.sample, all);
            for (class, count) in &survey.classes {
                assert_eq!(all.labels().filter(|&label| label == class).count(), *count);
            }
            1
        });
        accepted += checked.unwrap_or_else(|_| panic!("case {case}: {}", bytes.escape_ascii()));
    }
    assert!(
        accepted > cases / 10,
        "only {accepted} files got through the parser"
    );
}
