//! `coucal query`.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::ValueHint;
use coucal::Filter;

use crate::input::{self, KeyReader, KeyTypeName, Lists, ReadOptions};
use crate::output::LineWriter;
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

/// Prints the selected lines, and says how many there were.
fn select(args: &Args, filter: &impl Filter) -> Result<usize> {
    let (parser, prints) = (KeyReader::of(filter, args.key_type)?, !args.count && !args.quiet);
    let (mut writer, mut found, mut selected) = (LineWriter::default(), Vec::new(), 0);
    if !args.key.is_empty() {
        for key in args.key.iter().map(|key| key.as_encoded_bytes()) {
            let hash = parser.hash(if args.reading.trim { input::trim(key) } else { key });
            let hash = hash.map_err(|problem| anyhow!("--key is {}, but {problem}", report::quoted(key)))?;
            if filter.contains(hash) != args.invert {
                selected += 1;
                writer.write(prints.then_some(key).into_iter())?;
            }
        }
        return Ok(selected);
    }
    let shows_progress = !(prints && io::stdout().is_terminal());
    Lists { paths: &args.keys, options: &args.reading, parser, shows_progress }.for_each_block(|mut block| {
        found.resize(block.hashes.len(), false);
        filter.contains_many(block.hashes, &mut found);
        let present = found.iter().filter(|&&found| found).count();
        if present as f64 > 3.0 * filter.false_positive_rate() * found.len() as f64 {
            block.trust_whole_lines();
        }
        selected += if args.invert { found.len() - present } else { present };
        if prints {
            let lines = block.records.iter().zip(&found).filter(|&(_, &found)| found != args.invert);
            writer.write(lines.map(|(record, _)| record.bytes))?;
        }
        Ok(!args.quiet || selected == 0)
    })?;
    Ok(selected)
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let list = args.keys.first().map(PathBuf::as_path);
    // Many lookups are faster in memory of our own, which can have huge pages. A pipe cannot be mapped.
    let selected = if (args.no_verify || !args.key.is_empty()) && args.filter.is_file() {
        select(args, &store::view(&args.filter, list, !args.no_verify)?)?
    } else {
        select(args, &store::load(&args.filter, list)?)?
    };
    if args.count && !args.quiet {
        report::print(selected)?;
    }
    Ok(ExitCode::from(u8::from(selected == 0)))
}
