//! Takes up an agent that was stored when operator files were translated into Soar rules.
//!
//! That translation kept its state in working memory, under the top state's `^known`: the author's definitions by their
//! names, and the rest in attributes that start with `*` and end in an operator's path. The hash of those rules cannot be
//! worked out again, so such an agent fits any knowledge that has its operators and definitions.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::stored::{Command, Counters, History, LearnedValue, Object, Operators, Period, Run};
use crate::{
    blackboard::{Answer, Clock, Delivery, Progress, Stage},
    compile::operators::{
        code::{Code, DefinitionKind, Node},
        layout::record,
    },
    memory::Origin,
    operators::learning::describe,
    program::{Condition, Rule, Term, Test},
    snapshot::state::{self, Atom, Element, Index, Key, Presence, State, mark},
    symbol::Symbol,
};

/// The time of a timer or a cooldown that was not running.
const LONG_AGO: f64 = -1.0e308;

/// A stored working memory, in which objects can be asked for their attributes.
pub(crate) struct Translated<'a> {
    state: &'a State,
    /// By object, its present elements, oldest first.
    elements: HashMap<Index, Vec<(&'a str, &'a Atom, &'a Element)>>,
    known: Index,
}

fn object_of(atom: &Atom) -> Option<Index> {
    if let Atom::Object(object) = *atom { Some(object) } else { None }
}

fn number_of(atom: &Atom) -> Option<f64> {
    match *atom {
        Atom::Integer(integer) => Some(integer as f64),
        Atom::Float(bits) => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// The attribute for the `place`th of something of an operator's, counted from 0.
fn numbered(purpose: &str, node: &Node, place: usize) -> String {
    if place == 0 { format!("*{purpose}*{}", node.path) } else { format!("*{purpose}*{}*{}", node.path, place + 1) }
}

impl<'a> Translated<'a> {
    /// `None` unless the state is that of a translated operator file which has thought at least once.
    pub(crate) fn new(state: &'a State) -> Option<Self> {
        Some(Self::of_any(state)).filter(|it| it.known != Index::MAX)
    }

    /// Its `^known` is no object if the state is of other knowledge.
    fn of_any(state: &'a State) -> Self {
        let mut elements = HashMap::<_, Vec<_>>::default();
        let symbol = |place: Index| state.symbols.get(place as usize);
        for element in state.elements.iter().filter(|it| it.presence == Presence::Present) {
            if let (Some(Atom::Text(name)), Some(value)) = (symbol(element.attribute), symbol(element.value)) {
                elements.entry(element.object).or_default().push((&**name, value, element));
            }
        }
        let any = Self { state, elements, known: Index::MAX };
        let known = state
            .goals
            .first()
            .and_then(|top| any.objects(top.state, "known").find(|&it| any.get(it, "*in").is_some()));
        Self { known: known.unwrap_or(Index::MAX), ..any }
    }

    fn all(&self, object: Index) -> impl Iterator<Item = (&'a str, &'a Atom, &'a Element)> {
        self.elements.get(&object).into_iter().flatten().copied()
    }

    fn get(&self, object: Index, attribute: &str) -> Option<&'a Atom> {
        self.all(object).find(|&(name, ..)| name == attribute).map(|(_, value, _)| value)
    }

    fn objects(&self, object: Index, attribute: &str) -> impl Iterator<Item = Index> {
        self.all(object).filter(move |&(name, ..)| name == attribute).filter_map(|(_, value, _)| object_of(value))
    }

    fn time(&self, object: Index, attribute: &str) -> Option<u64> {
        self.get(object, attribute).and_then(number_of).filter(|&time| time > LONG_AGO).map(f64::to_bits)
    }

    /// Whether the code has every operator and definition that the agent shows signs of, and the agent every variable.
    pub(crate) fn fits(&self, code: &Code) -> bool {
        let kind = |name: &str| code.definitions.get(name).map(|definition| definition.kind);
        let is_known = |(name, _, _): (&str, _, _)| {
            if let Some(path) = name.strip_prefix("*option*") {
                code.paths.contains_key(path)
            } else if let Some(timer) = name.strip_prefix("*timer*") {
                matches!(kind(timer), Some(DefinitionKind::Timer(_)))
            } else {
                name.starts_with('*') || kind(name).is_some() || code.rules.is_some()
            }
        };
        let has_option = |&top: &u32| {
            let node = code.node(top);
            !node.binders.is_empty() || self.get(self.known, &format!("*option*{}", node.path)).is_some()
        };
        let mut variables = code.definitions.iter().filter(|(_, it)| matches!(it.kind, DefinitionKind::Variable(_)));
        let has_settled = self.state.end.is_none() && self.state.agenda.is_empty();
        self.all(self.known).all(is_known)
            && (!has_settled
                || code.nodes[0].children.iter().all(has_option)
                    && variables.all(|(name, _)| self.get(self.known, name).is_some()))
    }
}

/// The counters of an agent that has had only Soar rules.
pub(crate) fn counters(state: &State) -> Counters {
    let state::Counters { seed, random, decisions, .. } = state.counters;
    let (clock, progress) = (Clock::Unseen, Progress::Sensed);
    Counters { seed, random, decisions, firings: 0, effort: 0, births: 0, turn: 0, now: 0, lead: 0, clock, progress }
}

struct Migration<'a> {
    old: Translated<'a>,
    code: &'a Code,
    new: Operators,
    /// The places of the objects that have been mentioned.
    objects: IndexMap<Index, Index>,
    /// The host's keys for sensed objects, with the timetags of the elements that lead to them.
    keys: HashMap<Index, (u64, u64)>,
}

/// The state that an agent with only Soar rules has under knowledge with operators: its reading, and whatever a translation
/// kept in its working memory.
pub(crate) fn migrate(state: &State, code: &Code) -> Operators {
    let old = Translated::of_any(state);
    let keys = state.links.reading.iter().filter_map(|&(element, key)| {
        let (element, Key::Member(key)) = (state.elements.get(element as usize)?, key) else { return None };
        Some((object_of(state.symbols.get(element.value as usize)?)?, (key, element.timetag)))
    });
    let mut new = Operators::blank(counters(state), state.budget, state.links.is_selective);
    new.end.clone_from(&state.end);
    let mut work =
        Migration { old, code, new, objects: IndexMap::from([(state.links.input, 0)]), keys: keys.collect() };
    work.clock();
    work.definitions();
    work.histories();
    let top = work.old.objects(work.old.known, "*run*").next();
    work.runs(&code.nodes[0], top);
    work.commands();
    work.objects();
    work.learned();
    if code.rules.is_none() {
        work.new.counters.firings += state.counters.firings;
    }
    Operators { rules: code.rules.as_ref().map(|_| state.clone()), ..work.new }
}

impl Migration<'_> {
    fn atom(&mut self, atom: &Atom) -> Atom {
        let Atom::Object(object) = *atom else { return atom.clone() };
        let next = self.objects.len() as Index;
        Atom::Object(*self.objects.entry(object).or_insert(next))
    }

    fn clock(&mut self) {
        let clock = self.old.get(self.old.state.links.input, self.code.clock_name());
        let counters = &mut self.new.counters;
        // The turn in hand has made whatever records there are, so from the next on they are previously known.
        counters.turn = u32::from(self.old.known != Index::MAX);
        if let Some(now) = clock.and_then(number_of).filter(|now| now.is_finite() && counters.turn > 0) {
            counters.now = now.to_bits();
            counters.clock = if matches!(clock, Some(Atom::Integer(_))) { Clock::Integer } else { Clock::Float };
        }
    }

    fn definitions(&mut self) {
        let known = self.old.known;
        for (name, definition) in &self.code.definitions {
            match definition.kind {
                DefinitionKind::Variable(_) => {
                    let value = self.old.get(known, name).map(|value| (name.clone(), self.atom(value)));
                    self.new.variables.extend(value);
                }
                DefinitionKind::Timer(_) => {
                    self.new
                        .timers
                        .extend(self.old.time(known, &format!("*timer*{name}")).map(|due| (name.clone(), due)));
                }
                DefinitionKind::Memory(..) => {
                    let records: Vec<_> =
                        self.old.objects(known, name).filter(|&it| self.old.get(it, "*key").is_some()).collect();
                    let places =
                        records.into_iter().filter_map(|record| object_of(&self.atom(&Atom::Object(record)))).collect();
                    self.new.memories.push((name.clone(), places));
                }
                _ => {}
            }
        }
    }

    fn histories(&mut self) {
        for node in self.code.nodes.iter().filter(|node| node.runs.is_some() || node.cooldowns().next().is_some()) {
            let runs =
                self.old.get(self.old.known, &numbered("runs", node, 0)).and_then(number_of).unwrap_or(0.0) as u64;
            let cooldown = |place| self.old.time(self.old.known, &numbered("cooldown", node, place));
            let cooldowns = (0..node.cooldowns().count())
                .map(|place| Some(Period { from: None, until: cooldown(place)?, formula: None }));
            self.new.histories.push(History { path: node.path.clone(), runs, cooldowns: cooldowns.collect() });
        }
    }

    /// Adds the runs below one of this operator's.
    fn runs(&mut self, node: &Node, run: Option<Index>) {
        for node in node.children.iter().map(|&child| self.code.node(child)) {
            let is_below = |&it: &Index| run.is_some() && self.old.objects(it, "*parent").next() == run;
            let attribute = numbered("run", node, 0);
            for run in Vec::from_iter(self.old.objects(self.old.known, &attribute).filter(is_below)) {
                let stored = self.run(node, run);
                self.new.runs.push(stored);
                self.runs(node, Some(run));
            }
        }
    }

    fn run(&mut self, node: &Node, run: Index) -> Run {
        let arguments =
            self.code.arguments_of(node).filter_map(|it| Some((it.name.clone(), self.old.get(run, &it.name)?)));
        let arguments = Vec::from_iter(arguments).into_iter().map(|(name, value)| (name, self.atom(value))).collect();
        let (old, counters) = (&self.old, &mut self.new.counters);
        counters.firings += 1;
        let is_waiting = !node.on_start.is_empty() && old.get(run, "*begun").is_none();
        Run {
            path: node.path.clone(),
            id: counters.firings as u32,
            stage: if is_waiting { Stage::Announced } else { Stage::Started },
            arguments,
            since: old.time(run, "*since").unwrap_or(counters.now),
            lasts: old.time(run, "*due").map(|until| Period { from: None, until, formula: None }),
            step: match old.get(run, "*step") {
                Some(Atom::Text(step)) => Some(step.clone()).filter(|step| step != "*end"),
                _ => Some(String::new()),
            },
            latches: (0..node.once.len()).map(|place| old.get(run, &numbered("did", node, place)).is_some()).collect(),
            is_new: false,
            epoch: counters.turn,
            births: 0,
        }
    }

    /// Takes the operators' commands that are held, or that the host has yet to be given or to answer.
    fn commands(&mut self) {
        let issued: Vec<_> = self.old.objects(self.old.known, "*issued").collect();
        for (name, value, element) in Vec::from_iter(self.old.all(self.old.state.links.output)) {
            let Some(command) = object_of(value).filter(|_| self.old.known != Index::MAX) else { continue };
            let delivery = match (issued.contains(&command), element.marks & mark::DELIVERED != 0) {
                (false, _) if self.old.get(command, ":held").is_some() && self.code.rules.is_none() => Delivery::Held,
                (true, false) => Delivery::New,
                (true, true) if self.old.get(command, "status").is_none() => Delivery::Delivered,
                _ => continue,
            };
            let given = Vec::from_iter(self.old.all(command).filter(|&(name, ..)| name != ":held" && name != "status"));
            let parameters = given.into_iter().map(|(name, value, _)| (name.to_owned(), self.atom(value))).collect();
            // The host may answer by the name that it was given.
            let id = self.old.state.objects.get(command as usize).map_or(0, |object| object.name.number() as u32);
            self.new.counters.firings = self.new.counters.firings.max(id.into());
            self.new.commands.push(Command {
                name: name.into(),
                id,
                delivery,
                answer: Answer::None,
                after: 0,
                parameters,
            });
        }
    }

    /// Takes the objects that have been mentioned, and all that they lead to. Their ages follow their timetags.
    fn objects(&mut self) {
        let mut ages = Vec::new();
        self.new.objects.clear();
        while let Some((&object, _)) = self.objects.get_index(self.new.objects.len()) {
            let is_record = self.old.get(object, "*key").is_some();
            let is_sensed = object == self.old.state.links.input || self.keys.contains_key(&object);
            let mut fields = IndexMap::<String, Vec<Atom>>::new();
            for (name, value, element) in Vec::from_iter(self.old.all(object)) {
                if !name.starts_with('*') && (!is_sensed || element.origin == Origin::Input) {
                    fields.entry(name.into()).or_default().push(self.atom(value));
                }
            }
            if is_record {
                self.complete_record(object, &mut fields);
            }
            let first_element = self.old.all(object).next().map_or(0, |(.., element)| element.timetag);
            let (key, timetag) = self.keys.get(&object).copied().unwrap_or((first_element, first_element));
            ages.push((timetag, self.new.objects.len()));
            self.new.objects.push(Object { key, born: 0, fields: fields.into_iter().collect() });
        }
        ages[1..].sort_unstable();
        (1..).zip(&ages[1..]).for_each(|(born, &(_, place))| self.new.objects[place].born = born);
        self.new.counters.births = ages.len() as u64;
    }

    fn complete_record(&mut self, object: Index, fields: &mut IndexMap<String, Vec<Atom>>) {
        let yes = Atom::Text("yes".into());
        let is_goal = matches!((fields.get("type").map(Vec::as_slice), self.old.get(object, "*key")),
            (Some([Atom::Text(goal)]), Some(Atom::Text(key))) if key.starts_with(goal) && self.code.definitions.contains_key(goal));
        let key = match self.old.get(object, "*key") {
            _ if is_goal => fields.get("id").and_then(|id| id.first().cloned()).unwrap_or(yes),
            Some(Atom::Text(only)) if only == "only" => yes,
            key => key.map_or(yes, |key| self.atom(key)),
        };
        let lost = self.old.time(object, "*lost").map(Atom::Float);
        let span = self.old.get(object, "*span").cloned();
        for (offset, value) in [(record::KEY, Some(key)), (record::LOST, lost), (record::SPAN, span)] {
            fields.extend(value.map(|value| (record::name(offset).into(), vec![value])));
        }
        fields.entry(record::name(record::PREVIOUSLY_KNOWN).into()).or_insert(vec![Atom::Text("no".into())]);
    }

    /// A learned value was a rule's. That was made from a template if the choice has situations, and is stored whole then.
    fn learned(&mut self) {
        let Some(learned) = &self.old.state.learned else { return };
        let rules: HashMap<_, _> = learned.rules.iter().map(|it| (it.identity, &it.rule)).collect();
        let mut places = HashMap::default();
        for estimate in &learned.estimates {
            let rule = self.old.state.rules.get(estimate.rule as usize).and_then(|identity| rules.get(identity));
            let subject = rule.and_then(|rule| self.subject_of(rule)).or_else(|| self.subject_in_force(estimate.rule));
            if let Some((choice, situation, operator)) = subject {
                places.insert(estimate.rule, self.new.learned.len() as Index);
                self.new.learned.push(LearnedValue {
                    choice,
                    situation,
                    operator,
                    updates: estimate.updates,
                    numbers: estimate.numbers,
                });
            }
        }
        for (task, episode) in &learned.tasks {
            let place = |rule: &Index| places.get(rule).copied();
            let episode = state::Episode {
                rules: episode.rules.iter().filter_map(place).collect(),
                traces: episode.traces.iter().filter_map(|(rule, trace)| Some((place(rule)?, *trace))).collect(),
                ..episode.clone()
            };
            let is_top = task == "agent" && self.code.nodes[0].learn.is_some();
            self.new.episodes.push((if is_top { String::new() } else { task.clone() }, episode));
        }
    }

    /// The choice, the situation and the operator that a rule from a template is the value of.
    fn subject_of(&self, rule: &Rule) -> Option<(String, String, Option<String>)> {
        fn constant(tests: &[Test]) -> Option<Symbol<'_>> {
            tests
                .iter()
                .find_map(|test| if let Test::Equal(Term::Constant(it)) = test { Some(it.into()) } else { None })
        }
        let patterns = rule.conditions.iter().filter_map(Condition::positive);
        let tested: Vec<_> =
            patterns.filter_map(|it| Some((constant(&it.attribute)?.as_text()?, constant(&it.value)))).collect();
        let node = |prefix| {
            tested
                .iter()
                .find_map(|(name, _)| self.code.paths.get(name.strip_prefix(prefix)?))
                .map(|&it| self.code.node(it))
        };
        let operator = node("*option*");
        let choice = operator.map(|operator| self.code.node(operator.parent)).or_else(|| node("*run*"))?;
        let mut situation = String::new();
        for (words, _) in &choice.learn.as_ref()?.by {
            let (_, value) = tested.iter().find(|(name, _)| name.strip_prefix("*by ") == Some(words))?;
            describe(&mut situation, words, (*value)?);
        }
        Some((choice.path.clone(), situation, operator.map(|operator| operator.name.clone())))
    }

    /// The same for a choice without situations, whose rules are known only by their hashes.
    fn subject_in_force(&self, rule: Index) -> Option<(String, String, Option<String>)> {
        let identity = *self.old.state.rules.get(rule as usize)?;
        let learners =
            self.code.nodes.iter().filter(|node| node.learn.as_ref().is_some_and(|learn| learn.by.is_empty()));
        let mut subjects = learners.flat_map(|choice| {
            let operators = choice.children.iter().map(|&child| Some(self.code.node(child)));
            [None].into_iter().chain(operators).map(move |operator| (choice, operator))
        });
        let (choice, operator) =
            subjects.find(|&(choice, operator)| super::value_rules::identity(choice, operator) == identity)?;
        Some((choice.path.clone(), String::new(), operator.map(|operator| operator.name.clone())))
    }
}
