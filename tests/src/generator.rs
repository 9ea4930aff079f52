//! Random Soar programs that are busy: they propose, prefer, apply, reach impasses and return results.
//!
//! They make no random choices, since two engines could not share those: every indifferent operator has its own value,
//! and the highest wins.

use tercel::Random;

const ATTRIBUTES: [&str; 4] = ["a", "b", "c", "d"];
const OPERATORS: [&str; 5] = ["north", "east", "south", "west", "rest"];
const IMPASSES: [&str; 7] = [
    "^impasse tie",
    "^impasse conflict",
    "^impasse constraint-failure",
    "^attribute state",
    "^attribute operator ^impasse no-change",
    "^attribute operator",
    "^quiescence t",
];
const SETTINGS: &str = "soar max-elaborations 12\n\
    decide indifferent-selection --epsilon-greedy\ndecide indifferent-selection --epsilon 0\n";

/// A program whose rules, conditions and actions can be put in any order.
#[derive(Clone, Debug)]
pub struct Generated {
    settings: String,
    /// Each rule's head, conditions and actions.
    pub rules: Vec<(String, Vec<String>, Vec<String>)>,
}

impl Generated {
    /// The same seed gives the same program.
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let mut settings = SETTINGS.to_owned();
        for (option, one_in) in [("chunk add-osk off\n", 5), ("soar wait-snc on\n", 8)] {
            settings += if random.below(one_in) == 0 { option } else { "" };
        }
        let (free, scripted) =
            if seed.is_multiple_of(2) { (10 + random.below(16), 0) } else { (4 + random.below(8), 10) };
        let write = |number| {
            let writer = Writer::new(&mut random, number);
            if number < free { writer.rule() } else { writer.scripted_rule(number - free) }
        };
        let rules = (0..free + scripted).map(write).collect();
        Self { settings, rules }
    }

    /// The same, after these commands.
    #[must_use]
    pub fn with(mut self, commands: &str) -> Self {
        self.settings += &format!("{commands}\n");
        self
    }

    /// As Soar text. Order 0 is the order in which it was made.
    pub fn text(&self, order: u64) -> String {
        let mut random = Random::new(order);
        let mut shuffled = |mut items: Vec<String>| {
            for last in (1..items.len()).rev().filter(|_| order != 0) {
                items.swap(last, random.below(last as u64 + 1) as usize);
            }
            items
        };
        let rules = self.rules.iter().map(|(head, conditions, actions)| {
            format!(
                "sp {{{head} {} --> {}}}\n",
                shuffled(conditions.clone()).join(" "),
                shuffled(actions.clone()).join(" ")
            )
        });
        let rules = rules.collect();
        self.settings.clone() + &shuffled(rules).concat()
    }
}

/// Writes one rule.
struct Writer<'a> {
    random: &'a mut Random,
    number: u64,
    conditions: Vec<String>,
    actions: Vec<String>,
    /// The variables for its state and, if it tests them, the states above.
    states: Vec<&'static str>,
    objects: Vec<String>,
    numbers: Vec<String>,
    variables: usize,
}

impl<'a> Writer<'a> {
    fn new(random: &'a mut Random, number: u64) -> Self {
        let (conditions, actions, objects, numbers) = Default::default();
        Self { random, number, conditions, actions, states: vec!["<s>"], objects, numbers, variables: 0 }
    }

    fn chance(&mut self, percent: u64) -> bool {
        self.random.below(100) < percent
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        self.random.pick(items).expect("there is a choice").clone()
    }

    fn variable(&mut self) -> String {
        self.variables += 1;
        format!("<v*{}>", self.variables)
    }

    fn state(&mut self) -> &'static str {
        self.pick(&self.states.clone())
    }

    fn owner(&mut self) -> String {
        if !self.objects.is_empty() && self.chance(40) {
            self.pick(&self.objects.clone())
        } else {
            self.state().to_owned()
        }
    }

    fn number(&mut self) -> String {
        if !self.numbers.is_empty() && self.chance(40) {
            self.pick(&self.numbers.clone())
        } else {
            self.random.below(3).to_string()
        }
    }

    fn rule(mut self) -> (String, Vec<String>, Vec<String>) {
        self.context();
        let mut flag = "";
        match if self.number < 4 { [0, 0, 3, 6][self.number as usize] } else { self.random.below(12) } {
            11 => {
                self.stir();
                flag = " :o-support";
            }
            0..=2 => self.propose(),
            3..=5 => self.apply(),
            6 | 7 => {
                self.tests(2);
                self.changes();
                flag = if self.chance(12) { " :o-support" } else { "" };
            }
            8 if self.chance(50) => self.elaborate_operator(),
            _ => self.prefer(),
        }
        (format!("rule*{}{flag}", self.number), self.conditions, self.actions)
    }

    /// One of the rules of a task whose substate remembers what it has read, and changes the state above. Free rules
    /// seldom line up like that by chance.
    fn scripted_rule(mut self, index: u64) -> (String, Vec<String>, Vec<String>) {
        let (name, attribute, value) = (OPERATORS[index as usize / 2], self.pick(&ATTRIBUTES), self.random.below(3));
        if index < 2 {
            self.conditions.push("(state <s> ^superstate nil)".into());
        } else {
            let tests_operator = if self.chance(30) { " (<up> ^operator <task>)" } else { "" };
            self.conditions.push(format!("(state <s> ^superstate <up> ^attribute operator){tests_operator}"));
            self.states.push("<up>");
        }
        if index == 0 {
            self.actions.push(format!("(<s> ^operator <o> + = {}) (<o> ^name {name})", self.number));
        } else if index == 1 {
            self.conditions.push("(<s> ^operator.name)".into());
            self.actions.push(format!("(<s> ^a 0 ^b 1 ^c 2 ^part.d {value})"));
        } else if index.is_multiple_of(2) {
            self.conditions.push(format!("(<s> -^{name})"));
            self.tests(1);
            self.actions.push(format!("(<s> ^operator <o> + = {}) (<o> ^name {name})", self.number));
        } else {
            // One match only: of several in a wave, Soar builds the dependency set from whichever its matcher found first.
            self.conditions
                .push(format!("(<s> ^operator.name {name}) (<up> ^{attribute} <old> -^{attribute} > <old>)"));
            self.actions.push(format!("(<s> ^{name} <old>)"));
            if self.chance(50) {
                self.conditions.push(format!("(<s> -^{name})"));
                self.actions.push(format!("(<up> ^{attribute} <old> - (mod (+ <old> 1) 3))"));
            }
            if self.chance(50) {
                self.changes();
            }
        }
        (format!("rule*{}", self.number), self.conditions, self.actions)
    }

    fn context(&mut self) {
        match if self.number < 3 { 0 } else { self.random.below(10) } {
            0..=2 => self.conditions.push("(state <s> ^superstate nil)".into()),
            3 => self.conditions.push("(state <s> ^type state)".into()),
            kind => {
                let impasse = if self.chance(50) { self.pick(&IMPASSES) } else { "^choices" };
                self.conditions.push(format!("(state <s> ^superstate <up> {impasse})"));
                self.states.push("<up>");
                if kind == 9 {
                    self.conditions.push("(<up> ^superstate <top>) (<top> ^type state)".into());
                    self.states.push("<top>");
                } else if kind < 6 {
                    self.conditions.push("(<up> ^superstate nil)".into());
                }
                if self.chance(20) {
                    let name = self.pick(&OPERATORS);
                    self.conditions.push(format!("(<up> ^operator.name {name})"));
                }
            }
        }
    }

    fn tests(&mut self, most: u64) {
        for _ in 0..self.random.below(most + 1) {
            let (owner, attribute, other, number) =
                (self.owner(), self.pick(&ATTRIBUTES), self.pick(&ATTRIBUTES), self.number());
            let variable = self.variable();
            let condition = match self.random.below(14) {
                0 | 1 => format!("({owner} ^{attribute} {number})"),
                2..=4 => format!("({owner} -^{attribute})"),
                5 | 6 => format!("({owner} -^{attribute} {number})"),
                7 => format!("-{{({owner} ^part {variable}) ({variable} ^{attribute} {number})}}"),
                8 => format!("-{{({owner} ^{attribute} {variable}) ({owner} -^{other} {variable})}}"),
                9 | 10 => {
                    self.objects.push(variable.clone());
                    format!("({owner} ^part {variable})")
                }
                kind => {
                    let relation = self.pick(&["<>", "<", ">", "<=", ">="]);
                    let test =
                        if kind == 11 { format!("{{{variable} {relation} {number}}}") } else { variable.clone() };
                    self.numbers.push(variable);
                    let attribute = if self.chance(15) && attribute != other {
                        format!("<< {attribute} {other} >>")
                    } else {
                        attribute.into()
                    };
                    format!("({owner} ^{attribute} {test})")
                }
            };
            self.conditions.push(condition);
        }
    }

    fn changes(&mut self) {
        for _ in 0..=self.random.below(2) {
            let (owner, attribute, number) = (self.owner(), self.pick(&ATTRIBUTES), self.number());
            let action = match self.random.below(10) {
                0 | 1 => format!("({owner} ^{attribute} {number} -)"),
                2 | 3 => {
                    let (state, part) = (self.state(), self.variable());
                    format!("({state} ^part {part}) ({part} ^{attribute} {number})")
                }
                4 | 5 if !self.objects.is_empty() => {
                    let (part, removes) = (self.pick(&self.objects.clone()), self.chance(35));
                    format!("({owner} ^part {part}{})", if removes { " -" } else { "" })
                }
                _ => format!("({owner} ^{attribute} {number})"),
            };
            self.actions.push(action);
        }
    }

    fn propose(&mut self) {
        self.tests(2);
        let (state, name) = (if self.chance(75) { "<s>" } else { self.state() }, self.pick(&OPERATORS));
        // One rule may have an operator with no value, which counts as 0.
        let value = if self.number == 0 { String::new() } else { self.number.to_string() };
        let preference = match self.random.below(12) {
            0..=4 => format!("+ = {value}"),
            5 => format!("+ > = {value}"),
            6 => format!("+ < = {value}"),
            7 => "+ !".into(),
            _ => "+".into(),
        };
        self.actions.push(format!("({state} ^operator <o> {preference}) (<o> ^name {name})"));
    }

    fn selected(&mut self) {
        let name = if self.chance(40) { String::new() } else { self.pick(&OPERATORS).into() };
        self.conditions.push(format!("(<s> ^operator <o>) (<o> ^name {name})"));
    }

    fn apply(&mut self) {
        self.selected();
        self.tests(2);
        if self.chance(45) {
            let (owner, attribute, next) = (self.owner(), self.pick(&ATTRIBUTES), self.random.below(3));
            self.conditions.push(format!("({owner} ^{attribute} {{<old> <> {next}}})"));
            self.actions.push(format!("({owner} ^{attribute} <old> - {next})"));
        }
        self.changes();
    }

    /// Changes a state from a substate deep below it, so that a program does not merely sink into impasses.
    fn stir(&mut self) {
        let (attribute, next) = (self.pick(&ATTRIBUTES), self.random.below(3));
        self.conditions = vec![
            "(state <s> ^attribute state ^superstate.superstate <up>)".into(),
            format!("(<up> ^{attribute} {{<old> <> {next}}})"),
        ];
        self.actions.push(format!("(<up> ^{attribute} <old> - {next})"));
    }

    fn elaborate_operator(&mut self) {
        if self.states.len() > 1 && self.chance(50) {
            self.conditions.push("(<s> ^item <o>)".into());
        } else {
            // At one depth only: Soar gives such a rule o-support while it also matches another state's operator.
            let path = self.pick(&["^superstate nil", "^superstate.superstate nil"]);
            self.conditions.push(format!("(<s> {path})"));
            self.selected();
        }
        self.tests(1);
        let number = self.number();
        self.actions.push(format!("(<o> ^mark {number})"));
    }

    fn prefer(&mut self) {
        let (state, first, second) = (self.state(), self.pick(&OPERATORS), self.pick(&OPERATORS));
        let by_item = state == "<up>" && self.chance(60);
        let find = |variable| {
            if by_item { format!("(<s> ^item {variable})") } else { format!("({state} ^operator {variable} +)") }
        };
        self.conditions.push(format!("{} (<o> ^name {first})", find("<o>")));
        self.tests(1);
        let preference = if self.chance(50) {
            let name = if self.chance(50) { "" } else { second };
            self.conditions.push(format!("{} (<p> ^name {name})", find("{<p> <> <o>}")));
            self.pick(&["> <p>", "< <p>", "> <p>", "> <p> < <p>"])
        } else {
            self.pick(&[">", "<", "-", "~", "!", "= 100.5"])
        };
        self.actions.push(format!("({state} ^operator <o> {preference})"));
    }
}
