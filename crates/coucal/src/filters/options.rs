//! What every builder collects, and how a table is made from it.

use alloc::vec::Vec;
use core::fmt;

use crate::error::{BuildError, InsertError};
use crate::key::hashing::each_run;
use crate::key::reading::Run;
use crate::key::{DEFAULT_SEED, KeyForms, KeyHasher, KeyParser, KeyType, Labels, ListFlags, Stable, distinct, reading};
use crate::kinds::{Kind, Storage};
use crate::table::{CHUNK, Settings, Threads};

/// A builder's settings, without its hasher.
#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub(crate) settings: Settings,
    pub(crate) parser: KeyParser,
    pub(crate) threads: usize,
    has_own_hasher: bool,
}

impl Default for Options {
    fn default() -> Self {
        let parser = KeyParser { key_type: KeyType::Text, seed: DEFAULT_SEED };
        Self { settings: Settings::default(), parser, threads: 1, has_own_hasher: false }
    }
}

impl Options {
    /// A rate takes the place of a width of fingerprint.
    pub(crate) fn set_rate(&mut self, rate: f64) {
        (self.settings.false_positive_rate, self.settings.fingerprint_bits) = (Some(rate), None);
    }

    pub(crate) fn set_seed(&mut self, seed: u64) {
        (self.parser.seed, self.settings.has_other_seed) = (seed, seed != DEFAULT_SEED);
    }

    pub(crate) fn with_own_hasher(self) -> Self {
        Self { has_own_hasher: true, ..self }
    }

    /// Leaves out the seed, which may be secret.
    pub(crate) fn describe(&self, f: &mut fmt::DebugStruct<'_, '_>) -> fmt::Result {
        f.field("key_type", &self.parser.key_type).field("settings", &self.settings).finish_non_exhaustive()
    }

    fn labels(&self) -> Result<Labels, BuildError> {
        if self.has_own_hasher && self.parser.key_type != KeyType::Text {
            return Err(BuildError::KeyTypeWithHasher);
        }
        Ok(Labels::new(self.parser, KeyForms::NONE, ListFlags::default(), Vec::new()))
    }

    pub(crate) fn build<T: Storage>(&self) -> Result<(T, Labels), BuildError> {
        let labels = self.labels()?;
        Ok((T::from_plain(T::Plain::build(&self.settings)?)?, labels))
    }

    /// Refuses wrong settings before much time is spent on the keys.
    fn check<T: Storage>(&self) -> Result<(), BuildError> {
        T::Plain::estimate(&Settings { capacity: self.settings.capacity.or(Some(0)), ..self.settings }).map(drop)
    }

    pub(crate) fn build_from_iter<T: Storage, K>(
        &self,
        hasher: &impl KeyHasher<K>,
        keys: impl Iterator<Item = K>,
    ) -> Result<(T, Labels), BuildError> {
        let (labels, backend, mut hashes) = (self.labels()?, self.settings.backend()?, Vec::new());
        self.check::<T>()?;
        each_run::<K, _, InsertError>(&labels, hasher, keys, |start, run, forms| {
            labels.record(forms);
            // Doubling would reserve up to 16 bytes a key.
            if hashes.capacity() < start + CHUNK {
                hashes.try_reserve_exact(CHUNK + start / 16).map_err(|_| InsertError::OutOfMemory)?;
            }
            match run {
                Run::Batch(batch) => hashes.extend_from_slice(backend.hashes(&batch, 0, &mut [0; CHUNK])),
                Run::Irregular(key) => hashes.push(key.parsed?),
            }
            Ok(())
        })
        .map_err(|cause| refusal(cause, hashes.len()))?;
        let (given, threads) = (hashes.len(), Threads(self.threads).for_keys(hashes.len()));
        let hashes = distinct::sort_in_place(hashes, threads);
        Ok((self.filled(&hashes, threads)?, Labels { has_dropped_repeats: hashes.len() < given, ..labels }))
    }

    pub(crate) fn build_from<T: Storage, K: Sync>(
        &self,
        hasher: &(impl KeyHasher<K> + Sync),
        keys: &[K],
    ) -> Result<(T, Labels), BuildError> {
        let (labels, settings) = (self.labels()?, self.settings);
        if keys.len() > CHUNK {
            self.check::<T>()?;
        }

        let (seed, backend, threads) =
            (self.parser.seed, settings.backend()?, Threads(self.threads).for_keys(keys.len()));
        let parsed = reading::hashes_to_store(&labels, hasher, keys).map_err(|cause| refusal(cause, keys.len()))?;
        let hashes = match &parsed {
            Some(parsed) => distinct::sorted_hashes(&Stable, parsed, seed, backend, threads)?,
            None => distinct::sorted_hashes(hasher, keys, seed, backend, threads)?,
        };
        labels.record(reading::forms(hasher, keys));
        Ok((self.filled(&hashes, threads)?, Labels { has_dropped_repeats: hashes.len() < keys.len(), ..labels }))
    }

    /// A table that holds these hashes, which are distinct and in rising order.
    fn filled<T: Storage>(&self, hashes: &[u64], threads: Threads) -> Result<T, BuildError> {
        let capacity = self.settings.capacity.unwrap_or(hashes.len());
        let is_fixed = !T::Plain::KIND.can_grow() && !T::Plain::KIND.expires();
        if hashes.len() > capacity && is_fixed {
            return Err(BuildError::TooManyKeys { keys: hashes.len() as u64, capacity: capacity as u64 });
        }
        let mut table = T::Plain::build(&Settings { capacity: Some(capacity), ..self.settings })?;
        table.fill(hashes, threads).map_err(|cause| match cause {
            InsertError::Full if is_fixed => BuildError::KeysCollide,
            cause => refusal(cause, hashes.len()),
        })?;
        Ok(T::from_plain(table)?)
    }
}

fn refusal(cause: InsertError, keys: usize) -> BuildError {
    match cause {
        InsertError::OutOfMemory => BuildError::OutOfMemory { bytes: 8 * keys as u64 },
        cause => BuildError::Refused(cause),
    }
}
