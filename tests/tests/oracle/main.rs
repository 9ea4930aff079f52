//! Plays generated operator files on the engine and on an interpreter of `docs/operators.md`, which must agree on the
//! lanes and the commands of every tick.
//!
//! `TERCEL_PROGRAMS=FIRST..END` gives other seeds, or more of them.

mod dice;
mod generate;
mod interpreter;
mod model;
mod player;
mod print;
mod tally;
mod turn;

use std::{
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
};

use crate::{
    dice::Dice,
    interpreter::Interpreter,
    model::File,
    player::{Player, Variant},
    tally::{Event, Tally},
};

const USUAL_SEEDS: Range<u64> = 0..400;
const TICKS: usize = 40;

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("TERCEL_PROGRAMS") else { return USUAL_SEEDS };
    let (first, end) = range.split_once("..").expect("TERCEL_PROGRAMS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Plays one file for as long as the page decides what happens. Each tick is added to `story`.
fn compare(seed: u64, file: &File, text: &str, story: &mut String, tally: &mut Tally) -> Result<(), String> {
    let mut player = Player::new(text, Variant::new(seed), seed)?;
    let mut interpreter = Interpreter::new(file);
    // The seed is inverted so that the readings do not follow the same draws as the file.
    for (tick, reading) in (1..).zip(generate::readings(&mut Dice::new(!seed), TICKS)) {
        let Ok((expected, events)) = interpreter.tick(&reading) else { break };
        *story += &format!("tick {tick}: {reading}\n");
        let actual = player.tick(&reading)?;
        if actual != expected {
            return Err(format!("the interpreter gives\n{expected}\nbut the engine gives\n{actual}"));
        }
        *story += &format!("{expected}\n");
        tally.add(events);
    }
    tally.add(vec![Event::Restoration; player.restorations]);
    Ok(())
}

#[test]
fn the_engine_does_what_the_reference_page_says() {
    let mut tally = Tally::default();
    for seed in seeds() {
        let (file, variant) = (generate::file(seed), Variant::new(seed));
        let (text, mut story) = (variant.text(&file), String::new());
        // A panic is caught so that it too is reported with its case.
        let verdict = catch_unwind(AssertUnwindSafe(|| compare(seed, &file, &text, &mut story, &mut tally)));
        if let Err(fault) = verdict.unwrap_or_else(|_| Err("there was a panic, which is printed above".into())) {
            panic!("{text}\n\n{story}\n{fault}\n\n{variant:?}\nto repeat it: TERCEL_PROGRAMS={seed}..{}", seed + 1);
        }
    }
    // A few seeds, as when one is repeated, need not have everything in them.
    let cases = seeds().end - seeds().start;
    if cases >= USUAL_SEEDS.end {
        tally.assert_enough(cases);
    }
}
