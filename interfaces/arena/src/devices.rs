//! A level's lifts, ladders, jump pads, teleporters, doors and water: where they are, and the links that they make.

use glam::Vec3;
use parry3d::bounding_volume::Aabb;
use tercel_body::{Link, LinkKind, Press};

use crate::{
    level::{
        CellAt, Device, Level, LevelError,
        layout::{CELL, Layout, centre},
    },
    solids::bounds,
};

const MAX_DEVICES: usize = 64;
/// A pad or a teleporter takes a player whose middle is this near to its own, along both axes.
pub(crate) const TRIGGER: f32 = 0.8;
pub(crate) const LIFT_SPEED: f32 = 4.0;
/// A pad throws a player this far above the higher end of its flight.
pub(crate) const PAD_CLEARANCE: f32 = 2.0;
/// The room that a player needs above a lift or a ladder.
const HEADROOM: f32 = 2.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lift {
    /// The middle of its platform, when that is down.
    pub(crate) foot: Vec3,
    pub(crate) top: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Door {
    pub(crate) bounds: Aabb,
    pub(crate) foot: Vec3,
    pub(crate) button: Vec3,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Devices {
    pub(crate) lifts: Vec<Lift>,
    pub(crate) ladders: Vec<Aabb>,
    /// Each with where it is, and where it takes a player.
    pub(crate) pads: Vec<[Vec3; 2]>,
    pub(crate) teleporters: Vec<[Vec3; 2]>,
    pub(crate) doors: Vec<Door>,
    pub(crate) pools: Vec<Aabb>,
}

/// The ground of a cell, on the lowest floor or the highest that has any.
fn ground(layout: &Layout, (column, row): CellAt, is_highest: bool) -> Result<Vec3, String> {
    if !(1..=layout.columns).contains(&column) || !(1..=layout.rows).contains(&row) {
        return Err(format!("there is no cell ({column}, {row}) in a level of {} by {}", layout.columns, layout.rows));
    }
    let floors = if is_highest { layout.floors.len() } else { 1 };
    let cells = (0..floors).map(|floor| layout.cell([floor, row - 1, column - 1]));
    let height = cells.take_while(|cell| !cell.is_wall).filter_map(|cell| cell.ground).last();
    height.map(|height| centre(row - 1, column - 1).extend(height)).ok_or(format!("cell ({column}, {row}) is a wall"))
}

fn is_within(point: Vec3, region: &Aabb) -> bool {
    point.cmpge(region.mins).all() && point.cmple(region.maxs).all()
}

impl Devices {
    pub(crate) fn new(level: &Level, layout: &Layout) -> Result<Self, LevelError> {
        if level.devices.len() > MAX_DEVICES {
            return Err(LevelError::in_field("devices", format!("a level has at most {MAX_DEVICES} devices")));
        }
        let mut devices = Self::default();
        for (number, &device) in level.devices.iter().enumerate() {
            devices.add(device, layout).map_err(|what| LevelError::in_device(number, what))?;
        }
        let is_teleporter = |place: Vec3| devices.teleporters.iter().any(|&[foot, _]| foot == place);
        let leads_to_one = |device: &Device| match *device {
            Device::Teleporter { to, .. } => ground(layout, to, true).is_ok_and(is_teleporter),
            _ => false,
        };
        match level.devices.iter().position(leads_to_one) {
            Some(number) => Err(LevelError::in_device(number, "`to` is a teleporter; choose a cell beside it")),
            None => Ok(devices),
        }
    }

    fn add(&mut self, device: Device, layout: &Layout) -> Result<(), String> {
        let (lowest, highest) = (|cell| ground(layout, cell, false), |cell| ground(layout, cell, true));
        let between = |name: &str, height: f32, [least, most]: [f32; 2]| match (least..=most).contains(&height) {
            true => Ok(height),
            false => Err(format!("`{name}` is {height}, but should be from {least} to {most}")),
        };
        let top_above = |foot: Vec3, top: f32| match foot.z > 0.0 && top == foot.z {
            true => Err(format!("its cell is already {top} m high; put it in the low cell beside that")),
            false => between("top", top, [foot.z + 1.0, layout.ceiling - HEADROOM]),
        };
        match device {
            Device::Lift { at, top } => self.lifts.push(Lift { foot: lowest(at)?, top: top_above(lowest(at)?, top)? }),
            Device::Ladder { at, top } => {
                let foot = lowest(at)?;
                self.ladders.push(bounds(foot, CELL / 2.0, top_above(foot, top)? - foot.z));
            }
            Device::Pad { at, to } => {
                let flight = [lowest(at)?, highest(to)?];
                if flight[0].z.max(flight[1].z) + PAD_CLEARANCE + HEADROOM > layout.ceiling {
                    return Err(format!("a pad needs {} m between its ends and the ceiling", PAD_CLEARANCE + HEADROOM));
                }
                self.pads.push(flight);
            }
            Device::Teleporter { at, to } => self.teleporters.push([lowest(at)?, highest(to)?]),
            Device::Door { at, button } => {
                let foot = lowest(at)?;
                let bounds = bounds(foot, CELL / 2.0, layout.ceiling - foot.z);
                self.doors.push(Door { bounds, foot, button: lowest(button)? });
            }
            Device::Water { from, to, depth } => {
                let [one, other] = [lowest(from)?, lowest(to)?];
                let [low, high] = [one.min(other) - CELL / 2.0, one.max(other) + CELL / 2.0];
                let floor = one.z.min(other.z);
                self.pools
                    .push(Aabb::new(low, high.with_z(floor + between("depth", depth, [0.0, layout.ceiling - floor])?)));
            }
        }
        Ok(())
    }

    /// Whether it has any but water.
    pub(crate) fn has_links(&self) -> bool {
        self.lifts.len() + self.ladders.len() + self.pads.len() + self.teleporters.len() + self.doors.len() > 0
    }

    pub(crate) fn is_water(&self, at: Vec3) -> bool {
        self.pools.iter().any(|pool| is_within(at, pool))
    }

    pub(crate) fn is_on_ladder(&self, feet: Vec3) -> bool {
        self.ladders.iter().any(|ladder| is_within(feet, ladder))
    }

    /// Whether a player whose feet are at a place is on a pad or a teleporter that is at `foot`, or within a margin of that.
    pub(crate) fn is_on(foot: Vec3, feet: Vec3, margin: f32) -> bool {
        (feet - foot).truncate().abs().max_element() < TRIGGER + margin && (feet.z - foot.z).abs() < 0.3
    }

    /// The links for the navigator. `has_floor` tells whether a player could stand at a place.
    pub(crate) fn links(&self, has_floor: impl Fn(Vec3) -> bool) -> Vec<Link> {
        let link = |kind, [from, to]: [Vec3; 2], radius, seconds| {
            let mut link = Link::new(kind, from, to);
            link.radius = radius;
            link.seconds = seconds;
            link
        };
        let ride = |&Lift { foot, top }: &Lift| {
            link(LinkKind::Lift, [foot, foot.with_z(top)], CELL / 2.0, 2.0 + 2.0 * (top - foot.z) / LIFT_SPEED)
        };
        let mut links: Vec<_> = self.lifts.iter().map(ride).collect();
        links.extend(self.pads.iter().map(|&flight| link(LinkKind::Launch { push: Vec3::ZERO }, flight, TRIGGER, 1.5)));
        links.extend(self.teleporters.iter().map(|&way| link(LinkKind::Teleport, way, TRIGGER, 0.2)));
        for door in &self.doors {
            for side in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y].map(|side| side * CELL) {
                let [threshold, beyond] = [door.foot + side, door.foot - side];
                if has_floor(threshold)
                    && has_floor(beyond)
                    && door.button.distance(threshold) <= door.button.distance(beyond)
                {
                    let kind = LinkKind::Door {
                        button: door.button + Vec3::Z * 1.2 + side / 4.0,
                        press: Press::Use,
                        threshold,
                    };
                    links.push(link(kind, [door.button, beyond], 0.0, 1.5 + door.button.distance(threshold) / 6.0));
                }
            }
        }
        links
    }
}
