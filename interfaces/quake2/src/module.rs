//! All that the module keeps, and what becomes of it when the server starts a map, shuts down or meets a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tercel_quake::panic_text;

use crate::{bots::Bots, console, extensions, foreign::server::Server, network::Network};

#[derive(Default)]
pub(crate) struct Module {
    pub(crate) network: Network,
    pub(crate) bots: Bots,
    has_started: bool,
}

impl Module {
    /// Runs `work`, and returns `None` if it panics. A panic may have left the bots half changed, so they all go, and the server plays on without them.
    pub(crate) fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self)));
        let recover = |panic: Box<dyn std::any::Any + Send>| {
            self.network.console.push(format!("a fault in the module has removed all bots: {}", panic_text(&*panic)));
            self.network.leave_all();
            _ = catch_unwind(AssertUnwindSafe(|| self.bots.all.remove(|_| true)));
        };
        outcome.map_err(recover).ok()
    }

    pub(crate) fn start_map(&mut self, server: &Server, map: &str, entities: &str) {
        self.network.start_afresh(true);
        self.bots.start_map(map, entities);
        if let Err(reason) = extensions::check(server)
            && let Ok(removed) = console::execute(&mut self.bots, &mut self.network, server, &["remove", "all"])
        {
            self.network.console.extend([reason, removed]);
        }
        // A server puts off the commands that follow `map` until a person joins, so a variable asks for the first bots.
        if !self.has_started {
            self.has_started = true;
            for _ in 0..server.number(c"tercel_bots") {
                if let Err(message) = console::execute(&mut self.bots, &mut self.network, server, &["add"]) {
                    return self.network.console.push(message);
                }
            }
        }
    }

    pub(crate) fn shut_down(&mut self) {
        self.network.start_afresh(false);
        self.bots.leave_map();
    }

    /// Carries out the server's command, if it is the module's. Returns whether it was.
    pub(crate) fn run_command(&mut self, server: &Server) -> bool {
        match &server.words()[..] {
            [_, own, words @ ..] if own.eq_ignore_ascii_case("tercel") => {
                let words: Vec<_> = words.iter().map(String::as_str).collect();
                let reply = console::execute(&mut self.bots, &mut self.network, server, &words);
                self.network.console.push(reply.unwrap_or_else(|message| message));
            }
            _ => return false,
        }
        true
    }

    /// The game has not let a bot in, and has put its reason among the bot's settings.
    pub(crate) fn refuse(&mut self, slot: usize, userinfo: &[u8]) {
        let userinfo = String::from_utf8_lossy(userinfo);
        let reason = userinfo.split(['\\', '\0']).skip_while(|&word| word != "rejmsg").nth(1).unwrap_or("no reason");
        self.network.vacate(slot);
        for bot in self.bots.all.remove(|bot| bot.slot == Some(slot)) {
            self.network.console.push(format!("the game has refused {}: {reason}", bot.name));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::Call;

    #[test]
    fn a_panic_is_told_and_takes_out_the_bots_that_are_in_the_game() {
        let mut module = Module::default();
        module.network.enter(8, "");
        module.network.next_call();
        module.network.enter(7, "");
        module.network.queue_command(8, "say", "never");
        assert_eq!(module.guarded::<()>(|_| panic!("out of {}", "cheese")), None);
        assert!(module.network.console[0].ends_with("all bots: out of cheese"));
        assert!(matches!(module.network.next_call(), Some((8, Call::Leave))));
        assert!(module.network.next_call().is_none() && !module.network.has_bot(7) && !module.network.has_bot(8));
    }
}
