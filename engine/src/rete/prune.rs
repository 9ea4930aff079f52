//! Deleting tokens: what happens when an element goes or a negation is blocked.

use super::{
    Pass, Retraction, TokenId,
    token::{State, Token},
};
use crate::memory::InstantiationId;

impl Pass<'_> {
    /// Deletes a token and all below it. Children go first, so that a token's ancestors can still be read when it goes.
    #[inline(never)]
    pub(super) fn delete(&mut self, root: TokenId) {
        let mut tokens = self.matcher.tokens.records();
        let mut elements = self.memory.elements.records();
        let mut slots = self.memory.slots.records();
        let Token { parent, next_sibling, previous_sibling, .. } = tokens[root];
        if parent.is_some() {
            if next_sibling.is_some() {
                tokens[next_sibling].previous_sibling = previous_sibling;
            }
            if previous_sibling.is_some() {
                tokens[previous_sibling].next_sibling = next_sibling;
            } else {
                tokens[parent].first_child = next_sibling;
            }
        }
        let mut token = root;
        loop {
            let record = &mut tokens[token];
            if let Some(child) = record.first_child.get() {
                // No token with children is reported, and a negative token that is going need not hear that its blockers have gone.
                record.first_child = TokenId::NONE;
                record.state = State::Plain;
                token = child;
                continue;
            }
            let leaf @ Token { parent, next_sibling, state, .. } = *record;
            record.state = State::Free;
            tokens.remove(token);
            leaf.withdraw(&mut tokens, &mut elements, &mut slots);
            match state {
                State::Plain | State::Unblocked | State::Blocked => {}
                State::Fired if !self.settling => {
                    self.batch.retractions.push(Retraction { instantiation: leaf.instantiation(), signature: 0 });
                }
                State::Blocker => {
                    let negative = &mut tokens[leaf.blocked()];
                    *negative.blockers_mut() -= 1;
                    if negative.blockers() == 0 && negative.state == State::Blocked {
                        self.batch.negatives.push(leaf.blocked());
                    }
                }
                _ => {
                    self.report(token, state);
                    tokens = self.matcher.tokens.records();
                    elements = self.memory.elements.records();
                    slots = self.memory.slots.records();
                }
            }
            if token == root {
                return;
            }
            token = next_sibling.get().unwrap_or(parent);
        }
    }

    /// Tells whoever counted on a token that has just been freed.
    #[inline(never)]
    fn report(&mut self, token: TokenId, state: State) {
        let tokens = &mut self.matcher.tokens;
        let record = tokens[token];
        match state {
            State::Elaboration | State::Application => {
                tokens[token].state = state;
                self.matcher.unschedule(token);
                self.matcher.tokens[token].state = State::Free;
                self.matcher.interrupts.retain(|&(interrupt, _)| interrupt != token);
            }
            State::Fired => {
                // Only a negation that is settling gets here, and it may let the match through again.
                let signature = self.matcher.signature(self.compiled, self.memory, token, self.path);
                self.batch.retractions.push(Retraction { instantiation: record.instantiation(), signature });
            }
            State::Ground => {
                let mut root = token;
                while tokens[root].parent.is_some() {
                    root = tokens[root].parent;
                }
                if let Some(instantiation) = tokens[root].instantiation().get() {
                    tokens[root].set_instantiation(InstantiationId::NONE);
                    self.batch.retractions.push(Retraction { instantiation, signature: 0 });
                }
            }
            State::Free | State::Plain | State::Unblocked | State::Blocked | State::Blocker => {}
        }
    }

    /// Deletes what a negative token had let through.
    pub(super) fn block(&mut self, negative: TokenId) {
        self.matcher.tokens[negative].state = State::Blocked;
        let mut child = self.matcher.tokens[negative].first_child;
        while child.is_some() {
            let Token { node, next_sibling, .. } = self.matcher.tokens[child];
            if self.node(node).follows_negative {
                self.delete(child);
            }
            child = next_sibling;
        }
    }
}
