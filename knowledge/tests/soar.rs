//! Loading Soar text: what it means, how files may be saved, and what mistakes are told.

use std::{fs, path::Path};

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use tercel_engine::{Agent, Observer, Stop};
use tercel_knowledge::{LoadError, Loaded, Loader, builtins};

const TOP: &str = "(state <s> ^superstate nil)";

struct Output(String);

impl Observer for Output {
    fn wants_text(&self) -> bool {
        true
    }

    fn wrote(&mut self, text: &str) {
        self.0.push_str(text);
    }
}

fn output(loaded: Result<Loaded, LoadError>) -> String {
    let mut output = Output(String::new());
    Agent::new(&loaded.unwrap().knowledge, 1).run(1, &mut output);
    output.0
}

fn load(text: &str) -> Result<Loaded, LoadError> {
    Loader::new().text("bot.soar", text)
}

/// Loads the first of these files from a new folder.
fn load_files(files: &[(&str, &[u8])]) -> Result<Loaded, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    }
    Loader::new().file(folder.path().join(files[0].0))
}

#[test]
fn conditions_mean_what_they_mean_in_soar() {
    let build = format!(
        "sp {{build {TOP} --> (<s> ^n 1 2 ^word c011 ^grid.7.east key ^half .5 ^big 1e3 ^bag <b>) (<b> ^coin 1 5)}}"
    );
    for (conditions, expected) in [
        ("^n {<x> > 1}", "2"),
        ("^n {<x> << 2 3 >>}", "2"),
        ("^n {1 <x>}", "1"),
        ("^n {<x> <y>} ^bag.coin <y>", "1"),
        ("^n <x> -^n > <x>", "2"),
        ("^n {<x> < <y>} <y>", "1"),
        ("^word <x>", "C11"),
        ("^grid.7.east <x>", "key"),
        ("^half {<x> <=> 1.0}", "0.500000"),
        ("^big {<x> <=> text}", "1e3"),
        ("^bag (^coin {<x> <> 1})", "5"),
        ("^{<x> << half none >>}", "half"),
        ("^word <x> -^n 1 3", "C11"),
        ("^word <x> -^n 1 2", ""),
        ("^word <x> ^bag <b>) -{(<b> -^coin)} (<s> ^type", "C11"),
        ("^word <x> # a comment with } and |\n", "C11"),
    ] {
        assert_eq!(
            output(load(&format!("{build}\nsp {{see (state <s> {conditions}) --> (write <x>)}}"))),
            expected,
            "{conditions}"
        );
    }
}

#[test]
fn gp_makes_a_rule_for_each_combination() {
    let loaded = load(&format!("gp {{say {TOP} --> (write [a |b c| # not this\n d] [1 2] |[x]|)}}")).unwrap();
    assert_eq!(loaded.knowledge.program().rules[5].name, "say*6");
    assert_eq!(output(Ok(loaded)), "a1[x]b c1[x]d1[x]a2[x]b c2[x]d2[x]");
}

#[test]
fn rules_are_replaced_dropped_and_excised() {
    let text = format!(
        "sp {{one {TOP} --> (write old)}}\nsp {{one {TOP} --> (write new)}}
         sp {{two (state <s> ^type state ^io <i>) --> (write two)}}\nsp {{again (state <t> ^io <j> ^type state) --> (write two)}}
         sp {{three :default {TOP} --> (write three)}}\nexcise --default"
    );
    assert_eq!(load(&text).unwrap().warnings.len(), 2);
    assert_eq!(output(load(&text)), "newtwo");
}

#[test]
fn paths_are_relative_to_the_file_and_leave_the_process_alone() {
    let before = std::env::current_dir().unwrap();
    let rule = |word| format!("sp {{{word} {TOP} --> (write {word})}}").into_bytes();
    let loaded = load_files(&[
        ("main.soar", b"pushd parts; source a.soar; popd\nsource \"my parts/c.soar\"\nsource parts\\deep\\d.soar\ncd parts\nload file e.soar"),
        ("parts/a.soar", b"source deep/b.soar"),
        ("parts/deep/b.soar", &rule("b")),
        ("my parts/c.soar", &rule("c")),
        ("parts/deep/d.soar", &rule("d")),
        ("parts/e.soar", &rule("e")),
    ]);
    assert_eq!((output(loaded), std::env::current_dir().unwrap()), ("bcde".into(), before));
}

#[test]
fn a_file_hides_a_built_in_of_its_name_and_a_folder_does_not() {
    let rules = |other: &str| {
        let rule = format!("sp {{own {TOP} --> (halt)}}");
        let loaded = load_files(&[("main.soar", b"source look-ahead"), (other, rule.as_bytes())]);
        loaded.unwrap().knowledge.program().rules.len()
    };
    assert_eq!(rules("look-ahead"), 1);
    assert!(rules("look-ahead/own.soar") > 1);
}

#[test]
fn a_file_as_people_save_it_loads_as_a_clean_one() {
    let clean =
        "# Café rules\nwatch 0\nsp {café*règle\n  (state <été> ^superstate nil) # note\n-->\n  (write |déjà vu|)}\n";
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let marked = format!("\u{feff}{clean}");
    for (how, bytes) in [
        ("clean", clean.into()),
        ("a byte-order mark", marked.clone().into()),
        ("UTF-16LE", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&marked, u16::to_be_bytes)),
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("CR", clean.replace('\n', "\r").into()),
        ("no-break spaces", clean.replace(' ', "\u{a0}").into()),
        ("Latin-1 in a comment", [b"# \xe9t\xe9 ", clean.as_bytes()].concat()),
        ("decomposed accents", clean.replace('é', "e\u{301}").into()),
        ("Ctrl-Z", format!("{clean}\x1a").into()),
    ] {
        let loaded = load_files(&[("bot.soar", &bytes)]).unwrap();
        let rule = &loaded.knowledge.program().rules[0];
        assert_eq!(
            (rule.name.as_str(), rule.conditions[0].position().line, loaded.warnings.len()),
            ("café*règle", 4, 0),
            "{how}"
        );
        assert_eq!(output(Ok(loaded)), "déjà vu", "{how}");
    }
    assert_eq!(output(load(&format!("sp {{keep {TOP} --> (write |5\u{a0}km|)}}"))), "5\u{a0}km");
}

#[test]
fn mistakes_are_named() {
    let nested = format!("sp {{deep {TOP} {}(<s> ^a){} --> (halt)}}", "-{".repeat(100_000), "}".repeat(100_000));
    let calls = format!("sp {{deep {TOP} --> (write {}1{})}}", "(abs ".repeat(100_000), ")".repeat(100_000));
    let long = format!("sp {{long (state <s> ^a{}) --> (halt)}}", ".a".repeat(100_000));
    for (text, expected) in [
        (format!("sp {{quoted “doc” {TOP} --> (halt)}}"), "bot.soar:1:12: in rule `quoted`: `“` is a curly quote"),
        ("source “other.soar”".into(), "bot.soar:1:8: `“` is a curly quote"),
        (format!("sp {{open {TOP} --> (halt)"), "bot.soar:1:4: missing closing brace: the { before `open`"),
        (format!("sp shut {TOP} --> (halt)}}"), "bot.soar:1:4: missing opening brace"),
        (format!("sp {{extra {TOP} --> (halt)}}}}"), "one brace too many"),
        (format!("sp {{bar {TOP} --> (write |a)}}"), "this | in `bar` is never closed"),
        (nested, "in rule `deep`: negations, conditions or calls are nested more than 64 deep"),
        (calls, "nested more than 64 deep"),
        (long, "more than 1000 conditions"),
        (format!("sp {{arrow {TOP} (<s> ^a 1)}}"), "expected `-->` between"),
        (format!("sp {{infix {TOP} --> (<s> ^a ((+ 1 2) * 3))}}"), "expected a function's name"),
        (format!("sp {{loose {TOP} --> (<x> ^a 1)}}"), "<x> is not bound"),
        (format!("sp {{count {TOP} --> (write (div 1))}}"), "`div` takes 2 argument(s)"),
        (format!("sp {{flag :o-suport {TOP} --> (halt)}}"), "did you mean `:o-support`?"),
        (format!("sp {{big {TOP} --> (write 99999999999999999999)}}"), "is too large"),
        (
            "sp {bare (state <s> -^a) --> (halt)}".into(),
            "in rule `bare`: no condition tests anything positive on a state",
        ),
        ("sorce a.soar".into(), "did you mean `source`?"),
        ("soar max-elaborations many".into(), "expected a whole number above 0"),
        ("source nowhere.soar".into(), "cannot read nowhere.soar"),
        ("popd".into(), "no `pushd`"),
        (format!("gp {{many {TOP} --> (write {})}}", "[a b c d] ".repeat(40)), "but `soar max-gp` is 20000"),
    ] {
        let message = load(&text).unwrap_err().to_string();
        assert!(message.contains(expected) && message.len() < 1500, "wanted {expected}, got {message}");
    }
}

#[test]
fn an_error_shows_its_line_and_others_are_found_in_the_same_pass() {
    let error = load(&format!(
        "sp {{one {TOP}\n  (<s> name x)\n--> (halt)}}\nsp {{two {TOP} --> (halt)\nsp {{three {TOP} --> (crlf)}}"
    ))
    .unwrap_err();
    assert_eq!(
        error.0.iter().map(|diagnostic| diagnostic.position.as_ref().unwrap().line).collect::<Vec<_>>(),
        [2, 4, 5]
    );
    assert!(error.0[0].to_string().ends_with("2 |   (<s> name x)\n  |        ^^^^"), "{error}");
}

#[test]
fn a_warning_that_comes_after_the_last_file_quotes_an_earlier_one() {
    let asking = b"# Asks.\nsp {ask (state <s> ^smem.command <c>) --> (<c> ^query <q>)}";
    let loaded =
        load_files(&[("all.soar", b"source ask.soar\nsource idle.soar"), ("ask.soar", asking), ("idle.soar", b"")]);
    let warning = loaded.unwrap().warnings[0].to_string();
    assert!(warning.contains("smem --enable") && warning.contains("2 | sp {ask (state"), "{warning}");
}

#[test]
fn a_cycle_of_sources_is_named() {
    let message = load_files(&[("a.soar", b"source b.soar"), ("b.soar", b"source ./a.soar")]).unwrap_err().to_string();
    assert!(message.contains("sources itself, in a cycle: a.soar -> b.soar -> a.soar"), "{message}");
}

#[test]
fn a_missing_feature_is_refused_only_where_it_would_be_used() {
    let look = "sp {look (state <s> ^svs.command <c>) --> (<c> ^extract <e>)}";
    for text in [look, "svs --enable", &format!("svs --enable\n{look}\nsvs --disable")] {
        assert!(load(text).is_ok(), "{text}");
    }
    let error = load(&format!("svs --enable\n{look}")).unwrap_err();
    assert!(error.to_string().contains("the spatial system (svs) is not supported"));
}

#[test]
fn a_gp_is_paid_for_by_its_rules_and_not_by_the_length_of_its_lists() {
    let list = Vec::from_iter((0..20_000).map(|number| format!("value-number-{number}"))).join(" ");
    let loaded = load(&format!("gp {{t (state <s> ^a [{list}]) --> (<s> ^b 1)}}")).unwrap();
    assert_eq!(loaded.knowledge.program().rules.len(), 20_000);
    let error =
        load(&format!("soar max-gp 0; gp {{t (state <s> ^a [{list}] ^b [{list}]) --> (<s> ^b 1)}}")).unwrap_err();
    assert!(error.to_string().contains("passes the limit"));
}

#[test]
fn a_rule_may_have_sixty_thousand_actions() {
    let actions: String = (0..30_000).map(|it| format!("(<s> ^thing <x{it}>) (<x{it}> ^number {it})\n")).collect();
    let loaded = load(&format!("sp {{big {TOP} --> {actions}}}")).unwrap();
    let mut agent = Agent::new(&loaded.knowledge, 1).with_budget(tercel_engine::Budget::GENEROUS);
    agent.run(1, &mut ());
    assert!(agent.memory().len() > 60_000);
}

/// With a thousand rules, a rule's actions are compiled only when it first fires.
#[test]
fn a_rule_acts_the_same_among_thousands() {
    let own = format!(
        "sp {{make {TOP} --> (<s> ^box <b>) (<b> ^size (* 6 7) ^colour |sea green|)}}
         sp {{tell (state <s> ^box <b>) (<b> ^size <size> ^colour <colour>) --> (write <colour> | | <size> | | <b>)}}"
    );
    let idle: String =
        (0..2_000).map(|it| format!("sp {{r{it} (state <s> ^task t{it}) --> (<s> ^done {it})}}\n")).collect();
    assert_eq!(output(load(&own)), "sea green 42 B1");
    assert_eq!(output(load(&(idle + &own))), "sea green 42 B1");
}

#[test]
fn a_word_means_the_same_after_a_string_with_its_letters() {
    let loaded = load(&format!(
        "sp {{r {TOP} --> (<s> ^a |c07| ^b c07 ^c |<x| ^d <x)}} \n sp {{tell (state <s> ^a <a> ^b <b>) --> (write <a> <b>)}}"
    ));
    assert_eq!(loaded.as_ref().unwrap().warnings.len(), 1);
    assert_eq!(output(loaded), "c07C7");
}

/// A list of constants in conditions takes a quick way through the loader, unless the rule has a backslash.
#[test]
fn a_table_has_the_rules_and_the_warnings_of_any_other_gp() {
    let tables = [
        "(state <s> ^a [1 2.5 x |y z| c07] ^b [p q] ^c.d [1 1]) -(<s> ^e 1) --> (<s> ^f 1)",
        "(state <s> ^a [1 2] ^b <o>) (<o> ^a [2 1]) (<s> ^a [1 2]) --> (<s> ^f 1)",
        "(state <s> ^a [1 <x>] -^b [1 2] ^[c d] e-[f g]) --> (<s> ^f [1 2])",
        "(state <s> ^operator <o> + ^a { > [1 2] } ^b [1 :rank]) --> (<s> ^operator <o> = 0)",
    ];
    for table in tables {
        let [quick, plain] = ["ab", "\\b"].map(|words| {
            let loaded =
                load(&format!("sp {{r (state <s> ^a 2 ^a 1 ^b.a 1) --> (<s> ^f 1)}}\ngp {{t \"{words}\" {table}}}"))
                    .unwrap();
            let rules = loaded
                .knowledge
                .program()
                .rules
                .iter()
                .map(|it| (it.name.clone(), it.conditions.clone(), it.actions.clone()));
            (rules.collect::<Vec<_>>(), loaded.warnings.iter().map(|it| it.message.clone()).collect::<Vec<_>>())
        });
        assert!(quick.0.len() > 3);
        assert_eq!(quick, plain, "{table}");
    }
}

#[test]
fn the_built_ins_load_without_warnings() {
    for builtin in builtins() {
        assert_eq!(Loader::new().load(Path::new(builtin.name)).unwrap().warnings, []);
    }
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_text_loads_or_gets_a_placed_error(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4usize, "[-(){}<>|^.#+=!\"\\\\é “1e\n\\[\\]]{0,2}"), 1..4),
    ) {
        let mut text = format!(
            "soar max-elaborations 5\ngp {{a \"doc\" :o-support (state <s> ^io.<x> {{<y> <> 1.5}} -^[b c]) -{{(<y> ^<< d e >> +3)}}
             --> (<s> ^operator <o> + = (+ 1 .5), ^f.g |h|) (write <x>)}}\nsp {{b {TOP} --> (<s> ^é <z> -)}}"
        );
        for (at, removed, inserted) in edits {
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + removed), &inserted);
        }
        match load(&text) {
            Ok(loaded) => drop(Agent::new(&loaded.knowledge, 1).run(3, &mut ())),
            Err(error) => prop_assert!(error.0.iter().all(|found| found.position.is_some() && !found.to_string().is_empty())),
        }
    }
}

#[test]
fn a_rule_may_stop_soar_by_command() {
    for command in ["|stop-soar --self|", "stop-soar", "soar stop", "|soar stop|", "ss", "time stop"] {
        let loaded = load(&format!("sp {{stop {TOP} --> (cmd {command})}}")).unwrap();
        let stop = Agent::new(&loaded.knowledge, 1).run(5, &mut ());
        assert!(matches!(stop, Stop::Interrupted(_)), "{command}: {stop:?}");
    }
    for command in ["|soar init|", "time init", "ctf log excise |--all|", "soar <s>"] {
        let loaded = load(&format!("sp {{reset {TOP} --> (cmd {command})}}")).unwrap();
        assert!(loaded.warnings[0].message.contains("the action will be dropped when it fires"), "{command}");
    }
    assert!(load(&format!("sp {{show {TOP} --> (cmd ctf log print <s>)}}")).is_ok());
}

#[test]
fn bytes_that_are_not_text_may_stand_only_in_a_comment() {
    // The file, with each `%` as a byte of Latin-1.
    let load = |name: &str, text: &str| {
        load_files(&[(name, &text.bytes().map(|byte| if byte == b'%' { 0xE9 } else { byte }).collect::<Vec<_>>())])
    };
    let soar = format!("# %\necho a # %\nsp {{a # % |\n{TOP} --> (write |ok|)}} # %");
    assert_eq!(output(load("a.soar", &soar)), "ok");
    let ron = "// %\n(priority: {\"a\": () /* % /* % */ % */})";
    assert!(load("a.ron", ron).is_ok());
    for (name, text, place) in [
        ("a.soar", soar.replace("|ok|", "|#%|"), "a.soar:4:42"),
        ("a.soar", soar.replace("{a #", "{a% #"), "a.soar:3:6"),
        ("a.soar", soar.replace("{a #", "{a \"#%\" #"), "a.soar:3:9"),
        ("a.soar", soar.replace("echo a", "source \"#%\""), "a.soar:2:10"),
        ("a.ron", ron.replace("\"a\"", "\"//%\""), "a.ron:2:16"),
        ("a.ron", ron.replace("()", "(%)"), "a.ron:2:19"),
        // UTF-16 without a byte-order mark.
        ("a.soar", "s\0p\0 \0{\0".into(), "a.soar:1:2"),
        ("a.ron", "(\0)\0".into(), "a.ron:1:2"),
    ] {
        let error = load(name, &text).unwrap_err();
        let expected = format!("{place}: the bytes here are not UTF-8 text; save the file as UTF-8");
        assert!(error.0.len() == 1 && error.to_string().contains(&expected), "wanted {place}, got {error}");
    }
    let own = format!("sp {{a {TOP} --> (write |\u{fffd}|)}}");
    assert_eq!(output(load("a.soar", &own)), "\u{fffd}");
}

#[test]
fn a_named_file_is_quoted_only_if_it_is_knowledge() {
    let error = |namer: &str, name: &str, bytes: &[u8]| {
        let text = if namer == "a.soar" { format!("source {name}") } else { format!("(import: \"{name}\")") };
        load_files(&[(namer, text.as_bytes()), (name, bytes)]).unwrap_err().to_string()
    };
    for (namer, name) in [("a.soar", "keys"), ("a.ron", "keys"), ("a.ron", "keys.ron")] {
        for bytes in [
            &b"root:hunter2:0:0::/root:/bin/sh\nbin:hunter2\n"[..],
            b"# keys\necho on\nhunter2\nname hunter2",
            b"s hunter2",
            b"{ hunter2",
            b"hunter2 \xff",
            b"(version: 1, hunter2: \"hunter2\")",
            "\u{201c}hunter2\u{201d}".as_bytes(),
        ] {
            let message = error(namer, name, bytes);
            assert!(message.contains(&format!("{name}:")) && !message.contains("hunter2"), "{message}");
        }
    }
    assert!(error("a.soar", "b", format!("sorce c\nsp {{a {TOP} --> (halt)}}").as_bytes()).contains("1 | sorce c"));
    assert!(error("a.ron", "b", b"watch 0\nsorce c\nwatch 1").contains("did you mean `source`?"));
    assert!(error("a.ron", "b.ron", b"(parameters: {}, fatcs: {})").contains("did you mean `facts`?"));
}
