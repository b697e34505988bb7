//! One key's place in a map.

use core::fmt;

use super::table::Table;

const FILLED: &str = "an occupied entry's slot is filled";

/// One key's place in a map, from [`CuckooMap::entry`](crate::CuckooMap::entry).
///
/// ```
/// use coucal::map::{CuckooMap, Entry};
///
/// let mut eggs = CuckooMap::new();
/// eggs.entry("coucal").and_modify(|count| *count += 1).or_insert(1);
/// match eggs.entry("coucal") {
///     Entry::Occupied(entry) => assert_eq!(entry.remove(), 1),
///     Entry::Vacant(entry) => unreachable!("{} was just added", entry.key()),
/// }
/// ```
#[derive(Debug)]
pub enum Entry<'a, K, V> {
    /// The key has a value.
    Occupied(OccupiedEntry<'a, K, V>),
    /// The key has none.
    Vacant(VacantEntry<'a, K, V>),
}

impl<'a, K, V> Entry<'a, K, V> {
    /// The key.
    pub fn key(&self) -> &K {
        match self {
            Self::Occupied(entry) => entry.key(),
            Self::Vacant(entry) => entry.key(),
        }
    }

    /// The value, which is set to `default` if there is none.
    #[inline]
    pub fn or_insert(self, default: V) -> &'a mut V {
        self.or_insert_with(|| default)
    }

    /// The value, which is made by `default` if there is none.
    #[inline]
    pub fn or_insert_with(self, default: impl FnOnce() -> V) -> &'a mut V {
        self.or_insert_with_key(|_| default())
    }

    /// The value, which is made from the key if there is none.
    #[inline]
    pub fn or_insert_with_key(self, default: impl FnOnce(&K) -> V) -> &'a mut V {
        match self {
            Self::Occupied(entry) => entry.into_mut(),
            Self::Vacant(entry) => {
                let value = default(entry.key());
                entry.insert(value)
            }
        }
    }

    /// The value, which is set to its type's default if there is none.
    #[inline]
    pub fn or_default(self) -> &'a mut V
    where
        V: Default,
    {
        self.or_insert_with(V::default)
    }

    /// Changes the value, if there is one.
    #[inline]
    pub fn and_modify(mut self, change: impl FnOnce(&mut V)) -> Self {
        if let Self::Occupied(entry) = &mut self {
            change(entry.get_mut());
        }
        self
    }
}

/// An [`Entry`] whose key has a value.
pub struct OccupiedEntry<'a, K, V> {
    pub(crate) table: &'a mut Table<(K, V)>,
    pub(crate) at: usize,
}

impl<'a, K, V> OccupiedEntry<'a, K, V> {
    /// The stored key.
    pub fn key(&self) -> &K {
        &self.table.slots.get(self.at).expect(FILLED).0
    }

    /// The value.
    pub fn get(&self) -> &V {
        &self.table.slots.get(self.at).expect(FILLED).1
    }

    /// The value, to change.
    pub fn get_mut(&mut self) -> &mut V {
        &mut self.table.slots.get_mut(self.at).expect(FILLED).1
    }

    /// The value, to change for as long as the map is borrowed.
    pub fn into_mut(self) -> &'a mut V {
        &mut self.table.slots.get_mut(self.at).expect(FILLED).1
    }

    /// Sets the value, and returns the old one.
    pub fn insert(&mut self, value: V) -> V {
        core::mem::replace(self.get_mut(), value)
    }

    /// Removes the entry, and returns its value.
    pub fn remove(self) -> V {
        self.remove_entry().1
    }

    /// Removes the entry, and returns its key and value.
    pub fn remove_entry(self) -> (K, V) {
        self.table.remove(self.at).expect(FILLED)
    }
}

impl<K: fmt::Debug, V: fmt::Debug> fmt::Debug for OccupiedEntry<'_, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("OccupiedEntry").field(self.key()).field(self.get()).finish()
    }
}

/// An [`Entry`] whose key has no value.
pub struct VacantEntry<'a, K, V> {
    pub(crate) table: &'a mut Table<(K, V)>,
    pub(crate) hash: u64,
    pub(crate) key: K,
}

impl<'a, K, V> VacantEntry<'a, K, V> {
    /// The key.
    pub fn key(&self) -> &K {
        &self.key
    }

    /// Gives the key back.
    pub fn into_key(self) -> K {
        self.key
    }

    /// Stores the key with this value.
    #[inline]
    pub fn insert(self, value: V) -> &'a mut V {
        let at = self.table.insert(self.hash, (self.key, value));
        OccupiedEntry { table: self.table, at }.into_mut()
    }
}

impl<K: fmt::Debug, V> fmt::Debug for VacantEntry<'_, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("VacantEntry").field(self.key()).finish()
    }
}
