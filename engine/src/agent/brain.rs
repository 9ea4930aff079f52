//! An agent's calls on its personality's communal brain.

use super::Agent;
use crate::{
    brain::{Brains, Eligibility, Feedback},
    io::Senses,
    symbol::{Random, Symbol},
};

impl Agent {
    /// [Senses](Self::sense) a reading, and with it the weights of its personality's communal brain, if it has one.
    pub fn sense_with(&mut self, brains: &Brains, write: impl for<'a, 'reading> FnOnce(&mut Senses<'a, 'reading>)) {
        if self.knowledge.program().brain_spec.is_none() {
            return self.sense(write);
        }
        let eligibility = self.take_eligibility();
        self.sense(|senses| {
            write(senses);
            if let Some(eligibility) = &eligibility {
                eligibility.sense(brains, senses);
            }
        });
        self.eligibility = eligibility;
    }

    /// Notes what it is doing after a step, so that its brain can give that the credit for what follows.
    pub(super) fn update_eligibility(&mut self) {
        if let Some(mut eligibility) = self.take_eligibility() {
            eligibility.update_traces(|operator| self.top_operators().any(|name| name == Symbol::Text(operator)));
            self.eligibility = Some(eligibility);
        }
    }

    /// Teaches its personality's communal brain, if it has one, from what it has lately been doing. `random` decides
    /// whether it tries other weights in its next fight. Returns words that follow its name, if any weight has moved.
    pub fn instruct(&mut self, feedback: Feedback, brains: &mut Brains, random: &mut Random) -> Option<String> {
        self.eligibility = self.take_eligibility();
        self.eligibility.as_mut()?.learn(feedback, brains, random)
    }

    fn take_eligibility(&mut self) -> Option<Box<Eligibility>> {
        self.eligibility.take().or_else(|| Eligibility::new(self.knowledge()))
    }

    /// The name of each operator at the top of a [lane](Self::lanes).
    fn top_operators(&self) -> impl Iterator<Item = Symbol<'_>> {
        let (knowledge, declared) = (&*self.knowledge.0, self.mind.operators().map(|state| &state.blackboard));
        let runs = declared.into_iter().flat_map(|it| it.children(None).map(|run| it.runs[run].node));
        let top = declared.is_none().then(|| self.stack().next()).flatten().into_iter();
        let operators = top.flat_map(|top| top.state().running().chain(top.operator()));
        let names = runs.map(|node| Symbol::Text(&knowledge.code().node(node).name));
        names.chain(operators.filter_map(|operator| operator.object()?.get("name")))
    }
}
