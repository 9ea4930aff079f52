//! `sv tercel`, at the server's console.

use std::{ffi::CString, time::Duration};

use tercel::body::{Class, Entity, Order};
use tercel_quake::{Host, Officer};

use crate::{
    FRAME,
    bots::{Bots, Map},
    extensions,
    foreign::server::Server,
    level::level,
    network::Network,
};

struct Console<'a> {
    server: &'a Server,
    network: &'a mut Network,
    map: &'a Map,
}

/// Carries out `sv tercel` with these words after it. Returns what to print, as an error if it has done nothing.
pub(crate) fn execute(
    bots: &mut Bots,
    network: &mut Network,
    server: &Server,
    words: &[&str],
) -> Result<String, String> {
    tercel_quake::execute(&mut bots.all, &mut Console { server, network, map: &bots.map }, words)
}

impl Host for Console<'_> {
    const COMMAND: &'static str = "sv tercel";
    const KNOWLEDGE: &'static str = "shooter-quake2";
    const SKIN: &'static str = "male/grunt";

    fn variable(&mut self, name: &str) -> String {
        self.server.variable(&CString::new(name).unwrap_or_default(), c"")
    }

    fn map(&mut self) -> (String, Duration) {
        (self.map.name.clone(), Duration::from_millis((1000.0 * FRAME) as u64))
    }

    /// A bot gets its slot in the next frame that has one free.
    fn admit(&mut self, present: usize) -> Result<Option<usize>, String> {
        extensions::check(self.server)?;
        if self.server.number(c"deathmatch") == 0 {
            Err("bots play only in a deathmatch".into())
        } else if present >= self.server.number(c"maxclients") as usize {
            Err("there are as many bots as `maxclients` has room for".into())
        } else {
            Ok(None)
        }
    }

    fn dismiss(&mut self, slot: usize) {
        self.network.leave(slot);
    }

    fn players(&mut self) -> Vec<Officer> {
        let actors = self.map.frame.things.iter().filter(|thing| thing.entity.class == Class::Actor);
        let named = actors.filter_map(|thing| Some((thing.details().name?, thing.entity)));
        named
            .map(|(name, entity)| Officer {
                name: name.into(),
                entity,
                is_person: !self.network.has_bot(entity.id as usize),
            })
            .collect()
    }

    fn locate(&mut self, order: Order, officer: &Entity) -> Order {
        order.given_by(officer, &level(self.server, &self.network.names, &self.map.devices))
    }
}
