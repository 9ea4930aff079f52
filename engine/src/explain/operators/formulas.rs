//! Why a formula holds, fails or has the value that it has. It is worked out again, part by part, on the kept reading.

use foldhash::HashSet;

use super::names::Names;
use crate::{
    blackboard::Heap,
    compile::operators::{
        code::{Binder, DefinitionKind, Expr, Node, Op, Query, Sighting},
        layout::{HEADER, INPUT},
    },
    explain::{Reason, explainer::Explainer, rounded},
    operators::Evaluator,
    program::operators::Aggregate,
    symbol::Word,
};

/// How many of a set's members one explanation goes into, and how many formulas in all.
const MOST_MEMBERS: usize = 3;
const MOST_PARTS: usize = 400;

pub(super) struct Reasoner<'r, 'a, 'l> {
    pub(super) evaluator: &'r mut Evaluator<'a, 'l>,
    /// For what Soar rules have done, if there are any.
    pub(super) rules: Option<Explainer<'r>>,
    pub(super) names: Names,
    /// The definitions that the explanation in hand has gone into, by their places.
    seen: HashSet<usize>,
    parts: usize,
}

fn is_test(expr: &Expr) -> bool {
    match &expr.op {
        Op::Aggregate(query) => matches!(query.kind, Aggregate::Any | Aggregate::All),
        op => matches!(op, Op::Compare(..) | Op::OneOf(..) | Op::And(_) | Op::Or(_) | Op::Not(_) | Op::Known(_)),
    }
}

/// Whether the author's words have this constant in them, and not only the name of a parameter.
fn is_spelled(words: &str, constant: &str) -> bool {
    let is_number = |word: &str| word.parse::<f64>().is_ok_and(|number| constant.parse() == Ok(number));
    words.contains(&format!("'{constant}'"))
        || words.split(|it: char| !it.is_alphanumeric() && !"-.".contains(it)).any(is_number)
}

impl<'r, 'a, 'l> Reasoner<'r, 'a, 'l> {
    pub(super) fn new(evaluator: &'r mut Evaluator<'a, 'l>, rules: Option<Explainer<'r>>) -> Self {
        Self {
            names: Names::new(evaluator.code, evaluator.blackboard),
            evaluator,
            rules,
            seen: HashSet::default(),
            parts: 0,
        }
    }

    /// What follows will stand by itself.
    pub(super) fn start_afresh(&mut self) {
        self.seen.clear();
        self.parts = 0;
        self.rules.iter_mut().for_each(Explainer::start_afresh);
    }

    pub(super) fn shown(&self, value: Word) -> String {
        self.names.value(self.evaluator.code, self.evaluator.heap(), value)
    }

    pub(super) fn label(&self, node: &Node, arguments: &[Word]) -> String {
        self.names.label(self.evaluator.code, self.evaluator.heap(), node, arguments)
    }

    /// Puts reasons behind the author's words for a formula, if it has any.
    fn quoted(&self, expr: &Expr, words: impl FnOnce(&str) -> Option<String>, because: Vec<Reason>) -> Vec<Reason> {
        let phrase = expr.phrase.map(|phrase| &self.evaluator.code.phrases[phrase as usize]);
        match phrase.and_then(|(text, position)| Some(Reason::new(words(text)?).at(position))) {
            Some(reason) => vec![reason.because(because)],
            None => because,
        }
    }

    /// Why a condition holds or fails. Of conditions that are joined by `and`, only the first that fails is given.
    pub(super) fn test(&mut self, expr: &Expr) -> Vec<Reason> {
        let holds = self.evaluator.holds(expr);
        let because = self.grounds(expr);
        if matches!(expr.op, Op::And(_)) {
            return because;
        }
        self.quoted(expr, |words| Some(format!("`{words}` {}", if holds { "holds" } else { "fails" })), because)
    }

    /// Why a formula has its value, or has none.
    pub(super) fn value(&mut self, expr: &Expr) -> Vec<Reason> {
        if is_test(expr) {
            return self.test(expr);
        }
        let is_missing = self.evaluator.value(expr).is_missing();
        let because = self.grounds(expr);
        // A bare name or a constant says no more than the value does.
        let is_bare = |words: &str| !words.contains([' ', '(']) || matches!(expr.op, Op::Constant(_) | Op::List(_));
        let words = |words: &str| match is_missing {
            true => Some(format!("`{words}` has no value")),
            false => (!is_bare(words)).then(|| format!("from `{words}`")),
        };
        self.quoted(expr, words, because)
    }

    /// Why each of some values is what it is or, if one is missing, why that one is.
    pub(super) fn values<'e>(&mut self, parts: impl IntoIterator<Item = &'e Expr> + Clone) -> Vec<Reason> {
        match parts.clone().into_iter().find(|part| self.evaluator.value(part).is_missing()) {
            Some(missing) => self.value(missing),
            None => parts.into_iter().flat_map(|part| self.value(part)).collect(),
        }
    }

    /// What a formula rests on.
    fn grounds(&mut self, expr: &Expr) -> Vec<Reason> {
        self.parts += 1;
        if self.parts > MOST_PARTS {
            return vec![Reason::new("(and more, left out)")];
        }
        let code = self.evaluator.code;
        match &expr.op {
            Op::Constant(_) | Op::Wide(_) | Op::List(_) => Vec::new(),
            Op::Register(register) => {
                let mut locals = code.nodes.iter().flat_map(|node| &node.details.locals);
                let local = locals.find(|local| local.register == *register);
                local.map(|local| self.statement(&local.name, expr)).into_iter().collect()
            }
            Op::Sensor(cell) => {
                let name = code.layout.shape(INPUT).fields[*cell as usize - HEADER].name;
                self.field(Heap::INPUT_LINK, code.layout.text(name as usize))
            }
            Op::World(cell) => {
                let name = code.layout.text(code.layout.shape(INPUT).fields[*cell as usize - HEADER].name as usize);
                let world = self.evaluator.blackboard.annex.as_ref().and_then(|annex| annex.world.as_ref());
                vec![match world.map_or(0, |world| world.members(*cell).len()) {
                    0 => Reason::new(format!("the world has no {name}")),
                    1 => self.statement(name, expr),
                    count => Reason::new(format!("the world has {count} of {name}")),
                }]
            }
            Op::Lookup(parts) => {
                let (found, key) = (self.evaluator.value(expr), self.evaluator.value(&parts[1]));
                let name = self.evaluator.symbol(key).and_then(|name| name.as_text().map(String::from));
                let own = match name {
                    _ if key.is_missing() => Vec::new(),
                    _ if found.is_object() => vec![Reason::new(format!("there is {}", self.shown(found)))],
                    Some(name) if !self.evaluator.is_shared_set(&parts[0]) => self.field_of(&parts[0], &name),
                    _ => vec![
                        Reason::new(format!("nothing has the key {}", self.shown(key))).because(self.value(&parts[0])),
                    ],
                };
                own.into_iter().chain(self.value(&parts[1])).collect()
            }
            Op::Field(object, place) => self.field_of(object, code.layout.text(place.name as usize)),
            Op::Index(parts) => {
                let names = self.evaluator.value(&parts[1]);
                let name = self.evaluator.symbol(names).and_then(|name| name.as_text().map(String::from));
                let own = name.map(|name| self.field_of(&parts[0], &name)).unwrap_or_default();
                own.into_iter().chain(self.value(&parts[1])).collect()
            }
            Op::Fact(fact) => vec![self.definition(code.facts[*fact as usize].definition as usize)],
            Op::State(cell) | Op::Timer(cell) => {
                match code.definitions.values().position(|it| it.kind.cell() == Some(*cell)) {
                    Some(place) => vec![self.definition(place)],
                    None => vec![self.statement("runs", expr)],
                }
            }
            Op::Goals(cell, goal) => self.sightings(*cell, Some(*goal)),
            Op::Selected => vec![self.statement("selected", expr)],
            Op::Elapsed => vec![self.statement("elapsed", expr)],
            Op::Compare(_, parts) => self.comparison(expr, parts),
            Op::Calculate(_, parts) => self.calculation(expr, &parts[..]),
            Op::Call(call) => self.calculation(expr, &call.arguments),
            Op::OneOf(inner, _) | Op::Known(inner) => self.value(inner),
            Op::Not(inner) if is_test(inner) => self.test(inner),
            Op::Not(inner) => self.grounds(inner),
            Op::And(parts) | Op::Or(parts) => {
                let decisive = matches!(expr.op, Op::Or(_));
                match parts.iter().find(|part| self.evaluator.holds(part) == decisive) {
                    Some(part) => self.test(part),
                    None => parts.iter().flat_map(|part| self.test(part)).collect(),
                }
            }
            Op::If(parts) => {
                let branch = if self.evaluator.holds(&parts[0]) { &parts[1] } else { &parts[2] };
                [self.test(&parts[0]), self.value(branch)].concat()
            }
            Op::Aggregate(query) => self.query(expr, query),
        }
    }

    fn calculation(&mut self, expr: &Expr, parts: &[Expr]) -> Vec<Reason> {
        let because = self.values(parts);
        let mut is_missing = |expr: &Expr| self.evaluator.value(expr).is_missing();
        if is_missing(expr) && !parts.iter().any(is_missing) {
            return vec![Reason::new("it cannot be worked out, as when it divides by zero").because(because)];
        }
        because
    }

    /// Why each side has its value, and what that is if neither the author's words nor those reasons show it.
    fn comparison(&mut self, expr: &Expr, sides: &[Expr; 2]) -> Vec<Reason> {
        let values = sides.each_ref().map(|side| self.evaluator.value(side));
        if values.contains(&Word::MISSING) {
            return self.values(sides);
        }
        let words = expr.phrase.map_or("", |phrase| &self.evaluator.code.phrases[phrase as usize].0);
        let mut reasons = Vec::new();
        for (side, value) in sides.iter().zip(values) {
            let (shown, because) = (self.shown(value), self.value(side));
            let is_hidden = match side.op {
                Op::Calculate(..) | Op::Call(_) | Op::If(_) => true,
                Op::Constant(_) | Op::Wide(_) => value != Word::YES && value != Word::NO && !is_spelled(words, &shown),
                _ => false,
            };
            let lead = if reasons.is_empty() { "it works out to" } else { "it is compared with" };
            reasons.extend(if is_hidden {
                vec![Reason::new(format!("{lead} {shown}")).because(because)]
            } else {
                because
            });
        }
        reasons
    }

    /// A name and its value.
    fn statement(&mut self, name: &str, expr: &Expr) -> Reason {
        let value = self.evaluator.value(expr);
        let shown = self.shown(value);
        Reason::new(match value.is_missing() {
            true => format!("{name} has no value"),
            false if shown.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('[')) => {
                format!("there is {shown}")
            }
            false => format!("{name} = {shown}"),
        })
    }

    fn field_of(&mut self, object: &Expr, name: &str) -> Vec<Reason> {
        let objects = self.evaluator.value(object);
        let members = Vec::from_iter(self.evaluator.heap().members(&objects).iter().copied().take(MOST_MEMBERS));
        let mut reasons: Vec<_> = members.into_iter().flat_map(|member| self.field(member, name)).collect();
        // That a sensed object is there goes without saying, once its field has been given.
        let mut root = object;
        while let Op::Field(outer, _) = &root.op {
            root = outer;
        }
        if objects.is_missing() {
            reasons.extend(self.grounds(object));
        } else if !matches!(root.op, Op::Sensor(_)) {
            reasons.extend(self.grounds(root));
        }
        reasons
    }

    fn field(&mut self, object: Word, name: &str) -> Vec<Reason> {
        let value = self.evaluator.heap().field(&self.evaluator.code.layout, object, name);
        let ((path, is_sensed), shown) =
            (self.names.field(self.evaluator.code, self.evaluator.heap(), object, name), self.shown(value));
        let is_own_path = shown.strip_prefix(&path).is_some_and(|rest| rest.is_empty() || rest.starts_with('['));
        vec![Reason::new(match (is_sensed, value.is_missing()) {
            (true, true) => format!("{path} is not sensed"),
            (true, false) if is_own_path => format!("sensed {shown}"),
            (true, false) => format!("sensed {path} = {shown}"),
            (false, true) => format!("{path} has no value"),
            (false, false) => format!("{path} = {shown}"),
        })]
    }

    /// A definition's value and, the first time that it comes up, why it has that.
    pub(super) fn definition(&mut self, place: usize) -> Reason {
        let code = self.evaluator.code;
        let (name, definition) = code.definition(place as u32);
        let mut reason = self.statement(name, &definition.value);
        if !self.seen.insert(place) {
            return reason;
        }
        let because = match (definition.kind, &definition.value.op) {
            (DefinitionKind::Fact, &Op::Fact(fact)) => self.value(&code.facts[fact as usize].value),
            (DefinitionKind::Memory(cell, _), _) => self.sightings(cell, None),
            (DefinitionKind::Provided(..), _) => {
                self.rules.as_mut().map(|rules| rules.provided(name)).unwrap_or_default()
            }
            (DefinitionKind::Variable(cell), _) => {
                let meter = code.features.meters.iter().find(|meter| meter.cell == cell);
                let rate =
                    meter.map(|meter| (self.evaluator.number(&meter.rate).unwrap_or(0.0), self.value(&meter.rate)));
                Vec::from_iter(
                    rate.map(|(rate, why)| Reason::new(format!("its rate is {}", rounded(rate))).because(why)),
                )
            }
            (DefinitionKind::Team(_), _) => {
                reason.text += ", for all the team";
                Vec::new()
            }
            (DefinitionKind::Event(cell, _), _) if self.evaluator.blackboard.state(code, cell).is_missing() => {
                reason.text = format!("no {name} has come in this tick, or another operator has taken it");
                Vec::new()
            }
            (DefinitionKind::Timer(cell), _) => {
                let blackboard = &self.evaluator.blackboard;
                let ago = blackboard.state(code, cell).as_float().map(|due| rounded(blackboard.now - due));
                reason.text += &self
                    .time_left(cell)
                    .or(ago.map(|ago| format!(", since it ran out {ago} ago")))
                    .unwrap_or_default();
                Vec::new()
            }
            _ => Vec::new(),
        };
        reason.because(because)
    }

    /// Words for how far off the time in a state cell is, if it is yet to come.
    pub(super) fn time_left(&self, cell: u32) -> Option<String> {
        let blackboard = &self.evaluator.blackboard;
        let left = blackboard.state(self.evaluator.code, cell).as_float()? - blackboard.now;
        (left > 0.0).then(|| format!(", for {} more", rounded(left)))
    }

    /// Why a memory sees something now or sees nothing, by all its ways in or by those of one type of goal.
    fn sightings(&mut self, cell: u32, goal: Option<Word>) -> Vec<Reason> {
        let memories = self.evaluator.code.memories.iter().filter(|memory| memory.cell == cell);
        let sightings =
            memories.flat_map(|memory| &memory.sightings).filter(|it| goal.is_none_or(|goal| goal == it.goal));
        sightings.take(MOST_MEMBERS).flat_map(|sighting| self.sighting(sighting)).collect()
    }

    fn sighting(&mut self, sighting: &Sighting) -> Vec<Reason> {
        let needs = || sighting.key.iter().chain(sighting.keep.iter().map(|(_, value)| value));
        let is_seen = |this: &mut Self| {
            this.evaluator.allows(&sighting.when) && needs().all(|value| !this.evaluator.value(value).is_missing())
        };
        let explain = |this: &mut Self| {
            let mut reasons = sighting.when.as_ref().map(|when| this.test(when)).unwrap_or_default();
            let missing = needs().find(|value| this.evaluator.value(value).is_missing());
            reasons.extend(
                missing.filter(|_| this.evaluator.allows(&sighting.when)).into_iter().flat_map(|it| this.value(it)),
            );
            reasons
        };
        match &sighting.each {
            None => explain(self),
            Some(each) => self.members(each, &mut |this, _| is_seen(this), &mut |this| explain(this)),
        }
    }

    /// Explains the first member that passes a binder's filter and `is_decisive` or, if there is none, the first few.
    fn members(
        &mut self,
        binder: &Binder,
        is_decisive: &mut dyn FnMut(&mut Self, Word) -> bool,
        explain: &mut dyn FnMut(&mut Self) -> Vec<Reason>,
    ) -> Vec<Reason> {
        let set = self.evaluator.range(binder);
        let set = if set.is_missing() && binder.shared.is_some() { self.evaluator.value(&binder.set) } else { set };
        if set.is_missing() {
            return self.value(&binder.set);
        }
        let decisive = (0..set.count()).find(|&place| {
            let member = self.evaluator.bind(binder, set, place);
            self.evaluator.allows(&binder.filter) && is_decisive(self, member)
        });
        let mut reasons = Vec::new();
        for place in decisive.map_or(0..set.count().min(MOST_MEMBERS), |place| place..place + 1) {
            let member = self.evaluator.bind(binder, set, place);
            let mut own = binder.filter.as_ref().map(|filter| self.test(filter)).unwrap_or_default();
            if self.evaluator.allows(&binder.filter) {
                own.extend(explain(self));
            }
            let is_plain = member.is_object() && !own.is_empty();
            let named = Reason::new(format!("{} = {}", binder.name, self.shown(member)));
            reasons.extend(if is_plain { own } else { vec![named.because(own)] });
        }
        reasons
    }

    fn query(&mut self, expr: &Expr, query: &Query) -> Vec<Reason> {
        let answer = self.evaluator.value(expr);
        let is_decisive = &mut |this: &mut Self, member: Word| match query.kind {
            Aggregate::Any | Aggregate::Count => this.evaluator.allows(&query.each),
            Aggregate::Sum | Aggregate::Subset => true,
            Aggregate::All => !this.evaluator.allows(&query.each),
            Aggregate::Least | Aggregate::Most => this.evaluator.heap().is_same(member, answer),
        };
        let explain = &mut |this: &mut Self| match (&query.each, query.kind) {
            (Some(number), Aggregate::Least | Aggregate::Most | Aggregate::Sum) => this.value(number),
            (condition, _) => condition.iter().flat_map(|condition| this.test(condition)).collect(),
        };
        let reasons = self.members(&query.binder, is_decisive, explain);
        if !matches!(query.kind, Aggregate::Count | Aggregate::Sum) {
            return reasons;
        }
        vec![Reason::new(format!("the {} is {}", query.kind, self.shown(answer))).because(reasons)]
    }
}
