//! Filling a table from all of its keys at once.
//!
//! The hashes are [sorted](crate::key::distinct), which brings repeats together and puts the keys in table order.
//! [One pass](regions) then places about 98% of them, and random walks place the rest.

mod choice;
mod levels;
mod regions;

use alloc::vec::Vec;

use coucal_core::engine;
use coucal_core::geometry::Encoding;
use coucal_core::packed::Packed;
use coucal_core::table::Table;
use coucal_core::walks::{RoomMap, Unplaced, place_all};
use coucal_semisort::SemiSorted;

use crate::error::InsertError;
use crate::table::Threads;
use crate::table::codecs::{AnyCodec, with_codec};

/// Gives each entry a slot. After an error the table has lost entries, and must be thrown away.
#[inline]
pub(super) fn place_by_walks(
    table: &mut Table,
    entries: &mut dyn Iterator<Item = Unplaced>,
) -> Result<(), InsertError> {
    let geometry = table.geometry();
    // It is rarely called, so the two general codecs serve for all.
    let insert = |bytes: &mut [u8], home| match geometry.shape().encoding() {
        Encoding::Packed => engine::insert(Packed(geometry), bytes, home),
        Encoding::SemiSorted => engine::insert(SemiSorted::<false>(geometry), bytes, home),
    };
    with_codec!(AnyCodec::new(geometry), |codec| {
        let rooms = RoomMap::new(codec, table.bytes())?;
        Ok(place_all(codec, table.bytes_mut(), rooms, entries, &insert)?)
    })
}

/// Stores sorted hashes in an empty table. The bytes do not depend on the number of threads.
#[inline]
pub(super) fn fill(table: &mut Table, hashes: &[u64], threads: Threads) -> Result<(), InsertError> {
    let mapping = table.geometry().mapping();
    if !table.geometry().shape().is_standard() {
        let homes = hashes.iter().map(|&hash| mapping.home(hash));
        return place_by_walks(
            table,
            &mut homes.map(|home| Unplaced { bucket: mapping.bucket(home, 0), fingerprint: home.fingerprint }),
        );
    }
    let left_over: Vec<Vec<Unplaced>> = with_codec!(AnyCodec::new(table.geometry()), |codec| regions::place_most(
        codec,
        table.bytes_mut(),
        hashes,
        threads
    ))?;
    place_by_walks(table, &mut left_over.into_iter().flatten())
}
