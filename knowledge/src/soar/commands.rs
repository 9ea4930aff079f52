//! The names of Soar's commands: their aliases and abbreviations, and which of them only display.

use crate::diagnostic::{brief, closest};

/// Commands that the loader acts on.
const ACTIVE: &[&str] = &[
    "alias",
    "cd",
    "chunk",
    "decide",
    "epmem",
    "gp",
    "learn",
    "load",
    "popd",
    "production",
    "pushd",
    "rl",
    "run",
    "save",
    "smem",
    "soar",
    "sp",
    "svs",
    "wm",
];

/// Commands that only print, or control printing.
const DISPLAY: &[&str] = &[
    "debug",
    "dirs",
    "echo",
    "explain",
    "help",
    "ls",
    "output",
    "preferences",
    "print",
    "pwd",
    "stats",
    "trace",
    "visualize",
];

/// Older and shorter names, by the words that they stand for.
const ALIASES: &[(&str, &[&str])] = &[
    ("alias", &["a"]),
    ("alias -r", &["un", "unalias"]),
    ("cd", &["chdir"]),
    ("chunk max-chunks", &["max-chunks"]),
    ("chunk naming-style", &["chunk-name-format"]),
    ("debug", &["allocate", "internal-symbols", "port", "time"]),
    ("decide indifferent-selection", &["inds", "indifferent-selection"]),
    ("decide numeric-indifferent-mode", &["numeric-indifferent-mode"]),
    ("decide predict", &["predict"]),
    ("decide select", &["select"]),
    ("decide srand", &["srand"]),
    ("explain", &["c", "cs", "ef", "ei", "es", "et", "i", "wt"]),
    ("help", &["?", "man"]),
    ("load file", &["source"]),
    ("load library", &["load-library"]),
    ("load percepts", &["replay-input"]),
    ("load rete-network", &["rn", "rete-net"]),
    ("ls", &["dir"]),
    (
        "output",
        &["clog", "command-to-file", "ctf", "default-wme-depth", "echo-commands", "set-default-depth", "warnings"],
    ),
    (
        "print",
        &[
            "fc",
            "firing-counts",
            "gds_print",
            "matches",
            "memories",
            "p",
            "pc",
            "production-find",
            "ps",
            "varprint",
            "wmes",
        ],
    ),
    ("production break", &["pbreak"]),
    ("production excise", &["ex", "excise"]),
    ("production optimize-attribute", &["multi-attributes"]),
    ("pwd", &["topd"]),
    ("run", &["d", "e", "r", "s", "step"]),
    ("save percepts", &["capture-input"]),
    ("soar init", &["init", "init-soar", "is"]),
    ("soar max-dc-time", &["max-dc-time"]),
    ("soar max-elaborations", &["max-elaborations"]),
    ("soar max-goal-depth", &["max-goal-depth"]),
    ("soar max-gp", &["gp-max"]),
    ("soar max-memory-usage", &["max-memory-usage"]),
    ("soar max-nil-output-cycles", &["max-nil-output-cycles"]),
    ("soar stop", &["interrupt", "ss", "stop", "stop-soar"]),
    ("soar stop-phase", &["set-stop-phase"]),
    ("soar tcl", &["cli", "tcl"]),
    ("soar wait-snc", &["waitsnc"]),
    ("stats", &["soarnews", "st", "timers", "version"]),
    ("trace", &["pw", "pwatch", "verbose", "w", "watch", "watch-wmes"]),
    ("wm activation", &["wma"]),
    ("wm add", &["add-wme", "aw"]),
    ("wm remove", &["remove-wme", "rw"]),
];

/// The words that a command's name stands for.
pub(super) fn expand(name: &str) -> Result<&'static str, String> {
    if let Some((words, _)) = ALIASES.iter().find(|(_, aliases)| aliases.contains(&name)) {
        return Ok(words);
    }
    let names = || ACTIVE.iter().chain(DISPLAY).copied();
    complete(name, names(), "command").map_err(|_| {
        let known = names().chain(ALIASES.iter().flat_map(|(_, aliases)| aliases.iter().copied()));
        let hint = match name {
            "}" => "; is there one closing brace too many?".to_owned(),
            _ => closest(name, known.filter(|known| known.len() > 2 || *known == "sp")),
        };
        format!("there is no command `{}`{hint}", brief(name))
    })
}

/// The one of `known` that `word` spells, or else the only one that it starts.
pub(super) fn complete(
    word: &str,
    known: impl IntoIterator<Item = &'static str> + Clone,
    what: &str,
) -> Result<&'static str, String> {
    let started: Vec<_> = known.clone().into_iter().filter(|candidate| candidate.starts_with(word)).collect();
    match (started.iter().find(|candidate| **candidate == word), &started[..]) {
        (Some(found), _) | (None, [found]) => Ok(found),
        _ => Err(format!("there is no {what} `{}`{}", brief(word), closest(word, known))),
    }
}

pub(super) fn only_displays(name: &str) -> bool {
    expand(name).is_ok_and(|words| DISPLAY.contains(&words))
}

/// Whether a command line is `soar stop`, under any of its names.
pub(super) fn stops(line: &[&str]) -> bool {
    match line {
        ["soar", "stop", ..] => true,
        [name, ..] => expand(name).is_ok_and(|words| words == "soar stop"),
        [] => false,
    }
}
