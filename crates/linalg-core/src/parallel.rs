//! Threads for work that repays waking them. Results never depend on the thread count.

use std::ops::Range;

use rayon::prelude::*;

/// Multiply-adds that take about as long as waking a sleeping thread, with a margin.
const WORTH_THREADS: usize = 1 << 20;

/// `task(0), …, task(count - 1)`, where `cost` estimates the multiply-adds of all of them.
pub fn map<T: Send>(count: usize, cost: usize, task: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    if count < 2 || cost < WORTH_THREADS {
        (0..count).map(task).collect()
    } else {
        (0..count)
            .into_par_iter()
            .with_max_len(1)
            .map(task)
            .collect()
    }
}

/// Calls `task(index, part)` on each of some disjoint parts of an output.
pub fn each<T: Send>(parts: Vec<T>, cost: usize, task: impl Fn(usize, T) + Sync + Send) {
    let task = |(index, part)| task(index, part);
    if parts.len() < 2 || cost < WORTH_THREADS {
        parts.into_iter().enumerate().for_each(task);
    } else {
        let parts = parts.into_par_iter().enumerate();
        parts.with_max_len(1).for_each(task);
    }
}

/// Calls `task(index, chunk)` on each chunk of `out`, and returns the earliest error.
pub fn try_chunks<T: Send, E: Send>(
    out: &mut [T],
    chunk: usize,
    cost: usize,
    task: impl Fn(usize, &mut [T]) -> Result<(), E> + Sync + Send,
) -> Result<(), E> {
    let failure = |(index, chunk)| task(index, chunk).err();
    let first = if out.len() <= chunk || cost < WORTH_THREADS {
        out.chunks_mut(chunk).enumerate().find_map(failure)
    } else {
        out.par_chunks_mut(chunk)
            .enumerate()
            .find_map_first(failure)
    };
    first.map_or(Ok(()), Err)
}

/// Runs two tasks, side by side if their `cost` repays it.
pub fn join<A: Send, B: Send>(
    cost: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if cost < WORTH_THREADS {
        (first(), second())
    } else {
        rayon::join(first, second)
    }
}

/// Runs a non-empty range of tasks and combines them along a fixed binary tree.
pub fn reduce<T: Send>(
    tasks: Range<usize>,
    cost: usize,
    task: &(impl Fn(usize) -> T + Sync),
    combine: &(impl Fn(T, T) -> T + Sync),
) -> T {
    if tasks.len() <= 1 {
        return task(tasks.start);
    }
    let middle = tasks.start + tasks.len() / 2;
    let left = || reduce(tasks.start..middle, cost, task, combine);
    let right = || reduce(middle..tasks.end, cost, task, combine);
    let (left, right) = join(cost, left, right);
    combine(left, right)
}
