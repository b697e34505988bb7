//! The map and its methods.

use core::borrow::Borrow;
use core::hash::{BuildHasher, Hash};

use crate::error::BuildError;
use ahash::RandomState;

use super::table::Table;
use super::{Entry, MapBuilder, OccupiedEntry, VacantEntry};

/// An exact hash map that fills 97.5% of its slots, or 99.2% with four candidates, at one byte of
/// overhead per slot. Its size is not rounded to a power of two.
///
/// The API is that of `HashMap`. A lookup reads the tags of two (or four) buckets of eight slots.
/// Keys whose hashes all collide are kept in a list: slow, but never lost.
///
/// ```
/// let mut clutch = coucal::CuckooMap::new();
/// clutch.insert(String::from("coucal"), 3);
/// *clutch.entry(String::from("koel")).or_default() += 1;
/// assert_eq!(clutch["coucal"], 3);
///
/// clutch.retain(|_, eggs| *eggs > 1);
/// assert_eq!(clutch.remove("koel"), None);
/// assert_eq!(clutch.values().sum::<u32>(), 3);
/// ```
#[derive(Clone)]
pub struct CuckooMap<K, V, S = RandomState> {
    pub(crate) table: Table<(K, V)>,
    pub(crate) hasher: S,
}

/// Folds a multiply over the hasher's output: many fast hashers leave their high or low bits weak.
#[inline(always)]
fn mixed_hash<Q: Hash + ?Sized>(hasher: &impl BuildHasher, key: &Q, salt: u64) -> u64 {
    let product = u128::from(hasher.hash_one(key) ^ salt) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

impl<K, V> CuckooMap<K, V> {
    /// An empty map. It allocates nothing.
    pub fn new() -> Self {
        Self::with_hasher(RandomState::new())
    }

    /// An empty map that holds `capacity` entries before it grows.
    ///
    /// # Panics
    /// If the memory cannot be had. The builder returns an error instead.
    pub fn with_capacity(capacity: usize) -> Self {
        Self::with_capacity_and_hasher(capacity, RandomState::new())
    }

    /// Starts a map with more settings.
    pub fn builder() -> MapBuilder<K, V> {
        MapBuilder::default()
    }
}

impl<K, V, S> CuckooMap<K, V, S> {
    /// An empty map with this hasher. It allocates nothing.
    pub const fn with_hasher(hasher: S) -> Self {
        Self { table: Table::new(2), hasher }
    }

    /// An empty map with this hasher that holds `capacity` entries before it grows.
    ///
    /// # Panics
    /// If the memory cannot be had.
    pub fn with_capacity_and_hasher(capacity: usize, hasher: S) -> Self {
        Self { table: Table::with_capacity(capacity, 2).unwrap_or_else(|error| panic!("{error}")), hasher }
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many entries fit before the map grows.
    pub fn capacity(&self) -> usize {
        self.table.capacity()
    }

    /// The share of slots in use, from 0 to 1.
    pub fn load_factor(&self) -> f64 {
        self.len() as f64 / self.table.bucket_slots().max(1) as f64
    }

    /// The size of the table, without any memory that keys and values own.
    pub fn size_in_bytes(&self) -> usize {
        self.table.slots.size_in_bytes()
    }

    /// The candidate buckets of each key.
    pub fn candidates(&self) -> u32 {
        self.table.candidates()
    }

    /// The hasher.
    pub fn hasher(&self) -> &S {
        &self.hasher
    }

    /// Removes every entry and keeps the memory.
    pub fn clear(&mut self) {
        self.drain();
    }

    /// Keeps only the entries for which `keep` is true.
    pub fn retain(&mut self, mut keep: impl FnMut(&K, &mut V) -> bool) {
        // Backwards, since a removal can pull a later entry forward.
        for at in (0..self.table.slots.tags().len()).rev() {
            if self.table.slots.get_mut(at).is_some_and(|(key, value)| !keep(key, value)) {
                self.table.remove(at);
            }
        }
    }
}

impl<K: Hash + Eq, V, S: BuildHasher> CuckooMap<K, V, S> {
    #[inline(always)]
    fn find<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<(usize, &(K, V))>
    where
        K: Borrow<Q>,
    {
        self.table.find(mixed_hash(&self.hasher, key, self.table.salt()), |(stored, _)| stored.borrow() == key)
    }

    /// The value for a key.
    #[inline]
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.get_key_value(key).map(|(_, value)| value)
    }

    /// The stored key and its value.
    #[inline]
    pub fn get_key_value<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<(&K, &V)>
    where
        K: Borrow<Q>,
    {
        self.find(key).map(|(_, (key, value))| (key, value))
    }

    /// The value for a key, to change.
    #[inline]
    pub fn get_mut<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        self.table.slots.get_mut(self.find(key)?.0).map(|(_, value)| value)
    }

    /// Whether the map has a value for a key.
    #[inline]
    pub fn contains_key<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.find(key).is_some()
    }

    /// Removes a key, and returns its value.
    #[inline]
    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.remove_entry(key).map(|(_, value)| value)
    }

    /// Removes a key, and returns the stored key and its value.
    #[inline]
    pub fn remove_entry<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<(K, V)>
    where
        K: Borrow<Q>,
    {
        self.table.remove(self.find(key)?.0)
    }

    /// Sets the value for a key, and returns the value that it had.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        match self.entry(key) {
            Entry::Occupied(mut entry) => Some(entry.insert(value)),
            Entry::Vacant(entry) => {
                entry.insert(value);
                None
            }
        }
    }

    /// A key's place in the map, to read, fill or empty with one lookup.
    #[inline]
    pub fn entry(&mut self, key: K) -> Entry<'_, K, V> {
        let (mut hash, salt) = (mixed_hash(&self.hasher, &key, self.table.salt()), self.table.salt());
        if let Some((at, _)) = self.table.find(hash, |(stored, _)| *stored == key) {
            return Entry::Occupied(OccupiedEntry { table: &mut self.table, at });
        }
        self.reserve(1);
        if self.table.needs_rehash() {
            // Without the memory for it, the map stays correct and only gets slower.
            let _ = self.resize(self.capacity());
        }
        if self.table.salt() != salt {
            hash = mixed_hash(&self.hasher, &key, self.table.salt());
        }
        Entry::Vacant(VacantEntry { table: &mut self.table, hash, key })
    }

    /// Makes room for `additional` more entries.
    ///
    /// # Panics
    /// If the memory cannot be had.
    #[inline]
    pub fn reserve(&mut self, additional: usize) {
        self.try_reserve(additional).unwrap_or_else(|error| panic!("{error}"));
    }

    /// Makes room for `additional` more entries.
    ///
    /// # Errors
    /// If the memory cannot be had. The map is then unchanged.
    #[inline]
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), BuildError> {
        let needed = self.len().saturating_add(additional);
        if needed <= self.capacity() { Ok(()) } else { self.resize(needed.max(self.capacity().saturating_mul(2))) }
    }

    /// Shrinks the table to the size that its entries need, if there is memory to move them.
    pub fn shrink_to_fit(&mut self) {
        if self.len() + 8 * (self.table.candidates() as usize) <= self.capacity() {
            let _ = self.resize(self.len());
        }
    }

    #[inline(never)]
    fn resize(&mut self, capacity: usize) -> Result<(), BuildError> {
        self.table.resize(capacity, |(key, _), salt| mixed_hash(&self.hasher, key, salt))
    }
}
