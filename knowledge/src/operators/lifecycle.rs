//! Compiles a run of an operator, from its start to its end, and the steps of a script.
//!
//! A run is an elaboration of the top state, so what hangs from it (held commands, the options below) goes when it does.

use tercel_engine::Kind;
use tercel_text::closest;

use super::{
    actions::assign,
    compiler::{Compiler, Conditions, Mode},
    file::{Group, listed},
    syntax::{Parser, conditional, parse},
    tokens::{Checked, error_at},
    value::word,
};

impl Compiler<'_> {
    fn is_step(&self, index: usize) -> bool {
        self.nodes[self.nodes[index].parent].group == Group::Script
    }

    /// Makes the run while the option is chosen. Its anchor is the nearest operator, from it up, that is on the stack.
    pub(super) fn runs(&mut self, index: usize) {
        let node = &self.nodes[index];
        let (mut conditions, mut actions) = self.copy_arguments(index, "<o>", "<r>");
        conditions += "(<o> ^*parent <p>) (<p> ^*chosen <o>)";
        actions += &format!("(<k> ^*run*{} <r>) (<o> ^*run <r>) (<r> ^*of <o> ^*parent <p> ^*selected yes)", node.path);
        if !self.nodes[node.parent].has_lanes {
            actions += " (<r> ^*anchor <o>)";
        } else if !self.nodes[0].has_lanes {
            conditions += " (<p> ^*anchor <anchor>)";
            actions += " (<r> ^*anchor <anchor>)";
        }
        match (node.children.is_empty(), node.has_lanes) {
            (true, _) => {}
            (_, true) => actions += " (<k> ^*lanes <r>) (<r> ^*owner <o>)",
            (_, false) => actions += " (<o> ^*choice <r>)",
        }
        self.plain("run", Mode::Elaboration, &self.option(index), &conditions, &actions);
    }

    pub(super) fn lifecycle(&mut self, index: usize) {
        let (node, run, stopping) = (&self.nodes[index], self.run(index), self.stopping(index));
        let operator = &node.operator;
        // The run lags the stack by a wave, so an action must also see that its operator is still there, and is
        // not there only because the agent is stale.
        let on_stack =
            if self.nodes[0].has_lanes { "" } else { "(<r> ^*anchor <anchor>) (state <s> ^operator <anchor>)" };
        let selected = Conditions::default().and(on_stack).and("-(<k> ^*stale yes)");
        let starting = selected.and("-(<r> ^*begun yes)");
        for text in listed(&operator.hold) {
            self.attempt(|this| this.hold(text, &run));
        }
        for text in listed(&operator.once) {
            self.attempt(|this| this.once(text, &run, &selected));
        }
        let [done, interrupted] = ["(<r> ^*done yes)", "-(<r> ^*done yes)"].map(|text| Conditions::default().and(text));
        for (purpose, texts, scope, moment) in [
            ("on-start", &operator.on_start, &run, &starting),
            ("on-done", &operator.on_done, &stopping, &done),
            ("on-interrupt", &operator.on_interrupt, &stopping, &interrupted),
        ] {
            listed(texts).iter().for_each(|text| _ = self.attempt(|this| this.act(purpose, text, scope, moment)));
        }
        self.attempt(|this| this.finishing(index, &selected));
        if self.is_step(index) {
            self.attempt(|this| this.step(index));
        } else if let Some(next) = listed(&operator.next).first() {
            self.attempt(|_| error_at::<()>(next.at, "only a step of a `script` has a `next`"));
        }

        let needs = self.needs[index].clone();
        let stops = needs.stop || needs.runs || operator.on_done.is_some() || operator.on_interrupt.is_some();
        let started = format!("(<k> ^*started*{} <r>", node.path);
        if needs.start_time || operator.on_start.is_some() || operator.once.is_some() {
            let mut actions = "(<r> ^*begun yes)".to_owned();
            if let Some(&first) = node.children.first().filter(|_| node.group == Group::Script) {
                actions += &format!(" (<r> ^*step {})", word(&self.nodes[first].name));
            }
            self.rule("start", Mode::Action, &run, &starting, &actions);
        }
        if node.group == Group::Script {
            self.restart(index);
        }
        // What a run needs for its end does not wait for its start, since a reload may add the need while it runs.
        if let Some(clock) = needs.start_time.then(|| self.attempt(|this| this.clock(node.name.at))).flatten() {
            self.rule(
                "since",
                Mode::Action,
                &run,
                &selected.and(format!("-(<r> ^*since) (<in> ^{clock} <now>)")),
                "(<r> ^*since <now>)",
            );
        }
        if stops {
            // A run that must stop outlives its selection, so it keeps its arguments for good.
            let (arguments, kept) = self.copy_arguments(index, "<r>", "<r>");
            let conditions = selected.and(format!("-(<r> ^*enlisted yes) {arguments}"));
            self.rule("enlist", Mode::Action, &run, &conditions, &format!("{kept}{started}) (<r> ^*enlisted yes)"));
            for ending in [format!("-(<k> ^*run*{} <r>)", node.path), "(<r> ^*done yes)".into()] {
                self.plain(
                    "end",
                    Mode::Elaboration,
                    &self.global(),
                    &format!("{started}) {ending}"),
                    "(<r> ^*ended yes)",
                );
            }
            self.plain("stop", Mode::Upkeep, &stopping, "", &format!("{started} -)"));
        }
        if needs.runs {
            let (cell, mut conditions) = (format!("*runs*{}", node.path), Conditions::default());
            self.cell(&cell, "0");
            let actions = assign(&cell, "(+ <old> 1)", &mut conditions);
            self.rule("count-run", Mode::Action, &stopping, &conditions, &actions);
        }
    }

    /// Takes a script back to its start if a reload has left it at a step that it no longer has, or at none.
    fn restart(&mut self, index: usize) {
        let steps: Vec<_> = self.nodes[index].children.iter().map(|&step| word(&self.nodes[step].name)).collect();
        let Some(first) = steps.first() else { return };
        let (run, others) = (self.run(index), steps.join(" <> "));
        let lost = format!("(<r> ^*step {{ <lost> <> *end <> {others} }})");
        self.plain("restart", Mode::Upkeep, &run, &lost, &format!("(<r> ^*step <lost> - ^*step {first})"));
        self.plain("restart", Mode::Upkeep, &run, "(<r> ^*begun yes -^*step)", &format!("(<r> ^*step {first})"));
    }

    /// The ways in which a run comes to be done, and the rest that follows.
    fn finishing(&mut self, index: usize, selected: &Conditions) -> Checked<()> {
        let (node, run, option) = (&self.nodes[index], self.run(index), self.option(index));
        let mut endings = Vec::new();
        if let Some(until) = &node.operator.until {
            let mut holds = Conditions::default();
            self.test(&parse(until, Parser::expression)?, &option, &mut holds)?;
            if holds.is_empty() {
                self.warn(
                    until.at,
                    format!("`{}` can never be selected: `until` always holds; try `lasts: 0`", node.path),
                );
            }
            self.rule("until", Mode::Elaboration, &option, &holds, "(<o> ^*achieved yes)");
            self.plain("achieved", Mode::Elaboration, &option, "(<o> ^*achieved yes -^*run)", "(<o> ^*blocked yes)");
            self.document("its `until` holds already", until.at);
            endings.push(("(<r> ^*of.*achieved yes)".to_owned(), "it is done, by its `until`", until.at));
        }
        if let Some(lasts) = &node.operator.lasts {
            let clock = self.clock(lasts.at)?;
            let mut conditions = selected.and(format!("-(<r> ^*due) (<in> ^{clock} <now>)"));
            let span = self.operand(&parse(lasts, Parser::expression)?, &Kind::Float, &run, &mut conditions)?;
            self.rule("deadline", Mode::Action, &run, &conditions, &format!("(<r> ^*due (+ <now> {span}))"));
            endings.push((
                format!("(<r> ^*due <due>) (<in> ^{clock} >= <due>)"),
                "it is done, by its `lasts`",
                lasts.at,
            ));
        }
        if node.group == Group::Script {
            let is_over = if node.children.is_empty() { "" } else { "(<r> ^*step *end)" };
            endings.push((is_over.into(), "it is done: its script has ended", node.name.at));
        } else if endings.is_empty() && self.is_step(index) && node.children.is_empty() && node.operator.hold.is_none()
        {
            endings.push((String::new(), "it is done as soon as it starts", node.name.at));
        }
        if endings.is_empty() && !self.is_step(index) {
            return Ok(());
        }
        self.needs[index].start_time = true;
        let is_step = self.is_step(index);
        let actions = if is_step { "(<r> ^*done yes) (<p> ^*over yes)" } else { "(<r> ^*done yes)" };
        for (ending, meaning, at) in endings {
            self.plain(
                "done",
                Mode::Upkeep,
                &run,
                &format!("(<r> ^*begun yes -^*done yes ^*parent <p>) {ending}"),
                actions,
            );
            self.document(meaning, at);
        }
        self.plain("rest", Mode::Elaboration, &option, "(<o> ^*run.*done yes)", "(<o> ^*resting yes)");

        // What starts and ends within one tick waits for the next, or it could go round for ever.
        let (clock, spent) = (self.clock(node.name.at)?, format!("*spent*{}", node.path));
        let keeper = if is_step { "*parent" } else { "*of" };
        let at_once =
            format!("(<r> ^*done yes ^*since <now> ^{keeper} <keeper>) (<in> ^{clock} <now>) -(<keeper> ^{spent})");
        self.plain("spend", Mode::Upkeep, &run, &at_once, &format!("(<keeper> ^{spent} <now>)"));
        let (path, scope) = if is_step { ("*parent.", self.run(node.parent)) } else { ("", option.clone()) };
        self.plain("rest", Mode::Elaboration, &option, &format!("(<o> ^{path}{spent} <then>)"), "(<o> ^*resting yes)");
        self.document("it has had its turn in this tick", node.name.at);
        let later = format!("({} ^{spent} <then>) (<in> ^{clock} <> <then>)", scope.holder);
        self.plain("wake", Mode::Upkeep, &scope, &later, &format!("({} ^{spent} <then> -)", scope.holder));
        Ok(())
    }

    /// Passes over a step that cannot run, and moves the script on from one that is over.
    fn step(&mut self, index: usize) -> Checked<()> {
        let (nodes, node) = (self.nodes, &self.nodes[index]);
        let (script, steps) = (self.run(node.parent), &nodes[node.parent].children);
        let (turn, spent) = (format!("(<r> ^*step {})", word(&node.name)), format!("*spent*{}", node.path));
        let unable = format!(
            "{turn} (<r> -^*over yes -^{spent}) -{{(<r> ^*option <o>) (<o> ^*able yes)}} (<in> ^{} <now>)",
            self.clock(node.name.at)?
        );
        self.plain("pass", Mode::Upkeep, &script, &unable, &format!("(<r> ^*over yes ^{spent} <now>)"));

        let names = || steps.iter().map(|&step| &*nodes[step].name);
        let mut otherwise = Conditions::default().and(format!("{turn} (<r> ^*over yes)"));
        let advance = |this: &mut Self, conditions: &Conditions, to: Option<&str>| {
            let to = to.map_or("*end".into(), word);
            let actions = format!("(<r> ^*over yes - ^*step {} - ^*step {to})", word(&node.name));
            this.rule("next", Mode::Upkeep, &script, conditions, &actions);
        };
        for text in listed(&node.operator.next) {
            let (name, condition) = conditional(text, Parser::name)?;
            let to = names().find(|step| *step == name.text);
            if to.is_none() && name.text != "end" {
                let hint = closest(&name, names().chain(["end"]));
                return error_at(name.at, format!("this script has no step `{}`{hint}", name.text));
            }
            let (holds, mut taken) = (self.guard(condition.as_ref(), &script)?, otherwise.clone());
            taken.extend(holds.clone());
            advance(self, &taken, to);
            otherwise.negate(holds, text.at);
        }
        if !otherwise.are_impossible {
            advance(self, &otherwise, names().skip_while(|step| *step != node.name.text).nth(1));
        }
        Ok(())
    }
}
