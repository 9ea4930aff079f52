//! Blocks of the world: a [packed](super::packer) array with a frame for each tick.
//!
//! A frame has the key of its map, and then its shapes. A map is a packed array of shapes, and is sent apart, since many
//! blocks have the same one.

use std::{collections::HashMap, fmt, ops::RangeInclusive};

use tercel::{
    Scene, Shape,
    log::{Log, LogError, Section},
};
use xxhash_rust::xxh3::xxh3_64;

use super::{packer::Packer, shared_file::SharedFile};
use crate::command::helpers::logs::{has_changed, player_names};

pub(super) struct WorldBlock {
    pub(super) block: String,
    /// The maps that it names and that were not known, by key.
    pub(super) maps: HashMap<String, String>,
}

impl WorldBlock {
    /// The world that an agent is in. The log must be just before the first of the ticks.
    pub(super) fn new(
        log: &mut Log<SharedFile>,
        agent: &str,
        ticks: RangeInclusive<u64>,
        is_map_known: impl Fn(&str) -> bool,
    ) -> Result<Self, LogError> {
        let (mut packer, mut maps) = (Packer::default(), HashMap::new());
        let (mut names, mut player, mut map_key) = (Vec::new(), 0, String::new());
        for number in ticks.clone() {
            let Some(tick) = log.next_tick()? else { break };
            let is_due = |section| number == *ticks.start() || has_changed(&tick, section);
            if is_due("players") {
                names = player_names(log);
                player = names.iter().position(|name| name == agent).unwrap_or(player);
            }
            if let Some(section) = log.section("map").filter(|_| is_due("map") || is_due("players")) {
                let map: Scene = section.read().unwrap_or_default();
                map_key = format!("{:x}-{}", xxh3_64(section.bytes()), map.world_of(player));
                if !is_map_known(&map_key) && !maps.contains_key(&map_key) {
                    let mut packer = Packer::default();
                    map.shapes_around(player).iter().for_each(|shape| write_shape(&mut packer, shape, &names));
                    maps.insert(map_key.clone(), packer.finish());
                }
            }
            let scene: Scene = log.section("scene").and_then(Section::read).unwrap_or_default();
            packer.list(|packer| {
                packer.text(&map_key);
                scene.shapes_around(player).iter().for_each(|shape| write_shape(packer, shape, &names));
            });
        }
        Ok(Self { block: packer.finish(), maps })
    }
}

/// Coordinates, each after a space. They are rounded to this fraction of a unit, or finer in a world that may be small.
struct Rounded<'a>(&'a [f32], f32);

const FINE: f32 = 100.0;
/// For a field of view, which has many points and no sharp edge.
const COARSE: f32 = 10.0;

impl fmt::Display for Rounded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|&number| {
            let scale = if number.abs() < 2.0 { 10.0 * self.1 } else { self.1 };
            write!(f, " {}", (number * scale).round() / scale)
        })
    }
}

/// An array of a shape's kind with its numbers, and then any name or label that it has. A colour comes first.
fn write_shape(packer: &mut Packer, shape: &Shape, names: &[String]) {
    let name = |player: u32| names.get(player as usize).map_or("", String::as_str);
    let mut write = |numbers: fmt::Arguments<'_>, words: Option<&str>| {
        packer.list(|packer| {
            packer.display(numbers);
            words.into_iter().for_each(|words| packer.text(words));
        });
    };
    match *shape {
        Shape::Box([x, y], [width, height], colour) => {
            write(format_args!("box {colour}{}", Rounded(&[x, y, width, height], FINE)), None);
        }
        Shape::Disc([x, y], radius, colour) => {
            write(format_args!("disc {colour}{}", Rounded(&[x, y, radius], FINE)), None)
        }
        Shape::Line(from, to, colour) => {
            write(format_args!("line {colour}{}", Rounded([from, to].as_flattened(), FINE)), None)
        }
        Shape::Dots([x, y], columns, ref bits, radius, colour) => {
            let bits: String = bits.iter().map(|word| format!(" {word}")).collect();
            write(format_args!("dots {colour}{} {columns}{bits}", Rounded(&[x, y, radius], FINE)), None);
        }
        Shape::Body(player, [x, y], [ahead_x, ahead_y], radius, colour) => {
            write(
                format_args!("body {colour}{}", Rounded(&[x, y, radius, libm::atan2f(ahead_y, ahead_x)], FINE)),
                Some(name(player)),
            );
        }
        Shape::Sight(player, ref outline) => {
            write(format_args!("sight 0{}", Rounded(outline.as_flattened(), COARSE)), Some(name(player)));
        }
        Shape::Legend(colour, ref label) => write(format_args!("legend {colour}"), Some(label)),
        _ => {}
    }
}
