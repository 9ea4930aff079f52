//! The game on one map, as the bots' clients know it. It is their bodies' world, in which a player's number is its slot.

use std::{collections::BTreeMap, io, sync::Arc};

use tercel_api::{Events, Feedback};
use tercel_body::{
    Build, Carried, Class, Controls, Details, Entity, Feeling, Player, Sound, Terrain, Vec3, Weapon, World,
};
use tercel_quake::{ChatMessage, METRE, Officer};

use crate::{
    client::Client,
    frame::{self, Frame},
    level::{Level, ORIGIN_HEIGHT, Rules},
    server::{Channel, Server},
    state::PlayerState,
};

/// The players' names and teams are asked for once in so many frames.
const ROLL_CALL_FRAMES: u64 = 10;
/// The first kind of match that has teams, and the later one that has none.
const TEAM_GAME: f32 = 3.0;
const LAST_MAN_STANDING: f32 = 10.0;
/// The teams, by the game's numbers.
const TEAMS: [(&str, u32, &str); 2] = [("1", 1, "red"), ("2", 2, "blue")];
/// A client takes at most so many of the server's commands at once. The server keeps no more.
const MAX_MESSAGES: usize = 64;

/// What every client is told of a player.
#[derive(Clone, Debug)]
pub(crate) struct Identity {
    pub(crate) name: String,
    model: String,
    team: Option<(u32, &'static str)>,
    is_spectator: bool,
    is_stock_bot: bool,
}

/// The game on one map.
#[derive(Debug)]
pub struct Game {
    pub(crate) level: Level,
    pub(crate) frame: Frame,
    /// By slot, as are the next two.
    pub(crate) identities: Vec<Option<Identity>>,
    /// Only a scoreboard, a viewer and an officer's orders use those that are not the bots' own.
    pub(crate) states: Vec<PlayerState>,
    clients: BTreeMap<usize, Client>,
    /// The time of the frame that was last run, and of the one that is about to be.
    times: [i32; 2],
    frames: u64,
}

/// The value of a key, in a text of keys and values between backslashes.
fn value<'a>(info: &'a str, key: &str) -> Option<&'a str> {
    let mut words = info.strip_prefix('\\').unwrap_or(info).split('\\');
    std::iter::from_fn(|| words.next().zip(words.next())).find(|(own, _)| *own == key).map(|(_, value)| value)
}

/// A text without its codes for colours, each of which is a `^` and a letter or digit.
fn uncoloured(text: &str) -> String {
    let mut parts = text.split('^');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| match part.strip_prefix(|code: char| code.is_ascii_alphanumeric()) {
        Some(rest) => all + rest,
        None => all + "^" + part,
    })
}

impl Identity {
    fn new(info: &str) -> Option<Self> {
        Some(Self {
            name: uncoloured(value(info, "n")?),
            model: value(info, "model").unwrap_or_default().into(),
            team: TEAMS
                .iter()
                .find(|(code, ..)| Some(*code) == value(info, "t"))
                .map(|&(_, number, name)| (number, name)),
            is_spectator: value(info, "t") == Some("3"),
            is_stock_bot: value(info, "skill").is_some(),
        })
    }

    fn describe<'a>(&'a self, details: &mut Details<'a>) {
        let (model, skin) = self.model.split_once('/').unwrap_or((&self.model, "default"));
        details.name = Some(&self.name);
        details.model = Some(model);
        details.skin = Some(skin);
        details.team = self.team.map(|(_, name)| name);
    }
}

impl Game {
    /// What a player is like before there is a map.
    pub fn usual_build() -> Build {
        Rules::default().build()
    }

    /// Reads and surveys the map that a server has loaded.
    pub fn new(server: &mut Server<impl Channel>) -> io::Result<Self> {
        let usual = Rules::default();
        let mut positive = |name: &str| Ok::<_, io::Error>(server.number(name)?.filter(|&number| number > 0.0));
        let has_teams = positive("g_gametype")?.is_some_and(|kind| kind >= TEAM_GAME && kind != LAST_MAN_STANDING);
        let rules = Rules {
            frame_rate: positive("sv_fps")?.unwrap_or(usual.frame_rate),
            gravity: positive("g_gravity")?.map_or(usual.gravity, |it| it / METRE)
                * positive("g_gravityModifier")?.unwrap_or(1.0),
            speed: positive("g_speed")?.map_or(usual.speed, |speed| speed / METRE),
            has_teams,
            weapon_respawn: positive(if has_teams { "g_weaponTeamRespawn" } else { "g_weaponrespawn" })?
                .unwrap_or(usual.weapon_respawn),
        };
        let slots = positive("sv_maxclients")?.unwrap_or(0.0) as usize;
        let map = server.variable("mapname")?;
        let level =
            server.file(&format!("maps/{map}.bsp"))?.ok_or("its file is missing").and_then(|it| Level::new(&it, rules));
        Ok(Self {
            level: level.map_err(|why| io::Error::other(format!("bots cannot play `{map}`: {why}")))?,
            frame: Frame::default(),
            identities: vec![None; slots],
            states: vec![PlayerState::default(); slots],
            clients: BTreeMap::new(),
            times: [0; 2],
            frames: 0,
        })
    }

    /// What a player is like on this map, with its navigation graph.
    pub fn build(&self) -> &Arc<Build> {
        &self.level.build
    }

    /// Has a bot enter the game, in a slot that has been allocated for it.
    pub fn join(&mut self, server: &mut Server<impl Channel>, slot: usize, name: &str, model: &str) -> io::Result<()> {
        // The game wants each client to have an id of its own, of 32 digits. The last key is for the wrapper.
        let looks = format!("\\model\\{model}\\headmodel\\{model}\\team_model\\{model}\\team_headmodel\\{model}");
        server.join(slot, &format!("\\name\\{name}{looks}\\cl_guid\\{slot:032}\\ip\\localhost\\tercel\\1"))?;
        self.seat(slot);
        Ok(())
    }

    /// Notes that a slot has a bot, which is in the game already or is about to be.
    pub fn seat(&mut self, slot: usize) {
        self.clients.insert(slot, Client::default());
        self.frames = 0;
    }

    /// Has a bot leave the game, unless it has been thrown out already.
    pub fn leave(&mut self, server: &mut Server<impl Channel>, slot: usize) -> io::Result<()> {
        self.clients.remove(&slot);
        if Self::has_bot(server, slot)? {
            server.drop_client(slot);
        }
        Ok(())
    }

    /// Whether one of Tercel's bots has entered the game in a slot, and is still there.
    pub fn has_bot(server: &mut Server<impl Channel>, slot: usize) -> io::Result<bool> {
        if !server.has_slot(slot)? {
            return Ok(false);
        }
        let userinfo = server.userinfo(slot)?;
        let is_ours = value(&userinfo, "tercel").is_some() && value(&userinfo, "ip") == Some("localhost");
        Ok(is_ours && !server.player_info(slot)?.is_empty())
    }

    /// Takes what the server has said to the bots. Chat is put down to the client whose command has just been carried
    /// out, so that nobody can speak in another's name.
    pub fn listen(&mut self, server: &mut Server<impl Channel>, speaker: Option<usize>) -> io::Result<()> {
        let speaker = speaker.and_then(|slot| Some((slot, self.identities.get(slot)?.as_ref()?)));
        for (&slot, client) in &mut self.clients {
            for _ in 0..MAX_MESSAGES {
                let Some(line) = server.message(slot)? else { break };
                if let Some((from, identity)) =
                    speaker.filter(|&(from, _)| from != slot && client.chat.len() < MAX_MESSAGES)
                    && let Some((command @ ("chat" | "tchat"), rest)) = line.split_once(' ')
                    && let Some((_, text)) = rest.trim_end_matches('"').split_once("\x19: ")
                {
                    let text = uncoloured(text).trim().into();
                    client.chat.push((
                        from,
                        ChatMessage { from: identity.name.clone(), text, is_for_team: command == "tchat" },
                    ));
                }
            }
        }
        Ok(())
    }

    /// Learns how the last frame has left the game. `time` is that of the next.
    pub fn observe(&mut self, server: &mut Server<impl Channel>, time: i32) -> io::Result<()> {
        self.times = [self.times[1], time];
        if self.frames.is_multiple_of(ROLL_CALL_FRAMES) {
            for (slot, identity) in self.identities.iter_mut().enumerate() {
                *identity = Identity::new(&server.player_info(slot)?);
            }
        }
        self.frames += 1;
        self.listen(server, None)?;
        self.states = server.players(self.identities.len())?;
        let mut entities = Vec::new();
        for (&slot, client) in &mut self.clients {
            client.read(self.states.get(slot).copied().unwrap_or_default());
            entities.extend(server.snapshot(slot)?);
        }
        self.frame.advance(entities, self.times[0], &mut self.level);
        let team = |slot: Option<usize>| self.identities.get(slot?)?.as_ref()?.team.map(|(number, _)| number);
        self.frame.things.iter_mut().for_each(|thing| thing.entity.team = team(thing.client));
        self.frame.sounds.iter_mut().for_each(|sound| sound.team = team(sound.source.map(|id| id as usize)));
        Ok(())
    }

    /// Tells of the last frame's deaths. `player` gives the number of the agent in a slot.
    pub fn tell(&self, player: impl Fn(usize) -> Option<usize>, events: &mut Events) {
        for &[victim, killer] in &self.frame.deaths {
            let name = |slot: usize| self.identity(slot).map(|identity| &identity.name).filter(|_| killer != victim);
            if let Some((killer, name)) = player(killer).zip(name(victim)) {
                events.tell(killer, format!("fragged {name}"));
                events.judge(killer, Feedback::Victory);
            }
            if let Some(victim) = player(victim) {
                events
                    .tell(victim, name(killer).map_or("killed itself".into(), |name| format!("was fragged by {name}")));
                events.judge(victim, Feedback::Defeat);
            }
        }
    }

    /// Sends the bots' commands for the next frame. All fire before any moves, so that none aims at where another has left.
    pub fn act<'a>(&mut self, server: &mut Server<impl Channel>, bots: impl Iterator<Item = (usize, &'a Controls)>) {
        let mut moves = Vec::new();
        for (slot, controls) in bots {
            let Some(client) = self.clients.get_mut(&slot) else { continue };
            let [turn, step] = client.commands(controls, self.times[1]);
            client.chat.clear();
            server.think(slot, &turn);
            moves.push((slot, step));
            if let Some(speech) = &controls.speech {
                // A client's console could not send a quotation mark or a line's end.
                let text = speech.text.replace('"', "'").replace(char::is_control, " ");
                server.client_command(
                    slot,
                    &format!("{} \"{text}\"", if speech.is_for_team { "say_team" } else { "say" }),
                );
            }
        }
        moves.iter().for_each(|(slot, step)| server.think(*slot, step));
    }

    /// Has each bot that is a spectator ask to play.
    pub fn join_teams(&self, server: &mut Server<impl Channel>) -> io::Result<()> {
        for &slot in self.clients.keys().filter(|&&slot| self.identity(slot).is_some_and(|it| it.is_spectator)) {
            let userinfo = server.userinfo(slot)?;
            server.client_command(slot, &format!("team {}", value(&userinfo, "team").unwrap_or("free")));
        }
        Ok(())
    }

    pub(crate) fn identity(&self, slot: usize) -> Option<&Identity> {
        self.identities.get(slot)?.as_ref()
    }

    /// The player in a slot, if it is playing.
    pub fn entity(&self, slot: usize) -> Option<Entity> {
        let identity = self.identity(slot).filter(|identity| !identity.is_spectator)?;
        let state = self.states.get(slot).filter(|state| state.is_playing())?;
        let mut entity = frame::player(slot, state.origin, state.view_angles, state.is_ducked, state.health <= 0);
        entity.velocity = state.velocity;
        entity.team = identity.team.map(|(number, _)| number);
        Some(entity)
    }

    /// All who are playing.
    pub fn players(&self) -> impl Iterator<Item = Officer> {
        (0..self.identities.len()).filter_map(|slot| {
            let identity = self.identity(slot)?;
            let is_person = !identity.is_stock_bot && !self.clients.contains_key(&slot);
            Some(Officer { name: identity.name.clone(), entity: self.entity(slot)?, is_person })
        })
    }

    /// What a viewer draws: all the players, and the other things that some bot has been sent.
    pub fn drawn(&self) -> impl Iterator<Item = Entity> {
        let things = self.frame.things.iter().map(|thing| thing.entity).filter(|entity| entity.class != Class::Actor);
        things.chain((0..self.identities.len()).filter_map(|slot| self.entity(slot)))
    }

    /// What has been said to a bot since its last turn, each with the speaker's slot.
    pub fn chat(&self, slot: usize) -> &[(usize, ChatMessage)] {
        self.clients.get(&slot).map_or(&[], |client| &client.chat)
    }

    /// Lets a bot know, as if by radio, where the player in another slot is.
    pub fn set_commander(&mut self, slot: usize, commander: Option<usize>) {
        if let Some(client) = self.clients.get_mut(&slot) {
            client.commander = commander;
        }
    }
}

impl Terrain for Game {
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        self.level.ground().ray(from, to)
    }

    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        self.level.ground().step(from, to)
    }

    fn has_room(&self, from: Vec3, to: Vec3) -> bool {
        self.level.ground().has_room(from, to)
    }

    fn is_water(&self, at: Vec3) -> bool {
        self.level.ground().is_water(at)
    }
}

impl World for Game {
    fn player(&self, slot: usize) -> Player<'_> {
        let state = self.states.get(slot).copied().unwrap_or_default();
        let absent = || frame::player(slot, state.origin, state.view_angles, false, true);
        let mut own = Player::new(self.entity(slot).unwrap_or_else(absent));
        own.details = frame::player_details(&own.entity, state.weapon, &self.level);
        self.identity(slot).into_iter().for_each(|identity| identity.describe(&mut own.details));
        own.details.health = Some(state.health);
        own.eye = ORIGIN_HEIGHT + state.view_height;
        own.armour = Some(state.armour);
        own.frags = Some(state.score.into());
        own.is_on_ground = Some(state.is_on_ground);
        let commander = self.clients.get(&slot).and_then(|client| self.entity(client.commander?));
        own.commander = commander.filter(|commander| commander.team == own.entity.team);
        own
    }

    fn entities(&self, class: Class, _: Vec3, _: f32, visit: impl FnMut(Entity)) {
        self.frame.things.iter().map(|thing| thing.entity).filter(|entity| entity.class == class).for_each(visit);
    }

    /// Nobody sees another's health.
    fn details(&self, entity: &Entity) -> Details<'_> {
        let Some(thing) = self.frame.things.iter().find(|thing| thing.entity.id == entity.id) else {
            return Details::default();
        };
        let mut details = thing.details;
        thing
            .client
            .and_then(|slot| self.identity(slot))
            .into_iter()
            .for_each(|identity| identity.describe(&mut details));
        details
    }

    fn weapons<'a>(&'a self, slot: usize, visit: impl FnMut(Weapon<'a>)) {
        self.clients.get(&slot).into_iter().flat_map(Client::weapons).for_each(visit);
    }

    fn inventory<'a>(&'a self, slot: usize, visit: impl FnMut(Carried<'a>)) {
        self.clients.get(&slot).and_then(Client::holdable).into_iter().for_each(visit);
    }

    fn sounds(&self, _: Vec3, visit: impl FnMut(Sound)) {
        self.frame.sounds.iter().copied().for_each(visit);
    }

    fn feelings<'a>(&'a self, slot: usize, mut visit: impl FnMut(Feeling<'a>)) {
        if let Some((amount, from)) = self.clients.get(&slot).and_then(|client| client.wound) {
            visit(Feeling::Damage { amount, from });
        }
        self.chat(slot).iter().for_each(|(_, message)| visit(message.feeling()));
    }
}
