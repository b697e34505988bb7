//! Filter files: opening them, and what may be overwritten.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use coucal::{AnyFilter, AnyView, FileHeader, LoadError};
use memmap2::Mmap;
use same_file::Handle;

use crate::{exact, input, mapped};

const MAGIC: [u8; 8] = FileHeader::MAGIC;

/// The first bytes of a regular file. Anything else could block, or lose what is read from it.
fn start_of(path: &Path) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    path.is_file().then(|| File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start))?.ok()?;
    Some(start)
}

/// Reads a filter file with `read`. `keys` is the command's other argument, in case the two are swapped.
fn open<T>(path: &Path, keys: Option<&Path>, read: impl Fn(&Path) -> Result<T, LoadError>) -> Result<T> {
    let name = path.display();
    ensure!(!is_exact_state(path), "{name} is the exact state of a dedup, which only dedup, query and info read");
    let is_filter = |path: &Path| start_of(path).is_some_and(|start| start == MAGIC);
    read(path).map_err(|error| match keys.filter(|keys| !is_filter(path) && is_filter(keys)) {
        Some(keys) => anyhow!("the arguments look swapped: give the filter {} first, then {name}", keys.display()),
        None => anyhow!(error).context(format!("cannot open the filter {name}")),
    })
}

pub fn load(path: &Path, keys: Option<&Path>) -> Result<AnyFilter> {
    open(path, keys, |path| AnyFilter::load(path))
}

/// Opens a regular file in place. Without `verify`, only the pages that lookups touch are ever read.
pub fn view(path: &Path, keys: Option<&Path>, verify: bool) -> Result<AnyView<Mmap>> {
    let new = if verify { AnyView::new } else { AnyView::new_unverified };
    open(path, keys, |path| new(mapped::map(&File::open(path)?)?))
}

/// The header of a filter that is about to be changed.
pub fn header(path: &Path, keys: Option<&Path>) -> Result<FileHeader> {
    check_regular(path)?;
    open(path, keys, |path| FileHeader::read_from(File::open(path)?))
}

/// The path that a write ends up at, after links, whether or not a file is there yet.
pub fn target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    // Systems give up on a chain of links at about this length.
    std::iter::successors(Some(path.to_owned()), follow).take(40).last().unwrap_or_default()
}

fn check_regular(path: &Path) -> Result<()> {
    ensure!(path.is_file() || !path.exists(), "{} is not a regular file, so it cannot be replaced", path.display());
    Ok(())
}

fn regular(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

pub fn is_among(file: &Handle, lists: &[PathBuf]) -> bool {
    let open = |list: &Path| input::named_file(list).map_or_else(|| Handle::stdin().ok(), regular);
    input::or_standard_input(lists).filter_map(open).any(|list| list == *file)
}

/// Refuses an output path that is a key list.
pub fn check_apart(output: &Path, lists: &[PathBuf]) -> Result<()> {
    let same = regular(output).is_some_and(|file| is_among(&file, lists));
    ensure!(!same, "the output {} is the key list itself; choose another path", output.display());
    Ok(())
}

/// Refuses an output path that holds anything but a filter, which is likely a list named by mistake.
pub fn check_replaceable(output: &Path) -> Result<()> {
    check_holds_only(output, &MAGIC, "filter")
}

/// Whether a path is the state of an exact `dedup`.
pub fn is_exact_state(path: &Path) -> bool {
    start_of(path).is_some_and(|start| start == exact::MAGIC)
}

/// Refuses an output path that holds anything but `what`, whose files start with `magic`.
pub fn check_holds_only(output: &Path, magic: &[u8; 8], what: &str) -> Result<()> {
    let name = output.display();
    ensure!(output != Path::new("-"), "a {what} is written to a file, not to standard output; give -o a path");
    check_regular(output)?;
    let target = target(output);
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(folder.is_dir(), "cannot write {name}: the folder {} does not exist", folder.display());
    let foreign = start_of(output).is_some_and(|start| !magic.starts_with(&start));
    let advice = "are the arguments swapped? If not, delete it first";
    ensure!(!foreign, "the output {name} exists and is not a {what}; {advice}");
    Ok(())
}
