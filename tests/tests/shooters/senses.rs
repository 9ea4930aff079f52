//! What reaches a body's input link, in a world that holds just what each test puts there.

use std::{cell::RefCell, sync::Arc};

use proptest::prelude::*;
use tercel::{
    Agent, Object,
    body::{
        Body, Class, Details, Entity, Feeling, ItemKind, Player, Settings, Sound, Terrain, Vec3, World, heading,
        orientation, vocabulary,
    },
    log::{About, Recorder, Recording},
};
use tercel_arena::{Movement, Stage};
use tercel_tests::{knowledge, seeded};

use crate::bout::{at, hall, mind, sensed, stage, with};

struct Tableau {
    stage: Arc<Stage>,
    own: Entity,
    others: Vec<Entity>,
    sounds: Vec<Sound>,
    feelings: Vec<Feeling<'static>>,
    /// What the body has asked about.
    asked: RefCell<Vec<String>>,
}

impl Terrain for Tableau {
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        self.stage.ray(from, to)
    }

    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        self.stage.step(from, to)
    }

    fn light(&self, at: Vec3) -> f32 {
        self.stage.light(at)
    }
}

impl World for Tableau {
    fn player(&self, _: usize) -> Player<'_> {
        Player::new(self.own)
    }

    fn entities(&self, class: Class, _: Vec3, _: f32, visit: impl FnMut(Entity)) {
        self.asked.borrow_mut().push(format!("{class:?}"));
        self.others.iter().copied().for_each(visit);
    }

    fn details(&self, entity: &Entity) -> Details<'_> {
        self.asked.borrow_mut().push(format!("details of {}", entity.id));
        let mut details = Details::default();
        (details.health, details.kind) = (Some(entity.id as i32), Some(ItemKind::PowerUp));
        details
    }

    fn sounds(&self, _: Vec3, visit: impl FnMut(Sound)) {
        self.asked.borrow_mut().push("sounds".into());
        self.sounds.iter().copied().for_each(visit);
    }

    fn feelings<'a>(&'a self, _: usize, visit: impl FnMut(Feeling<'a>)) {
        self.feelings.iter().copied().for_each(visit);
    }
}

/// The observer is in column 10 and row 20, facing east. There is a wall across its view and another behind it.
fn tableau(others: Vec<Entity>) -> Tableau {
    static STAGE: std::sync::LazyLock<Arc<Stage>> = std::sync::LazyLock::new(|| {
        let rows = with(hall(50), "##", [(14, 17), (14, 18), (7, 20), (7, 21), (7, 19)]);
        stage(&with(rows, ".~", (20..30).map(|column| (column, 24))), Movement::Foot)
    });
    let (sounds, feelings, asked) = Default::default();
    Tableau { stage: STAGE.clone(), own: actor(0, at(10, 20)), others, sounds, feelings, asked }
}

fn actor(id: u32, place: Vec3) -> Entity {
    Entity::new(id, Class::Actor, place)
}

struct Observer(Body, Agent);

impl Observer {
    /// It reads every sensor, and at once.
    fn new(change: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = Settings::default();
        (settings.reaction, settings.sight, settings.attention) = (0.0, 50.0, 16);
        change(&mut settings);
        Self(Body::new(0, Arc::new(Movement::Foot.build()), settings, 1).unwrap(), Agent::new(&knowledge(""), 1))
    }

    fn tick(&mut self, world: &Tableau) -> &mut Self {
        self.1.sense(|senses| self.0.sense(world, senses));
        vocabulary("test", &Movement::Foot.build()).check_input(self.1.input_link()).unwrap();
        self.0.drive(world);
        self
    }

    fn members(&self, name: &str) -> Vec<Object<'_>> {
        let all = self.1.input_link().augmentations();
        all.filter(|element| element.attribute().as_text() == Some(name)).filter_map(|it| it.object()).collect()
    }

    fn ids(&self, name: &str) -> Vec<i64> {
        let mut ids: Vec<_> = self.members(name).iter().map(|it| it.get("id").unwrap().as_integer().unwrap()).collect();
        ids.sort_unstable();
        ids
    }

    fn number(&self, path: &str) -> f64 {
        sensed(&self.1, path).and_then(|value| value.as_number()).unwrap_or_else(|| panic!("no {path}"))
    }
}

fn sees(entity: Entity) -> bool {
    !Observer::new(|_| {}).tick(&tableau(vec![entity])).ids("enemy").is_empty()
}

/// Whether an opponent is in range, in the field of view and in the line of sight, and whether it is sensed.
fn figure_2(place: Vec3) -> [bool; 4] {
    let (world, settings) = (tableau(Vec::new()), *Observer::new(|_| {}).0.settings());
    let line = place - world.own.position;
    let is_clear = world.ray(world.own.centre(), place + Vec3::Z).is_none();
    [
        line.length() < settings.sight,
        heading(line).abs() < settings.field_of_view / 2.0,
        is_clear,
        sees(actor(1, place)),
    ]
}

#[test]
fn figure_2_a_has_no_line_of_sight() {
    assert_eq!(figure_2(at(18, 15)), [true, true, false, false]);
}

#[test]
fn figure_2_b_is_out_of_the_field_of_view() {
    assert_eq!(figure_2(at(11, 25)), [true, false, true, false]);
}

#[test]
fn figure_2_c_is_sensed() {
    assert_eq!(figure_2(at(18, 21)), [true, true, true, true]);
}

#[test]
fn figure_2_d_is_out_of_range_and_of_the_field_of_view() {
    assert_eq!(figure_2(at(12, 48)), [false, false, true, false]);
    // Range alone is enough.
    assert_eq!(figure_2(at(40, 20)), [false, true, true, false]);
}

#[test]
fn figure_2_e_has_no_line_of_sight_and_is_out_of_the_field_of_view() {
    assert_eq!(figure_2(at(4, 20)), [true, false, false, false]);
}

#[test]
fn an_enemy_is_described_as_figure_3_has_it() {
    let mut enemy = actor(7, at(10, 20) + Vec3::new(4.0, -3.0, 0.0));
    (enemy.orientation, enemy.velocity) = (orientation(90.0, 0.0), Vec3::new(1.0, 2.0, 0.0));
    let mut observer = Observer::new(|_| {});
    observer.tick(&tableau(vec![enemy]));
    let paths = ["range", "angle-off.h", "angle-off.v", "aspect.h", "velocity.x", "velocity.y", "velocity.z", "health"];
    assert_eq!(
        paths.map(|path| observer.number(&format!("enemy.{path}"))),
        [5.0, -36.9, -7.0, 53.1, 1.0, 2.0, 0.0, 7.0]
    );
    assert_eq!(sensed(&observer.1, "enemy.sensor.infront").unwrap().to_string(), "yes");
    // This world knows nothing of skins or water, so they are simply missing.
    assert_eq!([sensed(&observer.1, "enemy.skin"), sensed(&observer.1, "enemy.waterlevel")], [None, None]);
}

#[test]
fn the_range_of_sight_is_scaled_by_size_light_angle_and_sideways_speed() {
    let changed = |place: Vec3, change: fn(&mut Entity)| {
        let mut entity = actor(1, place);
        change(&mut entity);
        sees(entity)
    };
    let (near, far) = (at(25, 20), at(31, 20));
    assert!(changed(near, |_| {}));
    assert!(!changed(near, |it| it.height = 0.5));
    assert!(changed(at(25, 23), |_| {}) && !changed(at(25, 24), |_| {}) && changed(at(25, 24), |it| it.glow = 1.0));
    let aside = at(10, 20) + orientation(-50.0, 0.0) * Vec3::X * 30.0;
    assert!(!changed(aside, |_| {}) && changed(at(10, 20).midpoint(aside), |_| {}));
    assert!(!changed(far, |_| {}) && changed(far, |it| it.velocity.y = 6.0) && !changed(far, |it| it.velocity.x = 6.0));
}

#[test]
fn only_the_nearest_few_are_seen_and_friends_apart() {
    let mut others: Vec<_> = (1..=6).map(|id| actor(id, at(22 - id as usize, 20))).collect();
    others[0].team = Some(1);
    let mut world = tableau(others);
    world.own.team = Some(1);
    let mut observer = Observer::new(|settings| settings.attention = 3);
    observer.tick(&world);
    assert_eq!([observer.ids("enemy"), observer.ids("friend")], [vec![4, 5, 6], vec![1]]);
}

#[test]
fn a_stream_of_glimpses_does_not_put_out_of_mind_what_stays_in_view() {
    let mut world = tableau(vec![actor(1, at(15, 20)), actor(2, at(17, 21))]);
    (world.own.team, world.others[0].team) = (Some(1), Some(1));
    let mut observer = Observer::new(|settings| (settings.attention, settings.reaction) = (1, 0.3));
    for tick in 0..20 {
        world.others[1].id += 1;
        assert_eq!(observer.tick(&world).ids("friend").len(), usize::from(tick >= 3), "in tick {tick}");
    }
}

#[test]
fn sounds_carry_their_radius_and_less_through_walls() {
    let hears = |place: Vec3, radius: f32, source: Option<u32>| {
        let (mut world, mut observer) = (tableau(Vec::new()), Observer::new(|_| {}));
        world.sounds.push(Sound::new("gunfire", place + Vec3::Z * 1.5, radius));
        world.sounds[0].source = source;
        !observer.tick(&world).members("sound").is_empty()
    };
    // Both are 12 metres away, and out of the field of view.
    let (open, walled) = (at(10, 26), at(4, 20));
    assert_eq!([hears(open, 13.0, None), hears(open, 11.0, None), hears(open, 13.0, Some(0))], [true, false, false]);
    assert_eq!([hears(walled, 25.0, None), hears(walled, 23.0, None)], [true, false]);
}

#[test]
fn a_sound_tells_roughly_where_and_never_who() {
    let (mut world, mut observer) = (tableau(Vec::new()), Observer::new(|_| {}));
    world.sounds.push(Sound::new("footsteps", at(10, 30), 40.0));
    world.sounds[0].source = Some(77);
    let mut errors = Vec::new();
    for _ in 0..40 {
        observer.tick(&world);
        errors.push((observer.number("sound.x") - 20.0).hypot(observer.number("sound.y") + 60.0));
        assert!(observer.members("sound")[0].unordered().all(|it| it.value().as_number() != Some(77.0)));
    }
    assert!(errors.iter().all(|&error| error < 2.1) && errors.iter().any(|&error| error > 1.0), "{errors:?}");
}

#[test]
fn sights_sounds_and_wounds_wait_for_the_reaction_but_touch_and_messages_do_not() {
    let (mut world, mut observer) = (tableau(vec![actor(1, at(15, 20))]), Observer::new(|it| it.reaction = 0.3));
    world.sounds.push(Sound::new("gunfire", at(10, 25), 40.0));
    world.feelings = vec![
        Feeling::Damage { amount: 9, from: Some(Vec3::Y) },
        Feeling::Touch { entity: Some(actor(2, at(9, 20))), towards: Vec3::NEG_X },
        Feeling::Message { from: "blue", text: "help", is_for_team: true, sender: None },
    ];
    let mut history = Vec::new();
    for _ in 0..5 {
        observer.tick(&world);
        history.push(["enemy", "sound", "damage", "touch", "message"].map(|name| observer.members(name).len()));
        if history.len() == 4 {
            assert_eq!([observer.number("damage.amount"), observer.number("damage.bearing")], [9.0, 90.0]);
        }
        (world.sounds, world.feelings) = Default::default();
    }
    assert_eq!(history, [[0, 0, 0, 1, 1], [0; 5], [0; 5], [1, 1, 1, 0, 0], [1, 0, 0, 0, 0]]);
}

#[test]
fn a_projectile_tells_when_it_comes_and_which_way_to_step() {
    let mut rocket = Entity::new(9, Class::Projectile, at(15, 20) + Vec3::new(0.0, 0.3, 0.725));
    (rocket.velocity, rocket.height, rocket.glow) = (Vec3::NEG_X * 20.0, 0.3, 1.0);
    let mut observer = Observer::new(|_| {});
    observer.tick(&tableau(vec![rocket]));
    assert_eq!([observer.number("projectile.time"), observer.number("projectile.miss")], [0.5, 0.3]);
    assert_eq!(sensed(&observer.1, "projectile.escape").unwrap().to_string(), "right");
}

#[test]
fn what_no_rule_reads_is_not_worked_out_unless_a_log_wants_it() {
    let asked = |text: &str, is_recorded: bool| {
        let (world, mut observer) = (tableau(Vec::new()), Observer::new(|_| {}));
        observer.1 = Agent::new(&mind(text), 1).selective();
        let mut recorder = Recorder::new(Vec::new(), &About::new("test"), Recording::default()).unwrap();
        if is_recorded {
            recorder.enrol(&mut observer.1, "red", "test").unwrap();
        }
        observer.tick(&world);
        world.asked.take().join(" ")
    };
    let reading = |sensor: &str| format!("(operators: {{\"wait\": (when: \"{sensor}\")}})");
    assert_eq!(asked(&reading("self.health > 1"), false), "");
    assert_eq!(asked(&reading("sound"), false), "sounds");
    assert_eq!(asked(&reading("enemy"), false), "Actor");
    assert_eq!(asked(&reading("supply"), false), "Item");
    assert_eq!(asked(&reading("self.health > 1"), true), "Actor Item Projectile Object sounds");
}

fn entities() -> impl Strategy<Value = Vec<Entity>> {
    let class = prop::sample::select(vec![Class::Actor, Class::Actor, Class::Item, Class::Projectile, Class::Object]);
    let one = (class, 0.0..70.0f32, -60.0..-20.0f32, -9.0..9.0f32, 0.2..2.0f32, prop::option::of(0..2u32));
    prop::collection::vec(one, 1..24).prop_map(|all| {
        let entity = |((class, x, y, speed, height, team), id)| {
            let mut entity = Entity::new(id, class, Vec3::new(x, y, 0.0));
            (entity.velocity, entity.height, entity.team) = (Vec3::new(speed / 2.0, speed, 0.0), height, team);
            entity
        };
        all.into_iter().zip(1..).map(entity).collect()
    })
}

/// All of an object but the names of its identifiers.
fn contents(object: Object<'_>) -> Vec<String> {
    let one = |it: tercel::Wme| match it.object() {
        Some(inner) => format!("{} {:?}", it.attribute(), contents(inner)),
        None => format!("{} {}", it.attribute(), it.value()),
    };
    let mut all: Vec<_> = object.unordered().map(one).collect();
    all.sort_unstable();
    all
}

proptest! {
    #![proptest_config(seeded(150))]

    /// Whatever is known of an entity would differ in a world without it.
    #[test]
    fn nothing_about_an_entity_that_is_not_sensed_reaches_the_input_link(others in entities(), facing in -180.0..180.0f32) {
        let watch = |others: Vec<Entity>| {
            let (mut world, mut observer, mut links, mut seen) = (tableau(others), Observer::new(|_| {}), Vec::new(), Vec::new());
            (world.own.orientation, world.own.team) = (orientation(facing, 0.0), Some(0));
            for _ in 0..6 {
                observer.tick(&world);
                for id in ["enemy", "friend", "item", "projectile", "object"].into_iter().flat_map(|name| observer.ids(name)) {
                    // What is sensed has met all three of the paper's requirements.
                    let it = world.others.iter().find(|it| i64::from(it.id) == id).unwrap();
                    let line = world.own.orientation.inverse() * (it.position - world.own.position);
                    let eyes = world.own.position + Vec3::Z * world.player(0).eye;
                    assert!(line.length() <= 50.0 && heading(line).abs() <= 55.01);
                    assert!((1..=10).any(|tenth| world.ray(eyes, it.position + Vec3::Z * it.height * tenth as f32 / 10.0).is_none()));
                    seen.push(id);
                }
                links.push(contents(observer.1.input_link()));
                world.others.iter_mut().for_each(|it| it.position += it.velocity * 0.1);
            }
            (links, seen, world.asked.take())
        };
        let (links, seen, asked) = watch(others.clone());
        let (sensed, hidden): (Vec<_>, Vec<_>) = others.into_iter().partition(|it| seen.contains(&it.id.into()));
        prop_assert_eq!(links, watch(sensed).0);
        let is_asked_about = |it: &Entity| asked.contains(&format!("details of {}", it.id));
        prop_assert!(!hidden.iter().any(is_asked_about));
    }
}

#[test]
fn a_position_that_is_no_number_is_not_sensed_and_stops_nothing() {
    let mut world = tableau(vec![actor(1, Vec3::NAN), actor(2, Vec3::INFINITY), actor(3, at(15, 20))]);
    world.sounds.push(Sound::new("noise", Vec3::NAN, 50.0));
    let mut observer = Observer::new(|_| {});
    assert_eq!(observer.tick(&world).ids("enemy"), [3]);
    assert!(observer.members("sound").is_empty());
    world.own.position = Vec3::NAN;
    assert!(observer.tick(&world).ids("enemy").is_empty());
}

#[test]
fn the_dead_do_not_keep_the_living_from_being_seen() {
    let mut others: Vec<_> = (1..=4).map(|id| actor(id, at(12 + id as usize, 20))).collect();
    others[..3].iter_mut().for_each(|other| other.is_dead = true);
    assert_eq!(Observer::new(|settings| settings.attention = 2).tick(&tableau(others)).ids("enemy"), [1, 4]);
}

#[test]
fn an_item_that_was_last_seen_in_the_air_is_missed_from_below_it() {
    let mut world = tableau(vec![Entity::new(1, Class::Item, at(12, 20) + Vec3::Z * 1.4)]);
    let mut observer = Observer::new(|_| {});
    assert_eq!(observer.tick(&world).ids("supply"), [1]);
    world.others.clear();
    world.own.position = at(12, 20) + Vec3::X * 0.4;
    assert!(observer.tick(&world).tick(&world).ids("supply").is_empty());
}
