//! Following an agent's selected operators, and saying why each one ends.
//!
//! The reason is taken in the wave in which the operator goes, since a few waves later there is no trace of it.

use serde::Serialize;

use super::{Fate, Reason, explainer::Explainer, patterns::written, search::Partial};
use crate::{
    cycle::View,
    memory::{ObjectId, WmeId, object_of, value_of},
    symbol::{Identifier, word},
};

/// An operator that has stopped being selected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Ending {
    /// Its name after those of the operators above.
    pub path: String,
    /// The tick in which it was selected, unless that was before the inspector came.
    pub since: Option<u64>,
    /// The tick in which it ended.
    pub tick: u64,
    /// How many decisions the agent had made by then.
    pub decision: u64,
    /// Why.
    pub reason: Reason,
}

/// Elements and objects go by their timetags and names here, which outlast a reload.
#[derive(Clone)]
struct Running {
    path: String,
    label: String,
    /// The timetag of its selection.
    selection: u64,
    operator: Option<Identifier>,
    /// The state or operator that it runs under.
    owner: Identifier,
    since: Option<u64>,
    /// The rule that made it, and what that matched.
    rule: Option<String>,
    grounds: Vec<Ground>,
    /// What its notation has said of it since, such as that it is done.
    omens: Vec<Reason>,
    /// The timetag of the newest element that says so.
    marked: Option<u64>,
}

#[derive(Clone)]
struct Ground {
    timetag: u64,
    object: Identifier,
    attribute: String,
    statement: String,
}

#[derive(Clone, Default)]
pub(super) struct Follower {
    running: Vec<Running>,
    has_looked: bool,
}

fn find(view: View, name: Identifier) -> Option<ObjectId> {
    view.state.memory.objects.all().find(|(_, it)| it.references > 0 && it.name == name).map(|(object, _)| object)
}

impl Follower {
    /// The selected operators, each with the tick in which it was selected.
    pub(super) fn running(&self) -> impl Iterator<Item = (&str, Option<u64>)> {
        self.running.iter().map(|running| (&*running.path, running.since))
    }

    /// Returns the operators that have ended since the last look.
    pub(super) fn look(&mut self, view: View, tick: u64) -> Vec<Ending> {
        let memory = &view.state.memory;
        let mut explainer = Explainer::new(view);
        let mut now = Vec::new();
        let since = std::mem::replace(&mut self.has_looked, true).then_some(tick);
        view.stack().walk_operators(&mut |lane| {
            let Some(selection) = lane.last_element() else { return };
            let record = &memory.elements[selection];
            let known = self.running.iter().position(|running| running.selection == record.timetag);
            let mut running = match known {
                Some(known) => self.running.remove(known),
                None => explainer.follow(lane.to_string(), selection, since),
            };
            let marks = explainer.marks(record.value, |attribute| explainer.is_telling(Some(attribute)));
            if marks.first().map(|&mark| memory.elements[mark].timetag) != running.marked {
                explainer.start_afresh();
                running.marked = marks.first().map(|&mark| memory.elements[mark].timetag);
                let omens: Vec<_> = marks.into_iter().flat_map(|mark| explainer.fact(mark, true)).collect();
                running.omens = if omens.is_empty() { running.omens } else { omens };
            }
            now.push(running);
        });
        let ended = std::mem::replace(&mut self.running, now);
        let ending = |running: &Running| {
            let is_above =
                |other: &&Running| running.path.rsplit_once('/').is_some_and(|(above, _)| above == other.path);
            explainer.start_afresh();
            let because = match ended.iter().find(is_above) {
                Some(_) if !running.omens.is_empty() => running.omens.clone(),
                Some(above) => vec![Reason::new(format!("{} above it ended", above.path))],
                None => explainer.ending(running),
            };
            let reason = Reason::new(format!("{} ended", running.label)).because(because);
            Ending {
                path: running.path.clone(),
                since: running.since,
                tick,
                decision: view.state.registers.decisions,
                reason,
            }
        };
        ended.iter().map(ending).collect()
    }
}

impl Explainer<'_> {
    fn follow(&self, path: String, selection: WmeId, since: Option<u64>) -> Running {
        let view = self.view;
        let memory = &self.view.state.memory;
        let record = &memory.elements[selection];
        let operator = object_of(record.value);
        let proposals = memory.filed_under(record.object).filter(|&it| memory.elements[it].value == record.value);
        let proposer = proposals.filter(|&it| view.memory().wme(it).is_acceptable()).find_map(|it| self.maker(it));
        // A notation proposes all its operators with one rule, so the rule that matters is the one that named it.
        let namer = operator.and_then(|operator| self.maker(memory.present(operator, word::NAME).next()?));
        let maker = proposer.filter(|&it| self.rule(it).is_some_and(|rule| !rule.generated)).or(namer).or(proposer);
        let rule = maker.and_then(|maker| self.rule(maker));
        let ground = |element: WmeId| {
            let (it, statement) =
                (view.memory().wme(element), self.statement(element, rule.is_some_and(|it| it.generated)));
            Ground { timetag: it.timetag(), object: it.identifier(), attribute: it.attribute().to_string(), statement }
        };
        Running {
            label: path.rsplit_once('/').map_or_else(String::new, |(above, _)| format!("{above}/"))
                + &self.label(record.value),
            path,
            selection: record.timetag,
            operator: operator.map(|operator| view.object(operator).identifier()),
            owner: view.object(record.object).identifier(),
            since,
            rule: rule.map(|rule| rule.name.clone()),
            grounds: maker.map_or_else(Vec::new, |maker| self.grounds(maker).0).into_iter().map(ground).collect(),
            omens: Vec::new(),
            marked: None,
        }
    }

    fn ending(&mut self, running: &Running) -> Vec<Reason> {
        let view = self.view;
        let operator = running.operator.and_then(|name| find(view, name));
        let choices = operator.map_or_else(Vec::new, |operator| self.choices_for(Some(value_of(operator))));
        let candidates = choices.iter().filter(|choice| choice.owner == running.owner).flat_map(|it| &it.candidates);
        let candidate = candidates.into_iter().find(|it| Some(it.identifier) == running.operator);
        if let Some(candidate) = candidate.filter(|it| !matches!(it.fate, Fate::Selected | Fate::Waiting)) {
            return vec![candidate.account()];
        } else if !running.omens.is_empty() {
            return running.omens.clone();
        }
        let is_state = running.owner.letter() == b'S' && operator.is_none_or(|_| candidate.is_none());
        if is_state
            && view.stack().frames().all(|frame| frame.state().identifier() != running.owner)
            && running.path.contains('/')
        {
            let text = format!("its state {} was removed, since something that it rested on changed", running.owner);
            return vec![Reason::new(text)];
        }
        let rule = view.knowledge.program.rules.iter().find(|rule| Some(&rule.name) == running.rule.as_ref());
        let Some(rule) = rule else { return vec![Reason::new("a reload has removed the rule that proposed it")] };
        let mut because: Vec<_> =
            running.grounds.iter().filter_map(|it| self.change(it, rule.generated)).take(3).collect();
        if because.is_empty() {
            because = self.failing(rule, &rule.conditions, &Partial::default());
        }
        if because.is_empty() && !rule.generated && candidate.is_none() {
            // It matches again by now, and all that it matched is still there.
            let negations = rule.conditions.iter().filter(|it| it.positive().is_none());
            let how = if negations.clone().count() == 1 { "failed" } else { "may have failed" };
            because.extend(
                negations.map(|it| Reason::new(format!("`{}` {how} for a moment", written(it))).at(it.position())),
            );
        }
        let text = match (rule.generated, because.is_empty()) {
            (true, _) => "it is no longer a candidate".into(),
            (_, true) if candidate.is_some() => "the impasse that it was selected in is over".into(),
            _ => format!("rule `{}` withdrew its proposal", rule.name),
        };
        vec![Reason::new(text).at(&rule.position).because(because)]
    }

    /// What has become of an element, unless it is still there.
    fn change(&self, ground: &Ground, is_generated: bool) -> Option<Reason> {
        let object = self.view.object(find(self.view, ground.object)?);
        let now: Vec<_> = object.augmentations().filter(|it| it.attribute().to_string() == ground.attribute).collect();
        let newer =
            now.iter().filter(|it| it.timetag() > ground.timetag).map(|it| self.statement(it.element(), is_generated));
        let text = match newer.last() {
            _ if now.iter().any(|it| it.timetag() == ground.timetag) => return None,
            Some(newer) if newer == ground.statement => format!("{newer} came anew"),
            Some(newer) => format!("{} gave way to {newer}", ground.statement),
            None => format!("{} went", ground.statement),
        };
        Some(Reason::new(text))
    }
}
