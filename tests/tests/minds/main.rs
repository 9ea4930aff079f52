//! The engine and the notations, as an embedder uses them.

mod budgets;
mod crowds;
mod explanations;
mod games;
mod hierarchies;
mod learning;
mod links;
mod logs;
mod operators;
mod planning;
mod reload;
mod semantics;
mod snapshots;
mod typed;
