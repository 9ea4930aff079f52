//! Writes a program as Soar text that loads as the same program.

use tercel_engine::program::{Learning, Policy, Program, Reduction, Settings};

use super::{
    learning::{APOPTOSIS, METHODS, SCHEDULES, SORTS},
    memory_settings,
    options::name_of,
};

/// A command for each setting, whether or not it is the default.
pub(super) fn all_commands(settings: &Settings) -> Vec<String> {
    let on = |is_on| if is_on { "on" } else { "off" };
    let exploration = &settings.exploration;
    let policy = match exploration.policy {
        Policy::Boltzmann => "boltzmann",
        Policy::EpsilonGreedy => "epsilon-greedy",
        Policy::First => "first",
        Policy::Last => "last",
        _ => "softmax",
    };
    let learning = match settings.learning {
        Learning::Never => "never",
        Learning::Always => "always",
        Learning::Flagged => "flagged",
        Learning::Unflagged => "unflagged",
    };
    let select = "decide indifferent-selection";
    let mut commands = vec![
        format!("soar max-elaborations {}", settings.max_elaborations),
        format!("soar max-goal-depth {}", settings.max_goal_depth),
        format!("soar max-nil-output-cycles {}", settings.max_nil_output_cycles),
        format!("soar wait-snc {}", on(settings.wait_on_state_no_change)),
        format!("chunk {learning}"),
        format!("chunk add-osk {}", on(settings.results_rest_on_selection)),
        format!("{select} --{policy}"),
        format!("{select} --epsilon {}", exploration.epsilon),
        format!("{select} --temperature {}", exploration.temperature),
        format!("decide numeric-indifferent-mode --{}", if exploration.average { "avg" } else { "sum" }),
        format!("decide utility-cutoff {}", exploration.utility_cutoff),
    ];
    let chunking = &settings.chunking;
    let rl = &settings.reinforcement;
    commands.extend([
        format!("soar max-learned-rules {}", settings.max_learned_rules),
        format!("chunk bottom-only {}", on(chunking.bottom_only)),
        format!("chunk allow-local-negations {}", on(chunking.allow_local_negations)),
        format!("chunk automatically-create-singletons {}", on(chunking.automatic_singletons)),
        format!("chunk max-chunks {}", chunking.max_chunks),
        format!("chunk max-dupes {}", chunking.max_duplicates),
        format!("rl --set learning {}", on(rl.enabled)),
        format!("rl --set learning-policy {}", name_of(rl.method, &METHODS)),
        format!("rl --set discount-rate {}", rl.discount_rate),
        format!("rl --set learning-rate {}", rl.learning_rate),
        format!("rl --set decay-mode {}", name_of(rl.schedule, &SCHEDULES)),
        format!("rl --set meta-learning-rate {}", rl.meta_learning_rate),
        format!("rl --set eligibility-trace-decay-rate {}", rl.trace_decay),
        format!("rl --set eligibility-trace-tolerance {}", rl.trace_tolerance),
        format!("rl --set temporal-extension {}", on(rl.temporal_extension)),
        format!("rl --set temporal-discount {}", on(rl.temporal_discount)),
        format!("rl --set chunk-stop {}", on(chunking.ignores_values)),
        format!("rl --set hrl-discount {}", on(rl.hierarchy_discount)),
        format!("rl --set step-size-parameter {}", rl.step_size),
        format!("rl --set apoptosis-decay {}", rl.apoptosis_decay),
        format!("rl --set apoptosis-thresh {}", rl.apoptosis_threshold),
        format!("rl --set apoptosis {}", name_of(rl.apoptosis, &APOPTOSIS)),
        format!("chunk allow-opaque {}", on(chunking.allow_opaque)),
        format!("chunk add-ltm-links {}", on(chunking.links_instances)),
    ]);
    commands.extend(memory_settings::commands(settings));
    commands.extend(chunking.singletons.iter().map(|(attribute, &(identifier, value))| {
        format!("chunk singleton {} {attribute} {}", name_of(identifier, &SORTS), name_of(value, &SORTS))
    }));
    for (name, reduction) in
        [("epsilon", exploration.epsilon_reduction), ("temperature", exploration.temperature_reduction)]
    {
        let (kind, rate) = match reduction {
            Some(Reduction::Exponential(rate)) => ("exponential", rate),
            Some(Reduction::Linear(rate)) => ("linear", rate),
            _ => continue,
        };
        let options = [
            "--auto-reduce on".into(),
            format!("--reduction-policy {name} {kind}"),
            format!("--reduction-rate {name} {kind} {rate}"),
        ];
        commands.extend(options.map(|option| format!("{select} {option}")));
    }
    let counts = settings.multi_attributes.iter();
    commands.extend(counts.map(|(attribute, count)| format!("production optimize-attribute {attribute} {count}")));
    commands
}

/// A command for each setting that is not the default.
fn changed_commands(settings: &Settings) -> Vec<String> {
    let defaults = all_commands(&Settings::default());
    all_commands(settings).into_iter().filter(|command| !defaults.contains(command)).collect()
}

/// A program's Soar rules, settings and concepts as text. Each rule is headed by a comment with the author's position.
///
/// ```
/// use tercel_knowledge::{Loader, soar_text};
///
/// let loaded = Loader::new().text("stop.soar", "sp {stop (state <s> ^superstate nil) --> (halt)}")?;
/// let text = soar_text(loaded.knowledge.program());
/// assert!(text.contains("# stop.soar:1:5"));
/// assert_eq!(Loader::new().text("again.soar", &text)?.knowledge.program().rules.len(), 1);
/// # Ok::<(), tercel_knowledge::LoadError>(())
/// ```
pub fn soar_text(program: &Program) -> String {
    let mut text: String = changed_commands(&program.settings).into_iter().map(|command| command + "\n").collect();
    for rule in program.rules.iter().filter(|rule| !rule.is_adapter()) {
        text += &format!("\n# {}\n{rule}\n", rule.position.to_string().replace(['\n', '\r'], " "));
    }
    if !program.concepts.is_empty() {
        text += &format!("\n{}", program.concepts);
    }
    text
}
