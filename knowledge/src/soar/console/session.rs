//! One command of a console's host, with those of the files that it sources.

use tercel_engine::{Controls, Identifier, Phase, Stop, Stride, Symbol, program::Constant};

use super::{
    Reply, Request, RuleChange, Run, Unit, files,
    inspect::{firing_counts, inspect, statistics},
    live::Live,
    memory_text,
    replies::{self, SourceSummary},
};
use crate::{
    context::LoadContext,
    soar::{
        Interpreter,
        commands::Command,
        concepts::read_cue,
        interpreter::Frontend,
        lexer::{Lexer, Token},
        memories::{EPMEM, SMEM},
        options::{Arguments, complete, is_option, switch, whole},
        training::MAX_DECISIONS,
    },
};

pub(super) struct Session<'a> {
    live: &'a mut Live,
    reply: Reply,
    sources: SourceSummary,
}

/// The text of a command that the session has carried out itself, or `None` if it is the interpreter's.
type Answer = Result<Option<String>, String>;

impl Frontend for Session<'_> {
    fn before(
        &mut self,
        command: &Command,
        interpreter: &mut Interpreter,
        context: &mut LoadContext,
    ) -> Result<bool, String> {
        if !matches!(command.name, "sp" | "gp") && self.reply.text.ends_with('*') {
            self.reply.text += " \n";
        }
        let Some(text) = self.carry_out(command, interpreter, context)? else { return Ok(false) };
        self.answer(command, text, interpreter, context).map(|()| true)
    }

    fn after(
        &mut self,
        command: &Command,
        has_failed: bool,
        interpreter: &mut Interpreter,
        context: &mut LoadContext,
    ) -> Result<(), String> {
        let changes = interpreter.rules.take_changes();
        let removed =
            changes.iter().filter_map(|it| if let RuleChange::Removed(name) = it { Some(name) } else { None });
        if removed.clone().next().is_some() {
            self.live.revise(interpreter).removed.extend(removed.cloned());
        }
        if !self.live.is_stale()
            && interpreter.configuration.current() != self.live.agent.knowledge().program().settings
        {
            self.live.revise(interpreter);
        }
        let text = match (command.name, command.subcommand) {
            _ if has_failed => String::new(),
            ("load", "file") => self.sources.leave(),
            ("sp" | "gp", _) => self.sources.define(&changes),
            ("production", "excise") => self.sources.excise(&changes),
            ("decide", "srand" | "set-random-seed") => {
                self.live.reseed(interpreter.configuration.seed);
                replies::seeded(interpreter.configuration.seed)
            }
            _ => match replies::of_setting(command, interpreter) {
                Err(_) if interpreter.is_in_file() => String::new(),
                text => text?,
            },
        };
        self.reply.changes.extend(changes);
        self.answer(command, text, interpreter, context)
    }
}

impl<'a> Session<'a> {
    pub(super) fn new(live: &'a mut Live) -> Self {
        Self { live, reply: Reply::default(), sources: SourceSummary::default() }
    }

    pub(super) fn into_reply(self) -> Reply {
        self.reply
    }

    /// Adds to the reply, or carries out `command-to-file`. Only the host's own command may write a file.
    fn answer(
        &mut self,
        command: &Command,
        text: String,
        interpreter: &Interpreter,
        context: &LoadContext,
    ) -> Result<(), String> {
        match &command.redirection {
            None => self.reply.text += &text,
            Some(_) if interpreter.is_in_file() => {}
            Some((file, appends)) => {
                let text = std::mem::take(&mut self.reply.text) + &text;
                files::save(&interpreter.directories.resolve(file, context.store), text.as_bytes(), *appends)?;
            }
        }
        Ok(())
    }

    fn carry_out(&mut self, command: &Command, interpreter: &mut Interpreter, context: &mut LoadContext) -> Answer {
        let words = command.texts();
        let is_hosts = !interpreter.is_in_file();
        if let Some(text) = files::write(command, self.live, interpreter, context)? {
            return Ok(Some(text));
        }
        let text = match (command.name, command.subcommand) {
            ("sp" | "gp", _) | ("production", "excise" | "break") => {
                self.live.revise(interpreter);
                return Ok(None);
            }
            ("load", "file") => {
                self.reply.text += &self.sources.enter(&words);
                return Ok(None);
            }
            ("smem" | "epmem", _) => return self.memory(command, interpreter, context),
            ("run", _) if is_hosts => self.request(Request::Run(Run::read(command)?)),
            ("run", _) => self.run(Run::read(command)?, interpreter, context)?,
            ("soar", "stop") if is_hosts => {
                self.request(Request::Stop { is_alone: !words.is_empty() && is_option(words[0]) })
            }
            ("soar", "init") => {
                self.restart(interpreter);
                "\nAgent reinitialized.\n".into()
            }
            ("soar", "version") => format!("{}\n", replies::version()),
            ("echo", _) => match &words[..] {
                ["-n" | "--nonewline", rest @ ..] => rest.join(" "),
                _ => words.join(" ") + "\n",
            },
            ("pwd", _) => interpreter.directories.absolute().display().to_string(),
            ("trace", _) => self.trace(&words)?,
            ("output", name) => self.output(name, &words)?,
            ("wm", "add" | "remove") => {
                self.live.settle(interpreter, context)?;
                self.edit(command.subcommand, &words)?
            }
            ("production", "watch") => self.watch(&words)?,
            _ if command.only_displays() => return self.display(command, interpreter, context).map(Some),
            _ => return Ok(None),
        };
        Ok(Some(text))
    }

    fn request(&mut self, request: Request) -> String {
        self.reply.request = Some(request);
        String::new()
    }

    fn restart(&mut self, interpreter: &mut Interpreter) {
        if interpreter.is_in_file() {
            self.live.restart(interpreter);
        } else {
            self.request(Request::Restart);
        }
    }

    /// A file's `run` is made at once, and the host hears nothing of its phases.
    fn run(&mut self, run: Run, interpreter: &mut Interpreter, context: &mut LoadContext) -> Result<String, String> {
        if run.unit != Unit::Decision {
            return Err("in a file, `run` takes a number of decisions, and no other unit".into());
        }
        let start = self.live.settle(interpreter, context)?.decisions();
        while run.count != Some(self.live.agent.decisions() - start)
            && self.live.advance(Stride::Phase) == Stop::Decided
        {
            if self.live.agent.decisions() - start > MAX_DECISIONS && Controls::phase(&self.live.agent) == Phase::Apply
            {
                return Err(format!("a run in a file may make {MAX_DECISIONS} decisions"));
            }
        }
        Ok(String::new())
    }

    /// In a file, a command that would only display is never an error, as when it is loaded.
    fn display(
        &mut self,
        command: &Command,
        interpreter: &mut Interpreter,
        context: &mut LoadContext,
    ) -> Result<String, String> {
        let name = format!("{} {}", command.name, command.subcommand);
        let outcome = match (command.name, command.subcommand) {
            ("soar", "timers") => Ok(String::new()),
            ("print" | "preferences" | "stats" | "smem" | "epmem", _) | ("production", "matches" | "firing-counts") => {
                self.live.settle(interpreter, context)?;
                match (command.name, command.subcommand) {
                    ("stats", _) => statistics(self.live, &command.texts()),
                    (_, "firing-counts") => firing_counts(self.live, &command.texts()),
                    _ => inspect(&self.live.agent, command, self.live.print_options)
                        .unwrap_or_else(|| Err(format!("this use of `{}` is not supported", command.name))),
                }
            }
            ("soar" | "decide", "") => replies::of_setting(command, interpreter),
            ("chunk", _) => Err("`chunk stats` is not supported; `stats` counts the chunks".into()),
            _ => Err(format!("`{}` is not supported", name.trim_end())),
        };
        if interpreter.is_in_file() { Ok(outcome.unwrap_or_default()) } else { outcome }
    }

    fn memory(&mut self, command: &Command, interpreter: &mut Interpreter, context: &mut LoadContext) -> Answer {
        let is_semantic = command.name == "smem";
        let arguments = Arguments::read(&command.texts(), if is_semantic { SMEM } else { EPMEM })?;
        match (arguments.only_option()?, &arguments.operands[..]) {
            ("set" | "get" | "enable" | "disable", _) => Ok(None),
            ("add" | "remove" | "clear" | "init" | "close", _) => {
                self.live.revise(interpreter).clears_episodes |= !is_semantic;
                Ok(None)
            }
            ("query", [cue]) => {
                self.live.settle(interpreter, context)?;
                let cue = read_cue(cue).map_err(|error| error.message)?;
                let found = self.live.controls().query(cue.demands(true), cue.demands(false));
                Ok(Some(memory_text::query(&self.live.agent, found)))
            }
            ("backup" | "export", _) if interpreter.is_in_file() => Ok(None),
            _ => self.display(command, interpreter, context).map(Some),
        }
    }

    /// Of the options of `trace`, only the level has any effect.
    fn trace(&mut self, words: &[&str]) -> Result<String, String> {
        let level = match words {
            [] => return Ok(format!("Trace level {}\n", self.live.trace.level)),
            ["-N" | "--none"] => 0,
            ["-l" | "--level", level, ..] => whole(level)?,
            [level, ..] if !is_option(level) => whole(level)?,
            _ => return Ok(String::new()),
        };
        let text = replies::trace_level(level).ok_or("a trace level is from 0 to 5")?;
        self.live.trace.level = level;
        Ok(text)
    }

    fn watch(&mut self, words: &[&str]) -> Result<String, String> {
        let arguments = Arguments::read(words, &[('d', "disable"), ('d', "off"), ('e', "enable"), ('e', "on")])?;
        let watched = &mut self.live.trace.watched;
        match (arguments.has("disable"), &arguments.operands[..]) {
            (true, []) => watched.clear(),
            (true, names) => watched.retain(|name| !names.contains(&&**name)),
            (false, names) => watched.extend(names.iter().map(|&name| name.to_owned())),
        }
        Ok(String::new())
    }

    fn output(&mut self, name: &str, words: &[&str]) -> Result<String, String> {
        let value = match (name, words) {
            ("print-depth", []) => return Ok(format!("{name} is {}\n", self.live.print_options.depth)),
            (_, [value]) => value,
            _ => return Ok(String::new()),
        };
        let value = complete(value.trim_start_matches('-'), ["on", "off"], "value").unwrap_or(value);
        match name {
            "enabled" | "callbacks" => self.live.trace.is_enabled = switch(value)?,
            "agent-writes" => self.live.trace.has_writes = switch(value)?,
            "print-depth" => self.live.print_options.depth = whole(value)?,
            _ => {}
        }
        Ok(format!("{name} is now {value}\n"))
    }

    /// `wm add` and `wm remove`.
    fn edit(&mut self, action: &str, words: &[&str]) -> Result<String, String> {
        let memory = Controls::memory(&self.live.agent);
        let (object, attribute, value) = match (action, words) {
            ("remove", [timetag]) => {
                let timetag = whole(timetag)?;
                let is_removed = self.live.edit(|editor| editor.remove(timetag));
                return is_removed.then(String::new).ok_or_else(|| format!("no element {timetag} can be removed"));
            }
            ("add", &[object, attribute, value] | &[object, "^", attribute, value]) => (object, attribute, value),
            _ => return Err("`wm add` takes an object, an attribute and a value, and `wm remove` a timetag".into()),
        };
        let object = memory.find(object).ok_or_else(|| format!("there is no {object} in working memory"))?;
        let [attribute, held] =
            [attribute.trim_start_matches('^'), value].map(|word| (memory.find(word), constant(word)));
        let timetag = self.live.edit(|editor| match value {
            "*" => editor.add_object(object, symbol(&attribute), 'I').map(|(timetag, _)| timetag),
            _ => editor.add(object, symbol(&attribute), symbol(&held)),
        });
        timetag.map(|timetag| format!("Timetag: {timetag}")).ok_or_else(|| "this element cannot be added".into())
    }
}

fn constant(word: &str) -> Constant {
    match Lexer::new(word).next() {
        Ok((Token::Constant(constant), _)) => constant,
        _ => word.into(),
    }
}

/// A word stands for the object of its name if there is one, and else for a constant.
fn symbol((object, constant): &(Option<Identifier>, Constant)) -> Symbol<'_> {
    object.map_or(constant.into(), Symbol::Identifier)
}
