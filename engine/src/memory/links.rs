//! Levels and garbage: which state each object belongs to, and which belong to none.
//!
//! Every linked object keeps one link as the *proof* of its level. Losing any other link costs nothing. When the
//! proof goes, the object usually has no links left and is garbage; else another link at the same level usually
//! serves; and only failing that are the object and all that it proves searched.

use super::{Level, Memory, ObjectFlags, ObjectId, WmeFlags, WmeId, WmeRecord, object_of};
use crate::store::trade;

/// How far up the tree of proofs to look before falling back on the search.
const QUICK_STEPS: usize = 24;

/// Work that waits for the end of the wave, since rules must not see levels change in the middle of one.
#[derive(Clone, Default)]
pub(super) struct Pending {
    /// Links from a higher level than their value's.
    promotions: Vec<WmeId>,
    /// Objects that have lost their proof.
    unproven: Vec<ObjectId>,
    /// Of those, the ones that still have links.
    doubtful: Vec<ObjectId>,
    garbage: Vec<ObjectId>,
}

impl Pending {
    pub(super) fn trade(&mut self, spare: &mut Self) {
        trade(&mut self.promotions, &mut spare.promotions);
        trade(&mut self.unproven, &mut spare.unproven);
        trade(&mut self.doubtful, &mut spare.doubtful);
        trade(&mut self.garbage, &mut spare.garbage);
    }
}

impl Memory {
    /// The value, if it is an object whose level follows its links.
    #[inline(always)]
    fn target(&self, element: WmeId) -> Option<ObjectId> {
        object_of(self.elements[element].value)
            .filter(|&object| !self.objects[object].flags.contains(ObjectFlags::ANCHORED))
    }

    fn source_level(&self, link: WmeId) -> Level {
        self.objects[self.elements[link].object].level
    }

    /// Makes a filed element count as a link to its value, if it does not yet.
    #[inline(always)]
    pub(crate) fn link(&mut self, element: WmeId) {
        let mut elements = self.elements.records();
        let mut objects = self.objects.records();
        let WmeRecord { object: source, value, flags, .. } = elements[element];
        let Some(target) = object_of(value) else { return };
        if flags.contains(WmeFlags::LINK) || objects[target].flags.contains(ObjectFlags::ANCHORED) {
            return;
        }
        let level = objects[source].level;
        let object = &mut objects[target];
        let next = std::mem::replace(&mut object.first_link, element);
        elements[next].previous_link = element;
        let record = &mut elements[element];
        record.next_link = next;
        record.previous_link = WmeId::NONE;
        record.flags = flags | WmeFlags::LINK;
        if level < object.level {
            self.pending.promotions.push(element);
        } else if level == object.level && object.flags.contains(ObjectFlags::UNLINKED) {
            object.flags -= ObjectFlags::UNLINKED;
            object.proof = element;
        }
    }

    #[inline(always)]
    pub(super) fn unlink(&mut self, element: WmeId, target: ObjectId) {
        let mut elements = self.elements.records();
        let object = &mut self.objects[target];
        let WmeRecord { next_link, previous_link, .. } = elements[element];
        elements[next_link].previous_link = previous_link;
        if previous_link.is_some() {
            elements[previous_link].next_link = next_link;
        } else {
            object.first_link = next_link;
        }
        if object.proof == element || object.proof.is_none() {
            object.proof = WmeId::NONE;
            self.pending.unproven.push(target);
        }
    }

    /// An element that goes without ever having been a link may have been a new object's only hope of one.
    #[inline(always)]
    pub(super) fn doubt_unlinked(&mut self, target: ObjectId) {
        let object = &self.objects[target];
        if object.proof.is_none() && !object.flags.contains(ObjectFlags::ANCHORED) {
            self.pending.unproven.push(target);
        }
    }

    /// Makes the links among restored objects, whose levels are right already, and finds a proof for each.
    pub(crate) fn relink(&mut self, links: impl Iterator<Item = WmeId>) {
        let unlinked = self.objects.all().filter(|(_, object)| object.flags.contains(ObjectFlags::UNLINKED));
        let mut roots: Vec<_> = unlinked.map(|(object, _)| object).collect();
        // Or else `link` would take any link at all for their proof.
        roots.iter().for_each(|&object| self.objects[object].flags -= ObjectFlags::UNLINKED);
        for link in links {
            self.link(link);
        }
        for &object in roots.iter() {
            self.objects[object].flags |= ObjectFlags::UNLINKED;
        }
        // The states come off this stack first, so that whatever they lead to is proved from them.
        roots.extend(&self.states);
        while let Some(object) = roots.pop() {
            for link in self.links_from(object).collect::<Vec<_>>() {
                let (level, Some(target)) = (self.objects[object].level, self.target(link)) else { continue };
                let record = &mut self.objects[target];
                if record.proof.is_none() && record.level == level && !record.flags.contains(ObjectFlags::UNLINKED) {
                    record.proof = link;
                    roots.push(target);
                }
            }
        }
    }

    /// Takes the bottom state off the stack. Its contents become garbage.
    pub(crate) fn pop_state(&mut self) -> ObjectId {
        let state = self.states.pop().expect("there is a state to remove");
        self.objects[state].flags -= ObjectFlags::STATE;
        self.pending.garbage.push(state);
        state
    }

    #[inline(always)]
    pub(crate) fn links_changed(&self) -> bool {
        !(self.pending.promotions.is_empty() && self.pending.unproven.is_empty() && self.pending.garbage.is_empty())
    }

    /// Raises every object that has been linked from above, and all that it leads to.
    pub(crate) fn promote(&mut self) {
        while let Some(link) = self.pending.promotions.pop() {
            let Some(target) = self.target(link) else { continue };
            let level = self.source_level(link);
            if self.elements[link].flags.contains(WmeFlags::LINK) && level < self.objects[target].level {
                self.prove(target, link, level);
                let mut promotions = std::mem::take(&mut self.pending.promotions);
                promotions.extend(self.links_from(target));
                self.pending.promotions = promotions;
            }
        }
    }

    fn prove(&mut self, object: ObjectId, link: WmeId, level: Level) {
        let record = &mut self.objects[object];
        record.level = level;
        record.proof = link;
        record.flags -= ObjectFlags::UNLINKED | ObjectFlags::MARK;
    }

    fn links_from(&self, object: ObjectId) -> impl Iterator<Item = WmeId> {
        self.filed_under(object).filter(|&element| self.elements[element].flags.contains(WmeFlags::LINK))
    }

    pub(crate) fn links_to(&self, object: ObjectId) -> impl Iterator<Item = WmeId> {
        std::iter::successors(self.objects[object].first_link.get(), |&link| self.elements[link].next_link.get())
    }

    /// The next object that no state leads to. The caller must discard its elements before asking again.
    /// Objects that only lower states still lead to are demoted along the way.
    #[inline]
    pub(crate) fn next_garbage(&mut self) -> Option<ObjectId> {
        loop {
            if let Some(object) = self.pending.garbage.pop() {
                self.objects[object].flags |= ObjectFlags::UNLINKED;
                return Some(object);
            }
            while let Some(object) = self.pending.unproven.pop() {
                let record = &mut self.objects[object];
                if record.first_link.is_none() {
                    record.flags |= ObjectFlags::UNLINKED;
                    return Some(object);
                } else if record.proof.is_none() {
                    self.pending.doubtful.push(object);
                }
            }
            if self.pending.doubtful.is_empty() {
                return None;
            }
            self.resolve_doubts();
        }
    }

    fn resolve_doubts(&mut self) {
        let mut region = std::mem::take(&mut self.pending.doubtful);
        region.retain(|&object| {
            let record = &self.objects[object];
            if record.first_link.is_none() || record.proof.is_some() || record.flags.contains(ObjectFlags::MARK) {
                return false;
            }
            let level = record.level;
            let proof = self.links_to(object).find(|&link| self.source_level(link) == level && self.is_rooted(link));
            match proof {
                Some(link) => self.prove(object, link, level),
                None => self.objects[object].flags |= ObjectFlags::MARK,
            }
            proof.is_none()
        });
        if !region.is_empty() {
            self.search(&mut region);
        }
        self.pending.doubtful = region;
    }

    /// Whether a short chain of proofs leads from the link's identifier up to a state.
    fn is_rooted(&self, mut link: WmeId) -> bool {
        for _ in 0..QUICK_STEPS {
            let source = &self.objects[self.elements[link].object];
            if source.proof.is_none() {
                return source.flags.contains(ObjectFlags::STATE);
            }
            link = source.proof;
        }
        false
    }

    /// Finds new levels for the marked objects of `region` and all that they prove; the rest of them are garbage.
    fn search(&mut self, region: &mut Vec<ObjectId>) {
        let mut links = std::mem::take(&mut self.pending.promotions);
        let mut next = 0;
        while let Some(&object) = region.get(next) {
            next += 1;
            links.extend(self.links_from(object));
            for link in links.drain(..) {
                if let Some(target) = self.target(link)
                    && self.objects[target].proof == link
                {
                    self.objects[target].proof = WmeId::NONE;
                    self.objects[target].flags |= ObjectFlags::MARK;
                    region.push(target);
                }
            }
        }
        let is_marked = |memory: &Self, object: ObjectId| memory.objects[object].flags.contains(ObjectFlags::MARK);
        for &object in region.iter() {
            let from_outside = self.links_to(object).filter(|&link| !is_marked(self, self.elements[link].object));
            links.extend(from_outside.min_by_key(|&link| self.source_level(link)));
        }
        // The stack yields the highest entrances first, and all that each leads to before the next.
        links.sort_unstable_by_key(|&link| std::cmp::Reverse(self.source_level(link)));
        while let Some(link) = links.pop() {
            if let Some(target) = self.target(link).filter(|&target| is_marked(self, target)) {
                self.prove(target, link, self.source_level(link));
                links.extend(self.links_from(target));
            }
        }
        self.pending.promotions = links;
        for object in region.drain(..) {
            if is_marked(self, object) {
                self.objects[object].flags -= ObjectFlags::MARK;
                self.pending.garbage.push(object);
            }
        }
    }
}
