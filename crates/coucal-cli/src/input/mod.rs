//! Reading key lists as people publish them.
//!
//! A list goes through [`source`] (decompression and encoding), [`records`] (lines), [`fields`] (the key's
//! part of a line) and [`keys`] (its hash).

mod csv;
mod fields;
mod hints;
mod json;
mod keys;
mod options;
mod records;
mod source;
mod zstd;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use coucal::Prehashed;
use indicatif::ProgressDrawTarget;
use rayon::slice::ParallelSliceMut;

use crate::report;
use fields::FieldPicker;
pub use fields::trim;
use hints::Hints;
pub use keys::KeyReader;
pub use options::{KeyTypeName, ReadOptions};
pub use records::Record;
use source::Source;
pub use source::named_file;

/// The records of one read that hold a key, and the hashes of those keys.
pub struct Block<'a> {
    pub records: &'a [Record<'a>],
    pub hashes: &'a [Prehashed],
    hints: &'a mut Hints,
}

impl Block<'_> {
    /// Says that whole lines are meant as keys, so that no warning suggests `--field`.
    pub fn trust_whole_lines(&mut self) {
        self.hints.trust_whole_lines();
    }
}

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
    pub parser: KeyReader,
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
    pub fn for_each_block(&self, mut take: impl FnMut(Block<'_>) -> Result<bool>) -> Result<()> {
        for path in self.paths.iter().filter_map(|path| named_file(path)) {
            fs::metadata(path).with_context(|| format!("cannot read the key list {}", path.display()))?;
        }
        let (options, parser) = (self.options, self.parser);
        let is_plain = parser.is_text() && !(options.picks_a_field() || options.comments || options.trim);
        let (mut hints, mut hashes) = (Hints::default(), Vec::new());
        let (mut skipped, mut first_skipped, mut go_on) = (0usize, None, true);
        for path in or_standard_input(self.paths) {
            let (mut source, mut picker) = (Source::open(path)?, FieldPicker::new(options, parser.is_text()));
            if !self.shows_progress {
                source.progress.set_draw_target(ProgressDrawTarget::hidden());
            }
            let (list, mut has_keys) = (source.name.clone(), false);
            records::for_each_block(&mut source, picker.csv_reader(), |records| {
                picker.take_header(&list, records)?;
                hashes.clear();
                let mut failure = None;
                for at in 0..records.len() {
                    let record = records[at];
                    let key = if is_plain { Ok(Some(record.bytes)) } else { picker.key(record.bytes) };
                    let hash = match key {
                        Ok(None) => continue,
                        Ok(Some(key)) if parser.is_text() => {
                            hints.look_at(&list, record, key, options);
                            parser.hash(key)
                        }
                        Ok(Some(key)) => parser.hash(key),
                        Err(problem) => Err(problem),
                    };
                    match hash {
                        Ok(hash) => {
                            records[hashes.len()] = record;
                            hashes.push(hash);
                        }
                        Err(problem) if options.skip_invalid => {
                            skipped += 1;
                            first_skipped.get_or_insert_with(|| describe(&list, record, &problem));
                        }
                        Err(problem) => {
                            let could_be_title = !has_keys && hashes.is_empty() && !options.header;
                            let title = if could_be_title { "If it is a title, --header skips it. " } else { "" };
                            let line = describe(&list, record, &problem);
                            failure = Some(anyhow!("{line}. {title}--skip-invalid goes on past such lines"));
                            break;
                        }
                    }
                }
                has_keys |= !hashes.is_empty();
                go_on = take(Block { records: &records[..hashes.len()], hashes: &hashes, hints: &mut hints })?;
                hints.judge(false);
                failure.filter(|_| go_on).map_or(Ok(go_on), Err)
            })?;
            hints.next_list();
            if !go_on {
                break;
            }
        }
        if let Some(first) = first_skipped {
            let lines = if skipped == 1 { "line" } else { "lines" };
            report::note(format_args!("skipped {} {lines} with no valid key; {first}", report::number(skipped)));
        }
        Ok(())
    }

    /// The hashes of all the keys, each once.
    pub fn distinct(&self, order: Order) -> Result<Vec<Prehashed>> {
        let mut hashes: Vec<Prehashed> = Vec::new();
        self.for_each_block(|block| {
            let fits = hashes.try_reserve(block.hashes.len()).is_ok();
            ensure!(fits, "the keys do not fit in memory; build shards and merge them");
            hashes.extend_from_slice(block.hashes);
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

fn describe(list: &str, record: Record<'_>, problem: &str) -> String {
    format!("line {} of {list} is {}, but {problem}", record.number, report::quoted(record.bytes))
}
