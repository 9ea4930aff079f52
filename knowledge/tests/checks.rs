//! The mistakes that loading catches, and where it says that they are.

use std::fs;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use tercel_engine::{Kind, Vocabulary};
use tercel_knowledge::{Diagnostic, Loader, Severity, builtins, soar_text};

fn loader() -> Loader {
    let side = || Kind::choice(["left", "right"]);
    let sensors = [
        ("clock", Kind::Integer),
        ("health", Kind::Float),
        ("sound", side()),
        ("enemy", Kind::set([("distance", Kind::Float)])),
    ];
    let commands = [("turn", Kind::object([("side", side()), ("speed", Kind::Float)]))];
    Loader::new().game(Vocabulary::new("yard").sensors(sensors).commands(commands))
}

fn findings(name: &str, text: &str) -> Vec<Diagnostic> {
    loader().text(name, text).map_or_else(|error| error.0, |loaded| loaded.warnings)
}

/// `@` marks where the one finding should point.
fn assert_finds(name: &str, marked: &str, severity: Severity, words: &str) {
    let found = findings(name, &format!("\n{}", marked.replace('@', "")));
    let [finding] = &found[..] else { panic!("{marked}: {found:#?}") };
    let position = finding.position.as_ref().unwrap();
    assert!(finding.message.contains(words) && finding.severity == severity, "{marked}: {finding}");
    assert_eq!(position.line, 2, "{finding}");
    marked.find('@').iter().for_each(|at| assert_eq!(position.column as usize, at + 1, "{finding}"));
}

#[test]
fn mistakes_in_an_operator_are_errors_at_their_place() {
    for (fields, words) in [
        (r#"when: "@helth < 5""#, "did you mean `health`?"),
        (r#"when: "sound == @'lfet'""#, "did you mean `left`?"),
        (r#"when: "sound == @left""#, "'left'"),
        (r#"when: "sound in ['left', @'rigth']""#, "did you mean `right`?"),
        (r#"when: "health == @'low'""#, "not a number"),
        (r#"when: "@sound < 5""#, "compares numbers"),
        (r#"when: "@sound == health""#, "compares one of left, right with a number"),
        (r#"when: "@health""#, "not true or false"),
        (r#"when: "health @= 5""#, "`==`"),
        (r#"when: "any(e in enemy, e.@distanse < 5)""#, "did you mean `distance`?"),
        (r#"when: "any(e in enemy) and @e.distance < 5""#, "nothing here defines it"),
        (r#"when: "@neerest(enemy)""#, "did you mean `nearest`?"),
        (r#"hold: "@trun(side: 'left')""#, "did you mean `turn`?"),
        (r#"hold: "turn(@sid: 'left')""#, "did you mean `side`?"),
        (r#"hold: "turn(side: if(enemy, 'left', @'rihgt'))""#, "did you mean `right`?"),
        (r#"once: "turn(@status: 1)""#, "where the game answers"),
        (r#"hold: "turn(speed: @sound)""#, "not a number"),
        (r#"hold: "turn(speed: enemy.@distance)""#, "several values"),
        (r#"on_start: "set @shots = 1""#, "no variable `shots`"),
        (r#"consider: "@cooldwon 5""#, "did you mean `cooldown`?"),
        (r#"script: {"one": (next: "@on")}"#, "did you mean `one`?"),
        (r#"operators: {"b": (), "@b": ()}"#, "defined twice"),
        (r#"operators: {"b": (), "c": ()}, prefer: ["b > c", "@c > b"]"#, "better than itself"),
        (r#"claims: "hands", operators: {"b": (claims: "@hand")}"#, "did you mean `hands`?"),
        (r#"@wehn: "enemy""#, "did you mean `when`?"),
    ] {
        assert_finds("bot.ron", &format!("(operators: {{\"a\": ({fields})}})"), Severity::Error, words);
    }
}

#[test]
fn mistakes_in_a_file_are_errors_at_their_place() {
    for (fields, words) in [
        (r#"shared: {"x": (operators: {"y": (like: "@x")})}, add: {"a/b": (like: "x")}"#, "cycle: x -> x"),
        (r#"facts: {"x": "y", "y": "not @x"}"#, "x -> y -> x"),
        (r#"facts: {"x": "true"}, parameters: {"x": 1}"#, "defined twice"),
        (r#"facts: {"@health": "1"}"#, "already a sensor"),
        (r#"remove: "@b""#, "no operator `b`"),
        (r#"import: "@gaurd""#, "did you mean `guard`?"),
        (r#"clock: "@time", timers: "t""#, "needs the time"),
    ] {
        assert_finds("bot.ron", &format!("(operators: {{\"a\": ()}}, {fields})"), Severity::Error, words);
    }
    let deep = format!("(operators: {{\"a\": (when: \"{}enemy\")}})", "not ".repeat(4000));
    assert_finds("bot.ron", &deep, Severity::Error, "more than 400 words");
}

#[test]
fn large_files_load_or_are_refused_quickly() {
    let tower = |levels: usize| format!("({}{})", "operators: {\"a\": (".repeat(levels), ")}".repeat(levels));
    assert!(findings("bot.ron", &tower(90)).is_empty());
    assert!(findings("bot.ron", &tower(91))[0].message.contains("90 levels"));
    assert!(findings("bot.ron", &tower(100_000))[0].message.contains("nested too deeply"));
    let facts: String = (1..80).map(|n| format!("\"f{n}\": \"if(enemy, f{0}, f{0})\",", n - 1)).collect();
    assert!(findings("bot.ron", &format!("(facts: {{\"f0\": 1, {facts}}}, operators: {{\"a\": ()}})")).is_empty());
    let fan = |n: usize| format!("\"s{n}\": (operators: {{\"a\": (like: \"s{0}\"), \"b\": (like: \"s{0}\")}}),", n - 1);
    let shared: String = (1..60).map(fan).collect();
    let text = format!("(shared: {{\"s0\": (), {shared}}}, operators: {{\"a\": (like: \"s59\")}})");
    assert!(findings("bot.ron", &text)[0].message.contains("5000 operators"));
}

#[test]
fn an_operator_that_can_never_be_selected_is_warned_of() {
    for fields in [
        r#"priority: {"a": (), "@b": ()}"#,
        r#"operators: {"a": (), "@b": (rank: -1)}"#,
        r#"parameters: {"n": 1}, operators: {"@a": (when: "n > 2")}"#,
        r#"operators: {"a": (when: "health < 5", operators: {"@b": (when: "health > 9")})}"#,
        r#"operators: {"@a": (when: "sound == 'left' and sound == 'right'")}"#,
        r#"shared: {"@x": ()}, operators: {"a": (when: "enemy.distance < 1 and enemy.distance > 2")}"#,
    ] {
        assert_finds("bot.ron", &format!("({fields})"), Severity::Warning, "can never be selected");
    }
}

#[test]
fn soar_rules_are_checked_along_their_paths() {
    let shortcut = "sp {in (state <s> ^io.input-link <in>) --> (<s> ^in <in>)};";
    for (rule, words) in [
        ("(state <s> ^io.input-link.helth 5) --> (halt)", "did you mean `health`?"),
        ("(state <s> ^superstate.in.enemy <e>) -(<e> ^distanse) --> (halt)", "`enemy.distanse`"),
        ("(state <s> ^in.sound <> lfet) --> (halt)", "did you mean `left`?"),
        ("(state <s> ^in.health < low) --> (halt)", "not a number"),
        ("(state <s> ^io.output-link <out>) --> (<out> ^trun.side left)", "did you mean `turn`?"),
        ("(state <s> ^io.output-link <out>) --> (<out> ^turn.side rigth)", "did you mean `right`?"),
    ] {
        assert_finds("bot.soar", &format!("{shortcut} sp {{it {rule}}}"), Severity::Warning, words);
    }
}

#[test]
fn a_file_loads_the_same_however_it_was_saved() {
    let text = builtins().iter().find(|builtin| builtin.name == "sniper").unwrap().text;
    let wide = |order: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(order).collect();
    let narrow = [text.into(), format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.replace('\n', "\r")];
    let pasted = [text.replace(' ', "\u{a0}"), text.replace("cutoff: 0", "cutoff: 0.0")];
    let all = narrow
        .into_iter()
        .chain(pasted)
        .map(String::into_bytes)
        .chain([wide(u16::to_le_bytes), wide(u16::to_be_bytes)]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sniper.ron");
    let printed = all.map(|bytes| {
        fs::write(&path, bytes).unwrap();
        soar_text(Loader::new().file(&path).unwrap().knowledge.program())
    });
    let printed: Vec<_> = printed.collect();
    assert!(printed.iter().all(|other| *other == printed[0]));
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    /// An error from the rules behind a file would name a rule, which its author never wrote.
    #[test]
    fn any_words_give_an_error_of_the_notation_or_load(
        field in "when|hold|once|consider|each|until|lasts|rank",
        words in "(turn\\(speed: |rank |x in |)((health|enemy|sound|'left'|1|-2.5|elapsed|\\[1, 2\\]|count\\(enemy\\)|nearest\\(enemy\\)|é)(\\.distance|\\[sound\\]|)( and | or not | == | < | in | \\* | if |\\)|)){1,3}",
    ) {
        let found = findings("bot.ron", &format!("(operators: {{\"a\": ({field}: \"{words}\")}})"));
        prop_assert!(found.iter().all(|finding| finding.rule.is_none()), "{found:#?}");
    }
}

#[test]
fn mistakes_in_directives_and_cards_are_errors_at_their_place() {
    let library = r#"known_goals: (types: {"seen": (on: "e in enemy", keep: {"far": "e.distance"})}),
        responses: {"spin": (hold: "turn(side: 'left')")}, scripts: {"twirl": (like: "spin")},"#
        .replace('\n', "");
    for (fields, words) in [
        (r#"directives: [("@sean", "spin", 1, 0)]"#, "there is no goal type `sean`; did you mean `seen`?"),
        (r#"directives: [("seen", "@spun", 1, 0)]"#, "there is no response `spun`; did you mean `spin`?"),
        (r#"directives: [("seen", "spin", "goal.@near", 0)]"#, "has no `near`"),
        (r#"directives: [("seen", "spin", 1, "@sound")]"#, "not a number"),
        (r#"directives: [("unconditional", "spin", 1, "@0.5")]"#, "its decay is 0"),
        (r#"directives: [("seen", "spin", 1, 0), ("seen", "@spin", 2, 0)]"#, "`spin` is defined twice"),
        (r#"directives: [("seen", "spin", 1)]"#, "(goal type, response, weight, decay)"),
        (
            r#"decks: {"d": (cards: {"c": (when: "health < 1", want: "@twill", priority: 1)})}"#,
            "there is no script `twill`",
        ),
        (r#"decks: {"d": (cards: {"c": (when: "@helth < 1", want: "twirl", priority: 1)})}"#, "did you mean `health`"),
        (r#"decks: {"d": (priority: "@fear", cards: {"c": (want: "twirl", priority: 1)})}"#, "`fear` is not a sensor"),
        (r#"decks: {"d": (cards: {"c": (on: "e in enemy", at: "@e", want: "twirl", priority: 1)})}"#, "has no `x`"),
        (r#"decks: {"d": (cards: {"c": (want: "twirl")})}"#, "`priority`"),
        (r#"most_wants: "@0", decks: {"d": (cards: {"c": (want: "twirl", priority: 1)})}"#, "from 1 up"),
    ] {
        assert_finds("a.ron", &format!("({library} {fields})"), Severity::Error, words);
    }
}

#[test]
fn a_loader_replaces_parameters_and_refuses_unknown_ones() {
    let text = r#"(parameters: {"low": 30}, operators: {"flee": (when: "health < low", hold: "turn(side: 'left')")})"#;
    let rules = |loader: Loader, text: &str| soar_text(loader.text("a.ron", text).unwrap().knowledge.program());
    assert_eq!(rules(loader().parameters([("low", "45")]), text), rules(loader(), &text.replace("30", "45")));

    let fault =
        |name, file, text| loader().parameters([(name, "45")]).text(file, text).unwrap_err().0.remove(0).message;
    assert_eq!(fault("lov", "a.ron", text), "a.ron has no parameter `lov`; did you mean `low`?");
    assert_eq!(fault("low", "a.soar", ""), "a.soar is Soar rules, so it has no parameter `low`");
}
