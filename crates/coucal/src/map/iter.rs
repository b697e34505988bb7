//! Walking a map. The order is arbitrary.

use core::fmt;
use core::iter::FusedIterator;

use super::CuckooMap;
use super::slots::{Muts, Refs};
use super::table::Table;

/// Defines an iterator over a source of slots, and how an item comes from that source.
macro_rules! iterators {
    ($($(#[$doc:meta])* $name:ident<$($life:lifetime)?>($source:ty) -> $item:ty = |$it:ident| $next:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name<$($life,)? K, V> {
            source: $source,
            left: usize,
        }

        impl<$($life,)? K, V> Iterator for $name<$($life,)? K, V> {
            type Item = $item;

            #[inline]
            fn next(&mut self) -> Option<$item> {
                self.left = self.left.checked_sub(1)?;
                let $it = &mut self.source;
                $next
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.left, Some(self.left))
            }
        }

        impl<$($life,)? K, V> ExactSizeIterator for $name<$($life,)? K, V> {}
        impl<$($life,)? K, V> FusedIterator for $name<$($life,)? K, V> {}

        impl<$($life,)? K, V> fmt::Debug for $name<$($life,)? K, V> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("left", &self.left).finish()
            }
        }
    )*};
}

iterators! {
    /// The entries of a map, from [`CuckooMap::iter`].
    Iter<'a>(Refs<'a, (K, V)>) -> (&'a K, &'a V) = |slots| slots.next().map(|(key, value)| (key, value));
    /// The keys of a map, from [`CuckooMap::keys`].
    Keys<'a>(Refs<'a, (K, V)>) -> &'a K = |slots| slots.next().map(|(key, _)| key);
    /// The values of a map, from [`CuckooMap::values`].
    Values<'a>(Refs<'a, (K, V)>) -> &'a V = |slots| slots.next().map(|(_, value)| value);
    /// The entries of a map, from [`CuckooMap::iter_mut`].
    IterMut<'a>(Muts<'a, (K, V)>) -> (&'a K, &'a mut V) = |slots| slots.next().map(|(key, value)| (&*key, value));
    /// The values of a map, from [`CuckooMap::values_mut`].
    ValuesMut<'a>(Muts<'a, (K, V)>) -> &'a mut V = |slots| slots.next().map(|(_, value)| value);
    /// The entries of a map, from `into_iter`.
    IntoIter<>((Table<(K, V)>, usize)) -> (K, V) = |rest| rest.0.pop(&mut rest.1);
    /// The keys of a map, from [`CuckooMap::into_keys`].
    IntoKeys<>(IntoIter<K, V>) -> K = |entries| entries.next().map(|(key, _)| key);
    /// The values of a map, from [`CuckooMap::into_values`].
    IntoValues<>(IntoIter<K, V>) -> V = |entries| entries.next().map(|(_, value)| value);
    /// The entries of a map, from [`CuckooMap::drain`].
    Drain<'a>((&'a mut Table<(K, V)>, usize)) -> (K, V) = |rest| rest.0.pop(&mut rest.1);
}

macro_rules! cloneable {
    ($($name:ident),*) => {$(
        impl<K, V> Clone for $name<'_, K, V> {
            fn clone(&self) -> Self {
                Self { source: self.source.clone(), left: self.left }
            }
        }
    )*};
}

cloneable!(Iter, Keys, Values);

impl<K, V> Drop for Drain<'_, K, V> {
    fn drop(&mut self) {
        self.for_each(drop);
    }
}

impl<K, V, S> CuckooMap<K, V, S> {
    /// The entries, in arbitrary order.
    pub fn iter(&self) -> Iter<'_, K, V> {
        Iter { left: self.len(), source: self.table.slots.iter() }
    }

    /// The keys.
    pub fn keys(&self) -> Keys<'_, K, V> {
        Keys { left: self.len(), source: self.table.slots.iter() }
    }

    /// The values.
    pub fn values(&self) -> Values<'_, K, V> {
        Values { left: self.len(), source: self.table.slots.iter() }
    }

    /// The entries, with values to change.
    pub fn iter_mut(&mut self) -> IterMut<'_, K, V> {
        IterMut { left: self.len(), source: self.table.slots.iter_mut() }
    }

    /// The values, to change.
    pub fn values_mut(&mut self) -> ValuesMut<'_, K, V> {
        ValuesMut { left: self.len(), source: self.table.slots.iter_mut() }
    }

    /// Turns the map into its keys.
    pub fn into_keys(self) -> IntoKeys<K, V> {
        IntoKeys { left: self.len(), source: self.into_iter() }
    }

    /// Turns the map into its values.
    pub fn into_values(self) -> IntoValues<K, V> {
        IntoValues { left: self.len(), source: self.into_iter() }
    }

    /// Takes out every entry, even if the iterator is dropped early, and keeps the memory.
    pub fn drain(&mut self) -> Drain<'_, K, V> {
        let end = self.table.slots.tags().len();
        Drain { left: self.len(), source: (&mut self.table, end) }
    }
}

impl<K, V, S> IntoIterator for CuckooMap<K, V, S> {
    type Item = (K, V);
    type IntoIter = IntoIter<K, V>;

    fn into_iter(self) -> IntoIter<K, V> {
        let end = self.table.slots.tags().len();
        IntoIter { left: self.len(), source: (self.table, end) }
    }
}

impl<'a, K, V, S> IntoIterator for &'a CuckooMap<K, V, S> {
    type Item = (&'a K, &'a V);
    type IntoIter = Iter<'a, K, V>;

    fn into_iter(self) -> Iter<'a, K, V> {
        self.iter()
    }
}

impl<'a, K, V, S> IntoIterator for &'a mut CuckooMap<K, V, S> {
    type Item = (&'a K, &'a mut V);
    type IntoIter = IterMut<'a, K, V>;

    fn into_iter(self) -> IterMut<'a, K, V> {
        self.iter_mut()
    }
}
