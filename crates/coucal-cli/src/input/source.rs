//! Opening a list as plain bytes, however it was compressed or encoded.

use std::fs::File;
use std::io::{self, BufReader, Cursor, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs_io::DecodeReaderBytes;
use indicatif::ProgressBar;

use super::compressed;
use crate::report;

const READ_BYTES: usize = 64 << 10;

/// A list may be compressed this many times over, as when a server compresses a `.gz` file again.
const MOST_WRAPPERS: usize = 4;

/// The file that a KEYS argument names, or `None` for standard input.
pub fn named_file(keys: &Path) -> Option<&Path> {
    (keys != Path::new("-")).then_some(keys)
}

pub struct Source {
    /// What to call the list in messages.
    pub name: String,
    reader: Box<dyn Read>,
    compression: Option<&'static str>,
}

impl Source {
    pub fn open(keys: &Path, shows_progress: bool) -> Result<Self> {
        let (name, reader, length): (String, Box<dyn Read>, _) = match named_file(keys) {
            Some(path) => {
                let file = File::open(path).with_context(|| format!("cannot read the key list {}", path.display()))?;
                let length = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
                (path.display().to_string(), Box::new(file), length)
            }
            None => ("standard input".to_owned(), Box::new(io::stdin()), None),
        };
        let is_typed = named_file(keys).is_none() && io::stdin().is_terminal();
        if is_typed {
            report::note("Type one key a line, and end with Ctrl-D.");
        }
        let progress =
            if shows_progress && !is_typed { report::progress("reading keys", length) } else { ProgressBar::hidden() };
        let mut source = Self { name, reader: Box::new(progress.wrap_read(reader)), compression: None };
        for _ in 0..=MOST_WRAPPERS {
            // A whole line never waits for more input.
            let (mut start, mut has_more) = (Vec::new(), true);
            while has_more && start.len() < compressed::LONGEST_SIGNATURE && !start.contains(&b'\n') {
                has_more = source.read_more(&mut start)?;
            }
            let (format, is_utf16) =
                (compressed::format_of(&start), matches!(start[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]));
            // A terminal that has reported its end would wait for input again.
            let whole =
                Box::new(Cursor::new(start).chain(if has_more { source.reader } else { Box::new(io::empty()) }));
            match format {
                Some((name, open)) => {
                    (source.reader, source.compression) =
                        (open(BufReader::with_capacity(READ_BYTES, whole)), Some(name))
                }
                None if is_utf16 => return Ok(Self { reader: Box::new(DecodeReaderBytes::new(whole)), ..source }),
                None => return Ok(Self { reader: whole, ..source }),
            }
        }
        bail!("{} is compressed more than {MOST_WRAPPERS} times over; unpack it first", source.name)
    }

    /// Appends what is there now, and says whether there was anything.
    pub fn read_more(&mut self, text: &mut Vec<u8>) -> Result<bool> {
        let held = text.len();
        text.resize(held + READ_BYTES, 0);
        let read = self.reader.read(&mut text[held..]).with_context(|| {
            let cause = self.compression.map(|format| format!(": its {format} data is cut short or damaged"));
            format!("cannot read the key list {}{}", self.name, cause.unwrap_or_default())
        })?;
        text.truncate(held + read);
        Ok(read != 0)
    }
}
