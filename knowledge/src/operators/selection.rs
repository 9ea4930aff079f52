//! Compiles how an operator comes to be selected: its options, its conditions, and its preferences.
//!
//! Every option is always proposed, and rejected while it is not ready. So the option outlives any change in the sensed
//! numbers, and with it the selection and all that lies below.

use tercel_engine::{Kind, program::DeclaredOperator};
use tercel_text::{Text, closest};

use super::{
    actions::assign,
    compiler::{Compiler, Conditions, Mode},
    file::{Group, listed},
    kinds::Typing,
    names::LONG_AGO,
    syntax::{Consideration, Expression, Form, Parser, Preference, conditional, parse},
    tokens::{Checked, error_at, is_name},
    value::{Shape, Value, word},
};

pub(super) const BLOCK: &str = "(<o> ^*blocked yes)";

impl Compiler<'_> {
    /// The conditions under which a group's run `<p>` is chosen for, and the start of a preference there.
    pub(super) fn site(has_lanes: bool) -> (&'static str, &'static str) {
        if has_lanes {
            ("(<p> ^*owner <s>)", "(<s> ^:activity")
        } else {
            ("(state <s> ^*choice <p>)", "(<s> ^operator")
        }
    }

    /// Conditions and actions that copy an operator's arguments from one object to another.
    pub(super) fn copy_arguments(&self, node: usize, from: &str, to: &str) -> (String, String) {
        let names = self.arguments[node].iter().enumerate();
        let copy = |object| names.clone().map(|(n, (name, _))| format!("({object} ^{} <a{n}>) ", word(name))).collect();
        (copy(from), copy(to))
    }

    /// Makes an option for each combination of the operator's arguments, while the operator above is selected. Returns
    /// the filters on them.
    pub(super) fn options(&mut self, index: usize) -> Checked<Vec<Expression>> {
        let (node, parent) = (&self.nodes[index], &self.nodes[self.nodes[index].parent]);
        self.arguments[index] = self.arguments[node.parent].clone();
        let (inherited, mut actions) = self.copy_arguments(node.parent, "<r>", "<o>");
        let (mut scope, mut filters) = (self.run(node.parent), Vec::new());
        for binder in self.binders(&node.operator)? {
            let name = &binder.name;
            self.check_name(name)?;
            let is_taken = self.arguments[index].iter().any(|(argument, _)| *argument == name.text);
            if is_taken || name.text == "name" || self.design.definitions.index(name).is_some() {
                return error_at(name.at, format!("`{}` already has a meaning here", name.text));
            }
            scope = self.enter(&binder, &scope)?.0;
            let (_, member) = scope.locals[scope.locals.len() - 1].clone();
            actions += &format!("(<o> ^{} {}) ", word(name), self.term(&member, name.at, &mut Conditions::default()));
            self.arguments[index].push((binder.name.text, member.typing));
            filters.extend(binder.filter);
        }
        let turn =
            if parent.group == Group::Script { format!("(<r> ^*step {})", word(&node.name)) } else { String::new() };
        actions += &format!(
            "(<r> ^*option <o>) (<k> ^*option*{} <o>) (<o> ^name {} ^*parent <r>)",
            node.path,
            word(&node.name)
        );
        actions += &self.claims(index)?;
        self.plain("option", Mode::Elaboration, &scope, &format!("{inherited} {turn}"), &actions);
        let declared = self
            .rules
            .last()
            .map(|rule| DeclaredOperator::new(node.path.clone(), rule.name.clone(), rule.position.clone()));
        self.source_map.operators.extend(declared);
        Ok(filters)
    }

    fn claims(&self, index: usize) -> Checked<String> {
        let node = &self.nodes[index];
        let Some(claims) = &node.operator.claims else { return Ok(String::new()) };
        let above = std::iter::successors(Some(node.parent), |&at| (at > 0).then(|| self.nodes[at].parent));
        let holder = above.map(|at| &self.nodes[at]).find(|node| node.operator.claims.is_some());
        for channel in &claims.0 {
            if !is_name(channel) {
                return error_at(channel.at, "a channel's name is one word; write several as [\"hands\", \"voice\"]");
            } else if let Some(holder) = holder {
                let held = || listed(&holder.operator.claims).iter().map(|held| &**held);
                if !held().any(|held| held == channel.text) {
                    let hint = closest(channel, held());
                    return error_at(
                        channel.at,
                        format!("`{}` above does not hold `{}`{hint}", holder.path, channel.text),
                    );
                }
            }
        }
        // An option that claims nothing has itself for a channel, and so clashes with no other.
        let channels: Vec<_> = claims.0.iter().map(|channel| word(channel)).collect();
        Ok(format!(" (<o> ^:claims {})", if channels.is_empty() { "<o>".into() } else { channels.join(" ") }))
    }

    /// Makes an option `^*able` while its conditions hold and nothing blocks it.
    pub(super) fn readiness(&mut self, index: usize, filters: &[Expression]) {
        let (node, scope) = (&self.nodes[index], self.option(index));
        let mut conditions = Conditions::default().and(format!("-{BLOCK}"));
        let when = node.operator.when.iter().filter_map(|when| self.attempt(|_| parse(when, Parser::expression)));
        for test in when.collect::<Vec<_>>().iter().chain(filters) {
            self.attempt(|this| this.test(test, &scope, &mut conditions));
        }
        if conditions.are_impossible {
            self.warn(node.name.at, format!("`{}` can never be selected: its condition is always false", node.path));
        }
        // Its place is not part of the option, which would then be made anew when a reload moves it.
        let parent = &self.nodes[node.parent];
        let place =
            parent.children.iter().position(|&child| child == index).filter(|_| parent.group == Group::Priority);
        let priority = place.map(|place| format!("^*priority {place}")).unwrap_or_default();
        self.rule("able", Mode::Elaboration, &scope, &conditions, &format!("(<o> ^*able yes {priority})"));
        if let Some(rank) = &node.operator.rank {
            self.attempt(|this| {
                this.utility(index, ":rank", &parse(rank, Parser::expression)?, Conditions::default(), None)
            });
            self.document("its own `rank`", rank.at);
        }
        node.operator.motive.iter().for_each(|motive| _ = self.attempt(|this| this.rank_by_motive(index, motive)));
        for text in listed(&node.operator.consider) {
            self.attempt(|this| this.consideration(index, text));
        }
    }

    fn consideration(&mut self, index: usize, text: &Text) -> Checked<()> {
        let (consideration, condition) = conditional(text, Parser::consideration)?;
        let scope = self.option(index);
        let (mut applies, preference, number) = match consideration {
            Consideration::Utility(preference, number) => (Conditions::default(), preference, Some(number)),
            Consideration::Inertia(rank) => (Conditions::default().and("(<o> ^*run <r>)"), ":rank", Some(rank)),
            Consideration::Veto => (Conditions::default(), "", None),
            Consideration::Cooldown { shortest, longest, multiplier } => {
                let span = match longest {
                    Some(longest) => {
                        let at = shortest.at;
                        Expression::new(Form::Call("random".into(), vec![shortest, longest]), at)
                    }
                    None => shortest,
                };
                (self.cooldown(index, &span)?, ":multiplier", multiplier)
            }
        };
        applies.extend(self.guard(condition.as_ref(), &scope)?);
        match number {
            Some(number) => {
                let parent = &self.nodes[self.nodes[index].parent];
                // Utility comes after the symbolic preferences, so a weightless option would still shut out those below it.
                let is_ordered = parent.group != Group::Operators || !listed(&parent.operator.prefer).is_empty();
                let veto = (preference == ":multiplier" && is_ordered).then_some("a multiplier is 0");
                self.utility(index, preference, &number, applies, veto)?;
            }
            None => self.rule("veto", Mode::Elaboration, &scope, &applies, BLOCK),
        }
        self.document(&format!("`{}` applies", text.text), text.at);
        Ok(())
    }

    /// Conditions that hold for a span after each time that the operator ends.
    fn cooldown(&mut self, index: usize, span: &Expression) -> Checked<Conditions> {
        let (cell, stopping) = (self.attribute("cooldown"), self.stopping(index));
        self.needs[index].stop = true;
        self.cell(&cell, LONG_AGO);
        let mut conditions = Conditions::default().and(format!("(<in> ^{} <now>)", self.clock(span.at)?));
        let term = self.operand(span, &Kind::Float, &stopping, &mut conditions)?;
        let actions = assign(&cell, &format!("(+ <now> {term})"), &mut conditions);
        self.rule("cool", Mode::Action, &stopping, &conditions, &actions);
        self.before(&cell, span.at)
    }

    /// With a `veto`, a number of zero or less blocks the option, and those words say so.
    pub(super) fn utility(
        &mut self,
        index: usize,
        preference: &str,
        number: &Expression,
        mut applies: Conditions,
        veto: Option<&str>,
    ) -> Checked<()> {
        let (scope, parent) = (self.option(index), &self.nodes[self.nodes[index].parent]);
        let value = if let Some(meaning) = veto {
            let value = self.stored(number, &scope, &mut applies)?;
            let zero = Value { shape: Shape::Constant(0.into()), typing: Typing::from(Kind::Integer) };
            let mut is_zero = applies.clone();
            self.compare("<=", value.clone(), zero, number.at, &mut is_zero);
            self.rule("veto", Mode::Elaboration, &scope, &is_zero, BLOCK);
            self.document(meaning, number.at);
            value
        } else {
            self.value(number, &scope, &mut applies)?
        };
        value.typing.fit(&Kind::Float, number.at)?;
        let (term, (site, start)) = (self.term(&value, number.at, &mut applies), Self::site(parent.has_lanes));
        let conditions = applies.and(format!("(<o> ^*able yes ^*parent <p>) {site}"));
        self.rule(
            &preference[1..],
            Mode::Elaboration,
            &scope,
            &conditions,
            &format!("{start} <o> {preference} {term})"),
        );
        Ok(())
    }

    /// One of the preferences among an operator's sub-operators.
    pub(super) fn preference(&mut self, index: usize, text: &Text) -> Checked<()> {
        let (node, scope) = (&self.nodes[index], self.run(index));
        let (preference, condition) = conditional(text, Parser::preference)?;
        let (site, start) = Self::site(node.has_lanes);
        let conditions = self.guard(condition.as_ref(), &scope)?.and(site.replace("<p>", "<r>"));
        let nodes = self.nodes;
        let option = |name: &Text, variable: &str| {
            let names = || node.children.iter().map(|&child| &*nodes[child].name);
            if !names().any(|known| known == name.text) {
                return error_at(
                    name.at,
                    format!("there is no operator `{}` here{}", name.text, closest(name, names())),
                );
            }
            Ok(format!("(<r> ^*option {variable}) ({variable} ^name {} ^*able yes)", word(name)))
        };
        let mut prefer = |options: String, said: &str| {
            self.rule("prefer", Mode::Elaboration, &scope, &conditions.and(options), &format!("{start} <o> {said})"));
            self.document(&format!("`{}` applies", text.text), text.at);
        };
        match preference {
            Preference::Extreme(mark, name) => prefer(option(&name, "<o>")?, mark),
            Preference::Order(names) => {
                for (place, better) in names.iter().enumerate() {
                    for worse in &names[place + 1..] {
                        prefer(option(better, "<o>")? + &option(worse, "<worse>")?, "> <worse>");
                    }
                }
            }
        }
        Ok(())
    }
}
