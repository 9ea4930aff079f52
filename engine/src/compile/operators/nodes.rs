//! Compiles a file's operators.

use std::collections::BTreeSet;

use foldhash::fast::FixedState;
use indexmap::IndexSet;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    actions::Actions,
    code::{Consideration, Effect, Learn, Lifetime, Node, Op, Order, Period, Preference, RuleNeeds, Span},
    definitions::Definitions,
    details::{self, slot},
    formulas::{Checked, Formulas, Shapes},
};
use crate::{
    program::operators::{self, Formula, Group, Operator},
    symbol::Word,
};

/// This bounds every recursion over a hierarchy.
const DEEPEST: usize = 256;

pub(super) struct Nodes<'a, 'f> {
    pub(super) nodes: Vec<Node>,
    pub(super) actions: Actions<'a, 'f>,
    pub(super) channels: IndexSet<&'a str, FixedState>,
    formulas: &'f mut Formulas<'a>,
    definitions: &'f Definitions<'a>,
    /// By node: its arguments and locals with those above, and the state cells that its start may change.
    scopes: Vec<Vec<(&'a str, u32, Shapes)>>,
    changed_at_start: Vec<BTreeSet<u32>>,
    do_rules_see_runs: bool,
}

impl<'a, 'f> Nodes<'a, 'f> {
    pub(super) fn new(
        formulas: &'f mut Formulas<'a>,
        definitions: &'f Definitions<'a>,
        rules: Option<&RuleNeeds>,
    ) -> Self {
        let do_rules_see_runs = rules.is_some_and(|rules| rules.decides);
        let (nodes, channels, scopes, changed_at_start) = Default::default();
        let actions = Actions::new(definitions);
        Self { nodes, actions, channels, formulas, definitions, scopes, changed_at_start, do_rules_see_runs }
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
            node.arguments = parent.arguments;
            self.formulas.bound.clone_from(&self.scopes[it.parent]);
            self.conditions(it, &mut node)?;
            self.conduct(it, &mut node)?;
        }
        node.details.handlers = details::handlers(self.formulas, &mut self.actions, it)?;
        self.changed_at_start.resize_with(index + 1, BTreeSet::new);
        self.choice(it, &mut node)?;
        if index > 0 {
            details::compile_steps(self.formulas, it, &mut node)?;
        }
        node.runs = self.formulas.runs;
        self.scopes.push(self.formulas.bound.clone());
        self.nodes.push(node);
        Ok(())
    }

    /// What decides whether the operator is chosen.
    fn conditions(&mut self, it: &'a Operator, node: &mut Node) -> Checked<()> {
        self.formulas.lifetime = Lifetime::Choice;
        let mut asks_of_candidate = (false, false);
        let outer = self.formulas.bound.len();
        for binder in it.each.iter().chain(&it.pick) {
            let register = self.formulas.frame.argument_base + node.arguments as u32;
            node.binders.push(self.formulas.bind(binder, register)?);
            node.arguments += 1;
        }
        for (place, (binder, compiled)) in it.each.iter().chain(&it.pick).zip(&mut node.binders).enumerate() {
            let reads = &mut self.formulas.reads;
            asks_of_candidate.0 |= std::mem::take(&mut reads.selection);
            asks_of_candidate.1 |= std::mem::take(&mut reads.chance);
            // A filter may name the arguments that come after its own.
            let so_far = outer + place + 1;
            let later = self.formulas.bound.split_off(so_far);
            let early = self.formulas.optional(&binder.filter);
            self.formulas.bound.truncate(so_far);
            self.formulas.bound.extend(later);
            let reads = &self.formulas.reads;
            compiled.filters_early = early.is_ok() && !reads.selection && !reads.chance;
            compiled.filter = if compiled.filters_early { early? } else { self.formulas.optional(&binder.filter)? };
        }
        details::compile_conditions(self.formulas, self.definitions, it, node)?;
        node.when = self.formulas.optional(&it.when)?;
        node.until = self.formulas.optional(&it.until)?;
        node.considerations =
            (0..).zip(&it.consider).map(|(place, it)| self.consideration(it, node, place)).collect::<Checked<_>>()?;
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
        while script > 0 && self.nodes[script].group.has_steps() {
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
        let (formulas, actions) = (&mut *self.formulas, &mut self.actions);
        actions.start_afresh();
        node.on_start = actions.all(formulas, &it.on_start, Lifetime::Call, Lifetime::Call)?;
        node.enables_steps = actions.sets_local;
        if it.group.has_steps() {
            // Soar rules may work out a fact from whatever is changed, or from the script's being selected.
            if self.do_rules_see_runs || !actions.changed.is_empty() {
                actions.changed.extend(&self.definitions.provided);
            }
            self.definitions.add_dependents(&mut actions.changed);
        }
        self.changed_at_start.push(std::mem::take(&mut actions.changed));
        node.on_interrupt = actions.all(formulas, &it.on_interrupt, Lifetime::Call, Lifetime::Call)?;
        node.once = actions.all(formulas, &it.once, Lifetime::Run, Lifetime::Call)?;
        node.hold = actions.held(formulas, &it.hold)?;
        details::compile_failure(formulas, actions, it, node)?;
        let outside = formulas.bound.len();
        details::compile_wait(formulas, self.definitions, it, node)?;
        node.on_done = actions.all(formulas, &it.on_done, Lifetime::Call, Lifetime::Call)?;
        self.formulas.lifetime = Lifetime::Call;
        for branch in &it.next {
            node.next.push((branch.step.try_into().unwrap_or(u16::MAX), self.formulas.optional(&branch.condition)?));
        }
        self.formulas.bound.truncate(outside);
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

    fn consideration(&mut self, it: &'a operators::Consideration, node: &Node, place: u64) -> Checked<Consideration> {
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
            operators::Period::OwnCooldown(span) => {
                // The path is the seed, since short texts with small seeds collide: `a` with 2 can be `b` with 1.
                let salt = xxh3_64_with_seed(&place.to_le_bytes(), xxh3_64(node.path.as_bytes()));
                Period::OwnCooldown(salt, node.arguments as u32, self.span(span)?)
            }
        };
        let condition = self.formulas.optional(&it.condition)?;
        let (veto, meaning, position) = (it.veto.clone(), it.meaning.clone(), it.position.clone());
        Ok(Consideration { effect, literal, period, condition, veto, meaning, position })
    }

    /// Works out what depends on an operator's sub-operators, now that all are there.
    pub(super) fn complete(&mut self, rules: Option<&RuleNeeds>) {
        let shows_claims = rules.is_some_and(|rules| rules.reads(":claims"));
        // What can fail can make all above it fail.
        for index in (1..self.nodes.len()).rev() {
            let parent = self.nodes[index].parent as usize;
            let is_step = self.nodes[parent].group.has_steps();
            let node = &mut self.nodes[index];
            node.details.can_fail |= matches!(node.group, Group::Try | Group::Plan);
            node.details.can_be_unable |= matches!(node.group, Group::Try | Group::Plan);
            let (can_fail, can_be_unable) = (node.details.can_fail, is_step && node.details.can_be_unable);
            self.nodes[parent].details.can_fail |= parent > 0 && (can_fail || can_be_unable);
            self.nodes[parent].details.can_be_unable |= can_be_unable;
        }
        for index in 1..self.nodes.len() {
            let parent = &self.nodes[self.nodes[index].parent as usize];
            let (is_step, inherits_lanes) = (parent.group.has_steps(), parent.has_lanes);
            let (is_planned, inherits_locals) = (parent.group == Group::Plan, parent.details.sees_locals);
            let node = &mut self.nodes[index];
            let details = &mut node.details;
            let waits = details.wait.is_some() || details.timeout.is_some();
            let has_limit = node.until.is_some() || node.lasts.is_some() || node.substate.is_some() || waits;
            let has_ending = has_limit || details.command.is_some();
            let has_work = !node.children.is_empty() || !node.hold.is_empty() || node.group.has_steps();
            details.sees_locals = inherits_locals || !details.locals.is_empty();
            if details.can_fail || !details.locals.is_empty() || details.bookmark.is_some() {
                node.slots = details.locals.iter().map(|local| local.slot + 1).fold(slot::LOCALS, usize::max) as u16;
            }
            let has_own_cooldown = node.considerations.iter().any(|it| matches!(it.period, Period::OwnCooldown(..)));
            let has_actions = !node.on_done.is_empty() || !node.on_interrupt.is_empty() || has_own_cooldown;
            node.has_bindings = node.arguments > 0 || details.sees_locals;
            node.has_opening = node.lasts.is_some() || !node.on_start.is_empty() || node.slots > 0;
            node.is_elaborate = !node.binders.is_empty() || node.slots > 0 || details.can_be_unable || is_planned;
            node.has_aftermath =
                has_actions || node.slots > 0 || node.runs.is_some() || node.cooldowns().next().is_some();
            node.has_lanes |= inherits_lanes;
            node.is_instant = is_step && !has_ending && !has_work;
            node.can_finish = has_ending || node.is_instant || node.group.has_steps() || node.details.can_fail;
            let may_restart = node.details.reserved.is_some();
            node.can_finish |= may_restart;
            node.details.has_own_ending = has_limit || node.is_instant || may_restart || !node.details.fail.is_empty();
            node.details.gates = details::gates(node, &node.when);
            node.details.need_gates = details::gates(node, &node.details.needs);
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
