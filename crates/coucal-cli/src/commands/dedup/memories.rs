//! The ways to remember keys: exactly, in a growing filter, or in an expiring one.
//!
//! Each can save just the keys whose lines were written out, while those of one block are still on their way.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use coucal::{AnyFilter, ExpiringFilter, Filter, FilterMut, Prehashed};

use crate::exact::{self, Digest, ExactSet};
use crate::lock::Lock;
use crate::{filter, report};

pub trait Memory: Send + 'static {
    type Key;

    /// Appends to `is_new` whether each key is new. After an error, that covers only the first keys.
    fn admit(&mut self, keys: &[Self::Key], times: &[i64], is_new: &mut Vec<bool>, limit: u64) -> Result<()>;

    /// Says that the lines last admitted have left the process.
    fn confirm_written(&mut self) -> Result<()>;

    fn save(&mut self, file: &Lock) -> Result<()>;
}

fn check_size(filter: &impl Filter, limit: u64) -> Result<()> {
    let (size, keys) = (filter.size_in_bytes() as u64, || report::keys(filter.len()));
    ensure!(size <= limit, "the memory limit of {} is reached, with {}", report::bytes(limit), keys());
    Ok(())
}

pub struct Exact {
    pub set: ExactSet,
    pub unwritten: Vec<(Digest, u64)>,
}

impl Memory for Exact {
    type Key = Digest;

    fn admit(&mut self, keys: &[Digest], times: &[i64], is_new: &mut Vec<bool>, limit: u64) -> Result<()> {
        let now = self.set.window.map_or(0, |_| exact::system_time());
        let outcome = self.set.admit(keys, times, now, is_new, limit);
        let new = (0..is_new.len()).filter(|&at| is_new[at]);
        self.unwritten.extend(new.map(|at| (keys[at], times.get(at).map_or(now, |&time| time as u64))));
        outcome
    }

    fn confirm_written(&mut self) -> Result<()> {
        self.unwritten.clear();
        Ok(())
    }

    fn save(&mut self, file: &Lock) -> Result<()> {
        let left_out = HashSet::from_iter(self.unwritten.iter().copied());
        file.write_with(&|file| self.set.write_to(file, &left_out))
    }
}

pub struct Growing {
    pub filter: AnyFilter,
    pub unwritten: Vec<Prehashed>,
}

impl Memory for Growing {
    type Key = Prehashed;

    fn admit(&mut self, keys: &[Prehashed], _times: &[i64], is_new: &mut Vec<bool>, limit: u64) -> Result<()> {
        check_size(&self.filter, limit)?;
        is_new.resize(keys.len(), false);
        let outcome = self.filter.insert_unique_many(keys, is_new);
        is_new.truncate(outcome.err().map_or(keys.len(), |error| error.inserted));
        self.unwritten.extend(keys.iter().zip(is_new).filter(|(_, is_new)| **is_new).map(|(&key, _)| key));
        outcome.map_err(|error| anyhow!("the filter cannot grow further: {}", filter::growth_problem(error.cause)))
    }

    fn confirm_written(&mut self) -> Result<()> {
        self.unwritten.clear();
        Ok(())
    }

    fn save(&mut self, file: &Lock) -> Result<()> {
        self.filter.remove_many(&self.unwritten)?;
        let saved = file.write(&self.filter);
        self.filter.insert_many(&self.unwritten)?;
        saved
    }
}

/// It cannot take a key back, so keys go in only when their lines are out.
pub struct Expiring {
    filter: ExpiringFilter,
    /// Keys, each with the time at which it was printed, if lines have times.
    unwritten: HashMap<Prehashed, Option<Duration>>,
    /// The last line, if its time was so far ahead that the clock waits for the next to confirm it.
    leap: Option<(Prehashed, Duration)>,
}

impl Expiring {
    pub fn new(filter: ExpiringFilter) -> Self {
        Self { filter, unwritten: HashMap::new(), leap: None }
    }

    fn is_new_at(&mut self, key: Prehashed, time: Duration) -> bool {
        let window = self.filter.window();
        if let Some((key, then)) = self.leap.take().filter(|&(_, then)| time + window > then) {
            self.filter.advance_to(then);
            self.unwritten.insert(key, Some(then));
        }
        if time >= self.filter.now() + window {
            self.leap = Some((key, time));
            return true;
        }
        self.filter.advance_to(time);
        let is_near = |printed: &Option<Duration>| printed.is_some_and(|printed| printed.abs_diff(time) < window);
        let is_too_late = time + window <= self.filter.now();
        let is_new = is_too_late || !self.unwritten.get(&key).is_some_and(is_near) && !self.filter.contains(key);
        if is_new && !is_too_late {
            self.unwritten.insert(key, Some(time));
        }
        is_new
    }
}

impl Memory for Expiring {
    type Key = Prehashed;

    fn admit(&mut self, keys: &[Prehashed], times: &[i64], is_new: &mut Vec<bool>, limit: u64) -> Result<()> {
        check_size(&self.filter, limit)?;
        if times.is_empty() {
            is_new.resize(keys.len(), false);
            self.filter.contains_many(keys, is_new);
            keys.iter()
                .zip(is_new)
                .for_each(|(&key, answer)| *answer = !*answer && self.unwritten.insert(key, None).is_none());
        } else {
            is_new.extend(
                keys.iter().zip(times).map(|(&key, &time)| self.is_new_at(key, Duration::from_nanos(time as u64))),
            );
        }
        Ok(())
    }

    fn confirm_written(&mut self) -> Result<()> {
        let (now, window) = (self.filter.now(), self.filter.window());
        for (key, printed) in self.unwritten.drain() {
            let lifetime = printed.map_or(window, |printed| (printed + window).saturating_sub(now));
            if !lifetime.is_zero() {
                self.filter.insert_for(key, lifetime.min(window))?;
            }
        }
        Ok(())
    }

    fn save(&mut self, file: &Lock) -> Result<()> {
        file.write_with(&|file| self.filter.write_to(file))
    }
}
