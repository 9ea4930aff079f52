//! The page itself: its markup, its style and its script, as one text.

use serde_json::Value;

/// The page's JavaScript modules, each after those that it imports.
const MODULES: [&str; 19] = [
    include_str!("page/dom.js"),
    include_str!("page/words.js"),
    include_str!("page/memory.js"),
    include_str!("page/blocks.js"),
    include_str!("page/connection.js"),
    include_str!("page/store.js"),
    include_str!("page/parser.js"),
    include_str!("page/evaluator.js"),
    include_str!("page/view.js"),
    include_str!("page/search.js"),
    include_str!("page/reasons.js"),
    include_str!("page/operators.js"),
    include_str!("page/state.js"),
    include_str!("page/explorer.js"),
    include_str!("page/header.js"),
    include_str!("page/world.js"),
    include_str!("page/rows.js"),
    include_str!("page/timeline.js"),
    include_str!("page/main.js"),
];

/// Whether a line of the modules, without its indentation, is only a comment or a part of one.
fn is_comment(line: &str) -> bool {
    let is_block = ["/*", "* ", "*/"].iter().any(|start| line.starts_with(start));
    line.starts_with("//") || is_block && line.split_once("*/").is_none_or(|(_, after)| after.is_empty())
}

/// With `null` for its data, the page asks the server that it came from.
pub(super) fn html(data: &Value) -> String {
    // The log's text reaches the page only as JSON in which no tag can start or end.
    let data = data.to_string().replace('<', "\\u003c");
    let lines = MODULES.into_iter().flat_map(str::lines).map(str::trim_start);
    let code = lines.filter(|line| !line.starts_with("import ") && !is_comment(line));
    let script: Vec<_> = code.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect();
    let page = include_str!("page/page.html").replace("/* style */", include_str!("page/page.css"));
    page.replace("/* script */", &script.join("\n")).replacen("/* data */", &data, 1)
}
