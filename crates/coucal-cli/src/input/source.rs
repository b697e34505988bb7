//! Opening a list as plain bytes, however it was compressed or encoded.

use std::fs::File;
use std::io::{self, BufReader, Cursor, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs_io::DecodeReaderBytes;
use indicatif::ProgressBar;
use same_file::Handle;

use super::compressed;
use crate::{output, report};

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
    pub is_regular_file: bool,
    /// For UTF-16, how its units were stored.
    pub utf16: Option<fn(u16) -> [u8; 2]>,
    reader: Box<dyn Read>,
    compression: Option<&'static str>,
}

/// Whether a line of UTF-16 is really UTF-8 that was appended to the file. Its bytes are then printable text up to a
/// line end. Chinese can be that by chance, but has its own line end, and no line feed in the high byte of a unit.
pub fn is_misdecoded(line: &[u8], order: fn(u16) -> [u8; 2], is_unended: bool) -> bool {
    let bytes = Vec::from_iter(String::from_utf8_lossy(line).encode_utf16().flat_map(order));
    let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    match text.char_indices().find(|&(_, letter)| letter < ' ' && !"\t\r".contains(letter)) {
        _ if is_unended && line.ends_with("\u{fffd}".as_bytes()) => true,
        Some((at, '\n')) => at > 0 && is_unended || at > 1 && at % 2 == 1 && order(1) == [1, 0],
        control => control.is_none() && is_unended && text.len() == bytes.len() && text.len() >= 8,
    }
}

impl Source {
    pub fn open(keys: &Path, shows_progress: bool) -> Result<Self> {
        let name = named_file(keys).map_or("standard input".to_owned(), |path| path.display().to_string());
        let file = named_file(keys).map(File::open).transpose();
        let file = file.with_context(|| format!("cannot read the key list {name}"))?;
        let of_input = || output::regular_length(Handle::stdin().ok()?.as_file());
        let length = file.as_ref().map_or_else(of_input, output::regular_length);
        let is_typed = file.is_none() && io::stdin().is_terminal();
        let file: Box<dyn Read> = if let Some(file) = file { Box::new(file) } else { Box::new(io::stdin()) };
        if is_typed {
            report::note("Type one key a line, and end with Ctrl-D.");
        }
        let progress = (shows_progress && !is_typed).then(|| report::progress("reading keys", length));
        let reader = Box::new(progress.unwrap_or_else(ProgressBar::hidden).wrap_read(file));
        let mut source = Self { name, is_regular_file: length.is_some(), utf16: None, reader, compression: None };
        for _ in 0..=MOST_WRAPPERS {
            // A whole line never waits for more input.
            let (mut start, mut has_more) = (Vec::new(), true);
            while has_more && start.len() < compressed::LONGEST_SIGNATURE && !start.contains(&b'\n') {
                has_more = source.read_more(&mut start)?;
            }
            let (format, orders) = (compressed::format_of(&start), [u16::to_le_bytes, u16::to_be_bytes]);
            let utf16 = orders.into_iter().find(|order| start.starts_with(&order(0xfeff)));
            // A terminal that has reported its end would wait for input again.
            let rest = if has_more { source.reader } else { Box::new(io::empty()) };
            let whole: Box<dyn Read> = Box::new(Cursor::new(start).chain(rest));
            let Some((name, open)) = format else {
                let reader = if utf16.is_some() { Box::new(DecodeReaderBytes::new(whole)) } else { whole };
                return Ok(Self { reader, utf16, ..source });
            };
            (source.reader, source.compression) = (open(BufReader::with_capacity(READ_BYTES, whole)), Some(name));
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
