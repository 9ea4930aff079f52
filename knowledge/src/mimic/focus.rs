//! Which member of a set the teacher attends to. A command that copies a member's field gives that away.

use std::ops::Range;

use super::{
    commands::{Argument, Form},
    spelling::{joined, last_step, quoted},
    tables::{Sort, Table, Words, tally},
};

/// A field with more strings than this names things, and does not sort them.
pub(super) const MAX_WORDS: usize = 12;
/// The fewest and the most ticks from which a focus is worked out.
const FEWEST_CLUES: usize = 4;
const MAX_CLUES: usize = 1500;
const MAX_FIELDS: usize = 24;
const MAX_FOCI: usize = 2;
/// What games call the field that says how far away a thing is.
const DISTANCES: [&str; 2] = ["distance", "range"];

/// A test of one of a member's strings.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Filter {
    pub(super) column: usize,
    word: f32,
    is_negated: bool,
}

/// A number for each member: one field, or one over the sum of another and a constant.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Key {
    column: usize,
    pub(super) divisor: Option<(usize, f32)>,
    is_most: bool,
}

/// A way to pick one member.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Focus {
    pub(super) filter: Option<Filter>,
    pub(super) key: Key,
}

/// The rows of one tick, and those of them whose field was copied.
struct Clue {
    rows: Range<usize>,
    copied: Vec<usize>,
}

/// Whether a field says which thing or where it is, so that a test of it would seldom hold in another match.
pub(super) fn is_incidental(path: &str) -> bool {
    ["id", "x", "y", "z"].contains(&last_step(path))
}

/// What an expression calls a member of this set.
pub(super) fn member(table: &Table) -> String {
    last_step(&table.path).chars().take(1).collect()
}

impl Filter {
    /// Those that pass some rows and not others.
    pub(super) fn all(table: &Table, words: &Words, with_negations: bool) -> Vec<Self> {
        let mut filters = Vec::new();
        for (column, field) in table.columns.iter().enumerate().filter(|(_, it)| it.sort == Sort::Word) {
            let counts = Some(tally(field.values.iter().copied())).filter(|counts| counts.len() <= MAX_WORDS);
            for &(word, count) in counts.iter().flatten() {
                if (count < table.ticks.len() || field.path.is_empty()) && quoted(words.text(word)).is_some() {
                    filters.push(Self { column, word, is_negated: false });
                    let is_new = with_negations && counts.as_ref().is_some_and(|counts| counts.len() > 2);
                    filters.extend(is_new.then_some(Self { column, word, is_negated: true }));
                }
            }
        }
        filters
    }

    pub(super) fn passes(self, table: &Table, row: usize) -> bool {
        let value = table.columns[self.column].values[row];
        !value.is_nan() && (value == self.word) != self.is_negated
    }

    /// Whether a command swaps its member with one that failed this test, as taking up a weapon puts another down. A mimic
    /// that chose among those that pass would swap them back for ever.
    fn is_swapped(self, table: &Table, column: usize, arguments: &[Argument]) -> bool {
        let passing = |tick| table.rows(tick).filter(|&row| self.passes(table, row)).count();
        let lasts = arguments
            .chunk_by(|one, next| one.tick + 1 == next.tick && one.value == next.value)
            .filter_map(<[_]>::last);
        let swap = |argument: &Argument| {
            let member = |tick| table.rows(tick).find(|&row| table.columns[column].values[row] == argument.value);
            let (before, after) = (argument.tick, argument.tick + 1);
            let has_left = self.passes(table, member(before)?) && !self.passes(table, member(after)?);
            Some(has_left && passing(after) >= passing(before))
        };
        let swaps: Vec<_> = lasts.filter_map(swap).collect();
        2 * swaps.iter().filter(|&&is_swap| is_swap).count() > swaps.len()
    }

    pub(super) fn written(self, table: &Table, words: &Words) -> String {
        let mark = if self.is_negated { "!=" } else { "==" };
        format!("{} {mark} '{}'", joined(&member(table), &table.columns[self.column].path), words.text(self.word))
    }

    /// A few words for a name, such as `alive` or `not-friendly`.
    pub(super) fn label(self, table: &Table, words: &Words) -> String {
        let field = last_step(&table.columns[self.column].path);
        let (word, is_negated) = match words.text(self.word) {
            "yes" => (field, self.is_negated),
            "no" => (field, !self.is_negated),
            word => (word, self.is_negated),
        };
        format!("{}{word}", if is_negated { "not-" } else { "" })
    }
}

impl Key {
    pub(super) fn of(self, table: &Table, row: usize) -> f32 {
        let value = |column: usize| table.columns[column].values[row];
        value(self.column) / self.divisor.map_or(1.0, |(column, offset)| value(column) + offset)
    }

    pub(super) fn written(self, table: &Table, member: &str) -> String {
        let field = |column: usize| joined(member, &table.columns[column].path);
        match self.divisor {
            Some((column, offset)) => format!("{} / ({} + {offset})", field(self.column), field(column)),
            None => field(self.column),
        }
    }

    /// The simplest first, and of them the nearest.
    fn all(table: &Table) -> Vec<Self> {
        let numbers = table.columns.iter().enumerate().filter(|(_, it)| it.sort == Sort::Number).take(MAX_FIELDS);
        let mut numbers: Vec<_> = numbers.collect();
        numbers.sort_by_key(|(_, it)| (!DISTANCES.contains(&&*it.path), is_incidental(&it.path)));
        let both = |column, divisor| [false, true].map(|is_most| Self { column, divisor, is_most });
        let mut keys: Vec<_> = numbers.iter().flat_map(|&(column, _)| both(column, None)).collect();
        numbers.retain(|(_, it)| !is_incidental(&it.path) && !it.values.iter().any(|&value| value < 0.0));
        for &(below, field) in &numbers {
            let known = || field.values.iter().filter(|value| !value.is_nan());
            let mean = known().sum::<f32>() / known().count() as f32;
            for share in [0.3, 1.0].into_iter().filter(|_| mean > 1e-3) {
                let offset = format!("{:.0e}", mean * share).parse().unwrap_or(1.0);
                let others = numbers.iter().filter(|&&(column, _)| column != below);
                keys.extend(others.flat_map(|&(column, _)| both(column, Some((below, offset)))));
            }
        }
        keys
    }
}

impl Focus {
    pub(super) fn pick(self, table: &Table, rows: Range<usize>) -> Option<usize> {
        let rows = rows.filter(|&row| self.filter.is_none_or(|filter| filter.passes(table, row)));
        let keyed = rows.map(|row| (row, self.key.of(table, row) * if self.key.is_most { -1.0 } else { 1.0 }));
        keyed.filter(|(_, key)| !key.is_nan()).min_by(|one, other| one.1.total_cmp(&other.1)).map(|(row, _)| row)
    }

    pub(super) fn written(self, table: &Table, words: &Words) -> String {
        let member = member(table);
        let function = if self.key.is_most { "most" } else { "least" };
        let filter = self.filter.map(|filter| format!(" where {}", filter.written(table, words))).unwrap_or_default();
        format!("{function}({member} in {}{filter}, {})", table.path, self.key.written(table, &member))
    }

    /// A word for the member that it picks.
    pub(super) fn label(self, table: &Table) -> &'static str {
        let Key { column, divisor, is_most } = self.key;
        let is_nearest = !is_most && divisor.is_none() && DISTANCES.contains(&&*table.columns[column].path);
        if is_nearest { "nearest" } else { "chosen" }
    }

    /// Whether the picked member's field is the argument more often than it would be if they were unrelated.
    fn beats_chance(self, table: &Table, column: usize, arguments: &[Argument]) -> bool {
        let picked =
            |it: &Argument| Some((table.columns[column].values[self.pick(table, table.rows(it.tick))?], it.value));
        let pairs: Vec<_> = arguments.iter().filter_map(picked).collect();
        let fields = tally(pairs.iter().map(|pair| pair.0));
        let given = tally(pairs.iter().map(|pair| pair.1));
        let times_given = |value: f32| given.binary_search_by(|it| it.0.total_cmp(&value)).map_or(0, |it| given[it].1);
        let chance = fields.iter().map(|&(value, count)| count * times_given(value)).sum::<usize>() as f32;
        pairs.iter().filter(|pair| pair.0 == pair.1).count() as f32 > 1.7 * chance / pairs.len() as f32
    }

    fn hits(self, table: &Table, clues: &[Clue]) -> f32 {
        let is_hit = |clue: &&Clue| self.pick(table, clue.rows.clone()).is_some_and(|row| clue.copied.contains(&row));
        clues.iter().filter(is_hit).count() as f32
    }

    /// Improves the key and the filter in turn.
    fn fit(table: &Table, clues: &[Clue], keys: &[Key], filters: &[Filter]) -> (Self, f32) {
        let share = |filter: Filter| {
            (0..table.ticks.len()).filter(|&row| filter.passes(table, row)).count() as f32 / table.ticks.len() as f32
        };
        // A filter that the chosen members all pass is worth having even if it decides nothing here: it tells when the
        // teacher attends to no member at all.
        let filters: Vec<_> =
            filters.iter().map(|&filter| (Some(filter), 0.02 * (1.0 - share(filter)) - 0.001)).collect();
        let worth = |focus: Self, bonus: f32| {
            let plainness = if focus.key.divisor.is_some() || is_incidental(&table.columns[focus.key.column].path) {
                -0.04
            } else if focus.key != keys[0] {
                -0.02
            } else {
                0.0
            };
            (focus, focus.hits(table, clues) / clues.len() as f32 + bonus + plainness)
        };
        let better = |best: (Self, f32), next: (Self, f32)| if next.1 > best.1 + 1e-4 { next } else { best };
        let mut focus = Self { filter: None, key: keys[0] };
        for _ in 0..2 {
            let start = worth(Self { filter: None, ..focus }, 0.0);
            focus = filters.iter().map(|&(filter, bonus)| worth(Self { filter, ..focus }, bonus)).fold(start, better).0;
            focus = keys.iter().map(|&key| worth(Self { key, ..focus }, 0.0)).fold(worth(focus, 0.0), better).0;
        }
        (focus, focus.hits(table, clues))
    }
}

/// The ticks in which an argument is a member's field, unless chance would explain them.
fn clues(table: &Table, column: usize, arguments: &[Argument]) -> Vec<Clue> {
    let field = &table.columns[column];
    let mut clues = Vec::new();
    let mut copied = Vec::new();
    let mut possible = 0;
    for argument in arguments.iter().filter(|argument| argument.sort == field.sort) {
        let rows = table.rows(argument.tick);
        let same: Vec<_> = rows.clone().filter(|&row| field.values[row] == argument.value).collect();
        possible += usize::from(!rows.is_empty());
        if !same.is_empty() {
            clues.push(Clue { rows, copied: same });
            copied.push(argument.value);
        }
    }
    let commonest = tally(copied).into_iter().map(|(_, count)| count).max().unwrap_or(0);
    let is_telling = clues.len() >= FEWEST_CLUES && 10 * commonest < 9 * clues.len() && 8 * clues.len() > possible;
    let step = clues.len().div_ceil(MAX_CLUES).max(1);
    clues.into_iter().step_by(step).filter(|_| is_telling).collect()
}

/// The foci of a set, each with whether commands point to it. The nearest member is always one.
pub(super) fn foci(table: &Table, forms: &[Form], words: &Words) -> Vec<(Focus, bool)> {
    let keys = Key::all(table);
    let filters = Filter::all(table, words, true);
    let Some(&plainest) = keys.first() else { return Vec::new() };
    let mut found = Vec::new();
    for arguments in forms.iter().flat_map(|form| form.parameters.values()) {
        let all = (0..table.columns.len()).map(|column| (column, clues(table, column, arguments)));
        if let Some((column, clues)) = all.rev().max_by_key(|it| it.1.len()).filter(|it| !it.1.is_empty()) {
            let is_fit = |filter: &Filter| {
                let lets_through = |clue: &Clue| clue.copied.iter().any(|&row| filter.passes(table, row));
                clues.iter().any(lets_through) && !filter.is_swapped(table, column, arguments)
            };
            let filters: Vec<_> = filters.iter().copied().filter(is_fit).collect();
            let (focus, hits) = Focus::fit(table, &clues, &keys, &filters);
            if 2.0 * hits > clues.len() as f32 && focus.beats_chance(table, column, arguments) {
                found.push((focus, hits, clues));
            }
        }
    }
    found.sort_by(|one, other| other.1.total_cmp(&one.1));
    let mut foci: Vec<(Focus, bool)> = Vec::new();
    for (focus, hits, clues) in found {
        if foci.len() < MAX_FOCI && foci.iter().all(|(other, _)| other.hits(table, &clues) < 0.9 * hits) {
            foci.push((focus, true));
        }
    }
    let nearest = Focus { filter: None, key: plainest };
    foci.extend(foci.iter().all(|(focus, _)| *focus != nearest).then_some((nearest, false)));
    foci
}
