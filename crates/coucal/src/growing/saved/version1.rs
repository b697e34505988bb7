//! Version 1 of the payload, in which each layer is one table whose geometry is its identity.

use alloc::vec::Vec;

use coucal_core::engine;
use coucal_core::geometry::Geometry;
use coucal_core::mapping::Home;
use coucal_simd::SupportedBackend;
use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::index::{IMPOSSIBLE_COUNTS, IMPOSSIBLE_LAYERS, first_geometry, settings};
use crate::cuckoo::codecs::{AnyCodec, with_codec};
use crate::format::Reader;
use crate::growing::identity::Identity;
use crate::growing::layer::Layer;
use crate::growing::layers::Layers;
use crate::growing::resize;
use crate::{FileHeader, InsertError, LoadError};

/// What comes before each layer's table.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(super) struct OldLayerRecord {
    fingerprint_bits: U64,
    ceiling: U64,
    pub(super) entries: U64,
    /// Tags that have two slots.
    doubles: U64,
    pub(super) counts: U64,
}

impl OldLayerRecord {
    /// The layer's identity. It must have twice the groups of the one before, and no shorter fingerprints.
    pub(super) fn identity(&self, header: &FileHeader, older: Option<&Identity>) -> Result<Identity, LoadError> {
        let first = first_geometry(header)?;
        let groups = older.map_or(first.groups(), |older| 2 * older.geometry.groups());
        let largest_number = self.ceiling.get().max(self.entries.get()).max(self.doubles.get());
        u32::try_from(self.fingerprint_bits.get())
            .ok()
            .and_then(|bits| Geometry::new(first.shape(), bits, groups))
            .filter(|geometry| largest_number <= geometry.slots())
            .map(|geometry| Identity::new(geometry, self.ceiling.get()))
            .filter(|identity| older.map_or(identity.geometry == first, |older| identity.nests_in(older)))
            .ok_or(IMPOSSIBLE_LAYERS)
    }
}

/// Every layer keeps its identity, its tags and their counts. Only the storage is new.
pub(super) fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Layers, LoadError> {
    first_geometry(header)?;
    let mut filter: Option<Layers> = None;
    for _ in 0..header.fields.layer_count {
        let mut record = OldLayerRecord::new_zeroed();
        payload.fill(record.as_mut_bytes())?;
        let identity = record
            .identity(header, filter.as_ref().and_then(|filter| filter.layers.last()).map(|layer| &layer.identity))?;
        let table = payload.table_on_small_pages(identity.geometry.table_bytes())?;

        let filter = filter.get_or_insert_with(|| {
            // A filter may be over its memory limit, so the limit is only set once it is loaded.
            let mut settings = settings(header, identity, 0);
            settings.memory_limit = None;
            Layers { layers: Vec::new(), settings, len: header.keys(), backend: SupportedBackend::detect() }
        });
        let refused = |cause| match cause {
            InsertError::OutOfMemory => LoadError::OutOfMemory { bytes: identity.geometry.table_bytes() },
            InsertError::Full | InsertError::TooManyCopies | InsertError::MemoryLimit => IMPOSSIBLE_LAYERS,
        };
        add_layer(filter, identity, table.bytes(), record.entries.get()).map_err(refused)?;

        let (mapping, index, mut last) = (identity.geometry.mapping(), filter.layers.len() - 1, None);
        for _ in 0..record.counts.get() {
            let [number, copies] = payload.numbers()?;
            let home = Home { group: (number >> 32) as u32, fingerprint: number as u32 };
            let in_range = home.group < mapping.groups && (1..=mapping.fingerprint_mask).contains(&home.fingerprint);
            if !in_range || copies == 0 || last.replace(number) >= Some(number) {
                return Err(IMPOSSIBLE_COUNTS);
            }
            if filter.layers[index].slots_held(identity.tags.tag_of_home(home)) != 0 {
                filter.add_repeats(index, mapping.hash_of(home), copies).map_err(refused)?;
            }
        }
    }
    let filter = filter.ok_or(IMPOSSIBLE_LAYERS)?;
    Ok(Layers { settings: settings(header, filter.settings.first, 0), ..filter })
}

fn add_layer(filter: &mut Layers, identity: Identity, table: &[u8], entries: u64) -> Result<(), InsertError> {
    let index = filter.layers.len();
    let segments =
        if index == 0 { filter.settings.reservation.segments(&identity)? } else { resize::fitted(&identity, entries)? };
    filter.layers.push(Layer::new(identity, segments));
    let mapping = identity.geometry.mapping();
    with_codec!(AnyCodec::new(identity.geometry), |codec| {
        for home in (0..identity.geometry.buckets()).flat_map(|bucket| engine::entries(codec, table, bucket as u32)) {
            let tag = identity.tags.tag_of_home(home);
            match filter.layers[index].slots_held(tag) {
                0 => filter.add_slot(index, tag, true)?,
                1.. => filter.add_repeats(index, mapping.hash_of(home), 1)?,
            }
        }
    });
    Ok(())
}
