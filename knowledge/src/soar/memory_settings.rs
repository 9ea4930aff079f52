//! The settings of `smem`, `epmem` and `wm activation`, as `--set` gives them and as a saved program spells them.

use tercel_engine::program::{Activation, ActivationMode, Episodic, Semantic, Settings, Trigger, UpdatePolicy};

use super::{
    options::{fraction, name_of, number, one_of, positive, switch, whole},
    settings::Outcome,
};

pub(super) const SEMANTIC: &str = "activate-on-add activate-on-query activation-mode append base-decay \
    base-incremental-threshes base-inhibition base-unused-age-offset base-update-policy cache-size database \
    initial-variable-id lazy-commit learning merge optimization page-size path spreading spreading-baseline \
    spreading-continue-probability spreading-depth-limit spreading-edge-update-factor spreading-edge-updating \
    spreading-limit spreading-loop-avoidance spreading-wma-source thresh timers";
pub(super) const EPISODIC: &str = "append balance cache-size database exclusions force graph-match \
    graph-match-ordering lazy-commit learning merge optimization page-size path phase timers trigger";
pub(super) const ACTIVATION: &str =
    "activation decay-rate decay-thresh fake-forgetting forget-wme forgetting max-pow-cache petrov-approx timers";

const MODES: [(&str, ActivationMode); 3] = [
    ("recency", ActivationMode::Recency),
    ("frequency", ActivationMode::Frequency),
    ("base-level", ActivationMode::BaseLevel),
];
const POLICIES: [(&str, UpdatePolicy); 3] =
    [("stable", UpdatePolicy::Stable), ("naive", UpdatePolicy::Naive), ("incremental", UpdatePolicy::Incremental)];
const PHASES: [(&str, bool); 2] = [("output", false), ("selection", true)];
const TRIGGERS: [(&str, Trigger); 3] =
    [("dc", Trigger::Decision), ("output", Trigger::Output), ("none", Trigger::Never)];
const FORCES: [(&str, Option<bool>); 3] = [("off", None), ("remember", Some(true)), ("ignore", Some(false))];
/// Soar's three methods of forgetting all remove the same elements.
const FORGETTING: [(&str, bool); 4] = [("off", false), ("on", true), ("naive", true), ("bsearch", true)];
const FORGOTTEN: [(&str, bool); 2] = [("all", false), ("lti", true)];

/// A setting that is a set gains a value that it lacks, and loses one that it has.
fn toggle<T: PartialEq>(set: &mut Vec<T>, value: T) {
    match set.iter().position(|member| *member == value) {
        Some(place) => _ = set.remove(place),
        None => set.push(value),
    }
}

/// The settings that are not named here tune Soar's database, and change no answer.
pub(super) fn set_semantic(settings: &mut Semantic, name: &str, value: &str) -> Outcome {
    let spreading = &mut settings.spreading;
    match name {
        "learning" => settings.enabled = switch(value)?,
        "activate-on-add" => settings.activate_on_add = switch(value)?,
        "activate-on-query" => settings.activate_on_query = switch(value)?,
        "activation-mode" => settings.mode = one_of(value, &MODES, "activation mode")?,
        "base-decay" => settings.decay = positive(value)?,
        "base-incremental-threshes" => toggle(&mut settings.incremental_ages, whole(value)?),
        "base-inhibition" => settings.inhibition = switch(value)?,
        "base-unused-age-offset" => settings.unused_age_offset = whole(value)?,
        "base-update-policy" => settings.update_policy = one_of(value, &POLICIES, "update policy")?,
        "spreading" => spreading.enabled = switch(value)?,
        "spreading-baseline" => spreading.baseline = positive(value)?,
        "spreading-continue-probability" => spreading.continue_probability = positive(value)?,
        "spreading-depth-limit" => {
            spreading.depth_limit = number(value, |limit| (1..=10).contains(limit), "a whole number from 1 to 10")?;
        }
        "spreading-edge-update-factor" => spreading.edge_update_factor = fraction(value)?,
        "spreading-edge-updating" => spreading.updates_edges = switch(value)?,
        "spreading-limit" => {
            spreading.limit = number(value, |&limit| limit <= 1_000_000, "a whole number up to 1000000")?;
        }
        "spreading-loop-avoidance" => spreading.avoids_loops = switch(value)?,
        "spreading-wma-source" => spreading.weighs_sources = switch(value)?,
        _ => {}
    }
    Ok(())
}

/// The settings that are not named here tune Soar's database and search, and change no answer.
pub(super) fn set_episodic(settings: &mut Episodic, name: &str, value: &str) -> Outcome {
    match name {
        "learning" => settings.enabled = switch(value)?,
        "balance" => settings.balance = fraction(value)?,
        "exclusions" => toggle(&mut settings.exclusions, value.to_owned()),
        "force" => settings.force = one_of(value, &FORCES, "choice")?,
        "graph-match" => settings.graph_match = switch(value)?,
        "phase" => settings.after_selection = one_of(value, &PHASES, "phase")?,
        "trigger" => settings.trigger = one_of(value, &TRIGGERS, "trigger")?,
        _ => {}
    }
    Ok(())
}

pub(super) fn set_activation(settings: &mut Activation, name: &str, value: &str) -> Outcome {
    match name {
        "activation" => settings.enabled = switch(value)?,
        "decay-rate" => settings.decay.rate = fraction(value)?,
        "decay-thresh" => settings.decay.threshold = positive(value)?,
        "fake-forgetting" => settings.fake_forgetting = switch(value)?,
        "forget-wme" => settings.forgets_only_concepts = one_of(value, &FORGOTTEN, "choice")?,
        "forgetting" => settings.forgetting = one_of(value, &FORGETTING, "method of forgetting")?,
        "petrov-approx" => settings.decay.estimates_old_uses = switch(value)?,
        _ => {}
    }
    Ok(())
}

/// The values that turn one set into another.
fn toggles<'a, T: PartialEq>(from: &'a [T], to: &'a [T]) -> impl Iterator<Item = &'a T> {
    from.iter().chain(to).filter(|value| from.contains(value) != to.contains(value))
}

/// A command for each setting, whether or not it is the default. A set has one for each value in which it differs.
pub(super) fn commands(Settings { semantic, episodic, activation, .. }: &Settings) -> Vec<String> {
    let on = |is_on| if is_on { "on" } else { "off" };
    let spreading = &semantic.spreading;
    let mut of_semantic = vec![
        format!("learning {}", on(semantic.enabled)),
        format!("activate-on-add {}", on(semantic.activate_on_add)),
        format!("activate-on-query {}", on(semantic.activate_on_query)),
        format!("activation-mode {}", name_of(semantic.mode, &MODES)),
        format!("base-decay {}", semantic.decay),
        format!("base-inhibition {}", on(semantic.inhibition)),
        format!("base-unused-age-offset {}", semantic.unused_age_offset),
        format!("base-update-policy {}", name_of(semantic.update_policy, &POLICIES)),
        format!("spreading {}", on(spreading.enabled)),
        format!("spreading-baseline {}", spreading.baseline),
        format!("spreading-continue-probability {}", spreading.continue_probability),
        format!("spreading-depth-limit {}", spreading.depth_limit),
        format!("spreading-edge-update-factor {}", spreading.edge_update_factor),
        format!("spreading-edge-updating {}", on(spreading.updates_edges)),
        format!("spreading-limit {}", spreading.limit),
        format!("spreading-loop-avoidance {}", on(spreading.avoids_loops)),
        format!("spreading-wma-source {}", on(spreading.weighs_sources)),
    ];
    let ages = Semantic::default().incremental_ages;
    of_semantic
        .extend(toggles(&ages, &semantic.incremental_ages).map(|age| format!("base-incremental-threshes {age}")));
    let mut of_episodic = vec![
        format!("learning {}", on(episodic.enabled)),
        format!("balance {}", episodic.balance),
        format!("force {}", name_of(episodic.force, &FORCES)),
        format!("graph-match {}", on(episodic.graph_match)),
        format!("phase {}", name_of(episodic.after_selection, &PHASES)),
        format!("trigger {}", name_of(episodic.trigger, &TRIGGERS)),
    ];
    let exclusions = Episodic::default().exclusions;
    of_episodic.extend(toggles(&exclusions, &episodic.exclusions).map(|name| format!("exclusions {name:?}")));
    // Soar changes the others only while activation is off.
    let of_activation = vec![
        format!("decay-rate {}", activation.decay.rate),
        format!("decay-thresh {}", activation.decay.threshold),
        format!("fake-forgetting {}", on(activation.fake_forgetting)),
        format!("forget-wme {}", name_of(activation.forgets_only_concepts, &FORGOTTEN)),
        format!("forgetting {}", on(activation.forgetting)),
        format!("petrov-approx {}", on(activation.decay.estimates_old_uses)),
        format!("activation {}", on(activation.enabled)),
    ];
    let all = [("smem", of_semantic), ("epmem", of_episodic), ("wm activation", of_activation)].into_iter();
    all.flat_map(|(command, settings)| settings.into_iter().map(move |it| format!("{command} --set {it}"))).collect()
}
