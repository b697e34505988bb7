//! `coucal dedup`.

mod limit;
pub mod memory;
mod rerun;
mod seen;
#[allow(unsafe_code)]
mod signals;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::ValueHint;
use coucal::front_end::ListFlags;
use coucal::{AnyBuilder, AnyFilter, DEFAULT_SEED, Filter, FilterKind, FilterMut, KeyType};

use crate::exact::{Digester, ExactSet, Window};
use crate::filter::sizes_itself;
use crate::input::{self, KeyReader, KeyTypeName, Lists, Purpose, ReadOptions};
use crate::lock::Lock;
use crate::output::{self, LineWriter};
use crate::{numbers, report, store};
use memory::Memory;
use seen::Seen;

/// Print each line the first time that its key is seen
#[derive(clap::Args)]
#[command(after_help = "\
It is exact, in under 32 bytes for each distinct key. A line with no valid key is printed.

With --state, the keys are saved on a timer, at the end, and on SIGINT, SIGTERM or SIGHUP. Only lines
that were written out are recorded, so after a crash some may be printed again, but none is lost.

Examples:
  coucal dedup urls.txt.gz
  tail -f access.log | coucal dedup --field 1 --window 10m --state visitors.state
  coucal dedup events.json --json-field id --window 1h --time-field time")]
pub struct Args {
    /// Lists of keys. None, or -, means standard input
    #[arg(value_hint = ValueHint::FilePath)]
    keys: Vec<PathBuf>,
    /// A file of the keys seen so far, which is created or continued with the settings that it has
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    state: Option<PathBuf>,
    /// Seconds between saves of the state
    #[arg(long, value_name = "SECONDS", default_value = "30", requires = "state", value_parser = clap::value_parser!(u64).range(1..))]
    save_every: u64,
    /// A line is a repeat only if its key was printed less than this long ago, as 90s, 10m or 7d
    #[arg(long, value_name = "TIME", value_parser = numbers::window)]
    window: Option<Duration>,
    /// Go by the time in this field or JSON path, a date and time or Unix time, and not by the clock
    #[arg(long, value_name = "N|NAME", value_parser = input::field)]
    time_field: Option<String>,
    /// Use a filter, which takes a tenth of the memory and drops new lines at this rate
    #[arg(long, value_name = "P", value_parser = numbers::rate, allow_negative_numbers = true)]
    fpr: Option<f64>,
    /// Stop, with the state saved, before the keys take more than this [default: most of the free memory]
    #[arg(long, value_name = "SIZE", value_parser = numbers::bytes)]
    memory_limit: Option<u64>,
    /// The seed of a filter's hash. Keep it secret if others choose the keys [default: that of build]
    #[arg(long, value_name = "S", value_parser = numbers::seed)]
    seed: Option<u64>,
    /// What a key is [default: text]
    #[arg(long)]
    key_type: Option<KeyTypeName>,
    /// Treat text keys that differ only in case as one
    #[arg(long)]
    ignore_case: bool,
    #[command(flatten)]
    reading: ReadOptions,
}

impl Args {
    /// The fields of the key and of the time, as a message names them.
    fn fields(&self) -> String {
        let (names, time) = ([&self.reading.field[..], &self.reading.json_field].concat(), self.time_field.as_ref());
        let key = if names.is_empty() { "whole lines".to_owned() } else { format!("the fields {names:?}") };
        key + &time.map_or(String::new(), |name| format!(" and --time-field {name}"))
    }

    fn new_state(&self) -> Result<(ExactSet, Option<AnyFilter>)> {
        ensure!(self.time_field.is_none() || self.window.is_some(), "--time-field needs a --window");
        let key_type = self.key_type.unwrap_or(KeyTypeName::Text).key_type(self.ignore_case);
        let window = Window::new(self.window, self.time_field.is_some());
        let expiring = AnyBuilder::new(FilterKind::Expiring).manual_clock(self.time_field.is_some());
        let builder = match window {
            Some(window) => expiring.window(Duration::from_nanos(window.kept())),
            None => AnyBuilder::new(FilterKind::Growing).capacity(10_000),
        };
        let builder = builder.key_type(key_type).seed(self.seed.unwrap_or(DEFAULT_SEED));
        let filter = self.fpr.map(|rate| builder.false_positive_rate(rate).build()).transpose()?;
        let secret = [getrandom::u64()?, getrandom::u64()?];
        Ok((ExactSet::new(Digester { key_type, secret, filter: None }, window, 0)?, filter))
    }

    fn saved_state(&self, path: &Path) -> Result<(ExactSet, Option<AnyFilter>)> {
        if store::is_exact_state(path) {
            return Ok((ExactSet::load(path)?, None));
        }
        let (mut filter, name) = (store::load(path, None)?, path.display());
        let (kind, details) = (filter.kind(), filter.details());
        ensure!(sizes_itself(kind), "{name} is a {kind} filter, but a state must be built with --growing or --window");
        ensure!(self.seed.is_none_or(|asked| asked == filter.seed()), "{name} was made with another --seed");
        let key_type = KeyReader::of(&filter, self.key_type, &self.reading)?.key_type;
        let key_type = filter.given().key_type(filter.key_type()).unwrap_or(key_type);
        let window = Window::new(details.window, details.has_manual_clock);
        let empty = || ExactSet::new(Digester { key_type, secret: [0; 2], filter: None }, window, 0);
        Ok((memory::noted_set(&mut filter)?.map_or_else(empty, Ok)?, Some(filter)))
    }

    /// Checks the options against what a state was made with.
    fn check_settings(&self, path: &Path, set: &ExactSet, rate: Option<f64>) -> Result<()> {
        let (key_type, window) = (set.digester.key_type, set.window.map(Window::length));
        let asked = self.key_type.map(|name| name.key_type(key_type == KeyType::TextIgnoreCase));
        let has_time_field = set.window.is_some_and(|window| window.has_time_field);
        let setting = if asked.is_some_and(|asked| asked != key_type) || self.ignore_case && key_type == KeyType::Text {
            format!("key type {key_type}")
        } else if self.fpr.is_some() && self.fpr != rate {
            rate.map_or("no --fpr".to_owned(), |rate| format!("--fpr {rate}"))
        } else if self.window.is_some() && self.window != window {
            window.map_or("no --window".to_owned(), |window| format!("--window {}", report::duration(window)))
        } else if self.time_field.is_some() != has_time_field {
            format!("{} --time-field", if has_time_field { "a" } else { "no" })
        } else if let Some(fields) = set.fields.clone().filter(|fields| *fields != self.fields()) {
            fields
        } else {
            return Ok(());
        };
        bail!("{} was made with {setting}, which cannot change", path.display())
    }
}

pub fn run(args: &Args) -> Result<()> {
    output::check_apart(&args.keys)?;
    if let Some(path) = args.state.as_ref().filter(|path| !store::is_exact_state(path)) {
        store::check_apart(path, &args.keys)?;
        store::check_replaceable(path)?;
    }
    let lock = args.state.as_deref().map(Lock::take).transpose()?;
    let limit = args.memory_limit.unwrap_or_else(limit::by_default);
    let saved = args.state.as_deref().filter(|path| path.metadata().is_ok_and(|metadata| metadata.len() > 0));
    let (mut set, mut filter) = saved.map_or_else(|| args.new_state(), |path| args.saved_state(path))?;
    saved.map_or(Ok(()), |path| args.check_settings(path, &set, filter.as_ref().map(Filter::false_positive_rate)))?;
    if let Some(filter) = &mut filter {
        let reader = KeyReader::of(filter, args.key_type, &args.reading)?;
        set.digester = Digester { key_type: reader.key_type, secret: [0; 2], filter: Some(reader) };
        filter.record_given(reader.forms(&args.reading));
        let flags = filter.list_flags().with(ListFlags::TIDIED, args.reading.makes_tuples());
        filter.set_list_flags(flags.with(ListFlags::SKIPPED_KEYS, true));
    }
    set.fields = Some(args.fields());
    let (digester, mut memory) = (set.digester, Memory { set, filter, unwritten: Vec::new(), limit });
    lock.as_ref().filter(|_| saved.is_none()).map_or(Ok(()), |lock| memory.save(lock))?;
    let seen = Arc::new(Seen::new(memory, lock));
    Arc::clone(&seen).save_in_background(Duration::from_secs(args.save_every))?;

    let (purpose, options) = (Purpose::Compare { time_field: args.time_field.as_deref() }, &args.reading);
    let lists = Lists { paths: &args.keys, options, purpose, shows_progress: !io::stdout().is_terminal() };
    let (mut writer, mut is_new) = (LineWriter::default(), Vec::new());
    seen.close(lists.for_each_block(&digester, &mut |block| {
        let all_stored = seen.admit(block, &mut is_new);
        let new = block.records.iter().zip(&is_new).filter(|&(_, &is_new)| is_new).map(|(&record, _)| record);
        writer.write(block.header.into_iter().chain(new))?;
        seen.confirm_written(block, is_new.len()).and(all_stored).map(|()| true)
    }))
}
