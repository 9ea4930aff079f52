//! Carries out a file's commands, and those of the files that it sources, gathering rules and settings.

use std::{
    path::{Path, PathBuf},
    rc::Rc,
};

use foldhash::HashMap;
use tercel_engine::{
    HostFunctions, Vocabulary, check_rule,
    program::{Position, Program},
};

use super::{
    Fault,
    aliases::Aliases,
    allowance::Allowance,
    commands::Command,
    generate::Template,
    learning,
    missing::{Module, Modules},
    options::{Arguments, is_option},
    parser::{Parsed, parse},
    production,
    rulebook::Rulebook,
    scoping,
    script::{Script, Word, is_soar_text},
    settings::{Configuration, Outcome},
    training::{self, Training},
};
use crate::{
    builtin::builtins,
    diagnostic::{Diagnostic, Report, Severity, brief},
    operators::is_operator_file,
    paths,
    source::{NOT_TEXT, Source},
    store::Store,
};

/// How deep files may source one another.
const MAX_DEPTH: usize = 64;
/// What opening a file counts for, so that many empty ones add up too.
const BYTES_PER_FILE: usize = 2048;

pub(crate) struct Session<'a> {
    functions: &'a HostFunctions,
    pub(crate) store: &'a Store,
    rules: Rulebook,
    configuration: Configuration,
    modules: Modules,
    training: Training,
    /// The seed for `run`, if the host has chosen one.
    pub(crate) seed: Option<u64>,
    aliases: Aliases,
    /// The folder that paths are relative to. It is never the process's own.
    folder: PathBuf,
    pushed: Vec<PathBuf>,
    /// The files being sourced, outermost first.
    open: Vec<PathBuf>,
    sources: HashMap<String, Rc<Source>>,
    /// Every file that has been read.
    pub(crate) files: Vec<PathBuf>,
    allowance: Allowance,
    report: Report,
}

impl<'a> Session<'a> {
    pub(crate) fn new(functions: &'a HostFunctions, store: &'a Store) -> Self {
        let (rules, configuration, modules, aliases) = Default::default();
        let (folder, pushed, open, sources, report) = Default::default();
        Self {
            functions,
            store,
            rules,
            configuration,
            modules,
            training: Training::default(),
            seed: None,
            aliases,
            folder,
            pushed,
            open,
            sources,
            files: Vec::new(),
            allowance: Allowance::default(),
            report,
        }
    }

    /// The program, the seed that it asks for, and what was wrong with it.
    pub(crate) fn finish(mut self, game: Option<&Vocabulary>) -> (Program, Option<u64>, Report) {
        let mut program = Program::new(std::mem::take(&mut self.rules).into_rules());
        let refusals: Vec<_> = self.modules.refusals(&program.rules).collect();
        self.note_all(refusals);
        if let Some(game) = game {
            self.note_all(paths::check(&program.rules, game));
        }
        let seed = self.configuration.seed;
        program.settings = self.configuration.current();
        (program, seed, self.report)
    }

    fn note(&mut self, diagnostic: Diagnostic) {
        if !self.report.wants(&diagnostic) {
            return;
        }
        let source = diagnostic.position.as_ref().and_then(|position| self.sources.get(&*position.file));
        self.report.add(source.into_iter().fold(diagnostic, |diagnostic, source| diagnostic.quoting(source)));
    }

    fn note_all(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        diagnostics.into_iter().for_each(|diagnostic| self.note(diagnostic));
    }

    fn has_given_up(&self) -> bool {
        self.report.is_full() || self.allowance.is_spent()
    }

    /// Carries out the commands of the file that a load starts from.
    pub(crate) fn start(&mut self, source: Source) {
        self.carry_out(source, true);
    }

    /// Carries out the commands of a file that another names. That can be any file on the disk, so it is quoted only
    /// if it is Soar text.
    pub(crate) fn source(&mut self, source: Source) {
        self.carry_out(source, false);
    }

    /// Paths are relative to the file's own folder.
    fn carry_out(&mut self, source: Source, mut may_quote: bool) {
        tracing::debug!(file = source.name(), "sourcing");
        let source = Rc::new(source);
        let path = Path::new(source.name());
        self.sources.insert(source.name().to_owned(), source.clone());
        self.open.push(self.store.identity(path));
        let outer = std::mem::replace(&mut self.folder, path.parent().unwrap_or(Path::new("")).to_owned());
        let mut script = Script::new(source.text());
        let mut words = Vec::new();
        while !self.has_given_up() {
            let done = script.command(&mut words);
            if matches!(done, Ok(false)) {
                break;
            }
            let is_unreadable = done.is_err();
            let undecoded = words.iter().filter(|_| source.has_undecoded()).find_map(|word| word.undecoded(&source));
            let outcome = match undecoded {
                Some(offset) => Err(Fault::new(offset, NOT_TEXT)),
                None => done.and_then(|_| self.command(&source, &words)),
            };
            if let Err(fault) = outcome {
                let position = source.position(fault.offset);
                may_quote = may_quote || is_soar_text(source.text());
                if !may_quote {
                    let message = if undecoded.is_some() { NOT_TEXT } else { "this file is not Soar text" };
                    self.report.add(Diagnostic::error(message).at(position));
                    break;
                }
                self.note(Diagnostic::error(fault.message).at(position));
                if undecoded.is_some() {
                    break;
                }
                let name = words.first().map(|word| &*word.text);
                if is_unreadable
                    || name.is_some_and(|name| matches!(name, "sp" | "gp") || name.starts_with(['(', '^', '-', '<']))
                {
                    script.skip_to_rule();
                }
            }
        }
        self.folder = outer;
        self.open.pop();
    }

    fn command(&mut self, source: &Source, line: &[Word]) -> Result<(), Fault> {
        let here = |message| Fault::new(line[0].offset, message);
        let command = Command::read(line, &self.aliases, &mut self.allowance).map_err(here)?;
        let texts: Vec<&str> = command.words.iter().map(|word| &*word.text).collect();
        match (command.name, command.subcommand, &command.words[..]) {
            _ if command.only_displays() => {}
            ("sp", _, [body]) if source.text()[..body.offset].ends_with(['{', '"']) => {
                self.define(&body.text, &|offset| source.position(body.offset + offset), None);
            }
            ("gp", _, [body]) => self.generate(source, body)?,
            ("sp" | "gp", _, words) => return Err(malformed_rule(source, line[0].offset, words)),
            ("load", "file", words) => {
                // Its options only control printing.
                Arguments::read(&texts, &[('a', "all"), ('d', "disable"), ('v', "verbose")]).map_err(here)?;
                match words.iter().filter(|word| !is_option(&word.text)).collect::<Vec<_>>()[..] {
                    [name] => self.include(name).map_err(|message| Fault::new(name.offset, message))?,
                    _ => return Err(here("`source` takes one file; put a name with spaces in double quotes".into())),
                }
            }
            (name @ ("cd" | "pushd"), _, [folder]) => {
                self.enter(folder, name == "pushd").map_err(|message| Fault::new(folder.offset, message))?;
            }
            (name, subcommand, _) => {
                self.configure(name, subcommand, &texts, &source.position(line[0].offset)).map_err(here)?;
            }
        }
        Ok(())
    }

    /// What is not carried out is refused.
    fn configure(&mut self, name: &str, subcommand: &str, words: &[&str], position: &Position) -> Outcome {
        let settings = &mut self.configuration.settings;
        match (name, subcommand) {
            ("alias", _) => self.aliases.configure(words),
            ("chunk", _) => learning::chunk(settings, words),
            ("learn", _) => learning::learn(settings, words),
            ("rl", _) => learning::reinforcement(settings, words),
            ("soar", "init") if words.is_empty() => {
                self.training.start_afresh();
                self.rules.forget_firings();
                self.allowance.spend_on_rules(self.rules.len())
            }
            ("soar", _) => self.configuration.soar(subcommand, words),
            ("decide", _) => self.configuration.decide(subcommand, words),
            ("production", "optimize-attribute") => {
                words.iter().take(1).for_each(|&attribute| self.rules.seniority.meet_constant(&attribute.into()));
                self.configuration.multi_attribute(words)
            }
            ("production", "excise") => self.excise(words),
            ("production", "break") => production::set_break(&mut self.rules, words),
            ("run", _) => self.run(words, position),
            ("smem", _) => self.modules.configure(Module::Semantic, words, position),
            ("epmem", _) => self.modules.configure(Module::Episodic, words, position),
            ("svs", _) => self.modules.configure(Module::Spatial, words, position),
            ("wm", "activation") => self.modules.configure(Module::Activation, words, position),
            ("wm", "add" | "remove") => {
                Err(format!("`wm {subcommand}` is not supported; let a rule or the game do it"))
            }
            ("popd", _) if words.is_empty() => {
                self.pushed.pop().map(|folder| self.folder = folder).ok_or("`popd` has no `pushd` before it".into())
            }
            ("cd" | "pushd", _) => Err(format!("`{name}` takes one path")),
            ("load", "library" | "percepts" | "rete-network") => Err(format!(
                "`load {subcommand}` is not supported; source the rules as text, which `tercel run --save` writes"
            )),
            ("save", _) => Err("knowledge cannot write a file; `tercel run --save` writes an agent's rules".into()),
            _ => Err(format!("`{name}` does not take `{}`", brief(&words.join(" ")))),
        }
    }

    fn program(&self) -> Program {
        let mut program = Program::new(self.rules.to_rules());
        program.settings = self.configuration.current();
        program
    }

    fn run(&mut self, words: &[&str], position: &Position) -> Outcome {
        let (decisions, program) = (training::decisions(words)?, self.program());
        if program.learns() {
            return self
                .train(decisions.ok_or("in a file, `run` takes a number of decisions, and no other unit")?, program);
        }
        self.allowance.spend_on_rules(self.rules.len())?;
        self.training.skip(program, decisions);
        self.note(Diagnostic::warning("`run` leaves nothing behind, since nothing is learned").at(position.clone()));
        Ok(())
    }

    fn train(&mut self, decisions: u64, program: Program) -> Outcome {
        let refusals: Vec<_> = self.modules.refusals(&program.rules).collect();
        self.note_all(refusals);
        if self.report.has_errors() {
            // Only a run that is made is charged to the training.
            return self.allowance.spend_on_rules(self.rules.len());
        } else if self.configuration.stop_phase != "apply" {
            return Err("a run stops only before the apply phase; put `soar stop-phase` after it".into());
        }
        let seed = self.seed.or(self.configuration.seed).unwrap_or(1);
        let trained = self.training.run(decisions, program, self.functions, seed)?;
        let warnings = self.rules.take_trained(trained, &self.configuration.settings);
        self.note_all(warnings);
        Ok(())
    }

    fn excise(&mut self, words: &[&str]) -> Outcome {
        let arguments = Arguments::read(words, production::EXCISE)?;
        if !arguments.options.is_empty() {
            self.allowance.spend_on_rules(self.rules.len())?;
        }
        if arguments.has("never-fired") {
            let program = self.program();
            if let Some(decisions) = self.training.take_skipped(&program)? {
                self.train(decisions, program)?;
            }
        }
        production::excise(&mut self.rules, &arguments)
    }

    /// Returns whether the rule was sound. `serial` is appended to the name of a generated rule.
    fn define(&mut self, text: &str, locate: &dyn Fn(usize) -> Position, serial: Option<usize>) -> bool {
        let mut found = Vec::new();
        let mut parsed = parse(text, locate, self.functions, &mut found);
        let is_sound = |found: &[Diagnostic]| found.iter().all(|diagnostic| diagnostic.severity == Severity::Warning);
        if let Some(Parsed { rule, repeated, .. }) = &mut parsed {
            found.extend(self.allowance.spend(*repeated).err().map(|message| Diagnostic::error(message).at(locate(0))));
            scoping::settle(rule, &mut found);
            if is_sound(&found) {
                found.extend(check_rule(rule, self.functions).into_iter().map(Diagnostic::from));
            }
            rule.name.extend(serial.map(|serial| format!("*{serial}")));
        }
        let sound = parsed.filter(|_| is_sound(&found));
        self.note_all(found);
        let Some(parsed) = sound else { return false };
        let warnings = self.rules.add(parsed, &self.configuration.settings);
        self.note_all(warnings);
        true
    }

    fn generate(&mut self, source: &Source, body: &Word) -> Result<(), Fault> {
        let template =
            Template::new(&body.text).map_err(|fault| Fault::new(body.offset + fault.offset, fault.message))?;
        let (count, most) = (template.count(), self.configuration.max_generated);
        if most != 0 && count > most {
            return Err(Fault::new(
                body.offset,
                format!("this `gp` would make {count} rules, but `soar max-gp` is {most}"),
            ));
        }
        self.allowance
            .spend(count.saturating_mul(body.text.len()))
            .map_err(|message| Fault::new(body.offset, message))?;
        for index in 0..count {
            let generated = template.rule(index);
            if !self.define(
                &generated.text,
                &|offset| source.position(body.offset + generated.origin(offset)),
                Some(index + 1),
            ) {
                break;
            }
        }
        Ok(())
    }

    /// A path as Soar reads it or, if nothing is there, with its backslashes taken as Windows separators.
    fn resolve(&self, word: &Word) -> PathBuf {
        let paths = [&word.text, &word.raw].map(|path| self.folder.join(path.replace('\\', "/")));
        paths.iter().find(|path| self.store.has(path)).unwrap_or(&paths[1]).clone()
    }

    fn enter(&mut self, word: &Word, remember: bool) -> Result<(), String> {
        let folder = self.resolve(word);
        self.allowance.spend(folder.as_os_str().len())?;
        let outcome = if self.store.may_have_folder(&folder) {
            Ok(())
        } else {
            Err(format!("there is no folder {}", folder.display()))
        };
        let outer = std::mem::replace(&mut self.folder, folder);
        self.pushed.extend(remember.then_some(outer));
        outcome
    }

    fn include(&mut self, word: &Word) -> Result<(), String> {
        let path = self.resolve(word);
        let builtin = builtins().iter().find(|it| it.name == word.text && !is_operator_file(it.file));
        match builtin.filter(|_| !self.store.has_file(&path)) {
            Some(builtin) => {
                self.allowance.spend(builtin.text.len())?;
                self.source(Source::new(builtin.file, builtin.text));
                Ok(())
            }
            None => self.include_path(path),
        }
    }

    fn include_path(&mut self, path: PathBuf) -> Result<(), String> {
        let own = self.store.identity(&path);
        if let Some(start) = self.open.iter().position(|open| *open == own) {
            let names = self.open[start..]
                .iter()
                .chain([&own])
                .map(|path| path.file_name().unwrap_or_default().display().to_string());
            return Err(format!(
                "{} sources itself, in a cycle: {}",
                path.display(),
                names.collect::<Vec<_>>().join(" -> ")
            ));
        } else if self.open.len() == MAX_DEPTH {
            return Err(format!("files source one another more than {MAX_DEPTH} deep"));
        }
        let source = self.store.read(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        self.files.push(own);
        self.allowance.spend(source.text().len() + BYTES_PER_FILE)?;
        self.source(source);
        Ok(())
    }
}

/// Says what is wrong with an `sp` that is not followed by exactly one pair of braces.
fn malformed_rule(source: &Source, start: usize, words: &[Word]) -> Fault {
    match words {
        [body, extra, ..] if source.text()[..body.offset].ends_with('{') => {
            let name = brief(body.text.split_whitespace().next().unwrap_or_default());
            Fault::new(
                extra.offset,
                format!(
                    "`{}` follows the brace that closes `{name}`; is there one brace too many?",
                    brief(&extra.text)
                ),
            )
        }
        _ => Fault::new(
            words.first().map_or(start, |word| word.offset),
            "missing opening brace: a rule is written `sp {name ...}`",
        ),
    }
}
