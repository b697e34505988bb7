//! Every target of the harness, on seeded random inputs.

use coucal_diff::targets::{
    Blocked, Codec, Expiry, Files, Growth, HotPath, Kernels, Map, NearlyFull, Operations, Patches, SortedLines,
    check_seeded,
};

#[test]
fn operations_agree_with_the_model_on_every_backend() {
    check_seeded::<Operations>(1500);
}

#[test]
fn a_batch_fills_a_nearly_full_filter_as_single_inserts_do() {
    check_seeded::<NearlyFull>(60);
}

#[test]
fn the_blocked_filter_agrees_with_the_model_on_every_backend() {
    check_seeded::<Blocked>(600);
}

#[test]
fn semi_sorted_lines_agree_with_the_model_on_every_backend() {
    check_seeded::<SortedLines>(800);
}

#[test]
fn kernels_read_any_table_as_the_reference_does() {
    check_seeded::<Kernels>(3000);
}

#[test]
fn the_semi_sorted_codecs_keep_every_entry() {
    check_seeded::<Codec>(1000);
}

#[test]
fn growth_shrinking_and_merging_agree_with_the_model() {
    check_seeded::<Growth>(700);
}

#[test]
fn keys_expire_on_time_through_bursts_and_jumps() {
    check_seeded::<Expiry>(500);
}

#[test]
fn damaged_files_are_refused_and_forged_ones_are_harmless() {
    check_seeded::<Files>(2500);
}

#[test]
fn a_patch_gives_the_new_contents_or_changes_nothing() {
    check_seeded::<Patches>(1500);
}

#[test]
fn the_map_behaves_like_hash_map() {
    check_seeded::<Map>(400);
}

#[test]
fn hashed_keys_prefetches_and_short_batches_change_no_answer() {
    check_seeded::<HotPath>(1500);
}
