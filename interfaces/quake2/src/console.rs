//! `sv tercel`, at the server's console.

use std::path::Path;

use tercel::{Loader, body::Settings, builtins, create_log};

use crate::{bot::Identity, bots::Bots, extensions, foreign::server::Server, network::Network};

const USAGE: &str = "sv tercel add [NAME [KNOWLEDGE [MODEL/SKIN]]]
sv tercel remove NAME, or all
sv tercel list
sv tercel record LOG
sv tercel stop";
/// The game cuts a longer name.
const MAX_NAME: usize = 15;
/// A client cuts a longer name of a skin.
const MAX_SKIN: usize = 40;

/// What to print, be it good news or bad.
type Reply = Result<String, String>;

/// Carries out `sv tercel` with these words after it. Paths are relative to `folder`.
pub(crate) fn execute(bots: &mut Bots, network: &mut Network, folder: &Path, server: &Server, words: &[String]) {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let reply = match words[..] {
        ["add", ref rest @ ..] if rest.len() <= 3 => add(bots, network, folder, server, rest),
        ["remove", name] => bots.remove(name, network),
        ["list"] => Ok(bots.list()),
        ["record", _] if bots.is_recording() => Err("a log is being recorded; end it with `sv tercel stop`".into()),
        ["record", name] => {
            let path = folder.join(name);
            let started = create_log(&path).map_err(|error| error.to_string()).and_then(|file| bots.record(file));
            let path = path.display();
            started.map(|()| format!("recording to {path}")).map_err(|why| format!("cannot record to {path}: {why}"))
        }
        ["stop"] if bots.is_recording() => return bots.stop_recording(&mut network.console),
        ["stop"] => Err("no log is being recorded".into()),
        _ => Err(USAGE.into()),
    };
    network.console.push(reply.unwrap_or_else(|message| message));
}

fn check(what: &str, text: &str, longest: usize) -> Result<(), String> {
    let is_plain = |character: char| character.is_ascii_graphic() && !"\\\";".contains(character);
    if text.chars().all(is_plain) && (1..=longest).contains(&text.len()) {
        return Ok(());
    }
    Err(format!("a {what} is 1 to {longest} ASCII characters, with no space, quotation mark, `;` or `\\`"))
}

fn settings(server: &Server) -> Result<Settings, String> {
    let mut settings = Settings::default();
    for (name, setting) in
        [(c"tercel_reaction", &mut settings.reaction), (c"tercel_aim_error", &mut settings.aim_error)]
    {
        let text = server.variable(name, c"");
        let fault = |_| format!("{} is `{text}`, which is not a number", name.to_string_lossy());
        if !text.is_empty() {
            *setting = text.trim().parse().map_err(fault)?;
        }
    }
    Ok(settings)
}

/// Adds a bot. The knowledge is read afresh for each bot, so a mended file needs no restart.
pub(crate) fn add(bots: &mut Bots, network: &mut Network, folder: &Path, server: &Server, words: &[&str]) -> Reply {
    extensions::check(server)?;
    if server.number(c"deathmatch") == 0 {
        return Err("bots play only in a deathmatch".into());
    } else if bots.len() >= server.number(c"maxclients") as usize {
        return Err("there are as many bots as `maxclients` has room for".into());
    }
    let usual = server.variable(c"tercel_knowledge", c"shooter-quake2");
    let name = words.first().map_or_else(|| bots.unused_name(), |&name| name.into());
    let knowledge = words.get(1).copied().unwrap_or(&usual);
    let skin = words.get(2).copied().unwrap_or("male/grunt");
    check("name", &name, MAX_NAME)?;
    check("skin", skin, MAX_SKIN)?;
    if name == "all" {
        return Err("`all` is kept for `sv tercel remove all`".into());
    }
    let not_added = |why: String| format!("{why}\n{name} was not added");
    let is_built_in = builtins().iter().any(|builtin| builtin.name == knowledge);
    let source = if is_built_in { knowledge.into() } else { folder.join(knowledge) };
    let loaded = Loader::new().game(bots.vocabulary().clone()).load(source);
    let loaded = loaded.map_err(|error| not_added(error.to_string()))?;
    network.console.extend(loaded.warnings.iter().map(ToString::to_string));
    let stem = Path::new(knowledge).file_stem().unwrap_or_default().display().to_string();
    let identity = Identity { name: name.clone(), skin: skin.into(), knowledge: stem };
    settings(server).and_then(|settings| bots.add(identity, &loaded.knowledge, settings)).map_err(not_added)?;
    Ok(format!("added {name}"))
}
