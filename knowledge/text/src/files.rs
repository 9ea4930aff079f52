//! The files that have been read for one purpose, kept so that diagnostics can point into them.
//!
//! No RON file is dropped or moved while its [`Files`] lives, so every [`Location`] in it stays good for that long.

use std::rc::Rc;

use foldhash::HashMap;
use serde::de::DeserializeOwned;
use tercel_engine::program::Position;

use crate::{diagnostic::Diagnostic, location::Location, node::Node, parse::deserialize, source::Source};

/// Keeps the text of files, to turn a [`Location`] into a line and a column, and to give diagnostics their excerpts.
///
/// ```
/// use tercel_text::{Files, Source, Texts};
///
/// let mut files = Files::default();
/// let (Texts(tests), _) = files.parse(&Source::new("tests.ron", r#"["near", "hurt\tand hunrgy"]"#)).unwrap();
/// let misspelt = tests[1].at.plus(tests[1].find("hunrgy").unwrap());
/// assert_eq!(files.position(misspelt).to_string(), "tests.ron:1:21");
/// ```
#[derive(Debug, Default)]
pub struct Files {
    /// The files that locations point into, in the order in which they were parsed.
    parsed: Vec<Rc<Source>>,
    by_name: HashMap<String, Rc<Source>>,
}

impl Files {
    /// Keeps a file of any notation, for [`quote`](Self::quote). It takes the place of an earlier one of its name.
    pub fn keep(&mut self, source: Source) -> Rc<Source> {
        let source = Rc::new(source);
        self.by_name.insert(source.name().to_owned(), source.clone());
        source
    }

    /// Lets go of a file that was [kept](Self::keep).
    pub fn forget(&mut self, name: &str) {
        self.by_name.remove(name);
    }

    /// Reads a RON file as [`Source::parse_ron`] does, from a copy that is kept. It also returns where the file starts.
    pub fn parse<T: DeserializeOwned>(&mut self, source: &Source) -> Result<(T, Location), Diagnostic> {
        source.check_characters()?;
        let plain = self.keep(source.with_plain_spaces().unwrap_or_else(|| Source::new(source.name(), source.text())));
        self.parsed.push(plain.clone());
        let value = deserialize(&plain).map_err(|error| error.quoting(&plain))?;
        Ok((value, Location::of(Node::root(plain.text()))))
    }

    /// The file of this name, if it is kept.
    pub fn get(&self, name: &str) -> Option<&Source> {
        self.by_name.get(name).map(|source| &**source)
    }

    /// The names of the RON files that have been parsed, in order.
    pub fn parsed_names(&self) -> impl Iterator<Item = &str> {
        self.parsed.iter().map(|source| source.name())
    }

    /// How many RON files have been parsed.
    pub fn count(&self) -> usize {
        self.parsed.len()
    }

    /// The file and the offset of a location. One that is not known is taken for the start of the first file.
    fn find(&self, at: Location) -> Option<(&Source, usize)> {
        let found = self.parsed.iter().find_map(|source| Some((&**source, at.offset_in(source)?)));
        found.or_else(|| Some((self.parsed.first()?, 0)))
    }

    /// The line and column of a location. One that is not known is taken for the start of the first file.
    pub fn position(&self, at: Location) -> Position {
        self.find(at).map(|(source, offset)| source.position(offset)).unwrap_or_default()
    }

    /// Gives a diagnostic the position and the excerpt of a location.
    pub fn place(&self, diagnostic: Diagnostic, at: Location) -> Diagnostic {
        match self.find(at) {
            Some((source, offset)) => diagnostic.at(source.position(offset)).quoting(source),
            None => diagnostic,
        }
    }

    /// Gives a diagnostic its excerpt, if its position is in one of the files.
    pub fn quote(&self, diagnostic: Diagnostic) -> Diagnostic {
        match diagnostic.position.as_ref().and_then(|position| self.by_name.get(&*position.file)) {
            Some(source) => diagnostic.quoting(source),
            None => diagnostic,
        }
    }
}
