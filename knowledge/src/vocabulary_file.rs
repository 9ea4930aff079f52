//! A game's vocabulary as a file: the JSON that the socket's `hello` and the bindings take.

use std::path::Path;

use tercel_engine::Vocabulary;
use tercel_text::{Diagnostic, Source};

/// The text of a `.json` file that an operator file can `import`, and that `tercel check --game` takes.
pub fn vocabulary_text(vocabulary: &Vocabulary) -> String {
    serde_json::to_string_pretty(vocabulary).expect("a vocabulary is plain data") + "\n"
}

pub(crate) fn is_one(name: &str) -> bool {
    Path::new(name).extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"))
}

pub(crate) fn read(source: &Source) -> Result<Vocabulary, Diagnostic> {
    serde_json::from_str(source.text()).map_err(|error| {
        let lines = source.text().split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let position = source.position(source.text().floor_char_boundary(offset));
        // A file that another imports can be any file on the disk, so its words are only shown if it is meant as one of these.
        if !source.text().contains("\"sensors\"") {
            return Diagnostic::error(
                "this file is not a game's vocabulary, which has `name`, `sensors` and `commands`",
            )
            .at(position);
        }
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        Diagnostic::error(cause).at(position).quoting(source)
    })
}
