//! What an author gets from the editor. In each text, `§` is the cursor.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tercel_editor::{Class, Heading, Level, Lines, Renaming, Workspace};
use tercel_engine::{Kind, Random, Vocabulary};
use tercel_knowledge::builtins;

struct Editor {
    folder: tempfile::TempDir,
    workspace: Workspace,
}

impl Editor {
    fn new() -> Self {
        let enemy =
            Kind::set([("id", Kind::Integer), ("range", Kind::Float), ("mood", Kind::choice(["calm", "angry"]))]);
        let yard = Vocabulary::new("yard")
            .sensors([("clock", Kind::Float), ("health", Kind::Float), ("enemy", enemy)])
            .events([("noise", Kind::object([("loudness", Kind::Float)]))])
            .commands([("run", Kind::object([("speed", Kind::Float), ("gait", Kind::choice(["trot", "gallop"]))]))]);
        let folder = tempfile::tempdir().unwrap();
        let mut workspace = Workspace::new(folder.path().join("built-in"));
        workspace.games = [yard.clone()].into();
        workspace.usual_game = Some(yard.into());
        Self { folder, workspace }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn save(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// Returns the file's path and the cursor's offset.
    fn open(&mut self, name: &str, text: &str) -> (PathBuf, usize) {
        self.workspace.open(self.path(name), text.replace('§', ""));
        (self.path(name), text.find('§').unwrap_or(0))
    }

    fn offered(&mut self, name: &str, text: &str) -> Vec<String> {
        let (path, cursor) = self.open(name, text);
        self.workspace.completion(&path, cursor).symbols.into_iter().map(|symbol| symbol.name).collect()
    }

    /// The words that each error marks, and its message.
    fn errors(&mut self, name: &str, text: &str) -> Vec<(String, String)> {
        let (path, _) = self.open(name, text);
        let errors = self.workspace.problems(&path).into_iter().filter(|problem| problem.level == Level::Error);
        errors.map(|problem| (text[problem.span].into(), problem.message)).collect()
    }

    fn marked(&mut self, name: &str, text: &str) -> Vec<String> {
        self.errors(name, text).into_iter().map(|(words, _)| words).collect()
    }

    /// The file that the name at the cursor is defined in, and its text from there on.
    fn definition(&mut self, name: &str, text: &str) -> (String, String) {
        let (path, cursor) = self.open(name, text);
        let place = self.workspace.mention_at(&path, cursor).unwrap().symbol.unwrap().place.unwrap();
        let file = place.path.file_name().unwrap().to_string_lossy().into();
        (file, self.workspace.text(&place.path).unwrap()[place.span.start..].into())
    }

    /// Renames the name at the cursor, and leaves the changed files open.
    fn rename(&mut self, name: &str, text: &str, new: &str) -> Result<(), String> {
        let (path, cursor) = self.open(name, text);
        let (new, places) = Renaming::at(&self.workspace, &path, cursor)?.to(new)?;
        for place in places {
            let mut text = self.workspace.text(&place.path).unwrap().to_string();
            text.replace_range(place.span, &new);
            self.workspace.open(place.path.to_path_buf(), text);
        }
        Ok(())
    }

    fn text(&self, name: &str) -> String {
        self.workspace.text(&self.path(name)).unwrap().to_string()
    }
}

#[test]
fn a_mistake_is_marked_at_its_word_however_the_file_was_saved() {
    let text = "// é\n(facts: {\"hurt\": \"'😀e\u{301}' != '\\\\' and\\thelth < 5\"},\n operators: {\"flee\": (when: \"hurt\")})\n";
    for text in [text.into(), text.replace('\n', "\r\n"), text.replace('\n', "\r"), format!("\u{feff}{}", &text[6..])] {
        let errors = Editor::new().errors("a.ron", &text);
        assert!(errors.iter().any(|(words, message)| words == "helth" && message.contains("`health`")), "{errors:?}");
    }
}

#[test]
fn a_half_written_file_still_has_its_other_mistakes_marked() {
    let file = |line: &str| {
        format!("(\n  operators: {{\n    \"a\": (\n      {line}\n    ),\n    \"b\": (when: \"helth < 5\"),\n  }},\n)\n")
    };
    let lines = [
        ("when: \"health < 5", vec!["\"health < 5"]),
        ("when: \"abs(helf) < 5,\n      lasts: 1", vec!["\"abs(helf) < 5", "helf"]),
        ("script: {\"c\": (when: \"enemy)},", vec!["\"enemy"]),
        ("when:", vec!["when:"]),
        ("wh", vec!["wh"]),
        ("whem: \"enemy\",", vec!["whem"]),
        ("when: \"enemy\" hold: \"run(sped: 1)\"", vec!["\"", "sped"]),
        ("when:\n      hold: \"run(speed: 1)\",", vec!["when:"]),
        ("hold: [\"run(speed: 1)\"", vec!["["]),
        ("script: {\"c\": (when: \"enemy", vec!["\"enemy", "(", "{"]),
        ("lasts: 3,,", vec![","]),
    ];
    for (line, mut expected) in lines {
        expected.push("helth");
        assert_eq!(Editor::new().marked("a.ron", &file(line)), expected, "{line}");
    }
    assert_eq!(
        Editor::new().marked("a.ron", r#"(operators: {"a": (when: "helth"#),
        ["\"helth", "(", "{", "(", "helth"]
    );
}

#[test]
fn an_error_in_an_import_is_shown_where_that_is_imported_and_an_unsaved_buffer_counts() {
    let mut editor = Editor::new();
    editor.save("base.ron", r#"(facts: {"hurt": "helth < 5"})"#);
    let text = r#"(import: "./base.ron", operators: {"flee": (when: "hurt")})"#;
    let errors = editor.errors("a.ron", text);
    assert!(
        matches!(&errors[..], [(words, message)] if words == "./base.ron" && message.contains("base.ron:1:19")),
        "{errors:?}"
    );
    editor.open("base.ron", r#"(facts: {"hurt": "health < 5"})"#);
    assert_eq!(editor.errors("a.ron", text), []);
}

#[test]
fn a_file_can_name_its_game_and_its_hosts_functions() {
    let mut editor = Editor::new();
    editor.workspace.usual_game = None;
    let text = r#"(operators: {"a": (when: "luck(helth) > 1 and enemy and clock > health")})"#;
    assert_eq!(editor.marked("a.ron", &format!("// functions: luck\n{text}")), [""; 0]);
    let hint = &editor.workspace.problems(&editor.path("a.ron"))[0];
    assert!(hint.level == Level::Hint && hint.message.contains("// game: yard"));
    assert_eq!(editor.marked("a.ron", &format!("// A dog.\n// game: yard\n// functions: luck\n{text}")), ["helth"]);
    editor.save("pen.json", &tercel_knowledge::vocabulary_text(&editor.workspace.games[0]));
    assert_eq!(editor.marked("a.ron", &format!("// game: pen.json\r\n// functions: luck\r\n{text}")), ["helth"]);
}

#[test]
fn other_ron_files_are_left_alone() {
    for text in [r#"(players: ["a"], ticks: "#, "Window(width: 3, title: 4)", "(width: 3, height: [)", "[1, 2]", ""] {
        let mut editor = Editor::new();
        let (path, _) = editor.open("a.ron", text);
        assert_eq!((editor.workspace.problems(&path).len(), editor.workspace.mentions(&path).len()), (0, 0), "{text}");
    }
}

#[test]
fn a_file_whose_only_field_is_misspelt_is_still_knowledge() {
    assert_eq!(Editor::new().marked("a.ron", "(prority: {})"), ["prority"]);
    assert_eq!(Editor::new().marked("a.ron", "// game: yard\n(tactics: {})"), ["tactics"]);
    assert_eq!(Editor::new().offered("a.ron", "// game: §\n()"), ["yard"]);
}

#[test]
fn completion_offers_what_can_stand_there() {
    let whole = [
        ("when: \"enemy.§", "id range mood"),
        ("when: \"foe.ra§ < 3\"", "id range mood"),
        ("each: \"e in enemy where e.mood == '§'\"", "calm angry"),
        ("when: \"foe.mood in ['calm', 'a§\"", "calm angry"),
        ("each: \"e in enemy\", script: {\"b\": (when: \"e.§\")}", "id range mood"),
        ("when: \"any(s in seen where s.§\"", "far age previously-known settled"),
        ("hold: \"run(§)\"", "speed gait"),
        ("hold: \"run(speed: 2, gait: '§')\"", "trot gallop"),
        ("on: {\"n in noise\": \"set shots = n.§\"}", "loudness"),
        ("locals: {\"tries\": 0}, on_start: \"set §\"", "tries shots mode"),
        ("on_start: \"start §\"", "alarm"),
        ("on_start: \"set mode = 'wild'\", when: \"mode == '§'\"", "tame wild"),
        ("like: \"§\"", "look"),
        ("operators: {\"x\": (), \"y\": ()}, prefer: \"x > §\"", "x y"),
        ("script: {\"x\": (next: \"§\"), \"y\": ()}", "x y end"),
        ("consider: \"§\"", "rank bonus times veto inertia commit cooldown"),
        ("learn: (reward: \"health\", §)", "by"),
        ("when: \"health\" // §\n", ""),
    ];
    let some = [
        ("when: \"§\"", "foe health noise selected count", "run when"),
        ("when: \"health < 5 and fo§", "foe", "id"),
        ("when: \"health §\"", "and or", "health"),
        ("hold: \"§\"", "run", "set health"),
        ("once: \"§\"", "run set", "health"),
        ("hold: \"run(speed: 1) if §\"", "health", "run"),
        ("when: \"any(e in enemy) and §\"", "enemy", "e"),
        ("when: \"foe\", §", "hold until", "when facts"),
        ("\n  ho§\n  when: \"foe\"", "hold", "when"),
    ];
    let offered = |fields: &str| {
        let text = format!(
            r#"(facts: {{"foe": "near", "near": "least(e in enemy, e.range)"}}, variables: {{"shots": 0, "mode": "'tame'"}}, timers: "alarm",
                memories: {{"seen": (each: "e in enemy", keep: {{"far": "e.range"}})}}, shared: {{"look": ()}},
                operators: {{"a": ({fields}
                )}})"#
        );
        Editor::new().offered("a.ron", &text)
    };
    for (fields, expected) in whole {
        assert_eq!(offered(fields).join(" "), expected, "{fields}");
    }
    for (fields, wanted, unwanted) in some {
        let names = offered(fields);
        let has = |name: &str| names.iter().any(|own| own == name);
        assert!(wanted.split(' ').all(has) && !unwanted.split(' ').any(has), "{fields}: {names:?}");
    }
    assert!(Editor::new().offered("a.ron", "(§)").contains(&"operators".into()));
    assert!(Editor::new().offered("a.ron", "(import: \"§\")").contains(&"shooter".into()));
    assert!(
        Editor::new()
            .offered("a.ron", r#"(import: "shooter", change: {"retreat/§": ()})"#)
            .contains(&"take-cover".into())
    );
    assert_eq!(
        Editor::new().offered("a.ron", r#"(sensors: {"fog": Set(Object({"dense": Float}))}, facts: {"a": "§"})"#)[..2],
        ["a", "fog"]
    );
}

#[test]
fn hovering_tells_what_a_name_is() {
    let mut editor = Editor::new();
    let text = "(facts: {\n  // The nearest\n  // of them.\n  \"foe\": \"least(e in enemy, e.range)\",\n}, operators: {\"a\": (when: \"f§oe\")})";
    let (path, cursor) = editor.open("a.ron", text);
    let symbol = editor.workspace.mention_at(&path, cursor).unwrap().symbol.unwrap();
    assert_eq!(
        [symbol.noun, &symbol.code, &symbol.meaning],
        ["fact", "least(e in enemy, e.range)", "The nearest of them."]
    );
    assert_eq!(symbol.kind_in_words().unwrap(), "an object with id, range, mood");
    let field = editor.workspace.mention_at(&path, text.find("when").unwrap()).unwrap().symbol.unwrap();
    assert!(field.meaning.contains("only while this is true"));
}

#[test]
fn a_definition_is_found_across_imports_and_in_built_in_files() {
    let mut editor = Editor::new();
    editor.save("base.ron", r#"(import: "shooter", shared: {"look": (each: "seen in enemy")}, facts: {"hurt": "1"})"#);
    let found = [
        (r#"operators: {"a": (when: "hu§rt")}"#, "base.ron", r#"hurt": "1""#),
        (r#"operators: {"a": (when: "los§ing")}"#, "shooter.ron", r#"losing": "#),
        (r#"operators: {"a": (like: "lo§ok")}"#, "base.ron", r#"look": ("#),
        (r#"operators: {"a": (like: "look", when: "se§en.id")}"#, "base.ron", "seen in enemy"),
        (r#"change: {"retreat/take-§cover": (rank: 1)}"#, "shooter.ron", r#"take-cover": (when"#),
        (r#"add: {"look/b": (when: "se§en")}"#, "base.ron", "seen in enemy"),
        (r#"operators: {"a": (gives: "§e.id = 1 for e in enemy")}"#, "a.ron", "e in enemy"),
    ];
    for (fields, file, start) in found {
        let (own_file, text) = editor.definition("a.ron", &format!(r#"(import: "base.ron", {fields})"#));
        assert!(own_file == file && text.starts_with(start), "{fields}: {own_file}: {text:.40}");
    }
    assert_eq!(editor.definition("a.ron", r#"(import: "ba§se.ron")"#).0, "base.ron");
}

const BASE: &str = r#"(parameters: {"low": 30}, operators: {"flee": (when: "health < low", script: {
    "dash": (hold: "run(speed: low, gait: 'trot')", lasts: 1, next: "dash"), "low": ()})})"#;
const TAILORED: &str = r#"(import: "base.ron", parameters: {"low": 50}, change: {"flee/dash": (lasts: "low")})"#;
const CASES: &str =
    r#"(knowledge: "brave.ron", cases: {"c": [(see: {"health": 1}, stack: "flee/dash", values: {"low": 50})]})"#;

#[test]
fn a_rename_reaches_importers_and_cases_and_nothing_else() {
    let mut editor = Editor::new();
    for (name, text) in [("brave.ron", TAILORED), ("brave.cases.ron", CASES), ("other.ron", BASE)] {
        editor.save(name, text);
    }
    editor.rename("base.ron", &BASE.replace("< low", "< l§ow"), "limit").unwrap();
    assert_eq!(editor.text("base.ron"), BASE.replacen("low", "limit", 3));
    editor.rename("brave.ron", &editor.text("brave.ron").replace("/dash", "/d§ash"), "bolt").unwrap();
    assert_eq!(editor.text("base.ron"), BASE.replacen("low", "limit", 3).replace("dash", "bolt"));
    for (name, text) in [("brave.ron", TAILORED), ("brave.cases.ron", CASES)] {
        assert_eq!(editor.text(name), text.replace("low", "limit").replace("dash", "bolt"));
    }
    assert_eq!(editor.text("other.ron"), BASE);
}

#[test]
fn a_rename_that_could_change_behaviour_is_refused() {
    let refused = [
        (r#"(import: "shooter", parameters: {"wou§nded": 1})"#, "x", "built-in shooter.ron"),
        (r#"(facts: {"a": "hea§lth"})"#, "x", "sensor"),
        (r#"(facts: {"§a": "1", "b": "2"})"#, "b", "already means"),
        (r#"(facts: {"§a": "1", "b": "any(e in enemy where e.id == a)"})"#, "e", "already means"),
        (r#"(facts: {"§a": "1"})"#, "two words", "A name starts"),
        (r#"(facts: {"§a": "1"})"#, "health", "already a sensor"),
        (r#"(operators: {"§a": (), "b": ()})"#, "b", "would make an error"),
        (r#"(shared: {"s": (when: "e.id > 1")}, operators: {"a": (each: "§e in enemy", like: "s")})"#, "x", "shared"),
        (r#"(import: "r.soar", facts: {"§calm": "1"})"#, "x", "Soar rules of r.soar"),
    ];
    for (text, new, cause) in refused {
        let mut editor = Editor::new();
        editor.save("r.soar", "sp {r (state <s> ^known.calm 1) --> (<s> ^seen 1)}");
        let refusal = editor.rename("a.ron", text, new).unwrap_err();
        assert!(refusal.contains(cause), "{text}: {refusal}");
    }
}

#[test]
fn cases_are_run_and_completed() {
    let mut editor = Editor::new();
    editor.save("base.ron", BASE);
    editor.save("brave.ron", TAILORED);
    assert_eq!(editor.errors("a.cases.ron", CASES), []);
    assert_eq!(editor.errors("a.cases.ron", &CASES.replace(": 1}", ": 99}")).len(), 1);
    let step = |fields: &str| format!(r#"(knowledge: "brave.ron", cases: {{"c": [({fields})]}})"#);
    assert_eq!(editor.offered("a.cases.ron", &step(r#"see: {"§"}"#)), ["clock", "health", "enemy"]);
    assert_eq!(editor.offered("a.cases.ron", &step(r#"see: {"enemy": [{"mood": "§"}]}"#)), ["calm", "angry"]);
    assert_eq!(editor.offered("a.cases.ron", &step(r#"stack: "flee/§""#)), ["dash", "low"]);
    assert_eq!(editor.offered("a.cases.ron", &step(r#"commands: "run(§)""#)), ["speed", "gait"]);
}

#[test]
fn the_outline_has_operators_within_operators() {
    fn shown(headings: &[Heading]) -> String {
        Vec::from_iter(headings.iter().map(|it| format!("{}({})", it.name, shown(&it.children)).replace("()", "")))
            .join(" ")
    }
    let mut editor = Editor::new();
    let (path, _) = editor.open("a.ron", &BASE[..BASE.len() - 3]);
    assert_eq!(shown(&editor.workspace.outline(&path)), "parameters(low) operators(flee(dash low))");
    let (path, _) = editor.open("a.soar", "sp {one (state <s>\nsp {two*b (state <s> ^a |}|) --> (halt)}\n# sp {no}");
    assert_eq!(shown(&editor.workspace.outline(&path)), "one two*b");
}

#[test]
fn the_words_within_a_string_have_classes() {
    let mut editor = Editor::new();
    let text =
        r#"(facts: {"k": "1"}, operators: {"a": (each: "e in enemy", hold: "run(speed: abs(e.id) * 2) if k == 'x'")})"#;
    let (path, _) = editor.open("a.ron", text);
    let mentions = editor.workspace.mentions(&path);
    let words = |class| {
        Vec::from_iter(mentions.iter().filter(|it| it.class == class).map(|it| &text[it.span.clone()])).join(" ")
    };
    let classes = [Class::Definition, Class::Argument, Class::Sensor, Class::Command, Class::Function, Class::Keyword];
    assert_eq!(classes.map(words), ["k k", "e e", "enemy speed id", "run", "abs", "in if"]);
    assert_eq!([Class::Number, Class::Constant, Class::Operator].map(words), ["1 2", "x", "a"]);
}

#[test]
fn soar_text_is_checked_completed_and_renamed() {
    let mut editor = Editor::new();
    let rule = |conditions: &str, actions: &str| format!("sp {{r (state <s> ^io <io>) {conditions} --> {actions}}}\n");
    assert_eq!(editor.offered("a.soar", &rule("(<e> ^§) (<io> ^input-link.enemy <e>)", "")), ["id", "range", "mood"]);
    assert_eq!(editor.offered("a.soar", &rule("(<io> ^input-link.enemy.mood §)", ""))[..3], ["calm", "angry", "<s>"]);
    assert_eq!(editor.offered("a.soar", &rule("(<io> ^output-link <out>)", "(<out> ^run.§)")), ["speed", "gait"]);
    assert!(editor.offered("a.soar", "sp {r (state <s> ^own 1 ^§\nsp {q").starts_with(&["io".into()]));
    assert_eq!(
        editor.marked("a.soar", &(rule("", "(<s> ^a <b> ^)") + &rule("", "(<s> ^b 1)").replace("{r", "{q"))).len(),
        1
    );
    let both = rule("", "(<i§o> ^a 1)") + &rule("", "(<io> ^b 1)").replace("{r", "{q");
    assert!(editor.rename("a.soar", &both, "s").is_err());
    editor.rename("a.soar", &both, "link").unwrap();
    assert_eq!(editor.text("a.soar"), both.replace('§', "").replacen("<io>", "<link>", 2));
    editor.save("other.soar", &rule("", "(<s> ^c 1)").replace("{r", "{taken"));
    assert!(
        editor.rename("a.soar", &rule("", "(halt)").replace("{r", "{§r"), "taken").unwrap_err().contains("other.soar")
    );
    assert_eq!(editor.offered("a.soar", "source §"), ["other.soar"]);
    assert_eq!(editor.offered("a.soar", "sp {r (state <s> ^io.input-link.enemy.mood §")[0], "calm");
    fs::create_dir(editor.path("rules")).unwrap();
    editor.save("rules/b.soar", "# here");
    assert_eq!(editor.definition("a.soar", "pushd rules\nsource b§.soar\npopd"), ("b.soar".into(), "# here".into()));
}

#[test]
fn lines_count_in_utf_16() {
    let text = "a😀b\r\né\rx";
    let lines = Lines::new(text);
    for (offset, position) in [(5, (0, 3)), (1, (0, 1)), (10, (1, 1)), (11, (2, 0))] {
        assert_eq!((lines.position(offset), lines.offset(position)), (position, offset));
    }
    assert_eq!([(0, 99), (9, 0)].map(|position| lines.offset(position)), [6, text.len()]);
}

#[test]
fn built_in_knowledge_has_no_errors_and_no_damage_to_it_breaks_the_editor() {
    let (mut workspace, mut random) = (Workspace::new("/built-in".into()), Random::new(1));
    let mut below = |limit: usize| (random.fraction() * limit as f64) as usize;
    for builtin in builtins() {
        let path = Path::new("/own").join(builtin.file);
        workspace.open(path.clone(), builtin.text);
        assert_eq!(workspace.problems(&path).iter().find(|it| it.level == Level::Error), None, "{}", builtin.name);
        assert!(!workspace.mentions(&path).is_empty(), "{}", builtin.name);
        for _ in 0..12 {
            let start = builtin.text.floor_char_boundary(below(builtin.text.len()));
            let end = builtin.text.floor_char_boundary(start + [0, 1, 9, 99_999][below(4)]);
            let typed = ["", "\"", "'", "(", ")", "]", "}", "é", "\\", ".", "/*", "r#\"", ":", "|", "^"][below(15)];
            let text = format!("{}{typed}{}", &builtin.text[..start], &builtin.text[end..]);
            workspace.open(path.clone(), &*text);
            let spans = workspace.problems(&path).into_iter().map(|problem| problem.span);
            let spans = spans.chain(workspace.mentions(&path).into_iter().map(|mention| mention.span));
            for span in spans.chain([workspace.completion(&path, start).span]) {
                assert!(text.get(span).is_some(), "{text}");
            }
        }
    }
}

#[test]
fn nesting_and_circles_have_an_end() {
    let mut editor = Editor::new();
    editor.save(
        "b.ron",
        r#"(import: "a.ron", shared: {"x": (like: "y"), "y": (like: "x")}, facts: {"f": "g", "g": "f"})"#,
    );
    let texts = [
        r#"(import: "b.ron", change: {"x/z": (when: "f.§")})"#.to_owned(),
        format!("(operators: {}§", r#"{"a": (operators: "#.repeat(5_000)),
        format!(r#"(facts: {{"a": "{}§"}})"#, "(".repeat(5_000)),
    ];
    for text in texts {
        assert!(editor.offered("a.ron", &text).len() < 100);
        assert!(!editor.errors("a.ron", &text.replace('§', "")).is_empty());
    }
}
