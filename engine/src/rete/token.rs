//! A partial match.

use crate::{
    compile::network::NodeId,
    memory::{InstantiationId, Level, Slot, SlotId, TokenId, WmeId, WmeRecord, handles},
    store::{Arena, Record, Records},
};

/// In `Token::previous_waiter`, marks the rest as the slot whose first waiter the token is.
/// No handle has this bit.
pub(super) const SLOT_BIT: u32 = 1 << 31;

/// What a token is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum State {
    #[default]
    Free,
    /// It waits at a join, or only holds an element or children.
    Plain,
    /// A negative token whose successors have tokens.
    Unblocked,
    /// A negative token whose successors have none.
    Blocked,
    /// A whole match of what a negation wants absent.
    Blocker,
    /// A match that is to fire with i-support.
    Elaboration,
    /// A match that is to fire with o-support.
    Application,
    /// A match that has fired.
    Fired,
    /// Something that a justification rests on.
    Ground,
}

/// One partial match at one node. Its ancestors hold the elements matched so far, one each.
#[derive(Clone, Copy, Default)]
pub(crate) struct Token {
    pub(super) node: NodeId,
    pub(super) parent: TokenId,
    /// None for a token that a negative token let through.
    pub(super) element: WmeId,
    pub(super) first_child: TokenId,
    pub(super) next_sibling: TokenId,
    pub(super) previous_sibling: TokenId,
    /// Neighbours among the tokens of the same element.
    pub(super) next_user: TokenId,
    pub(super) previous_user: TokenId,
    /// Neighbours among the tokens that wait at the same slot. `previous_waiter` is 0 if it waits at none.
    pub(super) next_waiter: TokenId,
    pub(super) previous_waiter: u32,
    /// One word, whose meaning depends on the state. It is read and written only through a method for each meaning.
    extra: u32,
    /// The lowest state among the identifiers matched so far.
    pub(super) level: Level,
    pub(super) state: State,
}

impl Token {
    #[inline(always)]
    pub(super) fn new(node: NodeId, parent: TokenId, element: WmeId, level: Level) -> Self {
        Self { node, parent, element, level, state: State::Plain, ..Self::default() }
    }

    /// How many blockers a negative token has.
    #[inline(always)]
    pub(super) fn blockers(&self) -> u32 {
        self.extra
    }

    #[inline(always)]
    pub(super) fn blockers_mut(&mut self) -> &mut u32 {
        &mut self.extra
    }

    /// The negative token that a blocker blocks.
    #[inline(always)]
    pub(super) fn blocked(&self) -> TokenId {
        TokenId::from_raw(self.extra)
    }

    #[inline(always)]
    pub(super) fn set_blocked(&mut self, negative: TokenId) {
        self.extra = negative.raw();
    }

    /// Where a match that is to fire is in its agenda.
    #[inline(always)]
    pub(super) fn agenda_place(&self) -> usize {
        self.extra as usize
    }

    #[inline(always)]
    pub(super) fn set_agenda_place(&mut self, place: usize) {
        self.extra = place as u32;
    }

    /// Whether a token that waits at a join has started to use its node's index.
    #[inline(always)]
    pub(super) fn is_indexed(&self) -> bool {
        self.extra != 0
    }

    pub(super) fn set_indexed(&mut self) {
        self.extra = 1;
    }

    #[inline(always)]
    pub(super) fn set_instantiation(&mut self, instantiation: InstantiationId) {
        self.extra = instantiation.raw();
    }

    /// The instantiation of a match that has fired, or of the root of a justification. That root loses it when it is
    /// reported lost.
    #[inline(always)]
    pub(super) fn instantiation(&self) -> InstantiationId {
        InstantiationId::from_raw(self.extra)
    }

    /// Stores it, and enters it among its parent's children and its element's tokens.
    #[inline(always)]
    pub(super) fn attach(mut self, tokens: &mut Arena<Token>, elements: &mut Arena<WmeRecord>) -> TokenId {
        let (token, mut tokens) = tokens.claim();
        // The spare token and the spare element keep no lists: nothing would ever take a token off them.
        if self.parent.is_some() {
            self.next_sibling = std::mem::replace(&mut tokens[self.parent].first_child, token);
            if self.next_sibling.is_some() {
                tokens[self.next_sibling].previous_sibling = token;
            }
        }
        if self.element.is_some() {
            self.next_user = std::mem::replace(&mut elements[self.element].first_token, token);
            if self.next_user.is_some() {
                tokens[self.next_user].previous_user = token;
            }
        }
        tokens[token] = self;
        token
    }

    /// Takes it from among its element's tokens and its slot's waiters.
    #[inline(always)]
    pub(super) fn withdraw(
        &self,
        tokens: &mut Records<Token>,
        elements: &mut Records<WmeRecord>,
        slots: &mut Records<Slot>,
    ) {
        let Self { element, next_user, previous_user, next_waiter, previous_waiter, .. } = *self;
        if next_user.is_some() {
            tokens[next_user].previous_user = previous_user;
        }
        if previous_user.is_some() {
            tokens[previous_user].next_user = next_user;
        } else {
            elements[element].first_token = next_user;
        }
        if previous_waiter & SLOT_BIT != 0 {
            slots[SlotId::from_raw(previous_waiter ^ SLOT_BIT)].first_waiter = next_waiter;
        } else if previous_waiter != 0 {
            tokens[TokenId::from_raw(previous_waiter)].next_waiter = next_waiter;
        } else {
            return;
        }
        if next_waiter.is_some() {
            tokens[next_waiter].previous_waiter = previous_waiter;
        }
    }
}

impl Record for Token {
    type Kind = handles::Token;

    fn free_link(&mut self) -> &mut u32 {
        self.first_child.raw_mut()
    }
}

const _: () = assert!(size_of::<Token>() == 48);
