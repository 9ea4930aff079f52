//! What the engine does only for many agents, or for wide slots, changes nothing that they decide.

use std::{collections::BTreeSet, process::Command};

use tercel::body::{Embodied, Settings};
use tercel::{Agent, Events, Game, Loader, Population, Random, Senses, Session, Status, Until, Vocabulary};
use tercel_arena::{Arena, Level, Movement, Rules, Stage};
use tercel_tests::{Transcript, generator::Generated, knowledge, memory};

/// The fewest agents that take their turns area by area.
const CROWD: usize = 512;

/// Senses a changing set, and makes one decision.
fn turn(agent: &mut Agent) -> Transcript {
    let (mut transcript, clock) = (Transcript::default(), agent.decisions());
    agent.sense(|senses| (0..16).for_each(|key| _ = senses.member("ballast", key + clock).set("a", 1).set("b", 0.5)));
    agent.run(1, &mut transcript);
    transcript
}

#[test]
fn random_programs_go_the_same_way_when_they_share_buffers_and_take_turns_in_any_order() {
    let program = |seed: u64| Generated::new(seed).with(["", "chunk always; rl --set learning on"][seed as usize % 2]);
    let mut alone: Vec<_> = (0..60).map(|seed| Agent::new(&knowledge(&program(seed).text(0)), 1)).collect();
    let (mut crowd, bystander) = (Population::default(), Agent::stand_in());
    alone.iter().for_each(|agent| _ = crowd.insert(agent.clone(), Some(Transcript::default())));
    (alone.len()..CROWD).for_each(|_| _ = crowd.insert(bystander.clone(), None));
    for tick in 0..24 {
        let area = |said: &Option<Transcript>| Some(format!("{said:?}").len() as u32 % 7);
        crowd.for_each_by_area(area, |agent, said| said.iter_mut().for_each(|said| *said = turn(agent)));
        for (seed, (own, (member, said))) in alone.iter_mut().zip(crowd.iter_mut()).enumerate() {
            assert_eq!(said, &Some(turn(own)), "seed {seed}, tick {tick}");
            assert_eq!((member.firings(), member.end()), (own.firings(), own.end()), "seed {seed}, tick {tick}");
            match tick {
                8 => *member = member.clone(),
                12 if own.end().is_none() => *member = Agent::restore(own.knowledge(), &member.snapshot()).unwrap(),
                20 | 23 => assert_eq!(memory(member), memory(own), "seed {seed}, tick {tick}"),
                _ => {}
            }
        }
    }
}

/// A game that gives its players no areas, and leaves all its work to `advance`.
struct Plain<G>(G);

impl<G: Game> Game for Plain<G> {
    type Controls = G::Controls;

    fn vocabulary(&self) -> Vocabulary {
        self.0.vocabulary()
    }

    fn players(&self) -> usize {
        self.0.players()
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        self.0.sense(player, senses);
    }

    fn command(&self, player: usize, command: tercel::Command, controls: &mut Self::Controls) -> Status {
        self.0.command(player, command, controls)
    }

    fn advance(&mut self, controls: &[Self::Controls], events: &mut Events) {
        self.0.advance(controls, events);
    }
}

#[test]
fn a_crowd_of_shooters_plays_the_same_without_areas_and_early_driving() {
    let level = Level::new(&[".S..##...h..", "...S##.....S", ".....a...S.."]);
    let stage = Stage::new(&level, Movement::Foot, 12).unwrap();
    let game = || Embodied::new(Arena::new(&stage, Rules::default(), CROWD, 1), Settings::default(), 1).unwrap();
    let shooters = vec![Loader::new().load("shooter").unwrap().knowledge; CROWD];
    let mut quick = Session::new(game(), &shooters, 1).unwrap();
    let mut plain = Session::new(Plain(game()), &shooters, 1).unwrap();
    for _ in 0..15 {
        quick.tick();
        plain.tick();
    }
    assert_eq!(quick.digest(), plain.digest());
    assert!(quick.decisions() > CROWD as u64);
}

#[test]
fn a_steady_tick_allocates_nothing() {
    let measure =
        Command::new(env!("CARGO_BIN_EXE_tercel-measure")).args(["guard", "--agents=40", "--ticks=300"]).output();
    let figures: serde_json::Value = serde_json::from_slice(&measure.unwrap().stdout).unwrap();
    assert!(figures["rules"]["allocations"] == 0.0 && figures["tree"]["allocations"] != 0.0, "{figures}");
}

/// A square's `^x` may come from the host, from a rule or from both, and the state itself may be a square.
const MAP: &str = "multi-attributes square 100
    sp {square (state <s> ^io.input-link.cell <c>) --> (<s> ^square <c>)}
    sp {copy (state <s> ^io.input-link.cell <c>) (<c> ^copied <x>) --> (<c> ^x <x>)}
    sp {own (state <s> ^io.input-link.own <o>) (<o> ^x <x> ^y <y>) --> (<s> ^square <s> ^x <x> ^y <y> ^id -1)}
    sp {hit (state <s> ^io <io> ^square <q>) (<io> ^input-link.probe <p> ^output-link <out>)
        (<p> ^x <x> ^y <y> ^id <i>) (<q> ^x <x> ^y <y> ^id <j>) --> (<out> ^hit <h>) (<h> ^probe <i> ^square <j>)}";

#[test]
fn a_square_of_a_wide_map_is_found_by_its_changing_coordinates() {
    let (knowledge, mut total) = (knowledge(MAP), 0);
    for seed in 0..12 {
        let (mut agent, mut random) = (Agent::new(&knowledge, 1), Random::new(seed));
        // Each has its `x`, `copied` and `y`, where 0 is none. The probes come first, and the state's own last.
        let mut things = [[1; 3]; 44];
        let (probes, own) = (0..3, things.len() - 1);
        for tick in 0..80 {
            for _ in 0..if tick == 0 { 400 } else { random.below(12) } {
                let count = if random.below(3) == 0 { probes.len() } else { things.len() };
                things[random.below(count as u64) as usize][random.below(3) as usize] = random.below(5) as i64;
            }
            let is_there = |id: usize| if id == own { seed % 3 == 0 && tick > 20 } else { (id + tick / 8) % 9 != 4 };
            let write = |senses: &mut Senses, id: usize| {
                let fields = ["x", "copied", "y"].into_iter().zip(things[id]).filter(|&(_, value)| value != 0);
                fields.chain([("id", id as i64)]).for_each(|(name, value)| _ = senses.set(name, value));
            };
            agent.sense(|senses| {
                for id in (0..things.len()).filter(|&id| is_there(id)) {
                    let kind = if id == own { "own" } else { ["cell", "probe"][usize::from(probes.contains(&id))] };
                    write(&mut senses.member(kind, id as u64), id);
                }
            });
            agent.step(Until::Settled, &mut ());

            let mut expected = Vec::new();
            for (probe, square) in
                probes.clone().flat_map(|probe| (probes.end..=own).map(move |square| (probe, square)))
            {
                let ([x, _, y], [sensed, copied, own_y]) = (things[probe], things[square]);
                let ways = usize::from(sensed == x) + usize::from(copied == x && square != own);
                if is_there(probe) && is_there(square) && x != 0 && y != 0 && y == own_y {
                    expected.extend(vec![[probe as i64, if square == own { -1 } else { square as i64 }]; ways]);
                }
            }
            let hits = agent.output_link().augmentations().map(|hit| hit.object().unwrap());
            let mut found: Vec<_> =
                hits.map(|hit| ["probe", "square"].map(|it| hit.get(it).unwrap().as_integer().unwrap())).collect();
            found.sort_unstable();
            expected.sort_unstable();
            assert_eq!(found, expected, "seed {seed}, tick {tick}");
            total += BTreeSet::from_iter(found).len();
        }
    }
    assert!(total > 2000, "{total}");
}
