//! What a filter keeps beside its table.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::{KeyForms, KeyParser, KeyType, ListFlags};
use crate::error::{MergeError, check_same};

/// How a filter hashes keys, what it was given, and the caller's note.
pub struct Labels {
    pub(crate) parser: KeyParser,
    /// With no atomic in the filter itself, the compiler knows that a `&` filter does not change, and keeps its
    /// constants in registers over a loop of lookups.
    pub(crate) history: Box<History>,
    pub(crate) note: Vec<u8>,
    /// Whether a build from all the keys met some of them twice. A guard needs to know, and it is not saved.
    pub(crate) has_dropped_repeats: bool,
}

/// [`KeyForms`] and [`ListFlags`].
pub(crate) struct History {
    given: AtomicU8,
    flags: AtomicU8,
}

impl Labels {
    pub(crate) fn new(parser: KeyParser, given: KeyForms, flags: ListFlags, note: Vec<u8>) -> Self {
        let history = Box::new(History { given: given.0.into(), flags: flags.0.into() });
        Self { parser, history, note, has_dropped_repeats: false }
    }

    #[inline(always)]
    pub(crate) fn has_key_type(&self) -> bool {
        self.parser.key_type != KeyType::Text
    }

    #[inline(always)]
    pub(crate) fn given(&self) -> KeyForms {
        KeyForms(self.history.given.load(Relaxed))
    }

    /// Remembers the forms of keys that were inserted. A filter with a key type has no use for them.
    #[inline(always)]
    pub(crate) fn record(&self, forms: KeyForms) {
        if self.given() | forms != self.given() && !self.has_key_type() {
            self.add_given(forms);
        }
    }

    #[cold]
    pub(crate) fn add_given(&self, forms: KeyForms) {
        #[cfg(target_has_atomic = "8")]
        self.history.given.fetch_or(forms.0, Relaxed);
        // Such a target has no filter that threads share.
        #[cfg(not(target_has_atomic = "8"))]
        self.history.given.store((self.given() | forms).0, Relaxed);
    }

    pub(crate) fn flags(&self) -> ListFlags {
        ListFlags(self.history.flags.load(Relaxed))
    }

    pub(crate) fn set_flags(&self, flags: ListFlags) {
        self.history.flags.store(flags.0, Relaxed);
    }

    pub(crate) fn set_history(&self, given: KeyForms, flags: ListFlags) {
        self.history.given.store(given.0, Relaxed);
        self.set_flags(flags);
    }

    /// Checks that keys hash alike in both filters.
    pub(crate) fn check_same_keys(&self, other: &Self) -> Result<(), MergeError> {
        if self.parser.seed != other.parser.seed {
            return Err(MergeError::Mismatch { field: "seed", ours: "hidden".into(), theirs: "hidden".into() });
        }
        check_same("key type", self.parser.key_type, other.parser.key_type)
    }

    /// Runs `merge_tables` if keys hash alike in both filters, and then remembers what the other one was given.
    pub(crate) fn merge(
        &self,
        other: &Self,
        merge_tables: impl FnOnce() -> Result<(), MergeError>,
    ) -> Result<(), MergeError> {
        self.check_same_keys(other)?;
        merge_tables()?;
        self.add_given(other.given());
        self.set_flags(self.flags().merged(other.flags()));
        Ok(())
    }
}

impl Clone for Labels {
    fn clone(&self) -> Self {
        let copy = Self::new(self.parser, self.given(), self.flags(), self.note.clone());
        Self { has_dropped_repeats: self.has_dropped_repeats, ..copy }
    }
}
