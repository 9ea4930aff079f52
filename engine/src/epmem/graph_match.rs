//! Whether an episode has a cue's very structure: each of the cue's objects stands for a node of its own.

use foldhash::HashMap;

use super::{cue::Wanted, graph::ROOT, search::Search};
use crate::memory::ObjectId;

/// A literal whose value is being chosen.
struct Choice {
    /// The nodes that have yet to be tried.
    untried: Vec<u32>,
    /// The one in hand, and whether this literal is the first that gave it to its object.
    chosen: Option<(u32, bool)>,
}

/// For each element of the positive cue that has an object, that object and its node. `None` if there is no such mapping.
/// Every leaf of that cue must hold in the search's episode.
pub(super) fn unify(search: &mut Search) -> Option<Vec<(ObjectId, u32)>> {
    let cue = search.cue;
    // In reverse, each literal comes after one that leads to its owner.
    let links = cue.literals.iter().enumerate().rev().filter(|(_, literal)| !literal.is_negative);
    let links: Vec<_> = links.filter_map(|(place, literal)| Some((place, literal, literal.object?))).collect();
    let mut nodes = vec![ROOT; cue.variables.len()];
    let mut is_bound = vec![false; cue.variables.len()];
    let mut objects = HashMap::<u32, ObjectId>::default();
    let mut choices: Vec<Choice> = Vec::new();
    let mut is_advancing = true;
    while search.fuel >= 0 {
        if is_advancing {
            let Some(&(place, literal, _)) = links.get(choices.len()) else {
                return links.iter().zip(choices).map(|(link, choice)| Some((link.2, choice.chosen?.0))).collect();
            };
            let mut untried = search.values(place, nodes[literal.owner]).to_vec();
            search.fuel -= 1 + untried.len() as i64;
            if let Wanted::Variable(variable) = literal.wanted {
                let literals = &cue.variables[variable].literals;
                let has_all = |node| literals.iter().all(|&inner| !search.values(inner, node).is_empty());
                untried.retain(|&node| if is_bound[variable] { node == nodes[variable] } else { has_all(node) });
            }
            untried.sort_unstable_by(|one, other| other.cmp(one));
            choices.push(Choice { untried, chosen: None });
        }
        let (_, literal, object) = links[choices.len().checked_sub(1)?];
        let choice = choices.last_mut()?;
        let variable = if let Wanted::Variable(variable) = literal.wanted { Some(variable) } else { None };
        if let Some((node, true)) = choice.chosen.take() {
            objects.remove(&node);
            variable.into_iter().for_each(|variable| is_bound[variable] = false);
        }
        let is_free = |node: &u32| objects.get(node).is_none_or(|&other| other == object);
        let node = std::iter::from_fn(|| choice.untried.pop()).find(is_free);
        is_advancing = node.is_some();
        let Some(node) = node else {
            choices.pop();
            continue;
        };
        choice.chosen = Some((node, objects.insert(node, object).is_none()));
        if let Some(variable) = variable {
            (nodes[variable], is_bound[variable]) = (node, true);
        }
    }
    None
}
