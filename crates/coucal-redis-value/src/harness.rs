//! The loader behind CF.LOADCHUNK and RESTORE, on chunks that are damaged, forged or out of order.

use arbitrary::Arbitrary;
use coucal::{AnyFilter, Filter, GrowingFilter, KeyType};
use coucal_diff::damage::{Damage, GrowingFile};
use coucal_diff::reference;
use coucal_diff::targets::Target;

use crate::image::PREAMBLE_BYTES;
use crate::{BEGIN, Hints, Loading, Value};

#[derive(Arbitrary, Clone, Copy, Debug, Default)]
struct Chunk {
    extra_words: u8,
    /// A cursor that is tried first, and must be refused.
    stray_cursor: Option<i64>,
    /// Whether the load is then stored and taken up again, as at a restart.
    restarts: bool,
}

/// Cuts an image into chunks of any size and loads them, with stray chunks in between.
#[derive(Arbitrary, Debug)]
pub struct Chunks {
    filter: GrowingFile,
    deleted: u8,
    damage: Option<Damage>,
    is_forged: bool,
    damaged_preamble_byte: u8,
    has_limit: bool,
    chunks: [Chunk; 4],
    /// Bytes that are offered as the start of a load.
    junk: Vec<u8>,
}

fn image(value: &Value) -> Vec<u8> {
    value.chunks().flat_map(|(_, chunk)| chunk).collect()
}

/// Offers a chunk, and checks that a refusal changes nothing. Only a last chunk that was forged ends the load instead.
fn offer(loading: &mut Loading, cursor: i64, chunk: &[u8], limit: Option<u64>) -> Result<Option<Value>, ()> {
    let before = loading.clone();
    loading.accept(cursor, chunk, limit).map_err(|error| {
        assert!(error.to_string().starts_with("Couldn't load chunk!"));
        assert!(*loading == before || *loading == Loading::default(), "a refused chunk changed the load");
    })
}

impl Target for Chunks {
    fn check(&self) {
        let filter = GrowingFilter::from_bytes(&self.filter.bytes()).expect("it opens");
        let value = Value::new(
            filter,
            Hints { bucket_size: 2, max_iterations: 20, expansion: 1 },
            KeyType::Text,
            self.deleted.into(),
        );
        let sound = image(&value);
        let mut file = sound[PREAMBLE_BYTES..].to_vec();
        self.damage.iter().for_each(|damage| damage.apply(&mut file));
        if self.is_forged {
            reference::reseal(&mut file);
        }
        let mut sent = [&sound[..PREAMBLE_BYTES], &file].concat();
        sent[..PREAMBLE_BYTES]
            .get_mut(usize::from(!self.damaged_preamble_byte))
            .into_iter()
            .for_each(|byte| *byte ^= 1);

        let (limit, mut loading) = (self.has_limit.then_some(1 << 20), Loading::begin(BEGIN).expect("our own marker"));
        let (mut cursor, mut rest, mut loaded) = (value.chunks().next().expect("a chunk").0, sent.as_slice(), None);
        for plan in self.chunks.iter().chain(std::iter::repeat(&Chunk { extra_words: u8::MAX, ..Chunk::default() })) {
            if let Some(stray) = plan.stray_cursor.filter(|&stray| stray != cursor && rest.len() < sent.len()) {
                let _any_cursor_is_safe = value.chunk(stray);
                assert!(offer(&mut loading, stray, rest, limit).is_err(), "a chunk was taken out of order");
            }
            let chunk;
            (chunk, rest) = rest.split_at((120 + 8 * usize::from(plan.extra_words)).min(rest.len()));
            let Ok(outcome) = offer(&mut loading, cursor, chunk, limit) else { break };
            (loaded, cursor) = (outcome, cursor + 1);
            if loaded.is_some() {
                break;
            } else if plan.restarts {
                assert!(
                    loading.chunks().flat_map(|(_, chunk)| chunk).eq(sent[..sent.len() - rest.len()].iter().copied())
                );
                loading = loading.clone();
            }
        }

        assert!(loaded.is_some() || sent != sound, "a sound dump did not load");
        if let Some(mut loaded) = loaded {
            assert!(self.is_forged || image(&loaded) == sound, "a damaged dump loaded");
            for item in (0..40u8).map(|item| [item]) {
                assert!(loaded.replay(&item).is_err() || loaded.filter().contains(loaded.item(&item)));
                loaded.delete(&[item[0] / 2]);
            }
            loaded.compact();
            assert!(
                AnyFilter::from_bytes(&image(&loaded)[PREAMBLE_BYTES..]).is_ok(),
                "a value cannot load its own dump"
            );
        }
        assert_eq!(Loading::begin(&self.junk).is_ok(), self.junk == BEGIN);
        let _any_bytes_are_safe = offer(&mut Loading::default(), 1 << 52 | 1, &self.junk, limit);
    }
}

#[test]
fn the_chunk_loader_takes_only_whole_filters() {
    coucal_diff::targets::check_seeded::<Chunks>(1000);
}
