//! The fields of operator files and of cases: what each holds, and what it means. A test holds this against the loader.

use self::{Holds::*, Syntax::*};
use crate::{
    ron::{Fault, Node, Repair},
    symbol::{Class, Symbol},
};

/// What the words of a string are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Expression,
    /// `name in set where condition`, whose name stays bound afterwards.
    Binder,
    Action,
    /// An action that can only be a command.
    Command,
    Consideration,
    Preference,
    /// A word of the author's own, and then any condition.
    Failure,
    /// A shared operator, with any arguments.
    Like,
    /// Another operator of the same group.
    Sibling,
    /// The same or `end`, and then any condition.
    Next,
    /// Operators from the top down, with slashes between.
    Path,
    /// A path, or the name of a definition.
    Removal,
    Import,
    /// A name that stands for nothing else.
    Label,
}

/// Whose names the keys of a map are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Table {
    Sensors,
    Events,
    Commands,
    Definitions,
}

/// The value of a field. A noun says what sort of definition it makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holds {
    Plain,
    /// A string, or a list of them.
    Text(Syntax),
    One(Record),
    Several(Record),
    /// A map of definitions, each an expression.
    Defines(&'static str),
    /// A list of definitions that are only names.
    Lists(&'static str),
    /// A map of definitions, each a record.
    Named(&'static str, Record),
    /// A parameter that is named after the field.
    Parameter,
    Operators,
    Shared,
    /// Operators by their paths.
    Tailored,
    Locals,
    /// A record's fields, each with an expression.
    Kept,
    /// From events to actions.
    Handlers,
    Directives,
    /// Bounds, by the names of top operators.
    Weights,
    Kinds,
    Cases,
    Values(Table),
}

/// Something in round brackets that has fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Record {
    File,
    Operator,
    Memory,
    Meter,
    Goal,
    Card,
    Deck,
    Queue,
    Personality,
    Learn,
    Rates,
    Learned,
    Planning,
    Brain,
    Cases,
    Step,
}

/// Its name, its value and its meaning.
pub(crate) type Field = (&'static str, Holds, &'static str);

impl Record {
    /// Those that bind names come first, in the order in which they do.
    pub(crate) fn fields(self) -> impl Iterator<Item = Field> {
        let own = match self {
            Self::File => FILE,
            Self::Operator => OPERATOR,
            Self::Memory => MEMORY,
            Self::Meter => METER,
            Self::Goal => GOAL,
            Self::Card => CARD,
            Self::Deck => DECK,
            Self::Queue => QUEUE,
            Self::Personality => PERSONALITY,
            Self::Learn => LEARN,
            Self::Rates => RATES,
            Self::Learned => LEARNED,
            Self::Planning => PLANNING,
            Self::Brain => BRAIN,
            Self::Cases => CASES,
            Self::Step => STEP,
        };
        let stimulus = if matches!(self, Self::Goal | Self::Card) { STIMULUS } else { &[] };
        stimulus.iter().chain(own).copied()
    }

    pub(crate) fn field(self, name: &str) -> Option<Field> {
        self.fields().find(|field| field.0 == name)
    }

    /// Adds a fault for each field within a node that its record does not have.
    pub(crate) fn find_unknown_fields(self, node: &Node, faults: &mut Vec<Fault>) {
        for entry in node.entries().iter().filter(|_| node.is_in('(')) {
            let Some((key, value)) = entry.key.as_ref().zip(entry.value.as_ref()) else { continue };
            let Some((_, holds, _)) = self.field(&key.name()) else {
                let hint = tercel_text::closest(&key.name(), self.fields().map(|field| field.0));
                let message = format!("there is no field `{}` here{hint}", key.name());
                faults.push(Fault::new(key.span.clone(), message, Repair::Remove(entry.span.clone())));
                continue;
            };
            match holds {
                One(record) => record.find_unknown_fields(value, faults),
                Several(record) | Named(_, record) => {
                    value.items().for_each(|it| record.find_unknown_fields(it, faults))
                }
                Operators | Shared | Tailored => {
                    value.items().for_each(|it| Self::Operator.find_unknown_fields(it, faults))
                }
                Cases => value.items().flat_map(Node::items).for_each(|it| Self::Step.find_unknown_fields(it, faults)),
                _ => {}
            }
        }
    }
}

pub(crate) fn symbol((name, holds, meaning): Field) -> Symbol {
    let value = match holds {
        Plain | Parameter => "$0",
        Text(_) | Lists(_) => "\"$0\"",
        One(_) => "($0)",
        Several(_) | Directives => "[$0]",
        _ => "{$0}",
    };
    Symbol {
        meaning: meaning.into(),
        snippet: Some(format!("{name}: {value}")),
        ..Symbol::new(name, Class::Field, "field")
    }
}

#[rustfmt::skip]
const FILE: &[Field] = &[
    ("version", Plain, "The version of the format, which is 1."),
    ("import", Text(Import), "Built-in knowledge, `.ron` and `.soar` files, or a vocabulary's `.json` file, to build on."),
    ("operators", Operators, "The top operators, which are chosen by `prefer` and then by dual utility."),
    ("priority", Operators, "The top operators in order of priority. The first that can be selected is."),
    ("prefer", Text(Preference), "Preferences among the top operators: `a > b`, `best a` or `worst a`."),
    ("learn", One(Record::Learn), "Learns from a reward how to choose among the top operators."),
    ("parameters", Defines("parameter"), "Named constants, which a host or an importing file can replace."),
    ("facts", Defines("fact"), "Named expressions, which are always up to date."),
    ("variables", Defines("variable"), "Values that the action `set` changes, each with its first value."),
    ("timers", Lists("timer"), "Names that are true from the action `start` until their time is up."),
    ("memories", Named("memory", Record::Memory), "Records of what was sensed."),
    ("meters", Named("meter", Record::Meter), "Numbers that move by themselves."),
    ("traits", Defines("trait"), "Constants that differ for each agent."),
    ("team", Defines("team variable"), "Variables that a team shares."),
    ("pools", Defines("pool"), "What a team's members reserve, each with its number of places."),
    ("provided", Lists("provided fact"), "The facts that imported Soar rules give, under `^known`."),
    ("on", Handlers, "What the agent always does about events."),
    ("shared", Shared, "Operators for reuse. Another copies one with `like`."),
    ("add", Tailored, "New operators, by their paths among the imported ones."),
    ("change", Tailored, "Fields to replace in imported operators, by their paths."),
    ("remove", Text(Removal), "Imported operators to drop, by their paths, and definitions, by their names."),
    ("sensors", Kinds, "The sensors and their types, to check the file against when there is no game."),
    ("commands", Kinds, "The commands, each as an `Object` of its parameters."),
    ("events", Kinds, "The events, each as an `Object` of its values."),
    ("world", Kinds, "The sensors of the world that all agents share."),
    ("clock", Text(Expression), "The sensor that gives the game's time. The default is `clock`."),
    ("cutoff", Plain, "A draw ignores weights below this fraction of the highest. The default is 0.1."),
    ("planning", One(Record::Planning), "The limits of a search for a plan."),
    ("learning", One(Record::Rates), "The rates for the file's learned choices."),
    ("learned", One(Record::Learned), "What an agent had learned when it was saved."),
    ("brain", One(Record::Brain), "The weights and priorities that a communal brain may learn."),
    ("personality", One(Record::Personality), "Three parameters that responses read."),
    ("known_goals", One(Record::Queue), "A queue of goals, and the types of goal that go in it."),
    ("acquired_goals", One(Record::Queue), "A second queue, for places reached and things felt."),
    ("responses", Shared, "The operators that directives name. They can read `goal`."),
    ("directives", Directives, "A list of `(goal type, response, weight, decay)`."),
    ("commander_directives", Directives, "A list of `(order, response, weight, decay)`."),
    ("moods", Defines("mood"), "Named expressions, just like facts."),
    ("decks", Named("deck", Record::Deck), "Named decks of cards."),
    ("scripts", Shared, "The operators that cards want. They can read `want`."),
    ("most_wants", Text(Expression), "How many wants are held at once. The default is 16."),
];

#[rustfmt::skip]
const OPERATOR: &[Field] = &[
    ("each", Text(Binder), "Its arguments. `foe in enemy where foe.visible` makes a candidate for each such enemy."),
    ("pick", Text(Binder), "One more argument, of which only the best makes a candidate: `j in job by least j.range`."),
    ("locals", Locals, "Variables of its own, each with its first value."),
    ("for", Text(Binder), "Runs it once for each member of a set, in turn."),
    ("wait", Text(Binder), "The event that makes it done."),
    ("when", Text(Expression), "It can be selected, and stays selected, only while this is true."),
    ("hold", Text(Command), "Commands that the game gets in every tick while it is selected."),
    ("once", Text(Action), "Actions, each performed whenever its `if` becomes true while it is selected."),
    ("on_start", Text(Action), "Actions to perform when it starts."),
    ("on_done", Text(Action), "Actions to perform when it is done."),
    ("on_interrupt", Text(Action), "Actions to perform when it ends without being done or failing."),
    ("on_fail", Text(Action), "Actions to perform when it fails. They can read `reason`."),
    ("until", Text(Expression), "It is done when this is true, and does not start while it is."),
    ("lasts", Text(Expression), "A duration, after which it is done."),
    ("operators", Operators, "Sub-operators, which are chosen by `prefer` and then by dual utility."),
    ("priority", Operators, "Sub-operators in order of priority. The first that can be selected is."),
    ("script", Operators, "Sub-operators that run one after another."),
    ("try", Operators, "Alternatives, which are tried in turn until one works."),
    ("plan", Operators, "The steps from which to plan how to `achieve` its goal."),
    ("substate", Text(Label), "The name of a state in which Soar rules do its work."),
    ("prefer", Text(Preference), "Preferences among its sub-operators: `a > b`, `best a` or `worst a`."),
    ("learn", One(Record::Learn), "Learns from a reward how to choose among its `operators`."),
    ("rank", Text(Expression), "How urgent it is. Only the candidates of the highest rank are drawn from."),
    ("consider", Text(Consideration), "Adjustments to its rank and weight, such as `bonus 2 if armed` or `cooldown 15`."),
    ("claims", Text(Label), "The channels that it occupies, so that it can run beside other operators."),
    ("like", Text(Like), "A shared operator whose fields it takes, except those that it gives itself."),
    ("before", Text(Sibling), "In `add` or `change`, the sibling to put it before."),
    ("next", Text(Next), "In a script, the step to go to afterwards, or `end`. Each may have an `if`."),
    ("do", Text(Command), "A command that takes time. It is done or fails when the game answers."),
    ("timeout", Text(Expression), "A duration, after which it fails."),
    ("fail", Text(Failure), "A reason for which it fails, and when: `lost if not enemy`."),
    ("retry", Text(Expression), "How many more times it tries after failing."),
    ("needs", Text(Expression), "A condition that must be true at its start, but not afterwards."),
    ("on", Handlers, "What it does about events while it is selected."),
    ("resume", Plain, "With `true`, an interrupted script or loop goes on where it was."),
    ("achieve", Text(Expression), "The goal of its `plan`."),
    ("gives", Text(Expression), "What this step of a plan brings about: `fed`, `not fed` or `wood += 2`."),
    ("cost", Text(Expression), "What this step of a plan costs."),
    ("reserves", Text(Expression), "What it keeps from the rest of its team while it runs."),
];

#[rustfmt::skip]
const MEMORY: &[Field] = &[
    ("each", Text(Binder), "The set whose members are remembered, as in `e in enemy`."),
    ("when", Text(Expression), "A condition for remembering."),
    ("key", Text(Expression), "What identifies a thing, so that seeing it again updates the same record."),
    ("keep", Kept, "The record's fields, each with an expression."),
    ("fields", Text(Label), "In place of `each` and `keep`, the fields that the action `remember` gives."),
    ("expires", Text(Expression), "How long a record is kept after its subject goes out of sight."),
    ("capacity", Text(Expression), "The most records."),
];

#[rustfmt::skip]
const METER: &[Field] = &[
    ("range", Text(Expression), "The lowest and the highest value, as a pair."),
    ("rate", Text(Expression), "How much it moves in each unit of time."),
    ("start", Text(Expression), "Its first value."),
];

#[rustfmt::skip]
const STIMULUS: &[Field] = &[
    ("on", Text(Binder), "The stimulus: each member of a set, as in `e in enemy`."),
    ("when", Text(Expression), "A condition for the stimulus."),
    ("id", Text(Expression), "What identifies the thing, so that detecting it again updates the same record."),
    ("at", Text(Expression), "An object whose `x`, `y` and `z` are kept."),
    ("keep", Kept, "More fields to keep, each with an expression."),
    ("expires", Text(Expression), "How long it is kept after it was last detected."),
];

#[rustfmt::skip]
const GOAL: &[Field] = &[
    ("also", Several(Record::Goal), "Other stimuli for the same type of goal."),
];

#[rustfmt::skip]
const CARD: &[Field] = &[
    ("want", Text(Like), "The script to run."),
    ("priority", Text(Expression), "Its priority, which may read the `want`."),
];

#[rustfmt::skip]
const DECK: &[Field] = &[
    ("priority", Text(Expression), "It is added to that of each card."),
    ("cards", Named("card", Record::Card), "The cards, by name."),
];

#[rustfmt::skip]
const QUEUE: &[Field] = &[
    ("capacity", Text(Expression), "The most goals. The default is 16."),
    ("types", Named("goal type", Record::Goal), "The types of goal that go in it."),
];

#[rustfmt::skip]
const PERSONALITY: &[Field] = &[
    ("firing_range", Parameter, "In metres. Expressions read it as `firing-range`."),
    ("firing_angle_tolerance", Parameter, "In metres. Expressions read it as `firing-angle-tolerance`."),
    ("retreat_damage_threshold", Parameter, "In percent. Expressions read it as `retreat-damage-threshold`."),
];

#[rustfmt::skip]
const LEARN: &[Field] = &[
    ("reward", Text(Expression), "A running total, such as a score. A choice's reward is how much it rises."),
    ("by", Text(Expression), "What tells situations apart. It learns separately for each."),
];

#[rustfmt::skip]
const RATES: &[Field] = &[
    ("rate", Plain, "The fraction of an error that an update corrects. The default is 0.1."),
    ("discount", Plain, "What a later reward is multiplied by for each choice in between. The default is 0.5."),
    ("trace", Plain, "How much of an update reaches earlier choices. The default is 0."),
    ("temperature", Plain, "How freely it tries what seems worse. The default is 0.1."),
];

#[rustfmt::skip]
const LEARNED: &[Field] = &[
    ("values", Plain, "The values of its learned choices."),
    ("rules", Plain, "The Soar rules that it has learned."),
];

#[rustfmt::skip]
const PLANNING: &[Field] = &[
    ("per_tick", Plain, "After this many steps of work, a search goes on in the next tick."),
    ("most", Plain, "After this many steps of work, a search gives up."),
];

#[rustfmt::skip]
const BRAIN: &[Field] = &[
    ("name", Plain, "The name under which its agents share what they learn."),
    ("weights", Weights, "For each directive or card that may be tuned, its lowest and highest weight."),
    ("rate", Text(Expression), "How far one lesson moves a weight."),
    ("curiosity", Text(Expression), "The chance that an agent tries random weights after a victory or a defeat."),
    ("recall", Text(Expression), "For how many ticks after it was active a directive gets credit or blame."),
];

#[rustfmt::skip]
const CASES: &[Field] = &[
    ("version", Plain, "The version of the format, which is 1."),
    ("knowledge", Text(Import), "What to test: a built-in name, or a path from this file."),
    ("cases", Cases, "The cases, by name. Each is a list of steps."),
    ("pending", Text(Command), "The commands that wait for a step's `answer`."),
    ("seeds", Plain, "How many random seeds to run each case with. The default is 1."),
];

#[rustfmt::skip]
const STEP: &[Field] = &[
    ("see", Values(Table::Sensors), "The sensors that change in this step. `None` or `[]` removes one."),
    ("send", Values(Table::Events), "Events to send before the step."),
    ("answer", Values(Table::Commands), "Answers to pending commands: `Complete`, `Error` or `Failed(\"locked\")`."),
    ("traits", Values(Table::Definitions), "New values for traits."),
    ("team", Values(Table::Definitions), "New values for team variables."),
    ("reload", Text(Import), "Other knowledge to reload the agent with."),
    ("ticks", Plain, "How many ticks the step lasts. The default is 1."),
    ("stack", Text(Path), "All the lanes that must be selected in each tick. A `*` at the end matches anything."),
    ("commands", Text(Command), "All the commands that must be given in each tick."),
    ("in_order", Plain, "With `true`, the commands must come in this order."),
    ("values", Values(Table::Definitions), "What variables, meters or facts must be after each tick."),
];

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use tercel_knowledge::Loader;

    use super::*;

    #[test]
    fn each_record_has_the_fields_that_the_loader_takes() {
        let homes = [
            (Record::File, "(operators: {}, @)"),
            (Record::Operator, r#"(operators: {"a": (@)})"#),
            (Record::Memory, r#"(memories: {"a": (@)})"#),
            (Record::Meter, r#"(meters: {"a": (@)})"#),
            (Record::Goal, r#"(known_goals: (types: {"a": (@)}))"#),
            (Record::Card, r#"(decks: {"a": (cards: {"b": (@)})})"#),
            (Record::Deck, r#"(decks: {"a": (@)})"#),
            (Record::Queue, "(known_goals: (@))"),
            (Record::Personality, "(personality: (@))"),
            (Record::Learn, "(learn: (@))"),
            (Record::Rates, "(learning: (@))"),
            (Record::Learned, "(learned: (@))"),
            (Record::Planning, "(planning: (@))"),
            (Record::Brain, "(brain: (@))"),
            (Record::Cases, "(cases: {}, @)"),
            (Record::Step, r#"(cases: {"a": [(@)]})"#),
        ];
        for (record, home) in homes {
            let text = home.replace('@', "zzzzzz: 1");
            let loader = Loader::new().reading(move |_| Ok(text.clone().into()));
            let error = if home.contains("cases") { loader.test("a.ron").err() } else { loader.file("a.ron").err() };
            let message = &error.unwrap().0[0].message;
            let listed = message.split_once(';').unwrap_or_else(|| panic!("{message}")).1;
            let names: BTreeSet<_> = listed.split('`').skip(1).step_by(2).collect();
            assert_eq!(names, record.fields().map(|field| field.0).collect(), "{record:?}: {message}");
        }
    }
}
