//! Planning problems, in a form that each planner can be given.

use tercel::Random;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Value {
    Flag(bool),
    /// In a need or a goal this is the least, and in an effect it is added.
    Number(i64),
}

pub(super) type Values = Vec<(String, Value)>;

pub(super) struct Action {
    pub(super) name: String,
    pub(super) cost: u32,
    pub(super) needs: Values,
    pub(super) gives: Values,
}

pub(super) struct Problem {
    pub(super) name: &'static str,
    pub(super) start: Values,
    pub(super) actions: Vec<Action>,
    pub(super) goal: Values,
}

/// Reads words such as `armed`, `!armed` and `wood:2`.
fn values(words: &str) -> Values {
    let value = |word: &str| match word.split_once(':') {
        Some((name, number)) => (name.into(), Value::Number(number.parse().expect("the tables here are right"))),
        None => (word.trim_start_matches('!').into(), Value::Flag(!word.starts_with('!'))),
    };
    words.split_whitespace().map(value).collect()
}

impl Problem {
    /// Each action is its name, its cost, its needs and what it gives. All else starts as false or 0.
    fn new(name: &'static str, start: &str, goal: &str, table: &[(&str, u32, &str, &str)]) -> Self {
        let action = |&(name, cost, needs, gives): &(&str, u32, &str, &str)| Action {
            name: name.into(),
            cost,
            needs: values(needs),
            gives: values(gives),
        };
        let (mut start, actions) = (values(start), Vec::from_iter(table.iter().map(action)));
        for (name, value) in actions.iter().flat_map(|action| action.needs.iter().chain(&action.gives)) {
            if start.iter().all(|(known, _)| known != name) {
                let nothing = if let Value::Flag(_) = value { Value::Flag(false) } else { Value::Number(0) };
                start.push((name.clone(), nothing));
            }
        }
        Self { name, start, actions, goal: values(goal) }
    }

    /// The state after an action, if its needs are met.
    pub(super) fn after(&self, state: &Values, action: &str) -> Option<Values> {
        let action = self.actions.iter().find(|it| it.name == action).filter(|it| meets(state, &it.needs))?;
        let change = |(name, old): &(String, Value)| match (action.gives.iter().find(|(own, _)| own == name), old) {
            (Some(&(_, Value::Number(more))), Value::Number(old)) => (name.clone(), Value::Number(old + more)),
            (new, _) => (name.clone(), new.map_or(*old, |&(_, new)| new)),
        };
        Some(state.iter().map(change).collect())
    }

    /// What a plan costs, if it works.
    pub(super) fn cost_of(&self, plan: &[String]) -> Option<u32> {
        let end = plan.iter().try_fold(self.start.clone(), |state, action| self.after(&state, action))?;
        let cost = |name: &String| Some(self.actions.iter().find(|action| action.name == *name)?.cost);
        plan.iter().map(cost).sum::<Option<u32>>().filter(|_| meets(&end, &self.goal))
    }
}

fn meets(state: &Values, wanted: &Values) -> bool {
    wanted.iter().all(|(name, wanted)| {
        state.iter().any(|(own, value)| match (value, wanted) {
            (Value::Number(number), Value::Number(least)) => own == name && number >= least,
            _ => own == name && value == wanted,
        })
    })
}

pub(super) fn all() -> Vec<Problem> {
    let firewood = [
        ("get-axe", 2, "!has-axe", "has-axe"),
        ("chop", 4, "has-axe", "has-wood"),
        ("gather", 8, "", "has-wood"),
        ("light", 1, "has-wood", "warm !has-wood"),
    ];
    let soldier = [
        ("scout", 1, "armed", "sees-enemy"),
        ("approach", 1, "sees-enemy", "near"),
        ("aim", 1, "sees-enemy loaded", "aimed"),
        ("shoot", 1, "aimed", "!enemy-alive !loaded"),
        ("load", 1, "armed has-ammo", "loaded"),
        ("find-ammo", 3, "", "has-ammo"),
        ("draw", 1, "", "armed"),
        ("stab", 9, "near", "!enemy-alive"),
        ("detonate", 5, "near has-bomb", "!enemy-alive !alive"),
        ("flee", 1, "sees-enemy", "!near"),
    ];
    let crafting = [
        ("gather", 12, "", "wood:1"),
        ("chop", 4, "axe:1", "wood:2"),
        ("dig", 6, "", "stone:1"),
        ("knap", 4, "wood:1 stone:1", "axe:1 wood:-1 stone:-1"),
        ("saw", 6, "wood:3 axe:1", "plank:2 wood:-3"),
        ("fire", 8, "stone:2 wood:1", "brick:2 stone:-2 wood:-1"),
        ("reap", 6, "", "grain:2"),
        ("bake", 6, "grain:2 wood:1", "bread:2 grain:-2 wood:-1"),
    ];
    vec![
        Problem::new("Firewood", "", "warm", &firewood),
        Problem::new("Soldier", "alive enemy-alive has-bomb", "!enemy-alive alive", &soldier),
        Problem::new("Crafting", "", "plank:2 brick:2", &crafting),
        technologies(),
    ]
}

/// Four tiers of three technologies. Each has two ways to it, which need two of the tier below.
fn technologies() -> Problem {
    let mut random = Random::new(1);
    let mut table = Vec::new();
    for (tier, place, way) in (0..24).map(|index| (index / 6, index / 2 % 3, index % 2)) {
        let unneeded = random.below(3);
        let needs =
            (0..3).filter(|&below| tier > 0 && below != unneeded).map(|below| format!("t{}-{below} ", tier - 1));
        let cost = 1 + random.below(5) as u32;
        table.push((format!("learn-{tier}-{place}-{way}"), cost, String::from_iter(needs), format!("t{tier}-{place}")));
    }
    let table = Vec::from_iter(table.iter().map(|(name, cost, needs, gives)| (&**name, *cost, &**needs, &**gives)));
    Problem::new("Technologies", "", "t3-0", &table)
}
