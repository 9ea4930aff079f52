//! Following an agent's selected operators, and saying why each one ends.
//!
//! The reason is taken in the wave in which the operator goes, since a few waves later there is no trace of it.

use serde::Serialize;

use super::{CandidateStatus, Reason, explainer::Explainer, patterns::written, search::Partial};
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
    remarks: Vec<Reason>,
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
pub(super) struct OperatorTracker {
    running: Vec<Running>,
    has_looked: bool,
}

fn find(view: View, name: Identifier) -> Option<ObjectId> {
    view.state.memory.objects.all().find(|(_, it)| it.references > 0 && it.name == name).map(|(object, _)| object)
}

impl OperatorTracker {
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
                None => Running::new(&explainer, lane.to_string(), selection, since),
            };
            let marks = explainer.marks(record.value, |attribute| explainer.is_telling(Some(attribute)));
            if marks.first().map(|&mark| memory.elements[mark].timetag) != running.marked {
                explainer.start_afresh();
                running.marked = marks.first().map(|&mark| memory.elements[mark].timetag);
                let remarks: Vec<_> = marks.into_iter().flat_map(|mark| explainer.fact(mark, true)).collect();
                if !remarks.is_empty() {
                    running.remarks = remarks;
                }
            }
            now.push(running);
        });
        let ended = std::mem::replace(&mut self.running, now);
        let ending = |running: &Running| {
            let is_above =
                |other: &&Running| running.path.rsplit_once('/').is_some_and(|(above, _)| above == other.path);
            explainer.start_afresh();
            let because = match ended.iter().find(is_above) {
                Some(_) if !running.remarks.is_empty() => running.remarks.clone(),
                Some(above) => vec![Reason::new(format!("{} above it ended", above.path))],
                None => running.why_ended(&mut explainer),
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

impl Running {
    /// Notes what will be needed to say why an operator that has just been selected ends.
    fn new(explainer: &Explainer, path: String, selection: WmeId, since: Option<u64>) -> Self {
        let view = explainer.view;
        let memory = &explainer.view.state.memory;
        let record = &memory.elements[selection];
        let operator = object_of(record.value);
        let proposals = memory.filed_under(record.object).filter(|&it| memory.elements[it].value == record.value);
        let proposer = proposals.filter(|&it| view.memory().wme(it).is_acceptable()).find_map(|it| explainer.maker(it));
        // A notation proposes all its operators with one rule, so the rule that matters is the one that named it.
        let namer = operator.and_then(|operator| explainer.maker(memory.present(operator, word::NAME).next()?));
        let maker =
            proposer.filter(|&it| explainer.rule(it).is_some_and(|rule| !rule.generated)).or(namer).or(proposer);
        let rule = maker.and_then(|maker| explainer.rule(maker));
        let ground = |element: WmeId| {
            let (it, statement) =
                (view.memory().wme(element), explainer.statement(element, rule.is_some_and(|it| it.generated)));
            Ground { timetag: it.timetag(), object: it.identifier(), attribute: it.attribute().to_string(), statement }
        };
        Self {
            label: path.rsplit_once('/').map_or_else(String::new, |(above, _)| format!("{above}/"))
                + &explainer.label(record.value),
            path,
            selection: record.timetag,
            operator: operator.map(|operator| view.object(operator).identifier()),
            owner: view.object(record.object).identifier(),
            since,
            rule: rule.map(|rule| rule.name.clone()),
            grounds: maker.map_or_else(Vec::new, |maker| explainer.grounds(maker).0).into_iter().map(ground).collect(),
            remarks: Vec::new(),
            marked: None,
        }
    }

    fn why_ended(&self, explainer: &mut Explainer) -> Vec<Reason> {
        let view = explainer.view;
        let operator = self.operator.and_then(|name| find(view, name));
        let choices = operator.map_or_else(Vec::new, |operator| explainer.choices_for(Some(value_of(operator))));
        let candidates = choices.iter().filter(|choice| choice.owner == self.owner).flat_map(|it| &it.candidates);
        let candidate = candidates.into_iter().find(|it| Some(it.identifier) == self.operator);
        if let Some(candidate) =
            candidate.filter(|it| !matches!(it.status, CandidateStatus::Selected | CandidateStatus::Waiting))
        {
            return vec![candidate.account()];
        } else if !self.remarks.is_empty() {
            return self.remarks.clone();
        }
        let is_state = self.owner.letter() == b'S' && operator.is_none_or(|_| candidate.is_none());
        if is_state
            && view.stack().frames().all(|frame| frame.state().identifier() != self.owner)
            && self.path.contains('/')
        {
            let text = format!("its state {} was removed, since something that it rested on changed", self.owner);
            return vec![Reason::new(text)];
        }
        let rule = view.knowledge.program.rules.iter().find(|rule| Some(&rule.name) == self.rule.as_ref());
        let Some(rule) = rule else { return vec![Reason::new("a reload has removed the rule that proposed it")] };
        let mut because: Vec<_> =
            self.grounds.iter().filter_map(|it| it.change(explainer, rule.generated)).take(3).collect();
        if because.is_empty() {
            because = explainer.failing(rule, &rule.conditions, &Partial::default());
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
}

impl Ground {
    /// What has become of the element, unless it is still there.
    fn change(&self, explainer: &Explainer, is_generated: bool) -> Option<Reason> {
        let object = explainer.view.object(find(explainer.view, self.object)?);
        let now: Vec<_> = object.augmentations().filter(|it| it.attribute().to_string() == self.attribute).collect();
        let newer = now
            .iter()
            .filter(|it| it.timetag() > self.timetag)
            .map(|it| explainer.statement(it.element(), is_generated));
        let text = match newer.last() {
            _ if now.iter().any(|it| it.timetag() == self.timetag) => return None,
            Some(newer) if newer == self.statement => format!("{newer} came anew"),
            Some(newer) => format!("{} gave way to {newer}", self.statement),
            None => format!("{} went", self.statement),
        };
        Some(Reason::new(text))
    }
}
