//! A rule as Soar's `print` shows it: a clause for each object, with conditions in the order of matching.

use foldhash::HashMap;
use indexmap::IndexMap;
use tercel_engine::{
    Symbol,
    program::{
        Action, Call, Condition, Constant, Expression, Pattern, Preference, Rule, Settings, Support, Term, Test,
    },
};

use crate::soar::{
    match_order::{Hints, key_term, match_order},
    symbol_order::SymbolOrder,
};

/// A line is broken before a part that would reach this column.
const WIDTH: usize = 80;

pub(super) fn rule_text(rule: &Rule, settings: &Settings) -> String {
    let mut symbol_order = SymbolOrder::default();
    symbol_order.intern_rule(rule);
    let hints = Hints { multi_attributes: &settings.multi_attributes, symbol_order: &symbol_order };
    let mut writer =
        Writer { hints, text: format!("sp {{{}\n", rule.name), names: HashMap::default(), counts: HashMap::default() };
    if let Some(documentation) = &rule.documentation {
        writer.text += &format!("    \"{}\"\n", documentation.replace('\\', "\\\\").replace('"', "\\\""));
    }
    let flags = [
        (rule.learned, ":chunk"),
        (rule.template, ":template"),
        (rule.support == Some(Support::Operator), ":o-support"),
        (rule.support == Some(Support::Instantiation), ":i-support"),
        (rule.interrupt, ":interrupt"),
    ];
    writer.text.extend(flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| format!("    {flag}\n")));
    writer.text += "   ";
    writer.conditions(&rule.conditions, &[], 3);
    writer.text += "\n    -->";
    writer.actions(&rule.actions);
    writer.text + "\n}\n\n"
}

/// Soar gives a float six decimals. One that needs more has them here, so that a saved rule loads as it was.
fn constant(constant: &Constant) -> String {
    match Symbol::from(constant) {
        symbol @ Symbol::Float(float) if symbol.to_string().parse() == Ok(float) => symbol.to_string(),
        symbol => symbol.spelled(),
    }
}

struct Writer<'a> {
    hints: Hints<'a>,
    text: String,
    /// Soar's names for the parser's own variables, and how many it has made with each letter.
    names: HashMap<String, String>,
    counts: HashMap<char, u32>,
}

impl Writer<'_> {
    fn new_variable(&mut self, letter: char) -> String {
        let count = self.counts.entry(letter).or_default();
        *count += 1;
        format!("<{letter}*{count}>")
    }

    fn variable(&mut self, name: &str) -> String {
        if name.contains('#') && !self.names.contains_key(name) {
            let own = self.new_variable(name.chars().next().unwrap_or('v'));
            self.names.insert(name.into(), own);
        }
        self.names.get(name).cloned().unwrap_or_else(|| format!("<{name}>"))
    }

    fn term(&mut self, term: &Term) -> String {
        match term {
            Term::Constant(value) => constant(value),
            Term::Variable(name) => self.variable(name),
            _ => term.to_string(),
        }
    }

    /// Soar gives a variable to a field that has no test of equality, and shows those tests last.
    fn tests(&mut self, tests: &[Test], letter: char) -> String {
        let (equalities, others): (Vec<_>, Vec<_>) = tests.iter().partition(|test| matches!(test, Test::Equal(_)));
        let spell = |test: &&Test| match test {
            Test::Equal(term) => self.term(term),
            Test::Compare(relation, term) if !relation.is_about_concepts() => format!("{relation} {}", self.term(term)),
            _ => test.to_string(),
        };
        let mut words: Vec<_> = others.iter().chain(&equalities).map(spell).collect();
        if equalities.is_empty() {
            words.push(self.new_variable(letter));
        }
        if words.len() == 1 { words.concat() } else { format!("{{ {} }}", words.join(" ")) }
    }

    fn wrap(&mut self, part: &str, indent: usize) {
        let column = self.text.len() - self.text.rfind('\n').unwrap_or(0);
        if column + part.len() >= WIDTH {
            self.text += &format!("\n{:1$}", "", indent + 6);
        }
        self.text += part;
    }

    /// `outer` are the variables that the conditions around these have bound.
    fn conditions(&mut self, conditions: &[Condition], outer: &[&str], indent: usize) {
        // A conjunctive negation stands alone, and so has its place for a key.
        let mut clauses = IndexMap::<Result<String, usize>, Vec<&Condition>>::new();
        for place in match_order(conditions, &|name| outer.contains(&name), self.hints) {
            let subject = simple(&conditions[place]).and_then(|(pattern, _)| key_term(&pattern.identifier));
            clauses.entry(subject.map(Term::to_string).ok_or(place)).or_default().push(&conditions[place]);
        }
        for (index, clause) in clauses.values().enumerate() {
            if index > 0 {
                self.text += &format!("\n{:indent$}", "");
            }
            match clause[0] {
                Condition::Absent(inner, _) if simple(clause[0]).is_none() => {
                    let bound = conditions.iter().filter_map(Condition::positive).flat_map(Pattern::variables);
                    self.text += "-{";
                    self.conditions(inner, &bound.chain(outer.iter().copied()).collect::<Vec<_>>(), indent + 2);
                    self.text += "}";
                }
                _ => self.clause(&clause.iter().filter_map(|it| simple(it)).collect::<Vec<_>>(), indent),
            }
        }
    }

    fn clause(&mut self, patterns: &[(&Pattern, bool)], indent: usize) {
        let Some((first, _)) = patterns.first() else { return };
        let state = if patterns.iter().any(|(it, is_negated)| it.state && !is_negated) { "state " } else { "" };
        let subject = self.tests(&first.identifier, 's');
        self.text += &format!(" ({state}{subject}");
        for (pattern, is_negated) in patterns {
            let attribute = self.tests(&pattern.attribute, 'a');
            let letter = attribute.chars().find(char::is_ascii_alphabetic).unwrap_or('v').to_ascii_lowercase();
            let value = self.tests(&pattern.value, letter);
            let (sign, mark) = (if *is_negated { "-" } else { "" }, if pattern.acceptable { " +" } else { "" });
            self.wrap(&format!(" {sign}^{attribute} {value}{mark}"), indent);
        }
        self.text += ")";
    }

    fn actions(&mut self, actions: &[Action]) {
        let mut clauses = IndexMap::<Result<&str, usize>, Vec<&Action>>::new();
        for (place, action) in actions.iter().enumerate() {
            let subject = if let Action::Prefer { identifier, .. } = action { Ok(&**identifier) } else { Err(place) };
            clauses.entry(subject).or_default().push(action);
        }
        for (subject, clause) in clauses {
            let start = subject.map(|name| format!("({}", self.variable(name))).unwrap_or_default();
            self.text += &format!("\n    {start}");
            for action in clause {
                match action {
                    Action::Prefer { attribute, value, preference, .. } => {
                        let part = self.preference(attribute, value, preference);
                        self.wrap(&part, 4);
                    }
                    Action::Call(call) => {
                        let call = self.call(call);
                        self.text += &call;
                    }
                    _ => self.text += &action.to_string(),
                }
            }
            self.text += if subject.is_ok() { ")" } else { "" };
        }
    }

    fn preference(&mut self, attribute: &Expression, value: &Expression, preference: &Preference) -> String {
        let (attribute, value) = (self.expression(attribute), self.expression(value));
        let mark =
            if attribute == "operator" && *preference == Preference::Acceptable { " +" } else { preference.mark() };
        let referent = preference.referent().map(|it| format!(" {}", self.expression(it))).unwrap_or_default();
        format!(" ^{attribute} {value}{mark}{referent}")
    }

    fn expression(&mut self, expression: &Expression) -> String {
        match expression {
            Expression::Term(term) => self.term(term),
            Expression::Call(call) => self.call(call),
            _ => expression.to_string(),
        }
    }

    fn call(&mut self, call: &Call) -> String {
        let arguments: String = call.arguments.iter().map(|it| format!(" {}", self.expression(it))).collect();
        format!("({}{arguments})", call.function)
    }
}

/// A condition's pattern and whether it is negated, unless it is a conjunctive negation.
fn simple(condition: &Condition) -> Option<(&Pattern, bool)> {
    match condition {
        Condition::Absent(inner, _) => match &inner[..] {
            [Condition::Present(only)] => Some((only, true)),
            _ => None,
        },
        _ => Some((condition.positive()?, false)),
    }
}
