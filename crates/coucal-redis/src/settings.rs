//! Everything that a new filter is made from, and how CF.RESERVE spells it.

use std::str::FromStr;
use std::time::Duration;

use coucal::{AnyFilter, BuildError, ExpiringFilter, GrowingBuilder, GrowingFilter, KeyType};
use coucal_redis_value::{Hints, Value, swap_limits};

use crate::config::{self, Parameter};
use crate::server::{Argument, Refusal};

const DEFAULT_RATE: f64 = 0.001;

/// From this many on, `MAXFILTERS` is no limit.
const NO_LIMIT_ON_FILTERS: i64 = 32;

const OPTIONS: [&str; 10] = [
    "MAXITERATIONS",
    "BUCKETSIZE",
    "EXPANSION",
    "ERROR",
    "MAXFILTERS",
    "MAXMEMORY",
    "KEYTYPE",
    "SEED",
    "GROWTO",
    "WINDOW",
];

#[derive(Clone, Copy)]
pub struct Settings {
    capacity: i64,
    hints: Hints,
    rate: f64,
    max_filters: i64,
    memory_limit: Option<i64>,
    key_type: KeyType,
    /// None is chosen until the filter is made.
    seed: Option<u64>,
    /// Nor is this.
    grow_to: Option<usize>,
    /// In seconds. With one, the filter is an expiring one.
    window: Option<f64>,
    replay: bool,
}

/// The value of one of CF.RESERVE's options. A repeated option keeps its first.
fn option<T: FromStr>(pairs: &[[Argument; 2]], name: &str) -> Result<Option<T>, Refusal> {
    let value = pairs.iter().find(|[option, _]| option.is(name)).map(|[_, value]| value.parse());
    value.map(|value| value.ok_or_else(|| format!("Couldn't parse {name}").into())).transpose()
}

fn in_range(pairs: &[[Argument; 2]], name: &str, Parameter { range, .. }: &Parameter) -> Result<Option<i64>, Refusal> {
    match option(pairs, name)? {
        Some(value) if !range.contains(&value) => {
            Err(format!("{name}: value must be in the range [{}, {}]", range.start(), range.end()).into())
        }
        value => Ok(value),
    }
}

impl Settings {
    /// The settings of a filter that an adding command creates.
    pub fn configured(replay: bool) -> Self {
        let [bucket_size, max_iterations, expansion] =
            [&config::BUCKET_SIZE, &config::MAX_ITERATIONS, &config::EXPANSION].map(|hint| hint.get(replay) as u16);
        Self {
            capacity: config::CAPACITY.get(replay).max(2 * i64::from(bucket_size)),
            hints: Hints { bucket_size, max_iterations, expansion },
            rate: DEFAULT_RATE,
            max_filters: config::MAX_FILTERS.get(replay),
            memory_limit: config::memory_limit(replay),
            key_type: KeyType::Text,
            // A log of version 1 or 2 names neither of these, and its filters had both at 0.
            seed: replay.then_some(0),
            grow_to: replay.then_some(0),
            window: None,
            replay,
        }
    }

    /// `least` is what the error calls the lowest capacity.
    pub fn with_capacity(self, capacity: &Argument, least: &str) -> Result<Self, Refusal> {
        let (capacity, most) = (capacity.parse().ok_or("Bad capacity")?, *config::CAPACITY.range.end());
        if !(2 * i64::from(self.hints.bucket_size)..=most).contains(&capacity) {
            return Err(format!("Capacity must be in the range [{least}, {most}]").into());
        }
        Ok(Self { capacity, ..self })
    }

    /// With a window, only the memory limit bounds a new filter.
    pub fn with_window(mut self, window: Option<f64>) -> Self {
        if window.is_some() && !self.replay {
            (self.max_filters, self.hints.expansion) = (NO_LIMIT_ON_FILTERS, self.hints.expansion.max(1));
        }
        Self { window, ..self }
    }

    /// Reads the arguments of CF.RESERVE that follow the key.
    pub fn parse(capacity: &Argument, options: &[Argument], replay: bool) -> Result<Self, Refusal> {
        let (pairs, []) = options.as_chunks::<2>() else { return Err(Refusal::Arity) };
        capacity.parse::<i64>().ok_or("Bad capacity")?;
        let mut settings = Self::configured(replay);
        let Hints { bucket_size, max_iterations, expansion } = &mut settings.hints;
        for (hint, name, parameter) in [
            (max_iterations, "MAXITERATIONS", &config::MAX_ITERATIONS),
            (bucket_size, "BUCKETSIZE", &config::BUCKET_SIZE),
            (expansion, "EXPANSION", &config::EXPANSION),
        ] {
            *hint = in_range(pairs, name, parameter)?.map_or(*hint, |value| value as u16);
        }
        settings.rate = option(pairs, "ERROR")?.unwrap_or(settings.rate);
        settings.seed = option(pairs, "SEED")?.or(settings.seed);
        settings.grow_to = option(pairs, "GROWTO")?.or(settings.grow_to);
        if let Some(name) = option::<String>(pairs, "KEYTYPE")? {
            let unknown = "KEYTYPE: value must be text, text-ignore-case, u64, ip, hex or uuid";
            settings.key_type = KeyType::from_name(&name).ok_or(unknown)?;
        }

        // A client can lower the server's limits for its filter, but not raise them.
        if let Some(asked) = in_range(pairs, "MAXFILTERS", &config::MAX_FILTERS)? {
            settings.max_filters = if replay { asked } else { asked.min(settings.max_filters) };
        }
        let asked = in_range(pairs, "MAXMEMORY", &config::MEMORY_LIMIT)?.filter(|&bytes| bytes != 0);
        settings.memory_limit = asked.into_iter().chain(settings.memory_limit).min();

        settings = settings.with_window(option(pairs, "WINDOW")?);
        // A log spells out all three, with values that set no limit.
        let is_about_growth = |[option, value]: &[Argument; 2]| match value.parse::<i64>() {
            Some(0) => option.is("EXPANSION"),
            number => option.is("GROWTO") || option.is("MAXFILTERS") && number < Some(NO_LIMIT_ON_FILTERS),
        };
        if settings.window.is_some() && !replay && pairs.iter().any(is_about_growth) {
            return Err(
                "ERR a filter with a WINDOW takes no EXPANSION 0, MAXFILTERS or GROWTO; MAXMEMORY limits it".into()
            );
        }

        // Ignoring a misspelled ERROR would give a filter with another rate, and say nothing.
        if !pairs.iter().all(|[option, _]| OPTIONS.iter().any(|name| option.is(name))) {
            return Err("Unknown argument received".into());
        }
        settings.with_capacity(capacity, "2 * BUCKETSIZE")
    }

    /// Makes the choices that the client left open. The seed is secret, so that clients cannot work out items that collide.
    pub fn completed(self) -> Result<Self, Refusal> {
        let seed =
            self.seed.map_or_else(getrandom::u64, Ok).map_err(|error| format!("ERR Could not draw a seed: {error}"))?;
        let seeded = Self { seed: Some(seed), ..self };
        let grow_to = self
            .grow_to
            .or(self.window.map(|_| 0))
            .map_or_else(|| seeded.builder().chosen_grow_to(), Ok)
            .map_err(refusal)?;
        Ok(Self { grow_to: Some(grow_to), ..seeded })
    }

    /// The arguments of CF.RESERVE that make this filter on any server, however it is configured.
    pub fn spelled(&self) -> Vec<String> {
        let Self { hints, rate, max_filters, memory_limit, key_type, seed, grow_to, .. } = *self;
        let values: [&dyn ToString; 9] = [
            &hints.max_iterations,
            &hints.bucket_size,
            &hints.expansion,
            &rate,
            &max_filters,
            &memory_limit.unwrap_or(0),
            &key_type,
            &seed.unwrap_or(0),
            &grow_to.unwrap_or(0),
        ];
        let pairs = OPTIONS.iter().zip(values).flat_map(|(name, value)| [name.to_string(), value.to_string()]);
        let window = self.window.into_iter().flat_map(|seconds| ["WINDOW".to_owned(), seconds.to_string()]);
        [self.capacity.to_string()].into_iter().chain(pairs).chain(window).collect()
    }

    fn limits_on_bytes_and_keys(&self) -> [Option<usize>; 2] {
        // RedisBloom's limit counts filters. That many, each twice as large as the last, hold this many items.
        let filters = if self.hints.expansion == 0 { 1 } else { self.max_filters };
        let max_keys = (filters < NO_LIMIT_ON_FILTERS).then(|| self.capacity * ((1 << filters) - 1));
        [self.memory_limit, max_keys].map(|limit| limit.map(|limit| usize::try_from(limit).unwrap_or(usize::MAX)))
    }

    fn builder(&self) -> GrowingBuilder {
        let [_, keys] = self.limits_on_bytes_and_keys();
        let builder = GrowingFilter::builder().capacity(self.capacity as usize).false_positive_rate(self.rate);
        let builder = builder.key_type(self.key_type).seed(self.seed.unwrap_or(0)).max_keys(keys.unwrap_or(usize::MAX));
        builder.memory_limit(self.limit_while_building())
    }

    /// A later release may need more bytes for the same capacity, and a replay must still succeed.
    fn limit_while_building(&self) -> usize {
        self.limits_on_bytes_and_keys()[0].filter(|_| !self.replay).unwrap_or(usize::MAX)
    }

    fn expiring_filter(&self, seconds: f64) -> Result<AnyFilter, BuildError> {
        let builder = ExpiringFilter::builder().capacity(self.capacity as usize).false_positive_rate(self.rate);
        let builder =
            builder.key_type(self.key_type).seed(self.seed.unwrap_or(0)).memory_limit(self.limit_while_building());
        builder
            .window(Duration::try_from_secs_f64(seconds).unwrap_or_default())
            .manual_clock()
            .build()
            .map(AnyFilter::from)
    }

    pub fn build(&self) -> Result<Value, Refusal> {
        let filter = match self.window {
            Some(seconds) => self.expiring_filter(seconds),
            None => self.builder().grow_to(self.grow_to.unwrap_or(0)).build().map(AnyFilter::from),
        };
        let mut filter = filter.map_err(refusal)?;
        swap_limits(&mut filter, self.limits_on_bytes_and_keys());
        Ok(Value::new(filter, self.hints, self.key_type, 0).driven(None))
    }
}

fn refusal(error: BuildError) -> Refusal {
    match error {
        BuildError::MemoryLimit { .. } => {
            format!("ERR Insufficient memory to create filter: {error}; see coucal.memory-limit").into()
        }
        BuildError::OutOfMemory { .. } => "ERR Insufficient memory to create filter".into(),
        BuildError::Window(_) => "WINDOW: value must be a number of seconds, from 0.000001 up to 100 years".into(),
        BuildError::RateTooLow { lowest, .. } if lowest > 4e-9 => {
            format!("ERROR: value must be in the range [{lowest:e}, 1)").into()
        }
        BuildError::InvalidRate(_) | BuildError::RateTooLow { .. } => {
            "ERROR: value must be in the range [4e-9, 1)".into()
        }
        _ => format!("ERR Could not create filter: {error}").into(),
    }
}
