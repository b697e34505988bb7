//! The state file of an exact `dedup`, which `docs/format.md` specifies.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, ensure};
use coucal::KeyType;
use xxhash_rust::xxh3::Xxh3Default;

use super::{Digester, Entry, ExactSet, Trail, Window};

pub const MAGIC: [u8; 8] = *b"\x89COUSET\n";
const VERSION: u64 = 2;

fn wall_clock() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

/// A stream of 64-bit words, and their checksum.
struct Words<S>(S, Xxh3Default);

impl<S: Write> Words<S> {
    fn write(&mut self, words: &[u64]) -> io::Result<()> {
        words.iter().map(|word| word.to_le_bytes()).try_for_each(|bytes| {
            self.1.update(&bytes);
            self.0.write_all(&bytes)
        })
    }

    /// Writes the checksum of all that came before.
    fn seal(&mut self) -> io::Result<()> {
        self.write(&[self.1.digest()])
    }
}

impl<S: Read> Words<S> {
    fn read<const N: usize>(&mut self) -> Result<[u64; N]> {
        let mut bytes = [[0; 8]; N];
        self.0.read_exact(bytes.as_flattened_mut()).context("it is cut short")?;
        self.1.update(bytes.as_flattened());
        Ok(bytes.map(u64::from_le_bytes))
    }

    fn check_seal(&mut self) -> Result<()> {
        ensure!([self.1.digest()] == self.read()?, "it is damaged: it does not match its checksum");
        Ok(())
    }
}

impl ExactSet {
    /// Writes the set with some of its entries.
    pub fn write_to(&self, out: impl Write, mut entries: impl Iterator<Item = Entry> + Clone) -> io::Result<()> {
        let (window, has_time_field) = self.window.map_or((0, false), |it| (it.nanoseconds, it.has_time_field));
        let settings = VERSION | u64::from(self.digester.key_type.code()) << 16 | u64::from(has_time_field) << 24;
        let (fields, Trail { lines, first, all, reached }) = (self.fields.as_deref().unwrap_or_default(), self.trail);
        let mut out = Words(BufWriter::with_capacity(1 << 16, out), Xxh3Default::new());
        out.write(&[u64::from_le_bytes(MAGIC), settings, window, self.now()])?;
        out.write(&self.digester.secret)?;
        out.write(&[entries.clone().count() as u64])?;
        out.seal()?;
        out.write(&[wall_clock(), lines, first, all, reached, fields.chars().count() as u64])?;
        out.write(&Vec::from_iter(fields.chars().map(u64::from)))?;
        entries.try_for_each(|(key, time)| out.write(&[key[0], key[1], time][..2 + usize::from(window != 0)]))?;
        out.seal()?;
        out.0.flush()
    }

    pub fn load(path: &Path) -> Result<Self> {
        let read = |file: File| Self::read_from(&file, file.metadata()?.len());
        let set = File::open(path).map_err(Into::into).and_then(read);
        set.with_context(|| format!("cannot open the state {}", path.display()))
    }

    pub fn read_from(source: impl Read, length: u64) -> Result<Self> {
        let mut words = Words(BufReader::with_capacity(1 << 16, source), Xxh3Default::new());
        let [_magic, settings, nanoseconds, clock, first, second, entries] = words.read()?;
        words.check_seal()?;
        let version = Some(settings & !0x1ff_0000).filter(|version| (1..=VERSION).contains(version));
        let key_type = KeyType::ALL.iter().copied().find(|each| each.code() == (settings >> 16) as u8);
        let (version, key_type) = version.zip(key_type).context("it is from a newer coucal")?;
        let window = (nanoseconds != 0).then_some(Window { nanoseconds, has_time_field: settings >> 24 != 0 });
        let [saved_at, lines, first_line, all, reached, characters] = if version > 1 { words.read()? } else { [0; 6] };
        let other_words = characters.saturating_add(if version > 1 { 15 } else { 9 });
        let expected = 8 * (u128::from(entries) * (2 + u128::from(window.is_some())) + u128::from(other_words));
        ensure!(expected == length.into(), "it is cut short or damaged: it has {length} bytes, and not {expected}");

        let digester = Digester { key_type, secret: [first, second], filter: None };
        let mut set = Self::new(digester, window, usize::try_from(entries)?)?;
        (set.clock, set.trail) = (clock, Trail { lines, first: first_line, all, reached });
        if version > 1 {
            let fields = (0..characters).map(|_| char::from_u32(words.read::<1>()?[0] as u32).context("it is damaged"));
            set.fields = Some(fields.collect::<Result<_>>()?);
            // As in an expiring filter, time goes on by as long as the wall clock says that the file lay there.
            set.offset = clock.wrapping_add(wall_clock().saturating_sub(saved_at)).wrapping_sub(set.now());
        }
        for _ in 0..entries {
            let (key, [time]) = (words.read()?, if window.is_some() { words.read()? } else { [0] });
            ensure!(key[0] % 2 == 1, "it is damaged: it holds an impossible digest");
            set.table.add(key, time);
        }
        words.check_seal().map(|()| set)
    }
}
