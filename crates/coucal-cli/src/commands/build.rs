//! `coucal build`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{ValueEnum, ValueHint};
use coucal::front_end::ListFlags;
use coucal::{
    AnyBuilder, AnyFilter, BuildError, DEFAULT_SEED, Filter, FilterKind, FilterMut, KeyType, Layout, Prehashed,
};

use crate::input::{KeyReader, KeyTypeName, Lists, Order, Purpose, ReadOptions};
use crate::lock::Lock;
use crate::{filter, numbers, report, store};

fn kinds() -> impl TypedValueParser<Value = FilterKind> {
    PossibleValuesParser::new(FilterKind::ALL.iter().map(|kind| PossibleValue::new(kind.name()).help(kind.summary())))
        .try_map(|name| FilterKind::ALL.iter().copied().find(|kind| kind.name() == name).ok_or("not a kind of filter"))
}

#[derive(Clone, Copy, ValueEnum)]
enum LayoutName {
    /// The default, and the faster
    Packed,
    /// Smaller: by one bit a key, or by four in a blocked filter
    SemiSorted,
}

/// Build a filter file from a list of keys
#[derive(clap::Args)]
#[command(after_help = "\
A list has one key a line, or is a hosts file or a JSON array. Blanks around a key and comment lines
are dropped, and a repeated key counts once. Lists may be compressed with gzip, bzip2, xz or zstd.

Examples:
  coucal build blocked.txt -o blocked.coucal
  coucal build ids.txt -o ids.coucal --key-type u64 --fpr 0.01% --capacity 5M
  coucal build hosts.gz -o hosts.coucal --ignore-case --headroom 20%
  coucal build users.csv -o emails.coucal --field email --growing")]
pub struct Args {
    /// Lists of keys. None, or -, means standard input
    #[arg(value_hint = ValueHint::FilePath)]
    keys: Vec<PathBuf>,
    /// The filter file to write
    #[arg(short, long, value_name = "FILTER", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// Copy every setting of this filter, as a patch from it needs
    #[arg(long, value_name = "FILTER", value_hint = ValueHint::FilePath, conflicts_with_all = [
        "fpr", "capacity", "headroom", "kind", "growing", "grow_to", "window", "layout", "seed", "ignore_case"])]
    like: Option<PathBuf>,
    /// The false-positive rate, as 0.001, 1e-3 or 0.1%
    #[arg(long, value_name = "P", default_value = "0.1%", value_parser = numbers::rate, allow_negative_numbers = true)]
    fpr: f64,
    /// How many keys must fit, as 5M or 5,000,000 [default: the keys given, and a few more]
    #[arg(long, value_name = "N", value_parser = numbers::count, allow_negative_numbers = true)]
    capacity: Option<usize>,
    /// Leave room for this many more keys than the lists have, as 20%
    #[arg(long, value_name = "PERCENT", value_parser = numbers::headroom, conflicts_with = "capacity")]
    headroom: Option<f64>,
    /// Fail, and keep the old file, if the lists have fewer distinct keys than this
    /// [default: half of those of --like, or a hundredth of those that are replaced]
    #[arg(long, value_name = "N", value_parser = numbers::count)]
    min_keys: Option<usize>,
    /// The kind of filter
    #[arg(long, default_value = "cuckoo", value_parser = kinds())]
    kind: FilterKind,
    /// The same as --kind growing
    #[arg(long)]
    growing: bool,
    /// Make a growing filter that is at its smallest and fastest up to this many keys. It can grow past that
    #[arg(long, value_name = "N", value_parser = numbers::count)]
    grow_to: Option<usize>,
    /// Make an expiring filter, whose keys leave after this long, as 90s, 10m or 7d
    #[arg(long, value_name = "TIME", value_parser = numbers::window)]
    window: Option<Duration>,
    /// How a cuckoo, growing or blocked filter stores its entries
    #[arg(long)]
    layout: Option<LayoutName>,
    /// The seed of the hash. Keep it secret if others choose the keys
    #[arg(long, value_name = "S", default_value_t = DEFAULT_SEED, value_parser = numbers::seed)]
    seed: u64,
    /// What a key is. It is saved in the file, and the other commands and every language follow it [default: text]
    #[arg(long)]
    key_type: Option<KeyTypeName>,
    /// Treat text keys that differ only in case as one. This is saved in the file too
    #[arg(long)]
    ignore_case: bool,
    #[command(flatten)]
    reading: ReadOptions,
}

impl Args {
    fn kind(&self) -> FilterKind {
        let grows = self.growing || self.grow_to.is_some();
        match self.kind {
            FilterKind::Cuckoo if grows => FilterKind::Growing,
            FilterKind::Cuckoo if self.window.is_some() => FilterKind::Expiring,
            kind => kind,
        }
    }

    fn reader(&self) -> KeyReader {
        KeyReader { key_type: self.key_type.unwrap_or(KeyTypeName::Text).key_type(self.ignore_case), seed: self.seed }
    }

    fn builder(&self, capacity: usize) -> Result<AnyBuilder> {
        let (kind, KeyReader { key_type, seed }) = (self.kind(), self.reader());
        let layout =
            self.layout.map(|name| if let LayoutName::SemiSorted = name { Layout::SemiSorted } else { Layout::Packed });
        if (self.growing || self.grow_to.is_some()) && !kind.can_grow() {
            bail!("--growing and --grow-to are for --kind cuckoo; a {kind} filter cannot grow");
        } else if layout.is_some_and(|layout| !kind.layouts().contains(&layout)) {
            bail!("a {kind} filter has no such --layout; leave it out, or use --kind cuckoo");
        }
        ensure!(self.window.is_some() == kind.expires(), "--window and --kind expiring go together");
        let builder =
            AnyBuilder::new(kind).capacity(capacity).false_positive_rate(self.fpr).layout(layout).grow_to(self.grow_to);
        Ok(builder.window(self.window).key_type(key_type).seed(seed).threads(rayon::current_num_threads()))
    }

    fn capacity_for(&self, keys: usize) -> usize {
        let room = self.headroom.map_or((keys / 1000).max(100), |share| (keys as f64 * share).ceil() as usize);
        // Shards with one --grow-to must have the same settings to merge, whatever each one holds.
        self.capacity.or(self.grow_to.map(|most| most.min(1000))).unwrap_or(keys.saturating_add(room))
    }

    /// An empty or short list is what a download that failed leaves. A new file with a size of its own may start empty.
    fn check_enough(&self, keys: usize, model: Option<&AnyFilter>) -> Result<()> {
        let (name, is_sized) = (self.output.display(), self.capacity.is_some() || filter::sizes_itself(self.kind()));
        let replaced = store::header(&self.output, None).map_or(0, |old| old.keys() as usize);
        let least = replaced.div_ceil(100).max(model.map_or(0, |model| model.len().div_ceil(2)));
        let (count, command) = (report::keys(keys), report::command_with(&format!("--min-keys {keys}")));
        let problem = match self.min_keys {
            Some(least) if keys < least => format!("{count}, fewer than --min-keys {least}"),
            None if keys == 0 && (least > 0 || !is_sized) => "no keys".to_owned(),
            None if keys < least => format!("{count}, far fewer than before"),
            _ => return Ok(()),
        };
        let advice = if self.min_keys.is_none() { &format!(". If that is right, run:{command}") } else { "" };
        bail!("the list has {problem}, so {name} is unchanged{advice}")
    }

    fn build(&self, keys: &[Prehashed]) -> Result<AnyFilter> {
        let capacity = self.capacity_for(keys.len());
        let (fits, count) = (filter::sizes_itself(self.kind()) || keys.len() <= capacity, report::number(keys.len()));
        let advice = "raise it, leave it out, or add --growing";
        ensure!(fits, "the list has {count} distinct keys, more than --capacity {capacity}; {advice}");
        self.builder(capacity)?.build_from(keys).map_err(|error| match error {
            BuildError::Refused(cause) => filter::cannot_grow(cause),
            BuildError::KeysCollide => anyhow!("the keys collide under this seed; choose another --seed"),
            error => error.into(),
        })
    }
}

fn build_like(model: AnyFilter, keys: Vec<Prehashed>) -> Result<AnyFilter> {
    ensure!(
        filter::sizes_itself(model.kind()) || keys.len() <= model.capacity(),
        "the list has {} distinct keys, more than the capacity of the --like filter, {}. Build it with more room, and \
         ship the whole file in place of a patch:\n  coucal build KEYS -o FILTER {}",
        report::number(keys.len()),
        report::number(model.capacity()),
        filter::rebuild_flags(&model, keys.len())
    );
    let hashes: Vec<u64> = keys.into_iter().map(|key| key.0).collect();
    model.refilled(&hashes, rayon::current_num_threads()).map_err(|cause| anyhow!("the keys do not fit: {cause}"))
}

pub fn run(args: &Args) -> Result<()> {
    // Wrong settings and paths are refused before a long list is read. The table's pages are never touched.
    args.builder(args.capacity_for(0))?.build()?;
    store::check_apart(&args.output, &args.keys)?;
    store::check_replaceable(&args.output)?;
    let model = args.like.as_ref().map(|path| store::load(path, None)).transpose()?;
    let reader =
        model.as_ref().map_or(Ok(args.reader()), |model| KeyReader::of(model, args.key_type, &args.reading))?;
    let folds_tuples = args.reading.makes_tuples() && reader.key_type == KeyType::TextIgnoreCase;
    ensure!(!folds_tuples, "a key of several fields cannot ignore case, since programs would not find it");

    let tidies = !args.reading.lines && model.as_ref().is_none_or(|model| model.list_flags().has(ListFlags::TIDIED));
    let purpose = Purpose::Change { tidies };
    let keys = Lists { paths: &args.keys, options: &args.reading, purpose, shows_progress: true }
        .distinct(reader, Order::Rising)?;
    args.check_enough(keys.len(), model.as_ref())?;
    let has_keys = !keys.is_empty();
    let mut filter = match model {
        Some(model) => build_like(model, keys)?,
        None => args.build(&keys)?,
    };
    if has_keys {
        filter.record_given(reader.forms(&args.reading));
    }
    filter.set_list_flags(ListFlags::default().with(ListFlags::TIDIED, tidies));
    Lock::take(&args.output)?.save(&filter, "built")
}
