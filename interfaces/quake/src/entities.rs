//! The list of entities in a map: blocks of quoted keys and values.

use tercel_body::{Rotation, Vec3, orientation};

use crate::METRE;

/// One entity, as the map's author set it.
#[derive(Clone, Debug, Default)]
pub struct MapEntity(Vec<(String, String)>);

/// Reads a map's list of entities. A brace inside quotation marks is only text.
pub fn parse_entities(text: &str) -> Vec<MapEntity> {
    let mut entities: Vec<MapEntity> = Vec::new();
    let mut key = None;
    for (place, part) in text.split('"').enumerate() {
        if place % 2 == 0 {
            entities.extend(part.matches('{').map(|_| MapEntity::default()));
        } else if let Some((key, entity)) = key.take().zip(entities.last_mut()) {
            entity.0.push((key, part.into()));
        } else {
            key = Some(part.to_ascii_lowercase());
        }
    }
    entities
}

impl MapEntity {
    /// The value of a key, which is written in lower case.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(own, value)| own == key && !value.is_empty()).map(|(_, value)| &**value)
    }

    /// What sort of thing it is.
    pub fn class(&self) -> &str {
        self.get("classname").unwrap_or_default()
    }

    /// A key's number, unless that is 0, which the games take for no value.
    pub fn number(&self, key: &str) -> Option<f32> {
        self.get(key)?.trim().parse().ok().filter(|number: &f32| number.is_normal())
    }

    fn vector(&self, key: &str) -> Option<Vec3> {
        let mut numbers = self.get(key)?.split_whitespace().map_while(|word| word.parse().ok());
        Some(Vec3::new(numbers.next()?, numbers.next()?, numbers.next()?)).filter(|vector| vector.is_finite())
    }

    /// Where it is, in metres.
    pub fn origin(&self) -> Vec3 {
        self.vector("origin").unwrap_or_default() / METRE
    }

    /// Whether a bit is set among its `spawnflags`.
    pub fn has_flag(&self, flag: u32) -> bool {
        self.number("spawnflags").is_some_and(|flags| flags as u32 & flag != 0)
    }

    /// The direction in which it moves or pushes. An angle of -1 stands for up, and -2 for down.
    pub(crate) fn direction(&self) -> Vec3 {
        let angles = self.vector("angles").unwrap_or(Vec3::Y * self.number("angle").unwrap_or(0.0));
        match angles.to_array() {
            [0.0, -1.0, 0.0] => Vec3::Z,
            [0.0, -2.0, 0.0] => -Vec3::Z,
            [pitch, yaw, _] => orientation(yaw, -pitch).ahead(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_and_case_do_not_confuse_the_list() {
        let text =
            "{\n\"message\" \"a {b}\"\n}\r\n{ \"ClassName\" \"func_door\" \"angle\" \"-1\" \"origin\" \"32 0 -64\" }";
        let [world, door] = &parse_entities(text)[..] else { panic!() };
        assert_eq!((world.get("message"), world.class()), (Some("a {b}"), ""));
        assert_eq!((door.class(), door.direction(), door.origin()), ("func_door", Vec3::Z, Vec3::new(1.0, 0.0, -2.0)));
    }
}
