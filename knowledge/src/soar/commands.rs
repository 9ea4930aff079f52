//! Which of Soar's commands a line gives, under whatever name.
//!
//! A command may be given by an alias, or by any start of its name that no other name has. What comes out always has the
//! full names that the table here has.

use tercel_text::{brief, closest};

use super::{
    aliases::{Aliases, default_names},
    options::{complete, is_option},
    quota::Quota,
    script::Word,
};

/// Each command, and its subcommands.
const COMMANDS: &[(&str, &str)] = &[
    ("alias", ""),
    ("cd", ""),
    ("chunk", ""),
    ("debug", "? allocate internal-symbols port time"),
    (
        "decide",
        "? help indifferent-selection numeric-indifferent-mode predict select set-random-seed srand utility-cutoff",
    ),
    ("dirs", ""),
    ("echo", ""),
    ("epmem", ""),
    ("explain", ""),
    ("gp", ""),
    ("help", ""),
    ("learn", ""),
    ("load", "? file help library percepts rete-network"),
    ("ls", ""),
    (
        "output",
        "? agent-logs agent-writes callbacks command-to-file console echo-commands enabled help log print-depth warnings",
    ),
    ("popd", ""),
    ("preferences", ""),
    ("print", ""),
    ("production", "? break excise find firing-counts help matches memory-usage optimize-attribute watch"),
    ("pushd", ""),
    ("pwd", ""),
    ("rl", ""),
    ("run", ""),
    ("save", "? agent chunks help percepts rete-network"),
    ("smem", ""),
    (
        "soar",
        "? help init keep-all-top-oprefs max-dc-time max-elaborations max-goal-depth max-gp max-learned-rules \
         max-memory-usage max-nil-output-cycles stop stop-phase tcl timers version wait-snc",
    ),
    ("sp", ""),
    ("stats", ""),
    ("svs", ""),
    ("trace", ""),
    ("visualize", ""),
    ("wm", "? activation add help remove watch"),
];

/// How many times `time` and `command-to-file` may wrap one command. An alias can make that endless.
const MAX_WRAPPERS: usize = 16;

pub(super) struct Command<'a> {
    pub(super) name: &'static str,
    /// Empty if there is none.
    pub(super) subcommand: &'static str,
    /// Its options and operands.
    pub(super) words: Vec<Word<'a>>,
    /// The file that `command-to-file` names for its text, and whether to append to it.
    pub(super) redirection: Option<(Word<'a>, bool)>,
}

fn names() -> impl Iterator<Item = &'static str> + Clone {
    COMMANDS.iter().map(|&(name, _)| name)
}

/// Whether a word is the whole of a command's name or of an alias, and too long to be one by chance.
pub(super) fn is_command_name(word: &str) -> bool {
    word.len() > 1 && names().chain(default_names()).any(|name| name == word)
}

impl<'a> Command<'a> {
    /// `time` and `command-to-file` stand for the command that they are given.
    pub(super) fn read(line: &[Word<'a>], aliases: &Aliases, quota: &mut Quota) -> Result<Self, String> {
        let mut line = line.to_vec();
        let mut redirection = None;
        for _ in 0..MAX_WRAPPERS {
            let Self { name, subcommand, mut words, .. } = Self::outermost(&line, aliases, quota)?;
            match (name, subcommand) {
                ("debug", "time") => {}
                ("output", "command-to-file") => {
                    let appends =
                        |word: &Word| word.text == "-a" || word.text.len() > 2 && "--append".starts_with(&*word.text);
                    // Its own words are a file's name, and perhaps `--append`.
                    let own = 1 + usize::from(words.iter().take(2).any(appends));
                    redirection = words.drain(..own.min(words.len())).find(|it| !appends(it)).map(|it| (it, own > 1));
                }
                _ => return Ok(Self { name, subcommand, words, redirection }),
            }
            if words.is_empty() {
                return Err(format!("`{subcommand}` needs a command to carry out"));
            }
            line = words;
        }
        Err(format!("`time` and `command-to-file` are nested more than {MAX_WRAPPERS} deep"))
    }

    /// The command that a line gives, without looking inside `time` or `command-to-file`.
    fn outermost(line: &[Word<'a>], aliases: &Aliases, quota: &mut Quota) -> Result<Self, String> {
        let (first, rest) = line.split_first().ok_or("there is no command")?;
        let meaning = aliases.meaning(&first.text);
        quota.spend(meaning[1..].iter().map(|word| word.len() + 1).sum())?;
        let name = complete(meaning[0], names(), "command").map_err(|_| unknown(meaning[0]))?;
        let added = meaning[1..].iter().map(|word| Word::synthetic(word, first.offset));
        let mut words: Vec<_> = added.chain(rest.iter().cloned()).collect();
        let (_, subcommands) = COMMANDS.iter().find(|&&(other, _)| other == name).expect("it is one of them");
        let subcommand = match words.iter().position(|word| !is_option(&word.text)) {
            Some(place) if !subcommands.is_empty() => {
                complete(&words.remove(place).text, subcommands.split(' '), &format!("`{name}` command"))?
            }
            _ => "",
        };
        Ok(Self { name, subcommand, words, redirection: None })
    }

    pub(super) fn texts(&self) -> Vec<&str> {
        self.words.iter().map(|word| &*word.text).collect()
    }

    /// Whether it only prints, or controls printing, whatever its words.
    pub(super) fn only_displays(&self) -> bool {
        match self.name {
            "debug" | "dirs" | "echo" | "explain" | "help" | "ls" | "output" | "preferences" | "print" | "pwd"
            | "stats" | "trace" | "visualize" => true,
            "chunk" => matches!(&self.words[..], [word] if word.text == "stats"),
            "decide" | "load" | "production" | "save" | "soar" | "wm" => match self.subcommand {
                "" => self.words.is_empty(),
                "?" | "find" | "firing-counts" | "help" | "matches" | "memory-usage" | "predict" | "timers"
                | "version" | "watch" => true,
                _ => false,
            },
            _ => false,
        }
    }
}

/// The message for a word that is no command's name.
fn unknown(name: &str) -> String {
    let hint = match name {
        "}" => "; is there one closing brace too many?".to_owned(),
        _ => closest(name, names().chain(default_names()).filter(|known| known.len() > 2 || *known == "sp")),
    };
    format!("there is no command `{}`{hint}", brief(name))
}
