//! One agent of an operator file, played a tick at a time on readings in JSON.

use serde_json::{Value, json};
use tercel::{Agent, KnowledgeBase, Loader, Notices, Sensed, Status, Until};

pub(crate) struct Player {
    pub(crate) agent: Agent,
    pub(crate) notices: Notices,
    /// What it senses stands until it is changed.
    sensors: Value,
}

/// An operator file that may import `rules.soar`.
pub(crate) fn mixture(operators: &str, rules: &str) -> KnowledgeBase {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("rules.soar"), rules).unwrap();
    std::fs::write(folder.path().join("agent.ron"), operators).unwrap();
    Loader::new().file(folder.path().join("agent.ron")).unwrap_or_else(|error| panic!("{error}")).knowledge
}

impl Player {
    pub(crate) fn new(operators: &str) -> Self {
        Self::with_rules(operators, "")
    }

    pub(crate) fn with_rules(operators: &str, rules: &str) -> Self {
        Self::of(&mixture(operators, rules))
    }

    pub(crate) fn of(knowledge: &KnowledgeBase) -> Self {
        Self { agent: Agent::new(knowledge, 1), notices: Notices::default(), sensors: json!({"clock": 0}) }
    }

    /// Each command as its name and its values, with spaces between. The clock gains 1 unless it is among the changes.
    pub(crate) fn tick(&mut self, changes: Value) -> Vec<String> {
        self.sensors["clock"] = (self.sensors["clock"].as_i64().unwrap_or(0) + 1).into();
        self.sensors.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let sensed = Sensed::of_data(&self.sensors, None).unwrap();
        self.agent.sense(|senses| sensed.write(senses));
        let mut commands = Vec::new();
        self.agent.act(Until::Settled, None, &mut self.notices, |command| {
            let values = command.parameters().into_iter().flat_map(|it| it.augmentations());
            let values = values.filter(|it| !matches!(it.attribute().as_text(), Some("status" | ":held")));
            let words = [command.name()].into_iter().chain(values.map(|it| it.value()));
            commands.push(words.map(|word| word.to_string()).collect::<Vec<_>>().join(" "));
            Ok(Status::Complete)
        });
        assert_eq!(self.agent.end(), None);
        commands
    }

    /// A tick in which only the clock changes.
    pub(crate) fn wait(&mut self) -> Vec<String> {
        self.tick(json!({}))
    }

    pub(crate) fn lanes(&self) -> Vec<String> {
        self.agent.lanes().iter().map(ToString::to_string).collect()
    }

    /// Replaces the agent with the one that its snapshot gives.
    pub(crate) fn restore(&mut self) {
        let stored = serde_json::to_string(&self.agent.snapshot()).unwrap();
        self.agent = Agent::restore(self.agent.knowledge(), &serde_json::from_str(&stored).unwrap()).unwrap();
    }
}
