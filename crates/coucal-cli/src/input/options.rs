//! The options of every command that reads keys.

use clap::ValueEnum;
use coucal::KeyType;

#[derive(Clone, Copy, PartialEq)]
pub enum Delimiter {
    /// Runs of spaces and tabs.
    Blanks,
    Byte(u8),
}

pub fn field(text: &str) -> Result<String, &'static str> {
    let is_possible = !text.bytes().all(|byte| byte == b'0');
    is_possible.then(|| text.to_owned()).ok_or("write a field's name, or its number counted from 1")
}

fn delimiter(text: &str) -> Result<Delimiter, &'static str> {
    match text.as_bytes() {
        b"blanks" => Ok(Delimiter::Blanks),
        b"\\t" | b"tab" => Ok(Delimiter::Byte(b'\t')),
        &[byte] if !b"\n\r\"".contains(&byte) => Ok(Delimiter::Byte(byte)),
        _ => Err("write one ASCII character other than a quote, or tab, or blanks"),
    }
}

#[derive(Clone, Default, clap::Parser)]
#[command(next_help_heading = "Reading keys", group = clap::ArgGroup::new("has_fields").multiple(true))]
pub struct ReadOptions {
    /// The key is this field: a name in the header, or a number counted from 1. Repeat it for a key of several fields
    #[arg(long, value_name = "N|NAME", value_parser = field, group = "has_fields")]
    pub field: Vec<String>,
    /// What separates fields: one character, tab or blanks [default: found from the first rows]
    #[arg(long, value_name = "C", value_parser = delimiter, requires = "has_fields")]
    pub delimiter: Option<Delimiter>,
    /// Fields are separated by commas, semicolons, tabs or bars, and may be quoted
    #[arg(long, group = "has_fields")]
    pub csv: bool,
    /// Each line is JSON, and the key is at this path, such as user.id. May be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["field", "delimiter", "csv"])]
    pub json_field: Vec<String>,
    /// Each whole line is a key, exactly as it stands
    #[arg(long, conflicts_with_all = ["has_fields", "json_field"])]
    pub lines: bool,
    /// Skip the first line of each list
    #[arg(long)]
    pub header: bool,
    /// Skip from any # to the end of a line
    #[arg(long)]
    pub comments: bool,
    /// Drop blanks around a key that would otherwise be taken exactly
    #[arg(long)]
    pub trim: bool,
    /// Count the lines that hold no valid key, and go on. dedup always does, and prints them
    #[arg(long)]
    pub skip_invalid: bool,
}

impl ReadOptions {
    pub fn picks_a_field(&self) -> bool {
        !self.field.is_empty() || self.csv || !self.json_field.is_empty()
    }

    pub fn makes_tuples(&self) -> bool {
        self.field.len() + self.json_field.len() > 1
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum KeyTypeName {
    /// A key is its bytes
    Text,
    /// A decimal integer, however it is spelled
    U64,
    /// An IPv4 or IPv6 address, however it is spelled
    Ip,
    /// Hexadecimal digits in either case, such as a SHA-1. The key is the bytes that they spell
    Hex,
    /// A UUID, however it is spelled. The key is its 16 bytes
    Uuid,
}

impl KeyTypeName {
    pub fn key_type(self, ignore_case: bool) -> KeyType {
        let key_type = match self {
            Self::Text => KeyType::Text,
            Self::U64 => KeyType::U64,
            Self::Ip => KeyType::Ip,
            Self::Hex => KeyType::Hex,
            Self::Uuid => KeyType::Uuid,
        };
        key_type.ignoring_case(ignore_case)
    }
}
