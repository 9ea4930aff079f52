//! Picks the actions that are worth trying in a state, so that a search does not try every order of independent ones.
//!
//! They are the applicable actions of a *stubborn set*. Such a set has every action that could meet one unmet part of the
//! goal. For each of its actions that is not applicable, it has every action that could meet one of that one's unmet needs.
//! For each that is, it has every action that would fare differently after it. So some cheapest plan has an action of the
//! set, the first of those in the plan is applicable already, and moving it to the front changes nothing.

use smallvec::SmallVec;

use super::{
    problem::{Action, Effect, Problem, Test},
    terms::Value,
};

/// An action, with the place of one of its needs or effects.
type Part = (u32, u32);
type Actions = SmallVec<[u32; 16]>;

/// The actions that have to do with one fluent.
#[derive(Clone, Default)]
struct Users {
    writers: SmallVec<[Part; 4]>,
    needers: SmallVec<[Part; 4]>,
    /// Those whose costs or effects depend on it.
    readers: SmallVec<[u32; 2]>,
    /// Whether some action sets it to what may not be a number, after which adding to it could turn any test.
    may_lose_number: bool,
    /// Whether the set in hand has all its writers.
    has_writers: bool,
}

#[derive(Clone)]
pub(super) struct Reduction {
    users: Vec<Users>,
    /// The set in hand, and by action whether it is in it.
    members: Actions,
    is_member: SmallVec<[bool; 32]>,
    /// How many actions it has looked at.
    pub(super) work: u64,
}

impl Reduction {
    pub(super) fn new(problem: &Problem) -> Self {
        let mut users = Vec::from_iter(problem.start.iter().map(|_| Users::default()));
        for (index, action) in (0..).zip(&problem.actions) {
            for (place, effect) in (0..).zip(&action.effects) {
                let users = &mut users[effect.fluent as usize];
                users.writers.push((index, place));
                users.may_lose_number |=
                    !effect.is_added && problem.terms.constant(effect.value).and_then(Value::number).is_none();
            }
            for (place, test) in (0..).zip(&action.needs) {
                problem.terms.reads(test.term, &mut |fluent| users[fluent as usize].needers.push((index, place)));
            }
            problem.value_reads(action, &mut |fluent| users[fluent as usize].readers.push(index));
        }
        let actions = problem.actions.len();
        Self { users, members: Actions::new(), is_member: SmallVec::from_elem(false, actions), work: 0 }
    }

    fn could_turn(&self, problem: &Problem, effect: &Effect, test: &Test, truth: bool) -> bool {
        effect.is_added && self.users[effect.fluent as usize].may_lose_number || problem.could_turn(effect, test, truth)
    }

    fn add(&mut self, action: u32) {
        if !std::mem::replace(&mut self.is_member[action as usize], true) {
            self.members.push(action);
        }
    }

    /// Adds the writers of a fluent whose effects on it `is_wanted` picks.
    #[inline]
    fn add_writers(&mut self, problem: &Problem, fluent: u32, is_wanted: impl Fn(&Self, &Effect) -> bool) {
        let mut has_all = true;
        let count = if self.users[fluent as usize].has_writers { 0 } else { self.users[fluent as usize].writers.len() };
        for place in 0..count {
            let (action, effect) = self.users[fluent as usize].writers[place];
            if self.is_member[action as usize] {
                continue;
            } else if is_wanted(self, &problem.actions[action as usize].effects[effect as usize]) {
                self.add(action);
            } else {
                has_all = false;
            }
        }
        self.users[fluent as usize].has_writers = has_all;
        self.work += count as u64 / 4;
    }

    fn add_achievers(&mut self, problem: &Problem, test: &Test) {
        let helps = |this: &Self, effect: &Effect| this.could_turn(problem, effect, test, true);
        match test.simple {
            Some(simple) => self.add_writers(problem, simple.fluent, helps),
            None => problem.terms.reads(test.term, &mut |fluent| self.add_writers(problem, fluent, helps)),
        }
    }

    /// Adds the actions that this one could disable, and those with which its order makes a difference.
    fn add_rivals(&mut self, problem: &Problem, action: &Action) {
        for effect in &action.effects {
            let fluent = effect.fluent as usize;
            self.add_writers(problem, effect.fluent, |_, other| !(effect.is_added && other.is_added));
            for place in 0..self.users[fluent].needers.len() {
                let (other, need) = self.users[fluent].needers[place];
                let test = &problem.actions[other as usize].needs[need as usize];
                if !self.is_member[other as usize] && self.could_turn(problem, effect, test, false) {
                    self.add(other);
                }
            }
            (0..self.users[fluent].readers.len()).for_each(|place| self.add(self.users[fluent].readers[place]));
            self.work += (self.users[fluent].needers.len() + self.users[fluent].readers.len()) as u64 / 4;
        }
        problem.value_reads(action, &mut |fluent| self.add_writers(problem, fluent, |_, _| true));
    }

    /// Lists the actions to try in a state that fails this test of the goal, in the order of the file.
    pub(super) fn actions(&mut self, problem: &Problem, state: &[Value], unmet: &Test, applicable: &mut Actions) {
        self.members.drain(..).for_each(|action| self.is_member[action as usize] = false);
        self.users.iter_mut().for_each(|users| users.has_writers = false);
        applicable.clear();
        self.add_achievers(problem, unmet);
        let mut next = 0;
        while let Some(&index) = self.members.get(next) {
            let action = &problem.actions[index as usize];
            match action.needs.iter().find(|test| !problem.holds(test, state)) {
                Some(unmet) => self.add_achievers(problem, unmet),
                None => {
                    applicable.push(index);
                    self.add_rivals(problem, action);
                }
            }
            next += 1;
        }
        self.work += self.members.len() as u64;
        applicable.sort_unstable();
    }

    /// Whether a test holds at first, or an action for which `is_possible` is true could make it.
    pub(super) fn is_reachable(&self, problem: &Problem, test: &Test, is_possible: &[bool]) -> bool {
        let mut is_reachable = problem.holds(test, &problem.start);
        problem.terms.reads(test.term, &mut |fluent| {
            is_reachable = is_reachable
                || self.users[fluent as usize].writers.iter().any(|&(action, effect)| {
                    let effect = &problem.actions[action as usize].effects[effect as usize];
                    is_possible[action as usize] && self.could_turn(problem, effect, test, true)
                });
        });
        is_reachable
    }

    /// By action, whether it could ever be taken if no action undid the work of another.
    pub(super) fn possible_actions(&self, problem: &Problem) -> SmallVec<[bool; 32]> {
        let mut is_possible = SmallVec::<[bool; 32]>::from_elem(false, problem.actions.len());
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (index, action) in problem.actions.iter().enumerate() {
                if !is_possible[index] && action.needs.iter().all(|it| self.is_reachable(problem, it, &is_possible)) {
                    (is_possible[index], has_grown) = (true, true);
                }
            }
        }
        is_possible
    }
}
