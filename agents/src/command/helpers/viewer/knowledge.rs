//! What the page is told of a knowledge base.

use serde_json::json;
use tercel::KnowledgeBase;

/// The operators that it declares, and the names that it defines.
pub(super) fn outline(knowledge: &KnowledgeBase) -> String {
    let definitions = knowledge.definitions().into_iter().map(|it| {
        let position = if it.position.line > 0 { it.position.to_string() } else { String::new() };
        json!({"name": it.name, "field": it.field, "position": position, "words": it.words})
    });
    json!({"operators": knowledge.program().declared_operators(), "definitions": Vec::from_iter(definitions), "isClosed": knowledge.program().rules.is_empty()})
        .to_string()
}

/// The files that it was written in.
pub(super) fn sources(knowledge: &KnowledgeBase) -> String {
    json!(knowledge.sources()).to_string()
}
