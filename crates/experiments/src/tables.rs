//! A comparison laid out as the paper's tables.

use twinsvm::Kernel;

use crate::protocol::{SEARCH_ROWS, kernel_name};
use crate::stats::{ALPHA, mean};
use crate::table::{Entry, Table};
use crate::text::{count, percent, significant, with_spread};
use crate::{Cell, Comparison, Contender, Ranking, Shape};

/// What a table shows of each cell.
struct View {
    /// The best in a row is the largest.
    merit: fn(&Cell) -> f64,
    text: fn(&Cell) -> String,
    /// The last row's name, and its text from the merits of a column.
    summary: (&'static str, fn(&[f64]) -> String),
}

const ACCURACY: View = View {
    merit: |cell| cell.accuracy,
    text: |cell| with_spread(cell.accuracy, cell.accuracy_std),
    summary: ("Mean", |merits| format!("{:.2}", 100.0 * mean(merits))),
};

const NESTED: View = View {
    merit: |cell| cell.nested_accuracy.unwrap_or(f64::NAN),
    text: |cell| {
        let nested = cell.nested_accuracy.zip(cell.nested_accuracy_std);
        nested
            .map(|(mean, std)| with_spread(mean, std))
            .unwrap_or_default()
    },
    ..ACCURACY
};

const TIME: View = View {
    merit: |cell| -cell.train_seconds.ln(),
    text: |cell| significant(1e3 * cell.train_seconds, 3),
    summary: ("Geometric mean", |merits| {
        significant(1e3 * (-mean(merits)).exp(), 3)
    }),
};

impl Comparison {
    pub(crate) fn tables(&self) -> Vec<Table> {
        let mut tables = vec![self.shapes_table()];
        for &kernel in &self.protocol.kernels {
            tables.extend(self.kernel_tables(kernel));
        }
        tables.extend(self.further_tables());
        tables
    }

    pub(crate) fn shapes_table(&self) -> Table {
        let header = [
            "Data set",
            "Rows",
            "Features",
            "Classes",
            "Rows in each class",
        ];
        let mut table = Table::new("Table 1. Data sets", header);
        let mut notes = Vec::new();
        for Shape {
            name,
            rows,
            features,
            class_rows,
            landmark_cap,
        } in &self.datasets
        {
            let sizes: Vec<String> = class_rows.iter().map(|&rows| count(rows)).collect();
            let sizes = match &sizes[..] {
                [largest, _, _, _, .., smallest] => format!("{smallest} to {largest}"),
                _ => sizes.join(" / "),
            };
            table.push([
                name.clone(),
                count(*rows),
                count(*features),
                count(class_rows.len()),
                sizes,
            ]);
            if let Some(cap) = landmark_cap {
                notes.push(format!(
                    "Kernels on {name} have at most {} landmarks.",
                    count(*cap)
                ));
            }
            if *rows > SEARCH_ROWS {
                let sample = count(SEARCH_ROWS);
                notes.push(format!(
                    "Parameters for {name} are chosen on about {sample} rows."
                ));
            }
        }
        if self.protocol.train_fraction < 1.0 {
            let share = percent(self.protocol.train_fraction);
            notes.push(format!(
                "Every method trains on {share}% of each fold's training rows."
            ));
        }
        table.note = notes.join(" ");
        table
    }

    /// Accuracy and time: Tables 2 and 3 for the first kernel, 4 and 5 for the second.
    pub(crate) fn kernel_tables(&self, kernel: Kernel) -> [Table; 2] {
        let place = self
            .protocol
            .kernels
            .iter()
            .take_while(|&&other| other != kernel);
        let (number, name) = (2 + 2 * place.count(), kernel_name(kernel));

        let title = format!("Table {number}. {name} kernel: accuracy (%)");
        let mut accuracy = self.view(title, kernel, &ACCURACY);
        accuracy.note = "The grid's best mean ± its standard deviation over the folds. \
                         It is optimistic, as the same folds chose the parameters."
            .to_owned();
        if kernel != Kernel::Linear {
            accuracy.note += " SMI-ILSTSVM and reduced ILSTSVM take 30% of the training rows \
                              as landmarks, and the others all.";
            if self
                .datasets
                .iter()
                .any(|shape| shape.landmark_cap.is_some())
            {
                accuracy.note += " No method takes more than the cap that Table 1 gives.";
            }
        }
        for skipped in self
            .skipped
            .iter()
            .filter(|skipped| skipped.kernel == kernel)
        {
            let (method, dataset, reason) = (skipped.method, &skipped.dataset, &skipped.reason);
            accuracy.note += &format!(" {method} was skipped on {dataset}: {reason}.");
        }

        let title = format!("Table {}. {name} kernel: training time (ms)", number + 1);
        let mut time = self.view(title, kernel, &TIME);
        time.note = "The median over the folds of one fit at the chosen parameters, \
                     on one thread, from raw rows to model."
            .to_owned();
        let stopped = |cell: &&Cell| cell.kernel == kernel && cell.unconverged_folds > 0;
        for Cell {
            method,
            dataset,
            unconverged_folds,
            ..
        } in self.cells.iter().filter(stopped)
        {
            time.note += &format!(
                " {method} reached its cap on passes in {unconverged_folds} of the folds of {dataset}."
            );
        }
        [accuracy, time]
    }

    /// Nested accuracy, if it was measured, and ranks.
    pub(crate) fn further_tables(&self) -> Vec<Table> {
        let nested = |&kernel: &Kernel| Table {
            note: "Unbiased: each fold is scored at parameters chosen by cross-validation \
                   over the other folds."
                .to_owned(),
            ..self.view(
                format!("{} kernel: nested accuracy (%)", kernel_name(kernel)),
                kernel,
                &NESTED,
            )
        };
        let kernels = self
            .protocol
            .kernels
            .iter()
            .filter(|_| self.protocol.nested);
        kernels
            .map(nested)
            .chain(self.rankings.iter().map(ranks_table))
            .collect()
    }

    /// Data sets down and methods across, with the best of each row in bold.
    fn view(&self, title: String, kernel: Kernel, view: &View) -> Table {
        let methods = Contender::all(kernel);
        let names = methods.iter().map(Contender::to_string);
        let mut table = Table::new(title, ["Data set".to_owned()].into_iter().chain(names));
        let mut complete: Vec<Vec<f64>> = Vec::new();
        for shape in &self.datasets {
            let cells = methods
                .iter()
                .map(|&method| self.cell(&shape.name, kernel, method));
            let merits: Vec<f64> = cells.clone().flatten().map(view.merit).collect();
            let entries = cells.map(|cell| match cell {
                Some(cell) => entry((view.text)(cell), (view.merit)(cell), &merits),
                None => "–".into(),
            });
            table.push([shape.name.as_str().into()].into_iter().chain(entries));
            if merits.len() == methods.len() {
                complete.push(merits);
            }
        }
        if complete.len() > 1 {
            let (name, text) = view.summary;
            let column = |method| complete.iter().map(|row| row[method]).collect::<Vec<f64>>();
            let columns: Vec<Vec<f64>> = (0..methods.len()).map(column).collect();
            let means: Vec<f64> = columns.iter().map(|column| mean(column)).collect();
            let entries = columns
                .iter()
                .map(|column| entry(text(column), mean(column), &means));
            table.push([name.into()].into_iter().chain(entries));
        }
        table
    }
}

fn entry(text: String, merit: f64, rivals: &[f64]) -> Entry {
    let bold = rivals.iter().all(|rival| merit >= rival - 1e-12);
    Entry { text, bold }
}

fn ranks_table(ranking: &Ranking) -> Table {
    let Ranking {
        kernel,
        methods,
        datasets,
        test,
    } = ranking;
    let title = format!(
        "{} kernel: mean ranks and Nemenyi p-values",
        kernel_name(*kernel)
    );
    let names = methods.iter().map(Contender::to_string);
    let header = ["Method".to_owned(), "Mean rank".to_owned()]
        .into_iter()
        .chain(names);
    let mut table = Table::new(title, header);
    let p_value = |p: f64| {
        if p < 0.001 {
            format!("{p:.0e}")
        } else {
            format!("{p:.3}")
        }
    };
    for (row, method) in methods.iter().enumerate() {
        let against = |(column, &p): (usize, &f64)| match column == row {
            true => "–".into(),
            false => Entry {
                text: p_value(p),
                bold: p < ALPHA,
            },
        };
        let start = [method.to_string(), format!("{:.2}", test.mean_ranks[row])].map(Entry::from);
        table.push(
            start
                .into_iter()
                .chain(test.nemenyi_p[row].iter().enumerate().map(against)),
        );
    }
    let friedman = match test.friedman_statistic.zip(test.friedman_p) {
        Some((statistic, p)) => format!(
            "Friedman's test over {datasets} data sets {} between the methods \
             (χ² = {statistic:.2}, p = {}).",
            if p < ALPHA {
                "finds a difference"
            } else {
                "finds no difference"
            },
            p_value(p),
        ),
        None => "Friedman's test needs at least two data sets.".to_owned(),
    };
    table.note = format!(
        "Rank 1 is the most accurate. {friedman} Nemenyi's critical difference at the 5% level is \
         {:.2}. {} is the same model as SMI-ILSTSVM, so it is not ranked again.",
        test.critical_difference,
        Contender::batch_twin(*kernel),
    );
    table
}
