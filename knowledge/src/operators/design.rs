//! Gathers an operator file and all that it imports into one design, with each file's tailoring applied.

use std::path::{Path, PathBuf};

use tercel_engine::Vocabulary;

use super::{
    brain::Brain,
    cards::WANTS,
    file::{File, Memory, Operator, Sighting, TELLING_FIELDS, VERSION, mentions},
    tokens::{Checked, Slip, slip},
};
use crate::{
    builtin::builtins,
    diagnostic::{Diagnostic, Report, closest},
    soar::Session,
    source::Source,
    written::{At, Files, Named, Text},
};

const MOST_FILES: usize = 256;

/// What a name stands for.
#[derive(Clone)]
pub(super) enum Definition {
    Parameter(Text),
    Fact(Text),
    /// A fact that Soar rules make.
    Provided,
    Variable(Text),
    Timer,
    Memory(Box<Memory>),
    /// A memory that several types of goal share, with its capacity.
    Queue(Text),
    /// The records of one type in the queue of this name.
    Goal(&'static str, Box<Sighting>),
}

impl Definition {
    pub(super) fn noun(&self) -> &'static str {
        match self {
            Self::Parameter(_) => "parameter",
            Self::Fact(_) | Self::Provided => "fact",
            Self::Variable(_) => "variable",
            Self::Timer => "timer",
            Self::Memory(_) | Self::Queue(_) | Self::Goal(..) => "memory",
        }
    }
}

#[derive(Default)]
pub(super) struct Design {
    pub(super) definitions: Named<Definition>,
    pub(super) shared: Named<Operator>,
    /// The shared operators that are responses or scripts, of which a character uses only some.
    pub(super) library: Vec<String>,
    /// The imported parameters that were in use before they were tailored. It is no slip to leave one idle.
    pub(super) inherited: Vec<String>,
    /// The directives and cards of the file that is being merged.
    pub(super) motivated: Vec<String>,
    /// The top operators are its sub-operators.
    pub(super) root: Operator,
    pub(super) clock: Option<Text>,
    pub(super) cutoff: Option<f64>,
    pub(super) rates: super::learning::Rates,
    pub(super) brain: Brain,
    /// The sensors and commands that the files declare.
    pub(super) vocabulary: Option<Vocabulary>,
    /// The start of the outermost file.
    pub(super) start: At,
}

impl Design {
    /// Notes the parameters that are in use so far, but for those that the next file sets itself.
    fn inherit(&mut self, own: &Named<Text>) {
        let is_used = |name: &&str| {
            self.root.mentions(name)
                || self.definitions.0.iter().any(|(_, it)| matches!(it, Definition::Fact(text) if mentions(text, name)))
        };
        let parameters = self.definitions.0.iter().filter(|(_, it)| matches!(it, Definition::Parameter(_)));
        let used: Vec<_> = parameters.map(|(name, _)| &*name.text).filter(is_used).map(String::from).collect();
        self.inherited.extend(used);
        self.inherited.retain(|name| own.names().all(|set| set != name));
    }
}

pub(super) struct Reader<'a, 'f> {
    pub(super) design: Design,
    pub(super) files: Files,
    pub(super) report: Report,
    soar: &'a mut Session<'f>,
    open: Vec<PathBuf>,
    read: Vec<PathBuf>,
}

impl<'a, 'f> Reader<'a, 'f> {
    pub(super) fn new(soar: &'a mut Session<'f>) -> Self {
        let (design, files, report, open, read) = Default::default();
        Self { design, files, report, soar, open, read }
    }

    fn note(&mut self, outcome: Checked<()>, nearby: At) {
        if let Err(Slip(at, message)) = outcome {
            self.report.add(self.files.place(Diagnostic::error(message), at.or(nearby)));
        }
    }

    /// `identity` is the same for every name of one file.
    pub(super) fn file(&mut self, source: &Source, identity: PathBuf) {
        let (file, start): (File, At) = match self.files.parse(source) {
            Ok(parsed) => parsed,
            Err(diagnostic) if self.open.is_empty() => return self.report.add(diagnostic),
            Err(diagnostic) => return self.report.add(source.discreetly(diagnostic, TELLING_FIELDS)),
        };
        self.design.start = self.design.start.or(start);
        self.open.push(identity);
        for import in &file.import.0 {
            let outcome = self.import(import, source);
            self.note(outcome, start);
        }
        self.read.extend(self.open.pop());
        // Tailoring what failed to load would only add false errors.
        if !self.report.has_errors() {
            self.merge(file, start, source.name());
        }
    }

    /// A mistake in a value is shown at the name of the parameter that it replaces.
    pub(super) fn replace_parameters(&mut self, values: &[(String, String)], source: &Source) {
        if self.report.has_errors() {
            return;
        }
        let mut known: Vec<_> = (self.design.definitions.0.iter_mut())
            .filter_map(|(name, it)| if let Definition::Parameter(text) = it { Some((&*name, text)) } else { None })
            .collect();
        for (name, value) in values {
            if let Some((own, text)) = known.iter_mut().find(|(own, _)| own.text == *name) {
                **text = Text::new(value, own.at);
            } else {
                let hint = closest(name, known.iter().map(|(own, _)| &*own.text));
                self.report.add(Diagnostic::error(format!("{} has no parameter `{name}`{hint}", source.name())));
            }
        }
    }

    fn import(&mut self, name: &Text, from: &Source) -> Checked<()> {
        let path = Path::new(from.name()).with_file_name(name.replace('\\', "/"));
        let (source, identity) = match builtins().iter().find(|builtin| builtin.name == &**name) {
            Some(builtin) => (Source::new(builtin.file, builtin.text), PathBuf::from(builtin.name)),
            None => {
                let hint = closest(name, builtins().iter().map(|builtin| builtin.name));
                let fault = |error| Slip(name.at, format!("cannot read {}: {error}{hint}", path.display()));
                let identity = self.soar.store.identity(&path);
                self.soar.files.push(identity.clone());
                (self.soar.store.read(&path).map_err(fault)?, identity)
            }
        };
        if self.open.contains(&identity) {
            return slip(name.at, format!("{} imports itself, directly or through others", source.name()));
        } else if self.files.count() >= MOST_FILES {
            return slip(name.at, format!("one load reads at most {MOST_FILES} operator files"));
        } else if self.read.contains(&identity) {
            return Ok(());
        }
        if super::is_operator_file(source.name()) {
            self.file(&source, identity);
        } else {
            self.soar.source(source);
            self.read.push(identity);
        }
        Ok(())
    }

    fn merge(&mut self, file: File, start: At, name: &str) {
        if file.version > VERSION {
            let message = format!("this file is of version {}, but the newest known here is {VERSION}", file.version);
            return self.note(slip(start, message), start);
        } else if file.cutoff.is_some_and(|cutoff| !(0.0..=1.0).contains(&cutoff)) {
            return self.note(slip(start, "`cutoff` is a number from 0 to 1"), start);
        }
        let design = &mut self.design;
        design.clock = file.clock.or(design.clock.take());
        design.cutoff = file.cutoff.or(design.cutoff);
        if file.sensors.is_some() || file.commands.is_some() {
            let vocabulary = design.vocabulary.get_or_insert_with(|| Vocabulary::new(name));
            vocabulary.sensors.extend(file.sensors.unwrap_or_default());
            vocabulary.commands.extend(file.commands.unwrap_or_default());
        }

        design.inherit(&file.parameters);
        let mut outcomes: Vec<_> = file.remove.0.iter().map(|path| design.remove(path)).collect();
        let top = design.root.operators.as_ref();
        design
            .brain
            .weights
            .0
            .retain(|(name, _)| file.remove.0.is_empty() || top.is_some_and(|it| it.index(name).is_some()));
        outcomes.push(design.brain.overlay(file.brain));
        let mut own = Named::default();
        own.0.extend(file.parameters.0.into_iter().map(|(name, text)| (name, Definition::Parameter(text))));
        own.0.extend(file.facts.0.into_iter().map(|(name, text)| (name, Definition::Fact(text))));
        own.0.extend(file.provided.0.into_iter().map(|name| (name, Definition::Provided)));
        own.0.extend(file.variables.0.into_iter().map(|(name, text)| (name, Definition::Variable(text))));
        own.0.extend(file.timers.0.into_iter().map(|name| (name, Definition::Timer)));
        own.0.extend(file.memories.0.into_iter().map(|(name, memory)| (name, Definition::Memory(Box::new(memory)))));
        own.0.extend(file.personality.definitions());
        for (name, queue) in [("known-goals", file.known_goals), ("acquired-goals", file.acquired_goals)] {
            own.0.extend(queue.into_iter().flat_map(|queue| queue.definitions(name, design)));
        }
        own.0.extend(file.moods.0.into_iter().map(|(name, text)| (name, Definition::Fact(text))));
        if !file.decks.0.is_empty() || file.most_wants.is_some() {
            own.0.extend(design.queue(WANTS, file.most_wants));
        }
        design.motivated.clear();
        outcomes.extend(
            file.decks.0.into_iter().map(|(name, deck)| design.deal(name, deck).map(|dealt| own.0.extend(dealt))),
        );
        for (directives, are_orders) in [(file.directives, false), (file.commander_directives, true)] {
            outcomes.extend(directives.into_iter().map(|directive| design.direct(directive, are_orders)));
        }
        let mut shared = Named([file.responses.0, file.scripts.0].concat());
        design.library.extend(shared.names().map(String::from));
        shared.0.extend(file.shared.0);
        outcomes.extend([redefine(&mut design.definitions, own), redefine(&mut design.shared, shared)]);

        let mut top = Operator { operators: file.operators, priority: file.priority, ..Operator::default() };
        for (group, members) in top.groups() {
            let existing = design.root.groups().next();
            match existing {
                Some((same, known)) if same == group => known.0.append(&mut members.0),
                Some(_) => outcomes.push(slip(start, "the top operators go under `operators` or `priority`, not both")),
                None if group == super::file::Group::Priority => design.root.priority = Some(std::mem::take(members)),
                None => design.root.operators = Some(std::mem::take(members)),
            }
        }
        design.root.prefer.get_or_insert_default().0.extend(file.prefer.0);
        design.root.learn = file.learn.or(design.root.learn.take());
        design.rates = file.learning.unwrap_or(design.rates);
        if !design.rates.are_sound() {
            outcomes.push(slip(
                start,
                "in `learning`, `rate`, `discount` and `trace` are from 0 to 1, and `temperature` is above 0",
            ));
        }
        outcomes.extend(file.add.0.into_iter().map(|(path, operator)| design.add(&path, operator)));
        outcomes.extend(file.change.0.into_iter().map(|(path, operator)| design.change(&path, operator)));
        outcomes.into_iter().for_each(|outcome| self.note(outcome, start));
    }
}

/// A file may replace what it imports, but not itself.
fn redefine<T>(known: &mut Named<T>, own: Named<T>) -> Checked<()> {
    distinct(&own)?;
    for (name, definition) in own.0 {
        known.0.retain(|(old, _)| old.text != name.text);
        known.0.push((name, definition));
    }
    Ok(())
}

pub(crate) fn distinct<T>(named: &Named<T>) -> Checked<()> {
    named.repeated().map_or(Ok(()), |name| slip(name.at, format!("`{}` is defined twice", name.text)))
}

fn find(members: &Named<Operator>, name: &str, at: At) -> Checked<usize> {
    let fault = || Slip(at, format!("there is no operator `{name}` here{}", closest(name, members.names())));
    members.index(name).ok_or_else(fault)
}

impl Design {
    /// The group that holds the last operator of a path, and that operator's name.
    fn group<'p>(&mut self, path: &'p Text) -> Checked<(&mut Named<Operator>, &'p str)> {
        let mut steps: Vec<_> = path.split('/').collect();
        let (first, shared) = (steps[0], self.shared.clone());
        let last = steps.pop().unwrap_or_default();
        let is_top = self.root.groups().any(|(_, members)| members.index(first).is_some());
        let mut members =
            if !is_top && shared.index(first).is_some() { &mut self.shared } else { members_of(&mut self.root) };
        for step in steps {
            let index = find(members, step, path.at)?;
            let operator = &mut members.0[index].1;
            // Tailoring one use of a shared operator leaves the others alone.
            for _ in 0..shared.0.len() {
                let Some(mut model) = operator.like.as_ref().and_then(|like| shared.get(like)).cloned() else { break };
                operator.like = None;
                model.overlay(std::mem::take(operator));
                *operator = model;
            }
            members = members_of(operator);
        }
        Ok((members, last))
    }

    fn add(&mut self, path: &Text, mut operator: Operator) -> Checked<()> {
        let (members, name) = self.group(path)?;
        let place = operator.before.take().map(|other| find(members, &other, other.at)).transpose()?;
        members.0.insert(place.unwrap_or(members.0.len()), (Text { text: name.into(), at: path.at }, operator));
        Ok(())
    }

    fn change(&mut self, path: &Text, mut change: Operator) -> Checked<()> {
        let (members, name) = self.group(path)?;
        let (index, before) = (find(members, name, path.at)?, change.before.take());
        members.0[index].1.overlay(change);
        if let Some(other) = before {
            let entry = members.0.remove(index);
            members.0.insert(find(members, &other, other.at)?, entry);
        }
        Ok(())
    }

    fn remove(&mut self, path: &Text) -> Checked<()> {
        if self.discard(path) {
            return Ok(());
        }
        let defined = self.definitions.index(path);
        let (members, name) = self.group(path)?;
        match (find(members, name, path.at), defined) {
            (Ok(index), _) => drop(members.0.remove(index)),
            (_, Some(index)) => drop(self.definitions.0.remove(index)),
            (Err(fault), None) => return Err(fault),
        }
        Ok(())
    }
}

fn members_of(operator: &mut Operator) -> &mut Named<Operator> {
    match operator {
        Operator { priority: Some(members), .. } | Operator { script: Some(members), .. } => members,
        Operator { operators, .. } => operators.get_or_insert_default(),
    }
}
