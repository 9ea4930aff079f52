//! What an author lets a personality's communal brain change.

use serde::{Deserialize, Serialize};

/// A personality whose agents share weights that experience moves. The rules read each weight from the input link's
/// [`ATTRIBUTE`](Self::ATTRIBUTE), so a log has them as it has any sensor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[serde(rename = "Temperament")]
#[non_exhaustive]
pub struct BrainSpec {
    /// Agents whose knowledge has the same name here share one brain.
    pub name: String,
    /// The weights that may move.
    #[serde(rename = "leanings")]
    pub tunables: Vec<TunableWeight>,
    /// How far a surprise of 1 moves a weight, as a share of the room between its bounds.
    pub rate: f64,
    /// The chance that, after a victory or a defeat, an agent tries weights drawn at random until the next.
    pub curiosity: f64,
    /// For how many ticks after it was last active an operator has a part in what happens. The part falls evenly.
    pub recall: u32,
}

/// One weight that may move.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[serde(rename = "Leaning")]
#[non_exhaustive]
pub struct TunableWeight {
    /// The top operator that it ranks.
    pub operator: String,
    /// What the author gave it.
    pub shipped: f64,
    /// The lowest and the highest that it may be.
    pub bounds: (f64, f64),
}

impl BrainSpec {
    /// The sensor whose attributes are the weights, by their operators' names.
    pub const ATTRIBUTE: &str = ":brain";
}

impl Default for BrainSpec {
    fn default() -> Self {
        Self { name: String::new(), tunables: Vec::new(), rate: 0.05, curiosity: 0.2, recall: 20 }
    }
}

impl TunableWeight {
    /// A weight that starts as `shipped`.
    pub fn new(operator: String, shipped: f64, bounds: (f64, f64)) -> Self {
        Self { operator, shipped, bounds }
    }
}
