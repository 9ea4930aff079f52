//! Reads a rule's right-hand side.
//!
//! A path such as `^a.b` and a list of values are written out, so that each action makes one preference or one call.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use std::borrow::Cow;

use tercel_engine::{
    Identifier, PrintOptions, builtin_functions,
    program::{Action, Call, Constant, Expression, Name, Preference, Term},
};
use tercel_text::{brief, closest};

use super::{
    aliases::Aliases,
    commands::Command,
    error::SyntaxError,
    lexer::Token,
    memories::{EPMEM, SMEM},
    options::Arguments,
    parser::Parser,
    print_options::read_print,
    quota::Quota,
    script::Word,
};

/// Functions that Soar has and we do not, unless the host provides them, with the reason.
const REFUSED: &[(&str, &str)] = &[
    ("accept", "the engine reads no keyboard"),
    ("timestamp", "the engine reads no clock; sense the game's time, or use (dc)"),
    ("from-st-xml", "the engine reads no XML"),
];

fn text(text: &str) -> Expression {
    Expression::Term(Term::Constant(text.into()))
}

impl Parser<'_> {
    pub(super) fn action(&mut self, actions: &mut Vec<Action>) -> Result<(), SyntaxError> {
        self.expect("(", "to start an action")?;
        let Token::Variable(identifier) = self.token else {
            if let Some(call) = self.call(false)? {
                actions.push(Action::Call(call));
            }
            return Ok(());
        };
        self.advance()?;
        while !self.at(")") {
            self.repeat(identifier.len())?;
            self.make(identifier.into(), actions)?;
        }
        self.advance()?;
        Ok(())
    }

    /// Reads `^a.b.c` and its values, each with its preferences.
    fn make(&mut self, mut identifier: Name, actions: &mut Vec<Action>) -> Result<(), SyntaxError> {
        let mut position = self.position();
        self.expect("^", "and an attribute, or `)`")?;
        let mut attribute_start = self.offset;
        let mut attribute = self.operand_of_action()?;
        while self.eat(".")? {
            // Each step of a path makes a new object, on which the rest of the path is made.
            let next = self.fresh_variable(attribute.term());
            let value = self.shared.operand(Expression::Term(Term::Variable(next.clone())));
            actions.push(Action::Prefer { identifier, attribute, value, preference: Preference::Acceptable, position });
            identifier = next;
            position = self.position();
            attribute_start = self.offset;
            attribute = self.operand_of_action()?;
        }
        let subject_length = identifier.len() + self.offset - attribute_start;
        loop {
            let value_start = self.offset;
            let value = self.operand_of_action()?;
            let value_end = self.offset;
            let mut preferences = self.preferences()?;
            let is_choice = |name: &str| matches!(name, "operator" | ":activity");
            if !matches!(attribute.term(), Some(Term::Constant(Constant::Text(name))) if is_choice(name)) {
                preferences = smallvec![self.plain_preference(&preferences, value_end)?];
            }
            // Each preference has its own copy of the identifier, the attribute and the value.
            let value_length = value_end - value_start;
            self.repeat((subject_length + value_length).saturating_mul(preferences.len()) - value_length)?;
            for preference in preferences {
                actions.push(Action::Prefer {
                    identifier: identifier.clone(),
                    attribute: attribute.clone(),
                    value: value.clone(),
                    preference,
                    position: position.clone(),
                });
            }
            if self.at(")") || self.at("^") {
                return Ok(());
            }
        }
    }

    /// An attribute other than `operator` is only added or rejected.
    fn plain_preference(&mut self, preferences: &[Preference], offset: usize) -> Result<Preference, SyntaxError> {
        if preferences.iter().any(|preference| preference.referent().is_some()) {
            return Err(SyntaxError::new(
                offset,
                "only `^operator` can be compared with something, or have a rank or a weight",
            ));
        } else if preferences
            .iter()
            .any(|preference| !matches!(preference, Preference::Acceptable | Preference::Reject))
        {
            self.warnings.push(SyntaxError::new(
                offset,
                "only `^operator` takes preferences other than + and -; this one is ignored",
            ));
        }
        Ok(if preferences.contains(&Preference::Reject) { Preference::Reject } else { Preference::Acceptable })
    }

    fn at_preference(&self) -> bool {
        matches!(
            self.token,
            Token::Mark("+" | "-" | "!" | "~" | ">" | "<" | "=") | Token::Word(":rank" | ":bonus" | ":multiplier")
        )
    }

    fn preferences(&mut self) -> Result<SmallVec<[Preference; 2]>, SyntaxError> {
        let mut preferences = SmallVec::new();
        while self.at_preference() {
            let mark = self.advance()?;
            let is_unary = self.at_preference() || self.at(",") || self.at(")") || self.at("^");
            preferences.push(match mark {
                Token::Mark("+") => Preference::Acceptable,
                Token::Mark("-") => Preference::Reject,
                Token::Mark("!") => Preference::Require,
                Token::Mark("~") => Preference::Prohibit,
                Token::Word(":rank") => Preference::Rank(self.operand_of_action()?),
                Token::Word(":bonus") => Preference::Bonus(self.operand_of_action()?),
                Token::Word(_) => Preference::Multiplier(self.operand_of_action()?),
                Token::Mark(">") if is_unary => Preference::Best,
                Token::Mark("<") if is_unary => Preference::Worst,
                _ if is_unary => Preference::Indifferent,
                Token::Mark(">") => Preference::Better(self.operand_of_action()?),
                Token::Mark("<") => Preference::Worse(self.operand_of_action()?),
                _ => Preference::IndifferentTo(self.operand_of_action()?),
            });
            self.eat(",")?;
        }
        if preferences.is_empty() {
            self.eat(",")?;
            preferences.push(Preference::Acceptable);
        }
        Ok(preferences)
    }

    fn operand_of_action(&mut self) -> Result<Arc<Expression>, SyntaxError> {
        if let Some(operand) = self.shared.operands.known(&self.token) {
            self.advance()?;
            return Ok(operand);
        }
        self.expression().map(|expression| self.shared.operand(expression))
    }

    fn expression(&mut self) -> Result<Expression, SyntaxError> {
        if self.eat("(")? {
            return Ok(self
                .nested(|parser| parser.call(true))?
                .map_or_else(|| text(""), |call| Expression::Call(call.into())));
        }
        self.term()?.map(Expression::Term).ok_or_else(|| self.expected("a constant, a variable or a function call"))
    }

    /// A call whose `(` has been read. `None` for one that would only display something.
    fn call(&mut self, wants_value: bool) -> Result<Option<Call>, SyntaxError> {
        let offset = self.offset;
        let position = self.position();
        let function = match &self.token {
            Token::Word(name) | Token::Mark(name @ ("+" | "-" | "@")) => (*name).to_owned(),
            Token::Constant(Constant::Text(name)) => name.clone(),
            _ if wants_value => return Err(self.expected("a function's name, which comes first as in (* 3 <x>)")),
            _ => return Err(self.expected("a variable or a function's name")),
        };
        self.advance()?;
        let mut arguments = Vec::new();
        while !self.eat(")")? {
            if self.token == Token::End {
                return Err(self.expected(&format!("`)` to end the call of `{}`", brief(&function))));
            }
            arguments.push(self.expression()?);
        }
        self.resolve(Call::new(function, arguments, position), offset, wants_value)
    }

    /// Checks that a call's function exists, and rewrites the calls that Soar treats specially.
    fn resolve(&mut self, mut call: Call, offset: usize, wants_value: bool) -> Result<Option<Call>, SyntaxError> {
        let name = call.function.as_str();
        let known = || self.functions.names().chain(builtin_functions().map(|name| -> &str { name }));
        let command = call.arguments.first().and_then(Expression::term);
        // A host that has an `exec` of its own takes every name.
        let takes_any = self.functions.names().any(|known| known == "exec");
        if let ("exec", Some(Term::Constant(Constant::Text(wanted)))) = (name, command)
            && !takes_any
            && !self.functions.names().any(|known| known == wanted)
        {
            let message =
                format!("the host has no function `{}`, so this call gives only an error text", brief(wanted));
            self.warnings.push(SyntaxError::new(offset, message));
        }
        if name == "cmd" && !self.functions.names().any(|known| known == name) {
            return self.command(call, offset, wants_value);
        } else if known().any(|known| known == name) {
            return Ok(Some(call));
        } else if let Some((_, reason)) = REFUSED.iter().find(|(refused, _)| *refused == name) {
            return Err(SyntaxError::new(offset, format!("the function `{name}` is not available: {reason}")));
        } else if matches!(name, "succeeded" | "failed") {
            // Soar's own tests end with these.
            call.function = "halt".into();
        } else {
            // Soar takes any unknown function for one that a host may register later.
            let message = format!(
                "there is no function `{}`, so this call gives only an error text{}",
                brief(name),
                closest(name, known())
            );
            self.warnings.extend((!takes_any).then(|| SyntaxError::new(offset, message)));
            call.arguments.insert(0, text(name));
            call.function = "exec".into();
        }
        Ok(Some(call))
    }

    /// `cmd` joins its arguments into one command line, so a single string may hold several words.
    fn command(&mut self, call: Call, offset: usize, wants_value: bool) -> Result<Option<Call>, SyntaxError> {
        let texts = call.arguments.iter().map(|argument| match argument.term() {
            Some(Term::Constant(Constant::Text(text))) => Cow::Borrowed(&**text),
            Some(Term::Constant(number)) => Cow::Owned(number.to_string()),
            // A value that is not known until the rule fires stands as a word that names no command.
            _ => UNKNOWN.into(),
        });
        let text_of_line = texts.collect::<Vec<_>>().join(" ");
        let line: Vec<_> = text_of_line.split_whitespace().map(|word| Word::synthetic(word, offset)).collect();
        let command = Command::read(&line, &Aliases::default(), &mut Quota::default()).ok();
        if let Some(arguments) = command.as_ref().filter(|_| wants_value).and_then(|it| spell_print(it, &call)) {
            return Ok(Some(Call::new("cmd", arguments, call.position)));
        }
        let spelled = command.as_ref().and_then(|command| spell_for_rule(command, wants_value));
        let message = match (spelled, &command) {
            (Some(words), _) => {
                return Ok(Some(Call::new("cmd", words.into_iter().map(text).collect(), call.position)));
            }
            (None, Some(command)) if command.only_displays() => {
                let message = "a rule cannot run this command, which would only display; it gives no text";
                self.warnings.push(SyntaxError::new(offset, message));
                return Ok(None);
            }
            _ => "a rule cannot run this command, so the action will be dropped when it fires",
        };
        self.warnings.push(SyntaxError::new(offset, message));
        Ok(Some(call))
    }
}

const UNKNOWN: &str = "_";

/// The arguments by which the engine knows a `print` of one object, if the command is that.
fn spell_print(command: &Command, call: &Call) -> Option<Vec<Expression>> {
    let (arguments, options) = read_print(&command.texts(), PrintOptions::default()).ok()?;
    let subject = match (command.name, &arguments.operands[..]) {
        ("print", [UNKNOWN]) => call.arguments.iter().find(|argument| argument.constant().is_none())?.clone(),
        ("print", &[name]) if name.starts_with('<') || Identifier::parse(name).is_some() => text(name),
        _ => return None,
    };
    let flags = [("--tree", options.is_tree), ("--internal", options.has_timetags)].into_iter().filter(|it| it.1);
    let depth = options.depth.to_string();
    let words = ["print", "--depth", &depth].into_iter().chain(flags.map(|(flag, _)| flag));
    Some(words.map(text).chain([subject]).collect())
}

/// The words by which the engine knows a command, if it is one that a rule can give.
fn spell_for_rule<'a>(command: &'a Command, wants_value: bool) -> Option<Vec<&'a str>> {
    let words = command.texts();
    let options = match (command.name, command.subcommand) {
        ("soar", "stop") => return Some(vec!["stop-soar"]),
        ("stats", _) => &[('d', "decision")],
        ("smem", _) => SMEM,
        ("epmem", _) => EPMEM,
        _ => return None,
    };
    let arguments = Arguments::read(&words, options).ok()?;
    match (command.name, arguments.only_option().ok()?, &arguments.operands[..]) {
        ("stats", "decision", []) if wants_value => Some(vec!["stats", "--decision"]),
        ("smem", "stats", &[name @ ("nodes" | "edges" | "queries" | "retrieves" | "stores")])
        | ("epmem", "stats", &[name @ ("time" | "queries")]) => Some(vec![command.name, "--stats", name]),
        ("epmem", "set", &[name @ "force", value @ ("remember" | "ignore" | "off")])
        | ("epmem", "set", &[name @ "trigger", value @ ("dc" | "output" | "none")]) => {
            Some(vec!["epmem", "--set", name, value])
        }
        _ => None,
    }
}
