//! What `dedup` remembers: an exact set, and with `--fpr` a filter.
//!
//! A growing filter takes every key. An expiring filter cannot take a key back, and its clock cannot go back. So keys
//! wait in the exact set until their lines are out and their times are borne out by later ones. Beside a filter, the set
//! is saved as the file's note.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use coucal::{AnyFilter, ExpiringFilter, Filter, FilterMut, Prehashed};

use crate::exact::{self, ALWAYS_KEPT, Digest, Entry, ExactSet, NO_KEY};
use crate::lock::Lock;
use crate::{filter, store};

/// A note has 65,535 bytes, and an entry takes 24.
const MOST_IN_A_NOTE: usize = 2400;

/// Beside a filter the set may take this much, however low the limit. That is enough for the lines of one read.
const LEAST_LIMIT: u64 = 4 << 20;

pub struct Memory {
    pub set: ExactSet,
    pub filter: Option<AnyFilter>,
    /// The entries of the lines that are on their way out, which a save leaves out.
    pub unwritten: Vec<Entry>,
    pub limit: u64,
}

/// The set in a filter's note, if `dedup` saved one there.
pub fn noted_set(filter: &mut AnyFilter) -> Result<Option<ExactSet>> {
    let note = filter.note_mut();
    note.starts_with(&exact::MAGIC).then(|| ExactSet::read_from(&note[..], note.len() as u64)).transpose()
}

/// Opens any filter. One in which `dedup` keeps keys for two windows answers for the last, and comes with that window.
pub fn load_to_read(path: &Path, keys: Option<&Path>) -> Result<(AnyFilter, Option<Duration>)> {
    let mut filter = store::load(path, keys)?;
    let set = noted_set(&mut filter)?.filter(|set| set.window.is_some_and(|window| window.has_time_field));
    let (Some(set), AnyFilter::Expiring(expiring)) = (set, &mut filter) else { return Ok((filter, None)) };
    let mut copy = catch_up(expiring, &set, set.latest_time(1, set.now()));
    set.table.entries().for_each(move |entry| _ = copy(entry));
    let window = Duration::from_nanos(set.reach());
    expiring.advance_to(expiring.now() + expiring.window().saturating_sub(window))?;
    Ok((filter, Some(window)))
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos() as u64
}

/// Moves the filter's clock to `until`, and gives a function that copies an entry from up to then into the filter.
fn catch_up<'a>(filter: &'a mut ExpiringFilter, set: &ExactSet, until: u64) -> impl FnMut(Entry) -> bool + use<'a> {
    let lifetime = nanoseconds(filter.window());
    // Wrong times have taken the filter far ahead, and the right ones have gone on for long enough to outnumber them.
    if nanoseconds(filter.now()).saturating_sub(set.now()) > lifetime && set.table.len() > filter.len() {
        filter.restart();
    }
    filter.advance_to(Duration::from_nanos(until)).expect("64 bits are within its range");
    let now = nanoseconds(filter.now());
    move |(key, time)| {
        let left = now.checked_sub(time).and_then(|age| lifetime.checked_sub(age)).filter(|_| time <= until);
        left.is_some_and(|left| filter.insert_for(Prehashed(key[1]), Duration::from_nanos(left)).is_ok())
    }
}

impl Memory {
    pub fn now(&self) -> u64 {
        if let Some(AnyFilter::Expiring(filter)) = &self.filter { nanoseconds(filter.now()) } else { self.set.now() }
    }

    /// Appends to `is_new` whether each key is new. After an error, that covers only the first keys.
    pub fn admit(&mut self, keys: &[Digest], times: &[u64], is_new: &mut Vec<bool>) -> Result<()> {
        let (now, set, limit) = (self.now(), &mut self.set, self.limit);
        if let Some(filter) = &self.filter {
            exact::check_limit(filter.size_in_bytes() as u64 <= limit, limit, filter.len())?;
        }
        let outcome = match &mut self.filter {
            None => set.admit((keys, times, now), is_new, limit, |_, _| false),
            Some(AnyFilter::Expiring(filter)) => {
                if !times.is_empty() && set.table.is_full(keys.len()) {
                    let mut copy = catch_up(filter, set, set.latest_time(ALWAYS_KEPT, set.now()));
                    set.table.retain(|entry| !copy(entry));
                }
                let found = Vec::from_iter(filter.contains_iter(keys.iter().map(|key| Prehashed(key[1]))));
                let (window, lifetime, clock) = (set.reach(), nanoseconds(filter.window()), nanoseconds(filter.now()));
                // A key was printed after some time if it is still there a lifetime later. None is later than the clock.
                let is_near = |at: usize, time: u64| {
                    let (start, end) = ((time + lifetime).saturating_sub(window), time.saturating_add(window));
                    let holds_at = |time| filter.holds_at(keys[at][1], time);
                    found[at] && (start <= clock || holds_at(start)) && (end > clock || !holds_at(end + lifetime))
                };
                set.admit((keys, times, now), is_new, LEAST_LIMIT.max(limit), is_near)
            }
            Some(growing) => {
                let hashes = Vec::from_iter(keys.iter().filter(|key| key[0] != 0).map(|key| Prehashed(key[1])));
                let mut stored = vec![false; hashes.len()];
                let outcome = growing.insert_unique_many(&hashes, &mut stored);
                let mut stored = stored.into_iter().take(outcome.err().map_or(hashes.len(), |error| error.inserted));
                is_new.extend(keys.iter().map_while(|&key| if key == NO_KEY { Some(true) } else { stored.next() }));
                outcome.map_err(|error| filter::cannot_grow(error.cause))
            }
        };
        let new = (0..is_new.len()).filter(|&at| is_new[at] && keys[at] != NO_KEY);
        self.unwritten.extend(new.map(|at| (keys[at], times.get(at).copied().unwrap_or(now))));
        outcome
    }

    /// Says that the lines last admitted have left the process. The system's time needs no later lines to bear it out.
    pub fn confirm_written(&mut self) -> Result<()> {
        let has_time_field = self.set.window.is_some_and(|window| window.has_time_field);
        if let Some(AnyFilter::Expiring(filter)) = self.filter.as_mut().filter(|_| !has_time_field) {
            filter.insert_iter(self.unwritten.iter().map(|(key, _)| Prehashed(key[1])))?;
            self.set.table.clear();
        }
        self.unwritten.clear();
        Ok(())
    }

    pub fn save(&mut self, file: &Lock) -> Result<()> {
        let (set, left_out) = (&self.set, HashSet::<_>::from_iter(self.unwritten.iter().copied()));
        let written = set.table.entries().filter(|entry| left_out.is_empty() || !left_out.contains(entry));
        let Some(filter) = &mut self.filter else {
            return file.write_with(&|file| set.write_to(file, written.clone()));
        };
        let mut entries = Vec::from_iter(written);
        if let (AnyFilter::Expiring(filter), false) = (&mut *filter, entries.is_empty()) {
            // The filter takes all that it can, for the programs that open the file. The note has the others first.
            entries.sort_unstable_by_key(|&(_, time)| u64::MAX - time);
            // A leap of time may be wrong, so it is followed only while the note has room for every key.
            let [settled, latest] = [ALWAYS_KEPT, 1].map(|rank| set.latest_time(rank, set.now()));
            let start = settled.max(nanoseconds(filter.now()));
            let is_small = filter.len().max(entries.len()) < ALWAYS_KEPT;
            let go_on = |until: u64, &(_, time): &Entry| {
                if time < until.saturating_add(set.reach()) { time.max(until) } else { until }
            };
            let until = if is_small { latest } else { entries.iter().rev().fold(start, go_on).min(latest) };
            let mut copy = catch_up(filter, set, until);
            let (copied, others): (Vec<Entry>, _) = entries.iter().partition(|&&entry| copy(entry));
            entries = [others, copied].concat();
        }
        if filter.note_mut().is_empty() || filter.note_mut().starts_with(&exact::MAGIC) {
            filter.note_mut().clear();
            set.write_to(filter.note_mut(), entries.iter().copied().take(MOST_IN_A_NOTE))?;
        }
        let stored = left_out.iter().filter(|_| filter.can_remove());
        let unwritten = Vec::from_iter(stored.map(|(key, _)| Prehashed(key[1])));
        unwritten.iter().try_for_each(|key| filter.remove(key).map(drop))?;
        let saved = file.write(filter);
        filter.insert_many(&unwritten)?;
        saved
    }
}
