//! Gathers an operator file and all that it imports into one design, with each file's tailoring applied.

use std::path::{Path, PathBuf};

use tercel_engine::{
    Vocabulary,
    program::operators::{Group, Planning},
};
use tercel_text::{Diagnostic, Location, Named, Place, Source, Text, characters::NOT_TEXT, closest};

use super::{
    brain::Brain,
    cards::WANTS,
    file::{File, Memory, Meter, Operator, Sighting, TELLING_FIELDS, VERSION, mentions},
    learning::{Rates, Value},
    tokens::{Checked, CompileError, error_at},
};
use crate::{
    builtin::builtins,
    context::{LoadContext, Notation},
    operators::saving::Origin,
    soar::Interpreter,
    vocabulary_file,
};

const MOST_FILES: usize = 256;

/// What a name stands for.
#[derive(Clone)]
pub(in crate::operators) enum Definition {
    Parameter(Text),
    Fact(Text),
    /// A fact that Soar rules make.
    Provided,
    Variable(Text),
    Trait(Text),
    Team(Text),
    Meter(Box<Meter>),
    /// With its places.
    Pool(Text),
    Timer,
    Memory(Box<Memory>),
    /// A memory that several types of goal share, with its capacity.
    Queue(Text),
    /// The records of one type in the queue of this name.
    Goal(&'static str, Box<Sighting>),
}

impl Definition {
    pub(in crate::operators) fn noun(&self) -> &'static str {
        match self {
            Self::Parameter(_) => "parameter",
            Self::Fact(_) | Self::Provided => "fact",
            Self::Variable(_) | Self::Team(_) | Self::Meter(_) => "variable",
            Self::Trait(_) => "trait",
            Self::Pool(_) => "pool",
            Self::Timer => "timer",
            Self::Memory(_) | Self::Queue(_) | Self::Goal(..) => "memory",
        }
    }
}

#[derive(Default)]
pub(in crate::operators) struct Design {
    pub(in crate::operators) definitions: Named<Definition>,
    pub(in crate::operators) shared: Named<Operator>,
    /// The shared operators that are responses or scripts, of which a character uses only some.
    pub(in crate::operators) library: Vec<String>,
    /// The imported parameters that were in use before they were tailored. It is no mistake to leave one idle.
    pub(in crate::operators) inherited: Vec<String>,
    /// The directives and cards of the file that is being merged.
    pub(in crate::operators) motivated: Vec<String>,
    /// The top operators are its sub-operators.
    pub(in crate::operators) root: Operator,
    pub(in crate::operators) clock: Option<Text>,
    pub(in crate::operators) cutoff: Option<f64>,
    pub(in crate::operators) rates: Rates,
    /// What its learned choices start from. Of two for the same thing, the later counts.
    pub(in crate::operators) learned: Vec<Value>,
    /// Whether it imports Soar text.
    pub(in crate::operators) has_rules: bool,
    /// The outermost file or, if that only adds what has been learned, what it imports.
    pub(in crate::operators) origins: Vec<Origin>,
    pub(in crate::operators) brain: Brain,
    /// The sensors and commands that the files declare.
    pub(in crate::operators) vocabulary: Option<Vocabulary>,
    /// The events and the world that they declare, which they may do without the rest.
    pub(in crate::operators) common: Vocabulary,
    pub(in crate::operators) planning: Planning,
    /// The start of the outermost file.
    pub(in crate::operators) start: Location,
}

impl Design {
    /// Takes in what a file declares. Unless that `is_whole`, it says nothing of sensors and commands.
    fn declare(&mut self, declared: Vocabulary, is_whole: bool) {
        self.common.events.extend(declared.events);
        self.common.world.extend(declared.world);
        if is_whole {
            let vocabulary = self.vocabulary.get_or_insert_with(|| Vocabulary::new(declared.name));
            vocabulary.sensors.extend(declared.sensors);
            vocabulary.commands.extend(declared.commands);
        }
        if let Some(vocabulary) = &mut self.vocabulary {
            (vocabulary.events, vocabulary.world) = (self.common.events.clone(), self.common.world.clone());
        }
    }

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

pub(in crate::operators) struct Reader<'a, 'c> {
    pub(in crate::operators) design: Design,
    /// Gathers the rules of the Soar files that are imported.
    pub(in crate::operators) soar: Interpreter,
    /// Whether an operator file has an error. One in imported Soar rules does not keep the operators from being checked.
    pub(in crate::operators) has_failed: bool,
    context: &'a mut LoadContext<'c>,
    open: Vec<PathBuf>,
    read: Vec<PathBuf>,
}

/// Leaves a file's words out of an error in reading it, unless it is clearly meant as a file of Tercel's. A file that
/// another imports can be any file on the disk.
fn redacted(error: Diagnostic, source: &Source) -> Diagnostic {
    if source.kind().is_some() || source.field_names().iter().any(|field| TELLING_FIELDS.contains(field)) {
        return error;
    }
    let message = if error.message == NOT_TEXT { NOT_TEXT } else { "this file is not an operator file" };
    let mut redacted = Diagnostic::error(message);
    redacted.position = error.position;
    redacted
}

fn imported_path(name: &str, from: &Source) -> PathBuf {
    Path::new(from.name()).with_file_name(name.replace('\\', "/"))
}

fn origins(file: &File, source: &Source) -> Vec<Origin> {
    let is_save = source.field_names().iter().all(|field| ["version", "import", "brain", "learned"].contains(field));
    if file.learned.is_some() && is_save && file.brain.weights.0.is_empty() {
        let origin = |name: &Text| match builtins().iter().any(|builtin| builtin.name == name.text) {
            true => Origin::Builtin(name.text.clone()),
            false => Origin::File(imported_path(name, source)),
        };
        return file.import.0.iter().map(origin).collect();
    }
    // A built-in text has the line ends of the checkout that it was compiled from.
    let builtin = builtins().iter().find(|it| it.file == source.name() && it.text.lines().eq(source.text().lines()));
    vec![builtin.map_or_else(|| Origin::File(source.name().into()), |builtin| Origin::Builtin(builtin.name.into()))]
}

impl<'a, 'c> Reader<'a, 'c> {
    pub(in crate::operators) fn new(context: &'a mut LoadContext<'c>) -> Self {
        Self {
            design: Design::default(),
            soar: Interpreter::default(),
            has_failed: false,
            context,
            open: Vec::new(),
            read: Vec::new(),
        }
    }

    fn fail(&mut self, error: Diagnostic) {
        self.has_failed = true;
        self.context.report.add(error);
    }

    fn note(&mut self, outcome: Checked<()>, nearby: Location) {
        if let Err(CompileError(at, message)) = outcome {
            self.fail(self.context.files.place(Diagnostic::error(message), at.or(nearby)));
        }
    }

    /// `identity` is the same for every name of one file.
    pub(in crate::operators) fn file(&mut self, source: &Source, identity: PathBuf) {
        let (file, start): (File, Location) = match self.context.files.parse(source) {
            Ok(parsed) => parsed,
            Err(diagnostic) if self.open.is_empty() => return self.fail(diagnostic),
            Err(diagnostic) => return self.fail(redacted(diagnostic, source)),
        };
        self.design.start = self.design.start.or(start);
        if self.open.is_empty() {
            self.design.origins = origins(&file, source);
        }
        self.open.push(identity);
        for import in &file.import.0 {
            let outcome = self.import(import, source);
            self.note(outcome, start);
        }
        if let Some(rules) = file.learned.as_ref().and_then(|learned| learned.rules.as_ref()) {
            self.soar.import(Source::new(&format!("{} (learned rules)", source.name()), rules), self.context);
            self.design.has_rules = true;
        }
        self.read.extend(self.open.pop());
        // Tailoring what failed to load would only add false errors.
        if !self.has_failed {
            self.merge(file, start, source);
        }
    }

    /// A mistake in a value is shown at the name of the parameter that it replaces.
    pub(in crate::operators) fn replace_parameters(&mut self, values: &[(String, String)], source: &Source) {
        if self.has_failed {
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
                self.has_failed = true;
                self.context.note(Diagnostic::error(format!("{} has no parameter `{name}`{hint}", source.name())));
            }
        }
    }

    fn import(&mut self, name: &Text, from: &Source) -> Checked<()> {
        let path = imported_path(name, from);
        let (source, identity) = match builtins().iter().find(|builtin| builtin.name == &**name) {
            Some(builtin) => (Source::new(builtin.file, builtin.text), PathBuf::from(builtin.name)),
            None => {
                let hint = closest(name, builtins().iter().map(|builtin| builtin.name));
                let fault = |error| CompileError(name.at, format!("cannot read {}: {error}{hint}", path.display()));
                (self.context.read(&path).map_err(fault)?, self.context.store.identity(&path))
            }
        };
        if self.open.contains(&identity) {
            return error_at(name.at, format!("{} imports itself, directly or through others", source.name()));
        } else if self.context.files.count() >= MOST_FILES {
            return error_at(name.at, format!("one load reads at most {MOST_FILES} operator files"));
        } else if self.read.contains(&identity) {
            return Ok(());
        }
        if vocabulary_file::is_one(source.name()) {
            match vocabulary_file::read(&source) {
                Ok(vocabulary) => self.design.declare(vocabulary, true),
                Err(error) => self.fail(error),
            }
            self.read.push(identity);
        } else if Notation::of(source.name()) == Notation::Operators {
            self.file(&source, identity);
        } else {
            self.soar.import(source, self.context);
            self.design.has_rules = true;
            self.read.push(identity);
        }
        Ok(())
    }

    fn merge(&mut self, file: File, start: Location, source: &Source) {
        if file.version > VERSION {
            let message = format!("this file is of version {}, but the newest known here is {VERSION}", file.version);
            return self.fail(source.error_at(&Place::of("version"), message));
        } else if file.cutoff.is_some_and(|cutoff| !(0.0..=1.0).contains(&cutoff)) {
            return self.fail(source.error_at(&Place::of("cutoff"), "`cutoff` is a number from 0 to 1"));
        } else if file
            .planning
            .is_some_and(|it| [it.per_tick, it.most].iter().any(|it| !(1..=Planning::LIMIT).contains(it)))
        {
            let message = format!("in `planning`, `per_tick` and `most` are from 1 to {}", Planning::LIMIT);
            return self.fail(source.error_at(&Place::of("planning"), message));
        }
        let design = &mut self.design;
        design.clock = file.clock.or(design.clock.take());
        design.cutoff = file.cutoff.or(design.cutoff);
        design.planning = file.planning.unwrap_or(design.planning);
        let (mut declared, is_whole) =
            (Vocabulary::new(source.name()), file.sensors.is_some() || file.commands.is_some());
        (declared.sensors, declared.commands) = (file.sensors.unwrap_or_default(), file.commands.unwrap_or_default());
        (declared.events, declared.world) = (file.events, file.world);
        design.declare(declared, is_whole);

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
        own.0.extend(file.traits.0.into_iter().map(|(name, text)| (name, Definition::Trait(text))));
        own.0.extend(file.team.0.into_iter().map(|(name, text)| (name, Definition::Team(text))));
        own.0.extend(file.pools.0.into_iter().map(|(name, text)| (name, Definition::Pool(text))));
        own.0.extend(file.meters.0.into_iter().map(|(name, meter)| (name, Definition::Meter(Box::new(meter)))));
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

        let mut errors = Vec::new();
        let mut top = Operator { operators: file.operators, priority: file.priority, ..Operator::default() };
        for (group, members) in top.groups() {
            let existing = design.root.groups().next();
            match existing {
                Some((same, known)) if same == group => known.0.append(&mut members.0),
                Some(_) => {
                    let field = if group == Group::Priority { "priority" } else { "operators" };
                    let message = "the top operators go under `operators` or `priority`, not both";
                    errors.push(source.error_at(&Place::of(field), message));
                }
                None if group == Group::Priority => design.root.priority = Some(std::mem::take(members)),
                None => design.root.operators = Some(std::mem::take(members)),
            }
        }
        design.root.prefer.get_or_insert_default().0.extend(file.prefer.0);
        let handlers = design.root.on.get_or_insert_default();
        handlers.0.retain(|(events, _)| file.on.index(events).is_none());
        handlers.0.extend(file.on.0);
        design.root.learn = file.learn.or(design.root.learn.take());
        design.rates = file.learning.unwrap_or(design.rates);
        if !design.rates.are_sound() {
            let message = "in `learning`, `rate`, `discount` and `trace` are from 0 to 1, and `temperature` is above 0";
            errors.push(source.error_at(&Place::of("learning"), message));
        }
        design.learned.extend(file.learned.unwrap_or_default().values);
        if !design.learned.iter().all(Value::is_sound) {
            errors.push(source.error_at(&Place::of("learned"), "a learned value is a finite number"));
        }
        outcomes.extend(file.add.0.into_iter().map(|(path, operator)| design.add(&path, operator)));
        outcomes.extend(file.change.0.into_iter().map(|(path, operator)| design.change(&path, operator)));
        for error in errors {
            self.fail(error);
        }
        for outcome in outcomes {
            self.note(outcome, start);
        }
    }
}

/// A file may replace what it imports, but not itself.
fn redefine<T>(known: &mut Named<T>, own: Named<T>) -> Checked<()> {
    distinct(&own)?;
    let names: foldhash::HashSet<_> = own.names().collect();
    known.0.retain(|(old, _)| !names.contains(&**old));
    known.0.extend(own.0);
    Ok(())
}

pub(crate) fn distinct<T>(named: &Named<T>) -> Checked<()> {
    named.repeated().map_or(Ok(()), |name| error_at(name.at, format!("`{}` is defined twice", name.text)))
}

fn find(members: &Named<Operator>, name: &str, at: Location) -> Checked<usize> {
    let fault = || CompileError(at, format!("there is no operator `{name}` here{}", closest(name, members.names())));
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
                let Some(model) = operator.model()?.and_then(|like| shared.get(&like)) else { break };
                operator.copy(model.clone());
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
        Operator { alternatives: Some(members), .. } | Operator { plan: Some(members), .. } => members,
        Operator { operators, .. } => operators.get_or_insert_default(),
    }
}
