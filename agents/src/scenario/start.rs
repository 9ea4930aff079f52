//! Starting a scenario's game.

use tercel_api::{Game, Session, SideBySide};
use tercel_engine::{KnowledgeBase, Vocabulary};
use tercel_grid::{Eaters, Tanks};
use tercel_knowledge::{Diagnostic, LoadError};
use tercel_reflex::habitats::{Boids, Cockroaches, Hexapods, Terrarium, Vehicles};

use super::{AnyGame, Scenario, Setup, doom};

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
            _ => self.game(0, 0).map(|game| game.vocabulary()).unwrap_or_default(),
        }
    }

    /// Starts a session with one player for each knowledge base.
    pub fn start(&self, knowledge: &[KnowledgeBase], seed: u64) -> Result<Session<AnyGame>, LoadError> {
        let game = self.game(knowledge.len(), seed)?;
        let budget = self.budget.unwrap_or_else(|| game.budget());
        Ok(Session::budgeted(game, knowledge, seed, budget).map_err(|error| Diagnostic::error(error.to_string()))?)
    }

    /// Checks that a grid game can seat a whole match on its map.
    pub(super) fn try_map(&self) -> Result<(), Diagnostic> {
        self.game(self.seats, 0).map(drop)
    }

    fn game(&self, players: usize, seed: u64) -> Result<AnyGame, Diagnostic> {
        match &self.game {
            Setup::Eaters { map } => {
                SideBySide::new(players, self.seats, seed, |players, seed| Eaters::new(map, players, seed))
                    .map(AnyGame::new)
            }
            Setup::Tanks { map, winning_score } => {
                let score = winning_score.unwrap_or(Tanks::WINNING_SCORE);
                let start = |players, seed| Tanks::new(map, players, seed).map(|game| game.with_winning_score(score));
                SideBySide::new(players, self.seats, seed, start).map(AnyGame::new)
            }
            Setup::Arena(arena) => return Ok(AnyGame::new(arena.matches(players, self.seats, seed)?)),
            Setup::Doom(setup) => return Ok(AnyGame::new(doom::matches(setup, players, seed)?)),
            Setup::Vehicles(it) => Ok(AnyGame::new(it.terrarium(Vehicles::new(it.creatures, seed))?)),
            Setup::Boids(it) => Ok(AnyGame::new(it.terrarium(Boids::new(it.creatures, seed))?)),
            Setup::Hexapod(it) => Ok(AnyGame::new(it.terrarium(Hexapods::new(it.creatures, seed, it.roughness))?)),
            Setup::Cockroach(it) => Ok(AnyGame::new(it.terrarium(Cockroaches::new(it.creatures, seed))?)),
        }
        .map_err(|error| Diagnostic::error(error.to_string()))
    }
}
