//! What an author is told of mistakes in variables, commands, steps, plans, teams and cases.

use std::fs;

use tercel::{Loader, read_vocabulary, vocabulary_text};

const DECLARED: &str = r#"sensors: {"clock": Float, "speed": Float, "route": Set(Object({"id": Integer, "x": Integer}))},
    commands: {"walk": Object({"x": Integer})}, events: {"noise": Object({"x": Integer})},"#;

/// The errors or the warnings of a file with these fields.
fn told(fields: &str) -> String {
    match Loader::new().text("a.ron", &format!("({DECLARED} {fields})")) {
        Ok(loaded) => loaded.warnings.iter().map(ToString::to_string).collect(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn each_mistake_is_named_and_its_correction_is_not() {
    let modes = r#"variables: {"mode": "'calm'"}, operators: {"a": (when: "mode == '@'", on_done: "set mode = 'alert'", lasts: 1)}"#;
    let operator = |fields: &str| format!(r#"pools: {{"tokens": 2}}, operators: {{"a": ({fields})}}"#);
    let shared = r#"shared: {"go": (locals: {"pace": 1}, do: "walk(x: pace)")}, operators: {"a": (like: "go(@: 2)")}"#;
    let card =
        r#"decks: {"d": (cards: {"c": (on: "n in noise", @want: "s", priority: 1)})}, scripts: {"s": (lasts: 3)}"#;
    for (fields, wrong, right, words) in [
        (modes.into(), "alret", "alert", "did you mean `alert`?"),
        (operator(r#"hold: "walk(@)""#), "", "x: 1", "`walk` is given with none of its parameters"),
        (operator(r#"hold: "walk(x: @)""#), "speed / 2", "round(speed / 2)", "fraction"),
        (operator(r#"script: {"b": (hold: "walk(x: 1)"@), "c": ()}"#), "", ", lasts: 1", "`a/b` can never end"),
        (operator(r#"@: "walk(x: 1)""#), "on-start", "on_start", "did you mean `on_start`?"),
        (operator(r#"wait: "@""#), "nosie", "noise", "did you mean `noise`?"),
        (operator(r#"each: "n in @", do: "walk(x: n.x)""#), "noise", "route", "an event lasts one tick"),
        (operator(r#"reserves: "@""#), "token", "tokens", "did you mean `tokens`?"),
        (operator(r#"pick: "w in route by @w.x", do: "walk(x: w.x)""#), "", "least ", "say which is picked"),
        (operator(r#"@: "walk(x: 1) if reason == 'lost'", timeout: 1"#), "on_start", "on_fail", "`reason`"),
        (
            operator(r#"achieve: "speed > 1", plan: {"b": (@do: "walk(x: 1)")}"#),
            "",
            r#"gives: "speed += 1", "#,
            "say what it `gives`",
        ),
        (
            operator(r#"for: "w in route", @"#),
            r#"do: "walk(x: 1)""#,
            r#"script: {"b": (do: "walk(x: w.x)")}"#,
            "`for` goes through",
        ),
        (operator(r#"@: "noise", do: "walk(x: 1)""#), "when", "needs", "an event lasts one tick"),
        (operator(r#"pick: "w in route by @ w.x", do: "walk(x: w.x)""#), "highest", "most", "`by most ...`"),
        (operator(r#"each: "w in route", reserves: "@""#), "w.id", "w", "reserve `w` itself"),
        (operator(r#"fail: "@speed > 1""#), "", "fast if ", "give a word for the reason"),
        (operator(r#"fail: "@""#), "route", "busy if route", "it always fails"),
        (operator(r#"retry: 2, @: "walk(x: 1)""#), "hold", "do", "`a` cannot fail"),
        (operator(r#"try: {"b": (@: "walk(x: 1)"), "c": ()}"#), "on_start", "do", "`a/b` cannot fail"),
        (operator(r#"script: {"b": (@: {"c": (do: "walk(x: 1)")}), "d": ()}"#), "priority", "try", "never be done"),
        (operator(r#"achieve: "speed > 1", plan: {"b": (gives: "speed @ 2", lasts: 1)}"#), "==", "=", "gives a change"),
        (operator(r#"achieve: "speed > 1", plan: {"b": (gives: "speed = 2"@)}"#), "", ", lasts: 1", "does nothing"),
        (card.into(), "", "expires: 9, ", "give it `expires`"),
        (shared.into(), "pase", "pace", "did you mean `pace`?"),
        (
            r#"facts: {"f": "@"}, operators: {"a": (when: "f")}"#.into(),
            "selected",
            "speed > 1",
            "it can only stand in one",
        ),
    ] {
        let (mistake, correction) = (told(&fields.replace('@', wrong)), told(&fields.replace('@', right)));
        assert!(
            mistake.contains(words) && mistake.contains("a.ron:") && !mistake.contains("r#"),
            "{fields}: {mistake}"
        );
        assert_eq!(correction, "", "{fields}");
    }
    assert_eq!(told(r#"variables: {"i": 0}, operators: {"a": (hold: "walk(x: route[i].x)")}"#), "");
}

#[test]
fn a_games_own_vocabulary_is_declared_once_in_a_file() {
    let (folder, declared) =
        (tempfile::tempdir().unwrap(), Loader::new().text("a.ron", &format!("({DECLARED})")).unwrap());
    let game = declared.vocabulary().unwrap().clone();
    let text = vocabulary_text(&game);
    let load = |json: &str, when: &str| {
        fs::write(folder.path().join("maze.json"), json).unwrap();
        fs::write(
            folder.path().join("a.ron"),
            format!(r#"(import: "maze.json", operators: {{"a": (when: "{when}")}})"#),
        )
        .unwrap();
        Loader::new().file(folder.path().join("a.ron")).map_err(|error| error.to_string())
    };
    for json in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        assert_eq!(load(&json, "noise and speed > 1").unwrap().vocabulary(), Some(&game));
        assert_eq!(read_vocabulary(folder.path().join("maze.json")).unwrap(), game);
    }
    assert!(load(&text, "sped > 1").unwrap_err().contains("did you mean `speed`?"));
    assert!(load(&text.replace("Float", "Flaot"), "speed").unwrap_err().contains("maze.json:4:"));
}

#[test]
fn a_case_can_be_wrong_about_each_thing_that_it_states() {
    let folder = tempfile::tempdir().unwrap();
    let knowledge = r#"(events: {"noise": Object({"x": Integer})}, variables: {"count": 0}, team: {"alarm": 0}, traits: {"calm": 1},
        operators: {"a": (when: "health > 0", on_start: ["first()", "set count = count + 1"], do: "second()")})"#;
    fs::write(folder.path().join("a.ron"), knowledge).unwrap();
    fs::write(folder.path().join("b.ron"), knowledge.replace("\"a\"", "\"b\"")).unwrap();
    let test = |step: &str| {
        let cases =
            format!(r#"(knowledge: "a.ron", pending: "second", cases: {{"c": [(see: {{"health": 1}}, {step})]}})"#);
        fs::write(folder.path().join("cases.ron"), cases).unwrap();
        let verdicts = Loader::new().test(folder.path().join("cases.ron")).unwrap();
        String::from_iter(verdicts.warnings.iter().chain(&verdicts.cases[0].failure).map(ToString::to_string))
    };
    for (step, wrong, right, words) in [
        (r#"commands: [@], in_order: true"#, r#""second()", "first()""#, r#""first()", "second()""#, "in the order"),
        (r#"values: {"count": @}"#, "None", "1", "expected `count` to be missing, but it is 1"),
        (r#"values: {"@": 1}"#, "cuont", "count", "did you mean `count`?"),
        (r#"), (answer: {"@": Complete}, values: {"count": 2}"#, "first", "second", "list it in the file's `pending`"),
        (r#"), (reload: "@.ron", stack: "b", values: {"count": 2}"#, "a", "b", "tick 2: expected the stack [b]"),
        (r#"send: {"noise": {"x": @}}, stack: "a""#, "1.5", "1", "`noise.x` is 1.5"),
        (r#"team: {"@": 1}, values: {"alarm": 1}"#, "count", "alarm", "no team variable `count`"),
        (r#"traits: {"calm": @}, values: {"calm": 2}"#, "true", "2", "that trait is a number"),
        (r#"), (see: {"@": 1}, stack: "a""#, "helth", "health", "never reads `helth`; did you mean `health`?"),
    ] {
        let mistake = test(&step.replace('@', wrong));
        assert!(mistake.contains(words) && mistake.contains("cases.ron:1:"), "{step}: {mistake}");
        assert_eq!(test(&step.replace('@', right)), "");
    }
}
