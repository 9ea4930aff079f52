//! A game that plays like another, and notes how long its turns and its own parts take, and what its advance allocates.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tercel::{Budget, Command, Events, Game, Senses, Session, Status, Until, Vocabulary};

use crate::heap;

/// What one thread has done in a tick.
#[derive(Default)]
struct Laps {
    /// When the turn in hand began.
    start: Option<Instant>,
    turns: Vec<Duration>,
    /// The part of them that was spent in the game's methods.
    body: Duration,
}

/// The times of one tick.
pub(crate) struct Times {
    pub(crate) turns: Vec<Duration>,
    /// Sensing, taking commands and driving, on all threads together.
    pub(crate) body: Duration,
    pub(crate) advance: Duration,
}

pub(crate) struct Stopwatch<G: Game> {
    /// A scenario hands out its game only inside a session. That session's own agents never think.
    holder: Session<G>,
    /// By thread.
    laps: Vec<Mutex<Laps>>,
    advance: Duration,
    /// In the last tick.
    pub(crate) allocations_in_advance: u64,
}

impl<G: Game> Stopwatch<G> {
    pub(crate) fn new(holder: Session<G>, threads: usize) -> Self {
        let laps = || Mutex::new(Laps { turns: Vec::with_capacity(holder.game().players()), ..Laps::default() });
        let laps = (0..threads).map(|_| laps()).collect();
        Self { holder, laps, advance: Duration::ZERO, allocations_in_advance: 0 }
    }

    /// The last tick's times. Call it after every tick.
    pub(crate) fn take_times(&mut self) -> Times {
        let mut times = Times { turns: Vec::new(), body: Duration::ZERO, advance: self.advance };
        for laps in self.laps.iter_mut().flat_map(Mutex::get_mut) {
            times.turns.append(&mut laps.turns);
            times.body += std::mem::take(&mut laps.body);
        }
        times
    }

    fn own_laps(&self) -> MutexGuard<'_, Laps> {
        self.laps[rayon::current_thread_index().unwrap_or(0)].lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn in_body<T>(&self, work: impl FnOnce(&G) -> T) -> T {
        let started = Instant::now();
        let outcome = work(self.holder.game());
        self.own_laps().body += started.elapsed();
        outcome
    }
}

impl<G: Game> Game for Stopwatch<G> {
    type Controls = G::Controls;

    fn vocabulary(&self) -> Vocabulary {
        self.holder.game().vocabulary()
    }

    fn players(&self) -> usize {
        self.holder.game().players()
    }

    fn area(&self, player: usize) -> Option<u32> {
        self.holder.game().area(player)
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        self.own_laps().start = Some(Instant::now());
        self.in_body(|game| game.sense(player, senses));
    }

    fn command(&self, player: usize, command: Command, controls: &mut G::Controls) -> Status {
        self.in_body(|game| game.command(player, command, controls))
    }

    fn end_turn(&self, player: usize) {
        self.in_body(|game| game.end_turn(player));
        let mut laps = self.own_laps();
        let turn = laps.start.take().map(|start| start.elapsed());
        laps.turns.extend(turn);
    }

    fn advance(&mut self, controls: &[G::Controls], events: &mut Events) {
        let (before, started) = (heap::allocations(), Instant::now());
        self.holder.game_mut().advance(controls, events);
        self.advance = started.elapsed();
        self.allocations_in_advance = heap::allocations() - before;
    }

    fn until(&self) -> Until {
        self.holder.game().until()
    }

    fn budget(&self) -> Budget {
        self.holder.game().budget()
    }

    fn is_playing(&self, player: usize) -> bool {
        self.holder.game().is_playing(player)
    }
}
