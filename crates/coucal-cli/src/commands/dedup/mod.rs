//! `coucal dedup`.

mod memories;
mod seen;
#[allow(unsafe_code)]
mod signals;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueHint;
use coucal::front_end::ListFlags;
use coucal::{AnyBuilder, AnyFilter, DEFAULT_SEED, Filter, FilterKind, FilterMut, KeyType};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::exact::{ExactSet, Window};
use crate::input::{self, Hasher, KeyReader, KeyTypeName, Lists, Purpose, ReadOptions};
use crate::lock::Lock;
use crate::output::{self, LineWriter};
use crate::{numbers, report, store};
use memories::{Exact, Expiring, Growing, Memory};
use seen::Seen;

/// Print each line the first time that its key is seen
#[derive(clap::Args)]
#[command(after_help = "\
It is exact, in under 32 bytes for each distinct key. Empty lines are not keys, and are not printed.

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
    /// Go by the time in this field or JSON path, as RFC 3339 or Unix time, and not by the clock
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

/// Most of the memory that the machine and any container leave. Past that, the system might kill the process unsaved.
fn default_memory_limit() -> u64 {
    let system = System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()));
    let in_container = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let free = [Some(system.available_memory() + system.free_swap()), in_container];
    free.into_iter().flatten().filter(|&bytes| bytes != 0).min().map_or(u64::MAX, |bytes| bytes / 10 * 9)
}

impl Args {
    fn key_type(&self) -> KeyType {
        self.key_type.unwrap_or(KeyTypeName::Text).key_type(self.ignore_case)
    }

    fn new_filter(&self, rate: f64) -> Result<AnyFilter> {
        let builder = match self.window {
            Some(window) => {
                AnyBuilder::new(FilterKind::Expiring).window(window).manual_clock(self.time_field.is_some())
            }
            None => AnyBuilder::new(FilterKind::Growing).capacity(10_000),
        };
        Ok(builder
            .key_type(self.key_type())
            .false_positive_rate(rate)
            .seed(self.seed.unwrap_or(DEFAULT_SEED))
            .build()?)
    }

    /// Checks the options against what a state was made with. A `rate` of zero is exact.
    fn check_settings(
        &self,
        path: &Path,
        key_type: KeyType,
        rate: f64,
        window: Option<(Duration, bool)>,
    ) -> Result<()> {
        let is_other_type =
            self.key_type.is_some_and(|name| name.key_type(key_type == KeyType::TextIgnoreCase) != key_type);
        let has_time_field = window.is_some_and(|(_, has_time_field)| has_time_field);
        let setting = if is_other_type || self.ignore_case && key_type == KeyType::Text {
            format!("key type {key_type}")
        } else if self.fpr.is_some_and(|asked| asked != rate) {
            if rate == 0.0 { "no --fpr".to_owned() } else { format!("--fpr {rate}") }
        } else if self.window.is_some_and(|asked| Some(asked) != window.map(|(window, _)| window)) {
            window.map_or("no --window".to_owned(), |(window, _)| format!("--window {}", report::duration(window)))
        } else if self.time_field.is_some() != has_time_field {
            format!("{} --time-field", if has_time_field { "a" } else { "no" })
        } else {
            return Ok(());
        };
        bail!("{} was made with {setting}, which cannot change", path.display())
    }

    fn saved_filter(&self, path: &Path) -> Result<AnyFilter> {
        let (filter, name) = (store::load(path, None)?, path.display());
        let (kind, details) = (filter.kind(), filter.details());
        ensure!(
            kind.can_grow() || kind.expires(),
            "{name} is a {kind} filter, but a state must be built with --growing or --window"
        );
        let key_type = KeyReader::of(&filter, self.key_type, &self.reading)?.key_type;
        let window = details.window.map(|window| (window, details.has_manual_clock));
        self.check_settings(
            path,
            filter.given().key_type(filter.key_type()).unwrap_or(key_type),
            filter.false_positive_rate(),
            window,
        )?;
        ensure!(self.seed.is_none_or(|asked| asked == filter.seed()), "{name} was made with another --seed");
        Ok(filter)
    }

    fn exact_set(&self, saved: Option<&Path>) -> Result<ExactSet> {
        let Some(path) = saved else {
            let nanoseconds = self.window.map(|window| u64::try_from(window.as_nanos()).unwrap_or(u64::MAX));
            let has_time_field = self.time_field.is_some();
            return ExactSet::new(
                self.key_type(),
                nanoseconds.map(|nanoseconds| Window { nanoseconds, has_time_field }),
            );
        };
        let set = ExactSet::load(path)?;
        let window = set.window().zip(set.window.map(|window| window.has_time_field));
        self.check_settings(path, set.digester.key_type, 0.0, window).map(|()| set)
    }

    fn print_new<M: Memory>(&self, mut memory: M, hasher: &impl Hasher<Hash = M::Key>, file: StateFile) -> Result<()> {
        if let Some(lock) = file.lock.as_ref().filter(|_| !file.was_there) {
            memory.save(lock)?;
        }
        let seen = Arc::new(Seen::new(memory, file.lock));
        if self.state.is_some() {
            Arc::clone(&seen).save_in_background(Duration::from_secs(self.save_every))?;
        }
        let (purpose, shows_progress) =
            (Purpose::Compare { time_field: self.time_field.as_deref() }, !io::stdout().is_terminal());
        let (mut writer, mut is_new) = (LineWriter::default(), Vec::new());
        let outcome = Lists { paths: &self.keys, options: &self.reading, purpose, shows_progress }.for_each_block(
            hasher,
            |block| {
                let all_stored = seen.admit(&block.hashes, &block.times, &mut is_new, file.memory_limit);
                let new = block.records.iter().zip(&is_new).filter(|&(_, &is_new)| is_new).map(|(&record, _)| record);
                writer.write(block.header.into_iter().chain(new))?;
                let saved = if self.state.is_some() { ", and the state is saved" } else { "" };
                seen.confirm_written().and(all_stored).map(|()| true).with_context(|| {
                    format!(
                        "stopped early{saved}; --memory-limit allows more keys, and --window or --fpr needs less memory"
                    )
                })
            },
        );
        seen.close().and(outcome)
    }
}

/// What is known before the state is read.
struct StateFile {
    lock: Option<Lock>,
    was_there: bool,
    memory_limit: u64,
}

pub fn run(args: &Args) -> Result<()> {
    output::check_apart(&args.keys)?;
    if let Some(path) = args.state.as_ref().filter(|path| !store::is_exact_state(path)) {
        store::check_apart(path, &args.keys)?;
        store::check_replaceable(path)?;
    }
    let lock = args.state.as_deref().map(Lock::take).transpose()?;
    let saved = args.state.as_deref().filter(|path| path.metadata().is_ok_and(|metadata| metadata.len() > 0));
    ensure!(args.time_field.is_none() || args.window.is_some() || saved.is_some(), "--time-field needs a --window");
    let file = StateFile {
        lock,
        was_there: saved.is_some(),
        memory_limit: args.memory_limit.unwrap_or_else(default_memory_limit),
    };
    let mut filter = match (saved, args.fpr) {
        (Some(path), _) if !store::is_exact_state(path) => args.saved_filter(path)?,
        (None, Some(rate)) => args.new_filter(rate)?,
        _ => {
            let set = args.exact_set(saved)?;
            let digester = set.digester;
            return args.print_new(Exact { set, unwritten: Vec::new() }, &digester, file);
        }
    };
    let reader = KeyReader::of(&filter, args.key_type, &args.reading)?;
    filter.record_given(reader.forms(&args.reading));
    let flags = filter.list_flags().with(ListFlags::TIDIED, args.reading.makes_tuples());
    filter.set_list_flags(flags.with(ListFlags::SKIPPED_KEYS, true));
    match filter {
        AnyFilter::Expiring(filter) => args.print_new(Expiring::new(filter), &reader, file),
        filter => args.print_new(Growing { filter, unwritten: Vec::new() }, &reader, file),
    }
}
