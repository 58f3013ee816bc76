//! A comparison laid out as the paper's tables.

use twinsvm::Kernel;

use crate::protocol::{SEARCH_ROWS, kernel_name};
use crate::stats::{ALPHA, mean};
use crate::table::{Entry, Table};
use crate::text::{count, percent, significant, with_spread};
use crate::{Cell, Comparison, Contender, Measure, RankTest, Ranking, Scope, Scores, Shape};

/// What a table shows of a cell: its merit, of which a row's largest is best, and its text.
type Shown = Option<(f64, String)>;

/// The last row's name, and its text from the mean merit of a column.
type Summary = (&'static str, fn(f64) -> String);

const MEAN_SCORE: Summary = ("Mean", |merit| format!("{:.2}", 100.0 * merit));
const MEAN_TIME: Summary = ("Geometric mean", |merit| {
    significant(1e3 * (-merit).exp(), 3)
});

fn shown_scores(scores: Option<&Scores>) -> Shown {
    scores.map(|scores| (scores.mean, with_spread(scores.mean, scores.std)))
}

/// A subject within its scope, as in "Linear kernel, 10% label noise: accuracy (%)".
pub(crate) fn title(Scope { kernel, noise }: Scope, subject: &str) -> String {
    let kernel = kernel.map(|kernel| format!("{} kernel", kernel_name(kernel)));
    // Single precision hides the rounding of the product.
    let noise = (noise > 0.0).then(|| format!("{}% label noise", (100.0 * noise) as f32));
    let scope: Vec<String> = kernel.into_iter().chain(noise).collect();
    match scope.is_empty() {
        true => subject[..1].to_uppercase() + &subject[1..],
        false => format!("{}: {subject}", scope.join(", ")),
    }
}

impl Comparison {
    /// By default the first five have the paper's numbers.
    pub(crate) fn tables(&self) -> Vec<Table> {
        let (scopes, metrics) = (self.scopes(), &self.protocol.metrics);
        let mut tables = vec![self.shapes_table()];
        for &scope in &scopes {
            tables.extend(
                metrics
                    .iter()
                    .map(|&metric| self.scores_table(scope, metric)),
            );
            if self.cells.iter().any(|cell| cell.train_seconds.is_some()) {
                tables.push(self.time_table(scope));
            }
        }
        for (table, number) in tables.iter_mut().zip(1..) {
            table.title = format!("Table {number}. {}", table.title);
        }
        for &scope in scopes.iter().filter(|scope| self.is_nested(**scope)) {
            tables.extend(
                metrics
                    .iter()
                    .map(|&metric| self.nested_table(scope, metric)),
            );
        }
        for ranking in &self.rankings {
            tables.push(ranks_table(ranking, self.is_nested(ranking.scope)));
            tables.extend((ranking.datasets > 1).then(|| wilcoxon_table(ranking)));
        }
        tables
    }

    fn is_nested(&self, scope: Scope) -> bool {
        self.protocol.nested && scope.kernel.is_some()
    }

    fn shapes_table(&self) -> Table {
        let header = [
            "Data set",
            "Rows",
            "Features",
            "Classes",
            "Rows in each class",
        ];
        let mut table = Table::new("Data sets", header);
        let (mut notes, kernels) = (Vec::new(), &self.protocol.kernels);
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
            if let Some(cap) = landmark_cap
                && kernels.iter().any(|&kernel| kernel != Kernel::Linear)
            {
                notes.push(format!(
                    "Kernels on {name} have at most {} landmarks.",
                    count(*cap)
                ));
            }
            if *rows > SEARCH_ROWS && !kernels.is_empty() {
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
        if self.protocol.noise != [0.0] {
            notes.push(
                "Noise changes training labels to another class at random; test labels stay right."
                    .to_owned(),
            );
        }
        table.note = notes.join(" ");
        table
    }

    fn scores_table(&self, scope: Scope, metric: Measure) -> Table {
        let shown = |cell: &Cell| shown_scores(cell.scores.get(&metric));
        let mut table = self.view(scope, &format!("{metric} (%)"), shown, MEAN_SCORE);
        let (note, tuned) = (&mut table.note, self.protocol.metrics[0]);
        *note = match scope.kernel {
            None => "The mean ± its standard deviation over the folds.".to_owned(),
            Some(_) if metric != tuned => format!(
                "The mean ± its standard deviation over the folds, where the grid's {tuned} is best."
            ),
            Some(_) => "The grid's best mean ± its standard deviation over the folds. \
                        It is optimistic, as the same folds chose the parameters."
                .to_owned(),
        };
        if scope.kernel.is_some_and(|kernel| kernel != Kernel::Linear) {
            *note += " SMI-ILSTSVM and reduced ILSTSVM take 30% of the training rows \
                      as landmarks, and the others all.";
            if self
                .datasets
                .iter()
                .any(|shape| shape.landmark_cap.is_some())
            {
                *note += " No method takes more than the cap that Table 1 gives.";
            }
        }
        *note += &self.guests_note(scope, "scores");
        for skipped in &self.skipped {
            if skipped.noise == scope.noise
                && (skipped.kernel.is_none() || skipped.kernel == scope.kernel)
            {
                let (method, dataset, reason) =
                    (&skipped.method, &skipped.dataset, &skipped.reason);
                *note += &format!(" {method} was skipped on {dataset}: {reason}.");
            }
        }
        table
    }

    fn time_table(&self, scope: Scope) -> Table {
        let shown = |cell: &Cell| {
            cell.train_seconds
                .map(|time| (-time.ln(), significant(1e3 * time, 3)))
        };
        let mut table = self.view(scope, "training time (ms)", shown, MEAN_TIME);
        table.note = "The median over the folds of one fit".to_owned();
        table.note += match scope.kernel {
            Some(_) => " at the chosen parameters, on one thread, from raw rows to model.",
            None => ", with any tuning that it does, on as many threads as it takes.",
        };
        table.note += &self.guests_note(scope, "times");
        for cell in &self.cells {
            let Cell {
                method,
                dataset,
                unconverged_folds,
                ..
            } = cell;
            if (cell.kernel, cell.noise) == (scope.kernel, scope.noise) && *unconverged_folds > 0 {
                table.note += &format!(
                    " {method} reached its cap on passes in {unconverged_folds} of the folds of {dataset}."
                );
            }
        }
        table
    }

    fn nested_table(&self, scope: Scope, metric: Measure) -> Table {
        let shown = |cell: &Cell| shown_scores(cell.fairest(metric));
        let mut table = self.view(scope, &format!("nested {metric} (%)"), shown, MEAN_SCORE);
        table.note = "Unbiased: each fold is scored at parameters chosen by cross-validation \
                      over the other folds."
            .to_owned();
        table.note += &self.guests_note(scope, "scores");
        table
    }

    /// Says which columns a note on our methods does not describe.
    fn guests_note(&self, scope: Scope, what: &str) -> String {
        let guests: Vec<String> = self.guests().iter().map(ToString::to_string).collect();
        match scope.kernel.is_some() && !guests.is_empty() {
            true => format!(
                " The {what} of {} are from their own fits to the same folds.",
                guests.join(", ")
            ),
            false => String::new(),
        }
    }

    /// Data sets down and methods across, with the best of each row in bold.
    fn view(
        &self,
        scope: Scope,
        subject: &str,
        shown: impl Fn(&Cell) -> Shown,
        (summary, text): Summary,
    ) -> Table {
        let methods = self.columns(scope);
        let names = methods.iter().map(ToString::to_string);
        let mut table = Table::new(
            title(scope, subject),
            ["Data set".to_owned()].into_iter().chain(names),
        );
        let mut rows: Vec<Vec<Shown>> = Vec::new();
        for shape in &self.datasets {
            let cell = |method| self.find(&shape.name, scope.kernel, method, scope.noise);
            let row: Vec<Shown> = methods
                .iter()
                .map(|method| cell(method).and_then(&shown))
                .collect();
            table.push(entries(&shape.name, &row));
            rows.push(row);
        }
        // Means are comparable only over the same data sets. A column with nothing has no say.
        let filled = |column: &usize| rows.iter().any(|row| row[*column].is_some());
        let filled: Vec<usize> = (0..methods.len()).filter(filled).collect();
        rows.retain(|row| filled.iter().all(|&column| row[column].is_some()));
        if rows.len() > 1 {
            let summarise = |column: usize| {
                let merits = rows.iter().map(|row| Some(row[column].as_ref()?.0));
                let merit = mean(&merits.collect::<Option<Vec<f64>>>()?);
                Some((merit, text(merit)))
            };
            let means: Vec<Shown> = (0..methods.len()).map(summarise).collect();
            table.push(entries(summary, &means));
        }
        table
    }
}

fn entries(name: &str, row: &[Shown]) -> Vec<Entry> {
    let entry = |shown: &Shown| match shown {
        Some((merit, text)) => Entry {
            text: text.clone(),
            bold: row
                .iter()
                .flatten()
                .all(|(rival, _)| *merit >= rival - 1e-12),
        },
        None => "–".into(),
    };
    [name.into()]
        .into_iter()
        .chain(row.iter().map(entry))
        .collect()
}

fn p_value(p: f64) -> String {
    match p {
        ..1e-9 => "< 1e-9".to_owned(),
        ..0.001 => format!("{p:.0e}"),
        _ => format!("{p:.3}"),
    }
}

/// The p-value of each pair of methods, beside their mean ranks.
fn pairs_table(ranking: &Ranking, subject: &str, p: &[Vec<f64>]) -> Table {
    let Ranking {
        scope,
        metric,
        methods,
        test,
        ..
    } = ranking;
    let subject = match metric {
        Measure::Accuracy => subject.to_owned(),
        _ => format!("{subject}, by {metric}"),
    };
    let names = methods.iter().map(ToString::to_string);
    let header = ["Method", "Mean rank"]
        .map(String::from)
        .into_iter()
        .chain(names);
    let mut table = Table::new(title(*scope, &subject), header);
    for (row, method) in methods.iter().enumerate() {
        let against = |(column, &p): (usize, &f64)| match column == row {
            true => "–".into(),
            false => Entry {
                text: p_value(p),
                bold: test.differ && p < ALPHA,
            },
        };
        let start = [method.to_string(), format!("{:.2}", test.mean_ranks[row])].map(Entry::from);
        table.push(
            start
                .into_iter()
                .chain(p[row].iter().enumerate().map(against)),
        );
    }
    table
}

fn ranks_table(ranking: &Ranking, nested: bool) -> Table {
    let Ranking {
        scope,
        metric,
        test,
        ..
    } = ranking;
    let mut table = pairs_table(ranking, "mean ranks and Nemenyi p-values", &test.nemenyi_p);
    table.note = format!(
        "Rank 1 has the best {}{metric}. {} Nemenyi's critical difference at the 5% level is {:.2}.",
        if nested { "nested " } else { "" },
        friedman_note(test, ranking.datasets),
        test.critical_difference,
    );
    if let Some(twin) = scope.kernel.map(Contender::batch_twin) {
        table.note +=
            &format!(" {twin} is the same model as SMI-ILSTSVM, so it is not ranked again.");
    }
    table
}

fn friedman_note(test: &RankTest, datasets: usize) -> String {
    let friedman = &test.friedman;
    let Some((statistic, p)) = friedman.friedman_statistic.zip(friedman.p()) else {
        return "Friedman's test needs at least two data sets and three methods.".to_owned();
    };
    let source = match friedman.exact_p {
        Some(_) => "exact",
        None => "Iman–Davenport",
    };
    let p = p_value(p);
    let p = if p.starts_with('<') {
        p
    } else {
        format!("= {p}")
    };
    let figures = format!("χ² = {statistic:.2}, {source} p {p}");
    let start = format!("Friedman's test over {datasets} data sets finds");
    match test.differ {
        true => format!("{start} a difference between the methods ({figures})."),
        false => {
            format!("{start} no difference between the methods ({figures}), so no pair is marked.")
        }
    }
}

fn wilcoxon_table(ranking: &Ranking) -> Table {
    let Ranking {
        methods,
        datasets,
        test,
        ..
    } = ranking;
    let mut table = pairs_table(
        ranking,
        "Wilcoxon p-values with Holm's correction",
        &test.holm_p,
    );
    table.note =
        format!("Two-sided signed-rank tests over {datasets} data sets, corrected over all pairs.");
    // The smallest p-value is that of winning every data set.
    let pairs = (methods.len() * (methods.len() - 1) / 2) as f64;
    let needed = (2.0 * pairs / ALPHA).log2().floor() as usize + 1;
    if *datasets < needed {
        table.note += &format!(" It takes {needed} data sets for any pair to reach the 5% level.");
    }
    table
}
