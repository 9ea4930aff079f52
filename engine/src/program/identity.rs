//! Hashes that stand for what a rule or a program does, whatever it is called and wherever it was written.
//!
//! Snapshots store them, so they must never change. Something new in a rule or a setting is hashed only where it is used.

use foldhash::HashMap;
use indexmap::IndexSet;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    Action, Call, Chunking, Condition, Constant, Expression, Learning, Preference, Program, Reduction, Reinforcement,
    Rule, Settings, Support, Term, Test,
};

/// A program's identities.
#[derive(Clone)]
pub(crate) struct Identities {
    /// Of its rules in their order, its settings and its operators.
    pub(crate) program: u64,
    /// In the order of the rules. No two are equal.
    pub(crate) rules: IndexSet<u64, foldhash::fast::FixedState>,
}

impl Identities {
    pub(crate) fn of(program: &Program) -> Self {
        let mut twins = HashMap::<u64, u64>::default();
        let mut whole = Spelling::default();
        let rules = program.rules.iter().map(|rule| {
            let hash = xxh3_64(&Spelling::of(&rule.listed()));
            let earlier = twins.entry(hash).and_modify(|count| *count += 1).or_insert(0);
            let identity = xxh3_64_with_seed(&hash.to_le_bytes(), *earlier);
            whole.number(identity);
            identity
        });
        let rules = rules.collect();
        whole.settings(&program.settings);
        whole.memories(program);
        if let Some(hierarchy) = &program.operators {
            whole.text(&hierarchy.to_string());
        }
        Self { program: xxh3_64(&whole.bytes), rules }
    }
}

/// Bytes that differ for any two rules that could act differently.
#[derive(Default)]
struct Spelling<'a> {
    bytes: Vec<u8>,
    variables: IndexSet<&'a str>,
}

impl<'a> Spelling<'a> {
    fn of(rule: &'a Rule) -> Vec<u8> {
        let mut spelling = Self::default();
        spelling
            .bytes
            .extend([rule.support.map_or(0, |it| 1 + u8::from(it == Support::Operator)), rule.interrupt.into()]);
        spelling.list(&rule.conditions, Self::condition);
        spelling.list(&rule.actions, Self::action);
        spelling.bytes.extend(rule.template.then_some(b'T'));
        spelling.bytes
    }

    fn number(&mut self, number: u64) {
        self.bytes.extend(number.to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.bytes.extend(text.as_bytes());
    }

    fn list<T>(&mut self, items: &'a [T], each: fn(&mut Self, &'a T)) {
        self.number(items.len() as u64);
        for item in items.iter() {
            each(self, item);
        }
    }

    /// Of a variable's name only the first letter matters, since it names the objects that the variable makes.
    fn variable(&mut self, name: &'a str) {
        self.bytes.extend([b'v', name.bytes().next().unwrap_or(0)]);
        let number = self.variables.insert_full(name).0;
        self.number(number as u64);
    }

    fn constant(&mut self, constant: &Constant) {
        match *constant {
            Constant::Text(ref text) => {
                self.bytes.push(b't');
                self.text(text);
            }
            Constant::Integer(integer) => {
                self.bytes.push(b'i');
                self.number(integer as u64);
            }
            Constant::Float(float) => {
                self.bytes.push(b'f');
                self.number(float.to_bits());
            }
        }
    }

    fn term(&mut self, term: &'a Term) {
        match term {
            Term::Variable(name) => self.variable(name),
            Term::Constant(constant) => self.constant(constant),
        }
    }

    fn test(&mut self, test: &'a Test) {
        match test {
            Test::Equal(term) => self.term(term),
            Test::Compare(relation, term) => {
                self.bytes.extend([b'<', *relation as u8]);
                self.term(term);
            }
            Test::OneOf(constants) => {
                self.bytes.push(b'|');
                self.list(constants, Self::constant);
            }
        }
    }

    fn condition(&mut self, condition: &'a Condition) {
        match condition {
            Condition::Present(pattern) => {
                self.bytes.extend([b'+', pattern.state.into(), pattern.acceptable.into()]);
                for tests in pattern.fields() {
                    self.list(tests, Self::test);
                }
            }
            Condition::Absent(inner, _) => {
                self.bytes.push(b'-');
                self.list(inner, Self::condition);
            }
        }
    }

    fn call(&mut self, call: &'a Call) {
        // Stored identities spell `(cmd stop-soar)` as `(interrupt)`.
        let stops = call.function == "cmd" && call.arguments == [Expression::Term(Term::Constant("stop-soar".into()))];
        let (function, arguments) = if stops { ("interrupt", &[][..]) } else { (&*call.function, &call.arguments[..]) };
        self.bytes.push(b'(');
        self.text(function);
        self.list(arguments, Self::expression);
    }

    fn expression(&mut self, expression: &'a Expression) {
        match expression {
            Expression::Term(term) => self.term(term),
            // Stored identities spell the value of `(cmd stats ...)` and of `(cmd print ...)` as an empty string.
            Expression::Call(call)
                if call.function == "cmd"
                    && matches!(call.arguments.first().and_then(Expression::constant),
                        Some(Constant::Text(name)) if matches!(&**name, "stats" | "print")) =>
            {
                self.constant(&"".into());
            }
            Expression::Call(call) => self.call(call),
        }
    }

    fn action(&mut self, action: &'a Action) {
        match action {
            Action::Call(call) => self.call(call),
            Action::Prefer { identifier, preference, .. } => {
                self.variable(identifier);
                self.bytes.push(match preference {
                    Preference::Acceptable => b'+',
                    Preference::Reject => b'-',
                    Preference::Require => b'!',
                    Preference::Prohibit => b'~',
                    Preference::Best => b'>',
                    Preference::Worst => b'<',
                    Preference::Indifferent => b'=',
                    Preference::Better(_) => b'b',
                    Preference::Worse(_) => b'w',
                    Preference::IndifferentTo(_) => b'i',
                    Preference::Rank(_) => b'r',
                    Preference::Bonus(_) => b'o',
                    Preference::Multiplier(_) => b'm',
                });
                for part in action.operands() {
                    self.expression(part);
                }
            }
        }
    }

    /// `multi_attributes` is left out, since it affects speed only.
    fn settings(&mut self, settings: &Settings) {
        let exploration = &settings.exploration;
        let limits = [settings.max_elaborations, settings.max_goal_depth.into(), settings.max_nil_output_cycles];
        for limit in limits {
            self.number(limit.into());
        }
        let switches = [settings.wait_on_state_no_change, settings.results_rest_on_selection, exploration.average];
        self.bytes.extend(switches.map(u8::from));
        self.bytes.extend([settings.learning as u8, exploration.policy as u8]);
        for number in [exploration.epsilon, exploration.temperature, exploration.utility_cutoff] {
            self.number(number.to_bits());
        }
        for reduction in [exploration.epsilon_reduction, exploration.temperature_reduction] {
            let (kind, rate) = match reduction {
                None => (0, 0.0),
                Some(Reduction::Exponential(rate)) => (1, rate),
                Some(Reduction::Linear(rate)) => (2, rate),
            };
            self.bytes.push(kind);
            self.number(f64::to_bits(rate));
        }
        if settings.learning != Learning::Never {
            self.chunking(&settings.chunking);
        }
        if settings.reinforcement.enabled {
            self.reinforcement(&settings.reinforcement);
        }
        if settings.max_learned_rules != Settings::default().max_learned_rules {
            self.number(settings.max_learned_rules.into());
        }
    }

    fn memories(&mut self, program: &Program) {
        let Settings { semantic, episodic, activation, chunking, reinforcement, .. } = &program.settings;
        let uses = program.memory_use();
        if uses.semantic {
            self.data(&(semantic, &program.concepts, chunking.links_instances));
        }
        if uses.episodic {
            self.data(&(episodic, &program.episodes));
        }
        if uses.semantic || uses.episodic {
            self.bytes.push(chunking.allow_opaque.into());
        }
        if uses.activation {
            self.data(activation);
        }
        if uses.apoptosis {
            self.data(&(reinforcement.apoptosis, reinforcement.apoptosis_decay, reinforcement.apoptosis_threshold));
        }
        if reinforcement.enabled && reinforcement.method.has_gradient() {
            self.data(&reinforcement.step_size);
        }
    }

    fn data(&mut self, data: &impl serde::Serialize) {
        rmp_serde::encode::write(&mut self.bytes, data).expect("it is plain data");
    }

    /// `ignores_values` is left out, since stored identities were made without it.
    fn chunking(&mut self, it: &Chunking) {
        self.bytes.extend([it.bottom_only, it.allow_local_negations, it.automatic_singletons].map(u8::from));
        for limit in [it.max_chunks, it.max_duplicates] {
            self.number(limit.into());
        }
        for (attribute, &(identifier, value)) in &it.singletons {
            self.text(attribute);
            self.bytes.extend([identifier as u8, value as u8]);
        }
    }

    fn reinforcement(&mut self, it: &Reinforcement) {
        self.bytes.extend([it.method as u8, it.schedule as u8]);
        self.bytes.extend([it.temporal_extension, it.temporal_discount, it.hierarchy_discount].map(u8::from));
        for rate in [it.discount_rate, it.learning_rate, it.meta_learning_rate, it.trace_decay, it.trace_tolerance] {
            self.number(rate.to_bits());
        }
    }
}
