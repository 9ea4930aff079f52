//! What a log says that each bot did.

use std::{collections::BTreeMap, fs::File, path::Path};

use tercel::{
    body::Vec3,
    log::{Call, Log, Replay},
};

#[derive(Debug, Default)]
pub(crate) struct Life {
    /// For each tick in which it was alive, that tick and where it was.
    pub(crate) track: Vec<(u64, Vec3)>,
    /// Every value that each sensor has had, by its path without members' keys.
    sensed: BTreeMap<String, Vec<String>>,
    pub(crate) events: Vec<String>,
}

impl Life {
    pub(crate) fn sensed(&self, path: &str) -> &[String] {
        self.sensed.get(path).map_or(&[], |values| values)
    }

    pub(crate) fn count(&self, words: &str) -> usize {
        self.events.iter().filter(|event| event.contains(words)).count()
    }

    /// The most ticks for which it stayed within three metres of one place.
    pub(crate) fn longest_stay(&self) -> usize {
        let stay = |start| {
            let rest: &[(u64, Vec3)] = &self.track[start..];
            rest.iter().take_while(|(_, place)| place.distance(rest[0].1) < 3.0).count()
        };
        (0..self.track.len()).map(stay).max().unwrap_or(0)
    }
}

/// Thinks through a whole log again, which fails at any difference.
pub(crate) fn replayed(path: &Path) -> BTreeMap<String, Life> {
    let (mut replay, mut lives) =
        (Replay::new(Log::new(File::open(path).unwrap()).unwrap()), BTreeMap::<_, Life>::new());
    while let Some(tick) = replay.next_tick().unwrap() {
        for turn in &tick.turns {
            let Some(Call::Sense(reading)) = turn.calls.first() else { continue };
            let (life, values) = (lives.entry(turn.agent.name.clone()).or_default(), reading.values());
            let number = |path: &str| values[path].symbol().as_number().unwrap() as f32;
            if values["self.deadflag"].symbol().as_text() == Some("alive") {
                life.track.push((tick.number, Vec3::from(["self.x", "self.y", "self.z"].map(number))));
            }
            for (path, text) in values.iter().filter_map(|(path, value)| Some((path, value.symbol().as_text()?))) {
                let known = life.sensed.entry(path.split(['[', ']']).step_by(2).collect()).or_default();
                known.extend((!known.iter().any(|old| old == text)).then(|| text.into()));
            }
        }
        let events = replay.log().section("events").and_then(|it| it.read::<Vec<BTreeMap<String, String>>>());
        for event in events.unwrap_or_default() {
            lives.entry(event["agent"].clone()).or_default().events.push(event["event"].clone());
        }
    }
    assert!(!replay.log().is_cut_off());
    lives
}
