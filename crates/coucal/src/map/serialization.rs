//! serde for the map, in the same form as a `HashMap`.

use core::fmt;
use core::hash::{BuildHasher, Hash};
use core::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde::ser::{Serialize, Serializer};

use super::CuckooMap;

impl<K: Serialize, V: Serialize, S> Serialize for CuckooMap<K, V, S> {
    fn serialize<T: Serializer>(&self, serializer: T) -> Result<T::Ok, T::Error> {
        serializer.collect_map(self)
    }
}

struct MapVisitor<K, V, S>(PhantomData<CuckooMap<K, V, S>>);

impl<'de, K: Deserialize<'de> + Hash + Eq, V: Deserialize<'de>, S: BuildHasher + Default> Visitor<'de>
    for MapVisitor<K, V, S>
{
    type Value = CuckooMap<K, V, S>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    /// The input's own count of entries is not trusted, so memory is allocated as they arrive.
    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut map = CuckooMap::default();
        while let Some((key, value)) = entries.next_entry()? {
            map.try_reserve(1).map_err(A::Error::custom)?;
            map.insert(key, value);
        }
        Ok(map)
    }
}

impl<'de, K: Deserialize<'de> + Hash + Eq, V: Deserialize<'de>, S: BuildHasher + Default> Deserialize<'de>
    for CuckooMap<K, V, S>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(MapVisitor(PhantomData))
    }
}
