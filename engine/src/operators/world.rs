//! What a host shares with many agents, and sends to one.

use std::{
    fmt,
    sync::{Arc, LazyLock, Mutex, PoisonError, Weak},
};

use serde::Serialize;

use crate::{
    blackboard::{Blackboard, Heap, READING_SCRATCH, ReadingWriter, SharedHeap, with_scratch},
    compile::{
        KnowledgeBase,
        operators::code::{Code, DefinitionKind},
    },
    io::{InputDelta, Sensed, Senses, ValueError},
    program::{
        Program,
        operators::{Hierarchy, Operator},
        vocabulary::Vocabulary,
    },
    symbol::Word,
};

/// The most events that wait for one agent's next tick.
pub(crate) const MOST_QUEUED: usize = 10_000;

type Write = dyn Fn(&mut Senses) + Send + Sync;

/// Sensors that are read once for any number of agents. It never changes: a game makes a new one when its world has.
///
/// ```
/// #[derive(serde::Serialize)]
/// struct Board {
///     job: Vec<Job>,
/// }
///
/// #[derive(serde::Serialize)]
/// struct Job {
///     id: u32,
///     pay: f64,
/// }
///
/// let world = tercel_engine::World::of(&Board { job: vec![Job { id: 7, pay: 2.5 }] })?;
/// # Ok::<(), tercel_engine::ValueError>(())
/// ```
#[derive(Clone)]
pub struct World(Arc<Sensors>);

struct Sensors {
    /// Writes them, with no links.
    write: Box<Write>,
    /// The same, for each code whose agents have wanted them.
    heaps: Mutex<Vec<(Weak<Code>, Arc<SharedHeap>)>>,
}

impl World {
    /// The most values, objects and lists that one can have.
    pub const MAX_SIZE: usize = 1_000_000;

    /// Takes the sensors from the fields of a struct, as [`Sensed::of`] does.
    pub fn of(sensors: &impl Serialize) -> Result<Self, ValueError> {
        Self::checked(Sensed::of(sensors)?)
    }

    /// Takes them from data, as [`Sensed::of_data`] does, but a list may be of any length.
    pub fn of_data(sensors: &impl Serialize, vocabulary: Option<&Vocabulary>) -> Result<Self, ValueError> {
        Self::checked(Sensed::of_world(sensors, vocabulary.map(|vocabulary| &vocabulary.world))?)
    }

    fn checked(mut sensed: Sensed) -> Result<Self, ValueError> {
        let (size, most) = (sensed.size(), Self::MAX_SIZE);
        if size > most {
            return Err(ValueError::sentence(format_args!("the world has {size} values, but the limit is {most}")));
        }
        sensed.shrink_to_fit();
        Ok(Self::written_by(move |senses| sensed.write(senses)))
    }

    pub(crate) fn written_by(write: impl Fn(&mut Senses) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Sensors { write: Box::new(write), heaps: Mutex::default() }))
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Writes its sensors into a log.
    pub(crate) fn log(&self, log: &mut InputDelta) {
        /// Knowledge that reads nothing, so that all the work is the log's.
        static BLANK: LazyLock<KnowledgeBase> = LazyLock::new(|| {
            let hierarchy = Hierarchy { operators: vec![Operator::default()], ..Hierarchy::default() };
            KnowledgeBase::new(Program { operators: Some(hierarchy), ..Program::default() }).expect("it has no faults")
        });
        lay_out(BLANK.0.code(), Some(log), &self.0.write);
    }

    pub(super) fn heap_for(&self, code: &Arc<Code>) -> Arc<SharedHeap> {
        let mut heaps = self.0.heaps.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, heap)) = heaps.iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(code)) {
            return heap.clone();
        }
        heaps.retain(|(known, _)| known.strong_count() > 0);
        let heap = Arc::new(SharedHeap::new(&code.layout, lay_out(code, None, &self.0.write)));
        heaps.push((Arc::downgrade(code), heap.clone()));
        heap
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").finish_non_exhaustive()
    }
}

/// A heap with all that the code could read of a reading that has no links.
fn lay_out(code: &Code, log: Option<&mut InputDelta>, write: &dyn Fn(&mut Senses)) -> Heap {
    let mut blackboard = Blackboard::new(code, 0);
    blackboard.is_selective = true;
    with_scratch(&READING_SCRATCH, |scratch| {
        Senses::write_on_blackboard(ReadingWriter::of_tree(code, &mut blackboard, scratch), log, |senses| {
            write(senses)
        });
    });
    // One that is full has lost its reading.
    blackboard.heap.cells.truncate(if blackboard.heap.is_full() { code.state_base } else { usize::MAX });
    blackboard.heap
}

/// Queues an event for an agent's next tick, unless its code has none of this name. `write` senses it as an
/// object of that name, with no links.
pub(super) fn queue_event(
    code: &Code,
    blackboard: &mut Blackboard,
    name: &str,
    log: Option<&mut InputDelta>,
    write: &dyn Fn(&mut Senses),
) {
    let key = blackboard.births + 1;
    let heap = lay_out(code, log, write);
    if let Some(DefinitionKind::Event(cell, sensor)) = code.definitions.get(name).map(|definition| definition.kind) {
        let Blackboard { heap: own, births, .. } = blackboard;
        let event = own.import(&code.layout, &heap, heap.cells[usize::from(sensor)], &mut |_| {
            *births += 1;
            *births
        });
        if event.is_object() {
            own.cells[event.row()] = Word::raw(key);
            blackboard.annex().queue.push((cell, event));
        }
    }
}
