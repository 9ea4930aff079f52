//! Has the engine plan from generated tables of recipes, and compares what its plans cost with an exhaustive search.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, BinaryHeap},
};

use tercel::{Agent, Loader, Status, Until};

use crate::dice::Dice;

const ITEMS: [&str; 5] = ["wood", "stone", "plank", "axe", "cart"];
/// No recipe is used that would leave more than this of an item, so that the states are few.
const MOST: i64 = 6;

type Bag = [i64; ITEMS.len()];

struct Recipe {
    /// How much of each item it takes to begin, and how much that then changes.
    needs: Bag,
    changes: Bag,
    cost: i64,
}

impl Recipe {
    /// Most make an item from earlier ones, and some make two items or go round in a circle.
    fn new(dice: &mut Dice, made: usize) -> Self {
        let (mut needs, mut changes) = (Bag::default(), Bag::default());
        for item in (0..ITEMS.len()).filter(|&item| item != made) {
            if dice.percent(if item < made { 45 } else { 6 }) {
                let used = dice.pick(&[0, 1, 1, 2]);
                (needs[item], changes[item]) = ((used + dice.pick(&[0, 0, 0, 1])).max(1), -used);
            } else if dice.percent(6) {
                changes[item] = 1;
            }
        }
        changes[made] = dice.pick(&[1, 1, 2, 3]);
        Self { needs, changes, cost: dice.between(1, 9) }
    }

    fn apply(&self, bag: Bag) -> Option<Bag> {
        let next: Bag = std::array::from_fn(|item| bag[item] + self.changes[item]);
        (0..ITEMS.len()).all(|item| bag[item] >= self.needs[item] && next[item] <= MOST).then_some(next)
    }

    fn text(&self, number: usize) -> String {
        let changes = ITEMS.iter().zip(self.changes).filter(|&(_, change)| change != 0);
        let limits = changes.clone().map(|(item, change)| format!(" and {item} <= {}", MOST - change));
        let needs = condition(self.needs) + &String::from_iter(limits);
        let (gives, cost) = (Vec::from_iter(changes.map(|(item, change)| format!("{item} += {change}"))), self.cost);
        format!(r#""r{number}": (needs: {needs:?}, gives: {gives:?}, cost: {cost}, do: "make(recipe: {number})"),"#)
    }
}

fn condition(least: Bag) -> String {
    let part = |(item, least): (&str, i64)| match least {
        0 => String::new(),
        1 => format!(" and {item} > 0"),
        _ => format!(" and {item} >= {least}"),
    };
    "clock >= 0".to_owned() + &String::from_iter(ITEMS.into_iter().zip(least).map(part))
}

fn has(bag: Bag, goal: Bag) -> bool {
    bag.iter().zip(goal).all(|(&own, wanted)| own >= wanted)
}

fn least_cost(recipes: &[Recipe], start: Bag, goal: Bag) -> Option<i64> {
    let (mut open, mut closed) = (BinaryHeap::from([Reverse((0, start))]), BTreeSet::new());
    while let Some(Reverse((cost, bag))) = open.pop() {
        if has(bag, goal) {
            return Some(cost);
        } else if closed.insert(bag) {
            open.extend(recipes.iter().filter_map(|it| Some(Reverse((cost + it.cost, it.apply(bag)?)))));
        }
    }
    None
}

/// What the engine spends on its way to the goal, if it gets there.
fn spent(text: &str, recipes: &[Recipe], mut bag: Bag, goal: Bag) -> Option<i64> {
    let knowledge = Loader::new().text("recipes.ron", text).unwrap_or_else(|error| panic!("{error}")).knowledge;
    let (mut agent, mut cost) = (Agent::new(&knowledge, 1), 0);
    for clock in 0..200 {
        agent.sense(|senses| {
            senses.set("clock", clock);
            ITEMS.into_iter().zip(bag).for_each(|(item, count)| _ = senses.set(item, count));
        });
        agent.step(Until::Settled, &mut ());
        agent.take_commands(|command| {
            let recipe = &recipes[command.get("recipe").unwrap().as_number().unwrap() as usize];
            (bag, cost) = (recipe.apply(bag).unwrap(), cost + recipe.cost);
            Status::Complete
        });
    }
    has(bag, goal).then_some(cost)
}

#[test]
fn a_plan_from_recipes_is_the_cheapest() {
    let mut long_plans = 0;
    for seed in crate::seeds() {
        let dice = &mut Dice::new(seed);
        let recipes = Vec::from_iter((0..ITEMS.len() + dice.below(5)).map(|it| Recipe::new(dice, it % ITEMS.len())));
        let start: Bag = std::array::from_fn(|_| dice.pick(&[0, 0, 0, 1, 3]));
        let goal: Bag = std::array::from_fn(|item| if dice.percent(item * 20) { dice.between(1, 4) } else { 0 });
        let steps = String::from_iter(recipes.iter().enumerate().map(|(number, it)| it.text(number) + "\n"));
        let (limits, wanted) = ("planning: (per_tick: 2000000, most: 2000000)", condition(goal));
        let text = format!(r#"({limits}, operators: {{"goal": (achieve: {wanted:?}, plan: {{{steps}}})}})"#);
        let least = least_cost(&recipes, start, goal);
        assert_eq!(spent(&text, &recipes, start, goal), least, "seed {seed}, from {start:?}: {text}");
        long_plans += u64::from(least > Some(25));
    }
    assert!(long_plans >= (crate::seeds().end - crate::seeds().start) / 8, "only {long_plans} plans were long");
}
