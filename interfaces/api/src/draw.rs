//! Drawing a game in a terminal. Playing a game needs none of this.

/// A game, or a game's world, that can be shown in a terminal, as `tercel play --watch` does.
///
/// ```
/// use tercel_api::{Draw, Glyph, Picture};
///
/// struct Corridor {
///     length: usize,
///     walker: usize,
/// }
///
/// impl Draw for Corridor {
///     fn draw(&self) -> Picture {
///         let mut row = vec![Glyph { text: ". ", colour: 242 }; self.length];
///         row[self.walker] = Glyph { text: "@ ", colour: 46 };
///         vec![row]
///     }
/// }
///
/// let picture = Corridor { length: 3, walker: 1 }.draw();
/// assert_eq!(picture[0].iter().map(|glyph| glyph.text).collect::<String>(), ". @ . ");
/// ```
pub trait Draw {
    /// The world as it is now.
    fn draw(&self) -> Picture;
}

/// Rows of glyphs, from the top.
pub type Picture = Vec<Vec<Glyph>>;

/// A few characters in one colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Glyph {
    /// The characters. Two make a roughly square cell.
    pub text: &'static str,
    /// One of a terminal's 256 colours.
    pub colour: u8,
}
