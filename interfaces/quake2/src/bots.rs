//! The bots on a server: who they are, where they sit, and their part in each frame.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, SystemTime},
};

use tercel::{
    Events, Feedback, KnowledgeBase, LogWriter, Roster, Vocabulary,
    body::{Body, Build, Keys, Settings, vocabulary},
    log::Recording,
};

use crate::{
    FRAME, METRE,
    bot::{ANY_KEY, Bot, Identity, STEPS},
    chat::ChatMessage,
    drawing,
    foreign::{abi::UserCommand, server::Server},
    frame::Frame,
    level::{self, Level},
    network::Network,
    status::Status,
};

const NAME: &str = "quake2";
/// The server runs this many frames while it is still loading a map.
const LOADING_FRAMES: u64 = 2;
/// The rule that leaves a weapon for others when it is taken.
const WEAPONS_STAY: u32 = 4;
/// A log's map is drawn again after this many frames, as the bots learn it.
const REDRAW_FRAMES: u64 = 100;

pub(crate) struct Bots {
    roster: Roster<Bot>,
    seed: u64,
    map: String,
    doors: HashSet<String>,
    /// The frames since the map was started.
    frames: u64,
    is_map_drawn: bool,
}

fn build(weapons_stay: bool) -> Arc<Build> {
    let mut build = Build::walker(0.1, 300.0 / METRE);
    build.keys |= Keys::UP | Keys::DOWN | Keys::RUN | Keys::JUMP | Keys::CROUCH;
    build.keys |= Keys::USE | Keys::USE_INVENTORY | Keys::DISCONNECT;
    build.deepest_drop = 6.0;
    build.item_respawn = Some(30.0);
    build.weapons_stay = weapons_stay;
    Arc::new(build)
}

impl Default for Bots {
    /// The game's own chances cannot be seeded, so there is no use in the bots' being the same each time.
    fn default() -> Self {
        let seed = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
        let roster = Roster::new(vocabulary(NAME, &build(false)), seed);
        Self { roster, seed, map: String::new(), doors: HashSet::new(), frames: 0, is_map_drawn: false }
    }
}

impl Bots {
    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        self.roster.vocabulary()
    }

    pub(crate) fn len(&self) -> usize {
        self.roster.len()
    }

    pub(crate) fn unused_name(&self) -> String {
        (1..).map(|number| format!("bot-{number}")).find(|name| self.roster.find(name).is_none()).unwrap_or_default()
    }

    /// Adds a bot, which enters the game in the next frame that has room for it.
    pub(crate) fn add(&mut self, who: Identity, knowledge: &KnowledgeBase, settings: Settings) -> Result<(), String> {
        self.seed += 1;
        let body = Body::new(0, build(false), settings, self.seed).map_err(|error| error.to_string())?;
        let joined = self.roster.join(&who.name, knowledge, &who.knowledge, Bot::new(who.clone(), body));
        joined.map(drop).map_err(|error| error.to_string())
    }

    fn players_where(&self, is_wanted: impl Fn(&Bot) -> bool) -> Vec<usize> {
        self.roster.iter().filter(|(.., bot)| is_wanted(bot)).map(|(player, ..)| player).collect()
    }

    fn remove_where(&mut self, network: &mut Network, is_wanted: impl Fn(&Bot) -> bool) -> Vec<String> {
        let mut names = Vec::new();
        for player in self.players_where(is_wanted) {
            let Some((_, bot)) = self.roster.leave(player) else { continue };
            if let Some(slot) = bot.slot {
                network.leave(slot);
            }
            names.push(bot.identity.name);
        }
        names
    }

    pub(crate) fn remove(&mut self, name: &str, network: &mut Network) -> Result<String, String> {
        match self.remove_where(network, |bot| name == "all" || bot.identity.name == name) {
            gone if gone.is_empty() => Err(format!("there is no bot `{name}`")),
            gone => Ok(format!("removed {}", gone.join(", "))),
        }
    }

    /// Forgets the bot that was to have had a slot, and returns its name.
    pub(crate) fn remove_from_slot(&mut self, slot: usize) -> Option<String> {
        let player = self.players_where(|bot| bot.slot == Some(slot)).pop()?;
        self.roster.leave(player).map(|(_, bot)| bot.identity.name)
    }

    /// The server knows of no bot, so it may give a person a bot's slot. That bot waits for another.
    pub(crate) fn make_way(&mut self, slot: usize, network: &mut Network) {
        for (_, bot) in self.roster.states_mut().filter(|(_, bot)| bot.slot == Some(slot)) {
            bot.slot = None;
            network.leave(slot);
        }
    }

    pub(crate) fn list(&self) -> String {
        let line = |(_, name, agent, bot): (usize, &str, &tercel::Agent, &Bot)| {
            let doing = match (agent.end(), bot.slot) {
                (Some(end), _) => end.to_string(),
                (_, None) => "waiting for room".into(),
                _ => agent.lanes().iter().map(ToString::to_string).collect::<Vec<_>>().join(" + "),
            };
            let frags = bot.status.frags();
            let places = bot.body.graph().len();
            format!("{name:<15} {:<15} {frags:>3} frags {places:>5} waypoints  {doing}\n", bot.identity.knowledge)
        };
        if self.roster.is_empty() { "there are no bots".into() } else { self.roster.iter().map(line).collect() }
    }

    pub(crate) fn is_recording(&self) -> bool {
        self.roster.is_recording()
    }

    pub(crate) fn record(&mut self, file: LogWriter) -> Result<(), String> {
        self.is_map_drawn = false;
        let mut settings = Recording::default();
        settings.tick_length = Some(Duration::from_millis((1000.0 * FRAME) as u64));
        self.roster.record(file, &format!("{NAME}: {}", self.map), settings).map_err(|it| it.to_string())
    }

    pub(crate) fn stop_recording(&mut self, console: &mut Vec<String>) {
        console.push(match self.roster.finish_recording() {
            Ok(()) => "the log is complete".into(),
            Err(error) => format!("the log has stopped: {error}"),
        });
    }

    /// The bots keep their minds, and are seated again on the next map.
    pub(crate) fn leave_map(&mut self) {
        for (_, bot) in self.roster.states_mut() {
            bot.slot = None;
            bot.commander = None;
        }
    }

    pub(crate) fn start_map(&mut self, map: &str, entities: &str) {
        self.leave_map();
        self.map = map.into();
        self.doors = level::doors(entities);
        self.frames = 0;
        self.is_map_drawn = false;
    }

    /// Queues all that the bots do in this frame.
    pub(crate) fn think(&mut self, server: &Server, network: &mut Network) {
        self.frames += 1;
        let obituaries = std::mem::take(&mut network.obituaries);
        if self.frames <= LOADING_FRAMES || self.roster.is_empty() {
            return network.sounds.clear();
        }
        let frame = Frame::take(server, network);
        let level = Level::new(server, &network.names, &self.doors);
        let mut events = Events::default();
        for (player, bot) in self.roster.states_mut() {
            read_inbox(player, bot, server, &frame, &level, network, &mut events);
            let own = obituaries.iter().filter_map(|line| line.strip_prefix(&bot.identity.name)?.strip_prefix(' '));
            for text in own {
                events.tell(player, text.trim_end().to_owned());
            }
        }
        self.roster.think(|bot, turn| bot.take_turn(&frame, &level, turn));
        for notice in self.roster.notices() {
            network.console.push(format!("{} {}", self.roster.name(notice.player).unwrap_or_default(), notice.text));
        }
        self.pass_orders(&frame);
        self.press_buttons(network);
        self.seat(server, network, &mut events);
        self.write_log(&frame, &events, network);
        self.remove_where(network, |bot| bot.controls.as_ref().is_some_and(|it| it.keys.contains(Keys::DISCONNECT)));
    }

    fn pass_orders(&mut self, frame: &Frame) {
        let given = |(.., bot): (usize, &str, &tercel::Agent, &Bot)| {
            Some((bot.thing(frame)?.entity, bot.controls.as_ref()?.orders.clone()))
        };
        for (from, orders) in self.roster.iter().filter_map(given).collect::<Vec<_>>() {
            for (_, bot) in self.roster.states_mut().filter(|(_, bot)| bot.slot != Some(from.id as usize)) {
                let name = bot.identity.name.clone();
                let own = orders.iter().filter(|order| order.to.as_ref().is_none_or(|to| *to == name));
                for order in own {
                    bot.take_order(frame, &from, order);
                }
            }
        }
    }

    /// All fire before any moves, so that none aims at where another has already left.
    fn press_buttons(&mut self, network: &mut Network) {
        for step in 0..STEPS.len() {
            for (.., bot) in self.roster.iter() {
                if let Some(slot) = bot.slot
                    && let Some(command) = bot.user_command(step)
                {
                    network.think(slot, command);
                }
            }
        }
        for (_, bot) in self.roster.states_mut() {
            bot.type_commands(network);
            // The next map waits for a key. People get to read the scores for as long as they like.
            if let Some(slot) = bot.slot.filter(|_| bot.status.is_frozen() && !network.has_people()) {
                network.think(slot, UserCommand { milliseconds: 100, buttons: ANY_KEY, ..UserCommand::default() });
            }
        }
    }

    fn seat(&mut self, server: &Server, network: &mut Network, events: &mut Events) {
        for (player, bot) in self.roster.states_mut().filter(|(_, bot)| bot.slot.is_none()) {
            let Some(slot) = network.free_slot(server.number(c"maxclients") as usize) else { return };
            let Identity { name, skin, .. } = &bot.identity;
            let password = server.variable(c"password", c"");
            let password = if password.is_empty() { password } else { format!("\\password\\{password}") };
            // A gun in the middle shoots from where the bot looks.
            network.enter(slot, &format!("\\name\\{name}\\skin\\{skin}\\hand\\2\\fov\\90\\ip\\loopback{password}"));
            bot.slot = Some(slot);
            bot.status = Status::default();
            _ = bot.body.enter_level(build(server.number(c"dmflags") & WEAPONS_STAY != 0));
            events.tell(player, format!("entered {}", self.map));
        }
    }

    fn write_log(&mut self, frame: &Frame, events: &Events, network: &mut Network) {
        if self.roster.is_recording() {
            let scores: Vec<_> = self.roster.iter().map(|(player, .., bot)| (player, bot.status.frags())).collect();
            for (player, frags) in scores {
                self.roster.set_score(player, frags as f64);
            }
            if !self.is_map_drawn || self.frames.is_multiple_of(REDRAW_FRAMES) {
                self.is_map_drawn = drawing::map(&mut self.roster);
            }
            drawing::scene(&mut self.roster, frame);
        }
        self.roster.end_tick(events);
        if self.roster.recording_error().is_some() {
            self.stop_recording(&mut network.console);
        }
    }
}

/// Brings a bot up to date with what the game has told it.
fn read_inbox(
    player: usize,
    bot: &mut Bot,
    server: &Server,
    frame: &Frame,
    level: &Level,
    network: &mut Network,
    events: &mut Events,
) {
    bot.controls = None;
    bot.messages = Vec::new();
    let Some((slot, state)) = bot.slot.and_then(|slot| Some((slot, server.player(slot)?))) else { return };
    let inbox = network.collect(slot);
    let frags = bot.status.frags();
    let health = bot.status.health();
    if let Some(counts) = inbox.inventory {
        for weapon in bot.status.take_inventory(&counts, &network.names) {
            events.tell(player, format!("found a {weapon}"));
        }
    }
    bot.status.read(state, &network.names);
    for _ in frags..bot.status.frags() {
        events.tell(player, "got a frag");
        events.judge(player, Feedback::Victory);
    }
    if health > 0 && bot.status.health() <= 0 {
        events.judge(player, Feedback::Defeat);
    }
    for (from, line) in inbox.chat {
        let Some((speaker, message)) = frame.find(from as u32).and_then(|it| Some((it, ChatMessage::new(it, &line)?)))
        else {
            continue;
        };
        if let Some(order) =
            message.order(&bot.identity.name, &speaker.entity, level).filter(|_| !network.has_bot(from))
        {
            bot.take_order(frame, &speaker.entity, &order);
        }
        bot.messages.push(message);
    }
}
