//! Bad input of every kind: fuzzing, what it has found, the limits, and what knowledge must not be able to do.

mod confinement;
mod finds;
mod fuzz;
mod limits;
mod numbers;
mod stack;
