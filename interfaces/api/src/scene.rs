//! The world from above, as shapes, for a log's viewer.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A place or a direction, in the game's own units: x to the right and y down the page.
pub type Point = [f32; 2];

/// Red, green and blue, as `0xRRGGBB`.
pub type Colour = u32;

/// Names for players, each with its colour in a terminal and in the viewer.
pub const PLAYER_COLOURS: [(&str, u8, Colour); 8] = [
    ("red", 196, 0xF2555A),
    ("blue", 33, 0x4C9AFF),
    ("yellow", 226, 0xF5CE45),
    ("green", 46, 0x46C778),
    ("purple", 129, 0xB57BF2),
    ("orange", 208, 0xF79440),
    ("white", 255, 0xE8ECF2),
    ("pink", 212, 0xF78FC6),
];

type Word = [u8; 4];

/// Shapes, drawn in order. A log holds one for every tick, so it is kept, and serialised, as plain bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scene {
    /// For each shape, its kind with its number of words above that, and then those words.
    words: Vec<Word>,
    /// What is added to a player's number.
    first_player: usize,
}

mod kind {
    /// What follows is in a world of its own.
    pub(super) const WORLD: u8 = 0;
    pub(super) const BOX: u8 = 1;
    pub(super) const DISC: u8 = 2;
    pub(super) const LINE: u8 = 3;
    pub(super) const DOTS: u8 = 4;
    pub(super) const BODY: u8 = 5;
    pub(super) const SIGHT: u8 = 6;
    pub(super) const LEGEND: u8 = 7;
}

/// One part of a [`Scene`]. Each has the arguments of the method that draws it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Shape {
    /// What follows is another match, whose first player this is.
    World(u32),
    /// [`Scene::rectangle`]
    Box(Point, Point, Colour),
    /// [`Scene::disc`]
    Disc(Point, f32, Colour),
    /// [`Scene::line`]
    Line(Point, Point, Colour),
    /// [`Scene::dots`], with the number of columns, and a bit for each cell.
    Dots(Point, u32, Vec<u32>, f32, Colour),
    /// [`Scene::body`]
    Body(u32, Point, Point, f32, Colour),
    /// [`Scene::sight`]
    Sight(u32, Vec<Point>),
    /// [`Scene::legend`]
    Legend(Colour, String),
}

impl Shape {
    /// `None` for a kind that a later release has added.
    fn read(kind: u8, words: &[Word]) -> Option<Self> {
        let whole = |place: usize| words.get(place).copied().map(u32::from_le_bytes);
        let real = |place: usize| whole(place).map(f32::from_bits);
        let point = |place: usize| Some([real(place)?, real(place + 1)?]);
        Some(match kind {
            kind::WORLD => Self::World(whole(0)?),
            kind::BOX => Self::Box(point(0)?, point(2)?, whole(4)?),
            kind::DISC => Self::Disc(point(0)?, real(2)?, whole(3)?),
            kind::LINE => Self::Line(point(0)?, point(2)?, whole(4)?),
            kind::DOTS => Self::Dots(point(0)?, whole(4)?, (5..).map_while(whole).collect(), real(2)?, whole(3)?),
            kind::BODY => Self::Body(whole(6)?, point(0)?, point(2)?, real(4)?, whole(5)?),
            kind::SIGHT => {
                Self::Sight(whole(words.len().checked_sub(1)?)?, (0..).step_by(2).map_while(point).collect())
            }
            kind::LEGEND => {
                let label = String::from_utf8_lossy(words.get(1..)?.as_flattened());
                Self::Legend(whole(0)?, label.trim_end_matches('\0').into())
            }
            _ => return None,
        })
    }
}

impl Scene {
    #[inline]
    fn push(&mut self, kind: u8, reals: impl IntoIterator<Item = f32>, wholes: impl IntoIterator<Item = u32>) {
        let start = self.words.len();
        self.words.push(Word::default());
        self.words.extend(reals.into_iter().map(f32::to_le_bytes));
        self.words.extend(wholes.into_iter().map(u32::to_le_bytes));
        // A shape that its count cannot hold, at 64 MiB, is cut short.
        self.words.truncate(start + (1 << 24));
        self.words[start] = (((self.words.len() - start - 1) as u32) << 8 | u32::from(kind)).to_le_bytes();
    }

    /// A filled rectangle, from its top left corner.
    pub fn rectangle(&mut self, [x, y]: Point, [width, height]: Point, colour: Colour) {
        self.push(kind::BOX, [x, y, width, height], [colour]);
    }

    /// A filled circle.
    pub fn disc(&mut self, [x, y]: Point, radius: f32, colour: Colour) {
        self.push(kind::DISC, [x, y, radius], [colour]);
    }

    /// A thin line.
    pub fn line(&mut self, from: Point, to: Point, colour: Colour) {
        self.push(kind::LINE, [from[0], from[1], to[0], to[1]], [colour]);
    }

    /// Discs on a grid of unit spacing, row by row from the one at this point, on each cell for which `has_dot` is true.
    pub fn dots<T>(
        &mut self,
        [x, y]: Point,
        (cells, columns): (&[T], usize),
        has_dot: impl Fn(&T) -> bool,
        radius: f32,
        colour: Colour,
    ) {
        let bits = |cells: &[T]| cells.iter().rev().fold(0, |bits, cell| bits << 1 | u32::from(has_dot(cell)));
        self.push(kind::DOTS, [x, y, radius], [colour, columns as u32].into_iter().chain(cells.chunks(32).map(bits)));
    }

    /// A player, and the direction that it faces.
    pub fn body(&mut self, player: usize, [x, y]: Point, facing: Point, radius: f32, colour: Colour) {
        self.push(kind::BODY, [x, y, facing[0], facing[1], radius], [colour, (self.first_player + player) as u32]);
    }

    /// The outline of a player's field of view.
    pub fn sight(&mut self, player: usize, outline: &[Point]) {
        self.push(kind::SIGHT, outline.as_flattened().iter().copied(), [(self.first_player + player) as u32]);
    }

    /// Says what the shapes of a colour stand for. It belongs in the map, and the viewer lists it once it has drawn one.
    pub fn legend(&mut self, colour: Colour, label: &str) {
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        self.push(kind::LEGEND, [], [colour].into_iter().chain(label.as_bytes().chunks(4).map(word)));
    }

    fn read(&self) -> impl Iterator<Item = Shape> {
        let mut words = &self.words[..];
        let next = move || {
            let head = u32::from_le_bytes(*words.split_off_first()?);
            Some(Shape::read(head as u8, words.split_off(..(head >> 8) as usize)?))
        };
        std::iter::from_fn(next).flatten()
    }

    /// Its shapes, in a form that reads well as JSON.
    pub fn shapes(&self) -> impl Serialize + use<> {
        self.read().collect::<Vec<_>>()
    }

    /// The shapes of the world that a player is in, in the form of [`shapes`](Self::shapes). When several matches are
    /// played [side by side](crate::SideBySide), each is a world of its own.
    pub fn shapes_around(&self, player: usize) -> Vec<Shape> {
        let mut shapes = Vec::new();
        for shape in self.read() {
            match shape {
                Shape::World(first) if first as usize > player => break,
                Shape::World(_) => shapes.clear(),
                shape => shapes.push(shape),
            }
        }
        shapes
    }

    /// The first player of the world that a player is in.
    pub fn world_of(&self, player: usize) -> usize {
        let firsts = self.read().filter_map(|shape| if let Shape::World(first) = shape { Some(first) } else { None });
        firsts.map(|first| first as usize).take_while(|&first| first <= player).last().unwrap_or(0)
    }

    /// How many players the first world has, or `None` if the scene has only one world.
    pub fn players_of_first_world(&self) -> Option<usize> {
        self.read().find_map(|shape| if let Shape::World(first) = shape { Some(first as usize) } else { None })
    }

    pub(crate) fn start_world(&mut self, first_player: usize) {
        self.first_player = first_player;
        if first_player > 0 {
            self.push(kind::WORLD, [], [first_player as u32]);
        }
    }

    pub(crate) fn clear(&mut self) {
        self.words.clear();
    }
}

impl Serialize for Scene {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.words.as_flattened())
    }
}

impl<'de> Deserialize<'de> for Scene {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Bytes)
    }
}

struct Bytes;

impl de::Visitor<'_> for Bytes {
    type Value = Scene;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a scene's bytes")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Scene, E> {
        Ok(Scene { words: bytes.as_chunks().0.into(), first_player: 0 })
    }
}
