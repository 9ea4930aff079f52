//! Turns commands into what a body means to do.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::{Command, Symbol};

use crate::{
    context::Context,
    controls::{AXES, Controls, Keys, Speech},
    entity::{Posture, Slot},
    geometry::STEEPEST,
    intent::{Go, Imagine, Intent, Label, Orbit, Place, Point, SPOTS, TRIGGERS, Travel, posture_key},
    order::Order,
    settings::Build,
    world::World,
};

/// The most bytes in something said.
const MAX_SPEECH_BYTES: usize = 256;
/// The most orders in one tick.
const MAX_ORDERS: usize = 16;
/// Beyond this a length is too coarse to steer by.
const MAX_MAGNITUDE: f64 = 1e6;

/// What has been commanded. A held command lasts for its tick, and any other stands until it is replaced.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Commands {
    held: Intent,
    /// Most knowledge only holds commands, so this takes no room until it is used.
    pub(crate) standing: Option<Box<Intent>>,
    /// What is done once, in this tick.
    #[serde(rename = "deeds")]
    one_shot: Controls,
    /// Whether `dropnode` and `dismiss` were commanded in this tick.
    pub(crate) drops_node: bool,
    pub(crate) dismisses: bool,
}

/// A command lacks something that it needs, or asks for what the game or the player lacks.
pub(crate) struct Refused;

fn require(is_met: bool) -> Result<(), Refused> {
    if is_met { Ok(()) } else { Err(Refused) }
}

#[derive(Clone, Copy)]
struct Parameters<'a>(Command<'a>);

impl<'a> Parameters<'a> {
    /// The parameter that a plain command has for its value.
    fn main(self, name: &str) -> Option<Symbol<'a>> {
        if self.0.parameters().is_some() { self.0.get(name) } else { Some(self.0.value()) }
    }

    fn main_text(self, name: &str) -> Result<&'a str, Refused> {
        self.main(name).and_then(Symbol::as_text).ok_or(Refused)
    }

    fn text(self, name: &str) -> Option<&'a str> {
        self.0.get(name).and_then(Symbol::as_text)
    }

    fn is_on(self) -> bool {
        !matches!(self.main("switch").and_then(Symbol::as_text), Some("off" | "no"))
    }

    fn bounded(symbol: Symbol<'_>) -> Result<f32, Refused> {
        symbol.as_number().filter(|number| number.abs() <= MAX_MAGNITUDE).map(|number| number as f32).ok_or(Refused)
    }

    fn number(self, name: &str) -> Result<Option<f32>, Refused> {
        self.0.get(name).map(Self::bounded).transpose()
    }

    fn length(self, name: &str) -> Result<Option<f32>, Refused> {
        let length = self.number(name)?;
        require(length.is_none_or(|length| length >= 0.0))?;
        Ok(length)
    }

    fn id(symbol: Option<Symbol<'_>>) -> Option<u32> {
        u32::try_from(symbol?.as_integer()?).ok()
    }

    /// A point with no `z` is level with the feet.
    fn place(self, feet: f32) -> Result<Place, Refused> {
        if let Some(target) = self.0.get("target") {
            return Self::id(Some(target)).map(Place::Target).ok_or(Refused);
        }
        let (x, y) = self.number("x")?.zip(self.number("y")?).ok_or(Refused)?;
        Ok(Place::Point(Vec3::new(x, y, self.number("z")?.unwrap_or(feet))))
    }

    fn key(self, name: &str, build: &Build) -> Result<Keys, Refused> {
        let Some(wanted) = self.text(name) else { return Ok(Keys::empty()) };
        let (_, key) = build.named_keys().find(|&(name, _)| name == wanted).ok_or(Refused)?;
        require(build.has(key & Keys::all()))?;
        Ok(key)
    }

    fn label(self, default: &str) -> Result<Label, Refused> {
        Label::from(self.text("label").unwrap_or(default)).map_err(|_| Refused)
    }

    fn go(self, build: &Build, feet: f32) -> Result<Go, Refused> {
        let go = match self.text("to") {
            Some(to) => {
                let (_, spot) = SPOTS.into_iter().find(|&(name, _)| name == to).ok_or(Refused)?;
                Go::to(Place::Spot(spot), self.label(to)?)
            }
            None => Go::to(self.place(feet)?, self.label("goal")?),
        };
        let inner = self.length("inner")?.unwrap_or(go.inner);
        let outer = self.length("outer")?.unwrap_or(inner + go.outer - go.inner).max(inner);
        Ok(Go { inner, outer, action: self.key("action", build)?, ..go })
    }

    fn point(self, build: &Build, feet: f32) -> Result<Point, Refused> {
        let point = Point::at(self.place(feet)?, self.label("goal")?);
        Ok(Point {
            height: self.number("height")?,
            tolerance: self.length("tolerance")?.unwrap_or(point.tolerance),
            leads: self.text("lead") == Some("yes"),
            action: self.key("action", build)?,
            ..point
        })
    }

    fn orbit(self, feet: f32) -> Result<Orbit, Refused> {
        Ok(Orbit {
            place: self.place(feet)?,
            radius: self.length("radius")?.ok_or(Refused)?,
            way: if self.text("direction") == Some("right") { -1.0 } else { 1.0 },
            tilt: self.number("tilt")?.unwrap_or(0.0),
        })
    }

    fn trigger(self, build: &Build) -> Result<(usize, Keys), Refused> {
        let slot = usize::from(self.text("slot") == Some("secondary"));
        require(build.has(TRIGGERS[slot]))?;
        Ok((slot, TRIGGERS[slot]))
    }
}

impl Commands {
    /// What the body is to do in this tick. The next starts afresh but for the standing commands.
    pub(crate) fn take(&mut self) -> (Intent, Controls) {
        let held = std::mem::take(&mut self.held);
        let intent = self.standing.as_ref().map_or(held, |standing| held.or(standing));
        (intent.with_target(), std::mem::take(&mut self.one_shot))
    }

    /// Reads a word of most of the lines of the processor's cache that it lies in. The result means nothing.
    pub(crate) fn warm(&self) -> bool {
        let warm = |it: &Intent| it.travel.is_some() ^ it.point.is_some() ^ it.glance.is_some() ^ it.target.is_some();
        warm(&self.held) ^ self.standing.as_deref().is_some_and(warm) ^ self.one_shot.wave.is_some()
    }

    /// Takes one command. `locate` finds an entity, if it is sensed.
    pub(crate) fn accept(
        &mut self,
        cx: &Context<'_, impl World>,
        command: Command<'_>,
        locate: impl Fn(u32) -> Option<Vec3>,
    ) -> Result<(), Refused> {
        let world = cx.world;
        let player = cx.index;
        let build = cx.build;
        let name = command.name().as_text().ok_or(Refused)?;
        let given = Parameters(command);
        let feet = cx.player.entity.position.z;
        let intent = if command.is_held() { &mut self.held } else { &mut **self.standing.get_or_insert_default() };
        match name {
            "go" => intent.travel = Some(Travel::Go(given.go(build, feet)?)),
            "orbit" => intent.travel = Some(Travel::Orbit(given.orbit(feet)?)),
            "flee" => {
                let radius = given.length("radius")?.ok_or(Refused)?;
                intent.travel =
                    Some(Travel::Flee(Go { inner: radius, ..Go::to(given.place(feet)?, given.label("safety")?) }));
            }
            "point" => intent.point = Some(given.point(build, feet)?),
            "glance" => {
                require(build.neck > 0.0)?;
                intent.glance = Some(given.point(build, feet)?);
            }
            "find-cover" => intent.cover_from = Some(given.place(feet)?),
            "find-hideout" => intent.hideout_over = Some(given.place(feet)?),
            "imagine" => {
                let place = match given.place(feet)? {
                    Place::Point(place) => place,
                    Place::Target(id) => locate(id).ok_or(Refused)?,
                    Place::Spot(_) => return Err(Refused),
                };
                intent.imagine = Some(Imagine { place, bearing: given.number("bearing")? });
            }
            "intercept" => intent.intercept = Some((given.place(feet)?, given.length("after")?.unwrap_or(0.0))),
            "thrust" => intent.steer(0, "forward", given, build)?,
            "sidestep" => intent.steer(1, "left", given, build)?,
            "climb" | "lift" => intent.steer(2, "up", given, build)?,
            "turn" => intent.steer(3, "left", given, build)?,
            "look" => intent.steer(4, "up", given, build)?,
            "roll" => intent.steer(5, "right", given, build)?,
            "face" | "aim" => {
                let degrees = Parameters::bounded(given.main("degrees").ok_or(Refused)?)?;
                intent.turn_to(usize::from(name == "aim"), degrees, build)?;
            }
            "centerview" if given.is_on() => intent.turn_to(1, 0.0, build)?,
            "run" => {
                require(build.has(Keys::RUN))?;
                intent.runs = Some(given.is_on());
            }
            "selecttarget" => intent.target = Some(Parameters::id(given.main("target")).ok_or(Refused)?),
            "facetarget" => intent.faces_target = Some(given.is_on()),
            "movetotarget" => intent.moves_to_target = Some(given.is_on()),
            "leadtarget" => intent.leads_target = Some(given.is_on()),
            "continuousfire" => intent.fires[given.trigger(build)?.0] = Some(given.is_on()),
            "posture" => {
                let stance = given.main_text("stance")?;
                let posture = Posture::ALL.into_iter().find(|posture| posture.name() == stance).ok_or(Refused)?;
                require(build.has(posture_key(posture)))?;
                intent.posture = Some(posture);
            }
            "stop" => self.standing.iter_mut().for_each(|standing| **standing = Intent::default()),
            "change" => self.change_weapon(world, player, given.main_text("weapon")?)?,
            "select" => {
                let (name, mut found) = (given.main_text("item")?, None);
                world.inventory(player, |carried| {
                    if found.is_none() && carried.name == name {
                        found = Some(carried.id);
                    }
                });
                self.one_shot.item = Some(found.ok_or(Refused)?);
            }
            "order" => {
                let name = given.main_text("name")?;
                let to = given.text("to");
                require(
                    name.len().max(to.map_or(0, str::len)) <= MAX_SPEECH_BYTES
                        && self.one_shot.orders.len() < MAX_ORDERS,
                )?;
                let is_about_something =
                    ["target", "x", "y"].into_iter().any(|parameter| command.get(parameter).is_some());
                let (target, position) = match is_about_something.then(|| given.place(feet)).transpose()? {
                    Some(Place::Target(id)) => (Some(id), Some(locate(id).ok_or(Refused)?)),
                    Some(Place::Point(position)) => (None, Some(position)),
                    _ => (None, None),
                };
                self.one_shot.orders.push(Order { name: name.into(), to: to.map(String::from), target, position });
            }
            _ => self.take_one_shot(name, given, build)?,
        }
        Ok(())
    }

    /// Takes a command that is done once and leaves no goal.
    fn take_one_shot(&mut self, name: &str, given: Parameters<'_>, build: &Build) -> Result<(), Refused> {
        let mut press = |key| {
            require(build.has(key))?;
            self.one_shot.keys |= key;
            Ok(())
        };
        match name {
            "jump" | "centerview" | "fireonce" | "dropnode" | "disconnect" if !given.is_on() => {}
            "jump" => press(Keys::JUMP)?,
            "fireonce" => press(given.trigger(build)?.1)?,
            "disconnect" => press(Keys::DISCONNECT)?,
            "dropnode" => self.drops_node = true,
            "dismiss" => self.dismisses = true,
            "press" => {
                let key = given.key("key", build)?;
                require(!key.is_empty())?;
                self.one_shot.keys |= key;
            }
            "wave" => self.one_shot.wave = Some(given.main("gesture").and_then(Symbol::as_integer).ok_or(Refused)?),
            "say" | "say_team" => {
                let text = given.main_text("text")?;
                require(text.len() <= MAX_SPEECH_BYTES && self.one_shot.speech.is_none())?;
                self.one_shot.speech = Some(Speech { text: text.into(), is_for_team: name == "say_team" });
            }
            _ => return Err(Refused),
        }
        Ok(())
    }

    fn change_weapon(&mut self, world: &impl World, player: usize, name: &str) -> Result<(), Refused> {
        let mut found = None;
        world.weapons(player, |weapon| {
            if found.is_none() && weapon.name == name {
                found = Some(weapon);
            }
        });
        let weapon = found.ok_or(Refused)?;
        let slot = if weapon.slot == Slot::Primary { &mut self.one_shot.primary } else { &mut self.one_shot.secondary };
        *slot = (!weapon.is_selected).then_some(weapon.id);
        Ok(())
    }
}

impl Intent {
    /// Holds a key of one of the [`AXES`]. `positive` is the direction's word for its first key.
    fn steer(&mut self, axis: usize, positive: &str, given: Parameters<'_>, build: &Build) -> Result<(), Refused> {
        let amount: i8 = match given.main_text("direction")? {
            "off" => 0,
            direction if direction == positive => 1,
            _ => -1,
        };
        require(build.has(Keys::along(axis, amount.into())))?;
        self.axes[axis] = Some(amount);
        // A key that turns replaces an angle to turn to.
        if amount != 0
            && let Some(angle) = axis.checked_sub(3).and_then(|turning| self.angles.get_mut(turning))
        {
            *angle = None;
        }
        Ok(())
    }

    /// Sets the heading (0) or the pitch (1) to turn to, in place of any key that turns that way.
    fn turn_to(&mut self, angle: usize, degrees: f32, build: &Build) -> Result<(), Refused> {
        require(build.has(AXES[3 + angle][0]))?;
        let degrees = if angle == 0 { degrees } else { degrees.clamp(-STEEPEST, STEEPEST) };
        self.angles[angle] = Some(degrees);
        self.axes[3 + angle] = None;
        Ok(())
    }
}
