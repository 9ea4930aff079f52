//! A file of cases, as its author writes it.

use std::num::NonZeroU32;

use serde::Deserialize;
use tercel_text::{Location, Named, Text, Texts};

use super::reading::SensorValue;
use crate::operators::{
    distinct,
    tokens::{Checked, CompileError},
};

const VERSION: u32 = 1;
/// The most ticks in one file, over all its cases and seeds.
const MOST_TICKS: u64 = 10_000_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    #[serde(default)]
    version: u32,
    pub(super) knowledge: Text,
    seeds: Option<NonZeroU32>,
    #[serde(default)]
    pub(super) pending: Texts,
    pub(super) cases: Named<Vec<Step>>,
}

impl File {
    /// `start` is where an error about the whole file points.
    pub(super) fn check(&self, start: Location) -> Checked<()> {
        if self.version > VERSION {
            let message = format!("this file is of version {}, but the newest known here is {VERSION}", self.version);
            return Err(CompileError(start, message));
        }
        if self.cases.0.is_empty() {
            return Err(CompileError(start, "this file has no cases".into()));
        }
        let ticks: u64 = self.steps().map(|step| u64::from(step.ticks())).sum();
        if ticks.saturating_mul(self.seeds().into()) > MOST_TICKS {
            return Err(CompileError(start, format!("a file runs at most {MOST_TICKS} ticks in all")));
        }
        distinct(&self.cases)
    }

    pub(super) fn seeds(&self) -> u32 {
        self.seeds.map_or(1, u32::from)
    }

    /// The steps of all its cases.
    pub(super) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.cases.0.iter().flat_map(|(_, steps)| steps)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Step {
    pub(super) reload: Option<Text>,
    pub(super) traits: Named<SensorValue>,
    pub(super) team: Named<SensorValue>,
    pub(super) answer: Named<Answer>,
    pub(super) send: Named<SensorValue>,
    pub(super) see: Named<SensorValue>,
    ticks: Option<NonZeroU32>,
    pub(super) stack: Option<Texts>,
    pub(super) commands: Option<Texts>,
    pub(super) in_order: bool,
    pub(super) values: Named<SensorValue>,
}

impl Step {
    pub(super) fn ticks(&self) -> u32 {
        self.ticks.map_or(1, u32::from)
    }

    pub(super) fn expects_anything(&self) -> bool {
        self.stack.is_some() || self.commands.is_some() || !self.values.0.is_empty()
    }
}

#[derive(Deserialize)]
pub(super) enum Answer {
    Complete,
    Error,
    Failed(String),
}
