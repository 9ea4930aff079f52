//! That a mistake in each kind of RON file is shown at its line and column.
//!
//! Each file has a comment with the words of its mistake, and escapes on the way to it. `@` marks the right place.

use std::{fs, path::Path};

use tercel::{
    BrainFile, LoadError, Loader,
    scenario::{Scenario, load_circuit},
};

/// Loads the text as `file.ron`, and checks the place of its first error. The text is also tried with the line ends of
/// Windows, and with no-break spaces pasted after its commas.
#[track_caller]
fn assert_blames<T>(marked: &str, words: &str, load: impl Fn(&Path) -> Result<T, LoadError>) {
    let before = &marked[..marked.find('@').unwrap()];
    let line = before.split('\n').count();
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    let text = marked.replace('@', "");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file.ron");
    for saved in [text.clone(), text.replace('\n', "\r\n"), text.replace(", ", ",\u{a0}")] {
        fs::write(&path, &saved).unwrap();
        let Err(error) = load(&path) else { panic!("this loads: {saved}") };
        let position = error.0[0].position.as_ref().unwrap();
        assert!(error.0[0].message.contains(words), "{error}");
        assert!(position.file.ends_with("file.ron"), "{error}");
        assert_eq!((position.line as usize, position.column as usize), (line, column), "{error}");
    }
}

#[test]
fn in_an_operator_file() {
    let head = "// version: cutoff: learning: most_wants: 0 when: \"helth\"\n(sensors: {\"clock\": Integer, \"health\": Float, \"name\": Text},\n";
    for (fields, words) in [
        (r#"operators: {"a": (when: /* "helth" */ "health > 1 and\t@helth < 5")}"#, "did you mean `health`"),
        (r#"operators: {"a": (when: "name == '\u{e9}\x41\"\\é' and @helth < 5")}"#, "did you mean `health`"),
        ("operators: {\"a\": (when: \"health > 1 and \\\n     @helth < 5\")}", "did you mean `health`"),
        (r##"operators: {"a": (when: r#"name == '\"' and @helth < 5"#)}"##, "did you mean `health`"),
        (r#"operators: {"a": (), "@\x61": ()}"#, "defined twice"),
        (r#"operators: {"a": (when: @helth /* helth */)}"#, "needs double quotes"),
        (r#"operators: {"a": (hold: ["\tgo()", @["stop()"]])}"#, "not a list"),
        (r#"operators: {"a": (lasts: @inf /* never */)}"#, "not finite"),
        (r#"scripts: {"s": ()}, most_wants: @0, decks: {"d": (cards: {"c": (want: "s", priority: 1)})}"#, "from 1 up"),
        (r#"operators: {"\x61": ()}, @version: 9"#, "version 9"),
        (r#"operators: {"\x61": ()}, @cutoff: 2"#, "from 0 to 1"),
        (r#"operators: {"\x61": ()}, @learning: (rate: 2)"#, "from 0 to 1"),
    ] {
        assert_blames(&format!("{head}{fields})"), words, |path| Loader::new().file(path));
    }
}

#[test]
fn in_a_scenario() {
    let head = "// seats: 0, teams: 99, waves: 0, sight: -1, \"nobody\", \"sentri\"\n(description: \"\\\"seats: 0\\\"\", ticks: 1,\n";
    let arena = r#"players: ["shooter"], game: Arena(level: "field""#;
    let cues = r#"members: [(name: "a", at: (3, 3))], cues: [(tick: 1, order: "go", to: @"n\x6fbody")]"#;
    for (fields, words) in [
        (r#"players: ["tank"], game: Tanks(map: ["....", /* X */ "\x2e.@X."])"#.into(), "row 2 of the map has `X`"),
        (r#"players: ["forager"], game: Eaters(map: ["....", "@...", "...."])"#.into(), "row 2 of the map has 3 cells"),
        (format!("{arena}), @seats: 0"), "at least one seat"),
        (format!("{arena}), budget: Some(decisions: 1, @waves: 0)"), "`waves` is 0"),
        (format!("{arena}, rules: (@teams: 99))"), "teams"),
        (format!("{arena}, body: (@sight: -1))"), "`sight`"),
        (format!("{arena}, cast: ({cues}))"), "`nobody`"),
        (r#"players: ["shooter"], game: Arena(@level: "feld")"#.into(), "did you mean `field`"),
        (r#"players: ["sentry"], game: Tanks(map: ["....", "...."], @winning_score: 0)"#.into(), "at least 1"),
    ] {
        assert_blames(&format!("{head}{fields})"), words, |path| Scenario::load(path));
    }
    let players = r#"players: ["sentry", "@s\x65ntri"], game: Tanks(map: ["....", "....", "....", "...."])"#;
    assert_blames(&format!("{head}{players})"), "did you mean `sentry`", |path| {
        let scenario = Scenario::load(path)?;
        let player = &scenario.players[1];
        Loader::new().load(player).map_err(|error| scenario.locate_player_error(player, error))
    });
}

#[test]
fn in_a_level() {
    let head = "// ceiling: 1, height: 9, plan: [\".S..\", \"...?\"]\n(description: \"\\\"plan: \\\"\",\n";
    for (fields, words) in [
        (r#"floors: [(plan: [".S.."])], @ceiling: 1"#, "`ceiling` is 1"),
        (r#"floors: [(plan: [".S..", /* "...?" */ "...@?"])]"#, "row 2, cell 2"),
        (r#"floors: [(plan: [".\x53..", "\u{2e}\x2e.@?"])]"#, "row 2, cell 2"),
        (r#"floors: [(plan: [".S.."]), (plan: ["...."], @height: 9)]"#, "floor 2 has a `height` of 9"),
        (r#"floors: [(plan: [".S.."]), (height: 3, @plan: [])]"#, "floor 2 has 0 rows"),
    ] {
        assert_blames(&format!("{head}{fields})"), words, |path| Scenario::load_on("deathmatch", Some(path)));
    }
}

#[test]
fn in_a_circuit() {
    let head = "// units: \"b\": \"c\" version:\n(parts: {\"c\": {\"in\": Input, \"out\": Invert(\"in\")}},\n";
    for (fields, words) in [
        (r#"units: {"a": Sensor(), "\x62": Sum(["a", /* "c" */ @"\u{63}"])}"#, "there is no unit `c`"),
        (r#"units: {"b": Sensor(), /* "b": */ @"\x62": Sensor()}"#, "defined twice"),
        (r#"units: {"a": Sensor(), @"\x62" : Buffer("a", 2)}"#, "needs a rate"),
        (r#"units: {"b": Part("c", {"in": @"c"})}"#, "there is no unit `c`"),
        (r#"units: {"c": Sensor(), "b": Part("c", {"in": "c", @"c": "c"})}"#, "has no input `c`"),
        (r#"units: {"b": Part(@"b", {})}"#, "there is no part `b`"),
        (r#"units: {}, @version : 9"#, "version 9"),
    ] {
        assert_blames(&format!("{head}{fields})"), words, load_circuit);
    }
}

#[test]
fn in_a_file_of_brains() {
    let head = "// The version, and \"b\" with its expectation.\n";
    for (fields, words) in [
        (r#"personalities: {}, @version: 2"#, "version 2"),
        (
            r#"version: 1, personalities: {"a": (expectation: 0), "\x62": (/* expectation */ @expectation: 2)}"#,
            "-1 to 1",
        ),
        (r#"version: 1, personalities: {"b": (), @"\x62": ()}"#, "`b` twice"),
        (r#"version: 1, personalities: {"b": (weights: {"w": 1, @"\x77": 2})}"#, "`w` twice"),
        (r#"version: 1, personalities: {"b": (weights: {"v": 1, @"\x77": NaN})}"#, "not finite"),
    ] {
        assert_blames(&format!("{head}({fields})"), words, |path| BrainFile::open(path));
    }
}

#[test]
fn in_a_file_of_cases() {
    let head = "// \"helth\": distanse: 1\n(knowledge: \"bot.ron\",\n";
    let knowledge = r#"(sensors: {"health": Float, "enemy": Object({"distance": Float})}, operators: {"a": ()})"#;
    for (sensors, words) in [
        (r#""h\x65alth": 1, "@h\x65lth": 2"#, "`health`"),
        (r#""enemy": {"@dist\x61nse": 1}"#, "`distance`"),
        (r#""enemy": (@distanse: 1)"#, "`distance`"),
    ] {
        assert_blames(&format!("{head}cases: {{\"c\": [(see: {{{sensors}}}, stack: \"a\")]}})"), words, |path| {
            fs::write(path.with_file_name("bot.ron"), knowledge).unwrap();
            let failure = Loader::new().test(path)?.cases.remove(0).failure;
            failure.map_or(Ok(()), |failure| Err(failure.into()))
        });
    }
}
