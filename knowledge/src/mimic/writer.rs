//! The operator file.

use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};

use super::{
    actions::{Action, Parameter, Timing},
    features::Definition,
    goals::{Ending, Goal},
    induce::Condition,
    literals::Language,
    spelling::{Names, paths, remark, string},
};

/// A longer line is broken, and a longer condition inside an action is named as a fact.
const WIDTH: usize = 120;
const LONGEST_INLINE: usize = 56;

pub(super) struct Writer<'a> {
    language: &'a Language,
    names: Names,
    variable: &'a str,
    /// The name of each long condition, by its conjunctions.
    facts: IndexMap<Vec<String>, String>,
    /// All that the operators read.
    read: IndexSet<String>,
    channels: usize,
    /// The log's names of each goal and those above it, by its path in the file.
    pub(super) goals: IndexMap<String, Vec<String>>,
}

fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("    {line}"))
}

/// `start: "a or b",` on one line if it fits, and otherwise with a line for each part.
fn alternatives(start: &str, parts: &[String]) -> Vec<String> {
    let whole = format!("{start}: {},", string(&parts.join(" or ")));
    if whole.len() < WIDTH - 20 {
        return vec![whole];
    }
    let parts: Vec<_> = parts.iter().map(|part| remark(part)).collect();
    format!("{start}: \"{}\",", parts.join("\n    or ")).lines().map(String::from).collect()
}

fn listed(field: &str, items: &[String]) -> Vec<String> {
    let strings: Vec<_> = items.iter().map(|item| string(item)).collect();
    match &strings[..] {
        [] => Vec::new(),
        [only] => vec![format!("{field}: {only},")],
        _ if strings.concat().len() < WIDTH - 40 => vec![format!("{field}: [{}],", strings.join(", "))],
        _ => block(&format!("{field}: ["), strings.into_iter().map(|it| it + ",").collect(), "],"),
    }
}

fn block(start: &str, lines: Vec<String>, end: &str) -> Vec<String> {
    [start.to_owned()].into_iter().chain(indented(lines)).chain([end.to_owned()]).collect()
}

impl<'a> Writer<'a> {
    pub(super) fn new(language: &'a Language, names: Names, variable: &'a str) -> Self {
        Self {
            language,
            names,
            variable,
            facts: Default::default(),
            read: Default::default(),
            channels: 0,
            goals: Default::default(),
        }
    }

    fn mark_read(&mut self, expression: &str) {
        self.read.extend(paths(expression).map(String::from));
    }

    fn conjunctions(&mut self, condition: &Condition) -> Vec<String> {
        let parts = condition.written(self.language);
        for part in parts.iter() {
            self.mark_read(part);
        }
        parts
    }

    /// `uses` is how often the action has it.
    fn inline(&mut self, condition: &Condition, uses: usize, wish: &str) -> String {
        let parts = self.conjunctions(condition);
        match parts.join(" or ") {
            short if uses * short.len() <= LONGEST_INLINE => short,
            _ => self.facts.entry(parts).or_insert_with(|| self.names.fresh(wish)).clone(),
        }
    }

    fn action(&mut self, action: &Action, goal: &str) -> String {
        let cases = || {
            action.parameters.iter().flat_map(|(_, it)| if let Parameter::Value(it) = it { &it.cases[..] } else { &[] })
        };
        let mut parameters = Vec::new();
        for (name, parameter) in &action.parameters {
            let Parameter::Value(value) = parameter else {
                parameters.push(format!("{name}: {}", self.variable));
                continue;
            };
            let mut text = format!("{name}: ");
            for (condition, then) in &value.cases {
                let uses = cases().filter(|(other, _)| other.holds == condition.holds).count();
                let wish = match then.rsplit_once('.') {
                    Some((owner, field)) if field == name => format!("{}-by-{owner}", action.name),
                    _ => format!("{}-{name}-{then}", action.name),
                };
                let condition = self.inline(condition, uses, &wish);
                _ = write!(text, "if({condition}, {then}, ");
            }
            parameters.push(text + &value.otherwise + &")".repeat(value.cases.len()));
        }
        let mut text = format!("{}({})", action.name, parameters.join(", "));
        if let Timing::While(condition) = &action.timing {
            text += &format!(" if {}", self.inline(condition, 1, &format!("{goal}-should-{}", action.name)));
        }
        self.mark_read(&text);
        text
    }

    /// The fields that say when a goal is selected, and with which argument.
    fn selection(&mut self, goal: &Goal) -> Vec<String> {
        let mut fields = Vec::new();
        let choice = goal.actions.choice.as_ref();
        if let Some(choice) = choice {
            let filter =
                if choice.filters.is_empty() { "" } else { " where " }.to_owned() + &choice.filters.join(" and ");
            let each = format!("{} in [{}]{filter}", self.variable, choice.options.join(", "));
            let ranks =
                choice.preferences.iter().rev().enumerate().map(|(place, it)| format!("if({it}, {}, 0)", 1 << place));
            let rank = ranks.rev().collect::<Vec<_>>().join(" + ");
            for (field, text) in [("each", each), ("rank", rank)].into_iter().filter(|(_, text)| !text.is_empty()) {
                self.mark_read(&text);
                fields.extend(listed(field, &[text]));
            }
        }
        if let Some(when) = &goal.when {
            let parts = goal.ending.iter().map(|_| "selected".into()).chain(self.conjunctions(when));
            fields.extend(alternatives("when", &parts.collect::<Vec<_>>()));
        }
        match &goal.ending {
            Some(Ending::Until(until)) => fields.extend(alternatives("until", &self.conjunctions(until))),
            Some(Ending::Lasts(span)) => fields.push(format!("lasts: {span},")),
            None => fields.extend(choice.and_then(|it| it.span).map(|span| format!("lasts: {span},"))),
        }
        fields
    }

    /// The `priority` of a goal's children, and the channels that they claim, which must be held above them too.
    fn group(&mut self, goal: &Goal, path: &str, trail: &[String]) -> (Vec<String>, Vec<usize>) {
        let channels = goal.channels();
        let first = self.channels + 1;
        self.channels += channels.iter().flat_map(IndexMap::values).flatten().max().map_or(0, |last| last + 1);
        let mut lines = Vec::new();
        let mut claimed = IndexSet::new();
        let mut names = Names::default();
        for (place, child) in goal.children.iter().enumerate() {
            let ticks = child.active.count();
            let runs = self.language.features.firsts(&child.active).count();
            if !child.is_learned() {
                lines.push(format!(
                    "// `{}` is left out: nothing sensed tells its {ticks} ticks from the others.",
                    remark(&child.name)
                ));
                continue;
            }
            let name = names.fresh(&child.name);
            let path = format!("{path}{name}");
            let trail = [trail, std::slice::from_ref(&child.name)].concat();
            self.goals.insert(path.clone(), trail.clone());
            let mut fields = self.selection(child);
            for (field, is_held) in [("on_start", false), ("hold", true)] {
                let actions = child.actions.list.iter().filter(|it| matches!(it.timing, Timing::OnStart) != is_held);
                fields.extend(listed(field, &actions.map(|it| self.action(it, &name)).collect::<Vec<_>>()));
            }
            let (below, mut claims) = self.group(child, &format!("{path}/"), &trail);
            if let Some(channels) = &channels {
                claims.splice(..0, channels[&place].iter().map(|channel| first + channel));
                // Without a channel, all of its options would run at once.
                if claims.is_empty() && child.actions.choice.is_some() {
                    self.channels += 1;
                    claims.push(self.channels);
                }
                let words: Vec<_> = claims.iter().map(|channel| format!("lane-{channel}")).collect();
                fields
                    .splice(..0, if words.is_empty() { vec!["claims: [],".into()] } else { listed("claims", &words) });
            }
            claimed.extend(claims);
            let was = if name == child.name { String::new() } else { format!(", as `{}`", remark(&child.name)) };
            let seen = format!("// {ticks} ticks in {runs} {}{was}", if runs == 1 { "run" } else { "runs" });
            let line = format!("{}: ({}),  {seen}", string(&name), fields.join(" ").trim_end_matches(','));
            if below.is_empty() && line.len() + 8 * trail.len() <= WIDTH {
                lines.push(line);
            } else {
                lines.extend(block(&format!("{}: (  {seen}", string(&name)), [fields, below].concat(), "),"));
            }
        }
        let is_any = goal.children.iter().any(Goal::is_learned);
        (if is_any { block("priority: {", lines, "},") } else { lines }, claimed.into_iter().collect())
    }

    /// The facts and the memories that are read. Each reads only those defined before it.
    fn definitions(&mut self) -> Vec<String> {
        let (mut facts, mut memories) = (Vec::new(), Vec::new());
        for (name, definition) in self.language.features.definitions.iter().rev() {
            if !self.read.iter().any(|path| path.split('.').next() == Some(name)) {
                continue;
            }
            match definition {
                Definition::Fact(text) => facts.push(format!("{}: {},", string(name), string(text))),
                Definition::Memory(when, fields) => {
                    let kept = fields.iter().filter(|(field, _)| self.read.contains(&format!("{name}.{field}")));
                    let kept: Vec<_> =
                        kept.map(|(field, text)| format!("{}: {}", string(field), string(text))).collect();
                    let keep = if kept.is_empty() { String::new() } else { format!(", keep: {{{}}}", kept.join(", ")) };
                    memories.push(format!("{}: (when: {}{keep}),", string(name), string(when)));
                    self.mark_read(when);
                }
            }
        }
        facts.reverse();
        memories.reverse();
        facts.extend(self.facts.iter().flat_map(|(parts, name)| alternatives(&string(name), parts)));
        let sections = [("facts: {", facts), ("memories: {", memories)].into_iter().filter(|it| !it.1.is_empty());
        sections.flat_map(|(start, lines)| block(start, lines, "},")).collect()
    }

    /// `remarks` are the lines of the opening comment.
    pub(super) fn file(&mut self, root: &Goal, remarks: &[String]) -> String {
        let (operators, _) = self.group(root, "", &[]);
        let body = [vec!["version: 1,".into()], self.definitions(), operators].concat();
        let lines = remarks.iter().map(|line| format!("// {line}")).chain(block("(", body, ")"));
        lines.map(|line| line + "\n").collect()
    }
}
