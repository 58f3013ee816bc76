//! Times of single fits.

use std::time::Instant;

use rayon::ThreadPoolBuilder;

use crate::stats::median;

/// Quick work is repeated for this long, so that a cold cache does not decide its time.
const LEAST_SECONDS: f64 = 0.003;

/// Runs `work` with every use of rayon inside it kept to one thread.
pub(crate) fn on_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let pool = ThreadPoolBuilder::new().num_threads(1).build();
    pool.expect("the system can start a thread").install(work)
}

/// The result of `work` and its median time.
pub(crate) fn median_seconds<T, E>(mut work: impl FnMut() -> Result<T, E>) -> Result<(T, f64), E> {
    let (began, mut seconds) = (Instant::now(), Vec::new());
    loop {
        let start = Instant::now();
        let result = work()?;
        seconds.push(start.elapsed().as_secs_f64());
        if began.elapsed().as_secs_f64() >= LEAST_SECONDS {
            return Ok((result, median(&seconds)));
        }
    }
}
