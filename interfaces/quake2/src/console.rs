//! `sv tercel`, at the server's console.

use std::path::Path;

use tercel::{Loader, body::Settings, builtins, create_log};

use crate::{bot::Identity, extensions, foreign::Server, module::Module};

const USAGE: &str = "sv tercel add [NAME [KNOWLEDGE [MODEL/SKIN]]]
sv tercel remove NAME, or all
sv tercel list
sv tercel record LOG
sv tercel stop";
/// The game cuts a longer name, and a client a longer skin.
const LONGEST: [usize; 2] = [15, 40];

/// What to print, be it good news or bad.
type Reply = Result<String, String>;

pub(crate) fn obey(module: &mut Module, server: &Server, words: &[String]) {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let (bots, post) = (&mut module.bots, &mut module.post);
    let reply = match words[..] {
        ["add", ref rest @ ..] if rest.len() <= 3 => add(module, server, rest),
        ["remove", name] => bots.remove(name, post),
        ["list"] => Ok(bots.list()),
        ["record", _] if bots.is_recording() => Err("a log is being recorded; end it with `sv tercel stop`".into()),
        ["record", name] => {
            let path = module.folder.join(name);
            let started = create_log(&path).map_err(|error| error.to_string()).and_then(|file| bots.record(file));
            let path = path.display();
            started.map(|()| format!("recording to {path}")).map_err(|why| format!("cannot record to {path}: {why}"))
        }
        ["stop"] if bots.is_recording() => return bots.stop_recording(&mut post.console),
        ["stop"] => Err("no log is being recorded".into()),
        _ => Err(USAGE.into()),
    };
    module.post.console.push(reply.unwrap_or_else(|message| message));
}

fn check(what: &str, text: &str, longest: usize) -> Result<(), String> {
    let is_plain = |character: char| character.is_ascii_graphic() && !"\\\";".contains(character);
    match text.chars().all(is_plain) && (1..=longest).contains(&text.len()) {
        true => Ok(()),
        false => {
            Err(format!("a {what} is 1 to {longest} ASCII characters, with no space, quotation mark, `;` or `\\`"))
        }
    }
}

fn settings(server: &Server) -> Result<Settings, String> {
    let mut settings = Settings::default();
    for (name, setting) in
        [(c"tercel_reaction", &mut settings.reaction), (c"tercel_aim_error", &mut settings.aim_error)]
    {
        let text = server.variable(name, c"");
        let fault = |_| format!("{} is `{text}`, which is not a number", name.to_string_lossy());
        *setting = if text.is_empty() { *setting } else { text.trim().parse().map_err(fault)? };
    }
    Ok(settings)
}

/// The knowledge is read afresh for each bot, so a mended file needs no restart.
pub(crate) fn add(module: &mut Module, server: &Server, words: &[&str]) -> Reply {
    extensions::check(server)?;
    if server.number(c"deathmatch") == 0 {
        return Err("bots play only in a deathmatch".into());
    } else if module.bots.len() >= server.number(c"maxclients") as usize {
        return Err("there are as many bots as `maxclients` has room for".into());
    }
    let usual = server.variable(c"tercel_knowledge", c"shooter-quake2");
    let name = words.first().map_or_else(|| module.bots.unused_name(), |&name| name.into());
    let (knowledge, skin) = (words.get(1).copied().unwrap_or(&usual), words.get(2).copied().unwrap_or("male/grunt"));
    check("name", &name, LONGEST[0]).and(check("skin", skin, LONGEST[1]))?;
    if name == "all" {
        return Err("`all` is kept for `sv tercel remove all`".into());
    }
    let not_added = |why: String| format!("{why}\n{name} was not added");
    let is_built_in = builtins().iter().any(|builtin| builtin.name == knowledge);
    let source = if is_built_in { knowledge.into() } else { module.folder.join(knowledge) };
    let loaded = Loader::new().game(module.bots.vocabulary().clone()).load(source);
    let loaded = loaded.map_err(|error| not_added(error.to_string()))?;
    module.post.console.extend(loaded.warnings.iter().map(ToString::to_string));
    let stem = Path::new(knowledge).file_stem().unwrap_or_default().display().to_string();
    let identity = Identity { name: name.clone(), skin: skin.into(), knowledge: stem };
    settings(server).and_then(|settings| module.bots.add(identity, &loaded.knowledge, settings)).map_err(not_added)?;
    Ok(format!("added {name}"))
}
