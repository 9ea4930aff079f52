//! A file's `brain`: which directives' weights and cards' priorities experience may move, and how far.

use serde::Deserialize;
use tercel_text::{Named, Text};

use super::{design::distinct, tokens::Checked};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::operators) struct Brain {
    pub(in crate::operators) name: Option<Text>,
    /// By directive or card, the lowest and the highest.
    pub(in crate::operators) weights: Named<Bounds>,
    pub(in crate::operators) rate: Option<Text>,
    pub(in crate::operators) curiosity: Option<Text>,
    pub(in crate::operators) recall: Option<Text>,
}

#[derive(Deserialize)]
#[serde(expecting = "bounds: (lowest, highest)")]
pub(in crate::operators) struct Bounds(pub(in crate::operators) Text, pub(in crate::operators) Text);

impl Brain {
    /// Takes what an importing file gives. The name is not inherited, since a tailored personality is another one.
    pub(in crate::operators) fn overlay(&mut self, own: Self) -> Checked<()> {
        distinct(&own.weights)?;
        self.weights.0.retain(|(name, _)| own.weights.index(name).is_none());
        self.weights.0.extend(own.weights.0);
        self.name = own.name;
        self.rate = own.rate.or(self.rate.take());
        self.curiosity = own.curiosity.or(self.curiosity.take());
        self.recall = own.recall.or(self.recall.take());
        Ok(())
    }
}
