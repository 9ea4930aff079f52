//! Finding the episode that best matches a cue, by going back in time from one change to the next.
//!
//! A *watch* follows one literal of the cue at one node, and has an event in the queue for its next change. Watches are
//! made only for nodes that the cue has reached, so a recent match costs the same however many episodes there are.
//!
//! Like Soar, it does not consider every episode, and labs' agents have come to depend on which it finds. The episodes
//! fall into *eras*: each starts, going back, at the last episode of some link that is watched. An episode is considered
//! only if a leaf has come or gone in its era so far. So one with the cue's very structure is passed over if all its
//! leaves were held, by other objects, in the episodes after it.

use std::collections::BinaryHeap;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::{
    cue::{Cue, Literal, Wanted},
    graph::{Graph, ROOT, Slot},
    graph_match::unify,
    timeline::Span,
};
use crate::{memory::ObjectId, program::Target};

/// The episodes that a query may find.
#[derive(Clone, Default)]
pub(crate) struct Window {
    /// It is earlier than this, and later than that.
    pub(crate) before: Option<u64>,
    pub(crate) after: u64,
    pub(crate) prohibited: HashSet<u64>,
}

/// The answer to a query.
pub(crate) struct Match {
    pub(crate) time: u32,
    pub(crate) score: f64,
    /// How many leaves of the cue it has, less those of the negative cue.
    pub(crate) cardinality: i64,
    /// If it has the cue's very structure: the object and the node of each element of the cue that has an object.
    pub(crate) mapping: Option<Vec<(ObjectId, u32)>>,
}

struct Watch {
    literal: usize,
    /// The place of its owner's binding.
    binding: usize,
    slot: u32,
    /// For a constant, the one edge that matters.
    edge: Option<u32>,
    /// How many of that edge's spans, or else of the slot's, are still to come.
    remaining: usize,
    /// The nodes that it leads to now, or a 0 if its constant holds.
    values: SmallVec<[u32; 2]>,
}

/// A variable of the cue at one node.
#[derive(Default)]
struct Binding {
    /// How many of the literals that lead to the variable lead to this node now.
    reached_by: u32,
    /// The places of its watches, once it has fitted.
    watches: Option<std::ops::Range<usize>>,
    fits: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    /// The latest episode for which it has happened.
    time: u32,
    /// The value that stops holding, or `None` if the watch's next span begins to. Losses come first, so that nothing
    /// seems to hold between two episodes that holds in neither.
    lost: Option<u32>,
    watch: u32,
}

/// How the cue stands to one episode.
pub(super) struct Search<'a> {
    graph: &'a Graph,
    pub(super) cue: &'a Cue,
    time: u32,
    watches: Vec<Watch>,
    bindings: Vec<Binding>,
    /// By variable and node.
    binding_places: HashMap<(usize, u32), usize>,
    /// By literal and node, how many watches of fitting bindings lead there.
    arrivals: HashMap<(usize, u32), u32>,
    /// By literal, how many values those watches have in all.
    counts: Vec<u32>,
    /// Whether a leaf has come or gone since the score was last added up.
    has_changed: bool,
    /// Whether one has done so in this era.
    is_considered: bool,
    events: BinaryHeap<Event>,
    /// Values that literals have gained or lost, and which have yet to be counted.
    news: Vec<(usize, u32, bool)>,
    /// How many more steps it may take.
    pub(super) fuel: i64,
}

impl Graph {
    /// The latest episode with the cue's very structure if `unifies`, or else the latest with the highest score. With it
    /// comes the number of steps that were taken. The search is cut short once that is more than `fuel`.
    pub(crate) fn search(&self, cue: &Cue, window: &Window, unifies: bool, fuel: i64) -> (Option<Match>, u64) {
        let end = window.before.map_or(self.times.end, |before| before.min(self.times.end.into()) as u32);
        let first = window.after.saturating_add(1).max(self.times.start.into());
        let Some(first) = u32::try_from(first).ok().filter(|&first| first < end) else { return (None, 0) };
        let mut search = Search::new(self, cue, end - 1, fuel);
        (search.run(first, window, unifies), fuel.abs_diff(search.fuel))
    }
}

impl<'a> Search<'a> {
    fn new(graph: &'a Graph, cue: &'a Cue, time: u32, fuel: i64) -> Self {
        let mut search = Self {
            graph,
            cue,
            time,
            watches: Vec::new(),
            bindings: Vec::new(),
            binding_places: HashMap::default(),
            arrivals: HashMap::default(),
            counts: vec![0; cue.literals.len()],
            has_changed: false,
            is_considered: false,
            events: BinaryHeap::new(),
            news: Vec::new(),
            fuel,
        };
        search.reach(0, ROOT, true);
        search.count_news();
        search
    }

    fn run(&mut self, first: u32, window: &Window, unifies: bool) -> Option<Match> {
        let cue = self.cue;
        let perfect = cue.leaves().filter(|leaf| !leaf.is_negative).count() as i64;
        let possible = || cue.leaves().filter(|leaf| leaf.attribute.is_some() && leaf.wanted != Wanted::Constant(None));
        let may_be_perfect = possible().filter(|leaf| !leaf.is_negative).count() as i64 == perfect;
        let highest: f64 = possible().map(|leaf| leaf.weight.max(0.0)).sum();
        let mut best: Option<Match> = None;
        let (mut score, mut cardinality) = (0.0, 0);
        while self.fuel >= 0 {
            if std::mem::take(&mut self.has_changed) {
                (score, cardinality) = self.standing();
                self.is_considered = true;
            }
            let next = self.events.peek().map_or(0, |event| event.time);
            let mut times = (first.max(next + 1)..=self.time).rev();
            if self.is_considered
                && best.as_ref().is_none_or(|best| score > best.score || score == best.score && cardinality == perfect)
                && let Some(time) = times.find(|&time| !window.prohibited.contains(&time.into()))
            {
                let mapping = if cardinality == perfect && unifies { unify(self) } else { None };
                let is_final = cardinality == perfect && (mapping.is_some() || !unifies);
                if is_final || best.as_ref().is_none_or(|best| score > best.score) {
                    best = Some(Match { time, score, cardinality, mapping });
                }
                if is_final || !may_be_perfect && score >= highest {
                    break;
                }
            }
            if next < first {
                break;
            }
            self.go_back_to(next);
        }
        best
    }

    /// The score and the cardinality of the episode in hand.
    fn standing(&self) -> (f64, i64) {
        let met =
            self.cue.literals.iter().zip(&self.counts).filter(|&(literal, &count)| literal.is_leaf() && count > 0);
        met.fold((0.0, 0), |(score, cardinality), (leaf, _)| {
            (score + leaf.weight, cardinality + if leaf.is_negative { -1 } else { 1 })
        })
    }

    fn go_back_to(&mut self, time: u32) {
        self.time = time;
        while let Some(&Event { watch: place, lost, .. }) = self.events.peek().filter(|event| event.time == time) {
            self.events.pop();
            self.fuel -= 1;
            let watch = &mut self.watches[place as usize];
            let value = match lost {
                Some(value) => {
                    if let Some(index) = watch.values.iter().position(|&it| it == value) {
                        watch.values.swap_remove(index);
                    }
                    value
                }
                None => self.take_span(place as usize),
            };
            let watch = &self.watches[place as usize];
            if self.bindings[watch.binding].fits {
                self.news.push((watch.literal, value, lost.is_none()));
                self.count_news();
            }
        }
    }

    /// The next span that a watch will meet.
    fn next_span(&self, watch: &Watch) -> Option<Span> {
        let index = watch.remaining.checked_sub(1)?;
        let place = watch.edge.map_or(index, |edge| self.graph.edges[edge as usize].spans[index] as usize);
        Some(self.graph.slots[watch.slot as usize].spans[place])
    }

    fn await_span(&mut self, watch: usize) {
        if let Some(span) = self.next_span(&self.watches[watch]) {
            self.events.push(Event { time: span.last, watch: watch as u32, lost: None });
        }
    }

    /// Lets a watch's next span hold, and returns its value.
    fn take_span(&mut self, watch: usize) -> u32 {
        let span = self.next_span(&self.watches[watch]).expect("it had an event");
        self.watches[watch].remaining -= 1;
        let Watch { edge: constant, remaining: place, .. } = self.watches[watch];
        let is_last = || self.graph.edges[span.edge as usize].spans.last() == Some(&(place as u32));
        if constant.is_none() && is_last() && self.graph.open_since(span.edge).is_none() {
            self.is_considered = false;
        }
        self.await_span(watch);
        self.hold(watch, span.edge, span.first)
    }

    fn hold(&mut self, watch: usize, edge: u32, first: u32) -> u32 {
        let value = self.graph.value_of(edge).object().unwrap_or(0);
        self.watches[watch].values.push(value);
        self.events.push(Event { time: first - 1, watch: watch as u32, lost: Some(value) });
        value
    }

    fn add_watch(&mut self, literal: usize, node: u32, binding: usize) -> Option<()> {
        let Self { graph, time, .. } = *self;
        let Literal { attribute, wanted, .. } = self.cue.literals[literal];
        let leads_to_nodes = !matches!(wanted, Wanted::Constant(_));
        let (slot, _, timeline) = graph.slots.get_full(&Slot { node, attribute: Some(attribute?), leads_to_nodes })?;
        let slot = slot as u32;
        let place = self.watches.len();
        let mut watch = Watch { literal, binding, slot, edge: None, remaining: 0, values: SmallVec::new() };
        if let Wanted::Constant(constant) = wanted {
            let (edge, _, record) = graph.edges.get_full(&(slot, Target::Constant(constant?)))?;
            watch.edge = Some(edge as u32);
            watch.remaining = record.spans.partition_point(|&it| timeline.spans[it as usize].last < time);
            let span = record.spans.get(watch.remaining).map(|&it| timeline.spans[it as usize].first);
            self.watches.push(watch);
            if let Some(first) = span.or(graph.open_since(edge as u32)).filter(|&first| first <= time) {
                self.hold(place, edge as u32, first);
            }
        } else {
            watch.remaining = timeline.ended_before(time);
            self.watches.push(watch);
            for (edge, first) in graph.holding(slot, time) {
                self.hold(place, edge, first);
            }
        }
        self.await_span(place);
        Some(())
    }

    fn count_news(&mut self) {
        // They are counted in order, so that no loss comes before its gain.
        let mut next = 0;
        while let Some(&(literal, value, is_gain)) = self.news.get(next) {
            next += 1;
            self.fuel -= 1;
            let count = match self.cue.literals[literal].wanted {
                Wanted::Variable(_) => self.arrivals.entry((literal, value)).or_default(),
                _ => &mut self.counts[literal],
            };
            *count = if is_gain { *count + 1 } else { *count - 1 };
            if *count == u32::from(is_gain) {
                match self.cue.literals[literal].wanted {
                    Wanted::Variable(variable) => self.reach(variable, value, is_gain),
                    _ => self.has_changed = true,
                }
            }
        }
        self.news.clear();
    }

    /// Notes that one more, or one fewer, of a variable's incoming literals leads to a node.
    fn reach(&mut self, variable: usize, node: u32, is_gain: bool) {
        let place = *self.binding_places.entry((variable, node)).or_insert_with(|| {
            self.bindings.push(Binding::default());
            self.bindings.len() - 1
        });
        let binding = &mut self.bindings[place];
        binding.reached_by = if is_gain { binding.reached_by + 1 } else { binding.reached_by - 1 };
        let fits = binding.reached_by == self.cue.variables[variable].incoming;
        if std::mem::replace(&mut binding.fits, fits) == fits {
            return;
        }
        let watches = binding.watches.clone().unwrap_or_else(|| {
            let start = self.watches.len();
            for &literal in &self.cue.variables[variable].literals {
                self.add_watch(literal, node, place);
                self.fuel -= 1;
            }
            self.bindings[place].watches = Some(start..self.watches.len());
            start..self.watches.len()
        });
        for watch in &self.watches[watches] {
            self.news.extend(watch.values.iter().map(|&value| (watch.literal, value, fits)));
        }
    }

    /// What a literal leads to now, if its owner is at this node and fits there.
    pub(super) fn values(&self, literal: usize, node: u32) -> &[u32] {
        let binding = self.binding_places.get(&(self.cue.literals[literal].owner, node)).map(|&it| &self.bindings[it]);
        let watches = binding.filter(|it| it.fits).and_then(|it| it.watches.clone()).unwrap_or_default();
        let watches = &self.watches[watches];
        watches.binary_search_by_key(&literal, |watch| watch.literal).map_or(&[], |place| &watches[place].values)
    }
}
