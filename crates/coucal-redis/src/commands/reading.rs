//! The commands that answer questions about a filter.

use coucal::{AnyFilter, Filter};

use super::NOT_FOUND;
use crate::server::{Call, Names, Refusal, server_time};

fn integer(count: impl TryInto<i64>) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

pub fn exists(call: &Call<'_>) -> Result<(), Refusal> {
    call.reply_flag(call.key_to_read().value_if_ours()?.is_some_and(|value| {
        let item = value.item(call.arguments[0].bytes());
        value.at_present(server_time, |filter| filter.contains(item))
    }));
    Ok(())
}

pub fn many_exist(call: &Call<'_>) -> Result<(), Refusal> {
    let mut found = vec![false; call.arguments.len()];
    if let Some(value) = call.key_to_read().value_if_ours()? {
        let items = Vec::from_iter(call.arguments.iter().map(|item| value.item(item.bytes())));
        value.at_present(server_time, |filter| filter.contains_many(&items, &mut found));
    }
    call.reply_array(found.len());
    found.into_iter().for_each(|found| call.reply_flag(found));
    Ok(())
}

pub fn count(call: &Call<'_>) -> Result<(), Refusal> {
    let count = match call
        .key_to_read()
        .value_if_ours()?
        .map(|value| (value.filter(), value.item(call.arguments[0].bytes())))
    {
        None => 0,
        Some((AnyFilter::Growing(filter), item)) => filter.count(item),
        Some(_) => return Err("ERR a filter with a WINDOW does not count copies; use EXISTS".into()),
    };
    call.reply_integer(integer(count));
    Ok(())
}

pub fn info(call: &Call<'_>) -> Result<(), Refusal> {
    let mut key = call.key_to_read();
    let value = key.value()?.ok_or(NOT_FOUND)?;
    let (len, expected_rate) =
        value.at_present(server_time, |filter| (filter.len(), filter.expected_false_positive_rate()));
    let (filter, details, hints) = (value.filter(), value.filter().details(), value.hints());
    let expansion = if hints.expansion == 0 { 0 } else { u32::from(hints.expansion).next_power_of_two() };
    let fields = [
        (c"Size", integer(filter.size_in_bytes())),
        (c"Number of buckets", integer(details.buckets.unwrap_or(0))),
        (c"Number of filters", integer(details.layers.unwrap_or(0))),
        (c"Number of items inserted", integer(len)),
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
            (c"Memory limit", integer(details.memory_limit.unwrap_or(0))),
        ]);
        rates.extend([(c"Error rate", filter.false_positive_rate()), (c"Expected error rate", expected_rate)]);
        rates.extend(details.window.map(|window| (c"Window", window.as_secs_f64())));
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
