//! A group's offers as the decision procedure sees them: candidates with preferences, the file's and Soar rules' together.

use std::ops::Range;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{
    candidates::{Offer, Offers},
    evaluator::Evaluator,
};
use crate::{
    compile::{
        operators::code::{Code, Node, Op, Order},
        plan::PreferenceKind::{self, *},
    },
    decide::{Candidate, Comparison, PreferenceSource, RulePreferences},
    memory::{PreferenceId, WmeId},
    program::operators::Group,
};

/// Candidates of one operator leave a contest together or from the first on, so the last few speak for all. Up to this many
/// that claim nothing are drawn one by one like any others.
pub(super) const FEW_CANDIDATES: usize = 16;

/// What Soar rules have to say in a group.
#[derive(Default)]
pub(crate) struct Opinions {
    /// By candidate, its proposal. After those of the offers come the rules' own.
    pub(crate) proposals: Vec<WmeId>,
    /// By offer on channels, its proposal as an activity, for which rules may give their preferences instead.
    pub(crate) activities: Vec<WmeId>,
    pub(crate) places: HashMap<WmeId, usize>,
    /// The channels of the rules' own candidates.
    pub(crate) claims: Vec<Option<Vec<u32>>>,
    /// Those of the rules' own that are selected.
    pub(crate) selected: Vec<usize>,
}

impl Opinions {
    pub(super) fn clear(&mut self) {
        let Self { proposals, activities, places, claims, selected } = self;
        proposals.clear();
        activities.clear();
        places.clear();
        claims.clear();
        selected.clear();
    }
}

/// What bears on a choice besides each offer's own score.
#[derive(Default)]
pub(crate) struct Terms {
    /// The places of the group's preferences that apply.
    pub(crate) preferences: Vec<usize>,
    /// By offer, its learned value, if the group has a situation.
    pub(crate) values: Vec<f64>,
    pub(crate) opinions: Opinions,
}

impl Terms {
    /// Finds which of a group's preferences apply.
    pub(crate) fn start(&mut self, evaluator: &mut Evaluator, offers: &Offers, group: &Node) {
        self.preferences.clear();
        self.values.clear();
        self.opinions.clear();
        if !group.preferences.is_empty() {
            evaluator.enter(offers.owner);
            let holder = offers.running.first().map(|&run| evaluator.blackboard.runs[run].epoch);
            evaluator.focus.epoch = holder.unwrap_or(evaluator.blackboard.turn);
            let applying = group.preferences.iter().enumerate().filter(|(_, it)| evaluator.allows(&it.condition));
            self.preferences.extend(applying.map(|(place, _)| place));
        }
    }
}

/// A candidate is named by its place: the offers come first, in the order of the file, and then Soar rules' own.
#[derive(Clone, Copy)]
pub(crate) struct GroupPreferences<'a> {
    pub(crate) code: &'a Code,
    pub(crate) group: &'a Node,
    pub(crate) offers: &'a Offers,
    pub(crate) terms: &'a Terms,
    pub(crate) rules: Option<RulePreferences<'a>>,
}

impl<'a> GroupPreferences<'a> {
    /// The candidates, oldest first. Those that were there when the group began are in the order of the file, but with
    /// the members of lists after the others. The rest follow as they came.
    pub(crate) fn candidates(self, evaluator: &Evaluator, candidates: &mut Vec<Candidate<usize>>) {
        let count = self.offers.list.len().max(self.terms.opinions.proposals.len());
        candidates.clear();
        candidates.extend((0..count).map(|place| Candidate::new(&self, place)));
        if self.offers.arguments.is_empty() {
            return;
        }
        let (heap, runs) = (evaluator.heap(), &evaluator.blackboard.runs);
        let began = self.offers.owner.map_or(0, |owner| runs[owner].births);
        candidates[..self.offers.list.len()].sort_by_cached_key(|candidate| {
            let offer = &self.offers.list[candidate.id];
            let node = self.code.node(offer.node);
            let is_listed = node.binders.iter().any(|binder| matches!(binder.set.op, Op::List(_)));
            let objects = self.offers.arguments_of(offer, node).iter().filter(|it| it.is_object());
            let born = objects.map(|&object| heap.born(object)).max().unwrap_or(0);
            (if born > began { born } else { 0 }, is_listed, offer.node, born)
        });
    }

    pub(crate) fn is_selected(self, candidate: usize) -> bool {
        let offer = self.offers.list.get(candidate);
        offer.map_or_else(|| self.terms.opinions.selected.contains(&candidate), |offer| offer.focus.run.is_some())
    }

    /// `None` stands for every channel.
    pub(crate) fn claims(self, candidate: usize) -> Option<&'a [u32]> {
        match self.offers.list.get(candidate) {
            Some(offer) => self.code.node(offer.node).claims.as_deref(),
            None => self.terms.opinions.claims[candidate - self.offers.list.len()].as_deref(),
        }
    }

    fn orders(self) -> impl Iterator<Item = &'a Order> + Clone {
        self.terms.preferences.iter().map(move |&place| &self.group.preferences[place].order)
    }

    /// The places of an operator's offers.
    fn offers_of(self, node: u32) -> Range<usize> {
        let list = &self.offers.list;
        list.partition_point(|offer| offer.node < node)..list.partition_point(|offer| offer.node <= node)
    }

    /// The offers that the file says are better than one of this operator's.
    fn better_offers(self, node: u32) -> impl Iterator<Item = usize> {
        let earlier = if self.group.group == Group::Priority { 0..self.offers_of(node).start } else { 0..0 };
        let chains = self.orders().filter_map(move |order| match order {
            Order::Chain(chain) => Some(&chain[..chain.iter().rposition(|&it| it == node)?]),
            _ => None,
        });
        // A rule may reject any one candidate, so then each must speak for itself.
        let most = if self.rules.is_some() { usize::MAX } else { FEW_CANDIDATES };
        earlier.chain(chains.flatten().flat_map(move |&better| self.offers_of(better).rev().take(most)))
    }

    /// The kinds of preference that the file's `priority` and `prefer` give an operator.
    fn orders_for(self, node: u32) -> [Option<PreferenceKind>; 3] {
        [
            self.orders().any(|it| matches!(*it, Order::Best(best) if best == node)).then_some(Best),
            self.orders().any(|it| matches!(*it, Order::Worst(worst) if worst == node)).then_some(Worst),
            self.better_offers(node).next().map(|_| Worse),
        ]
    }

    /// The elements that Soar rules' preferences for a candidate hang from.
    pub(crate) fn proposals(self, candidate: usize) -> impl Iterator<Item = WmeId> {
        let Opinions { proposals, activities, .. } = &self.terms.opinions;
        let own = |list: &[WmeId]| list.get(candidate).and_then(|proposal| proposal.get());
        own(proposals).into_iter().chain(own(activities))
    }

    /// Whether a preference is a rule's own, and not the echo of an earlier choice.
    #[inline(always)]
    fn is_opinion(self, rules: RulePreferences, preference: PreferenceId) -> bool {
        self.code.rules.as_ref().is_some_and(|needs| !needs.adapters.contains(&rules.supports.maker(preference).rule))
    }
}

impl PreferenceSource for GroupPreferences<'_> {
    type Id = usize;
    type Reason = ();

    fn preferences(&self, candidate: usize) -> impl Iterator<Item = ((), PreferenceKind, f64)> {
        let mut all = SmallVec::<[_; 8]>::new();
        self.each_preference(candidate, |kind, number| all.push(((), kind, number)));
        all.into_iter()
    }

    #[inline(always)]
    fn each_preference(&self, candidate: usize, mut visit: impl FnMut(PreferenceKind, f64)) {
        if let Some(offer) = self.offers.list.get(candidate) {
            visit(Acceptable, 0.0);
            visit(Indifferent, 0.0);
            offer.score.preferences().for_each(|(kind, number)| visit(kind, number));
            if let Some(&value) = self.terms.values.get(candidate) {
                visit(NumericIndifferent, value);
            }
            if self.group.group == Group::Priority || !self.terms.preferences.is_empty() {
                self.orders_for(offer.node).into_iter().flatten().for_each(|kind| visit(kind, 0.0));
            }
        }
        let Some(rules) = self.rules else { return };
        for proposal in self.proposals(candidate) {
            for (preference, record) in rules.supports.of_element(rules.memory, proposal) {
                if self.is_opinion(rules, preference) {
                    visit(record.kind, record.number);
                }
            }
        }
    }

    /// Only Soar rules' are listed. The file's speak of whole operators, and [`betters`](Self::betters) has them.
    fn comparisons(&self, candidate: usize) -> impl Iterator<Item = Comparison<usize, ()>> {
        let places = &self.terms.opinions.places;
        let said =
            self.rules.iter().flat_map(move |rules| self.proposals(candidate).flat_map(|it| rules.comparisons(it)));
        said.filter_map(|it| {
            Some(Comparison {
                reason: (),
                kind: it.kind,
                first: *places.get(&it.first)?,
                second: *places.get(&it.second)?,
            })
        })
    }

    fn betters(&self, candidate: usize) -> impl Iterator<Item = ((), usize)> {
        let own = self.offers.list.get(candidate).into_iter().flat_map(|offer| self.better_offers(offer.node));
        let ranked = self.comparisons(candidate).filter_map(Comparison::ranking);
        let others = ranked.filter(move |&(_, _, worse)| worse == candidate).map(|(_, better, _)| better);
        own.chain(others).filter(move |&better| better != candidate).map(|better| ((), better))
    }

    fn clash(&self, one: usize, other: usize) -> bool {
        let claims = self.claims(one).zip(self.claims(other));
        one == other || claims.is_none_or(|(own, others)| own.iter().any(|channel| others.contains(channel)))
    }
}

/// Offers of which nothing is said but their own scores.
pub(super) struct Scores<'a>(pub(super) &'a [Offer]);

impl PreferenceSource for Scores<'_> {
    type Id = usize;
    type Reason = ();

    #[inline(always)]
    fn preferences(&self, candidate: usize) -> impl Iterator<Item = ((), PreferenceKind, f64)> {
        self.0[candidate].score.preferences().map(|(kind, number)| ((), kind, number))
    }

    fn comparisons(&self, _: usize) -> impl Iterator<Item = Comparison<usize, ()>> {
        std::iter::empty()
    }

    fn clash(&self, _: usize, _: usize) -> bool {
        true
    }
}
