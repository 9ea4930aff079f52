//! The records of instantiations and preferences.

use super::traces::Span;
use crate::{
    compile::plan::PreferenceKind,
    memory::{InstantiationId, Level, PreferenceId, TokenId, WmeId, handles},
    store::Record,
};

/// Stands in for the rule of an instantiation that has outlived it, through a reload.
pub(crate) const REMOVED_RULE: u32 = u32::MAX;
/// Stands in for the rule of an instantiation that is a long-term memory's answer.
pub(crate) const RETRIEVAL: u32 = u32::MAX - 1;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(crate) struct InstantiationFlags: u8 {
        /// It summarises a substate's work, and `rule` is the one that made the result.
        const JUSTIFICATION = 1;
        /// It is a justification that had already stopped matching when it was made.
        const STALE = 1 << 1;
        /// Its state has been removed, and its preferences with it.
        const ORPHAN = 1 << 2;
        /// What it matched has been weighed for a goal dependency set.
        const WEIGHED = 1 << 3;
        /// Set during one backtrace and cleared before that ends.
        const MARK = 1 << 4;
        /// Its preferences outlast its match.
        const O_SUPPORT = 1 << 5;
        /// It is a justification that no chunk may rest on.
        const UNLEARNABLE = 1 << 6;
        /// It is a justification that the learner has written as a rule. Its trace and its preferences are in the
        /// order of that rule's conditions and actions.
        const FORMED = 1 << 7;
    }
}

/// One firing of a rule, or a justification.
#[derive(Clone, Default)]
pub(crate) struct Instantiation {
    pub(crate) rule: u32,
    pub(crate) first_preference: PreferenceId,
    /// Empty at the top state, through which nothing is ever traced.
    pub(super) trace: Span,
    pub(crate) references: u32,
    /// Its neighbours among the instantiations of the same substate.
    pub(crate) next: InstantiationId,
    pub(super) previous: InstantiationId,
    /// The root of the tokens that watch a justification's grounds.
    pub(crate) watch: TokenId,
    /// A hash of a justification's grounds and results.
    pub(super) signature: u64,
    pub(crate) level: Level,
    pub(crate) flags: InstantiationFlags,
}

impl Instantiation {
    /// It starts with one reference, which stands for its match.
    #[inline(always)]
    pub(crate) fn new(rule: u32, level: Level, flags: InstantiationFlags) -> Self {
        Self { rule, level, flags, references: 1, ..Self::default() }
    }

    #[inline(always)]
    pub(crate) fn is_justification(&self) -> bool {
        self.flags.contains(InstantiationFlags::JUSTIFICATION)
    }

    #[inline(always)]
    pub(crate) fn has_o_support(&self) -> bool {
        self.flags.contains(InstantiationFlags::O_SUPPORT)
    }

    #[inline(always)]
    pub(crate) fn is_orphan(&self) -> bool {
        self.flags.contains(InstantiationFlags::ORPHAN)
    }

    #[inline(always)]
    pub(super) fn release(&mut self, own: InstantiationId, unheld: &mut Vec<InstantiationId>) {
        if self.references == 1 {
            // The list takes over the last reference, so that being held again before the wave ends is harmless.
            unheld.push(own);
        } else {
            self.references -= 1;
        }
    }
}

/// One preference. A binary one is followed, in its instantiation's list, by a `Referent` for its other operator.
#[derive(Clone, Default)]
pub(crate) struct PreferenceRecord {
    /// The value of a numeric or a utility preference.
    pub(crate) number: f64,
    pub(crate) element: WmeId,
    pub(crate) instantiation: InstantiationId,
    /// Its neighbours among the element's preferences: rejects first, then by level, then newest first.
    pub(crate) next: PreferenceId,
    pub(crate) previous: PreferenceId,
    pub(crate) next_of_instantiation: PreferenceId,
    /// For a result, the same preference as its justification makes it, which it holds. For a `Referent`, the binary
    /// preference that it belongs to.
    pub(crate) twin: PreferenceId,
    pub(crate) level: Level,
    /// The place of the action that made it among its rule's, or [`COPIED`](Self::COPIED).
    pub(crate) action: u16,
    pub(crate) kind: PreferenceKind,
    pub(crate) in_force: bool,
    /// It never comes into force: it is a reject that has done its work through an o-supported twin, or a result that a
    /// known rule makes.
    pub(crate) spent: bool,
}

impl PreferenceRecord {
    /// Stands in for the action of a preference that `deep-copy` made.
    pub(crate) const COPIED: u16 = u16::MAX;

    pub(crate) fn is_binary(&self) -> bool {
        matches!(self.kind, PreferenceKind::Better | PreferenceKind::Worse | PreferenceKind::BinaryIndifferent)
    }
}

impl Record for Instantiation {
    type Kind = handles::Instantiation;

    fn free_link(&mut self) -> &mut u32 {
        self.next.raw_mut()
    }
}

impl Record for PreferenceRecord {
    type Kind = handles::Preference;

    fn free_link(&mut self) -> &mut u32 {
        self.next.raw_mut()
    }
}

// An agent's size is mostly these and working memory's records.
const _: () = assert!(size_of::<Instantiation>() == 48 && size_of::<PreferenceRecord>() == 40);
