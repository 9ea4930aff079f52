//! Read-only views of an agent's stack, and of a decision that has just changed it.

use super::{MemoryView, Object, StackView, Wme};
use crate::{
    compile::operators::code::{Code, Node},
    decide::{Goal, Impasse, Outcome},
    memory::{Level, TOP},
    symbol::{Symbol, word},
};

/// An agent that has operators, as ordinary working memory. That is costly to make, so it is only made on demand.
pub(crate) trait Expansion: Sync {
    fn stack(&self) -> StackView<'_>;

    /// The operators from the top down to that of the run at this place.
    fn operators_down_to(&self, run: usize) -> Vec<Object<'_>>;
}

/// A selected operator of an operator file.
#[derive(Clone, Copy)]
pub(crate) struct DeclaredRun<'a> {
    pub(crate) code: &'a Code,
    pub(crate) node: &'a Node,
    /// Its place among the runs.
    pub(crate) run: usize,
    pub(crate) expansion: &'a dyn Expansion,
}

/// One state of the goal stack.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    level: Level,
    source: Source<'a>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Rules(MemoryView<'a>, &'a Goal),
    /// With the name of the operator that is selected there.
    Declared(&'a dyn Expansion, Option<&'a str>),
}

impl<'a> Frame<'a> {
    #[inline]
    pub(super) fn new(view: MemoryView<'a>, goal: &'a Goal, level: Level) -> Self {
        Self { level, source: Source::Rules(view, goal) }
    }

    /// 0 for the top state.
    pub fn depth(self) -> usize {
        usize::from(self.level - TOP)
    }

    /// The state.
    pub fn state(self) -> Object<'a> {
        let view = match self.source {
            Source::Rules(view, _) => view,
            Source::Declared(expansion, _) => expansion.stack().view,
        };
        view.object(view.memory.state(self.level.min(view.memory.depth())))
    }

    /// Why the state exists; `None` for the top state.
    pub fn impasse(self) -> Option<Impasse> {
        match self.source {
            Source::Rules(_, goal) => goal.impasse,
            Source::Declared(..) => (self.level > TOP).then_some(Impasse::OperatorNoChange),
        }
    }

    /// The state's `^operator`, if one is selected.
    #[inline]
    pub fn operator(self) -> Option<Wme<'a>> {
        match self.source {
            Source::Rules(view, goal) => goal.selected.get().map(|element| view.wme(element)),
            Source::Declared(expansion, name) => {
                name.and_then(|_| expansion.stack().frames().nth(self.depth())?.operator())
            }
        }
    }

    /// The selected operator's `^name`.
    #[inline]
    pub fn operator_name(self) -> Option<Symbol<'a>> {
        match self.source {
            Source::Rules(..) => self.operator()?.object()?.newest(word::NAME).map(Wme::value),
            Source::Declared(_, name) => name.map(Symbol::Text),
        }
    }
}

/// What a decision did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// It selected the bottom state's operator.
    Operator,
    /// It made the bottom state.
    Impasse(Impasse),
    /// It left the bottom state without an operator or a substate.
    Wait,
}

/// A decision that has just been made.
#[derive(Clone, Copy)]
pub struct Decision<'a> {
    number: u64,
    made: Made<'a>,
}

#[derive(Clone, Copy)]
enum Made<'a> {
    ByRules(StackView<'a>, Outcome),
    Selection(DeclaredRun<'a>),
    /// An operator file had nothing to change.
    Wait(&'a dyn Expansion),
}

impl<'a> Decision<'a> {
    #[inline]
    pub(crate) fn new(stack: StackView<'a>, number: u64, outcome: Outcome) -> Self {
        Self { number, made: Made::ByRules(stack, outcome) }
    }

    /// The selection of an operator file's operator, on the stack.
    pub(crate) fn of(run: DeclaredRun<'a>, number: u64) -> Self {
        Self { number, made: Made::Selection(run) }
    }

    pub(crate) fn wait(expansion: &'a dyn Expansion, number: u64) -> Self {
        Self { number, made: Made::Wait(expansion) }
    }

    /// Counted from 1.
    pub fn number(self) -> u64 {
        self.number
    }

    /// The level of the bottom state.
    #[inline]
    fn bottom(self) -> Level {
        match self.made {
            Made::ByRules(stack, _) => stack.view.memory.depth(),
            Made::Selection(run) => run.node.lineage.len() as Level,
            Made::Wait(expansion) => expansion.stack().view.memory.depth(),
        }
    }

    #[inline]
    fn frame_at(self, level: Level) -> Frame<'a> {
        match self.made {
            Made::ByRules(stack, _) => stack.frame(level),
            Made::Wait(expansion) => expansion.stack().frame(level),
            Made::Selection(DeclaredRun { code, node, expansion, .. }) => {
                let name = node.lineage.get(usize::from(level - TOP)).map(|&above| &*code.node(above).name);
                Frame { level, source: Source::Declared(expansion, name) }
            }
        }
    }

    /// The bottom state, which is where the change is.
    #[inline]
    pub fn frame(self) -> Frame<'a> {
        self.frame_at(self.bottom())
    }

    /// What it did. An operator that lost its proposal in the very decision that selected it counts as a wait.
    #[inline]
    pub fn change(self) -> Change {
        match self.made {
            Made::Selection(_) => Change::Operator,
            Made::Wait(_) => Change::Wait,
            Made::ByRules(_, outcome) => match (self.frame().operator(), outcome, self.frame().impasse()) {
                (Some(_), ..) => Change::Operator,
                (None, Outcome::NewState, Some(impasse)) => Change::Impasse(impasse),
                _ => Change::Wait,
            },
        }
    }

    /// The states, from the top down.
    pub fn stack(self) -> impl DoubleEndedIterator<Item = Frame<'a>> + ExactSizeIterator + Clone {
        (TOP..self.bottom() + 1).map(move |level| self.frame_at(level))
    }
}
