//! Models and readings, in words and in JSON.

use serde_json::{Value, json};
use tabular::{Reading, column_title};
use twinsvm::schema::Schema;
use twinsvm::{Kernel, Label, Landmarks, Model, Penalties};

use crate::terminal::{counted, percent, tell};

/// A list in a sentence is cut after this many items.
const LISTED: usize = 12;

/// A number stays a number, unless JSON readers would round it.
pub fn label_json(label: &Label) -> Value {
    match (label, label.as_integer::<i64>()) {
        (_, Some(integer)) => json!(integer),
        (Label::Real(real), _) => json!(real),
        _ => json!(label.to_string()),
    }
}

pub fn listed(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<String> = items.into_iter().collect();
    let shown = items[..items.len().min(LISTED)].join(", ");
    match items.len().saturating_sub(LISTED) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The name of the schema's column: its heading, sparse index or number.
pub fn column_name(schema: &Schema, position: usize) -> String {
    match (&schema.columns()[position].name, schema.sparse_base()) {
        (_, Some(base)) => format!("index {}", position + base as usize),
        (name, None) if name.is_empty() => column_title(position, name),
        (name, None) => name.clone(),
    }
}

/// The names of the numbers that a column becomes.
pub fn encoded_names(schema: &Schema, position: usize) -> Vec<String> {
    schema.columns()[position].encoded_names(&column_name(schema, position))
}

/// The names of the input columns, in the order of the model's importances and reasons.
pub fn input_names(schema: &Schema) -> Vec<String> {
    let mut taken = std::collections::HashSet::new();
    let name = |(position, _)| match column_name(schema, position) {
        name if taken.insert(name.clone()) => name,
        name => column_title(position, &name),
    };
    schema.inputs().map(name).collect()
}

/// Each input column's share, the largest first. An automatic window has none.
pub fn importances(model: &Model, schema: &Schema) -> twinsvm::Result<Vec<(String, f64)>> {
    if model.params().auto_window {
        return Ok(Vec::new());
    }
    let mut shares: Vec<_> = input_names(schema)
        .into_iter()
        .zip(model.importances()?)
        .collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(shares)
}

/// What a pass over a file had to put right.
pub fn reading_notes(reading: &Reading, schema: &Schema) -> Vec<String> {
    let mut notes = Vec::new();
    if reading.skipped_lines > 0 {
        notes.push(format!(
            "skipped {} above the table",
            counted(reading.skipped_lines, "line")
        ));
    }
    if reading.empty_rows > 0 {
        notes.push(format!(
            "skipped {} with every cell empty",
            counted(reading.empty_rows, "row")
        ));
    }
    for (counts, noun, fate) in [
        (
            &reading.filled,
            "missing value",
            "filled from the training data",
        ),
        (
            &reading.unseen_categories,
            "value",
            "of a category not seen in training, ignored",
        ),
    ] {
        let columns = counts.iter().enumerate().filter(|&(_, &count)| count > 0);
        let columns =
            listed(columns.map(|(i, count)| format!("{count} in {}", column_name(schema, i))));
        if !columns.is_empty() {
            notes.push(format!(
                "{} {fate}: {columns}",
                counted(counts.iter().sum::<u64>(), noun)
            ));
        }
    }
    for (count, fate) in [
        (
            reading.unseen_indices,
            "ignored, at an index that the model does not use",
        ),
        (
            reading.repeated_indices,
            "replaced by a later one with the same index in its row",
        ),
    ] {
        if count > 0 {
            notes.push(format!("{} {fate}", counted(count, "value")));
        }
    }
    notes
}

/// For commands whose standard output is the result alone.
pub fn tell_reading(reading: &Reading, schema: &Schema) {
    reading_notes(reading, schema)
        .iter()
        .for_each(|note| tell("note", note));
}

pub fn model_lines(model: &Model, schema: &Schema) -> Vec<String> {
    let (params, report) = (model.params(), model.report());
    let mut features = schema.features().to_string();
    if schema.width() > schema.features() {
        features += &format!(" ({} after one-hot coding)", schema.width());
    }
    let classes = listed(model.classes().iter().map(|class| schema.spell(class)));
    let mut lines = vec![
        format!("rows: {}", model.rows()),
        format!("features: {features}"),
    ];
    if let Some(i) = schema
        .label_column()
        .filter(|_| schema.sparse_base().is_none())
    {
        lines.push(format!(
            "label: {}",
            column_title(i, &schema.columns()[i].name)
        ));
    }
    lines.push(format!("classes: {} ({classes})", model.classes().len()));

    lines.push(format!("model: {}", as_options(model, schema)));
    lines.extend(kernel_line(model));
    lines.extend(decision_line(model, schema));

    if report.passes > 0 {
        let verdict = if report.converged {
            "converged"
        } else {
            "DID NOT CONVERGE"
        };
        let gap =
            (report.duality_gap).map_or(String::new(), |gap| format!(", duality gap {gap:.1e}"));
        lines.push(format!("solver: {verdict}{gap} at pass {}", report.passes));
    }
    if params.method == twinsvm::Method::SmiIlstsvm {
        lines.push(format!(
            "solver: {} of an inverse",
            counted(report.rebuilds, "rebuild")
        ));
    }
    lines
}

/// The options that train the same model again.
fn as_options(model: &Model, schema: &Schema) -> String {
    let params = model.params();
    let kernel = params.kernel.unwrap_or_default();
    let mut options = format!("--method {} --kernel {kernel}", params.method);
    if params.auto_window {
        return format!("{options} --window auto --seed {}", params.seed);
    }
    if let Some(gamma) = params.gamma {
        options += &format!(" --gamma {gamma} --landmarks {}", model.feature_map().dim());
    }
    if kernel == Kernel::Auto && params.landmarks != Landmarks::default() {
        options += &format!(" --landmarks {}", params.landmarks);
    }
    if kernel == Kernel::Poly {
        options += &format!(" --degree {} --coef0 {}", params.degree, params.coef0);
    }
    let Penalties { c1, c2, c3, c4 } = params.penalties();
    options += &match (c1 == c2 && c3 == c4, c3 > 0.0 || params.method.has_ridge()) {
        (true, true) => format!(" --c {c1} --ridge {c3}"),
        (true, false) => format!(" --c {c1}"),
        (false, _) => format!(" --c1 {c1} --c2 {c2} --c3 {c3} --c4 {c4}"),
    };
    options += &format!(
        " --rule {} --scale {}",
        params.rule.unwrap_or_default(),
        params.scale
    );
    if params.balanced == Some(true) {
        options += " --balanced yes";
    }
    if model.classes().len() > 2 {
        options += &format!(" --multiclass {}", params.multiclass);
    }
    if kernel != Kernel::Auto && model.has_probabilities() {
        options += " --probability";
    }
    for (class, cost) in model.stated_costs() {
        let option = format!("{}={cost}", schema.spell(&class));
        let needs_no_quotes = |c: char| c.is_alphanumeric() || "=+-._".contains(c);
        options += &match option.chars().all(needs_no_quotes) {
            true => format!(" --cost {option}"),
            false => format!(" --cost '{}'", option.replace('\'', r"'\''")),
        };
    }
    if let Some(window) = params.window {
        options += &format!(" --window {window}");
    }
    if !params.ledger {
        options += " --ledger no";
    }
    format!("{options} --seed {}", params.seed)
}

/// What the kernel `auto` came to.
fn kernel_line(model: &Model) -> Option<String> {
    let map = model.feature_map();
    let learned = match map.mixes_columns() {
        true => "how much each column matters, and which columns act together",
        false if map.is_boxy() => {
            "how much each column matters, and that the classes follow rules on columns"
        }
        false => "how much each column matters",
    };
    let landmarks = match map.cell_count() {
        1 => counted(map.dim(), "landmark"),
        cells => format!("the {} landmarks of its region, one of {cells}", map.dim()),
    };
    (model.params().kernel == Some(Kernel::Auto))
        .then(|| format!("kernel: learned {learned}; compares a row with {landmarks}"))
}

/// How probabilities become a label.
fn decision_line(model: &Model, schema: &Schema) -> Option<String> {
    let decision = match (&model.costs()?[..], model.classes()) {
        (costs, _) if costs.iter().all(|&cost| cost == 1.0) => "the most probable class".into(),
        ([earlier, later], [_, class]) => format!(
            "{} where its probability is above {}",
            schema.spell(class),
            percent(earlier / (earlier + later))
        ),
        (costs, classes) => {
            let cost = |(class, cost): (_, &f64)| format!("{} {cost:.2}", schema.spell(class));
            let costs = listed(classes.iter().zip(costs).map(cost));
            format!("the largest probability times the cost of a miss ({costs})")
        }
    };
    Some(format!("decision: {decision}"))
}

pub fn model_json(model: &Model, schema: &Schema) -> Value {
    let (params, report) = (model.params(), model.report());
    let poly = params.kernel == Some(Kernel::Poly);
    let mut json = json!({
        "rows": model.rows(),
        "features": schema.features(),
        "encoded_features": schema.width(),
        "classes": model.classes().iter().map(label_json).collect::<Value>(),
        "method": params.method.name(),
        "kernel": params.kernel.map(Kernel::name),
        "gamma": params.gamma,
        "degree": poly.then_some(params.degree),
        "coef0": poly.then_some(params.coef0),
        "landmarks": model.feature_map().landmarks().map(|landmarks| landmarks.len()),
        "c1": params.c1,
        "c2": params.c2,
        "c3": params.c3,
        "c4": params.c4,
        "rule": params.rule.unwrap_or_default().name(),
        "scale": params.scale.name(),
        "balanced": params.balanced,
        "multiclass": params.multiclass.name(),
        "seed": params.seed,
        "window": params.window,
        "ledger": params.ledger,
        "regions": model.feature_map().cell_count(),
        "probabilities": model.has_probabilities(),
        "costs": model.costs(),
        "can_learn": model.can_learn(),
        "solver": {
            "converged": report.converged,
            "duality_gap": report.duality_gap,
            "passes": report.passes,
            "rebuilds": report.rebuilds,
        },
    });
    if params.auto_window {
        json["window"] = json!("auto");
        for chosen_as_it_goes in [
            "gamma",
            "landmarks",
            "c1",
            "c2",
            "c3",
            "c4",
            "rule",
            "scale",
        ] {
            json[chosen_as_it_goes] = Value::Null;
        }
    }
    json
}
