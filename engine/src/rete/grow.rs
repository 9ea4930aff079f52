//! Making tokens: what happens when an element arrives or a partial match gets further.

use super::{
    Batch, Pass, TokenId,
    token::{SLOT_BIT, State, Token},
};
use crate::{
    compile::{
        network::{Arm, Branches, Node, NodeId, Role, Roots, Source, Ways},
        plan::{Check, Operand, Place},
    },
    memory::{
        Field, Level, Memory, ObjectId, ObjectRecord, Origin, Slot, SlotFlags, SlotId, WmeId, WmeRecord, object_of,
    },
    store::Arena,
    symbol::Value,
};

impl Batch {
    /// Finds the tokens that wait for a new element without knowing its object.
    #[inline(never)]
    fn find_distant_waiters(&mut self, memory: &mut Memory, element: WmeId) {
        memory.update_value_index(element);
        let WmeRecord { slot, value, origin, .. } = memory.elements[element];
        let ObjectRecord { first_slot, any_slot, .. } = memory.objects[memory.everywhere];
        let attribute = memory.slots[slot].attribute;
        let wake = |slots: &Arena<Slot>, slot: SlotId, woken: &mut Vec<_>| {
            if slot.is_some() && slots[slot].first_waiter.is_some() {
                woken.push((element, slots[slot].first_waiter));
            }
        };
        if memory.objects[memory.value_watchers].first_slot.is_some()
            && let Some(watched) = memory.find_slot(memory.value_watchers, Value::pair(attribute, value))
        {
            wake(&memory.slots, watched, &mut self.alerts);
        }
        if first_slot.is_some() {
            if let Some(named) = memory.find_slot(memory.everywhere, attribute) {
                memory.slots[named].flags -= SlotFlags::BARREN;
                wake(&memory.slots, named, &mut self.arrivals);
            }
            if origin != Origin::Proposal {
                wake(&memory.slots, any_slot, &mut self.arrivals);
            }
        }
    }
}

impl Pass<'_> {
    /// All the new elements are already in their slots, so a token made now sees them by itself. Each is therefore
    /// offered only to the waiters from before: new ones go in front, and none goes away during this stage.
    #[inline(always)]
    pub(super) fn take_additions(&mut self) {
        let network = &self.compiled.network;
        let memory = &mut *self.memory;
        let mut for_roots = 0;
        for index in 0..memory.added.len() {
            let element = memory.added[index];
            let record = &memory.elements[element];
            if !record.is_present() {
                continue;
            }
            let Slot { first_waiter: own, attribute, .. } = memory.slots[record.slot];
            let any = memory.objects[record.object].any_slot;
            if own.is_some() {
                self.batch.arrivals.push((element, own));
            }
            if any.is_some() && record.origin != Origin::Proposal && memory.slots[any].first_waiter.is_some() {
                self.batch.arrivals.push((element, memory.slots[any].first_waiter));
            }
            // Those that a first condition could match are gathered at the front.
            if record.state_level != 0 || network.other_roots.used {
                memory.added[for_roots] = element;
                for_roots += 1;
            }
            if memory.awaited.may_have(attribute) {
                self.batch.find_distant_waiters(memory, element);
            }
        }
        memory.added.truncate(for_roots);
        while let Some(element) = self.memory.added.pop() {
            if self.memory.elements[element].state_level != 0 {
                self.offer_to_roots(&network.state_roots, element);
            }
            if network.other_roots.used {
                self.offer_to_roots(&network.other_roots, element);
            }
        }
        while let Some((element, waiter)) = self.batch.arrivals.pop() {
            self.offer_to_waiters(waiter, element);
        }
        while let Some((element, watcher)) = self.batch.alerts.pop() {
            self.alert(watcher, element);
        }
    }

    #[inline(always)]
    fn offer_to_roots(&mut self, roots: &Roots, element: WmeId) {
        let WmeRecord { attribute, origin, .. } = self.memory.elements[element];
        let named = match attribute.as_shared() {
            _ if origin == Origin::Proposal => roots.proposals,
            Some(index) => roots.by_symbol.get(index as usize).copied().unwrap_or(0),
            None => roots.by_value.get(&attribute).copied().unwrap_or(0),
        };
        if named != 0 {
            self.offer_to_root(named, element);
        }
        if roots.any_attribute != 0 && origin != Origin::Proposal {
            self.offer_to_root(roots.any_attribute, element);
        }
    }

    #[inline(never)]
    fn offer_to_root(&mut self, root: NodeId, element: WmeId) {
        self.try_arms(self.node(root), TokenId::NONE, 0, element, 0);
    }

    #[inline(always)]
    fn offer_to_waiters(&mut self, mut waiter: TokenId, element: WmeId) {
        let WmeRecord { value, state_level, slot, .. } = self.memory.elements[element];
        while waiter.is_some() {
            let Token { node, next_waiter, level, .. } = self.matcher.tokens[waiter];
            let node = self.node(node);
            if !self.matcher.spend(waiter, 1) {
                return;
            }
            let level = level.max(state_level);
            let is_of_states = || node.source.and_then(Source::everywhere).is_some_and(|(_, states_only)| states_only);
            match &node.ways {
                _ if state_level == 0 && is_of_states() => {}
                &Ways::One { is_keyed, key, successor, ref checks } if !is_keyed | (key == value) => {
                    self.trace_offer(waiter, node, element);
                    if self.passes_all(checks) {
                        self.spawn(successor, waiter, element, level);
                    }
                }
                Ways::Many(branches) => {
                    let (keyed, general) = (branches.keyed_on(value), &branches.general[..]);
                    if !(keyed.is_empty() && general.is_empty()) {
                        self.trace_offer(waiter, node, element);
                        if branches.index_key.is_empty()
                            || !(self.uses_index(waiter, node, slot) && self.is_ruled_out(node, element))
                        {
                            self.try_each(keyed, general, waiter, element, level);
                        }
                    }
                }
                _ => {}
            }
            waiter = next_waiter;
        }
    }

    /// Puts a waiter's elements on the path, and after them the one that it is offered.
    #[inline(always)]
    fn trace_offer(&mut self, waiter: TokenId, node: &Node, element: WmeId) {
        self.matcher.trace_path(waiter, node.depth, self.path);
        self.path[usize::from(node.depth) + 1] = element;
    }

    /// Tries `element` as the match at `depth`. The path above that depth must be the parent's.
    #[inline(always)]
    pub(super) fn try_arms(&mut self, node: &Node, parent: TokenId, depth: u16, element: WmeId, level: Level) {
        let WmeRecord { value, state_level, .. } = self.memory.elements[element];
        let level = level.max(state_level);
        self.path[usize::from(depth)] = element;
        match &node.ways {
            &Ways::One { is_keyed, key, successor, ref checks } => {
                if (!is_keyed | (key == value)) && self.passes_all(checks) {
                    self.spawn(successor, parent, element, level);
                }
            }
            Ways::Many(branches) => self.try_each(branches.keyed_on(value), &branches.general, parent, element, level),
            Ways::None => {}
        }
    }

    #[inline(always)]
    fn try_each(&mut self, keyed: &[(Value, Arm)], general: &[Arm], parent: TokenId, element: WmeId, level: Level) {
        for (_, arm) in keyed {
            self.try_arm(arm, parent, element, level);
        }
        for arm in general {
            self.try_arm(arm, parent, element, level);
        }
    }

    #[inline(always)]
    fn try_arm(&mut self, arm: &Arm, parent: TokenId, element: WmeId, level: Level) {
        if self.passes_all(&arm.checks) {
            for &successor in &arm.successors {
                self.spawn(successor, parent, element, level);
            }
        }
    }

    /// Makes a token and enters it among its parent's children and its element's tokens.
    #[inline(always)]
    pub(super) fn attach(&mut self, node: NodeId, parent: TokenId, element: WmeId, level: Level) -> TokenId {
        if self.matcher.tokens.is_full() {
            std::hint::cold_path();
            if self.matcher.bytes() > self.matcher.room {
                self.matcher.fuel = -1;
            }
        }
        let record = Token::new(node, parent, element, level);
        Token::attach(record, &mut self.matcher.tokens, &mut self.memory.elements)
    }

    /// Makes the token for a partial match, whose elements are on the path, and takes it as far as it goes.
    pub(super) fn spawn(&mut self, mut node_id: NodeId, mut parent: TokenId, mut element: WmeId, mut level: Level) {
        loop {
            let node = self.node(node_id);
            let token = self.attach(node_id, parent, element, level);
            let child = match node.role {
                Role::Join => self.wait(token, node, level),
                Role::Terminal => return self.complete(token, &self.compiled.rules[node.rule as usize], level),
                _ => return self.start_other(token, node, level),
            };
            let Some(child) = child else { return };
            parent = token;
            (node_id, element, level) = child;
        }
    }

    #[inline(never)]
    fn start_other(&mut self, token: TokenId, node: &Node, level: Level) {
        match node.role {
            Role::Negative => {
                self.matcher.tokens[token].state = State::Blocked;
                let child = match node.branches().and_then(|branches| branches.inner) {
                    Some(inner) => Some((inner, WmeId::NONE, level)),
                    None => self.wait(token, node, level),
                };
                if let Some((child, element, level)) = child {
                    self.spawn(child, token, element, level);
                }
                if self.matcher.tokens[token].blockers() == 0 {
                    self.unblock(token, node);
                }
            }
            Role::Blocker { negative_depth } => {
                let mut tokens = self.matcher.tokens.records();
                let negative = (negative_depth..node.depth).fold(token, |token, _| tokens[token].parent);
                tokens[token].state = State::Blocker;
                tokens[token].set_blocked(negative);
                *tokens[negative].blockers_mut() += 1;
                if tokens[negative].blockers() == 1 && tokens[negative].state == State::Unblocked {
                    self.batch.negatives.push(negative);
                }
            }
            Role::Ground => self.matcher.tokens[token].state = State::Ground,
            _ => {}
        }
    }

    #[inline(always)]
    pub(super) fn unblock(&mut self, negative: TokenId, node: &Node) {
        let Some(Branches { then, .. }) = node.branches() else { unreachable!("a negative node has branches") };
        self.matcher.tokens[negative].state = State::Unblocked;
        for &successor in then {
            self.spawn(successor, negative, WmeId::NONE, self.matcher.tokens[negative].level);
        }
    }

    /// Makes the token wait for its node's elements, and tries those that are there already.
    ///
    /// Most slots have one element, and most joins one way on. The last child is then left for the caller to make, in a loop
    /// that costs much less than recursion.
    #[inline(always)]
    fn wait(&mut self, token: TokenId, node: &Node, level: Level) -> Option<(NodeId, WmeId, Level)> {
        let Some(Source::Slot(identifier, attribute)) = node.source else {
            self.wait_otherwise(token, node, level);
            return None;
        };
        // A constant has no augmentations, and never will.
        let object = object_of(self.matched().at(identifier))?;
        let (slot, first) = self.enlist(token, object, attribute);
        let element = first.get()?;
        let record = &self.memory.elements[element];
        if record.next.is_some() {
            self.scan_several(slot, token, node, level);
            return None;
        }
        let value = record.value;
        let level = level.max(record.state_level);
        if !(record.is_present() & self.matcher.spend(token, 1)) {
            return None;
        }
        self.path[usize::from(node.depth) + 1] = element;
        let branches = match &node.ways {
            &Ways::One { is_keyed, key, successor, ref checks } => {
                return ((!is_keyed | (key == value)) && self.passes_all(checks))
                    .then_some((successor, element, level));
            }
            Ways::Many(branches) => branches,
            Ways::None => return None,
        };
        let arm = match (branches.keyed_on(value), &branches.general[..]) {
            ([], []) => return None,
            ([], [arm]) | ([(_, arm)], []) => arm,
            (keyed, general) => {
                self.try_several(keyed, general, token, element, level);
                return None;
            }
        };
        let (&last, others) = arm.successors.split_last()?;
        if !self.passes_all(&arm.checks) {
            return None;
        }
        for &successor in others {
            self.spawn(successor, token, element, level);
        }
        Some((last, element, level))
    }

    #[inline(never)]
    fn try_several(&mut self, keyed: &[(Value, Arm)], general: &[Arm], parent: TokenId, element: WmeId, level: Level) {
        self.try_each(keyed, general, parent, element, level);
    }

    #[inline(never)]
    fn scan_several(&mut self, slot: SlotId, token: TokenId, node: &Node, level: Level) {
        if !node.index_key().is_empty() && self.uses_index(token, node, slot) {
            self.scan_with_index(slot, token, node);
        } else {
            self.scan(slot, token, node, level);
        }
    }

    #[inline(never)]
    fn wait_otherwise(&mut self, token: TokenId, node: &Node, level: Level) {
        match node.source {
            Some(Source::BoundSlot(identifier, attribute)) => {
                let Some(object) = object_of(self.matched().at(identifier)) else { return };
                let (slot, _) = self.enlist(token, object, self.matched().at(attribute));
                self.scan_several(slot, token, node, level);
            }
            Some(Source::Object(identifier)) => {
                let Some(object) = object_of(self.matched().at(identifier)) else { return };
                self.enlist(token, object, Value::ANY_ATTRIBUTE);
                self.scan_object(object, token, node, level);
            }
            source => {
                let (attribute, states_only) =
                    source.and_then(Source::everywhere).expect("a node that waits has a source");
                self.wait_everywhere(self.matched().operand(attribute), states_only, token, node, level);
            }
        }
    }

    fn wait_everywhere(&mut self, attribute: Value, states_only: bool, token: TokenId, node: &Node, level: Level) {
        self.memory.awaited.insert(attribute);
        let (slot, _) = self.enlist(token, self.memory.everywhere, attribute);
        if !self.memory.slots[slot].flags.contains(SlotFlags::BARREN) {
            let is_barren = !self.scan_everywhere(attribute, states_only, token, node, level) && !states_only;
            self.memory.slots[slot].flags.set(SlotFlags::BARREN, is_barren);
        }
    }

    /// Makes a token wait at a slot. Returns the slot and its newest element.
    #[inline(always)]
    pub(super) fn enlist(&mut self, token: TokenId, object: ObjectId, attribute: Value) -> (SlotId, WmeId) {
        let slot = self.memory.slot(object, attribute);
        let record = &mut self.memory.slots[slot];
        let next = std::mem::replace(&mut record.first_waiter, token);
        let first = record.first_element;
        let mut tokens = self.matcher.tokens.records();
        if next.is_some() {
            tokens[next].previous_waiter = token.raw();
        }
        tokens[token].next_waiter = next;
        tokens[token].previous_waiter = slot.raw() | SLOT_BIT;
        (slot, first)
    }

    #[inline(always)]
    pub(super) fn scan(&mut self, slot: SlotId, token: TokenId, node: &Node, level: Level) {
        let mut element = self.memory.slots[slot].first_element;
        if self.memory.is_indexed(slot) && self.probe(slot, token, node, level) {
            return;
        }
        while element.is_some() {
            if !self.matcher.spend(token, 1) {
                return;
            }
            if self.memory.elements[element].is_present() {
                self.try_arms(node, token, node.depth + 1, element, level);
            }
            element = self.memory.elements[element].next;
        }
    }

    /// Looks values up in a wide slot instead of scanning it, if every arm knows the value that it wants.
    #[inline(never)]
    fn probe(&mut self, slot: SlotId, token: TokenId, node: &Node, level: Level) -> bool {
        let here = Place { depth: node.depth + 1, field: Field::Value };
        let wanted = |key: Option<Value>, checks: &[Check]| {
            let bound = checks.iter().find_map(|check| match *check {
                Check::Equal(place, Operand::Bound(other)) if place == here && other.depth < here.depth => Some(other),
                _ => None,
            });
            key.map(Operand::Constant).or(bound.map(Operand::Bound))
        };
        let keys = node.branches().map_or(0, |branches| branches.keyed.len());
        if keys > 8 || node.arms().any(|(key, checks, _)| wanted(key, checks).is_none()) {
            return false;
        }
        for (key, checks, successors) in node.arms() {
            let has_fuel = self.matcher.spend(token, 1);
            let found =
                wanted(key, checks).and_then(|value| self.memory.find_value(slot, self.matched().operand(value)));
            if let Some(element) = found.filter(|&e| self.memory.elements[e].is_present() && has_fuel) {
                self.path[usize::from(here.depth)] = element;
                let level = level.max(self.memory.elements[element].state_level);
                if self.passes_all(checks) {
                    successors.iter().for_each(|&successor| self.spawn(successor, token, element, level));
                }
            }
        }
        true
    }

    #[inline(never)]
    pub(super) fn scan_object(&mut self, object: ObjectId, token: TokenId, node: &Node, level: Level) {
        // Slots made meanwhile go in front, and are empty.
        let mut slot = self.memory.objects[object].first_slot;
        while slot.is_some() {
            if self.memory.slots[slot].attribute != Value::PROPOSALS {
                self.scan(slot, token, node, level);
            }
            slot = self.memory.slots[slot].next_of_object;
        }
    }

    /// Returns false only if none of the objects has the attribute.
    #[inline(never)]
    pub(super) fn scan_everywhere(
        &mut self,
        attribute: Value,
        states_only: bool,
        token: TokenId,
        node: &Node,
        level: Level,
    ) -> bool {
        let mut is_found = attribute == Value::ANY_ATTRIBUTE;
        let mut objects = self.memory.objects.handles();
        let count = if states_only { self.memory.states.len() } else { objects.len() };
        self.matcher.spend(token, count as i64);
        for index in 0..count {
            let object = if states_only { self.memory.states[index] } else { objects.next().unwrap_or_default() };
            if self.matcher.fuel < 0 {
                return true;
            } else if attribute == Value::ANY_ATTRIBUTE {
                self.scan_object(object, token, node, level);
            } else if let Some(slot) = self.memory.find_slot(object, attribute) {
                is_found |= self.memory.slots[slot].first_element.is_some();
                self.scan(slot, token, node, level);
            }
        }
        is_found
    }
}
