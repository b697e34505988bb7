//! The committed fuzzing corpus. `ci/cross` runs this on CPUs that the fuzzer does not run on.

use coucal_diff::targets::{
    Blocked, Codec, Expiry, Files, Growth, HotPath, Kernels, Map, Operations, Patches, SortedLines, check_corpus,
};

#[test]
fn every_input_of_the_corpus_passes() {
    let corpus = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fuzz/corpus");
    check_corpus::<Operations>(corpus.join("operations"));
    check_corpus::<Blocked>(corpus.join("blocked"));
    check_corpus::<SortedLines>(corpus.join("sorted_lines"));
    check_corpus::<Kernels>(corpus.join("kernels"));
    check_corpus::<Codec>(corpus.join("codec"));
    check_corpus::<Growth>(corpus.join("growth"));
    check_corpus::<Expiry>(corpus.join("expiry"));
    check_corpus::<Files>(corpus.join("files"));
    check_corpus::<Patches>(corpus.join("patches"));
    check_corpus::<HotPath>(corpus.join("hot_path"));
    check_corpus::<Map>(corpus.join("map"));
}
