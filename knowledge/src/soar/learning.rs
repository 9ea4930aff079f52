//! The commands that shape what a program learns: `chunk`, `learn` and `rl`.
//!
//! A setting that changes nothing here still has its value checked, so that a file which Soar refuses is refused too.

use tercel_engine::program::{Apoptosis, Learning, Method, Schedule, Settings, Sort};

use super::{
    options::{Arguments, OptionTable, complete, fraction, limit, one_of, positive, switch},
    settings::Outcome,
};

pub(super) const SORTS: [(&str, Sort); 5] = [
    ("any", Sort::Any),
    ("constant", Sort::Constant),
    ("identifier", Sort::Identifier),
    ("operator", Sort::Operator),
    ("state", Sort::State),
];
pub(super) const METHODS: [(&str, Method); 4] = [
    ("sarsa", Method::Sarsa),
    ("q-learning", Method::QLearning),
    ("on-policy-gq-lambda", Method::OnPolicyGq),
    ("off-policy-gq-lambda", Method::OffPolicyGq),
];
pub(super) const APOPTOSIS: [(&str, Apoptosis); 3] =
    [("none", Apoptosis::Never), ("chunks", Apoptosis::Chunks), ("rl-chunks", Apoptosis::Learnable)];
pub(super) const SCHEDULES: [(&str, Schedule); 4] = [
    ("normal", Schedule::Constant),
    ("exp", Schedule::Harmonic),
    ("log", Schedule::Logarithmic),
    ("delta-bar-delta", Schedule::DeltaBarDelta),
];
const STATES: [(&str, Learning); 13] = [
    ("all", Learning::Always),
    ("all-except", Learning::Unflagged),
    ("always", Learning::Always),
    ("disabled", Learning::Never),
    ("enabled", Learning::Always),
    ("except", Learning::Unflagged),
    ("flagged", Learning::Flagged),
    ("never", Learning::Never),
    ("none", Learning::Never),
    ("off", Learning::Never),
    ("on", Learning::Always),
    ("only", Learning::Flagged),
    ("unflagged", Learning::Unflagged),
];

/// Of two options that contradict each other, the later in this table wins.
const LEARN: &OptionTable = &[
    ('o', "only"),
    ('E', "except"),
    ('e', "enable"),
    ('e', "on"),
    ('d', "disable"),
    ('d', "off"),
    ('a', "all-levels"),
    ('b', "bottom-up"),
    ('n', "local-negations"),
    ('N', "no-local-negations"),
    ('p', "desirability-prefs"),
    ('P', "no-desirability-prefs"),
    ('l', "list"),
];
const CHUNK: &str = "? add-ltm-links add-osk allow-local-negations allow-opaque always automatically-create-singletons \
    bottom-only except explain-interrupt help interrupt learn max-chunks max-dupes naming-style never only singleton \
    stats warning-interrupt";
const RL: &str = "apoptosis apoptosis-decay apoptosis-thresh chunk-stop decay-mode discount-rate \
    eligibility-trace-decay-rate eligibility-trace-tolerance hrl-discount learning learning-policy learning-rate meta \
    meta-learning-rate step-size-parameter temporal-discount temporal-extension trace update-log-path";

pub(super) fn learn(settings: &mut Settings, words: &[&str]) -> Outcome {
    let arguments = Arguments::read(words, LEARN)?;
    if !arguments.operands.is_empty() {
        return Err("`learn` takes only options, such as `--on`".into());
    }
    for &(_, option) in LEARN.iter().filter(|(_, option)| arguments.has(option) && !arguments.has("list")) {
        match option {
            "only" => settings.learning = Learning::Flagged,
            "except" => settings.learning = Learning::Unflagged,
            "enable" => settings.learning = Learning::Always,
            "disable" => settings.learning = Learning::Never,
            "all-levels" | "bottom-up" => settings.chunking.bottom_only = option == "bottom-up",
            "local-negations" => settings.chunking.allow_local_negations = true,
            "no-local-negations" => settings.chunking.allow_local_negations = false,
            _ => settings.results_rest_on_selection = option == "desirability-prefs",
        }
    }
    Ok(())
}

/// Carries out `chunk`, which with nothing but options is `learn`. A setting without a value would only display.
pub(super) fn chunk(settings: &mut Settings, words: &[&str]) -> Outcome {
    if words.iter().all(|word| word.starts_with('-')) {
        return learn(settings, words);
    }
    let arguments = Arguments::read(words, &[('c', "clear"), ('r', "remove")])?;
    let Some((&word, values)) = arguments.operands.split_first() else { return Ok(()) };
    let state = |word| STATES.iter().find(|&&(name, _)| name == word);
    let name = match state(word) {
        Some(&(name, _)) => name,
        None => complete(word, CHUNK.split(' '), "chunking setting")?,
    };
    match (name, arguments.only_option()?, values) {
        ("singleton", option, values) => return singleton(settings, option, values),
        (_, "", []) => {
            if let Some(&(_, states)) = state(name) {
                settings.learning = states;
            }
        }
        (_, "", [value]) => return set_chunking(settings, name, value),
        _ => return Err(format!("`chunk {name}` takes at most one value, and no option")),
    }
    Ok(())
}

fn set_chunking(settings: &mut Settings, name: &str, value: &str) -> Outcome {
    let chunking = &mut settings.chunking;
    match name {
        "learn" => settings.learning = one_of(value, &STATES, "choice of states")?,
        "add-osk" => settings.results_rest_on_selection = switch(value)?,
        "bottom-only" => chunking.bottom_only = switch(value)?,
        "allow-local-negations" => chunking.allow_local_negations = switch(value)?,
        "automatically-create-singletons" => chunking.automatic_singletons = switch(value)?,
        "max-chunks" => chunking.max_chunks = limit(value, u32::MAX)?,
        "max-dupes" => chunking.max_duplicates = limit(value, u32::MAX)?,
        "interrupt" | "explain-interrupt" | "warning-interrupt" => {
            if switch(value)? {
                return Err(format!("`chunk {name}`, which stops the agent when it learns, is not supported"));
            }
        }
        "add-ltm-links" => chunking.links_instances = switch(value)?,
        "allow-opaque" => chunking.allow_opaque = switch(value)?,
        "naming-style" => _ = complete(value, ["numbered", "rule"], "naming style")?,
        _ => return Err(format!("`chunk {name}` takes no value")),
    }
    Ok(())
}

fn singleton(settings: &mut Settings, option: &str, values: &[&str]) -> Outcome {
    let singletons = &mut settings.chunking.singletons;
    match (option, values) {
        ("", []) => {}
        ("clear", []) => singletons.clear(),
        ("" | "remove", &[identifier, attribute, value]) => {
            let sorts = (one_of(identifier, &SORTS, "sort of symbol")?, one_of(value, &SORTS, "sort of symbol")?);
            if option == "remove" {
                singletons.shift_remove(attribute);
            } else {
                singletons.insert(attribute.to_owned(), sorts);
            }
        }
        _ => return Err("`chunk singleton` takes a sort, an attribute and a sort".into()),
    }
    Ok(())
}

/// Carries out `rl`, of which only `--set` changes anything.
pub(super) fn reinforcement(settings: &mut Settings, words: &[&str]) -> Outcome {
    let arguments = Arguments::read(words, &[('g', "get"), ('s', "set"), ('S', "stats"), ('t', "trace")])?;
    let setting = |name| complete(name, RL.split(' '), "`rl` setting");
    match (arguments.only_option()?, &arguments.operands[..]) {
        ("set", &[name, value]) => set_reinforcement(settings, setting(name)?, value),
        ("get", &[name]) => setting(name).map(drop),
        ("", []) | ("stats", [] | [_]) | ("trace", [] | [_] | [_, _]) => Ok(()),
        _ => Err("a setting is changed with `rl --set NAME VALUE`".into()),
    }
}

fn set_reinforcement(settings: &mut Settings, name: &str, value: &str) -> Outcome {
    let rl = &mut settings.reinforcement;
    match name {
        "learning" => rl.enabled = switch(value)?,
        "learning-policy" => rl.method = one_of(value, &METHODS, "learning policy")?,
        "decay-mode" => rl.schedule = one_of(value, &SCHEDULES, "decay mode")?,
        "discount-rate" => rl.discount_rate = fraction(value)?,
        "learning-rate" => rl.learning_rate = fraction(value)?,
        "meta-learning-rate" => rl.meta_learning_rate = fraction(value)?,
        "eligibility-trace-decay-rate" => rl.trace_decay = fraction(value)?,
        "eligibility-trace-tolerance" => rl.trace_tolerance = positive(value)?,
        "temporal-extension" => rl.temporal_extension = switch(value)?,
        "temporal-discount" => rl.temporal_discount = switch(value)?,
        "hrl-discount" => rl.hierarchy_discount = switch(value)?,
        "chunk-stop" => settings.chunking.ignores_values = switch(value)?,
        "step-size-parameter" => rl.step_size = fraction(value)?,
        "apoptosis" => rl.apoptosis = one_of(value, &APOPTOSIS, "choice of chunks")?,
        "apoptosis-decay" => rl.apoptosis_decay = fraction(value)?,
        "apoptosis-thresh" => rl.apoptosis_threshold = positive(value)?,
        // The rest only control printing.
        "meta" | "trace" => _ = switch(value)?,
        _ => {}
    }
    Ok(())
}
