//! A scene for the log's viewer, as a game in another language sends it.

use serde::Deserialize;
use tercel_engine::ValueError;

use crate::{
    roster::Roster,
    scene::{Colour, Point, Scene},
};

/// A list of shapes as `tercel export` prints them, such as `{"disc": [[3, 4], 0.5, 16711680]}`, but with names in place
/// of players' numbers.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Drawing(Vec<Shape>);

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Shape {
    Box(Point, Point, Colour),
    Disc(Point, f32, Colour),
    Line(Point, Point, Colour),
    Body(String, Point, Point, f32, Colour),
    Sight(String, Vec<Point>),
    Legend(Colour, String),
}

impl Drawing {
    /// The scene, if all whom it names are on the roster.
    pub fn scene<State>(&self, roster: &Roster<State>) -> Result<Scene, ValueError> {
        let mut scene = Scene::default();
        for (place, shape) in self.0.iter().enumerate() {
            let stranger = |name| ValueError::new(format!("is of `{name}`, who is not an agent"));
            let player = |name| roster.find(name).ok_or_else(|| stranger(name).at_index(place));
            match *shape {
                Shape::Box(corner, size, colour) => scene.rectangle(corner, size, colour),
                Shape::Disc(centre, radius, colour) => scene.disc(centre, radius, colour),
                Shape::Line(from, to, colour) => scene.line(from, to, colour),
                Shape::Body(ref name, at, facing, radius, colour) => {
                    scene.body(player(name)?, at, facing, radius, colour);
                }
                Shape::Sight(ref name, ref outline) => scene.sight(player(name)?, outline),
                Shape::Legend(colour, ref label) => scene.legend(colour, label),
            }
        }
        Ok(scene)
    }
}
