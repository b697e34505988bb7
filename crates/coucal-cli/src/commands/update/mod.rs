//! `coucal add`, `coucal remove` and `coucal update`.

mod changes;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueHint;
use coucal::front_end::ListFlags;
use coucal::{Filter, FilterMut, Prehashed};

use crate::input::{self, KeyReader, KeyTypeName, Lists, Order, Purpose, ReadOptions};
use crate::lock::Lock;
use crate::store;

/// Add keys to a filter file
#[derive(clap::Args)]
#[command(after_help = "\
All the keys go in, or none. A repeated key counts once, but a key from an earlier run gets a
second copy, and each copy needs its own remove.

Examples:
  coucal add blocked.coucal new.txt
  echo evil.example | coucal add blocked.coucal --unique")]
pub struct AddArgs {
    #[command(flatten)]
    target: Target,
    /// Lists of keys. None, or -, means standard input
    #[arg(value_hint = ValueHint::FilePath, help_heading = None)]
    keys: Vec<PathBuf>,
    #[command(flatten)]
    adding: Adding,
}

/// Remove keys that were added to a filter file. Removing others can lose keys
#[derive(clap::Args)]
#[command(after_help = "\
Only remove keys that you added. A key that was never added may be a false positive, and removing
it takes out the entry of another key, which is then no longer found. So a list is refused if any
of its keys is absent. To follow a list that changes, diff and apply are safer.

Examples:
  coucal remove blocked.coucal pardoned.txt
  echo good.example | coucal remove blocked.coucal")]
pub struct RemoveArgs {
    #[command(flatten)]
    target: Target,
    /// Lists of keys. None, or -, means standard input
    #[arg(value_hint = ValueHint::FilePath, help_heading = None)]
    keys: Vec<PathBuf>,
    #[command(flatten)]
    removing: Removing,
}

/// Remove some keys and add others, in one step
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("changes").required(true).multiple(true), after_help = "\
Readers see the old file or the new one, and an error changes nothing. Removals come first, so they
make room, and a key in both lists ends up present. Only remove keys that you added.

Example:
  coucal update blocked.coucal --add new.txt --remove expired.txt")]
pub struct UpdateArgs {
    /// A list of keys to add, or - for standard input. May be repeated
    #[arg(long, value_name = "KEYS", group = "changes", value_hint = ValueHint::FilePath)]
    add: Vec<PathBuf>,
    /// A list of keys to remove, or - for standard input. May be repeated
    #[arg(long, value_name = "KEYS", group = "changes", value_hint = ValueHint::FilePath)]
    remove: Vec<PathBuf>,
    #[command(flatten)]
    adding: Adding,
    #[command(flatten)]
    removing: Removing,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
struct Target {
    /// The filter file, which is replaced in one step
    #[arg(value_hint = ValueHint::FilePath)]
    filter: PathBuf,
    /// Read keys as this type, for a filter that holds a mixture or is from an older release
    #[arg(long)]
    key_type: Option<KeyTypeName>,
    #[command(flatten)]
    reading: ReadOptions,
}

#[derive(clap::Args)]
struct Adding {
    /// Skip keys that seem present. A few of those are false positives, so the filter then refuses removals
    #[arg(long, help_heading = None)]
    unique: bool,
}

#[derive(clap::Args)]
struct Removing {
    /// Remove keys even if some are absent, or the filter has skipped keys. This can lose others
    #[arg(long, help_heading = None)]
    force: bool,
}

impl Target {
    /// Reads the keys and only then locks and loads the filter, so that a slow pipe holds up no other run.
    fn change(&self, remove: Option<(&[PathBuf], &Removing)>, add: Option<(&[PathBuf], &Adding)>) -> Result<()> {
        let name = self.filter.display();
        let first_list = add.map(|(lists, _)| lists).or(remove.map(|(lists, _)| lists)).and_then(<[_]>::first);
        let header = store::header(&self.filter, first_list.map(PathBuf::as_path))?;
        ensure!(
            remove.is_none() || header.kind().can_remove(),
            "{name} is a {} filter, which cannot remove keys without losing others. Rebuild it without those keys, or with \
             --kind cuckoo or --kind counting-bloom, which can remove",
            header.kind()
        );
        let parser = KeyReader::of_header(&header, self.key_type, &self.reading)?;
        let purpose = Purpose::Change { tidies: header.list_flags().has(ListFlags::TIDIED) };
        let read = |paths: &[PathBuf]| -> Result<Vec<Prehashed>> {
            Lists { paths, options: &self.reading, purpose, shows_progress: true }.distinct(parser, Order::Scattered)
        };
        let remove = remove.map(|(lists, removing)| read(lists).map(|keys| (keys, removing.force))).transpose()?;
        let add = add.map(|(lists, adding)| read(lists).map(|keys| (keys, adding.unique))).transpose()?;

        let (lock, mut filter) = (Lock::take(&self.filter)?, store::load(&self.filter, None)?);
        let same = KeyReader::of(&filter, self.key_type, &self.reading).is_ok_and(|now| now == parser)
            && filter.kind() == header.kind();
        ensure!(same, "{name} was rebuilt with other settings while the keys were read; run this again");
        let (held, mut done) = (filter.len(), Vec::new());
        if let Some((keys, force)) = remove {
            done.push(changes::remove(&self.filter, &mut filter, &keys, force)?);
        }
        if let Some((keys, unique)) = add {
            if !keys.is_empty() {
                filter.record_given(parser.forms(&self.reading));
            }
            done.push(changes::add(&self.filter, &mut filter, keys, unique)?);
        }
        if filter.len() < held && filter.load_factor() < 0.25 {
            filter.shrink_to_fit();
        }
        lock.save(&filter, &done.join("; "))
    }
}

pub fn add(args: &AddArgs) -> Result<()> {
    args.target.change(None, Some((&args.keys, &args.adding)))
}

pub fn remove(args: &RemoveArgs) -> Result<()> {
    args.target.change(Some((&args.keys, &args.removing)), None)
}

pub fn update(args: &UpdateArgs) -> Result<()> {
    let pipes = args.add.iter().chain(&args.remove).filter(|path| input::named_file(path).is_none()).count();
    ensure!(pipes <= 1, "only one list can come from standard input");
    let remove = (!args.remove.is_empty()).then_some((args.remove.as_slice(), &args.removing));
    args.target.change(remove, (!args.add.is_empty()).then_some((args.add.as_slice(), &args.adding)))
}
