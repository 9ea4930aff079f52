//! Recording episodes, and carrying out the commands on the states' `^epmem` links.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{
    LongTermMemory, Seen, Turn, WmeActivation,
    link::{Answer, Link, built_in, peek_record, record_of},
    report,
};
use crate::{
    compile::Knowledge,
    decide::Decider,
    epmem::{Cue, Match, Recorder, TooDeep, Window},
    memory::{Level, Memory, ObjectId, Origin, TOP, WmeId, WmeRecord, object_of, value_of},
    program::{Episodes, Recorded, StoredValue, Trigger},
    symbol::{Identifier, SharedSymbols, Symbol, Value, word},
};

/// With fewer episodes than this, it is not their number that has filled an agent's memory.
const FEWEST_KEPT: usize = 8;

/// An agent's episodic memory, and what it knows of the commands to it.
#[derive(Clone)]
pub(crate) struct EpisodicLinks {
    pub(crate) recorder: Recorder,
    pub(crate) counters: EpisodicCounters,
}

/// Snapshots store it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct EpisodicCounters {
    /// By level, each state's number, what was last seen of its command, and the episode that it last retrieved.
    states: Vec<(u64, (Seen, Option<u32>))>,
    /// Whether the next cycle is recorded, whatever the trigger says.
    pub(super) force: Option<bool>,
    /// The trigger that a rule has put in place of the program's.
    pub(super) trigger: Option<Trigger>,
    /// The latest timetag that has been seen on the output link.
    last_output: u64,
    queries: u64,
}

enum Command {
    Retrieve(i64),
    /// `^next` or `^previous`, with its value.
    Step(i64, ObjectId),
    Query {
        cues: (ObjectId, Option<ObjectId>),
        window: Window,
    },
}

impl Command {
    /// `None` if it is malformed.
    fn read(memory: &Memory, symbols: &SharedSymbols, elements: &[WmeId]) -> Option<Self> {
        let (mut query, mut negative, mut window) = (None, None, Window::default());
        for &element in elements {
            let WmeRecord { attribute, value, .. } = memory.elements[element];
            let integer = memory.symbol(symbols, value).as_integer();
            let time = integer.map(|time| time.max(0).unsigned_abs());
            match attribute {
                word::RETRIEVE if elements.len() == 1 => return integer.filter(|&time| time > 0).map(Self::Retrieve),
                word::NEXT if elements.len() == 1 => return Some(Self::Step(1, object_of(value)?)),
                word::PREVIOUS if elements.len() == 1 => return Some(Self::Step(-1, object_of(value)?)),
                word::QUERY if query.is_none() => query = Some(object_of(value)?),
                word::NEG_QUERY if negative.is_none() => negative = Some(object_of(value)?),
                // As in Soar, a time of 0 is no bound.
                word::BEFORE => window.before = Some(time?).filter(|&it| it > 0).into_iter().chain(window.before).min(),
                word::AFTER => window.after = window.after.max(time?),
                word::PROHIBIT => _ = window.prohibited.insert(time?),
                _ => return None,
            }
        }
        let cues = (query?, negative);
        window.before.is_none_or(|before| before > window.after).then_some(Self::Query { cues, window })
    }
}

/// All the elements that a link's `^command` leads to.
fn watched(memory: &Memory, link: Link) -> Vec<WmeId> {
    let present = |object| memory.filed_under(object).filter(|&element| memory.elements[element].is_present());
    let mut elements: Vec<_> = present(link.command).collect();
    let mut reached = HashSet::default();
    let mut next = 0;
    while let Some(&element) = elements.get(next) {
        next += 1;
        if let Some(object) =
            object_of(memory.elements[element].value).filter(|&it| it != link.command && reached.insert(it))
        {
            elements.extend(present(object));
        }
    }
    elements
}

/// The rule to name in a warning about episodic memory as a whole.
fn first_user(knowledge: &Knowledge) -> u32 {
    knowledge.program.rules.iter().position(|rule| rule.tests_attribute("epmem")).unwrap_or(0) as u32
}

impl EpisodicLinks {
    pub(super) fn new(knowledge: &Knowledge, memory: &mut Memory) -> Self {
        let counters =
            EpisodicCounters { force: knowledge.program.settings.episodic.force, ..EpisodicCounters::default() };
        Self { recorder: Recorder::new(&knowledge.program.episodes, memory), counters }
    }

    pub(super) fn statistic(&self, name: &str) -> Option<u64> {
        match name {
            "time" => Some(self.recorder.graph.times.end.into()),
            "queries" => Some(self.counters.queries),
            _ => None,
        }
    }

    pub(super) fn has_commands(&self, memory: &Memory) -> bool {
        (TOP..=memory.depth()).filter_map(|level| Link::of(memory, level, word::EPMEM)).any(|link| {
            let (seen, _) = peek_record(&self.counters.states, memory, link.level);
            seen.with(memory, &watched(memory, link)) != seen
        })
    }

    /// Records an episode if one is due. The matcher has yet to see the new `^present-id`.
    pub(super) fn consider_recording(&mut self, turn: &mut Turn) {
        let knowledge = turn.decider.knowledge;
        let memory = &mut *turn.decider.memory;
        let settings = &knowledge.program.settings.episodic;
        let is_due =
            self.counters.force.take().unwrap_or_else(|| match self.counters.trigger.unwrap_or(settings.trigger) {
                Trigger::Decision => true,
                Trigger::Output => self.has_new_output(memory),
                Trigger::Never => false,
            });
        if !is_due || self.recorder.graph.times.end > Episodes::MAX_TIME {
            return self.recorder.take_changes(memory);
        }
        let names = settings.exclusions.iter().map(|name| Symbol::Text(name));
        let exclusions = names.filter_map(|name| memory.find_constant(&knowledge.symbols, name));
        let exclusions: smallvec::SmallVec<[Value; 8]> = exclusions.collect();
        self.recorder.record(memory, &knowledge.symbols, &exclusions);
        let times = self.recorder.graph.times.clone();
        if self.recorder.graph.bytes() > turn.room / 2 && times.len() > 2 * FEWEST_KEPT {
            self.recorder.forget_before(times.start.midpoint(times.end), memory);
            let message = "its episodes have filled half of the agent's memory budget, so the older half are forgotten";
            turn.news.warnings.push((first_user(knowledge), message.into()));
        }
        show_present_id(turn.decider, times.end);
    }

    fn has_new_output(&mut self, memory: &Memory) -> bool {
        let inputs = |object, attribute| memory.present(object, attribute).map(|element| &memory.elements[element]);
        let follow =
            |object, attribute| object_of(inputs(object, attribute).find(|it| it.origin == Origin::Input)?.value);
        let link = follow(memory.state(TOP), word::IO).and_then(|io| follow(io, word::OUTPUT_LINK));
        let commands = link.into_iter().flat_map(|link| memory.filed_under(link)).map(|it| &memory.elements[it]);
        let latest =
            commands.filter(|it| it.is_present()).map(|it| it.timetag).fold(self.counters.last_output, u64::max);
        std::mem::replace(&mut self.counters.last_output, latest) < latest
    }

    /// Returns whether any preference may have changed.
    pub(super) fn answer(&mut self, turn: &mut Turn, activation: Option<&WmeActivation>) -> bool {
        let mut has_answered = false;
        for level in (TOP..=turn.decider.memory.depth()).rev() {
            has_answered |= self.answer_state(turn, level, activation);
        }
        has_answered
    }

    fn answer_state(&mut self, turn: &mut Turn, level: Level, activation: Option<&WmeActivation>) -> bool {
        let memory = &*turn.decider.memory;
        let Some(link) = Link::of(memory, level, word::EPMEM) else { return false };
        let watched = watched(memory, link);
        let (seen, last) = record_of(&mut self.counters.states, memory, level);
        let last = *last;
        if !seen.update(memory, &watched) {
            return false;
        }
        link.clear(turn);
        if watched.is_empty() {
            return true;
        }
        let mut answer = Answer::new(link, turn.decider.memory.augmentations(link.command));
        match Command::read(turn.decider.memory, &turn.decider.knowledge.symbols, &answer.grounds) {
            Some(Command::Retrieve(time)) => _ = self.retrieve(turn, Some(time), &mut answer),
            Some(Command::Step(step, object)) => {
                let is_found = self.retrieve(turn, last.map(|last| i64::from(last) + step), &mut answer);
                answer.say_of(if is_found { word::SUCCESS } else { word::FAILURE }, [object]);
            }
            Some(Command::Query { cues, window }) => self.query(turn, cues, &window, &mut answer, activation),
            None => {
                answer.say(word::STATUS, word::BAD_CMD);
                report::malformed(turn, link, LongTermMemory::Episodic);
            }
        }
        answer.assert(turn);
        true
    }

    /// Returns whether there is such an episode.
    fn retrieve(&mut self, turn: &mut Turn, time: Option<i64>, answer: &mut Answer) -> bool {
        let times = self.recorder.graph.times.clone();
        let time = time.and_then(|time| u32::try_from(time).ok()).filter(|time| times.contains(time));
        report::retrieved_episode(turn, answer.link, time, times);
        if let Some(time) = time {
            self.install(turn, time, answer);
        } else {
            record_of(&mut self.counters.states, turn.decider.memory, answer.link.level).1 = None;
            answer.say(word::RETRIEVED, word::NO_MEMORY);
        }
        time.is_some()
    }

    fn query(
        &mut self,
        turn: &mut Turn,
        cues: (ObjectId, Option<ObjectId>),
        window: &Window,
        answer: &mut Answer,
        activation: Option<&WmeActivation>,
    ) {
        let Decider { knowledge, memory, rete, .. } = turn.decider;
        let settings = &knowledge.program.settings.episodic;
        let activation = activation.filter(|_| settings.balance < 1.0);
        // At the end of a cycle its own uses count, so it is the next that is asked about.
        let ahead = u64::from(!settings.after_selection);
        let weigh =
            |element| activation.and_then(|it| it.odds(knowledge, memory, element, ahead)).map_or(1.0, log_odds);
        let cue = match Cue::read(memory, &knowledge.symbols, &self.recorder.graph, cues, weigh) {
            Ok(cue) => cue,
            Err(TooDeep(limit)) => {
                turn.news.warnings.push((first_user(knowledge), format!("a cue is nested more than {limit} deep")));
                return answer.say(word::STATUS, word::BAD_CMD);
            }
        };
        self.counters.queries += 1;
        answer.grounds.extend(cue.elements());
        let unifies = settings.graph_match;
        let (found, work) = self.recorder.graph.search(&cue, window, unifies, rete.matcher.attempts_left());
        rete.matcher.spend_elsewhere(work);
        report::queried_episode(turn, answer.link, &cue, found.as_ref(), unifies);
        answer.say_of(if found.is_some() { word::SUCCESS } else { word::FAILURE }, [cues.0].into_iter().chain(cues.1));
        let Some(Match { time, score, cardinality, mapping }) = found else { return };
        answer.say_number(turn, word::CUE_SIZE, cue.size() as i64);
        answer.say_number(turn, word::MATCH_CARDINALITY, cardinality);
        answer.say_number(turn, word::MATCH_SCORE, score);
        let perfect = cue.perfect_score();
        answer.say_number(turn, word::NORMALIZED_MATCH_SCORE, if perfect == 0.0 { 0.0 } else { score / perfect });
        if unifies {
            answer.say_number(turn, word::GRAPH_MATCH, i64::from(mapping.is_some()));
        }
        let objects = self.install(turn, time, answer);
        if let Some(mapping) = mapping {
            show_mapping(turn.decider.memory, &mapping, objects, answer);
        }
    }

    /// Makes a copy of an episode. Returns the object that stands for each node.
    fn install(&mut self, turn: &mut Turn, time: u32, answer: &mut Answer) -> HashMap<u32, ObjectId> {
        let graph = &self.recorder.graph;
        answer.say_number(turn, word::MEMORY_ID, time);
        answer.say_number(turn, word::PRESENT_ID, graph.times.end);
        let Decider { knowledge, memory, rete, .. } = turn.decider;
        record_of(&mut self.counters.states, memory, answer.link.level).1 = Some(time);
        let root = answer.new_object(memory, b'R');
        answer.say_of(word::RETRIEVED, [root]);
        let mut objects = HashMap::from_iter([(0, root)]);
        for recorded in graph.episode(time) {
            match recorded {
                Recorded::Instance(node, concept) => memory.set_concept(objects[&node], concept),
                Recorded::Element(node, attribute, value) => {
                    let letter = attribute.as_text().map_or(b'E', Identifier::letter_for);
                    let value = match value {
                        StoredValue::Constant(constant) => memory.constant(&knowledge.symbols, constant),
                        StoredValue::Object(child) => {
                            value_of(*objects.entry(child).or_insert_with(|| answer.new_object(memory, letter)))
                        }
                    };
                    answer.contents.push((objects[&node], memory.constant(&knowledge.symbols, attribute), value));
                }
            }
        }
        rete.matcher.spend_elsewhere(answer.contents.len() as u64);
        objects
    }
}

/// Soar's activation for an element with no uses is very low, but finite.
fn log_odds(odds: f64) -> f64 {
    if odds > 0.0 { libm::log(odds) } else { -1e9 }
}

/// Says which retrieved object each of the cue's stands for. As in Soar, one that several elements lead to has a `^node`
/// for each, and only one of those has `^retrieved`.
fn show_mapping(
    memory: &mut Memory,
    mapping: &[(ObjectId, u32)],
    mut objects: HashMap<u32, ObjectId>,
    answer: &mut Answer,
) {
    let root = answer.new_object(memory, b'M');
    answer.say_of(word::MAPPING, [root]);
    for &(cue, node) in mapping {
        let pair = answer.new_object(memory, b'N');
        answer.status.extend([(root, word::NODE, value_of(pair)), (pair, word::CUE, value_of(cue))]);
        answer.status.extend(objects.remove(&node).map(|object| (pair, word::RETRIEVED, value_of(object))));
    }
}

/// Gives each state's link the number of the next episode. That removes a state which depends on the old one.
fn show_present_id(decider: &mut Decider, time: u32) {
    let value = decider.memory.constant(&decider.knowledge.symbols, time.into());
    for level in (TOP..=decider.memory.depth()).rev() {
        let memory = &*decider.memory;
        let link = Some(level)
            .filter(|&it| it <= memory.depth())
            .and_then(|it| built_in(memory, memory.state(it), word::EPMEM));
        let Some(link) = link else { continue };
        let old = memory.present(link, word::PRESENT_ID).find(|&it| memory.elements[it].origin == Origin::Input);
        decider.memory.add(link, word::PRESENT_ID, value, Origin::Input);
        if let Some(old) = old {
            decider.remove_input(old);
        }
    }
}
