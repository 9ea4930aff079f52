//! Who is in a staged match, where, and with what; and the orders that the host gives them.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::Deserialize;
use tercel_api::{Events, Feedback};
use tercel_body::{Order, orientation};

use crate::{everyday::Everyday, items::Pickup, motion::Motion, rules::Rules, stage::Stage, state::MatchState};

/// A cell's column and row, counted from 1 at the north-western corner.
type Cell = (usize, usize);

const MAX_MEMBERS: usize = 256;
const MAX_PLACES: usize = 64;
const MAX_CUES: usize = 10_000;
const MAX_HEALTH: i32 = 10_000;
const MAX_GEAR: usize = 256;
/// The most charges, the most grenades and the most money that a member starts with.
const MAX_CARRIED: u32 = 1_000_000;
const LARGEST_REWARD: f64 = 1e6;

/// The people of a staged match, in the order of its players.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cast {
    members: Vec<Member>,
    /// What everyone knows the way to.
    places: BTreeMap<String, Cell>,
    cues: Vec<Cue>,
    instructor: Vec<Judgement>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Member {
    name: String,
    team: Option<String>,
    skin: Option<String>,
    leader: Option<String>,
    at: Cell,
    facing: f32,
    health: Option<i32>,
    /// The markers of the items that it starts each life with.
    gear: String,
    charges: u32,
    grenades: u32,
    money: u32,
    holstered: bool,
    places: BTreeMap<String, Cell>,
}

/// An order from the host.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Cue {
    tick: u64,
    order: String,
    /// A member, or a whole team.
    to: String,
    #[serde(default)]
    at: Option<Cell>,
    #[serde(default)]
    target: Option<String>,
}

/// An instructor's reward or, below 0, punishment.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Judgement {
    tick: u64,
    to: String,
    reward: f64,
}

/// What is wrong with a cast.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct CastError {
    message: String,
    /// The name of the member, the place or the order that is at fault, or else `cast`.
    pub near: String,
}

fn fault<T>(near: &str, message: String) -> Result<T, CastError> {
    Err(CastError { message, near: near.into() })
}

/// A cue or a reward whose names and cells have been looked up.
#[derive(Clone, Debug)]
struct Scheduled {
    tick: u64,
    players: Vec<usize>,
    action: Action,
}

#[derive(Clone, Debug)]
enum Action {
    Order(Order),
    Reward(f64),
}

/// The host's orders and rewards that are still to come. The next one is last.
#[derive(Clone, Debug, Default)]
pub(crate) struct Schedule(Vec<Scheduled>);

impl Schedule {
    /// Gives the orders and rewards of this tick. An order replaces any that a commander has given in the same tick.
    pub(crate) fn give_due(&mut self, state: &mut MatchState, events: &mut Events) {
        while let Some(Scheduled { players, action, .. }) = self.0.pop_if(|next| next.tick <= state.tick) {
            match action {
                Action::Order(mut order) => {
                    let target = order.target.and_then(|target| state.fighters.get(target as usize));
                    order.position = order.position.or(target.map(|target| target.motion.position));
                    for player in players {
                        state.fighters[player].person.order = Some(order.clone());
                    }
                }
                Action::Reward(reward) => {
                    for player in players {
                        events.judge(player, Feedback::Reward(reward));
                    }
                }
            }
        }
    }
}

impl Cast {
    /// Whether nobody is in it.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// How many are in it.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// The players whom `to` names, as a member or as a team, in a match of this many players.
    fn addressed(&self, to: &str, players: usize) -> Result<Vec<usize>, CastError> {
        let is_meant = |&player: &usize| {
            let member = &self.members[player];
            member.name == to || member.team.as_deref() == Some(to)
        };
        let mut meant = (0..self.members.len()).filter(is_meant).peekable();
        if meant.peek().is_none() {
            return fault(to, format!("no member or team of the cast is called `{to}`"));
        }
        Ok(meant.filter(|&player| player < players).collect())
    }

    fn find(&self, name: &str) -> Result<usize, CastError> {
        let found = self.members.iter().position(|member| member.name == name);
        found.map_or_else(|| fault(name, format!("nobody in the cast is called `{name}`")), Ok)
    }
}

fn locate(stage: &Stage, name: &str, (column, row): Cell) -> Result<Vec3, CastError> {
    let found =
        column.checked_sub(1).zip(row.checked_sub(1)).and_then(|(column, row)| stage.standing_room(row, column));
    found.map_or_else(
        || fault(name, format!("`{name}` is at ({column}, {row}), where nobody can stand; cells count from (1, 1)")),
        Ok,
    )
}

fn places(stage: &Stage, places: &BTreeMap<String, Cell>) -> Result<Vec<(String, Vec3)>, CastError> {
    if places.len() > MAX_PLACES {
        return fault("cast", format!("there are at most {MAX_PLACES} `places` in one list"));
    }
    places.iter().map(|(name, &cell)| Ok((name.clone(), locate(stage, name, cell)?))).collect()
}

/// Makes a match's first players the members of a cast, and schedules its cues and rewards.
pub(crate) fn apply(
    cast: &Cast,
    state: &mut MatchState,
    everyday: &mut Everyday,
    schedule: &mut Schedule,
) -> Result<(), CastError> {
    if cast.members.len() > MAX_MEMBERS || cast.cues.len() + cast.instructor.len() > MAX_CUES {
        return fault("cast", format!("a cast has at most {MAX_MEMBERS} members and {MAX_CUES} cues and rewards"));
    }
    state.cast_size = cast.len();
    everyday.places = places(&state.stage, &cast.places)?;
    for player in 0..cast.members.len().min(state.fighters.len()) {
        apply_member(cast, state, player)?;
    }
    for cue in &cast.cues {
        let to = cast.addressed(&cue.to, state.fighters.len())?;
        let mut order = Order::new(&cue.order);
        order.position = cue.at.map(|cell| locate(&state.stage, &cue.order, cell)).transpose()?;
        order.target = cue.target.as_deref().map(|name| cast.find(name)).transpose()?.map(|player| player as u32);
        schedule.0.push(Scheduled { tick: cue.tick.max(1), players: to, action: Action::Order(order) });
    }
    for Judgement { tick, to, reward } in &cast.instructor {
        if !(-LARGEST_REWARD..=LARGEST_REWARD).contains(reward) {
            return fault(
                to,
                format!("the instructor's `reward` for `{to}` is not a finite number within ±{LARGEST_REWARD}"),
            );
        }
        let to = cast.addressed(to, state.fighters.len())?;
        schedule.0.push(Scheduled { tick: (*tick).max(1), players: to, action: Action::Reward(*reward) });
    }
    schedule.0.sort_by_key(|scheduled| scheduled.tick);
    schedule.0.reverse();
    state.index_fighters();
    Ok(())
}

/// Makes a player the member of the same number.
fn apply_member(cast: &Cast, state: &mut MatchState, player: usize) -> Result<(), CastError> {
    let member @ Member { name, .. } = &cast.members[player];
    let stage = state.stage.clone();
    if name.is_empty() || cast.find(name)? != player {
        return fault(
            if name.is_empty() { "cast" } else { name },
            "each member of a cast needs a `name` of its own".into(),
        );
    } else if !(-360.0..=360.0).contains(&member.facing)
        || member.health.is_some_and(|health| !(1..=MAX_HEALTH).contains(&health))
    {
        return fault(
            name,
            format!("`{name}` needs a `facing` from -360 to 360, and a `health` from 1 to {MAX_HEALTH}"),
        );
    } else if member.gear.len() > MAX_GEAR || member.charges.max(member.grenades).max(member.money) > MAX_CARRIED {
        let most = format!("{MAX_GEAR} items of `gear`, and {MAX_CARRIED} each of `charges`, `grenades` and `money`");
        return fault(name, format!("`{name}` carries at most {most}"));
    }
    let team = member.team.as_ref().map(|team| {
        state.teams.iter().position(|known| known == team).unwrap_or_else(|| {
            state.teams.push(team.clone());
            state.teams.len() - 1
        })
    });
    if state.teams.len() > Rules::MAX_TEAMS.into() {
        return fault(name, format!("there are at most {} teams", Rules::MAX_TEAMS));
    }
    let leader = member.leader.as_deref().map(|leader| cast.find(leader)).transpose()?;
    let leader = leader.filter(|&leader| leader < state.fighters.len() && leader != player);
    let fighter = &mut state.fighters[player];
    fighter.name = name.clone();
    fighter.team = team.map(|team| team as u32);
    fighter.motion = Motion::new(stage.movement, locate(&stage, name, member.at)?, orientation(member.facing, 0.0));
    fighter.health = member.health.unwrap_or(fighter.health);
    for marker in member.gear.chars() {
        let Some(pickup) = Pickup::marked(marker) else {
            return fault(
                name,
                format!("{marker:?} in the `gear` of `{name}` is no item; the items are h a b s m r l g"),
            );
        };
        fighter.person.gear.push(pickup);
    }
    fighter.equip(stage.movement);
    let person = &mut fighter.person;
    person.skin = member.skin.clone();
    person.leader = leader;
    person.places = places(&stage, &member.places)?;
    person.carried = [member.charges, member.grenades];
    person.money = member.money;
    person.is_holstered = member.holstered;
    Ok(())
}
