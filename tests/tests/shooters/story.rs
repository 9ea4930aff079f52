//! Plays a staged scenario, and keeps what the game tells of it.

use rayon::prelude::*;
use serde::Deserialize;
use tercel::{
    Game, Session,
    body::{Embodied, Settings},
};
use tercel_arena::{Arena, Cast, Level, Movement, Rules, Stage};
use tercel_text::Source;

use crate::bout::{Bout, mind};

#[derive(Deserialize)]
struct File {
    players: Vec<String>,
    ticks: u32,
    game: Setup,
}

#[derive(Deserialize)]
enum Setup {
    Arena {
        level: String,
        #[serde(default)]
        rules: Rules,
        #[serde(default)]
        body: Settings,
        cast: Cast,
    },
}

/// A shipped scenario's text, with some of its words replaced.
pub(crate) fn shipped(name: &str, edits: &[(&str, &str)]) -> String {
    let text =
        std::fs::read_to_string(format!("{}/../agents/scenarios/{name}.ron", env!("CARGO_MANIFEST_DIR"))).unwrap();
    edits.iter().fold(text, |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

/// A scenario in the town's square or the yard behind the compound, with these players, members and cues.
pub(crate) fn scene(level: &str, ticks: u32, players: &[&str], members: &str, cues: &str) -> String {
    format!(
        "(players: {players:?}, ticks: {ticks}, game: Arena(level: {level:?}, rules: (respawn: None, magazine: 8),
        cast: (members: [{members}], cues: [{cues}])))"
    )
}

pub(crate) struct Story {
    pub(crate) bout: Bout,
    pub(crate) seed: u64,
    ticks: u32,
    /// Each with its tick, as `name words`.
    events: Vec<(u64, String)>,
}

/// Hands over the scenario at its start, once for each seed.
pub(crate) fn over_seeds(seeds: u64, text: &str, test: impl Fn(Story) + Sync) {
    let File { players, ticks, game: Setup::Arena { level, rules, body, cast } } =
        Source::new("", text).parse_ron().unwrap();
    let (_, level) = Level::BUILT_IN.iter().find(|(name, _)| *name == level).unwrap();
    let stage = Stage::new(&Source::new("", level).parse_ron().unwrap(), Movement::Foot, 1).unwrap();
    let minds: Vec<_> = players.iter().map(|player| mind(player)).collect();
    (1..=seeds).into_par_iter().for_each(|seed| {
        let arena = Arena::new(&stage, rules, minds.len(), seed).with_cast(&cast).unwrap();
        let bout = Bout(Session::new(Embodied::new(arena, body, seed).unwrap(), &minds, seed).unwrap());
        test(Story { bout, seed, ticks, events: Vec::new() });
    });
}

impl Story {
    /// Plays it to the end, and shows `watch` each tick.
    pub(crate) fn play(mut self, mut watch: impl FnMut(&Self)) -> Self {
        for _ in 0..self.ticks {
            let session = &self.bout.run(1).0;
            let name = |player| session.game().standing(player).name;
            self.events.extend(
                session.events().iter().map(|it| (session.ticks(), format!("{} {}", name(it.player), it.words(name)))),
            );
            watch(&self);
        }
        self
    }

    pub(crate) fn tick(&self) -> u64 {
        self.bout.0.ticks()
    }

    /// The ticks of the events that have these words.
    pub(crate) fn all(&self, words: &str) -> Vec<u64> {
        self.events.iter().filter(|(_, event)| event.contains(words)).map(|&(tick, _)| tick).collect()
    }

    pub(crate) fn is_now(&self, words: &str) -> bool {
        self.events.iter().rev().take_while(|(tick, _)| *tick == self.tick()).any(|(_, event)| event.contains(words))
    }

    /// Asserts that events happened in this order, and returns the tick of the last.
    #[track_caller]
    pub(crate) fn tells(&self, sequence: &[&str]) -> u64 {
        let mut tick = 0;
        for words in sequence {
            let next = self.all(words).into_iter().find(|&later| later >= tick);
            self.check(next.is_some(), &format!("`{words}` from tick {tick} on"));
            tick = next.unwrap();
        }
        tick
    }

    #[track_caller]
    pub(crate) fn check(&self, holds: bool, what: &str) {
        assert!(holds, "seed {}, tick {}: expected {what}\n{:?}", self.seed, self.tick(), self.events);
    }

    pub(crate) fn selections(&self, player: usize, path: &str) -> u64 {
        self.bout.0.summary(player).unwrap().operators.get(path).copied().unwrap_or(0)
    }
}
