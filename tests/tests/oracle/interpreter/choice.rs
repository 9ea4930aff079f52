//! Step 3 of a tick: candidates, "Dual utility" and "Channels".

use super::{
    Undecided,
    expressions::Scope,
    reads::is_prepared_by,
    runs::{Candidate, Place},
    world::{Value, World},
};
use crate::model::{Consideration, Constant, GroupKind, Name, Operator, Preference};

const USUAL_CUTOFF: f64 = 0.1;

/// Why a candidate cannot be selected, in so far as that matters to a `script` or a `try` that it is a step of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unfit {
    Skipped,
    Achieved,
    Fails(Name),
}

/// A candidate that passes its conditions and vetoes.
#[derive(Clone, PartialEq)]
pub(super) struct Contender<'a> {
    candidate: Candidate<'a>,
    is_selected: bool,
    rank: f64,
    weight: f64,
}

impl Contender<'_> {
    fn name(&self) -> Name {
        self.candidate.operator.name
    }

    /// In a group where nothing has `claims`, all clash, and so only one is picked.
    fn clashes_with(&self, other: &Self) -> bool {
        match (&self.candidate.operator.claims, &other.candidate.operator.claims) {
            (Some(own), Some(others)) => own.iter().any(|channel| others.contains(channel)),
            _ => true,
        }
    }
}

impl<'a> Place<'a> {
    /// Step 3. Returns whether a `once` action has cut it short.
    pub(super) fn choose(
        &mut self,
        world: &mut World,
        is_on_channels: bool,
        has_news: bool,
    ) -> Result<bool, Undecided> {
        let has_channels = is_on_channels || self.group.members.iter().any(|member| member.claims.is_some());
        if has_channels && !is_on_channels && has_news && self.carry_out_once_actions(world) {
            return Ok(true);
        }
        let operators =
            if self.has_steps() { Vec::from_iter(self.step_to_take()) } else { Vec::from_iter(&self.group.members) };
        let mut all: Vec<_> = operators.into_iter().flat_map(|it| self.able_candidates(it, world)).collect();
        all.retain(|contender| !self.spent.contains(&contender.candidate));

        let (mut contenders, mut picks) = (all.clone(), Vec::new());
        while let Some(pick) = self.pick(&contenders, world)? {
            contenders.retain(|other| *other != pick && !other.clashes_with(&pick));
            picks.push(pick);
        }
        self.winners = all.into_iter().filter(|it| picks.contains(it)).map(|it| it.candidate).collect();

        for run in &mut self.runs {
            if run.start.is_some()
                && self.winners.contains(&run.candidate)
                && (!has_channels && run.carry_out_once_actions(world)
                    || run.below.choose(world, has_channels, has_news)?)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// All the candidates of an operator, in the order of its sets, or in that of its `pick`.
    fn candidates(&self, operator: &'a Operator, world: &World) -> Vec<Candidate<'a>> {
        let mut all = vec![self.outer.clone()];
        for binder in operator.each.iter().chain(&operator.pick) {
            let extend = |scope: &Scope<'a>| {
                let members = if operator.pick.is_some() {
                    world.ordered_members(binder, scope)
                } else {
                    world.values(&binder.set, scope)
                };
                members.into_iter().map(|member| scope.with(binder.name, member)).collect::<Vec<_>>()
            };
            all = all.iter().flat_map(extend).collect();
        }
        all.into_iter().map(|scope| Candidate { operator, arguments: scope.arguments }).collect()
    }

    /// The candidates of an operator that pass their conditions and vetoes, in the order of its sets.
    pub(super) fn able_candidates(&self, operator: &'a Operator, world: &World) -> Vec<Contender<'a>> {
        let all = self.candidates(operator, world);
        let Some(pick) = &operator.pick else {
            return all.iter().filter_map(|it| self.judge(it, world).ok()).collect();
        };
        // It keeps what it has picked for as long as that is fit, and otherwise picks as if it were not selected.
        let (members, unselected) = (world.members(pick, &self.outer), Place::new(self.group, self.outer.clone()));
        let is_fit = |place: &Self, it: &Candidate<'a>| place.judge(it, world).is_ok_and(|it| it.weight > 0.0);
        let mut own = self.runs.iter().map(|run| &run.candidate).filter(|it| it.operator.number == operator.number);
        let kept = own.find(|it| members.contains(&it.arguments[it.arguments.len() - 1].1) && is_fit(self, it));
        let picked = kept.or(all.iter().find(|it| !self.spent.contains(it) && is_fit(&unselected, it)));
        picked.and_then(|it| self.judge(it, world).ok()).into_iter().collect()
    }

    /// What would become of a step in a group where nothing runs.
    pub(super) fn prospect(&self, step: &'a Operator, world: &World) -> Result<(), Unfit> {
        let (all, mut verdict) = (self.candidates(step, world), Unfit::Skipped);
        if !self.able_candidates(step, world).is_empty() {
            return Ok(());
        } else if step.pick.is_some() && world.allows(&step.when, &self.outer) {
            verdict = Unfit::Fails("unable");
        }
        // Where nothing can be picked, the best member says why.
        for candidate in all.iter().take(if step.pick.is_some() { 1 } else { usize::MAX }) {
            match self.judge(candidate, world) {
                Err(unfit) if unfit != Unfit::Skipped && verdict != Unfit::Achieved => verdict = unfit,
                _ => {}
            }
        }
        Err(verdict)
    }

    fn judge(&self, candidate: &Candidate<'a>, world: &World) -> Result<Contender<'a>, Unfit> {
        let (operator, (scope, of_steps)) = (candidate.operator, self.scopes_of(candidate, world));
        let demand = |holds: bool, unfit| if holds { Ok(()) } else { Err(unfit) };
        demand(operator.each.iter().all(|binder| world.allows(&binder.filter, &scope)), Unfit::Skipped)?;
        demand(world.allows(&operator.when, &scope), Unfit::Skipped)?;
        if self.run_of(candidate).is_none() {
            demand(!operator.until.as_ref().is_some_and(|until| world.holds(until, &scope)), Unfit::Achieved)?;
            demand(world.allows(&operator.needs, &scope), Unfit::Fails("unable"))?;
            Place::new(&operator.below, of_steps).check_steps(operator, world)?;
        }
        let contender = Self::consider(candidate.clone(), &scope, world).ok_or(Unfit::Skipped)?;
        demand(operator.reserves.iter().all(|it| world.is_free(it, &scope)), Unfit::Fails("taken")).map(|()| contender)
    }

    /// Checks that the operator whose group this would be is not over as soon as it has started.
    fn check_steps(&self, owner: &'a Operator, world: &World) -> Result<(), Unfit> {
        let is_prepared = self.group.members.iter().any(|step| is_prepared_by(owner, step, world.file));
        if !self.has_steps() || is_prepared || world.bookmarks.contains_key(&owner.number) {
            return Ok(());
        } else if let Some(repeat) = &owner.repeat {
            let mut outside = self.outer.clone();
            outside.locals.truncate(outside.locals.len() - 1 - usize::from(self.group.kind == GroupKind::Try));
            return if world.members(repeat, &outside).is_empty() { Err(Unfit::Skipped) } else { Ok(()) };
        }
        let is_try = self.group.kind == GroupKind::Try;
        let mut verdict = if is_try { Unfit::Fails("unable") } else { Unfit::Skipped };
        for step in &self.group.members {
            match (self.prospect(step, world), is_try) {
                (Err(Unfit::Fails(reason)), true) => {
                    let (_, slot) = self.outer.locals.last().expect("a `try` has a reason");
                    slot.set(Some(Value::Constant(Constant::Text(reason))));
                    verdict = Unfit::Fails(reason);
                }
                (Err(Unfit::Skipped), _) | (Err(Unfit::Achieved), false) => {}
                (decisive, _) => return decisive,
            }
        }
        Err(verdict)
    }

    /// Works out a candidate's rank and weight. Returns nothing if it is vetoed.
    fn consider(candidate: Candidate<'a>, scope: &Scope, world: &World) -> Option<Contender<'a>> {
        let operator = candidate.operator;
        let is_selected = scope.since.is_some();
        // A consideration whose number is missing does not apply.
        let number = |expression| world.number(expression, scope);
        let mut ranks = Vec::from_iter(operator.rank.as_ref().and_then(number));
        let (mut bonuses, mut multipliers) = (Vec::new(), Vec::new());
        for (place, consideration) in operator.consider.iter().enumerate() {
            if !world.allows(&consideration.condition, scope) {
                continue;
            }
            let is_cooling =
                |is_own| world.is_before(world.cooldowns.get(&world.cooldown_key(&candidate, place, is_own)));
            match &consideration.what {
                Consideration::Rank(rank) => ranks.extend(number(rank)),
                Consideration::Inertia(rank) => ranks.extend(number(rank).filter(|_| is_selected)),
                Consideration::Bonus(bonus) => bonuses.extend(number(bonus)),
                Consideration::Times(times) => multipliers.extend(number(times)),
                Consideration::Cooldown { is_own, .. } if !is_cooling(*is_own) => {}
                Consideration::Cooldown { times: Some(times), .. } => multipliers.extend(number(times)),
                Consideration::Cooldown { times: None, .. } | Consideration::Veto => return None,
            }
        }
        // In an ordered group this passes the choice on. In any other, it is the same as having no weight.
        if multipliers.iter().any(|&times| times <= 0.0) {
            return None;
        }
        let rank = ranks.into_iter().reduce(f64::max).unwrap_or(0.0);
        let bonus = if bonuses.is_empty() { 1.0 } else { bonuses.iter().sum() };
        Some(Contender { candidate, is_selected, rank, weight: bonus * multipliers.iter().product::<f64>() })
    }

    /// The five steps of selection.
    fn pick(&self, contenders: &[Contender<'a>], world: &World) -> Result<Option<Contender<'a>>, Undecided> {
        let mut equals = self.preferred(contenders, world);
        equals.retain(|it| it.weight > 0.0);
        let highest = equals.iter().map(|it| it.rank).fold(f64::NEG_INFINITY, f64::max);
        equals.retain(|it| it.rank == highest);

        // One that is selected stays so, with no new draw.
        if equals.iter().any(|it| it.is_selected) {
            equals.retain(|it| it.is_selected);
        }
        let heaviest = equals.iter().map(|it| it.weight).fold(0.0, f64::max);
        let least = world.file.cutoff.unwrap_or(USUAL_CUTOFF) * heaviest;
        let drawn: Vec<_> = equals.iter().filter(|it| it.is_selected || it.weight >= least).collect();

        // A draw is of no account if all in it will be picked in the end, which is sure if none has a rival. Under
        // `prefer` any contender can be one, since each pick may free those that it was preferred to.
        let rivals = if self.group.prefer.is_empty() { &equals } else { contenders };
        let has_rival = |own: &&Contender<'a>| rivals.iter().any(|rival| rival != *own && rival.clashes_with(own));
        if drawn.len() > 1 && drawn.iter().any(has_rival) {
            return Err(Undecided::Draw);
        }
        Ok(drawn.first().copied().cloned())
    }

    /// Applies the order of `priority` and the preferences of `prefer`.
    fn preferred(&self, contenders: &[Contender<'a>], world: &World) -> Vec<Contender<'a>> {
        let mut left = contenders.to_vec();
        if self.group.kind == GroupKind::Priority {
            left.retain(|it| it.name() == contenders[0].name());
        }

        let (mut beaten, mut best, mut worst) = (Vec::<Name>::new(), Vec::new(), Vec::new());
        let is_absent = |name: &&Name| contenders.iter().all(|it| it.name() != **name);
        for preference in self.group.prefer.iter().filter(|it| world.allows(&it.condition, &self.outer)) {
            match &preference.what {
                Preference::Order(names) => beaten.extend(names.iter().skip_while(is_absent).skip(1)),
                Preference::Best(name) => best.push(*name),
                Preference::Worst(name) => worst.push(*name),
            }
        }
        left.retain(|it| !beaten.contains(&it.name()));
        if left.iter().any(|it| best.contains(&it.name())) {
            left.retain(|it| best.contains(&it.name()));
        }
        if left.iter().any(|it| !worst.contains(&it.name())) {
            left.retain(|it| !worst.contains(&it.name()));
        }
        left
    }
}
