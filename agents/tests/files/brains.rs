//! A file of brains that games share, and that its author has written in.

use std::{fs, thread};

use tempfile::TempDir;
use tercel::{Brain, BrainFile, Brains, Events, Feedback, Loader, Roster, Status, Vocabulary};

#[cfg(unix)]
use crate::common::{command, parsed};
use crate::{common::folder, listing, text};

const SOLDIER: &str = r#"(
    decks: {"nerve": (cards: {"fight": (when: "danger", want: "attack", priority: 5),
                              "hide": (when: "not danger", want: "cower", priority: 1)})},
    scripts: {"attack": (hold: "strike()"), "cower": (hold: "duck()")},
    brain: (weights: {"fight": (2, 6), "hide": (0, 2)}, rate: 0.25, curiosity: 0, recall: 1),
)"#;

/// One soldier, whose brain is kept in `b.ron`.
struct Game {
    roster: Roster,
    file: BrainFile,
}

impl Game {
    fn new(folder: &TempDir) -> Self {
        let knowledge = Loader::new().text("soldier.ron", SOLDIER).unwrap().knowledge;
        let (mut roster, file) =
            (Roster::new(Vocabulary::new("drill"), 1), BrainFile::open(folder.path().join("b.ron")).unwrap());
        roster.join("a", &knowledge, "soldier", ()).unwrap();
        roster.set_brains(file.brains().clone());
        Self { roster, file }
    }

    /// Plays a tick in which the soldier fights or hides, and is judged for it.
    fn teach(&mut self, deed: &str, feedback: Feedback) -> &mut Self {
        self.roster.think(|_, turn| {
            turn.sense(|senses| _ = senses.set("clock", 0).set("danger", deed == "fight"));
            turn.act(|_| Status::Complete);
        });
        self.roster.end_tick(&Events::default());
        self.roster.instruct(0, feedback);
        self
    }

    fn save(&mut self) {
        self.file.save(self.roster.brains()).unwrap();
    }
}

fn stored(folder: &TempDir) -> Brains {
    BrainFile::open(folder.path().join("b.ron")).unwrap().brains().clone()
}

fn weights(folder: &TempDir) -> [f64; 2] {
    ["fight", "hide"].map(|name| stored(folder).personalities["soldier"].weights[name])
}

#[test]
fn the_moves_of_weights_add_up_once_and_stay_within_their_bounds() {
    let folder = folder("b.ron", "");
    let (mut one, mut other) = (Game::new(&folder), Game::new(&folder));
    one.teach("fight", Feedback::Reward(0.25)).save();
    other.teach("hide", Feedback::Reward(-1.0)).save();
    assert_eq!(weights(&folder), [5.25, 0.5]);
    other.teach("fight", Feedback::Reward(0.5)).save();
    [&mut one, &mut other].into_iter().for_each(Game::save);
    assert_eq!(weights(&folder), [5.75, 0.5]);
    one.teach("fight", Feedback::Reward(0.5)).teach("hide", Feedback::Reward(-1.5)).save();
    assert_eq!(weights(&folder), [6.0, 0.0]);
}

#[test]
fn two_games_leave_the_counts_and_the_expectation_of_one_after_the_other() {
    let (shared, alone) = (folder("b.ron", ""), folder("b.ron", ""));
    let (mut whole, mut games) = (Game::new(&alone), [Game::new(&shared), Game::new(&shared)]);
    for (game, feedback, fights) in [(0, Feedback::Victory, 14), (1, Feedback::Defeat, 16), (0, Feedback::Defeat, 3)] {
        for _ in 0..fights {
            games[game].teach("fight", feedback);
            whole.teach("fight", feedback);
        }
        games[game].save();
    }
    let (merged, expected) =
        (&stored(&shared).personalities["soldier"], &whole.roster.brains().personalities["soldier"]);
    assert_eq!((merged.victories, merged.defeats), (14, 19));
    assert!((merged.expectation - expected.expectation).abs() < 1e-12, "{merged:?}, not {expected:?}");
}

#[test]
fn threads_that_save_at_once_lose_nothing_and_leave_nothing_behind() {
    let folder = folder("b.ron", "");
    thread::scope(|scope| {
        for mut game in [(); 6].map(|()| Game::new(&folder)) {
            scope.spawn(move || (0..20).for_each(|_| game.teach("fight", Feedback::Victory).save()));
        }
    });
    assert_eq!(stored(&folder).personalities["soldier"].victories, 120);
    assert_eq!(listing(&folder), ["b.ron"]);
}

#[cfg(unix)]
#[test]
fn processes_share_a_file_even_by_a_link_that_leads_nowhere_yet() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("b.ron", folder.path().join("link.ron")).unwrap();
    let play = |file| format!("play skirmish --ticks 300 --save-every 5 --json --brain {file}");
    let fights = |brain: &serde_json::Value| brain["victories"].as_u64().unwrap() + brain["defeats"].as_u64().unwrap();
    let first = fights(&parsed(&folder, &play("link.ron"))["brains"]["specops-veteran"]);
    assert!(first > 0 && folder.path().join("link.ron").is_symlink());

    let games = ["b.ron", "link.ron"]
        .map(|file| command(&folder, &(play(file) + " --record " + file + ".log")).spawn().unwrap());
    games.into_iter().for_each(|game| assert!(game.wait_with_output().unwrap().status.success()));
    // Each may have started from some of the other's saves, so its own fights are counted in its log.
    let lessons =
        |log| crate::common::tercel(&folder, &format!("export {log}")).1.matches("learned from a").count() as u64;
    let brain = &stored(&folder).personalities["specops-veteran"];
    assert!(brain.victories + brain.defeats >= first + lessons("b.ron.log") + lessons("link.ron.log"), "{brain:?}");
    assert_eq!(listing(&folder), ["b.ron", "b.ron.log", "link.ron", "link.ron.log"]);
}

#[test]
fn a_new_file_is_laid_out_a_number_to_a_line() {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/stored/brains-1.ron");
    let folder = tempfile::tempdir().unwrap();
    BrainFile::open(folder.path().join("b.ron")).unwrap().save(BrainFile::open(fixture).unwrap().brains()).unwrap();
    assert_eq!(text(&folder, "b.ron"), fs::read_to_string(fixture).unwrap());
}

#[test]
fn a_save_changes_the_numbers_and_no_other_byte() {
    let file = |victories: u64, fight: &str| {
        let text = format!(
            "\u{feff}// Tuned by Zoë, (really), }}\r\n(version: 1, personalities: {{ /* a /* nested */ remark */\r\n\
             \"é\": (), \"è\": (victories: 0x10),\r\n\
             \"soldier\": (weights: {{\"hide\": 1, \"fight\": /* was 4 */ {fight} // too keen?\r\n}},\r\n\
             victories:\u{a0}{victories}, expectation: 1)}}) // The end: "
        );
        [text.as_bytes(), b"\xea\xee\xed\xe5\xf6"].concat()
    };
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("b.ron"), file(9, "5")).unwrap();
    Game::new(&folder).teach("fight", Feedback::Victory).teach("fight", Feedback::Reward(0.5)).save();
    assert_eq!(fs::read(folder.path().join("b.ron")).unwrap(), file(10, "5.5"));
}

#[test]
fn what_is_added_and_taken_away_leaves_every_comment() {
    let mut brain = Brain::default();
    (brain.victories, brain.expectation) = (3, -0.5);
    brain.weights.extend([("fight".into(), 2.5), ("qu\"ote".into(), 1e-9)]);
    for file in [
        "(version: 1 // note, )\n) // note",
        "#![enable(implicit_some)] /* note */ (version: 1, /* note ) */)",
        "(personalities: {/* note */}, version: 1) // note\n",
        "(version: 1, personalities: {\"other\": () // note, }\n/* note */})",
        "(version: 1, personalities: {\"soldier\": (/* note */) /* note, */})",
        "(version: 1, personalities: {\"soldier\": (defeats: 2 // note,\n)})",
        "(version: 1, personalities: {\"soldier\": (weights: {\"old\" /* note: */ : 1 /* note, */ , // note\n\"fight\": 1})})",
        "(version: 1, personalities: {\"soldier\": (weights: {\"fight\": 1, /* note */ \"old\": 1}, victories: 1)})",
        "(version: 1, personalities: {\"soldier\": (weights: {\"old\": 1 /* note */})})",
    ] {
        let folder = folder("b.ron", file);
        let mut opened = BrainFile::open(folder.path().join("b.ron")).unwrap();
        let mut brains = opened.brains().clone();
        brains.personalities.insert("soldier".into(), brain.clone());
        opened.save(&brains).unwrap();
        let saved = text(&folder, "b.ron");
        assert_eq!(saved.matches("note").count(), file.matches("note").count(), "{saved}");
        assert_eq!(stored(&folder), brains, "{saved}");
    }
}

#[test]
fn an_authors_edit_during_a_game_is_kept() {
    let folder = folder("b.ron", "");
    let mut game = Game::new(&folder);
    game.teach("fight", Feedback::Reward(0.5)).save();
    fs::write(folder.path().join("b.ron"), text(&folder, "b.ron").replace("5.5,", "3.0, // Less keen.")).unwrap();
    game.teach("fight", Feedback::Reward(0.25)).save();
    assert!(text(&folder, "b.ron").contains("\"fight\": 3.25, // Less keen."));
}

#[test]
fn a_file_with_an_unseen_mark_inside_a_number_is_saved() {
    let folder = folder("b.ron", "// Mine.\n(version: 1, personalities: {\"soldier\": (victories: 1\u{feff}0)})");
    Game::new(&folder).teach("fight", Feedback::Victory).save();
    assert_eq!(stored(&folder).personalities["soldier"].victories, 11);
    assert!(text(&folder, "b.ron").starts_with("// Mine."));
}

#[test]
fn a_save_that_could_not_be_read_again_is_refused() {
    let folder = folder("b.ron", "(version: 1)");
    let (mut file, mut brains) = (BrainFile::open(folder.path().join("b.ron")).unwrap(), Brains::default());
    brains.personalities.extend((0..=10_000).map(|number| (number.to_string(), Brain::default())));
    assert!(file.save(&brains).unwrap_err().to_string().contains("at most 10000 items"));
    assert_eq!((text(&folder, "b.ron"), listing(&folder)), ("(version: 1)".into(), vec!["b.ron".into()]));
}
