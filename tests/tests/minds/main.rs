//! The engine and the notations, as an embedder uses them.

mod budgets;
mod colony;
mod conduct;
mod crowds;
mod explanations;
mod games;
mod grid_rules;
mod hierarchies;
mod learning;
mod links;
mod logs;
mod mistakes;
mod mixtures;
mod operators;
mod panics;
mod planning;
mod player;
mod readings;
mod reload;
mod saved_games;
mod semantics;
mod snapshots;
mod stealth;
mod stops;
mod teams;
mod typed;
