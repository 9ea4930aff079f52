//! The shell's commands that inspect an agent without moving it.

use std::{cmp::Ordering, collections::HashSet, io::Write};

use tercel::{
    Agent, Identifier, Object, Symbol, Wme,
    explain::{Cost, Reason},
};

use super::{
    memories::print_concepts,
    syntax::{number, one_argument, write_line},
};
use crate::helpers::{
    explanation::write_reason,
    failure::Failure,
    knowledge::contents,
    terminal::{counted, write_columns},
};

const WIDTH: usize = 100;
const DEFAULT_ROWS: u64 = 20;

/// An object by its name, or by one of Soar's context variables. It is `None` if `name` is neither, and an error
/// if working memory has no such object.
fn object<'a>(agent: &'a Agent, name: &str) -> Option<Result<Object<'a>, Failure>> {
    let above = |levels| agent.stack().nth_back(levels);
    let found = match name {
        "<s>" => above(0).map(|frame| frame.state()),
        "<ss>" => above(1).map(|frame| frame.state()),
        "<ts>" => agent.stack().next().map(|frame| frame.state()),
        "<o>" => above(0).and_then(|frame| frame.operator()?.object()),
        "<so>" => above(1).and_then(|frame| frame.operator()?.object()),
        "<to>" => agent.stack().next().and_then(|frame| frame.operator()?.object()),
        _ => {
            let wanted = Identifier::parse(name)?;
            let values = agent.memory().into_iter().filter_map(Wme::object);
            agent.stack().map(|frame| frame.state()).chain(values).find(|object| object.identifier() == wanted)
        }
    };
    Some(found.ok_or_else(|| Failure::input(format_args!("there is no {name} in working memory now"))))
}

fn unknown_rule(agent: &Agent, name: &str, what: &str) -> Failure {
    Failure::unknown(name, what, agent.rules().iter().map(|rule| &*rule.name))
}

pub(super) fn print(agent: &Agent, words: &[&str], out: &mut impl Write) -> Result<(), Failure> {
    let rules = agent.rules();
    let mut depth = 1;
    let mut is_internal = false;
    let mut names = Vec::new();
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        match word {
            "-d" | "--depth" => depth = number(&[words.next().unwrap_or_default()])?.unwrap_or(1),
            "-i" | "--internal" => is_internal = true,
            "-s" | "--stack" => return stack(agent, out),
            "-a" | "--all" => return rules.iter().try_for_each(|rule| write_line(out, &rule.name)),
            _ if word.starts_with('-') => {
                return Err(Failure::unknown(
                    word,
                    "an option of `print`",
                    ["--depth", "--internal", "--stack", "--all"].into_iter(),
                ));
            }
            _ => names.push(word),
        }
    }
    let name = one_argument(&names)?.unwrap_or("<s>");
    if let Some(concept) = name.strip_prefix('@') {
        return print_concepts(agent, concept, depth, out);
    } else if let Some(rule) = rules.iter().find(|rule| rule.name == name) {
        return write_line(out, format_args!("# {}\n{rule}", rule.position));
    }
    let known = agent.stack().next().and_then(|top| top.state().object("known"));
    let mut defined =
        known.into_iter().flat_map(Object::augmentations).filter(|it| it.attribute() == name.into()).peekable();
    if defined.peek().is_some() {
        return defined.try_for_each(|element| write_line(out, element));
    }
    let root = object(agent, name).ok_or_else(|| unknown_rule(agent, name, "an identifier or a rule"))??;
    let mut seen = HashSet::from([root.identifier()]);
    let mut unprinted = vec![(root, 0)];
    while let Some((object, level)) = unprinted.pop() {
        let mut elements: Vec<_> = object.augmentations().collect();
        elements.sort_by_cached_key(|element| element.attribute().to_string());
        print_object(object.identifier(), &elements, 2 * level as usize, is_internal, out)?;
        let inner =
            elements.iter().filter_map(|it| it.object()).filter(|it| level + 1 < depth && seen.insert(it.identifier()));
        let inner: Vec<_> = inner.filter(|it| it.augmentations().next().is_some()).collect();
        unprinted.extend(inner.into_iter().rev().map(|inner| (inner, level + 1)));
    }
    Ok(())
}

fn print_object(
    name: Identifier,
    elements: &[Wme],
    indent: usize,
    is_internal: bool,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let words = |it: &Wme| {
        let concept = it.object().and_then(Object::concept).map(|concept| format!(" (@{concept})")).unwrap_or_default();
        let acceptable = if it.is_acceptable() { " +" } else { "" };
        format!(" ^{} {}{concept}{acceptable}", it.attribute().spelled(), it.value().spelled())
    };
    if is_internal {
        return elements
            .iter()
            .try_for_each(|it| write_line(out, format_args!("{:indent$}({}: {name}{})", "", it.timetag(), words(it))));
    }
    let mut text = format!("{:indent$}({name}", "");
    for words in elements.iter().map(words) {
        if text.len() + words.len() > WIDTH && text.contains('^') {
            write_line(out, std::mem::replace(&mut text, " ".repeat(indent + 4)))?;
        }
        text += &words;
    }
    write_line(out, text + ")")
}

fn stack(agent: &Agent, out: &mut impl Write) -> Result<(), Failure> {
    for frame in agent.stack() {
        let indent = "   ".repeat(frame.depth());
        let impasse = frame.impasse().map(|it| format!(" ({} {})", it.attribute(), it.name())).unwrap_or_default();
        write_line(out, format_args!("      : {indent}==>S: {}{impasse}", frame.state().identifier()))?;
        if let Some(operator) = frame.operator() {
            let name = frame.operator_name().map(|name| format!(" ({name})")).unwrap_or_default();
            write_line(out, format_args!("      : {indent}   O: {}{name}", operator.value()))?;
        }
    }
    let selected = agent.stack().filter(|frame| frame.operator().is_some()).count();
    let lanes = agent.lanes();
    let activities = lanes.iter().filter(|lane| lanes.len() > 1 || lane.names().count() > selected);
    activities.into_iter().try_for_each(|lane| write_line(out, format_args!("      :    A: {lane}")))
}

pub(super) fn matches(agent: &Agent, rule: Option<&str>, out: &mut impl Write) -> Result<(), Failure> {
    let Some(rule) = rule else {
        let agenda = agent.agenda();
        write_line(out, if agenda.is_empty() { "No rule is about to fire." } else { "About to fire:" })?;
        let count = |same: &[_]| if same.len() > 1 { format!(" ({})", same.len()) } else { String::new() };
        let mut rules = agenda.chunk_by(|a, b| a.name == b.name);
        return rules.try_for_each(|same| write_line(out, format_args!("  {}{}", same[0].name, count(same))));
    };
    let progress = agent.progress(rule).ok_or_else(|| unknown_rule(agent, rule, "a rule"))?;
    let failed = progress.conditions.iter().position(|(_, count)| *count == 0).unwrap_or(usize::MAX);
    for (index, (condition, count)) in progress.conditions.iter().enumerate() {
        let margin = match index.cmp(&failed) {
            Ordering::Less => count.to_string(),
            Ordering::Equal => ">>>>".into(),
            Ordering::Greater => String::new(),
        };
        write_line(out, format_args!("{margin:>6} {condition}"))?;
    }
    let complete = progress.conditions.last().map_or(0, |(_, count)| *count);
    let bound = if progress.is_partial { "At least " } else { "" };
    write_line(out, format_args!("\n{bound}{complete} complete {}.", if complete == 1 { "match" } else { "matches" }))?;
    for reason in &progress.failure {
        write_reason(out, reason, 0)?;
    }
    Ok(())
}

pub(super) fn preferences(agent: &Agent, words: &[&str], out: &mut impl Write) -> Result<(), Failure> {
    // Soar's options ask for detail that is always given here.
    let words: Vec<_> = words.iter().copied().filter(|word| !word.starts_with('-')).collect();
    let (subject, rest) = match words.split_first().and_then(|(name, rest)| Some((object(agent, name)?, rest))) {
        Some((subject, rest)) => (Some(subject?), rest),
        None => (None, &words[..]),
    };
    let attribute = one_argument(rest)?.map(|attribute| attribute.trim_start_matches('^'));
    let choices = agent.choices();
    let is_asked = |owner| subject.is_none_or(|subject| subject.identifier() == owner);
    let mut reasons = Vec::new();
    if attribute.is_none_or(|attribute| attribute == "operator") {
        for choice in choices.iter().filter(|choice| is_asked(choice.owner) && !choice.candidates.is_empty()) {
            let mut accounts: Vec<_> = choice.candidates.iter().map(|candidate| candidate.account()).collect();
            for (account, candidate) in accounts.iter_mut().zip(&choice.candidates) {
                account.text.insert_str(0, &format!("{} ", candidate.identifier));
                for preference in &mut account.because {
                    preference.because.clear();
                }
            }
            reasons.push(Reason::new(choice.heading()).because(accounts));
        }
    }
    if reasons.is_empty() && (subject.is_some() || attribute.is_some_and(|attribute| attribute != "operator")) {
        let subject = subject.or(agent.stack().next_back().map(|frame| frame.state()));
        let is_meant = |it: &Wme| attribute.is_none_or(|attribute| it.attribute() == Symbol::Text(attribute));
        for element in subject.into_iter().flat_map(Object::augmentations).filter(is_meant) {
            let statement = element.to_string();
            let mut support = agent.support(element);
            support.retain(|reason| reason.text != statement);
            reasons.push(Reason::new(statement).because(support));
        }
    }
    if reasons.is_empty() {
        reasons.push(Reason::new("There are no such preferences."));
    }
    Ok(reasons.iter().try_for_each(|reason| write_reason(out, reason, 0))?)
}

pub(super) fn statistics(agent: &Agent, out: &mut impl Write) -> Result<(), Failure> {
    let counts = [
        contents(agent.knowledge().program().operators.as_ref(), agent.rules()),
        counted(agent.decisions(), "decision"),
        counted(agent.firings(), "firing"),
        counted(agent.memory().len() as u64, "element"),
    ];
    write_line(out, format_args!("{} in working memory", counts.join(", ")))
}

pub(super) fn profile(agent: &Agent, costs: Vec<Cost>, rows: Option<u64>, out: &mut impl Write) -> Result<(), Failure> {
    let total: f64 = costs.iter().map(Cost::work).sum();
    if total == 0.0 {
        return write_line(out, "No rule has cost anything yet.");
    }
    let row = |cost: &Cost| {
        let numbers =
            [cost.firings.to_string(), format!("{:.0}", cost.attempts), format!("{:.1}%", 100.0 * cost.work() / total)];
        [cost.rule.clone(), cost.position.to_string()].into_iter().chain(numbers).collect()
    };
    let header = match agent.knowledge().program().operators {
        None => ["rule", "where", "firings", "match attempts", "share"],
        Some(_) => ["name", "where", "times", "operations", "share"],
    };
    let header = header.map(String::from).to_vec();
    let costly = costs
        .iter()
        .filter(|cost| cost.work() > 0.0)
        .take(rows.unwrap_or(DEFAULT_ROWS).try_into().unwrap_or(usize::MAX));
    Ok(write_columns(out, &[header].into_iter().chain(costly.map(row)).collect::<Vec<_>>(), 2)?)
}
