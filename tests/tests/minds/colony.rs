//! What the villagers of `colony` do, judged by what they claim, carry and do for one another.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use tercel::{Game, KnowledgeBase, Loader, Session, scenario::Scenario};
use tercel_grid::{Colony, Ingredient, Recipe};

use crate::operators::ROOT;

const VILLAGERS: usize = 16;

fn edited(from: &str, to: &str) -> KnowledgeBase {
    let text = tercel::builtins().iter().find(|it| it.name == "villager").unwrap().text;
    assert!(text.contains(from));
    Loader::new().text("villager.ron", &text.replace(from, to)).unwrap().knowledge
}

fn recipe(name: &str, makes: &str, uses: &[&str], time: u32) -> Recipe {
    let uses = uses.iter().map(|&item| Ingredient { item: item.into(), count: 1 }).collect();
    Recipe { name: name.into(), makes: makes.into(), count: 1, uses, tool: None, site: "yard".into(), time }
}

fn start(villager: &KnowledgeBase, recipes: &[Recipe], want: &str, jobs: usize, seed: u64) -> Session<Colony> {
    let game = Colony::new(recipes, &[Ingredient { item: want.into(), count: 1 }], VILLAGERS, jobs, seed).unwrap();
    Session::new(game, &vec![villager.clone(); VILLAGERS], seed).unwrap()
}

fn simple_recipes() -> Vec<Recipe> {
    vec![recipe("chop", "wood", &[], 3), recipe("bake", "bread", &["wood"], 3)]
}

fn total(session: &Session<impl Game>, stat: &str) -> i64 {
    (0..session.game().players()).map(|player| session.game().standing(player).stats[stat]).sum()
}

#[test]
fn no_job_is_held_twice_however_few_there_are() {
    let double_claims = |villager: &KnowledgeBase, seed: u64| {
        let (mut session, mut doubles) = (start(villager, &simple_recipes(), "wood", 1 + seed as usize * 2, seed), 0);
        for _ in 0..400 {
            session.tick();
            let claims = Vec::from_iter((0..VILLAGERS).filter_map(|player| session.game().claim(player)));
            doubles += claims.len() - BTreeSet::from_iter(&claims).len();
        }
        assert!(total(&session, "built") > 3 && session.game().measures()[0].1 == doubles as f64, "seed {seed}");
        doubles
    };
    let villager = edited("", "");
    assert_eq!((0..12).map(|seed| double_claims(&villager, seed)).sum::<usize>(), 0);
    assert!(double_claims(&edited("reserves: \"j\",", ""), 3) > 0);
}

#[test]
fn a_new_recipe_needs_no_new_operator_and_the_cheapest_is_used() {
    let mut recipes = simple_recipes();
    recipes.extend([
        recipe("mine", "ore", &[], 3),
        recipe("smelt", "iron", &["ore", "wood"], 3),
        recipe("forge", "bell", &["iron"], 3),
        recipe("pan", "gold", &[], 40),
        recipe("cast", "bell", &["gold"], 1),
    ]);
    let made = |recipes: &[Recipe], seed| {
        let (mut session, mut made) = (start(&edited("", ""), recipes, "bell", 32, seed), BTreeSet::new());
        for _ in 0..300 {
            session.tick();
            let is_made = |item: &&str| (0..VILLAGERS).any(|player| session.game().stock(player, item) > 0);
            made.extend(["ore", "iron", "gold", "bell"].into_iter().filter(is_made));
        }
        assert!(total(&session, "built") >= VILLAGERS as i64);
        Vec::from_iter(made)
    };
    for seed in 0..4 {
        assert_eq!(made(&recipes, seed), ["bell", "iron", "ore"]);
    }
    recipes[5].time = 2;
    assert_eq!(made(&recipes, 0), ["bell", "gold"]);
}

/// The plan for the carts has over a hundred steps.
#[test]
fn a_deep_table_is_planned_within_the_usual_limits() {
    let text = fs::read_to_string(format!("{ROOT}/agents/scenarios/colony.ron")).unwrap();
    let more = r#"recipes: [
        (name: "smelt", makes: "iron", uses: [(item: "stone", count: 2), (item: "wood")], site: "kiln", time: 2),
        (name: "wright", makes: "cart", tool: "axe", site: "workshop", time: 2,
            uses: [(item: "plank", count: 4), (item: "iron", count: 2), (item: "brick")]),"#;
    let wants = text.lines().find(|line| line.contains("wants:")).unwrap();
    let text = text.replace("recipes: [", more).replace(wants, r#"wants: [(item: "cart", count: 9)],"#);
    let file = tempfile::Builder::new().suffix(".ron").tempfile().unwrap();
    fs::write(&file, text).unwrap();
    let mut session = Scenario::load(file.path()).unwrap().start(&vec![edited("", ""); 2], 1).unwrap();
    while total(&session, "built") == 0 {
        session.tick();
        assert!(session.notices().is_empty() && session.ticks() < 20_000, "{:?}", session.notices());
    }
}

/// How many pleas there were and how many were answered, by what the asker had done for the one it asked: more favours
/// than snubs, as many, or fewer.
fn pleas(villager: &KnowledgeBase, seeds: u64) -> BTreeMap<i64, (f64, f64)> {
    let (scenario, mut tally) = (Scenario::load("colony").unwrap(), BTreeMap::<i64, (f64, f64)>::new());
    for seed in 0..seeds {
        let mut session = scenario.start(&vec![villager.clone(); 8], seed).unwrap();
        // By who asked whom, favours less snubs; and by asker, its open plea with its tick and its group.
        let (mut credit, mut open) = (BTreeMap::<(usize, usize), i64>::new(), BTreeMap::new());
        for tick in 0..1500 {
            session.tick();
            assert_eq!(session.notices(), []);
            for (asker, (asked, ..)) in open.extract_if(.., |_, &mut (_, since, _)| tick > since + 16) {
                *credit.entry((asker, asked)).or_default() -= 1;
            }
            for event in session.events().iter() {
                let (asker, Some(other)) = (event.player, event.other) else { continue };
                if event.text == "asked" {
                    let group = credit.get(&(other, asker)).map_or(0, |credit| credit.signum());
                    tally.entry(group).or_default().0 += 1.0;
                    open.insert(asker, (other, tick, group));
                } else if let Some((_, _, group)) = open.remove(&asker) {
                    tally.entry(group).or_default().1 += 1.0;
                    *credit.entry((asker, other)).or_default() += 1;
                }
            }
        }
        assert!(["built", "helped", "meals"].iter().all(|stat| total(&session, stat) > 8), "seed {seed}");
    }
    tally
}

#[test]
fn favours_grudges_and_company_decide_who_is_helped() {
    let tally = pleas(&edited("", ""), 16);
    let [foes, strangers, friends] = [-1, 0, 1].map(|group| tally[&group].1 / tally[&group].0);
    assert!(tally.values().all(|&(pleas, _)| pleas > 50.0), "{tally:?}");
    assert!(foes + 0.15 < strangers && strangers + 0.15 < friends, "{tally:?}");

    let (pleas, answered) = pleas(&edited("-4, 0.6", "-4, 0"), 8)[&0];
    assert!(answered / pleas + 0.05 < strangers, "with no want of company, {answered} of {pleas}; with it, {tally:?}");
}

#[test]
fn threads_make_no_difference_to_teams() {
    for (name, player, count) in [("colony", "villager", 150), ("stealth", "stealth-guard", 280)] {
        let players = vec![Loader::new().load(player).unwrap().knowledge; count];
        let digest = |threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let mut session = Scenario::load(name).unwrap().start(&players, 2).unwrap();
                (0..100).for_each(|_| session.tick());
                session.digest()
            })
        };
        assert_eq!(digest(1), digest(4), "{name}");
    }
}
