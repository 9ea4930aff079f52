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
    commands::{complete, expand},
    generate::Template,
    learning,
    missing::{Module, Modules},
    parser::{Parsed, parse},
    rulebook::Rulebook,
    scoping,
    script::{Script, Word},
    settings::Configuration,
    training::Training,
};
use crate::{
    builtin::builtins,
    diagnostic::{Diagnostic, Report, Severity, brief},
    operators::is_operator_file,
    paths,
    source::Source,
    store::Store,
};

/// How deep files may source one another.
const MAX_DEPTH: usize = 64;
/// How much one load may read, counting a file each time that it is sourced, and all that `gp`, aliases and shorthands
/// stand for.
const MAX_BYTES: usize = 64 << 20;
/// What opening a file counts for, so that many empty ones add up too.
const BYTES_PER_FILE: usize = 2048;
/// What a command that goes through all the rules counts for each.
const BYTES_PER_RULE: usize = 64;

pub(crate) struct Session<'a> {
    functions: &'a HostFunctions,
    pub(crate) store: &'a Store,
    rules: Rulebook,
    configuration: Configuration,
    modules: Modules,
    training: Training,
    /// The seed for `run`, if the host has chosen one.
    pub(crate) seed: Option<u64>,
    aliases: HashMap<String, Vec<String>>,
    /// The folder that paths are relative to. It is never the process's own.
    folder: PathBuf,
    pushed: Vec<PathBuf>,
    /// The files being sourced, outermost first.
    open: Vec<PathBuf>,
    sources: HashMap<String, Rc<Source>>,
    /// Every file that has been read.
    pub(crate) files: Vec<PathBuf>,
    bytes: usize,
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
            bytes: 0,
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
        self.report.is_full() || self.bytes > MAX_BYTES
    }

    /// Carries out a file's commands, in the file's own folder.
    pub(crate) fn source(&mut self, source: Source) {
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
            if let Err(fault) = done.and_then(|_| self.command(&source, &words)) {
                self.note(Diagnostic::error(fault.message).at(source.position(fault.offset)));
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

    fn command(&mut self, source: &Source, words: &[Word]) -> Result<(), Fault> {
        let (first, last) = (&words[0], &words[words.len() - 1]);
        let here = |message| Fault::new(first.offset, message);
        let alias = self.aliases.get(&*first.text).cloned().unwrap_or_else(|| vec![first.text.to_string()]);
        self.spend(alias[1..].iter().map(|word| word.len() + 1).sum()).map_err(here)?;
        let expanded = expand(&alias[0]).map_err(here)?.split(' ').chain(alias[1..].iter().map(String::as_str));
        let all: Vec<&str> = expanded.chain(words[1..].iter().map(|word| &*word.text)).collect();
        let position = source.position(first.offset);
        match all[..] {
            ["sp", _] if source.text()[..last.offset].ends_with(['{', '"']) => {
                self.define(&last.text, &|offset| source.position(last.offset + offset), None);
            }
            ["gp", _] => self.generate(source, last)?,
            ["sp" | "gp", ..] => return Err(malformed_rule(source, words)),
            ["load", kind, ref rest @ ..] if "file".starts_with(kind) && !rest.is_empty() => {
                let names: Vec<_> =
                    words[1..].iter().filter(|word| !word.text.starts_with('-') && word.text != kind).collect();
                match names[..] {
                    [name] => self.include(name).map_err(|message| Fault::new(name.offset, message))?,
                    [] => self.include_path(self.folder.join(rest[rest.len() - 1])).map_err(here)?,
                    _ => return Err(here("`source` takes one file; put a name with spaces in double quotes".into())),
                }
            }
            [name @ ("cd" | "pushd"), _] => {
                self.enter(last, name == "pushd").map_err(|message| Fault::new(last.offset, message))?
            }
            _ => self.configure(&all, &position).map_err(here)?,
        }
        Ok(())
    }

    fn configure(&mut self, words: &[&str], position: &Position) -> Result<(), String> {
        let module = |name| match name {
            "smem" => Module::Semantic,
            "epmem" => Module::Episodic,
            _ => Module::Spatial,
        };
        match *words {
            ["soar", name] if "init".starts_with(name) => {
                self.training.start_afresh();
                Ok(())
            }
            ["soar", ref rest @ ..] => self.configuration.soar(rest),
            ["chunk" | "learn", ref rest @ ..] => learning::chunk(&mut self.configuration.settings, rest),
            ["rl", ref rest @ ..] => learning::reinforcement(&mut self.configuration.settings, rest),
            ["decide", ref rest @ ..] => self.configuration.decide(rest),
            ["production", name, ref rest @ ..] => self.production(name, rest),
            [name @ ("smem" | "epmem" | "svs"), ref rest @ ..] => self.modules.configure(module(name), rest, position),
            ["wm", "activation", ref rest @ ..] => self.modules.configure(Module::Activation, rest, position),
            ["wm", name @ ("add" | "remove"), ..] => {
                Err(format!("`wm {name}` is not supported; let a rule or the game do it"))
            }
            ["load", "file"] | ["cd" | "pushd", ..] => Err(format!("`{}` takes one path", words.join(" "))),
            ["load", kind, ..] => Err(format!("`load {}` is not supported; source the rules as text", brief(kind))),
            ["popd", ..] => {
                self.pushed.pop().map(|folder| self.folder = folder).ok_or("`popd` has no `pushd` before it".into())
            }
            ["alias", "-r" | "--remove", name] => {
                self.aliases.remove(name);
                Ok(())
            }
            ["alias", name, ref meaning @ ..] if !meaning.is_empty() => {
                self.aliases.insert(name.to_owned(), meaning.iter().map(|word| (*word).to_owned()).collect());
                Ok(())
            }
            ["run", ref rest @ ..] => self.train(rest, position),
            ["save", ..] => {
                self.note(Diagnostic::warning("`save` is ignored while loading").at(position.clone()));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn train(&mut self, words: &[&str], position: &Position) -> Result<(), String> {
        let mut program = Program::new(self.rules.to_rules());
        program.settings = self.configuration.current();
        if !program.learns() || self.report.has_errors() {
            // Only a run that is made is charged to the training.
            self.spend(BYTES_PER_RULE * self.rules.len())?;
        }
        if !program.learns() {
            self.note(
                Diagnostic::warning("`run` is ignored while loading, since nothing would be learned")
                    .at(position.clone()),
            );
        } else if !self.report.has_errors() {
            let seed = self.seed.or(self.configuration.seed).unwrap_or(1);
            let trained = self.training.run(words, program, self.functions, seed)?;
            let warnings = self.rules.take_trained(trained);
            self.note_all(warnings);
        }
        Ok(())
    }

    fn production(&mut self, name: &str, words: &[&str]) -> Result<(), String> {
        const NAMES: &[&str] = &[
            "?",
            "break",
            "excise",
            "find",
            "firing-counts",
            "matches",
            "memory-usage",
            "optimize-attribute",
            "watch",
        ];
        match (complete(name, NAMES.iter().copied(), "`production` command")?, words) {
            ("optimize-attribute", _) => self.configuration.multi_attribute(words),
            ("excise", _) => words.iter().try_for_each(|word| self.excise(word)),
            ("break", [.., name]) if !name.starts_with('-') => {
                self.rules.set_interrupt(name, !matches!(words[0], "--clear" | "-c"))
            }
            _ => Ok(()),
        }
    }

    fn excise(&mut self, word: &str) -> Result<(), String> {
        let goes: fn(&Parsed) -> bool = match word {
            "--all" | "-a" | "--never-fired" | "-n" => |_| true,
            "--chunks" | "-c" => |parsed| parsed.rule.learned,
            "--default" | "-d" => |parsed| parsed.is_default,
            "--task" | "-t" => |parsed| !parsed.is_default,
            "--user" | "-u" => |parsed| !parsed.is_default && !parsed.rule.learned,
            "--rl" | "-r" => |parsed| parsed.rule.value().is_some(),
            "--templates" | "-T" => |parsed| parsed.rule.template,
            name => return self.rules.remove_named(name),
        };
        self.spend(BYTES_PER_RULE * self.rules.len())?;
        self.rules.remove_where(goes);
        Ok(())
    }

    /// Returns whether the rule was sound. `serial` is appended to the name of a generated rule.
    fn define(&mut self, text: &str, locate: &dyn Fn(usize) -> Position, serial: Option<usize>) -> bool {
        let mut found = Vec::new();
        let mut parsed = parse(text, locate, self.functions, &mut found);
        let is_sound = |found: &[Diagnostic]| found.iter().all(|diagnostic| diagnostic.severity == Severity::Warning);
        if let Some(Parsed { rule, repeated, .. }) = &mut parsed {
            found.extend(self.spend(*repeated).err().map(|message| Diagnostic::error(message).at(locate(0))));
            scoping::settle(rule, &mut found);
            if is_sound(&found) {
                found.extend(check_rule(rule, self.functions).into_iter().map(Diagnostic::from));
            }
            rule.name.extend(serial.map(|serial| format!("*{serial}")));
        }
        let sound = parsed.filter(|_| is_sound(&found));
        self.note_all(found);
        let Some(parsed) = sound else { return false };
        let warnings = self.rules.add(parsed);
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
        self.spend(count.saturating_mul(body.text.len())).map_err(|message| Fault::new(body.offset, message))?;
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

    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BYTES {
            return Err(format!(
                "the program, with all that it sources and generates, passes the limit of {} MiB",
                MAX_BYTES >> 20
            ));
        }
        Ok(())
    }

    /// A path as Soar reads it or, if nothing is there, with its backslashes taken as Windows separators.
    fn resolve(&self, word: &Word) -> PathBuf {
        let paths = [&*word.text, word.raw].map(|path| self.folder.join(path.replace('\\', "/")));
        paths.iter().find(|path| self.store.has(path)).unwrap_or(&paths[1]).clone()
    }

    fn enter(&mut self, word: &Word, remember: bool) -> Result<(), String> {
        let folder = self.resolve(word);
        self.spend(folder.as_os_str().len())?;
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
                self.spend(builtin.text.len())?;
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
        self.spend(source.text().len() + BYTES_PER_FILE)?;
        self.source(source);
        Ok(())
    }
}

/// Says what is wrong with an `sp` that is not followed by exactly one pair of braces.
fn malformed_rule(source: &Source, words: &[Word]) -> Fault {
    match words {
        [_, body, extra, ..] if source.text()[..body.offset].ends_with('{') => {
            let name = brief(body.text.split_whitespace().next().unwrap_or_default());
            Fault::new(
                extra.offset,
                format!(
                    "`{}` follows the brace that closes `{name}`; is there one brace too many?",
                    brief(&extra.text)
                ),
            )
        }
        _ => {
            Fault::new(words[words.len().min(2) - 1].offset, "missing opening brace: a rule is written `sp {name ...}`")
        }
    }
}
