//! Every target of the harness, on seeded random inputs.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

fn check(cases: u32, target: fn(&[u8])) {
    // Emulated CPUs get through fewer.
    let cases =
        std::env::var("COUCAL_CASES_PERCENT").map_or(cases, |percent| cases * percent.parse::<u32>().unwrap() / 100);
    let config = Config { cases, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(any::<u8>(), 0..200), |input| {
        target(&input);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn operations_agree_with_the_model_on_every_backend() {
    check(400, coucal_diff::operations);
}

#[test]
fn kernels_read_any_table_as_the_reference_does() {
    check(3000, coucal_diff::kernels);
}

#[test]
fn the_semi_sorted_codec_keeps_every_entry() {
    check(1000, coucal_diff::codec);
}

#[test]
fn growth_loses_no_key_on_any_backend() {
    check(200, coucal_diff::growth);
}

#[test]
fn damaged_files_are_refused_and_forged_ones_are_harmless() {
    check(1000, coucal_diff::files);
}

#[test]
fn the_map_behaves_like_hash_map() {
    check(200, coucal_diff::map);
}

#[test]
fn the_chunk_loader_takes_only_whole_filters() {
    check(500, coucal_diff::chunks);
}
