//! The commands that answer questions about a filter.

use super::NOT_FOUND;
use crate::server::{Call, Names, Refusal};

fn integer(count: impl TryInto<i64>) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

pub fn exists(call: &Call<'_>) -> Result<(), Refusal> {
    call.reply_flag(
        call.key_to_read()
            .value_if_ours()?
            .is_some_and(|value| value.filter().contains(value.item(call.arguments[0].bytes()))),
    );
    Ok(())
}

pub fn many_exist(call: &Call<'_>) -> Result<(), Refusal> {
    let mut found = vec![false; call.arguments.len()];
    if let Some(value) = call.key_to_read().value_if_ours()? {
        let items = Vec::from_iter(call.arguments.iter().map(|item| value.item(item.bytes())));
        value.filter().contains_many(&items, &mut found);
    }
    call.reply_array(found.len());
    found.into_iter().for_each(|found| call.reply_flag(found));
    Ok(())
}

pub fn count(call: &Call<'_>) -> Result<(), Refusal> {
    let count = call
        .key_to_read()
        .value_if_ours()?
        .map_or(0, |value| value.filter().count(value.item(call.arguments[0].bytes())));
    call.reply_integer(integer(count));
    Ok(())
}

pub fn info(call: &Call<'_>) -> Result<(), Refusal> {
    let mut key = call.key_to_read();
    let value = key.value()?.ok_or(NOT_FOUND)?;
    let (filter, hints) = (value.filter(), value.hints());
    let expansion = if hints.expansion == 0 { 0 } else { u32::from(hints.expansion).next_power_of_two() };
    let fields = [
        (c"Size", integer(filter.size_in_bytes())),
        (c"Number of buckets", integer(filter.buckets())),
        (c"Number of filters", integer(filter.layers())),
        (c"Number of items inserted", integer(filter.len())),
        (c"Number of items deleted", integer(value.deleted())),
        (c"Bucket size", hints.bucket_size.into()),
        (c"Expansion rate", expansion.into()),
        (c"Max iterations", hints.max_iterations.into()),
    ];
    // Clients of RedisBloom reject a field that they do not know.
    let (mut fields, mut rates) = (fields.to_vec(), Vec::new());
    if call.names == Names::Own {
        fields.extend([
            (c"Capacity", integer(filter.capacity())),
            (c"Memory limit", integer(filter.memory_limit().unwrap_or(0))),
        ]);
        rates.extend([
            (c"Error rate", filter.false_positive_rate()),
            (c"Expected error rate", filter.expected_false_positive_rate()),
        ]);
    }
    call.reply_map(fields.len() + rates.len() + usize::from(call.names == Names::Own));
    for (name, number) in fields {
        call.reply_status(name);
        call.reply_integer(number);
    }
    for (name, rate) in rates {
        call.reply_status(name);
        call.reply_double(rate);
    }
    if call.names == Names::Own {
        call.reply_status(c"Key type");
        call.reply_bytes(Some(value.read_as().name().as_bytes()));
    }
    Ok(())
}
