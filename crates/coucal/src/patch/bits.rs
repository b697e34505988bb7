//! Streams of bits, lowest first, with the unary numbers that Rice and Elias codes are made of.

use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;

pub(super) struct BitWriter {
    pub(super) bytes: Vec<u8>,
    /// The unused bits of the last byte.
    free: u32,
}

impl BitWriter {
    pub(super) fn after(bytes: Vec<u8>) -> Self {
        Self { bytes, free: 0 }
    }

    pub(super) fn write(&mut self, mut value: u64, mut bits: u32) -> Result<(), OutOfMemory> {
        while bits != 0 {
            if self.free == 0 {
                super::push(&mut self.bytes, 0)?;
                self.free = 8;
            }
            let (taken, last) = (bits.min(self.free), self.bytes.len() - 1);
            self.bytes[last] |= ((value & ((1 << taken) - 1)) << (8 - self.free)) as u8;
            (value, bits, self.free) = (value >> taken, bits - taken, self.free - taken);
        }
        Ok(())
    }

    /// Writes that many zeros, and a one.
    pub(super) fn write_unary(&mut self, zeros: u64) -> Result<(), OutOfMemory> {
        (0..zeros).try_for_each(|_| self.write(0, 1))?;
        self.write(1, 1)
    }
}

/// Its methods give `None` at the end of the bytes.
#[derive(Clone)]
pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    /// The bits of the first byte that have been read.
    used: u32,
}

impl<'a> BitReader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, used: 0 }
    }

    pub(super) fn read(&mut self, bits: u32) -> Option<u64> {
        let (mut value, mut done) = (0, 0);
        while done < bits {
            let taken = (bits - done).min(8 - self.used);
            value |= (u64::from(self.bytes.first()? >> self.used) & ((1 << taken) - 1)) << done;
            (done, self.used) = (done + taken, (self.used + taken) % 8);
            self.bytes = &self.bytes[usize::from(self.used == 0)..];
        }
        Some(value)
    }

    pub(super) fn read_unary(&mut self) -> Option<u64> {
        let mut zeros = 0;
        while self.read(1)? == 0 {
            zeros += 1;
        }
        Some(zeros)
    }

    /// Whether only the zeros that fill the last byte are left.
    pub(super) fn is_at_end(&self) -> bool {
        self.bytes.is_empty() || matches!(self.bytes, [last] if self.used != 0 && last >> self.used == 0)
    }
}
