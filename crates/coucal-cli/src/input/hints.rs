//! Warnings for text keys that look like something else. They never change a result.

use super::fields::trim;
use super::options::ReadOptions;
use super::records::Record;
use crate::report;

/// How many keys are searched for separators and odd bytes. The ends of every key are checked.
const SAMPLE: usize = 1000;

/// Each separator, its name, and the options that read it. The most telling come first.
const SEPARATORS: [(&[u8], &str, &str); 7] = [
    (b"\":", "JSON", "--json-field PATH"),
    (b"\t", "a tab", "--field N --delimiter tab"),
    (b",", "a comma", "--csv --field N"),
    (b";", "a semicolon", "--csv --delimiter ';' --field N"),
    (b"|", "a |", "--field N --delimiter '|'"),
    (b" ", "a space", "--field N"),
    (b":", "a colon", "--field N --delimiter :"),
];

#[derive(Clone, Copy)]
enum Oddity {
    Comment,
    Blanks,
    ZeroByte,
    NotUtf8,
    SeparateAccents,
    Quotes,
}

fn has_separator(key: &[u8], separator: &[u8]) -> bool {
    let mut places = memchr::memmem::find_iter(key, separator);
    match (separator, places.next()) {
        (_, None) => false,
        // URLs and IPv6 addresses are keys in their own right.
        (b":", Some(at)) => places.next().is_none() && !key[at..].starts_with(b"://"),
        _ => true,
    }
}

#[derive(Default)]
pub struct Hints {
    said: [bool; 6],
    sampled: usize,
    /// The separators that a sampled line lacks.
    lacking: [bool; SEPARATORS.len()],
    example: String,
}

impl Hints {
    /// Says that whole lines are meant as keys, whatever separators they hold.
    pub fn trust_whole_lines(&mut self) {
        self.lacking.fill(true);
    }

    #[cold]
    fn warn(&mut self, oddity: Oddity, list: &str, record: Record<'_>) {
        let advice = match oddity {
            Oddity::Comment => "looks like a comment, but is read as a key; --comments skips such lines",
            Oddity::Blanks => "has blanks at an end of its key, and they count; --trim drops them",
            Oddity::ZeroByte => {
                "holds NUL bytes, so this may be a binary file; --key-type hex reads binary keys as digits"
            }
            Oddity::NotUtf8 => "is not UTF-8, so it will not match the same text in UTF-8; convert the list with iconv",
            Oddity::SeparateAccents => {
                "has accents as separate characters, so it will not match the usual spelling; convert the list to NFC"
            }
            Oddity::Quotes => "is in quotes, and they count; --csv drops them",
        };
        if !std::mem::replace(&mut self.said[oddity as usize], true) {
            let (number, line) = (record.number, report::quoted(record.bytes));
            report::note(format_args!("warning: line {number} of {list}, {line}, {advice}"));
        }
    }

    #[inline]
    pub fn look_at(&mut self, list: &str, record: Record<'_>, key: &[u8], options: &ReadOptions) {
        let has_plain_ends = matches!(key, [b'$'..=b'~', .., b'!'..=b'~']) && record.bytes[0] != b'#';
        if !has_plain_ends || self.sampled < SAMPLE {
            self.look_closely(list, record, key, options);
        }
    }

    fn look_closely(&mut self, list: &str, record: Record<'_>, key: &[u8], options: &ReadOptions) {
        if record.bytes.trim_ascii_start().starts_with(b"#") {
            return self.warn(Oddity::Comment, list, record);
        } else if trim(key).len() < key.len() {
            self.warn(Oddity::Blanks, list, record);
        }
        if self.sampled >= SAMPLE || trim(key).is_empty() {
            return;
        } else if key.contains(&0) {
            self.warn(Oddity::ZeroByte, list, record);
        } else if str::from_utf8(key).is_err() {
            self.warn(Oddity::NotUtf8, list, record);
        } else if String::from_utf8_lossy(key).contains(|letter| ('\u{300}'..='\u{36f}').contains(&letter)) {
            self.warn(Oddity::SeparateAccents, list, record);
        } else if matches!(key, [b'"', .., b'"']) && !options.csv && options.json_field.is_none() {
            self.warn(Oddity::Quotes, list, record);
        }
        if self.sampled == 0 {
            self.example = format!("{list} is read as one key, such as {}", report::quoted(record.bytes));
        }
        self.sampled += 1;
        for (lacking, (separator, ..)) in self.lacking.iter_mut().zip(SEPARATORS) {
            *lacking = *lacking || options.picks_a_field() || !has_separator(trim(key), separator);
        }
    }

    /// Warns of a separator that is on every line, once enough lines have been seen.
    pub fn judge(&mut self, is_end: bool) {
        if self.sampled < if is_end { 2 } else { SAMPLE } {
            return;
        }
        if let Some((_, (_, name, options))) = self.lacking.into_iter().zip(SEPARATORS).find(|(lacking, _)| !lacking) {
            let example = &self.example;
            report::note(format_args!(
                "warning: each whole line of {example}, but they all hold {name}; if the key is one field, use {options}"
            ));
        }
        self.trust_whole_lines();
    }

    /// Starts a new sample for the next list.
    pub fn next_list(&mut self) {
        self.judge(true);
        self.sampled = 0;
    }
}
