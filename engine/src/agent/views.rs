//! Looking into an agent: its links, its stack and its working memory.

use super::{Agent, Mind};
use crate::{
    blackboard::Given,
    cycle::View,
    io::{Command, Expansion, Frame, Lane, Object, StackView, Wme},
    symbol::{Identifier, Symbol},
};

impl Agent {
    /// The [held](Command::is_held) commands that stand, oldest first, without giving them.
    pub fn held_commands(&self) -> impl Iterator<Item = Command<'_>> {
        let knowledge = &*self.knowledge.0;
        let given = self.mind.operators().into_iter().flat_map(|state| Given::all(knowledge.code(), &state.blackboard));
        let by_rules =
            self.mind.rules().into_iter().flat_map(|it| it.output.held_commands(View::new(knowledge, it).memory()));
        given.filter(|command| command.is_held()).map(Command::of).chain(by_rules)
    }

    /// Whether a command could still be [answered](Self::answer).
    pub(crate) fn has_command(&self, command: Identifier) -> bool {
        let knowledge = &*self.knowledge.0;
        let mut given =
            self.mind.operators().into_iter().flat_map(|state| Given::all(knowledge.code(), &state.blackboard));
        let link = self.mind.rules().map(|state| View::new(knowledge, state).object(state.output.object));
        given.any(|it| it.identifier() == command)
            || link.is_some_and(|link| link.unordered().any(|it| it.value() == Symbol::Identifier(command)))
    }

    /// The output link, with every command that stands, new or not.
    pub fn output_link(&self) -> Object<'_> {
        self.view().object(self.view().state.output.object)
    }

    /// The input link.
    pub fn input_link(&self) -> Object<'_> {
        self.view().object(self.view().state.input.object)
    }

    /// The states, from the top down.
    pub fn stack(&self) -> impl DoubleEndedIterator<Item = Frame<'_>> + ExactSizeIterator + Clone {
        self.view().stack().frames()
    }

    /// What it is doing: a lane for each activity that runs side by side, or one for the stack's operators.
    pub fn lanes(&self) -> Vec<Lane<'_>> {
        let mut lanes = Vec::new();
        self.mind.walk_lanes(&self.knowledge.0, self, &mut |lane| lanes.push(lane.clone()));
        lanes
    }

    /// All of working memory.
    pub fn memory(&self) -> Vec<Wme<'_>> {
        self.view().memory().all()
    }

    /// Its working memory. That of an agent with operators is made for the purpose.
    pub(crate) fn view(&self) -> View<'_> {
        let state = match &self.mind {
            Mind::Rules(state) => state.get(),
            Mind::Operators(state) => &state.expanded(&self.knowledge.0).state,
        };
        View::new(&self.knowledge.0, state)
    }
}

impl Expansion for Agent {
    fn stack(&self) -> StackView<'_> {
        self.view().stack()
    }

    fn operators_down_to(&self, run: usize) -> Vec<Object<'_>> {
        let state = self.mind.operators().expect("only an agent with operators has runs");
        state.expanded(&self.knowledge.0).operators_down_to(state.view(&self.knowledge.0), run)
    }
}
