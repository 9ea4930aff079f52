//! How each candidate of a group fares. The candidates are found and judged again, by the code that chose among them.

use super::formulas::Reasoner;
use crate::{
    blackboard::{Marks, Stage},
    compile::operators::code::{Consideration, Effect, Node, Order, Period, Score},
    decide::{Explorer, Impasse},
    explain::{
        Candidate, CandidateStatus, Choice, Reason, rounded,
        statuses::{Verdict, contest_verdicts, single_verdicts},
    },
    memory::TOP,
    operators::{
        Evaluator, Focus, Sites,
        candidates::{Offers, Unfit, applies, assess, own_cooldown},
        learning::Situation,
        preferences::{GroupPreferences, Terms},
    },
    program::operators::Group,
    symbol::{Identifier, Word},
};

/// How many of one operator's candidates are shown, besides those that are selected.
const MOST_CANDIDATES: usize = 48;
/// How many of the candidates that one is worse than are named.
const MOST_RIVALS: usize = 4;

/// A candidate that is not among the offers, and why.
struct Rejection {
    node: u32,
    run: Option<usize>,
    label: String,
    reasons: Vec<Reason>,
}

/// A group's choice, with the run of each candidate that has one.
pub(super) struct Judged {
    pub(super) choice: Choice,
    pub(super) runs: Vec<Option<usize>>,
}

/// Puts words before each reason, or makes a reason of them.
fn prefixed(words: &str, reasons: Vec<Reason>) -> Vec<Reason> {
    match <[Reason; 1]>::try_from(reasons) {
        Ok([only]) => vec![Reason { text: format!("{words}: {}", only.text), ..only }],
        Err(reasons) => vec![Reason::new(words).because(reasons)],
    }
}

impl Reasoner<'_, '_, '_> {
    /// Why the candidate in hand cannot be selected.
    pub(super) fn unfitness(&mut self, node: &Node, unfit: Unfit) -> Vec<Reason> {
        let plain = |text: &str| Reason::new(text).at(&node.position);
        match unfit {
            Unfit::Fails(condition) => self.test(condition),
            Unfit::Achieved(until) => vec![plain("its `until` holds already").because(self.test(until))],
            Unfit::Spent => vec![plain("it has had its turn in this tick")],
            Unfit::Unmet(needs) => vec![plain("its `needs` are not met").because(self.test(needs))],
            Unfit::Taken(reservation) => vec![self.refusal(reservation).at(&node.position)],
            Unfit::NoPlan => vec![self.lack_of_plan(node, &[])],
            Unfit::Unplanned => vec![plain("it is not the step that its plan is at")],
            Unfit::NoMember => {
                let because = node.details.repeat.iter().flat_map(|(binder, _)| self.value(&binder.set));
                vec![plain("its `for` has no member").because(because.collect::<Vec<_>>())]
            }
            Unfit::Unable(_) => {
                let steps = node.children.iter().map_while(|&step| self.hindrances(step)).collect::<Vec<_>>();
                vec![plain("it would fail at once").because(steps)]
            }
            Unfit::NoStep => {
                let steps = node.children.iter().flat_map(|&step| self.hindrances(step)).collect::<Vec<_>>();
                vec![plain("none of its steps can run").because(steps)]
            }
            Unfit::Vetoed(consideration) => {
                let mut reason = self.consideration(consideration);
                reason.text = consideration.veto.clone().unwrap_or(reason.text);
                vec![reason]
            }
        }
    }

    /// Why a step cannot run, under the arguments that are bound.
    pub(super) fn hindrances(&mut self, step: u32) -> Option<Reason> {
        let (node, focus) = (self.evaluator.code.node(step), self.evaluator.focus);
        self.evaluator.focus.run = None;
        let mut because = Vec::new();
        for binder in &node.binders {
            let set = self.evaluator.range(binder);
            self.evaluator.bind(binder, set, 0);
            if set.is_missing() {
                because = self.value(&binder.set);
                break;
            }
        }
        if because.is_empty() {
            because =
                judge(self.evaluator, None, step).err().map(|unfit| self.unfitness(node, unfit)).unwrap_or_default();
        }
        self.evaluator.focus = focus;
        (!because.is_empty())
            .then(|| Reason::new(format!("{} is not ready", node.name)).at(&node.position).because(because))
    }

    /// The reasons behind a consideration that applies.
    fn consideration(&mut self, it: &Consideration) -> Reason {
        let mut because = match it.period {
            Period::Cooldown(cell, _) => {
                Vec::from_iter(self.time_left(cell).map(|left| Reason::new(format!("it is cooling down{left}"))))
            }
            Period::OwnCooldown(salt, arguments, _) => {
                let left = own_cooldown(self.evaluator, salt, arguments).map(rounded);
                Vec::from_iter(left.map(|left| Reason::new(format!("it is cooling down, for {left} more"))))
            }
            _ => Vec::new(),
        };
        because.extend(it.condition.iter().flat_map(|condition| self.test(condition)));
        if let Effect::Rank(number) | Effect::Bonus(number) | Effect::Multiplier(number) = &it.effect {
            because.extend(self.value(number));
        }
        Reason::new(&it.meaning).at(&it.position).because(because)
    }

    /// Why the offer in hand is a candidate, and what gives it its rank and weight.
    fn merits(&mut self, node: &Node) -> Vec<Reason> {
        self.evaluator.bind_locals(node);
        let filters = node.binders.iter().filter_map(|binder| binder.filter.as_ref());
        let mut reasons: Vec<_> = node.when.iter().chain(filters).flat_map(|condition| self.test(condition)).collect();
        reasons.extend(node.binders.iter().flat_map(|binder| self.value(&binder.set)));
        reasons.extend(self.standing(node));
        for it in &node.considerations {
            let (word, number) = match &it.effect {
                Effect::Rank(number) => ("rank", number),
                Effect::Bonus(number) => ("bonus", number),
                Effect::Multiplier(number) => ("times", number),
                Effect::Veto => continue,
            };
            if let Some(number) = applies(self.evaluator, it).then(|| self.evaluator.number(number)).flatten() {
                reasons.extend(prefixed(&format!("{word} {}", rounded(number)), vec![self.consideration(it)]));
            }
        }
        reasons
    }

    /// What the file's preferences say of an operator.
    fn orderings(&mut self, offers: &Offers, terms: &Terms, group: &Node, node: u32) -> Vec<Reason> {
        let code = self.evaluator.code;
        let rivals = |this: &Self, is_rival: &dyn Fn(u32) -> bool| {
            let rivals = offers.list.iter().filter(|offer| is_rival(offer.node)).take(MOST_RIVALS);
            let labels = rivals
                .map(|offer| this.label(code.node(offer.node), offers.arguments_of(offer, code.node(offer.node))));
            Some(labels.collect::<Vec<_>>().join(", ")).filter(|labels| !labels.is_empty())
        };
        let compared = |this: &Self, is_better: &dyn Fn(u32) -> bool, is_worse: &dyn Fn(u32) -> bool| {
            let said = [("worse than", rivals(this, is_better)), ("better than", rivals(this, is_worse))];
            Vec::from_iter(said.into_iter().filter_map(|(words, rivals)| Some(format!("{words} {}", rivals?))))
        };
        let mut reasons = Vec::new();
        if group.group == Group::Priority {
            let said = compared(self, &|other| other < node, &|other| other > node);
            reasons.extend(said.iter().map(|said| Reason::new(format!("{said}: by their order in `priority`"))));
        }
        self.evaluator.enter(offers.owner);
        for preference in terms.preferences.iter().map(|&place| &group.preferences[place]) {
            let said = match &preference.order {
                Order::Best(best) => Vec::from_iter((*best == node).then(|| "best".into())),
                Order::Worst(worst) => Vec::from_iter((*worst == node).then(|| "worst".into())),
                Order::Chain(chain) => chain.iter().position(|&it| it == node).map_or_else(Vec::new, |place| {
                    compared(self, &|other| chain[..place].contains(&other), &|other| {
                        chain[place + 1..].contains(&other)
                    })
                }),
            };
            for said in said {
                let because: Vec<_> = preference.condition.iter().flat_map(|condition| self.test(condition)).collect();
                reasons.push(
                    Reason::new(format!("{said}: `{}` applies", preference.words))
                        .at(&preference.position)
                        .because(because),
                );
            }
        }
        reasons
    }

    /// Fills `offers` with a group's fit candidates. Returns the others, and why each operator that has none has none.
    fn gather(&mut self, offers: &mut Offers, group: &Node) -> (Vec<Rejection>, Vec<Reason>) {
        let code = self.evaluator.code;
        let (mut rejections, mut absent) = (Vec::new(), Vec::new());
        let (owner, step) =
            (offers.owner_id(self.evaluator), offers.owner.map(|it| self.evaluator.blackboard.runs[it].step));
        for (&index, node) in group.children.iter().map(|index| (index, code.node(*index))) {
            let no_candidate = Reason::new(format!("{} is not a candidate", node.path)).at(&node.position);
            self.start_afresh();
            if group.group.has_steps() && step != Some(node.place) {
                let end = if group.group == Group::Plan { "no step" } else { "its end" };
                let current = group.children.get(usize::from(step.unwrap_or(0))).map_or(end, |&it| &code.node(it).name);
                absent
                    .push(no_candidate.because([Reason::new(format!("its {} is at {current}", group.group.field()))]));
                continue;
            }
            let (mut unfit, offered) = (Vec::new(), offers.list.len());
            offers.visit(self.evaluator, index, false, &mut |offers, evaluator| {
                match judge(evaluator, Some(owner), index) {
                    Ok(score) => offers.add(evaluator, index, score),
                    Err(Unfit::Unplanned) => {}
                    Err(_) if unfit.len() < MOST_CANDIDATES || evaluator.focus.run.is_some() => {
                        unfit.push((evaluator.focus, evaluator.arguments(node.arguments).to_vec()));
                    }
                    Err(_) => {}
                }
                true
            });
            if unfit.is_empty() && offers.list.len() == offered {
                let empty = node.binders.iter().find(|binder| self.evaluator.value(&binder.set).is_missing());
                absent.push(
                    no_candidate.because(empty.or(node.binders.last()).into_iter().flat_map(|it| self.value(&it.set))),
                );
            }
            for (focus, arguments) in unfit {
                self.turn_to(focus, &arguments);
                let reasons = judge(self.evaluator, Some(owner), index)
                    .err()
                    .map(|unfit| self.unfitness(node, unfit))
                    .unwrap_or_default();
                let label = self.label(node, &arguments);
                rejections.push(Rejection { node: index, run: focus.run, label, reasons: prefixed("reject", reasons) });
            }
        }
        (rejections, absent)
    }

    fn turn_to(&mut self, focus: Focus, arguments: &[Word]) {
        self.start_afresh();
        self.evaluator.focus = focus;
        self.evaluator.arguments(arguments.len()).copy_from_slice(arguments);
    }

    fn candidate(&self, node: &Node, run: Option<usize>, label: String, status: CandidateStatus) -> Candidate {
        let id = run.map_or(0, |run| self.evaluator.blackboard.runs[run].id);
        let (path, position) = (node.path.clone(), Some(node.position.clone()));
        let identifier = Identifier::new(b'O', id.into());
        Candidate {
            identifier,
            path,
            label,
            position,
            status,
            winner: None,
            rank: None,
            weight: None,
            reasons: Vec::new(),
        }
    }

    /// The choice of a run's group, or of the top group.
    pub(super) fn choice(&mut self, owner: Option<usize>) -> Judged {
        let code = self.evaluator.code;
        let (mut offers, mut terms) = (Offers::default(), Terms::default());
        offers.start(self.evaluator, owner);
        let group = offers.group(self.evaluator);
        let (rejections, absent) = self.gather(&mut offers, group);
        terms.start(self.evaluator, &offers, group);
        let situation = Situation::of(self.evaluator, &offers, group, &mut terms.values);
        let view =
            self.rules.as_ref().map(|rules| rules.view).filter(|_| code.rules.as_ref().is_some_and(|it| it.decides));
        let sites = view.map(|view| Sites { knowledge: view.knowledge, state: view.state });
        let site = sites.and_then(|sites| Some((sites, sites.site(self.evaluator, owner)?)));
        if let Some((sites, site)) = site {
            let objects = sites.objects(self.evaluator, site, &offers).into_iter().map(|(_, object)| object);
            sites.gather(self.evaluator, (site, &offers), objects, &mut terms.opinions);
        }

        let source =
            GroupPreferences { code, group, offers: &offers, terms: &terms, rules: site.map(|it| it.0.preferences()) };
        let mut all = Vec::new();
        source.candidates(self.evaluator, &mut all);
        all.sort_by_key(|candidate| candidate.id);
        let runs = &self.evaluator.blackboard.runs;
        let stays = |run: usize| !runs[run].marks.contains(Marks::LEAVING) && runs[run].stage != Stage::Ended;
        let is_selected =
            |id: usize| source.is_selected(id) && offers.list.get(id).and_then(|it| it.focus.run).is_none_or(stays);
        let explorer = view.map_or_else(|| Explorer::new(&code.exploration), |view| view.state.explorer.clone());
        let verdicts_of = if group.has_lanes { contest_verdicts } else { single_verdicts };
        let mut verdicts = verdicts_of(&source, &code.exploration, &explorer, &all, &is_selected);
        verdicts.sort_by_key(|verdict| verdict.id);

        let mut judged: Vec<_> = rejections
            .into_iter()
            .map(|it| {
                let candidate = self.candidate(code.node(it.node), it.run, it.label, CandidateStatus::Rejected);
                (it.node, it.run, Candidate { reasons: it.reasons, ..candidate })
            })
            .collect();
        let mut shown = (0, 0);
        for verdict in &verdicts {
            let offer = offers.list.get(verdict.id);
            let node = offer.map_or(u32::MAX, |offer| offer.node);
            shown = (node, if shown.0 == node { shown.1 + 1 } else { 1 });
            let run = offer.and_then(|offer| offer.focus.run);
            if shown.1 <= MOST_CANDIDATES || run.is_some() {
                judged.push((node, run, self.account(source, situation.as_ref(), verdict)));
            }
        }
        judged.sort_by_key(|&(node, ..)| node);
        let level = TOP + group.lineage.len() as u16;
        let owner = match (site, owner) {
            (Some((sites, site)), _) => {
                let memory = &sites.state.memory;
                memory.objects[if group.has_lanes { site.owner } else { memory.state(site.level) }].name
            }
            (None, Some(run)) if group.has_lanes => {
                Identifier::new(b'O', self.evaluator.blackboard.runs[run].id.into())
            }
            (None, _) => Identifier::new(b'S', level.into()),
        };
        let impasse = (level > TOP && !group.has_lanes).then_some(Impasse::OperatorNoChange);
        let (runs, candidates) = judged.into_iter().map(|(_, run, candidate)| (run, candidate)).unzip();
        Judged {
            runs,
            choice: Choice {
                under: group.path.clone(),
                owner,
                impasse,
                is_side_by_side: group.has_lanes,
                candidates,
                absent,
            },
        }
    }

    /// One of the candidates that the decision procedure has judged, with its reasons.
    fn account(
        &mut self,
        source: GroupPreferences,
        situation: Option<&Situation>,
        verdict: &Verdict<usize>,
    ) -> Candidate {
        let GroupPreferences { code, group, offers, terms, .. } = source;
        let proposal = |id: usize| terms.opinions.proposals.get(id).and_then(|proposal| proposal.get());
        let label = |this: &Self, id: usize| match offers.list.get(id) {
            Some(offer) => Some(this.label(code.node(offer.node), offers.arguments_of(offer, code.node(offer.node)))),
            None => Some(this.rules.as_ref()?.proposal_label(proposal(id)?)),
        };
        let winner = verdict.winner.and_then(|winner| label(self, winner));
        let Some(offer) = offers.list.get(verdict.id) else {
            let (rules, id) = self.rules.as_mut().zip(proposal(verdict.id)).expect("only rules have other candidates");
            let Verdict { status, rank, weight, .. } = *verdict;
            return Candidate {
                winner,
                ..rules.candidate(&group.path, &Verdict { id, status, winner: None, rank, weight }, None)
            };
        };
        let node = code.node(offer.node);
        self.turn_to(offer.focus, offers.arguments_of(offer, node));
        let mut reasons = self.merits(node);
        let values = [("the learned worth of the situation", None), ("its learned advantage", Some(offer.node))];
        for (situation, (words, operator)) in situation.into_iter().flat_map(|it| values.map(|value| (it, value))) {
            let grounds = Some(situation.words()).filter(|words| !words.is_empty()).map(Reason::new);
            let value = situation.value(self.evaluator, operator);
            reasons
                .extend(value.map(|value| Reason::new(format!("value {}: {words}", rounded(value))).because(grounds)));
        }
        reasons.extend(self.orderings(offers, terms, group, offer.node));
        if let Some(rules) = &mut self.rules {
            reasons.extend(source.proposals(verdict.id).flat_map(|proposal| rules.opinions(proposal)));
        }
        let candidate =
            self.candidate(node, offer.focus.run, label(self, verdict.id).unwrap_or_default(), verdict.status);
        // With no utility the verdict has a learned value for a weight, which the reasons give already.
        let weight = verdict.weight.filter(|_| verdict.rank.is_some() || situation.is_none());
        Candidate { winner, rank: verdict.rank, weight, reasons, ..candidate }
    }
}

/// Judges the candidate in hand, with the filters that a tick would have tried before.
fn judge<'a>(evaluator: &mut Evaluator<'a, '_>, owner: Option<u32>, index: u32) -> Result<Score, Unfit<'a>> {
    let early = evaluator.code.node(index).binders.iter().filter(|binder| binder.filters_early);
    match early.filter_map(|binder| binder.filter.as_ref()).find(|filter| !evaluator.holds(filter)) {
        Some(filter) => Err(Unfit::Fails(filter)),
        None => assess(evaluator, owner, index),
    }
}
