//! The sensors and commands of every shooter.

use tercel_api::{Kind, Vocabulary};

use crate::{
    entity::{ItemKind, Posture, Slot},
    intent::SPOTS,
    link::LinkKind,
    settings::Build,
};

type Field = (&'static str, Kind);

fn numbers<const N: usize>(names: [&'static str; N]) -> Vec<Field> {
    names.map(|name| (name, Kind::Float)).into()
}

fn texts<const N: usize>(names: [&'static str; N]) -> Vec<Field> {
    names.map(|name| (name, Kind::Text)).into()
}

fn point() -> Vec<Field> {
    numbers(["x", "y", "z"])
}

fn object<const N: usize>(parts: [Vec<Field>; N]) -> Kind {
    Kind::object(parts.into_iter().flatten())
}

fn set<const N: usize>(parts: [Vec<Field>; N]) -> Kind {
    Kind::set(parts.into_iter().flatten())
}

fn posture() -> Kind {
    Kind::choice(Posture::ALL.map(Posture::name))
}

fn slot() -> Kind {
    Kind::choice(Slot::ALL.map(Slot::name))
}

/// The shooter vocabulary, under a game's name. It is the same for every game but for the keys that `press` takes, so
/// knowledge loads anywhere. What a game lacks is never sensed.
pub fn vocabulary(game: &str, build: &Build) -> Vocabulary {
    tercel_reflex::extend(
        Vocabulary::new(game).sensors(sensors()).commands(figure_commands()).commands(servo_commands(build)),
    )
}

fn sensors() -> Vec<Field> {
    let direction = || vec![("bearing", Kind::Float), ("angle-off", object([numbers(["h", "v"])]))];
    let located = || [point(), numbers(["range"]), direction()].concat();
    let thing = || [vec![("id", Kind::Integer), ("classname", Kind::Text)], located()].concat();
    let velocity = || vec![("velocity", object([point()]))];
    let looks = || {
        let condition = vec![
            ("health", Kind::Integer),
            ("deadflag", Kind::choice(["alive", "dead"])),
            ("waterlevel", Kind::Integer),
            ("posture", posture()),
        ];
        [texts(["name", "skin", "model", "weapon", "team", "watertype", "activity"]), condition, velocity()].concat()
    };
    let regard = vec![("aspect", object([numbers(["h"])])), ("sensor", Kind::object([("infront", Kind::flag())]))];
    let actors = set([thing(), looks(), regard]);
    let item_kind = || Kind::choice(ItemKind::ALL.map(ItemKind::name));
    let foreseen = vec![
        ("view", object([point(), numbers(["range", "arrival"])])),
        ("meeting", object([point(), numbers(["range", "lead"])])),
    ];
    let worth = || vec![("kind", item_kind()), ("lack", Kind::Float)];
    let own = vec![
        ("classname", Kind::Text),
        ("armour", Kind::Integer),
        ("frags", Kind::Integer),
        ("on-ground", Kind::flag()),
        ("flying", Kind::flag()),
    ];
    let carried = vec![
        ("name", Kind::Text),
        ("slot", slot()),
        ("selected", Kind::flag()),
        ("loaded", Kind::flag()),
        ("ammo", Kind::Integer),
        ("rounds", Kind::Integer),
    ];
    let escape = vec![("escape", Kind::choice(["left", "right"])), ("vertical-escape", Kind::choice(["up", "down"]))];
    let touched = Kind::choice(["wall", "enemy", "friend", "object"]);
    vec![
        ("clock", Kind::Float),
        ("self", object([point(), numbers(["heading", "pitch", "roll", "speed", "light"]), looks(), own])),
        ("weapon", set([carried, numbers(["power", "shortest", "longest", "speed", "blast"])])),
        ("enemy", actors.clone()),
        ("friend", actors),
        ("item", set([thing(), worth()])),
        ("projectile", set([thing(), velocity(), numbers(["blast", "speed", "miss", "time"]), escape])),
        ("object", set([thing(), numbers(["blast"]), texts(["activity"])])),
        (
            "sound",
            set([
                texts(["kind"]),
                located(),
                numbers(["loudness", "miss"]),
                vec![("friendly", Kind::flag()), ("aside", object([point()]))],
            ]),
        ),
        ("damage", object([vec![("amount", Kind::Integer)], direction()])),
        ("touch", set([vec![("kind", touched)], direction()])),
        ("message", set([texts(["from", "text"]), vec![("team", Kind::flag()), ("id", Kind::Integer)], located()])),
        ("inventory", Kind::set([("name", Kind::Text), ("count", Kind::Integer)])),
        ("order", object([texts(["name"]), vec![("id", Kind::Integer)], point(), numbers(["range", "age"])])),
        (
            "commander",
            object([
                vec![("id", Kind::Integer), ("deadflag", Kind::choice(["alive", "dead"]))],
                point(),
                numbers(["range"]),
            ]),
        ),
        ("gun", Kind::object([("blocked", Kind::flag())])),
        ("acquired", object([texts(["position", "direction"])])),
        (
            "route",
            object([
                numbers(["length"]),
                texts(["failed"]),
                vec![("stuck", Kind::flag()), ("link", Kind::choice(LinkKind::NAMES))],
            ]),
        ),
        ("cover", object([point(), numbers(["range"]), vec![("posture", posture()), ("peek", Kind::flag())]])),
        ("hideout", object([point(), numbers(["range"])])),
        ("supply", set([vec![("id", Kind::Integer)], worth(), point(), numbers(["range"])])),
        ("returning-supply", set([vec![("id", Kind::Integer)], worth(), point(), numbers(["range", "wait"])])),
        (
            "enemy-supply",
            set([vec![("id", Kind::Integer), ("kind", item_kind())], point(), numbers(["worth", "range"])]),
        ),
        ("enemy-forecast", object([point(), numbers(["target", "arrival", "lead"]), foreseen])),
    ]
}

/// Those of van Lent and Laird's figure 3, and their like. Soar rules may give the one value plain, as in `^thrust forward`.
fn figure_commands() -> Vec<Field> {
    let plain = |parameter, kind: Kind| Kind::Either(vec![Kind::object([(parameter, kind.clone())]), kind]);
    let axis = |more, less| plain("direction", Kind::choice([more, "off", less]));
    let on_or_off = || Kind::choice(["on", "off"]);
    // A switch may be left out.
    let switched =
        |kind: Kind, more| Kind::Either(vec![object([vec![("switch", kind.clone())], more]), kind, object([])]);
    let (switch, deed) = (|| switched(on_or_off(), Vec::new()), || switched(Kind::flag(), Vec::new()));
    let trigger = |kind| switched(kind, vec![("slot", slot())]);
    vec![
        ("thrust", axis("forward", "backward")),
        ("sidestep", axis("left", "right")),
        ("turn", axis("left", "right")),
        ("face", plain("degrees", Kind::Float)),
        ("climb", axis("up", "down")),
        ("aim", plain("degrees", Kind::Float)),
        ("look", axis("up", "down")),
        ("jump", deed()),
        ("centerview", deed()),
        ("run", switch()),
        ("facetarget", switch()),
        ("movetotarget", switch()),
        ("leadtarget", switch()),
        ("change", plain("weapon", Kind::Text)),
        ("continuousfire", trigger(on_or_off())),
        ("fireonce", trigger(Kind::flag())),
        ("dropnode", deed()),
        ("disconnect", deed()),
        ("wave", plain("gesture", Kind::Integer)),
        ("say", plain("text", Kind::Text)),
        ("say_team", plain("text", Kind::Text)),
        ("selecttarget", plain("target", Kind::Integer)),
        ("roll", axis("left", "right")),
        ("lift", axis("up", "down")),
        ("posture", plain("stance", posture())),
    ]
}

fn servo_commands(build: &Build) -> Vec<Field> {
    let key = || Kind::choice(build.named_keys().map(|(name, _)| name));
    let place = || [vec![("target", Kind::Integer)], point()].concat();
    let goal = || vec![("action", key()), ("label", Kind::Text)];
    let spot = vec![("to", Kind::choice(SPOTS.map(|(name, _)| name)))];
    let way = vec![("direction", Kind::choice(["left", "right"]))];
    vec![
        ("go", object([place(), spot, numbers(["inner", "outer"]), goal()])),
        ("flee", object([place(), numbers(["radius"]), texts(["label"])])),
        ("orbit", object([place(), numbers(["radius", "tilt"]), way])),
        ("point", object([place(), numbers(["height", "tolerance"]), vec![("lead", Kind::flag())], goal()])),
        ("glance", object([place(), numbers(["height"])])),
        ("find-cover", object([place()])),
        ("find-hideout", object([place()])),
        ("imagine", object([place(), numbers(["bearing"])])),
        ("intercept", object([place(), numbers(["after"])])),
        ("press", Kind::object([("key", key())])),
        ("stop", object([])),
        ("select", object([texts(["item"])])),
        ("order", object([texts(["name", "to"]), place()])),
        ("dismiss", object([])),
    ]
}
