//! `smem`, `epmem` and `wm activation`, and what a program's long-term memories start with.
//!
//! As in Soar, a memory is opened when it is first used. It then starts from a database file if the host or the program
//! names one. No file is ever written.

use std::{path::PathBuf, sync::Arc};

use tercel_engine::program::{Concepts, Condition, Episodes, Position, Program, Relation, Settings, Test};
use tercel_text::{Diagnostic, Source};

use super::{
    concepts,
    directories::Directories,
    error::SyntaxError,
    memory_settings::{ACTIVATION, EPISODIC, SEMANTIC, set_activation, set_episodic, set_semantic},
    options::{Arguments, OptionTable, complete, number, one_of, switch},
    script::Word,
    settings::Outcome,
};
use crate::{context::LoadContext, database::Database};

pub(super) const SMEM: &OptionTable = &[
    ('a', "add"),
    ('b', "backup"),
    ('c', "clear"),
    ('d', "disable"),
    ('d', "off"),
    ('e', "enable"),
    ('e', "on"),
    ('g', "get"),
    ('h', "history"),
    ('i', "init"),
    ('P', "precalculate"),
    ('q', "query"),
    ('r', "remove"),
    ('s', "set"),
    ('S', "stats"),
    ('t', "timers"),
    ('x', "export"),
];
pub(super) const EPMEM: &OptionTable = &[
    ('b', "backup"),
    ('c', "close"),
    ('d', "disable"),
    ('d', "off"),
    ('e', "enable"),
    ('e', "on"),
    ('g', "get"),
    ('i', "init"),
    ('p', "print"),
    ('s', "set"),
    ('S', "stats"),
    ('t', "timers"),
    ('v', "viz"),
];
const WMA: &OptionTable = &[('g', "get"), ('h', "history"), ('s', "set"), ('S', "stats"), ('t', "timers")];

/// Where a program says that one memory is kept.
#[derive(Default)]
struct Storage {
    is_file: bool,
    /// With the command that named it.
    path: Option<(PathBuf, Position)>,
    /// Whether what the file has is kept. `None` for the memory's default.
    appends: Option<bool>,
}

impl Storage {
    /// Reads the file that the memory starts from, if it does.
    fn read(&self, appends: bool, context: &mut LoadContext) -> Option<Database> {
        let (path, position) = self.path.as_ref().filter(|_| self.is_file)?;
        let is_wanted = self.appends.unwrap_or(appends);
        let is_read = is_wanted && context.store.has_file(path);
        let missing =
            if is_wanted && !is_read { "there is no such file, so the memory starts empty, and " } else { "" };
        let message =
            format!("{missing}knowledge writes no file, so `tercel run --export-memory` must save what agents store");
        context.note(Diagnostic::warning(message).at(position.clone()));
        let database = is_read.then(|| context.read_database(path))?;
        database.map_err(|error| context.note(error.at(position.clone()))).ok()
    }
}

/// A warning for each memory that a program seems to count on, but leaves off.
pub(super) fn left_off(program: &Program) -> Vec<Diagnostic> {
    let Settings { semantic, episodic, activation, .. } = &program.settings;
    let links = [("smem", semantic.enabled), ("epmem", episodic.enabled)].into_iter().filter(|&(_, is_on)| !is_on);
    let warnings = links.filter_map(|(link, _)| {
        let rule = program.rules.iter().find(|rule| rule.tests_attribute(link) && rule.tests_attribute("command"))?;
        let message = format!("nothing will answer a command on `^{link}`; is `{link} --enable` missing?");
        Some(Diagnostic::warning(message).at(rule.position.clone()).in_rule(&rule.name))
    });
    let message = "`forgetting` is on, but nothing is forgotten without `wm activation --set activation on`";
    warnings.chain((activation.forgetting && !activation.enabled).then(|| Diagnostic::warning(message))).collect()
}

/// One of the three commands, as it stands in a file.
pub(super) struct Command<'a> {
    pub(super) name: &'a str,
    pub(super) words: &'a [Word<'a>],
    pub(super) source: &'a Source,
    pub(super) offset: usize,
}

#[derive(Default)]
pub(super) struct Memories {
    /// `None` until semantic memory is first used.
    concepts: Option<Arc<Concepts>>,
    episodes: Option<Arc<Episodes>>,
    /// From `initial-variable-id`.
    first_identifier: Option<u32>,
    semantic: Storage,
    episodic: Storage,
}

impl Memories {
    pub(super) fn execute(
        &mut self,
        command: &Command,
        settings: &mut Settings,
        directories: &Directories,
        context: &mut LoadContext,
    ) -> Result<(), SyntaxError> {
        let here = |message: String| SyntaxError::new(command.offset, message);
        let texts: Vec<&str> = command.words.iter().map(|word| &*word.text).collect();
        let (options, names) = match command.name {
            "smem" => (SMEM, SEMANTIC),
            "epmem" => (EPMEM, EPISODIC),
            _ => (WMA, ACTIVATION),
        };
        let arguments = Arguments::read(&texts, options).map_err(here)?;
        let word = |operand: &str| command.words.iter().find(|word| std::ptr::eq(&*word.text, operand));
        let inside = |body: &str, error: SyntaxError| {
            SyntaxError::new(word(body).map_or(command.offset, |word| word.offset + error.offset), error.message)
        };
        match (arguments.only_option().map_err(here)?, &arguments.operands[..]) {
            ("add", &[body]) => {
                let rest = concepts::add(Arc::make_mut(self.open(context)), body).map_err(|it| inside(body, it))?;
                if let Some(SyntaxError { offset, message }) = rest.map(|it| inside(body, it)) {
                    context.note(Diagnostic::warning(message).at(command.source.position(offset)));
                }
                Ok(())
            }
            ("remove", &[body] | &[body, "force" | "f"]) => {
                let is_forced = arguments.operands.len() > 1;
                concepts::remove(Arc::make_mut(self.open(context)), body, is_forced).map_err(|it| inside(body, it))
            }
            ("set", &[name, value]) => {
                let name = complete(name, names.split_whitespace(), "setting").map_err(here)?;
                if let Some(word) = word(value).filter(|_| name == "path") {
                    let path = (directories.resolve(word, context.store), command.source.position(word.offset));
                    self.storage(command.name).path = Some(path).filter(|_| !value.is_empty());
                }
                self.set(command.name, settings, name, value).map_err(here)
            }
            (option @ ("enable" | "disable"), []) => self
                .set(command.name, settings, "learning", if option == "enable" { "on" } else { "off" })
                .map_err(here),
            (option, operands) => self.other(command.name, option, operands).map_err(here),
        }
    }

    fn storage(&mut self, command: &str) -> &mut Storage {
        if command == "smem" { &mut self.semantic } else { &mut self.episodic }
    }

    fn set(&mut self, command: &str, settings: &mut Settings, name: &str, value: &str) -> Outcome {
        match (command, name) {
            (_, "database") => {
                self.storage(command).is_file = one_of(value, &[("memory", false), ("file", true)], "place")?
            }
            (_, "append") => self.storage(command).appends = Some(switch(value)?),
            (_, "initial-variable-id") => {
                let wanted = format!("a whole number from 1 to {}", Concepts::MAX_IDENTIFIER);
                let first = number(value, |first| (1..=Concepts::MAX_IDENTIFIER).contains(first), &wanted)?;
                self.first_identifier = Some(first);
                self.concepts.iter_mut().for_each(|concepts| Arc::make_mut(concepts).number_from(first));
            }
            ("smem", _) => return set_semantic(&mut settings.semantic, name, value),
            ("epmem", _) => return set_episodic(&mut settings.episodic, name, value),
            _ => return set_activation(&mut settings.activation, name, value),
        }
        Ok(())
    }

    fn other(&mut self, command: &str, option: &str, operands: &[&str]) -> Outcome {
        match (option, operands) {
            ("clear", []) => self.concepts = Some(self.numbered(Arc::default())),
            ("init", []) if command == "smem" && self.semantic.is_file => self.concepts = None,
            ("backup" | "export", _) => {
                return Err(
                    "knowledge cannot write a file; `tercel run --export-memory` saves an agent's memories".into()
                );
            }
            ("", [] | ["?" | "help"]) => {}
            ("" | "set", _) => return Err("a setting is changed with `--set NAME VALUE`".into()),
            ("enable" | "disable" | "clear", _) => return Err(format!("`--{option}` takes no value")),
            ("add" | "remove", _) => return Err(format!("`--{option}` takes one pair of braces")),
            // The rest only display.
            _ => {}
        }
        Ok(())
    }

    fn numbered(&self, mut concepts: Arc<Concepts>) -> Arc<Concepts> {
        if let Some(first) = self.first_identifier {
            Arc::make_mut(&mut concepts).number_from(first);
        }
        concepts
    }

    fn open(&mut self, context: &mut LoadContext) -> &mut Arc<Concepts> {
        let concepts = self.concepts.take().unwrap_or_else(|| {
            let given = context.database.and_then(|database| database.concepts.clone());
            self.numbered(given.or_else(|| self.semantic.read(true, context)?.concepts).unwrap_or_default())
        });
        self.concepts.insert(concepts)
    }

    /// Takes the concepts as a run has left them.
    pub(super) fn keep(&mut self, concepts: Arc<Concepts>) {
        self.concepts = Some(concepts);
    }

    /// Has episodic memory start with these, whatever database is named.
    pub(super) fn keep_episodes(&mut self, episodes: Arc<Episodes>) {
        self.episodes = Some(episodes);
    }

    /// Gives a program, which has its rules and settings, what its memories start with.
    pub(super) fn fill(&mut self, program: &mut Program, context: &mut LoadContext) {
        program.concepts = self.open(context).clone();
        let given = self.episodes.clone().or_else(|| context.database?.episodes.clone());
        program.episodes = given.or_else(|| self.episodic.read(false, context)?.episodes).unwrap_or_default();
    }
}

/// Without a memory that could give an instance of a concept, a test for one has the same outcome every time.
pub(super) fn settle_concept_tests(conditions: &mut [Condition]) {
    for condition in conditions {
        match condition {
            Condition::Present(pattern) => {
                for tests in [&mut pattern.identifier, &mut pattern.attribute, &mut pattern.value] {
                    let settled = tests.iter().filter_map(|test| match test {
                        Test::Compare(Relation::NotSameConcept | Relation::NotInstance, _) => None,
                        Test::Compare(relation, _) if relation.is_about_concepts() => Some(Test::OneOf(Vec::new())),
                        _ => Some(test.clone()),
                    });
                    *tests = settled.collect();
                }
            }
            Condition::Absent(inner, _) => settle_concept_tests(inner),
            _ => {}
        }
    }
}
