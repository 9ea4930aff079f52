//! Who is in a staged match, where, and with what; and the orders that the host gives them.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::Deserialize;
use tercel_body::{Order, orientation};

use crate::{
    arena::{Arena, Rules},
    items::Goods,
    movement::Motion,
    stage::Stage,
};

/// A cell's column and row, counted from 1 at the north-western corner.
type Cell = (usize, usize);

const MOST_MEMBERS: usize = 256;
const MOST_PLACES: usize = 64;
const MOST_CUES: usize = 10_000;
const MOST_HEALTH: i32 = 10_000;
const MOST_GEAR: usize = 256;
/// Of charges, of grenades and of money.
const MOST_CARRIED: u32 = 1_000_000;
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

/// A cue that is ready to be given.
#[derive(Clone, Debug)]
pub(crate) struct Due {
    pub(crate) tick: u64,
    pub(crate) to: Vec<usize>,
    pub(crate) word: Word,
}

/// What the host has to say.
#[derive(Clone, Debug)]
pub(crate) enum Word {
    Order(Order),
    Reward(f64),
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

    /// The first so many players that are this member, or of this team.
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
    if places.len() > MOST_PLACES {
        return fault("cast", format!("there are at most {MOST_PLACES} `places` in one list"));
    }
    places.iter().map(|(name, &cell)| Ok((name.clone(), locate(stage, name, cell)?))).collect()
}

impl Arena {
    /// Makes its first players the members of a cast, before the match begins. From then on it tells more of what happens.
    pub fn with_cast(mut self, cast: &Cast) -> Result<Self, CastError> {
        if cast.members.len() > MOST_MEMBERS || cast.cues.len() + cast.instructor.len() > MOST_CUES {
            return fault(
                "cast",
                format!("a cast has at most {MOST_MEMBERS} members and {MOST_CUES} cues and rewards"),
            );
        }
        (self.cast_size, self.places) = (cast.len(), places(&self.stage, &cast.places)?);
        for player in 0..cast.members.len().min(self.fighters.len()) {
            self.dress(player, cast)?;
        }
        for cue in &cast.cues {
            let to = cast.addressed(&cue.to, self.fighters.len())?;
            let mut order = Order::new(&cue.order);
            order.position = cue.at.map(|cell| locate(&self.stage, &cue.order, cell)).transpose()?;
            order.target = cue.target.as_deref().map(|name| cast.find(name)).transpose()?.map(|player| player as u32);
            self.cues.push(Due { tick: cue.tick.max(1), to, word: Word::Order(order) });
        }
        for Judgement { tick, to, reward } in &cast.instructor {
            if !(-LARGEST_REWARD..=LARGEST_REWARD).contains(reward) {
                return fault(
                    to,
                    format!("the instructor's `reward` for `{to}` is not a finite number within ±{LARGEST_REWARD}"),
                );
            }
            let to = cast.addressed(to, self.fighters.len())?;
            self.cues.push(Due { tick: (*tick).max(1), to, word: Word::Reward(*reward) });
        }
        // The next is last.
        self.cues.sort_by_key(|due| due.tick);
        self.cues.reverse();
        self.index();
        Ok(self)
    }

    fn dress(&mut self, player: usize, cast: &Cast) -> Result<(), CastError> {
        let (member @ Member { name, .. }, stage) = (&cast.members[player], self.stage.clone());
        if name.is_empty() || cast.find(name)? != player {
            return fault(
                if name.is_empty() { "cast" } else { name },
                "each member of a cast needs a `name` of its own".into(),
            );
        } else if !(-360.0..=360.0).contains(&member.facing)
            || member.health.is_some_and(|health| !(1..=MOST_HEALTH).contains(&health))
        {
            return fault(
                name,
                format!("`{name}` needs a `facing` from -360 to 360, and a `health` from 1 to {MOST_HEALTH}"),
            );
        } else if member.gear.len() > MOST_GEAR || member.charges.max(member.grenades).max(member.money) > MOST_CARRIED
        {
            let most =
                format!("{MOST_GEAR} items of `gear`, and {MOST_CARRIED} each of `charges`, `grenades` and `money`");
            return fault(name, format!("`{name}` carries at most {most}"));
        }
        let team = member.team.as_ref().map(|team| {
            self.teams.iter().position(|known| known == team).unwrap_or_else(|| {
                self.teams.push(team.clone());
                self.teams.len() - 1
            })
        });
        if self.teams.len() > Rules::MOST_TEAMS.into() {
            return fault(name, format!("there are at most {} teams", Rules::MOST_TEAMS));
        }
        let leader = member.leader.as_deref().map(|leader| cast.find(leader)).transpose()?;
        let leader = leader.filter(|&leader| leader < self.fighters.len() && leader != player);
        let fighter = &mut self.fighters[player];
        (fighter.name, fighter.team) = (name.clone(), team.map(|team| team as u32));
        fighter.motion = Motion::new(stage.movement, locate(&stage, name, member.at)?, orientation(member.facing, 0.0));
        fighter.health = member.health.unwrap_or(fighter.health);
        for marker in member.gear.chars() {
            let Some(goods) = Goods::marked(marker) else {
                return fault(
                    name,
                    format!("{marker:?} in the `gear` of `{name}` is no item; the items are h a b s m r l g"),
                );
            };
            fighter.person.gear.push(goods);
        }
        fighter.equip(stage.movement);
        let own = &mut fighter.person;
        (own.skin, own.leader, own.places) = (member.skin.clone(), leader, places(&stage, &member.places)?);
        (own.carried, own.money, own.is_holstered) =
            ([member.charges, member.grenades], member.money, member.holstered);
        Ok(())
    }
}
