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
