//! The state file of an exact `dedup`, which `docs/format.md` specifies.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use coucal::KeyType;
use xxhash_rust::xxh3::Xxh3Default;

use super::table::Table;
use super::{Digest, Digester, ExactSet, Window};

pub const MAGIC: [u8; 8] = *b"\x89COUSET\n";
const VERSION: u64 = 1;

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
    /// Writes all but the entries in `left_out`, whose times are zero if there is no window.
    pub fn write_to(&self, file: &File, left_out: &HashSet<(Digest, u64)>) -> io::Result<()> {
        let is_kept = |entry: &&[u64]| {
            left_out.is_empty() || !left_out.contains(&([entry[0], entry[1]], entry.get(2).copied().unwrap_or(0)))
        };
        let mut entries = self.table.entries().filter(is_kept);
        let (window, has_time_field) =
            self.window.map_or((0, false), |window| (window.nanoseconds, window.has_time_field));
        let settings = VERSION | u64::from(self.digester.key_type.code()) << 16 | u64::from(has_time_field) << 24;
        let mut out = Words(BufWriter::with_capacity(1 << 16, file), Xxh3Default::new());
        out.write(&[u64::from_le_bytes(MAGIC), settings, window, self.window.map_or(0, |_| self.median_time())])?;
        out.write(&self.digester.secret)?;
        out.write(&[entries.clone().count() as u64])?;
        out.seal()?;
        entries.try_for_each(|entry| out.write(entry))?;
        out.seal()?;
        out.0.flush()
    }

    pub fn load(path: &Path) -> Result<Self> {
        File::open(path)
            .map_err(Into::into)
            .and_then(Self::read_from)
            .with_context(|| format!("cannot open the state {}", path.display()))
    }

    fn read_from(file: File) -> Result<Self> {
        let (length, mut words) =
            (file.metadata()?.len(), Words(BufReader::with_capacity(1 << 16, file), Xxh3Default::new()));
        let [_magic, settings, nanoseconds, clock, first, second, entries] = words.read()?;
        words.check_seal()?;
        let is_known = settings & !0x1ff_0000 == VERSION;
        let key_type = KeyType::ALL.iter().copied().find(|each| is_known && each.code() == (settings >> 16) as u8);
        let digester = Digester { key_type: key_type.context("it is from a newer coucal")?, secret: [first, second] };
        let window = (nanoseconds != 0).then_some(Window { nanoseconds, has_time_field: settings >> 24 != 0 });
        let expected = entries.saturating_mul(if window.is_some() { 24 } else { 16 }).saturating_add(72);
        ensure!(length == expected, "it is cut short or damaged: it has {length} bytes, and should have {expected}");
        let mut table = Table::new(window.is_some(), usize::try_from(entries)?)?;
        for _ in 0..entries {
            let (key, [time]) = (words.read()?, if window.is_some() { words.read()? } else { [0] });
            ensure!(key[0] % 2 == 1, "it is damaged: it holds an impossible digest");
            table.add(key, time);
        }
        words.check_seal()?;
        Ok(Self { digester, window, table, clock, recent_times: Vec::new() })
    }
}
