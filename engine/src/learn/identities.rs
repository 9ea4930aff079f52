//! Identities: the roles that symbols played in a substate's work.
//!
//! Each variable of each firing starts with an identity of its own. Two are joined when the work needed their values to
//! be equal, and one is literal when the work needed its very value. What is left free becomes a chunk's variables.

use crate::symbol::Value;

pub(super) type Identity = u32;

struct Record {
    parent: Identity,
    /// Meaningful at a root.
    is_literal: bool,
    /// What it stood for this time, once that is known.
    value: Option<Value>,
}

#[derive(Default)]
pub(super) struct Identities(Vec<Record>);

impl Identities {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Makes `count` identities in a row, and returns the first.
    pub(super) fn allot(&mut self, count: usize) -> Identity {
        let first = self.0.len() as Identity;
        self.0.extend((first..).take(count).map(|parent| Record { parent, is_literal: false, value: None }));
        first
    }

    pub(super) fn free(&mut self, value: Value) -> Identity {
        let identity = self.allot(1);
        self.bind(identity, value);
        identity
    }

    pub(super) fn literal(&mut self, value: Value) -> Identity {
        let identity = self.free(value);
        self.make_literal(identity);
        identity
    }

    pub(super) fn bind(&mut self, identity: Identity, value: Value) {
        self.0[identity as usize].value = Some(value);
    }

    pub(super) fn value(&self, identity: Identity) -> Option<Value> {
        self.0[identity as usize].value
    }

    /// The one that stands for all that have been joined with it.
    pub(super) fn root(&mut self, mut identity: Identity) -> Identity {
        while self.0[identity as usize].parent != identity {
            let grandparent = self.0[self.0[identity as usize].parent as usize].parent;
            self.0[identity as usize].parent = grandparent;
            identity = grandparent;
        }
        identity
    }

    pub(super) fn join(&mut self, one: Identity, other: Identity) {
        let one = self.root(one);
        let other = self.root(other);
        let root = one.min(other) as usize;
        let child = one.max(other) as usize;
        self.0[child].parent = root as Identity;
        self.0[root].is_literal |= self.0[child].is_literal;
    }

    pub(super) fn make_literal(&mut self, identity: Identity) {
        let root = self.root(identity);
        self.0[root as usize].is_literal = true;
    }

    pub(super) fn is_literal(&mut self, identity: Identity) -> bool {
        let root = self.root(identity);
        self.0[root as usize].is_literal
    }
}
