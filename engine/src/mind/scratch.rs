//! The buffers that an agent needs only while it is being called.

use super::{
    activities::Roll,
    backtrace::Grounds,
    selection::Ballot,
    support::{Entry, InstantiationId, PreferenceId},
};
use crate::{
    functions::Copied,
    link::{Sensed, UnreadCalls},
    matcher::{Batch, TokenId},
    memory::{ElementId, ObjectId},
    value::Value,
};

/// Nothing in them outlasts one of the host's calls, so all the agents on a thread can take turns with one set.
#[derive(Clone, Default)]
pub(crate) struct Scratch {
    pub(super) batch: Batch,
    /// By depth, the elements of the match in hand.
    pub(super) path: Vec<ElementId>,
    pub(crate) reading: Vec<Sensed>,
    pub(crate) unread: UnreadCalls,
    /// The matches about to fire, each with its rule and where its timetags start in `timetags`.
    pub(super) firing: Vec<(u32, u32, TokenId)>,
    pub(super) timetags: Vec<u64>,
    pub(super) fired: Vec<InstantiationId>,
    /// Elements whose preferences an o-supported reject is about to remove.
    pub(super) rejected: Vec<ElementId>,
    pub(super) new_objects: Vec<ObjectId>,
    pub(super) copies: Vec<Copied>,
    pub(super) operands: Vec<Value>,
    pub(super) text: String,
    pub(super) trace: Vec<Entry>,
    /// Matches that a negation has let through, by rule and signature.
    pub(super) returned: foldhash::HashMap<(u32, u64), TokenId>,
    pub(super) results: Vec<PreferenceId>,
    pub(super) local: Vec<PreferenceId>,
    pub(super) grounds: Grounds,
    pub(super) instantiations: Vec<InstantiationId>,
    pub(super) objects: Vec<ObjectId>,
    pub(crate) elements: Vec<ElementId>,
    /// Boxed, since each decision takes it out and puts it back.
    pub(super) ballot: Option<Box<Ballot>>,
    pub(super) roll: Roll,
}

impl Scratch {
    /// A handle means nothing to another agent, so none is handed over, however the last call ended.
    pub(super) fn clear(&mut self) {
        // Every field is named, so that a new one cannot be forgotten.
        let Self {
            batch,
            path,
            reading,
            unread,
            firing,
            timetags,
            fired,
            rejected,
            new_objects,
            copies,
            operands,
            text,
            trace,
            returned,
            results,
            local,
            grounds,
            instantiations,
            objects,
            elements,
            ballot,
            roll,
        } = self;
        macro_rules! clear {
            ($($buffer:ident),*) => { $($buffer.clear();)* };
        }
        clear!(batch, path, reading, unread, firing, timetags, fired, rejected, new_objects, copies, operands, text);
        clear!(trace, returned, results, local, grounds, instantiations, objects, elements, roll);
        ballot.iter_mut().for_each(|ballot| ballot.clear());
    }
}
