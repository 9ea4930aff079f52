//! Numbers that make no sense, in each numeric field of scenarios, levels and circuits.

use tercel_tests::fuzzing::{
    mutation::{is_number, tokens},
    samples::{FULL_CIRCUIT, FULL_DOOM, FULL_LEVEL, FULL_SCENARIO, FULL_TANKS},
    targets::{self, Outcome},
};

const HUGE: &str = "9223372036854775807";

/// Each value is refused at a place in the file, but in the fields that are listed with it. There it must play.
fn assert_refused(sample: &str, run: fn(&[u8]) -> Outcome, [zero, negative, huge]: [&str; 3]) {
    run(sample.as_bytes()).unwrap();
    let tokens = tokens(sample);
    let nonsense = ["NaN", "inf", "-inf", "1e30", "-1e30", "1e999"].map(|value| (value, ""));
    for (value, expected) in [("0", zero), ("-1", negative), (HUGE, huge)].into_iter().chain(nonsense) {
        let mut accepted = Vec::new();
        for place in (0..tokens.len()).filter(|&place| is_number(tokens[place])) {
            let is_field = |pair: &&[&str]| pair[0].starts_with(char::is_alphabetic) && matches!(pair[1], ":" | "(");
            let field = tokens[..place].windows(2).rfind(is_field).unwrap()[0];
            match run([&tokens[..place], &[value], &tokens[place + 1..]].concat().concat().as_bytes()) {
                Ok(()) => accepted.push(field),
                Err(error) => assert!(error.to_string().contains("input.ron:"), "{field}: {value}: {error}"),
            }
        }
        accepted.dedup();
        assert_eq!(accepted.join(" "), expected, "these take {value}");
    }
}

#[test]
fn in_the_arena() {
    let zero = "version ticks teams respawn start music sight hearing muffling hearing_error reaction aim_error facing \
        charges grenades money tick reward";
    assert_refused(FULL_SCENARIO, targets::scenario, [zero, "facing reward", "ticks matches players_per_tile tick"]);
}

#[test]
fn in_other_games() {
    assert_refused(FULL_TANKS, targets::scenario, ["ticks", "", "ticks winning_score"]);
    assert_refused(FULL_DOOM, targets::scenario, ["ticks bots reaction aim_error", "", "ticks"]);
    let hexapod = r#"(players: ["pacer"], seats: 1, ticks: 9, game: Hexapod(circuits: ["six-legs"], creatures: 1, roughness: 0.3))"#;
    assert_refused(hexapod, targets::scenario, ["ticks roughness", "", "ticks"]);
}

#[test]
fn in_a_level() {
    assert_refused(FULL_LEVEL, targets::level, ["version height", "", ""]);
}

#[test]
fn in_a_circuit() {
    let zero = "version Buffer gain most Setting Constant Threshold Gaussian Command WeightedSum start rate least WeightedAverage";
    let negative = "Setting Constant Threshold Gaussian WeightedSum rate least WeightedAverage";
    assert_refused(FULL_CIRCUIT, targets::circuit, [zero, negative, ""]);
}
