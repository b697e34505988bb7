//! The fixed-size filter beside other filters.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use coucal::{Backend, Layout};
use coucal_benches::jobs::{lookups, share_found};
use coucal_benches::{RATE, id, query_numbers, url};
use coucal_benches::{half_present, ids, report};
use coucal_timing::{Samples, Stopwatch};

use crate::chart;
use crate::entrants::{self, Built, Entrant, FLOOR, Role, SBBF, SORTED_BUILD, batch_name, blocked_name, single_name};
use crate::hashing::Text;
use crate::split_block;

pub struct Row {
    pub name: String,
    pub role: Role,
    pub bits: f64,
    pub rate: f64,
    /// The share of inserted keys that are not found, in a sample.
    pub lost: f64,
    pub lookup: f64,
    pub insert: f64,
}

fn measure<K>(entrants: &[Entrant<'_, K>], keys: &[K], queries: &[K], absent: &[K]) -> Vec<Row> {
    let mut insert_times = vec![Samples::default(); entrants.len()];
    let mut filters: Vec<Built<'_, K>> = Vec::new();
    for _ in 0..(10_000_000 / keys.len()).clamp(3, 21) {
        filters.clear();
        for (entrant, times) in entrants.iter().zip(&mut insert_times) {
            let mut watch = Stopwatch::default();
            filters.push(watch.time(keys.len(), || (entrant.build)(keys)));
            times.push(watch.nanoseconds());
        }
    }
    let lookup_times = lookups(queries, &filters.iter().map(|filter| &filter.lookup).collect::<Vec<_>>());
    let row = |at: usize| Row {
        name: entrants[at].name.clone(),
        role: entrants[at].role,
        bits: filters[at].bytes as f64 * 8.0 / keys.len() as f64,
        rate: share_found(absent, &filters[at].lookup),
        lost: 1.0 - share_found(&keys[..keys.len().min(1 << 21)], &filters[at].lookup),
        lookup: lookup_times[at],
        insert: insert_times[at].median(),
    };
    (0..entrants.len()).map(row).collect()
}

fn print(title: &str, rows: &[Row]) {
    let cells = |row: &Row| {
        let unless_floor = |text: String| if row.role == Role::Floor { String::new() } else { text };
        [
            row.name.clone(),
            format!("{:.2}", row.bits),
            unless_floor(report::percent(row.rate)),
            unless_floor(report::percent(row.lost)),
            format!("{:.2}", row.lookup),
            unless_floor(format!("{:.1}", row.insert)),
        ]
    };
    report::table(
        title,
        ["filter", "bits/key", "measured rate", "keys lost", "lookup ns", "insert ns"],
        rows.iter().map(cells),
    );

    let named = |name: &str| rows.iter().find(|row| row.name == name);
    let compare = |what: &str, slower: Option<&Row>, faster: Option<&Row>, time: fn(&Row) -> f64| {
        if let (Some(slower), Some(faster)) = (slower, faster) {
            report::ratio(&what.replace("{}", &slower.name), time(slower) / time(faster));
        }
    };
    // The allowance is for sampling error.
    let peers = || rows.iter().filter(|row| row.role == Role::Peer && row.rate <= 1.1 * RATE);
    let best = peers().min_by(|a, b| a.lookup.total_cmp(&b.lookup));
    let best_inserts = peers().filter(|row| row.name != SORTED_BUILD).min_by(|a, b| a.insert.total_cmp(&b.insert));
    let packed = |backend| named(&batch_name(Layout::Packed, backend));
    let batch = packed(Backend::detect());
    let [lookup, insert]: [fn(&Row) -> f64; 2] = [|row| row.lookup, |row| row.insert];
    println!();
    compare("batch lookup, speed over the best peer ({})", best, batch, lookup);
    compare("batch lookup, speed over {}", named(SBBF), batch, lookup);
    compare("batch lookup, speed over {}", named(split_block::NAME), batch, lookup);
    compare("batch lookup, time over the floor", batch, named(FLOOR), lookup);
    for backend in Backend::available().skip(1) {
        compare(&format!("{backend} batch, speed over scalar batch"), packed(Backend::Scalar), packed(backend), lookup);
    }
    compare("single lookup, speed over the best peer ({})", best, named(&single_name(Layout::Packed)), lookup);
    for backend in Backend::available() {
        let semi_sorted = named(&batch_name(Layout::SemiSorted, backend));
        compare(&format!("semi-sorted {backend} batch, time over packed"), semi_sorted, packed(backend), lookup);
    }
    compare("batch insert, speed over the best peer that inserts ({})", best_inserts, batch, insert);
    compare("batch insert, speed over {}", named(SORTED_BUILD), batch, insert);

    for layout in [Layout::Packed, Layout::SemiSorted] {
        let lines = named(&blocked_name(layout, Some(Backend::detect())));
        for rival in [best, named(split_block::NAME), batch] {
            compare(&format!("{layout} lines, batch lookup, speed over {{}}"), rival, lines, lookup);
        }
        compare(&format!("{layout} lines, batch insert, speed over {{}}"), batch, lines, insert);
    }
}

pub fn integers(sizes: &[usize], charts: Option<&Path>, few: bool) -> Result<()> {
    for &size in sizes {
        anyhow::ensure!(size > 0, "a size must be at least 1");
        let (keys, queries) = (ids(size), half_present(size));
        let absent: Vec<u64> = query_numbers(size, 4 << 20, 0).map(id).collect();
        let mut entrants = entrants::ours();
        entrants.push(entrants::floor());
        entrants.extend(entrants::peers());
        let batch = format!("{} batch", Backend::detect());
        let is_among_few = |name: &str| {
            [FLOOR, "qfilter", SBBF, split_block::NAME].contains(&name)
                || name.ends_with(&batch)
                || name.ends_with("single")
        };
        entrants.retain(|entrant| !few || is_among_few(&entrant.name));
        let rows = measure(&entrants, &keys, &queries, &absent);
        let title = format!("{} u64 keys, half of the queries present", report::number(size));
        print(&title, &rows);
        if let Some(folder) = charts {
            chart::lookups(&folder.join(format!("lookup-{size}.svg")), &title, &rows)?;
        }
    }
    Ok(())
}

/// Holds the first half of `all`. Queries lie in memory in the order they are asked, as they would in a request.
fn texts(title: &str, all: &[String]) {
    let held = all.len() / 2;
    let pick = |number: u64| if number < held as u64 { number as usize } else { held + number as usize % held };
    let queries: Vec<String> = query_numbers(held, 1 << 20, 50).map(|number| all[pick(number)].clone()).collect();
    let [all, queries] = [all, &queries].map(|strings| strings.iter().map(|string| Text(string)).collect::<Vec<_>>());
    let entrants: Vec<_> = entrants::ours().into_iter().chain(entrants::peers()).collect();
    print(
        &format!("{held} {title}, half of the queries present"),
        &measure(&entrants, &all[..held], &queries, &all[held..]),
    );
}

pub fn strings(words: &Path) -> Result<()> {
    let list = std::fs::read_to_string(words).with_context(|| format!("cannot read {}", words.display()))?;
    let mut seen = HashSet::new();
    let mut words: Vec<String> = list.lines().filter(|&word| seen.insert(word)).map(String::from).collect();
    anyhow::ensure!(words.len() >= 2, "the word list is too short");
    words.sort_by_cached_key(|word| coucal::Key::stable_hash(word, 3));
    texts("dictionary words", &words);
    texts("URLs of 60 bytes", &(0..2_000_000).map(url).collect::<Vec<_>>());
    Ok(())
}
