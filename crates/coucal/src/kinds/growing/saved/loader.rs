//! Loading a payload of version 2 or later piece by piece, straight into its segments.

use alloc::vec::Vec;
use core::ops::ControlFlow;

use coucal_core::memory::{Words, try_extend};
use coucal_simd::SupportedBackend;

use super::index::{Index, IndexedSegment, first_geometry};
use crate::error::LoadError;
use crate::format::{FileHeader, Sink, counts};
use crate::kinds::growing::layer::Layer;
use crate::kinds::growing::layers::Growing;
use crate::kinds::growing::segment::Segment;

/// Memory is allocated as bytes arrive: beside the segments that are whole, it holds the index and part of one segment.
pub(crate) struct PayloadLoader {
    header: FileHeader,
    index_bytes: Vec<u8>,
    /// Known once all of `index_bytes` has arrived.
    index: Option<Index>,
    /// The segments that are whole, for each layer that has any.
    layers: Vec<Vec<Segment>>,
    /// The start of the next segment's bytes.
    pending: Vec<u8>,
}

fn parse_segment(indexed: &IndexedSegment, bytes: &[u8]) -> Result<Segment, LoadError> {
    let geometry = indexed.placement.geometry;
    let (table, saved_counts) = bytes.split_at(geometry.table_bytes() as usize);
    let mut words = Words::zeroed(geometry.table_bytes())?;
    words.bytes_mut().copy_from_slice(table);

    let mut contents = indexed.contents.clone();
    counts::parse(saved_counts, &mut None, &mut contents.counts)?;
    Ok(Segment::new(indexed.placement, words, contents))
}

impl PayloadLoader {
    pub(crate) fn new(header: &FileHeader) -> Result<Self, LoadError> {
        first_geometry(header)?;
        Ok(Self { header: *header, index_bytes: Vec::new(), index: None, layers: Vec::new(), pending: Vec::new() })
    }

    /// The layer and the description of the segment that is arriving.
    fn next_segment(&self) -> Option<(usize, &IndexedSegment)> {
        let layers = &self.index.as_ref()?.layers;
        let layer = self.layers.len().saturating_sub(1);
        let in_this_layer = layers[layer].1.get(self.layers.last().map_or(0, Vec::len)).map(|segment| (layer, segment));
        in_this_layer.or_else(|| Some((layer + 1, layers.get(layer + 1)?.1.first()?)))
    }

    /// The most bytes that [`push`](Self::push) takes next. It is zero once the payload is whole.
    pub(crate) fn wanted(&self) -> u64 {
        match self.index {
            None => Index::length(&self.header, &self.index_bytes) - self.index_bytes.len() as u64,
            Some(_) => self.next_segment().map_or(0, |(_, next)| next.end() - next.offset - self.pending.len() as u64),
        }
    }

    /// Takes the next bytes of the payload, at most [`wanted`](Self::wanted). After an error, the loader is of no use.
    pub(crate) fn push(&mut self, bytes: &[u8]) -> Result<(), LoadError> {
        if self.index.is_none() {
            try_extend(&mut self.index_bytes, bytes)?;
            if self.wanted() == 0 {
                self.index = Some(Index::parse(&self.header, &self.index_bytes)?);
            }
            return Ok(());
        }
        try_extend(&mut self.pending, bytes)?;
        if let Some((layer, indexed)) = self.next_segment().filter(|_| self.wanted() == 0) {
            let segment = parse_segment(indexed, &self.pending)?;
            self.layers.resize_with(layer + 1, Vec::new);
            self.layers[layer].push(segment);
            self.pending.clear();
        }
        Ok(())
    }

    /// Hands over the bytes that were pushed so far.
    pub(crate) fn received(&self, sink: Sink<'_>) -> ControlFlow<()> {
        sink(&self.index_bytes)?;
        for segment in self.layers.iter().flatten() {
            sink(segment.table.bytes())?;
            counts::write(&segment.contents.counts, sink)?;
        }
        sink(&self.pending)
    }

    /// The filter, once nothing more is wanted.
    pub(crate) fn finish(self) -> Growing {
        let Index { settings, layers } = self.index.expect("the payload is whole");
        let layers =
            layers.into_iter().zip(self.layers).map(|((hash_space, _), segments)| Layer::new(hash_space, segments));
        Growing { layers: layers.collect(), settings, len: self.header.keys(), backend: SupportedBackend::detect() }
    }
}
