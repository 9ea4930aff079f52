//! What a guard senses, and what its commands do.

use tercel_api::{Command, Kind, Senses, Status, Symbol, Vocabulary};

use super::{
    Order, SIGHT, Stealth, StealthControls, Task,
    level::{BELL, DOOR},
};
use crate::compass::{Cell, Direction};

pub(super) fn vocabulary() -> Vocabulary {
    let place = |more: &[(&'static str, Kind)]| {
        Kind::object([("x", Kind::Integer), ("y", Kind::Integer)].into_iter().chain(more.iter().cloned()))
    };
    Vocabulary::new("stealth")
        .sensors([
            ("clock", Kind::Integer),
            ("me", place(&[])),
            ("route", Kind::Set(place(&[("index", Kind::Integer)]).into())),
            ("thief", place(&[("distance", Kind::Float), ("visibility", Kind::Float)])),
        ])
        .world([("bell", place(&[]))])
        .events([("noise", place(&[])), ("alarm", place(&[]))])
        .commands([
            ("walk", place(&[("detour", Kind::flag())])),
            ("face", place(&[])),
            ("ring", place(&[])),
            ("unlock", Kind::object([])),
            ("look", Kind::object([])),
            ("strike", Kind::object([])),
        ])
}

impl Stealth {
    pub(super) fn write_senses(&self, player: usize, senses: &mut Senses) {
        let guard = &self.guards[player];
        senses.set("clock", self.clock);
        guard.cell.write(&mut senses.object("me"));
        for (index, waypoint) in (0..).zip(&guard.route) {
            waypoint.write(senses.member("route", index).set("index", index as i64));
        }
        if let Some((distance, thief)) = self.sighting(player).zip(self.thief.cell) {
            let visibility = 1.0 - distance / (SIGHT + 1.0);
            thief.write(senses.object("thief").set("distance", distance).set("visibility", visibility));
        }
    }

    pub(super) fn obey(&self, player: usize, command: Command, controls: &mut StealthControls) -> Status {
        match self.order(player, command) {
            Ok((status, order)) => {
                controls.0 = Some(order);
                status
            }
            Err(status) => status,
        }
    }

    /// The error is the answer to a command that moves nothing.
    fn order(&self, player: usize, command: Command) -> Result<(Status, Order), Status> {
        let guard = &self.guards[player];
        let place = || Cell::of_command(command).ok_or(Status::Error);
        let task = match command.name() {
            Symbol::Text("walk") => {
                let (goal, is_detour) = (place()?, command.get("detour") == Some(true.into()));
                let next = self.level.step(guard.cell, goal, is_detour).ok_or(Status::Failed("no-way"))?;
                if next != guard.cell && self.level.is_locked(next) {
                    return Err(Status::Failed("locked"));
                }
                return Ok((if next == goal { Status::Complete } else { Status::Pending }, Order::Walk { goal, next }));
            }
            Symbol::Text("face") => return Ok((Status::Complete, Order::Face(place()?))),
            Symbol::Text("unlock") => Task::Unlock(self.door_to_unlock(player)?),
            Symbol::Text("ring") if self.level.map.at(guard.cell) != BELL => return Err(Status::Failed("no-bell")),
            Symbol::Text("ring") => Task::Ring(place()?),
            Symbol::Text("look") => Task::Look,
            Symbol::Text("strike") => Task::Strike,
            _ => return Err(Status::Error),
        };
        let is_last_tick = guard.progress(task) >= task.ticks();
        Ok((if is_last_tick { Status::Complete } else { Status::Pending }, Order::Work(task)))
    }

    fn door_to_unlock(&self, player: usize) -> Result<Cell, Status> {
        let guard = &self.guards[player];
        let beside = Direction::ALL.map(|direction| guard.cell.towards(direction, 1));
        match beside.into_iter().find(|&cell| self.level.is_locked(cell)) {
            Some(door) if guard.has_key => Ok(door),
            Some(_) => Err(Status::Failed("no-key")),
            None if beside.iter().any(|&cell| self.level.map.at(cell) == DOOR) => Err(Status::Complete),
            None => Err(Status::Failed("no-door")),
        }
    }
}
