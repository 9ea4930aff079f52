//! The answers to an editor's requests, in the protocol's terms.

use std::path::Path;

use serde_json::{Map, Value, json};
use tercel_editor::{Class, Heading, Lines, Renaming, Symbol};

use super::files::{Files, path_of, range};

/// For each class, the protocol's type of token, and its numbers for a kind of completion and a kind of symbol.
const CLASSES: [(Class, &str, u8, u8); 12] = [
    (Class::Keyword, "keyword", 14, 20),
    (Class::Field, "property", 10, 3),
    (Class::Function, "function", 3, 12),
    (Class::Definition, "variable", 6, 13),
    (Class::Argument, "parameter", 6, 13),
    (Class::Sensor, "enumMember", 5, 8),
    (Class::Command, "method", 2, 6),
    (Class::Operator, "class", 7, 5),
    (Class::File, "namespace", 17, 1),
    (Class::Constant, "string", 12, 14),
    (Class::Number, "number", 12, 16),
    (Class::Mark, "operator", 24, 25),
];

fn place_of(class: Class) -> usize {
    CLASSES.iter().position(|row| row.0 == class).expect("every class has a row")
}

pub(super) fn capabilities() -> Value {
    json!({
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "completionProvider": {"triggerCharacters": [".", "\"", "'", "(", "/", "^", "<"]},
        "hoverProvider": true,
        "definitionProvider": true,
        "renameProvider": {"prepareProvider": true},
        "documentSymbolProvider": true,
        "semanticTokensProvider": {"legend": {"tokenTypes": CLASSES.map(|row| row.1), "tokenModifiers": []}, "full": true},
    })
}

/// `None` for a request that is not known. An `Err` is a refusal, in words for the author.
pub(super) fn answer(
    files: &Files,
    method: &str,
    params: &Value,
    takes_snippets: bool,
) -> Option<Result<Value, String>> {
    let path = path_of(params["textDocument"]["uri"].as_str().unwrap_or_default());
    let text = files.workspace.text(&path).unwrap_or_default();
    let lines = Lines::new(&text);
    let [line, column] =
        ["line", "character"].map(|part| params["position"][part].as_u64().unwrap_or(0).min(u32::MAX.into()) as u32);
    let at = Question { files, path: &path, text: &text, offset: lines.offset((line, column)), lines };
    let renaming = || Renaming::at(&files.workspace, &path, at.offset);
    Some(match method.strip_prefix("textDocument/")? {
        "completion" => Ok(at.completion(takes_snippets)),
        "hover" => Ok(at.hover().into()),
        "definition" => Ok(at.definition().into()),
        "documentSymbol" => Ok(at.headings(&files.workspace.outline(&path))),
        "semanticTokens/full" => Ok(at.tokens()),
        "prepareRename" => renaming().map(|renaming| range(&at.lines, &renaming.mention.span)),
        "rename" => {
            renaming().and_then(|renaming| at.rename(&renaming, params["newName"].as_str().unwrap_or_default()))
        }
        _ => return None,
    })
}

/// Markdown in which an author's words are only ever text.
fn description(symbol: &Symbol) -> String {
    let fence = "`".repeat(3.max(symbol.code.matches('`').count() + 1));
    let code = (!symbol.code.is_empty()).then(|| format!("{fence}text\n{}\n{fence}", symbol.code));
    let escaped = |text: &str| {
        let is_markup = |character| "\\*_[]<>!#&~|".contains(character);
        // Between a pair of backticks nothing is markup.
        let is_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
        let parts = text.split('`').enumerate().map(|(place, part)| match is_paired && place % 2 == 1 {
            true => part.into(),
            false => {
                part.chars().flat_map(|it| is_markup(it).then_some('\\').into_iter().chain([it])).collect::<String>()
            }
        });
        Vec::from_iter(parts).join(if is_paired { "`" } else { "\\`" })
    };
    let kind = symbol.kind_in_words().map(|kind| format!(": {kind}")).unwrap_or_default();
    let title = format!("**{}**, {}{}", escaped(&symbol.name), symbol.noun, escaped(&kind));
    let meaning = (!symbol.meaning.is_empty()).then(|| escaped(&symbol.meaning));
    Vec::from_iter([title].into_iter().chain(code).chain(meaning)).join("\n\n")
}

/// A place in a file that something is asked about.
struct Question<'a> {
    files: &'a Files,
    path: &'a Path,
    text: &'a str,
    lines: Lines<'a>,
    offset: usize,
}

impl Question<'_> {
    fn completion(&self, takes_snippets: bool) -> Value {
        let completion = self.files.workspace.completion(self.path, self.offset);
        let range = range(&self.lines, &completion.span);
        let has_brackets = self.text[completion.span.end..].starts_with('(');
        let item = |(place, symbol): (usize, &Symbol)| {
            let snippet = symbol.snippet.as_ref().filter(|_| takes_snippets && !has_brackets);
            json!({
                "label": symbol.name,
                "kind": CLASSES[place_of(symbol.class)].2,
                "detail": symbol.noun,
                "documentation": {"kind": "markdown", "value": description(symbol)},
                "sortText": format!("{place:06}"),
                "insertTextFormat": if snippet.is_some() { 2 } else { 1 },
                "textEdit": {"range": range, "newText": snippet.unwrap_or(&symbol.name)},
            })
        };
        completion.symbols.iter().enumerate().map(item).collect()
    }

    fn hover(&self) -> Option<Value> {
        let mention = self.files.workspace.mention_at(self.path, self.offset)?;
        let contents = json!({"kind": "markdown", "value": description(mention.symbol.as_ref()?)});
        Some(json!({"contents": contents, "range": range(&self.lines, &mention.span)}))
    }

    fn definition(&self) -> Option<Value> {
        let place = self.files.workspace.mention_at(self.path, self.offset)?.symbol?.place?;
        let text = self.files.workspace.text(&place.path)?;
        Some(json!({"uri": self.files.uri(&place.path), "range": range(&Lines::new(&text), &place.span)}))
    }

    fn headings(&self, headings: &[Heading]) -> Value {
        let symbol = |heading: &Heading| {
            json!({
                "name": heading.name,
                "kind": CLASSES[place_of(heading.class)].3,
                "selectionRange": range(&self.lines, &heading.name_span),
                "range": range(&self.lines, &heading.span),
                "children": self.headings(&heading.children),
            })
        };
        headings.iter().map(symbol).collect()
    }

    /// Each token is five numbers, and its place is counted from that of the one before.
    fn tokens(&self) -> Value {
        let (mut data, mut last) = (Vec::new(), (0, 0));
        for mention in self.files.workspace.mentions(self.path) {
            let [start, end] = [mention.span.start, mention.span.end].map(|offset| self.lines.position(offset));
            if start.0 == end.0 {
                let column = if start.0 == last.0 { start.1 - last.1 } else { start.1 };
                data.extend([start.0 - last.0, column, end.1 - start.1, place_of(mention.class) as u32, 0]);
                last = start;
            }
        }
        json!({"data": data})
    }

    fn rename(&self, renaming: &Renaming, name: &str) -> Result<Value, String> {
        let (new, mut places) = renaming.to(name)?;
        places.sort_by_key(|place| (place.path.clone(), place.span.start));
        let mut changes = Map::new();
        for places in places.chunk_by(|one, other| one.path == other.path) {
            let text = self.files.workspace.text(&places[0].path).unwrap_or_default();
            let lines = Lines::new(&text);
            let edits = places.iter().map(|place| json!({"range": range(&lines, &place.span), "newText": new}));
            changes.insert(self.files.uri(&places[0].path), edits.collect());
        }
        Ok(json!({"changes": changes}))
    }
}
