//! The arguments of `loadmodule`.

use crate::config::{self, MEMORY_LIMIT, Parameter};

/// The argument that turns the `CF.*` names off. It cannot be a setting, as commands are named only while loading.
const CF_COMMANDS: &str = "cf-commands";

/// The units that CONFIG SET takes. A longer one comes before the one that it ends with.
const UNITS: [(&str, i64); 7] =
    [("kb", 1 << 10), ("mb", 1 << 20), ("gb", 1 << 30), ("k", 1000), ("m", 1_000_000), ("g", 1_000_000_000), ("b", 1)];

pub struct Arguments {
    pub cf_commands: bool,
    /// Every parameter, and its default.
    pub defaults: [(&'static Parameter, i64); config::ALL.len()],
}

fn bytes(text: &str) -> Option<i64> {
    let (digits, unit) =
        UNITS.iter().find_map(|&(name, unit)| Some((text.strip_suffix(name)?, unit))).unwrap_or((text, 1));
    digits.parse::<i64>().ok()?.checked_mul(unit)
}

impl Arguments {
    pub fn parse(words: &[String]) -> Result<Self, String> {
        let names = config::ALL.map(|parameter| parameter.name).join(", ");
        let misspelled =
            format!("its arguments must be pairs of a name and a value, with names from {CF_COMMANDS}, {names}");
        let (pairs, []) = words.as_chunks::<2>() else { return Err(misspelled) };
        let mut parsed =
            Self { cf_commands: true, defaults: config::ALL.map(|parameter| (parameter, parameter.default)) };
        // A repeated name keeps its first value.
        for [name, value] in pairs.iter().rev().map(|pair| pair.each_ref().map(|word| word.to_ascii_lowercase())) {
            if name == CF_COMMANDS {
                parsed.cf_commands = match value.as_str() {
                    "yes" => true,
                    "no" => false,
                    _ => return Err(format!("{CF_COMMANDS} must be yes or no")),
                };
                continue;
            }
            let known = parsed.defaults.iter_mut().find(|(parameter, _)| parameter.name == name);
            let (Parameter { range, .. }, default) = known.ok_or(&misspelled)?;
            let (number, form) = if name == MEMORY_LIMIT.name {
                (bytes(&value), "a size such as 1gb")
            } else {
                (value.parse().ok(), "a whole number")
            };
            let number = number.filter(|number| range.contains(number));
            *default = number.ok_or_else(|| format!("{name} must be {form} in the range {range:?}"))?;
        }
        Ok(parsed)
    }
}
