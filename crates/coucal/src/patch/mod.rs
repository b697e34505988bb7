//! Patches: the tags to remove from one filter and to add to it, so that it holds what another does.
//!
//! A *tag* is all that a table keeps of a key: its home and its fingerprint. A table is an exact multiset of tags,
//! wherever its entries lie. So is each layer of a growing filter. `docs/format.md` specifies a patch's bytes.

mod bits;
mod digest;
mod file;
mod tags;

use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use coucal_core::mapping::Home;

use digest::Digester;
pub use file::MAGIC;
use file::{CodedTags, LayerEdits, Patch, PatchHeader};
use tags::TagSet;

use crate::error::{InsertError, PatchError, check_same};
use crate::format::Save;
use crate::key::Labels;
use crate::table::{Table, scattered};

/// The tags that one layer can hold. A table of fixed size is one layer.
#[derive(Clone, Copy)]
pub struct TagSpace {
    pub(crate) homes: u64,
    pub(crate) fingerprints: u64,
    /// The most distinct tags in a layer of a growing filter, and otherwise 0.
    pub(crate) ceiling: u64,
}

impl TagSpace {
    pub(crate) fn has_same_tags(&self, other: &Self) -> bool {
        (self.homes, self.fingerprints) == (other.homes, other.fingerprints)
    }

    /// Tags are numbered from 0 without gaps, which makes their differences short.
    fn number(self, tag: Home) -> u64 {
        u64::from(tag.group) * self.fingerprints + u64::from(tag.fingerprint)
    }

    fn tag(self, number: u64) -> Home {
        Home { group: (number / self.fingerprints) as u32, fingerprint: (number % self.fingerprints) as u32 }
    }
}

/// A kind that can list its tags and edit them.
pub trait HoldsTags: Table + Save + Sized {
    /// Oldest first, and never empty.
    fn tag_spaces(&self) -> Vec<TagSpace>;

    /// Hands over tags and their copies, in any order. One tag may come several times.
    fn each_tag(&self, layer: usize, take: impl FnMut(Home, u64)) -> Result<(), OutOfMemory>;

    /// A copy to edit, with these layers. The first has the tags of our first. One that we lack is empty.
    fn copy_with(&self, layers: &[TagSpace], added_tags: u64) -> Result<Self, PatchError>;

    /// Says whether there were that many. If not, the table is thrown away.
    fn remove_copies(&mut self, layer: usize, tag: Home, copies: u64) -> bool;

    fn add_copies(&mut self, layer: usize, tag: Home, copies: u64) -> Result<(), InsertError>;

    /// Follows the last edit.
    fn finish_edits(&mut self, _original: &Self) -> Result<(), InsertError> {
        Ok(())
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> Result<(), OutOfMemory> {
    // Doubling would reserve up to twice what a long list needs.
    let more = if list.len() == list.capacity() { 64 + list.len() / 4 } else { 0 };
    list.try_reserve_exact(more).map(|()| list.push(item)).map_err(|_| OutOfMemory(size_of_val(list.as_slice()) as u64))
}

/// The bytes of the patch that turns `old` into `new`.
pub(crate) fn diff<K: HoldsTags>(old: (&K, &Labels), new: (&K, &Labels)) -> Result<Vec<u8>, PatchError> {
    old.1.check_same_keys(new.1)?;
    check_same("false-positive rate", old.0.params().rate, new.0.params().rate)?;
    check_same("layout", old.0.details().layout.unwrap_or_default(), new.0.details().layout.unwrap_or_default())?;
    let (ours, theirs) = (old.0.tag_spaces()[0], new.0.tag_spaces());
    check_same("size", ours.homes, theirs[0].homes)?;
    check_same("fingerprints", ours.fingerprints, theirs[0].fingerprints)?;

    let tags_of = |layer: usize| {
        let is_kept = old.0.tag_spaces().get(layer).is_some_and(|old| old.has_same_tags(&theirs[layer]));
        let before = if is_kept { TagSet::of_layer(old.0, layer, theirs[layer])? } else { TagSet::default() };
        Ok([before, TagSet::of_layer(new.0, layer, theirs[layer])?])
    };
    let (before, after) = (digest(old.0, old.1)?, digest(new.0, new.1)?);
    Ok(PatchHeader { before, after, given: new.1.given(), flags: new.1.flags() }.write_patch(&theirs, &tags_of)?)
}

/// A digest of the settings and the tags.
pub(crate) fn digest(table: &impl HoldsTags, labels: &Labels) -> Result<u128, PatchError> {
    let digester = Digester::new(table, labels);
    Ok(digester.total(digester.of_layers(table)?.into_iter()))
}

/// Applies a patch, or changes nothing.
pub(crate) fn apply<K: HoldsTags>(table: &mut K, labels: &Labels, patch: &[u8]) -> Result<(), PatchError> {
    let (patch, digester, ours) = (Patch::from_bytes(patch)?, Digester::new(table, labels), table.tag_spaces());
    let sums = digester.of_layers(table)?;
    match digester.total(sums.iter().copied()) {
        digest if digest == patch.header.before => {}
        digest if digest == patch.header.after => return Err(PatchError::AlreadyApplied),
        _ => return Err(PatchError::OtherContents),
    }
    let sums_after = patch.layers.iter().enumerate().map(|(layer, LayerEdits { space, removed, added })| {
        let is_kept = ours.get(layer).is_some_and(|ours| ours.has_same_tags(space));
        let sum = |edits: &CodedTags<'_>| digester.of_tags(layer, *space, edits.clone());
        (if is_kept { sums[layer] } else { 0 }).wrapping_sub(sum(removed)).wrapping_add(sum(added))
    });
    let does_not_add_up = PatchError::Damaged("its changes do not give the contents that it promises");
    let has_possible_layers = patch.layers[0].space.has_same_tags(&ours[0])
        && (table.header_fields().kind.can_grow() || patch.layers.len() == 1);
    if !has_possible_layers || digester.total(sums_after) != patch.header.after {
        return Err(does_not_add_up);
    }

    let added_tags = patch.layers.iter().map(|edits| edits.added.left).sum();
    let mut edited = table.copy_with(&Vec::from_iter(patch.layers.iter().map(|edits| edits.space)), added_tags)?;
    for (layer, LayerEdits { space, removed, added }) in patch.layers.iter().enumerate() {
        if !removed.clone().all(|(number, copies)| edited.remove_copies(layer, space.tag(number), copies)) {
            return Err(does_not_add_up);
        }
        let mut tags = TagSet::with_room(added.left)?;
        added.clone().try_for_each(|tag| tags.add(tag))?;
        let singles = scattered(tags.singles.len()).map(|at| (tags.singles[at], 1));
        for (number, copies) in singles.chain(scattered(tags.several.len()).map(|at| tags.several[at])) {
            edited.len().checked_add(copies).ok_or(InsertError::TooManyCopies)?;
            edited.add_copies(layer, space.tag(number), copies)?;
        }
    }
    edited.finish_edits(table)?;
    *table = edited;
    labels.set_history(patch.header.given, patch.header.flags);
    Ok(())
}
