//! Level files, and the arena's part of a scenario.

use std::fs;

use tercel::scenario::Scenario;

/// The error from a scenario with these settings for the arena, and this level beside it.
fn fault(settings: &str, level: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let scenario = format!("(players: [\"shooter\"], ticks: 1,\n game: Arena({settings}))");
    fs::write(folder.path().join("match.ron"), scenario).unwrap();
    fs::write(folder.path().join("yard.ron"), level).unwrap();
    Scenario::load(folder.path().join("match.ron")).err().map(|error| error.to_string()).unwrap_or_default()
}

#[test]
fn every_built_in_level_but_the_gantry_can_be_flown_and_all_but_the_mine_walked() {
    for (name, description) in Scenario::levels() {
        assert!(!description.is_empty());
        assert_eq!(Scenario::load_on("flight", Some(name.as_ref())).is_ok(), name != "gantry", "{name}");
        assert_eq!(Scenario::load_on("deathmatch", Some(name.as_ref())).is_ok(), name != "mine", "{name}");
    }
}

#[test]
fn a_fault_in_a_level_is_named_at_its_place() {
    let plan = |rows: &str| format!("(floors: [(plan: [\n\"......\",\n{rows}])])");
    for (level, words, place) in [
        (plan(r#"".S.q..""#), "row 2, cell 2: 'q' is no marker", "3:5"),
        (plan(r#"".S?...""#), "'?' is no ground", "3:4"),
        (plan(r#"".S....", "....""#), "the row has 4 characters, but 3 cells take 6", "3:16"),
        (plan(r#"".S#h..""#), "'h' is inside a wall", "3:5"),
        (plan(r#"".S  ..""#), "the lowest floor can have no holes", "3:4"),
        (plan(r#""......""#), "a level needs a place to start", "1:12"),
        (plan(r#"".S..4h""#), "cannot get from the first start to here", "3:7"),
        (plan(r#"".S..9h""#), "there is no room here", "3:7"),
        (r#"(ceiling: NaN, floors: [(plan: [".S"])])"#.into(), "`ceiling` is NaN", "1:2"),
        (r#"(version: 2, floors: [(plan: [".S"])])"#.into(), "of version 2", "1:2"),
        (r#"(floors: [(plan: [".S"]), (height: -3, plan: [" h"])])"#.into(), "floor 2 has a `height` of -3", "1:28"),
        (r#"(floors: [(plan: [".S"]), (height: 3, plan: [" h"])])"#.into(), "in mid-air", "1:48"),
        (r#"(floors: [(plan: [".S"]), (height: 3, plan: [])])"#.into(), "floor 2 has 0 rows", "1:39"),
        ("(floors: [])".into(), "1 to 8 floors", "1:2"),
        (format!("(floors: [(plan: [\".S{}\"])])", "..".repeat(256)), "1 to 256 cells", "1:12"),
        (r#"(floors: [(plan: ["4S4...", "4.4.4."])])"#.into(), "row 1, cell 3: a player cannot get", "1:25"),
        (r#"(floor: [])"#.into(), "did you mean `floors`", "1:2"),
    ] {
        let error = fault(r#"level: "yard.ron""#, &level);
        assert!(error.contains(words) && error.contains(&format!("yard.ron:{place}")), "{error}");
    }
    assert_eq!(fault(r#"level: "yard.ron""#, &format!("\u{feff}{}", plan(r#"".S..1h""#).replace('\n', "\r\n"))), "");
}

#[test]
fn a_fault_in_the_settings_is_named_at_its_place() {
    for (settings, words, column) in [
        (r#"level: "foundy""#, "did you mean `foundry`", 14),
        (r#"level: "none.ron""#, "cannot read", 14),
        (r#"level: "crypt", body: (reaction: -1)"#, "`reaction` is -1, but should be from 0 to 10", 37),
        (r#"level: "crypt", body: (sight: inf)"#, "`sight` is inf", 37),
        (r#"level: "crypt", rules: (teams: 9)"#, "at most 8 teams", 38),
        (r#"level: "crypt", rules: (day: (hour: 0, start: 1))"#, "at least one tick", 38),
        (r#"level: "crypt", cast: (members: [(name: "al", at: (7, 1))])"#, "where nobody can stand", 54),
        (
            r#"level: "crypt", cast: (members: [(name: "al", at: (1, 1), leader: "bo")])"#,
            "nobody in the cast is called `bo`",
            80,
        ),
        (r#"level: "crypt", cast: (members: [(name: "al", at: (1, 1), gear: "q")])"#, "is no item", 54),
        (r#"level: "crypt", cast: (cues: [(tick: 1, to: "al", order: "go")])"#, "no member or team", 58),
        (r#"level: "crypt", players_per_tile: 0"#, "at least one player", 30),
    ] {
        let error = fault(settings, "");
        assert!(error.contains(words) && error.contains(&format!("match.ron:2:{column}")), "{error}");
    }
}

#[test]
fn the_manuals_level_loads_and_a_team_needs_a_start() {
    let manual = include_str!("../../../docs/arena.md").replace("\r\n", "\n");
    let level = manual.split("```").find_map(|block| block.strip_prefix("ron\n// yard.ron")).unwrap();
    assert_eq!(fault(r#"level: "yard.ron", rules: (teams: 3)"#, level), "");
    let error = fault(r#"level: "yard.ron", rules: (teams: 3)"#, r#"(floors: [(plan: [".A.B"])])"#);
    assert!(error.contains("no start for team 3"), "{error}");
}
