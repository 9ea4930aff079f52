//! Bad input of every kind: fuzzing, what it has found, the limits, and what knowledge must not be able to do.

mod confinement;
mod finds;
mod forgery;
mod fuzz;
mod limits;
mod mutation;
mod numbers;
mod samples;
mod targets;
