//! The items of a JSON array, and the value at a path such as `user.id` in a line of JSON.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// An array is read whole.
pub const LONGEST_ARRAY: usize = 1 << 30;

/// Follows a path. A name may itself hold dots, as in `id.orig_h`, and a number picks from an array.
fn follow<'a>(json: &'a str, path: &str) -> serde_json::Result<Option<&'a str>> {
    let members: BTreeMap<String, &RawValue> = if json.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(json)?;
        items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
    } else {
        serde_json::from_str(json)?
    };
    if let Some(value) = members.get(path) {
        return Ok(Some(value.get()));
    }
    let step = path.rmatch_indices('.').find_map(|(at, _)| Some((members.get(&path[..at])?.get(), &path[at + 1..])));
    match step {
        Some((inner, rest)) if inner.starts_with(['{', '[']) => follow(inner, rest),
        _ => Ok(None),
    }
}

/// A string without its quotes, or a number as it is written.
fn scalar(value: &str) -> Option<Cow<'_, str>> {
    match value.as_bytes() {
        [b'"', ..] => {
            serde_json::from_str(value).map(Cow::Borrowed).or_else(|_| serde_json::from_str(value).map(Cow::Owned)).ok()
        }
        b"null" | [b'{' | b'[', ..] => None,
        _ => Some(value.into()),
    }
}

pub fn field<'a>(line: &'a [u8], path: &str) -> Result<Cow<'a, str>, String> {
    let not_json = |error: serde_json::Error| format!("it is not a JSON object ({error}); each line must be one");
    let line = str::from_utf8(line).map_err(|_| "JSON must be UTF-8".to_owned())?;
    let value = follow(line.trim_start(), path).map_err(not_json)?.ok_or_else(|| format!("it has no {path}"))?;
    scalar(value).ok_or_else(|| format!("its {path} is not a string or a number"))
}

/// Whether text starts as an array does, and not as `[1] Smith` or `[::1]`. It may be too short to tell.
pub fn starts_array(text: &[u8]) -> Option<bool> {
    let Some((b'[', rest)) = text.trim_ascii_start().split_first() else { return Some(false) };
    let rest = rest.trim_ascii_start();
    let digits = rest.iter().position(|byte| !byte.is_ascii_digit() && *byte != b'-')?;
    Some(matches!((digits, rest[digits..].trim_ascii()), (0, [b'"' | b'{', ..]) | (1.., [b',', ..]) | (_, [b']'])))
}

/// The items of an array: as keys, or else as they are written.
pub fn items(text: &[u8], are_keys: bool) -> Result<Vec<Cow<'_, str>>, String> {
    let items: Vec<&RawValue> = serde_json::from_slice(text).map_err(|error| format!("is not one ({error})"))?;
    let items = items.into_iter().map(|item| if are_keys { scalar(item.get()) } else { Some(item.get().into()) });
    items
        .collect::<Option<_>>()
        .ok_or_else(|| "not of strings or numbers; --json-field names the key in each object".to_owned())
}
