//! The value at a path such as `user.id` in a line of JSON.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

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

/// Puts the text at `path` into `text`: a string without its quotes, or a number as it is written.
pub fn field(line: &[u8], path: &str, text: &mut Vec<u8>) -> Result<(), String> {
    let not_json = |error: serde_json::Error| format!("it is not a JSON object ({error}); each line must be one");
    let line = str::from_utf8(line).map_err(|_| "JSON must be UTF-8".to_owned())?;
    let value = follow(line.trim_start(), path).map_err(not_json)?.ok_or_else(|| format!("it has no {path}"))?;
    *text = match value.as_bytes() {
        [b'"', ..] => serde_json::from_str::<String>(value).map_err(not_json)?.into_bytes(),
        b"null" | [b'{' | b'[', ..] => return Err(format!("its {path} is not a string or a number")),
        number => number.to_vec(),
    };
    Ok(())
}
