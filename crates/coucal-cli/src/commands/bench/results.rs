//! What a benchmark found. Scripts read these names, and `--compare` reads the files of earlier versions.

use serde::{Deserialize, Serialize};

/// Above this spread, a difference of a tenth between two backends could be noise.
pub const NOISY_SPREAD: f64 = 0.05;

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub cpu: String,
    pub detected_backend: String,
    pub hash: String,
    /// The first trial's.
    pub false_positive_rate: f64,
    pub trials: Vec<Trial>,
    /// A disagreement is an error, so this is true whenever it is printed.
    pub backends_agree: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub keys: String,
    pub items: usize,
    #[serde(default = "released_rate")]
    pub false_positive_rate: f64,
    pub rounds: usize,
    /// Whether the rounds were too few, or differed too much, to rank backends.
    #[serde(default)]
    pub too_noisy: bool,
    pub rows: Vec<Row>,
}

/// Files that name no rate for a trial were all measured at this one.
fn released_rate() -> f64 {
    0.001
}

/// Times are medians over the rounds. A spread is half the interquartile range, as a share of the median.
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub layout: String,
    pub backend: String,
    pub batch_lookup_ns: f64,
    pub batch_lookup_spread: Option<f64>,
    pub speedup_over_scalar: f64,
    pub speedup_spread: Option<f64>,
    pub single_lookup_ns: f64,
    pub single_lookup_spread: Option<f64>,
    pub insert_ns: f64,
    pub insert_spread: Option<f64>,
    pub remove_ns: f64,
    pub remove_spread: Option<f64>,
    pub bits_per_key: f64,
    pub measured_rate: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub batches: Vec<Calls>,
}

/// The time of a key in lookups of so many keys a call.
#[derive(Serialize, Deserialize)]
pub struct Calls {
    pub keys: usize,
    pub lookup_ns: f64,
    pub lookup_spread: f64,
}
