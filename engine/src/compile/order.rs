//! The order in which a rule's conditions are matched. It changes speed and never meaning.
//!
//! The order is greedy: tests that can only narrow the search come first, then steps that lead to such tests, then
//! steps that multiply the partial matches, and last the values that change often and that nothing else needs.

use smallvec::SmallVec;

use super::{
    attribute_stats::AttributeStats,
    clause::{Clause, Demands, Triple, Variable},
};
use crate::{
    program::Relation,
    symbol::{Value, word},
};

/// The kinds of step, most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    SelectedOperator,
    Test,
    TowardsTest,
    Negation,
    Needed,
    SteadyLeaf,
    ConjunctiveNegation,
    FanOutTowardsTest,
    FanOut,
    /// One of several on the same slot, whose value a condition that does not fan out could find. That would leave it
    /// only a test.
    AvoidableFanOut,
    VolatileLeaf,
    FanOutLeaf,
}

/// The lowest goes first. Ties go to the lowest attribute, so that rules written in different orders share nodes.
type Rank = (Urgency, usize, Option<Value>);

struct Orderer<'a> {
    clauses: &'a [Clause],
    /// By clause, whether its attribute may have many values, and whether they change often.
    is_many_valued: Vec<bool>,
    is_volatile: Vec<bool>,
    bound: Vec<bool>,
    placed: Vec<bool>,
    /// For each variable, the positive clauses whose identifier it is.
    hanging: Vec<SmallVec<[usize; 4]>>,
    /// For each variable, how many clauses mention it.
    mentions: Vec<usize>,
    /// For each negation, the variables that it shares with the positive clauses.
    needs: Vec<SmallVec<[Variable; 2]>>,
    /// For each variable, whether it is the value of a clause whose attribute has one value.
    has_single_source: Vec<bool>,
    /// By clause, its rank, until another variable is bound.
    ranks: Vec<Option<Rank>>,
}

/// Returns indices into `clauses`. `bound` says which variables have values beforehand.
pub(super) fn order(clauses: &[Clause], bound: Vec<bool>, stats: &AttributeStats) -> Vec<usize> {
    if clauses.len() == 1 {
        return vec![0];
    }
    let mut hanging = vec![SmallVec::new(); bound.len()];
    let mut mentions = vec![0; bound.len()];
    let mut equated = vec![false; bound.len()];
    let mut has_single_source = vec![false; bound.len()];
    for (index, clause) in clauses.iter().enumerate() {
        for variable in clause.variables() {
            mentions[variable] += 1;
        }
        if let Some(triple) = clause.triple() {
            for &variable in triple.identifier.variables.iter() {
                hanging[variable].push(index);
            }
            for variable in triple.equated() {
                equated[variable] = true;
            }
            let is_single =
                triple.attribute.constant().is_some() && !triple.acceptable && !stats.is_many_valued(triple);
            for &variable in &triple.value.variables {
                has_single_source[variable] |= is_single;
            }
        }
    }
    let shared = |clause: &Clause| match clause {
        Clause::Present(_) => SmallVec::new(),
        Clause::Absent(_) => clause.variables().into_iter().filter(|&variable| equated[variable]).collect(),
    };
    let each =
        |test: &dyn Fn(&Triple) -> bool| clauses.iter().map(|clause| clause.triple().is_some_and(test)).collect();
    let mut orderer = Orderer {
        clauses,
        is_many_valued: each(&|triple| stats.is_many_valued(triple)),
        is_volatile: each(&|triple| triple.attribute.constant().is_none_or(|attribute| stats.is_volatile(attribute))),
        placed: vec![false; clauses.len()],
        needs: clauses.iter().map(shared).collect(),
        has_single_source,
        ranks: vec![None; clauses.len()],
        bound,
        hanging,
        mentions,
    };
    (0..clauses.len()).map(|_| orderer.place_next()).collect()
}

impl Orderer<'_> {
    fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.clauses.len()).filter(|&index| !self.placed[index])
    }

    fn place_next(&mut self) -> usize {
        let started = self.bound.contains(&true) || self.placed.contains(&true);
        let mut best: Option<(Rank, usize)> = None;
        for index in 0..self.clauses.len() {
            let is_connected = !self.placed[index]
                && match &self.clauses[index] {
                    Clause::Present(triple) => self.has_variable(&triple.identifier),
                    Clause::Absent(_) => started && self.needs[index].iter().all(|&variable| self.bound[variable]),
                };
            if is_connected {
                let rank = self.ranks[index].unwrap_or_else(|| self.rank(index));
                self.ranks[index] = Some(rank);
                best = best.filter(|&(least, _)| least <= rank).or(Some((rank, index)));
            }
        }
        let next = best.map_or_else(|| self.new_root(), |(_, index)| index);
        self.placed[next] = true;
        for variable in self.clauses[next].triple().into_iter().flat_map(Triple::equated) {
            if !std::mem::replace(&mut self.bound[variable], true) && self.mentions[variable] > 1 {
                self.ranks.fill(None);
            }
        }
        next
    }

    /// The best first condition on an identifier that no other condition leads to, and that is a state.
    fn new_root(&self) -> usize {
        let mut reached = vec![false; self.bound.len()];
        let mut state = vec![false; self.bound.len()];
        for triple in self.open().filter_map(|index| self.clauses[index].triple()) {
            let own = &triple.identifier.variables;
            for variable in triple.reached().filter(|variable| !own.contains(variable)) {
                reached[variable] = true;
            }
            for &variable in own.iter() {
                state[variable] |= triple.state;
            }
        }
        let rank = |index: usize| {
            let triple = self.clauses[index].triple();
            let any = |flags: &[bool]| triple.is_some_and(|t| t.identifier.variables.iter().any(|&v| flags[v]));
            // One that shares no variable with the conditions so far would match every object that has its attribute.
            let is_tied = triple.is_some_and(|t| self.has_variable(&t.attribute) || self.has_variable(&t.value));
            (triple.is_none(), any(&reached), !any(&state), !is_tied, self.rank(index))
        };
        self.open().min_by_key(|&index| rank(index)).expect("a clause is left")
    }

    fn has_variable(&self, demands: &Demands) -> bool {
        demands.variables.iter().any(|&variable| self.bound[variable])
    }

    fn is_known(&self, demands: &Demands) -> bool {
        !demands.constants.is_empty() || self.has_variable(demands)
    }

    fn rank(&self, index: usize) -> Rank {
        match &self.clauses[index] {
            Clause::Present(triple) => {
                let (urgency, distance) = self.urgency(index, triple);
                (urgency, distance, triple.attribute.constant())
            }
            Clause::Absent(inner) => match &inner[..] {
                [Clause::Present(triple)] => (Urgency::Negation, 0, triple.attribute.constant()),
                _ => (Urgency::ConjunctiveNegation, inner.len(), None),
            },
        }
    }

    fn fans_out(&self, index: usize, triple: &Triple) -> bool {
        let many = self.is_many_valued[index];
        !self.is_known(&triple.value) && (triple.acceptable || many || !self.is_known(&triple.attribute))
    }

    fn urgency(&self, index: usize, triple: &Triple) -> (Urgency, usize) {
        let attribute = triple.attribute.constant();
        if matches!(attribute, Some(word::TYPE | word::QUIESCENCE))
            && matches!(triple.value.constant(), Some(word::STATE | word::T))
        {
            // Nearly every state passes these.
            return (Urgency::SteadyLeaf, 0);
        }
        if self.is_known(&triple.value) {
            return if self.is_known(&triple.attribute) { (Urgency::Test, 0) } else { (Urgency::TowardsTest, 1) };
        }
        let distance = self.distance_to_test(triple, 3);
        let needed = triple.reached().any(|variable| !self.bound[variable] && self.mentions[variable] > 1);
        let volatile = self.is_volatile[index];
        let width = usize::from(!self.is_known(&triple.attribute) && triple.attribute.choices.is_empty());
        let fans_out = self.fans_out(index, triple);
        let is_repeated = fans_out && self.is_repeated(index, triple);
        let is_avoidable = is_repeated && triple.value.variables.iter().any(|&it| self.has_single_source[it]);
        match (fans_out, distance) {
            _ if is_avoidable => (Urgency::AvoidableFanOut, distance.unwrap_or(8) + 8 * width),
            (true, Some(distance)) => (Urgency::FanOutTowardsTest, distance + 4 * width),
            (true, None) if self.leads_to_join(triple, 2) => (Urgency::FanOutTowardsTest, 1 + 4 * width),
            (true, None) if needed => (Urgency::FanOut, 2 * width + usize::from(is_repeated)),
            (true, None) => (Urgency::FanOutLeaf, width),
            (false, Some(1)) if attribute == Some(word::OPERATOR) => (Urgency::SelectedOperator, 0),
            (false, Some(distance)) => (Urgency::TowardsTest, distance),
            (false, None) if needed => (Urgency::Needed, usize::from(volatile)),
            (false, None) if volatile => (Urgency::VolatileLeaf, 0),
            (false, None) => (Urgency::SteadyLeaf, 0),
        }
    }

    /// Whether another clause has the same identifier and attribute. Together they multiply a set by itself.
    fn is_repeated(&self, index: usize, triple: &Triple) -> bool {
        let siblings = triple.identifier.variables.iter().flat_map(|&variable| &self.hanging[variable]).take(32);
        let mut others = siblings.filter(|&&other| other != index).filter_map(|&other| self.clauses[other].triple());
        triple.attribute.constant().is_some_and(|own| others.any(|other| other.attribute.constant() == Some(own)))
    }

    /// Whether a condition at most so far below it tests for a value that is bound. Such a test rules out far more than
    /// one that only picks a member of a set by its name.
    fn leads_to_join(&self, triple: &Triple, horizon: usize) -> bool {
        let below = triple.value.variables.iter().flat_map(|&variable| &self.hanging[variable]).take(16);
        let mut open = below.filter(|&&index| !self.placed[index]).filter_map(|&index| self.clauses[index].triple());
        open.any(|next| self.has_variable(&next.value) || horizon > 1 && self.leads_to_join(next, horizon - 1))
    }

    /// How many more conditions it takes, through single values, until one can fail on its value.
    fn distance_to_test(&self, triple: &Triple, horizon: usize) -> Option<usize> {
        let value = &triple.value;
        let compares = !value.comparisons.is_empty() && value.compared().all(|variable| self.bound[variable]);
        let only_differs = value.comparisons.iter().all(|&(relation, _)| relation == Relation::NotEqual);
        if self.is_known(value) || !value.choices.is_empty() || compares && !only_differs {
            return Some(0);
        }
        // Most values differ from any other, so a real test is better even if it is a little further.
        let weak = compares.then_some(2);
        let Some(horizon) = horizon.checked_sub(1) else { return weak };
        let below = value.variables.iter().flat_map(|&variable| &self.hanging[variable]).take(16);
        let open = below
            .filter(|&&index| !self.placed[index])
            .filter_map(|&index| Some((index, self.clauses[index].triple()?)));
        open.filter(|&(index, next)| !self.fans_out(index, next))
            .filter_map(|(_, next)| Some(1 + self.distance_to_test(next, horizon)?))
            .chain(weak)
            .min()
    }
}
