//! Works out which parts of the input link the rules could ever read.
//!
//! Rules copy objects about, so this follows them. Objects are told apart by the path of a sensor or by the action
//! that makes them; each variable gets the set that it could hold, and the sets grow until nothing changes. Tests that
//! could fail are ignored, so the answer errs only towards reading too much.

use std::collections::BTreeSet;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::clause::{Clause, Lowered, Triple};
use crate::{
    compile::plan::{Application, Formula, Instruction, Place, PreferenceKind, ReadAttributes, RightSide},
    program::Rule,
    symbol::{Value, word},
};

/// Past this depth, or this many paths, all that lies below counts as read.
const DEEPEST: usize = 8;
const MOST_PATHS: usize = 2_000;
/// Past this much work the whole link counts as read, so that no program is slow to load.
const MOST_STEPS: usize = 2_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Site {
    /// Any state.
    State,
    Io,
    /// The output link, or a module's.
    Other,
    /// An index into `Flow::paths`.
    Sensed(usize),
    /// A rule, and the number of its new identifier.
    Made(usize, u16),
}

impl Site {
    /// What rules hang on sensed objects is kept together, since one of those may be known by more than one path.
    fn owner(self) -> Self {
        if matches!(self, Self::Sensed(_)) { Self::Sensed(0) } else { self }
    }
}

type Sites = BTreeSet<Site>;

struct Flow {
    paths: Vec<ReadAttributes>,
    depths: Vec<usize>,
    /// What each site's attributes could lead to. `None` stands for an attribute that is worked out at run time.
    edges: HashMap<Site, IndexMap<Option<Value>, Sites>>,
    /// What has served as an attribute, and so could be the value of any variable attribute.
    attributes: Sites,
    changed: bool,
    steps: usize,
}

/// Whether there are so few rules that following them could end within [`MOST_STEPS`].
pub(super) fn is_worth_following<'a>(rules: impl Iterator<Item = &'a Rule>) -> bool {
    rules.map(|rule| rule.conditions.len()).sum::<usize>() <= MOST_STEPS / 16
}

/// The first entry is the input link's. Each rule comes as its two sides, and the places where its variables are bound.
pub(super) fn attributes_read(rules: Vec<(&RightSide, Lowered, Vec<Option<Place>>)>) -> Vec<ReadAttributes> {
    let mut flow = Flow {
        paths: vec![ReadAttributes::default()],
        depths: vec![0],
        edges: HashMap::default(),
        attributes: Sites::new(),
        changed: true,
        steps: 0,
    };
    for (from, attribute, to) in [
        (Site::State, word::IO, Site::Io),
        (Site::State, word::SUPERSTATE, Site::State),
        (Site::Io, word::INPUT_LINK, Site::Sensed(0)),
        (Site::Io, word::OUTPUT_LINK, Site::Other),
        (Site::Other, word::COMMAND, Site::Other),
        (Site::Other, word::RESULT, Site::Other),
    ] {
        flow.store(from, Some(attribute), &Sites::from([to]));
    }
    super::clause::MODULE_LINKS
        .iter()
        .for_each(|&link| flow.store(Site::State, Some(link), &Sites::from([Site::Other])));
    while std::mem::take(&mut flow.changed) && !flow.paths[0].whole {
        for (rule, (right_side, lowered, places)) in rules.iter().enumerate() {
            let variables = flow.conditions(lowered);
            let bound = |place| {
                places.iter().zip(&variables).filter(move |(own, _)| **own == Some(place)).flat_map(|(_, sites)| sites)
            };
            flow.actions(rule, right_side, &|place| bound(place).copied().collect());
        }
    }
    flow.paths
}

impl Flow {
    fn conditions(&mut self, lowered: &Lowered) -> Vec<Sites> {
        let triples: Vec<_> = lowered.clauses.iter().flat_map(Clause::triples).collect();
        let mut variables = vec![Sites::new(); lowered.names.len()];
        let mut is_reached = vec![false; variables.len()];
        for triple in triples.iter().filter(|triple| triple.state) {
            for &variable in &triple.identifier.variables {
                variables[variable] = [Site::State].into();
                is_reached[variable] = true;
            }
        }
        let mut grew = true;
        while std::mem::take(&mut grew) && !self.paths[0].whole {
            for triple in &triples {
                let own = &triple.identifier.variables;
                let objects: Sites = own.iter().flat_map(|&variable| &variables[variable]).copied().collect();
                let found: Sites = objects.into_iter().flat_map(|object| self.load(object, triple)).collect();
                let is_linked = own.iter().any(|&variable| is_reached[variable]);
                let attributes = triple.attribute.variables.iter().map(|variable| (variable, &self.attributes));
                for (&variable, found) in
                    triple.value.variables.iter().map(|variable| (variable, &found)).chain(attributes)
                {
                    let before = (variables[variable].len(), is_reached[variable]);
                    variables[variable].extend(found);
                    is_reached[variable] |= is_linked;
                    grew |= before != (variables[variable].len(), is_reached[variable]);
                }
                self.steps += 1 + found.len();
            }
            self.paths[0].whole |= self.steps > MOST_STEPS;
        }
        // A condition that hangs from no state could match any object.
        self.paths[0].whole |=
            triples.iter().any(|triple| !triple.identifier.variables.iter().any(|&variable| is_reached[variable]));
        variables
    }

    /// What a condition's value could be.
    fn load(&mut self, object: Site, triple: &Triple) -> Sites {
        let demands = &triple.attribute;
        let attributes = demands.constants.get(..1).or(demands.choices.first().map(|choice| &choice[..]));
        // An impasse's items are the superstate's operators.
        let lists_operators =
            object == Site::State && [word::ITEM, word::NON_NUMERIC].iter().any(|&list| demands.admits(list));
        let fits = |attribute: Value| demands.admits(attribute) || lists_operators && attribute == word::OPERATOR;
        let edges = self.edges.get(&object.owner()).into_iter().flatten();
        let mut found: Sites =
            edges.filter(|(attribute, _)| attribute.is_none_or(fits)).flat_map(|(_, sites)| sites).copied().collect();
        match (object, attributes) {
            (Site::Sensed(path), Some(attributes)) => {
                found.extend(attributes.iter().map(|&attribute| self.child(path, attribute)))
            }
            (Site::Sensed(path), None) => found.extend(self.read_whole(path)),
            _ => {}
        }
        found
    }

    fn child(&mut self, path: usize, attribute: Value) -> Site {
        if let Some(&child) = self.paths[path].children.get(&attribute) {
            return Site::Sensed(child);
        } else if self.paths[path].whole || self.depths[path] == DEEPEST || self.paths.len() == MOST_PATHS {
            self.read_whole(path);
            return Site::Sensed(path);
        }
        let child = self.paths.len();
        self.paths[path].children.insert(attribute, child);
        self.paths.push(ReadAttributes::default());
        self.depths.push(self.depths[path] + 1);
        Site::Sensed(child)
    }

    /// From now on a path also stands for whatever lies below it. Returns it, and the paths already known below it.
    fn read_whole(&mut self, path: usize) -> Sites {
        self.changed |= !std::mem::replace(&mut self.paths[path].whole, true);
        let children: Vec<_> = self.paths[path].children.values().copied().collect();
        children.into_iter().flat_map(|child| self.read_whole(child)).chain([Site::Sensed(path)]).collect()
    }

    fn actions(&mut self, rule: usize, right_side: &RightSide, bound: &dyn Fn(Place) -> Sites) {
        for instruction in &right_side.instructions {
            match instruction {
                Instruction::Call(call) => drop(self.sites(rule, call, bound)),
                Instruction::Template => {}
                Instruction::Prefer { identifier, attribute, value, referent, kind, .. } => {
                    let [objects, as_attribute, values] =
                        [identifier, attribute, value].map(|part| self.sites(rule, part, bound));
                    for referent in referent.iter() {
                        drop(self.sites(rule, referent, bound));
                    }
                    self.changed |=
                        as_attribute.into_iter().fold(false, |grew, site| self.attributes.insert(site) | grew);
                    let attribute = match *attribute {
                        // Rules meet an activity again once it has been picked.
                        Formula::Constant(word::ACTIVITY) => Some(word::RUNNING),
                        Formula::Constant(attribute) => Some(attribute),
                        _ => None,
                    };
                    // A rejection puts nothing anywhere.
                    let objects = objects.into_iter().filter(|_| *kind != PreferenceKind::Reject);
                    for object in objects {
                        self.store(object, attribute, &values);
                    }
                }
            }
        }
    }

    fn sites(&mut self, rule: usize, formula: &Formula, bound: &dyn Fn(Place) -> Sites) -> Sites {
        match formula {
            Formula::Constant(_) => Sites::new(),
            Formula::Bound(place) => bound(*place),
            Formula::New { number, .. } => [Site::Made(rule, *number)].into(),
            Formula::Call(call) => {
                let Application { function, arguments } = &**call;
                // `ifeq` passes an argument on.
                let sites: Sites = arguments.iter().flat_map(|argument| self.sites(rule, argument, bound)).collect();
                let is_clear = function.is_shallow() && sites.iter().all(|site| matches!(site, Site::Made(..)));
                self.paths[0].whole |= function.reads_memory() && !is_clear;
                sites
            }
        }
    }

    fn store(&mut self, object: Site, attribute: Option<Value>, values: &Sites) {
        let known = self.edges.entry(object.owner()).or_default().entry(attribute).or_default();
        let before = known.len();
        known.extend(values);
        self.changed |= known.len() != before;
        self.steps += values.len();
    }
}
