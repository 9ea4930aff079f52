//! The hierarchy of the teacher's goals: which exclude one another, in what order, and when each starts and ends.

use indexmap::IndexMap;

use super::{
    actions::Actions,
    episode::Observation,
    error::{MAX_GOALS, MimicError},
    examples::Examples,
    induce::Condition,
    literals::{Language, median_span},
    ticks::Ticks,
};

/// Goals below this level are passed over. Only a planner's recursion goes so deep.
pub(super) const MAX_DEPTH: usize = 8;
/// A goal's weight in all is its count of ticks to this power, so that a rare one is not given up for a common one.
const BALANCE: f32 = 0.4;
/// A tick in which a goal starts or ends counts this many times. In the others, sensors that merely echo the teacher's
/// own commands would tell the goal as well as its causes do.
const EMPHASIS: f32 = 4.0;
/// When a goal has been given its place, this many of the likeliest next ones are weighed again.
const MAX_REWEIGHED: usize = 12;
/// A difficulty above all that are measured, for a goal whose condition has not held up.
const HOPELESS: f32 = 3.0;

/// What ends a goal that outlasts the condition that started it.
pub(super) enum Ending {
    Until(Condition),
    Lasts(f32),
}

pub(super) struct Goal {
    /// Its name in the log.
    pub(super) name: String,
    pub(super) active: Ticks,
    /// In the order of their priority, once that is known.
    pub(super) children: Vec<Goal>,
    pub(super) when: Option<Condition>,
    pub(super) ending: Option<Ending>,
    pub(super) actions: Actions,
}

/// A goal that has yet to be given its place.
struct Waiting {
    goal: Goal,
    difficulty: f32,
    /// Whether a rival has been placed since that was worked out.
    is_stale: bool,
}

impl Goal {
    fn new(name: &str, active: Ticks) -> Self {
        Self { name: name.into(), active, children: Vec::new(), when: None, ending: None, actions: Actions::default() }
    }

    /// The goal that stands above the top ones, and is always active.
    pub(super) fn root(observations: &[&Observation]) -> Result<Self, MimicError> {
        let mut root = Self::new("", Ticks::listed(observations.len(), 0..observations.len()));
        let mut count = 0;
        for (tick, stack) in
            observations.iter().enumerate().flat_map(|(tick, it)| it.goals.iter().map(move |it| (tick, it)))
        {
            let mut goal = &mut root;
            for name in stack.iter().take(MAX_DEPTH) {
                let place = goal.children.iter().position(|child| *child.name == **name).unwrap_or_else(|| {
                    count += 1;
                    goal.children.push(Self::new(name, Ticks::none(observations.len())));
                    goal.children.len() - 1
                });
                goal = &mut goal.children[place];
                goal.active.insert(tick);
            }
            if count > MAX_GOALS {
                return Err(MimicError::TooManyGoals);
            }
        }
        Ok(root)
    }

    /// Whether they never run side by side, but for a few slips of the annotator.
    pub(super) fn excludes(&self, other: &Self) -> bool {
        100 * self.active.and(&other.active).count() < self.active.count().min(other.active.count())
    }

    /// Whether something was found that selects it.
    pub(super) fn is_learned(&self) -> bool {
        self.when.as_ref().is_none_or(|when| !when.is_never())
    }

    /// Orders the goals below it and finds their conditions. The one that is easiest to tell from all the rest goes
    /// first, and then the others need not be told from it.
    pub(super) fn learn_selection(&mut self, language: &Language, progress: &mut dyn FnMut()) {
        let wait = |goal| Waiting { goal, difficulty: 0.0, is_stale: true };
        let mut waiting: Vec<_> = std::mem::take(&mut self.children).into_iter().map(wait).collect();
        while !waiting.is_empty() {
            for place in 0..if self.children.is_empty() { waiting.len() } else { waiting.len().min(MAX_REWEIGHED) } {
                if std::mem::take(&mut waiting[place].is_stale) && waiting.len() > 1 {
                    // The last goal takes what the others miss, and the commonest is the safest to fall back on.
                    let goal = &waiting[place].goal;
                    let share =
                        goal.active.count() as f32 / self.free_for(goal).count().max(goal.active.count()) as f32;
                    waiting[place].difficulty = language.difficulty(&self.examples(goal, &waiting)) * (1.0 + share);
                }
            }
            waiting.sort_by(|one, other| one.difficulty.total_cmp(&other.difficulty));
            let Waiting { mut goal, difficulty, .. } = waiting.remove(0);
            let examples = self.examples(&goal, &waiting);
            let is_shut_out = self.shuts_out(&goal);
            let when = if is_shut_out { language.never() } else { language.induce(&examples) };
            let lasting =
                (!is_shut_out).then(|| persistence(language, &goal.active, &self.free_for(&goal), &examples, &when));
            (goal.when, goal.ending) = match lasting.flatten() {
                Some((start, ending)) => (Some(start), Some(ending)),
                // It may be easier once its rivals have their places. If none is, the commonest goes first.
                None if when.length == 0.0
                    && examples.baseline() > 0.0
                    && difficulty < HOPELESS
                    && !waiting.is_empty() =>
                {
                    let difficulty = HOPELESS + 1.0 / goal.active.count() as f32;
                    waiting.push(Waiting { goal, difficulty, is_stale: false });
                    continue;
                }
                // A doubtful condition is better than the loss of this goal or of its rivals.
                None if when.length == 0.0 && examples.baseline() > 0.0 && !is_shut_out => {
                    (language.best_guess(&examples).or(Some(when).filter(Condition::is_never)), None)
                }
                None => (Some(when).filter(|when| !when.is_always()), None),
            };
            for other in &mut waiting {
                other.is_stale |= goal.is_learned() && other.goal.excludes(&goal);
            }
            if goal.is_learned() {
                goal.learn_selection(language, progress);
            }
            self.children.push(goal);
            progress();
        }
    }

    /// Whether a child that needs no condition would take every tick that is left for a goal.
    fn shuts_out(&self, goal: &Self) -> bool {
        self.children.iter().enumerate().any(|(place, above)| {
            let mut higher = self.children[..place].iter().filter(|higher| higher.is_learned());
            above.when.is_none() && above.excludes(goal) && higher.all(|it| !it.excludes(above) || it.excludes(goal))
        })
    }

    /// The ticks in which none of the children placed so far shuts out a goal.
    fn free_for(&self, goal: &Self) -> Ticks {
        let above = self.children.iter().filter(|other| other.is_learned() && other.excludes(goal));
        above.fold(self.active.clone(), |free, other| free.without(&other.active))
    }

    fn examples(&self, goal: &Self, waiting: &[Waiting]) -> Examples {
        let free = self.free_for(goal);
        let weight = |ticks: &Ticks| libm::powf(ticks.count().max(1) as f32, BALANCE - 1.0);
        let turning = goal.active.firsts().or(&goal.active.following().without(&goal.active));
        let strata =
            |ticks: Ticks, weight| [(ticks.and(&turning), EMPHASIS * weight), (ticks.without(&turning), weight)];
        let mut rivals: Vec<_> = waiting.iter().map(|it| &it.goal).filter(|other| other.excludes(goal)).collect();
        rivals.sort_by_key(|rival| rival.active.count());
        let mut rest = free.without(&goal.active);
        let mut negative = Vec::new();
        for rival in rivals {
            // A goal that may exclude this one by mere chance says no more about it than any other tick does.
            if rival.active.firsts().count() * goal.active.count() * 2 >= self.active.count() {
                negative.extend(strata(rest.and(&rival.active), weight(&rival.active)));
                rest = rest.without(&rival.active);
            }
        }
        negative.extend(strata(rest, weight(&free.without(&goal.active))));
        Examples::weighted(&strata(goal.active.and(&free), weight(&goal.active)), &negative)
    }

    pub(super) fn count(&self) -> usize {
        self.children.iter().map(|child| 1 + child.count()).sum()
    }

    /// For each child that is learned, the numbers of its channels; or `None` if only one runs at a time.
    pub(super) fn channels(&self) -> Option<IndexMap<usize, Vec<usize>>> {
        let places: Vec<_> = (0..self.children.len()).filter(|&place| self.children[place].is_learned()).collect();
        let clash = |one: usize, other: usize| self.children[one].excludes(&self.children[other]);
        let pairs =
            || places.iter().flat_map(|&one| places.iter().filter(move |&&it| it > one).map(move |&it| (one, it)));
        if pairs().all(|(one, other)| clash(one, other)) {
            return None;
        }
        // A channel is a clique of goals that clash, and together the channels cover every clash.
        let mut cliques: Vec<Vec<usize>> = Vec::new();
        for (one, other) in pairs().filter(|&(one, other)| clash(one, other)) {
            if !cliques.iter().any(|clique| clique.contains(&one) && clique.contains(&other)) {
                let mut clique = vec![one, other];
                for &place in &places {
                    if clique.iter().all(|&member| clash(member, place)) {
                        clique.push(place);
                    }
                }
                cliques.push(clique);
            }
        }
        let held = |place: usize| (0..cliques.len()).filter(|&it| cliques[it].contains(&place)).collect();
        Some(places.iter().map(|&place| (place, held(place))).collect())
    }
}

/// A start and an end for a goal, if they explain it clearly better than one condition that holds throughout.
fn persistence(
    language: &Language,
    active: &Ticks,
    free: &Ticks,
    examples: &Examples,
    when: &Condition,
) -> Option<(Condition, Ending)> {
    let life_starts = &language.features.life_starts;
    let idle = free.without(active);
    let firsts = language.features.firsts(active).and(free);
    if when.loss(examples) < 0.01 * examples.positive.total() || 2 * firsts.count() > active.count() {
        return None;
    }
    let until = language.induce(&Examples::new(&active.following().and(&idle).without(life_starts), active));
    let endings = [
        Some(until).filter(|until| !until.is_never() && !until.is_always()).map(Ending::Until),
        median_span(language, &[active]).map(Ending::Lasts),
    ];
    let judge = |ending: Ending| {
        let (barred, length) = match &ending {
            Ending::Until(until) => (until.holds.clone(), until.length),
            Ending::Lasts(_) => (idle.emptied(), 1.0),
        };
        let start = language.induce(&Examples::new(&firsts, &idle.without(&barred)));
        let (mut selected, mut since) = (idle.emptied(), None);
        for tick in 0..language.features.length {
            let is_over = |since: &usize| match (&ending, &language.features.clock) {
                (Ending::Lasts(span), Some(clock)) => clock[tick] - clock[*since] >= f64::from(*span),
                _ => false,
            };
            since = since
                .filter(|since| !life_starts.has(tick) && !is_over(since))
                .or(start.holds.has(tick).then_some(tick));
            since = since.filter(|_| free.has(tick) && !barred.has(tick));
            if since.is_some() {
                selected.insert(tick);
            }
        }
        (examples.errors(&selected) + examples.price * (start.length + length), start, ending)
    };
    let best = endings.into_iter().flatten().map(judge).min_by(|one, other| one.0.total_cmp(&other.0))?;
    (best.0 < 0.8 * when.loss(examples) && !best.1.is_never() && !best.1.is_always()).then_some((best.1, best.2))
}
