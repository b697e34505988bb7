//! Adding and removing lists in memory, and what to say when that cannot or should not be done.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use coucal::front_end::ListFlags;
use coucal::{AnyFilter, Filter, Prehashed};

use crate::filter::{self, STEP};
use crate::report;

/// Adds all the keys, and says so. After an error, the filter must not be saved.
pub fn add(path: &Path, filter: &mut AnyFilter, mut keys: Vec<Prehashed>, unique: bool) -> Result<String> {
    let (held, listed) = (filter.len(), keys.len());
    if unique {
        // All are looked up first, so that one new key cannot make another seem present.
        let mut seems_present = vec![false; listed];
        filter.contains_many(&keys, &mut seems_present);
        let mut seems_present = seems_present.into_iter();
        keys.retain(|_| seems_present.next() == Some(false));
        filter.set_list_flags(filter.list_flags().with(ListFlags::SKIPPED_KEYS, keys.len() < listed));
    }
    let (added, wanted) = (report::keys(keys.len()), held.saturating_add(keys.len()));
    let (held, capacity) = (report::number(held), report::number(filter.capacity()));
    let skipped = if unique { format!(", {} seemed present", report::number(listed - keys.len())) } else { "".into() };
    let problem = match filter::insert_all(filter, &keys) {
        Ok(()) if !filter::is_overfull(filter) => return Ok(format!("added {added}{skipped}")),
        Err(cause) if filter.kind().can_grow() => format!("is full: {}", filter::cannot_grow(cause)),
        _ => format!("is too full to add {added}: it holds {held} and its capacity is {capacity}"),
    };
    let (name, flags) = (path.display(), filter::rebuild_flags(filter, wanted));
    bail!(
        "{name} {problem}. The file is unchanged.\nRebuild it with room, from a list of all its keys, old and new:\n  \
         coucal build KEYS -o FILTER {flags}\nA cuckoo filter built with --growing makes its own room."
    )
}

/// Removes one copy of each key, and says so. After an error, the filter must not be saved.
pub fn remove(path: &Path, filter: &mut AnyFilter, keys: &[Prehashed], force: bool) -> Result<String> {
    let (name, listed, command) = (path.display(), report::keys(keys.len()), report::command_with("--force"));
    let anyway = format!("The file is unchanged. To remove the keys at that risk, run:{command}");
    ensure!(
        force || keys.is_empty() || !filter.list_flags().has(ListFlags::SKIPPED_KEYS),
        "{name} skipped keys that seemed present, in add --unique or dedup. Removing such a key loses another, so \
         build it again from the keys that should stay. {anyway}"
    );
    let progress = report::progress("removing", Some(keys.len().div_ceil(STEP) as u64));
    let removed =
        progress.wrap_iter(keys.chunks(STEP)).map(|keys| filter.remove_many(keys)).sum::<Result<usize, _>>()?;
    let absent = report::number(keys.len() - removed);
    ensure!(
        force || removed == keys.len(),
        "{name} lacks {absent} of the {listed} to remove. Was this list removed already, or never added? Others on it may be \
         false positives, and removing those loses keys. {anyway}"
    );
    Ok(format!("removed {}, {absent} absent", report::keys(removed)))
}
