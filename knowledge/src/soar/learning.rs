//! The commands that shape what a program learns: `chunk`, `learn` and `rl`.

use tercel_engine::program::{Learning, Method, Schedule, Settings, Sort};

use super::{
    commands::complete,
    settings::{Outcome, fraction, limit, number, switch},
};
use crate::diagnostic::brief;

pub(super) const SORTS: [(&str, Sort); 5] = [
    ("any", Sort::Any),
    ("constant", Sort::Constant),
    ("identifier", Sort::Identifier),
    ("operator", Sort::Operator),
    ("state", Sort::State),
];
pub(super) const METHODS: [(&str, Method); 2] = [("sarsa", Method::Sarsa), ("q-learning", Method::QLearning)];
pub(super) const SCHEDULES: [(&str, Schedule); 4] = [
    ("normal", Schedule::Constant),
    ("exp", Schedule::Harmonic),
    ("log", Schedule::Logarithmic),
    ("delta-bar-delta", Schedule::DeltaBarDelta),
];

fn one_of<T: Copy>(word: &str, choices: &[(&'static str, T)], what: &str) -> Result<T, String> {
    let name = complete(word, choices.iter().map(|(name, _)| *name), what)?;
    Ok(choices.iter().find(|(other, _)| *other == name).expect("it is one of them").1)
}

/// Settings that only affect what Soar prints, or its semantic memory, are accepted and change nothing.
pub(super) fn chunk(settings: &mut Settings, words: &[&str]) -> Outcome {
    const NAMES: &[&str] = &[
        "?",
        "add-ltm-links",
        "add-osk",
        "all",
        "all-except",
        "allow-local-negations",
        "allow-opaque",
        "always",
        "automatically-create-singletons",
        "bottom-only",
        "disabled",
        "enabled",
        "except",
        "explain-interrupt",
        "flagged",
        "help",
        "history",
        "interrupt",
        "max-chunks",
        "max-dupes",
        "naming-style",
        "never",
        "none",
        "off",
        "on",
        "only",
        "singleton",
        "stats",
        "unflagged",
        "warning-interrupt",
    ];
    let Some((name, values)) = words.split_first() else { return Ok(()) };
    let name = if name.starts_with('-') { *name } else { complete(name, NAMES.iter().copied(), "chunking setting")? };
    let chunking = &mut settings.chunking;
    match (name, values) {
        ("always" | "all" | "on" | "enabled" | "--on" | "--enable" | "-e", _) => settings.learning = Learning::Always,
        ("never" | "none" | "off" | "disabled" | "--off" | "--disable" | "-d", _) => {
            settings.learning = Learning::Never
        }
        ("only" | "flagged" | "--only" | "-o", _) => settings.learning = Learning::Flagged,
        ("except" | "all-except" | "unflagged" | "--except" | "-E", _) => settings.learning = Learning::Unflagged,
        ("add-osk", [value]) => settings.results_rest_on_selection = switch(value)?,
        ("bottom-only", [value]) => chunking.bottom_only = switch(value)?,
        ("allow-local-negations", [value]) => chunking.allow_local_negations = switch(value)?,
        ("automatically-create-singletons", [value]) => chunking.automatic_singletons = switch(value)?,
        ("max-chunks", [value]) => chunking.max_chunks = limit(value, u32::MAX)?,
        ("max-dupes", [value]) => chunking.max_duplicates = limit(value, u32::MAX)?,
        ("singleton", ["-r" | "--remove", _, attribute, _]) => _ = chunking.singletons.shift_remove(*attribute),
        ("singleton", [identifier, attribute, value]) => {
            let sorts = (one_of(identifier, &SORTS, "sort of symbol")?, one_of(value, &SORTS, "sort of symbol")?);
            chunking.singletons.insert((*attribute).to_owned(), sorts);
        }
        ("singleton", [_, ..]) => return Err("`chunk singleton` takes a sort, an attribute and a sort".into()),
        ("--all-levels" | "-a" | "--bottom-up" | "-b", rest) => {
            chunking.bottom_only = matches!(name, "--bottom-up" | "-b");
            return chunk(settings, rest);
        }
        ("--list" | "-l", rest) => return chunk(settings, rest),
        _ if name.starts_with('-') => return Err(format!("there is no chunking option `{}`", brief(name))),
        _ => {}
    }
    Ok(())
}

/// Only `rl --set` changes anything.
pub(super) fn reinforcement(settings: &mut Settings, words: &[&str]) -> Outcome {
    const NAMES: &[&str] = &[
        "apoptosis",
        "apoptosis-decay",
        "apoptosis-thresh",
        "chunk-stop",
        "decay-mode",
        "discount-rate",
        "eligibility-trace-decay-rate",
        "eligibility-trace-tolerance",
        "hrl-discount",
        "learning",
        "learning-policy",
        "learning-rate",
        "meta",
        "meta-learning-rate",
        "step-size-parameter",
        "temporal-discount",
        "temporal-extension",
        "trace",
        "update-log-path",
    ];
    let (name, value) = match *words {
        ["--set" | "-s", name, value] => (complete(name, NAMES.iter().copied(), "`rl` setting")?, value),
        ["--set" | "-s", ..] => return Err("`rl --set` takes a name and a value".into()),
        _ => return Ok(()),
    };
    let it = &mut settings.reinforcement;
    match name {
        "learning" => it.enabled = switch(value)?,
        "learning-policy" if value.contains("gq") => {
            return Err("GQ(λ) is not supported; choose `sarsa` or `q-learning`".into());
        }
        "learning-policy" => it.method = one_of(value, &METHODS, "learning policy")?,
        "decay-mode" => it.schedule = one_of(value, &SCHEDULES, "decay mode")?,
        "discount-rate" => it.discount_rate = fraction(value)?,
        "learning-rate" => it.learning_rate = fraction(value)?,
        "meta-learning-rate" => it.meta_learning_rate = fraction(value)?,
        "eligibility-trace-decay-rate" => it.trace_decay = fraction(value)?,
        "eligibility-trace-tolerance" => {
            it.trace_tolerance = number(value, |it: &f64| it.is_finite() && *it > 0.0, "a number above 0")?;
        }
        "temporal-extension" => it.temporal_extension = switch(value)?,
        "temporal-discount" => it.temporal_discount = switch(value)?,
        "hrl-discount" => it.hierarchy_discount = switch(value)?,
        "apoptosis" if value != "none" => return Err("forgetting rules (apoptosis) is not supported".into()),
        _ => {}
    }
    Ok(())
}
