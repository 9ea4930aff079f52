//! One type for every game that a scenario can name.

use std::sync::{Mutex, PoisonError};

use tercel_api::{Events, Game, Picture, Probe, Scene, Standing};
use tercel_engine::{Budget, Command, Senses, Status, Until, Vocabulary};

/// Whichever game a scenario has named.
pub struct AnyGame(Box<dyn Game<Controls = ()> + Send>);

/// A game that keeps its players' controls itself, so that their type need not show.
struct Keeping<G: Game> {
    game: G,
    /// By player. Only a player's own turn takes its lock, so nobody waits.
    given: Vec<Mutex<G::Controls>>,
    /// Empty between ticks.
    taken: Vec<G::Controls>,
}

impl AnyGame {
    pub(super) fn new<G: Game + Send + 'static>(game: G) -> Self {
        let given = (0..game.players()).map(|_| Mutex::default()).collect();
        Self(Box::new(Keeping { game, given, taken: Vec::new() }))
    }
}

/// Passes on to a field each method that has nothing to do with controls.
macro_rules! pass_on {
    ($game:tt) => {
        pass_on! { $game:
            vocabulary() -> Vocabulary;
            players() -> usize;
            sense(player: usize, senses: &mut Senses) -> ();
            until() -> Until;
            budget() -> Budget;
            is_playing(player: usize) -> bool;
            fault() -> Option<String>;
            standing(player: usize) -> Standing;
            score(player: usize) -> f64;
            measures() -> Vec<(&'static str, f64)>;
            digest() -> u64;
            probes(probes: &mut Vec<Probe>) -> ();
            map(scene: &mut Scene) -> ();
            scene(scene: &mut Scene) -> ();
            draw() -> Picture;
        }
    };
    ($game:tt: $($method:ident($($argument:ident: $kind:ty),*) -> $result:ty;)*) => {$(
        fn $method(&self, $($argument: $kind),*) -> $result {
            self.$game.$method($($argument),*)
        }
    )*};
}

#[deny(clippy::missing_trait_methods)]
impl<G: Game> Game for Keeping<G> {
    type Controls = ();

    pass_on!(game);

    fn command(&self, player: usize, command: Command, (): &mut ()) -> Status {
        self.game.command(player, command, &mut self.given[player].lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn advance(&mut self, _: &[()], events: &mut Events) {
        let given = self.given.iter_mut().map(|given| given.get_mut().unwrap_or_else(PoisonError::into_inner));
        self.taken.extend(given.map(std::mem::take));
        self.game.advance(&self.taken, events);
        self.taken.clear();
    }
}

impl Game for AnyGame {
    type Controls = ();

    pass_on!(0);

    fn command(&self, player: usize, command: Command, controls: &mut ()) -> Status {
        self.0.command(player, command, controls)
    }

    fn advance(&mut self, controls: &[()], events: &mut Events) {
        self.0.advance(controls, events);
    }
}
