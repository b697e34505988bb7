//! Reading compressed lists as their own tools do: several members in a row, and zeros after the last.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

type Input = BufReader<Box<dyn Read>>;
type Open = fn(Input) -> Box<dyn Read>;

pub const LONGEST_SIGNATURE: usize = 10;

/// The name of the format that some bytes are the start of, and what reads it.
pub fn format_of(start: &[u8]) -> Option<(&'static str, Open)> {
    Some(match start {
        [0x1f, 0x8b, 8, ..] => {
            ("gzip", |input| Members::read(input, |input| Ok(GzDecoder::new(input)), |member| Ok(member.into_inner())))
        }
        // A word can start with `BZh`, so the mark of a block or of the end must follow.
        [b'B', b'Z', b'h', _, rest @ ..] if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90") => {
            ("bzip2", |input| Members::read(input, |input| Ok(BzDecoder::new(input)), |member| Ok(member.into_inner())))
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            ("xz", |input| Box::new(lzma_rust2::XzReader::new(WholeReads(input), true)))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            ("zstd", |input| Members::read(input, open_frame, close_frame))
        }
        _ => return None,
    })
}

/// The xz decoder takes a short read of its padding for damage.
struct WholeReads(Input);

impl Read for WholeReads {
    fn read(&mut self, mut buffer: &mut [u8]) -> io::Result<usize> {
        io::copy(&mut (&mut self.0).take(buffer.len() as u64), &mut buffer).map(|read| read as usize)
    }
}

struct Members<D> {
    /// The input between two members, or else the member that has it.
    input: Option<Input>,
    member: Option<D>,
    open: fn(Input) -> io::Result<D>,
    close: fn(D) -> io::Result<Input>,
}

impl<D: Read + 'static> Members<D> {
    fn read(input: Input, open: fn(Input) -> io::Result<D>, close: fn(D) -> io::Result<Input>) -> Box<dyn Read> {
        Box::new(Self { input: Some(input), member: None, open, close })
    }
}

impl<D: Read> Read for Members<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(read @ 1..) = self.member.as_mut().map(|member| member.read(buffer)).transpose()? {
                return Ok(read);
            }
            let closed = self.member.take().map(self.close).transpose()?;
            let Some(mut input) = closed.or(self.input.take()) else { return Ok(0) };
            while input.fill_buf()?.first() == Some(&0) {
                input.consume(1);
            }
            if !input.buffer().is_empty() {
                self.member = Some((self.open)(input)?);
            }
        }
    }
}

/// A zstd frame. One that is to be skipped has no data.
enum Frame {
    Data(Box<StreamingDecoder<Input, FrameDecoder>>),
    Skipped(Input),
}

impl Read for Frame {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Self::Data(decoder) = self { decoder.read(buffer) } else { Ok(0) }
    }
}

fn open_frame(mut input: Input) -> io::Result<Frame> {
    if !matches!(input.buffer(), [0x50..=0x5f, ..]) {
        return StreamingDecoder::new(input).map(|decoder| Frame::Data(Box::new(decoder))).map_err(io::Error::other);
    }
    let mut header = [0; 8];
    input.read_exact(&mut header)?;
    let length = u64::from_le_bytes(header) >> 32;
    let is_whole =
        header[1..4] == [0x2a, 0x4d, 0x18] && io::copy(&mut (&mut input).take(length), &mut io::sink())? == length;
    if is_whole { Ok(Frame::Skipped(input)) } else { Err(ErrorKind::UnexpectedEof.into()) }
}

/// The decoder leaves the checksum to its caller.
fn close_frame(frame: Frame) -> io::Result<Input> {
    match frame {
        Frame::Skipped(input) => Ok(input),
        Frame::Data(decoder) => {
            let (input, frame) = decoder.into_parts();
            let is_sound =
                frame.get_checksum_from_data().is_none_or(|stored| Some(stored) == frame.get_calculated_checksum());
            if is_sound { Ok(input) } else { Err(io::Error::other("the checksum does not match")) }
        }
    }
}
