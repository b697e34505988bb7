//! Rust's part in `tests/test_languages.py`: `keys FILE OPERATION ARGUMENT...` changes or queries a growing filter's
//! file, and prints 1 or 0 for each key.

use std::error::Error;
use std::net::IpAddr;

use coucal::{AnyBuilder, AnyFilter, Filter, FilterKind, FilterMut, KeyType};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, operation, keys @ ..] = arguments.as_slice() else { return Err("too few arguments".into()) };
    if operation == "create" {
        let key_type = KeyType::from_name(&keys[0]).ok_or("not a key type")?;
        return Ok(AnyBuilder::new(FilterKind::Growing).capacity(100).key_type(key_type).build()?.save(path)?);
    }
    let mut filter = AnyFilter::load(path)?;
    let mut answers = vec![true; keys.len()];
    match operation.as_str() {
        "key-type" => println!("{}", filter.key_type()),
        "add" => keys.iter().zip(&mut answers).for_each(|(key, added)| *added = filter.insert(key).is_ok()),
        "add-integer" => filter.insert(keys[0].parse::<i64>()?)?,
        "add-address" => filter.insert(keys[0].parse::<IpAddr>()?)?,
        "add-many" => filter.insert_many(keys)?,
        "add-unique" => filter.insert_unique_many(keys, &mut answers)?,
        "contains" => keys.iter().zip(&mut answers).for_each(|(key, found)| *found = filter.contains(key)),
        "contains-many" => filter.contains_many(keys, &mut answers),
        "remove" => keys.iter().zip(&mut answers).for_each(|(key, removed)| *removed = filter.remove(key) == Ok(true)),
        _ => return Err("not an operation".into()),
    }
    answers.into_iter().for_each(|answer| println!("{}", u8::from(answer)));
    Ok(filter.save(path)?)
}
