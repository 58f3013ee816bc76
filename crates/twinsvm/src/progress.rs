//! Telling the caller how far long work has come.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Error, Result};

/// How far one stage of the work has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// What is being done, such as `"solving planes"`.
    pub stage: &'static str,
    /// Steps finished.
    pub done: usize,
    /// Steps in all.
    pub total: usize,
}

/// Receives [`Progress`], from any thread, and may stop the work with `ControlFlow::Break`.
pub type ProgressFn<'a> = dyn Fn(Progress) -> ControlFlow<()> + Sync + 'a;

/// Counts the steps of one stage.
pub(crate) struct Meter<'a> {
    callback: Option<&'a ProgressFn<'a>>,
    stage: &'static str,
    done: AtomicUsize,
    total: usize,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(
        callback: Option<&'a ProgressFn<'a>>,
        stage: &'static str,
        total: usize,
    ) -> Self {
        Self {
            callback,
            stage,
            done: AtomicUsize::new(0),
            total,
        }
    }

    /// Lets inner work be cancelled while this stage stays the one on show.
    pub(crate) fn poll(&self) -> ControlFlow<()> {
        self.advance(0)
            .map_or(ControlFlow::Break(()), ControlFlow::Continue)
    }

    /// Notes `steps` more, to report with the next.
    pub(crate) fn count(&self, steps: usize) {
        self.done.fetch_add(steps, Ordering::Relaxed);
    }

    /// Reports `steps` more, which may be none, and gives the caller a chance to cancel.
    pub(crate) fn advance(&self, steps: usize) -> Result<()> {
        let Some(callback) = self.callback else {
            return Ok(());
        };
        let done = (self.done.fetch_add(steps, Ordering::Relaxed) + steps).min(self.total);
        match callback(Progress {
            stage: self.stage,
            done,
            total: self.total,
        }) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Cancelled),
        }
    }
}
