//! An item of a command as a key. The server has only bytes, so an item that parses is parsed, and any other is raw.

use coucal::front_end::{KeyForms, KeyParser, Spelling};
use coucal::{Key, KeyType};

/// An item, and how its filter's items are read.
#[derive(Clone, Copy, Debug)]
pub struct Item<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) read_as: KeyType,
}

/// A filter with a key type reads the item's spelling itself. For any other, the item is parsed here.
impl Key for Item<'_> {
    #[inline]
    fn stable_hash(&self, seed: u64) -> u64 {
        KeyParser { key_type: self.read_as, seed }.hash(self.bytes).unwrap_or_else(|_| self.bytes.stable_hash(seed))
    }

    #[inline]
    fn spelling(&self) -> Option<Spelling<'_>> {
        (self.read_as != KeyType::Text).then_some(Spelling::TextOrBytes(self.bytes))
    }

    #[inline]
    fn form(&self) -> KeyForms {
        let parses =
            self.read_as != KeyType::Text && KeyParser { key_type: self.read_as, seed: 0 }.hash(self.bytes).is_ok();
        if parses { KeyForms::of(self.read_as) } else { KeyForms::TEXT }
    }
}
