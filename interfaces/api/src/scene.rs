//! The world from above, as shapes, for a log's viewer.

use serde::{Deserialize, Serialize};

/// A place or a direction, in the game's own units: x to the right and y down the page.
pub type Point = [f32; 2];

/// Red, green and blue, as `0xRRGGBB`.
pub type Colour = u32;

/// Shapes, drawn in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Scene {
    shapes: Vec<Shape>,
    /// What is added to a player's number.
    #[serde(skip)]
    first_player: usize,
}

/// They are tuples because a log holds some for every tick.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Shape {
    /// What follows is in a world of its own.
    World(usize),
    Box(Point, Point, Colour),
    Disc(Point, f32, Colour),
    Line(Point, Point, Colour),
    /// The first place, the number of columns, 32 places to a number from its lowest bit, and the radius.
    Dots(Point, usize, Vec<u32>, f32, Colour),
    Body(usize, Point, Point, f32, Colour),
    Sight(usize, Vec<Point>),
}

impl Scene {
    /// A filled rectangle, from its top left corner.
    pub fn rectangle(&mut self, corner: Point, size: Point, colour: Colour) {
        self.shapes.push(Shape::Box(corner, size, colour));
    }

    /// A filled circle.
    pub fn disc(&mut self, centre: Point, radius: f32, colour: Colour) {
        self.shapes.push(Shape::Disc(centre, radius, colour));
    }

    /// A thin line.
    pub fn line(&mut self, from: Point, to: Point, colour: Colour) {
        self.shapes.push(Shape::Line(from, to, colour));
    }

    /// Discs on a grid of unit spacing, row by row from the one at `first`, wherever `places` is true.
    pub fn dots(
        &mut self,
        first: Point,
        columns: usize,
        places: impl Iterator<Item = bool>,
        radius: f32,
        colour: Colour,
    ) {
        let mut bits = Vec::new();
        for (index, is_there) in places.enumerate() {
            bits.resize(index / 32 + 1, 0);
            bits[index / 32] |= u32::from(is_there) << (index % 32);
        }
        self.shapes.push(Shape::Dots(first, columns, bits, radius, colour));
    }

    /// A player, and the direction that it faces.
    pub fn body(&mut self, player: usize, centre: Point, facing: Point, radius: f32, colour: Colour) {
        self.shapes.push(Shape::Body(self.first_player + player, centre, facing, radius, colour));
    }

    /// The outline of a player's field of view.
    pub fn sight(&mut self, player: usize, outline: impl IntoIterator<Item = Point>) {
        self.shapes.push(Shape::Sight(self.first_player + player, outline.into_iter().collect()));
    }

    /// The world in which a player's body is. Several matches [side by side](crate::SideBySide) are as many worlds.
    pub fn world_of(&self, player: usize) -> Self {
        let starts = |shape: &Shape| matches!(*shape, Shape::World(first) if first <= player);
        let own = &self.shapes[self.shapes.iter().rposition(starts).map_or(0, |start| start + 1)..];
        let shapes = own.iter().take_while(|shape| !matches!(shape, Shape::World(_))).cloned().collect();
        Self { shapes, first_player: 0 }
    }

    /// How many players the first world has, if there are others.
    pub fn players_of_first_world(&self) -> Option<usize> {
        self.shapes.iter().find_map(|shape| if let Shape::World(first) = *shape { Some(first) } else { None })
    }

    pub(crate) fn start_world(&mut self, first_player: usize) {
        self.first_player = first_player;
        self.shapes.extend((first_player > 0).then_some(Shape::World(first_player)));
    }

    pub(crate) fn clear(&mut self) {
        self.shapes.clear();
    }
}
