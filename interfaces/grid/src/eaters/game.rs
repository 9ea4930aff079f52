//! Eaters as a [`Game`], and how it is drawn.

use tercel_api::{Colour, Command, Draw, Events, Game, Picture, Scene, Senses, Standing, Status, Until, Vocabulary};

use super::{BONUS, Eater, Eaters, EatersControls, NORMAL, links};
use crate::board::COLOURS;

const FOOD_COLOUR: Colour = 0x7FB2E5;
const BONUS_COLOUR: Colour = 0xE8897A;

impl Game for Eaters {
    type Controls = EatersControls;

    fn vocabulary(&self) -> Vocabulary {
        links::vocabulary()
    }

    fn players(&self) -> usize {
        self.eaters.len()
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        links::sense(self, player, senses);
    }

    fn command(&self, _player: usize, command: Command, controls: &mut EatersControls) -> Status {
        match links::controls_after(command, *controls) {
            Some(changed) => {
                *controls = changed;
                Status::Complete
            }
            None => Status::Error,
        }
    }

    fn advance(&mut self, controls: &[EatersControls], events: &mut Events) {
        self.play_tick(controls, events);
    }

    fn until(&self) -> Until {
        Until::Output
    }

    fn is_playing(&self, _player: usize) -> bool {
        self.food > 0
    }

    fn standing(&self, player: usize) -> Standing {
        let eater = &self.eaters[player];
        Standing::new(COLOURS[player].0, eater.score as f64).with([
            ("eaten", eater.eaten),
            ("jumps", eater.jumps),
            ("collisions", eater.collisions),
        ])
    }

    fn score(&self, player: usize) -> f64 {
        self.eaters[player].score as f64
    }

    fn map(&self, scene: &mut Scene) {
        self.map.paint(scene);
        scene.legend(FOOD_COLOUR, "food");
        scene.legend(BONUS_COLOUR, "bonus food");
    }

    fn scene(&self, scene: &mut Scene) {
        for (food, radius, colour) in [(NORMAL, 0.1, FOOD_COLOUR), (BONUS, 0.18, BONUS_COLOUR)] {
            scene.dots([1.0; 2], (&self.contents, self.map.width()), |&it| it == food, radius, colour);
        }
        let far = links::REACH as f32 + 0.5;
        for (player, Eater { cell, facing, .. }) in self.eaters.iter().enumerate() {
            let corners = [(-far, -far), (far, -far), (far, far), (-far, far)];
            scene.sight(player, &corners.map(|(ahead, right)| cell.offset(*facing, ahead, right)));
            scene.body(player, cell.centre(), facing.vector(), 0.4, COLOURS[player].2);
        }
    }
}

impl Draw for Eaters {
    fn draw(&self) -> Picture {
        self.map.draw(|cell| match (self.occupant(cell), self.content(cell)) {
            (Some(player), _) => (["\\/", "@<", "/\\", ">@"][self.eaters[player].facing as usize], COLOURS[player].1),
            (_, NORMAL) => ("· ", 75),
            (_, BONUS) => ("* ", 203),
            _ => ("  ", 0),
        })
    }
}
