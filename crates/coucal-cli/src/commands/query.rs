//! `coucal query`.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::ValueHint;
use coucal::front_end::ListFlags;
use coucal::{FileHeader, Filter};

use super::dedup::memory::load_to_read;
use crate::exact::ExactSet;
use crate::input::{self, Hasher, KeyReader, KeyTypeName, Lists, Purpose, ReadOptions};
use crate::output::{self, LineWriter};
use crate::{report, store};

/// Print the lines whose keys may be in a filter
#[derive(clap::Args)]
#[command(after_help = "\
A line that is not printed is certainly absent. One that is printed is wrong at the filter's rate.
The status is 0 if a line was selected, 1 if none was, and 2 on an error.

--key and --no-verify map the filter into memory. Replace such a file by renaming a new one over it,
as coucal does, and never by writing into it.

Examples:
  coucal query blocked.coucal urls.txt
  coucal query blocked.coucal --key evil.example -q --no-verify && echo blocked
  coucal query seen.coucal --invert --count < today.txt
  tail -f access.log | coucal query addresses.coucal --field 1 --skip-invalid")]
pub struct Args {
    /// The filter file
    #[arg(value_hint = ValueHint::FilePath)]
    filter: PathBuf,
    /// Lists of keys. None, or -, means standard input
    #[arg(value_hint = ValueHint::FilePath)]
    keys: Vec<PathBuf>,
    /// Ask about these keys, in place of a list
    #[arg(long, value_name = "K", num_args = 1.., allow_negative_numbers = true,
          conflicts_with_all = ["keys", "field", "csv", "json_field", "header", "comments", "skip_invalid"])]
    key: Vec<OsString>,
    /// Select the lines that are certainly absent
    #[arg(short = 'v', long)]
    invert: bool,
    /// Print only how many lines were selected
    #[arg(short, long)]
    count: bool,
    /// Print nothing, and stop at the first line that is selected
    #[arg(short, long)]
    quiet: bool,
    /// Skip the checksum, so that a large filter opens at once. A damaged one then gives wrong answers
    #[arg(long)]
    no_verify: bool,
    /// Read keys as this type, for a filter that holds a mixture or is from an older release
    #[arg(long)]
    key_type: Option<KeyTypeName>,
    #[command(flatten)]
    reading: ReadOptions,
}

/// Prints the selected lines, and says how many there were. `find` answers for some hashes.
fn select<H: Hasher>(args: &Args, hasher: &H, tidies: bool, find: impl Fn(&[H::Hash], &mut [bool])) -> Result<usize> {
    let prints = !args.count && !args.quiet;
    let (mut writer, mut found, mut selected) = (LineWriter::default(), Vec::new(), 0);
    let holds = |key: &[u8]| {
        let mut found = [false];
        hasher.hash(key).map(|hash| find(&[hash], &mut found)).map(|()| found[0])
    };
    if !args.key.is_empty() {
        for key in args.key.iter().map(|key| key.as_encoded_bytes()) {
            let holds = |text| holds(text).map_err(|why| anyhow!("--key is {}, but {why}", report::quoted(key)));
            if (holds(key)? || !args.reading.lines && holds(input::trim(key))?) != args.invert {
                selected += 1;
                writer.write(prints.then_some(key).into_iter())?;
            }
        }
        return Ok(selected);
    } else if prints {
        output::check_apart(&args.keys)?;
    }
    let purpose = Purpose::Query { tidies, holds: &|key| holds(key) == Ok(true) };
    let shows_progress = !(prints && io::stdout().is_terminal());
    let lists = Lists { paths: &args.keys, options: &args.reading, purpose, shows_progress };
    lists.for_each_block(hasher, &mut |block| {
        found.resize(block.hashes.len(), false);
        find(&block.hashes, &mut found);
        // A record is found if any of its keys is. Its first takes the answer of all.
        for at in (1..found.len()).rev().filter(|&at| std::ptr::eq(block.records[at - 1], block.records[at])) {
            (found[at - 1], found[at]) = (found[at - 1] | found[at], args.invert);
        }
        selected += found.iter().filter(|&&found| found != args.invert).count();
        if prints {
            let lines = block.records.iter().zip(&found).filter(|&(_, &found)| found != args.invert);
            writer.write(block.header.into_iter().chain(lines.map(|(&record, _)| record)))?;
        }
        Ok(!args.quiet || selected == 0)
    })?;
    Ok(selected)
}

fn select_by(args: &Args, filter: &impl Filter) -> Result<usize> {
    let reader = KeyReader::of(filter, args.key_type, &args.reading)?;
    select(args, &reader, filter.list_flags().has(ListFlags::TIDIED), |hashes, found| {
        filter.contains_many(hashes, found)
    })
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let list = args.keys.first().map(PathBuf::as_path);
    let can_map = |header: FileHeader| !(header.kind().expires() && header.has_note());
    let is_mapped = (args.no_verify || !args.key.is_empty()) && store::header(&args.filter, None).is_ok_and(can_map);
    let selected = if store::is_exact_state(&args.filter) {
        let set = ExactSet::load(&args.filter)?;
        select(args, &set.digester, false, |digests, found| set.contains_many(digests, found))?
    } else if is_mapped {
        select_by(args, &store::view(&args.filter, list, !args.no_verify)?)?
    } else {
        // Many lookups are faster in memory of our own, which can have huge pages. A pipe cannot be mapped.
        select_by(args, &load_to_read(&args.filter, list)?.0)?
    };
    if args.count && !args.quiet {
        report::print(selected)?;
    }
    Ok(ExitCode::from(u8::from(selected == 0)))
}
