"""The filter whose keys leave by themselves."""

import pickle
import time
from datetime import datetime, timedelta, timezone

import coucal
import numpy
import pytest


def test_keys_live_for_their_window_by_a_manual_clock():
    start = datetime(2030, 1, 1, tzinfo=timezone(timedelta(hours=2)))
    seen = coucal.ExpiringFilter(timedelta(minutes=10), manual_clock=True)
    seen.advance_to(start)
    seen.update(range(5000))
    seen.add_for("brief", 60)
    seen.advance_to(start.timestamp() + 600)
    seen = pickle.loads(pickle.dumps(seen))
    assert type(seen) is coucal.ExpiringFilter and seen.window == 600
    assert all(seen.contains_many(range(5000))) and "brief" not in seen and not seen.add_unique(7)
    seen.advance_to(datetime(2029, 12, 31, 22, 12, tzinfo=timezone.utc))
    assert len(seen) == 0 and seen.add_unique(7)


def test_keys_leave_by_the_systems_clock_even_in_a_mapped_file(tmp_path):
    brief, lasting = coucal.ExpiringFilter(window=0.01), coucal.ExpiringFilter(window=600)
    for name, seen in {"brief": brief, "lasting": lasting}.items():
        seen.add("key")
        seen.save(tmp_path / name)
    time.sleep(0.02)
    mapped = [coucal.load(tmp_path / name, mmap=True) for name in ["brief", "lasting"]]
    assert ["key" in seen for seen in [brief, lasting, *mapped]] == [False, True, False, True]


def test_what_it_cannot_do_is_an_error_and_changes_nothing():
    seen = coucal.ExpiringFilter(600, memory_limit=10_000)
    seen.add("key")
    for error, call in [
        (coucal.FullError, lambda: seen.update(range(100_000))),
        (TypeError, lambda: seen.remove("key")),
        (ValueError, lambda: seen.add_for("other", 601)),
        (ValueError, lambda: coucal.ExpiringFilter(-1)),
        (TypeError, lambda: coucal.ExpiringFilter("10m")),
    ]:
        with pytest.raises(error):
            call()
    assert len(seen) == 1 and "key" in seen


def test_the_units_of_a_time_are_followed_and_one_out_of_range_is_refused():
    seen = coucal.ExpiringFilter(numpy.timedelta64(2 * 10**9, "ns"), manual_clock=True)
    start = numpy.datetime64("2026-03-01T10:00:00", "ns")
    seen.advance_to(start)
    seen.add("a")
    with pytest.raises(ValueError, match="smaller unit"):
        seen.advance_to(1_800_000_000_000)
    with pytest.raises(ValueError, match="not a time"):
        seen.advance_to(numpy.datetime64("NaT", "s"))
    with pytest.raises(TypeError, match="timedelta"):
        coucal.ExpiringFilter(start)
    seen.advance_to(numpy.datetime64("2026-03-01T10:00:01", "s"))
    assert seen.window == 2 and "a" in seen
    seen.advance_to(start + numpy.timedelta64(3, "s"))
    assert "a" not in seen


def test_a_datetime_with_no_zone_is_local(monkeypatch):
    with monkeypatch.context() as changed:
        changed.setenv("TZ", "JST-9")
        time.tzset()
        seen = coucal.ExpiringFilter(600)
        seen.add("a")
        seen.advance_to(datetime.now())
    time.tzset()
    assert "a" in seen
