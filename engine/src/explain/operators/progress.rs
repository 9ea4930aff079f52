//! What a run is waiting for and has reserved, and why one has failed.

use super::formulas::Reasoner;
use crate::{
    blackboard::{Delivery, Given, Marks, Stage},
    compile::operators::{
        code::{DefinitionKind, Node},
        details::{Reservation, slot},
    },
    cycle::Failure,
    explain::{Reason, rounded},
    operators::teamwork::hold,
    program::operators::{Aggregate, Group},
    symbol::Word,
};

/// How many of a tick's events are listed.
const MOST_EVENTS: usize = 40;

impl Reasoner<'_, '_, '_> {
    /// Why the candidate in hand cannot have a reservation.
    pub(super) fn refusal(&mut self, reservation: &Reservation) -> Reason {
        let words = &reservation.words;
        let Some(wanted) = hold(self.evaluator, reservation) else {
            let because = reservation.key.iter().flat_map(|key| self.value(key));
            return Reason::new(format!("it cannot reserve `{words}`")).because(because.collect::<Vec<_>>());
        };
        let annex = self.evaluator.blackboard.annex.as_ref();
        let rivals = annex.and_then(|it| it.rivals.get(it.refusals.iter().position(|&key| key == wanted.key)?));
        Reason::new(format!("`{words}` is reserved by {}", rivals.map_or("others of its team", String::as_str)))
    }

    /// What there is to say of the candidate in hand besides its conditions and its utility.
    pub(super) fn standing(&mut self, node: &Node) -> Vec<Reason> {
        let (code, details, mut reasons) = (self.evaluator.code, &node.details, Vec::new());
        let run = self.evaluator.focus.run.filter(|&run| self.evaluator.blackboard.runs[run].stage == Stage::Started);
        if let Some((binder, (first, number))) = node.binders.last().and_then(|it| Some((it, it.order.as_deref()?))) {
            let (value, extreme) =
                (self.evaluator.value(number), if *first == Aggregate::Most { "most" } else { "least" });
            let tense = if run.is_some() { "had" } else { "has" };
            let text = format!(
                "{} {tense} the {extreme} of those it could pick, and now has {}",
                binder.name,
                self.shown(value)
            );
            reasons.push(Reason::new(text).because(self.value(number)));
        }
        let Some(run) = run else {
            reasons.extend(details.needs.iter().flat_map(|needs| self.test(needs)));
            return reasons;
        };
        reasons.extend(details.reserves.iter().map(|it| Reason::new(format!("it has reserved `{}`", it.words))));
        if node.slots == 0 {
            return reasons;
        }
        reasons.extend(self.locals(node, run));
        let blackboard = &*self.evaluator.blackboard;
        if details.repeat.is_some() {
            reasons.push(Reason::new(format!(
                "its `for` has {} more to come",
                blackboard.slot(code, run, slot::REST).count()
            )));
        }
        let retries = blackboard.slot(code, run, slot::RETRIES).as_small_integer();
        reasons.extend(retries.map(|retries| Reason::new(format!("this is attempt {}", retries + 1))));
        reasons.extend(
            self.command(run).map(|command| Reason::new(format!("it waits for the game's answer to {command}"))),
        );
        if let Some(wait) = &details.wait {
            let event = code.definitions.iter().find(|(_, it)| it.kind.cell() == Some(wait.cell));
            let words = |name: &String| match blackboard.slot(code, run, wait.slot).is_missing() {
                true => format!("it waits for the event {name}"),
                false => format!("it has taken the event {name}, and will be done when the game has had its commands"),
            };
            reasons.extend(event.map(|(name, _)| Reason::new(words(name))));
        }
        let elapsed = blackboard.now - blackboard.runs[run].since;
        let span = details.timeout.as_ref().and_then(|timeout| self.evaluator.number(timeout));
        reasons.extend(span.map(|span| Reason::new(format!("it times out in {}", rounded(span - elapsed)))));
        reasons.extend((node.group == Group::Plan).then(|| self.plan(run)));
        reasons
    }

    /// The locals of a run that have values.
    pub(super) fn locals(&self, node: &Node, run: usize) -> Vec<Reason> {
        let own = node.details.locals.iter().filter(|local| Some(local.slot) != node.details.reserved);
        let values =
            own.map(|local| (&local.name, self.evaluator.blackboard.slot(self.evaluator.code, run, local.slot)));
        let known = values.filter(|(_, value)| !value.is_missing());
        known.map(|(name, value)| Reason::new(format!("{name} = {}", self.shown(value)))).collect()
    }

    /// This tick's events that no `wait` has taken, each with the file's handlers for its kind.
    pub(super) fn events(&self) -> Vec<Reason> {
        let (code, blackboard) = (self.evaluator.code, &*self.evaluator.blackboard);
        let mut events = Vec::new();
        for (name, definition) in &code.definitions {
            let DefinitionKind::Event(cell, _) = definition.kind else { continue };
            events.extend(blackboard.heap.members(&blackboard.state(code, cell)).iter().map(|&it| (it, name, cell)));
        }
        events.sort_by_key(|&(event, ..)| blackboard.heap.born(event));
        let account = |&(event, name, cell): &(Word, &String, u32)| {
            let fields =
                blackboard.heap.fields(&code.layout, event).map(|(name, it)| format!("{name}: {}", self.shown(it)));
            let handlers = code.node(0_u32).details.handlers.iter().filter(|handler| handler.cell == cell);
            let phrases = handlers.filter_map(|handler| code.phrases.get(handler.binder.set.phrase? as usize));
            Reason::new(format!("{name}({})", Vec::from_iter(fields).join(", ")))
                .because(phrases.map(|(_, position)| Reason::new("the file has an `on` for it").at(position)))
        };
        let more = events.len().checked_sub(MOST_EVENTS).filter(|&more| more > 0);
        events
            .iter()
            .take(MOST_EVENTS)
            .map(account)
            .chain(more.map(|it| Reason::new(format!("and {it} more"))))
            .collect()
    }

    /// The command that a run waits for, as an author would write it.
    fn command(&self, run: usize) -> Option<String> {
        let (code, blackboard) = (self.evaluator.code, &*self.evaluator.blackboard);
        let number = blackboard.slot(code, run, slot::COMMAND).as_small_integer()?;
        let is_own = |it: &Given| it.header().state == Delivery::Awaited && i64::from(it.header().id) == number;
        let command = Given::all(code, blackboard).find(is_own)?;
        let parameters = command.parameters().map(|(name, value)| format!("{name}: {}", self.shown(value)));
        Some(format!("{}({})", command.signature.name, Vec::from_iter(parameters).join(", ")))
    }

    /// Why the run in hand has failed.
    pub(super) fn failure(&mut self, run: usize, failure: Failure) -> Reason {
        let (code, blackboard) = (self.evaluator.code, &*self.evaluator.blackboard);
        let (it, node) = (blackboard.runs[run], code.node(blackboard.runs[run].node));
        let attempts = blackboard.slot(code, run, slot::RETRIES).as_small_integer();
        let attempts = attempts.map(|retries| format!(", after {} attempts", retries + 1)).unwrap_or_default();
        let text =
            format!("it has failed with the reason {}{attempts}", self.shown(blackboard.slot(code, run, slot::REASON)));
        let because = match failure {
            Failure::Refused => {
                vec![Reason::new(format!("the game answered {} with an error", self.command(run).unwrap_or_default()))]
            }
            Failure::NoCommand => {
                let because = node.details.command.iter().flat_map(|(_, parameters)| self.values(&parameters[..]));
                vec![Reason::new("its command lacks a parameter").because(because.collect::<Vec<_>>())]
            }
            Failure::Condition(place) => {
                node.details.fail[usize::from(place)].1.iter().flat_map(|it| self.test(it)).collect()
            }
            Failure::Timeout => vec![Reason::new(format!("it has run for {}", rounded(blackboard.now - it.since)))],
            Failure::Below => {
                let failed = blackboard.children(Some(run)).map(|child| &blackboard.runs[child]);
                let failed = failed.filter(|child| child.marks.contains(Marks::FAILED));
                failed.map(|child| Reason::new(format!("{} below it has failed", code.node(child.node).name))).collect()
            }
            Failure::Step => {
                Vec::from_iter(node.children.get(usize::from(it.step)).and_then(|&step| self.hindrances(step)))
            }
            Failure::Exhausted => {
                let steps = Vec::from_iter(node.children.iter().filter_map(|&step| self.hindrances(step)));
                vec![Reason::new("none of its alternatives has worked").because(steps)]
            }
            Failure::NoPlan => {
                let failed = blackboard.annex.as_ref().and_then(|annex| Some(annex.plan(it.id)?.failed.clone()));
                vec![self.lack_of_plan(node, &failed.unwrap_or_default())]
            }
        };
        Reason::new(text).at(&node.position).because(because)
    }
}
