//! The keys that `dedup` has seen, and saving exactly those whose lines were written out.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{process, thread};

use anyhow::{Result, anyhow};
use coucal::{AnyFilter, FilterMut, Prehashed};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::lock::Lock;
use crate::{filter, report};

/// How often the background thread looks for a signal.
const SIGNAL_POLL: Duration = Duration::from_millis(20);

/// How long a save waits for a write under way. A reader that has stalled must not hold it up.
const WRITE_GRACE: Duration = Duration::from_millis(200);

struct State {
    filter: AnyFilter,
    /// Keys that are in the filter, but whose lines are not written out yet.
    unwritten: Vec<Prehashed>,
    has_unsaved_keys: bool,
    file: Option<Lock>,
}

impl State {
    fn save(&mut self) -> Result<()> {
        let Some(file) = self.file.as_ref().filter(|_| self.has_unsaved_keys) else { return Ok(()) };
        self.filter.remove_many(&self.unwritten);
        let saved = file.write(&self.filter);
        self.has_unsaved_keys = saved.is_err();
        self.filter.insert_many(&self.unwritten)?;
        saved
    }

    /// Saves for the last time, and gives up the lock.
    fn close(&mut self) -> Result<()> {
        let saved = self.save();
        self.file = None;
        saved
    }
}

pub struct Seen {
    state: Mutex<State>,
    written: Condvar,
}

impl Seen {
    pub fn new(filter: AnyFilter, file: Option<Lock>) -> Self {
        let state = State { filter, unwritten: Vec::new(), has_unsaved_keys: false, file };
        Self { state: Mutex::new(state), written: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no thread panics with the state")
    }

    /// Stores the keys that are new, and marks them in `is_new`. After an error, that covers only the first keys.
    pub fn admit(&self, keys: &[Prehashed], is_new: &mut Vec<bool>) -> Result<()> {
        let state = &mut *self.state();
        is_new.resize(keys.len(), false);
        let outcome = state.filter.insert_unique_many(keys, is_new);
        is_new.truncate(outcome.err().map_or(keys.len(), |error| error.inserted));
        if state.file.is_some() {
            state.unwritten.extend(keys.iter().zip(is_new).filter(|(_, is_new)| **is_new).map(|(&key, _)| key));
        }
        outcome.map_err(|error| anyhow!("the filter cannot grow further: {}", filter::growth_problem(error.cause)))
    }

    /// Says that the lines of the keys last admitted have left the process.
    pub fn confirm_written(&self) {
        let mut state = self.state();
        state.has_unsaved_keys |= !state.unwritten.is_empty();
        state.unwritten.clear();
        self.written.notify_all();
    }

    pub fn close(&self) -> Result<()> {
        self.state().close()
    }

    /// Saves on a timer. On SIGINT or SIGTERM it saves, and then lets the signal end the process.
    pub fn save_in_background(self: Arc<Self>, interval: Duration) -> Result<()> {
        let caught = Arc::new(AtomicUsize::new(0));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal as usize)?;
        }
        let mut last_save = Instant::now();
        thread::spawn(move || {
            loop {
                thread::sleep(SIGNAL_POLL);
                let signal = caught.load(Ordering::Relaxed) as i32;
                if signal == 0 && last_save.elapsed() < interval {
                    continue;
                }
                let waited =
                    self.written.wait_timeout_while(self.state(), WRITE_GRACE, |state| !state.unwritten.is_empty());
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
