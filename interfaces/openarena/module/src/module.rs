//! The bots on a server, and their part in each of its calls.

use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    time::Duration,
};

use tercel_api::Events;
use tercel_body::{Entity, Order, World};
use tercel_openarena::{Call, FRAME_RATE, Game, NAME, Server};
use tercel_quake::{Bots, Host, Officer, execute, panic_text};

use crate::in_process::InProcess;

/// The server runs some frames while it is still loading a map, and then connects its clients again.
const LOADING_FRAMES: u64 = 5;
/// A bot that is a spectator asks to play once in so many frames. The game would refuse more.
const ASKING_FRAMES: u64 = 120;

/// How far a bot has got into the game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    /// It has a slot, and the game has not heard of it.
    #[default]
    New,
    /// It is in the game, but its body has yet to be told of this map.
    Joined,
    Playing,
}

/// The server, and the game on its present map. That is surveyed only once a bot needs it.
#[derive(Default)]
struct Place {
    server: Server<InProcess>,
    game: Option<Game>,
}

pub(crate) struct Module {
    place: Place,
    bots: Bots<Stage>,
    /// The frames since the map was started.
    frames: u64,
    has_started: bool,
}

impl Default for Module {
    fn default() -> Self {
        Self { place: Place::default(), bots: Bots::new(NAME, Game::usual_build()), frames: 0, has_started: false }
    }
}

impl Module {
    /// Does its part in a call, and returns the actions that follow. `None` if it is another's console command.
    ///
    /// A failure may have left the bots half changed, so they all go, and the server plays on without them.
    pub(crate) fn handle(&mut self, call: Call) -> Option<Vec<u8>> {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.try_to_handle(call).map_err(|error| error.to_string())));
        match outcome.unwrap_or_else(|panic| Err(format!("a fault in the module: {}", panic_text(&*panic)))) {
            Ok(true) => {}
            Ok(false) => return None,
            Err(why) => {
                self.place.server.take_actions();
                _ = self.place.server.print(&format!("{why}\nall bots have been removed"));
                _ = catch_unwind(AssertUnwindSafe(|| execute(&mut self.bots, &mut self.place, &["remove", "all"])));
            }
        }
        // Whatever has been asked for during a client's command waits for the next frame.
        Some(if matches!(call, Call::ClientCommand(_)) { Vec::new() } else { self.place.server.take_actions() })
    }

    pub(crate) fn end_log(&mut self) {
        self.bots.stop_recording();
    }

    /// Returns whether the call was the module's business.
    fn try_to_handle(&mut self, call: Call) -> io::Result<bool> {
        let Place { server, game } = &mut self.place;
        match (call, game) {
            (Call::Start, game) => {
                *game = None;
                self.frames = 0;
                self.bots.is_map_drawn = false;
                self.bots.folder = Path::new(&server.variable("fs_homepath")?).join("baseoa");
                // The server drops one that had yet to join, which is then forgotten like any other that has gone.
                self.bots.roster.states_mut().for_each(|(_, bot)| bot.client = Stage::Joined);
            }
            (Call::ClientCommand(speaker), Some(game)) => game.listen(server, Some(speaker))?,
            (Call::Frame(time), _) => self.frame(time)?,
            (Call::ConsoleCommand, _) => match &server.words()?[..] {
                [own, words @ ..] if own.eq_ignore_ascii_case(Place::COMMAND) => {
                    self.run(&Vec::from_iter(words.iter().map(String::as_str)))?;
                }
                _ => return Ok(false),
            },
            _ => {}
        }
        Ok(true)
    }

    /// Carries out the console's command, and returns whether it has done anything.
    fn run(&mut self, words: &[&str]) -> io::Result<bool> {
        let reply = execute(&mut self.bots, &mut self.place, words);
        self.place.server.print(reply.as_ref().unwrap_or_else(|message| message))?;
        Ok(reply.is_ok())
    }

    fn frame(&mut self, time: i32) -> io::Result<()> {
        self.frames += 1;
        if self.frames <= LOADING_FRAMES {
            return Ok(());
        }
        if !std::mem::replace(&mut self.has_started, true) {
            let wanted = self.place.server.number("tercel_bots")?.unwrap_or(0.0) as usize;
            while self.bots.roster.len() < wanted && self.run(&["add"])? {}
        }
        self.forget_the_departed()?;
        if self.bots.roster.is_empty() {
            return Ok(());
        }
        let Self { place: Place { server, game }, bots, .. } = self;
        let game = if let Some(game) = game { game } else { game.insert(Game::new(server)?) };
        let mut events = Events::default();
        game.observe(server, time)?;
        let agents: Vec<_> = bots.roster.iter().map(|(player, .., bot)| (bot.slot, player)).collect();
        game.tell(|slot| agents.iter().find(|(own, _)| *own == Some(slot)).map(|&(_, player)| player), &mut events);
        if self.frames % ASKING_FRAMES == LOADING_FRAMES + 15 {
            game.join_teams(server)?;
        }
        prepare(bots, server, game, &mut events)?;
        bots.roster.think(|bot, turn| {
            if bot.entity.is_some() {
                turn.sense(|senses| bot.body.sense(game, senses));
                turn.act(|command| bot.body.command(game, command));
                bot.controls = Some(bot.body.drive(game));
            }
        });
        let notices = bots.after_thinking();
        game.act(server, bots.roster.iter().filter_map(|(.., bot)| bot.slot.zip(bot.controls.as_ref())));
        for line in notices.into_iter().chain(bots.end_frame(game.drawn(), &events)) {
            server.print(&line)?;
        }
        bots.remove_leavers().into_iter().filter_map(|bot| bot.slot).for_each(|slot| self.place.dismiss(slot));
        Ok(())
    }

    /// Takes the bots off the roster that the game has refused, or that have been kicked.
    fn forget_the_departed(&mut self) -> io::Result<()> {
        let mut gone = Vec::new();
        for (.., bot) in self.bots.roster.iter().filter(|(.., bot)| bot.client != Stage::New) {
            if let Some(slot) = bot.slot
                && !Game::has_bot(&mut self.place.server, slot)?
            {
                gone.push(bot.name.clone());
                self.place.game.iter_mut().try_for_each(|game| game.leave(&mut self.place.server, slot))?;
            }
        }
        self.bots.remove(|bot| gone.contains(&bot.name));
        gone.iter().try_for_each(|name| self.place.server.print(&format!("{name} is no longer in the game")))
    }
}

/// Brings each bot into the game and up to date with it, and has it take the orders that people have typed.
fn prepare(
    bots: &mut Bots<Stage>,
    server: &mut Server<InProcess>,
    game: &mut Game,
    events: &mut Events,
) -> io::Result<()> {
    let people: Vec<_> = game.players().filter(|player| player.is_person).map(|person| person.entity).collect();
    // One joins in each frame, since the news of many would overflow the clients' queues of messages.
    let next = bots.roster.iter().find(|(.., bot)| bot.client == Stage::New).map(|(player, ..)| player);
    for (player, bot) in bots.roster.states_mut() {
        let Some(slot) = bot.slot else { continue };
        bot.controls = None;
        bot.entity = game.entity(slot).filter(|_| bot.client == Stage::Playing);
        bot.frags = game.player(slot).frags.unwrap_or(0);
        match std::mem::replace(&mut bot.client, Stage::Playing) {
            Stage::New if next != Some(player) => {
                server.discard_messages(slot)?;
                bot.client = Stage::New;
            }
            Stage::New => {
                game.join(server, slot, &bot.name, &bot.skin)?;
                bot.client = Stage::Joined;
            }
            Stage::Joined => {
                game.seat(slot);
                bot.commander = None;
                bot.body.enter_level(game.build().clone()).map_err(io::Error::other)?;
                events.tell(player, format!("entered {}", server.variable("mapname")?));
            }
            Stage::Playing => {}
        }
        for (speaker, message) in game.chat(slot) {
            if let Some(person) = people.iter().find(|person| person.id as usize == *speaker) {
                bot.hear(person, message, game);
            }
        }
        game.set_commander(slot, bot.commander.map(|id| id as usize));
    }
    Ok(())
}

/// A wrapper in the same process always answers, so nothing is lost here by taking a failure for an empty answer.
impl Host for Place {
    const COMMAND: &str = "tercel";
    const KNOWLEDGE: &str = "shooter-openarena";
    const SKIN: &str = "smarine";

    fn variable(&mut self, name: &str) -> String {
        self.server.variable(name).unwrap_or_default()
    }

    fn map(&mut self) -> (String, Duration) {
        let rate = self.variable("sv_fps").parse().unwrap_or(FRAME_RATE).max(1);
        (self.variable("mapname"), Duration::from_secs(1) / rate)
    }

    fn admit(&mut self, _: usize) -> Result<Option<usize>, String> {
        let chosen = self.variable("tercel_team").to_ascii_lowercase();
        let team = match &*chosen {
            "" => "free",
            "red" | "blue" => &chosen,
            _ => return Err(format!("tercel_team is `{chosen}`, but should be red, blue or empty")),
        };
        self.server
            .allocate(team)
            .ok()
            .flatten()
            .map(Some)
            .ok_or("the server is full; `sv_maxclients` is its size".into())
    }

    fn dismiss(&mut self, slot: usize) {
        match (Game::has_bot(&mut self.server, slot), &mut self.game) {
            (Ok(true), Some(game)) => _ = game.leave(&mut self.server, slot),
            (Ok(true), None) => self.server.drop_client(slot),
            _ => _ = self.server.free(slot),
        }
    }

    fn players(&mut self) -> Vec<Officer> {
        self.game.iter().flat_map(Game::players).collect()
    }

    fn locate(&mut self, order: Order, officer: &Entity) -> Order {
        match &self.game {
            Some(game) => order.given_by(officer, game),
            None => order,
        }
    }
}
