//! A game that plays like another, and notes when each turn begins and what its own advance allocates.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use tercel::{Budget, Command, Events, Game, Senses, Session, Status, Until, Vocabulary};

use crate::heap;

pub(crate) struct Stopwatch<G: Game> {
    /// A scenario hands out its game only inside a session. That session's own agents never think.
    holder: Session<G>,
    /// For each thread, when each of its turns in this tick began.
    starts: Vec<Mutex<Vec<Instant>>>,
    /// In the last tick.
    pub(crate) allocations_in_advance: u64,
}

impl<G: Game> Stopwatch<G> {
    pub(crate) fn new(holder: Session<G>, threads: usize) -> Self {
        let starts = (0..threads).map(|_| Mutex::new(Vec::with_capacity(holder.game().players()))).collect();
        Self { holder, starts, allocations_in_advance: 0 }
    }

    /// How long the last tick's turns took, each until its thread began the next. Call it after every tick.
    pub(crate) fn take_turns(&mut self) -> Vec<Duration> {
        let mut turns = Vec::new();
        for starts in self.starts.iter_mut().flat_map(Mutex::get_mut) {
            turns.extend(starts.windows(2).map(|pair| pair[1] - pair[0]));
            starts.clear();
        }
        turns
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

    fn sense(&self, player: usize, senses: &mut Senses) {
        if let Ok(mut starts) = self.starts[rayon::current_thread_index().unwrap_or(0)].lock() {
            starts.push(Instant::now());
        }
        self.holder.game().sense(player, senses);
    }

    fn command(&self, player: usize, command: Command, controls: &mut G::Controls) -> Status {
        self.holder.game().command(player, command, controls)
    }

    fn advance(&mut self, controls: &[G::Controls], events: &mut Events) {
        let before = heap::allocations();
        self.holder.game_mut().advance(controls, events);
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
