//! The options that several commands share.

use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use twinsvm::schema::Schema;
use twinsvm::{
    Kernel, Label, Landmarks, Method, Metric, Model, Multiclass, Params, Rule, Scale, Search,
};

pub use crate::columns::{ColumnOptions, HeaderOption};
use crate::decision::{Costs, check_probabilities};

/// Parses one of a library enum's spellings, and lists them in the help.
pub fn one_of<T>(
    all: &[T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> + use<T>
where
    T: FromStr<Err = twinsvm::Error> + Copy + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.iter().map(|&choice| name(choice)))
        .try_map(|text| text.parse::<T>())
}

#[derive(Args)]
#[command(next_help_heading = "The model", allow_negative_numbers = true)]
pub struct ModelOptions {
    /// The twin SVM [default: ilstsvm]
    #[arg(long, value_parser = one_of(Method::ALL, Method::name))]
    method: Option<Method>,
    /// The kernel; auto is learned from the data [default: auto, or rbf with --gamma]
    #[arg(long, value_parser = one_of(Kernel::ALL, Kernel::name))]
    kernel: Option<Kernel>,
    /// The gamma of rbf or poly [default: tuned]
    #[arg(long, value_name = "G")]
    gamma: Option<f64>,
    /// The polynomial kernel's degree [default: 3]
    #[arg(long, value_name = "N")]
    degree: Option<u32>,
    /// The polynomial kernel's constant term [default: 1]
    #[arg(long, value_name = "X")]
    coef0: Option<f64>,
    /// The most landmarks that a kernel has [default: 1000]
    #[arg(long, value_name = "N|all")]
    landmarks: Option<Landmarks>,
    /// Sets c1 and c2 [default: tuned]
    #[arg(long)]
    c: Option<f64>,
    /// Sets c3 and c4; with the kernel auto, a multiple of the learned ridge
    /// [default: tuned for ilstsvm and smi-ilstsvm, else 0]
    #[arg(long, value_name = "R")]
    ridge: Option<f64>,
    /// How hard the first plane pushes the other class away
    #[arg(long)]
    c1: Option<f64>,
    /// How hard the second plane pushes the other class away
    #[arg(long)]
    c2: Option<f64>,
    /// The first plane's ridge
    #[arg(long)]
    c3: Option<f64>,
    /// The second plane's ridge
    #[arg(long)]
    c4: Option<f64>,
    /// How nearness to a plane is measured [default: tuned; residual if nothing else is]
    #[arg(long, value_parser = one_of(Rule::ALL, Rule::name))]
    rule: Option<Rule>,
    /// How the columns are scaled [default: standard; tfidf or unit for text]
    #[arg(long, value_parser = one_of(Scale::ALL, Scale::name))]
    scale: Option<Scale>,
    /// Give every class the same total weight [default: no]
    #[arg(long, value_name = "yes|no", hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    balanced: Option<bool>,
    /// How more than two classes are told apart [default: pairs; rest for text]
    #[arg(long, value_parser = one_of(Multiclass::ALL, Multiclass::name))]
    multiclass: Option<Multiclass>,
    /// Keep five bytes a row, so that forget refuses a row that was never learned [default: yes]
    #[arg(long, value_name = "yes|no", hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    ledger: Option<bool>,
    /// Fixes samples, folds and landmarks [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl ModelOptions {
    /// `params`, with whatever was given in place of its own.
    pub fn over(&self, mut params: Params) -> Result<Params> {
        macro_rules! given {
            ($($field:ident $(or $both:ident)?),*) => {$(
                if let Some(value) = self.$field$(.or(self.$both))? {
                    params = params.$field(value);
                }
            )*};
        }
        given!(method, kernel, gamma, degree, coef0, landmarks, c1 or c, c2 or c, c3 or ridge,
            c4 or ridge, rule, scale, balanced, multiclass, ledger, seed);
        params.check()?;
        Ok(params)
    }

    /// The parameters of a shard. Those that shape the feature map cannot change.
    pub fn like(&self, pattern: &Model) -> Result<Params> {
        fn fixed<T: PartialEq + Display>(
            name: &str,
            given: Option<T>,
            held: Option<T>,
        ) -> Result<()> {
            if let (Some(given), Some(held)) = (given, held) {
                ensure!(
                    given == held,
                    "--{name} {given} differs from the --like model's {held}"
                );
            }
            Ok(())
        }
        let (model, kept) = (
            pattern.params(),
            Landmarks::Count(pattern.feature_map().dim()),
        );
        fixed("kernel", self.kernel, model.kernel)?;
        fixed("gamma", self.gamma, model.gamma)?;
        fixed("degree", self.degree, Some(model.degree))?;
        fixed("coef0", self.coef0, Some(model.coef0))?;
        fixed(
            "landmarks",
            self.landmarks.filter(|&given| given != kept),
            Some(model.landmarks),
        )?;
        fixed("scale", self.scale, Some(model.scale))?;
        let mut base = model.clone();
        base.window = None;
        if self
            .method
            .is_some_and(|method| method.has_ridge() != model.method.has_ridge())
        {
            (base.c3, base.c4) = (None, None);
        }
        self.over(base)
    }
}

#[derive(Args)]
#[command(next_help_heading = "What to aim at")]
pub struct GoalOptions {
    /// What tuning aims at; f1 and balanced-accuracy also move the decision
    /// [default: accuracy, or balanced-accuracy with balanced weights]
    #[arg(long, value_parser = one_of(Metric::ALL, Metric::name))]
    metric: Option<Metric>,
    #[command(flatten)]
    costs: Costs,
    /// Calibrate probabilities although nothing is left to tune; a tuned model always has them
    #[arg(long, alias = "probabilities")]
    probability: bool,
}

impl GoalOptions {
    /// The search for whatever `params` leaves open.
    pub fn search(&self, params: &Params, classes: &[Label], schema: &Schema) -> Result<Search> {
        // A metric may move the decision, which takes a calibration even if nothing is tuned.
        let search = Search::new(params.clone())
            .costs(self.costs.among(classes, schema)?)
            .probability(self.probability || self.metric.is_some());
        Ok(self.metric.into_iter().fold(search, Search::metric))
    }

    /// Applies what needs no search to a shard, which has its pattern's calibration or none.
    pub fn apply(&self, shard: &mut Model, schema: &Schema) -> Result<()> {
        if self.probability {
            check_probabilities(shard, "--like with --probability")?;
        }
        self.costs.apply(shard, schema)
    }
}
