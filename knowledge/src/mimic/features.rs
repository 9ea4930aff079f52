//! The values that a mimic may use: sensors, members of sets, and memories. Each is an expression of the operator
//! language, with the value that the engine would give it in every tick.

use std::hash::BuildHasher;

use foldhash::{HashSet, fast::FixedState};
use indexmap::IndexMap;

use super::{
    commands::Form,
    focus::{Filter, Focus, MAX_WORDS, foci, is_incidental, member},
    spelling::{Names, joined, last_step, quoted, respelled},
    tables::{Column, Sort, Table, Tables, Words, tally},
    ticks::Ticks,
};

/// The most values in all, which bounds the memory at 512 MiB, and the most features.
const MAX_CELLS: usize = 1 << 27;
const MAX_FEATURES: usize = 4000;
const MAX_DIFFERENCES: usize = 200;

#[derive(Clone, PartialEq, Hash)]
pub(super) enum Role {
    /// A sensor, or a field of one member.
    Sensed,
    /// Arithmetic on those, or the test that a set has some member.
    Derived,
    /// The least or the greatest of a field among some members. Its text is an `any` that lacks its last comparison.
    Least,
    Most,
    /// The time since something was sensed.
    Age,
    /// What a memory has kept, which serves only as an argument.
    Kept,
}

pub(super) struct Feature {
    pub(super) text: String,
    pub(super) role: Role,
    pub(super) sort: Sort,
    pub(super) values: Vec<f32>,
    /// What a test of it adds to the length of a hypothesis, where a plain sensor's adds 1.
    pub(super) cost: f32,
}

pub(super) enum Definition {
    Fact(String),
    /// What it follows, and each field that it could keep with its expression.
    Memory(String, Vec<(String, String)>),
}

pub(super) struct Features {
    pub(super) list: Vec<Feature>,
    pub(super) definitions: Vec<(String, Definition)>,
    pub(super) names: Names,
    pub(super) words: Words,
    pub(super) clock: Option<Vec<f64>>,
    /// The first tick of each life, before which nothing is remembered.
    pub(super) life_starts: Ticks,
    pub(super) length: usize,
    seen: HashSet<u64>,
}

fn cost(base: f32, path: &str) -> f32 {
    base + if is_incidental(path) { 1.5 } else { 0.0 } + 0.05 * path.matches('.').count() as f32
}

impl Features {
    pub(super) fn new(sensed: Tables, forms: &[Form], life_starts: Ticks, names: Names) -> Self {
        let Tables { tables, words, clock, .. } = sensed;
        let length = tables[0].ticks.len();

        let mut this = Self {
            list: Default::default(),
            definitions: Default::default(),
            names,
            words,
            clock,
            life_starts,
            length,
            seen: Default::default(),
        };
        // The time itself says nothing about another match.
        let sensors: Vec<_> = tables[0].columns.iter().filter(|column| column.path != "clock").collect();
        for column in &sensors {
            this.add(column.path.clone(), Role::Sensed, column.sort, column.values.clone(), cost(1.0, &column.path));
        }
        let plain = this.list.len();
        this.add_sides(&sensors);
        for table in &tables[1..] {
            for (focus, is_used) in foci(table, forms, &this.words) {
                this.add_focus(table, focus, is_used);
            }
        }
        for column in sensors.iter() {
            this.add_memories(column, &sensors);
        }
        for table in tables[1..].iter() {
            this.add_quantifiers(table, None);
        }
        this.add_differences(plain);
        for table in &tables[1..] {
            for filter in Filter::all(table, &this.words, false) {
                this.add_quantifiers(table, Some(filter));
            }
        }
        this
    }

    /// The first tick of each stretch, where a new life starts a new one.
    pub(super) fn firsts(&self, ticks: &Ticks) -> Ticks {
        ticks.firsts().or(&ticks.and(&self.life_starts))
    }

    /// Leaves out one that adds nothing to an earlier one.
    fn add(&mut self, text: String, role: Role, sort: Sort, values: Vec<f32>, cost: f32) {
        let cost = cost + if sort == Sort::Number && role != Role::Age && self.is_counter(&values) { 2.0 } else { 0.0 };
        let has_room = self.list.len() < MAX_FEATURES.min(MAX_CELLS / self.length.max(1));
        let bits: Vec<_> = values.iter().map(|value| value.to_bits()).collect();
        // A choice needs a sensor for each of its options, even if two have always agreed.
        if has_room && (self.seen.insert(FixedState::default().hash_one((&role, sort, bits))) || role == Role::Sensed) {
            self.list.push(Feature { text, role, sort, values, cost });
        }
    }

    /// Whether a number hardly ever falls within a life, as a score. Then it mostly tells how late in the match it is.
    fn is_counter(&self, values: &[f32]) -> bool {
        let steps = || {
            (1..values.len()).filter(|&tick| !self.life_starts.has(tick)).map(|tick| values[tick] - values[tick - 1])
        };
        let rises = steps().filter(|&step| step > 0.0).count();
        !values.iter().any(|value| value.is_nan())
            && rises > 20
            && rises > 10 * steps().filter(|&step| step < 0.0).count()
    }

    /// Whether any of an object's like attributes, such as its four sides, has some string.
    fn add_sides(&mut self, sensors: &[&Column]) {
        let variable = self.names.fresh("side");
        let mut families = IndexMap::<String, Vec<_>>::new();
        for column in sensors.iter().filter(|column| column.sort == Sort::Word) {
            if let Some(side) = column.path.split('.').nth(1) {
                let words = tally(column.values.iter().copied()).into_iter().map(|(word, _)| word).collect::<Vec<_>>();
                let general = respelled(&column.path, side, &format!("[{variable}]"));
                families.entry(general).or_default().push((format!("'{side}'"), &column.values, words));
            }
        }
        for (general, family) in families.into_iter().filter(|(_, family)| family.len() > 2) {
            let sides = family.iter().map(|(side, ..)| &**side).collect::<Vec<_>>().join(", ");
            let is_shared = |word: &&f32| family.iter().all(|(.., words)| words.contains(word));
            for &word in family[0].2.iter().filter(is_shared).take(MAX_WORDS) {
                let Some(constant) = quoted(self.words.text(word)) else { continue };
                let any = |tick: usize| if family.iter().any(|it| it.1[tick] == word) { 1.0 } else { f32::NAN };
                let values = (0..self.length).map(any).collect();
                let label = general.replace(&format!("[{variable}]"), "-next").replacen("-next", "", 1);
                let name = self.names.fresh(&format!("some-{label}-{}", self.words.text(word)).replace("-yes", ""));
                let text = format!("any({variable} in [{sides}] where {general} == {constant})");
                self.add(name.clone(), Role::Derived, Sort::Object, values, 1.3);
                self.definitions.push((name, Definition::Fact(text)));
            }
        }
    }

    fn by_tick(&self, table: &Table, value: impl Fn(std::ops::Range<usize>) -> Option<f32>) -> Vec<f32> {
        let mut values = vec![f32::NAN; self.length];
        for (tick, rows) in table.groups() {
            values[tick] = value(rows).unwrap_or(f32::NAN);
        }
        values
    }

    /// The fields of the member that a focus picks and, if commands point to it, a memory of them.
    fn add_focus(&mut self, table: &Table, focus: Focus, is_used: bool) {
        let set = last_step(&table.path);
        let name = self.names.fresh(&format!("{}-{set}", focus.label(table)));
        self.definitions.push((name.clone(), Definition::Fact(focus.written(table, &self.words))));
        let mut picks = vec![None; self.length];
        for (tick, rows) in table.groups() {
            picks[tick] = focus.pick(table, rows);
        }
        let picked = |value: &dyn Fn(usize) -> f32| picks.iter().map(|row| row.map_or(f32::NAN, value)).collect();
        let field =
            |it: &Column| Column { values: picked(&|row| it.values[row]), path: it.path.clone(), sort: it.sort };
        let (fields, base): (Vec<_>, _) = (table.columns.iter().map(field).collect(), if is_used { 1.0 } else { 1.2 });
        for Column { path, sort, values } in &fields {
            self.add(joined(&name, path), Role::Sensed, *sort, values.clone(), cost(base, path));
        }
        if focus.key.divisor.is_some() {
            let values = picked(&|row| focus.key.of(table, row));
            self.add(focus.key.written(table, &name), Role::Derived, Sort::Number, values, base + 0.1);
        }
        let sensed = Ticks::listed(self.length, (0..self.length).filter(|&tick| picks[tick].is_some()));
        if is_used {
            let kept = fields.iter().map(|it| (&*it.path, joined(&name, &it.path), it));
            self.remember(set, format!("known({name})"), &sensed, kept.collect());
        }
    }

    /// Memories of a sensor that comes and goes, or of each of its strings.
    fn add_memories(&mut self, column: &Column, sensors: &[&Column]) {
        let Column { path, sort, values } = column;
        if *sort == Sort::Object {
            let prefix = format!("{path}.");
            let kept = sensors.iter().filter_map(|&it| Some((it.path.strip_prefix(&prefix)?, it.path.clone(), it)));
            self.remember(path, format!("known({path})"), &Ticks::passing(values, |it| it == 1.0), kept.collect());
        } else if *sort == Sort::Word {
            let counts = Some(tally(values.iter().copied())).filter(|counts| counts.len() <= MAX_WORDS);
            for (code, _) in counts.into_iter().flatten() {
                let word = self.words.text(code).to_owned();
                if let Some(constant) = quoted(&word) {
                    let sensed = Ticks::passing(values, |value| value == code);
                    self.remember(&format!("{path}-{word}"), format!("{path} == {constant}"), &sensed, Vec::new());
                }
            }
        }
    }

    /// A memory that follows `when`. `fields` has the name, the expression and the values of what it could keep.
    fn remember(&mut self, label: &str, when: String, sensed: &Ticks, mut fields: Vec<(&str, String, &Column)>) {
        let Some(clock) = self.clock.as_ref().filter(|_| !sensed.is_empty() && sensed.count() < self.length) else {
            return;
        };
        let (mut last, mut latest) = (None, Vec::new());
        for tick in 0..self.length {
            last = if sensed.has(tick) { Some(tick) } else { last.filter(|_| !self.life_starts.has(tick)) };
            latest.push(last);
        }
        // A record's age counts from the first tick in which it is missed.
        let age = |(tick, last): (usize, &Option<usize>)| {
            last.map_or(f32::NAN, |last| (((clock[tick] - clock[tick.min(last + 1)]) * 1e4).round() / 1e4) as f32)
        };
        let ages = latest.iter().enumerate().map(age).collect();
        let name = self.names.fresh(&format!("last-{label}"));
        self.add(format!("{name}.age"), Role::Age, Sort::Number, ages, if fields.is_empty() { 1.5 } else { 1.15 });
        // A record is made only while all that it keeps is sensed.
        fields.retain(|(field, _, column)| {
            !field.is_empty() && column.sort != Sort::Object && sensed.iter().all(|it| !column.values[it].is_nan())
        });
        let mut names = Names::besides(["age", "previously-known", "settled"].map(String::from));
        let mut kept = vec![];
        for (field, expression, column) in fields {
            let values = latest.iter().map(|last| last.map_or(f32::NAN, |last| column.values[last])).collect();
            let field = names.fresh(field);
            self.add(format!("{name}.{field}"), Role::Kept, column.sort, values, 1.3);
            kept.push((field, expression));
        }
        self.definitions.push((name, Definition::Memory(when, kept)));
    }

    /// What can be asked of the members that pass a filter.
    fn add_quantifiers(&mut self, table: &Table, filter: Option<Filter>) {
        let member = member(table);
        let set = &table.path;
        let base = if filter.is_some() { 1.4 } else { 1.2 };
        let passes = |row: &usize| filter.is_none_or(|filter| filter.passes(table, *row));
        let (any, start, label) = match filter {
            Some(filter) => {
                let start = format!("any({member} in {set} where {}", filter.written(table, &self.words));
                (format!("{start})"), start + " and", format!("{}-{set}", filter.label(table, &self.words)))
            }
            None => (format!("any({set})"), format!("any({member} in {set} where"), set.clone()),
        };
        let present = self.by_tick(table, |mut rows| rows.find(passes).map(|_| 1.0));
        let sensed = Ticks::passing(&present, |value| value == 1.0);
        self.add(any.clone(), Role::Derived, Sort::Object, present, base - 0.2);
        self.remember(&label, any, &sensed, Vec::new());
        if filter.is_none() {
            let counts = self.by_tick(table, |rows| Some(rows.len() as f32)).iter().map(|it| it.max(0.0)).collect();
            self.add(format!("count({set})"), Role::Derived, Sort::Number, counts, base);
        }
        for column in table.columns.iter().filter(|it| it.sort == Sort::Number && !is_incidental(&it.path)) {
            for (role, extreme) in [(Role::Least, f32::min as fn(f32, f32) -> f32), (Role::Most, f32::max)] {
                let values =
                    self.by_tick(table, |rows| rows.filter(passes).map(|row| column.values[row]).reduce(extreme));
                self.add(format!("{start} {}", joined(&member, &column.path)), role, Sort::Number, values, base + 0.1);
            }
        }
    }

    /// The differences between each of the first `plain` features and any other of the same name, such as two `x`.
    fn add_differences(&mut self, plain: usize) {
        let numbers = self.list.iter().enumerate().filter(|(_, it)| it.role == Role::Sensed && it.sort == Sort::Number);
        let numbers: Vec<_> = numbers.map(|(place, it)| (place, last_step(&it.text))).collect();
        let pairs = numbers.iter().filter(|(place, _)| *place < plain).flat_map(|&(one, field)| {
            numbers.iter().filter(move |it| it.0 > one && it.1 == field).map(move |&(other, _)| (other, one))
        });
        for (one, other) in pairs.take(MAX_DIFFERENCES).collect::<Vec<_>>() {
            let (one, other) = (&self.list[one], &self.list[other]);
            let values = one.values.iter().zip(&other.values).map(|(one, other)| one - other).collect();
            self.add(format!("{} - {}", one.text, other.text), Role::Derived, Sort::Number, values, 2.0);
        }
    }
}
