//! Loading the knowledge that a command line names.

use std::path::Path;

use tercel::{
    Diagnostic, LoadError, Loaded, Loader, Vocabulary,
    program::{Rule, operators::Hierarchy},
};

use super::{
    failure::Failure,
    games,
    terminal::{counted, say},
};

/// With more errors than this, knowledge is more likely to be for another game than to have typing mistakes.
const FEW_ERRORS: usize = 4;

/// A loader that checks against the game of this name or file, if one is given.
pub(crate) fn loader(game: Option<&str>) -> Result<Loader, Failure> {
    match game {
        Some(name) => Ok(Loader::new().game(games::find_or_read(name)?)),
        None => Ok(Loader::new()),
    }
}

/// Loads knowledge and prints its warnings.
pub(crate) fn load(loader: &Loader, name: &Path) -> Result<Loaded, LoadError> {
    let loaded = loader.load(name).map_err(|error| suggest_another_game(name, error))?;
    for warning in &loaded.warnings {
        say(format_args!("{warning}\n"));
    }
    Ok(loaded)
}

/// Knowledge for another game is wrong in every line. This keeps one of those errors, and names the game that it fits.
fn suggest_another_game(name: &Path, mut error: LoadError) -> LoadError {
    if error.0.len() <= FEW_ERRORS || Loader::new().load(name).is_err() {
        return error;
    }
    let fits = |game: &Vocabulary| Loader::new().game(game.clone()).load(name).is_ok();
    if let Some(game) = games::all().into_iter().find(fits) {
        let message = format!("`{}` does not fit this game, but it does fit `{}`", name.display(), game.name);
        error.0.truncate(1);
        error.0.push(Diagnostic::error(message));
    }
    error
}

/// What the knowledge at this path is called in results and logs.
pub(crate) fn knowledge_name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

/// What a program has, as in "7 operators and 2 rules".
pub(crate) fn contents(operators: Option<&Hierarchy>, rules: &[Rule]) -> String {
    let rules = rules.iter().filter(|rule| !rule.is_adapter()).count() as u64;
    match operators.map(|hierarchy| counted(hierarchy.operators.len() as u64 - 1, "operator")) {
        None => counted(rules, "rule"),
        Some(operators) if rules == 0 => operators,
        Some(operators) => format!("{operators} and {}", counted(rules, "rule")),
    }
}
