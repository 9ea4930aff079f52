//! Look-ahead, on a small task whose answers are known and in the eater that plans with it.

use tercel::{
    Budget, Game, Loader, Session, Stop,
    scenario::{AnyGame, Scenario},
};
use tercel_grid::{Eaters, Map};
use tercel_tests::run;

const LIBRARY: &str = include_str!("../../../knowledge/bases/look-ahead.soar");
const TRAIL: &str = include_str!("../../soar/trail.soar");
const PLACES: usize = 200;

fn prize(place: usize) -> i64 {
    ((place * place * 31 + place * 7) % 97 % 3) as i64 - 1
}

/// Exits lead forward only, so a chunk that fires at a place was learned at another.
fn exits(place: usize) -> [Option<usize>; 2] {
    [(place + 1, 1), (place + 2, 3)].map(|(next, closed)| (next < PLACES && place % 7 != closed).then_some(next))
}

/// The most that can be collected in this many steps, the first of them to this place.
fn outlook(place: usize, depth: usize) -> i64 {
    let onward = exits(place).into_iter().flatten().filter(|_| depth > 1).map(|next| outlook(next, depth - 1));
    prize(place) + onward.max().unwrap_or(0)
}

/// The library, the task and its places, followed by more commands.
fn trail(depth: usize, commands: &str) -> String {
    let mut text = format!(
        "{LIBRARY}{TRAIL}sp {{places :o-support (state <s> ^superstate nil) -->
         (<s> ^at <p0> ^look-ahead <l>) (<l> ^depth {depth} ^options 2 ^keep sides)\n"
    );
    for place in 0..PLACES {
        let [left, right] = exits(place).map(|exit| exit.map_or("closed".to_owned(), |next| format!("<p{next}>")));
        text += &format!("(<p{place}> ^number {place} ^prize {} ^left {left} ^right {right})\n", prize(place));
    }
    text + "}\n" + commands
}

/// Walks to the end, checking every outlook and every step, and gives the number of decisions.
fn walk(depth: usize, chunking: &str) -> usize {
    let (_, transcript, stop) = run(&trail(depth, chunking), 20_000);
    assert_eq!(stop, Stop::Halted);
    let (mut here, mut outlooks) = (0, 0);
    for line in transcript.output.lines() {
        let words: Vec<&str> = line.split(' ').collect();
        let place: usize = words[1].parse().expect(line);
        if words[0] == "walk" {
            let best = exits(here).into_iter().flatten().map(|next| outlook(next, depth)).max();
            assert_eq!(Some(outlook(place, depth)), best, "depth {depth}, {chunking}: from {here} to {place}");
            here = place;
        } else {
            assert_eq!(words[2], outlook(place, depth).to_string(), "depth {depth}, {chunking}: at {place}");
            outlooks += 1;
        }
    }
    assert_eq!(here, PLACES - 1);
    assert!(outlooks > PLACES / 2);
    transcript.steps.len()
}

#[test]
fn look_ahead_takes_the_best_step_at_any_depth() {
    let decisions = [1, 2, 3, 4].map(|depth| walk(depth, "chunk never"));
    assert!(decisions.is_sorted(), "{decisions:?}");
}

#[test]
fn chunks_give_the_same_outlooks_at_new_places_in_fewer_decisions() {
    for depth in 1..=3 {
        let [with, without] = ["chunk always", "chunk never"].map(|chunking| walk(depth, chunking));
        assert!(2 * with < without, "depth {depth}: {with} against {without}");
    }
}

#[test]
fn a_task_is_told_what_it_has_left_out() {
    for (rule, complaint) in [
        ("trail*imagine*walk", "has no ^gain"),
        ("trail*rule-out*closed", "option 1 is neither proposed nor ruled out"),
    ] {
        let (_, transcript, stop) = run(&trail(2, &format!("production excise {rule}")), 100);
        assert_eq!(stop, Stop::Halted);
        assert!(transcript.output.contains(complaint), "{}", transcript.output);
    }
}

/// Plays 200 ticks, and gives the decisions made in each 50 of them and the scores.
fn play(mut session: Session<AnyGame>) -> ([u64; 4], Vec<f64>) {
    let decisions = [(); 4].map(|()| {
        let before = session.decisions();
        for _ in 0..50 {
            session.tick();
            assert_eq!(session.notices(), []);
        }
        session.decisions() - before
    });
    (decisions, (0..session.game().players()).map(|player| session.game().standing(player).score).collect())
}

fn eaters(bots: &[&str], seed: u64) -> ([u64; 4], Vec<f64>) {
    let players: Vec<_> = bots.iter().map(|bot| Loader::new().load(bot).unwrap().knowledge).collect();
    play(Scenario::load("eaters").unwrap().start(&players, seed).unwrap())
}

#[test]
fn the_planner_outscores_the_grazer() {
    let total = |bot: &str| (1..=5).map(|seed| eaters(&[bot], seed).1[0]).sum::<f64>();
    let (planner, grazer) = (total("planner"), total("grazer"));
    assert!(planner > grazer, "{planner} against {grazer}");
}

#[test]
fn the_planner_needs_ever_fewer_decisions_only_if_it_learns() {
    let [learning, forgetful] = ["planner", "planner-forgetful"].map(|bot| eaters(&[bot], 1).0);
    assert!(2 * learning[3] < learning[0] && learning[3] < 2 * 50, "{learning:?}");
    assert!(forgetful.iter().all(|&decisions| decisions > 15 * 50), "{forgetful:?}");
}

#[test]
fn a_plan_that_takes_several_ticks_outlives_changes_in_the_world() {
    let players =
        ["planner-forgetful", "grazer", "planner", "grazer"].map(|bot| Loader::new().load(bot).unwrap().knowledge);
    let mut budget = Budget::default();
    budget.decisions = 7;
    for seed in 1..=10 {
        let game = Eaters::new(&Map::new(&["..*...*."; 8]).unwrap(), players.len(), seed).unwrap();
        let mut session = Session::budgeted(game, &players, seed, budget).unwrap();
        while session.ticks() < 40 && !session.is_over() {
            session.tick();
        }
        for player in [0, 2] {
            assert_eq!(session.agent(player).unwrap().end(), None, "seed {seed}");
            assert!(session.game().standing(player).stats["eaten"] > 0, "seed {seed}");
        }
    }
}
