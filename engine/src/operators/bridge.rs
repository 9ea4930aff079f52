//! Runs Soar rules beside the operators, in one tick.
//!
//! The operators lead. They show the rules what those could read, and take back `provided` facts. If the rules have to do
//! with operators, each group also proposes its candidates to them, chooses with their preferences, and tells them the
//! outcome. Soar's own decisions then follow the operators' stack, and go on below it with the rules' own operators.

use smallvec::SmallVec;

use super::{
    candidates::Offers,
    evaluator::Evaluator,
    mirror::{Mirror, Pair},
    preferences::Opinions,
    provided,
    sites::{Site, Sites, group_key},
};
use crate::{
    blackboard::{Run, Stage},
    compile::{
        Knowledge, KnowledgeBase,
        operators::code::{Code, Node, RuleNeeds},
    },
    cycle::{AgentState, Companion, Listeners, OperatorView, Resource, RuleRef, Stop},
    decide::{Explorer, Outcome, RulePreferences},
    memory::{ObjectId, TOP, object_of, value_of},
    symbol::{Symbol, Word, word},
};

/// Enough for the adapters to propose, and for rules to work something out and give a preference.
const FREE_WAVES: u32 = 4;

/// What the rules have done in one cycle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Activity {
    None,
    /// They have fired, or their stack has followed the operators'.
    Followed,
    /// They have made a decision of their own.
    Decided,
}

/// How a group's choice has come out, by the places of its candidates.
#[derive(Clone, Copy)]
pub(super) enum Verdict<'a> {
    Picks(&'a [usize]),
    /// The rules' own decision is to choose among these, or to meet the impasse that they are in.
    Among(&'a [usize]),
}

pub(super) struct Bridge<'a> {
    knowledge: &'a mut KnowledgeBase,
    companion: &'a mut Companion,
    needs: &'a RuleNeeds,
    /// Whether all is shown. The rules may hand the game a sensed object, of which it can read anything.
    shows_all: bool,
    /// What is left of the step's elaboration waves.
    waves: u32,
}

impl<'a> Bridge<'a> {
    pub(super) fn new(
        knowledge: &'a mut KnowledgeBase,
        companion: &'a mut Companion,
        code: &'a Code,
        is_selective: bool,
    ) -> Self {
        let needs = code.rules.as_ref().expect("only an agent with rules has a companion");
        let shows_all = !is_selective && needs.attributes.contains("output-link");
        companion.state.prepare_matcher(&knowledge.0);
        companion.forget_old_twins();
        Self { waves: companion.state.budget.waves, knowledge, companion, needs, shows_all }
    }

    pub(super) fn knowledge(&self) -> &Knowledge {
        &self.knowledge.0
    }

    pub(super) fn companion(&self) -> &Companion {
        self.companion
    }

    pub(super) fn decides(&self) -> bool {
        self.needs.decides
    }

    pub(super) fn explorer(&self) -> &Explorer {
        &self.companion.state.explorer
    }

    pub(super) fn preferences(&self) -> RulePreferences<'_> {
        self.sites().preferences()
    }

    pub(super) fn busiest_rule(&self) -> Option<RuleRef> {
        self.companion.state.busiest_rule(&self.knowledge.0)
    }

    fn sites(&self) -> Sites<'_> {
        Sites { knowledge: &self.knowledge.0, state: &self.companion.state }
    }

    fn mirror(&mut self) -> Mirror<'_> {
        Mirror::new(&self.knowledge.0, self.companion, Some(self.needs).filter(|_| !self.shows_all))
    }

    /// Lends the rules the agent's one generator, and its count of decisions.
    #[inline]
    fn with_rules<T>(
        &mut self,
        evaluator: &mut Evaluator,
        work: impl FnOnce(&mut AgentState, &mut KnowledgeBase, &mut Listeners, &mut u32) -> T,
    ) -> T {
        let (state, blackboard) = (&mut self.companion.state, &mut *evaluator.blackboard);
        state.registers.random.clone_from(&blackboard.random);
        state.registers.decisions = blackboard.decisions;
        let outcome = work(state, self.knowledge, evaluator.listeners, &mut self.waves);
        blackboard.random.clone_from(&state.registers.random);
        blackboard.decisions = state.registers.decisions;
        evaluator.rule_commands = state.count_new_commands(&self.knowledge.0).try_into().unwrap_or(u8::MAX);
        outcome
    }

    /// Fires the rules up to their next decision.
    fn elaborate(&mut self, evaluator: &mut Evaluator) -> Result<(), Stop> {
        if !self.companion.has_news {
            return Ok(());
        }
        let before = self.waves;
        let outcome = self.with_rules(evaluator, |state, knowledge, listeners, waves| {
            state.reach_decision(knowledge, listeners, waves)
        });
        if self.waves < before {
            self.companion.standing.clear();
        }
        self.companion.has_news = outcome.is_err();
        outcome
    }

    /// Whether the rules have let a group's choice stand among the same offers, and have done nothing since.
    pub(super) fn has_let_stand(&self, owner: u32, offers: u64) -> bool {
        !self.companion.has_news && self.companion.standing.get(&owner) == Some(&offers)
    }

    pub(super) fn let_stand(&mut self, owner: u32, offers: u64) {
        if !self.companion.has_news {
            self.companion.standing.insert(owner, offers);
        }
    }

    /// Shows the rules the blackboard, and takes back the facts that they provide.
    pub(super) fn exchange(&mut self, evaluator: &mut Evaluator) -> Result<(), Stop> {
        self.mirror().show_all(evaluator);
        if !self.companion.is_settled {
            self.elaborate(evaluator)?;
            // Rules that have no operators can finish at once.
            while !self.decides() && self.cycle(evaluator, u64::MAX)? != Activity::None {}
        }
        provided::import(evaluator, &self.knowledge.0, self.companion);
        Ok(())
    }

    /// Whether Soar's stack has followed the operators' as far as the group of this run.
    pub(super) fn has_state_for(&self, evaluator: &Evaluator, owner: Option<usize>) -> bool {
        let id = owner.map_or(0, |owner| evaluator.blackboard.runs[owner].id);
        !self.companion.has_news && self.companion.standing.contains_key(&id)
            || self.sites().site(evaluator, owner).is_some()
    }

    /// Proposes a group's offers to the rules, and finds what they say to them.
    pub(super) fn propose(
        &mut self,
        evaluator: &mut Evaluator,
        offers: &Offers,
        opinions: &mut Opinions,
    ) -> Result<Option<Site>, Stop> {
        let Some(site) = self.sites().site(evaluator, offers.owner) else { return Ok(None) };
        let group = site.group.unwrap_or_else(|| self.add_group(evaluator, site, offers));
        let objects = self.sites().objects(evaluator, site, offers);
        let (code, mut mirror) = (evaluator.code, self.mirror());
        let (mut candidates, mut is_any_new) = (SmallVec::<[Pair; 12]>::new(), false);
        for (offer, (key, known)) in offers.list.iter().zip(objects) {
            let (node, arguments) = (code.node(offer.node), offers.arguments_of(offer, code.node(offer.node)));
            let object = known.unwrap_or_else(|| mirror.new_object(b'O', site.level));
            // The key covers all that is shown of a candidate but the fields of its objects.
            if known.is_none() || arguments.iter().any(|argument| argument.is_object()) {
                describe(&mut mirror, evaluator, object, node, arguments, Some((word::KEY, key)));
            }
            candidates.push((key, value_of(object)));
            is_any_new |= known.is_none();
        }
        let sites = Sites { knowledge: mirror.knowledge, state: &mirror.companion.state };
        if is_any_new || sites.shown(group, word::CANDIDATE).count() > candidates.len() {
            let both = candidates.iter().flat_map(|&(key, object)| [(word::CANDIDATE, object), (key, object)]);
            let is_ours = |(attribute, _): Pair| attribute == word::CANDIDATE || attribute.as_small_integer().is_some();
            mirror.update(group, is_ours, &SmallVec::<[Pair; 16]>::from_iter(both));
        }
        mirror.show_pending(evaluator);
        // The waves of a group's proposals are free, or a set with a group for each member would use them all.
        let waves = self.waves;
        self.waves = waves.saturating_add(FREE_WAVES);
        self.elaborate(evaluator)?;
        self.waves = self.waves.min(waves);
        // What the rules have done since may have removed the state.
        let site = self.sites().site(evaluator, offers.owner).filter(|site| site.group.is_some());
        if let Some(site) = site {
            let objects = candidates.iter().map(|&(_, object)| object_of(object));
            self.sites().gather(evaluator, (site, offers), objects, opinions);
        }
        Ok(site)
    }

    fn add_group(&mut self, evaluator: &Evaluator, site: Site, offers: &Offers) -> ObjectId {
        let (owner, has_lanes) = (offers.owner_id(evaluator), offers.group(evaluator).has_lanes);
        let state = self.companion.state.memory.state(site.level);
        let groups = self.sites().under(state, word::GROUPS);
        let mut mirror = self.mirror();
        let groups = groups.unwrap_or_else(|| {
            let groups = mirror.new_object(b'G', site.level);
            mirror.add(state, (word::GROUPS, value_of(groups)));
            groups
        });
        let group = mirror.new_object(b'G', site.level);
        mirror.add(state, (word::GROUP, value_of(group)));
        mirror.add(groups, (group_key(owner), value_of(group)));
        mirror.add(group, (word::KEY, group_key(owner)));
        if has_lanes {
            mirror.add(group, (word::OWNER, value_of(site.owner)));
        }
        group
    }

    /// Tells the rules how a choice has come out. The first `offers` of its candidates are the operators'.
    pub(super) fn announce(&mut self, site: Site, group: &Node, offers: usize, opinions: &Opinions, verdict: Verdict) {
        let Some(object) = site.group else { return };
        let (Verdict::Picks(staying) | Verdict::Among(staying)) = verdict;
        let mut stays = SmallVec::<[bool; 16]>::from_elem(false, opinions.proposals.len());
        staying.iter().for_each(|&place| stays[place] = true);
        let has_won = matches!(verdict, Verdict::Picks(&[pick]) if pick < offers);
        let mut mirror = self.mirror();
        let lists = [word::CHOSEN, word::PASSED_OVER, word::DISPLACED];
        let [chosen, passed_over, displaced] = lists;
        let (mut said, mut running) = (SmallVec::<[Pair; 12]>::new(), SmallVec::<[Pair; 8]>::new());
        for (place, proposal) in opinions.proposals.iter().enumerate().filter(|(_, proposal)| proposal.is_some()) {
            let (value, is_offer) = (mirror.companion.state.memory.elements[*proposal].value, place < offers);
            let list = match (group.has_lanes, stays[place]) {
                (true, stays) if is_offer => {
                    running.extend(stays.then_some((word::RUNNING, value)));
                    Some(passed_over)
                }
                (true, stays) => (!stays).then_some(displaced),
                (false, stays) if has_won => stays.then_some(chosen),
                (false, stays) => (!stays && offers > 0).then_some(passed_over),
            };
            said.extend(list.map(|list| (list, value)));
        }
        // Which lane has the state is settled when all groups have chosen.
        mirror.update(object, |(list, _)| lists.contains(&list) && !(group.has_lanes && list == chosen), &said);
        if group.has_lanes && mirror.shows(":running") {
            let sites = self.sites();
            let shown = sites.shown(site.owner, word::RUNNING);
            let others = Vec::from_iter(shown.filter(|&it| sites.key(it).is_none()));
            self.mirror().update(
                site.owner,
                |(attribute, value)| attribute == word::RUNNING && !others.contains(&value),
                &running,
            );
        }
    }

    /// Withdraws the candidate of a run that ends, so that another run of it is a new operator to the rules.
    #[inline(never)]
    pub(super) fn withdraw(&mut self, evaluator: &Evaluator, run: usize) {
        let found = if self.decides() { self.sites().operator(evaluator, run) } else { None };
        if let Some((Site { group: Some(group), .. }, operator)) = found {
            self.mirror().update(group, |(_, value)| value == value_of(operator), &[]);
        }
    }

    /// Whether the rules have said that they have done the work of a run.
    pub(super) fn is_complete(&self, evaluator: &Evaluator, run: usize) -> bool {
        let memory = &self.companion.state.memory;
        self.sites().operator(evaluator, run).is_some_and(|(_, operator)| {
            memory.present(operator, word::STATUS).any(|status| memory.elements[status].value == word::COMPLETE)
        })
    }

    /// Drops the groups of runs that have ended, and gives a state to the first lane that has work for the rules.
    fn tidy_groups(&mut self, evaluator: &Evaluator) {
        let (code, runs) = (evaluator.code, &evaluator.blackboard.runs);
        let wants_state = |run: &Run| {
            let node = code.node(run.node);
            run.stage == Stage::Started && node.substate.is_some() && code.node(node.parent).has_lanes
        };
        let lane = runs.iter().position(wants_state).and_then(|run| self.sites().operator(evaluator, run));
        let mut owners = foldhash::HashMap::from_iter(runs.iter().map(|run| (group_key(run.id), run.node)));
        owners.insert(group_key(0), 0);
        let mut level = TOP;
        while level <= self.companion.state.memory.depth() {
            let (state, sites) = (self.companion.state.memory.state(level), self.sites());
            let groups =
                sites.shown(state, word::GROUP).filter_map(|group| Some((sites.key(group)?, object_of(group)?)));
            let (groups, index) = (SmallVec::<[_; 4]>::from_iter(groups), sites.under(state, word::GROUPS));
            let (mut mirror, mut ended) = (self.mirror(), foldhash::HashSet::default());
            for (key, group) in groups.into_iter().rev() {
                match owners.get(&key) {
                    None => _ = ended.insert(value_of(group)),
                    Some(&owner) if code.node(owner).has_lanes && code.has_substates => {
                        let own = lane
                            .filter(|(site, _)| site.group == Some(group))
                            .map(|(_, it)| (word::CHOSEN, value_of(it)));
                        mirror.update(group, |(list, _)| list == word::CHOSEN, own.as_slice());
                    }
                    Some(_) => {}
                }
            }
            for object in index.into_iter().chain([state]).filter(|_| !ended.is_empty()) {
                mirror.update(object, |(_, value)| ended.contains(&value), &[]);
            }
            level += 1;
        }
    }

    /// Lets the rules make one decision and apply it, now that the operators have nothing more to do.
    pub(super) fn advance(&mut self, evaluator: &mut Evaluator, target: u64) -> Result<Activity, Stop> {
        if self.companion.is_settled {
            return Ok(Activity::None);
        } else if self.decides() {
            self.tidy_groups(evaluator);
        }
        let firings = self.companion.state.firings.total;
        self.elaborate(evaluator)?;
        // What they have just worked out may bear on a choice, so the operators have their say first.
        if self.companion.state.firings.total > firings {
            Ok(Activity::Followed)
        } else {
            self.cycle(evaluator, target)
        }
    }

    /// Makes the rules' next decision, and goes on to the one after.
    fn cycle(&mut self, evaluator: &mut Evaluator, target: u64) -> Result<Activity, Stop> {
        let decisions = evaluator.blackboard.decisions;
        let is_idle = self.with_rules(evaluator, |state, knowledge, listeners, _| {
            let knowledge = &*knowledge.0;
            state.decide_beside_operators(knowledge, listeners, |state, outcome| {
                let (sites, depth) = (Sites { knowledge, state }, state.memory.depth());
                let level = if outcome == Outcome::NewState { depth - 1 } else { depth };
                level < TOP || sites.selected(level).and_then(|operator| sites.key(operator)).is_none()
            })
        });
        let has_decided = evaluator.blackboard.decisions > decisions;
        self.companion.has_news = true;
        if has_decided || !is_idle {
            self.companion.standing.clear();
        }
        if has_decided {
            let view = OperatorView {
                knowledge: &self.knowledge.0,
                blackboard: evaluator.blackboard,
                companion: Some(self.companion),
            };
            evaluator.listeners.tell(|listener| listener.operators_decided(view));
            if target == evaluator.blackboard.decisions {
                return Err(Stop::Decided);
            }
        }
        // A cycle that fires nothing counts as a wave, so that even two stacks which chase each other come to an end.
        self.waves = self.waves.saturating_sub(u32::from(!is_idle));
        self.elaborate(evaluator)?;
        if self.waves == 0 && !is_idle {
            return Err(Stop::Paused(self.companion.state.overrun(&self.knowledge.0, Resource::Waves)));
        }
        self.companion.is_settled = is_idle && !has_decided;
        Ok(match (has_decided, is_idle) {
            (true, _) => Activity::Decided,
            (_, false) => Activity::Followed,
            _ => Activity::None,
        })
    }
}

/// Gives the object of a candidate or a run its name, its arguments and its channels.
pub(super) fn describe(
    mirror: &mut Mirror,
    evaluator: &Evaluator,
    object: ObjectId,
    node: &Node,
    arguments: &[Word],
    key: Option<Pair>,
) {
    let mut pairs = SmallVec::<[Pair; 8]>::from_iter([(word::NAME, mirror.text(&node.name))]);
    for (binder, &argument) in evaluator.code.arguments_of(node).zip(arguments) {
        mirror.list(evaluator, &binder.name, argument, &mut pairs);
    }
    if mirror.shows(":claims") {
        let channels = node.claims.iter().flatten().map(|&channel| &*evaluator.code.channels[channel as usize]);
        pairs.extend(channels.map(|channel| (word::CLAIMS, mirror.constant(Symbol::Text(channel)))));
    }
    if let Some(name) = &node.substate {
        pairs.push((word::SUBSTATE, mirror.text(name)));
        pairs.push((word::KNOWN, value_of(mirror.known())));
    }
    pairs.extend(key);
    mirror.update(object, |(attribute, _)| attribute != word::RUNNING, &pairs);
}
