//! `print`: of objects, patterns, rules, concepts and the stack.

use indexmap::IndexSet;
use tercel_engine::{Agent, Controls, Identifier, Object, PrintOptions, Symbol, Wme, WorkingMemory, program::Rule};
use tercel_text::{brief, closest};

use super::{
    memory_text,
    rule_text::rule_text,
    trace::{operator_line, state_line},
};
use crate::soar::{commands::Command, options::Arguments, print_options::read_print};

pub(super) fn unknown_rule(agent: &Agent, name: &str, what: &str) -> String {
    format!("`{}` is not {what}{}", brief(name), closest(name, agent.rules().iter().map(|rule| &*rule.name)))
}

/// Whether a word is an identifier or a context variable, rather than a rule's name.
pub(super) fn names_object(word: &str) -> bool {
    word.starts_with('<') || Identifier::parse(word).is_some()
}

/// Soar answers with a sentence where an exact printout fails.
fn object(memory: WorkingMemory<'_>, name: &str, options: PrintOptions) -> Result<String, String> {
    match memory.print(name, options) {
        Some(text) => Ok(text),
        None if options.is_exact => Err(format!("there is no {name} in working memory now")),
        None if name.starts_with('<') => Ok(format!("There is no current {name}.\n")),
        None => Ok(format!("There is no identifier {}.\n", name.to_ascii_uppercase())),
    }
}

pub(super) fn print_object(memory: WorkingMemory<'_>, command: &Command) -> Result<String, String> {
    let (arguments, options) = read_print(&command.texts(), PrintOptions::default())?;
    match arguments.operands[..] {
        [name] if names_object(name) => object(memory, name, options),
        _ => Err("while a rule fires, `print` takes one identifier".into()),
    }
}

pub(super) fn print(agent: &Agent, command: &Command, defaults: PrintOptions) -> Result<String, String> {
    let (arguments, options) = read_print(&command.texts(), defaults)?;
    let memory = Controls::memory(agent);
    let name = match arguments.operands[..] {
        _ if ["stack", "states", "operators"].iter().any(|it| arguments.has(it)) => {
            return Ok(stack(agent, &arguments));
        }
        [] if options.is_exact && arguments.options.is_empty() => "<s>",
        [] => return Ok(rules(agent, &arguments, options)),
        [first, ..] if first.starts_with('(') => return pattern(agent, &arguments, options),
        [name] => name,
        [_, extra, ..] => return Err(format!("`{extra}` is one word too many")),
    };
    let known = agent.stack().next().and_then(|top| top.state().object("known"));
    let known = known.filter(|_| agent.knowledge().program().operators.is_some());
    let defined = known.into_iter().flat_map(Object::augmentations).filter(|it| it.attribute() == name.into());
    let defined: String = defined.map(|element| format!("{element}\n")).collect();
    if let Some(concept) = name.strip_prefix('@') {
        memory_text::concepts(&agent.concepts(), concept, options)
    } else if agent.rules().iter().any(|rule| rule.name == name) {
        Ok(rules(agent, &arguments, options))
    } else if !defined.is_empty() {
        Ok(defined)
    } else if names_object(name) {
        object(memory, name, options)
    } else if let Ok(timetag) = name.parse::<u64>() {
        let element = agent.memory().into_iter().find(|element| element.timetag() == timetag);
        let text = element.and_then(|it| memory.print(&it.identifier().to_string(), options));
        Ok(text.unwrap_or_else(|| format!("No wme {timetag} in working memory.\n")))
    } else if options.is_exact {
        Err(unknown_rule(agent, name, "an identifier or a rule"))
    } else {
        Ok(format!("No production named {name}\n"))
    }
}

fn stack(agent: &Agent, arguments: &Arguments) -> String {
    let mut lines = Vec::new();
    for frame in agent.stack() {
        lines.extend((arguments.has("states") || !arguments.has("operators")).then(|| state_line(frame)));
        lines.extend(operator_line(frame).filter(|_| arguments.has("operators") || !arguments.has("states")));
    }
    let selected = agent.stack().filter(|frame| frame.operator().is_some()).count();
    let lanes = agent.lanes();
    let activities = lanes.iter().filter(|lane| lanes.len() > 1 || lane.names().count() > selected);
    lines.extend(activities.map(|lane| format!("   A: {lane}")));
    lines.into_iter().map(|line| format!("      : {line}\n")).collect()
}

/// The rule that is named, in full, or else the names of those of some kinds. Values are as learning has left them.
fn rules(agent: &Agent, arguments: &Arguments, options: PrintOptions) -> String {
    let program = agent.program();
    let kinds = |rule: &Rule| {
        let is_user = !rule.learned && !rule.template;
        [("user", is_user), ("chunks", rule.learned), ("template", rule.template), ("rl", rule.value().is_some())]
    };
    let name = arguments.operands.first();
    let has_kind =
        ["user", "chunks", "template", "rl", "defaults", "justifications"].iter().any(|it| arguments.has(it));
    let is_wanted = |rule: &&Rule| match name {
        Some(name) => rule.name == *name,
        None => {
            !has_kind || arguments.has("all") || kinds(rule).iter().any(|&(kind, is_of)| is_of && arguments.has(kind))
        }
    };
    let mut rules: Vec<_> = program.rules.iter().filter(is_wanted).collect();
    if !options.is_exact {
        rules.reverse();
        rules.sort_by_key(|rule| (rule.template, rule.learned));
    }
    let is_full = arguments.has("full") || name.is_some() && !arguments.has("name");
    let text = |rule: &Rule| match (is_full, options.is_exact, rule.value()) {
        (true, true, _) => format!("# {}\n{rule}\n", rule.position),
        (true, false, _) => rule_text(rule, &program.settings),
        (false, true, None) => format!("{}\n", rule.name),
        (false, true, Some(value)) => format!("{}  {} {value}\n", rule.name, rule.experience.updates),
        (false, false, Some(value)) => format!("{}  {:.6} {value:.6}\n", rule.name, rule.experience.updates as f64),
        (false, false, None) => format!("{} \n", rule.name),
    };
    rules.into_iter().map(text).collect()
}

/// `print (ID ^ATTRIBUTE VALUE)`, in which `*` fits anything. With `--exact` it shows the elements, and else their objects.
fn pattern(agent: &Agent, arguments: &Arguments, options: PrintOptions) -> Result<String, String> {
    let text = arguments.operands.join(" ");
    let words: Vec<_> = text.trim_matches(['(', ')']).split([' ', '^']).filter(|word| !word.is_empty()).collect();
    let ([object, attribute, value] | [object, attribute, value, "+"]) = words[..] else {
        return Err("a pattern is written as (S1 ^name *)".into());
    };
    let memory = Controls::memory(agent);
    let [object, attribute, value] = [object, attribute, value].map(|word| (word, memory.find(word)));
    let fits = |(word, named): (&str, Option<Identifier>), symbol: Symbol<'_>| match symbol {
        _ if word == "*" => true,
        Symbol::Identifier(identifier) => named == Some(identifier),
        Symbol::Float(float) => word.contains('.') && word.parse() == Ok(float),
        _ => symbol.to_string() == word.trim_matches('|'),
    };
    let is_match = |it: &Wme| {
        it.is_acceptable() == (words.len() == 4)
            && fits(object, Symbol::Identifier(it.identifier()))
            && fits(attribute, it.attribute())
            && fits(value, it.value())
    };
    let elements = agent.memory().into_iter().filter(is_match);
    if arguments.has("exact") {
        let timetag = |it: Wme| if options.has_timetags { format!("{}: ", it.timetag()) } else { String::new() };
        return Ok(elements.map(|it| format!("({}{}\n", timetag(it), &it.to_string()[1..])).collect());
    }
    let objects: IndexSet<_> = elements.map(|element| element.identifier().to_string()).collect();
    Ok(objects.iter().filter_map(|name| memory.print(name, options)).collect())
}
