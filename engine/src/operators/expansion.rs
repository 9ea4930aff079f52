//! A blackboard as ordinary working memory, for whoever looks into an agent: the shell, the viewer, a host.
//!
//! It is made only when it is asked for, and thrown away when the agent next changes.

use std::sync::OnceLock;

use super::{
    bridge::describe,
    evaluator::{Evaluator, Registers},
    mirror::Mirror,
    sites::Sites,
};
use crate::{
    blackboard::{Answer, Given},
    cycle::{AgentState, Companion, Listeners, OperatorView, View},
    decide::Impasse,
    io::{Expansion, Object, StackView},
    memory::{ObjectId, Origin, TOP, value_of},
    symbol::{Identifier, Symbol, word},
};

/// The numbers below this are left to the states and links that every agent has.
const FIRST_NUMBER: u64 = 4;

pub(crate) struct Expanded {
    pub(crate) state: AgentState,
    /// By run, its operator.
    operators: Vec<ObjectId>,
}

/// An agent in the middle of a tick, and its expansion if an observer has asked for that.
pub(super) struct LazyExpansion<'a>(pub(super) OperatorView<'a>, pub(super) OnceLock<Box<Expanded>>);

impl LazyExpansion<'_> {
    fn expanded(&self) -> &Expanded {
        self.1.get_or_init(|| Box::new(Expanded::new(self.0)))
    }
}

impl Expansion for LazyExpansion<'_> {
    fn stack(&self) -> StackView<'_> {
        View::new(self.0.knowledge, &self.expanded().state).stack()
    }

    fn operators_down_to(&self, run: usize) -> Vec<Object<'_>> {
        self.expanded().operators_down_to(self.0, run)
    }
}

/// Works out formulas on a copy of an agent's blackboard, so that asking changes nothing.
pub(crate) fn evaluate_on_copy<T>(view: OperatorView<'_>, work: impl FnOnce(&mut Evaluator) -> T) -> T {
    /// An explanation gives up where a tick would have, under any but a very generous budget.
    const MOST_STEPS: u64 = 50_000_000;
    let (mut blackboard, mut registers, mut nobody) = (view.blackboard.clone(), Registers::default(), ());
    let mut listeners = Listeners::new(&mut nobody);
    let mut evaluator = Evaluator::new(view.code(), &mut blackboard, &mut registers, &mut listeners);
    evaluator.limit(MOST_STEPS, view.blackboard.heap.bytes() + (64 << 20));
    work(&mut evaluator)
}

impl Expanded {
    pub(crate) fn new(view: OperatorView<'_>) -> Self {
        let mut companion =
            view.companion.cloned().unwrap_or_else(|| Companion::new(AgentState::new(view.knowledge, 0)));
        let operators = evaluate_on_copy(view, |evaluator| {
            let mut mirror = Mirror::new(view.knowledge, &mut companion, None);
            mirror.show_all(evaluator);
            let operators = show_runs(&mut mirror, evaluator);
            show_commands(&mut mirror, evaluator);
            mirror.show_pending(evaluator);
            operators
        });
        // Without rules to name them, objects are named by their age, and so keep their names from one tick to the next.
        if view.companion.is_none() {
            let objects = &mut companion.state.memory.objects;
            for (born, twin) in &companion.twins {
                let letter = if b"CKOS".contains(&twin.name.letter()) { b'X' } else { twin.name.letter() };
                objects[twin.object].name = Identifier::new(letter, born + FIRST_NUMBER);
            }
            for (&operator, run) in operators.iter().zip(&view.blackboard.runs) {
                objects[operator].name = Identifier::new(b'O', run.id.into());
            }
        }
        Self { state: companion.state, operators }
    }

    pub(crate) fn operators_down_to<'a>(&'a self, view: OperatorView<'a>, run: usize) -> Vec<Object<'a>> {
        let runs = Vec::from_iter(std::iter::successors(Some(run), |&run| view.blackboard.parent(run)));
        runs.into_iter().rev().map(|run| View::new(view.knowledge, &self.state).object(self.operators[run])).collect()
    }
}

/// Gives each run an operator: on the stack, or `^:running` under the one above. Soar's stack may have it already.
fn show_runs(mirror: &mut Mirror, evaluator: &Evaluator) -> Vec<ObjectId> {
    let (code, blackboard) = (evaluator.code, &*evaluator.blackboard);
    let has_own_stack = code.rules.as_ref().is_some_and(|rules| rules.decides);
    let mut operators: Vec<ObjectId> = Vec::new();
    // The runs above the one in hand.
    let mut above: Vec<usize> = Vec::new();
    for (run, it) in blackboard.runs.iter().enumerate() {
        let node = code.node(it.node);
        above.truncate(node.lineage.len() - 1);
        let sites = Sites { knowledge: mirror.knowledge, state: &mirror.companion.state };
        let known = if has_own_stack { sites.operator(evaluator, run) } else { None };
        let operator = known.map_or_else(|| mirror.new_object(b'O', TOP), |(_, operator)| operator);
        describe(mirror, evaluator, operator, node, blackboard.arguments(code, it), None);
        let mut decider = mirror.companion.state.decider(mirror.knowledge);
        let owner = above.last().map_or(decider.memory.state(TOP), |&owner| operators[owner]);
        if code.node(node.parent).has_lanes {
            mirror.update(
                owner,
                |pair| pair == (word::RUNNING, value_of(operator)),
                &[(word::RUNNING, value_of(operator))],
            );
        } else if !has_own_stack {
            let level = decider.memory.depth();
            let selected =
                decider.memory.add(decider.memory.state(level), word::OPERATOR, value_of(operator), Origin::Selection);
            decider.stack.goal_mut(level).selected = selected;
            decider.push_state(Some(Impasse::OperatorNoChange));
        }
        operators.push(operator);
        above.push(run);
    }
    operators
}

fn show_commands(mirror: &mut Mirror, evaluator: &Evaluator) {
    for command in Given::all(evaluator.code, evaluator.blackboard) {
        let (object, mut pairs) = (mirror.new_object(b'C', TOP), Vec::new());
        command.parameters().for_each(|(name, value)| mirror.list(evaluator, name, value, &mut pairs));
        if command.is_held() {
            pairs.push((word::HELD, mirror.constant(Symbol::from(true))));
        }
        match command.header().answer {
            Answer::None => {}
            Answer::Complete => pairs.push((word::STATUS, word::COMPLETE)),
            Answer::Error => pairs.push((word::STATUS, word::ERROR)),
        }
        let (name, state) = (mirror.text(&command.signature.name), &mut mirror.companion.state);
        state.memory.objects[object].name = command.identifier();
        state.memory.add(state.output.object, name, value_of(object), Origin::Input);
        mirror.update(object, |_| true, &pairs);
    }
}
