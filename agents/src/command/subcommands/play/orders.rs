//! `play --orders`: lines of text that the first player gives its team as orders.

use std::{
    collections::VecDeque,
    io::{self, BufRead},
    path::Path,
    sync::mpsc::{Receiver, channel},
    thread,
};

use tercel::{
    body::Order,
    scenario::{AnyGame, Squad},
};
use tercel_text::Source;

use crate::command::helpers::failure::Failure;

/// The orders that have yet to be given.
pub(super) struct Orders {
    /// What errors call the file.
    name: String,
    /// Lines that have yet to be parsed. They come as they are typed or spoken, or are all there from the start.
    lines: Receiver<String>,
    is_live: bool,
    lines_taken: usize,
    /// In the order of their ticks.
    waiting: VecDeque<(u64, Order)>,
}

/// Reads a line such as `120: alpha, hold here`. It is `None` for one that is blank or a comment.
fn parse(line: &str, squad: &dyn Squad) -> Result<Option<(Option<u64>, Order)>, String> {
    let line = line.trim_start_matches('\u{feff}').trim();
    if line.is_empty() || line.starts_with('#') {
        return Ok(None);
    }
    let timed = line.split_once(':').and_then(|(tick, words)| Some((tick.trim().parse().ok()?, words)));
    let (tick, words) = timed.map_or((None, line), |(tick, words)| (Some(tick), words));
    let soldiers = squad.soldiers();
    let order = Order::from_words(words, &soldiers);
    let advice = match tick.is_none() && line.starts_with(|first: char| first.is_ascii_digit()) {
        true => "a tick has a colon after it".into(),
        false => format!("the soldiers are {}", soldiers.join(", ")),
    };
    order.map(|order| Some((tick, order))).map_err(|error| format!("{error} ({advice})"))
}

fn squad(game: &mut AnyGame) -> Result<&mut dyn Squad, Failure> {
    let squad = game.squad().filter(|squad| !squad.soldiers().is_empty());
    squad.ok_or_else(|| {
        Failure::input("--orders needs a match in the arena whose first player has a team, such as `platoon`")
    })
}

impl Orders {
    /// Opens a file, or for `-` the standard input. In a match that `is_paced`, that is read while the match goes on.
    pub(super) fn open(path: &Path, is_paced: bool) -> Result<Self, Failure> {
        let is_input = path == Path::new("-");
        let name = if is_input { "the standard input".into() } else { path.display().to_string() };
        let cannot_read = |error: &dyn std::fmt::Display| Failure::input(format_args!("cannot read {name}: {error}"));
        let (sender, lines) = channel();
        if is_input && is_paced {
            thread::spawn(move || {
                let mut lines = io::stdin().lock().split(b'\n').map_while(Result::ok);
                lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into()))
            });
        } else {
            let text = match is_input {
                true => io::read_to_string(io::stdin()).map_err(|error| cannot_read(&error))?,
                false => Source::read(path).map_err(|error| cannot_read(&error))?.text().to_owned(),
            };
            text.lines().for_each(|line| _ = sender.send(line.to_owned()));
        }
        Ok(Self { name, lines, is_live: is_input && is_paced, lines_taken: 0, waiting: VecDeque::new() })
    }

    /// Finds the mistakes that can be found before the match begins.
    pub(super) fn check(&mut self, game: &mut AnyGame) -> Result<(), Failure> {
        let squad = squad(game)?;
        if self.is_live { Ok(()) } else { self.take_lines(squad, 0).map(drop) }
    }

    /// Gives the orders that are due once so many ticks have been played. Returns the mistakes in what has just been typed.
    pub(super) fn give(&mut self, game: &mut AnyGame, ticks: u64) -> Result<Vec<String>, Failure> {
        let squad = squad(game)?;
        let messages = self.take_lines(squad, ticks)?;
        while let Some((_, order)) = self.waiting.pop_front_if(|(tick, _)| *tick <= ticks + 1) {
            squad.order(&order);
        }
        Ok(messages)
    }

    /// Parses the lines that have come. A mistake is among the returned messages if it was typed, and otherwise an error.
    fn take_lines(&mut self, squad: &dyn Squad, ticks: u64) -> Result<Vec<String>, Failure> {
        let (mut messages, mut next, before) = (Vec::new(), ticks + 1, self.lines_taken);
        for line in self.lines.try_iter() {
            self.lines_taken += 1;
            match parse(&line, squad).map_err(|why| format!("{}, line {}: {why}", self.name, self.lines_taken)) {
                Ok(Some((tick, order))) => {
                    // A commander slot holds one order, so each line with no tick of its own gets the next.
                    let tick = tick.unwrap_or(next);
                    self.waiting.push_back((tick, order));
                    next = tick.saturating_add(1);
                }
                Ok(None) => {}
                Err(message) if self.is_live => messages.push(message),
                Err(message) => return Err(Failure::input(message)),
            }
        }
        if self.lines_taken > before {
            self.waiting.make_contiguous().sort_by_key(|&(tick, _)| tick);
        }
        Ok(messages)
    }
}
