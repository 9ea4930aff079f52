//! Functions that reach the long-term memories, and `cmd`.

use super::{ANY, Builtin, Invocation, Outcome, Reads, Use, builtin};
use crate::{
    memory::{PrintOptions, WorkingMemory, object_of},
    program::Trigger,
    symbol::Symbol,
};

/// What functions can ask of an agent's long-term memories.
pub(crate) trait Memories {
    fn has_concept(&self, concept: u32) -> bool;

    /// `memory` is `smem` or `epmem`. `None` if the agent lacks it, or it has no such statistic.
    fn statistic(&self, memory: &str, name: &str) -> Option<Symbol<'static>>;

    /// Says whether the next cycle is recorded, or with `None` leaves that to the trigger.
    fn force_episode(&mut self, force: Option<bool>);

    fn set_trigger(&mut self, trigger: Trigger);
}

pub(super) static ALL: &[Builtin] = &[
    builtin("@", 1..=1, Use::Value, |call| {
        let concept = call.memory.concept_of(call.object(0)?);
        call.give(concept.ok_or_else(|| call.wrong(0, "an instance of a concept in semantic memory"))?)
    }),
    builtin("link-stm-to-ltm", 2..=2, Use::Effect, link),
    builtin("cmd", 1..=ANY, Use::Either, command).reading(Reads::Structures),
];

fn link(call: &mut Invocation) -> Outcome {
    let object = call.object(0)?;
    let is_stored = |&concept: &u32| call.memories.as_ref().is_some_and(|memories| memories.has_concept(concept));
    let concept = u32::try_from(call.integer(1)?).ok().filter(is_stored);
    let concept = concept.ok_or_else(|| call.wrong(1, "the identifier of a concept in semantic memory"))?;
    call.memory.relink_to_concept(object, concept);
    Ok(None)
}

/// Its arguments are joined into one line, in which a notation has spelled out the names that it knows.
fn command(call: &mut Invocation) -> Outcome {
    let line = (0..call.arguments.len()).map(|index| call.symbol(index).to_string()).collect::<Vec<_>>().join(" ");
    let unknown = || format!("`{}` is not a command that a rule can give", line.chars().take(60).collect::<String>());
    let text = match line.split_whitespace().collect::<Vec<_>>()[..] {
        // It is an interrupt that the cycle puts off until the next decision has been made.
        ["stop-soar"] => {
            call.registers.interrupt = true;
            String::new()
        }
        ["print", "--depth", depth, ref flags @ .., name] => {
            let (is_tree, has_timetags) = (flags.contains(&"--tree"), flags.contains(&"--internal"));
            let depth = depth.parse().map_err(|_| unknown())?;
            let memory = WorkingMemory { symbols: call.symbols, memory: call.memory };
            let object = call.arguments.last().copied().and_then(object_of).or_else(|| memory.resolve(name));
            let options = PrintOptions { depth, is_tree, has_timetags, is_exact: false };
            object.map(|object| memory.print_object(object, options)).unwrap_or_default()
        }
        ["stats", "--decision"] => call.registers.decisions.to_string(),
        [memory @ ("smem" | "epmem"), "--stats", name] => call
            .memories
            .as_ref()
            .and_then(|memories| memories.statistic(memory, name))
            .ok_or_else(unknown)?
            .to_string(),
        ["epmem", "--set", "force", force @ ("remember" | "ignore" | "off")] => {
            if let Some(memories) = &mut call.memories {
                memories.force_episode((force != "off").then_some(force == "remember"));
            }
            String::new()
        }
        ["epmem", "--set", "trigger", name] => {
            let triggers = [("dc", Trigger::Decision), ("output", Trigger::Output), ("none", Trigger::Never)];
            let (_, trigger) = triggers.into_iter().find(|it| it.0 == name).ok_or_else(unknown)?;
            call.memories.iter_mut().for_each(|memories| memories.set_trigger(trigger));
            String::new()
        }
        _ => return Err(unknown()),
    };
    call.give(text.as_str())
}
