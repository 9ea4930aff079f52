//! Plays a file on the engine, through its public API.

use std::io;

use tercel::{Agent, Budget, Command, KnowledgeBase, Loader, Senses, Status, Stop, Symbol, Until};

use crate::{
    dice::Dice,
    generate::{COMMANDS, SENSORS},
    model::{Constant, File, Name},
    turn::{Outcome, Reading, command_text, number_text},
};

/// Soar rules that change nothing, but make the engine show them a part of the agent.
const BYSTANDERS: [&str; 2] = [
    "sp {notice*health (state <s> ^superstate nil ^io.input-link.health <health>) --> (<s> ^noticed <health>)}",
    "sp {notice*proposal (state <s> ^operator <o> +) --> (<s> ^noticed proposal)}",
];

/// A way to run a file, which must make no difference.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variant {
    /// Whether the file declares its sensors and commands, and the agent is selective.
    is_declared: bool,
    /// Whether the agent is often replaced by what its snapshot restores.
    is_restored: bool,
    /// A rule that the file imports.
    bystander: Option<&'static str>,
}

impl Variant {
    /// Any sixteen seeds in a row give every variant.
    pub(crate) fn new(seed: u64) -> Self {
        let bystander = BYSTANDERS.get((seed / 4 % 4) as usize).copied();
        Self { is_declared: seed & 1 != 0, is_restored: seed & 2 != 0, bystander }
    }

    pub(crate) fn text(self, file: &File) -> String {
        let mut header = Vec::from_iter(self.bystander.map(|_| r#"import: "bystander.soar""#));
        if self.is_declared {
            header.extend([SENSORS, COMMANDS]);
        }
        file.text(&header)
    }
}

pub(crate) struct Player {
    variant: Variant,
    knowledge: KnowledgeBase,
    agent: Agent,
    dice: Dice,
    pub(crate) restorations: usize,
}

impl Player {
    pub(crate) fn new(text: &str, variant: Variant, seed: u64) -> Result<Self, String> {
        let read = move |_: &_| variant.bystander.map(Vec::from).ok_or(io::ErrorKind::NotFound.into());
        let loaded = Loader::new().reading(read).text("generated.ron", text);
        let knowledge = loaded.map_err(|error| format!("it does not load: {error}"))?.knowledge;
        // The budget is enough for any tick that the interpreter finishes, and still stops an engine that goes round.
        let mut budget = Budget::GENEROUS;
        budget.decisions = 1_000;
        let agent = Agent::new(&knowledge, seed).with_budget(budget);
        let agent = if variant.is_declared { agent.selective() } else { agent };
        Ok(Self { variant, knowledge, agent, dice: Dice::new(seed), restorations: 0 })
    }

    pub(crate) fn tick(&mut self, reading: &Reading) -> Result<Outcome, String> {
        self.maybe_restore(20)?;
        self.agent.sense(|senses| write_reading(reading, senses));
        self.maybe_restore(5)?;
        match self.agent.step(Until::Settled, &mut ()) {
            Stop::Settled => {}
            other => return Err(format!("the agent did not settle: {other:?}")),
        }
        self.maybe_restore(5)?;
        let mut commands = Vec::new();
        self.agent.take_commands(|command| {
            commands.push(text_of(command));
            Status::Complete
        });
        Ok(Outcome { lanes: self.agent.lanes().iter().map(ToString::to_string).collect(), commands })
    }

    fn maybe_restore(&mut self, percent: usize) -> Result<(), String> {
        if self.variant.is_restored && self.dice.percent(percent) {
            let bytes = rmp_serde::to_vec(&self.agent.snapshot()).map_err(|error| error.to_string())?;
            let snapshot = rmp_serde::from_slice(&bytes).map_err(|error| error.to_string())?;
            self.agent = Agent::restore(&self.knowledge, &snapshot).map_err(|error| error.to_string())?;
            self.restorations += 1;
        }
        Ok(())
    }
}

fn write_reading(reading: &Reading, senses: &mut Senses) {
    write_values(&reading.values, senses);
    for object in &reading.objects {
        let mut inside = match object.key {
            Some(key) => senses.member(object.sensor, key),
            None => senses.object(object.sensor),
        };
        write_values(&object.fields, &mut inside);
    }
}

fn write_values(values: &[(Name, Constant)], senses: &mut Senses) {
    for &(name, value) in values {
        match value {
            Constant::Integer(integer) => senses.set(name, integer),
            Constant::Float(float) => senses.set(name, float),
            Constant::Text(text) => senses.set(name, text),
        };
    }
}

fn text_of(command: Command) -> String {
    let value_text = |value: Symbol| value.as_number().map_or_else(|| format!("'{value}'"), number_text);
    let elements = command.parameters().into_iter().flat_map(|parameters| parameters.augmentations());
    let mut parameters: Vec<_> = elements.map(|it| (it.attribute().to_string(), value_text(it.value()))).collect();
    // These are the host's answer and the engine's own marks, not parameters.
    parameters.retain(|(name, _)| name != "status" && !name.starts_with(':'));
    command_text(&command.name().to_string(), parameters)
}
