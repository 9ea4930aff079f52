//! Renaming something in every file that mentions it. Where that could change what an agent does, it is refused.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::{
    check::Level,
    document::Notation,
    soar,
    symbol::{Class, Mention, Place, Symbol, composed, name_length},
    workspace::Workspace,
};

const RESERVED: [&str; 12] =
    ["and", "or", "not", "in", "if", "where", "true", "false", "selected", "elapsed", "runs", "end"];

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// A name that is to be changed.
pub struct Renaming<'w> {
    workspace: &'w Workspace,
    path: PathBuf,
    /// The mention that the cursor is on.
    pub mention: Mention,
    symbol: Symbol,
    origin: Place,
}

impl<'w> Renaming<'w> {
    /// The name at an offset of a file, or why it cannot be changed.
    pub fn at(workspace: &'w Workspace, path: &Path, offset: usize) -> Result<Self, String> {
        let mention = workspace.mention_at(path, offset).ok_or("There is no name here.")?;
        let symbol = mention.symbol.clone().ok_or("Nothing in this file or its imports defines this name.")?;
        let origin = symbol.origin.clone().ok_or_else(|| format!("A {} cannot be renamed from here.", symbol.noun))?;
        if workspace.is_builtin(&origin.path) {
            return Err(format!(
                "`{}` comes from the built-in {}, which cannot be changed.",
                symbol.name,
                file_name(&origin.path)
            ));
        }
        Ok(Self { workspace, path: path.into(), mention, symbol, origin })
    }

    /// The new name as it is to be written.
    fn spelling(&self, name: &str) -> Result<String, String> {
        let is_plain =
            |name: &str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "-_*".contains(it));
        let (name, bare) = (composed(name), name.trim_matches(['<', '>']));
        match (self.workspace.notation(&self.path), self.symbol.class) {
            (Some(Notation::Soar), Class::Argument) if is_plain(bare) => Ok(format!("<{bare}>")),
            (Some(Notation::Soar), Class::Operator) if is_plain(&name) && name.starts_with(char::is_alphabetic) => {
                Ok(name)
            }
            (Some(Notation::Soar), _) => Err("A name has only letters, digits, `-`, `_` and `*`.".into()),
            _ if RESERVED.contains(&&*name) => Err(format!("`{name}` is a word of the language.")),
            _ if name.starts_with(|it: char| it.is_alphabetic() || it == '_') && name_length(&name) == name.len() => {
                Ok(name)
            }
            _ => Err("A name starts with a letter, and has only letters, digits, `-` and `_`.".into()),
        }
    }

    /// The places to change in one file.
    fn places_in(&self, path: &Path, new: &str) -> Result<Vec<Place>, String> {
        let (text, mentions) = (self.workspace.text(path).unwrap_or_default(), self.workspace.mentions(path));
        let is_own =
            |mention: &Mention| mention.symbol.as_ref().is_some_and(|it| it.origin.as_ref() == Some(&self.origin));
        let own = Vec::from_iter(
            mentions.iter().filter(|it| is_own(it)).map(|it| Place { path: path.into(), span: it.span.clone() }),
        );
        let is_value = |class| matches!(class, Class::Definition | Class::Argument | Class::Sensor);
        // An argument is in scope only within its operator or its rule, which its mentions span.
        let reach =
            own.iter().map(|it| it.span.start).min().unwrap_or(0)..own.iter().map(|it| it.span.end).max().unwrap_or(0);
        let rules =
            self.workspace.outline(path).into_iter().filter(|_| self.workspace.notation(path) == Some(Notation::Soar));
        let reach = rules.map(|rule| rule.span).find(|rule| rule.contains(&reach.start)).unwrap_or(reach);
        for mention in mentions.iter().filter(|it| !is_own(it) && !text[..it.span.start].ends_with(['.', '^'])) {
            let (word, noun) = (composed(&text[mention.span.clone()]), mention.symbol.as_ref().map(|it| it.noun));
            let is_alike = noun != Some("field")
                && (mention.class == self.symbol.class || is_value(mention.class) && is_value(self.symbol.class));
            let is_apart =
                [mention.class, self.symbol.class] == [Class::Argument; 2] && !reach.contains(&mention.span.start);
            // Operators of different groups may share a name, and the loader refuses two in one.
            if is_alike && word == new && !is_apart && self.symbol.noun != "operator" {
                let home = mention.symbol.as_ref().and_then(|it| it.place.as_ref()).map_or(path, |place| &place.path);
                return Err(format!("`{new}` already means something in {}.", file_name(home)));
            } else if is_alike && word == self.symbol.name && noun.is_none() {
                return Err(format!(
                    "{} also uses `{word}` where it cannot be told what that means, as in a shared operator.",
                    file_name(path)
                ));
            }
        }
        Ok(own)
    }

    /// The errors that some files have.
    fn errors(workspace: &Workspace, paths: &BTreeSet<PathBuf>) -> Vec<String> {
        let problems = paths.iter().flat_map(|path| workspace.problems(path));
        problems.filter(|problem| problem.level == Level::Error).map(|problem| problem.message).collect()
    }

    /// The text to write, and every place to write it in.
    pub fn to(&self, name: &str) -> Result<(String, Vec<Place>), String> {
        let new = self.spelling(name)?;
        let is_soar = |path: &Path| self.workspace.notation(path) == Some(Notation::Soar);
        // A rule replaces any other of its name, and which files are loaded together cannot be told from one of them.
        let rule_files = (self.symbol.noun == "rule").then(|| self.workspace.files("soar", &[&self.path]));
        let has_rule = |path: &PathBuf| self.workspace.outline(path).iter().any(|rule| rule.name == new);
        if let Some(path) = rule_files.into_iter().flatten().find(has_rule) {
            return Err(format!("`{new}` already means something in {}.", file_name(&path)));
        }
        let users = if is_soar(&self.path) {
            BTreeSet::from([self.path.clone()])
        } else {
            self.workspace.users_of(&self.origin.path, &self.path)
        };
        let related: BTreeSet<_> = users.iter().flat_map(|path| self.workspace.imports_of(path)).collect();
        let mut places = Vec::new();
        for path in related.iter().filter(|path| !self.workspace.is_builtin(path)) {
            if is_soar(path) && *path != self.path {
                if soar::has_word(&self.workspace.text(path).unwrap_or_default(), &self.symbol.name) {
                    return Err(format!("The Soar rules of {} use `{}` too.", file_name(path), self.symbol.name));
                }
            } else {
                places.extend(self.places_in(path, &new)?);
            }
        }
        let mut renamed = self.workspace.clone();
        places.sort_by_key(|place| std::cmp::Reverse(place.span.start));
        for path in &related {
            let mut text = self.workspace.text(path).unwrap_or_default().to_string();
            places
                .iter()
                .filter(|place| *place.path == **path)
                .for_each(|it| text.replace_range(it.span.clone(), &new));
            renamed.open(path.clone(), text);
        }
        let (before, after) = (Self::errors(self.workspace, &users), Self::errors(&renamed, &users));
        match after.iter().find(|message| after.len() > before.len() && !before.contains(message)) {
            Some(message) => Err(format!("That would make an error: {message}")),
            None => Ok((new, places)),
        }
    }
}
