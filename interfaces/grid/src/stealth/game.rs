//! The stealth level as a [`Game`], and its pictures.

use std::borrow::Cow;

use tercel_api::{
    Colour, Command, Draw, Events, Game, Picture, Scene, Senses, Standing, Status, Symbol, Vocabulary, World,
};

use super::{
    SIGHT, Stealth, StealthControls,
    level::{BELL, DOOR, TREASURE},
    links,
};
use crate::{board::COLOURS, compass::Cell};

const DOOR_COLOUR: Colour = 0x8A5A2B;
const THIEF_COLOUR: Colour = 0xE8ECF2;

impl Game for Stealth {
    type Controls = StealthControls;

    fn vocabulary(&self) -> Vocabulary {
        links::vocabulary()
    }

    fn players(&self) -> usize {
        self.guards.len()
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        self.write_senses(player, senses);
    }

    fn command(&self, player: usize, command: Command, controls: &mut StealthControls) -> Status {
        self.obey(player, command, controls)
    }

    fn advance(&mut self, controls: &[StealthControls], events: &mut Events) {
        self.play_tick(controls, events);
    }

    fn world(&self, _player: usize) -> Option<&World> {
        Some(&self.world)
    }

    fn team(&self, _player: usize) -> Cow<'_, str> {
        "guards".into()
    }

    fn traits(&self, player: usize) -> Vec<(&str, Symbol<'_>)> {
        vec![("calm", self.guards[player].calm.into())]
    }

    fn standing(&self, player: usize) -> Standing {
        let guard = &self.guards[player];
        Standing::new(COLOURS[player].0, guard.blows as f64).with([("blows", guard.blows), ("catches", guard.catches)])
    }

    fn measures(&self) -> Vec<(&'static str, f64)> {
        vec![("stolen", self.thief.stolen as f64)]
    }

    fn map(&self, scene: &mut Scene) {
        self.level.map.paint(scene);
        for (thing, radius, colour, label) in [(BELL, 0.3, 0xD9822B, "bell"), (TREASURE, 0.2, 0xF5CE45, "treasure")] {
            self.level.cells(thing).for_each(|cell| scene.disc(cell.centre(), radius, colour));
            scene.legend(colour, label);
        }
        scene.legend(DOOR_COLOUR, "locked door");
        scene.legend(THIEF_COLOUR, "thief");
    }

    fn scene(&self, scene: &mut Scene) {
        for door in self.level.cells(DOOR).filter(|&door| self.level.is_locked(door)) {
            scene.rectangle(door.centre().map(|it| it - 0.4), [0.8; 2], DOOR_COLOUR);
        }
        self.thief.cell.into_iter().for_each(|thief| scene.disc(thief.centre(), 0.35, THIEF_COLOUR));
        for (player, guard) in self.guards.iter().enumerate() {
            // Half a circle, as pairs of the parts of its radius that lie ahead and to the right.
            let arc = [(0.0, -1.0), (0.5, -0.87), (0.87, -0.5), (1.0, 0.0), (0.87, 0.5), (0.5, 0.87), (0.0, 1.0)];
            let point = |(ahead, right)| guard.cell.offset(guard.facing, ahead * SIGHT as f32, right * SIGHT as f32);
            scene.sight(player, &arc.map(point));
            scene.body(player, guard.cell.centre(), guard.facing.vector(), 0.42, COLOURS[player].2);
        }
    }
}

impl Draw for Stealth {
    fn draw(&self) -> Picture {
        self.level.map.draw(|cell: Cell| match self.guards.iter().position(|guard| guard.cell == cell) {
            Some(player) => (["▲ ", "▶ ", "▼ ", "◀ "][self.guards[player].facing as usize], COLOURS[player].1),
            None if self.thief.cell == Some(cell) => ("T ", 255),
            None if self.level.is_locked(cell) => ("▒▒", 130),
            None if self.level.map.at(cell) == BELL => ("! ", 208),
            None if self.level.map.at(cell) == TREASURE => ("$ ", 226),
            None => ("  ", 0),
        })
    }
}
