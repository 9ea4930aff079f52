//! Paths to the values of a RON file, for the errors that are found after it has been parsed.
//!
//! A path is followed only when there is an error to show, so a parsed value carries no positions.

use tercel_engine::program::Position;

use crate::{
    diagnostic::Diagnostic,
    location::Location,
    node::{Member, Node},
    scanner::code_characters,
    source::Source,
};

/// A path from the top of a RON file to something in it. The default is the whole file.
///
/// It points at the name of the last field or entry that it leads through, or at the item or the character. If a step
/// leads nowhere, as to a field that was left out, it points at what the steps before have reached.
///
/// ```
/// use tercel_text::{Place, Source};
///
/// let source = Source::new("map.ron", r#"(rooms: [(name: "hall"), (name: "a\tb")])"#);
/// let name = Place::of("rooms").item(1).field("name");
/// assert_eq!(source.locate(&name).column, 27);
/// assert_eq!(source.locate(&name.character(2)).column, 37);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place(Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Step {
    Field(String),
    Item(usize),
    String(String),
    Character(usize),
}

impl Place {
    /// A field at the top of the file, or a path of fields with dots between them, such as `game.rules.teams`.
    pub fn of(fields: &str) -> Self {
        Self::default().fields(fields)
    }

    /// Goes on through fields that have dots between them.
    #[must_use]
    pub fn fields(&self, fields: &str) -> Self {
        fields.split('.').fold(self.clone(), |place, name| place.field(name))
    }

    /// Goes on to a struct's field, or to a map's first entry of this name.
    #[must_use]
    pub fn field(&self, name: &str) -> Self {
        self.then(Step::Field(name.into()))
    }

    /// Goes on to an item of a list or a tuple, or to an entry of a map, counted from 0.
    #[must_use]
    pub fn item(&self, index: usize) -> Self {
        self.then(Step::Item(index))
    }

    /// Goes on to the first key or value, at any depth, that is this string.
    #[must_use]
    pub fn string(&self, text: &str) -> Self {
        self.then(Step::String(text.into()))
    }

    /// Goes on to a character of a string, counted from 0 with each escape as the character that it stands for.
    #[must_use]
    pub fn character(&self, index: usize) -> Self {
        self.then(Step::Character(index))
    }

    fn then(&self, step: Step) -> Self {
        let mut place = self.clone();
        place.0.push(step);
        place
    }

    /// The offset of the place in a text that `ron` can read as it is.
    fn offset(&self, source: &Source) -> usize {
        let mut node = Node::root(source.text());
        let mut offset = 0;
        for step in &self.0 {
            let member = match step {
                Step::Field(name) => members(node).into_iter().find(|member| member.is_named(name)),
                Step::Item(index) => members(node).get(*index).copied(),
                Step::String(text) => first_string(node, text).map(|value| Member { key: None, value }),
                Step::Character(index) => return character(node, *index, source).unwrap_or(offset),
            };
            let Some(member) = member else { break };
            offset = member.key.unwrap_or(member.value).span_in(source.text()).start;
            node = without_some(member.value);
        }
        offset
    }
}

/// What does not parse has no members, so a path ends at it.
fn members(node: Node) -> Vec<Member> {
    node.members().unwrap_or_default()
}

/// `ron` lends a value's text only if that parses without extensions, which `Some(a: 1)` does not. Under any other name
/// it is an ordinary struct, so places are looked up in a copy that has this name, of the same length, for `Some`.
const RENAMED_SOME: &str = "sOME";

fn with_some_renamed(source: &Source) -> Source {
    let mut text = source.text().to_owned();
    for (offset, _) in code_characters(source.text()) {
        if text[offset..].starts_with("Some") {
            text.replace_range(offset..offset + RENAMED_SOME.len(), RENAMED_SOME);
        }
    }
    Source::new(source.name(), &text)
}

/// What is inside a `Some` of one value. Any other node stands for itself.
fn without_some(node: Node) -> Node {
    if node.text().starts_with(RENAMED_SOME)
        && let [Member { key: None, value }] = members(node)[..]
    {
        return value;
    }
    node
}

fn first_string<'a>(node: Node<'a>, text: &str) -> Option<Node<'a>> {
    match node.string() {
        Some(own) => (own == text).then_some(node),
        None => members(node)
            .into_iter()
            .flat_map(|member| member.key.into_iter().chain([member.value]))
            .find_map(|part| first_string(part, text)),
    }
}

fn character(node: Node, index: usize, source: &Source) -> Option<usize> {
    let bytes = node.string()?.chars().take(index).map(char::len_utf8).sum();
    Location::of(node).plus(bytes).offset_in(source)
}

impl Source {
    /// The line and column of a place in a RON file.
    pub fn locate(&self, place: &Place) -> Position {
        let plain = self.with_plain_spaces();
        let source = with_some_renamed(plain.as_ref().unwrap_or(self));
        source.position(place.offset(&source))
    }

    /// Gives a diagnostic the position and the excerpt of a place in a RON file.
    pub fn place(&self, diagnostic: Diagnostic, place: &Place) -> Diagnostic {
        diagnostic.at(self.locate(place)).quoting(self)
    }

    /// An error at a place in a RON file.
    pub fn error_at(&self, place: &Place, message: impl Into<String>) -> Diagnostic {
        self.place(Diagnostic::error(message), place)
    }
}
