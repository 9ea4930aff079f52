//! What the generality costs: one guard as rules, as a behaviour tree and as plain Rust, on the same story.

mod plain;
mod rules;
mod story;
mod tree;
mod typed;

use std::{any::type_name, hint::black_box, time::Instant};

use clap::value_parser;
use serde_json::{Value, json};
use tercel::{Agent, KnowledgeBase, Loader, Population, Random};

use self::{
    plain::PlainGuard,
    story::{Guard, Situation},
    tree::TreeGuard,
    typed::{Deed, Posts},
};
use crate::{Outcome, heap, threads};

/// Enough to take each of the story's draws both ways.
const SEEDS_CHECKED: u64 = 16;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many guards there are, each at its own place in the story
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(1..))]
    agents: u32,
    /// How many ticks to time, after the story has been told once
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(1..))]
    ticks: u32,
}

pub(crate) fn measure(options: &Options) -> Outcome {
    let knowledge = Loader::new().load("guard")?.knowledge;
    let story = Situation::story()?;
    check::<TreeGuard>(&knowledge, &story)?;
    check::<PlainGuard>(&knowledge, &story)?;
    check_typed(&knowledge, &story)?;
    let posts = Posts::new(options.agents as usize, 2 * story.len() + options.ticks as usize)?;
    Ok(threads(1)?.install(|| {
        json!({
            "rules": measure_rules(&knowledge, &story, options),
            "typed": measure_typed(&knowledge, &story, &posts, options),
            "tree": measure_rust::<TreeGuard>(&story, options),
            "plain": measure_rust::<PlainGuard>(&story, options),
        })
    }))
}

/// Checks that it gives the rules' orders from every place in the story. Where it asks for a toss, it gets their choice.
fn check<G: Guard>(knowledge: &KnowledgeBase, story: &[Situation]) -> Outcome<()> {
    for (seed, start) in (0..SEEDS_CHECKED).flat_map(|seed| (0..story.len()).map(move |start| (seed, start))) {
        let (mut agent, mut guard) = (rules::recruit(knowledge, seed), G::new());
        for (clock, situation) in story.iter().cycle().enumerate().skip(start).take(story.len()) {
            let expected = rules::tick(&mut agent, clock, situation);
            let given = guard.tick(situation, || !expected.aim);
            if given != expected {
                let (name, line) = (type_name::<G>(), clock % story.len() + 1);
                return Err(format!("at line {line}, the rules give {expected:?}, but {name} gives {given:?}").into());
            }
        }
    }
    Ok(())
}

/// Checks that `Agent::tick` gives the same orders as sensing and taking commands by name.
fn check_typed(knowledge: &KnowledgeBase, story: &[Situation]) -> Outcome<()> {
    let posts = Posts::new(1, story.len())?;
    for seed in 0..SEEDS_CHECKED {
        let (mut by_name, mut agent) = (rules::recruit(knowledge, seed), Agent::new(knowledge, seed));
        for (clock, situation) in story.iter().enumerate() {
            let expected = rules::tick(&mut by_name, clock, situation);
            let given = typed::orders(&agent.tick(&posts.at(clock)[0])?);
            if given != expected {
                let line = clock + 1;
                return Err(format!("at line {line}, the rules give {expected:?}, but through serde {given:?}").into());
            }
        }
    }
    Ok(())
}

/// These agents are in a plain list, as the trees are, so their bytes are the `Agent` values and all that those own.
fn measure_typed(knowledge: &KnowledgeBase, story: &[Situation], posts: &Posts, options: &Options) -> Value {
    let recruit = || (0..options.agents).map(|seed| Agent::new(knowledge, seed.into())).collect::<Vec<_>>();
    figures(story, options, recruit, |guards, clock| {
        for (guard, post) in guards.iter_mut().zip(posts.at(clock).iter().cycle()) {
            drop(black_box(guard.tick::<Deed>(black_box(post))));
        }
    })
}

fn measure_rules(knowledge: &KnowledgeBase, story: &[Situation], options: &Options) -> Value {
    let recruit = || {
        let mut guards = Population::default();
        for start in 0..options.agents as usize {
            guards.insert(rules::recruit(knowledge, start as u64), start);
        }
        guards
    };
    figures(story, options, recruit, |guards, clock| {
        guards.for_each(|agent, start| {
            black_box(rules::tick(agent, clock, &story[(*start + clock) % story.len()]));
        });
    })
}

fn measure_rust<G: Guard>(story: &[Situation], options: &Options) -> Value {
    let mut random = Random::new(1);
    let recruit = || (0..options.agents).map(|_| G::new()).collect::<Vec<_>>();
    figures(story, options, recruit, |guards, clock| {
        for (guard, situation) in guards.iter_mut().zip(story.iter().cycle().skip(clock % story.len())) {
            black_box(guard.tick(black_box(situation), || random.below(2) == 0));
        }
    })
}

/// The bytes are those on the heap once every guard has been through the story. The allocations are an
/// agent-tick's, when it is told a last time.
fn figures<Guards>(
    story: &[Situation],
    options: &Options,
    recruit: impl FnOnce() -> Guards,
    mut tick: impl FnMut(&mut Guards, usize),
) -> Value {
    let (mut guards, usage) = heap::count(|| {
        let mut guards = recruit();
        (0..story.len()).for_each(|clock| tick(&mut guards, clock));
        guards
    });
    let started = Instant::now();
    (story.len()..).take(options.ticks as usize).for_each(|clock| tick(&mut guards, clock));
    let agents = f64::from(options.agents);
    let seconds = started.elapsed().as_secs_f64() / agents / f64::from(options.ticks);
    let next = story.len() + options.ticks as usize;
    let ((), steady) = heap::count(|| (next..).take(story.len()).for_each(|clock| tick(&mut guards, clock)));
    let allocations = steady.allocations as f64 / agents / story.len() as f64;
    json!({"seconds": seconds, "bytes": usage.bytes as f64 / agents, "allocations": allocations})
}
