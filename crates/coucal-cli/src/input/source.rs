//! Opening a list as plain bytes, however it was compressed or encoded.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use coucal::FileHeader;
use encoding_rs_io::DecodeReaderBytes;
use indicatif::ProgressBar;

use super::zstd::ZstdFrames;
use crate::report;

const READ_BYTES: usize = 64 << 10;

/// A list may be compressed this many times over, as when a server compresses a `.gz` file again.
const MOST_WRAPPERS: usize = 4;

#[derive(Clone, Copy)]
enum Format {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
    Utf16,
    /// Not read. The text completes a sentence about the list.
    Refused(&'static str),
}

const ZIP: Format = Format::Refused("is a zip archive; pipe the list out of it, as with: unzip -p FILE | coucal ...");
const UTF32: Format = Format::Refused("is UTF-32; save it as UTF-8");

/// The first bytes of each format. The first match wins.
const SIGNATURES: [(&[u8], Format); 15] = [
    (b"\x1f\x8b\x08", Format::Gzip),
    (b"\xfd7zXZ\0", Format::Xz),
    (b"\x28\xb5\x2f\xfd", Format::Zstd),
    (b"\x50\x2a\x4d\x18", Format::Zstd),
    (b"\xff\xfe\0\0", UTF32),
    (b"\0\0\xfe\xff", UTF32),
    (b"\xff\xfe", Format::Utf16),
    (b"\xfe\xff", Format::Utf16),
    (b"PK\x03\x04", ZIP),
    (b"PK\x05\x06", ZIP),
    (b"7z\xbc\xaf\x27\x1c", Format::Refused("is a 7z archive; unpack it first")),
    (b"\x04\x22\x4d\x18", Format::Refused("is compressed with lz4; pipe it through lz4cat")),
    (b"\x1f\x9d\x90", Format::Refused("was packed by compress; pipe it through zcat")),
    (b"PAR1\x15", Format::Refused("is a Parquet file; export the column of keys as text")),
    (&FileHeader::MAGIC, Format::Refused("is a filter, not a list of keys; are the arguments swapped?")),
];

/// A word can start with `BZh`, so the mark of the first block, or of the end, must follow the level's digit.
fn is_bzip2(start: &[u8]) -> bool {
    matches!(start, [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..] if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90"))
}

/// Whether more bytes could change what `start` is taken for. A whole line never waits for more.
fn could_be_signature(start: &[u8]) -> bool {
    SIGNATURES.iter().any(|(signature, _)| signature.len() > start.len() && signature.starts_with(start))
        || (start.len() < 10 && start.starts_with(b"B") && !start.contains(&b'\n'))
}

/// Whether this is text in code units of `width` bytes, with no byte-order mark to say so.
fn is_wide_text(start: &[u8], width: usize) -> bool {
    let count = |wanted: u8| memchr::memchr_iter(wanted, start).count();
    let (line_feeds, zeros) = (count(b'\n'), count(0));
    let in_order = |low: usize| {
        let is_latin = |unit: &&[u8]| unit.iter().enumerate().all(|(at, &byte)| (byte != 0) == (at == low));
        let latin = || start.chunks_exact(width).filter(is_latin);
        let line_ends = latin().filter(|unit| unit[low] == b'\n').count();
        (start.len() >= 2 * width && latin().count() * width * 10 >= start.len() * 9)
            || (2 * line_ends > line_feeds && (zeros > line_feeds * width || str::from_utf8(start).is_err()))
    };
    zeros > 0 && (in_order(0) || in_order(width - 1))
}

fn format_of(start: &[u8]) -> Option<Format> {
    if let Some(&(_, format)) = SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature)) {
        Some(format)
    } else if is_bzip2(start) {
        Some(Format::Bzip2)
    } else if matches!(start.get(257..263), Some(b"ustar\0" | b"ustar ")) && start.contains(&0) {
        Some(Format::Refused("is a tar archive; pipe the list out of it, as with: tar -xOf FILE | coucal ..."))
    } else if is_wide_text(start, 4) {
        Some(UTF32)
    } else if is_wide_text(start, 2) {
        Some(Format::Refused("looks like UTF-16 with no byte-order mark; save it as UTF-8"))
    } else {
        None
    }
}

/// Reads what is there now, and waits only while that could be the start of a signature.
fn read_start(reader: &mut dyn Read) -> io::Result<Vec<u8>> {
    let (mut start, mut filled) = (vec![0; READ_BYTES], 0);
    while could_be_signature(&start[..filled]) {
        match reader.read(&mut start[filled..]) {
            Ok(0) => break,
            Ok(read) => filled += read,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    start.truncate(filled);
    Ok(start)
}

/// The file that a KEYS argument names, or `None` for standard input.
pub fn named_file(keys: &Path) -> Option<&Path> {
    (keys != Path::new("-")).then_some(keys)
}

pub struct Source {
    /// What to call the list in messages.
    pub name: String,
    pub progress: ProgressBar,
    reader: Box<dyn Read>,
    compression: Option<&'static str>,
}

impl Source {
    pub fn open(keys: &Path) -> Result<Self> {
        let Some(path) = named_file(keys) else {
            if !io::stdin().is_terminal() {
                return Self::new("standard input".to_owned(), io::stdin(), report::progress("reading keys", None));
            }
            report::note("Type one key a line, and end with Ctrl-D.");
            return Self::new("standard input".to_owned(), io::stdin(), ProgressBar::hidden());
        };
        let file = File::open(path).with_context(|| format!("cannot read the key list {}", path.display()))?;
        let length = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        Self::new(path.display().to_string(), file, report::progress("reading keys", length))
    }

    fn new(name: String, reader: impl Read + 'static, progress: ProgressBar) -> Result<Self> {
        let mut source = Self { name, reader: Box::new(progress.wrap_read(reader)), progress, compression: None };
        for _ in 0..=MOST_WRAPPERS {
            let start = read_start(&mut source.reader).map_err(|error| source.failure(error))?;
            let format = format_of(&start);
            // A terminal that has reported its end would wait for input again.
            let rest: Box<dyn Read> = if start.is_empty() { Box::new(io::empty()) } else { source.reader };
            let whole = Cursor::new(start).chain(rest);
            let buffered = |whole| -> Box<dyn BufRead> { Box::new(BufReader::with_capacity(READ_BYTES, whole)) };
            let (reader, compression): (Box<dyn Read>, &str) = match format {
                None => return Ok(Self { reader: Box::new(whole), ..source }),
                Some(Format::Utf16) => return Ok(Self { reader: Box::new(DecodeReaderBytes::new(whole)), ..source }),
                Some(Format::Refused(what)) => bail!("{} {what}", source.name),
                Some(Format::Gzip) => (Box::new(flate2::bufread::MultiGzDecoder::new(buffered(whole))), "gzip"),
                Some(Format::Bzip2) => (Box::new(bzip2::bufread::MultiBzDecoder::new(buffered(whole))), "bzip2"),
                Some(Format::Xz) => (Box::new(lzma_rust2::XzReader::new(buffered(whole), true)), "xz"),
                Some(Format::Zstd) => (Box::new(ZstdFrames::new(buffered(whole))), "zstd"),
            };
            (source.reader, source.compression) = (reader, Some(compression));
        }
        bail!("{} is compressed more than {MOST_WRAPPERS} times over; unpack it first", source.name)
    }

    fn failure(&self, error: io::Error) -> anyhow::Error {
        let cause = self.compression.map(|format| format!(": its {format} data is cut short or damaged"));
        anyhow::Error::new(error).context(format!(
            "cannot read the key list {}{}",
            self.name,
            cause.unwrap_or_default()
        ))
    }

    /// Reads what is there now. Zero means the end.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        loop {
            match self.reader.read(buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                outcome => return outcome.map_err(|error| self.failure(error)),
            }
        }
    }
}
