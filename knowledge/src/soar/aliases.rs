//! Other names for commands: Soar's own, and those that a file makes with `alias`.
//!
//! A name is looked up once among a file's aliases and once among Soar's, so no alias can expand without end.

use foldhash::HashMap;

use super::options::{Arguments, is_option};

/// Soar's own aliases, by the words that they stand for.
const DEFAULTS: &[(&str, &[&str])] = &[
    ("alias", &["a"]),
    ("alias -r", &["un", "unalias"]),
    ("cd", &["chdir"]),
    ("chunk max-chunks", &["max-chunks"]),
    ("chunk naming-style", &["chunk-name-format"]),
    ("chunk stats", &["cs"]),
    ("debug allocate", &["allocate"]),
    ("debug internal-symbols", &["internal-symbols"]),
    ("debug port", &["port"]),
    ("debug time", &["time"]),
    ("decide indifferent-selection", &["inds", "indifferent-selection"]),
    ("decide numeric-indifferent-mode", &["numeric-indifferent-mode"]),
    ("decide predict", &["predict"]),
    ("decide select", &["select"]),
    ("decide srand", &["srand"]),
    ("explain", &["c", "ef", "ei", "es", "et", "i", "wt"]),
    ("help", &["?", "man"]),
    ("load file", &["source"]),
    ("load library", &["load-library"]),
    ("load percepts", &["replay-input"]),
    ("load rete-network", &["rn", "rete-net"]),
    ("ls", &["dir"]),
    ("output command-to-file", &["command-to-file", "ctf"]),
    ("output echo-commands", &["echo-commands"]),
    ("output log", &["clog"]),
    ("output print-depth", &["default-wme-depth", "set-default-depth"]),
    ("output warnings", &["warnings"]),
    ("print", &["p"]),
    ("print --chunks", &["pc"]),
    ("print --depth 100 --varprint", &["varprint"]),
    ("print --gds", &["gds_print"]),
    ("print --internal", &["wmes"]),
    ("print --stack", &["ps"]),
    ("production break", &["pbreak"]),
    ("production excise", &["ex", "excise"]),
    ("production find", &["production-find"]),
    ("production firing-counts", &["fc", "firing-counts"]),
    ("production matches", &["matches"]),
    ("production memory-usage", &["memories"]),
    ("production optimize-attribute", &["multi-attributes"]),
    ("production watch", &["pw", "pwatch"]),
    ("pwd", &["topd"]),
    ("run", &["r"]),
    ("run -d", &["d", "step"]),
    ("run -e", &["e"]),
    ("run 1", &["s"]),
    ("save percepts", &["capture-input"]),
    ("soar", &["soarnews"]),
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
    ("soar timers", &["timers"]),
    ("soar version", &["version"]),
    ("soar wait-snc", &["waitsnc"]),
    ("stats", &["st"]),
    ("trace", &["verbose", "w", "watch"]),
    ("wm activation", &["wma"]),
    ("wm add", &["add-wme", "aw"]),
    ("wm remove", &["remove-wme", "rw"]),
    ("wm watch", &["watch-wmes"]),
];

pub(super) fn default_names() -> impl Iterator<Item = &'static str> + Clone {
    DEFAULTS.iter().flat_map(|(_, names)| names.iter().copied())
}

/// The aliases that a load has made. One with no words has been removed, and hides Soar's own of that name.
#[derive(Default)]
pub(super) struct Aliases(HashMap<String, Vec<String>>);

impl Aliases {
    /// The words that a name stands for, which are itself if it is no alias. A file's alias may start with one of Soar's.
    pub(super) fn meaning<'a>(&'a self, name: &'a str) -> Vec<&'a str> {
        let (name, rest) = match self.0.get(name).map(|words| words.split_first()) {
            Some(Some((first, rest))) => (first.as_str(), rest),
            Some(None) => return vec![name],
            None => (name, &[][..]),
        };
        let mut words: Vec<_> = match DEFAULTS.iter().find(|(_, names)| names.contains(&name)) {
            Some((words, _)) => words.split(' ').collect(),
            None => vec![name],
        };
        words.extend(rest.iter().map(String::as_str));
        words
    }

    /// Carries out `alias WORDS`. Options after the first word of the meaning belong to it.
    pub(super) fn configure(&mut self, words: &[&str]) -> Result<(), String> {
        match words {
            [name, meaning @ ..] if !is_option(name) && meaning.first().is_some_and(|first| !is_option(first)) => {
                self.0.insert((*name).to_owned(), meaning.iter().map(|&word| word.to_owned()).collect());
            }
            _ => {
                let arguments = Arguments::read(words, &[('r', "remove")])?;
                match (arguments.has("remove"), &arguments.operands[..]) {
                    (true, &[name]) => {
                        self.0.insert(name.to_owned(), Vec::new());
                    }
                    (true, [_, _, ..]) => return Err("`alias --remove` takes one name".into()),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
