//! The bundled UCI data sets, which `data/CREDITS.md` credits.

use std::sync::OnceLock;

use twinsvm::{Dataset, Rows};

use crate::Error;

/// The six data sets of Tables 1 to 5.
pub const TABLE_DATASETS: [&str; 6] = [
    "heart",
    "ionosphere",
    "sonar",
    "wdbc",
    "wisconsin",
    "german",
];

macro_rules! bundle {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../data/", $name, ".csv")))),*]
    };
}

static FILES: [(&str, &str); 9] = bundle!(
    "heart",
    "ionosphere",
    "sonar",
    "wdbc",
    "wisconsin",
    "german",
    "spambase",
    "magic",
    "letter"
);

/// Each file's values and labels, parsed on first use.
static PARSED: [OnceLock<(Vec<f64>, Vec<String>)>; 9] = [const { OnceLock::new() }; 9];

/// One of [`TABLE_DATASETS`], or `spambase`, `magic` or `letter`, in any case.
pub(super) fn dataset(name: &str) -> Result<Dataset<'static>, Error> {
    let Some(index) = FILES
        .iter()
        .position(|(file, _)| file.eq_ignore_ascii_case(name))
    else {
        let names = FILES.map(|(name, _)| name).join(", ");
        return Err(Error::Setting(format!(
            "there is no data set {name:?}: choose from {names}"
        )));
    };
    let (values, labels) = PARSED[index].get_or_init(|| parse(FILES[index].1));
    let rows = Rows::new(values, values.len() / labels.len()).map_err(twinsvm::Error::from)?;
    Ok(Dataset::new(rows, labels)?)
}

fn parse(text: &str) -> (Vec<f64>, Vec<String>) {
    let (mut values, mut labels) = (Vec::new(), Vec::new());
    for record in csv::Reader::from_reader(text.as_bytes()).records() {
        let record = record.expect("the bundled files are well formed");
        let mut fields = record.iter();
        labels.extend(fields.next_back().map(str::to_owned));
        values.extend(fields.map(|field| field.parse::<f64>().expect("features are numbers")));
    }
    (values, labels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_has_its_published_shape() {
        let shapes = FILES.map(|(name, _)| {
            let data = dataset(name).unwrap();
            (data.len(), data.rows().width(), data.classes().len())
        });
        let published = [
            (270, 13, 2),
            (351, 34, 2),
            (208, 60, 2),
            (569, 30, 2),
            (683, 9, 2),
            (1000, 24, 2),
            (4601, 57, 2),
            (19_020, 10, 2),
            (20_000, 16, 26),
        ];
        assert_eq!(shapes, published);
    }
}
