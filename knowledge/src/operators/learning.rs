//! Compiles a learned choice: the worth of each situation, each operator's advantage there, and the score that moves them.

use serde::Deserialize;
use tercel_engine::{
    Kind,
    program::{Policy, Settings},
};
use tercel_text::{Location, Text, Texts};

use super::{
    compiler::{Compiler, Conditions, Mode, Scope},
    file::Group,
    syntax::{Parser, parse},
    tokens::{Checked, error_at},
    value::word,
};

/// An operator's `learn`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Learn {
    reward: Text,
    #[serde(default)]
    by: Texts,
}

impl Learn {
    pub(super) fn texts(&self) -> impl Iterator<Item = &Text> {
        self.by.0.iter().chain([&self.reward])
    }
}

/// A file's `learning`, which holds for all of its learned choices.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Rates {
    rate: f64,
    discount: f64,
    trace: f64,
    temperature: f64,
}

impl Default for Rates {
    fn default() -> Self {
        Self { rate: 0.1, discount: 0.5, trace: 0.0, temperature: 0.1 }
    }
}

impl Rates {
    pub(super) fn are_sound(&self) -> bool {
        [self.rate, self.discount, self.trace].iter().all(|it| (0.0..=1.0).contains(it))
            && self.temperature.is_finite()
            && self.temperature > 0.0
    }

    pub(super) fn apply(self, settings: &mut Settings) {
        let it = &mut settings.reinforcement;
        (it.enabled, it.learning_rate, it.discount_rate, it.trace_decay) = (true, self.rate, self.discount, self.trace);
        (settings.exploration.policy, settings.exploration.temperature) = (Policy::Boltzmann, self.temperature);
    }
}

impl Compiler<'_> {
    pub(super) fn learned_choice(&mut self, index: usize, learn: &Learn) -> Checked<()> {
        let (nodes, scope) = (self.nodes, self.run(index));
        let node = &nodes[index];
        if node.group != Group::Operators || node.children.len() < 2 {
            return error_at(learn.reward.at, "`learn` needs two or more `operators` to choose among");
        }
        let (site, start) = Self::site(node.has_lanes);
        let task = word(if index == 0 { "agent" } else { &node.path });
        let at_site = || Conditions::default().and(site.replace("<p>", "<r>"));
        self.rule("task", Mode::Elaboration, &scope, &at_site(), &format!("(<s> ^:task {task})"));
        let mut conditions = at_site();
        let score = self.operand(&parse(&learn.reward, Parser::expression)?, &Kind::Float, &scope, &mut conditions)?;
        self.rule("score", Mode::Elaboration, &scope, &conditions, &format!("(<s> ^:score {score})"));

        // A template keeps every constant that it matches, so it is shown the situation alone.
        let mut situation = String::new();
        for (number, text) in learn.by.0.iter().enumerate() {
            let mut conditions = Conditions::default();
            let value = self.value(&parse(text, Parser::expression)?, &scope, &mut conditions)?;
            if matches!(value.typing.kind, Kind::Object(_)) || value.typing.is_set {
                return error_at(
                    text.at,
                    "a situation is told by words, numbers and conditions, not by objects or lists",
                );
            }
            let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
            self.source_map.telling.insert(format!("*by {words}"), format!("`{words}` is"));
            let attribute = word(&format!("*by {words}"));
            let term = self.term(&value, text.at, &mut conditions);
            self.rule("situation", Mode::Elaboration, &scope, &conditions, &format!("(<r> ^{attribute} {term})"));
            situation += &format!("(<p> ^{attribute} <by{number}>) ");
        }
        let bare = Scope { prefix: Conditions::default().and("(state <t> ^known <k>)"), ..scope };
        // The first is shared by all the operators, so that one which is seldom tried is taken to be as good as the rest.
        let any = (None, format!("(<k> ^*run*{} <p>) (<p> ^*option <o>) (<o> ^*able yes)", node.path));
        let each = node.children.iter().map(|&child| &nodes[child]);
        let each =
            each.map(|it| (Some(&it.name), format!("(<k> ^*option*{} <o>) (<o> ^*able yes ^*parent <p>)", it.path)));
        for (name, option) in [any].into_iter().chain(each) {
            let purpose = name.map_or("situation*worth".into(), |name| format!("{}*advantage", name.text));
            self.plain(
                &purpose,
                Mode::Elaboration,
                &bare,
                &format!("{option} {site} {situation}"),
                &format!("{start} <o> = 0.0)"),
            );
            self.document(
                if name.is_some() { "its learned advantage" } else { "the learned worth of the situation" },
                Location::default(),
            );
            self.rules.last_mut().into_iter().for_each(|rule| rule.template = !situation.is_empty());
        }
        Ok(())
    }
}
