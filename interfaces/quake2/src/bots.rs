//! The bots on a server: where they sit, and their part in each frame.

use std::sync::Arc;

use tercel::{
    Events, Feedback,
    body::{Agility, Build, Keys, Link},
};
use tercel_quake::{Devices, links};

use crate::{
    METRE,
    bot::{ANY_KEY, Bot, Client, STEPS, take_turn},
    foreign::{abi::UserCommand, server::Server},
    frame::Frame,
    level::{self, Level},
    network::Network,
};

const NAME: &str = "quake2";
/// The server runs this many frames while it is still loading a map.
const LOADING_FRAMES: u64 = 2;
/// The rule that leaves a weapon for others when it is taken.
const WEAPONS_STAY: u32 = 4;
/// A log's map is drawn again after this many frames, as the bots learn it.
const REDRAW_FRAMES: u64 = 100;

/// The map that is being played.
#[derive(Default)]
pub(crate) struct Map {
    pub(crate) name: String,
    /// The text of its list of entities, until its devices have been found.
    entities: Option<String>,
    pub(crate) devices: Devices,
    links: Arc<[Link]>,
    /// The frames since it was started.
    frames: u64,
    /// The last of them in which there were bots.
    pub(crate) frame: Frame,
}

pub(crate) struct Bots {
    pub(crate) all: tercel_quake::Bots<Client>,
    pub(crate) map: Map,
}

fn usual_build() -> Build {
    let mut build = Build::walker(0.1, 300.0 / METRE);
    build.keys |= Keys::UP | Keys::DOWN | Keys::RUN | Keys::JUMP | Keys::CROUCH;
    build.keys |= Keys::USE | Keys::USE_INVENTORY | Keys::DISCONNECT;
    build.deepest_drop = 6.0;
    build.item_respawn = Some(30.0);
    build
}

fn agility(server: &Server) -> Agility {
    let mut agility = Agility::default();
    let gravity = server
        .variable(c"sv_gravity", c"800")
        .trim()
        .parse::<f32>()
        .ok()
        .filter(|gravity| (1.0..1e5).contains(gravity));
    agility.gravity = gravity.map_or(agility.gravity, |gravity| gravity / METRE);
    agility
}

impl Default for Bots {
    fn default() -> Self {
        Self { all: tercel_quake::Bots::new(NAME, usual_build()), map: Map::default() }
    }
}

impl Bots {
    /// The server knows of no bot, so it may give a person a bot's slot. That bot waits for another.
    pub(crate) fn make_way(&mut self, slot: usize, network: &mut Network) {
        for (_, bot) in self.all.roster.states_mut().filter(|(_, bot)| bot.slot == Some(slot)) {
            bot.slot = None;
            network.leave(slot);
        }
    }

    /// The bots keep their minds, and are seated again on the next map.
    pub(crate) fn leave_map(&mut self) {
        for (_, bot) in self.all.roster.states_mut() {
            bot.slot = None;
            bot.entity = None;
            bot.commander = None;
        }
        self.map = Map::default();
    }

    pub(crate) fn start_map(&mut self, name: &str, entities: &str) {
        self.leave_map();
        self.map = Map { name: name.into(), entities: Some(entities.into()), ..Map::default() };
        self.all.is_map_drawn = false;
    }

    /// Queues all that the bots do in this frame.
    pub(crate) fn think(&mut self, server: &Server, network: &mut Network) {
        let Self { all: bots, map } = self;
        map.frames += 1;
        let obituaries = std::mem::take(&mut network.obituaries);
        // Its lifts must be found before anyone has moved them.
        if let Some(entities) = map.entities.take_if(|_| map.frames > LOADING_FRAMES) {
            map.devices = level::devices(server, &network.names, &entities, agility(server).gravity);
            map.links = links(&level::level(server, &network.names, &map.devices), agility(server)).into();
        }
        if map.frames <= LOADING_FRAMES || bots.roster.is_empty() {
            return network.sounds.clear();
        }
        let level = level::level(server, &network.names, &map.devices);
        map.frame = Frame::take(server, network, &level);
        let mut events = Events::default();
        for (player, bot) in bots.roster.states_mut() {
            read_inbox(player, bot, server, &map.frame, &level, network, &mut events);
            for text in obituaries.iter().filter_map(|line| line.strip_prefix(&bot.name)?.strip_prefix(' ')) {
                events.tell(player, text.trim_end().to_owned());
            }
        }
        bots.roster.think(|bot, turn| take_turn(bot, &map.frame, &level, turn));
        network.console.extend(bots.after_thinking());
        self.press_buttons(network);
        self.seat(server, network, &mut events);
        self.all.is_map_drawn &= !self.map.frames.is_multiple_of(REDRAW_FRAMES);
        network.console.extend(self.all.end_frame(self.map.frame.things.iter().map(|thing| thing.entity), &events));
        self.all.remove_leavers().into_iter().filter_map(|bot| bot.slot).for_each(|slot| network.leave(slot));
    }

    /// All fire before any moves, so that none aims at where another has already left.
    fn press_buttons(&mut self, network: &mut Network) {
        for step in 0..STEPS.len() {
            for (.., bot) in self.all.roster.iter() {
                if let Some((slot, controls)) = bot.slot.zip(bot.controls.as_ref()) {
                    network.think(slot, bot.client.user_command(controls, step));
                }
            }
        }
        for (_, bot) in self.all.roster.states_mut() {
            if let Some((slot, controls)) = bot.slot.zip(bot.controls.as_ref()) {
                bot.client.type_commands(slot, controls, network);
            }
            // The next map waits for a key. People get to read the scores for as long as they like.
            if let Some(slot) = bot.slot.filter(|_| bot.client.status.is_frozen() && !network.has_people()) {
                network.think(slot, UserCommand { milliseconds: 100, buttons: ANY_KEY, ..UserCommand::default() });
            }
        }
    }

    fn seat(&mut self, server: &Server, network: &mut Network, events: &mut Events) {
        for (player, bot) in self.all.roster.states_mut().filter(|(_, bot)| bot.slot.is_none()) {
            let Some(slot) = network.free_slot(server.number(c"maxclients") as usize) else { return };
            let Bot { name, skin, .. } = &*bot;
            let password = server.variable(c"password", c"");
            let password = if password.is_empty() { password } else { format!("\\password\\{password}") };
            // A gun in the middle shoots from where the bot looks.
            network.enter(slot, &format!("\\name\\{name}\\skin\\{skin}\\hand\\2\\fov\\90\\ip\\loopback{password}"));
            bot.slot = Some(slot);
            bot.client = Client::default();
            let mut build = usual_build();
            build.weapons_stay = server.number(c"dmflags") & WEAPONS_STAY != 0;
            build.agility = Some(agility(server));
            build.links = self.map.links.clone();
            _ = bot.body.enter_level(Arc::new(build));
            events.tell(player, format!("entered {}", self.map.name));
        }
    }
}

/// Brings a bot up to date with what the game has told it.
fn read_inbox(
    player: usize,
    bot: &mut Bot,
    server: &Server,
    frame: &Frame,
    level: &Level<'_>,
    network: &mut Network,
    events: &mut Events,
) {
    bot.controls = None;
    bot.client.messages = Vec::new();
    bot.entity = bot.slot.and_then(|slot| frame.find(slot as u32)).map(|thing| thing.entity);
    let Some((slot, state)) = bot.slot.and_then(|slot| Some((slot, server.player(slot)?))) else { return };
    let inbox = network.collect(slot);
    let frags = bot.client.status.frags();
    let health = bot.client.status.health();
    if let Some(counts) = inbox.inventory {
        for weapon in bot.client.status.take_inventory(&counts, &network.names) {
            events.tell(player, format!("found a {weapon}"));
        }
    }
    bot.client.status.read(state, &network.names);
    bot.frags = bot.client.status.frags();
    for _ in frags..bot.frags {
        events.tell(player, "got a frag");
        events.judge(player, Feedback::Victory);
    }
    if health > 0 && bot.client.status.health() <= 0 {
        events.judge(player, Feedback::Defeat);
    }
    for (from, line) in inbox.chat {
        let Some((speaker, message)) = frame.find(from as u32).and_then(|it| Some((it, it.chat(&line)?))) else {
            continue;
        };
        if !network.has_bot(from) {
            bot.hear(&speaker.entity, &message, level);
        }
        bot.client.messages.push(message);
    }
}
