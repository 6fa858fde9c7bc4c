//! Worker threads and locks that survive `fork`.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Reading this much takes about as long as waking a worker.
const BYTES_PER_THREAD: usize = 2 << 20;
const PAUSE: Duration = Duration::from_micros(100);

static CALLS: AtomicUsize = AtomicUsize::new(0);
static FORKS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The other cores are busy with this job's siblings, so waiting for their help would stall.
    static IN_A_JOB: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` on every job, in parallel if they read `bytes` between them and that is a lot.
pub fn for_each<T: Send>(jobs: &mut [T], bytes: usize, work: impl Fn(&mut T) + Sync) {
    let worth = jobs.len().min(bytes / BYTES_PER_THREAD);
    let Some(pool) = (worth > 1 && !IN_A_JOB.get()).then(workers).flatten() else {
        return jobs.iter_mut().for_each(work);
    };
    let queue = Mutex::new(jobs.iter_mut());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || {
        IN_A_JOB.set(true);
        std::iter::from_fn(next).for_each(&work);
        IN_A_JOB.set(false);
    };
    // The caller is one of the threads, so the work begins while the others wake.
    pool.in_place_scope(|scope| {
        for _ in 1..worth.min(pool.current_num_threads()) {
            scope.spawn(|_| drain());
        }
        drain();
    });
}

/// A child has none of its parent's threads, so it leaks that pool and builds its own.
fn workers() -> Option<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut current = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    if current.is_none_or(|(owner, _)| owner != process) {
        let pool = ThreadPoolBuilder::new().build().ok()?;
        *current = Some((process, Box::leak(Box::new(pool))));
    }
    current.map(|(_, pool)| pool)
}

/// Every lock is taken in here, so no child inherits one that is held, or half an append.
pub fn between_forks<T>(work: impl FnOnce() -> T) -> T {
    struct Call;
    impl Drop for Call {
        fn drop(&mut self) {
            CALLS.fetch_sub(1, SeqCst);
        }
    }
    loop {
        CALLS.fetch_add(1, SeqCst);
        let call = Call;
        if FORKS.load(SeqCst) == 0 {
            return work();
        }
        drop(call);
        std::thread::sleep(PAUSE);
    }
}

pub fn before_fork() {
    FORKS.fetch_add(1, SeqCst);
    while CALLS.load(SeqCst) > 0 {
        std::thread::sleep(PAUSE);
    }
}

pub fn after_fork_in_parent() {
    FORKS.fetch_sub(1, SeqCst);
}

pub fn after_fork_in_child() {
    FORKS.store(0, SeqCst);
    CALLS.store(0, SeqCst);
}
