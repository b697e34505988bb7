//! `coucal dedup`.

mod seen;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueHint;
use coucal::{AnyBuilder, AnyFilter, DEFAULT_SEED, Filter, FilterKind, FilterMut, KeyType};

use crate::input::{KeyReader, KeyTypeName, Lists, ReadOptions};
use crate::lock::Lock;
use crate::output::LineWriter;
use crate::{numbers, store};
use seen::Seen;

/// Print each line the first time that its key is seen
#[derive(clap::Args)]
#[command(after_help = "\
A repeat is never printed. A new line is dropped by mistake at the false-positive rate, by default
at most 1 in 1,000; lower --fpr if that matters. Empty lines are not keys, and are not printed.

With --state, the keys are saved on a timer, at the end, and on SIGINT or SIGTERM. Only lines that
were written out are recorded, so after a crash some may be printed again, but none is lost.

Examples:
  coucal dedup urls.txt.gz --fpr 1e-6
  tail -f access.log | coucal dedup --field 1 --state visitors.coucal")]
pub struct Args {
    /// Lists of keys. None, or -, means standard input
    #[arg(value_hint = ValueHint::FilePath)]
    keys: Vec<PathBuf>,
    /// A growing filter of the keys seen so far, which is created or continued
    #[arg(long, value_name = "FILTER", value_hint = ValueHint::FilePath)]
    state: Option<PathBuf>,
    /// Seconds between saves of the state
    #[arg(long, value_name = "SECONDS", default_value = "30", requires = "state", value_parser = clap::value_parser!(u64).range(1..))]
    save_every: u64,
    /// The rate at which new lines may be dropped [default: 0.1%, or the state's]
    #[arg(long, value_name = "P", value_parser = numbers::rate, allow_negative_numbers = true)]
    fpr: Option<f64>,
    /// The seed of the hash. Keep it secret if others choose the keys [default: that of build, or the state's]
    #[arg(long, value_name = "S", value_parser = numbers::seed)]
    seed: Option<u64>,
    /// What a key is [default: text, or the state's]
    #[arg(long)]
    key_type: Option<KeyTypeName>,
    /// Treat text keys that differ only in case as one
    #[arg(long)]
    ignore_case: bool,
    #[command(flatten)]
    reading: ReadOptions,
}

impl Args {
    fn new_filter(&self) -> Result<AnyFilter> {
        let key_type = self.key_type.unwrap_or(KeyTypeName::Text).key_type(self.ignore_case);
        // Planned for a long stream, so that each line takes one lookup.
        let builder = AnyBuilder::new(FilterKind::Growing).capacity(10_000).grow_to(100_000_000).key_type(key_type);
        Ok(builder.false_positive_rate(self.fpr.unwrap_or(0.001)).seed(self.seed.unwrap_or(DEFAULT_SEED)).build()?)
    }

    fn saved_filter(&self, path: &Path) -> Result<AnyFilter> {
        let (filter, name) = (store::load(path, None)?, path.display());
        let (kind, key_type, rate) = (filter.kind(), filter.key_type(), filter.false_positive_rate());
        ensure!(
            kind.can_grow() && kind.can_remove(),
            "{name} is a {kind} filter, but a state must be built with --growing"
        );
        let asked_type = self.key_type.map(|name| name.key_type(key_type == KeyType::TextIgnoreCase));
        let saved_type = filter.given().key_type(key_type);
        let same_type = asked_type.zip(saved_type).is_none_or(|(asked, saved)| asked == saved)
            && !(self.ignore_case && key_type == KeyType::Text);
        ensure!(same_type, "{name} was made with key type {key_type}, which cannot change");
        ensure!(self.fpr.is_none_or(|asked| asked == rate), "{name} was made with --fpr {rate}, which cannot change");
        ensure!(self.seed.is_none_or(|asked| asked == filter.seed()), "{name} was made with another --seed");
        Ok(filter)
    }

    fn open(&self) -> Result<(AnyFilter, Option<Lock>)> {
        let Some(path) = &self.state else { return Ok((self.new_filter()?, None)) };
        store::check_apart(path, &self.keys)?;
        store::check_replaceable(path)?;
        let lock = Lock::take(path)?;
        if path.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            return Ok((self.saved_filter(path)?, Some(lock)));
        }
        let filter = self.new_filter()?;
        lock.write(&filter)?;
        Ok((filter, Some(lock)))
    }
}

pub fn run(args: &Args) -> Result<()> {
    let (mut filter, file) = args.open()?;
    let parser = KeyReader::of(&filter, args.key_type)?;
    filter.record_given(parser.forms());
    let seen = Arc::new(Seen::new(filter, file));
    if args.state.is_some() {
        Arc::clone(&seen).save_in_background(Duration::from_secs(args.save_every))?;
    }
    let lists =
        Lists { paths: &args.keys, options: &args.reading, parser, shows_progress: !io::stdout().is_terminal() };
    let (mut writer, mut is_new) = (LineWriter::default(), Vec::new());
    let outcome = lists.for_each_block(|mut block| {
        block.trust_whole_lines();
        let all_stored = seen.admit(block.hashes, &mut is_new);
        writer
            .write(block.records.iter().zip(&is_new).filter(|&(_, &is_new)| is_new).map(|(record, _)| record.bytes))?;
        seen.confirm_written();
        all_stored.map(|()| true)
    });
    seen.close().and(outcome)
}
