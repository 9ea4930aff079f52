//! The activation of working memory: an o-supported element grows more active as rules use it, and may be forgotten when
//! they do not.
//!
//! An element is used by each match that waits to fire when a wave starts, and by each firing that makes it again. The use
//! of an i-supported element counts for the o-supported ones that it rests on.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::{
    compile::{Knowledge, plan::PreferenceKind},
    decay::Histories,
    decide::Decider,
    memory::{InstantiationId, Memory, Origin, TOP, TokenId, WmeId, object_of},
    smem::SemanticMemory,
    support::TraceEntry,
};

/// An element's timetag comes first, so that their order does not depend on the matcher.
pub(crate) type Key = (u64, WmeId);

#[derive(Clone)]
pub(crate) struct WmeActivation {
    /// It may still have elements that have left working memory.
    pub(crate) histories: Histories<Key>,
    /// How many it had when those were last dropped.
    count_after_sweep: usize,
    /// The matches that were waiting when the wave in hand started.
    waiting: Vec<TokenId>,
}

impl Default for WmeActivation {
    fn default() -> Self {
        Self::new(Histories::new(1, []))
    }
}

fn key(memory: &Memory, element: WmeId) -> Key {
    (memory.elements[element].timetag, element)
}

/// The firing that explains an element, if it is in working memory and has one.
fn supporter(decider: &Decider, element: WmeId) -> Option<InstantiationId> {
    let record = Some(&decider.memory.elements[element]).filter(|it| it.is_present() && it.origin.has_supporter())?;
    Some(decider.supports.preferences[record.supporter().get()?].instantiation)
}

fn has_o_support(decider: &Decider, element: WmeId) -> bool {
    supporter(decider, element).is_some_and(|firing| decider.supports.instantiations[firing].has_o_support())
}

fn grounds(decider: &Decider, firing: InstantiationId) -> impl Iterator<Item = WmeId> {
    let record = &decider.supports.instantiations[firing];
    let watched = record.watch.get().filter(|_| record.level == TOP).map(|root| decider.rete.matcher.grounds(root));
    decider.supports.trace(firing).iter().filter_map(TraceEntry::element).chain(watched.into_iter().flatten())
}

/// What some elements come down to, oldest first: an i-supported one stands for all that it rests on.
fn roots(decider: &Decider, mut open: Vec<WmeId>) -> Vec<WmeId> {
    let mut reached = HashSet::default();
    let mut roots = Vec::new();
    while let Some(element) = open.pop() {
        match supporter(decider, element) {
            _ if !reached.insert(element) => {}
            Some(firing) if !has_o_support(decider, element) => open.extend(grounds(decider, firing)),
            _ => roots.push(element),
        }
    }
    roots.sort_unstable_by_key(|&element| decider.memory.elements[element].timetag);
    roots
}

impl WmeActivation {
    pub(crate) fn new(histories: Histories<Key>) -> Self {
        Self { count_after_sweep: histories.len(), histories, waiting: Vec::new() }
    }

    pub(crate) fn is_live(memory: &Memory, (timetag, element): Key) -> bool {
        memory.elements[element].timetag == timetag && memory.elements[element].is_present()
    }

    /// The sum of an element's faded uses, so many cycles from now. `None` if it has no activation.
    pub(super) fn odds(&self, knowledge: &Knowledge, memory: &Memory, element: WmeId, ahead: u64) -> Option<f64> {
        let history = self.histories.get(key(memory, element))?;
        Some(history.odds(&knowledge.program.settings.activation.decay, self.histories.cycle + ahead))
    }

    pub(crate) fn before_wave(&mut self, decider: &mut Decider) {
        let Decider { knowledge, memory, rete, .. } = decider;
        let agendas = &rete.matcher.agendas[..=usize::from(memory.depth())];
        self.waiting.extend(agendas.iter().flat_map(|agenda| agenda.elaborations.iter().chain(&agenda.applications)));
        let mut uses = HashMap::<WmeId, u32>::default();
        for &token in &self.waiting {
            for element in rete.matcher.matched(knowledge, token, &mut rete.scratch.path) {
                *uses.entry(element).or_default() += 1;
            }
        }
        for (element, count) in uses {
            self.add_uses(decider, element, count);
        }
    }

    /// Working memory has yet to follow the wave.
    pub(crate) fn after_firing(&mut self, decider: &mut Decider) {
        let mut remade = Vec::new();
        for token in self.waiting.drain(..) {
            let Decider { knowledge, memory, rete, supports, .. } = decider;
            let Some(firing) = rete.matcher.firing_of(token) else { continue };
            if supports.instantiations[firing].level == TOP {
                let matched = rete.matcher.matched(knowledge, token, &mut rete.scratch.path);
                let trace: Vec<_> = matched.map(|element| supports.entry_for(memory, element, TOP)).collect();
                supports.set_trace(memory, firing, &trace);
            }
            let made =
                supports.of_instantiation(firing).flat_map(|it| supports.twins(it)).map(|it| &supports.preferences[it]);
            let made = made.filter(|it| it.in_force && it.kind == PreferenceKind::Acceptable).map(|it| it.element);
            remade.extend(
                made.filter(|&it| memory.elements[it].is_present() && memory.elements[it].origin == Origin::Rule),
            );
        }
        for element in remade {
            self.add_uses(decider, element, 1);
        }
        self.note_new_elements(decider);
    }

    /// Gives a history to each o-supported element that is about to come into working memory.
    pub(super) fn note_new_elements(&mut self, decider: &Decider) {
        let Decider { memory, supports, .. } = decider;
        for &element in supports.changes.elements.iter().filter(|&&element| !memory.elements[element].is_present()) {
            let first = supports.of_element(memory, element).next();
            if first.is_some_and(|(it, record)| {
                record.kind == PreferenceKind::Acceptable && supports.maker(it).has_o_support()
            }) {
                self.add_own_uses(decider, element, supports.of_element(memory, element).count() as u32);
            }
        }
    }

    fn add_uses(&mut self, decider: &Decider, element: WmeId, uses: u32) {
        if has_o_support(decider, element) {
            return self.add_own_uses(decider, element, uses);
        }
        for root in roots(decider, vec![element]).into_iter().filter(|&root| has_o_support(decider, root)) {
            self.add_own_uses(decider, root, uses);
        }
    }

    fn add_own_uses(&mut self, decider: &Decider, element: WmeId, uses: u32) {
        let key = key(decider.memory, element);
        let inherited = if self.histories.get(key).is_none() { self.inheritance(decider, element) } else { 0 };
        self.histories.add_uses(key, uses.saturating_add(inherited));
    }

    /// A new element starts as active as those that it was made from are on average. One with no activation counts as 1.
    fn inheritance(&self, decider: &Decider, element: WmeId) -> u32 {
        let Decider { knowledge, memory, supports, .. } = decider;
        let makers =
            supports.of_element(memory, element).filter(|(_, record)| record.kind == PreferenceKind::Acceptable);
        let makers =
            makers.map(|(_, record)| record.instantiation).filter(|&it| supports.instantiations[it].has_o_support());
        let mut sources = roots(decider, makers.flat_map(|firing| grounds(decider, firing)).collect());
        sources.retain(|&source| self.histories.get(key(memory, source)).is_none_or(|history| !history.is_new()));
        let odds = sources.iter().map(|&source| self.odds(knowledge, memory, source, 0).unwrap_or(std::f64::consts::E));
        (odds.sum::<f64>() / sources.len().max(1) as f64) as u32
    }

    /// Enters this cycle's uses. With `semantic`, they also move the weights of its links, if the settings ask for that.
    pub(super) fn enter_uses(&mut self, decider: &Decider, semantic: Option<&mut SemanticMemory>) {
        let settings = &decider.knowledge.program.settings;
        let spreading = &settings.semantic.spreading;
        if let Some(semantic) = semantic.filter(|_| spreading.updates_edges) {
            let memory = &*decider.memory;
            let mut links = BTreeMap::<u32, BTreeMap<u32, u32>>::new();
            for ((_, element), uses) in self.histories.pending().filter(|&(key, _)| Self::is_live(memory, key)) {
                let record = &memory.elements[element];
                let target = object_of(record.value).and_then(|object| memory.concept_of(object));
                if let Some((concept, target)) = memory.concept_of(record.object).zip(target) {
                    let count = links.entry(concept).or_default().entry(target).or_default();
                    *count = count.saturating_add(uses);
                }
            }
            for (concept, uses) in links {
                semantic.reinforce_links(spreading, concept, &uses);
            }
        }
        let activation = &settings.activation;
        self.histories.enter_uses(&activation.decay, activation.forgetting && !activation.fake_forgetting);
    }

    /// Ends the cycle, and removes the elements that have faded in it.
    pub(super) fn forget(&mut self, decider: &mut Decider) {
        let settings = &decider.knowledge.program.settings.activation;
        let memory = &*decider.memory;
        let mut forgotten = Vec::new();
        for (_, element) in
            self.histories.end_cycle(&settings.decay).into_iter().filter(|&it| Self::is_live(memory, it))
        {
            let object = memory.elements[element].object;
            let has_faded =
                |&it: &WmeId| self.histories.get(key(memory, it)).is_some_and(|history| history.has_faded());
            if !settings.forgets_only_concepts {
                forgotten.push(element);
            } else if memory.concept_of(object).is_some() {
                let siblings = memory.augmentations(object);
                if siblings.iter().filter(|&&sibling| has_o_support(decider, sibling)).all(has_faded) {
                    forgotten.extend(siblings);
                }
            }
        }
        for &element in &forgotten {
            decider.supports.withdraw_where(decider.memory, element, |maker| maker.has_o_support());
        }
        if !forgotten.is_empty() {
            decider.commit_wave();
        }
        if self.histories.len() > 2 * self.count_after_sweep + 64 {
            self.histories.retain(|key| Self::is_live(decider.memory, key));
            self.count_after_sweep = self.histories.len();
        }
    }
}
