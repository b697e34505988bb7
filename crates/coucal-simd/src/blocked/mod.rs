//! Lookups in a blocked table, and the way that its writes get a backend's code for either layout.

mod fields;
#[allow(unsafe_code)]
mod lookups;
#[allow(unsafe_code)]
mod runs;
#[allow(unsafe_code)]
mod select;
#[allow(unsafe_code)]
mod single;
mod sorted;

use alloc::boxed::Box;

use coucal_core::blocked::{Counted, Line, LineCodec, LineMapping, PackedLines, Table};
use coucal_core::memory::{prefetch, stays_in_cache};

use crate::backend::SupportedBackend;
use crate::batch::{BLOCK, Batch};
use crate::lanes::{Baseline, Job, Lanes};
use runs::RunReader;
use select::{Broadword, Select, SelectJob};
use single::HomeLookup;
use sorted::SortedLines;

/// Work on lines of either layout. Force `run` and all that it calls to be inlined: only inlined code gets the
/// backend's instructions.
pub trait LineJob {
    /// What the work gives.
    type Output;

    /// Does the work with this codec.
    fn run<C: LineCodec>(self, codec: C) -> Self::Output;
}

struct OnPacked<J>(J);

impl<J: LineJob> Job for OnPacked<J> {
    type Output = J::Output;

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Lanes>(self) -> J::Output {
        self.0.run(PackedLines::<V::Lines>::default())
    }
}

struct OnSorted<'a, J>(&'a RunReader, J);

impl<J: LineJob> SelectJob for OnSorted<'_, J> {
    type Output = J::Output;

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Lanes, S: Select>(self, select: S) -> J::Output {
        self.1.run(SortedLines::<V, S>::new(self.0, select))
    }
}

/// The mapping of a blocked table, and the code that reads and writes its lines.
#[derive(Clone, Debug)]
pub struct LineScanner {
    mapping: LineMapping,
    reader: Option<Box<RunReader>>,
    backend: SupportedBackend,
    home_lookup: HomeLookup,
}

impl LineScanner {
    /// A scanner for lines of either layout.
    pub fn new(mapping: LineMapping, backend: SupportedBackend) -> Self {
        Self {
            mapping,
            reader: mapping.shape().map(|shape| Box::new(RunReader::new(shape))),
            backend,
            home_lookup: HomeLookup::new(backend),
        }
    }

    /// The backend that it runs on.
    #[inline(always)]
    pub fn backend(&self) -> SupportedBackend {
        self.backend
    }

    /// Where keys go.
    #[inline(always)]
    pub fn mapping(&self) -> &LineMapping {
        &self.mapping
    }

    /// Runs a job with the backend's codec.
    #[inline(always)]
    pub fn run<J: LineJob>(&self, job: J) -> J::Output {
        match &self.reader {
            None => self.backend.run_with_bit_instructions(OnPacked(job)),
            Some(reader) => self.backend.run_with_select(OnSorted(reader, job)),
        }
    }

    /// Runs a job with a codec that every CPU has, so that it is compiled only once for each layout.
    #[inline(always)]
    pub fn run_on_baseline<J: LineJob>(&self, job: J) -> J::Output {
        match &self.reader {
            None => OnPacked(job).run::<Baseline>(),
            Some(reader) => OnSorted(reader, job).run::<u64, _>(Broadword),
        }
    }

    /// Looks up one hash. In packed lines that is inline, with no dispatch on the backend.
    #[inline(always)]
    pub fn contains(&self, lines: &[Line], counts: &dyn Counted, hash: u64) -> bool {
        let mapping = &self.mapping;
        let Some(reader) = &self.reader else {
            let table = Table { codec: PackedLines::<<Baseline as Lanes>::Lines>::default(), mapping, lines };
            return table.contains(table.home(hash), counts);
        };
        let (at_home, is_unsure) = self.home_lookup.run(reader, &lines[mapping.home_line(hash) as usize], hash);
        if is_unsure { self.look_again(reader, lines, counts, hash) } else { at_home }
    }

    #[inline(never)]
    fn look_again(&self, reader: &RunReader, lines: &[Line], counts: &dyn Counted, hash: u64) -> bool {
        let table = Table { codec: SortedLines::<u64, _>::new(reader, Broadword), mapping: &self.mapping, lines };
        table.contains(table.home(hash), counts)
    }

    /// Starts loading a hash's home line, and the line in which it may be a guest.
    #[inline(always)]
    pub fn prefetch(&self, lines: &[Line], hash: u64) {
        self.run_on_baseline(PrefetchJob { mapping: &self.mapping, lines, hash });
    }

    /// Looks up a batch, with one element of `found` for each key.
    pub fn contains_many(&self, lines: &[Line], counts: &dyn Counted, batch: &Batch<'_>, found: &mut [bool]) {
        let (blocks, rest) = found.as_chunks_mut::<BLOCK>();
        // The last keys are prefetched first, so that their lines arrive while the blocks are looked up.
        let (buffer, is_large) = (&mut [0; BLOCK], !stays_in_cache(size_of_val(lines)));
        let hashes = batch.prefetched(BLOCK * blocks.len(), buffer, is_large, |hash| self.prefetch(lines, hash));
        if !blocks.is_empty() {
            let job = LookupJob { mapping: &self.mapping, lines, counts, batch, blocks };
            match &self.reader {
                None => self.backend.run(job),
                Some(reader) => self.backend.run_with_select((&**reader, job)),
            }
        }
        rest.iter_mut().zip(hashes).for_each(|(answer, &hash)| *answer = self.contains(lines, counts, hash));
    }
}

struct PrefetchJob<'a> {
    mapping: &'a LineMapping,
    lines: &'a [Line],
    hash: u64,
}

impl LineJob for PrefetchJob<'_> {
    type Output = ();

    #[inline(always)]
    fn run<C: LineCodec>(self, codec: C) {
        let table = Table { codec, mapping: self.mapping, lines: self.lines };
        let home = table.home(self.hash);
        let can_leave = codec.class(home.fingerprint) < C::CLASSES;
        for line in [home.group, core::hint::select_unpredictable(can_leave, table.other_line(home), home.group)] {
            // The lines of a view need not be aligned, and then each lies in two cache lines.
            let first = self.lines.as_ptr().wrapping_add(line as usize).cast::<u8>();
            prefetch(first);
            prefetch(first.wrapping_add(size_of::<Line>() - 1));
        }
    }
}

struct LookupJob<'a> {
    mapping: &'a LineMapping,
    lines: &'a [Line],
    counts: &'a dyn Counted,
    batch: &'a Batch<'a>,
    blocks: &'a mut [[bool; BLOCK]],
}

impl LookupJob<'_> {
    #[cfg_attr(optimised, inline(always))]
    fn run_with<V: Lanes, C: lookups::BlockScan>(self, codec: C) {
        let Self { mapping, lines, counts, batch, blocks } = self;
        lookups::contains_blocks::<V, C>(Table { codec, mapping, lines }, counts, *batch, blocks);
    }
}

impl Job for LookupJob<'_> {
    type Output = ();

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Lanes>(self) {
        self.run_with::<V, _>(PackedLines::<V::Lines>::default());
    }
}

impl SelectJob for (&RunReader, LookupJob<'_>) {
    type Output = ();

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Lanes, S: Select>(self, select: S) {
        self.1.run_with::<V, _>(SortedLines::<V, S>::new(self.0, select));
    }
}
