//! A file with all that it imports, read from an editor's buffers where it has them and otherwise from the disk.

use std::{
    collections::{HashMap, HashSet},
    fs, io,
    path::{Component, Path, PathBuf},
    rc::Rc,
    sync::Arc,
};

use tercel_knowledge::builtins;

use crate::document::{Document, Notation};

/// These are the loader's own limits for operator files.
const MOST_FILES: usize = 256;
const MOST_BYTES: u64 = 32 << 20;

/// A path with no `.` or `..`, as editors name files.
fn plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}

/// Where texts come from.
#[derive(Clone, Default)]
pub(crate) struct Texts {
    pub(crate) buffers: HashMap<PathBuf, Arc<str>>,
    /// Where the built-in files are taken to be.
    pub(crate) builtin_folder: PathBuf,
}

impl Texts {
    pub(crate) fn is_builtin(&self, path: &Path) -> bool {
        path.parent() == Some(&self.builtin_folder)
    }

    pub(crate) fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        let builtin = builtins().iter().find(|builtin| self.is_builtin(path) && path.ends_with(builtin.file));
        if let Some(text) = self.buffers.get(path).map(|text| &**text).or(builtin.map(|builtin| builtin.text)) {
            return Ok(text.into());
        }
        match path.metadata()? {
            metadata if !metadata.is_file() => Err(io::Error::other("it is not a file")),
            metadata if metadata.len() > MOST_BYTES => Err(io::Error::other("it is too large to check in an editor")),
            _ => fs::read(path),
        }
    }

    /// A file's text as an editor would have it.
    pub(crate) fn text(&self, path: &Path) -> Option<Arc<str>> {
        let from_disk = || Some(encoding_rs::UTF_8.decode(&self.bytes(path).ok()?).0.into());
        self.buffers.get(path).cloned().or_else(from_disk)
    }

    pub(crate) fn document(&self, path: &Path) -> Option<Document> {
        Some(Document::new(path.into(), self.text(path)?))
    }

    /// The names of the other files in a file's folder that have one of these endings, but for files of cases.
    pub(crate) fn beside(path: &Path, endings: &[&str]) -> Vec<String> {
        let files = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let names = files.filter(|file| file.path() != path).filter_map(|file| file.file_name().into_string().ok());
        names
            .filter(|name| endings.iter().any(|ending| name.ends_with(ending)) && !name.ends_with(".cases.ron"))
            .collect()
    }

    /// The file that a name in another means: a built-in one, or a path from the other's folder.
    pub(crate) fn resolve(&self, name: &str, from: &Path) -> PathBuf {
        match builtins().iter().find(|builtin| builtin.name == name) {
            Some(builtin) => self.builtin_folder.join(builtin.file),
            None => plain(&from.with_file_name(name.replace('\\', "/"))),
        }
    }
}

pub(crate) struct Project {
    /// Each comes after those that it imports, so the file itself is last.
    pub(crate) documents: Vec<Rc<Document>>,
}

impl Project {
    pub(crate) fn new(texts: &Texts, path: &Path) -> Option<Self> {
        let mut project = Self { documents: Vec::new() };
        project.add(texts, texts.document(path)?, &mut HashSet::from([path.to_owned()]));
        Some(project)
    }

    fn add(&mut self, texts: &Texts, document: Document, seen: &mut HashSet<PathBuf>) {
        for import in document.imports() {
            let path = texts.resolve(&import.name(), &document.path);
            if seen.len() < MOST_FILES
                && seen.insert(path.clone())
                && let Some(imported) = texts.document(&path).filter(|it| it.notation != Notation::Cases)
            {
                self.add(texts, imported, seen);
            }
        }
        self.documents.push(Rc::new(document));
    }

    pub(crate) fn own(&self) -> &Document {
        self.documents.last().expect("a project has its own file")
    }

    pub(crate) fn has(&self, path: &Path) -> bool {
        self.documents.iter().any(|document| *document.path == *path)
    }

    /// Whether any of its files declares sensors or commands.
    pub(crate) fn declares_vocabulary(&self) -> bool {
        let declares = |it: &Document| it.field("sensors").or(it.field("commands")).is_some();
        self.documents.iter().any(|document| document.notation == Notation::Vocabulary || declares(document))
    }
}
