//! The keys that `dedup` has seen, and when they are saved.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{process, thread};

use anyhow::Result;

use super::memories::Memory;
use super::signals;
use crate::lock::Lock;
use crate::{output, report};

/// How often the background thread looks for a signal.
const SIGNAL_POLL: Duration = Duration::from_millis(20);

/// How long a save waits for a write under way. A reader that has stalled must not hold it up.
const WRITE_GRACE: Duration = Duration::from_millis(200);

struct State<M> {
    memory: M,
    is_writing: bool,
    has_unsaved_keys: bool,
    file: Option<Lock>,
}

impl<M: Memory> State<M> {
    fn save(&mut self) -> Result<()> {
        let Some(file) = self.file.as_ref().filter(|_| self.has_unsaved_keys) else { return Ok(()) };
        // After a power failure, the state must not know of lines that the output lacks.
        output::sync()?;
        self.memory.save(file).map(|()| self.has_unsaved_keys = false)
    }

    /// Saves for the last time, and gives up the lock.
    fn close(&mut self) -> Result<()> {
        let saved = self.save();
        self.file = None;
        saved
    }
}

pub struct Seen<M> {
    state: Mutex<State<M>>,
    written: Condvar,
}

impl<M: Memory> Seen<M> {
    pub fn new(memory: M, file: Option<Lock>) -> Self {
        let state = State { memory, is_writing: false, has_unsaved_keys: false, file };
        Self { state: Mutex::new(state), written: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State<M>> {
        self.state.lock().expect("no thread panics with the state")
    }

    /// Sets which keys are new. After an error, that covers only the first keys.
    pub fn admit(&self, keys: &[M::Key], times: &[i64], is_new: &mut Vec<bool>, limit: u64) -> Result<()> {
        let mut state = self.state();
        is_new.clear();
        let outcome = state.memory.admit(keys, times, is_new, limit);
        state.is_writing = is_new.contains(&true);
        outcome
    }

    /// Says that the lines of the keys last admitted have left the process.
    pub fn confirm_written(&self) -> Result<()> {
        let state = &mut *self.state();
        state.has_unsaved_keys |= std::mem::take(&mut state.is_writing);
        self.written.notify_all();
        state.memory.confirm_written()
    }

    pub fn close(&self) -> Result<()> {
        self.state().close()
    }

    /// Saves on a timer. On a signal it saves, and then lets the signal end the process.
    pub fn save_in_background(self: Arc<Self>, interval: Duration) -> Result<()> {
        let (caught, mut last_save) = (signals::catch()?, Instant::now());
        thread::spawn(move || {
            loop {
                thread::sleep(SIGNAL_POLL);
                let signal = caught.load(Ordering::Relaxed) as i32;
                if signal == 0 && last_save.elapsed() < interval {
                    continue;
                }
                let waited = self.written.wait_timeout_while(self.state(), WRITE_GRACE, |state| state.is_writing);
                let (mut state, _) = waited.expect("no thread panics with the state");
                let saved = if signal == 0 { state.save() } else { state.close() };
                if let Err(error) = &saved {
                    report::note(format_args!("coucal: {error:#}"));
                }
                if signal != 0 {
                    let _ = saved.map(|()| signal_hook::low_level::emulate_default_handler(signal));
                    process::exit(2);
                }
                last_save = Instant::now();
            }
        });
        Ok(())
    }
}
