//! What a key list needs of a CSV parser: where records end, and one field of each.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

pub struct CsvReader {
    reader: Box<Reader>,
    skips_comments: bool,
}

impl CsvReader {
    pub fn new(delimiter: u8, skips_comments: bool) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).terminator(Terminator::Any(b'\n')).build();
        Self { reader: Box::new(reader), skips_comments }
    }

    /// Takes the next line with its line feed, and says whether that is outside quotes.
    pub fn ends_record(&mut self, mut line: &[u8], is_first: bool) -> bool {
        if is_first && (!line.contains(&b'"') || self.skips_comments && line.trim_ascii_start().starts_with(b"#")) {
            return true;
        }
        while !line.is_empty() {
            let (outcome, read, _) = self.reader.read_field(line, &mut [0; 256]);
            if matches!(outcome, ReadFieldResult::Field { record_end: true }) {
                return true;
            }
            line = &line[read..];
        }
        false
    }

    /// Puts a record's field, counted from 0, into `field` without its quotes, and says whether there is one.
    pub fn field(&mut self, mut record: &[u8], index: usize, field: &mut Vec<u8>) -> bool {
        self.reader.reset();
        field.resize(record.len() + 1, 0);
        let mut length = 0;
        for _ in 0..=index {
            length = 0;
            loop {
                let (outcome, read, written) = self.reader.read_field(record, &mut field[length..]);
                (record, length) = (&record[read..], length + written);
                match outcome {
                    ReadFieldResult::Field { .. } => break,
                    ReadFieldResult::End | ReadFieldResult::OutputFull => return false,
                    ReadFieldResult::InputEmpty => {}
                }
            }
        }
        field.truncate(length);
        true
    }
}
