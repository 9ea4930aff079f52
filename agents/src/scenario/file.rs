//! A scenario's file: where the paths in it lead, and where in it an error belongs.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use tercel_grid::MapError;
use tercel_text::{Diagnostic, FileKind, LoadError, Place, Source};

/// A field of a scenario whose value is not allowed.
#[derive(Debug)]
pub(super) struct FieldError {
    /// With a dot after each struct that it is in, as in `rules.teams`. A game names its fields from its own settings.
    pub(super) field: String,
    pub(super) message: String,
    /// If the field is a list of strings, which string and which character of it, counted from 0.
    character: Option<(usize, usize)>,
}

impl FieldError {
    pub(super) fn new(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self { field: field.into(), message: message.into(), character: None }
    }

    /// An error in the `map` of a grid game.
    pub(super) fn in_map(error: &MapError) -> Self {
        Self { character: error.cell(), ..Self::new("map", error.to_string()) }
    }

    /// Names the field from the struct that holds `outer`.
    pub(super) fn within(self, outer: &str) -> Self {
        Self { field: format!("{outer}.{}", self.field), ..self }
    }
}

/// The path and the text of a scenario. The path of a built-in scenario is its name.
#[derive(Clone, Debug)]
pub(super) struct ScenarioFile {
    path: PathBuf,
    source: Arc<Source>,
    /// Where each of the players that are written in it leads, in their order.
    pub(super) players: Vec<PathBuf>,
}

impl ScenarioFile {
    pub(super) fn new(path: &Path, source: Source) -> Self {
        Self { path: path.to_owned(), source: Arc::new(source), players: Vec::new() }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Where a path that is written in the file leads. It is relative to the file's folder, and may have either slash.
    pub(super) fn resolve(&self, written: &Path) -> PathBuf {
        self.path.with_file_name(written.display().to_string().replace('\\', "/"))
    }

    /// The error for a field that is named from the top of the file.
    pub(super) fn error(&self, error: FieldError) -> Diagnostic {
        let mut place = Place::of(&error.field);
        if let Some((item, character)) = error.character {
            place = place.item(item).character(character);
        }
        self.source.error_at(&place, error.message)
    }

    /// An error at a field of the game's settings, such as `rules.teams`.
    pub(super) fn error_at_field(&self, field: &str, message: String) -> Diagnostic {
        self.source.error_at(&Place::of("game").fields(field), message)
    }

    /// An error at the first string with this value inside a field of the game's settings.
    pub(super) fn error_at_string(&self, field: &str, value: &str, message: String) -> Diagnostic {
        self.source.error_at(&Place::of("game").fields(field).string(value), message)
    }

    /// Gives the diagnostics that have no position that of the string which names `player`, if the file has one.
    pub(super) fn locate_at_player(&self, player: &Path, error: LoadError) -> LoadError {
        let Some(index) = self.players.iter().position(|own| own == player) else { return error };
        let place = Place::of("players").item(index).character(0);
        error.placed(|diagnostic| self.source.place(diagnostic, &place))
    }
}

/// Whether this is an ordinary file of this kind. A pipe is left unread, since its next reader would find it empty.
pub(super) fn is_file_of(kind: FileKind, path: &Path) -> bool {
    path.is_file() && Source::read(path).is_ok_and(|source| source.kind() == Some(kind))
}
