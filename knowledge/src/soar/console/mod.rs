//! Soar's commands, on an agent that is running.
//!
//! The loader's own `Interpreter` carries them out. A `Session` stands in front of it: it takes the commands that show or
//! move the agent, which a load ignores, and words Soar's replies to the rest. `live` gives the agent the rules and
//! settings as they then are.

mod files;
mod inspect;
mod live;
mod memory_text;
mod print;
mod replies;
mod request;
mod rule_text;
mod session;
mod trace;

use std::time::Duration;

use tercel_engine::{Agent, Editor, HostFunctions, Phase, PrintOptions, Stop, Stride, WorkingMemory};
use tercel_text::{Diagnostic, Severity, Source};

pub use {
    super::rulebook::RuleChange,
    request::{Request, Run, Unit},
    trace::TraceText,
};

use super::{
    Interpreter,
    aliases::Aliases,
    commands::Command,
    quota::Quota,
    script::{Script, Word},
};
use crate::{context::LoadContext, report::Report, store::Store};
use {live::Live, session::Session};

/// An agent of Soar rules that takes Soar's commands at any time, and answers in Soar's words.
///
/// A change of rules, settings or concepts compiles the knowledge again when the agent is next needed, so it is best to
/// make many at once.
///
/// ```
/// use tercel_engine::{HostFunctions, Stride};
/// use tercel_knowledge::Console;
///
/// let mut console = Console::new(HostFunctions::default(), 1);
/// assert_eq!(console.execute("sp {greet (state <s> ^superstate nil) --> (<s> ^said hello)}").text, "*");
/// // The input phase, and then the proposal phase.
/// console.advance(Stride::Phase)?;
/// console.advance(Stride::Phase)?;
/// assert!(console.execute("print <s>").text.contains("^said hello"));
/// # Ok::<(), String>(())
/// ```
pub struct Console {
    functions: HostFunctions,
    interpreter: Interpreter,
    live: Live,
}

/// What came of one command.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Reply {
    /// What Soar would have answered or, where programs do not parse that, the same in other words.
    pub text: String,
    /// Why it failed, if it did. A file's commands before the one at fault have taken effect.
    pub error: Option<String>,
    /// What is doubtful in the rules that it has loaded.
    pub warnings: Vec<Diagnostic>,
    /// The rules that came and went.
    pub changes: Vec<RuleChange>,
    /// What is left for the host to do, since it may have other agents, and listeners to tell.
    pub request: Option<Request>,
    /// How many bytes of the line the command took up. The rest are further commands.
    pub length: usize,
}

/// The words of the first command in a line, and how many bytes they take up.
fn first_command(line: &str) -> Result<(Vec<Word<'_>>, usize), String> {
    let (mut script, mut words) = (Script::new(line), Vec::new());
    script.command(&mut words).map_err(|error| error.message)?;
    Ok((words, script.offset()))
}

impl Console {
    /// An agent with no rules, whose rules will be able to call these functions.
    pub fn new(functions: HostFunctions, seed: u64) -> Self {
        Self { interpreter: Interpreter::of_live_agent(None), live: Live::new(functions.clone(), seed), functions }
    }

    /// Takes up an agent as it is. `None` if it has an operator file, which Soar's commands cannot change.
    pub fn of(agent: Agent, functions: HostFunctions, seed: u64) -> Option<Self> {
        let program = Some(agent.knowledge().program()).filter(|program| program.operators.is_none())?;
        let mut console = Self { interpreter: Interpreter::of_live_agent(Some(program)), ..Self::new(functions, seed) };
        console.live.replace(agent);
        Some(console)
    }

    /// Carries out the first command of a line.
    pub fn execute(&mut self, line: &str) -> Reply {
        // A command that cannot be split off is left for the interpreter to find fault with.
        let length = first_command(line).map_or(line.len(), |(_, length)| length);
        let mut context = LoadContext::new(&self.functions, &Store::Disk);
        context.report = Report::until_first_error();
        let mut session = Session::new(&mut self.live);
        self.interpreter.execute_line(Source::new("command", &line[..length]), &mut session, &mut context);
        let diagnostics = context.report.into_diagnostics().into_iter();
        let (errors, warnings): (Vec<_>, _) = diagnostics.partition(|it| it.severity == Severity::Error);
        let reply =
            Reply { error: errors.first().map(Diagnostic::to_string), warnings, length, ..session.into_reply() };
        if self.live.trace.log.is_some() {
            let answer = reply.error.as_ref().unwrap_or(&reply.text);
            self.live.trace.write_log(&format!("\n> {}\n{answer}", line[..length].trim_matches([' ', '\n', ';'])));
        }
        reply
    }

    /// Whether a line starts with one of Soar's commands.
    pub fn knows(line: &str) -> bool {
        let name = line.split_whitespace().next().unwrap_or_default();
        Command::read(&[Word::synthetic(name, 0)], &Aliases::default(), &mut Quota::default()).is_ok()
    }

    /// Carries out a command that only shows something, on any agent. Floats have all their digits, and it is an error
    /// to name what is not there. `None` if it is no such command.
    pub fn inspect(agent: &Agent, line: &str) -> Option<Result<String, String>> {
        let mut options = PrintOptions::default();
        options.is_exact = true;
        let (words, _) = first_command(line).ok()?;
        inspect::inspect(agent, &Command::read(&words, &Aliases::default(), &mut Quota::default()).ok()?, options)
    }

    /// Carries out a `print` of an object in the middle of a firing, when nothing else of an agent can be reached.
    pub fn print_in_firing(memory: WorkingMemory<'_>, line: &str) -> Result<String, String> {
        match Command::read(&first_command(line)?.0, &Aliases::default(), &mut Quota::default())? {
            command if command.name == "print" => print::print_object(memory, &command),
            _ => Err("while a rule fires, the only command is `print` of an object".into()),
        }
    }

    /// The agent, with all that commands have changed. The error is for rules that cannot be run.
    pub fn agent(&mut self) -> Result<&mut Agent, String> {
        self.live.settle(&mut self.interpreter, &mut LoadContext::new(&self.functions, &Store::Disk))
    }

    /// The agent, perhaps without the latest changes to its knowledge.
    pub fn agent_as_it_was(&mut self) -> &mut Agent {
        &mut self.live.agent
    }

    /// Runs a phase or a wave, and adds to the [text](Self::text).
    #[inline]
    pub fn advance(&mut self, stride: Stride) -> Result<Stop, String> {
        if self.live.is_stale() {
            self.agent()?;
        }
        Ok(self.live.advance(stride))
    }

    /// Makes a batch of changes to working memory.
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Editor<'_>) -> T) -> Result<T, String> {
        self.agent()?;
        Ok(self.live.edit(change))
    }

    /// Carries out a [`Request::Restart`].
    pub fn restart(&mut self) {
        self.live.restart(&mut self.interpreter);
    }

    /// How many times it has been restarted, by the host or by a file.
    pub fn restarts(&self) -> u64 {
        self.live.restarts
    }

    /// How many decision cycles it has completed since then.
    pub fn cycles(&self) -> u64 {
        self.live.cycles
    }

    /// The rules that fired in the last stride, as places among the agent's [rules](Agent::rules), each with the
    /// [position](TraceText::position) that the text had reached.
    pub fn fired(&self) -> &[(u32, usize)] {
        &self.live.fired
    }

    /// The phase before which a run of decisions is to stop.
    pub fn stop_phase(&self) -> Phase {
        match self.interpreter.configuration.stop_phase {
            "input" => Phase::Input,
            "propose" => Phase::Propose,
            "decision" => Phase::Decide,
            "output" => Phase::Output,
            _ => Phase::Apply,
        }
    }

    /// The setting of that name, as commands have left it.
    pub fn max_nil_output_cycles(&self) -> u32 {
        self.interpreter.configuration.settings.max_nil_output_cycles
    }

    /// Says whether anyone reads the [text](Self::text), and the [XML](Self::xml). Until then neither is put together.
    pub fn listen(&mut self, text: bool, xml: bool) {
        (self.live.trace.keeps_text, self.live.trace.keeps_xml) = (text, xml);
    }

    /// Adds the host's own words to the text and, if they are a message, to the XML.
    pub fn say(&mut self, text: &str, is_message: bool) {
        let start = self.text().position();
        self.live.trace.say(is_message.then_some("message"), text);
        self.live.trace.pass_on(start);
    }

    /// The decisions, writes and messages of the [text](Self::text), as the elements of Soar's structured trace.
    pub fn xml(&mut self) -> &mut String {
        &mut self.live.trace.xml
    }

    /// The trace and what rules have written, for the host to take.
    pub fn text(&self) -> &TraceText {
        &self.live.text
    }

    /// Adds to the time that `stats` reports, since the engine reads no clock.
    pub fn add_time(&mut self, time: Duration) {
        self.live.time += time;
    }
}
