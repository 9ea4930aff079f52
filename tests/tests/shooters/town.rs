//! Insomnia's cards at work in the arena.

use crate::{
    bout::at,
    story::{Story, over_seeds, scene, shipped},
};

#[test]
fn the_helper_is_sent_ahead_fights_and_gives_up_when_his_leader_dies() {
    over_seeds(20, &shipped("marauders", &[]), |story| {
        let (camp, mut farthest) = ([2, 3].map(|marauder| story.bout.place(marauder)), 0.0_f32);
        let story = story.play(|story| {
            if story.all("leader fired").is_empty() && story.bout.health(2) == 150 {
                story.check(story.bout.place(2) == camp[0], "the leader to stay where he is");
                farthest = farthest.max(story.bout.place(3).distance(camp[1]));
            }
        });
        story.check(farthest > 5.0 && story.selections(3, "told-to-go") > 0, "the helper to go ahead");
        story.tells(&["private said to the team: help", "private fired"]);
        story.tells(&["sergeant fired"]);
        let end =
            story.tells(&["leader said to the team: go and look", "helper fired", "leader died", "helper surrendered"]);
        story.check(
            story.all("surrendered") == [end] && story.all("helper fired").iter().all(|&tick| tick < end),
            "no more fight",
        );
        story
            .check(story.bout.sensed(3, "self.weapon").is_empty() && story.bout.health(3) > 0, "him alive and unarmed");
    });
}

#[test]
fn with_the_leader_alive_the_helper_fights_on() {
    over_seeds(20, &shipped("marauders", &[("health: 150", "health: 10000")]), |story| {
        let mut fighting = 0;
        let story = story.play(|story| fighting += u32::from(story.tick() > 100 && story.bout.does(3, "go-to-battle")));
        story.check(story.all("surrendered").is_empty() && story.all("leader died").is_empty(), "no surrender");
        story.check(fighting > 30 && story.bout.stat(3, "damage") > 100, "the helper to fight on");
    });
}

const PEOPLE: [&str; 4] = ["smith", "cooper", "trader", "coward"];

fn tick_of(hour: f64) -> u64 {
    ((hour - 8.5) * 120.0) as u64
}

#[test]
fn a_day_in_the_town() {
    over_seeds(12, &shipped("town-day", &[]), |story| {
        let (mut fighting_at_midnight, mut coward) = (Vec::new(), Vec::new());
        let story = story.play(|story| {
            if story.tick() == tick_of(24.0) + 2 {
                fighting_at_midnight.extend((0..4).filter(|&person| story.bout.does(person, "go-to-battle")));
            }
            if (tick_of(17.0)..tick_of(20.0)).contains(&story.tick()) {
                let has_company = (0..3).any(|friend| story.bout.has_line(3, friend));
                let deed = ["run-away", "go-to-battle"].into_iter().find(|deed| story.bout.does(3, deed));
                coward.extend(deed.map(|deed| (deed, has_company, story.is_now("coward fired"))));
            }
        });
        for person in PEOPLE {
            for (event, hour) in [("rises", 9.0), ("works", 13.0), ("drinks", 21.0)] {
                let first = story.tells(&[&format!("{person} {event}")]);
                story.check(
                    (tick_of(hour)..tick_of(hour + 1.0)).contains(&first),
                    &format!("{person} {event} at {hour}"),
                );
            }
            let nights = story.all(&format!("{person} sleeps"));
            story.check(
                nights[0] == 1 && nights.get(1) > Some(&tick_of(24.0)),
                &format!("{person} to sleep after midnight"),
            );
        }
        story.check((0..4).all(|person| story.bout.does(person, "go-to-bed/stay")), "all in bed at the end");

        story.check(!fighting_at_midnight.is_empty(), "a fight at midnight");
        for person in fighting_at_midnight {
            let sleeps = story.all(&format!("{} sleeps", PEOPLE[person]))[1];
            story.check(sleeps > story.tells(&["robber died"]), "the fight to come before bed");
        }

        story.tells(&["bomber threw a grenade", "had a grenade go off"]);
        let has_fled = (0..4).any(|person| story.selections(person, "run-from-a-grenade") > 0);
        story.check(has_fled || !story.all("threw a grenade back").is_empty(), "the grenade fled or thrown back");

        let heart = coward.iter().position(|(deed, ..)| *deed == "go-to-battle");
        story.check(
            coward[0].0 == "run-away"
                && heart.is_some_and(|tick| coward[tick.saturating_sub(3)..=tick].iter().any(|it| it.1)),
            "the coward to flee until he sees a friend",
        );
        story.check(coward.iter().any(|&(_, _, fires)| fires), "the coward to fire");

        let asked = [
            "hero said: what do you sell",
            "trader offered goods to hero",
            "hero bought from trader",
            "hero said: you thief",
        ];
        let insult = story.tells(&asked);
        story.check(story.all("hero said: what do you sell").last() > Some(&insult), "the hero to ask again");
        story.check(
            story.all("have a look").iter().chain(&story.all("offered")).all(|&tick| tick < insult),
            "no answer",
        );
        story.tells(&["said: put that away", "searched", "dances"]);
    });
}

#[test]
fn the_bold_throw_a_grenade_back_and_the_timid_run() {
    let members = r#"(name: "own", team: "town", at: (9, 17), facing: 0, holstered: true), (name: "thrower", at: (15, 17), facing: 180, grenades: 1)"#;
    let thrower =
        "select(item: 'grenade'); press(key: 'holster'); aim(degrees: 4); press(key: 'use-inventory') if clock > 0.5";
    for (knowledge, throws_back) in [("town", true), ("town-coward", false)] {
        over_seeds(12, &scene("compound", 60, &[knowledge, thrower], members, ""), |story| {
            let story = story.play(|_| {});
            story.tells(&["thrower threw a grenade", "had a grenade go off"]);
            story.check(
                story.all("own threw a grenade back").is_empty() != throws_back,
                "only the bold to throw it back",
            );
            story.check(story.bout.health(0) == 100, "him unhurt");
        });
    }
}

#[test]
fn scripts_nest_and_run_together() {
    let members = r#"(name: "own", team: "town", at: (1, 17)), (name: "foe", team: "bandits", at: (15, 17), health: 200, money: 9)"#;
    over_seeds(6, &scene("compound", 160, &["town", ""], members, ""), |story| {
        let (mut together, mut stride) = (0, at(0, 16));
        let story = story.play(|story| {
            let has_moved = std::mem::replace(&mut stride, story.bout.place(0)).distance(story.bout.place(0)) > 0.5;
            let does = |path| story.bout.does(0, path);
            together += u32::from(has_moved && does("go-to-battle/follow") && does("go-to-battle/shoot/fire"));
        });
        story.check(together > 10, "him to follow while he shoots");
        story.tells(&["own fired", "own reloaded", "foe died", "own searched foe"]);
        story.check(
            story.selections(0, "go-to-battle/shoot/reload") > 0 && story.selections(0, "clear-pockets/go") > 0,
            "nesting",
        );
    });
}

#[test]
fn a_heros_order_is_one_more_want_which_a_coward_disobeys() {
    let members = r#"(name: "hero", at: (6, 17)), (name: "foe", team: "bandits", at: (14, 17), health: 60)"#;
    let cue = r#"(tick: 1, to: "hero", order: "attack", target: "foe")"#;
    for (timidity, obeys) in [(2, true), (9, false)] {
        let hero = format!(r#"(import: "town-hero", parameters: {{"timidity": {timidity}}}, remove: "attack")"#);
        over_seeds(6, &scene("compound", 40, &[&hero, ""], members, cue), |story| {
            let story = story.play(|_| {});
            let range = story.bout.place(0).distance(story.bout.place(1));
            story.check(
                story.all("foe died").is_empty() != obeys && (range > 20.0) != obeys,
                "obedience only from the brave",
            );
        });
    }
}

#[test]
fn he_protects_a_friend_watches_strangers_fight_and_bears_a_grudge() {
    let deeds = |victim: &str, row: u32, check: fn(&Story)| {
        let members = format!(
            r#"(name: "own", team: "town", at: (4, 15), facing: -20, holstered: true, health: 900), (name: "victim", team: "{victim}", at: (10, 17), health: 900),
            (name: "brawler", at: (13, {row}), facing: 180, health: 900)"#
        );
        over_seeds(4, &scene("compound", 60, &["town", "", "fireonce() if clock < 1.2"], &members, ""), |story| {
            check(&story.play(|_| {}))
        });
    };
    deeds("town", 17, |story| {
        story.check(story.selections(0, "protect-a-friend") > 0 && story.bout.health(2) < 900, "protection")
    });
    deeds("travellers", 17, |story| {
        story.check(story.selections(0, "watch-a-fight") > 0 && story.all("own fired").is_empty(), "watching")
    });
    deeds("travellers", 15, |story| {
        story.check(story.bout.does(0, "go-to-battle") && story.bout.health(2) < 900, "a grudge")
    });
}

#[test]
fn he_runs_on_while_he_hears_footsteps_behind_him() {
    let members = r#"(name: "own", team: "town", at: (19, 20), health: 900), (name: "pursuer", team: "bandits", at: (22, 20), facing: 180)"#;
    let pursuer = r#"(import: "berserker", change: {"attack": (hold: "point(x: guess-x, y: guess-y, height: 1)")}, remove: ["return-fire", "collect-power-ups"])"#;
    over_seeds(
        6,
        &scene("town", 80, &[r#"(import: "town-coward", remove: "attack")"#, pursuer], members, ""),
        |story| {
            let story = story.play(|_| {});
            story.check(story.selections(0, "run-on") > 0, "him to run on");
        },
    );
}
