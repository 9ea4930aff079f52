//! The `production` commands that change rules: `excise` and `break`.

use super::{
    options::{Arguments, OptionTable},
    rulebook::{Entry, Rulebook},
    settings::Outcome,
};

pub(super) const EXCISE: &OptionTable = &[
    ('a', "all"),
    ('c', "chunks"),
    ('d', "defaults"),
    ('n', "never-fired"),
    ('r', "rl"),
    ('t', "task"),
    ('T', "templates"),
    ('u', "user"),
];

pub(super) fn excise(rules: &mut Rulebook, arguments: &Arguments) -> Outcome {
    if arguments.options.is_empty() && arguments.operands.is_empty() {
        return Err("`excise` takes a rule's name, or an option such as `--all`".into());
    }
    for name in &arguments.operands {
        rules.remove_named(name)?;
    }
    if !arguments.options.is_empty() {
        rules.remove_where(|entry| arguments.options.iter().any(|kind| is_of(entry, kind)));
    }
    Ok(())
}

/// Whether a rule is among those that an option of `excise` names.
fn is_of(entry: &Entry, kind: &str) -> bool {
    let Entry { rule, is_default, has_fired, .. } = entry;
    match kind {
        "chunks" => rule.learned,
        "defaults" => *is_default,
        "never-fired" => !has_fired,
        "rl" => rule.value().is_some(),
        "task" => !is_default && !rule.template,
        "templates" => rule.template,
        "user" => !is_default && !rule.template && !rule.learned,
        _ => kind == "all",
    }
}

pub(super) fn set_break(rules: &mut Rulebook, words: &[&str]) -> Outcome {
    let arguments = Arguments::read(words, &[('c', "clear"), ('p', "print"), ('s', "set")])?;
    match (arguments.only_option()?, &arguments.operands[..]) {
        ("" | "print", []) => Ok(()),
        ("" | "set", [name]) => rules.set_interrupt(name, true),
        ("clear", [name]) => rules.set_interrupt(name, false),
        _ => Err("`production break` takes `--set` or `--clear`, and one rule's name".into()),
    }
}
