"""Arrow arrays of any type, offset and chunking give the keys that their values are, or an ordinary exception."""

import os
from decimal import Decimal

import coucal
import pyarrow as pa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


def integers(arrow_type):
    bits, is_signed = arrow_type.bit_width, pa.types.is_signed_integer(arrow_type)
    return st.integers(-(2 ** (bits - 1)) * is_signed, 2 ** (bits - is_signed) - 1)


def decimals(arrow_type):
    return st.integers(-99_999, 99_999).map(lambda digits: Decimal(digits).scaleb(-min(arrow_type.scale, 2)))


INTEGERS = [pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]
DECIMALS = [pa.decimal32(9, 2), pa.decimal64(12, -2), pa.decimal128(38, 20), pa.decimal256(76, 38)]
KEYS = {
    **{each: integers(each) for each in INTEGERS},
    **{each: decimals(each) for each in DECIMALS},
    pa.float16(): st.floats(width=16),
    pa.float32(): st.floats(width=32),
    pa.float64(): st.floats(),
    **dict.fromkeys([pa.string(), pa.large_string(), pa.string_view()], st.text(max_size=20)),
    **dict.fromkeys([pa.binary(), pa.large_binary(), pa.binary_view()], st.binary(max_size=20)),
    pa.binary(3): st.binary(min_size=3, max_size=3),
    pa.bool_(): st.booleans(),
    pa.null(): st.none(),
    pa.date32(): st.dates(),
    pa.date64(): st.dates(),
    pa.timestamp("us"): st.datetimes(),
    **dict.fromkeys(
        [pa.time32("s"), pa.time64("us"), pa.duration("ms"), pa.timestamp("s", "UTC")], st.integers(0, 9999)
    ),
}
OTHERS = {pa.binary(0): st.just(b""), pa.month_day_nano_interval(): st.just((1, 2, 3))}


@st.composite
def arrays(draw, length, depth=0):
    """An array of this length that is a slice of a longer one, and whether it is of a type that is a key."""
    before, after = draw(st.integers(0, 9)), draw(st.integers(0, 2))
    total = before + length + after
    form = draw(st.sampled_from(["key"] * 4 + (["struct"] * 4 + ["dictionary"] * 2 + ["other"]) * (depth < 3)))
    mask = pa.array(draw(st.lists(st.booleans(), min_size=total, max_size=total)), pa.bool_())
    if form == "struct":
        fields = draw(st.lists(arrays(total, depth + 1), min_size=1, max_size=3))
        names, mask = list("abc")[: len(fields)], draw(st.sampled_from([mask, None]))
        array = pa.StructArray.from_arrays([field for field, _ in fields], names, mask=mask)
        is_key = all(is_key for _, is_key in fields)
    elif form == "dictionary":
        values, is_key = draw(arrays(draw(st.integers(0, 3)), depth + 1))
        indexes = st.sampled_from([None, *range(len(values))])
        indexes = pa.array(draw(st.lists(indexes, min_size=total, max_size=total)), draw(st.sampled_from(INTEGERS)))
        array, is_key = pa.DictionaryArray.from_arrays(indexes, values), is_key and values.type in KEYS
    elif form == "other":
        inner, starts = draw(arrays(total, depth + 1))[0], pa.array(range(total + 1), pa.int32())
        makers = [
            lambda: pa.ListArray.from_arrays(starts, inner, mask=mask),
            lambda: pa.FixedSizeListArray.from_arrays(inner, 1),
            lambda: pa.ListViewArray.from_arrays(list(range(total)), [1] * total, inner),
            lambda: pa.MapArray.from_arrays(starts, starts[1:], inner),
            lambda: pa.UnionArray.from_sparse(pa.array([0] * total, pa.int8()), [inner]),
            lambda: pa.RunEndEncodedArray.from_arrays(starts[1:], starts[1:]),
            lambda: pa.ExtensionArray.from_storage(pa.opaque(pa.int32(), "type", "vendor"), starts[1:]),
            *(lambda each=each: pa.array([draw(OTHERS[each])] * total, each) for each in OTHERS),
        ]
        array, is_key = draw(st.sampled_from(makers))(), False
    else:
        arrow_type = draw(st.sampled_from(list(KEYS)))
        values = draw(st.lists(st.none() | KEYS[arrow_type], min_size=total, max_size=total))
        array, is_key = pa.array(values, arrow_type), True
    return array.slice(before, length), is_key


def as_key(value):
    return tuple(map(as_key, value.values())) if isinstance(value, dict) else value


@settings(
    max_examples=5000 if os.environ.get("COUCAL_ALL_JOINS") == "1" else 400,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.integers(0, 12).flatmap(arrays), st.lists(st.integers(0, 12), max_size=3))
def test_any_array_gives_the_keys_of_its_values_or_is_refused(drawn, cuts):
    array, is_key = drawn
    cuts = [0, *sorted(min(cut, len(array)) for cut in cuts), len(array)]
    chunked = pa.chunked_array([array[cuts[at] : cuts[at + 1]] for at in range(len(cuts) - 1)])
    for keys in [array, chunked, pa.table([chunked], ["k"]), pa.record_batch([array, array], ["k", "l"])]:
        try:
            held = coucal.CuckooFilter.from_keys(keys, 1e-8, capacity=20)
        except TypeError as error:
            assert not is_key and "cannot be keys" in str(error)
            continue
        assert is_key
        present = [value is not None for value in array.to_pylist()]
        assert held.contains_many(keys).tolist() == present
    if is_key:
        pairs = [(as_key(value),) * 2 for value in array.to_pylist()]
        assert held.digest() == coucal.CuckooFilter.from_keys(pairs, 1e-8, capacity=20).digest()
