//! Where players start a match, and where they come back after a death.

use glam::Vec3;
use tercel_api::PLAYER_COLOURS;
use tercel_body::{Rotation, Terrain, orientation};

use crate::{
    fighter::Fighter,
    motion::Motion,
    stage::Stage,
    state::{EARSHOT, MatchState},
};

/// How many starts are drawn for a player that comes back. It gets the one farthest from an enemy.
const DRAWS: usize = 3;

/// Adds the players, dealing them into teams and onto the starts, which are shuffled first.
pub(crate) fn add_players(state: &mut MatchState, players: usize) {
    let teams = usize::from(state.rules.teams);
    let mut order = Vec::from_iter(0..state.stage.spawns.len());
    for last in 1..order.len() {
        order.swap(last, state.random.below(last as u64 + 1) as usize);
    }
    let colours = if teams > 1 { teams } else { PLAYER_COLOURS.len() };
    let is_numbered = teams > 1 || players > colours;
    let mut next = 0;
    for player in 0..players {
        let team = (teams > 1).then(|| (player % teams) as u32);
        let mut starts = (next..next + order.len()).map(|turn| (turn, order[turn % order.len()]));
        let (turn, start) = starts.find(|&(_, start)| admits(&state.stage, start, team)).unwrap_or((next, order[0]));
        next = turn + 1;
        let colour = PLAYER_COLOURS[player % colours].0;
        let name = if is_numbered { format!("{colour}{}", player / colours + 1) } else { colour.to_owned() };
        let motion = body_at(state, start);
        state.fighters.push(Fighter::new(name, team, motion));
    }
    state.index_fighters();
}

pub(crate) fn respawn(state: &mut MatchState, player: usize) {
    let team = state.fighters[player].team;
    let starts = state.stage.spawns.len();
    let mut best_start = 0;
    let mut best_room = -1.0;
    for _ in 0..DRAWS {
        let drawn = state.random.below(starts as u64) as usize;
        let start = (drawn..starts).chain(0..drawn).find(|&start| admits(&state.stage, start, team)).unwrap_or(drawn);
        let place = state.stage.spawns[start].0;
        let near = state.fighter_grid.near(place, EARSHOT).map(|other| &state.fighters[other]);
        let enemies = near.filter(|other| other.is_alive() && !other.is_teammate_of(&state.fighters[player]));
        let room = enemies.map(|enemy| enemy.motion.position.distance(place)).fold(EARSHOT, f32::min);
        if room > best_room {
            best_start = start;
            best_room = room;
        }
    }
    let motion = body_at(state, best_start);
    state.fighters[player].revive(motion, state.stage.movement);
}

/// Whether a player may use a start. A team keeps to its own starts and the common ones. Without teams, all are common.
fn admits(stage: &Stage, start: usize, team: Option<u32>) -> bool {
    stage.spawns[start].1.zip(team).is_none_or(|(owner, team)| owner == team)
}

/// A body at a start, facing the longest open way.
fn body_at(state: &mut MatchState, start: usize) -> Motion {
    let place = state.stage.spawns[start].0;
    // Two that start together are set a little apart, so that each has a direction to leave the other in.
    let place = place + orientation(360.0 * state.random.fraction() as f32, 0.0).ahead() * 0.2;
    let ways = (0..8_u8).map(|eighth| orientation(45.0 * f32::from(eighth), 0.0));
    let room = |way| state.stage.ray(place + Vec3::Z, place + Vec3::Z + way * Vec3::X * 40.0).unwrap_or(1.0);
    let way = ways.max_by(|&one, &other| room(one).total_cmp(&room(other))).unwrap_or_default();
    Motion::new(state.stage.movement, place, way)
}
