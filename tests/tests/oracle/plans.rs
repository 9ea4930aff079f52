//! Plays generated planning problems on the engine, and judges each step that it takes by an exhaustive search.
//!
//! Several plans are often equally cheap, so the page does not say which step comes next, only that it begins one of those.

use std::collections::BTreeMap;

use tercel::{Agent, Loader, Status, Until};

use crate::dice::Dice;

/// Three flags, as 0 or 1, and then two counters.
type State = [i64; 5];

const NAMES: [&str; 5] = ["lit", "open", "armed", "wood", "stone"];
const FLAGS: usize = 3;
/// No step takes a counter past this, or below 0.
const MOST: i64 = 3;
const TICKS: usize = 30;

enum Test {
    /// For a flag, that it is true.
    AtLeast(usize, i64),
    Not(Box<Self>),
    Or(Box<Self>, Box<Self>),
    /// The first counter is less than the second.
    Less,
}

struct Step {
    needs: Vec<Test>,
    /// A flag's new value, or what is added to a counter.
    gives: Vec<(usize, i64)>,
    /// It costs the first, and the second for each of the first counter.
    cost: (i64, i64),
}

struct Problem {
    steps: Vec<Step>,
    goal: Vec<Test>,
}

impl Test {
    fn new(dice: &mut Dice) -> Self {
        match (dice.below(10), dice.below(NAMES.len())) {
            (0 | 1, _) => Self::Not(Self::new(dice).into()),
            (2, _) => Self::Or(Self::new(dice).into(), Self::new(dice).into()),
            (3, 0 | 1) => Self::Less,
            (_, place) => Self::AtLeast(place, if place < FLAGS { 1 } else { dice.between(1, MOST) }),
        }
    }

    fn holds(&self, state: State) -> bool {
        match self {
            Self::AtLeast(place, least) => state[*place] >= *least,
            Self::Not(inner) => !inner.holds(state),
            Self::Or(one, other) => one.holds(state) || other.holds(state),
            Self::Less => state[FLAGS] < state[FLAGS + 1],
        }
    }

    fn text(&self) -> String {
        match self {
            Self::AtLeast(place, _) if *place < FLAGS => NAMES[*place].into(),
            Self::AtLeast(place, least) => format!("{} >= {least}", NAMES[*place]),
            Self::Not(inner) => format!("not ({})", inner.text()),
            Self::Or(one, other) => format!("({} or {})", one.text(), other.text()),
            Self::Less => format!("{} < {}", NAMES[FLAGS], NAMES[FLAGS + 1]),
        }
    }
}

impl Step {
    fn new(dice: &mut Dice) -> Self {
        let mut needs = Vec::from_iter((0..dice.below(2)).map(|_| Test::new(dice)));
        let mut gives = Vec::new();
        for place in dice.some(&[0, 1, 2, 3, 4], 1, 2) {
            let value = if place < FLAGS { dice.pick(&[0, 1, 1]) } else { dice.pick(&[-1, 1, 1, 2]) };
            needs.extend((place >= FLAGS).then(|| match value {
                -1 => Test::AtLeast(place, 1),
                _ => Test::Not(Test::AtLeast(place, MOST - value + 1).into()),
            }));
            gives.push((place, value));
        }
        Self { needs, gives, cost: (dice.between(1, 6), dice.pick(&[0, 0, 0, 1])) }
    }

    /// Its cost and the state after it, if its needs are met.
    fn take(&self, state: State) -> Option<(i64, State)> {
        let mut next = state;
        for &(place, value) in &self.gives {
            next[place] = if place < FLAGS { value } else { state[place] + value };
        }
        self.needs.iter().all(|test| test.holds(state)).then_some((self.cost.0 + self.cost.1 * state[FLAGS], next))
    }

    fn text(&self, number: usize) -> String {
        let give = |&(place, value): &(usize, i64)| match value {
            _ if place >= FLAGS => format!("{} += {value}", NAMES[place]),
            0 => format!("not {}", NAMES[place]),
            _ => NAMES[place].into(),
        };
        let (gives, (fixed, each)) = (Vec::from_iter(self.gives.iter().map(give)), self.cost);
        let needs = if self.needs.is_empty() { String::new() } else { format!("needs: {:?}, ", all_of(&self.needs)) };
        let cost = if each == 0 { fixed.to_string() } else { format!("{fixed} + {each} * wood") };
        format!(r#""s{number}": ({needs}gives: {gives:?}, cost: "{cost}", do: "take(step: {number})"),"#)
    }
}

fn all_of(tests: &[Test]) -> String {
    Vec::from_iter(tests.iter().map(Test::text)).join(" and ")
}

impl Problem {
    fn text(&self, per_tick: u32) -> String {
        let steps = Vec::from_iter(self.steps.iter().enumerate().map(|(number, step)| step.text(number))).join("\n");
        let ends = r#"on_done: "done()", on_fail: "failed()""#;
        let goal = format!("achieve: {:?}, {ends}, plan: {{\n{steps}\n}}", all_of(&self.goal));
        format!(r#"(planning: (per_tick: {per_tick}), operators: {{"goal": ({goal})}})"#)
    }

    fn is_achieved(&self, state: State) -> bool {
        self.goal.iter().all(|test| test.holds(state))
    }

    /// What the cheapest plan costs that has none of the steps which have failed.
    fn least_cost(&self, start: State, failed: &[usize]) -> Option<i64> {
        let (mut costs, mut open) = (BTreeMap::from([(start, 0)]), vec![start]);
        while let Some(state) = open.pop() {
            let steps = self.steps.iter().enumerate().filter(|(number, _)| !failed.contains(number));
            for (cost, next) in steps.filter_map(|(_, step)| step.take(state)) {
                let total = costs[&state] + cost;
                if costs.get(&next).is_none_or(|&known| total < known) {
                    costs.insert(next, total);
                    open.push(next);
                }
            }
        }
        costs.into_iter().filter(|&(state, _)| self.is_achieved(state)).map(|(_, cost)| cost).min()
    }
}

/// Plays a tick, in which a step is answered as given. Returns each command's name, and the step if one was taken.
fn tick(agent: &mut Agent, state: State, answer: Status) -> (Vec<String>, Option<usize>) {
    agent.sense(|senses| {
        senses.set("clock", 0);
        for (place, name) in NAMES.into_iter().enumerate() {
            if place < FLAGS {
                senses.set(name, state[place] == 1)
            } else {
                senses.set(name, state[place])
            };
        }
    });
    agent.step(Until::Settled, &mut ());
    let (mut names, mut step) = (Vec::new(), None);
    agent.take_commands(|command| {
        names.push(command.name().to_string());
        step = step.or(command.get("step").and_then(|step| step.as_number()).map(|step| step as usize));
        answer
    });
    (names, step)
}

/// Returns how many steps were taken, how many of those after a failure, and how often there was no plan.
fn play(seed: u64) -> [usize; 3] {
    let dice = &mut Dice::new(seed);
    let steps = (0..4 + dice.below(8)).map(|_| Step::new(dice)).collect();
    let problem = Problem { steps, goal: (0..1 + dice.below(3)).map(|_| Test::new(dice)).collect() };
    // Every third search is spread over many ticks, and every second agent is restored in each.
    let is_slow = seed.is_multiple_of(3);
    let text = problem.text(if is_slow { 10 } else { 100_000 });
    let knowledge = Loader::new().text("plan.ron", &text).unwrap_or_else(|error| panic!("{error}")).knowledge;
    let (mut agent, mut state, mut failed, mut counts) =
        (Agent::new(&knowledge, seed), State::default(), Vec::new(), [0; 3]);
    for _ in 0..TICKS {
        let answer = if dice.percent(12) { Status::Error } else { Status::Complete };
        let (mut ticks, mut idle_ticks) = (0, 0);
        let step = loop {
            if seed.is_multiple_of(2) {
                agent = Agent::restore(&knowledge, &agent.snapshot()).unwrap();
            }
            let (names, step) = tick(&mut agent, state, answer);
            let has_failed = names.iter().any(|name| name == "failed");
            assert!(!has_failed || problem.least_cost(state, &failed).is_none(), "{seed}: {text} gave up in {state:?}");
            if has_failed || names.iter().any(|name| name == "done") {
                failed.clear();
            }
            // A step or a goal that has just had its turn waits for the next tick, and a slow search for many.
            ticks += 1;
            idle_ticks = if agent.lanes().is_empty() && names.is_empty() { idle_ticks + 1 } else { 0 };
            if step.is_some() || idle_ticks > 1 {
                break step;
            }
            assert!(ticks < if is_slow { 5_000 } else { 5 }, "{seed}: {text} is stuck in {state:?}");
        };
        let least = problem.least_cost(state, &failed);
        if let Some(step) = step {
            let (cost, next) =
                problem.steps[step].take(state).unwrap_or_else(|| panic!("{seed}: {text} took {step} in {state:?}"));
            let rest = problem.least_cost(next, &failed).filter(|_| !failed.contains(&step));
            assert_eq!(
                rest.map(|rest| cost + rest),
                least,
                "{seed}: {text} took {step} in {state:?} without {failed:?}"
            );
            counts[0] += 1;
            counts[1] += usize::from(!failed.is_empty());
            if answer == Status::Complete { state = next } else { failed.push(step) }
        } else {
            assert!(least.is_none_or(|cost| cost == 0), "{seed}: {text} found no plan in {state:?}");
            counts[2] += usize::from(least.is_none());
        }
        if step.is_none() || dice.percent(20) {
            for place in dice.some(&[0, 1, 2, 3, 4], 1, 3) {
                state[place] = dice.between(0, if place < FLAGS { 1 } else { MOST });
            }
        }
    }
    counts
}

#[test]
fn each_step_of_a_plan_begins_a_cheapest_way_to_the_goal() {
    let counts = crate::seeds().map(play).fold([0; 3], |sums, counts| [0, 1, 2].map(|it| sums[it] + counts[it]));
    let cases = crate::seeds().count();
    assert!(cases < 100 || counts[0] > 5 * cases && counts[1] > cases / 5 && counts[2] > cases, "{counts:?}");
}
