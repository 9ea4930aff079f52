//! Step 3 of a tick: candidates, "Dual utility" and "Channels".

use super::{
    Undecided,
    expressions::Scope,
    reads::is_prepared_by,
    runs::{Candidate, Place},
    world::World,
};
use crate::model::{Consideration, GroupKind, Name, Operator, Preference};

const USUAL_CUTOFF: f64 = 0.1;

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
            if self.is_script() { Vec::from_iter(self.step_to_take()) } else { Vec::from_iter(&self.group.members) };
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

    /// The candidates of an operator that pass their conditions and vetoes, in the order of its sets.
    pub(super) fn able_candidates(&self, operator: &'a Operator, world: &World) -> Vec<Contender<'a>> {
        let mut all = vec![Scope { arguments: self.arguments.clone(), ..Scope::default() }];
        for binder in &operator.each {
            let extend = |scope: &Scope<'a>| {
                let members = world.values(&binder.set, scope).into_iter();
                members.map(|member| scope.with(binder.name, member)).collect::<Vec<_>>()
            };
            all = all.iter().flat_map(extend).collect();
        }
        let candidates = all.into_iter().map(|scope| Candidate { operator, arguments: scope.arguments });
        candidates.filter(|it| self.passes_conditions(it, world)).filter_map(|it| self.consider(it, world)).collect()
    }

    fn passes_conditions(&self, candidate: &Candidate<'a>, world: &World) -> bool {
        let (operator, scope) = (candidate.operator, self.scope_of(candidate));
        let is_achieved = || operator.until.as_ref().is_some_and(|until| world.holds(until, &scope));
        let has_a_step = || operator.below.kind != GroupKind::Script || self.could_run_a_step(candidate, world);
        operator.each.iter().all(|binder| world.allows(&binder.filter, &scope))
            && world.allows(&operator.when, &scope)
            && (self.run_of(candidate).is_some() || !is_achieved() && has_a_step())
    }

    fn could_run_a_step(&self, script: &Candidate<'a>, world: &World) -> bool {
        let steps = Place::new(&script.operator.below, script.arguments.clone());
        steps.group.members.iter().any(|step| {
            is_prepared_by(script.operator, step, world.file) || !steps.able_candidates(step, world).is_empty()
        })
    }

    /// Works out a candidate's rank and weight. Returns nothing if it is vetoed.
    fn consider(&self, candidate: Candidate<'a>, world: &World) -> Option<Contender<'a>> {
        let (operator, scope) = (candidate.operator, self.scope_of(&candidate));
        let is_selected = scope.since.is_some();
        // A consideration whose number is missing does not apply.
        let number = |expression| world.number(expression, &scope);
        let mut ranks = Vec::from_iter(operator.rank.as_ref().and_then(number));
        let (mut bonuses, mut multipliers) = (Vec::new(), Vec::new());
        for (place, consideration) in operator.consider.iter().enumerate() {
            if !world.allows(&consideration.condition, &scope) {
                continue;
            }
            let is_cooling = world.is_before(world.cooldowns.get(&(operator.number, place)));
            match &consideration.what {
                Consideration::Rank(rank) => ranks.extend(number(rank)),
                Consideration::Inertia(rank) => ranks.extend(number(rank).filter(|_| is_selected)),
                Consideration::Bonus(bonus) => bonuses.extend(number(bonus)),
                Consideration::Times(times) => multipliers.extend(number(times)),
                Consideration::Cooldown { .. } if !is_cooling => {}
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

        let scope = Scope { arguments: self.arguments.clone(), ..Scope::default() };
        let (mut beaten, mut best, mut worst) = (Vec::<Name>::new(), Vec::new(), Vec::new());
        let is_absent = |name: &&Name| contenders.iter().all(|it| it.name() != **name);
        for preference in self.group.prefer.iter().filter(|it| world.allows(&it.condition, &scope)) {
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
