//! The files that an editor has open, and the questions that it asks of them.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use tercel_engine::Vocabulary;
use walkdir::{DirEntry, WalkDir};

use crate::{
    check::{Checker, Level, Problem},
    document::Notation,
    operators::{declarations::Declarations, outline::outline, walk},
    project::{Project, Texts},
    soar,
    symbol::{Analysis, Class, Completion, Heading, Mention, Span, Symbol, name_length},
};

/// A game is guessed only if a project has at least this many of its sensors' and commands' names.
const FEWEST_CLUES: usize = 3;

/// An editor's files. A clone is cheap, and does not see later changes.
#[derive(Clone, Default)]
pub struct Workspace {
    texts: Texts,
    /// The games that a file can name.
    pub games: Arc<[Vocabulary]>,
    /// The game of the files that neither name one nor declare their own sensors.
    pub usual_game: Option<Arc<Vocabulary>>,
    /// Where to look for the files that import one in which something is renamed.
    pub folders: Vec<PathBuf>,
}

/// What is known of the game that a file is for.
enum Game {
    /// The file is checked against it.
    Given(Arc<Vocabulary>),
    /// It is offered for completion, but a guess is no ground for an error.
    Guessed(Arc<Vocabulary>),
    /// The file names one that there is not.
    Unknown(String, Option<Span>),
    None,
}

impl Workspace {
    /// The built-in knowledge is taken to be files of `builtin_folder`, which need not exist.
    pub fn new(builtin_folder: PathBuf) -> Self {
        Self { texts: Texts { builtin_folder, ..Texts::default() }, ..Self::default() }
    }

    /// Takes this for the text of a file, in place of what is on the disk.
    pub fn open(&mut self, path: PathBuf, text: impl Into<Arc<str>>) {
        self.texts.buffers.insert(path, text.into());
    }

    /// Goes back to what is on the disk.
    pub fn close(&mut self, path: &Path) {
        self.texts.buffers.remove(path);
    }

    /// The text that offsets in a file are counted in.
    pub fn text(&self, path: &Path) -> Option<Arc<str>> {
        self.texts.text(path)
    }

    /// Whether a path stands for built-in knowledge.
    pub fn is_builtin(&self, path: &Path) -> bool {
        self.texts.is_builtin(path)
    }

    pub(crate) fn notation(&self, path: &Path) -> Option<Notation> {
        self.texts.document(path).map(|document| document.notation)
    }

    fn project(&self, path: &Path) -> Option<Project> {
        let project = Project::new(&self.texts, path)?;
        matches!(project.own().notation, Notation::Operators | Notation::Cases | Notation::Soar).then_some(project)
    }

    fn game(&self, project: &Project) -> Game {
        let named = project.documents.iter().rev().find_map(|document| Some((document, document.setting("game")?)));
        if let Some((document, (name, span))) = named {
            let builtin = self.games.iter().find(|game| game.name == name).cloned();
            let from_file = || serde_json::from_str(&self.texts.text(&self.texts.resolve(name, &document.path))?).ok();
            let span = Some(span).filter(|_| document.path == project.own().path);
            return builtin
                .or_else(from_file)
                .map_or(Game::Unknown(name.into(), span), |game| Game::Given(Arc::new(game)));
        } else if project.declares_vocabulary() {
            return Game::None;
        } else if let Some(game) = &self.usual_game {
            return Game::Given(game.clone());
        }
        let pieces = project
            .documents
            .iter()
            .flat_map(|it| it.text.split(|it: char| !it.is_alphanumeric() && !"-_".contains(it)));
        let words: HashSet<_> = pieces.map(|piece| &piece[..name_length(piece)]).collect();
        let clues = |game: &&Vocabulary| {
            game.sensors.keys().chain(game.commands.keys()).filter(|it| words.contains(it.as_str())).count()
        };
        let best = self.games.iter().rev().max_by_key(clues).filter(|game| clues(game) >= FEWEST_CLUES);
        best.map_or(Game::None, |game| Game::Guessed(Arc::new(game.clone())))
    }

    /// What is wrong with a file. For a file of cases, that includes the cases that fail.
    pub fn problems(&self, path: &Path) -> Vec<Problem> {
        let Some(project) = self.project(path).filter(|project| !project.own().text.trim().is_empty()) else {
            return Vec::new();
        };
        let game = self.game(&project);
        let given = if let Game::Given(game) = &game { Some(&**game) } else { None };
        let mut problems = Checker::new(&self.texts, &project, given).problems();
        let document = project.own();
        match game {
            Game::Unknown(name, Some(span)) => {
                let names = Vec::from_iter(self.games.iter().map(|game| game.name.as_str())).join(", ");
                let message = format!("`{name}` is neither a vocabulary's .json file nor one of the games {names}");
                problems.push(Problem { span, level: Level::Warning, message });
            }
            Game::Guessed(_) | Game::None
                if document.notation == Notation::Operators
                    && !project.declares_vocabulary()
                    && !self.is_builtin(path) =>
            {
                let name = if let Game::Guessed(game) = &game { &game.name } else { "NAME" };
                let start = document.tree.root.as_ref().map_or(0, |root| root.span.start);
                let message = format!(
                    "sensors and commands are not checked; start the file with `// game: {name}`, or import a vocabulary"
                );
                problems.push(Problem {
                    span: start..document.text.ceil_char_boundary(start + 1),
                    level: Level::Hint,
                    message,
                });
            }
            _ => {}
        }
        problems
    }

    fn analyse(&self, path: &Path, cursor: Option<usize>) -> Analysis {
        let Some(project) = self.project(path) else { return Analysis::default() };
        let game = self.game(&project);
        let game = if let Game::Given(game) | Game::Guessed(game) = &game { Some(&**game) } else { None };
        match project.own().notation {
            Notation::Soar => soar::analyse(project.own(), &self.texts, game, cursor),
            _ => walk::analyse(Declarations::new(&project, game), project.own(), &self.texts, cursor),
        }
    }

    /// Every word of a file that has a colour, in order.
    pub fn mentions(&self, path: &Path) -> Vec<Mention> {
        let mut mentions = self.analyse(path, None).mentions;
        mentions.sort_by_key(|mention| mention.span.start);
        mentions
    }

    /// The word that an offset is in or, failing that, the name that ends there.
    pub fn mention_at(&self, path: &Path, offset: usize) -> Option<Mention> {
        let touching = self.mentions(path).into_iter().filter(|it| (it.span.start..=it.span.end).contains(&offset));
        touching.max_by_key(|mention| mention.symbol.is_some())
    }

    /// What could be written at an offset.
    pub fn completion(&self, path: &Path, offset: usize) -> Completion {
        let game = self.texts.document(path).and_then(|document| Some(document.setting("game")?.1));
        let is_on_game = |span: &Span| span.start <= offset && offset <= span.end + usize::from(span.is_empty());
        let Some(span) = game.filter(is_on_game) else { return self.analyse(path, Some(offset)).completion };
        let names = self.games.iter().map(|game| game.name.clone()).chain(Texts::beside(path, &[".json"]));
        let symbols = names.map(|name| Symbol::new(&name, Class::File, "game")).collect();
        Completion { span: if span.is_empty() { offset..offset } else { span }, symbols }
    }

    /// A file's operators and definitions, its cases, or its rules.
    pub fn outline(&self, path: &Path) -> Vec<Heading> {
        let Some(document) = self.texts.document(path) else { return Vec::new() };
        match (document.notation, &document.tree.root) {
            (Notation::Soar, _) => soar::outline(&document),
            (Notation::Operators | Notation::Cases, Some(root)) => outline(walk::root_record(&document), root),
            _ => Vec::new(),
        }
    }

    /// A file and all that it imports.
    pub(crate) fn imports_of(&self, path: &Path) -> Vec<PathBuf> {
        self.project(path).iter().flat_map(|project| &project.documents).map(|it| it.path.to_path_buf()).collect()
    }

    /// The files with an ending that are open, in the workspace's folders, or beside one of some others.
    pub(crate) fn files(&self, ending: &str, near: &[&Path]) -> BTreeSet<PathBuf> {
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !name.starts_with('.') && !matches!(&*name, "target" | "node_modules")
        };
        let beside = near.iter().filter_map(|path| path.parent()).map(|folder| WalkDir::new(folder).max_depth(1));
        let found = self
            .folders
            .iter()
            .map(WalkDir::new)
            .chain(beside)
            .flat_map(|walk| walk.into_iter().filter_entry(is_wanted));
        let all = found.flatten().map(DirEntry::into_path).chain(self.texts.buffers.keys().cloned());
        all.filter(|file| file.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))).collect()
    }

    /// A file and all that import it, among the [`files`](Self::files) near it or `other`.
    pub(crate) fn users_of(&self, path: &Path, other: &Path) -> BTreeSet<PathBuf> {
        let is_user = |file: &PathBuf| self.project(file).is_some_and(|project| project.has(path));
        self.files("ron", &[path, other]).into_iter().filter(is_user).chain([path.to_owned()]).collect()
    }
}
