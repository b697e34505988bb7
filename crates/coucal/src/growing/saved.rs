//! A growing filter's payload: for each layer, five numbers, its table and its counts of repeats.

use alloc::vec::Vec;

use coucal_core::format::{FilterKind, Header, Load, LoadError, Reader, Save, WRONG_LENGTH};
use coucal_core::geometry::Geometry;
use coucal_simd::Table;

use super::GrowingFilter;
use super::layer::{Layer, numbered_home};
use super::layers::{Layers, MOST_LAYERS};
use crate::Stable;

const IMPOSSIBLE: LoadError = LoadError::Damaged("its layers are impossible");

#[doc(hidden)]
impl Save for GrowingFilter {
    fn header(&self) -> Header {
        let state = &self.state;
        let mut header = Header::cuckoo(Self::KIND, state.terms, state.len, state.first().geometry());
        (header.parameters[4], header.parameters[5]) = (state.layers.len() as u8, state.max_layers);
        header.memory_limit = state.memory_limit.unwrap_or(0);
        header
    }

    fn payload<E>(&self, sink: &mut impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        for layer in &self.state.layers {
            let bits = layer.table.geometry().bits().into();
            let numbers = [bits, layer.capacity, layer.entries, layer.doubles, layer.repeats.len() as u64];
            sink(numbers.map(u64::to_le_bytes).as_flattened())?;
            sink(layer.table.bytes())?;
            for (&number, &count) in &layer.repeats {
                sink([number, count].map(u64::to_le_bytes).as_flattened())?;
            }
        }
        Ok(())
    }
}

#[doc(hidden)]
impl Load for GrowingFilter {
    const KIND: FilterKind = FilterKind::Growing;

    fn read(header: &Header, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        let first = header.geometry()?;
        let [.., count, max_layers, _, _] = header.parameters;
        if !first.shape().is_standard() || count == 0 || count > max_layers || max_layers > MOST_LAYERS {
            return Err(IMPOSSIBLE);
        }
        let mut layers: Vec<Layer> = Vec::with_capacity(count.into());
        for index in 0..count {
            let older = layers.last().map_or(first, |layer| layer.table.geometry());
            layers.push(read_layer(payload, older, first.groups() << index)?);
        }
        if layers[0].table.geometry() != first {
            return Err(IMPOSSIBLE);
        }
        let memory_limit = Some(header.memory_limit).filter(|&limit| limit != 0);
        let state = Layers { layers, terms: header.terms, len: header.len, memory_limit, max_layers };
        Ok(Self { state, hasher: Stable })
    }
}

/// Reads a layer, which must nest in the one before it.
fn read_layer(payload: &mut Reader<'_>, older: Geometry, groups: u64) -> Result<Layer, LoadError> {
    let [bits, capacity, entries, doubles, repeated] = payload.numbers()?;
    let geometry = u32::try_from(bits)
        .ok()
        .and_then(|bits| Geometry::new(older.shape(), bits, groups))
        .filter(|geometry| geometry.bits() >= older.bits() && capacity.max(entries).max(doubles) <= geometry.slots())
        .ok_or(IMPOSSIBLE)?;
    let table = Table::new(geometry, payload.table(geometry.table_bytes())?).ok_or(WRONG_LENGTH)?;
    let mut layer = Layer { table, capacity, entries, doubles, repeats: Default::default() };
    for _ in 0..repeated {
        let [number, count] = payload.numbers()?;
        let (home, mapping) = (numbered_home(number), geometry.mapping());
        let in_range = home.group < mapping.groups && (1..=mapping.fingerprint_mask).contains(&home.fingerprint);
        let in_order = layer.repeats.last_key_value().is_none_or(|(&last, _)| last < number);
        if !(in_range && in_order && count != 0) {
            return Err(LoadError::Damaged("its counts of repeated keys are impossible"));
        }
        layer.repeats.insert(number, count);
    }
    Ok(layer)
}
