//! Compiles a file's operators.

use std::collections::BTreeSet;

use foldhash::fast::FixedState;
use indexmap::IndexSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    code::{
        Act, Action, Consideration, DefinitionKind, Effect, Learn, Lifetime, Node, Op, Order, Period, Preference,
        RuleNeeds, Signature, Span,
    },
    definitions::Definitions,
    formulas::{Checked, Formulas, Shapes},
};
use crate::{
    program::operators::{self, Deed, Formula, Group, Operator},
    symbol::Word,
};

/// This bounds every recursion over a hierarchy.
const DEEPEST: usize = 256;

pub(super) struct Nodes<'a, 'f> {
    pub(super) nodes: Vec<Node>,
    pub(super) signatures: IndexSet<Signature, FixedState>,
    pub(super) channels: IndexSet<&'a str, FixedState>,
    formulas: &'f mut Formulas<'a>,
    definitions: &'f Definitions,
    /// By node: its arguments and those above, and the state cells that its start may change.
    scopes: Vec<Vec<(&'a str, u32, Shapes)>>,
    changed_at_start: Vec<BTreeSet<u32>>,
    /// The state cells that the actions in hand change.
    changed: BTreeSet<u32>,
    do_rules_see_runs: bool,
}

impl<'a, 'f> Nodes<'a, 'f> {
    pub(super) fn new(formulas: &'f mut Formulas<'a>, definitions: &'f Definitions, rules: Option<&RuleNeeds>) -> Self {
        let do_rules_see_runs = rules.is_some_and(|rules| rules.decides);
        let (nodes, signatures, channels, scopes, changed_at_start, changed) = Default::default();
        Self {
            nodes,
            signatures,
            channels,
            formulas,
            definitions,
            scopes,
            changed_at_start,
            changed,
            do_rules_see_runs,
        }
    }

    /// Adds the next operator, whose parent has been added.
    pub(super) fn add(&mut self, it: &'a Operator, path: String) -> Checked<()> {
        let index = self.nodes.len();
        let mut node =
            Node { name: it.name.clone(), position: it.position.clone(), group: it.group, ..Node::default() };
        self.formulas.begin(&path);
        self.formulas.bound.clear();
        node.path = path;
        if index > 0 {
            let parent = self.nodes.get_mut(it.parent).ok_or("it comes before its parent")?;
            if parent.lineage.len() == DEEPEST || index >= usize::from(u16::MAX) || it.name.is_empty() {
                return Err("the hierarchy is too large, or has an operator with no name".into());
            }
            node.parent = it.parent as u32;
            node.place = parent.children.len() as u16;
            node.lineage = parent.lineage.iter().copied().chain([index as u32]).collect();
            parent.children.push(index as u32);
            parent.has_lanes |= it.claims.is_some();
            self.formulas.bound.clone_from(&self.scopes[it.parent]);
            self.conditions(it, &mut node)?;
            self.conduct(it, &mut node)?;
        }
        self.changed_at_start.resize_with(index + 1, BTreeSet::new);
        self.choice(it, &mut node)?;
        node.runs = self.formulas.runs;
        self.scopes.push(self.formulas.bound.clone());
        self.nodes.push(node);
        Ok(())
    }

    /// What decides whether the operator is chosen.
    fn conditions(&mut self, it: &'a Operator, node: &mut Node) -> Checked<()> {
        self.formulas.lifetime = Lifetime::Choice;
        let mut asks_of_candidate = (false, false);
        for binder in &it.each {
            let register = self.formulas.frame.argument_base + self.formulas.bound.len() as u32;
            node.binders.push(self.formulas.bind(binder, register)?);
        }
        node.arguments = self.formulas.bound.len();
        for (place, (binder, compiled)) in it.each.iter().zip(&mut node.binders).enumerate() {
            let reads = &mut self.formulas.reads;
            asks_of_candidate.0 |= std::mem::take(&mut reads.selection);
            asks_of_candidate.1 |= std::mem::take(&mut reads.chance);
            // A filter may name the arguments that come after its own.
            let so_far = node.arguments - it.each.len() + place + 1;
            let later = self.formulas.bound.split_off(so_far);
            let early = self.formulas.optional(&binder.filter);
            self.formulas.bound.truncate(so_far);
            self.formulas.bound.extend(later);
            let reads = &self.formulas.reads;
            compiled.filters_early = early.is_ok() && !reads.selection && !reads.chance;
            compiled.filter = if compiled.filters_early { early? } else { self.formulas.optional(&binder.filter)? };
        }
        node.when = self.formulas.optional(&it.when)?;
        node.until = self.formulas.optional(&it.until)?;
        node.considerations = it.consider.iter().map(|it| self.consideration(it)).collect::<Checked<_>>()?;
        node.considerations.sort_by_key(|it| it.constant().is_none());
        for (consideration, number) in node.considerations.iter().map_while(|it| Some((it, it.constant()?))) {
            node.base.add(&consideration.effect, number);
            node.constants += 1;
        }
        let mut channel = |name: &'a String| self.channels.insert_full(name).0 as u32;
        node.claims = it.claims.as_ref().map(|claims| claims.iter().map(&mut channel).collect());

        let reads = &self.formulas.reads;
        let parent = &mut self.nodes[it.parent];
        parent.reads_selection |= reads.selection || asks_of_candidate.0;
        parent.has_chance |= reads.chance || asks_of_candidate.1;
        // Whether a script is a candidate depends on its steps, and on theirs.
        let mut script = it.parent;
        while script > 0 && self.nodes[script].group == Group::Script {
            self.nodes[script].enables_steps |= !self.changed_at_start[script].is_disjoint(&reads.state);
            let has_chance = self.nodes[script].has_chance;
            script = self.nodes[script].parent as usize;
            self.nodes[script].has_chance |= has_chance;
        }
        Ok(())
    }

    /// What the operator does once it is chosen.
    fn conduct(&mut self, it: &'a Operator, node: &mut Node) -> Checked<()> {
        node.lasts = it.lasts.as_ref().map(|lasts| self.span(lasts)).transpose()?;
        self.changed.clear();
        node.on_start = self.actions(&it.on_start, Lifetime::Call, Lifetime::Call)?;
        if it.group == Group::Script {
            // Soar rules may work out a fact from whatever is changed, or from the script's being selected.
            if self.do_rules_see_runs || !self.changed.is_empty() {
                self.changed.extend(&self.definitions.provided);
            }
            self.definitions.add_dependents(&mut self.changed);
        }
        self.changed_at_start.push(std::mem::take(&mut self.changed));
        node.on_done = self.actions(&it.on_done, Lifetime::Call, Lifetime::Call)?;
        node.on_interrupt = self.actions(&it.on_interrupt, Lifetime::Call, Lifetime::Call)?;
        node.once = self.actions(&it.once, Lifetime::Run, Lifetime::Call)?;
        node.hold = self.actions(&it.hold, Lifetime::Run, Lifetime::Run)?;
        if node.hold.iter().any(|action| !matches!(action.act, Act::Command(..))) {
            return Err("only a command can be held".into());
        }
        self.formulas.lifetime = Lifetime::Call;
        for branch in &it.next {
            node.next.push((branch.step.try_into().unwrap_or(u16::MAX), self.formulas.optional(&branch.condition)?));
        }
        node.substate.clone_from(&it.substate);
        Ok(())
    }

    /// How it chooses among its sub-operators.
    fn choice(&mut self, it: &'a Operator, node: &mut Node) -> Checked<()> {
        self.formulas.lifetime = Lifetime::Choice;
        self.formulas.reads.chance = false;
        let place = |&place: &usize| place.try_into().unwrap_or(u32::MAX);
        for it in &it.prefer {
            let order = match &it.order {
                operators::Order::Chain(chain) => Order::Chain(chain.iter().map(place).collect()),
                operators::Order::Best(best) => Order::Best(place(best)),
                operators::Order::Worst(worst) => Order::Worst(place(worst)),
            };
            let condition = self.formulas.optional(&it.condition)?;
            node.preferences.push(Preference {
                order,
                condition,
                words: it.words.clone(),
                position: it.position.clone(),
            });
        }
        node.has_chance = self.formulas.reads.chance;
        self.formulas.lifetime = Lifetime::Run;
        if let Some(learn) = &it.learn {
            let words = |by: &Formula| by.phrase.as_ref().map_or_else(|| by.to_string(), |(words, _)| words.clone());
            let by = learn.by.iter().map(|by| Ok((words(by), self.formulas.compile(by)?))).collect::<Checked<_>>()?;
            node.learn = Some(Learn { reward: self.formulas.compile(&learn.reward)?, by });
        }
        Ok(())
    }

    fn span(&mut self, formula: &'a Formula) -> Checked<Span> {
        let reads = std::mem::take(&mut self.formulas.reads);
        let lifetime = std::mem::replace(&mut self.formulas.lifetime, Lifetime::Call);
        let value = self.formulas.compile(formula)?;
        let facts = std::mem::replace(&mut self.formulas.reads, reads).facts;
        self.formulas.lifetime = lifetime;
        self.formulas.uses_time = true;
        Ok(Span { value, fingerprint: xxh3_64_with_seed(formula.to_string().as_bytes(), facts) })
    }

    fn consideration(&mut self, it: &'a operators::Consideration) -> Checked<Consideration> {
        let effect = match &it.effect {
            operators::Effect::Rank(number) => Effect::Rank(self.formulas.compile(number)?),
            operators::Effect::Bonus(number) => Effect::Bonus(self.formulas.compile(number)?),
            operators::Effect::Multiplier(number) => Effect::Multiplier(self.formulas.compile(number)?),
            operators::Effect::Veto => Effect::Veto,
        };
        let literal = match &effect {
            Effect::Rank(number) | Effect::Bonus(number) | Effect::Multiplier(number) => number.literal(),
            Effect::Veto => None,
        };
        let literal = literal.filter(|&number| number > 0.0 || number <= 0.0 && it.veto.is_none());
        let period = match &it.period {
            operators::Period::Always => Period::Always,
            operators::Period::Selected => {
                // Inertia only confirms a choice: it can raise the winner's rank, and lower the loser's.
                let is_inertia = matches!(effect, Effect::Rank(_)) && literal.is_some_and(|rank| rank >= 0.0);
                self.formulas.reads.selection |= !is_inertia;
                Period::Selected
            }
            operators::Period::Cooldown(span) => {
                let [over, _began] = [(); 2].map(|()| self.formulas.new_cell(Op::Constant(Word::MISSING)));
                Period::Cooldown(over, self.span(span)?)
            }
        };
        let condition = self.formulas.optional(&it.condition)?;
        let (veto, meaning, position) = (it.veto.clone(), it.meaning.clone(), it.position.clone());
        Ok(Consideration { effect, literal, period, condition, veto, meaning, position })
    }

    /// The lifetimes are those of calls in the actions' conditions, and in the rest of them.
    fn actions(&mut self, deeds: &'a [Deed], in_condition: Lifetime, in_act: Lifetime) -> Checked<Vec<Action>> {
        let action = |deed: &'a Deed| {
            self.formulas.lifetime = in_condition;
            let condition = self.formulas.optional(&deed.condition)?;
            self.formulas.lifetime = in_act;
            Ok(Action { act: self.act(&deed.act)?, condition })
        };
        deeds.iter().map(action).collect()
    }

    fn act(&mut self, act: &'a operators::Act) -> Checked<Act> {
        let kind = |name: &str| self.definitions.all.get(name).map(|definition| definition.kind);
        let timer = |name: &str| match kind(name) {
            Some(DefinitionKind::Timer(cell)) => Ok(cell),
            _ => Err(format!("there is no timer `{name}`")),
        };
        let act = match act {
            operators::Act::Command(name, parameters) => return self.command(name, parameters),
            operators::Act::Print(parts) => return Ok(Act::Print(self.formulas.all(parts)?)),
            operators::Act::Forget(records) => return self.records(records).map(Act::Forget),
            operators::Act::Settle(records) => return self.records(records).map(Act::Settle),
            operators::Act::Set(name, value) => {
                let Some(DefinitionKind::Variable(cell)) = kind(name) else {
                    return Err(format!("there is no variable `{name}`"));
                };
                let holder = self.formulas.defined[&**name].shapes[0];
                Act::Set(cell, self.formulas.stored(value, holder)?)
            }
            operators::Act::Start(name, span) => Act::Start(timer(name)?, self.formulas.compile(span)?),
            operators::Act::Stop(name) => Act::Stop(timer(name)?),
        };
        if let Act::Set(cell, _) | Act::Start(cell, _) | Act::Stop(cell) = act {
            self.changed.insert(cell);
        }
        Ok(act)
    }

    fn records(&mut self, formula: &'a Formula) -> Checked<super::code::Expr> {
        let (records, shapes) = self.formulas.with_shapes(formula)?;
        self.changed.extend(shapes.into_iter().filter_map(|shape| self.formulas.layout.memory_of(shape)));
        Ok(records)
    }

    fn command(&mut self, name: &str, parameters: &'a [(String, Formula)]) -> Checked<Act> {
        let names = parameters.iter().map(|(name, _)| Box::from(&**name)).collect();
        let (signature, _) = self.signatures.insert_full(Signature { name: name.into(), parameters: names });
        if signature >= Signature::MOST || parameters.len() >= Signature::MOST_PARAMETERS {
            return Err("the file has too many different commands, or one with too many parameters".into());
        }
        let mut value = |(_, formula): &'a (String, Formula)| {
            let (value, shapes) = self.formulas.with_shapes(formula)?;
            // The game may read anything of an object that it is handed.
            shapes.into_iter().for_each(|shape| self.formulas.layout.open(shape));
            Ok(value)
        };
        Ok(Act::Command(signature as u32, parameters.iter().map(&mut value).collect::<Checked<_>>()?))
    }

    /// Works out what depends on an operator's sub-operators, now that all are there.
    pub(super) fn complete(&mut self, rules: Option<&RuleNeeds>) {
        let shows_claims = rules.is_some_and(|rules| rules.reads(":claims"));
        for index in 1..self.nodes.len() {
            let parent = &self.nodes[self.nodes[index].parent as usize];
            let (is_step, inherits_lanes) =
                (parent.group == Group::Script && !parent.path.is_empty(), parent.has_lanes);
            let node = &mut self.nodes[index];
            let has_ending = node.until.is_some() || node.lasts.is_some() || node.substate.is_some();
            let has_work = !node.children.is_empty() || !node.hold.is_empty() || node.group == Group::Script;
            let has_actions = !node.on_done.is_empty() || !node.on_interrupt.is_empty();
            node.has_aftermath = has_actions || node.runs.is_some() || node.cooldowns().next().is_some();
            node.has_lanes |= inherits_lanes;
            node.is_instant = is_step && !has_ending && !has_work;
            node.can_finish = has_ending || node.is_instant || node.group == Group::Script;
            let claims = node.claims.iter().flatten().filter(|_| shows_claims).map(|&it| self.channels[it as usize]);
            let shown = [&*node.name, node.substate.as_deref().unwrap_or_default()].into_iter().chain(claims);
            node.fingerprint = shown.fold(0, |hash, text| xxh3_64_with_seed(text.as_bytes(), hash));
        }
        for index in 0..self.nodes.len() {
            let node = &self.nodes[index];
            let has_sets = node.children.iter().any(|&child| !self.nodes[child as usize].binders.is_empty());
            let has_terms = !node.preferences.is_empty() || node.learn.is_some();
            self.nodes[index].is_plain = !(has_sets || has_terms || node.has_lanes || node.has_chance);
        }
    }
}
