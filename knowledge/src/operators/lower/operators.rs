//! Lowers operators: their arguments, their conditions, what they do, and how they choose among those below.

use tercel_engine::{
    Kind,
    program::operators::{
        self, Branch, Consideration, Deed, Effect, Form, Formula, Group, LearnedChoice, Operator, Order, Ordering,
        Period,
    },
};
use tercel_text::{Location, Text, Texts, closest};

use super::{
    actions,
    brain::learned_weight,
    details,
    formulas::truth,
    scope::{Bindings, Scope},
};
use crate::operators::read::{
    design::Definition,
    file::listed,
    hierarchy::Node,
    learning::Learn,
    motive::{Motive, Notation},
    syntax::{self, Binder, Expression, Parser, Preference, conditional, parse},
    tokens::{Checked, error_at, is_name},
};

/// The operator in hand, among all of them.
struct Lowering<'s, 'a> {
    scope: &'s mut Scope<'a>,
    nodes: &'s [Node],
    node: &'s Node,
}

pub(super) fn lower_all(scope: &mut Scope, nodes: &[Node]) -> Vec<Operator> {
    // By operator, the names that it has bound, unless its arguments are at fault. Without those, all that uses them would
    // be a false error.
    let mut bindings: Vec<Option<Bindings>> = Vec::new();
    let lower = |(index, node): (usize, &Node)| {
        let mut operator = Operator::default();
        scope.faults.subject = node.name.at.or(scope.design.start);
        (operator.name, operator.parent, operator.group) = (node.name.text.clone(), node.parent, node.group);
        operator.position = scope.faults.position(node.name.at);
        let above = if index == 0 { Some(Bindings::default()) } else { bindings[node.parent].clone() };
        bindings.push(above.and_then(|above| {
            scope.bindings = Bindings { is_in_operator: index > 0, ..above };
            Lowering { scope, nodes, node }.lower(&mut operator)
        }));
        operator
    };
    let operators = nodes.iter().enumerate().map(lower).collect();
    details::warn_of_unread_locals(scope, nodes);
    operators
}

impl Lowering<'_, '_> {
    /// Returns the names that are bound below it.
    fn lower(&mut self, operator: &mut Operator) -> Option<Bindings> {
        let (node, it) = (self.node, &self.node.operator);
        operator.each = self.attempt(Self::arguments)?;
        operator.pick = it.pick.as_ref().and_then(|_| operator.each.pop());
        operator.claims = self.attempt(Self::claims)?;
        operator.locals = self.attempt(|this| details::locals(this.scope, it))?;
        operator.when = self.attempt(|this| this.scope.condition(it.when.as_ref())).flatten();
        let filters = operator.each.iter().chain(&operator.pick).filter_map(|binder| binder.filter.as_ref());
        if operator.when.iter().chain(filters).any(|condition| truth(condition) == Some(false)) {
            self.scope
                .faults
                .warn(node.name.at, format!("`{}` can never be selected: its condition is always false", node.path));
        }
        operator.consider.extend(it.rank.iter().filter_map(|rank| self.attempt(|this| this.own_rank(rank))));
        operator
            .consider
            .extend(it.motive.iter().filter_map(|motive| self.attempt(|this| this.motive(motive))).flatten());
        operator.consider.extend(self.each_of(&it.consider, Self::consideration));
        operator.prefer = self.each_of(&it.prefer, Self::preference);
        operator.learn = it.learn.as_ref().and_then(|learn| self.attempt(|this| this.learned_choice(learn)));
        operator.hold = self.each_of(&it.hold, |this, text| actions::held(this.scope, text));
        for (texts, deeds) in [
            (&it.once, &mut operator.once),
            (&it.on_start, &mut operator.on_start),
            (&it.on_interrupt, &mut operator.on_interrupt),
        ] {
            *deeds = self.each_of::<Deed>(texts, |this, text| actions::deed(this.scope, text));
        }
        operator.until =
            it.until.as_ref().or(it.achieve.as_ref()).and_then(|until| self.attempt(|this| this.until(until)));
        operator.lasts =
            it.lasts.as_ref().and_then(|lasts| self.attempt(|this| this.span(&parse(lasts, Parser::expression)?)));
        operator.substate = it.substate.as_ref().and_then(|name| self.attempt(|this| this.substate(name)));
        let parent = self.parent().group;
        details::lower(self.scope, node, parent, operator);
        operator.wait = self.attempt(|this| details::wait(this.scope, it))?;
        operator.on_done = self.each_of(&it.on_done, |this, text| actions::deed(this.scope, text));
        operator.next = self.each_of(&it.next, Self::branch);
        self.scope.bindings.unbind(operator.wait.iter().len());
        operator.repeat = self.attempt(|this| details::repetition(this.scope, node))?;
        Some(self.scope.bindings.clone())
    }

    /// Reports a mistake and goes on. Whatever the work has left bound is dropped then.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        let outcome = work(self);
        self.scope.bindings.names.truncate(self.scope.bindings.arguments);
        self.scope.faults.note(outcome)
    }

    fn each_of<T>(&mut self, texts: &Option<Texts>, work: impl Fn(&mut Self, &Text) -> Checked<T>) -> Vec<T> {
        listed(texts).iter().filter_map(|text| self.attempt(|this| work(this, text))).collect()
    }

    fn parent(&self) -> &Node {
        &self.nodes[self.node.parent]
    }

    /// Its own arguments, with its motive's first and its pick last.
    fn arguments(&mut self) -> Checked<Vec<operators::Binder>> {
        let it = &self.node.operator;
        let own = listed(&it.each).iter().map(|text| parse(text, |parser| parser.binder(true)));
        let own = own.chain(it.pick.iter().map(details::pick));
        let motive = it.motive.as_deref().filter(|motive| motive.notation != Notation::Unconditional);
        let binders: Vec<_> =
            motive.map(|motive| self.binder_of(motive)).into_iter().chain(own).collect::<Checked<_>>()?;
        let mut lowered = Vec::new();
        for binder @ Binder { name, .. } in &binders {
            self.scope.check_name(name)?;
            let is_taken = self.scope.bindings.names.iter().any(|(argument, _)| *argument == name.text);
            if is_taken || name.text == "name" || self.scope.declaration(name).is_some() {
                return error_at(name.at, format!("`{}` already has a meaning here", name.text));
            }
            lowered.push(self.scope.bind(binder)?);
            let advice = "keep what is needed of it in a memory, or `wait` for it";
            details::warn_of_passing_event(self.scope, self.node, &binder.set, advice);
            self.scope.bindings.arguments += 1;
        }
        for (binder, lowered) in binders.iter().zip(&mut lowered) {
            lowered.filter = self.attempt(|this| this.scope.guard(binder.filter.as_ref())).flatten();
            lowered.order = self.attempt(|this| this.scope.order(binder)).flatten();
        }
        Ok(lowered)
    }

    fn binder_of(&self, Motive { notation, source, .. }: &Motive) -> Checked<Binder> {
        let binder = |text: &str| parse(&Text::new(text, Location::default()), |parser| parser.binder(true));
        let made = |form| Expression::new(form, source.at);
        let mut binder = match notation {
            Notation::Order => {
                let name = made(syntax::Form::Field(Box::new(made(syntax::Form::Name("goal".into()))), "name".into()));
                let is_named =
                    Expression::binary("==", name, made(syntax::Form::Constant(source.text.as_str().into())));
                return Ok(Binder {
                    filter: Some(Expression { phrase: Some(source.clone()), ..is_named }),
                    ..binder("goal in order")?
                });
            }
            Notation::Card => binder("want in it")?,
            _ if matches!(self.scope.declaration(source), Some(Definition::Goal(..))) => binder("goal in it")?,
            _ => {
                let definitions = self.scope.design.definitions.0.iter();
                let types = definitions.filter(|(_, it)| matches!(it, Definition::Goal(..))).map(|(name, _)| &**name);
                let hint = closest(source, types.chain(["unconditional"]));
                return error_at(source.at, format!("there is no goal type `{}`{hint}", source.text));
            }
        };
        binder.set = Expression { phrase: Some(source.clone()), ..made(syntax::Form::Name(source.text.clone())) };
        Ok(binder)
    }

    fn claims(&mut self) -> Checked<Option<Vec<String>>> {
        let Some(claims) = &self.node.operator.claims else { return Ok(None) };
        let above = std::iter::successors(Some(self.node.parent), |&at| (at > 0).then(|| self.nodes[at].parent));
        let holder = above.map(|at| &self.nodes[at]).find(|node| node.operator.claims.is_some());
        for channel in &claims.0 {
            let held = || holder.into_iter().flat_map(|holder| listed(&holder.operator.claims)).map(|held| &**held);
            if !is_name(channel) {
                return error_at(channel.at, "a channel's name is one word; write several as [\"hands\", \"voice\"]");
            } else if let Some(holder) = holder.filter(|_| !held().any(|held| held == channel.text)) {
                let hint = closest(channel, held());
                return error_at(channel.at, format!("`{}` above does not hold `{}`{hint}", holder.path, channel.text));
            }
        }
        Ok(Some(claims.0.iter().map(|channel| channel.text.clone()).collect()))
    }

    fn span(&mut self, expression: &Expression) -> Checked<Formula> {
        self.scope.need_clock(expression.at)?;
        self.scope.number(expression)
    }

    fn until(&mut self, text: &Text) -> Checked<Formula> {
        let until = self.scope.test(&parse(text, Parser::expression)?)?;
        if truth(&until) == Some(true) {
            let message = format!("`{}` can never be selected: `until` always holds; try `lasts: 0`", self.node.path);
            self.scope.faults.warn(text.at, message);
        }
        Ok(until)
    }

    fn branch(&mut self, text: &Text) -> Checked<Branch> {
        if !matches!(self.parent().group, Group::Script | Group::Try) {
            return error_at(text.at, "only a step of a `script` or a `try` has a `next`");
        }
        let (name, condition) = conditional(text, Parser::name)?;
        let names = || self.parent().children.iter().map(|&step| &*self.nodes[step].name);
        let Some(step) = names().chain(["end"]).position(|step| step == name.text) else {
            let hint = closest(&name, names().chain(["end"]));
            return error_at(name.at, format!("this script has no step `{}`{hint}", name.text));
        };
        Ok(Branch { step, condition: self.scope.guard(condition.as_ref())? })
    }

    fn substate(&mut self, name: &Text) -> Checked<String> {
        if !is_name(name) {
            error_at(name.at, "`substate` is the name by which Soar rules know the state, such as \"plan-route\"")
        } else if !self.node.children.is_empty() {
            error_at(name.at, "an operator has either sub-operators or a `substate`")
        } else if !self.scope.surroundings.has_rules {
            error_at(name.at, "a `substate` is for Soar rules to work in, so `import` a `.soar` file that has them")
        } else {
            Ok(name.text.clone())
        }
    }

    /// A consideration that always applies, and is no veto at zero.
    fn plain(&self, effect: Effect, meaning: impl Into<String>, at: Location) -> Consideration {
        let position = self.scope.faults.position(at);
        Consideration { effect, period: Period::Always, condition: None, veto: None, meaning: meaning.into(), position }
    }

    fn own_rank(&mut self, text: &Text) -> Checked<Consideration> {
        let rank = self.scope.number(&parse(text, Parser::expression)?)?;
        Ok(self.plain(Effect::Rank(rank), "its own `rank`", text.at))
    }

    fn consideration(&mut self, text: &Text) -> Checked<Consideration> {
        let (consideration, condition) = conditional(text, Parser::consideration)?;
        let (effect, period) = match consideration {
            syntax::Consideration::Rank(rank) => (Effect::Rank(self.scope.number(&rank)?), Period::Always),
            syntax::Consideration::Bonus(bonus) => (Effect::Bonus(self.scope.number(&bonus)?), Period::Always),
            syntax::Consideration::Times(factor) => (Effect::Multiplier(self.scope.number(&factor)?), Period::Always),
            syntax::Consideration::Inertia(rank) => (Effect::Rank(self.scope.number(&rank)?), Period::Selected),
            syntax::Consideration::Veto => (Effect::Veto, Period::Always),
            syntax::Consideration::Cooldown { shortest, longest, multiplier, is_own } => {
                let at = shortest.at;
                let span = match longest {
                    Some(longest) => Expression::new(syntax::Form::Call("random".into(), vec![shortest, *longest]), at),
                    None => shortest,
                };
                let period = if is_own { Period::OwnCooldown } else { Period::Cooldown }(self.span(&span)?);
                let factor = multiplier.map(|factor| self.scope.number(&factor)).transpose()?;
                (factor.map_or(Effect::Veto, Effect::Multiplier), period)
            }
        };
        // Utility comes after the symbolic preferences, so a weightless candidate would still shut out those below it.
        let is_ordered = self.parent().group != Group::Operators || !listed(&self.parent().operator.prefer).is_empty();
        let veto = (is_ordered && matches!(effect, Effect::Multiplier(_))).then(|| "a multiplier is 0".into());
        let condition = self.scope.guard(condition.as_ref())?;
        Ok(Consideration { period, condition, veto, ..self.plain(effect, format!("`{}` applies", text.text), text.at) })
    }

    /// Ranks a directive or a card by its motive. At zero or less it is no candidate, nor once its goal is settled.
    fn motive(&mut self, motive: &Motive) -> Checked<Vec<Consideration>> {
        let mut terms = motive.terms.iter().map(|term| parse(term, Parser::expression)).collect::<Checked<Vec<_>>>()?;
        let is_learned = self.scope.design.brain.weights.index(&self.node.name).is_some();
        if let Some(shipped) = terms.pop_if(|_| is_learned) {
            terms.push(learned_weight(&self.node.name, shipped));
        }
        let Some(mut rank) = terms.into_iter().reduce(|sum, term| Expression::binary("+", sum, term)) else {
            return Ok(Vec::new());
        };
        if let Some(text) = &motive.decay {
            let decay = parse(text, Parser::expression)?;
            let is_none = self.scope.constant(text).is_ok_and(|decay| decay.number() == Some(0.0));
            if !is_none && motive.notation == Notation::Unconditional {
                return error_at(text.at, "an unconditional directive has no goal to grow old, so its decay is 0");
            } else if !is_none {
                let age = parse(&Text::new("goal.age", Location::default()), Parser::expression)?;
                rank = Expression::binary("-", rank, Expression::binary("*", decay, age));
            }
        }
        let (argument, meaning) = match (motive.notation == Notation::Card, is_learned) {
            (true, false) => ("want", "its card's priority"),
            (true, true) => ("want", "its card's learned priority"),
            (false, false) => ("goal", "its directive's weight"),
            (false, true) => ("goal", "its directive's learned weight"),
        };
        let is_settled = Form::Field(Box::new(Form::Bound(argument.into()).into()), "settled".into());
        let met = self.plain(Effect::Veto, format!("its {argument} has been met"), Location::default());
        let met = matches!(motive.notation, Notation::Card | Notation::Directive)
            .then(|| Consideration { condition: Some(is_settled.into()), ..met });
        let (rank, at) = (self.scope.number(&rank)?, motive.terms.last().map_or(Location::default(), |term| term.at));
        let rank = Consideration {
            veto: Some(format!("{meaning} is not above 0")),
            ..self.plain(Effect::Rank(rank), meaning, at)
        };
        Ok(met.into_iter().chain([rank]).collect())
    }

    /// One of the preferences among its sub-operators.
    fn preference(&mut self, text: &Text) -> Checked<Ordering> {
        let (preference, condition) = conditional(text, Parser::preference)?;
        let condition = self.scope.guard(condition.as_ref())?;
        let place =
            |name: &Text| match self.node.children.iter().find(|&&child| self.nodes[child].name.text == name.text) {
                Some(&child) => Ok(child),
                None => {
                    let hint = closest(name, self.node.children.iter().map(|&child| &*self.nodes[child].name));
                    error_at(name.at, format!("there is no operator `{}` here{hint}", name.text))
                }
            };
        let order = match preference {
            Preference::Best(name) => Order::Best(place(&name)?),
            Preference::Worst(name) => Order::Worst(place(&name)?),
            Preference::Order(names) => Order::Chain(names.iter().map(place).collect::<Checked<_>>()?),
        };
        Ok(Ordering { order, condition, words: text.text.clone(), position: self.scope.faults.position(text.at) })
    }

    fn learned_choice(&mut self, learn: &Learn) -> Checked<LearnedChoice> {
        if self.node.group != Group::Operators || self.node.children.len() < 2 {
            return error_at(learn.reward.at, "`learn` needs two or more `operators` to choose among");
        }
        let reward = self.scope.number(&parse(&learn.reward, Parser::expression)?)?;
        let situation = |text: &Text| {
            let value = self.scope.value(&parse(text, Parser::expression)?)?;
            if matches!(value.typing.kind, Kind::Object(_)) || value.typing.is_set {
                return error_at(
                    text.at,
                    "a situation is told by words, numbers and conditions, not by objects or lists",
                );
            }
            let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
            Ok(Formula { phrase: Some((words, self.scope.faults.position(text.at))), ..value.formula })
        };
        Ok(LearnedChoice { reward, by: learn.by.0.iter().map(situation).collect::<Checked<_>>()? })
    }
}
