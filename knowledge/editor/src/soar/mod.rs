//! Soar text: its rules and their variables, and attributes as far as they can be traced to a game's links.

mod rule;
mod tokens;

use std::collections::BTreeSet;

use tercel_engine::Vocabulary;

use self::{
    rule::{Context, Rule},
    tokens::{Token, Tokens, commands},
};
use crate::{
    document::Document,
    project::Texts,
    symbol::{Analysis, Class, Completion, Heading, Mention, Place, Span, Symbol},
};

/// The commands that files mostly have, each with how it is written and its meaning.
const COMMANDS: [(&str, &str, &str); 10] = [
    ("sp", "sp {$1\n   (state <s> $0)\n-->\n   }", "Defines a rule."),
    ("gp", "gp {$0}", "Defines a rule for each combination of the values in square brackets."),
    ("source", "source $0", "Loads another file."),
    ("pushd", "pushd $0", "Takes the paths that follow from another folder."),
    ("popd", "popd", "Goes back to the folder before the last `pushd`."),
    ("excise", "excise $0", "Removes rules."),
    ("chunk", "chunk $0", "Sets how chunks are learned."),
    ("rl", "rl --set $0", "Sets how reinforcement learning works."),
    ("smem", "smem $0", "Sets up semantic memory, or adds to it."),
    ("epmem", "epmem $0", "Sets up episodic memory."),
];

/// Where the name of a rule is, if the command defines one.
fn rule_name(text: &str, command: &Tokens) -> Option<Span> {
    match &command[..] {
        [(_, word), (Token::Mark('{'), _), (Token::Word | Token::Quoted, name), ..] => {
            matches!(&text[word.clone()], "sp" | "gp").then(|| name.clone())
        }
        _ => None,
    }
}

pub(crate) fn outline(document: &Document) -> Vec<Heading> {
    let heading = |command: Tokens| {
        let (name_span, span) = (rule_name(&document.text, &command)?, command[0].1.start..command.last()?.1.end);
        let name = document.text[name_span.clone()].into();
        Some(Heading { name, class: Class::Operator, name_span, span, children: Vec::new() })
    };
    commands(&document.text).into_iter().filter_map(heading).collect()
}

/// Whether any word of the text is this one.
pub(crate) fn has_word(text: &str, word: &str) -> bool {
    commands(text).into_iter().flatten().any(|(_, span)| text[span].trim_matches('|') == word)
}

/// The argument of a command that the cursor is on, or is about to start.
fn argument_at(text: &str, command: &Tokens, cursor: usize) -> Option<Span> {
    let own = command[1..].iter().map(|(_, span)| span.clone()).find(|span| (span.start..=span.end).contains(&cursor));
    let gap = text.get(command.last()?.1.end..cursor).filter(|gap| !gap.is_empty() && gap.trim_matches(' ').is_empty());
    own.or(gap.map(|_| cursor..cursor))
}

fn command_symbol((name, snippet, meaning): (&str, &str, &str)) -> Symbol {
    Symbol { meaning: meaning.into(), snippet: Some(snippet.into()), ..Symbol::new(name, Class::Keyword, "command") }
}

pub(crate) fn analyse(
    document: &Document,
    texts: &Texts,
    game: Option<&Vocabulary>,
    cursor: Option<usize>,
) -> Analysis {
    let (text, commands) = (&*document.text, commands(&document.text));
    let attributes = commands.iter().flat_map(|command| command.windows(2)).filter_map(|pair| match pair {
        [(Token::Mark('^' | '.'), _), (Token::Word, span)] if cursor != Some(span.end) => Some(&text[span.clone()]),
        _ => None,
    });
    let context = Context::new(document, game, attributes.collect::<BTreeSet<_>>(), cursor);
    let rule_symbol = |name: Span, start| {
        let symbol = Symbol::new(&text[name.clone()], Class::Operator, "rule").at(document.place(name));
        Symbol { meaning: document.comment_above(start), ..symbol }
    };
    let rules = Vec::from_iter(commands.iter().filter_map(|it| Some(rule_symbol(rule_name(text, it)?, it[0].1.start))));
    let (mut analysis, mut folders) = (Analysis::default(), vec![document.path.to_path_buf()]);
    let mut defined = rules.iter();
    for command in &commands {
        let (span, word) = (command[0].1.clone(), &text[command[0].1.clone()]);
        let symbol = COMMANDS.into_iter().find(|known| known.0 == word).map(command_symbol);
        if cursor.is_some_and(|cursor| (span.start..=span.end).contains(&cursor)) {
            analysis.completion = Completion { span: span.clone(), symbols: COMMANDS.map(command_symbol).into() };
        }
        analysis.mentions.push(Mention { span, class: Class::Keyword, symbol });
        if let Some(span) = rule_name(text, command) {
            analysis.mentions.push(Mention { span, class: Class::Operator, symbol: defined.next().cloned() });
            Rule::read(&context, &command[3..], &mut analysis);
            continue;
        }
        let argument = command[1..].iter().map(|(_, span)| span).rfind(|&span| !text[span.clone()].starts_with('-'));
        let name = argument.map_or("", |span| text[span.clone()].trim_matches('"'));
        // Each of these stands for its folder, as the name of a file in it.
        let beside = folders[folders.len() - 1].clone();
        if let Some(span) = cursor.and_then(|cursor| argument_at(text, command, cursor)) {
            let file = |name: String| Symbol::new(&name, Class::File, "file");
            let symbols = match word {
                "source" => Texts::beside(&beside, &[".soar"]).into_iter().map(file).collect(),
                "excise" => rules.clone(),
                _ => Vec::new(),
            };
            analysis.completion = Completion { span, symbols };
        }
        match (word, argument) {
            ("pushd", _) => folders.push(beside.with_file_name(name).join("_")),
            ("cd", _) => {
                *folders.last_mut().expect("the first is never removed") = beside.with_file_name(name).join("_")
            }
            ("popd", _) if folders.len() > 1 => _ = folders.pop(),
            ("source" | "load", Some(span)) => {
                let place = Some(Place { path: texts.resolve(name, &beside).into(), span: 0..0 });
                let symbol = Symbol { place, ..Symbol::new(name, Class::File, "file") };
                analysis.mentions.push(Mention { span: span.clone(), class: Class::File, symbol: Some(symbol) });
            }
            ("excise" | "production" | "print" | "pbreak", _) => {
                for (_, span) in &command[1..] {
                    let rule = rules.iter().find(|rule| rule.name == text[span.clone()]).cloned();
                    analysis.mentions.extend(rule.map(|it| Mention {
                        span: span.clone(),
                        class: it.class,
                        symbol: Some(it),
                    }));
                }
            }
            _ => {}
        }
    }
    analysis
}
