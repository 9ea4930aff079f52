//! A staged match, and ways to look at it.

use std::sync::Arc;

use tercel::{
    Agent, Game, KnowledgeBase, Loader, Session, Symbol,
    body::{Embodied, Entity, Settings, Vec3, World, heading},
};
use tercel_arena::{Arena, Level, Movement, Rules, Stage};

/// A hall of so many cells each way, with a start in its first.
pub(crate) fn hall(side: usize) -> Vec<String> {
    let mut rows = vec!["..".repeat(side); side];
    rows[0].replace_range(..2, ".S");
    rows
}

/// The same with other cells, each given by its column and row.
pub(crate) fn with(mut rows: Vec<String>, cell: &str, places: impl IntoIterator<Item = (usize, usize)>) -> Vec<String> {
    places.into_iter().for_each(|(column, row)| rows[row].replace_range(2 * column..2 * column + 2, cell));
    rows
}

/// The middle of a cell.
pub(crate) fn at(column: usize, row: usize) -> Vec3 {
    Vec3::new(2.0 * column as f32, -2.0 * row as f32, 0.0)
}

pub(crate) fn stage(rows: &[impl AsRef<str>], movement: Movement) -> Arc<Stage> {
    let mut level = Level::new(rows);
    level.ceiling = 7.0;
    Stage::new(&level, movement, 1).unwrap_or_else(|error| panic!("{error}"))
}

/// A built-in's name, Soar rules, an operator file, or else the commands of one operator that holds them.
pub(crate) fn mind(text: &str) -> KnowledgeBase {
    let loader = Loader::new().game(Arena::vocabulary(Movement::Foot));
    let loaded = match text.chars().next() {
        Some('a'..='z') if !text.contains(['(', '{']) => loader.load(text),
        Some('(') => loader.text("test.ron", text),
        _ if text.starts_with("sp ") => loader.text("test.soar", text),
        _ => {
            let commands: Vec<_> = text.split(';').map(str::trim).filter(|command| !command.is_empty()).collect();
            // The facts make it attend to what the tests look at.
            let facts = r#"{"seen": "nearest(e in enemy where e.id >= 0, e.range)", "a": "acquired.position", "d": "acquired.direction",
                "f": "route.failed", "s": "route.stuck", "c": "cover.posture", "h": "hideout.x"}"#;
            loader.text("test.ron", &format!("(facts: {facts}, operators: {{\"act\": (hold: {commands:?})}})"))
        }
    };
    loaded.unwrap_or_else(|error| panic!("{error}")).knowledge
}

pub(crate) struct Setup {
    pub(crate) movement: Movement,
    pub(crate) rules: Rules,
    pub(crate) settings: Settings,
    pub(crate) seed: u64,
}

impl Default for Setup {
    fn default() -> Self {
        Self { movement: Movement::Foot, rules: Rules::default(), settings: Settings::default(), seed: 1 }
    }
}

impl Setup {
    pub(crate) fn seeded(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    pub(crate) fn flying(self) -> Self {
        Self { movement: Movement::Flight, ..self }
    }

    pub(crate) fn steady(mut self) -> Self {
        self.settings.aim_error = 0.0;
        self
    }

    /// Each player has a mind, a place and a heading.
    pub(crate) fn start(&self, rows: &[impl AsRef<str>], players: &[(&str, Vec3, f32)]) -> Bout {
        let mut arena = Arena::new(&stage(rows, self.movement), self.rules, players.len(), self.seed);
        players.iter().enumerate().for_each(|(player, &(_, place, heading))| arena.place(player, place, heading));
        let minds: Vec<_> = players.iter().map(|(text, ..)| mind(text)).collect();
        Bout(Session::new(Embodied::new(arena, self.settings, self.seed).unwrap(), &minds, self.seed).unwrap())
    }
}

pub(crate) struct Bout(pub(crate) Session<Embodied<Arena>>);

impl Bout {
    pub(crate) fn run(&mut self, ticks: u32) -> &mut Self {
        for _ in 0..ticks {
            self.0.tick();
            assert_eq!(self.0.notices(), []);
        }
        self
    }

    /// Plays until something holds, and returns the ticks that it took.
    pub(crate) fn until(&mut self, most: u32, holds: impl Fn(&Self) -> bool) -> Option<u32> {
        (1..=most).find(|_| holds(self.run(1)))
    }

    pub(crate) fn arena(&self) -> &Arena {
        self.0.game().world()
    }

    pub(crate) fn arena_mut(&mut self) -> &mut Arena {
        self.0.game_mut().world_mut()
    }

    pub(crate) fn body(&self, player: usize) -> Entity {
        self.arena().player(player).entity
    }

    pub(crate) fn place(&self, player: usize) -> Vec3 {
        self.body(player).position
    }

    pub(crate) fn heading(&self, player: usize) -> f32 {
        heading(self.body(player).orientation * Vec3::X)
    }

    /// The angle between a player's gun and the line to a place.
    pub(crate) fn off(&self, player: usize, place: Vec3) -> f32 {
        let own = self.arena().player(player);
        let line = place - (own.entity.position + Vec3::Z * own.eye);
        (own.entity.orientation * Vec3::X).angle_between(line).to_degrees()
    }

    pub(crate) fn health(&self, player: usize) -> i32 {
        self.arena().player(player).details.health.unwrap()
    }

    pub(crate) fn stat(&self, player: usize, name: &str) -> i64 {
        self.0.game().standing(player).stats[name]
    }

    pub(crate) fn does(&self, player: usize, path: &str) -> bool {
        self.0.activity(player).unwrap().split(" + ").any(|lane| lane.starts_with(path))
    }

    /// What was on a player's input link in the last tick.
    pub(crate) fn sensed(&self, player: usize, path: &str) -> String {
        sensed(self.0.agent(player).unwrap(), path).map(|value| value.to_string()).unwrap_or_default()
    }

    /// Whether one player's eyes have a clear line to the top of another.
    pub(crate) fn has_line(&self, from: usize, to: usize) -> bool {
        use tercel::body::Terrain;
        let (watcher, other) = (self.arena().player(from), self.body(to));
        let eyes = watcher.entity.position + Vec3::Z * watcher.eye;
        self.arena().ray(eyes, other.position + Vec3::Z * other.height * 0.92).is_none()
    }
}

pub(crate) fn sensed<'a>(agent: &'a Agent, path: &str) -> Option<Symbol<'a>> {
    let mut steps: Vec<_> = path.split('.').collect();
    let last = steps.pop().unwrap();
    steps.into_iter().try_fold(agent.input_link(), |object, step| object.object(step))?.get(last)
}
