//! Finding the matches of a rule that has been added to a network in use.

use super::{
    Pass, TokenId,
    token::{State, Token},
};
use crate::{
    compile::network::{Graft, Node, NodeId, Source},
    memory::{ObjectId, Origin, WmeId, object_of},
    symbol::Value,
};

impl Pass<'_> {
    /// No change to working memory may be waiting.
    pub(crate) fn graft(&mut self, graft: &Graft) {
        match *graft {
            Graft::Root(ref node) => self.graft_root(node),
            Graft::Join(parent, ref node) => self.revisit(parent, |pass, token| pass.rescan(token, node)),
            Graft::Negative(parent, successor) => self.revisit(parent, |pass, token| {
                if let Token { state: State::Unblocked, level, .. } = pass.matcher.tokens[token] {
                    pass.spawn(successor, token, WmeId::NONE, level);
                }
            }),
        }
    }

    fn graft_root(&mut self, node: &Node) {
        let Some(Source::Everywhere { attribute, states_only }) = node.source else { unreachable!("a root") };
        let memory = &*self.memory;
        let objects: Vec<ObjectId> =
            if states_only { memory.states.clone() } else { memory.objects.handles().collect() };
        let fits = |&element: &WmeId| {
            let record = &memory.elements[element];
            record.is_present()
                && match attribute {
                    Value::ANY_ATTRIBUTE => record.origin != Origin::Proposal,
                    _ => memory.slots[record.slot].attribute == attribute,
                }
        };
        let live = objects.into_iter().filter(|&object| memory.objects[object].references > 0);
        let elements: Vec<_> = live.flat_map(|object| memory.filed_under(object)).filter(fits).collect();
        for element in elements {
            self.try_arms(node, TokenId::NONE, 0, element, 0);
        }
    }

    /// Does `work` for each token of a node, with its elements on the path.
    fn revisit(&mut self, node: NodeId, mut work: impl FnMut(&mut Self, TokenId)) {
        let tokens = self.matcher.tokens.all().filter(|(_, token)| token.node == node && token.state != State::Free);
        for token in tokens.map(|(token, _)| token).collect::<Vec<_>>() {
            self.matcher.trace_path(token, self.node(node).depth, self.path);
            work(self, token);
        }
    }

    /// Tries the elements that a token is already waiting for.
    fn rescan(&mut self, token: TokenId, node: &Node) {
        let level = self.matcher.tokens[token].level;
        let source = node.source.expect("a join has a source");
        if let Some((identifier, attribute)) = source.slot() {
            let object = object_of(self.matched().at(identifier));
            if let Some(slot) = object.and_then(|it| self.memory.find_slot(it, self.matched().operand(attribute))) {
                self.scan(slot, token, node, level);
            }
        } else if let Some((attribute, states_only)) = source.everywhere() {
            self.scan_everywhere(self.matched().operand(attribute), states_only, token, node, level);
        } else if let Source::Object(identifier) = source
            && let Some(object) = object_of(self.matched().at(identifier))
        {
            self.scan_object(object, token, node, level);
        }
    }
}
