//! Deleting tokens: what happens when an element goes or a negation is blocked.

use super::{
    Loss, Pass,
    token::{State, Token, TokenId},
};

impl Pass<'_> {
    /// Deletes a token and all below it.
    #[inline(always)]
    pub(super) fn delete(&mut self, token: TokenId) {
        let tokens = &mut self.matcher.tokens;
        let Token { parent, next_sibling, previous_sibling, .. } = tokens[token];
        tokens[next_sibling].previous_sibling = previous_sibling;
        if previous_sibling.is_some() {
            tokens[previous_sibling].next_sibling = next_sibling;
        } else {
            tokens[parent].first_child = next_sibling;
        }
        self.delete_tree(token);
    }

    /// Children go first, so that a token's ancestors can still be read when it goes.
    #[inline(always)]
    fn delete_tree(&mut self, token: TokenId) {
        let state = std::mem::replace(&mut self.matcher.tokens[token].state, State::Free);
        if let Some(first) = self.matcher.tokens[token].first_child.get() {
            self.delete_siblings(first);
        }
        Token::withdraw(token, &mut self.matcher.tokens, self.memory);
        if !matches!(state, State::Plain | State::Open | State::Shut) {
            self.report(token, state);
        }
        self.matcher.tokens.remove(token);
    }

    #[inline(never)]
    fn delete_siblings(&mut self, mut token: TokenId) {
        while token.is_some() {
            let next = self.matcher.tokens[token].next_sibling;
            self.delete_tree(token);
            token = next;
        }
    }

    #[inline(never)]
    fn report(&mut self, token: TokenId, state: State) {
        let tokens = &mut self.matcher.tokens;
        let extra = tokens[token].extra;
        match state {
            State::Blocker => {
                let gate = TokenId::from_raw(extra);
                tokens[gate].extra -= 1;
                if tokens[gate].extra == 0 && tokens[gate].state == State::Shut {
                    self.batch.gates.push(gate);
                }
            }
            State::Elaboration | State::Application => {
                tokens[token].state = state;
                self.matcher.unschedule(token);
                self.matcher.tokens[token].state = State::Free;
                self.matcher.interrupts.retain(|&(interrupt, _)| interrupt != token);
            }
            State::Fired => {
                let signature = match self.settling {
                    true => self.matcher.signature(self.compiled, self.memory, token, &mut self.batch.path),
                    false => 0,
                };
                self.batch.losses.push(Loss { instantiation: extra, signature });
            }
            State::Ground => {
                let mut root = token;
                while tokens[root].parent.is_some() {
                    root = tokens[root].parent;
                }
                match std::mem::take(&mut tokens[root].extra) {
                    0 => {}
                    instantiation => self.batch.losses.push(Loss { instantiation, signature: 0 }),
                }
            }
            State::Free | State::Plain | State::Open | State::Shut => {}
        }
    }

    /// Deletes what a gate had let through.
    pub(super) fn shut(&mut self, gate: TokenId) {
        self.matcher.tokens[gate].state = State::Shut;
        let mut child = self.matcher.tokens[gate].first_child;
        while child.is_some() {
            let Token { node, next_sibling, .. } = self.matcher.tokens[child];
            if self.compiled.network.nodes[node as usize].behind_gate {
                self.delete(child);
            }
            child = next_sibling;
        }
    }
}
