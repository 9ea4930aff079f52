//! Handles of the matcher's and of support's records.
//!
//! Working memory's own records head lists of those, so their handles are declared here. Memory never follows one.

use crate::store::Handle;

#[derive(Clone)]
pub(crate) enum Token {}
#[derive(Clone)]
pub(crate) enum Instantiation {}
#[derive(Clone)]
pub(crate) enum Preference {}

pub(crate) type TokenId = Handle<Token>;
pub(crate) type InstantiationId = Handle<Instantiation>;
pub(crate) type PreferenceId = Handle<Preference>;
