//! Version 1 of the payload, in which each layer is one table whose geometry is its hash space.

use alloc::vec::Vec;

use coucal_core::codec::Codec;
use coucal_core::geometry::Geometry;
use coucal_core::mapping::Home;
use coucal_simd::SupportedBackend;

use super::index::{IMPOSSIBLE_LAYERS, first_geometry, settings};
use crate::error::{InsertError, LoadError};
use crate::format::{FileHeader, Reader, counts};
use crate::kinds::growing::hash_space::HashSpace;
use crate::kinds::growing::layer::Layer;
use crate::kinds::growing::layers::Growing;
use crate::kinds::growing::policy::Place;
use crate::kinds::growing::resize;
use crate::table::codecs::{AnyCodec, with_codec};

/// What comes before each layer's table.
pub(super) struct OldLayerRecord {
    fingerprint_bits: u64,
    ceiling: u64,
    pub(super) entries: u64,
    /// Tags that have two slots.
    doubles: u64,
    pub(super) counts: u64,
}

impl OldLayerRecord {
    pub(super) const BYTES: usize = 40;

    pub(super) fn new(bytes: [u8; Self::BYTES]) -> Self {
        let [fingerprint_bits, ceiling, entries, doubles, counts] =
            core::array::from_fn(|at| u64::from_le_bytes(bytes.as_chunks().0[at]));
        Self { fingerprint_bits, ceiling, entries, doubles, counts }
    }

    /// The layer's hash space. It must have twice the groups of the one before, and no shorter fingerprints.
    pub(super) fn hash_space(&self, header: &FileHeader, older: Option<&HashSpace>) -> Result<HashSpace, LoadError> {
        let first = first_geometry(header)?;
        let groups = older.map_or(first.groups(), |older| 2 * older.geometry.groups());
        let largest_number = self.ceiling.max(self.entries).max(self.doubles);
        u32::try_from(self.fingerprint_bits)
            .ok()
            .and_then(|bits| Geometry::new(first.shape(), bits, groups))
            .filter(|geometry| largest_number <= geometry.slots())
            .map(|geometry| HashSpace::new(geometry, self.ceiling))
            .filter(|hash_space| older.map_or(hash_space.geometry == first, |older| hash_space.nests_in(older)))
            .ok_or(IMPOSSIBLE_LAYERS)
    }
}

/// Every layer keeps its hash space, its tags and their counts. Only the storage is new.
pub(super) fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Growing, LoadError> {
    first_geometry(header)?;
    let mut filter: Option<Growing> = None;
    for _ in 0..header.fields.layer_count {
        let mut record = [0; _];
        payload.fill(&mut record)?;
        let record = OldLayerRecord::new(record);
        let hash_space = record.hash_space(
            header,
            filter.as_ref().and_then(|filter| filter.layers.last()).map(|layer| &layer.hash_space),
        )?;
        let table = payload.table_on_small_pages(hash_space.geometry.table_bytes())?;

        let filter = filter.get_or_insert_with(|| {
            // A filter may be over its memory limit, so the limit is only set once it is loaded.
            let mut settings = settings(header, hash_space, 0, 0);
            settings.memory_limit = None;
            Growing { layers: Vec::new(), settings, len: header.keys(), backend: SupportedBackend::detect() }
        });
        let refused = |cause| match cause {
            InsertError::OutOfMemory => LoadError::OutOfMemory { bytes: hash_space.geometry.table_bytes() },
            _ => IMPOSSIBLE_LAYERS,
        };
        add_layer(filter, hash_space, table.bytes(), record.entries).map_err(refused)?;

        let (mapping, index, mut last) = (hash_space.geometry.mapping(), filter.layers.len() - 1, None);
        for _ in 0..record.counts {
            let [number, copies] = payload.numbers()?;
            let home = Home { group: (number >> 32) as u32, fingerprint: number as u32 };
            let in_range = home.group < mapping.groups && (1..=mapping.fingerprint_mask).contains(&home.fingerprint);
            if !in_range || copies == 0 || last.replace(number) >= Some(number) {
                return Err(counts::IMPOSSIBLE);
            }
            if filter.layers[index].slots_held(hash_space.tags.tag_of_home(home)) != 0 {
                filter.place(index, mapping.hash_of(home)).add_repeats(copies).map_err(refused)?;
            }
        }
    }
    let filter = filter.ok_or(IMPOSSIBLE_LAYERS)?;
    Ok(Growing { settings: settings(header, filter.settings.first, 0, 0), ..filter })
}

fn add_layer(filter: &mut Growing, hash_space: HashSpace, table: &[u8], entries: u64) -> Result<(), InsertError> {
    let index = filter.layers.len();
    let segments = if index == 0 {
        filter.settings.reservation.segments(&hash_space)?
    } else {
        resize::fitted(&hash_space, entries)?
    };
    filter.layers.push(Layer::new(hash_space, segments));
    let mapping = hash_space.geometry.mapping();
    let codec = AnyCodec::new(hash_space.geometry);
    for bucket in (0..hash_space.geometry.buckets()).map(|bucket| bucket as u32) {
        for fingerprint in
            with_codec!(codec, |codec| codec.read(table, bucket)).into_iter().take(4).filter(|&slot| slot != 0)
        {
            let mut place = filter.place(index, mapping.hash_of(mapping.home_of_entry(bucket, fingerprint)));
            if place.slots_held() == 0 { place.add_slot(true) } else { place.add_repeats(1) }?;
        }
    }
    Ok(())
}
