//! The options of every command that reads keys.

use std::num::NonZeroUsize;

use clap::ValueEnum;
use coucal::KeyType;

#[derive(Clone)]
pub enum Field {
    /// Counted from 1.
    Number(NonZeroUsize),
    Name(String),
}

fn field(text: &str) -> Result<Field, String> {
    if !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Ok(Field::Name(text.to_owned()));
    }
    text.parse().map(Field::Number).map_err(|_| "write a field's name, or its number counted from 1".to_owned())
}

fn delimiter(text: &str) -> Result<u8, String> {
    match text.as_bytes() {
        b"\\t" | b"tab" => Ok(b'\t'),
        &[byte] if !b"\n\r\"".contains(&byte) => Ok(byte),
        _ => Err("write one ASCII character other than a quote, or tab".to_owned()),
    }
}

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Reading keys", group = clap::ArgGroup::new("has_fields").multiple(true))]
pub struct ReadOptions {
    /// The key is this field, counted from 1. A name means that the first line is a header
    #[arg(long, value_name = "N|NAME", value_parser = field, group = "has_fields")]
    pub field: Option<Field>,
    /// What separates fields: one character, or tab [default: runs of blanks, or a comma with --csv]
    #[arg(long, value_name = "C", value_parser = delimiter, requires = "has_fields")]
    pub delimiter: Option<u8>,
    /// Fields may be quoted, as in CSV
    #[arg(long, group = "has_fields")]
    pub csv: bool,
    /// Each line is JSON, and the key is at this path, such as user.id
    #[arg(long, value_name = "PATH", conflicts_with_all = ["field", "delimiter", "csv"])]
    pub json_field: Option<String>,
    /// Skip the first line of each list
    #[arg(long)]
    pub header: bool,
    /// Skip from # to the end of a line
    #[arg(long)]
    pub comments: bool,
    /// Drop blanks around a text key
    #[arg(long)]
    pub trim: bool,
    /// Count the lines that hold no valid key, and go on
    #[arg(long)]
    pub skip_invalid: bool,
}

impl ReadOptions {
    pub fn picks_a_field(&self) -> bool {
        self.field.is_some() || self.csv || self.json_field.is_some()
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
