//! An agent's turn in a game: it senses, thinks, and gives its commands.
//!
//! Every driver thinks and takes commands through [`Agent::act`], so all agree on which commands reach a game, which
//! troubles are reported, and what a communal brain gives credit to.

use std::sync::LazyLock;

use serde::{Serialize, de::DeserializeOwned};

use super::{Agent, Mind, Notices, TurnObserver, notices::LazyNotices};
use crate::{
    brain::{Brains, Eligibility, Feedback},
    cycle::Until,
    io::{Command, Sensed, Senses, Status, ValueError},
    operators::{World, evaluate_on_copy},
    program::vocabulary::Vocabulary,
    symbol::{Constant, Random, Symbol},
    team::{Member, Team},
};

/// Most ticks give no more commands than this.
const USUAL_COMMANDS: usize = 4;

impl Agent {
    /// The part of a turn that follows [sensing](Self::sense_with): it thinks within its budget, and gives `obey` each
    /// new or held command. An agent that has [stopped](Self::end) does nothing.
    ///
    /// A command that is outside the vocabulary never reaches `obey`. Such a command, and one for which `obey` returns
    /// an error, is answered with [`Status::Error`] and reported to the observer.
    #[inline]
    pub fn act(
        &mut self,
        until: Until,
        vocabulary: Option<&Vocabulary>,
        observer: &mut impl TurnObserver,
        mut obey: impl FnMut(Command<'_>) -> Result<Status, ValueError>,
    ) {
        if self.end().is_some() {
            return;
        }
        let stop = self.step(until, observer);
        observer.step_ended(&stop);
        if self.knowledge.program().brain_spec.is_some() {
            self.update_eligibility();
        }
        self.take_commands(|command| {
            observer.command_given(command);
            let checked = vocabulary.map_or(Ok(()), |vocabulary| vocabulary.check_command(command));
            match checked.and_then(|()| obey(command)) {
                // Any other refusal may be the game's ordinary answer, as when a target has just gone.
                Ok(Status::Error) if vocabulary.is_some_and(|it| it.lacks_all_parameters(command)) => {
                    let name = command.name();
                    observer.command_refused(format_args!("gave `{name}` with no parameters, and the game refused it"));
                    Status::Error
                }
                Ok(status) => status,
                Err(error) => {
                    observer.command_refused(format_args!("gave a bad command: {error}"));
                    Status::Error
                }
            }
        });
    }

    /// One whole tick: it senses a struct, thinks [until settled](Until::Settled), and returns its new and held commands.
    ///
    /// The error is for sensors that have no counterpart on the input link. The agent's own troubles are its
    /// [`notices`](Self::notices): a command that does not fit, which is answered with an error and left out; a fault
    /// in a rule; a spent budget; or that it has [stopped](Self::end).
    pub fn tick<C: DeserializeOwned>(&mut self, sensors: &impl Serialize) -> Result<Vec<C>, ValueError> {
        static NONE: LazyLock<Brains> = LazyLock::new(Brains::default);
        self.tick_with(sensors, &NONE)
    }

    /// A [`tick`](Self::tick) with the weights that its personality's communal brain has [learned](Self::instruct).
    pub fn tick_with<C: DeserializeOwned>(
        &mut self,
        sensors: &impl Serialize,
        brains: &Brains,
    ) -> Result<Vec<C>, ValueError> {
        self.sense_struct(sensors, brains)?;
        let mut notices = LazyNotices(self.notices.take());
        // Those of the last tick have had their chance to be read.
        notices.0.iter_mut().for_each(|notices| drop(notices.take_new()));
        let mut commands = Vec::with_capacity(USUAL_COMMANDS);
        self.act(Until::Settled, None, &mut notices, |command| {
            commands.push(command.parse()?);
            Ok(Status::Complete)
        });
        if notices.0.is_some() || self.end().is_some() {
            self.keep_notices(notices.0.unwrap_or_default());
        }
        Ok(commands)
    }

    /// Reads what a turn will need into the cache. Fetches that are asked for together overlap.
    #[inline]
    pub(crate) fn warm(&self) {
        let blackboard = self.mind.operators().map_or(0, |state| state.blackboard.warm());
        std::hint::black_box(blackboard ^ self.journal.0.as_ref().map_or(0, |journal| journal.delta.warm()));
    }

    /// Senses all of a struct or, if some field has no counterpart, none of it.
    #[inline(always)]
    fn sense_struct(&mut self, sensors: &impl Serialize, brains: &Brains) -> Result<(), ValueError> {
        let needs_no_copy = self.journal.0.is_none() && self.knowledge.program().brain_spec.is_none();
        match &mut self.mind {
            Mind::Operators(state) if needs_no_copy && state.end().is_none() => {
                state.sense_struct(self.knowledge.0.code(), sensors)
            }
            _ => self.sense_copy(sensors, brains),
        }
    }

    /// Working memory and a log cannot take back half a reading, so they are only given one that has been checked.
    #[inline(never)]
    fn sense_copy(&mut self, sensors: &impl Serialize, brains: &Brains) -> Result<(), ValueError> {
        let sensed = Sensed::of(sensors)?;
        if self.end().is_none() {
            self.sense_with(brains, |senses| sensed.write(senses));
        }
        Ok(())
    }

    #[cold]
    fn keep_notices(&mut self, mut notices: Box<Notices>) {
        notices.add_end(self.end());
        for notice in notices.unread() {
            tracing::warn!("an agent {notice}");
        }
        self.notices = notices.has_any().then_some(notices);
    }

    /// Its new troubles in the last [`tick`](Self::tick), as words that follow its name. Each of its first eight is
    /// told once, and the rest are counted. They are also `tracing`'s warnings.
    pub fn notices(&self) -> &[String] {
        self.notices.as_deref().map_or(&[], Notices::unread)
    }
}

/// What an agent of an operator file has besides its sensors. One that has only Soar rules does without.
impl Agent {
    /// Queues an event, which the agent has in its next tick, however late that comes. One that its knowledge does not
    /// read is dropped. The error is that it has 10,000 waiting already.
    pub fn send(&mut self, event: &str, values: &Sensed) -> Result<(), ValueError> {
        if self.mind.operators().is_some_and(|state| !state.has_room_for_event()) {
            return Err(ValueError::sentence("too many events are waiting for the agent's next tick"));
        }
        self.send_reading(event, &|senses| values.write(&mut senses.object(event)));
        Ok(())
    }

    /// `write` senses the event as an object of its name.
    pub(crate) fn send_reading(&mut self, event: &str, write: &dyn Fn(&mut Senses)) {
        let Some(state) = self.mind.operators_mut().filter(|state| state.end().is_none()) else { return };
        let code = self.knowledge.0.code();
        match self.journal.get() {
            Some(journal) => journal.event(event, |log| state.send(code, event, Some(log), write)),
            None => state.send(code, event, None, write),
        }
    }

    /// Has it read this world from its next step on, in place of any other. A snapshot does not have the world.
    #[inline]
    pub fn share(&mut self, world: &World) {
        if let Some(state) = self.mind.operators_mut().filter(|it| !it.world().is_some_and(|own| own.is(world))) {
            state.share(world);
        }
    }

    /// Puts it in a team, and takes it out of any other. There it reserves what its selected operators hold, and
    /// explanations call it `name`. In a [`Population`](crate::Population), members take their turns in the order of
    /// their numbers.
    ///
    /// A snapshot does not have the team, and a clone is not in it.
    pub fn join(&mut self, team: &Team, number: u64, name: &str) {
        if let Some(state) = self.mind.operators_mut() {
            state.set_member(Some(Member::new(team, number, name)));
        }
    }

    /// Takes it out of its team, and releases all that it has reserved there. Dropping it does that too.
    pub fn leave_team(&mut self) {
        self.mind.operators_mut().into_iter().for_each(|state| state.set_member(None));
    }

    /// The team that it is in.
    pub fn team(&self) -> Option<&Team> {
        Some(&self.mind.operators()?.member()?.team)
    }

    /// Whether its knowledge has team variables or reservations, so that being in a team makes any difference.
    pub fn uses_team(&self) -> bool {
        self.knowledge.0.operators.as_ref().is_some_and(|code| code.features.uses_team())
    }

    /// Gives one of its file's `traits` a value of its own, which it keeps through reloads and snapshots.
    pub fn set_trait(&mut self, name: &str, value: impl Into<Constant>) -> Result<(), ValueError> {
        let value = value.into();
        let operators = self.mind.operators_mut().zip(self.knowledge.0.operators.as_ref());
        let outcome =
            operators.map_or(Err("it has no such trait"), |(state, code)| state.set_trait(code, name, &value));
        outcome.map_err(|cause| ValueError::sentence(format_args!("the agent cannot be given `{name}`: {cause}")))?;
        self.journal.get().into_iter().for_each(|journal| journal.set_trait(name, &value));
        Ok(())
    }

    /// The value of a variable, a fact or anything else that its file defines, if that is one constant.
    pub fn value(&self, name: &str) -> Option<Constant> {
        let view = self.mind.operators()?.view(&self.knowledge.0);
        let definition = view.code().definitions.get(name)?;
        evaluate_on_copy(view, |evaluator| {
            let value = evaluator.value(&definition.value);
            evaluator.symbol(value)?.to_constant()
        })
    }
}

/// Its calls on its personality's communal brain.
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
    fn update_eligibility(&mut self) {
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
