//! Reading the matcher's state as whole matches, and setting it from them. Snapshots and explanations need no more.

use super::{Matcher, TokenId, token::State};
use crate::{
    compile::Compiled,
    memory::{InstantiationId, Level, WmeId},
    program::Support,
};

/// A whole match of a rule.
pub(crate) struct Match {
    pub(crate) token: TokenId,
    pub(crate) rule: u32,
    /// One for each positive condition, in the author's order.
    pub(crate) elements: Vec<WmeId>,
    pub(crate) standing: Standing,
}

pub(crate) enum Standing {
    Waiting(Level, Support),
    /// With its instantiation.
    Fired(InstantiationId),
}

impl Matcher {
    /// In no defined order.
    pub(crate) fn matches<'a>(&'a self, compiled: &'a Compiled) -> impl Iterator<Item = Match> {
        let mut path = vec![WmeId::NONE; compiled.network.path_length];
        self.tokens.all().filter_map(move |(token, record)| {
            let standing = match record.state {
                State::Elaboration => Standing::Waiting(record.level, Support::Instantiation),
                State::Application => Standing::Waiting(record.level, Support::Operator),
                State::Fired => Standing::Fired(record.instantiation()),
                _ => return None,
            };
            let rule = self.rule(&compiled.network, token);
            self.elements(&compiled.network, token, &mut path);
            let elements =
                compiled.rules[rule as usize].matched.iter().map(|&depth| path[usize::from(depth)]).collect();
            Some(Match { token, rule, elements, standing })
        })
    }

    /// What each positive condition of a whole match has matched, in the author's order.
    pub(crate) fn matched<'a>(
        &self,
        compiled: &'a Compiled,
        token: TokenId,
        path: &'a mut [WmeId],
    ) -> impl Iterator<Item = WmeId> + use<'a> {
        self.elements(&compiled.network, token, path);
        compiled.rules[self.rule(&compiled.network, token) as usize]
            .matched
            .iter()
            .map(|&depth| path[usize::from(depth)])
    }

    /// The instantiation of a match, if it has fired.
    pub(crate) fn firing_of(&self, token: TokenId) -> Option<InstantiationId> {
        (self.tokens[token].state == State::Fired).then(|| self.tokens[token].instantiation())
    }

    /// The match of a rule on these elements, if it waits to fire.
    pub(crate) fn waiting_match(
        &self,
        compiled: &Compiled,
        rule: u32,
        elements: &[WmeId],
        path: &mut [WmeId],
    ) -> Option<TokenId> {
        let waiting = self.agendas.iter().flat_map(|agenda| agenda.elaborations.iter().chain(&agenda.applications));
        waiting.copied().filter(|&token| self.rule(&compiled.network, token) == rule).find(|&token| {
            self.elements(&compiled.network, token, path);
            compiled.rules[rule as usize].matched.iter().map(|&depth| &path[usize::from(depth)]).eq(elements)
        })
    }

    /// The elements that a justification's tokens still watch.
    pub(crate) fn grounds(&self, root: TokenId) -> impl Iterator<Item = WmeId> {
        let children =
            std::iter::successors(self.tokens[root].first_child.get(), |&it| self.tokens[it].next_sibling.get());
        children.filter(|&child| self.tokens[child].state == State::Ground).map(|child| self.tokens[child].element)
    }

    /// Takes a match off the agenda, because it has fired before.
    pub(crate) fn resume(&mut self, token: TokenId, instantiation: InstantiationId) {
        self.unschedule(token);
        self.mark_fired(token, instantiation);
        self.interrupts.retain(|&(interrupt, _)| interrupt != token);
    }

    /// Moves a match to another agenda.
    pub(crate) fn reschedule(&mut self, token: TokenId, level: Level, support: Support) {
        self.unschedule(token);
        self.tokens[token].level = level;
        self.schedule(token, support);
    }
}
