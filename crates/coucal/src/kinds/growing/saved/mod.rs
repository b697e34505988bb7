//! A growing filter's payload. `docs/format.md` specifies the bytes.

mod index;
mod loader;
mod version1;
mod view;

use core::ops::ControlFlow;

pub(crate) use loader::PayloadLoader;
pub(crate) use view::index_saved;

use super::contents::Contents;
use super::hash_space::HashSpace;
use super::layers::Growing;
use super::placement::Placement;
use super::settings::GrowthSettings;
use crate::error::LoadError;
use crate::filter_kind::FilterKind;
use crate::format::{FileHeader, HeaderFields, Load, Reader, Save, Sink, counts};

/// A segment that can be saved, whatever memory it is in.
pub(crate) trait SavedSegment {
    fn placement(&self) -> &Placement;
    fn with_contents<R>(&self, work: impl FnOnce(&Contents) -> R) -> R;
    fn table(&self, sink: Sink<'_>) -> ControlFlow<()>;
}

pub(crate) fn header_fields(settings: &GrowthSettings, len: u64, layers: usize) -> HeaderFields {
    let mut fields =
        HeaderFields::new(FilterKind::Growing, settings.params, len).with_geometry(settings.first.geometry);
    (fields.layer_count, fields.memory_limit_or_counts) = (layers as u8, settings.memory_limit.unwrap_or(0));
    fields
}

/// Writes the payload of layers that each have a hash space and segments in the order of their positions.
pub(crate) fn write_payload<'a, S: SavedSegment + 'a>(
    settings: &GrowthSettings,
    layers: impl Iterator<Item = (&'a HashSpace, impl Iterator<Item = &'a S>)> + Clone,
    sink: Sink<'_>,
) -> ControlFlow<()> {
    sink(&index::filter_record(settings))?;
    layers.clone().try_for_each(|(hash_space, segments)| sink(&index::layer_record(hash_space, segments.count())))?;
    let segments = || layers.clone().flat_map(|(_, segments)| segments);
    for segment in segments() {
        sink(&segment.with_contents(|contents| index::segment_record(segment.placement(), contents)))?;
    }
    for segment in segments() {
        segment.table(sink)?;
        segment.with_contents(|contents| counts::write(&contents.counts, sink))?;
    }
    ControlFlow::Continue(())
}

impl SavedSegment for super::segment::Segment {
    fn placement(&self) -> &Placement {
        &self.placement
    }

    fn with_contents<R>(&self, work: impl FnOnce(&Contents) -> R) -> R {
        work(&self.contents)
    }

    fn table(&self, sink: Sink<'_>) -> ControlFlow<()> {
        sink(self.table.bytes())
    }
}

impl Save for Growing {
    fn header_fields(&self) -> HeaderFields {
        header_fields(&self.settings, self.len, self.layers.len())
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        write_payload(&self.settings, self.layers.iter().map(|layer| (&layer.hash_space, layer.segments())), sink)
    }
}

impl Load for Growing {
    fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        if header.version == 1 {
            return version1::read(header, payload);
        }
        let (mut loader, mut buffer) =
            (PayloadLoader::new(header)?, alloc::vec![0; header.file_bytes().min(1 << 16) as usize]);
        while loader.wanted() != 0 {
            let piece = loader.wanted().min(buffer.len() as u64) as usize;
            payload.fill(&mut buffer[..piece])?;
            loader.push(&buffer[..piece])?;
        }
        Ok(loader.finish())
    }
}
