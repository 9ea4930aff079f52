//! Reads a command's options and values as Soar does.
//!
//! A name may be cut short wherever that leaves one meaning. An error is a message alone; the caller gives it its place.

use std::str::FromStr;

use tercel_text::{brief, closest};

/// A command's options, each with its letter. Names that share a letter are one option, known by the first of them.
pub(super) type OptionTable = [(char, &'static str)];

/// The words after a command's name. Options may stand anywhere among them, a long one may be cut short, and letters
/// may share one dash.
#[derive(Default)]
pub(super) struct Arguments<'a> {
    pub(super) options: Vec<&'static str>,
    pub(super) operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    pub(super) fn read(words: &[&'a str], table: &OptionTable) -> Result<Self, String> {
        let mut arguments = Self::default();
        for &word in words {
            if !is_option(word) {
                arguments.operands.push(word);
            } else if let Some(name) = word.strip_prefix("--") {
                let name = complete(name, table.iter().map(|&(_, name)| name), "option")?;
                let letters = table.iter().filter(|&&(_, other)| other == name).map(|&(letter, _)| letter);
                arguments.add(letters, table)?;
            } else {
                arguments.add(word.chars().skip(1), table)?;
            }
        }
        Ok(arguments)
    }

    fn add(&mut self, letters: impl Iterator<Item = char>, table: &OptionTable) -> Result<(), String> {
        for letter in letters {
            let found = table.iter().find(|&&(other, _)| other == letter);
            let &(_, name) = found.ok_or_else(|| format!("there is no option `-{letter}`"))?;
            if !self.has(name) {
                self.options.push(name);
            }
        }
        Ok(())
    }

    pub(super) fn has(&self, option: &str) -> bool {
        self.options.contains(&option)
    }

    /// The option of a command that takes one at a time, or an empty string if none is given.
    pub(super) fn only_option(&self) -> Result<&'static str, String> {
        match self.options[..] {
            [] => Ok(""),
            [option] => Ok(option),
            [one, other, ..] => Err(format!("`--{one}` and `--{other}` need a command each")),
        }
    }
}

/// Whether a word is an option. A negative number is a value, so that the error says what is wrong with it.
pub(super) fn is_option(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|rest| rest.starts_with(|first: char| first == '-' || first.is_alphabetic()))
}

/// The one of `known` that `word` spells, or else the only one that it starts.
pub(super) fn complete(
    word: &str,
    known: impl IntoIterator<Item = &'static str> + Clone,
    what: &str,
) -> Result<&'static str, String> {
    let started: Vec<_> = known.clone().into_iter().filter(|it| !word.is_empty() && it.starts_with(word)).collect();
    match (started.iter().find(|candidate| **candidate == word), &started[..]) {
        (Some(found), _) | (None, [found]) => Ok(found),
        (None, []) => Err(format!("there is no {what} `{}`{}", brief(word), closest(word, known))),
        (None, several) => Err(format!("the {what} `{word}` could be `{}`", several.join("` or `"))),
    }
}

pub(super) fn one_of<T: Copy>(word: &str, choices: &[(&'static str, T)], what: &str) -> Result<T, String> {
    let names = || choices.iter().map(|(name, _)| *name);
    let name = complete(word, names(), what)
        .map_err(|error| format!("{error} (there are: {})", Vec::from_iter(names()).join(", ")))?;
    Ok(choices.iter().find(|(other, _)| *other == name).expect("it is one of them").1)
}

pub(super) fn name_of<T: PartialEq>(choice: T, choices: &[(&'static str, T)]) -> &'static str {
    choices.iter().find(|(_, other)| *other == choice).unwrap_or(&choices[0]).0
}

pub(super) fn number<T: FromStr>(word: &str, accept: impl Fn(&T) -> bool, wanted: &str) -> Result<T, String> {
    word.parse().ok().filter(accept).ok_or_else(|| format!("expected {wanted}, but found `{}`", brief(word)))
}

pub(super) fn whole<T: FromStr>(word: &str) -> Result<T, String> {
    number(word, |_| true, "a whole number")
}

pub(super) fn fraction(word: &str) -> Result<f64, String> {
    number(word, |value: &f64| (0.0..=1.0).contains(value), "a number from 0 to 1")
}

pub(super) fn positive(word: &str) -> Result<f64, String> {
    number(word, |value: &f64| value.is_finite() && *value > 0.0, "a number above 0")
}

/// Reads a limit above 0. One that is too high for its type is as good as none, and becomes `highest`.
pub(super) fn limit<T: TryFrom<u64>>(word: &str, highest: T) -> Result<T, String> {
    Ok(number(word, |&limit: &u64| limit > 0, "a whole number above 0")?.try_into().unwrap_or(highest))
}

pub(super) fn switch(word: &str) -> Result<bool, String> {
    match word {
        "on" => Ok(true),
        "off" => Ok(false),
        _ => Err(format!("expected `on` or `off`, but found `{}`", brief(word))),
    }
}
