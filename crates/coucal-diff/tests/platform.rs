//! What must be the same on every CPU family, and what must differ.

use coucal::{AnyFilter, Backend, BlockedFilter, BuildError, CuckooFilter, Filter, FilterMut, GrowingFilter, Layout};
use coucal_diff::reference;
use xxhash_rust::xxh3::xxh3_64;

/// What the operating system says that the CPU has, by another route than the library's.
fn backends_of_this_cpu() -> Vec<Backend> {
    #[cfg(target_feature = "sse2")]
    let wider = {
        use std::is_x86_feature_detected as has;
        let avx512 =
            cfg!(target_arch = "x86_64") && has!("avx512f") && has!("avx512dq") && has!("avx512bw") && has!("avx512vl");
        [(Backend::Sse2, true), (Backend::Avx2, has!("avx2")), (Backend::Avx512, avx512)]
    };
    #[cfg(not(target_feature = "sse2"))]
    let wider = [(Backend::Neon, cfg!(all(target_arch = "aarch64", target_endian = "little")))];
    [(Backend::Scalar, true)].into_iter().chain(wider).filter_map(|(backend, has)| has.then_some(backend)).collect()
}

/// CI names the backend that each emulated CPU must get, so that a job cannot pass on scalar code.
#[test]
fn detection_picks_the_widest_backend_that_this_cpu_runs() {
    let (here, chosen) = (backends_of_this_cpu(), CuckooFilter::new(1000, 0.001).unwrap().backend());
    assert_eq!(Backend::available().collect::<Vec<_>>(), here);
    match std::env::var("COUCAL_EXPECT_BACKEND").or_else(|_| std::env::var("COUCAL_BACKEND")) {
        Ok(expected) => assert_eq!(Ok(chosen), expected.parse()),
        Err(_) => assert!(Some(&chosen) == here.last() || here.ends_with(&[chosen, Backend::Avx512]), "{chosen}"),
    }
}

#[test]
fn a_backend_that_this_cpu_lacks_is_an_error() {
    let all = [Backend::Sse2, Backend::Avx2, Backend::Avx512, Backend::Neon, Backend::Simd128];
    let lacking: Vec<_> = all.into_iter().filter(|&backend| Backend::available().all(|here| here != backend)).collect();
    assert!(!lacking.is_empty());
    for backend in lacking {
        let error = CuckooFilter::builder().capacity(10).backend(backend).build().unwrap_err();
        assert!(matches!(error, BuildError::BackendUnavailable(_)) && error.to_string().contains(&backend.to_string()));
    }
}

/// The file as the oldest version that has its table, in which the golden digests were taken.
fn in_oldest_version(mut file: Vec<u8>) -> Vec<u8> {
    (file[8], file[13]) = (1, 0);
    if file[10] == 2 {
        (file[8], file[21]) = (2, 32);
        file.drain(112..120);
    }
    let payload_bytes = file.len() as u64 - 96;
    reference::set_number(&mut file, 72, payload_bytes);
    reference::reseal(&mut file);
    file
}

/// Fills, churns and queries a filter, and digests its bytes and its answers.
fn digest(filter: Result<impl Into<AnyFilter>, BuildError>) -> String {
    let mut filter: AnyFilter = filter.unwrap().into();
    let words: Vec<u64> = (0..20_000).collect();
    let texts: Vec<String> = (0..4000).map(|n| format!("{n}{}", "x".repeat(n % 300))).collect();
    filter.insert_many(&words[..10_000]).unwrap();
    assert_eq!(filter.remove_many(&words[3000..7000]), Ok(4000));
    filter.insert_many(&texts).unwrap();
    let mut found = vec![false; words.len()];
    filter.contains_many(&words, &mut found);
    let answers = found.into_iter().map(u8::from);
    format!("{:016x}", xxh3_64(&in_oldest_version(filter.to_bytes()).into_iter().chain(answers).collect::<Vec<_>>()))
}

#[test]
fn a_fixed_sequence_gives_the_golden_digests() {
    const GOLDEN: [&str; 10] = [
        "15cb5fcdf753c24f",
        "871a314c9b58d2cc",
        "74eaa732bd4eab15",
        "bc713f4873372ea8",
        "76b27f679de136f9",
        "f74934ddf285d63b",
        "6b249e324d5fb39e",
        "6ee0541d93f8d50c",
        "6209d1d6a78d31f0",
        "44a7f3dce0056e00",
    ];
    for backend in Backend::available() {
        let fixed = || CuckooFilter::builder().capacity(10_000).seed(42).backend(backend);
        let growing = || GrowingFilter::builder().capacity(100).seed(42).backend(backend);
        let digests = [
            digest(fixed().build()),
            digest(fixed().layout(Layout::SemiSorted).build()),
            digest(fixed().false_positive_rate(0.03).build()),
            digest(fixed().fingerprint_bits(31).build()),
            digest(fixed().fingerprint_bits(22).layout(Layout::SemiSorted).build()),
            digest(fixed().slots_per_bucket(2).candidates(4).build()),
            digest(fixed().slots_per_bucket(8).build()),
            digest(growing().build()),
            digest(growing().layout(Layout::SemiSorted).build()),
            digest(BlockedFilter::builder().capacity(10_000).seed(42).backend(backend).build()),
        ];
        assert_eq!(digests, GOLDEN, "on {backend}");
    }
}
