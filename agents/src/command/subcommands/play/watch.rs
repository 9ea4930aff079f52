//! `--watch`: draws a match in the terminal, with what each player is doing beside it.

use std::{
    collections::VecDeque,
    io::{self, Write},
};

use console::{Term, style, truncate_str};
use tercel::{Draw, Game, Glyph, Picture, Session};

use crate::command::helpers::{streams, terminal::sanitize};

/// How many of the latest events are shown.
const RECENT_EVENTS: usize = 8;

/// On a terminal each frame replaces the last. Anywhere else they follow one another.
pub(crate) struct Screen {
    terminal: Term,
    /// The players of the match that is drawn.
    players: usize,
    events: VecDeque<String>,
    /// What came of the last reload.
    reload: Vec<String>,
}

impl Screen {
    pub(crate) fn new<G: Game>(session: &mut Session<G>, seats: usize) -> Self {
        session.listen();
        let terminal = Term::stdout();
        if terminal.is_term() {
            _ = terminal.clear_screen().and_then(|()| terminal.hide_cursor());
        }
        let all = session.game().players();
        let players = all.div_ceil(all.div_ceil(seats));
        Self { terminal, reload: Vec::new(), players, events: VecDeque::new() }
    }

    pub(crate) fn show<G: Game + Draw>(
        &mut self,
        session: &Session<G>,
        knowledge: &[String],
        reload: &[String],
    ) -> io::Result<()> {
        if !reload.is_empty() {
            self.reload =
                reload.iter().flat_map(|message| message.lines()).take(RECENT_EVENTS * 2).map(String::from).collect();
        }
        self.collect_events(session);
        let mut panel = vec![format!("tick {}", session.ticks()), String::new()];
        let width = knowledge.iter().map(|name| name.chars().count()).fold(11, usize::max);
        panel.extend((0..self.players).map(|player| {
            let standing = session.game().standing(player);
            let activity = session.activity(player).unwrap_or_default();
            format!(
                "{:<9}{:>4}  {:<width$} {activity}",
                standing.name,
                standing.score,
                knowledge[player % knowledge.len()]
            )
        }));
        panel.push(String::new());
        panel.extend(self.events.iter().cloned());
        if !self.reload.is_empty() {
            panel.push(String::new());
            panel.extend(self.reload.iter().cloned());
        }
        self.print_frame(&session.game().draw(), &panel)
    }

    /// Prints the picture, with the lines of the panel to its right.
    fn print_frame(&self, picture: &Picture, panel: &[String]) -> io::Result<()> {
        let margin = picture.first().map_or(0, |row| row.iter().map(|glyph| glyph.text.chars().count()).sum());
        let is_live = self.terminal.is_term();
        let mut frame = String::from(if is_live { "\x1b[H" } else { "" });
        for line in 0..picture.len().max(panel.len()) {
            let paint = |row: &Vec<Glyph>| {
                row.iter().map(|glyph| style(glyph.text).color256(glyph.colour).to_string()).collect()
            };
            let drawn: String = picture.get(line).map_or_else(|| " ".repeat(margin), paint);
            let line = format!("{drawn}  {}", sanitize(panel.get(line).map_or("", String::as_str)));
            if is_live {
                frame += &format!(
                    "{}\x1b[K\n",
                    truncate_str(&line, usize::from(self.terminal.size().1).saturating_sub(1), "")
                );
            } else {
                frame += &format!("{}\n", line.trim_end());
            }
        }
        frame += if is_live { "\x1b[J\n" } else { "\n" };
        let mut out = streams::stdout();
        out.write_all(frame.as_bytes()).and_then(|()| out.flush())
    }

    fn collect_events<G: Game>(&mut self, session: &Session<G>) {
        let said =
            |player| session.speech(player).unwrap_or_default().lines().map(str::trim).filter(|line| !line.is_empty());
        let speech =
            (0..self.players).flat_map(|player| said(player).map(move |line| (player, format!("says: {line}"))));
        let notices = session.notices().iter().map(|notice| (notice.player, notice.text.clone()));
        let name = |other| session.game().standing(other).name;
        let events = session.events().iter().map(|event| (event.player, event.words(name)));
        for (player, text) in speech.chain(notices).chain(events).filter(|(player, _)| *player < self.players) {
            self.events.push_back(format!("{:>4} {} {text}", session.ticks(), session.game().standing(player).name));
        }
        self.events.drain(..self.events.len().saturating_sub(RECENT_EVENTS));
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if self.terminal.is_term() {
            _ = self.terminal.show_cursor();
        }
    }
}
