//! One type for every game that a scenario can name.
//!
//! Each game has its own type of controls. [`AnyGame`] hides that type by keeping the players' controls inside, and showing
//! a session only `()`.

use std::{
    borrow::Cow,
    sync::{Mutex, PoisonError},
};

use tercel_api::{Draw, Events, Game, Picture, Probe, Scene, Standing};
use tercel_body::Order;
use tercel_engine::{Budget, Command, Senses, Status, Symbol, Until, Vocabulary, World};

/// Whichever game a scenario has named.
pub struct AnyGame(Box<dyn ErasedGame>);

/// The first player of a game as an officer, and the others of its team.
pub trait Squad {
    /// The names of those who take orders.
    fn soldiers(&self) -> Vec<&str>;

    /// Gives an order, which those whom it is for sense in the next tick.
    fn order(&mut self, order: &Order);
}

trait ErasedGame: Game<Controls = ()> + Draw + Send {
    fn squad(&mut self) -> Option<&mut dyn Squad>;
}

impl<G: Game + Draw + Send> ErasedGame for WithControls<G> {
    fn squad(&mut self) -> Option<&mut dyn Squad> {
        (self.squad)(&mut self.game)
    }
}

/// A game together with its players' controls.
struct WithControls<G: Game> {
    game: G,
    /// What each player's commands have set in this tick. Only a player's own turn takes its lock, so nobody waits.
    pending: Vec<Mutex<G::Controls>>,
    /// The buffer in which the game is handed those controls. It is empty between ticks.
    buffer: Vec<G::Controls>,
    squad: fn(&mut G) -> Option<&mut dyn Squad>,
}

impl AnyGame {
    pub(super) fn new<G: Game + Draw + Send + 'static>(game: G) -> Self {
        Self::with_squad(game, |_| None)
    }

    pub(super) fn with_squad<G: Game + Draw + Send + 'static>(
        game: G,
        squad: fn(&mut G) -> Option<&mut dyn Squad>,
    ) -> Self {
        let pending = (0..game.players()).map(|_| Mutex::default()).collect();
        Self(Box::new(WithControls { game, pending, buffer: Vec::new(), squad }))
    }

    /// Its first match's squad, if it is a game in which a person can give orders. The arena is.
    pub fn squad(&mut self) -> Option<&mut dyn Squad> {
        self.0.squad()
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
            rivals() -> Vec<Standing>;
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
