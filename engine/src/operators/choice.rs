//! One group's choice: which of its runs keep their places, and which candidates win one.
//!
//! The decision procedure is the one that Soar rules go through. It is skipped where its outcome is plain: in most ticks,
//! what runs outranks all that it keeps out.

use super::{
    bridge::{Bridge, Verdict},
    candidates::{Offer, Offers, assess},
    evaluator::Evaluator,
    learning::Situation,
    preferences::{FEW_CANDIDATES, GroupPreferences, Scores, Terms},
    subject::Subject,
};
use crate::{
    blackboard::{Marks, Stage, Winner},
    compile::operators::code::{Node, Score},
    cycle::Stop,
    decide::{Candidate, Candidates, Contenders, Explorer, Utility},
    program::operators::Group,
};

/// A number that no operator has.
const NO_NODE: u32 = u32::MAX;

/// Which channels are taken, and by what rank.
#[derive(Default)]
struct Channels {
    ranks: Vec<Option<f64>>,
    taken: Vec<u32>,
    /// The rank of what has taken them all.
    whole: Option<f64>,
    highest: Option<f64>,
}

impl Channels {
    #[inline]
    fn clear(&mut self) {
        for channel in self.taken.drain(..) {
            self.ranks[channel as usize] = None;
        }
        (self.whole, self.highest) = (None, None);
    }

    /// The highest rank of all that these claims clash with.
    #[inline]
    fn holder(&self, claims: &Option<Vec<u32>>) -> Option<f64> {
        let Some(claims) = claims else { return self.highest };
        let ranks = claims.iter().filter_map(|&channel| *self.ranks.get(channel as usize)?);
        self.whole.or_else(|| ranks.reduce(f64::max))
    }

    #[inline]
    fn take(&mut self, claims: &Option<Vec<u32>>, rank: f64) {
        self.highest = Some(self.highest.map_or(rank, |highest| highest.max(rank)));
        let Some(claims) = claims else { return self.whole = Some(rank) };
        for &channel in claims {
            if self.ranks.len() <= channel as usize {
                self.ranks.resize(channel as usize + 1, None);
            }
            self.ranks[channel as usize] = Some(rank);
            self.taken.push(channel);
        }
    }
}

/// Buffers that hold nothing from one tick to the next.
#[derive(Default)]
pub(super) struct Chooser {
    pub(super) offers: Offers,
    terms: Terms,
    all: Vec<Candidate<usize>>,
    candidates: Candidates<usize, ()>,
    contenders: Contenders<usize>,
    /// The places of the candidates that have won the contest in hand.
    picks: Vec<usize>,
    /// Those of the contest in hand, and those of the operators before it in a `priority`.
    channels: Channels,
    taken_earlier: Channels,
    /// The group's runs that keep their places.
    kept: Vec<usize>,
    /// The winners of all the groups that have chosen since this was last emptied.
    pub(super) winners: Vec<Winner>,
    /// Whether any run has been marked as leaving since this was last cleared.
    pub(super) has_losers: bool,
}

impl Chooser {
    /// Has the group of a run choose, or the top group.
    #[inline(always)]
    pub(super) fn choose(
        &mut self,
        evaluator: &mut Evaluator,
        owner: Option<usize>,
        bridge: Option<&mut Bridge>,
    ) -> Result<(), Box<Stop>> {
        let (code, runs) = (evaluator.code, &evaluator.blackboard.runs[..]);
        let (id, group, step, below) = match owner {
            None => (0, code.node(0_u32), 0, 0..runs.len()),
            Some(place) => {
                let run = &runs[place];
                (run.id, code.node(run.node), run.step, place + 1..run.next().min(runs.len()))
            }
        };
        let members = match group.group.has_steps() {
            true => group.children.get(usize::from(step)).map_or(&[][..], std::slice::from_ref),
            false => &group.children,
        };
        let running = runs.get(below.start).filter(|_| !below.is_empty());
        // A reload can leave several runs in a group that now has only one place.
        if !group.is_plain || bridge.is_some() || running.is_some_and(|run| run.next() < below.end) {
            return self.choose_among_any(evaluator, owner, (group, members), bridge);
        }
        let selected = running.map_or(NO_NODE, |run| run.node.into());
        evaluator.enter(owner);
        evaluator.focus.epoch = evaluator.blackboard.turn;
        let pick = self.pick_plainly(evaluator, id, (group, members), (selected, below.start));
        if pick == selected {
            return Ok(());
        } else if selected != NO_NODE {
            evaluator.blackboard.runs[below.start].marks |= Marks::LEAVING;
            self.has_losers = true;
        }
        if pick != NO_NODE {
            let arguments = &evaluator.frame[code.argument_base..];
            let run = evaluator.blackboard.new_run(code, pick, arguments, evaluator.focus.epoch);
            let before = if pick < selected { below.start } else { below.end };
            self.winners.extend(run.map(|run| Winner { before, run }));
        }
        Ok(())
    }

    /// The operator that has the one place in a [plain](Node::is_plain) group, whose owner has this number. `selected`
    /// is the operator that has had it, with its run. Either may be [`NO_NODE`].
    #[inline(always)]
    fn pick_plainly(
        &mut self,
        evaluator: &mut Evaluator,
        owner: u32,
        (group, members): (&Node, &[u32]),
        (selected, run): (u32, usize),
    ) -> u32 {
        // The first of those that have weight and the highest rank, unless the selected one is among them.
        let (mut best, mut highest) = (NO_NODE, Score { rank: f64::NEG_INFINITY, ..Score::default() });
        let mut is_tied = false;
        evaluator.steps += members.len() as u64;
        for &index in members {
            evaluator.attend(Subject::Operator(index));
            evaluator.focus.run = (index == selected).then_some(run);
            let Ok(score) = assess(evaluator, Some(owner), index) else { continue };
            if score.has_weight() {
                if score.rank > highest.rank || score.rank == highest.rank && index == selected {
                    (best, highest, is_tied) = (index, score, false);
                } else if score.rank == highest.rank && best != selected {
                    if !std::mem::replace(&mut is_tied, true) {
                        self.offers.list.clear();
                        self.offers.list.push(Offer::bare(best, highest));
                    }
                    self.offers.list.push(Offer::bare(index, score));
                }
            }
            if group.group == Group::Priority {
                break;
            }
        }
        if is_tied {
            let drawn = self.draw(evaluator, highest.rank);
            best = self.offers.list[drawn].node;
        }
        best
    }

    /// The choice of a group that has sets, channels, chance, preferences, learning or Soar rules.
    #[inline(never)]
    fn choose_among_any(
        &mut self,
        evaluator: &mut Evaluator,
        owner: Option<usize>,
        (group, members): (&Node, &[u32]),
        bridge: Option<&mut Bridge>,
    ) -> Result<(), Box<Stop>> {
        self.offers.start(evaluator, owner);
        self.kept.clear();
        if group.has_chance {
            self.release_places(evaluator, members);
        }
        let is_by_scores = bridge.is_none() && group.preferences.is_empty();
        let is_ordered = is_by_scores && group.group == Group::Priority;
        if is_ordered && group.has_lanes {
            self.choose_in_order(evaluator, group);
        } else {
            self.offers.gather(evaluator, group, members, is_ordered);
            if let Some(bridge) = bridge {
                self.contest_with_rules(evaluator, group, bridge)?;
            } else if !(is_by_scores && self.pick_by_scores(evaluator, group)) {
                self.contest(evaluator, group, None)?;
            }
            self.accept(evaluator);
        }
        if self.kept.len() < self.offers.running.len() || group.has_chance {
            self.has_losers |= self.kept.len() < self.offers.running.len();
            let runs = &mut evaluator.blackboard.runs;
            self.offers.running.iter().for_each(|&run| runs[run].marks |= Marks::LEAVING);
            self.kept.iter().for_each(|&run| runs[run].marks -= Marks::LEAVING);
        }
        Ok(())
    }

    /// Marks the runs that cannot go on, whatever else there is. Their places are free, so those who want them draw anew.
    #[cold]
    fn release_places(&mut self, evaluator: &mut Evaluator, members: &[u32]) {
        let owner = Some(self.offers.owner_id(evaluator));
        for &member in members {
            if self.offers.running.iter().any(|&run| u32::from(evaluator.blackboard.runs[run].node) == member) {
                self.offers.visit(evaluator, member, true, &mut |_, evaluator| {
                    let is_fit =
                        |evaluator: &mut Evaluator| assess(evaluator, owner, member).is_ok_and(|it| it.has_weight());
                    self.kept.extend(evaluator.focus.run.filter(|_| is_fit(evaluator)));
                    true
                });
            }
        }
        let runs = &mut evaluator.blackboard.runs;
        self.offers.running.iter().for_each(|&run| runs[run].marks |= Marks::LEAVING);
        self.kept.drain(..).for_each(|run| runs[run].marks -= Marks::LEAVING);
    }

    /// Each operator of a `priority` is better than all that follow, so those are asked only for what it leaves free.
    #[inline(never)]
    fn choose_in_order(&mut self, evaluator: &mut Evaluator, group: &Node) {
        self.taken_earlier.clear();
        for member in &group.children {
            let claims = &evaluator.code.node(*member).claims;
            if self.taken_earlier.holder(claims).is_some() {
                continue;
            }
            self.offers.gather_each(evaluator, *member);
            if self.offers.list.is_empty() {
                continue;
            } else if !self.pick_by_scores(evaluator, group) {
                _ = self.contest(evaluator, group, None);
            }
            self.accept(evaluator);
            if !self.picks.is_empty() {
                self.taken_earlier.take(claims, 0.0);
            }
            self.offers.list.clear();
            self.offers.arguments.clear();
        }
    }

    /// Fills `picks` from offers of which nothing is said but their scores, unless it takes a whole contest.
    #[inline(always)]
    fn pick_by_scores(&mut self, evaluator: &mut Evaluator, group: &Node) -> bool {
        self.picks.clear();
        if group.has_lanes && self.offers.list.len() > 1 {
            return self.do_runs_keep_all_out(evaluator);
        }
        // The place of an offer of the highest rank, which is one that is selected if any is, and how many have that rank.
        let (mut best, mut equals, mut highest, mut is_selected) = (0, 0, f64::NEG_INFINITY, false);
        for (place, offer) in self.offers.list.iter().enumerate().filter(|(_, offer)| offer.score.has_weight()) {
            if offer.score.rank > highest {
                (best, equals, highest, is_selected) = (place, 1, offer.score.rank, offer.focus.run.is_some());
            } else if offer.score.rank == highest {
                equals += 1;
                if offer.focus.run.is_some() && !is_selected {
                    (best, is_selected) = (place, true);
                }
            }
        }
        if equals == 0 {
            return true;
        } else if !is_selected && (group.learn.is_some() || equals > 1 && !self.offers.arguments.is_empty()) {
            return false;
        }
        let pick = if is_selected || equals == 1 { best } else { self.draw(evaluator, highest) };
        self.picks.push(pick);
        true
    }

    /// Draws among the offers that have weight and this rank.
    #[inline(never)]
    fn draw(&mut self, evaluator: &mut Evaluator, rank: f64) -> usize {
        let (scores, settings) = (Scores(&self.offers.list), &evaluator.code.exploration);
        self.candidates.standing.clear();
        for (place, offer) in self.offers.list.iter().enumerate() {
            if offer.score.rank == rank && offer.score.has_weight() {
                self.candidates.standing.push(Candidate::new(&scores, place));
            }
        }
        let drawn =
            Explorer::new(settings).draw(&scores, settings, &mut self.candidates, &mut evaluator.blackboard.random);
        self.candidates.standing[drawn].id
    }

    /// Fills `picks` with the offers that are selected, if each of the others is kept out by one of those.
    #[inline(never)]
    fn do_runs_keep_all_out(&mut self, evaluator: &Evaluator) -> bool {
        self.channels.clear();
        let weighty = || self.offers.list.iter().enumerate().filter(|(_, offer)| offer.score.has_weight());
        for (place, offer) in weighty().filter(|(_, offer)| offer.focus.run.is_some()) {
            let claims = &evaluator.code.node(offer.node).claims;
            // A reload can make two that run side by side clash.
            if self.channels.holder(claims).is_some() {
                return false;
            }
            self.channels.take(claims, offer.score.rank);
            self.picks.push(place);
        }
        weighty().filter(|(_, offer)| offer.focus.run.is_none()).all(|(_, offer)| {
            self.channels.holder(&evaluator.code.node(offer.node).claims).is_some_and(|rank| rank >= offer.score.rank)
        })
    }

    /// Fills `picks` with a say for Soar rules. They are not asked again if nothing has changed since they let all stand.
    #[inline(never)]
    fn contest_with_rules(&mut self, evaluator: &mut Evaluator, group: &Node, bridge: &mut Bridge) -> Result<(), Stop> {
        let (owner, steps) = (self.offers.owner_id(evaluator), evaluator.steps);
        let fingerprint = self.offers.fingerprint(evaluator).filter(|_| group.preferences.is_empty());
        let is_selected = |&place: &usize| self.offers.list[place].focus.run.is_some();
        if fingerprint.is_some_and(|fingerprint| bridge.has_let_stand(owner, fingerprint)) {
            self.picks.clear();
            self.picks.extend((0..self.offers.list.len()).filter(is_selected));
            return Ok(());
        }
        self.contest(evaluator, group, Some(bridge))?;
        let selected = (0..self.offers.list.len()).filter(|&place| self.offers.list[place].focus.run.is_some());
        if let Some(fingerprint) = fingerprint.filter(|_| selected.eq(self.picks.iter().copied())) {
            bridge.let_stand(owner, fingerprint);
            // A restored agent has to ask again, and must still count the same work.
            evaluator.steps = steps;
        }
        Ok(())
    }

    /// Fills `picks` by the decision procedure.
    #[inline(never)]
    fn contest(
        &mut self,
        evaluator: &mut Evaluator,
        group: &Node,
        mut bridge: Option<&mut Bridge>,
    ) -> Result<(), Stop> {
        let code = evaluator.code;
        self.picks.clear();
        self.terms.start(evaluator, &self.offers, group);
        let situation = Situation::of(evaluator, &self.offers, group, &mut self.terms.values);
        let site = match &mut bridge {
            Some(bridge) => bridge.propose(evaluator, &self.offers, &mut self.terms.opinions)?,
            None => None,
        };
        let rules = bridge.as_ref().filter(|_| site.is_some()).map(|bridge| bridge.preferences());
        let explorer = bridge.as_ref().map_or_else(|| Explorer::new(&code.exploration), |it| it.explorer().clone());
        let source = GroupPreferences { code, group, offers: &self.offers, terms: &self.terms, rules };
        source.candidates(evaluator, &mut self.all);
        evaluator.steps += 4 * self.all.len() as u64;
        let random = &mut evaluator.blackboard.random;
        let mut draw =
            |candidates: &mut Candidates<usize, ()>| explorer.draw(&source, &code.exploration, candidates, random);
        let mut is_left_to_rules = false;
        if group.has_lanes {
            self.contenders.start(&self.all);
            let is_selected = |candidate| source.is_selected(candidate);
            while let Some(pick) =
                self.contenders.pick(&source, &code.exploration, &mut self.candidates, is_selected, &mut draw)
            {
                self.picks.push(pick.id);
                // Nothing that is left can keep out those that claim nothing, so many of them need no contest.
                let is_free = |candidate: usize| source.claims(candidate).is_some_and(<[u32]>::is_empty);
                let has_weight = |&candidate: &usize| Utility::of(&source, &code.exploration, candidate).weight > 0.0;
                if self.picks.len() == 1 {
                    self.picks.extend(self.contenders.take_many(FEW_CANDIDATES, is_free).filter(has_weight));
                }
            }
        } else {
            self.candidates.standing.clone_from(&self.all);
            let impasse = self.candidates.filter(&source, &code.exploration);
            let standing = &self.candidates.standing;
            is_left_to_rules = impasse.is_some() || standing.iter().all(|it| it.id >= self.offers.list.len());
            if !is_left_to_rules {
                let selected = standing.iter().position(|candidate| source.is_selected(candidate.id));
                let place = selected
                    .unwrap_or_else(|| if self.candidates.standing.len() > 1 { draw(&mut self.candidates) } else { 0 });
                self.picks.push(self.candidates.standing[place].id);
            }
        }
        if let Some((bridge, site)) = bridge.zip(site) {
            let standing = Vec::from_iter(self.candidates.standing.iter().map(|candidate| candidate.id));
            let verdict = if is_left_to_rules { Verdict::Among(&standing) } else { Verdict::Picks(&self.picks) };
            bridge.announce(site, group, self.offers.list.len(), &self.terms.opinions, verdict);
        }
        self.picks.retain(|&pick| pick < self.offers.list.len());
        if let Some(situation) = situation {
            for &pick in self.picks.iter().filter(|&&pick| self.offers.list[pick].focus.run.is_none()) {
                situation.learn(
                    evaluator,
                    &self.offers,
                    self.offers.list[pick].node,
                    self.terms.values.get(pick).copied(),
                );
            }
        }
        self.picks.sort_unstable();
        Ok(())
    }

    /// Notes which runs stay, and makes one for each pick that is new.
    #[inline(always)]
    fn accept(&mut self, evaluator: &mut Evaluator) {
        // The place of the next pick that won in an earlier round, and has yet to start.
        let mut waiting = 0;
        for place in 0..self.picks.len() {
            let (code, offer) = (evaluator.code, &self.offers.list[self.picks[place]]);
            if let Some(run) = offer.focus.run {
                self.kept.push(run);
                continue;
            }
            let (blackboard, running) = (&mut *evaluator.blackboard, &self.offers.running);
            let later = running.partition_point(|&run| u32::from(blackboard.runs[run].node) <= offer.node);
            let mut before = running.get(later).map_or(blackboard.below(self.offers.owner).end, |&run| run);
            // Those of one operator that start together go in the order of their set.
            if later > 0 && blackboard.runs[running[later - 1]].stage == Stage::Chosen {
                let run_of = |place: usize| self.offers.list[self.picks[place]].focus.run;
                let is_waiting =
                    |&place: &usize| run_of(place).is_some_and(|it| blackboard.runs[it].stage == Stage::Chosen);
                waiting = (waiting.max(place)..self.picks.len()).find(is_waiting).unwrap_or(self.picks.len());
                before =
                    (waiting < self.picks.len()).then(|| run_of(waiting)).flatten().map_or(before, |it| it.min(before));
            }
            let run =
                blackboard.new_run(code, offer.node, &self.offers.arguments[offer.arguments..], offer.focus.epoch);
            self.winners.extend(run.map(|run| Winner { before, run }));
        }
    }
}
