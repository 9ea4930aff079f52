//! A slow, obvious interpreter of `docs/operators.md`. It shares no code with the engine, and caches nothing.

mod actions;
mod choice;
mod endings;
mod expressions;
mod memories;
mod reads;
mod runs;
mod steps;
mod team;
mod world;

pub(crate) use self::team::Team;
use self::{
    expressions::Scope,
    runs::Place,
    world::{Value, World},
};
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
    /// Its number in its team.
    number: usize,
    world: World<'a>,
    top: Place<'a>,
    /// Whether step 1 or 2 has changed a record or ended an operator since the groups last chose.
    has_news: bool,
}

impl<'a> Interpreter<'a> {
    pub(crate) fn new(file: &'a File, number: usize) -> Self {
        Self { number, world: World::new(file), top: Place::new(&file.top, Scope::default()), has_news: false }
    }

    /// Plays one tick. Returns its outcome, and what happened on the way.
    pub(crate) fn tick(&mut self, reading: &Reading, team: &mut Team) -> Result<(Outcome, Vec<Event>), Undecided> {
        self.begin_tick(reading, team);
        let mut rounds = 0;
        while self.round()? {
            rounds += 1;
            if rounds > MOST_ROUNDS {
                return Err(Undecided::Restless);
            }
        }
        self.top.give_held_commands(&mut self.world);
        let mut requests = Vec::new();
        self.top.give_requests(self.world.tick, &mut requests);
        requests.sort();
        self.report_to(team);

        let lanes = self.top.lanes();
        let mut events = std::mem::take(&mut self.world.events);
        events.push(Event::Tick);
        events.extend((lanes.len() > 1).then_some(Event::TickWithSeveralLanes));
        events.extend(lanes.iter().any(|lane| lane.len() >= 3).then_some(Event::TickWithThreeLevels));
        let lanes = lanes.iter().map(|lane| lane.join("/")).collect();
        Ok((Outcome { lanes, commands: std::mem::take(&mut self.world.commands), requests }, events))
    }

    /// All that comes before step 1.
    fn begin_tick(&mut self, reading: &Reading, team: &Team) {
        let Self { world, top, .. } = self;
        let (then, known) = (world.now, world.objects.len());
        let staying = world.first_taken.take().map(|taken| world.events_after(taken)).unwrap_or_default();
        world.sense(reading);
        world.events.extend(staying.iter().map(|_| Event::Staying));
        world.in_sight.splice(..0, staying);
        top.begin_tick();
        world.variables.extend(&team.variables);
        let others = team.holds.iter().filter(|(number, _)| **number != self.number);
        world.others_hold = others.flat_map(|(_, holds)| holds.clone()).collect();
        self.has_news |= world.update_memories();
        world.move_meters(world.now - then);
        for event in (known..world.objects.len()).map(Value::Object) {
            world.handle(event, &world.file.on, &Scope::default());
            top.handle(event, world);
        }
    }

    fn report_to(&mut self, team: &mut Team) {
        team.variables.extend(self.world.file.team.iter().map(|&(name, _)| (name, self.world.variables[name])));
        let mut holds = self.top.holds(&self.world);
        holds.sort();
        holds.dedup();
        self.world.events.extend(holds.iter().map(|_| Event::Reservation));
        team.holds.insert(self.number, holds);
    }

    /// Goes through the six steps of "A tick". Returns whether the agent goes back to step 1.
    fn round(&mut self) -> Result<bool, Undecided> {
        let Self { world, top, has_news, .. } = self;
        *has_news |= world.update_memories();

        world.has_changed = false;
        if top.end_those_done(world).has_acted {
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
