//! The loader behind CF.LOADCHUNK and RESTORE, on chunks that are damaged, forged or out of order.

use coucal::GrowingFilter;
use coucal_redis_value::{BEGIN, Hints, Loading, Value};

use super::files::{damage, growing_file};
use crate::input::Input;
use crate::reference;

const PREAMBLE_BYTES: usize = 24;

fn image(value: &Value) -> Vec<u8> {
    value.chunks().flat_map(|(_, chunk)| chunk).collect()
}

/// Offers a chunk, and checks that a refusal changes nothing.
fn offer(loading: &mut Loading, cursor: i64, chunk: &[u8], limit: Option<u64>) -> Result<Option<Value>, ()> {
    let before = loading.clone();
    loading.accept(cursor, chunk, limit).map_err(|error| {
        assert!(error.to_string().starts_with("Couldn't load chunk!"));
        assert_eq!(*loading, before, "a refused chunk changed the load");
    })
}

/// Cuts an image into chunks of any size and loads them, with stray chunks in between.
pub fn chunks(data: &[u8]) {
    let mut input = Input::new(data);
    let filter = GrowingFilter::from_bytes(&growing_file(&mut input)).expect("it opens");
    let value = Value::new(filter, Hints { bucket_size: 2, max_iterations: 20, expansion: 1 }, input.word());
    let (sound, forged) = (image(&value), input.flag());
    let mut file = sound[PREAMBLE_BYTES..].to_vec();
    damage(&mut input, &mut file);
    if forged {
        reference::reseal(&mut file);
    }
    let mut sent = [&sound[..PREAMBLE_BYTES], &file].concat();
    sent[input.below(PREAMBLE_BYTES)] ^= u8::from(input.below(16) == 15);
    let _any_cursor_is_safe = value.chunk(input.word().cast_signed());

    let limit = input.pick(&[None, None, Some(u64::MAX), Some(1 << 20)]);
    let mut loading = Loading::begin(BEGIN).expect("our own marker");
    let (mut cursor, mut rest) = (value.chunks().next().expect("a chunk").0, sent.as_slice());
    let mut loaded = None;
    while !rest.is_empty() && loaded.is_none() {
        let stray = input.word().cast_signed();
        if stray != cursor && rest.len() < sent.len() {
            assert!(offer(&mut loading, stray, rest, limit).is_err(), "a chunk was taken out of order");
        }
        let chunk;
        (chunk, rest) = rest.split_at((120 + 8 * input.below(256)).min(rest.len()));
        let Ok(outcome) = offer(&mut loading, cursor, chunk, limit) else { break };
        (loaded, cursor) = (outcome, cursor + 1);
        if loaded.is_none() && input.below(4) == 3 {
            // As after a restart in the middle of a load.
            let mut resumed = Loading::default();
            assert!(loading.chunks().all(|(cursor, chunk)| matches!(resumed.accept(cursor, &chunk, None), Ok(None))));
            assert_eq!(resumed, loading);
        }
    }

    assert!(loaded.is_some() || sent != sound, "a sound dump did not load");
    if let Some(mut loaded) = loaded {
        assert!(forged || image(&loaded) == sound, "a damaged dump loaded");
        for item in (0..100u8).map(|item| [item]) {
            assert!(loaded.replay(&item).is_err() || loaded.filter().contains(item));
            loaded.delete(&[item[0] / 2]);
        }
        loaded.compact();
        assert!(image(&loaded).len() > PREAMBLE_BYTES);
    }
    let raw = input.rest();
    assert_eq!(Loading::begin(raw).is_ok(), raw == BEGIN);
    let _any_bytes_are_safe = offer(&mut Loading::default(), 1 << 52 | 1, raw, limit);
}
