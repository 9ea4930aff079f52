//! How the world of TankSoar moves on. The numbers are those of part 3 of the Soar tutorial.

use tercel_api::{Events, Feedback};

use super::{ENERGY_CHARGER, HEALTH_CHARGER, Missile, Motion, OPEN, Tank, Tanks, TanksControls};
use crate::{
    board::COLOURS,
    compass::{Cell, Direction, Side},
};

const FULL: i32 = 1000;
const STARTING_MISSILES: i32 = 15;
const MISSILES_IN_PACK: i32 = 7;
const MOST_PACKS: usize = 3;
/// The chance each tick of a new pack, while there are fewer than the most.
const PACK_CHANCE: f64 = 0.05;
const BUMP_DAMAGE: i32 = 100;
const MISSILE_DAMAGE: i32 = 400;
const SHIELD_UPKEEP: i32 = 20;
const SHIELD_HIT_COST: i32 = 250;
const HEALTH_CHARGE: i32 = 150;
const ENERGY_CHARGE: i32 = 250;
/// After this many ticks in which nobody fires, all tanks start again.
const STALEMATE: u32 = 100;

impl Tanks {
    pub(super) fn start(&mut self) {
        (0..self.tanks.len()).for_each(|player| self.respawn(player));
        (0..MOST_PACKS).for_each(|_| self.drop_pack());
        self.tanks.iter_mut().for_each(|tank| tank.resurrected = false);
    }

    pub(super) fn play_tick(&mut self, controls: &[TanksControls], events: &mut Events) {
        self.clock += 1;
        self.tanks.iter_mut().zip(controls).for_each(|(tank, controls)| tank.switch(controls));
        self.drive(controls);
        self.supply();
        self.fly_missiles(events);
        self.fire(controls, events);
        self.bury(events);
        if self.packs.len() < MOST_PACKS && self.random.fraction() < PACK_CHANCE {
            self.drop_pack();
        }
        for (player, tank) in self.tanks.iter_mut().enumerate() {
            tank.luck = self.random.fraction();
            if tank.record.score >= self.winning_score {
                self.is_won = true;
                events.tell(player, "won");
            }
        }
    }

    fn free_cell(&mut self, avoid_packs: bool) -> Option<Cell> {
        self.map.pick(&mut self.random, |cell| {
            self.map.at(cell) == OPEN
                && !(avoid_packs && self.packs.contains(&cell))
                && self.tanks.iter().all(|tank| tank.cell != cell)
        })
    }

    fn drop_pack(&mut self) {
        let cell = self.free_cell(true);
        self.packs.extend(cell);
    }

    fn respawn(&mut self, player: usize) {
        let cell = self.free_cell(true).or_else(|| self.free_cell(false)).unwrap_or(self.tanks[player].cell);
        self.tanks[player] = Tank {
            cell,
            facing: Direction::ALL[self.random.below(4) as usize],
            health: FULL,
            energy: FULL,
            missiles: STARTING_MISSILES,
            radar_setting: 1,
            resurrected: true,
            luck: self.random.fraction(),
            record: self.tanks[player].record,
            ..Tank::default()
        };
    }

    /// Tanks move at the same moment. One that meets a wall, a tank that stays, a tank coming the other way, or
    /// another tank bound for the same cell, stays where it was and is hurt.
    fn drive(&mut self, controls: &[TanksControls]) {
        let mut targets = [Cell::default(); COLOURS.len()];
        for ((tank, controls), target) in self.tanks.iter_mut().zip(controls).zip(&mut targets) {
            tank.moved =
                if let Some(Motion::Move(side)) = controls.motion { Some(tank.facing.turned(side)) } else { None };
            *target = tank.moved.map_or(tank.cell, |direction| tank.cell.towards(direction, 1));
        }
        loop {
            let planned = targets;
            for player in 0..self.tanks.len() {
                let (from, to) = (self.tanks[player].cell, planned[player]);
                let mut others = self.tanks.iter().zip(planned).enumerate().filter(|(other, _)| *other != player);
                if to != from
                    && (self.map.is_wall(to)
                        || others.any(|(_, (tank, its))| its == to || its == from && tank.cell == to))
                {
                    targets[player] = from;
                    self.tanks[player].moved = None;
                    self.tanks[player].health -= BUMP_DAMAGE;
                }
            }
            if planned == targets {
                break;
            }
        }
        self.tanks.iter_mut().zip(targets).for_each(|(tank, target)| tank.cell = target);
    }

    fn supply(&mut self) {
        for tank in &mut self.tanks {
            match self.map.at(tank.cell) {
                HEALTH_CHARGER => tank.health = FULL.min(tank.health + HEALTH_CHARGE),
                ENERGY_CHARGER => tank.energy = FULL.min(tank.energy + ENERGY_CHARGE),
                _ => {}
            }
            if let Some(pack) = self.packs.iter().position(|&pack| pack == tank.cell) {
                self.packs.remove(pack);
                tank.missiles += MISSILES_IN_PACK;
            }
            tank.pay_upkeep();
        }
    }

    /// A missile covers four cells in three ticks. It cannot pass through a tank that drives at it.
    fn fly_missiles(&mut self, events: &mut Events) {
        let mut missiles = std::mem::take(&mut self.missiles);
        missiles.retain_mut(|missile| {
            let oncoming = Some(missile.direction.turned(Side::Backward));
            let met = self.tanks.iter().any(|tank| tank.cell == missile.cell && tank.moved == oncoming);
            missile.age += 1;
            let steps = if missile.age % 3 == 0 { 2 } else { 1 };
            !(met && self.strike(*missile, events))
                && (0..steps).all(|_| {
                    missile.cell = missile.cell.towards(missile.direction, 1);
                    !self.strike(*missile, events)
                })
        });
        self.missiles = missiles;
    }

    fn fire(&mut self, controls: &[TanksControls], events: &mut Events) {
        self.ticks_without_fire += 1;
        for (owner, controls) in controls.iter().enumerate() {
            let tank = &mut self.tanks[owner];
            if controls.fire && tank.missiles > 0 {
                tank.missiles -= 1;
                tank.record.shots += 1;
                self.ticks_without_fire = 0;
                let missile =
                    Missile { cell: tank.cell.towards(tank.facing, 1), direction: tank.facing, owner, age: 1 };
                if !self.strike(missile, events) {
                    self.missiles.push(missile);
                }
            }
        }
    }

    /// Returns whether the missile has met something.
    fn strike(&mut self, missile: Missile, events: &mut Events) -> bool {
        let Some(victim) = self.occupant(missile.cell) else { return self.map.is_wall(missile.cell) };
        let tank = &mut self.tanks[victim];
        let is_charging = matches!(self.map.at(tank.cell), HEALTH_CHARGER | ENERGY_CHARGER);
        if tank.shields && !is_charging {
            tank.energy = 0.max(tank.energy - SHIELD_HIT_COST);
            return true;
        }
        tank.health = if is_charging { 0 } else { tank.health - MISSILE_DAMAGE };
        tank.record.score -= 1;
        if victim != missile.owner {
            tank.attacker = Some(missile.owner);
            self.tanks[missile.owner].record.score += 2;
            self.tanks[missile.owner].record.hits += 1;
            events.tell_of(missile.owner, "hit", victim);
        }
        true
    }

    fn bury(&mut self, events: &mut Events) {
        let is_stalemate = self.ticks_without_fire >= STALEMATE;
        for player in 0..self.tanks.len() {
            let Tank { health, attacker, .. } = self.tanks[player];
            if health <= 0 {
                self.tanks[player].record.score -= 2;
                self.tanks[player].record.deaths += 1;
                match attacker {
                    Some(killer) => {
                        self.tanks[killer].record.score += 3;
                        self.tanks[killer].record.kills += 1;
                        events.tell_of(killer, "killed", player);
                        events.judge(killer, Feedback::Victory);
                    }
                    None => events.tell(player, "wrecked itself"),
                }
                events.judge(player, Feedback::Defeat);
            }
            if health <= 0 || is_stalemate {
                self.respawn(player);
            }
        }
        if is_stalemate {
            self.ticks_without_fire = 0;
        }
    }
}

impl Tank {
    fn switch(&mut self, controls: &TanksControls) {
        (self.resurrected, self.attacker) = (false, None);
        self.radar = controls.radar.unwrap_or(self.radar);
        self.radar_setting = controls.radar_setting.unwrap_or(self.radar_setting);
        self.shields = controls.shields.unwrap_or(self.shields);
        if let Some(Motion::Rotate(side)) = controls.motion {
            self.facing = self.facing.turned(side);
        }
    }

    /// Shields are paid for first. The radar reaches as far as what is left allows.
    fn pay_upkeep(&mut self) {
        self.shields &= self.energy >= SHIELD_UPKEEP;
        self.energy -= if self.shields { SHIELD_UPKEEP } else { 0 };
        self.radar &= self.energy > 0;
        self.radar_power = if self.radar { self.radar_setting.min(self.energy) } else { 0 };
        self.energy -= self.radar_power;
    }
}
