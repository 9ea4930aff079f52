//! Saving an agent, restoring it, and giving it other knowledge.

use super::{Agent, Mind};
use crate::{
    brain::Eligibility,
    compile::KnowledgeBase,
    pacing::Pace,
    snapshot::{self, RestoreError, Saved, Snapshot, state::Membership},
};

impl Agent {
    /// All of its state, to save. It may be in the middle of a substate, or paused in the middle of a phase.
    pub fn snapshot(&self) -> Snapshot {
        let eligibility = self.eligibility.as_deref().map(Eligibility::stored);
        Snapshot::new(self.capture(), Membership { pace: self.pace().stored(), eligibility })
    }

    pub(crate) fn capture(&self) -> Saved {
        let knowledge = &*self.knowledge.0;
        match &self.mind {
            Mind::Rules(state) => Saved::Rules(Box::new(snapshot::capture(knowledge, state))),
            Mind::Operators(state) => Saved::Operators(Box::new(snapshot::operators::capture(knowledge, state))),
        }
    }

    /// The agent of a snapshot, which goes on exactly as the first would have. The knowledge must be what it had.
    pub fn restore(knowledge: &KnowledgeBase, snapshot: &Snapshot) -> Result<Self, RestoreError> {
        let (saved, membership) = snapshot.open(knowledge)?;
        if !snapshot.is_of(knowledge) {
            return Err(RestoreError::OtherKnowledge);
        }
        Self::from_saved(knowledge, saved)?.with_membership(membership)
    }

    /// The agent of a snapshot under any knowledge, as if it had been restored and then [reloaded](Self::reload). But an
    /// operator that this knowledge lacks ends without its `on_interrupt`, which a snapshot does not have. Under the
    /// knowledge that it had, one that has stopped stays so.
    pub fn restore_under(knowledge: &KnowledgeBase, snapshot: &Snapshot) -> Result<Self, RestoreError> {
        let (saved, membership) = snapshot.open(knowledge)?;
        let agent = if saved.has_stopped() && !snapshot.is_of(knowledge) {
            Self::afresh(knowledge, saved)
        } else {
            Self::from_saved(knowledge, saved)
        };
        agent?.with_membership(membership)
    }

    pub(crate) fn from_saved(knowledge: &KnowledgeBase, saved: Saved) -> Result<Self, RestoreError> {
        match saved.fitted_to(knowledge) {
            Saved::Rules(state) => {
                let knowledge = snapshot::regrow(knowledge, &state)?;
                Ok(Self::with_mind(&knowledge, snapshot::restore(&knowledge.0, &state)?.into()))
            }
            Saved::Operators(state) => {
                let (knowledge, state) = snapshot::operators::restore(knowledge, &state)?;
                Ok(Self::with_mind(&knowledge, Mind::Operators(state)))
            }
        }
    }

    fn afresh(knowledge: &KnowledgeBase, saved: Saved) -> Result<Self, RestoreError> {
        let newborn = Self::new(knowledge, saved.seed()).capture();
        Self::from_saved(knowledge, saved.fitted_to(knowledge).afresh(newborn))
    }

    fn with_membership(mut self, membership: Option<&Membership>) -> Result<Self, RestoreError> {
        if let Some(Membership { pace, eligibility }) = membership {
            self.pace = Some(Pace::restore(pace)?).filter(|pace| *pace != Pace::DEFAULT).map(Box::new);
            self.eligibility = eligibility.as_ref().and_then(|stored| Eligibility::restore(self.knowledge(), stored));
        }
        Ok(self)
    }

    /// Swaps its knowledge. What it remembers stays, and so does all that unchanged rules support, such as its selected
    /// operators. An operator file's operators that have gone are interrupted at once. In its next step, rules that have gone
    /// or changed retract and new ones fire. What it has learned stays if what that came from does. An error changes nothing.
    ///
    /// This revives an agent that has [stopped](Self::end), under any knowledge. It may have been cut off halfway
    /// through a change, so it starts afresh with only what it has learned, and senses nothing until its next reading.
    pub fn reload(&mut self, knowledge: &KnowledgeBase) -> Result<(), RestoreError> {
        let is_revival = self.end().is_some();
        if is_revival { self.revive(knowledge) } else { self.swap_knowledge(knowledge) }?;
        let stored = self.eligibility.as_deref().map(Eligibility::stored).filter(|_| !is_revival);
        self.eligibility = stored.and_then(|stored| Eligibility::restore(knowledge, &stored));
        if let Some(notices) = &mut self.notices {
            notices.start_afresh();
        }
        if let Some(journal) = self.journal.get() {
            journal.reload(knowledge, is_revival);
        }
        Ok(())
    }

    pub(crate) fn swap_knowledge(&mut self, knowledge: &KnowledgeBase) -> Result<(), RestoreError> {
        let mut interrupted = None;
        let saved = match self.mind.operators() {
            None => self.capture(),
            Some(state) => {
                let (mut state, mut old) = (state.clone(), self.knowledge.clone());
                let (code, new) = (self.knowledge.0.code(), knowledge.0.operators.as_deref());
                state
                    .interrupt(&mut old, |node| new.is_none_or(|new| new.counterpart(code, code.node(node)).is_none()));
                interrupted.insert(Self::with_mind(&old, Mind::Operators(state))).capture()
            }
        };
        let successor = Self::from_saved(knowledge, saved)?;
        if let Some((state, later)) = self.mind.operators().zip(interrupted.as_ref().and_then(|it| it.mind.operators()))
        {
            state.report_changes(self.knowledge.0.code(), later);
        }
        self.give_way_to(successor);
        Ok(())
    }

    /// Takes the knowledge and the state of another agent, and stays in its own world and team.
    fn give_way_to(&mut self, mut successor: Self) {
        if let Some((new, old)) = successor.mind.operators_mut().zip(self.mind.operators_mut()) {
            new.succeed(old);
        }
        Self { knowledge: self.knowledge, mind: self.mind, .. } = successor;
    }

    pub(crate) fn revive(&mut self, knowledge: &KnowledgeBase) -> Result<(), RestoreError> {
        self.give_way_to(Self::afresh(knowledge, self.capture())?);
        Ok(())
    }
}
