//! Moves a growing or expiring filter between a file and a key, a chunk at a time. The Redis module's tests run it.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, Subcommand};
use coucal::{AnyFilter, FileHeader, Filter, KeyType};
use coucal_redis_value::{BEGIN, Hints, Loading, Value};
use redis::{Connection, RedisResult, cmd};

/// What CF.INFO reports of a filter that came from a file: the module's defaults.
const HINTS: Hints = Hints { bucket_size: 2, max_iterations: 20, expansion: 1 };

/// Move a growing or expiring filter between a file and a key of a server that has the coucal module
#[derive(Parser)]
struct Args {
    #[command(subcommand)]
    direction: Direction,
    /// The server, as redis://user:password@host:port/db. In a cluster, the node that holds the key
    #[arg(long, global = true, env = "REDIS_URL", hide_env_values = true, default_value = "redis://127.0.0.1")]
    url: String,
}

#[derive(Subcommand)]
enum Direction {
    /// Load a file into a key that does not exist yet
    Load {
        file: PathBuf,
        key: String,
        /// Read items as text, u64, ip, hex or uuid, for a filter that holds a mixture or is from an older release
        #[arg(long, value_name = "T", value_parser = |name: &str| KeyType::from_name(name).ok_or("not a key type"))]
        key_type: Option<KeyType>,
    },
    /// Save a key as a file. It fails if the key changes meanwhile, so COPY a busy key first
    Save { key: String, file: PathBuf },
}

fn load(server: &mut Connection, file: &Path, key: &str, asked: Option<KeyType>) -> Result<()> {
    let filter = AnyFilter::load(file).with_context(|| format!("cannot open {}", file.display()))?;
    ensure!(
        Value::can_hold(filter.kind()),
        "{} holds a {} filter; a key holds a growing or an expiring one",
        file.display(),
        filter.kind()
    );
    let (declared, given) = (filter.key_type(), filter.given());
    let read_as = asked.or(given.key_type(declared)).with_context(|| {
        format!("the filter holds {given}, so say how to read items: --key-type text, u64, ip, hex or uuid")
    })?;
    let fits = read_as == declared || declared == KeyType::Text;
    ensure!(fits, "the filter holds keys of type {declared}, not {read_as}; leave --key-type out");
    let value = Value::new(filter, HINTS, read_as, 0);
    let mut send = |cursor: i64, chunk: &[u8]| -> RedisResult<()> {
        cmd("COUCAL.LOADCHUNK").arg(key).arg(cursor).arg(chunk).query(server)
    };
    send(1, BEGIN).with_context(|| format!("cannot create the key {key:?}"))?;
    let sent = value.chunks().try_for_each(|(cursor, chunk)| send(cursor, &chunk));
    if sent.is_err() {
        let _connection_may_be_lost = cmd("UNLINK").arg(key).exec(server);
    }
    sent.with_context(|| format!("cannot load the key {key:?}"))
}

fn save(server: &mut Connection, key: &str, file: &Path) -> Result<()> {
    let is_foreign = file.is_file() && file.metadata()?.len() > 0 && FileHeader::read_from(File::open(file)?).is_err();
    ensure!(!is_foreign, "{} exists and is not a filter; delete it first, or choose another path", file.display());
    let (mut loading, mut cursor) = (Loading::default(), 1);
    loop {
        let reply: RedisResult<(i64, Option<Vec<u8>>)> = cmd("COUCAL.SCANDUMP").arg(key).arg(cursor).query(server);
        let (next, Some(chunk)) = reply.with_context(|| format!("cannot read the key {key:?}"))? else {
            bail!("the dump of {key:?} ended early");
        };
        cursor = next;
        if let Some(value) = loading.accept(cursor, &chunk, None).map_err(|error| anyhow::anyhow!("{error}"))? {
            return value.filter().save(file).with_context(|| format!("cannot write {}", file.display()));
        }
    }
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut server = redis::Client::open(args.url)?.get_connection().context("cannot connect to the server")?;
    match &args.direction {
        Direction::Load { file, key, key_type } => load(&mut server, file, key, *key_type),
        Direction::Save { key, file } => save(&mut server, key, file),
    }
}
