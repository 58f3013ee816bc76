//! `twinsvm inspect`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use twinsvm::schema::{Column, Role, Schema};
use twinsvm::{Kernel, Plane};

use crate::describe::{
    column_name, encoded_names, importances, label_json, listed, model_json, model_lines,
};
use crate::store;
use crate::terminal::{Reporting, aligned, percent};

/// Beyond this many planes or columns, only the JSON has them.
const SHOWN_PLANES: usize = 6;
const SHOWN_COLUMNS: usize = 100;

#[derive(Args)]
#[command(after_help = "Examples:
  twinsvm inspect churn.model
  twinsvm inspect churn.model --json")]
pub struct Inspect {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    reporting: Reporting,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let (model, schema) = store::load(&self.model)?;
        let (mut lines, mut json) = (model_lines(&model, &schema), model_json(&model, &schema));
        lines.push(format!(
            "can learn, forget and merge: {}",
            match (model.can_learn(), model.params().auto_window) {
                (true, false) => "yes",
                (true, true) => "only learn",
                (false, _) => "no",
            }
        ));
        json["sparse_base"] = json!(schema.sparse_base());
        match schema.sparse_base() {
            Some(base) => lines.push(format!(
                "sparse indices: from {base}, {} in use",
                schema.width()
            )),
            None => {
                lines.extend(column_lines(&schema));
                json["columns"] = (0..schema.columns().len())
                    .map(|i| column_json(&schema, i))
                    .collect();
            }
        }
        let shares = importances(&model, &schema)?;
        if !shares.is_empty() {
            lines.extend(importance_lines(&shares));
            let shares = shares.into_iter().map(|(name, share)| (name, json!(share)));
            json["importance"] = Value::Object(shares.collect());
        }
        if model.params().kernel == Some(Kernel::Linear) && !model.params().auto_window {
            let (names, planes) = in_file_units(&schema, model.planes());
            lines.extend(plane_lines(&schema, &names, &planes));
            let plane = |plane: &Plane| {
                let against = plane.against.as_ref().map(label_json);
                json!({"class": label_json(&plane.class), "against": against, "w": plane.w, "b": plane.b})
            };
            json["planes"] = planes.iter().map(plane).collect();
            json["coefficient_names"] = json!(names);
        }
        self.reporting.print(&lines, &json)
    }
}

fn importance_lines(shares: &[(String, f64)]) -> Vec<String> {
    let mut rows = vec![vec!["column".to_owned(), "importance".to_owned()]];
    let shown = shares.iter().take(SHOWN_COLUMNS);
    rows.extend(shown.map(|(name, share)| vec![name.clone(), percent(*share)]));
    let mut lines = [vec![String::new()], aligned(&rows)].concat();
    if shares.len() > SHOWN_COLUMNS {
        lines.push(format!(
            "and {} more (--json lists them)",
            shares.len() - SHOWN_COLUMNS
        ));
    }
    lines
}

fn column_lines(schema: &Schema) -> Vec<String> {
    let columns = schema.columns().iter().enumerate();
    let kind = |name: &str, is: &dyn Fn(usize, &Column) -> bool| {
        let names = listed(
            columns
                .clone()
                .filter(|(i, column)| is(*i, column))
                .map(|(i, _)| column_name(schema, i)),
        );
        (!names.is_empty()).then(|| format!("{name}: {names}"))
    };
    let lines = [
        kind("numeric", &|_, c| {
            matches!(c.role, Role::Number { .. }) && !c.is_date()
        }),
        kind("dates", &|_, c| c.is_date()),
        kind("one-hot coded", &|_, c| matches!(c.role, Role::Text { .. })),
        kind("weights", &|i, _| Some(i) == schema.weight_column()),
        kind("left out", &|i, c| {
            c.role == Role::Ignored && Some(i) != schema.weight_column()
        }),
    ];
    lines.into_iter().flatten().collect()
}

fn column_json(schema: &Schema, position: usize) -> Value {
    let column = &schema.columns()[position];
    let mut json = match &column.role {
        _ if Some(position) == schema.weight_column() => json!({"role": "weight"}),
        Role::Number { fill } if column.is_date() => json!({"role": "date", "fill": fill}),
        Role::Number { fill } => json!({"role": "number", "fill": fill}),
        Role::Text { categories, fill } => {
            let words = categories.words();
            json!({"role": "text", "categories": words, "fill": fill.map(|i| &words[i])})
        }
        Role::Label => json!({"role": "label"}),
        Role::Ignored => json!({"role": "ignored"}),
    };
    if !column.extras.is_empty() {
        json["indicators"] = column.extras.iter().map(|extra| extra.name()).collect();
    }
    json["name"] = json!(column.name);
    json
}

/// The coefficients' names, and the planes with a zero at each sparse index that is not in use.
fn in_file_units(schema: &Schema, mut planes: Vec<Plane>) -> (Vec<String>, Vec<Plane>) {
    let names = |(i, column): (usize, &Column)| match column.is_feature() {
        true => encoded_names(schema, i),
        false => vec![column_name(schema, i)],
    };
    for plane in &mut planes {
        let mut rest = &plane.w[..];
        let mut w = Vec::new();
        for (_, column) in schema.inputs() {
            let (own, later) = rest.split_at(column.width());
            w.extend(if own.is_empty() { &[0.0] } else { own });
            rest = later;
        }
        plane.w = w;
    }
    (schema.inputs().flat_map(names).collect(), planes)
}

fn plane_lines(schema: &Schema, names: &[String], planes: &[Plane]) -> Vec<String> {
    if planes.is_empty() || planes.len() > SHOWN_PLANES || names.len() > SHOWN_COLUMNS {
        return vec![format!("planes: {} (--json lists them)", planes.len())];
    }
    let row = |name: &str, cell: &dyn Fn(&Plane) -> String| -> Vec<String> {
        [name.to_owned()]
            .into_iter()
            .chain(planes.iter().map(cell))
            .collect()
    };
    let mut rows = vec![
        row("plane near", &|plane| schema.spell(&plane.class)),
        row("against", &|plane| {
            plane
                .against
                .as_ref()
                .map_or("the rest".into(), |c| schema.spell(c))
        }),
    ];
    for (i, name) in names.iter().enumerate() {
        rows.push(row(name, &|plane| format!("{:.5e}", plane.w[i])));
    }
    rows.push(row("bias", &|plane| format!("{:.5e}", plane.b)));
    [String::new()].into_iter().chain(aligned(&rows)).collect()
}
