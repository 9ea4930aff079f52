//! Indexed joins, which make no tokens for the members of a wide slot that the next conditions would reject.
//!
//! Of a hundred `^square`s, only one has the `^x` and `^y` that are wanted. A plain Rete makes a token for each, since any
//! of them could get those values later. An indexed join makes one only for a square that has them now, and leaves a
//! *value watcher* for each wanted attribute and value: a token that wakes when any object at all gets it.

use smallvec::SmallVec;

use super::{Pass, TokenId};
use crate::{
    compile::network::{Network, Node, Source},
    memory::{ObjectId, SlotId, WmeFlags, WmeId, WmeRecord, object_of, value_of},
    symbol::Value,
};

/// With fewer elements than this, the value watchers would cost more than they save.
const WIDE: usize = 4;
/// A list of the value index that is no longer than this is quicker to read than a slot is to count.
const SHORT: u32 = 48;

impl Pass<'_> {
    /// Whether a token whose node has an index key uses it. It starts to once its slot is wide. The path must be the token's.
    #[inline(never)]
    pub(super) fn uses_index(&mut self, token: TokenId, node: &Node, slot: SlotId) -> bool {
        if !self.matcher.tokens[token].is_indexed() && self.memory.filed(slot).nth(WIDE - 1).is_some() {
            self.matcher.tokens[token].set_indexed();
            for &(attribute, place) in node.index_key() {
                self.memory.awaited.insert(attribute);
                let watcher = self.attach(Network::HOLDER, token, WmeId::NONE, 0);
                self.enlist(watcher, self.memory.value_watchers, Value::pair(attribute, self.matched().at(place)));
            }
        }
        self.matcher.tokens[token].is_indexed()
    }

    /// Whether the token of an indexed join may pass over an element. A watcher finds its way back along links, so only a link will do.
    #[inline(always)]
    pub(super) fn is_ruled_out(&self, node: &Node, element: WmeId) -> bool {
        let WmeRecord { value, flags, .. } = self.memory.elements[element];
        object_of(value).is_some_and(|member| flags.contains(WmeFlags::LINK) && self.lacks_wanted_value(node, member))
    }

    #[inline(always)]
    fn lacks_wanted_value(&self, node: &Node, member: ObjectId) -> bool {
        for &(attribute, place) in node.index_key() {
            let wanted = self.matched().at(place);
            let slot = self.memory.find_slot(member, attribute).unwrap_or_default();
            // An element that is filed but not yet present lets a token through early, which does no harm.
            let mut element = if slot.is_some() { self.memory.slots[slot].first_element } else { WmeId::NONE };
            while element.is_some() && self.memory.elements[element].value != wanted {
                element = self.memory.elements[element].next;
            }
            if element.is_none() {
                return true;
            }
        }
        false
    }

    #[inline(never)]
    pub(super) fn scan_with_index(&mut self, slot: SlotId, token: TokenId, node: &Node) {
        if self.memory.is_indexed(slot) && self.look_up_members(slot, token, node) {
            return;
        }
        let mut element = self.memory.slots[slot].first_element;
        let level = self.matcher.tokens[token].level;
        while element.is_some() && self.matcher.spend(token, 1) {
            if self.memory.elements[element].is_present() && !self.is_ruled_out(node, element) {
                self.try_arms(node, token, node.depth + 1, element, level);
            }
            element = self.memory.elements[element].next;
        }
    }

    /// Starts from the objects that meet the rarest demand, unless they are many more than the slot has members.
    fn look_up_members(&mut self, slot: SlotId, token: TokenId, node: &Node) -> bool {
        self.memory.index_values_of(node.index_key().iter().map(|&(attribute, _)| attribute));
        let Some(value_index) = &self.memory.value_index else { return false };
        let lists =
            node.index_key().iter().map(|&(attribute, place)| value_index.list(attribute, self.matched().at(place)));
        let mut lists: SmallVec<[_; 4]> = lists.collect();
        lists.sort_unstable_by_key(|list| list.length);
        let list = lists[0];
        let start = self.batch.members.len();
        if list.length > SHORT && self.memory.filed(slot).nth(list.length as usize).is_none() {
            return false;
        }
        // The next list rules most of them out, far more cheaply than their own records, which are seldom in the cache.
        let bit = |object: ObjectId| object.raw() as usize % 512;
        let mut may_pass = [u64::MAX; 8];
        if let Some(&next) = lists.get(1).filter(|next| next.length / 8 < list.length) {
            may_pass.fill(0);
            for object in value_index.read(next) {
                may_pass[bit(object) / 64] |= 1 << (bit(object) % 64);
            }
        }
        for object in value_index.read(list).filter(|&object| may_pass[bit(object) / 64] >> (bit(object) % 64) & 1 != 0)
        {
            if !self.lacks_wanted_value(node, object) {
                let link = self.memory.find_value(slot, value_of(object));
                self.batch.members.extend(link.filter(|&link| self.memory.elements[link].is_present()));
            }
        }
        self.batch.members[start..].sort_unstable_by_key(|link| link.raw());
        let has_fuel = self.matcher.spend(token, 1 + i64::from(list.length));
        let mut last = WmeId::NONE;
        for index in (start..self.batch.members.len()).filter(|_| has_fuel) {
            let link = self.batch.members[index];
            if std::mem::replace(&mut last, link) != link {
                self.try_arms(node, token, node.depth + 1, link, self.matcher.tokens[token].level);
            }
        }
        self.batch.members.truncate(start);
        true
    }

    /// An object has got a value that these value watchers may be watching for. This comes after all the batch's other offers, so
    /// a token that is missing now was ruled out, and is not about to be made.
    #[inline(never)]
    pub(super) fn alert(&mut self, mut watcher: TokenId, arrival: WmeId) {
        let member = self.memory.elements[arrival].object;
        while watcher.is_some() {
            let token = self.matcher.tokens[watcher].parent;
            let node = self.node(self.matcher.tokens[token].node);
            let Some((owner, attribute)) = node.source.and_then(Source::slot) else {
                unreachable!("only a join on a slot is indexed")
            };
            self.matcher.trace_path(token, node.depth, self.path);
            let slot = object_of(self.matched().at(owner))
                .and_then(|owner| self.memory.find_slot(owner, self.matched().operand(attribute)));
            let mut link = self.memory.objects[member].first_link;
            while link.is_some() {
                if !self.matcher.spend(token, 1) {
                    return;
                }
                let record = &self.memory.elements[link];
                if Some(record.slot) == slot && record.is_present() && !self.is_ruled_out(node, link) {
                    self.let_through(token, node, link);
                }
                link = self.memory.elements[link].next_link;
            }
            watcher = self.matcher.tokens[watcher].next_waiter;
        }
    }

    /// Makes whichever of a token's children for an element it does not have yet.
    fn let_through(&mut self, token: TokenId, node: &Node, element: WmeId) {
        let level = self.matcher.tokens[token].level.max(self.memory.elements[element].state_level);
        self.path[usize::from(node.depth) + 1] = element;
        // A member is not known beforehand, so none of the arms is keyed.
        for (_, checks, successors) in node.arms() {
            for &successor in successors {
                let tokens = &self.matcher.tokens;
                let first = self.memory.elements[element].first_token;
                let mut users = std::iter::successors(first.get(), |&user| tokens[user].next_user.get());
                if !users.any(|user| tokens[user].parent == token && tokens[user].node == successor)
                    && self.passes_all(checks)
                {
                    self.spawn(successor, token, element, level);
                }
            }
        }
    }
}
