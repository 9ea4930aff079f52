//! The state of one compilation, and the writing of rules.
//!
//! Rules are put together as Soar text, in pieces that each carry the author's position, and then parsed. They use
//! these variables throughout: `<t>` the top state, `<k>` its `^known`, `<in>` the input link, `<o>` an option (one
//! candidate of an operator), `<r>` a run (one selection of it) and `<p>` the run above. Attributes that start with
//! `*` are the compiler's own; no author's name can.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use tercel_engine::{
    HostFunctions, Vocabulary,
    program::{Role, Rule, SourceMap, SourceSpan},
};
use tercel_text::{Diagnostic, Files, Location};

use super::{
    design::Design,
    hierarchy::Node,
    kinds::Typing,
    syntax::{Expression, Form},
    tokens::{Checked, CompileError},
    value::Value,
};
use crate::{context::LoadContext, report::Report, soar::parse_rule};

const MOST_RULES: usize = 200_000;
const INPUT_LINK: &str = "(<k> ^*in <in>)";

#[derive(Clone, Default)]
pub(super) struct Conditions {
    pieces: Vec<(String, Location)>,
    /// Whether they are known never to hold.
    pub(super) are_impossible: bool,
}

impl Conditions {
    pub(super) fn push(&mut self, text: impl Into<String>, at: Location) {
        self.pieces.push((text.into(), at));
    }

    /// A copy with more, which take the position of the rule.
    pub(super) fn and(&self, text: impl Into<String>) -> Self {
        let mut more = self.clone();
        more.push(text, Location::default());
        more
    }

    pub(super) fn extend(&mut self, other: Self) {
        self.pieces.extend(other.pieces);
        self.are_impossible |= other.are_impossible;
    }

    pub(super) fn fail(&mut self, at: Location) {
        self.push("(<k> ^*never yes)", at);
        self.are_impossible = true;
    }

    pub(super) fn negate(&mut self, inner: Self, at: Location) {
        if inner.pieces.is_empty() {
            self.fail(at);
        } else if !inner.are_impossible {
            self.push("-{", at);
            self.pieces.extend(inner.pieces);
            self.push("}", at);
        }
    }

    pub(super) fn has_negation(&self) -> bool {
        self.pieces.iter().any(|(text, _)| text.starts_with('-'))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }
}

/// Where an expression is worked out.
#[derive(Clone)]
pub(super) struct Scope {
    /// The operator whose arguments can be named; 0 for none.
    pub(super) node: usize,
    /// What every rule in it starts with.
    pub(super) prefix: Conditions,
    /// The variable of the object that holds the arguments and any intermediate values.
    pub(super) holder: &'static str,
    /// The members that aggregates have bound, outermost first.
    pub(super) locals: Vec<(String, Value)>,
}

/// When a rule fires, and how long its work lasts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Elaboration,
    Action,
    /// An action that the next selection must wait for. It gets a twin that makes `^*stale` until it has fired.
    Upkeep,
}

/// What an operator's expressions have asked it to keep track of.
#[derive(Clone, Default)]
pub(super) struct Needs {
    pub(super) start_time: bool,
    pub(super) stop: bool,
    pub(super) runs: bool,
}

pub(super) struct Compiler<'a> {
    pub(super) design: &'a Design,
    pub(super) nodes: &'a [Node],
    pub(super) vocabulary: Option<&'a Vocabulary>,
    pub(super) functions: &'a HostFunctions,
    files: &'a Files,
    report: &'a mut Report,
    /// Whether an error has been found in the operators. The report may also hold those of imported Soar rules.
    has_failed: bool,
    pub(super) rules: Vec<Rule>,
    pub(super) source_map: SourceMap,
    quoted: HashSet<(Location, usize, bool)>,
    /// By node: its own arguments and those above, and its needs.
    pub(super) arguments: Vec<Vec<(String, Typing)>>,
    pub(super) needs: Vec<Needs>,
    /// The definitions compiled so far; `None` for one that failed. And those being compiled.
    pub(super) defined: HashMap<String, Option<Value>>,
    pub(super) defining: Vec<String>,
    pub(super) mentioned: HashSet<String>,
    /// What is being compiled: it names rules, and places whatever has no position of its own.
    pub(super) subject: (String, Location),
    pub(super) uses_count: bool,
    pub(super) uses_age: bool,
    pub(super) uses_edge: bool,
    pub(super) uses_settling: bool,
    /// How often each name of a rule or an attribute has been used.
    names: HashMap<String, usize>,
    serial: usize,
}

impl<'a> Compiler<'a> {
    pub(super) fn new(
        design: &'a Design,
        nodes: &'a [Node],
        vocabulary: Option<&'a Vocabulary>,
        context: &'a mut LoadContext,
    ) -> Self {
        let (rules, defined, defining, mentioned, names, serial, uses_count, uses_age) = Default::default();
        Self {
            design,
            nodes,
            vocabulary,
            functions: context.functions,
            files: &context.files,
            report: &mut context.report,
            has_failed: false,
            rules,
            source_map: SourceMap::default(),
            quoted: HashSet::default(),
            arguments: vec![Vec::new(); nodes.len()],
            needs: vec![Needs::default(); nodes.len()],
            defined,
            defining,
            mentioned,
            subject: ("agent".into(), design.start),
            uses_count,
            uses_age,
            uses_edge: false,
            uses_settling: false,
            names,
            serial,
        }
    }

    /// Reports a mistake and goes on, so that one pass finds many. One with no message has been reported already.
    pub(super) fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        match work(self) {
            Ok(done) => return Some(done),
            Err(CompileError(_, message)) if message.is_empty() => {}
            Err(CompileError(at, message)) => {
                self.fail(self.files.place(Diagnostic::error(message), at.or(self.subject.1)))
            }
        }
        None
    }

    pub(super) fn warn(&mut self, at: Location, message: String) {
        self.report.add(self.files.place(Diagnostic::warning(message), at.or(self.subject.1)));
    }

    pub(super) fn has_errors(&self) -> bool {
        self.has_failed
    }

    fn fail(&mut self, error: Diagnostic) {
        self.has_failed = true;
        self.report.add(error);
    }

    pub(super) fn variable(&mut self) -> String {
        self.serial += 1;
        format!("<v{}>", self.serial)
    }

    /// A new attribute of the compiler's own. It is numbered within its subject, so that an edit elsewhere leaves it
    /// alone, and with it what a reloaded agent has stored there.
    pub(super) fn attribute(&mut self, purpose: &str) -> String {
        self.unique(format!("*{purpose}*{}", self.subject.0))
    }

    fn unique(&mut self, name: String) -> String {
        match self.names.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => name,
            uses => format!("{name}*{uses}"),
        }
    }

    /// Keeps the author's words for an expression, for explanations, and returns its place.
    pub(super) fn quote(&mut self, expression: &Expression, is_test: bool) -> Location {
        let role = match expression.form {
            Form::Aggregate("any" | "all", ..) if is_test => Role::Quantifier,
            _ if is_test => Role::Test,
            _ => Role::Value,
        };
        if let Some(words) =
            expression.phrase.as_ref().filter(|words| self.quoted.insert((words.at, words.len(), is_test)))
        {
            let [start, end] = [words.at, words.at.plus(words.len())].map(|at| self.files.position(at));
            self.source_map.phrases.push(SourceSpan::new(
                words.split_whitespace().collect::<Vec<_>>().join(" "),
                start,
                end,
                role,
            ));
        }
        expression.at
    }

    /// Says what it means that the last rule has fired, for explanations. `at` is the field that it comes from.
    pub(super) fn document(&mut self, meaning: &str, at: Location) {
        if let Some(rule) = self.rules.last_mut() {
            rule.documentation = Some(meaning.into());
            rule.position = self.files.position(at.or(self.subject.1));
        }
    }

    fn scope(node: usize, holder: &'static str, conditions: String) -> Scope {
        let prefix = Conditions::default().and(format!("(state <t> ^known <k>) {INPUT_LINK} {conditions}"));
        Scope { node, prefix, holder, locals: Vec::new() }
    }

    pub(super) fn global(&self) -> Scope {
        Self::scope(0, "<k>", String::new())
    }

    /// For each candidate of an operator.
    pub(super) fn option(&self, node: usize) -> Scope {
        Self::scope(node, "<o>", format!("(<k> ^*option*{} <o>)", self.nodes[node].path))
    }

    /// While an operator is selected.
    pub(super) fn run(&self, node: usize) -> Scope {
        Self::scope(node, "<r>", format!("(<k> ^*run*{} <r>)", self.nodes[node].path))
    }

    /// Just after an operator that started has ended.
    pub(super) fn stopping(&self, node: usize) -> Scope {
        Self::scope(node, "<r>", format!("(<k> ^*started*{} <r>) (<r> ^*ended yes)", self.nodes[node].path))
    }

    pub(super) fn rule(&mut self, purpose: &str, mode: Mode, scope: &Scope, conditions: &Conditions, actions: &str) {
        if mode == Mode::Upkeep {
            self.rule(&format!("{purpose}*due"), Mode::Elaboration, scope, conditions, "(<k> ^*stale yes)");
        }
        let name = self.unique(format!("{}*{purpose}", self.subject.0));
        let flag = if mode == Mode::Elaboration { ":i-support" } else { ":o-support" };
        let mut text = format!("{name} {flag} ");
        let mut starts = vec![(0, Location::default())];
        let pieces = || scope.prefix.pieces.iter().chain(&conditions.pieces);
        // Finding the input link costs a token for each match, so a rule that has no use for it goes without.
        let mentions: usize = pieces().map(|(piece, _)| piece.matches("<in>").count()).sum();
        let unused = (mentions == 1 && !actions.contains("<in>")).then_some(INPUT_LINK);
        for (piece, at) in pieces() {
            starts.push((text.len(), *at));
            text.extend([&*unused.map_or(piece.into(), |unused| Cow::from(piece.replacen(unused, "", 1))), " "]);
        }
        starts.push((text.len(), Location::default()));
        text.extend(["--> ", actions]);
        let locate = |offset: usize| {
            let (_, at) = starts[starts.partition_point(|&(start, _)| start <= offset) - 1];
            self.files.position(at.or(self.subject.1))
        };
        match parse_rule(&text, &locate, self.functions) {
            Ok(_) if self.rules.len() == MOST_RULES => {
                self.fail(Diagnostic::error(format!("the operators make more than {MOST_RULES} rules")));
            }
            Ok(mut rule) => {
                rule.generated = true;
                self.rules.push(rule);
            }
            Err(errors) => errors.into_iter().for_each(|error| self.fail(self.files.quote(error))),
        }
    }

    /// Writes a rule that tests only what its scope and one piece of text say.
    pub(super) fn plain(&mut self, purpose: &str, mode: Mode, scope: &Scope, conditions: &str, actions: &str) {
        self.rule(purpose, mode, scope, &Conditions::default().and(conditions), actions);
    }
}
