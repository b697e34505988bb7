//! Running independent tasks on a few threads.

/// How many threads may work at once, the caller's included. Without `std` only the caller's does.
#[derive(Clone, Copy, Debug)]
pub struct Threads(pub(crate) usize);

/// Below this many keys for each thread, starting threads takes longer than the work that they save.
const LEAST_KEYS_EACH: usize = 100_000;

impl Threads {
    pub(crate) fn for_keys(self, keys: usize) -> Self {
        Self(self.0.min(keys / LEAST_KEYS_EACH).max(1))
    }

    /// Runs `work` on each task, in no fixed order.
    pub(crate) fn each<T>(self, tasks: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
        self.each_by_call(tasks, &work);
    }

    /// If `work` could be inlined, it would be compiled twice: for one thread and for several.
    #[inline(never)]
    fn each_by_call<T>(self, tasks: impl Iterator<Item = T> + Send, work: &(dyn Fn(T) + Sync)) {
        #[cfg(feature = "std")]
        if self.0 > 1 {
            let tasks = std::sync::Mutex::new(tasks);
            return self.on_each_thread(&|| core::iter::from_fn(|| tasks.lock().ok()?.next()).for_each(work));
        }
        tasks.for_each(work);
    }

    /// It is not generic, since the code that starts a thread is large.
    #[cfg(feature = "std")]
    fn on_each_thread(self, drain: &(dyn Fn() + Sync)) {
        std::thread::scope(|scope| {
            // If a thread cannot be started, the others do its share.
            (1..self.0).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, drain)));
            drain();
        });
    }
}
