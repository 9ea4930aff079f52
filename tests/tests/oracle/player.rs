//! Plays a file on the engine, through its public API.

use std::io;

use serde_json::{Map, Value, json};
use tercel::{Agent, Budget, Command, KnowledgeBase, Loader, Sensed, Senses, Status, Stop, Symbol, Team, Until, World};

use crate::{
    dice::Dice,
    generate::{COMMANDS, EVENTS, SENSORS, SHARED},
    model::{Constant, File, Name},
    turn::{Answer, Object, Outcome, Reading, command_text, number_text},
};

/// Soar rules that change nothing, but make the engine show them a part of the agent.
const BYSTANDERS: [&str; 2] = [
    "sp {notice*health (state <s> ^superstate nil ^io.input-link.health <health>) --> (<s> ^noticed <health>)}",
    "sp {notice*proposal (state <s> ^operator <o> +) --> (<s> ^noticed proposal)}",
];

/// A way to run a file, which must make no difference.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variant {
    /// Whether the file has events, a shared world and a team.
    pub(crate) is_elaborate: bool,
    /// Whether the file declares its sensors and commands, and the agent is selective.
    is_declared: bool,
    /// Whether the agent is often replaced by what its snapshot restores.
    is_restored: bool,
    /// A rule that the file imports.
    bystander: Option<&'static str>,
}

impl Variant {
    /// Any sixteen seeds in a row give every variant.
    pub(crate) fn new(seed: u64, is_elaborate: bool) -> Self {
        let bystander = BYSTANDERS.get((seed / 4 % 4) as usize).copied();
        Self { is_elaborate, is_declared: seed & 1 != 0, is_restored: seed & 2 != 0, bystander }
    }

    pub(crate) fn text(self, file: &File) -> String {
        let mut header = Vec::from_iter(self.bystander.map(|_| r#"import: "bystander.soar""#));
        if self.is_declared {
            header.extend([SENSORS, COMMANDS]);
        }
        header.extend(self.is_elaborate.then_some(SHARED));
        file.text(&header)
    }

    pub(crate) fn load(self, file: &File) -> Result<KnowledgeBase, String> {
        let read = move |_: &_| self.bystander.map(Vec::from).ok_or(io::ErrorKind::NotFound.into());
        let loaded = Loader::new().reading(read).text("generated.ron", &self.text(file));
        Ok(loaded.map_err(|error| format!("it does not load: {error}"))?.knowledge)
    }
}

pub(crate) struct Player {
    variant: Variant,
    knowledge: KnowledgeBase,
    agent: Agent,
    /// Its team, and its number there.
    place: (Team, u64),
    world: World,
    ticks: u64,
    dice: Dice,
    pub(crate) restorations: usize,
}

impl Player {
    pub(crate) fn new(knowledge: &KnowledgeBase, variant: Variant, seed: u64, team: &Team, number: usize) -> Self {
        // The budget is enough for any tick that the interpreter finishes, and still stops an engine that goes round.
        let mut budget = Budget::GENEROUS;
        budget.decisions = 1_000;
        let agent = Agent::new(knowledge, seed).with_budget(budget);
        let agent = if variant.is_declared { agent.selective() } else { agent };
        let (knowledge, place, dice) = (knowledge.clone(), (team.clone(), number as u64), Dice::new(seed));
        let mut player = Self {
            variant,
            knowledge,
            agent,
            place,
            world: world_of(&Reading::default()),
            ticks: 0,
            dice,
            restorations: 0,
        };
        player.take_its_place();
        player
    }

    /// Gives the agent what a snapshot does not have.
    fn take_its_place(&mut self) {
        if self.variant.is_elaborate {
            self.agent.join(&self.place.0, self.place.1, "player");
            self.agent.share(&self.world);
        }
    }

    pub(crate) fn tick(&mut self, reading: &Reading) -> Result<Outcome, String> {
        self.ticks += 1;
        self.maybe_restore(20)?;
        if self.variant.is_elaborate {
            self.world = world_of(reading);
            self.agent.share(&self.world);
        }
        for event in reading.objects.iter().filter(|object| EVENTS.contains(&object.sensor)) {
            self.agent.send(event.sensor, &Sensed::of_data(&data_of(event), None).unwrap()).unwrap();
        }
        self.agent.sense(|senses| write_reading(reading, senses));
        self.maybe_restore(5)?;
        match self.agent.step(Until::Settled, &mut ()) {
            Stop::Settled => {}
            other => return Err(format!("the agent did not settle: {other:?}")),
        }
        self.maybe_restore(5)?;
        let (mut commands, mut requests) = (Vec::new(), Vec::new());
        self.agent.take_commands(|command| {
            if !command.is("task") {
                commands.push(text_of(command));
                return Status::Complete;
            }
            requests.push(text_of(command));
            match Answer::to(&text_of(command), self.ticks) {
                Answer::Pending => Status::Pending,
                Answer::Complete => Status::Complete,
                Answer::Failed(reason) => reason.map_or(Status::Error, Status::Failed),
            }
        });
        requests.sort();
        Ok(Outcome { lanes: self.agent.lanes().iter().map(ToString::to_string).collect(), commands, requests })
    }

    fn maybe_restore(&mut self, percent: usize) -> Result<(), String> {
        if self.variant.is_restored && self.dice.percent(percent) {
            let bytes = rmp_serde::to_vec(&self.agent.snapshot()).map_err(|error| error.to_string())?;
            let snapshot = rmp_serde::from_slice(&bytes).map_err(|error| error.to_string())?;
            self.agent = Agent::restore(&self.knowledge, &snapshot).map_err(|error| error.to_string())?;
            self.take_its_place();
            self.restorations += 1;
        }
        Ok(())
    }
}

fn data_of(object: &Object) -> Map<String, Value> {
    let value = |value: Constant| match value {
        Constant::Integer(integer) => json!(integer),
        Constant::Float(float) => json!(float),
        Constant::Text(text) => json!(text),
    };
    object.fields.iter().map(|&(name, it)| (name.into(), value(it))).collect()
}

fn world_of(reading: &Reading) -> World {
    let posts = Vec::from_iter(reading.objects.iter().filter(|object| object.sensor == "post").map(data_of));
    World::of_data(&json!({"post": posts}), None).unwrap()
}

fn write_reading(reading: &Reading, senses: &mut Senses) {
    write_values(&reading.values, senses);
    for object in reading.objects.iter().filter(|it| it.sensor != "post" && !EVENTS.contains(&it.sensor)) {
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
