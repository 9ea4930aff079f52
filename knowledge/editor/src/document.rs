//! One file's text, and what can be told of it without any other.

use std::{path::Path, sync::Arc};

use tercel_text::{FileKind, Source, closest};

use crate::{
    fields::Record,
    ron::{self, Form, Node, Tree},
    symbol::{Place, Span},
};

/// The most of a definition that is quoted when one hovers over its name.
const MOST_QUOTED: usize = 600;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notation {
    Operators,
    Cases,
    Soar,
    Vocabulary,
    /// RON that is no knowledge: a scenario, a level, or some other program's file.
    Other,
}

pub(crate) struct Document {
    pub(crate) path: Arc<Path>,
    pub(crate) text: Arc<str>,
    pub(crate) notation: Notation,
    /// It is empty unless the file is RON.
    pub(crate) tree: Tree,
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

/// Whether an operator file has a field of this name, or of one much like it.
fn is_field(name: &str) -> bool {
    Record::File.field(name).is_some() || !closest(name, Record::File.fields().map(|field| field.0)).is_empty()
}

impl Document {
    pub(crate) fn new(path: Arc<Path>, text: Arc<str>) -> Self {
        if !has_ending(&path, "ron") {
            let notation = if has_ending(&path, "json") { Notation::Vocabulary } else { Notation::Soar };
            return Self { path, text, notation, tree: Tree::default() };
        }
        let tree = ron::parse(&text);
        let keys = tree.root.iter().flat_map(Node::entries).filter_map(|entry| entry.key.as_ref());
        let fields = Vec::from_iter(keys.map(Node::name).filter(|name| name != "version"));
        let is_plain = |root: &Node| matches!(&root.form, Form::Group { name, bracket: '(', .. } if name.is_empty());
        let is_named_cases = path.file_stem().is_some_and(|stem| has_ending(stem.as_ref(), "cases"));
        let kind = Source::new("", &text).kind();
        let notation = match kind {
            Some(FileKind::Operators) => Notation::Operators,
            Some(FileKind::Cases) => Notation::Cases,
            Some(_) => Notation::Other,
            None if is_named_cases || fields == ["knowledge"] => Notation::Cases,
            None if !tree.root.as_ref().is_none_or(is_plain) => Notation::Other,
            None if 2 * fields.iter().filter(|name| is_field(name)).count() >= fields.len() => Notation::Operators,
            None => Notation::Other,
        };
        let mut document = Self { path, text, notation, tree };
        if notation == Notation::Other && kind.is_none() && document.setting("game").is_some() {
            document.notation = Notation::Operators;
        }
        document
    }

    pub(crate) fn place(&self, span: Span) -> Place {
        Place { path: self.path.clone(), span }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Node> {
        self.tree.root.as_ref()?.field(name)
    }

    /// The strings that name the files that it builds on.
    pub(crate) fn imports(&self) -> Vec<&Node> {
        let steps = self.field("cases").into_iter().flat_map(Node::items).flat_map(Node::items);
        let fields = match self.notation {
            Notation::Operators => Vec::from_iter(self.field("import")),
            Notation::Cases => {
                self.field("knowledge").into_iter().chain(steps.filter_map(|it| it.field("reload"))).collect()
            }
            _ => Vec::new(),
        };
        fields.into_iter().flat_map(Node::strings).collect()
    }

    /// What follows a name in a comment such as `// game: arena`, among the comments that the file starts with.
    pub(crate) fn setting(&self, name: &str) -> Option<(&str, Span)> {
        let mut lines = self.text.split_inclusive(['\n', '\r']).scan(0, |end, line| {
            *end += line.len();
            Some((line.trim_start_matches('\u{feff}').trim(), *end - (line.len() - line.trim_end().len())))
        });
        let comments = lines.by_ref().take_while(|(line, _)| line.is_empty() || line.starts_with(['/', '#']));
        comments.into_iter().find_map(|(line, end)| {
            let value =
                line.trim_start_matches(['/', '#', ' ', '\t']).strip_prefix(name)?.strip_prefix(':')?.trim_start();
            Some((value, end - value.len()..end))
        })
    }

    /// The words of the comments that stand alone in the lines just above a name, if that starts its line.
    pub(crate) fn comment_above(&self, offset: usize) -> String {
        let before = self.text[..offset].trim_end_matches([' ', '\t', '"']);
        let lines = before.strip_suffix('\n').into_iter().flat_map(|above| above.rsplit('\n'));
        let marker = if self.notation == Notation::Soar { "#" } else { "//" };
        let mut words = Vec::from_iter(lines.map_while(|line| Some(line.trim().strip_prefix(marker)?.trim())).take(20));
        words.reverse();
        words.join(" ")
    }

    /// A value as the author wrote it, or its start if it is long.
    pub(crate) fn quote(&self, node: &Node) -> String {
        let text = node.text().map_or(&self.text[node.span.clone()], |text| &text.value);
        let kept = &text[..text.floor_char_boundary(MOST_QUOTED)];
        // Its first line starts where its name ends, and its last is as far in as that name is.
        let margin = text.rsplit_once('\n').map_or("", |(_, last)| &last[..last.len() - last.trim_start().len()]);
        let lines = Vec::from_iter(kept.lines().map(|line| line.strip_prefix(margin).unwrap_or(line)));
        lines.join("\n") + if kept.len() < text.len() { " ..." } else { "" }
    }
}
