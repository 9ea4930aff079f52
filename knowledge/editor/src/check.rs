//! The loader's diagnostics for one file, even if that file does not parse yet.

use std::{path::Path, sync::Arc};

use tercel_engine::{HostFunctions, Vocabulary};
use tercel_knowledge::{Diagnostic, Loader, Severity};

use crate::{
    document::{Document, Notation},
    lines::Lines,
    operators::walk::root_record,
    project::{Project, Texts},
    ron::{Fault, Repair},
    symbol::{Span, name_length},
};

/// More mistakes of syntax than this would only bury the first.
const MOST_FAULTS: usize = 20;

/// How much a [`Problem`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The file does not load, or a case fails.
    Error,
    /// The file loads, but is doubtful.
    Warning,
    /// The editor could do more.
    Hint,
}

/// Something to mark in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Where.
    pub span: Span,
    /// How much it matters.
    pub level: Level,
    /// What is wrong.
    pub message: String,
}

/// A text that parses, made from one that does not.
struct Repaired {
    text: String,
    /// Where in it something has been put in. What has been taken out has left spaces, and so has moved nothing.
    insertions: Vec<Span>,
}

impl Repaired {
    fn new(text: &str, faults: &[&Fault]) -> Self {
        let (mut bytes, mut insertions) = (text.as_bytes().to_vec(), Vec::new());
        let mut is_removed = vec![false; text.len() + 1];
        for fault in faults {
            match &fault.repair {
                Repair::Insert(at, more) => insertions.push((*at, &**more, fault.span.start)),
                Repair::Remove(span) => is_removed[span.clone()].fill(true),
            }
        }
        let removed =
            bytes.iter_mut().zip(&is_removed).filter(|(byte, is_removed)| **is_removed && !b"\r\n".contains(byte));
        removed.for_each(|(byte, _)| *byte = b' ');
        // What has gone needs no mending. Of those in one place, a string is closed first, then brackets from the inside out.
        insertions.retain(|&(.., cause)| !is_removed[cause]);
        insertions.sort_by_key(|&(at, ..)| at);
        let (mut repaired, mut end) = (Self { text: String::new(), insertions: Vec::new() }, 0);
        for (at, more, _) in insertions.into_iter().chain([(text.len(), "", 0)]) {
            repaired.text += &String::from_utf8_lossy(&bytes[std::mem::replace(&mut end, at)..at]);
            repaired.insertions.push(repaired.text.len()..repaired.text.len() + more.len());
            repaired.text += more;
        }
        repaired
    }

    fn original(&self, offset: usize) -> usize {
        offset - self.insertions.iter().map(|span| span.end.min(offset).saturating_sub(span.start)).sum::<usize>()
    }
}

pub(crate) struct Checker<'a> {
    texts: &'a Texts,
    project: &'a Project,
    loader: Loader,
}

impl<'a> Checker<'a> {
    pub(crate) fn new(texts: &'a Texts, project: &'a Project, game: Option<&Vocabulary>) -> Self {
        let names = project.documents.iter().filter_map(|document| document.setting("functions"));
        let names = names.flat_map(|(list, _)| list.split([',', ' '])).filter(|name| !name.is_empty());
        let loader =
            Loader::new().functions(names.fold(HostFunctions::default(), |all, name| all.with(name, |_| Ok(None))));
        Self { texts, project, loader: game.into_iter().cloned().fold(loader, Loader::game) }
    }

    /// What the loader says of the project's own file, if that has this text.
    fn load(&self, text: Arc<str>) -> Vec<Diagnostic> {
        let (document, mut texts) = (self.project.own(), self.texts.clone());
        texts.buffers.insert(document.path.to_path_buf(), text);
        let loader = self.loader.clone().reading(move |path| texts.bytes(path));
        let outcome = match document.notation {
            Notation::Cases => loader.test(&document.path).map(|verdicts| {
                verdicts.cases.into_iter().filter_map(|case| case.failure).chain(verdicts.warnings).collect()
            }),
            _ => loader.file(&document.path).map(|loaded| loaded.warnings),
        };
        outcome.unwrap_or_else(|errors| errors.0)
    }

    /// The string that imports a file, or else the first that imports anything.
    fn import_of(&self, file: &str) -> Span {
        let document = self.project.own();
        let imports = document.imports();
        let is_it = |name: &str| self.texts.resolve(name, &document.path).ends_with(file);
        imports.iter().find(|it| is_it(&it.name())).or(imports.first()).map_or(0..0, |import| import.name_span())
    }

    /// A warning about another file is left for when that file is open.
    fn place(&self, diagnostic: Diagnostic, offset_of: impl Fn(u32, u32) -> usize) -> Option<Problem> {
        let document = self.project.own();
        let level = if diagnostic.severity == Severity::Error { Level::Error } else { Level::Warning };
        let (span, message) = match diagnostic.position {
            Some(at) if *Path::new(&*at.file) == *document.path => {
                (word_at(document, offset_of(at.line, at.column)), diagnostic.message)
            }
            Some(at) if level == Level::Error => (self.import_of(&at.file), format!("{at}: {}", diagnostic.message)),
            None if level == Level::Error => (word_at(document, 0), diagnostic.message),
            _ => return None,
        };
        Some(Problem { span, level, message })
    }

    pub(crate) fn problems(&self) -> Vec<Problem> {
        let document = self.project.own();
        let (found, mut unknown) = (self.load(document.text.clone()), Vec::new());
        document.tree.root.iter().for_each(|root| root_record(document).find_unknown_fields(root, &mut unknown));
        let faults = Vec::from_iter(document.tree.faults.iter().chain(&unknown));
        // The loader has the last word on whether a file parses.
        if faults.is_empty() || found.iter().all(|diagnostic| diagnostic.severity != Severity::Error) {
            let lines = Lines::new(&document.text);
            return found
                .into_iter()
                .filter_map(|it| self.place(it, |line, column| lines.offset_of_cleaned(line, column)))
                .collect();
        }
        let repaired = Repaired::new(&document.text, &faults);
        let lines = Lines::new(&repaired.text);
        let offset_of = |line, column| repaired.original(lines.offset_of_cleaned(line, column));
        let own = faults.iter().take(MOST_FAULTS).map(|it| Problem {
            span: it.span.clone(),
            level: Level::Error,
            message: it.message.clone(),
        });
        // With parts of the file missing, a warning that something is unused may well be false.
        let errors = self.load(repaired.text.as_str().into()).into_iter().filter(|it| it.severity == Severity::Error);
        own.chain(errors.filter_map(|diagnostic| self.place(diagnostic, offset_of))).collect()
    }
}

/// The word that starts at an offset, or else the one character there.
fn word_at(document: &Document, offset: usize) -> Span {
    let offset = document.text.floor_char_boundary(offset);
    let rest = &document.text[offset..];
    let length = match rest.chars().next() {
        None | Some('\n' | '\r') => 0,
        Some('\'') => rest[1..].find(['\'', '"', '\n']).map_or(1, |length| length + 2),
        _ if document.notation == Notation::Soar => {
            rest.find(|it: char| it.is_whitespace() || "(){}".contains(it)).unwrap_or(rest.len()).max(1)
        }
        Some(first) => name_length(rest).max(first.len_utf8()),
    };
    offset..document.text.ceil_char_boundary(offset + length)
}
