//! How the world of TankSoar moves on. The rules are those of SoarGroup/Domains-Eaters-TankSoar.

use tercel_api::{Events, Feedback};

use super::{ENERGY_CHARGER, HEALTH_CHARGER, Missile, Motion, OPEN, Tank, Tanks, TanksControls};
use crate::compass::{Cell, Direction, Side};

const FULL: i32 = 1000;
const STARTING_MISSILES: i32 = 15;
const MISSILES_IN_PACK: i32 = 7;
const MAX_PACKS: usize = 3;
/// The chance each tick of a new pack, while there are fewer than the most.
const PACK_CHANCE: f64 = 0.05;
const MISSILE_DAMAGE: i32 = 400;
const SHIELD_UPKEEP: i32 = 20;
const SHIELD_HIT_COST: i32 = 250;
const CHARGE: i32 = 250;
/// After this many ticks in which nobody fires, all tanks start again, if there are two or more.
const STALEMATE: u32 = 100;

impl Tanks {
    pub(super) fn start(&mut self) {
        for player in 0..self.tanks.len() {
            self.respawn(player);
        }
        for _ in 0..MAX_PACKS {
            self.drop_pack();
        }
    }

    pub(super) fn play_tick(&mut self, controls: &[TanksControls], events: &mut Events) {
        self.clock += 1;
        for (tank, controls) in self.tanks.iter_mut().zip(controls) {
            tank.apply_switches(controls);
        }
        self.drive(controls);
        self.recharge();
        self.fly_missiles(events);
        self.fire(controls, events);
        self.respawn_dead(events);
        if self.packs.len() < MAX_PACKS && self.random.fraction() < PACK_CHANCE {
            self.drop_pack();
        }
        for (player, tank) in self.tanks.iter_mut().enumerate() {
            tank.random_number = self.random.fraction();
            tank.view ^= tank.moved.is_some() || tank.turned || tank.resurrected;
            if tank.stats.score >= self.winning_score {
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
        if let Some(cell) = self.free_cell(true) {
            self.packs.push(cell);
        }
    }

    fn respawn(&mut self, player: usize) {
        let cell = self.free_cell(true).or_else(|| self.free_cell(false)).unwrap_or(self.tanks[player].cell);
        let Tank { shields, radar, radar_setting, view, stats, .. } = self.tanks[player];
        self.tanks[player] = Tank {
            cell,
            facing: Direction::ALL[self.random.below(4) as usize],
            health: FULL,
            energy: FULL,
            missiles: STARTING_MISSILES,
            shields,
            radar,
            radar_setting,
            view,
            resurrected: true,
            random_number: self.random.fraction(),
            stats,
            ..Tank::default()
        };
    }

    fn recharge(&mut self) {
        for tank in &mut self.tanks {
            match self.map.at(tank.cell) {
                HEALTH_CHARGER if tank.health > 0 => tank.health = FULL.min(tank.health + CHARGE),
                ENERGY_CHARGER => tank.energy = FULL.min(tank.energy + CHARGE),
                _ => {}
            }
            if let Some(pack) = self.packs.iter().position(|&pack| pack == tank.cell) {
                self.packs.remove(pack);
                tank.missiles += MISSILES_IN_PACK;
            }
            tank.pay_upkeep();
        }
    }

    /// A missile covers four cells in three ticks, with two in the first. It cannot pass through a tank that drives at it.
    fn fly_missiles(&mut self, events: &mut Events) {
        let mut missiles = std::mem::take(&mut self.missiles);
        missiles.retain_mut(|missile| {
            let oncoming = Some(missile.direction.turned(Side::Backward));
            let met = self.tanks.iter().any(|tank| tank.cell == missile.cell && tank.moved == oncoming);
            let steps = if missile.age % 3 == 0 { 2 } else { 1 };
            missile.age += 1;
            if met && self.strike(*missile, events) {
                return false;
            }
            for _ in 0..steps {
                missile.cell = missile.cell.towards(missile.direction, 1);
                if self.strike(*missile, events) {
                    return false;
                }
            }
            true
        });
        self.missiles = missiles;
    }

    fn fire(&mut self, controls: &[TanksControls], events: &mut Events) {
        if self.tanks.len() > 1 {
            self.ticks_without_fire += 1;
        }
        for (owner, controls) in controls.iter().enumerate() {
            let tank = &mut self.tanks[owner];
            if controls.fire && tank.missiles > 0 {
                tank.missiles -= 1;
                tank.stats.shots += 1;
                self.ticks_without_fire = 0;
                let missile =
                    Missile { cell: tank.cell.towards(tank.facing, 1), direction: tank.facing, owner, age: 0 };
                if !self.strike(missile, events) {
                    self.missiles.push(missile);
                }
            }
        }
    }

    /// Has a missile hit the tank in its cell, if there is one. Returns whether it has met a tank or a wall.
    fn strike(&mut self, missile: Missile, events: &mut Events) -> bool {
        let Some(victim) = self.occupant(missile.cell) else { return self.map.is_wall(missile.cell) };
        let tank = &mut self.tanks[victim];
        let damage = if tank.shields {
            tank.energy = 0.max(tank.energy - SHIELD_HIT_COST);
            0
        } else {
            MISSILE_DAMAGE
        };
        tank.stats.score -= 1;
        self.wound(victim, damage, 1 << missile.owner);
        if victim != missile.owner {
            self.tanks[missile.owner].stats.score += 2;
            self.tanks[missile.owner].stats.hits += 1;
            events.tell_of(missile.owner, "hit", victim);
        }
        true
    }

    /// Any blow kills a tank that is on a charger. `attackers` has a bit for each tank that dealt it.
    pub(super) fn wound(&mut self, victim: usize, damage: i32, attackers: u8) {
        let tank = &mut self.tanks[victim];
        let is_charging = matches!(self.map.at(tank.cell), HEALTH_CHARGER | ENERGY_CHARGER);
        tank.health = if is_charging { 0 } else { tank.health - damage };
        if tank.health <= 0 {
            tank.killers |= attackers & !(1 << victim);
        }
    }

    fn respawn_dead(&mut self, events: &mut Events) {
        let is_stalemate = self.ticks_without_fire >= STALEMATE && self.tanks.iter().all(|tank| tank.health > 0);
        for player in 0..self.tanks.len() {
            let Tank { health, killers, .. } = self.tanks[player];
            if health <= 0 {
                self.tanks[player].stats.score -= 2;
                self.tanks[player].stats.deaths += 1;
                for killer in (0..self.tanks.len()).filter(|killer| killers & (1 << killer) != 0) {
                    self.tanks[killer].stats.score += 3;
                    self.tanks[killer].stats.kills += 1;
                    events.tell_of(killer, "killed", player);
                    events.judge(killer, Feedback::Victory);
                }
                if killers == 0 {
                    events.tell(player, "wrecked itself");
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
    fn apply_switches(&mut self, controls: &TanksControls) {
        self.resurrected = false;
        self.turned = false;
        self.radar = controls.radar.unwrap_or(self.radar);
        self.radar_setting = controls.radar_setting.unwrap_or(self.radar_setting);
        self.shields = controls.shields.unwrap_or(self.shields);
        if let Some(Motion::Rotate(side)) = controls.motion {
            self.facing = self.facing.turned(side);
            self.turned = true;
        }
    }

    /// Shields are paid for first, and stay up on any energy at all. The radar is turned down to what is left.
    fn pay_upkeep(&mut self) {
        self.shields &= self.energy > 0;
        if self.shields {
            self.energy = 0.max(self.energy - SHIELD_UPKEEP);
        }
        self.radar &= self.energy > 0 || self.radar_setting == 0;
        if self.radar {
            self.radar_setting = self.radar_setting.min(self.energy);
            self.energy -= self.radar_setting;
        }
    }
}
