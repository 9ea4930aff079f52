//! Indexes into a program, for explanations.

use foldhash::HashMap;

use super::{Action, Position, Program, Role, Rule, SourceSpan};
use crate::symbol::Symbol;

#[derive(Default, Clone)]
pub(crate) struct ProgramIndex {
    /// By line, the phrases that reach into it, in any file.
    phrases: HashMap<u32, Vec<usize>>,
    /// By attribute, the rules that have an action on it.
    writers: HashMap<String, Vec<usize>>,
}

impl ProgramIndex {
    pub(crate) fn of(program: &Program) -> Self {
        let mut index = Self::default();
        for (place, SourceSpan { text, start, end, .. }) in program.source_map.phrases.iter().enumerate() {
            let lines = (start.line..=end.line).take(text.len() + 1000);
            for line in lines {
                index.phrases.entry(line).or_default().push(place);
            }
        }
        for (place, rule) in program.rules.iter().enumerate() {
            for action in rule.actions.iter() {
                let Action::Prefer { attribute, .. } = action else { continue };
                let Some(attribute) = attribute.constant() else { continue };
                let writers = index.writers.entry(Symbol::from(attribute).to_string()).or_default();
                writers.extend((writers.last() != Some(&place)).then_some(place));
            }
        }
        index
    }

    /// The phrases that cover a position: tests and then values, each from the shortest up.
    pub(crate) fn phrases_at<'a>(&self, program: &'a Program, at: &Position) -> Vec<&'a SourceSpan> {
        let place = |position: &Position| (position.line, position.column);
        let covers = |phrase: &&SourceSpan| {
            (place(&phrase.start)..place(&phrase.end)).contains(&place(at)) && phrase.start.file == at.file
        };
        let near = self.phrases.get(&at.line).into_iter().flatten().map(|&place| &program.source_map.phrases[place]);
        let mut phrases: Vec<_> = near.filter(covers).collect();
        phrases.sort_by_key(|phrase| (phrase.role == Role::Value, phrase.text.len()));
        phrases
    }

    pub(crate) fn writers<'a>(
        &'a self,
        program: &'a Program,
        attribute: &str,
    ) -> impl Iterator<Item = &'a Rule> + use<'a> {
        self.writers.get(attribute).into_iter().flatten().map(|&place| &program.rules[place])
    }
}
