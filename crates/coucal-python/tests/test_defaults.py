"""The obvious call, with no options, gives the right answer."""

import shutil
from pathlib import Path

import coucal
import pytest

GOLDEN = Path(__file__).parents[2] / "coucal/tests/golden"
REMOVING = [coucal.CuckooFilter, coucal.GrowingFilter, coucal.BlockedFilter, coucal.CountingBloomFilter]


@pytest.mark.parametrize("kind", REMOVING)
@pytest.mark.parametrize("keys", [list(range(10_000)) * 2, ["one key"] * 20_000], ids=["twice", "one"])
def test_the_capacity_fits_however_keys_repeat(kind, keys):
    seen = kind(20_000)
    seen.update(keys)
    seen = coucal.from_bytes(seen.to_bytes())
    assert len(seen) == 20_000
    for key in keys:
        seen.remove(key)
    assert len(seen) == 0 and keys[0] not in seen


@pytest.mark.parametrize("kind", REMOVING)
def test_shards_that_share_a_key_merge(kind):
    merged, shard = kind(100), kind(100)
    shard.add("shared")
    for _ in range(9):
        merged.merge(shard)
    assert len(merged) == 9


@pytest.mark.parametrize("kind", [coucal.BloomFilter, coucal.CountingBloomFilter])
def test_a_bloom_filter_refuses_new_keys_before_it_breaks_its_rate(kind):
    seen = kind(1000)
    with pytest.raises(coucal.FullError):
        seen.update(range(20_000))
    seen.update(range(1000))
    assert sum(seen.contains_many(range(10**6, 10**6 + 100_000))) < 140


def test_a_note_outlives_a_load_and_a_save(tmp_path):
    path = Path(shutil.copy(GOLDEN / "v2-cuckoo-with-note.coucal", tmp_path))
    seen = coucal.load(path)
    seen.add("new")
    seen.save(path)
    assert path.read_bytes().endswith(b"a note")


def test_settings_are_declared_and_read():
    names = coucal.CuckooFilter(100, ignore_case=True)
    names.add("Ads.Example")
    assert names.ignore_case and "ADS.example" in names and b"ads.EXAMPLE" in names
    ids = coucal.BloomFilter(100, key_type="u64")
    ids.add("042")
    assert (ids.key_type, ids.ignore_case, 42 in ids, "no number" in ids) == ("u64", False, True, False)
    with pytest.raises(ValueError, match="whole number"):
        ids.add("no number")
    for kind in [coucal.CuckooFilter, coucal.BlockedFilter]:
        packed, semi_sorted = (kind(10_000, layout=name) for name in ["packed", "semi-sorted"])
        assert semi_sorted.size_in_bytes < packed.size_in_bytes
    assert coucal.CuckooFilter(100, key_type="hex", ignore_case=True).key_type == "hex"
    for wrong in [{"key_type": "float"}, {"layout": "loose"}]:
        with pytest.raises(ValueError):
            coucal.CuckooFilter(100, **wrong)
