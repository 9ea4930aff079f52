//! Which goal each command belongs to, and when that goal gives it.

use super::{
    actions::{Action, Parameter, Timing},
    arguments,
    choice::{self, Choice},
    commands::Form,
    examples::Examples,
    goals::Goal,
    literals::Language,
    ticks::Ticks,
};

/// What one more line of the file must save: this many ticks, and this share of those in which the command is given.
const LINE_TICKS: f32 = 0.5;
const LINE_SHARE: f32 = 0.002;

/// Some actions, each with the way to its goal by places among the children, and their errors and prices in ticks.
type Plan = (Vec<(Vec<usize>, Action)>, f32);

pub(super) struct Attribution<'a> {
    pub(super) language: &'a Language,
    pub(super) form: &'a Form,
    /// The name of an operator's argument.
    pub(super) variable: &'a str,
}

impl Attribution<'_> {
    /// Gives the command to the goals that explain it best. Returns whether any has it.
    pub(super) fn assign(&self, root: &mut Goal) -> bool {
        let (plan, _) = self.delegate(root, &root.active);
        let is_assigned = !plan.is_empty();
        for (places, mut action) in plan {
            let goal = places.iter().rev().fold(&mut *root, |goal, &place| &mut goal.children[place]);
            if let Some(choice) = action.choice.take() {
                goal.actions.choice = Some(choice);
            }
            goal.actions.list.push(action);
        }
        is_assigned
    }

    /// How surely the command is given under a goal, on average over the ticks in which it is.
    fn affinity(&self, goal: &Goal, scope: &Ticks) -> f32 {
        let (own, mut sum) = (goal.active.and(scope), 0.0);
        let given = own.and(&self.form.ticks).count() as f32;
        for child in &goal.children {
            sum += self.affinity(child, &own) * child.active.and(&own).and(&self.form.ticks).count() as f32;
        }
        (given / own.count().max(1) as f32).max(sum / given.max(1.0)).min(1.0)
    }

    /// Shares out some ticks among a goal's children. Where several run at once, the surest takes the tick.
    fn delegate(&self, goal: &Goal, scope: &Ticks) -> Plan {
        let mut waiting: Vec<_> = goal.children.iter().enumerate().filter(|(_, child)| child.is_learned()).collect();
        let mut rest = scope.clone();
        let mut actions = Vec::new();
        let mut loss = 0.0;
        loop {
            let claim = |child: &Goal| {
                // Between goals that always run together, only their names and their simplicity can tell.
                let likeness = strsim::jaro(&child.name, &self.form.name) as f32 + 1.0 / (1 + child.count()) as f32;
                let given = child.active.and(&rest).and(&self.form.ticks).count() as f32;
                libm::powf(self.affinity(child, &rest) + 1e-3 * likeness, 4.0) * given
            };
            let claims = waiting.iter().map(|(_, child)| claim(child)).enumerate().filter(|&(_, claim)| claim > 0.0);
            let Some((next, _)) = claims.max_by(|one, other| one.1.total_cmp(&other.1)) else { break };
            let (place, child) = waiting.remove(next);
            let own = child.active.and(&rest);
            let (plan, cost) = self.plan(child, &own);
            if !plan.is_empty() {
                actions.extend(plan.into_iter().map(|(places, action)| ([places, vec![place]].concat(), action)));
                rest = rest.without(&own);
                loss += cost;
            }
        }
        (actions, loss + rest.and(&self.form.ticks).count() as f32)
    }

    /// The better of giving the command to a goal and leaving it to those below.
    fn plan(&self, goal: &Goal, scope: &Ticks) -> Plan {
        let below = self.delegate(goal, scope);
        match self.fit(goal, scope, below.1) {
            Some((action, loss)) if loss <= below.1 => (vec![(Vec::new(), action)], loss),
            _ => below,
        }
    }

    /// The command as this goal's own, unless its loss would pass `limit`.
    fn fit(&self, goal: &Goal, scope: &Ticks, limit: f32) -> Option<(Action, f32)> {
        let language = self.language;
        let given = scope.and(&self.form.ticks);
        let examples = Examples::new(&given, &scope.without(&given));
        let condition = language.induce(&examples);
        let at_start = examples.errors(&language.features.firsts(&goal.active));
        let (timing, mut loss) = match condition.loss(&examples) {
            loss if condition.is_always() && loss <= at_start => (Timing::Always, loss),
            loss if at_start < loss && at_start < 0.3 * given.count() as f32 => (Timing::OnStart, at_start),
            _ if condition.is_never() => return None,
            loss if condition.is_always() => (Timing::Always, loss),
            loss => (Timing::While(condition), loss),
        };
        loss += LINE_TICKS + LINE_SHARE * self.form.ticks.count() as f32;
        let (mut parameters, mut choice) = (Vec::new(), None);
        // A command with a wrong argument is still worth half of one.
        let share = 0.5 / self.form.parameters.len() as f32;
        for (name, all) in &self.form.parameters {
            if loss > limit {
                return None;
            }
            let arguments: Vec<_> = all.iter().filter(|it| given.has(it.tick)).collect();
            let earlier = parameters.iter().find_map(|(_, parameter)| match parameter {
                Parameter::Value(value) => Some(value),
                _ => None,
            });
            let value = arguments::explain(name, all, &arguments, earlier, language)?;
            // An operator has one argument, and without a fit option it is not selected at all.
            let is_free = choice.is_none() && goal.actions.choice.is_none() && goal.children.is_empty();
            let is_open = is_free && matches!(timing, Timing::Always) && value.loss() > 0.0;
            // To pick by chance as the teacher does is better than to guess its picks a little more often.
            let is_better = |it: &Choice| it.errors <= if it.is_copy { 0.5 } else { 2.2 } * value.loss();
            match is_open.then(|| choice::explain(&arguments, self.variable, language)).flatten().filter(is_better) {
                Some(found) => {
                    loss += share * found.errors.min(value.loss());
                    choice = Some(found);
                    parameters.push((name.clone(), Parameter::Chosen));
                }
                None => {
                    loss += share * value.loss();
                    parameters.push((name.clone(), Parameter::Value(value)));
                }
            }
        }
        Some((Action { name: self.form.name.clone(), parameters, timing, choice }, loss))
    }
}
