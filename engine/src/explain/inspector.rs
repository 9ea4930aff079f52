//! Watching an agent think.

use indexmap::IndexMap;

use super::{
    Candidate, CandidateStatus, Choice, Ending, Outline, Reason, Step, endings::OperatorTracker, explainer::Explainer,
    fits, operators, outline,
};
use crate::{
    agent::{Agent, Mind},
    blackboard::Stage,
    compile::{Knowledge, KnowledgeBase},
    cycle::{Cause, Extent, Listener, Listeners, Observer, OperatorView, RuleRef, Stop, Until, View},
    io::{Change, Decision, Frame, Lane},
    long_term::Retrieval,
    operators::{OperatorState, Subject},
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

/// The work that one rule has caused, or one fact, memory or operator of an operator file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Cost {
    /// Its name.
    pub rule: String,
    /// Where the author wrote it.
    pub position: Position,
    /// How often it fired, was worked out or was selected.
    pub firings: u64,
    /// How many elements were tried against its conditions. Rules that share a condition share its attempts evenly.
    /// In an operator file, it is how many operations its expressions took.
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
    wants_outlines: bool,
    outlines: Option<Vec<Outline>>,
    /// By their numbers, an operator file's runs: each one's path, and the tick in which it was selected if that was seen.
    runs: IndexMap<u32, (String, Option<u64>)>,
    ended: Vec<Ending>,
    retrievals: Vec<Retrieval>,
    latest: IndexMap<String, Ending>,
    /// The decision whose moment is wanted, or `Some(None)` for each tick's last.
    wanted: Option<Option<u64>>,
    moment: Option<Agent>,
    /// An operator and a tick, and the best that the operator has fared in that tick, with when.
    question: Option<(String, u64)>,
    answer: Option<Episode>,
    /// Attempts and firings under the present knowledge, and the costs under any before.
    profiler: Option<(Box<Profiler>, Vec<u64>)>,
    /// The same for an operator file's definitions and operators: their operations, and how often each was worked out or
    /// selected.
    subjects: Vec<(u64, u64)>,
    costs: IndexMap<String, Cost>,
}

impl Inspector {
    /// Also keeps why each operator ends.
    #[must_use]
    pub fn with_endings(self) -> Self {
        Self { tracker: Some(OperatorTracker::default()), ..self }
    }

    /// Also keeps the lanes of Soar rules as each tick's last decision left them, which costs less than a moment.
    #[must_use]
    pub fn with_outlines(self) -> Self {
        Self { wants_outlines: true, ..self }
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
    fn consider(&mut self, decision: u64, ask: impl FnOnce(&str) -> (bool, Vec<Reason>)) {
        let Some((operator, _)) = self.question.as_ref().filter(|(_, tick)| *tick == self.tick) else { return };
        let (was_selected, reasons) = ask(operator);
        if !reasons.is_empty() && self.answer.as_ref().is_none_or(|known| was_selected >= known.was_selected) {
            self.answer = Some(Episode { decision, was_selected, reasons });
        }
    }

    /// Notes that a decision phase is over. Returns whether its moment is wanted.
    fn mark(&mut self, decision: u64, choices: impl FnOnce() -> Vec<Choice>) -> bool {
        let is_new = std::mem::replace(&mut self.open.decision, decision) < decision;
        if is_new {
            self.marks.push(std::mem::replace(&mut self.open, Mark { decision, ..Mark::default() }));
        }
        self.consider(decision, |operator| {
            let all = choices().into_iter().flat_map(|choice| choice.candidates);
            let own: Vec<_> = all.filter(|candidate| fits(&candidate.path, operator)).collect();
            (own.iter().any(|it| it.status == CandidateStatus::Selected), own.iter().map(Candidate::account).collect())
        });
        self.wanted.is_some_and(|wanted| wanted.is_none_or(|wanted| is_new && wanted == decision))
    }

    /// Keeps a copy of the agent, whose knowledge may have grown in this step.
    fn keep_moment(&mut self, knowledge: &Knowledge, mut mind: Mind) {
        let Some(known) = &mut self.knowledge else { return };
        if known.0.rules.len() != knowledge.rules.len() {
            *known = KnowledgeBase(knowledge.clone().into());
        }
        mind.rules_mut().into_iter().for_each(|state| state.rete.matcher.profiler = None);
        self.moment = Some(Agent::with_mind(known, mind));
    }

    /// What comes after the wanted moment is not part of its story.
    fn is_past_moment(&self) -> bool {
        self.moment.is_some() && self.wanted.flatten().is_some()
    }

    fn keep_ending(&mut self, ending: Ending) {
        if self.latest.len() < MOST_ENDINGS || self.latest.contains_key(&ending.path) {
            self.latest.insert(ending.path.clone(), ending.clone());
        }
        if self.ended.len() < MOST_ENDINGS {
            self.ended.push(ending);
        }
    }

    /// Catches up with an operator file's runs, which a reload may have ended since the last step.
    fn follow_runs(&mut self, view: OperatorView<'_>) {
        let mut before = std::mem::take(&mut self.runs);
        for run in &view.blackboard.runs {
            let known = before.swap_remove(&run.id).unwrap_or_else(|| (view.code().node(run.node).path.clone(), None));
            self.runs.insert(run.id, known);
        }
        for (path, since) in before.into_values().filter(|_| self.tracker.is_some()).collect::<Vec<_>>() {
            let reason = Reason::new(format!("{path} ended")).because([Reason::new("a reload has removed it")]);
            self.keep_ending(Ending { path, since, tick: self.tick, decision: view.blackboard.decisions, reason });
        }
    }

    fn subject(&mut self, place: usize) -> &mut (u64, u64) {
        self.subjects.resize(self.subjects.len().max(place + 1), (0, 0));
        &mut self.subjects[place]
    }

    /// Starts a tick, and forgets the decisions, endings, retrievals and moment of the last.
    pub fn begin(&mut self, tick: u64) {
        self.tick = tick;
        self.moment = None;
        self.outlines = None;
        self.open = Mark::default();
        self.marks.clear();
        self.ended.clear();
        self.retrievals.clear();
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
            self.subjects.clear();
        }
        self.knowledge = Some(agent.knowledge.clone());
        self.open.decision = agent.decisions();
        agent.operator_view().into_iter().for_each(|view| self.follow_runs(view));
        agent.rule_view().into_iter().for_each(|view| self.wave_ended(view));
        if let Some(((profiler, _), state)) = self.profiler.as_mut().zip(agent.mind.rules_mut()) {
            state.rete.matcher.profiler = Some(std::mem::take(profiler));
        }
        let stop = agent.think(extent, listeners.with(self));
        if let Some(((profiler, _), state)) = self.profiler.as_mut().zip(agent.mind.rules_mut()) {
            *profiler = state.rete.matcher.profiler.take().unwrap_or_default();
        }
        // An operator file's last choice in a tick is that nothing more changes.
        if let Some(view) = agent.operator_view().filter(|_| matches!(extent, Extent::Until(_)))
            && self.mark(agent.decisions(), || operators::choices(view))
        {
            self.keep_moment(view.knowledge, agent.mind.clone());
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

    /// What [`with_outlines`](Self::with_outlines) asks for, if the agent has only Soar rules and has decided in this tick.
    /// Otherwise its [own](Agent::outlines) stand.
    pub fn outlines(&self) -> Option<&[Outline]> {
        self.outlines.as_deref()
    }

    /// The operators that have ended in this tick.
    pub fn endings(&self) -> &[Ending] {
        &self.ended
    }

    /// What the long-term memories have answered in this tick.
    pub fn retrievals(&self) -> &[Retrieval] {
        &self.retrievals
    }

    /// The latest ending of each operator that this path, or end of a path, fits.
    pub fn last_endings<'a>(&'a self, operator: &'a str) -> impl Iterator<Item = &'a Ending> {
        self.latest.values().filter(move |ending| fits(&ending.path, operator))
    }

    /// The tick in which the operator at this path was selected, if it still is and that was seen.
    pub fn since(&self, path: &str) -> Option<u64> {
        let runs = self.runs.values().map(|(path, since)| (&**path, *since));
        runs.chain(self.tracker.as_ref()?.running()).find(|(own, _)| *own == path)?.1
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
            let code = knowledge.0.operators.as_deref();
            let subjects = code.into_iter().flat_map(|code| Subject::all(code).map(|subject| subject.name(code)));
            for (RuleRef { rule, position }, &(steps, times)) in subjects.zip(&self.subjects) {
                let cost =
                    costs.entry(format!("{rule} {position}")).or_insert(Cost { rule, position, ..Cost::default() });
                cost.firings += times;
                cost.attempts += steps as f64;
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
        if self.is_past_moment() {
            return;
        }
        self.consider(view.state.registers.decisions, |operator| (false, Explainer::new(view).hindrances(operator)));
        let mut endings = self.tracker.as_mut().map_or_else(Vec::new, |tracker| tracker.look(view, self.tick));
        // An operator file tells of its own operators, whatever the rules beside them see.
        if let Some(code) = &view.knowledge.operators {
            let is_declared =
                |path: &str| code.paths.contains_key(path) || code.nodes.iter().any(|node| node.name == path);
            endings.retain(|ending| !is_declared(&ending.path));
        }
        endings.into_iter().for_each(|ending| self.keep_ending(ending));
    }

    fn decision_phase_ended(&mut self, view: View<'_>) {
        self.wave_ended(view);
        let decision = view.state.registers.decisions;
        if self.wants_outlines && view.knowledge.operators.is_none() {
            self.outlines = Some(outline::of_stack(view.stack()));
        }
        if view.knowledge.operators.is_none() && self.mark(decision, || Explainer::new(view).choices_for(None)) {
            self.keep_moment(view.knowledge, view.state.clone().into());
        }
    }

    fn operators_decided(&mut self, view: OperatorView<'_>) {
        for run in view.blackboard.runs.iter().filter(|run| run.stage == Stage::Announced) {
            if !self.runs.contains_key(&run.id) && !self.is_past_moment() {
                self.runs.insert(run.id, (view.code().node(run.node).path.clone(), Some(self.tick)));
                self.worked_out(Subject::Operator(run.node.into()).place(view.code()));
            }
        }
        if self.mark(view.blackboard.decisions, || operators::choices(view)) {
            let state = OperatorState::of(view.blackboard.clone(), view.companion.cloned().map(Box::new));
            self.keep_moment(view.knowledge, Mind::Operators(state));
        }
    }

    fn wants_endings(&self) -> bool {
        true
    }

    fn run_ending(&mut self, view: OperatorView<'_>, run: usize, cause: Cause) {
        if self.is_past_moment() {
            return;
        }
        let known = self.runs.shift_remove(&view.blackboard.runs[run].id);
        if let Some((path, since)) = known.filter(|_| self.tracker.is_some()) {
            let (decision, reason) = (view.blackboard.decisions, operators::ending(view, run, cause));
            self.keep_ending(Ending { path, since, tick: self.tick, decision, reason });
        }
    }

    fn step_skipped(&mut self, view: OperatorView<'_>, script: usize, step: u32) {
        self.consider(view.blackboard.decisions, |operator| {
            let is_meant = fits(&view.code().node(step).path, operator);
            (false, Vec::from_iter(is_meant.then(|| operators::skipping(view, script, step)).flatten()))
        });
    }

    fn wants_costs(&self) -> bool {
        self.profiler.is_some()
    }

    fn worked(&mut self, subject: usize, steps: u64) {
        self.subject(subject).0 += steps;
    }

    fn worked_out(&mut self, subject: usize) {
        self.subject(subject).1 += 1;
    }
}

impl Observer for Inspector {
    fn wants_retrievals(&self) -> bool {
        !self.is_past_moment() && self.retrievals.len() < MOST_ENDINGS
    }

    fn retrieved(&mut self, retrieval: &Retrieval) {
        if self.wants_retrievals() {
            self.retrievals.push(retrieval.clone());
        }
    }

    fn decided(&mut self, decision: Decision<'_>) {
        self.open.steps.push(Step::from(decision));
        if decision.change() == Change::Operator {
            let name = |frame: Frame| frame.operator_name().map_or_else(|| "(unnamed)".into(), |name| name.to_string());
            let selected =
                decision.stack().filter(|frame| frame.operator_name().is_some() || frame.operator().is_some());
            self.open.paths.push(selected.map(name).collect::<Vec<_>>().join("/"));
        }
    }

    fn started(&mut self, lane: &Lane<'_>) {
        self.open.steps.push(Step::Activity(lane.names().map(Into::into).collect()));
        self.open.paths.push(lane.to_string());
    }
}
