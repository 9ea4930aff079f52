//! Finds the mistakes in an operator file that show before it runs.

pub(super) mod faults;
pub(crate) mod kinds;
pub(super) mod reach;
pub(super) mod steps;
pub(super) mod strings;
