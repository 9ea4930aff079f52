//! One type for every game that a scenario can name.
//!
//! Each game has its own type of controls. [`AnyGame`] hides that type by keeping the players' controls inside, and showing
//! a session only `()`.

use std::{
    borrow::Cow,
    sync::{Mutex, PoisonError},
};

use tercel_api::{Draw, Events, Game, Picture, Probe, Scene, Standing};
use tercel_engine::{Budget, Command, Senses, Status, Symbol, Until, Vocabulary, World};

/// Whichever game a scenario has named.
pub struct AnyGame(Box<dyn ErasedGame>);

trait ErasedGame: Game<Controls = ()> + Draw + Send {}

impl<G: Game + Draw + Send> ErasedGame for WithControls<G> {}

/// A game together with its players' controls.
struct WithControls<G: Game> {
    game: G,
    /// What each player's commands have set in this tick. Only a player's own turn takes its lock, so nobody waits.
    pending: Vec<Mutex<G::Controls>>,
    /// The buffer in which the game is handed those controls. It is empty between ticks.
    buffer: Vec<G::Controls>,
}

impl AnyGame {
    pub(super) fn new<G: Game + Draw + Send + 'static>(game: G) -> Self {
        let pending = (0..game.players()).map(|_| Mutex::default()).collect();
        Self(Box::new(WithControls { game, pending, buffer: Vec::new() }))
    }
}

/// Delegates to a field each method of [`Game`] that has nothing to do with controls.
macro_rules! delegate {
    ($game:tt) => {
        delegate! { $game:
            vocabulary() -> Vocabulary;
            players() -> usize;
            sense(player: usize, senses: &mut Senses) -> ();
            end_turn(player: usize) -> ();
            area(player: usize) -> Option<u32>;
            world(player: usize) -> Option<&World>;
            team(player: usize) -> Cow<'_, str>;
            traits(player: usize) -> Vec<(&str, Symbol<'_>)>;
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
        }
    };
    ($game:tt: $($method:ident($($argument:ident: $kind:ty),*) -> $result:ty;)*) => {$(
        fn $method(&self, $($argument: $kind),*) -> $result {
            self.$game.$method($($argument),*)
        }
    )*};
}

#[deny(clippy::missing_trait_methods)]
impl<G: Game> Game for WithControls<G> {
    type Controls = ();

    delegate!(game);

    fn command(&self, player: usize, command: Command, (): &mut ()) -> Status {
        self.game.command(player, command, &mut self.pending[player].lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn advance(&mut self, _: &[()], events: &mut Events) {
        for controls in &mut self.pending {
            self.buffer.push(std::mem::take(controls.get_mut().unwrap_or_else(PoisonError::into_inner)));
        }
        self.game.advance(&self.buffer, events);
        self.buffer.clear();
    }
}

impl<G: Game + Draw> Draw for WithControls<G> {
    fn draw(&self) -> Picture {
        self.game.draw()
    }
}

impl Game for AnyGame {
    type Controls = ();

    delegate!(0);

    fn command(&self, player: usize, command: Command, controls: &mut ()) -> Status {
        self.0.command(player, command, controls)
    }

    fn advance(&mut self, controls: &[()], events: &mut Events) {
        self.0.advance(controls, events);
    }
}

impl Draw for AnyGame {
    fn draw(&self) -> Picture {
        self.0.draw()
    }
}
