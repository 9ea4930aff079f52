//! The incremental matcher: a Rete whose memories are the slots of working memory.
//!
//! A token waits at the slot that its next condition reads, so a new element wakes only the tokens that can use it,
//! and an idle rule costs neither time nor space. Changes come in batches, in three stages that keep short-lived
//! matches rare: removals, then additions, then the blocking and unblocking of negations.
//!
//! A negated condition is a *negative node*. Its token counts its *blockers*, the matches of what must be absent, and
//! has children only while there are none. A join that would look through many elements is *indexed*, as
//! `indexed_join` describes.

mod graft;
mod grow;
mod indexed_join;
mod matches;
mod partial_match;
mod profiler;
mod prune;
mod token;

use std::ops::Range;

pub(crate) use {matches::Standing, profiler::Profiler, token::Token};
use {partial_match::PartialMatch, token::State};

use crate::{
    compile::{
        Compiled,
        network::{Network, Node, NodeId, Role},
        plan::{Check, RulePlan},
    },
    memory::{InstantiationId, Level, Memory, TokenId, WmeId},
    program::Support,
    store::{Arena, trade},
};

/// What waits to fire or retract at one state, in no defined order.
#[derive(Clone, Default)]
pub(crate) struct Agenda {
    pub(crate) elaborations: Vec<TokenId>,
    pub(crate) applications: Vec<TokenId>,
    pub(crate) retractions: Vec<Retraction>,
}

impl Agenda {
    pub(crate) fn trade(&mut self, spare: &mut Self) {
        trade(&mut self.elaborations, &mut spare.elaborations);
        trade(&mut self.applications, &mut spare.applications);
        trade(&mut self.retractions, &mut spare.retractions);
    }

    pub(crate) fn of(&mut self, support: Support) -> &mut Vec<TokenId> {
        match support {
            Support::Instantiation => &mut self.elaborations,
            Support::Operator => &mut self.applications,
        }
    }
}

/// An instantiation that no longer matches.
#[derive(Clone, Copy)]
pub(crate) struct Retraction {
    pub(crate) instantiation: InstantiationId,
    /// The match's [signature](Matcher::signature) if a negation ended it, so that it could come back; else 0.
    pub(crate) signature: u64,
}

/// One agent's match state.
#[derive(Clone, Default)]
pub(crate) struct Matcher {
    tokens: Arena<Token>,
    /// By level.
    pub(crate) agendas: Vec<Agenda>,
    /// How many more elements it may try against conditions.
    fuel: i64,
    pub(crate) profiler: Option<Box<Profiler>>,
    /// How many bytes its tokens may take.
    pub(crate) room: usize,
    /// Matches of `:interrupt` rules that have arisen since this was reset, and were not lost before they fired,
    /// each with its rule.
    pub(crate) interrupts: Vec<(TokenId, u32)>,
}

/// What the matcher needs only during a batch, and what it reports at the end of one.
#[derive(Clone, Default)]
pub(crate) struct Batch {
    pub(crate) retractions: Vec<Retraction>,
    /// Matches that arose because a negation cleared. Each may be a loss that has come back.
    pub(crate) unblocked: Vec<TokenId>,
    /// Negative tokens whose count of blockers has reached or left zero. An entry may be stale.
    negatives: Vec<TokenId>,
    /// A new element, and a list of waiters that were there before the batch.
    arrivals: Vec<(WmeId, TokenId)>,
    /// A new element, and a list of the value watchers that wait for its attribute and value.
    alerts: Vec<(WmeId, TokenId)>,
    /// A stack of the elements that indexed joins have found and have yet to try.
    members: Vec<WmeId>,
}

impl Batch {
    fn clear(&mut self) {
        let Self { retractions, unblocked, negatives, arrivals, alerts, members } = self;
        retractions.clear();
        members.clear();
        unblocked.clear();
        negatives.clear();
        arrivals.clear();
        alerts.clear();
    }
}

/// The matcher's part of an agent: its tokens and agendas, and the buffers that it works in.
#[derive(Clone, Default)]
pub(crate) struct Rete {
    pub(crate) matcher: Matcher,
    pub(crate) scratch: ReteScratch,
}

/// Buffers that are empty between the host's calls.
#[derive(Clone, Default)]
pub(crate) struct ReteScratch {
    pub(crate) batch: Batch,
    /// By depth, the elements of the match in hand.
    pub(crate) path: Vec<WmeId>,
}

impl ReteScratch {
    pub(crate) fn clear(&mut self) {
        self.batch.clear();
        self.path.clear();
    }
}

impl Rete {
    /// Makes the path long enough for any match of the network. It must be before a [pass](Self::pass).
    pub(crate) fn extend_path(&mut self, network: &Network) {
        let path = &mut self.scratch.path;
        path.resize(path.len().max(network.path_length), WmeId::NONE);
    }

    #[inline(always)]
    pub(crate) fn pass<'a>(&'a mut self, compiled: &'a Compiled, memory: &'a mut Memory) -> Pass<'a> {
        let Self { matcher, scratch: ReteScratch { batch, path } } = self;
        Pass { compiled, memory, matcher, batch, nodes: compiled.network.nodes.shared(), path, settling: false }
    }
}

/// The matcher at work, with the parts of an agent that this takes.
pub(crate) struct Pass<'a> {
    pub(crate) compiled: &'a Compiled,
    pub(crate) memory: &'a mut Memory,
    pub(crate) matcher: &'a mut Matcher,
    pub(crate) batch: &'a mut Batch,
    /// The network's shared nodes, which are kept at hand.
    nodes: &'a [Node],
    /// By depth, the elements of the partial match in hand.
    path: &'a mut [WmeId],
    /// Whether the changes in hand come from negative tokens.
    settling: bool,
}

impl<'a> Pass<'a> {
    #[inline(always)]
    fn node(&self, node: NodeId) -> &'a Node {
        self.nodes
            .get(node as usize)
            .unwrap_or_else(|| &self.compiled.network.nodes.own()[node as usize - self.nodes.len()])
    }

    /// Brings the matches up to date with the elements added to and removed from working memory.
    pub(crate) fn run(&mut self) {
        if !self.memory.removed.is_empty() {
            self.take_removals();
        }
        if !self.memory.added.is_empty() {
            self.take_additions();
        }
        if !self.batch.negatives.is_empty() {
            self.settle();
        }
    }

    /// Tests present elements again, after a change that is not to any element. Nothing else may be waiting. A match that
    /// still holds is reported as lost and as unblocked, so it neither retracts nor fires again.
    pub(crate) fn match_again(&mut self, elements: &[WmeId]) {
        self.settling = true;
        for &element in elements {
            let tokens = &self.matcher.tokens;
            let users = std::iter::successors(self.memory.elements[element].first_token.get(), |&it| {
                tokens[it].next_user.get()
            });
            for token in users.filter(|&token| tokens[token].state != State::Ground).collect::<Vec<_>>() {
                // It may have gone with one above it.
                if self.matcher.tokens[token].state != State::Free {
                    self.delete(token);
                }
            }
        }
        self.memory.added.extend(elements);
        self.take_additions();
        self.settle();
    }

    /// Deletes the tokens of the elements that have been removed.
    #[inline(always)]
    fn take_removals(&mut self) {
        for index in 0..self.memory.removed.len() {
            let element = self.memory.removed[index];
            while let Some(token) = self.memory.elements[element].first_token.get() {
                self.delete(token);
            }
        }
        // Only now: until its tokens are gone, an element keeps alive the objects whose slots they wait at.
        while let Some(element) = self.memory.removed.pop() {
            self.memory.release(element);
        }
    }

    #[inline(never)]
    fn settle(&mut self) {
        self.settling = true;
        while let Some(negative) = self.batch.negatives.pop() {
            let record = &self.matcher.tokens[negative];
            match record.state {
                State::Unblocked if record.blockers() > 0 => self.block(negative),
                State::Blocked if record.blockers() == 0 => {
                    let node = self.node(record.node);
                    self.matcher.trace_path(negative, node.depth, self.path);
                    self.unblock(negative, node);
                }
                _ => {}
            }
        }
        self.settling = false;
    }

    #[inline(always)]
    fn matched(&self) -> PartialMatch<'_> {
        PartialMatch { memory: self.memory, path: self.path }
    }

    /// Most arms have no checks, so only the test for that is inlined.
    #[inline(always)]
    fn passes_all(&self, checks: &[Check]) -> bool {
        checks.is_empty() || self.passes_each(checks)
    }

    #[inline(never)]
    fn passes_each(&self, checks: &[Check]) -> bool {
        self.matched().passes_all(&self.compiled.symbols, checks)
    }

    /// Puts a whole match on the agenda, at its state and with its support.
    #[inline(always)]
    fn complete(&mut self, token: TokenId, rule: &RulePlan, mut level: Level) {
        if level == 0 {
            level = self.matched().level_without_state(rule);
            self.matcher.tokens[token].level = level;
        }
        self.matcher.schedule(token, rule.support.unwrap_or_else(|| self.support_of_match(rule, level)));
        if self.settling {
            self.batch.unblocked.push(token);
        }
        if rule.interrupt {
            self.matcher.interrupts.push((token, self.matcher.rule(&self.compiled.network, token)));
        }
    }

    #[inline(never)]
    fn support_of_match(&self, rule: &RulePlan, level: Level) -> Support {
        self.matched().support(rule, level)
    }

    /// Starts the tokens that watch over a justification. It is reported lost when any of its grounds goes.
    pub(crate) fn watch(&mut self, instantiation: InstantiationId) -> TokenId {
        let root = self.attach(Network::HOLDER, TokenId::NONE, WmeId::NONE, 0);
        self.matcher.tokens[root].set_instantiation(instantiation);
        root
    }

    pub(crate) fn watch_element(&mut self, root: TokenId, element: WmeId) {
        let ground = self.attach(Network::GROUND, root, element, 0);
        self.matcher.tokens[ground].state = State::Ground;
    }

    /// `arguments` are loose elements that must outlive the watch. Returns whether the negation holds now.
    pub(crate) fn watch_negation(&mut self, root: TokenId, negation: u32, arguments: &[WmeId]) -> bool {
        let (&last, before) = arguments.split_last().expect("a watched negation has an anchor");
        self.path[..arguments.len()].copy_from_slice(arguments);
        let parent = before.iter().fold(root, |parent, &argument| self.attach(Network::HOLDER, parent, argument, 0));
        self.spawn(self.compiled.network.negations[negation as usize].negative, parent, last, 0);
        let negative = self.matcher.tokens[parent].first_child;
        self.matcher.tokens[negative].state == State::Unblocked
    }

    /// Returns false if the justification has already been reported lost.
    pub(crate) fn unwatch(&mut self, root: TokenId) -> bool {
        let instantiation = self.matcher.tokens[root].instantiation();
        self.matcher.tokens[root].set_instantiation(InstantiationId::NONE);
        self.delete(root);
        instantiation.is_some()
    }
}

impl Matcher {
    /// Fills `path[..=depth]` with the elements of a token at that depth.
    #[inline(always)]
    fn trace_path(&self, token: TokenId, depth: u16, path: &mut [WmeId]) {
        self.trace_end(token, &mut path[..=usize::from(depth)]);
    }

    /// Fills a slice with the last elements of a token.
    #[inline(always)]
    pub(crate) fn trace_end(&self, mut token: TokenId, elements: &mut [WmeId]) {
        for element in elements.iter_mut().rev() {
            let record = &self.tokens[token];
            *element = record.element;
            token = record.parent;
        }
    }

    /// The depths at which some tokens of one node do not all have the same ancestor.
    pub(crate) fn unshared_depths(&self, network: &Network, mut tokens: impl Iterator<Item = TokenId>) -> Range<usize> {
        let first = tokens.next().unwrap_or_default();
        let end = usize::from(network.nodes[self.tokens[first].node as usize].depth) + 1;
        let steps_to_meet = tokens.map(|mut other| {
            let (mut one, mut steps) = (first, 0);
            while one != other {
                (one, other, steps) = (self.tokens[one].parent, self.tokens[other].parent, steps + 1);
            }
            steps
        });
        end - steps_to_meet.max().unwrap_or(0)..end
    }

    /// The rule that a whole match belongs to.
    #[inline(always)]
    pub(crate) fn rule(&self, network: &Network, token: TokenId) -> u32 {
        network.nodes[self.tokens[token].node as usize].rule
    }

    /// Fills `path` with the elements of a whole match.
    #[inline(always)]
    pub(crate) fn elements(&self, network: &Network, token: TokenId, path: &mut [WmeId]) {
        self.trace_path(token, network.nodes[self.tokens[token].node as usize].depth, path);
    }

    /// Stands for the elements of a whole match. It is never 0. Snapshots store it, so it must never change.
    pub(crate) fn signature(&self, compiled: &Compiled, memory: &Memory, token: TokenId, path: &mut [WmeId]) -> u64 {
        self.elements(&compiled.network, token, path);
        let matched = compiled.rules[self.rule(&compiled.network, token) as usize].matched.iter();
        let timetags = matched.map(|&depth| memory.elements[path[usize::from(depth)]].timetag);
        timetags.fold(0, |sum: u64, timetag| (sum.rotate_left(29) ^ timetag).wrapping_mul(0x9E37_79B9_7F4A_7C15))
            | 1 << 63
    }

    /// The state at which a match waits to fire, if the token is still such a match.
    pub(crate) fn pending_level(&self, token: TokenId) -> Option<Level> {
        let Token { state, level, .. } = self.tokens[token];
        matches!(state, State::Elaboration | State::Application).then_some(level)
    }

    /// Puts a match on the agenda.
    #[inline(always)]
    pub(crate) fn schedule(&mut self, token: TokenId, support: Support) {
        let record = &mut self.tokens[token];
        let agenda = self.agendas[usize::from(record.level)].of(support);
        record.state = if support == Support::Operator { State::Application } else { State::Elaboration };
        record.set_agenda_place(agenda.len());
        agenda.push(token);
    }

    /// Takes a match off the agenda.
    #[inline(always)]
    pub(crate) fn unschedule(&mut self, token: TokenId) {
        let Token { level, state, .. } = self.tokens[token];
        let place = self.tokens[token].agenda_place();
        let support = if state == State::Application { Support::Operator } else { Support::Instantiation };
        let agenda = self.agendas[usize::from(level)].of(support);
        agenda.swap_remove(place);
        if let Some(&moved) = agenda.get(place) {
            self.tokens[moved].set_agenda_place(place);
        }
    }

    /// Ties a match that has left the agenda to its instantiation.
    #[inline(always)]
    pub(crate) fn mark_fired(&mut self, token: TokenId, instantiation: InstantiationId) {
        let record = &mut self.tokens[token];
        record.state = State::Fired;
        record.set_instantiation(instantiation);
    }

    /// Whether it has given up, for want of match attempts or of room. Its state is then incomplete for good.
    #[inline(always)]
    pub(crate) fn has_given_up(&self) -> bool {
        self.fuel < 0
    }

    /// Makes room for the agendas of so many levels, the spare one included.
    pub(crate) fn grow_agendas(&mut self, levels: usize, capacity: usize) {
        self.agendas.reserve_exact(capacity.saturating_sub(self.agendas.len()));
        self.agendas.resize_with(levels, Agenda::default);
    }

    pub(crate) fn trim(&mut self) {
        self.tokens.trim();
    }

    pub(crate) fn warm(&mut self) {
        self.tokens.warm();
    }

    pub(crate) fn bytes(&self) -> usize {
        self.tokens.bytes()
    }

    /// The rule to blame for each token.
    pub(crate) fn owners<'a>(&'a self, network: &'a Network) -> impl Iterator<Item = u32> {
        let live = self.tokens.all().filter(|(_, token)| token.state != State::Free);
        let nodes = live.map(|(_, token)| &network.nodes[token.node as usize]);
        nodes.filter(|node| !matches!(node.role, Role::Holder | Role::Ground)).map(|node| node.rule)
    }
}
