//! Watching an agent think.

use indexmap::IndexMap;

use super::{Candidate, CandidateStatus, Ending, Reason, Step, endings::OperatorTracker, explainer::Explainer, fits};
use crate::{
    agent::Agent,
    compile::KnowledgeBase,
    cycle::{Extent, Listener, Listeners, Observer, Stop, Until, View},
    io::{Change, Decision, Frame, Lane},
    program::Position,
    rete::Profiler,
};

/// How many endings are kept: for one tick, and as the latest of each operator.
const MOST_ENDINGS: usize = 1024;

/// One decision, and the firings that led up to it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mark {
    /// Counted from 1.
    pub decision: u64,
    /// What it did.
    pub steps: Vec<Step>,
    /// The paths of the operators that it selected or started.
    pub paths: Vec<String>,
    /// The places in the program of the rules that fired since the decision before, or since the tick began.
    pub fired: Vec<u32>,
}

/// How an operator fared at some moment of a tick.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Episode {
    /// How many decisions the agent had made by then.
    pub decision: u64,
    /// Whether it was selected.
    pub was_selected: bool,
    /// Why it was, or was not.
    pub reasons: Vec<Reason>,
}

/// The work that one rule has caused.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Cost {
    /// Its name.
    pub rule: String,
    /// Where the author wrote it.
    pub position: Position,
    /// How often it fired.
    pub firings: u64,
    /// How many elements were tried against its conditions. Rules that share a condition share its attempts evenly.
    pub attempts: f64,
}

impl Cost {
    /// Its attempts and firings together, by which costs are ordered.
    pub fn work(&self) -> f64 {
        self.attempts + self.firings as f64
    }
}

/// Has an agent think, and keeps what it takes to explain that afterwards. It changes no decision.
///
/// By itself it keeps the decisions of one tick. Each of the `with_` methods adds something that costs more.
#[derive(Clone, Default)]
pub struct Inspector {
    tick: u64,
    knowledge: Option<KnowledgeBase>,
    marks: Vec<Mark>,
    /// What has happened since the last decision.
    open: Mark,
    tracker: Option<OperatorTracker>,
    ended: Vec<Ending>,
    latest: IndexMap<String, Ending>,
    /// The decision whose moment is wanted, or `Some(None)` for each tick's last.
    wanted: Option<Option<u64>>,
    moment: Option<Agent>,
    /// An operator and a tick, and the best that the operator has fared in that tick, with when.
    question: Option<(String, u64)>,
    answer: Option<Episode>,
    /// Attempts and firings under the present knowledge, and the costs under any before.
    profiler: Option<(Box<Profiler>, Vec<u64>)>,
    costs: IndexMap<String, Cost>,
}

impl Inspector {
    /// Also keeps why each operator ends.
    #[must_use]
    pub fn with_endings(self) -> Self {
        Self { tracker: Some(OperatorTracker::default()), ..self }
    }

    /// Also counts what each rule costs.
    #[must_use]
    pub fn with_costs(self) -> Self {
        Self { profiler: Some(Default::default()), ..self }
    }

    /// Also keeps a copy of the agent as it was just after this decision or, with `None`, after each tick's last choice.
    /// Applying an operator often undoes the reasons for it, so this is the agent to ask for them.
    #[must_use]
    pub fn with_moment(self, decision: Option<u64>) -> Self {
        Self { wanted: Some(decision), ..self }
    }

    /// Also keeps how an operator fared in one tick, where it may have come and gone between the first choice and the last.
    #[must_use]
    pub fn with_question(self, operator: &str, tick: u64) -> Self {
        Self { question: Some((operator.into(), tick)), ..self }
    }

    /// For [that operator](Self::with_question), when it was last selected in that tick or else when it was last passed
    /// over.
    pub fn answer(&self) -> Option<&Episode> {
        self.answer.as_ref()
    }

    /// Keeps what `ask` says of the operator in question, unless that is less than is known already.
    fn consider(&mut self, view: View<'_>, ask: impl FnOnce(Explainer, &str) -> (bool, Vec<Reason>)) {
        let Some((operator, _)) = self.question.as_ref().filter(|(_, tick)| *tick == self.tick) else { return };
        let (was_selected, reasons) = ask(Explainer::new(view), operator);
        if !reasons.is_empty() && self.answer.as_ref().is_none_or(|known| was_selected >= known.was_selected) {
            self.answer = Some(Episode { decision: view.state.registers.decisions, was_selected, reasons });
        }
    }

    /// Starts a tick, and forgets the decisions, endings and moment of the last.
    pub fn begin(&mut self, tick: u64) {
        self.tick = tick;
        self.moment = None;
        self.open = Mark::default();
        self.marks.clear();
        self.ended.clear();
    }

    /// [`Agent::step`], watched.
    pub fn step(&mut self, agent: &mut Agent, until: Until, observer: &mut dyn Observer) -> Stop {
        self.think(agent, Extent::Until(until), Listeners::new(observer))
    }

    /// [`Agent::run`], watched.
    pub fn run(&mut self, agent: &mut Agent, decisions: u64, observer: &mut dyn Observer) -> Stop {
        self.think(agent, Extent::Decisions(decisions), Listeners::new(observer))
    }

    pub(crate) fn think(&mut self, agent: &mut Agent, extent: Extent, mut listeners: Listeners) -> Stop {
        if !self.knowledge.as_ref().is_some_and(|known| known.origin().is(agent.knowledge())) {
            self.costs = self.all_costs();
            if let Some(profiler) = &mut self.profiler {
                *profiler = Default::default();
            }
        }
        self.knowledge = Some(agent.knowledge.clone());
        self.open.decision = agent.decisions();
        self.wave_ended(agent.view());
        if let Some((profiler, _)) = &mut self.profiler {
            agent.state.get_mut().rete.matcher.profiler = Some(std::mem::take(profiler));
        }
        let stop = agent.think(extent, listeners.with(self));
        if let Some((profiler, _)) = &mut self.profiler {
            *profiler = agent.state.get_mut().rete.matcher.profiler.take().unwrap_or_default();
        }
        self.knowledge = Some(agent.knowledge.clone());
        stop
    }

    /// The decisions of this tick.
    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }

    /// The places in the program of the rules that have fired since the last of them.
    pub fn fired_since(&self) -> &[u32] {
        &self.open.fired
    }

    /// The copy that [`with_moment`](Self::with_moment) asks for, if this tick had that moment.
    pub fn moment(&self) -> Option<&Agent> {
        self.moment.as_ref()
    }

    /// The operators that have ended in this tick.
    pub fn endings(&self) -> &[Ending] {
        &self.ended
    }

    /// The latest ending of each operator that this path, or end of a path, fits.
    pub fn last_endings<'a>(&'a self, operator: &'a str) -> impl Iterator<Item = &'a Ending> {
        self.latest.values().filter(move |ending| fits(&ending.path, operator))
    }

    /// The tick in which the operator at this path was selected, if it still is and that was seen.
    pub fn since(&self, path: &str) -> Option<u64> {
        self.tracker.as_ref()?.running().find(|(own, _)| *own == path)?.1
    }

    /// What each rule has cost, the costliest first.
    pub fn costs(&self) -> Vec<Cost> {
        let mut costs: Vec<_> = self.all_costs().into_values().collect();
        costs.sort_by(|one, other| other.work().total_cmp(&one.work()));
        costs
    }

    fn all_costs(&self) -> IndexMap<String, Cost> {
        let mut costs = self.costs.clone();
        if let (Some(knowledge), Some((profiler, firings))) = (&self.knowledge, &self.profiler) {
            let rules = &knowledge.program().rules;
            for (index, (rule, attempts)) in
                rules.iter().zip(profiler.by_rule(&knowledge.0.network, rules.len())).enumerate()
            {
                let cost = costs.entry(rule.name.clone()).or_default();
                cost.rule = rule.name.clone();
                cost.position = rule.position.clone();
                cost.firings += firings.get(index).unwrap_or(&0);
                cost.attempts += attempts;
            }
        }
        costs
    }
}

impl Listener for Inspector {
    fn firing(&mut self, rule: u32) {
        self.open.fired.push(rule);
        if let Some((_, firings)) = &mut self.profiler {
            firings.resize(firings.len().max(rule as usize + 1), 0);
            firings[rule as usize] += 1;
        }
    }

    fn wave_ended(&mut self, view: View<'_>) {
        // What comes after the wanted moment is not part of its story.
        if self.moment.is_some() && self.wanted.flatten().is_some() {
            return;
        }
        self.consider(view, |mut explainer, operator| (false, explainer.hindrances(operator)));
        for ending in self.tracker.as_mut().map_or_else(Vec::new, |tracker| tracker.look(view, self.tick)) {
            if self.latest.len() < MOST_ENDINGS || self.latest.contains_key(&ending.path) {
                self.latest.insert(ending.path.clone(), ending.clone());
            }
            if self.ended.len() < MOST_ENDINGS {
                self.ended.push(ending);
            }
        }
    }

    fn decision_phase_ended(&mut self, view: View<'_>) {
        self.wave_ended(view);
        let decision = view.state.registers.decisions;
        let is_new = std::mem::replace(&mut self.open.decision, decision) < decision;
        if is_new {
            self.marks.push(std::mem::replace(&mut self.open, Mark { decision, ..Mark::default() }));
        }
        self.consider(view, |mut explainer, operator| {
            let all = explainer.choices_for(None).into_iter().flat_map(|choice| choice.candidates);
            let own: Vec<_> = all.filter(|candidate| fits(&candidate.path, operator)).collect();
            (own.iter().any(|it| it.status == CandidateStatus::Selected), own.iter().map(Candidate::account).collect())
        });
        if let (Some(knowledge), Some(wanted)) = (&mut self.knowledge, self.wanted)
            && wanted.is_none_or(|wanted| is_new && wanted == decision)
        {
            if knowledge.0.rules.len() != view.knowledge.rules.len() {
                *knowledge = KnowledgeBase(view.knowledge.clone().into());
            }
            let moment = self.moment.insert(Agent::with_state(knowledge, view.state.clone()));
            moment.state.get_mut().rete.matcher.profiler = None;
        }
    }
}

impl Observer for Inspector {
    fn decided(&mut self, decision: Decision<'_>) {
        self.open.steps.push(Step::from(decision));
        if decision.change() == Change::Operator {
            let mut lane = Lane::default();
            for operator in decision.stack().filter_map(Frame::operator) {
                lane.push(operator);
            }
            self.open.paths.push(lane.to_string());
        }
    }

    fn started(&mut self, lane: &Lane<'_>) {
        self.open.steps.push(Step::Activity(lane.names().map(Into::into).collect()));
        self.open.paths.push(lane.to_string());
    }
}
