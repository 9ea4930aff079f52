//! A problem for each of the GOAP crates that can state it. What is timed is their search alone.

use super::{
    Planner,
    problems::{Problem, Value, Values},
};

pub(super) fn planners(problem: &Problem) -> impl Iterator<Item = Planner<'_>> {
    let has_only_flags = problem.start.iter().all(|(_, value)| matches!(value, Value::Flag(_)));
    [Some(for_goap(problem)), Some(for_dogoap(problem)), has_only_flags.then(|| for_rgoap(problem))]
        .into_iter()
        .flatten()
}

fn for_goap(problem: &Problem) -> Planner<'static> {
    use goap::prelude::{Action, Goal, State};
    let state = |values: &Values| {
        let mut state = State::empty();
        values.iter().for_each(|(name, value)| match *value {
            Value::Flag(flag) => state.set(name, flag),
            Value::Number(number) => state.set(name, number),
        });
        state
    };
    let actions = Vec::from_iter(problem.actions.iter().map(|action| {
        let built = action.gives.iter().fold(Action::new(&action.name), |built, (name, value)| match *value {
            Value::Flag(flag) => built.sets(name, flag),
            Value::Number(more) => built.adds(name, more),
        });
        Action { preconditions: state(&action.needs), ..built.cost(action.cost.into()).build() }
    }));
    let (start, goal) = (state(&problem.start), Goal::from_state("goal", state(&problem.goal), 1));
    let search = move || goap::prelude::Planner::new().plan(start.clone(), &goal, &actions).ok();
    let plan = search().into_iter().flat_map(|plan| plan.actions).map(|action| action.name).collect();
    Planner { name: "goap", plan, run: Box::new(move || search().is_some()) }
}

fn for_dogoap(problem: &Problem) -> Planner<'static> {
    use dogoap::prelude::{Action, Compare, Datum, Goal, LocalState, Mutator, get_effects_from_plan, make_plan};
    let datum = |value: &Value| match *value {
        Value::Flag(flag) => Datum::Bool(flag),
        Value::Number(number) => Datum::I64(number),
    };
    let test = |(name, value): &(String, Value)| match value {
        Value::Flag(_) => (name.clone(), Compare::Equals(datum(value))),
        Value::Number(_) => (name.clone(), Compare::GreaterThanEquals(datum(value))),
    };
    let change = |(name, value): &(String, Value)| match value {
        Value::Flag(_) => Mutator::Set(name.clone(), datum(value)),
        Value::Number(_) => Mutator::Increment(name.clone(), datum(value)),
    };
    let actions = Vec::from_iter(problem.actions.iter().map(|action| {
        let built = action.needs.iter().map(test).fold(Action::new(&action.name), Action::add_precondition);
        action.gives.iter().map(change).fold(built, Action::add_mutator).set_cost(action.cost as usize)
    }));
    let start =
        problem.start.iter().fold(LocalState::new(), |state, (name, value)| state.with_datum(name, datum(value)));
    let goal = Goal::from_reqs(&Vec::from_iter(problem.goal.iter().map(test)));
    let search = move || make_plan(&start, &actions, &goal);
    let plan = search().into_iter().flat_map(|(nodes, _)| get_effects_from_plan(nodes)).map(|it| it.action).collect();
    Planner { name: "dogoap", plan, run: Box::new(move || search().is_some()) }
}

/// It has only flags.
fn for_rgoap(problem: &Problem) -> Planner<'static> {
    let state = |values: &Values| {
        rgoap::State::from_iter(values.iter().map(|(name, it)| (name.clone(), *it == Value::Flag(true))))
    };
    let actions = Vec::from_iter(problem.actions.iter().map(|action| rgoap::Action {
        name: action.name.clone(),
        cost: action.cost as usize,
        pre_conditions: state(&action.needs),
        post_conditions: state(&action.gives),
    }));
    let (start, goal) = (state(&problem.start), state(&problem.goal));
    let plan = rgoap::plan(&start, &goal, &actions).into_iter().flatten().map(|action| action.name.clone()).collect();
    Planner { name: "rgoap", plan, run: Box::new(move || rgoap::plan(&start, &goal, &actions).is_some()) }
}
