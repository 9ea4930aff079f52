//! The command `tercel`, at a server's console.

use std::{path::Path, time::Duration};

use tercel_api::create_log;
use tercel_body::{Entity, Order, Settings};
use tercel_knowledge::{Loader, builtins};

use crate::bots::Bots;

const USAGE: [&str; 6] =
    ["add [NAME [KNOWLEDGE [MODEL/SKIN]]]", "remove NAME, or all", "list", "order [NAME,] ORDER", "record LOG", "stop"];
/// Quake II cuts a longer name.
const MAX_NAME: usize = 15;
/// A client cuts a longer name of a skin.
const MAX_SKIN: usize = 40;

/// A player who could give orders.
#[derive(Clone, Debug)]
pub struct Officer {
    /// Its name.
    pub name: String,
    /// Its body.
    pub entity: Entity,
    /// Whether a person plays it.
    pub is_person: bool,
}

/// A server, as the console needs it.
pub trait Host {
    /// What is typed before the words that [`execute`] takes.
    const COMMAND: &str;
    /// The knowledge of a bot that is given none, unless `tercel_knowledge` names another.
    const KNOWLEDGE: &str;
    /// The model and skin of a bot that is given none.
    const SKIN: &str;

    /// A console variable, which is empty if it has not been set.
    fn variable(&mut self, name: &str) -> String;

    /// The name of the map, and the length of a frame.
    fn map(&mut self) -> (String, Duration);

    /// Makes room for one more bot, beside the `present`, or says why there is none. Returns its slot, if it has one yet.
    fn admit(&mut self, present: usize) -> Result<Option<usize>, String>;

    /// Frees a slot that a bot has had, or has been promised.
    fn dismiss(&mut self, slot: usize);

    /// The players in the game, in the order of their slots.
    fn players(&mut self) -> Vec<Officer>;

    /// Gives an order the place that an officer means by it, with [`Order::given_by`].
    fn locate(&mut self, order: Order, officer: &Entity) -> Order;
}

/// Carries out the command with these words after it. Returns what to print, as an error if it has done nothing.
pub fn execute<C: Default, H: Host>(bots: &mut Bots<C>, host: &mut H, words: &[&str]) -> Result<String, String> {
    let is_recording = bots.roster.is_recording();
    match *words {
        ["add", ref rest @ ..] if rest.len() <= 3 => add(bots, host, rest),
        ["remove", name] => {
            let gone = bots.remove(|bot| name == "all" || bot.name.eq_ignore_ascii_case(name));
            gone.iter().filter_map(|bot| bot.slot).for_each(|slot| host.dismiss(slot));
            let names: Vec<_> = gone.iter().map(|bot| &*bot.name).collect();
            if names.is_empty() {
                Err(format!("there is no bot `{name}`"))
            } else {
                Ok(format!("removed {}", names.join(", ")))
            }
        }
        ["list"] => Ok(bots.list()),
        ["order", _, ..] => order(bots, host, &words[1..].join(" ")),
        ["record", _] if is_recording => Err(format!("a log is being recorded; end it with `{} stop`", H::COMMAND)),
        ["record", name] => {
            let (path, (map, tick)) = (bots.folder.join(name), host.map());
            let started =
                create_log(&path).map_err(|error| error.to_string()).and_then(|it| bots.record(it, &map, tick));
            let path = path.display();
            started.map(|()| format!("recording to {path}")).map_err(|why| format!("cannot record to {path}: {why}"))
        }
        ["stop"] if is_recording => Ok(bots.stop_recording()),
        ["stop"] => Err("no log is being recorded".into()),
        _ => Err(USAGE.map(|usage| format!("{} {usage}", H::COMMAND)).join("\n")),
    }
}

fn check(what: &str, text: &str, longest: usize) -> Result<(), String> {
    let is_plain = |character: char| character.is_ascii_graphic() && !"\\\";".contains(character);
    if text.chars().all(is_plain) && (1..=longest).contains(&text.len()) {
        return Ok(());
    }
    Err(format!("a {what} is 1 to {longest} ASCII characters, with no space, quotation mark, `;` or `\\`"))
}

fn settings(host: &mut impl Host) -> Result<Settings, String> {
    let mut settings = Settings::default();
    for (name, setting) in [("tercel_reaction", &mut settings.reaction), ("tercel_aim_error", &mut settings.aim_error)]
    {
        let text = host.variable(name);
        if !text.is_empty() {
            *setting = text.trim().parse().map_err(|_| format!("{name} is `{text}`, which is not a number"))?;
        }
    }
    settings.check().map(|()| settings).map_err(|error| error.to_string())
}

/// Adds a bot. The knowledge is read afresh for each bot, so a mended file needs no restart.
fn add<C: Default, H: Host>(bots: &mut Bots<C>, host: &mut H, words: &[&str]) -> Result<String, String> {
    let twin =
        |name: &str| bots.roster.iter().map(|(_, other, ..)| other).find(|other| other.eq_ignore_ascii_case(name));
    let unused = (1..).map(|number| format!("bot-{number}")).find(|name| twin(name).is_none());
    let name = words.first().copied().or(unused.as_deref()).unwrap_or_default();
    let usual = host.variable("tercel_knowledge");
    let knowledge = words.get(1).copied().unwrap_or(if usual.is_empty() { H::KNOWLEDGE } else { &usual });
    let skin = words.get(2).copied().unwrap_or(H::SKIN);
    check("name", name, MAX_NAME)?;
    check("skin", skin, MAX_SKIN)?;
    if ["all", "everyone", "squad"].iter().any(|word| word.eq_ignore_ascii_case(name)) {
        return Err(format!("`{name}` is no name for a bot, since it means all of them"));
    }
    // The games take these for one name.
    if let Some(twin) = twin(name) {
        return Err(format!("there is already an agent named `{twin}`"));
    }
    let not_added = |why: String| format!("{why}\n{name} was not added");
    let is_built_in = builtins().iter().any(|builtin| builtin.name == knowledge);
    let source = if is_built_in { knowledge.into() } else { bots.folder.join(knowledge) };
    let loaded = Loader::new().game(bots.roster.vocabulary().clone()).load(source);
    let loaded = loaded.map_err(|error| not_added(error.to_string()))?;
    let settings = settings(host).map_err(not_added)?;
    let called = Path::new(knowledge).file_stem().unwrap_or_default().display().to_string();
    let slot = host.admit(bots.roster.len())?;
    if let Err(why) = bots.add([name, &called, skin], &loaded.knowledge, settings, slot) {
        slot.into_iter().for_each(|slot| host.dismiss(slot));
        return Err(not_added(why));
    }
    Ok(loaded.warnings.iter().map(|warning| format!("{warning}\n")).chain([format!("added {name}")]).collect())
}

/// Gives an order in the name of the player whom `tercel_officer` names, or else of the first person.
fn order<C: Default>(bots: &mut Bots<C>, host: &mut impl Host, text: &str) -> Result<String, String> {
    let names: Vec<_> = bots.roster.iter().map(|(_, name, ..)| name).collect();
    let order = Order::from_words(text, &names).map_err(|error| error.to_string())?;
    let chosen = host.variable("tercel_officer");
    let is_officer =
        |it: &Officer| if chosen.is_empty() { it.is_person } else { it.name.eq_ignore_ascii_case(&chosen) };
    let Some(officer) = host.players().into_iter().find(is_officer) else {
        return Err(match &*chosen {
            "" => "no person is in the game to give orders; set tercel_officer to a player's name".into(),
            _ => format!("tercel_officer is `{chosen}`, but no such player is in the game"),
        });
    };
    let order = host.locate(order, &officer.entity);
    match &bots.order(&officer.entity, &order)[..] {
        [] => Err(format!("no bot that the order is for is in the game on {}'s side", officer.name)),
        names => Ok(format!("ordered {}: {}", names.join(", "), order.name)),
    }
}
