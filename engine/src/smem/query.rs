//! Finding the most active concept that matches a cue.
//!
//! The search goes through the concepts that have the cue's rarest feature, from the most active down, and stops at the
//! first that has the rest. So its cost does not depend on how many others match.

use std::cmp::Ordering;

use foldhash::HashSet;

use super::{
    SemanticMemory, Side, Sources,
    activation::Rank,
    layer::{Feature, Posting},
};
use crate::{
    program::{ActivationMode, Edge, Semantic, StoredValue, UpdatePolicy},
    symbol::Symbol,
};

/// Up to this many concepts with one feature, looking at them all beats keeping them in order.
const FEW: u32 = 16;

/// An attribute, and its value unless any will do.
type Demand<'a> = (Symbol<'a>, Option<StoredValue<'a>>);

/// What a concept must be like.
#[derive(Clone, Default)]
pub(crate) struct Cue<'a> {
    pub(crate) present: Vec<Demand<'a>>,
    pub(crate) absent: Vec<Demand<'a>>,
    pub(crate) bounds: Vec<Bound<'a>>,
    pub(crate) extremes: Vec<Extreme<'a>>,
    pub(crate) prohibited: HashSet<u32>,
}

/// Some value of the attribute must be a number on one side of another, or perhaps equal to it.
#[derive(Clone, Copy)]
pub(crate) struct Bound<'a> {
    pub(crate) attribute: Symbol<'a>,
    pub(crate) side: Ordering,
    pub(crate) or_equal: bool,
    pub(crate) number: Symbol<'a>,
}

/// The concept must have the greatest, or the least, number for the attribute.
#[derive(Clone, Copy)]
pub(crate) struct Extreme<'a> {
    pub(crate) attribute: Symbol<'a>,
    pub(crate) side: Ordering,
}

/// The answer to a query.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub(crate) concept: u32,
    /// With what has spread to it. `None` if it has never been used.
    pub(crate) activation: Option<f64>,
}

/// A cue in the numbers of one layer.
struct Search<'a> {
    memory: &'a SemanticMemory,
    cue: &'a Cue<'a>,
    side: Side,
    /// The cue's demands, then the attributes of its bounds, then those of its extremes.
    present: Vec<Feature>,
    absent: Vec<Feature>,
    /// The rarest of them.
    lead: Feature,
}

impl<'a> Cue<'a> {
    fn demands(&self) -> impl Iterator<Item = Demand<'a>> {
        let numbers = self.bounds.iter().map(|it| it.attribute).chain(self.extremes.iter().map(|it| it.attribute));
        self.present.iter().copied().chain(numbers.map(|attribute| (attribute, None)))
    }
}

impl SemanticMemory {
    /// `None` if the layer lacks one of its constants.
    fn feature(&self, side: Side, (attribute, value): Demand<'_>) -> Option<Feature> {
        let constants = &self.layer(side).concepts.constants;
        let value = match value {
            Some(value) => Some(constants.find_target(value)?),
            None => None,
        };
        Some(Feature { attribute: constants.find(attribute)?, value })
    }

    fn count(&self, side: Side, demand: Demand<'_>) -> u32 {
        self.feature(side, demand).and_then(|it| self.layer(side).postings(it)).map_or(0, |postings| postings.count)
    }

    /// It changes nothing that a later query could notice. `work` counts the concepts that it looks at.
    pub(crate) fn query(&mut self, settings: &Semantic, cue: &Cue, sources: &Sources, work: &mut u64) -> Option<Found> {
        const SIDES: [Side; 2] = [Side::Shared, Side::Own];
        let lead =
            cue.demands().min_by_key(|&demand| self.count(Side::Shared, demand) + self.count(Side::Own, demand))?;
        let is_naive = settings.mode == ActivationMode::BaseLevel && settings.update_policy == UpdatePolicy::Naive;
        let is_exhaustive = is_naive || !cue.extremes.is_empty();
        for side in SIDES {
            if let Some(feature) = self.feature(side, lead).filter(|_| !is_exhaustive && self.count(side, lead) > FEW) {
                self.rank_feature(side, feature);
            }
        }
        let boosts = self.spread(settings, sources, work);
        let activation = |concept: u32| {
            let own = if is_naive { Some(self.fresh_activation(settings, concept)) } else { self.activation(concept) };
            let boosted = |boost| own.unwrap_or_else(|| super::activation::unused(settings, self.now())) + boost;
            boosts.get(&concept).map(boosted).or(own)
        };
        let searches = SIDES.map(|side| Search::new(self, cue, side, lead));
        let mut matches = Vec::new();
        for search in searches.iter().flatten() {
            let rank = |posting: Posting| Rank::new(activation(posting.concept), search.side, posting);
            let mut is_match = |concept: u32| {
                *work += 1;
                search.is_match(concept)
            };
            let postings = self.layer(search.side).postings(search.lead).into_iter().flat_map(|it| it.latest_first());
            let Some(ranks) = self.rankings.of(search.side, search.lead).filter(|_| !is_exhaustive) else {
                matches.extend(postings.filter(|posting| is_match(posting.concept)).map(rank));
                continue;
            };
            let unused = postings.filter(|posting| self.usage(posting.concept).is_none());
            let in_order = ranks.iter().rev().map(|rank| rank.posting).chain(unused);
            let mut plain = in_order.filter(|posting| !boosts.contains_key(&posting.concept));
            matches.extend(plain.find(|posting| is_match(posting.concept)).map(rank));
            let boosted = boosts.keys().filter(|&&concept| is_match(concept));
            matches.extend(boosted.filter_map(|&concept| search.posting(concept)).map(rank));
        }
        let best = if cue.extremes.is_empty() { matches.into_iter().max() } else { self.extreme(&searches, matches) }?;
        Some(Found { concept: best.posting.concept, activation: best.activation() })
    }

    fn activation(&self, concept: u32) -> Option<f64> {
        self.usage(concept).map(|usage| usage.activation())
    }

    /// From the most active down, a match takes the lead if it goes beyond the leader in every extreme.
    fn extreme(&self, searches: &[Option<Search>; 2], mut matches: Vec<Rank>) -> Option<Rank> {
        matches.sort_unstable();
        let mut leader: Option<(Rank, Vec<Symbol>)> = None;
        let mut numbers = Vec::new();
        for rank in matches.into_iter().rev() {
            let search = searches[self.side_of(rank.posting.concept) as usize].as_ref()?;
            numbers.clear();
            numbers.extend(search.extremes(rank.posting.concept));
            let is_beyond = |best: &[Symbol]| {
                let mut pairs = numbers.iter().zip(best).zip(&search.cue.extremes);
                pairs.all(|((number, best), extreme)| number.order(*best) == extreme.side)
            };
            if numbers.len() == search.cue.extremes.len() && leader.as_ref().is_none_or(|(_, best)| is_beyond(best)) {
                leader = Some((rank, numbers.clone()));
            }
        }
        leader.map(|(rank, _)| rank)
    }
}

impl<'a> Search<'a> {
    /// `None` if nothing in the layer could match.
    fn new(memory: &'a SemanticMemory, cue: &'a Cue<'a>, side: Side, lead: Demand<'_>) -> Option<Self> {
        let lead = memory.feature(side, lead)?;
        let present = cue.demands().map(|demand| memory.feature(side, demand)).collect::<Option<_>>()?;
        let absent = cue.absent.iter().filter_map(|&demand| memory.feature(side, demand)).collect();
        Some(Self { memory, cue, side, present, absent, lead })
    }

    fn edges(&self, concept: u32) -> &'a [Edge] {
        self.memory.layer(self.side).edges_of(concept)
    }

    fn posting(&self, concept: u32) -> Option<Posting> {
        let serial = self.lead.among(self.edges(concept)).iter().map(|edge| edge.serial).max()?;
        Some(Posting { serial, concept })
    }

    fn is_match(&self, concept: u32) -> bool {
        if self.cue.prohibited.contains(&concept) || self.memory.side_of(concept) != self.side {
            return false;
        }
        let edges = self.edges(concept);
        let is_within = |(bound, feature): (&Bound, &Feature)| {
            let mut orders = self.numbers(feature.among(edges)).map(|number| number.order(bound.number));
            orders.any(|order| order == bound.side || bound.or_equal && order == Ordering::Equal)
        };
        self.present.iter().all(|feature| !feature.among(edges).is_empty())
            && self.absent.iter().all(|feature| feature.among(edges).is_empty())
            && self.cue.bounds.iter().zip(&self.present[self.cue.present.len()..]).all(is_within)
    }

    fn numbers(&self, edges: &'a [Edge]) -> impl Iterator<Item = Symbol<'a>> {
        let constants = &self.memory.layer(self.side).concepts.constants;
        edges.iter().filter_map(|edge| match constants.read(edge.value) {
            StoredValue::Constant(number @ (Symbol::Integer(_) | Symbol::Float(_))) => Some(number),
            _ => None,
        })
    }

    /// A concept's furthest number for each of the cue's extremes, where it has any.
    fn extremes(&self, concept: u32) -> impl Iterator<Item = Symbol<'a>> {
        let features = &self.present[self.present.len() - self.cue.extremes.len()..];
        self.cue.extremes.iter().zip(features).filter_map(move |(extreme, feature)| {
            let numbers = self.numbers(feature.among(self.edges(concept)));
            numbers.reduce(|best, number| if number.order(best) == extreme.side { number } else { best })
        })
    }
}
