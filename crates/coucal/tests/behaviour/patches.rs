use coucal::{AnyBuilder, AnyFilter, Filter, FilterKind, FilterMut, GrowingFilter, Layout, PatchError};

const KINDS: [FilterKind; 3] = [FilterKind::Cuckoo, FilterKind::Blocked, FilterKind::Growing];

fn holding(builder: &AnyBuilder, keys: std::ops::Range<u64>) -> AnyFilter {
    builder.clone().build_from(&Vec::from_iter(keys)).unwrap()
}

#[test]
fn a_patch_applies_to_the_right_contents_wherever_they_lie_and_to_no_others() {
    for (kind, layout) in KINDS.into_iter().flat_map(|kind| [(kind, Layout::Packed), (kind, Layout::SemiSorted)]) {
        let builder = AnyBuilder::new(kind).capacity(20_000).layout(layout);
        let days = [0, 300, 600].map(|first| holding(&builder, first..first + 20_000));
        let patches = [days[0].diff(&days[1]).unwrap(), days[1].diff(&days[2]).unwrap()];
        assert!(patches[0].len() < 600 * 4, "{}", patches[0].len());

        let mut served = builder.clone().build().unwrap();
        served.insert_iter((0..20_000u64).rev()).unwrap();
        let before = served.to_bytes();
        assert_eq!(served.apply(&patches[1]), Err(PatchError::OtherContents));
        assert_eq!(served.apply(&before), Err(PatchError::NotAPatch));
        for at in (8..patches[0].len()).step_by(97) {
            let mut damaged = patches[0].clone();
            damaged[at] ^= 4;
            assert!(
                [&damaged, &patches[0][..at]]
                    .iter()
                    .all(|bad| matches!(served.apply(bad), Err(PatchError::Damaged(_))))
            );
        }
        assert!(served.to_bytes() == before);
        patches.iter().for_each(|patch| served.apply(patch).unwrap());
        assert_eq!(served.apply(&patches[1]), Err(PatchError::AlreadyApplied));
        assert!((600..20_600u64).all(|key| served.contains(key)) && served.len() == 20_000);
        assert_eq!(served.digest(), days[2].digest());

        let mut seeded = holding(&builder.clone().seed(7), 0..20_000);
        assert_eq!(seeded.apply(&patches[0]), Err(PatchError::OtherContents));
        assert_eq!(seeded.diff(&days[0]), Err(PatchError::Mismatch { field: "seed" }));
    }
    let bloom = holding(&AnyBuilder::new(FilterKind::Bloom), 0..9);
    assert_eq!(bloom.diff(&bloom), Err(PatchError::Unsupported(FilterKind::Bloom)));
}

#[test]
fn a_patch_adds_and_drops_layers_and_carries_many_copies_in_a_few_bytes() {
    let mut small = GrowingFilter::builder().capacity(100).grow_to(100).build().unwrap();
    small.insert_iter(0..50u64).unwrap();
    let (mut large, mut served) = (small.clone(), small.clone());
    large.insert_iter(std::iter::repeat_n(7u64, 30_000)).unwrap();
    assert!(small.diff(&large).unwrap().len() < 120);
    large.insert_iter(50..20_000u64).unwrap();
    served.apply(&small.diff(&large).unwrap()).unwrap();
    assert!(served.layers() > 1 && served.count(7) == large.count(7) && served.len() == large.len());
    assert!((0..20_000u64).all(|key| served.contains(key)));
    served.apply(&large.diff(&small).unwrap()).unwrap();
    assert_eq!((served.layers(), served.len(), served.digest()), (1, 50, small.digest()));
}

#[test]
fn the_golden_patches_apply() {
    let golden: [&[u8]; 3] = [
        include_bytes!("../golden/v1-cuckoo.patch"),
        include_bytes!("../golden/v1-blocked.patch"),
        include_bytes!("../golden/v1-growing.patch"),
    ];
    for (kind, patch) in KINDS.into_iter().zip(golden) {
        let builder = AnyBuilder::new(kind).capacity(100).key_type(coucal::KeyType::U64);
        let mut filter = holding(&builder, 1..61);
        filter.apply(patch).unwrap();
        assert!(filter.len() == 70 && (21..91u64).all(|key| filter.contains(key)), "{kind}");
    }
}

#[test]
fn a_patch_applies_whenever_the_newer_filter_holds_its_keys() {
    use coucal::Key;

    for case in 0..120u64 {
        let pick = |salt: u64, choices: u64| (case.stable_hash(salt) % choices) as usize;
        let kind =
            [FilterKind::Cuckoo, FilterKind::Blocked, FilterKind::Growing, FilterKind::Growing][case as usize % 4];
        let (rate, capacity) = ([0.01, 0.001, 1e-5, 1e-6, 1e-7, 1e-8][pick(1, 6)], [10, 300, 5000][pick(2, 3)]);
        let limit = [None, Some(40_000), Some(150_000)][pick(3, 3)].filter(|_| kind.can_grow());
        let builder = AnyBuilder::new(kind).capacity(capacity).false_positive_rate(rate).memory_limit(limit);
        let builder =
            builder.layout(kind.layouts()[pick(4, 2)]).grow_to(Some(0).filter(|_| kind.can_grow() && pick(5, 2) == 0));
        // Not every layout can keep every rate.
        let Ok(empty) = builder.build() else {
            assert!(kind == FilterKind::Blocked && rate < 0.001 || limit.is_some(), "case {case}");
            continue;
        };
        let most = if kind.can_grow() { 70_000 } else { capacity };
        let [mut old, new] = [(0, most * pick(6, 11) / 10), (most * pick(7, 3) / 2, most)].map(|(first, count)| {
            let (mut filter, repeats) = (empty.clone(), 1 + pick(8, 3) * pick(9, 2));
            let _may_reach_its_limit = filter.insert_iter((first..first + count).map(|key| key / repeats));
            filter
        });
        assert_eq!(old.apply(&old.diff(&new).unwrap()), Ok(()), "case {case}: {new:?}");
        assert!(old.digest() == new.digest() && old.size_in_bytes() <= limit.unwrap_or(usize::MAX), "case {case}");
    }
}

#[test]
fn a_patch_may_add_large_layers_but_may_not_pass_the_memory_limit() {
    let mut small = GrowingFilter::new(1000, 1e-7).unwrap();
    let mut large = small.clone();
    large.insert_iter(0..520_000).unwrap();
    let patch = small.diff(&large).unwrap();
    let mut limited = small.clone();
    limited.set_memory_limit(Some(1 << 20));
    assert!(limited.apply(&patch) == Err(PatchError::Refused(coucal::InsertError::MemoryLimit)) && limited.is_empty());
    assert!(small.apply(&patch).is_ok() && small.digest() == large.digest());
}
