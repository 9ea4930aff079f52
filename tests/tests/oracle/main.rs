//! Plays generated operator files on the engine and on an interpreter of `docs/operators.md`, which must agree on the
//! lanes and the commands of every tick.
//!
//! `TERCEL_PROGRAMS=FIRST..END` gives other seeds, or more of them.

mod dice;
mod generate;
mod interpreter;
mod model;
mod plans;
mod player;
mod print;
mod recipes;
mod tally;
mod turn;

use std::{
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
};

use crate::{
    dice::Dice,
    interpreter::{Interpreter, Team},
    model::File,
    player::{Player, Variant},
    tally::{Event, FEWEST, FEWEST_IN_ELABORATE, Tally},
};

const USUAL_SEEDS: Range<u64> = 0..400;
/// Later seeds, whose elaborate files come to orders of events that none of the usual ones has.
const RARE_SEEDS: [u64; 5] = [406, 590, 659, 1221, 1305];
const TICKS: usize = 40;
/// How many agents play an elaborate file, as one team.
const TEAM: usize = 3;

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("TERCEL_PROGRAMS") else { return USUAL_SEEDS };
    let (first, end) = range.split_once("..").expect("TERCEL_PROGRAMS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Plays one file for as long as the page decides what happens. Each tick is added to `story`.
fn compare(seed: u64, file: &File, variant: Variant, story: &mut String, tally: &mut Tally) -> Result<(), String> {
    let knowledge = variant.load(file)?;
    let (engine_team, mut team) = (tercel::Team::default(), Team::default());
    let mut members = Vec::from_iter((0..if variant.is_elaborate { TEAM } else { 1 }).map(|number| {
        // The seed is inverted so that the readings do not follow the same draws as the file.
        let readings =
            generate::readings(&mut Dice::new(!seed - number as u64 * 0x1_0000_0000), TICKS, variant.is_elaborate);
        (Player::new(&knowledge, variant, seed, &engine_team, number), Interpreter::new(file, number), readings)
    }));
    'ticks: for tick in 0..TICKS {
        for (number, (player, interpreter, readings)) in members.iter_mut().enumerate() {
            let Ok((expected, events)) = interpreter.tick(&readings[tick], &mut team) else { break 'ticks };
            *story += &format!("tick {}, agent {number}: {}\n", tick + 1, readings[tick]);
            let actual = player.tick(&readings[tick])?;
            if actual != expected {
                return Err(format!("the interpreter gives\n{expected}\nbut the engine gives\n{actual}"));
            }
            *story += &format!("{expected}\n");
            tally.add(events);
        }
    }
    tally.add(members.iter().flat_map(|(player, ..)| vec![Event::Restoration; player.restorations]));
    Ok(())
}

#[test]
fn the_engine_does_what_the_reference_page_says() {
    compare_all(false, FEWEST);
}

#[test]
fn so_it_does_with_failure_events_loops_and_teams() {
    compare_all(true, FEWEST_IN_ELABORATE);
}

fn compare_all(is_elaborate: bool, fewest: &[(Event, u64)]) {
    let mut tally = Tally::default();
    for seed in seeds().chain(RARE_SEEDS.into_iter().filter(|_| is_elaborate && seeds() == USUAL_SEEDS)) {
        let (file, variant) = (generate::file(seed, is_elaborate), Variant::new(seed, is_elaborate));
        let (text, mut story) = (variant.text(&file), String::new());
        // A panic is caught so that it too is reported with its case.
        let verdict = catch_unwind(AssertUnwindSafe(|| compare(seed, &file, variant, &mut story, &mut tally)));
        if let Err(fault) = verdict.unwrap_or_else(|_| Err("there was a panic, which is printed above".into())) {
            panic!("{text}\n\n{story}\n{fault}\n\n{variant:?}\nto repeat it: TERCEL_PROGRAMS={seed}..{}", seed + 1);
        }
    }
    // A few seeds, as when one is repeated, need not have everything in them.
    let cases = seeds().end - seeds().start;
    if cases >= USUAL_SEEDS.end {
        tally.assert_enough(fewest, cases);
    }
}
