//! The `twinsvm` program: arguments and messages around the library.

mod columns;
mod commands;
mod decision;
mod describe;
mod fit;
mod options;
mod progress;
mod scoring;
mod sheet;
mod splits;
mod store;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use commands::{compare, cv, eval, inspect, merge, plot, predict, stream, train, update};

/// Fast twin support vector machines that learn and forget rows exactly.
///
/// DATA is delimited text, LIBSVM, ARFF or KEEL, compressed or not; `-` is standard input.
#[derive(Parser)]
#[command(name = "twinsvm", version)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Fit a model to a file, tuning whatever is not given
    Train(train::Train),
    /// Print one label for each row
    Predict(predict::Predict),
    /// Score a model on a labelled file
    Eval(eval::Eval),
    /// Estimate what `train` would score on new rows, by nested cross-validation
    Cv(cv::Cv),
    /// Add the rows of a file to a model
    #[command(after_help = "Example:
  twinsvm update churn.model june.csv")]
    Update(update::Change),
    /// Remove rows that a model has learned
    #[command(after_help = "Example:
  twinsvm forget churn.model leaving.csv")]
    Forget(update::Change),
    /// Predict each row of a file or a live pipe, and then learn it
    Stream(stream::Stream),
    /// Join models that were trained with --like
    Merge(merge::Merge),
    /// Show what a model is and how it was trained
    Inspect(inspect::Inspect),
    /// Draw the rows, the planes and the decision regions
    Plot(plot::Plot),
    /// Compare the five methods on your files, by the paper's protocol
    Compare(compare::Compare),
}

fn main() -> ExitCode {
    let outcome = match Program::parse().command {
        Command::Train(command) => command.run(),
        Command::Predict(command) => command.run(),
        Command::Eval(command) => command.run(),
        Command::Cv(command) => command.run(),
        Command::Update(command) => command.run(twinsvm::Model::learn, "learned"),
        Command::Forget(command) => command.run(twinsvm::Model::forget, "forgot"),
        Command::Stream(command) => command.run(),
        Command::Merge(command) => command.run(),
        Command::Inspect(command) => command.run(),
        Command::Plot(command) => command.run(),
        Command::Compare(command) => command.run(),
    };
    match outcome {
        Err(error) if !error.is::<terminal::ReaderLeft>() => {
            terminal::tell("error", &format!("{error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
