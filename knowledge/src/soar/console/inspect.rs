//! The commands that show something of an agent and change nothing.

use std::cmp::{Ordering, Reverse};

use tercel_engine::{Agent, Controls, Object, PrintOptions, Symbol, Wme, explain::Reason};

use super::{
    live::Live,
    memory_text,
    print::{names_object, print, unknown_rule},
    replies::version,
};
use crate::soar::{
    commands::Command,
    memories::{EPMEM, SMEM},
    options::{Arguments, is_option, whole},
};

/// `None` if the command is of another kind.
pub(super) fn inspect(agent: &Agent, command: &Command, options: PrintOptions) -> Option<Result<String, String>> {
    // Soar's options for `matches` and `preferences` ask for detail that is always given here.
    let operands: Vec<_> = command.texts().into_iter().filter(|word| !is_option(word)).collect();
    Some(match (command.name, command.subcommand) {
        ("print", _) => print(agent, command, options),
        ("production", "matches") => matches(agent, &operands),
        ("preferences", _) => preferences(agent, &operands),
        (memory @ ("smem" | "epmem"), _) => {
            let arguments = Arguments::read(&command.texts(), if memory == "smem" { SMEM } else { EPMEM }).ok()?;
            match (memory, arguments.only_option().ok()?, &operands[..]) {
                ("smem", "", []) => Ok(memory_text::semantic_summary(&agent.concepts())),
                ("epmem", "", []) => Ok(format!("Episodic memory {}.\n", memory_text::span(&agent.episodes()))),
                ("epmem", "" | "print", [time]) => {
                    whole(time).and_then(|it| memory_text::episode(&agent.episodes(), it))
                }
                (_, "stats", _) => memory_text::statistics(agent, memory, &operands),
                _ => return None,
            }
        }
        _ => return None,
    })
}

fn lines(reasons: &[Reason]) -> String {
    reasons.iter().map(|reason| format!("{reason}\n")).collect()
}

fn matches(agent: &Agent, words: &[&str]) -> Result<String, String> {
    let rule = match words {
        [] => return Ok(agenda(agent)),
        [rule] => rule,
        [_, extra, ..] => return Err(format!("`{extra}` is one word too many")),
    };
    let progress = agent.progress(rule).ok_or_else(|| unknown_rule(agent, rule, "a rule"))?;
    let failed = progress.conditions.iter().position(|(_, count)| *count == 0).unwrap_or(usize::MAX);
    let mut text = String::new();
    for (index, (condition, count)) in progress.conditions.iter().enumerate() {
        let margin = match index.cmp(&failed) {
            Ordering::Less => count.to_string(),
            Ordering::Equal => ">>>>".into(),
            Ordering::Greater => String::new(),
        };
        text += &format!("{margin:>6} {condition}\n");
    }
    let complete = progress.conditions.last().map_or(0, |(_, count)| *count);
    let bound = if progress.is_partial { "At least " } else { "" };
    text += &format!("\n{bound}{complete} complete {}.\n", if complete == 1 { "match" } else { "matches" });
    Ok(text + &lines(&progress.failure))
}

fn agenda(agent: &Agent) -> String {
    let agenda = agent.agenda();
    let mut text = String::from(if agenda.is_empty() { "No rule is about to fire.\n" } else { "About to fire:\n" });
    for same in agenda.chunk_by(|one, other| one.name == other.name) {
        let count = if same.len() > 1 { format!(" ({})", same.len()) } else { String::new() };
        text += &format!("  {}{count}\n", same[0].name);
    }
    text
}

/// The object that a word names. It is `None` if the word could name none, and an error if there is no such object now.
fn object<'a>(agent: &'a Agent, name: &str) -> Option<Result<Object<'a>, String>> {
    if !names_object(name) {
        return None;
    }
    let wanted = Controls::memory(agent).find(name);
    let values = agent.memory().into_iter().filter_map(Wme::object);
    let found = agent.stack().map(|frame| frame.state()).chain(values).find(|it| Some(it.identifier()) == wanted);
    Some(found.ok_or_else(|| format!("there is no {name} in working memory now")))
}

fn preferences(agent: &Agent, words: &[&str]) -> Result<String, String> {
    let (subject, rest) = match words.split_first().and_then(|(name, rest)| Some((object(agent, name)?, rest))) {
        Some((subject, rest)) => (Some(subject?), rest),
        None => (None, words),
    };
    if let [_, extra, ..] = rest {
        return Err(format!("`{extra}` is one word too many"));
    }
    let attribute = rest.first().map(|attribute| attribute.trim_start_matches('^'));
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
    Ok(lines(&reasons))
}

/// Those lines of Soar's `stats` whose figures are kept here.
pub(super) fn statistics(live: &Live, words: &[&str]) -> Result<String, String> {
    let agent = &live.agent;
    match words {
        [] | ["-s" | "--system"] => {}
        ["-d" | "--decision"] => return Ok(agent.decisions().to_string()),
        _ => return Err(format!("`stats {}` is not supported; only `--decision` and `--system` are", words.join(" "))),
    }
    let rules = agent.rules().len() - agent.forgotten_chunks().count();
    let chunks = agent.rules().iter().filter(|rule| rule.learned).count() - agent.forgotten_chunks().count();
    let (seconds, decisions, firings) = (live.time.as_secs_f64(), agent.decisions(), agent.firings());
    let each = |count: u64| if count == 0 { 0.0 } else { 1000.0 * seconds / count as f64 };
    Ok([
        format!("Soar {}\n", version()),
        format!("{rules} productions (0 default, {} user, {chunks} chunks)\n", rules - chunks),
        format!("Values from single timers:\n Kernel CPU Time: {seconds:11.3} sec. \n Total  CPU Time: {seconds:11.3} sec.\n"),
        format!("{decisions} decisions ({:.3} msec/decision)", each(decisions)),
        format!("{firings} production firings ({:.3} msec/pf)", each(firings)),
        format!("WM size: {} current\n", agent.memory().len()),
    ]
    .join("\n"))
}

/// With a number, that many of the busiest rules; with 0, those that have never fired.
pub(super) fn firing_counts(live: &Live, words: &[&str]) -> Result<String, String> {
    let mut counts: Vec<_> = live.agent.rules().iter().enumerate().map(|(at, it)| (live.count(at), &it.name)).collect();
    counts.sort_by_key(|&(count, _)| Reverse(count));
    match words {
        [] => {}
        ["0"] => counts.retain(|&(count, _)| count == 0),
        [word] if word.bytes().all(|byte| byte.is_ascii_digit()) => counts.truncate(whole(word)?),
        [name] if counts.iter().any(|(_, rule)| rule == name) => counts.retain(|(_, rule)| rule == name),
        [name] if !is_option(name) => return Err(unknown_rule(&live.agent, name, "a rule")),
        _ => return Err("`firing-counts` takes a number or a rule's name".into()),
    }
    Ok(counts.into_iter().map(|(count, name)| format!("{count:>6}:  {name}\n")).collect())
}
