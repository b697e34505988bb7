//! The keys that `dedup` has seen, and when they are saved.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{process, thread};

use anyhow::{Context, Result};

use super::memory::Memory;
use super::rerun::Rerun;
use super::signals;
use crate::exact::{Digest, NO_KEY};
use crate::input::Block;
use crate::lock::Lock;
use crate::{output, report};

/// How often the background thread looks for a signal.
const SIGNAL_POLL: Duration = Duration::from_millis(20);

/// How long a save waits for a write under way. A reader that has stalled must not hold it up.
const WRITE_GRACE: Duration = Duration::from_millis(200);

struct State {
    memory: Memory,
    /// Only lines that have times can be known again.
    rerun: Option<Rerun>,
    lines_with_no_key: usize,
    is_writing: bool,
    has_changed: bool,
    file: Option<Lock>,
}

impl State {
    fn save(&mut self) -> Result<()> {
        let Some(file) = self.file.as_ref().filter(|_| self.has_changed) else { return Ok(()) };
        // After a power failure, the state must not know of lines that the output lacks.
        output::sync()?;
        self.memory.save(file).map(|()| self.has_changed = false)
    }

    /// Saves for the last time, gives up the lock, and counts the lines that may have been repeats.
    fn close(&mut self) -> Result<()> {
        report::lines("printed", self.lines_with_no_key, "with no valid key or time");
        report::lines("printed", self.memory.set.late_lines, "that came over a window late, perhaps as repeats");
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
    pub fn new(memory: Memory, file: Option<Lock>) -> Self {
        let window = memory.set.window.filter(|window| window.has_time_field && file.is_some());
        let rerun = window.map(|window| Rerun::new(memory.set.trail, memory.now(), window.nanoseconds));
        let state = State { memory, rerun, lines_with_no_key: 0, is_writing: false, has_changed: false, file };
        Self { state: Mutex::new(state), written: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no thread panics with the state")
    }

    /// Sets which keys are new. After an error, that covers only the first keys.
    pub fn admit(&self, block: &mut Block<'_, Digest>, is_new: &mut Vec<bool>) -> Result<()> {
        let State { memory, rerun, is_writing, .. } = &mut *self.state();
        is_new.clear();
        if let Some(rerun) = rerun {
            rerun.mark(&block.records, &mut block.hashes, &block.times, &mut memory.set.trail)?;
        }
        let outcome = memory.admit(&block.hashes, &block.times, is_new);
        *is_writing = is_new.contains(&true);
        outcome.context("stopped early; --memory-limit allows more keys, and --window or --fpr needs less memory")
    }

    /// Says that the first `count` lines of the block have been dropped, or have left the process.
    pub fn confirm_written(&self, block: &Block<'_, Digest>, count: usize) -> Result<()> {
        let state = &mut *self.state();
        state.has_changed |= std::mem::take(&mut state.is_writing) || state.rerun.is_some();
        state.lines_with_no_key += block.hashes[..count].iter().filter(|&&key| key == NO_KEY).count();
        state.rerun.iter_mut().for_each(|rerun| rerun.follow(&block.records[..count], &mut state.memory.set.trail));
        self.written.notify_all();
        state.memory.confirm_written()
    }

    /// Ends a run, which has read all of its input unless `outcome` is an error.
    pub fn close(&self, outcome: Result<()>) -> Result<()> {
        let state = &mut *self.state();
        let finish = |rerun: &mut Rerun| rerun.finish(&mut state.memory.set.trail);
        let outcome = outcome.and_then(|()| state.rerun.as_mut().map_or(Ok(()), finish));
        state.close().and(outcome)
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
                match saved {
                    _ if signal == 0 => {}
                    Err(_) => process::exit(2),
                    // The first process of a container cannot be ended by a signal. A shell would report this status.
                    Ok(()) if process::id() == 1 => process::exit(128 + signal),
                    Ok(()) => drop(signal_hook::low_level::emulate_default_handler(signal)),
                }
                last_save = Instant::now();
            }
        });
        Ok(())
    }
}
