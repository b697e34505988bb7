//! Reading key lists as people publish them.
//!
//! [`source`] gives a list's text, and [`reader`] finds the keys in it: in [`lines`], in the [`cells`] of a [`table`],
//! or in [`json`]. [`shapes`] refuses a list whose lines are not keys, and [`advice`] finds options that read it.
//! [`keys`] hashes the keys.

mod advice;
mod cells;
mod compressed;
mod json;
mod keys;
mod lines;
mod options;
mod reader;
mod shapes;
mod source;
mod table;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use coucal::Prehashed;
use rayon::slice::ParallelSliceMut;

use crate::report;
pub use keys::{Hasher, KeyReader};
pub use lines::trim;
pub use options::{KeyTypeName, ReadOptions, field};
use reader::ListReader;
use source::Source;
pub use source::named_file;

/// The keys of one read, each with the record that it is in. A record may hold several.
pub struct Block<'a, T> {
    /// The header row of a table, which comes once.
    pub header: Option<&'a [u8]>,
    pub records: Vec<&'a [u8]>,
    pub hashes: Vec<T>,
    /// Nanoseconds since 1970, if a time field was asked for.
    pub times: Vec<u64>,
}

impl<H> Block<'_, H> {
    /// An empty block, with room for the lines of a text if they are of a usual length.
    fn for_text(text: &[u8]) -> Self {
        let lines = (text.len() / 16).min(1 << 13);
        Self { header: None, records: Vec::with_capacity(lines), hashes: Vec::with_capacity(lines), times: Vec::new() }
    }
}

/// What the keys are for, which decides what is done unasked.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// They go into a filter or out of it. Lines are tidied, or else taken exactly.
    Change { tidies: bool },
    /// They are looked up in a filter that was made so. `holds` looks one up.
    Query { tidies: bool, holds: &'a dyn Fn(&[u8]) -> bool },
    /// They are compared with each other. Whole lines are taken exactly. A line with no key has the default hash.
    Compare { time_field: Option<&'a str> },
}

impl<'a> Purpose<'a> {
    fn is_query(self) -> bool {
        matches!(self, Self::Query { .. })
    }

    /// Whether every line is handed over, with a key or without.
    fn keeps_all(self) -> bool {
        matches!(self, Self::Compare { .. })
    }

    fn time_field(self) -> Option<&'a str> {
        if let Self::Compare { time_field } = self { time_field } else { None }
    }
}

/// What takes each block, and says whether to go on.
type Take<'a, T> = dyn FnMut(&mut Block<'_, T>) -> Result<bool> + 'a;

/// The order that distinct hashes come in. Neither depends on the order of the list.
#[derive(Clone, Copy)]
pub enum Order {
    /// For a bulk build.
    Rising,
    /// For inserts, which in rising order would sweep the table from one end and fill it unevenly.
    Scattered,
}

/// Some lists, read one after another.
pub struct Lists<'a> {
    /// None at all means standard input.
    pub paths: &'a [PathBuf],
    pub options: &'a ReadOptions,
    pub purpose: Purpose<'a>,
    pub shows_progress: bool,
}

/// The paths of some lists, with `-` for standard input if there are none.
pub fn or_standard_input(paths: &[PathBuf]) -> impl Iterator<Item = &Path> {
    paths.iter().map(PathBuf::as_path).chain(paths.is_empty().then_some(Path::new("-")))
}

impl Lists<'_> {
    /// Hands over keys as soon as they have arrived, until `take` says to stop.
    ///
    /// The keys before a bad line are handed over before its error, wherever the reads happen to end.
    pub fn for_each_block<H: Hasher>(&self, hasher: &H, take: &mut Take<'_, H::Hash>) -> Result<()> {
        for path in self.paths.iter().filter_map(|path| named_file(path)) {
            fs::metadata(path).with_context(|| format!("cannot read the key list {}", path.display()))?;
        }
        let mut has_header = false;
        for path in or_standard_input(self.paths) {
            let source = Source::open(path, self.shows_progress)?;
            if !ListReader::new(source, self.options, self.purpose, hasher).run(&mut has_header, take)? {
                break;
            }
        }
        Ok(())
    }

    /// The hashes of all the keys, each once.
    pub fn distinct(&self, reader: KeyReader, order: Order) -> Result<Vec<Prehashed>> {
        let mut hashes: Vec<Prehashed> = Vec::new();
        self.for_each_block(&reader, &mut |block| {
            let fits = hashes.try_reserve(block.hashes.len()).is_ok();
            ensure!(fits, "the keys do not fit in memory; build shards and merge them");
            hashes.extend_from_slice(&block.hashes);
            Ok(true)
        })?;
        let progress = report::progress("finding repeats in", None);
        progress.set_position(size_of_val(hashes.as_slice()) as u64);
        match order {
            Order::Rising => hashes.par_sort_unstable_by_key(|hash| hash.0),
            Order::Scattered => hashes.par_sort_unstable_by_key(|hash| hash.0.rotate_left(32)),
        }
        hashes.dedup();
        Ok(hashes)
    }
}
