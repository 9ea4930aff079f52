//! Several matches of one game, played as one.

use std::borrow::Cow;

use rayon::prelude::*;
use tercel_engine::{Budget, Command, Random, Senses, Status, Symbol, Until, Vocabulary, World};

use crate::{
    draw::{Draw, Picture},
    game::{Events, Game, Probe, Standing},
    scene::Scene,
};

/// Fewer matches than this are not worth waking another thread for.
const SMALLEST_SHARE: usize = 32;

/// Independent matches whose players are numbered one after another. There is always at least one match.
pub struct SideBySide<G> {
    /// Each with the number of its first player, and its events.
    matches: Vec<(G, usize, Events)>,
    /// Each player's match.
    homes: Vec<u32>,
}

impl<G: Game> SideBySide<G> {
    /// Shares `players` evenly among as few matches of at most `seats` as hold them. `start` makes a match from its
    /// number of players and a seed; the first match gets `seed` itself.
    pub fn new<E>(
        players: usize,
        seats: usize,
        seed: u64,
        mut start: impl FnMut(usize, u64) -> Result<G, E>,
    ) -> Result<Self, E> {
        let count = players.div_ceil(seats.max(1)).max(1);
        let mut seeds = Random::new(seed.rotate_left(32) ^ 1);
        let (mut matches, mut homes) = (Vec::with_capacity(count), Vec::with_capacity(players));
        for index in 0..count {
            let game = start(
                players / count + usize::from(index < players % count),
                if index == 0 { seed } else { seeds.bits() },
            )?;
            let first = homes.len();
            homes.resize(first + game.players(), index as u32);
            matches.push((game, first, Events::default()));
        }
        Ok(Self { matches, homes })
    }

    /// The matches.
    pub fn matches(&self) -> impl ExactSizeIterator<Item = &G> {
        self.matches.iter().map(|(game, ..)| game)
    }

    /// The first match, to change between ticks. Its number of players must stay the same.
    pub fn first_mut(&mut self) -> &mut G {
        &mut self.matches[0].0
    }

    /// A player's match, and its number there.
    fn home(&self, player: usize) -> (&G, usize) {
        let (game, first, _) = &self.matches[self.homes[player] as usize];
        (game, player - first)
    }

    fn draw_each(&self, scene: &mut Scene, draw: impl Fn(&G, &mut Scene)) {
        for (game, first, _) in &self.matches {
            scene.start_world(*first);
            draw(game, scene);
        }
    }

    fn first(&self) -> &G {
        &self.matches[0].0
    }
}

#[deny(clippy::missing_trait_methods)]
impl<G: Game + Send> Game for SideBySide<G> {
    type Controls = G::Controls;

    fn vocabulary(&self) -> Vocabulary {
        self.first().vocabulary()
    }

    fn players(&self) -> usize {
        self.homes.len()
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        let (game, player) = self.home(player);
        game.sense(player, senses);
    }

    fn command(&self, player: usize, command: Command, controls: &mut G::Controls) -> Status {
        let (game, player) = self.home(player);
        game.command(player, command, controls)
    }

    fn advance(&mut self, controls: &[G::Controls], events: &mut Events) {
        let advance =
            |(game, first, own): &mut (G, usize, Events)| game.advance(&controls[*first..][..game.players()], own);
        if self.matches.len() < 2 * SMALLEST_SHARE {
            self.matches.iter_mut().for_each(advance);
        } else {
            self.matches.par_iter_mut().with_min_len(SMALLEST_SHARE).for_each(advance);
        }
        for (_, first, own) in &mut self.matches {
            events.absorb(own, *first);
        }
    }

    fn end_turn(&self, player: usize) {
        let (game, player) = self.home(player);
        game.end_turn(player);
    }

    /// With more than one match, the players are already in the best order, which is by match.
    fn area(&self, player: usize) -> Option<u32> {
        if self.matches.len() > 1 { None } else { self.first().area(player) }
    }

    fn world(&self, player: usize) -> Option<&World> {
        let (game, player) = self.home(player);
        game.world(player)
    }

    /// With more than one match, a team's name ends in its match's number.
    fn team(&self, player: usize) -> Cow<'_, str> {
        let (game, own) = self.home(player);
        let team = game.team(own);
        if self.matches.len() > 1 { format!("{team}-{}", self.homes[player] + 1).into() } else { team }
    }

    fn traits(&self, player: usize) -> Vec<(&str, Symbol<'_>)> {
        let (game, player) = self.home(player);
        game.traits(player)
    }

    fn until(&self) -> Until {
        self.first().until()
    }

    fn budget(&self) -> Budget {
        self.first().budget()
    }

    fn is_playing(&self, player: usize) -> bool {
        let (game, player) = self.home(player);
        game.is_playing(player)
    }

    fn fault(&self) -> Option<String> {
        self.matches().find_map(G::fault)
    }

    /// With more than one match, a name ends in its match's number.
    fn standing(&self, player: usize) -> Standing {
        let (game, own) = self.home(player);
        let mut standing = game.standing(own);
        if self.matches.len() > 1 {
            standing.name = format!("{}-{}", standing.name, self.homes[player] + 1);
        }
        standing
    }

    fn score(&self, player: usize) -> f64 {
        let (game, player) = self.home(player);
        game.score(player)
    }

    fn rivals(&self) -> Vec<Standing> {
        let numbered = |(index, game): (usize, &G)| {
            let suffix = if self.matches.len() > 1 { format!("-{}", index + 1) } else { String::new() };
            game.rivals().into_iter().map(move |rival| Standing { name: format!("{}{suffix}", rival.name), ..rival })
        };
        self.matches().enumerate().flat_map(numbered).collect()
    }

    /// The measures of the first match only.
    fn measures(&self) -> Vec<(&'static str, f64)> {
        self.first().measures()
    }

    /// The probes of the first match only.
    fn probes(&self, probes: &mut Vec<Probe>) {
        self.first().probes(probes);
    }

    fn digest(&self) -> u64 {
        self.matches().fold(0, |digest, game| digest.rotate_left(1) ^ game.digest())
    }

    fn map(&self, scene: &mut Scene) {
        self.draw_each(scene, G::map);
    }

    fn scene(&self, scene: &mut Scene) {
        self.draw_each(scene, G::scene);
    }
}

impl<G: Game + Draw> Draw for SideBySide<G> {
    /// Draws the first match only.
    fn draw(&self) -> Picture {
        self.first().draw()
    }
}
