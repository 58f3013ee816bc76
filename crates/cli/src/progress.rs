//! A progress bar on standard error, shown only on a terminal and only for long work.

use std::ops::ControlFlow;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use tabular::Table;
use twinsvm::Progress;

use crate::terminal::printable;

/// Quicker work ends before the bar would appear.
const PATIENCE: Duration = Duration::from_millis(300);

#[derive(Clone)]
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{prefix}{msg} {wide_bar} {percent:>3}% {elapsed}");
        let style = style.expect("the template is valid");
        Self(
            ProgressBar::new(0)
                .with_style(style)
                .with_finish(ProgressFinish::AndClear),
        )
    }

    pub fn show(&self, stage: &str, done: u64, total: u64) {
        if !self.0.is_hidden() && self.0.elapsed() > PATIENCE {
            self.0.update(|state| {
                state.set_len(total);
                state.set_pos(done);
            });
            self.0.set_message(printable(stage));
        }
    }

    /// Names the larger task that the next stages are part of.
    pub fn within(&self, task: String) {
        self.0.set_prefix(task);
    }

    /// Follows the passes over a file.
    pub fn follow(&self, table: &mut Table) {
        let bar = self.clone();
        table.watch(move |done, size| match size {
            Some(size) => bar.show("reading", done, size),
            None => bar.show(&format!("read {} MB", done / 1_000_000), 0, 1),
        });
    }

    /// A callback for the library.
    pub fn callback(&self) -> impl Fn(Progress) -> ControlFlow<()> + Sync {
        |progress| {
            self.show(progress.stage, progress.done as u64, progress.total as u64);
            ControlFlow::Continue(())
        }
    }

    pub fn hide(&self) {
        self.0.set_draw_target(ProgressDrawTarget::hidden());
    }

    /// Makes room for a report.
    pub fn clear(&self) {
        self.0.finish_and_clear();
    }
}
