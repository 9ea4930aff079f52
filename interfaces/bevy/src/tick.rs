//! The systems of a tick, which keep the roster in step with the world.

use std::{
    any::type_name,
    fmt,
    mem::{swap, take},
    sync::Arc,
};

use bevy_asset::Assets;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use tercel::{Agent, Command, Events, Loaded, RestoreError, Sensed, Status, Symbol, Turn, TypeError};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    asset::Knowledge,
    mind::{Mind, Order, Origin, Sensors},
    minds::{Minds, Seat},
};

/// A mind's trouble, such as a spent budget, a bad command or a snapshot that does not fit. It is also logged as a warning.
#[derive(Clone, Debug, PartialEq, Eq, Message)]
#[non_exhaustive]
pub struct Notice {
    /// Whose.
    pub entity: Entity,
    /// The mind's [name](Minds::name).
    pub name: String,
    /// Words that follow the name.
    pub text: String,
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.text)
    }
}

fn report(notices: &mut MessageWriter<Notice>, entity: Entity, name: &str, text: String) {
    let notice = Notice { entity, name: name.into(), text };
    tracing::warn!("{notice}");
    notices.write(notice);
}

/// Every mind is looked up, since Bevy's list of removals can be cleared between two runs of a fixed schedule.
pub(crate) fn dismiss<S: Sensors>(mut minds: ResMut<Minds<S>>, living: Query<&Mind<S>, Allow<Disabled>>) {
    let has_gone = |seat: &Seat<S>| !living.get(seat.entity).is_ok_and(|mind| mind.serial == Some(seat.serial));
    let gone = minds.roster.iter().filter(|(.., seat)| has_gone(seat)).map(|(player, .., seat)| (player, seat.entity));
    for (player, entity) in gone.collect::<Vec<_>>() {
        minds.roster.leave(player);
        minds.players.remove(&entity);
    }
}

/// Gives an agent to each mind whose knowledge is there, and new knowledge and rates to those who have one.
pub(crate) fn wake<S: Sensors>(
    mut minds: ResMut<Minds<S>>,
    mut living: Query<(Entity, &mut Mind<S>, Option<&Name>)>,
    assets: Res<Assets<Knowledge<S>>>,
    mut notices: MessageWriter<Notice>,
) {
    for (entity, mut mind, name) in &mut living {
        let serial = mind.serial.unwrap_or_else(|| {
            minds.spawned = minds.spawned.wrapping_add(1);
            *mind.serial.insert(minds.spawned)
        });
        let Some(Knowledge { loaded, .. }) = assets.get(&mind.knowledge) else { continue };
        if minds.player(entity).is_none() && !mind.refused.as_ref().is_some_and(|old| Arc::ptr_eq(old, loaded)) {
            let name = name.map(Name::as_str).filter(|name| !name.is_empty()).unwrap_or("mind");
            let outcome = join(&mut minds, (entity, name, serial), &mind, loaded);
            (mind.is_awake, mind.refused) = (outcome.is_ok(), outcome.is_err().then(|| loaded.clone()));
            match outcome {
                Ok(held) => mind.orders = held,
                Err(error) => report(&mut notices, entity, name, format!("cannot be restored: {error}")),
            }
        }
        let Some(player) = minds.player(entity) else { continue };
        let Some((agent, seat)) = minds.roster.get_mut(player) else { continue };
        let new_rate = mind.rate.filter(|&rate| rate != agent.pace().rate());
        if !Arc::ptr_eq(&seat.offered, loaded) {
            seat.offered = loaded.clone();
            if let Err(error) = minds.roster.reload(player, &loaded.knowledge) {
                let name = minds.roster.name(player).unwrap_or_default();
                report(&mut notices, entity, name, format!("keeps its old knowledge: {error}"));
            }
        }
        if let Some(rate) = new_rate {
            minds.roster.set_rate(player, rate).expect("a mind checks its rate");
        }
    }
}

/// Returns the commands that a restored agent holds, which go on until its first turn.
fn join<S: Sensors>(
    minds: &mut Minds<S>,
    (entity, name, serial): (Entity, &str, u64),
    mind: &Mind<S>,
    loaded: &Arc<Loaded>,
) -> Result<Vec<Order<S::Command>>, RestoreError> {
    let agent = match &mind.origin {
        Origin::New(seed) => {
            let seed = seed.unwrap_or_else(|| xxh3_64_with_seed(&serial.to_le_bytes(), minds.seed));
            minds.roster.recruit(&loaded.knowledge, seed)
        }
        Origin::Saved(snapshot) => Agent::restore(&loaded.knowledge, snapshot)?,
        Origin::Adapted(snapshot) => Agent::restore_under(&loaded.knowledge, snapshot)?,
    };
    let mut name = name.to_owned();
    while minds.roster.find(&name).is_some() {
        name = format!("{name}-{serial}");
    }
    let knowledge_name = mind.knowledge.path().map_or_else(|| "knowledge".into(), ToString::to_string);
    let seat = Seat { entity, serial, offered: loaded.clone(), has_acted: false, orders: Vec::new() };
    let held = agent.held_commands().filter(|_| agent.end().is_none());
    let held = held.filter_map(|given| order::<S>(given).ok()).collect();
    let player = minds.roster.join_as(&name, agent, &knowledge_name, seat).expect("the name is free and not empty");
    minds.players.insert(entity, player);
    Ok(held)
}

fn order<S: Sensors>(given: Command<'_>) -> Result<Order<S::Command>, TypeError> {
    let command = given.parse()?;
    let pending = match (S::status(&command), given.value()) {
        (Status::Pending, Symbol::Identifier(identifier)) => Some(identifier),
        _ => None,
    };
    Ok(Order { command, is_held: given.is_held(), pending })
}

pub(crate) fn think<S: Sensors>(
    mut minds: ResMut<Minds<S>>,
    sensors: Query<Option<&S>>,
    mut living: Query<&mut Mind<S>, Allow<Disabled>>,
    mut notices: MessageWriter<Notice>,
) {
    minds.roster.think(|seat, turn| match sensors.get(seat.entity) {
        Ok(Some(sensors)) => take_turn(sensors, seat, turn),
        Ok(None) => turn.notice(format!("cannot think without the component `{}`", type_name::<S>())),
        // The query leaves out an entity that is disabled.
        Err(_) => {}
    });
    for (_, seat) in minds.roster.states_mut() {
        let Ok(mut mind) = living.get_mut(seat.entity) else { continue };
        if take(&mut seat.has_acted) {
            swap(&mut mind.orders, &mut seat.orders);
        } else if mind.orders.iter().any(|order| !order.is_held) {
            mind.orders.retain(|order| order.is_held);
        }
    }
    for (.., agent, seat) in minds.roster.iter() {
        if let Ok(mut mind) = living.get_mut(seat.entity)
            && mind.stopped() != agent.end()
        {
            mind.stopped = agent.end().cloned();
        }
    }
    for notice in minds.roster.notices() {
        if let Some(((_, seat), name)) = minds.roster.get(notice.player).zip(minds.roster.name(notice.player)) {
            report(&mut notices, seat.entity, name, notice.text.clone());
        }
    }
}

fn take_turn<S: Sensors>(sensors: &S, seat: &mut Seat<S>, turn: &mut Turn<'_>) {
    match Sensed::of(sensors) {
        Ok(sensed) => turn.sense(|senses| sensed.write(senses)),
        Err(error) => return turn.notice(format!("cannot sense: {error}")),
    }
    let mut faults = Vec::new();
    seat.has_acted = true;
    seat.orders.clear();
    turn.act(|given| match order::<S>(given) {
        Ok(order) => S::status(&seat.orders.push_mut(order).command),
        Err(error) => {
            faults.push(format!("gave a bad command: {error}"));
            Status::Error
        }
    });
    faults.into_iter().for_each(|fault| turn.notice(fault));
}

pub(crate) fn end<S: Sensors>(mut minds: ResMut<Minds<S>>) {
    let mut events = Events::default();
    for (entity, text) in take(&mut minds.events) {
        if let Some(player) = minds.player(entity) {
            events.tell(player, text);
        }
    }
    minds.roster.end_tick(&events);
}
