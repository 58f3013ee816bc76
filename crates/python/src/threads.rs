//! Where work runs: without the GIL, on pools that survive a fork, and within reach of Ctrl-C.

use std::cell::Cell;
use std::num::NonZero;
use std::ops::{ControlFlow, Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::RwLockExt;
use pyo3::types::IntoPyDict;
use rayon::{ThreadPool, ThreadPoolBuilder};
use twinsvm::Dataset;

use crate::convert::{Batch, core_error, value_error};

/// How often long work looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(50);
/// Multiplications that take no longer than waking a pool's threads and being woken in turn.
const SMALL_WORK: usize = 1 << 20;

/// Pools by process and size. A forked child inherits its parent's pools without their threads,
/// so rayon's global pool would hang there. Only a holder of the GIL takes this lock, so it is
/// never held across a fork.
static POOLS: Mutex<Vec<(u32, Option<isize>, &ThreadPool)>> = Mutex::new(Vec::new());

/// Makes the importing thread a pool of one, in which small calls run where they are made. rayon
/// never frees such a pool, so other threads, which come and go, do not get one.
pub fn adopt_current_thread() -> PyResult<()> {
    if rayon::current_thread_index().is_none() {
        let pool = ThreadPoolBuilder::new()
            .num_threads(1)
            .use_current_thread()
            .build();
        std::mem::forget(pool.map_err(value_error)?);
    }
    Ok(())
}

fn pool(_gil: Python, jobs: Option<isize>) -> PyResult<&'static ThreadPool> {
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    if let Some((.., pool)) = pools
        .iter()
        .find(|pool| (pool.0, pool.1) == (process, jobs))
    {
        return Ok(pool);
    }
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let threads = match jobs {
        // joblib and Dask set this in their workers, so that they do not crowd each other.
        None => std::env::var("OMP_NUM_THREADS")
            .ok()
            .and_then(|n| n.parse().ok())
            .unwrap_or(cores),
        Some(jobs @ 1..) => jobs.unsigned_abs(),
        Some(jobs) => (cores + 1).saturating_sub(jobs.unsigned_abs()),
    };
    let pool = ThreadPoolBuilder::new()
        .num_threads(threads.clamp(1, cores))
        .build();
    let pool = Box::leak(Box::new(pool.map_err(value_error)?));
    pools.push((process, jobs, pool));
    Ok(pool)
}

/// Tells work on a pool that Ctrl-C was pressed.
#[derive(Default)]
pub struct Interrupt(AtomicBool);

impl Interrupt {
    pub fn check(&self) -> ControlFlow<()> {
        match self.0.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }
}

/// Runs `task`, of about `work` multiplications, on `jobs` threads as scikit-learn counts them.
pub fn run<T: Send>(
    py: Python,
    jobs: Option<isize>,
    work: usize,
    task: impl FnOnce(&Interrupt) -> twinsvm::Result<T> + Send,
) -> PyResult<T> {
    if jobs == Some(0) {
        return Err(PyValueError::new_err("n_jobs must not be 0"));
    }
    let interrupt = &Interrupt::default();
    if work < SMALL_WORK && rayon::current_thread_index().is_some() {
        return py.detach(|| task(interrupt)).map_err(core_error);
    }
    let pool = pool(py, jobs)?;
    let mut signals = Signals::new();
    let outcome = py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(task(interrupt))));
            loop {
                match receiver.recv_timeout(POLL) {
                    Err(RecvTimeoutError::Timeout) => {
                        interrupt
                            .0
                            .store(signals.poll().is_break(), Ordering::Relaxed);
                    }
                    outcome => break outcome,
                }
            }
        })
    });
    signals.finish()?;
    outcome.map_err(value_error)?.map_err(core_error)
}

impl Batch<'_> {
    /// Runs `task` on the rows as [`run`] does, where each takes about `row_work`.
    pub fn run<T: Send>(
        &self,
        jobs: Option<isize>,
        row_work: usize,
        task: impl FnOnce(&Dataset) -> twinsvm::Result<T> + Send,
    ) -> PyResult<T> {
        let (dataset, work) = (self.borrow()?, self.shape().0.saturating_mul(row_work));
        run(self.py(), jobs, work, |interrupt| {
            task(&dataset()?.with_progress(&|_| interrupt.check()))
        })
    }
}

/// Shared by every holder of a [`Shared`] value, and taken whole across a fork. Otherwise a child
/// could inherit a half-made update, under a lock that none of its threads will release.
static FORK_GATE: RwLock<()> = RwLock::new(());

thread_local! {
    static CLOSED_GATE: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
}

#[pyfunction]
fn close_gate(py: Python) {
    CLOSED_GATE.set(FORK_GATE.write_py_attached(py).ok());
}

#[pyfunction]
fn open_gate() {
    CLOSED_GATE.take();
}

/// Makes `os.fork` wait until no other thread is using a [`Shared`] value.
pub fn guard_forks(py: Python) -> PyResult<()> {
    if let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? {
        let hooks = [
            ("before", wrap_pyfunction!(close_gate, py)?),
            ("after_in_parent", wrap_pyfunction!(open_gate, py)?),
            ("after_in_child", wrap_pyfunction!(open_gate, py)?),
        ];
        register.call((), Some(&hooks.into_py_dict(py)?))?;
    }
    Ok(())
}

/// A value that threads read while another changes it. A thread holds one at a time.
pub struct Shared<T>(RwLock<T>);

/// A lock on a [`Shared`] value, which also holds back a fork.
pub struct Held<G> {
    guard: G,
    _gate: Option<RwLockReadGuard<'static, ()>>,
}

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(RwLock::new(value))
    }

    pub fn read(&self, py: Python) -> Held<RwLockReadGuard<'_, T>> {
        Held::new(py, || self.0.read_py_attached(py))
    }

    pub fn write(&self, py: Python) -> Held<RwLockWriteGuard<'_, T>> {
        Held::new(py, || self.0.write_py_attached(py))
    }
}

impl<G> Held<G> {
    fn new(py: Python, lock: impl FnOnce() -> Result<G, PoisonError<G>>) -> Self {
        let _gate = FORK_GATE.read_py_attached(py).ok();
        let guard = lock().unwrap_or_else(PoisonError::into_inner);
        Self { guard, _gate }
    }
}

impl<G: Deref> Deref for Held<G> {
    type Target = G::Target;

    fn deref(&self) -> &G::Target {
        &self.guard
    }
}

impl<G: DerefMut> DerefMut for Held<G> {
    fn deref_mut(&mut self) -> &mut G::Target {
        &mut self.guard
    }
}

/// Runs Python's signal handlers now and then, from a calling thread that has released the GIL.
struct Signals {
    polled: Instant,
    raised: PyResult<()>,
}

impl Signals {
    fn new() -> Self {
        Self {
            polled: Instant::now(),
            raised: Ok(()),
        }
    }

    fn poll(&mut self) -> ControlFlow<()> {
        if self.raised.is_ok() && self.polled.elapsed() >= POLL {
            self.raised = Python::attach(|py| py.check_signals());
            self.polled = Instant::now();
        }
        match self.raised {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    }

    /// What a handler raised, such as `KeyboardInterrupt`.
    fn finish(self) -> PyResult<()> {
        self.raised
    }
}
