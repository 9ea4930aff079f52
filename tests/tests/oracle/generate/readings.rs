//! Random readings, each a little different from the one before.

use super::{EVENTS, WORDS};
use crate::{
    dice::Dice,
    model::{Constant, Name},
    turn::{Object, Reading},
};

/// The declaration of all the sensors.
pub(crate) const SENSORS: &str = r#"sensors: {
    "clock": Float, "health": Integer, "range": Float, "alarm": Choice(["yes", "no"]), "side": Text,
    "goal": Object({"id": Integer, "distance": Float, "visible": Choice(["yes", "no"]), "side": Text}),
    "enemy": Set(Object({"id": Integer, "distance": Float, "visible": Choice(["yes", "no"]), "side": Text})),
    "item": Set(Object({"id": Integer, "distance": Float, "visible": Choice(["yes", "no"]), "side": Text})),
}"#;

/// Each sensor that has objects, with how many different ones it has.
const OBJECTS: [(Name, u64); 3] = [("goal", 1), ("enemy", 5), ("item", 3)];

pub(crate) fn readings(dice: &mut Dice, ticks: usize, is_elaborate: bool) -> Vec<Reading> {
    let (mut reading, mut clock) = (Reading::default(), dice.halves(0, 20));
    let restlessness = dice.pick(&[10, 25, 40]);
    let (mut readings, mut posts, mut events) = (Vec::new(), Vec::new(), 0..);
    for _ in 0..ticks {
        clock += dice.pick(&[1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.5, 0.5, 2.0, 0.0, 0.0, -3.0]);
        // In a quiet tick only time passes, which an engine that waits for changes could miss.
        if readings.is_empty() || dice.percent(85) {
            vary(&mut reading.values, &["health", "range", "alarm", "side"], restlessness, dice);
            vary_objects(&mut reading.objects, &OBJECTS, restlessness, dice);
        }
        let mut timed = reading.clone();
        timed.values.extend(dice.percent(96).then_some(("clock", Constant::Float(clock))));
        if is_elaborate {
            vary_objects(&mut posts, &[("post", 4)], restlessness, dice);
            // Of equals in the shared world, the first in the set counts. So they stand in one order.
            posts.sort_by_key(|post| post.key);
            timed.objects.extend(posts.iter().cloned());
            timed.objects.extend(events.by_ref().take(dice.pick(&[0, 0, 1, 1, 3])).map(|key| event(key, dice)));
        }
        readings.push(timed);
    }
    readings
}

/// The key is one that no other event has.
fn event(key: u64, dice: &mut Dice) -> Object {
    let mut fields = vec![("id", Constant::Integer(dice.between(0, 3)))];
    vary(&mut fields, &["distance", "visible", "side"], 0, dice);
    Object { sensor: dice.pick(&EVENTS), key: Some(key), fields }
}

/// Changes some of the values, takes a few away, and soon brings back those that are missing.
fn vary(values: &mut Vec<(Name, Constant)>, names: &[Name], restlessness: usize, dice: &mut Dice) {
    for &name in names {
        let is_there = values.iter().any(|(own, _)| *own == name);
        if dice.percent(if is_there { restlessness } else { 80 }) {
            values.retain(|(own, _)| *own != name);
            let value = match name {
                "health" => Constant::Integer(dice.between(0, 4)),
                "range" | "distance" => Constant::Float(dice.halves(0, 3)),
                "side" => Constant::Text(dice.pick(&WORDS)),
                _ => Constant::flag(dice.percent(60)),
            };
            values.extend(dice.percent(85).then_some((name, value)));
        }
    }
}

fn vary_objects(objects: &mut Vec<Object>, kinds: &[(Name, u64)], restlessness: usize, dice: &mut Dice) {
    for &(sensor, count) in kinds {
        for id in 0..count {
            let key = (sensor != "goal").then_some(id);
            match objects.iter().position(|object| object.sensor == sensor && object.key == key) {
                Some(place) if dice.percent(restlessness / 2) => _ = objects.remove(place),
                None if dice.percent(if key.is_some() { restlessness / 2 } else { 60 }) => {
                    let object = Object { sensor, key, fields: vec![("id", Constant::Integer(id as i64))] };
                    objects.insert(dice.below(objects.len() + 1), object);
                }
                _ => {}
            }
        }
    }
    for object in objects.iter_mut() {
        vary(&mut object.fields, &["distance", "visible", "side"], restlessness, dice);
    }
    if dice.percent(20) {
        *objects = dice.shuffled(std::mem::take(objects));
    }
}
