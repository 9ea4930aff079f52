//! Compiles actions: commands, and changes to variables, timers and memories.

use tercel_engine::Kind;
use tercel_text::{Text, closest};

use super::{
    compiler::{Compiler, Conditions, Mode, Scope},
    design::Definition,
    kinds::{self, unknown},
    names::LONG_AGO,
    syntax::{Action, Expression, Parser, conditional},
    tokens::{Checked, error_at},
    value::word,
};

/// Replaces the value of one of `<k>`'s cells.
pub(super) fn assign(cell: &str, term: &str, conditions: &mut Conditions) -> String {
    *conditions = conditions.and(format!("(<k> ^{cell} <old>)"));
    format!("(<k> ^{cell} <old> - ^{cell} {term})")
}

impl Compiler<'_> {
    /// A command that stands on the output link for as long as the run and its condition do.
    pub(super) fn hold(&mut self, text: &Text, scope: &Scope) -> Checked<()> {
        let (Action::Command(name, parameters), condition) = conditional(text, Parser::action)? else {
            return error_at(text.at, "only a command can be held; put this under `once` or `on_start`");
        };
        let mut conditions = self.guard(condition.as_ref(), scope)?;
        let command = self.command(&name, &parameters, scope, &mut conditions)?;
        self.rule("hold", Mode::Elaboration, scope, &conditions, &format!("{command} (<c> ^:held yes)"));
        Ok(())
    }

    /// An action that is done when `moment` matches, which must be for one wave only.
    pub(super) fn act(&mut self, purpose: &str, text: &Text, scope: &Scope, moment: &Conditions) -> Checked<()> {
        let (action, condition) = conditional(text, Parser::action)?;
        let mut conditions = moment.clone();
        conditions.extend(self.guard(condition.as_ref(), scope)?);
        let effect = self.effect(&action, scope, &mut conditions)?;
        self.rule(purpose, Mode::Action, scope, &conditions, &effect);
        Ok(())
    }

    /// An action that is done each time that its condition becomes true while `selected` matches.
    pub(super) fn once(&mut self, text: &Text, scope: &Scope, selected: &Conditions) -> Checked<()> {
        let (action, condition) = conditional(text, Parser::action)?;
        let (latch, holds) = (self.attribute("did"), self.guard(condition.as_ref(), scope)?);
        let mut conditions = selected.and(format!("(<r> ^*begun yes -^*done yes -^{latch} yes)"));
        conditions.extend(holds.clone());
        let effect = self.effect(&action, scope, &mut conditions)?;
        self.rule("once", Mode::Action, scope, &conditions, &format!("{effect} (<r> ^{latch} yes)"));
        if !holds.is_empty() {
            let mut lapsed = Conditions::default().and(format!("(<r> ^{latch} yes)"));
            lapsed.negate(holds, text.at);
            self.rule("rearm", Mode::Action, scope, &lapsed, &format!("(<r> ^{latch} yes -)"));
        }
        Ok(())
    }

    fn effect(&mut self, action: &Action, scope: &Scope, out: &mut Conditions) -> Checked<String> {
        Ok(match action {
            Action::Command(name, parameters) => self.command(name, parameters, scope, out)? + " (<k> ^*issued <c>)",
            Action::Set(name, value) => {
                let kind = self.target(name, "variable")?;
                let term = self.operand(value, &kind, scope, out)?;
                assign(&word(name), &term, out)
            }
            Action::Start(name, span) => {
                self.target(name, "timer")?;
                let span = self.operand(span, &Kind::Float, scope, out)?;
                out.push(format!("(<in> ^{} <now>)", self.clock(name.at)?), name.at);
                assign(&format!("*timer*{}", name.text), &format!("(+ <now> {span})"), out)
            }
            Action::Stop(name) => {
                self.target(name, "timer")?;
                assign(&format!("*timer*{}", name.text), LONG_AGO, out)
            }
            Action::Forget(name) => {
                self.records(name, scope, out)?;
                // A goal is both in its queue and under its type.
                out.push("(<k> ^<memory> <m>)", name.at);
                "(<k> ^<memory> <m> -)".into()
            }
            Action::Settle(name) => {
                self.uses_settling = true;
                self.records(name, scope, out).map(|()| "(<m> ^settled yes)".into())?
            }
            Action::Print(parts) => {
                let terms = parts.iter().map(|part| self.operand(part, &unknown(), scope, out));
                format!("(write {} (crlf))", terms.collect::<Checked<Vec<_>>>()?.join(" "))
            }
        })
    }

    /// Binds `<m>` to the record that an argument names, or to each of a memory's.
    fn records(&mut self, name: &Text, scope: &Scope, out: &mut Conditions) -> Checked<()> {
        let is_argument = self.arguments[scope.node].iter().any(|(argument, _)| *argument == name.text);
        let holder = if is_argument { scope.holder } else { self.target(name, "memory").map(|_| "<k>")? };
        out.push(format!("({holder} ^{} <m>) (<m> ^*key)", word(name)), name.at);
        Ok(())
    }

    /// The kind of the variable, timer or memory that an action names.
    fn target(&mut self, name: &Text, noun: &str) -> Checked<Kind> {
        let definitions = &self.design.definitions;
        if definitions.get(name).map(Definition::noun) != Some(noun) {
            let known = definitions.0.iter().filter(|(_, it)| it.noun() == noun).map(|(name, _)| &**name);
            return error_at(name.at, format!("there is no {noun} `{}`{}", name.text, closest(name, known)));
        }
        Ok(self.define(name, name.at)?.typing.kind)
    }

    /// Actions that put a command, `<c>`, on the output link.
    fn command(
        &mut self,
        name: &Text,
        parameters: &[(Text, Expression)],
        scope: &Scope,
        out: &mut Conditions,
    ) -> Checked<String> {
        let declared = match self.vocabulary.map(|game| (game, game.commands.get(&name.text))) {
            Some((game, None)) => {
                let hint = closest(name, game.commands.keys().map(String::as_str));
                return error_at(name.at, format!("{} has no command `{}`{hint}", game.name, name.text));
            }
            Some((_, Some(kind))) => match kinds::fields(kind) {
                None => {
                    return error_at(
                        name.at,
                        format!("`{}` is {kind}; operators give only commands that are objects", name.text),
                    );
                }
                fields => fields,
            },
            None => None,
        };
        out.push("(<k> ^*out <out>)", name.at);
        let mut actions = format!("(<out> ^{} <c>)", word(name));
        for (index, (parameter, value)) in parameters.iter().enumerate() {
            if parameter.text == "status" {
                return error_at(
                    parameter.at,
                    "`status` is where the game answers a command, so it cannot be a parameter",
                );
            }
            let kind = declared.map_or(Some(unknown()), |fields| kinds::field(fields, parameter));
            let Some(kind) = kind else {
                let hint =
                    closest(parameter, declared.into_iter().flat_map(|fields| fields.keys().map(String::as_str)));
                return error_at(parameter.at, format!("`{}` has no parameter `{}`{hint}", name.text, parameter.text));
            };
            if parameters[..index].iter().any(|(earlier, _)| earlier.text == parameter.text) {
                return error_at(parameter.at, format!("`{}` is given twice", parameter.text));
            }
            let mut term = self.operand(value, &kind, scope, out)?;
            if kind == Kind::Integer && term.parse::<i64>().is_err() {
                term = format!("(int {term})");
            }
            actions += &format!(" (<c> ^{} {term})", word(parameter));
        }
        Ok(actions)
    }
}
