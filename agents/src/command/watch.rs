//! `--watch`: draws a match in the terminal, with what each player is doing beside it.

use std::{
    collections::VecDeque,
    io::{self, Write},
};

use console::{Term, style, truncate_str};
use tercel::{Draw, Game, Session};

use crate::{streams, terminal::inert};

/// How many of the latest events are shown.
const NEWS: usize = 8;

/// On a terminal each frame replaces the last. Anywhere else they follow one another.
pub(crate) struct Screen {
    terminal: Term,
    /// The players of the match that is drawn.
    players: usize,
    news: VecDeque<String>,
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
        Self { terminal, reload: Vec::new(), players, news: VecDeque::new() }
    }

    pub(crate) fn show<G: Game + Draw>(
        &mut self,
        session: &Session<G>,
        knowledge: &[String],
        reload: &[String],
    ) -> io::Result<()> {
        if !reload.is_empty() {
            self.reload = reload.iter().flat_map(|news| news.lines()).take(NEWS * 2).map(String::from).collect();
        }
        self.gather_news(session);
        let mut panel = vec![format!("tick {}", session.ticks()), String::new()];
        let width = knowledge.iter().map(|name| name.chars().count()).fold(11, usize::max);
        panel.extend((0..self.players).map(|player| {
            let (standing, activity) = (session.game().standing(player), session.activity(player).unwrap_or_default());
            format!(
                "{:<9}{:>4}  {:<width$} {activity}",
                standing.name,
                standing.score,
                knowledge[player % knowledge.len()]
            )
        }));
        panel.extend([String::new()].into_iter().chain(self.news.iter().cloned()));
        panel.extend(self.reload.first().map(|_| String::new()).into_iter().chain(self.reload.iter().cloned()));

        let picture = session.game().draw();
        let margin = picture.first().map_or(0, |row| row.iter().map(|glyph| glyph.text.chars().count()).sum());
        let is_live = self.terminal.is_term();
        let mut frame = String::from(if is_live { "\x1b[H" } else { "" });
        for line in 0..picture.len().max(panel.len()) {
            let paint = |row: &Vec<tercel::Glyph>| {
                row.iter().map(|glyph| style(glyph.text).color256(glyph.colour).to_string()).collect()
            };
            let drawn: String = picture.get(line).map_or_else(|| " ".repeat(margin), paint);
            let line = format!("{drawn}  {}", inert(panel.get(line).map_or("", String::as_str)));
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

    fn gather_news<G: Game>(&mut self, session: &Session<G>) {
        let said =
            |player| session.speech(player).unwrap_or_default().lines().map(str::trim).filter(|line| !line.is_empty());
        let speech =
            (0..self.players).flat_map(|player| said(player).map(move |line| (player, format!("says: {line}"))));
        let notices = session.notices().iter().map(|notice| (notice.player, notice.text.clone()));
        let name = |other| session.game().standing(other).name;
        let events = session.events().iter().map(|event| (event.player, event.words(name)));
        for (player, text) in speech.chain(notices).chain(events).filter(|(player, _)| *player < self.players) {
            self.news.push_back(format!("{:>4} {} {text}", session.ticks(), session.game().standing(player).name));
        }
        self.news.drain(..self.news.len().saturating_sub(NEWS));
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if self.terminal.is_term() {
            _ = self.terminal.show_cursor();
        }
    }
}
