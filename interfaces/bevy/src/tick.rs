//! The systems of a tick, which keep the roster in step with the world.

use std::{
    any::type_name,
    fmt,
    mem::{swap, take},
    sync::Arc,
};

use bevy_asset::Assets;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use tercel::{Agent, Command, Events, Loaded, RestoreError, Sensed, Status, Symbol, Turn, ValueError};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    asset::Knowledge,
    mind::{Delivery, Mind, Origin, ParsedCommand},
    minds::{Member, Minds},
    sensors::Sensors,
};

/// A mind's trouble, such as a spent budget, a bad command or a snapshot that does not fit. It is also logged as a warning.
#[derive(Clone, Debug, PartialEq, Eq, Message)]
#[non_exhaustive]
pub struct Notice {
    /// The entity whose mind it is.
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

/// Takes out the agents whose minds have gone. Every mind is looked up, since Bevy's list of removals can be cleared between two runs of a fixed schedule.
pub(crate) fn dismiss<S: Sensors>(mut minds: ResMut<Minds<S>>, living: Query<&Mind<S>, Allow<Disabled>>) {
    let has_gone = |member: &Member<S>| !living.get(member.entity).is_ok_and(|mind| mind.serial == Some(member.serial));
    let gone =
        minds.roster.iter().filter(|(.., member)| has_gone(member)).map(|(player, .., member)| (player, member.entity));
    for (player, entity) in gone.collect::<Vec<_>>() {
        minds.roster.leave(player);
        minds.players.remove(&entity);
    }
}

/// Gives an agent to each mind whose knowledge is there, and new knowledge, rates and deliveries to those who have one.
pub(crate) fn wake<S: Sensors>(
    mut minds: ResMut<Minds<S>>,
    mut living: Query<(Entity, &mut Mind<S>, Option<&Name>)>,
    assets: Res<Assets<Knowledge<S>>>,
    mut notices: MessageWriter<Notice>,
) {
    for (entity, mut mind, name) in &mut living {
        let serial = match mind.serial {
            Some(serial) => serial,
            None => {
                minds.spawned = minds.spawned.wrapping_add(1);
                mind.serial = Some(minds.spawned);
                minds.spawned
            }
        };
        let Some(Knowledge { loaded, .. }) = assets.get(&mind.knowledge) else { continue };
        if minds.player(entity).is_none() && !mind.refused.as_ref().is_some_and(|old| Arc::ptr_eq(old, loaded)) {
            let name = name.map(Name::as_str).filter(|name| !name.is_empty()).unwrap_or("mind");
            match join(&mut minds, entity, name, serial, &mind, loaded) {
                Ok(held) => {
                    mind.is_awake = true;
                    mind.refused = None;
                    mind.commands = held;
                }
                Err(error) => {
                    mind.is_awake = false;
                    mind.refused = Some(loaded.clone());
                    report(&mut notices, entity, name, format!("cannot be restored: {error}"));
                }
            }
        }
        let Some(player) = minds.player(entity) else { continue };
        let Some((agent, member)) = minds.roster.get_mut(player) else { continue };
        let new_rate = mind.rate.filter(|&rate| rate != agent.pace().rate());
        if !Arc::ptr_eq(&member.offered, loaded) {
            member.offered = loaded.clone();
            if let Err(error) = minds.roster.reload(player, &loaded.knowledge) {
                let name = minds.roster.name(player).unwrap_or_default();
                report(&mut notices, entity, name, format!("keeps its old knowledge: {error}"));
            }
        }
        if let Some(rate) = new_rate {
            minds.roster.set_rate(player, rate).expect("a mind checks its rate");
        }
        if !mind.deliveries.is_empty() {
            for error in take(&mut mind.deliveries).into_iter().filter_map(|it| deliver(&mut minds, player, it).err()) {
                report(&mut notices, entity, name.map_or("mind", Name::as_str), format!("keeps its traits: {error}"));
            }
        }
    }
}

fn deliver<S: Sensors>(minds: &mut Minds<S>, player: usize, delivery: Delivery) -> Result<(), ValueError> {
    match delivery {
        Delivery::Event(event, values) => minds.roster.send(player, &event, &values),
        Delivery::Team(team) => minds.roster.set_team(player, &team),
        Delivery::Trait(name, value) => {
            return minds.roster.get_mut(player).map_or(Ok(()), |(agent, _)| agent.set_trait(&name, value));
        }
    }
    Ok(())
}

/// Returns the commands that a restored agent holds, which go on until its first turn.
fn join<S: Sensors>(
    minds: &mut Minds<S>,
    entity: Entity,
    name: &str,
    serial: u64,
    mind: &Mind<S>,
    loaded: &Arc<Loaded>,
) -> Result<Vec<ParsedCommand<S::Command>>, RestoreError> {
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
    let member = Member { entity, serial, offered: loaded.clone(), has_acted: false, commands: Vec::new() };
    let held = agent.held_commands().filter(|_| agent.end().is_none());
    let held = held.filter_map(|given| parse_command::<S>(given).ok()).collect();
    let player = minds.roster.join_as(&name, agent, &knowledge_name, member).expect("the name is free and not empty");
    minds.players.insert(entity, player);
    Ok(held)
}

fn parse_command<S: Sensors>(given: Command<'_>) -> Result<ParsedCommand<S::Command>, ValueError> {
    let command = given.parse()?;
    let pending = match (S::status(&command), given.value()) {
        (Status::Pending, Symbol::Identifier(identifier)) => Some(identifier),
        _ => None,
    };
    Ok(ParsedCommand { command, is_held: given.is_held(), pending })
}

pub(crate) fn think<S: Sensors>(
    mut minds: ResMut<Minds<S>>,
    sensors: Query<Option<&S>>,
    mut living: Query<&mut Mind<S>, Allow<Disabled>>,
    mut notices: MessageWriter<Notice>,
) {
    minds.roster.think(|member, turn| match sensors.get(member.entity) {
        Ok(Some(sensors)) => take_turn(sensors, member, turn),
        Ok(None) => turn.notice(format!("cannot think without the component `{}`", type_name::<S>())),
        // The query leaves out an entity that is disabled.
        Err(_) => {}
    });
    for (_, member) in minds.roster.states_mut() {
        let Ok(mut mind) = living.get_mut(member.entity) else { continue };
        if take(&mut member.has_acted) {
            swap(&mut mind.commands, &mut member.commands);
        } else if mind.commands.iter().any(|parsed| !parsed.is_held) {
            mind.commands.retain(|parsed| parsed.is_held);
        }
    }
    for (.., agent, member) in minds.roster.iter() {
        if let Ok(mut mind) = living.get_mut(member.entity)
            && mind.stopped() != agent.end()
        {
            mind.stopped = agent.end().cloned();
        }
    }
    for notice in minds.roster.notices() {
        if let Some(((_, member), name)) = minds.roster.get(notice.player).zip(minds.roster.name(notice.player)) {
            report(&mut notices, member.entity, name, notice.text.clone());
        }
    }
}

fn take_turn<S: Sensors>(sensors: &S, member: &mut Member<S>, turn: &mut Turn<'_>) {
    match Sensed::of(sensors) {
        Ok(sensed) => turn.sense(|senses| sensed.write(senses)),
        Err(error) => return turn.notice(format!("cannot sense: {error}")),
    }
    member.has_acted = true;
    member.commands.clear();
    turn.try_act(|given| {
        let parsed = parse_command::<S>(given)?;
        let status = S::status(&parsed.command);
        member.commands.push(parsed);
        Ok(status)
    });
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
