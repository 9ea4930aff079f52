//! A slow, obvious interpreter of `docs/operators.md`. It shares no code with the engine, and caches nothing.

mod actions;
mod choice;
mod endings;
mod expressions;
mod memories;
mod reads;
mod runs;
mod world;

use self::{runs::Place, world::World};
use crate::{
    model::File,
    tally::Event,
    turn::{Outcome, Reading},
};

/// The most times that the agent may go back to step 1 in a tick. More could spend the engine's budget.
const MOST_ROUNDS: usize = 30;

/// Why the page does not say what a tick comes to. Nothing can be compared from there on.
#[derive(Debug)]
pub(crate) enum Undecided {
    /// It depends on a random draw.
    Draw,
    /// The agent keeps going round.
    Restless,
}

pub(crate) struct Interpreter<'a> {
    world: World<'a>,
    top: Place<'a>,
    /// Whether step 1 or 2 has changed a record or ended an operator since the groups last chose.
    has_news: bool,
}

impl<'a> Interpreter<'a> {
    pub(crate) fn new(file: &'a File) -> Self {
        Self { world: World::new(file), top: Place::new(&file.top, Vec::new()), has_news: false }
    }

    /// Plays one tick. Returns its outcome, and what happened on the way.
    pub(crate) fn tick(&mut self, reading: &Reading) -> Result<(Outcome, Vec<Event>), Undecided> {
        self.world.sense(reading);
        self.top.begin_tick();
        let mut rounds = 0;
        while self.round()? {
            rounds += 1;
            if rounds > MOST_ROUNDS {
                return Err(Undecided::Restless);
            }
        }
        self.top.give_held_commands(&mut self.world);

        let lanes = self.top.lanes();
        let mut events = std::mem::take(&mut self.world.events);
        events.push(Event::Tick);
        events.extend((lanes.len() > 1).then_some(Event::TickWithSeveralLanes));
        events.extend(lanes.iter().any(|lane| lane.len() >= 3).then_some(Event::TickWithThreeLevels));
        let lanes = lanes.iter().map(|lane| lane.join("/")).collect();
        Ok((Outcome { lanes, commands: std::mem::take(&mut self.world.commands) }, events))
    }

    /// Goes through the six steps of "A tick". Returns whether the agent goes back to step 1.
    fn round(&mut self) -> Result<bool, Undecided> {
        let Self { world, top, has_news } = self;
        *has_news |= world.update_memories();

        world.has_changed = false;
        if top.end_those_done(world) {
            *has_news = true;
            return Ok(true);
        }

        if top.choose(world, false, *has_news)? {
            world.events.push(Event::OnceBeforeChoice);
            return Ok(true);
        }
        *has_news = false;

        let has_interrupted = top.interrupt_losers(world);
        if world.has_changed || has_interrupted && !top.has_winners() {
            return Ok(true);
        }

        let has_started = top.start_winners(world);
        let has_acted = top.carry_out_once_actions(world);
        Ok(has_started || has_acted)
    }
}
