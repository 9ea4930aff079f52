//! Tanks as a [`Game`], and how it is drawn.

use tercel_api::{Colour, Command, Draw, Events, Game, Picture, Scene, Senses, Standing, Status, Until, Vocabulary};

use super::{ENERGY_CHARGER, HEALTH_CHARGER, Missile, Stats, Tanks, TanksControls, links};
use crate::board::COLOURS;

const PACK_COLOUR: Colour = 0xC9A878;
const SHIELD_COLOUR: Colour = 0xD8ECFF;

impl Game for Tanks {
    type Controls = TanksControls;

    fn vocabulary(&self) -> Vocabulary {
        links::vocabulary()
    }

    fn players(&self) -> usize {
        self.tanks.len()
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        links::sense(self, player, senses);
    }

    fn command(&self, _player: usize, command: Command, controls: &mut TanksControls) -> Status {
        match links::controls_after(command, *controls) {
            Some(changed) => {
                *controls = changed;
                Status::Complete
            }
            None => Status::Error,
        }
    }

    fn advance(&mut self, controls: &[TanksControls], events: &mut Events) {
        if !self.is_won {
            self.play_tick(controls, events);
        }
    }

    fn until(&self) -> Until {
        Until::Output
    }

    fn is_playing(&self, _player: usize) -> bool {
        !self.is_won
    }

    fn standing(&self, player: usize) -> Standing {
        let Stats { score, shots, hits, kills, deaths } = self.tanks[player].stats;
        Standing::new(COLOURS[player].0, score as f64).with([
            ("kills", kills),
            ("deaths", deaths),
            ("hits", hits),
            ("shots", shots),
        ])
    }

    fn score(&self, player: usize) -> f64 {
        self.tanks[player].stats.score as f64
    }

    fn map(&self, scene: &mut Scene) {
        self.map.paint(scene);
        scene.legend(PACK_COLOUR, "missile pack");
        scene.legend(SHIELD_COLOUR, "shields");
        let chargers = [(HEALTH_CHARGER, 0x7A3050, "health charger"), (ENERGY_CHARGER, 0x1F6673, "energy charger")];
        for (charger, colour, label) in chargers {
            scene.legend(colour, label);
            let cells = self.map.all().filter(|&cell| self.map.at(cell) == charger);
            for cell in cells {
                scene.rectangle(cell.centre().map(|it| it - 0.4), [0.8; 2], colour);
            }
        }
    }

    fn scene(&self, scene: &mut Scene) {
        for pack in &self.packs {
            scene.disc(pack.centre(), 0.18, PACK_COLOUR);
        }
        for (player, tank) in self.tanks.iter().enumerate() {
            if tank.radar {
                let far = self.radar_distance(tank) as f32 - 0.5;
                let corners = [(-0.5, -1.5), (far, -1.5), (far, 1.5), (-0.5, 1.5)];
                scene.sight(player, &corners.map(|(ahead, right)| tank.cell.offset(tank.facing, ahead, right)));
            }
            if tank.shields {
                scene.disc(tank.cell.centre(), 0.52, SHIELD_COLOUR);
            }
            scene.body(player, tank.cell.centre(), tank.facing.vector(), 0.4, COLOURS[player].2);
        }
        for Missile { cell, direction, owner, .. } in &self.missiles {
            scene.line(cell.offset(*direction, -0.3, 0.0), cell.offset(*direction, 0.3, 0.0), COLOURS[*owner].2);
        }
    }
}

impl Draw for Tanks {
    fn draw(&self) -> Picture {
        self.map.draw(|cell| {
            let missile = self.missiles.iter().find(|missile| missile.cell == cell);
            match (self.occupant(cell).map(|player| (player, &self.tanks[player])), missile, self.map.at(cell)) {
                (Some((player, tank)), ..) if tank.shields => {
                    (["^)", ">)", "v)", "(<"][tank.facing as usize], COLOURS[player].1)
                }
                (Some((player, tank)), ..) => (["/\\", "=>", "\\/", "<="][tank.facing as usize], COLOURS[player].1),
                (_, Some(missile), _) => (["| ", "--"][missile.direction as usize % 2], COLOURS[missile.owner].1),
                (.., HEALTH_CHARGER) => ("H ", 204),
                (.., ENERGY_CHARGER) => ("E ", 45),
                _ if self.packs.contains(&cell) => ("m ", 180),
                _ => ("  ", 0),
            }
        })
    }
}
