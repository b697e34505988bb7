//! An expiring filter's payload.

use std::collections::BTreeMap;

use super::{Geometry, HEADER, Tag, number};

/// One table, with the entries that are live at the file's time.
pub struct Table {
    /// The geometry that gives a key its tag.
    pub hash_space: Geometry,
    /// For each tag, the tick at which it expires.
    pub entries: BTreeMap<Tag, u64>,
}

/// The length of a tick in nanoseconds.
pub fn tick_length(file: &[u8]) -> u64 {
    number(file, HEADER).div_ceil(12)
}

/// The tables of a sound file, oldest first.
pub fn tables(file: &[u8]) -> Vec<Table> {
    let now = number(file, 24) / tick_length(file);
    let (records, mut rest) = file[HEADER + 32..].split_at(136 * usize::from(file[20]));
    let table = |record: &[u8]| {
        let hash_space =
            Geometry { semi_sorted: false, bits: number(record, 8), slots: 4, sides: 2, groups: number(record, 0) };
        let geometry = Geometry { bits: hash_space.bits + 4, ..hash_space };
        let (slots, stamps) = rest.split_at(geometry.table_bytes());
        rest = &stamps[8 * hash_space.groups.div_ceil(32) as usize..];
        let mut entries = BTreeMap::new();
        for bucket in 0..geometry.buckets() {
            let stamp = number(stamps, 8 * (bucket / 64) as usize);
            for slot in geometry.bucket(slots, bucket) {
                let expiry = stamp + (u64::from(slot % 16) + 16 - stamp % 16) % 16;
                if expiry > now {
                    assert!(
                        entries.insert(hash_space.tag_of_entry(bucket, slot / 16), expiry).is_none(),
                        "a tag has two slots"
                    );
                }
            }
        }
        Table { hash_space, entries }
    };
    records.chunks(136).map(table).collect()
}

/// The latest expiry that any of the tables has for a key.
pub fn expiry(tables: &[Table], hash: u64) -> Option<u64> {
    tables.iter().filter_map(|table| table.entries.get(&table.hash_space.tag(hash)).copied()).max()
}
