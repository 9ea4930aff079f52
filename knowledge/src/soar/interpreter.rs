//! Carries out a file's commands, and those of the files that it sources, gathering rules and settings.
//!
//! A command that fails is reported and the next is carried out, until the report is full or the quota is spent.
//! A file that another names can be any file on the disk, so its words appear in a message only if it is Soar text.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use tercel_engine::{
    Vocabulary,
    program::{Concepts, Condition, Episodes, Position, Program, Rule},
};
use tercel_text::{Diagnostic, Source, brief, characters::NOT_TEXT};

use super::{
    aliases::Aliases,
    commands::Command,
    directories::Directories,
    error::SyntaxError,
    generate::{Generated, Template},
    learning,
    memories::{self, Memories, settle_concept_tests},
    options::{Arguments, is_option},
    parser::read_rule,
    paths, production,
    quota::{Quota, TABLE_BYTES},
    rulebook::Rulebook,
    script::{Script, Word, is_soar_text},
    settings::{Configuration, Outcome},
    shared_terms::SharedTerms,
    table::Table,
    training::{self, Training},
    unsupported::SpatialSystem,
};
use crate::{
    builtin::builtins,
    context::{LoadContext, Notation},
};

/// How deep files may source one another.
const MAX_DEPTH: usize = 64;
/// What opening a file counts for, so that many empty ones add up too.
const BYTES_PER_FILE: usize = 2048;

/// What Soar files amount to. It is sound only if the load has reported no error.
pub(crate) struct Compiled {
    pub(crate) program: Program,
    /// The seed that the files ask for with `srand`.
    pub(crate) seed: Option<u64>,
}

/// Compiles the Soar file that a load starts from, with all that it sources.
pub(crate) fn compile(source: Source, context: &mut LoadContext) -> Compiled {
    let mut interpreter = Interpreter::default();
    interpreter.execute_file(source, Origin::Host, &mut (), context);
    interpreter.finish(context.game, context)
}

/// Who named a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Host,
    AnotherFile,
}

/// Stands in front of the interpreter when there is a running agent. A load has `()`.
#[allow(unused_variables)]
pub(super) trait Frontend {
    /// Is offered each command first. Returns whether it has carried it out.
    fn before(
        &mut self,
        command: &Command,
        interpreter: &mut Interpreter,
        context: &mut LoadContext,
    ) -> Result<bool, String> {
        Ok(command.only_displays())
    }

    /// Is told of each other command once it has been carried out, or has failed.
    fn after(
        &mut self,
        command: &Command,
        has_failed: bool,
        interpreter: &mut Interpreter,
        context: &mut LoadContext,
    ) -> Outcome {
        Ok(())
    }
}

impl Frontend for () {}

/// The state that Soar's commands change.
#[derive(Default)]
pub(crate) struct Interpreter {
    pub(super) rules: Rulebook,
    shared_terms: SharedTerms,
    pub(super) configuration: Configuration,
    memories: Memories,
    spatial_system: SpatialSystem,
    training: Training,
    aliases: Aliases,
    pub(super) directories: Directories,
    /// The files being sourced, outermost first.
    open: Vec<PathBuf>,
    quota: Quota,
}

impl Interpreter {
    /// Carries out the commands of a file that another names.
    pub(crate) fn import(&mut self, source: Source, context: &mut LoadContext) {
        self.execute_file(source, Origin::AnotherFile, &mut (), context);
    }

    /// The interpreter of a console, with the program that its agent already has.
    pub(super) fn of_live_agent(program: Option<&Program>) -> Self {
        let mut interpreter = Self::default();
        interpreter.configuration.settings.keeps_unread = true;
        if let Some(program) = program {
            interpreter.configuration = Configuration::of(&program.settings);
            interpreter.keep_episodes(program.episodes.clone());
            interpreter
                .absorb(program.rules.iter().map(|rule| (rule.clone(), false)).collect(), program.concepts.clone());
        }
        interpreter.rules.take_changes();
        interpreter
    }

    /// Carries out a command that is in no file. Each has a quota of its own.
    pub(super) fn execute_line(&mut self, line: Source, frontend: &mut dyn Frontend, context: &mut LoadContext) {
        self.quota = Quota::default();
        let line = context.files.keep(line);
        self.execute_commands(&line, Origin::Host, frontend, context);
    }

    pub(super) fn is_in_file(&self) -> bool {
        !self.open.is_empty()
    }

    /// Takes a running agent's rules, each with whether it has fired, and its concepts. No command has added those rules.
    pub(super) fn absorb(&mut self, rules: Vec<(Rule, bool)>, concepts: Arc<Concepts>) {
        self.rules.take_trained(rules, &self.configuration.settings);
        self.rules.take_changes();
        self.memories.keep(concepts);
    }

    pub(super) fn keep_episodes(&mut self, episodes: Arc<Episodes>) {
        self.memories.keep_episodes(episodes);
    }

    /// The program so far, unless it needs what is not supported.
    pub(super) fn runnable_program(&mut self, context: &mut LoadContext) -> Result<Program, Diagnostic> {
        let program = self.program(context);
        self.spatial_system.error(&program.rules).map_or(Ok(program), Err)
    }

    /// Makes the checks that need all the rules, among them that against `game`.
    pub(crate) fn finish(mut self, game: Option<&Vocabulary>, context: &mut LoadContext) -> Compiled {
        let mut program = Program::new(self.rules.into_rules());
        context.note_all(self.spatial_system.error(&program.rules));
        if let Some(game) = game {
            context.note_all(paths::check(&program.rules, game));
        }
        program.settings = self.configuration.current();
        self.memories.fill(&mut program, context);
        context.note_all(memories::left_off(&program));
        let uses = program.memory_use();
        if !uses.semantic && !uses.episodic {
            for rule in program.rules.iter_mut().filter(|rule| rule.tests_concepts()) {
                settle_concept_tests(rule.conditions.make_mut());
            }
        }
        Compiled { program, seed: self.configuration.seed }
    }

    /// While a file is carried out, paths are relative to its own folder.
    fn execute_file(&mut self, source: Source, origin: Origin, frontend: &mut dyn Frontend, context: &mut LoadContext) {
        tracing::debug!(file = source.name(), "sourcing");
        let source = context.files.keep(source);
        let path = Path::new(source.name());
        self.open.push(context.identity(path));
        let outer_folder = self.directories.change(path.parent().unwrap_or(Path::new("")).to_owned());
        self.execute_commands(&source, origin, frontend, context);
        self.directories.change(outer_folder);
        self.open.pop();
    }

    fn execute_commands(
        &mut self,
        source: &Source,
        origin: Origin,
        frontend: &mut dyn Frontend,
        context: &mut LoadContext,
    ) {
        let mut may_quote = origin == Origin::Host;
        let mut script = Script::new(source.text());
        let mut words = Vec::new();
        while !context.report.is_full() && !self.quota.is_spent() {
            let split = script.command(&mut words);
            if matches!(split, Ok(false)) {
                return;
            }
            let is_unreadable = split.is_err();
            let undecoded =
                if source.has_undecoded() { words.iter().find_map(|word| word.undecoded(source)) } else { None };
            let outcome = match undecoded {
                Some(offset) => Err(SyntaxError::new(offset, NOT_TEXT)),
                None => split.and_then(|_| self.execute(source, &words, frontend, context)),
            };
            let Err(error) = outcome else { continue };

            let position = source.position(error.offset);
            may_quote = may_quote || is_soar_text(source.text());
            if !may_quote {
                let message = if undecoded.is_some() { NOT_TEXT } else { "this file is not Soar text" };
                context.report.add(Diagnostic::error(message).at(position));
                return;
            }
            context.note(Diagnostic::error(error.message).at(position));
            if undecoded.is_some() {
                return;
            }
            // The rest of a broken rule would be taken for commands, each with an error of its own.
            if is_unreadable || words.first().is_some_and(|word| is_part_of_rule(&word.text)) {
                script.skip_to_rule();
            }
        }
    }

    fn execute(
        &mut self,
        source: &Source,
        line: &[Word],
        frontend: &mut dyn Frontend,
        context: &mut LoadContext,
    ) -> Result<(), SyntaxError> {
        let here = |message| SyntaxError::new(line[0].offset, message);
        let command = Command::read(line, &self.aliases, &mut self.quota).map_err(here)?;
        // A tenth of the file has been paid for when it was opened.
        if self.open.len() > 1 && command.name != "smem" {
            let bytes: usize = line.iter().map(|word| word.raw.len() + 1).sum();
            self.quota.spend(bytes - bytes / TABLE_BYTES).map_err(here)?;
        }
        if frontend.before(&command, self, context).map_err(here)? {
            return Ok(());
        }
        let outcome = self.carry_out(&command, source, line[0].offset, frontend, context);
        // A command that fails may have changed something first.
        let told = frontend.after(&command, outcome.is_err(), self, context);
        outcome.and(told.map_err(here))
    }

    /// `start` is where the command stands in `source`.
    fn carry_out(
        &mut self,
        command: &Command,
        source: &Source,
        start: usize,
        frontend: &mut dyn Frontend,
        context: &mut LoadContext,
    ) -> Result<(), SyntaxError> {
        let here = |message| SyntaxError::new(start, message);
        let texts = command.texts();
        match (command.name, command.subcommand, &command.words[..]) {
            ("sp", _, [body]) if source.text()[..body.offset].ends_with(['{', '"']) => {
                self.define(&body.text, &|offset| source.position(body.offset + offset), None, context);
                Ok(())
            }
            ("gp", _, [body]) => self.generate(source, body, context),
            ("sp" | "gp", _, words) => Err(malformed_rule(source, start, words)),
            ("load", "file", words) => {
                // Its options only control printing.
                Arguments::read(&texts, &[('a', "all"), ('d', "disable"), ('v', "verbose")]).map_err(here)?;
                match words.iter().filter(|word| !is_option(&word.text)).collect::<Vec<_>>()[..] {
                    [name] => {
                        self.include(name, frontend, context).map_err(|message| SyntaxError::new(name.offset, message))
                    }
                    _ => Err(here("`source` takes one file; put a name with spaces in double quotes".into())),
                }
            }
            (name @ ("smem" | "epmem"), _, words) | (_, name @ "activation", words) => {
                let command = memories::Command { name, words, source, offset: start };
                self.memories.execute(&command, &mut self.configuration.settings, &self.directories, context)
            }
            (name @ ("cd" | "pushd"), _, [folder]) => {
                self.enter(name, folder, context).map_err(|message| SyntaxError::new(folder.offset, message))
            }
            (name, subcommand, _) => {
                self.configure(name, subcommand, &texts, &source.position(start), context).map_err(here)
            }
        }
    }

    /// Carries out a command whose words need no positions of their own. One that is not supported is an error.
    fn configure(
        &mut self,
        name: &str,
        subcommand: &str,
        words: &[&str],
        position: &Position,
        context: &mut LoadContext,
    ) -> Outcome {
        let settings = &mut self.configuration.settings;
        match (name, subcommand) {
            ("alias", _) => self.aliases.configure(words),
            ("chunk", _) => learning::chunk(settings, words),
            ("learn", _) => learning::learn(settings, words),
            ("rl", _) => learning::reinforcement(settings, words),
            ("soar", "init") if words.is_empty() => {
                self.training.reset();
                self.rules.forget_firings();
                self.quota.spend_on_rules(self.rules.len())
            }
            ("soar", _) => self.configuration.soar(subcommand, words),
            ("decide", _) => self.configuration.decide(subcommand, words),
            ("production", "optimize-attribute") => {
                if let Some(&attribute) = words.first() {
                    self.rules.symbol_order.intern(&attribute.into());
                }
                self.rules.give_all_shapes(settings);
                self.configuration.multi_attribute(words)
            }
            ("production", "excise") => self.excise(words, context),
            ("production", "break") => production::set_break(&mut self.rules, words),
            ("run", _) => self.run(words, position, context),
            ("svs", _) => self.spatial_system.configure(words, position),
            ("wm", "add" | "remove") => {
                Err(format!("`wm {subcommand}` is not supported; let a rule or the game do it"))
            }
            ("popd", _) if words.is_empty() => self.directories.pop(),
            ("cd" | "pushd", _) => Err(format!("`{name}` takes one path")),
            ("load", "library" | "percepts" | "rete-network") => Err(format!(
                "`load {subcommand}` is not supported; source the rules as text, which `tercel run --save` writes"
            )),
            ("save", _) => Err("knowledge cannot write a file; `tercel run --save` writes an agent's rules".into()),
            _ => Err(format!("`{name}` does not take `{}`", brief(&words.join(" ")))),
        }
    }

    /// A copy of the rules, the settings and the memories so far.
    fn program(&mut self, context: &mut LoadContext) -> Program {
        let mut program = Program::new(self.rules.to_rules());
        program.settings = self.configuration.current();
        self.memories.fill(&mut program, context);
        program
    }

    /// Carries out `run`. Where nothing can be learned, the run is put off until something depends on it.
    fn run(&mut self, words: &[&str], position: &Position, context: &mut LoadContext) -> Outcome {
        let decisions = training::decisions(words)?;
        let program = self.program(context);
        if program.learns() || program.memory_use().semantic {
            let decisions = decisions.ok_or("in a file, `run` takes a number of decisions, and no other unit")?;
            return self.train(decisions, program, context);
        }
        self.quota.spend_on_rules(self.rules.len())?;
        self.training.skip(program, decisions);
        context.note(Diagnostic::warning("`run` leaves nothing behind, since nothing is learned").at(position.clone()));
        Ok(())
    }

    fn train(&mut self, decisions: u64, program: Program, context: &mut LoadContext) -> Outcome {
        context.note_all(self.spatial_system.error(&program.rules));
        if context.report.has_errors() {
            // No run is made for a load that will fail, so the quota pays for the copy of the rules.
            return self.quota.spend_on_rules(self.rules.len());
        }
        if self.configuration.stop_phase != "apply" {
            return Err("a run stops only before the apply phase; put `soar stop-phase` after it".into());
        }
        let seed = context.seed.or(self.configuration.seed).unwrap_or(1);
        let (trained, concepts) = self.training.run(decisions, program, context.functions, seed)?;
        self.memories.keep(concepts);
        context.note_all(self.rules.take_trained(trained, &self.configuration.settings));
        Ok(())
    }

    fn excise(&mut self, words: &[&str], context: &mut LoadContext) -> Outcome {
        let arguments = Arguments::read(words, production::EXCISE)?;
        if !arguments.options.is_empty() {
            self.quota.spend_on_rules(self.rules.len())?;
        }
        if arguments.has("never-fired") {
            let program = self.program(context);
            if let Some(decisions) = self.training.take_skipped(&program)? {
                self.train(decisions, program, context)?;
            }
        }
        production::excise(&mut self.rules, &arguments)
    }

    /// Adds a rule if it is sound, and returns whether it was. `serial` is appended to the name of a generated rule.
    fn define(
        &mut self,
        text: &str,
        locate: &dyn Fn(usize) -> Position,
        serial: Option<usize>,
        context: &mut LoadContext,
    ) -> bool {
        let mut found = Vec::new();
        let mut sound = read_rule(text, locate, context.functions, &mut self.shared_terms, &mut found);
        // A generated rule has been paid for, unless its shorthands stand for more than its own length.
        let paid = if serial.is_some() { text.len() } else { 0 };
        if let Some(parsed) = &sound
            && let Err(message) = self.quota.spend(parsed.repeated.saturating_sub(paid))
        {
            found.push(Diagnostic::error(message).at(locate(0)));
            sound = None;
        }
        if let Some((parsed, serial)) = sound.as_mut().zip(serial) {
            parsed.rule.name += &format!("*{serial}");
        }
        context.note_all(found);
        let Some(parsed) = sound else { return false };
        context.note_all(self.rules.add(parsed, &self.configuration.settings));
        true
    }

    /// Carries out `gp`. It stops at the first rule that is not sound, since the others would repeat its errors.
    fn generate(&mut self, source: &Source, body: &Word, context: &mut LoadContext) -> Result<(), SyntaxError> {
        let here = |message| SyntaxError::new(body.offset, message);
        let template =
            Template::new(&body.text).map_err(|error| SyntaxError::new(body.offset + error.offset, error.message))?;
        let count = template.count();
        let limit = self.configuration.max_generated;
        if limit != 0 && count > limit {
            return Err(here(format!("this `gp` would make {count} rules, but `soar max-gp` is {limit}")));
        }
        let functions = context.functions;
        let read = |generated: &Generated, shared: &mut SharedTerms, found: &mut Vec<Diagnostic>| {
            let locate = |offset| source.position(body.offset + generated.origin(offset));
            read_rule(&generated.text, &locate, functions, shared, found)
        };
        let first = read(&template.rule(0), &mut self.shared_terms, &mut Vec::new()).map(|parsed| parsed.rule);
        let parts =
            first.map_or(0, |rule| rule.conditions.iter().flat_map(Condition::patterns).count() + rule.actions.len());
        self.quota.spend_on_generated(count, template.longest(), parts).map_err(here)?;
        let table = Table::of(&template, &mut self.shared_terms, |generated, shared| {
            let mut found = Vec::new();
            read(generated, shared, &mut found).filter(|_| found.is_empty())
        });
        if let Some(table) = table {
            self.add_table(&table, count, context);
            return Ok(());
        }
        for index in 0..count {
            let generated = template.rule(index);
            let locate = |offset| source.position(body.offset + generated.origin(offset));
            if !self.define(&generated.text, &locate, Some(index + 1), context) {
                break;
            }
        }
        Ok(())
    }

    fn add_table(&mut self, table: &Table, count: usize, context: &mut LoadContext) {
        for index in 0..count {
            let mut parsed = table.rule(index);
            parsed.rule.name = format!("{}*{}", parsed.rule.name, index + 1);
            context.note_all(self.rules.add_row(parsed, index, &self.configuration.settings));
        }
    }

    /// Carries out `cd` or `pushd`. A missing folder is entered all the same, so that its `popd` is no second error.
    fn enter(&mut self, command: &str, word: &Word, context: &LoadContext) -> Outcome {
        let folder = self.directories.resolve(word, context.store);
        self.quota.spend(folder.as_os_str().len())?;
        let outcome = if context.store.may_have_folder(&folder) {
            Ok(())
        } else {
            Err(format!("there is no folder {}", folder.display()))
        };
        if command == "pushd" {
            self.directories.push(folder);
        } else {
            self.directories.change(folder);
        }
        outcome
    }

    /// Carries out `source`. A file takes precedence over built-in rules of its name.
    fn include(&mut self, word: &Word, frontend: &mut dyn Frontend, context: &mut LoadContext) -> Outcome {
        let path = self.directories.resolve(word, context.store);
        let builtin = builtins().iter().find(|it| it.name == word.text && Notation::of(it.file) == Notation::Soar);
        let source = match builtin {
            Some(builtin) if !context.store.has_file(&path) => {
                self.quota.spend(builtin.text.len() / TABLE_BYTES)?;
                Source::new(builtin.file, builtin.text)
            }
            _ => {
                self.check_nesting(&path, context)?;
                let source = context.read(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
                self.quota.spend(source.text().len() / TABLE_BYTES + BYTES_PER_FILE)?;
                source
            }
        };
        self.execute_file(source, Origin::AnotherFile, frontend, context);
        context.set_aside(path);
        Ok(())
    }

    /// Refuses to source a file that is being sourced already, or that would be nested too deeply.
    fn check_nesting(&self, path: &Path, context: &mut LoadContext) -> Outcome {
        let identity = context.identity(path);
        if let Some(start) = self.open.iter().position(|open| *open == identity) {
            let cycle = self.open[start..].iter().chain([&identity]);
            let names: Vec<_> = cycle.map(|path| path.file_name().unwrap_or_default().display().to_string()).collect();
            return Err(format!("{} sources itself, in a cycle: {}", path.display(), names.join(" -> ")));
        }
        if self.open.len() == MAX_DEPTH {
            return Err(format!("files source one another more than {MAX_DEPTH} deep"));
        }
        Ok(())
    }
}

/// Whether the first word of a command opens a rule, or belongs inside one.
fn is_part_of_rule(word: &str) -> bool {
    matches!(word, "sp" | "gp") || word.starts_with(['(', '^', '-', '<'])
}

/// Says what is wrong with an `sp` that is not followed by exactly one pair of braces.
fn malformed_rule(source: &Source, start: usize, words: &[Word]) -> SyntaxError {
    match words {
        [body, extra, ..] if source.text()[..body.offset].ends_with('{') => {
            let name = brief(body.text.split_whitespace().next().unwrap_or_default());
            SyntaxError::new(
                extra.offset,
                format!(
                    "`{}` follows the brace that closes `{name}`; is there one brace too many?",
                    brief(&extra.text)
                ),
            )
        }
        _ => SyntaxError::new(
            words.first().map_or(start, |word| word.offset),
            "missing opening brace: a rule is written `sp {name ...}`",
        ),
    }
}
