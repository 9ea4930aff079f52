//! Starting a scenario's game, whose type is known only once the scenario has been read.

use tercel_api::{Game, Session, SideBySide};
use tercel_engine::{Budget, KnowledgeBase, Vocabulary};
use tercel_grid::{Eaters, Tanks};
use tercel_knowledge::{Diagnostic, LoadError};
use tercel_reflex::habitats::{Boids, Cockroaches, Hexapods, Terrarium, Vehicles};

use super::{Scenario, Setup, doom};

/// Something to do with a session, whichever game it is of.
pub trait WithSession {
    /// What comes of it.
    type Output;

    /// Does it.
    fn run<G: Game>(self, session: Session<G>) -> Self::Output;
}

impl Scenario {
    /// Its game's sensors and commands.
    pub fn vocabulary(&self) -> Vocabulary {
        match &self.game {
            Setup::Arena(arena) => arena.vocabulary(),
            Setup::Doom(_) => tercel_doom::Doom::vocabulary(),
            Setup::Vehicles(_) => Terrarium::<Vehicles>::keepers_vocabulary(),
            Setup::Boids(_) => Terrarium::<Boids>::keepers_vocabulary(),
            Setup::Hexapod(_) => Terrarium::<Hexapods>::keepers_vocabulary(),
            Setup::Cockroach(_) => Terrarium::<Cockroaches>::keepers_vocabulary(),
            _ => self.with_game(0, 0, Describe).unwrap_or_default(),
        }
    }

    /// Starts a session with one player for each knowledge base, and hands it to `then`.
    pub fn start<W: WithSession>(
        &self,
        knowledge: &[KnowledgeBase],
        seed: u64,
        then: W,
    ) -> Result<W::Output, LoadError> {
        let seated = Seat { knowledge, seed, budget: self.budget, then };
        Ok(self.with_game(knowledge.len(), seed, seated)?.map_err(Diagnostic::error)?)
    }

    /// Checks that a grid game can seat a whole match on its map.
    pub(super) fn try_map(&self) -> Result<(), Diagnostic> {
        self.with_game(self.seats, 0, Describe).map(drop)
    }

    fn with_game<W: WithGame>(&self, players: usize, seed: u64, then: W) -> Result<W::Output, Diagnostic> {
        match &self.game {
            Setup::Eaters { map } => {
                SideBySide::new(players, self.seats, seed, |players, seed| Eaters::new(map, players, seed))
                    .map(|game| then.run(game))
            }
            Setup::Tanks { map, winning_score } => {
                let score = winning_score.unwrap_or(Tanks::WINNING_SCORE);
                let start = |players, seed| Tanks::new(map, players, seed).map(|game| game.with_winning_score(score));
                SideBySide::new(players, self.seats, seed, start).map(|game| then.run(game))
            }
            Setup::Arena(arena) => return Ok(then.run(arena.matches(players, self.seats, seed)?)),
            Setup::Doom(setup) => return Ok(then.run(doom::matches(setup, players, seed)?)),
            Setup::Vehicles(it) => Ok(then.run(it.terrarium(Vehicles::new(it.creatures, seed))?)),
            Setup::Boids(it) => Ok(then.run(it.terrarium(Boids::new(it.creatures, seed))?)),
            Setup::Hexapod(it) => Ok(then.run(it.terrarium(Hexapods::new(it.creatures, seed, it.roughness))?)),
            Setup::Cockroach(it) => Ok(then.run(it.terrarium(Cockroaches::new(it.creatures, seed))?)),
        }
        .map_err(|error| Diagnostic::error(error.to_string()))
    }
}

trait WithGame {
    type Output;

    fn run<G: Game>(self, game: G) -> Self::Output;
}

struct Describe;

impl WithGame for Describe {
    type Output = Vocabulary;

    fn run<G: Game>(self, game: G) -> Vocabulary {
        game.vocabulary()
    }
}

struct Seat<'a, W> {
    knowledge: &'a [KnowledgeBase],
    seed: u64,
    budget: Option<Budget>,
    then: W,
}

impl<W: WithSession> WithGame for Seat<'_, W> {
    type Output = Result<W::Output, String>;

    fn run<G: Game>(self, game: G) -> Self::Output {
        let budget = self.budget.unwrap_or_else(|| game.budget());
        let session =
            Session::with_budget(game, self.knowledge, self.seed, budget).map_err(|error| error.to_string())?;
        Ok(self.then.run(session))
    }
}
