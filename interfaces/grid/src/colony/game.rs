//! The colony as a [`Game`], and its pictures.

use std::borrow::Cow;

use tercel_api::{
    Colour, Command, Draw, Events, Game, Glyph, PLAYER_COLOURS, Picture, Scene, Senses, Standing, Status, Symbol,
    Vocabulary, World,
};

use super::{Colony, ColonyControls};

/// A terminal shows no more of the land than this many cells each way.
const MOST_DRAWN: i32 = 48;

const JOB_COLOUR: Colour = 0x9AA3B0;

impl Game for Colony {
    type Controls = ColonyControls;

    fn vocabulary(&self) -> Vocabulary {
        self.declare()
    }

    fn players(&self) -> usize {
        self.villagers.len()
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        self.write_senses(player, senses);
    }

    fn command(&self, player: usize, command: Command, controls: &mut ColonyControls) -> Status {
        self.obey(player, command, controls).unwrap_or(Status::Error)
    }

    fn advance(&mut self, controls: &[ColonyControls], events: &mut Events) {
        self.play_tick(controls, events);
    }

    fn world(&self, _player: usize) -> Option<&World> {
        Some(&self.world)
    }

    fn team(&self, _player: usize) -> Cow<'_, str> {
        "colony".into()
    }

    fn traits(&self, player: usize) -> Vec<(&str, Symbol<'_>)> {
        vec![("kindness", self.villagers[player].kindness.into())]
    }

    fn standing(&self, player: usize) -> Standing {
        let it = &self.villagers[player];
        let stats = [("built", it.built), ("helped", it.helped), ("meals", it.meals)];
        Standing::new(format!("villager-{}", player + 1), self.score(player)).with(stats)
    }

    fn score(&self, player: usize) -> f64 {
        self.villagers[player].pay as f64
    }

    fn measures(&self) -> Vec<(&'static str, f64)> {
        vec![("double claims", self.double_claims as f64)]
    }

    fn map(&self, scene: &mut Scene) {
        scene.rectangle([0.5; 2], [self.land.side as f32; 2], 0x1B2A1E);
        let colour = |site: usize| PLAYER_COLOURS[site % self.table.site_kinds.len() % PLAYER_COLOURS.len()].2;
        for (index, site) in self.land.sites.iter().enumerate() {
            scene.rectangle([site.x as f32 - 0.5, site.y as f32 - 0.5], [1.0; 2], colour(index));
        }
        self.table.site_kinds.iter().enumerate().for_each(|(index, kind)| scene.legend(colour(index), kind));
        scene.legend(JOB_COLOUR, "job");
    }

    fn scene(&self, scene: &mut Scene) {
        self.land.jobs.values().for_each(|job| scene.disc([job.x as f32, job.y as f32], 0.2, JOB_COLOUR));
        for (player, villager) in self.villagers.iter().enumerate() {
            scene.body(
                player,
                villager.cell.centre(),
                [0.0, 1.0],
                0.42,
                PLAYER_COLOURS[player % PLAYER_COLOURS.len()].2,
            );
        }
    }
}

impl Draw for Colony {
    fn draw(&self) -> Picture {
        let side = self.land.side.min(MOST_DRAWN) as usize;
        let mut picture = vec![vec![Glyph { text: ". ", colour: 236 }; side]; side];
        let colour = |index: usize| PLAYER_COLOURS[index % PLAYER_COLOURS.len()].1;
        let jobs = self.land.jobs.values().map(|job| (job.x, job.y, "+ ", 244));
        let sites = self.land.sites.iter().enumerate();
        let sites = sites.map(|(index, site)| (site.x, site.y, "▒▒", colour(index % self.table.site_kinds.len())));
        let villagers =
            self.villagers.iter().enumerate().map(|(player, it)| (it.cell.x, it.cell.y, "@ ", colour(player)));
        for (x, y, text, colour) in jobs.chain(sites).chain(villagers) {
            if let Some(glyph) = picture.get_mut(y as usize - 1).and_then(|row| row.get_mut(x as usize - 1)) {
                *glyph = Glyph { text, colour };
            }
        }
        picture
    }
}
