//! Porcino's Insect AI: small circuits of sensors, buffers, sums, functions and switches, below deliberation.
//!
//! A [`Design`] is what an author writes. A [`Circuit`] is one that has been checked, ordered and compiled. A [`Swarm`] holds
//! the state of any number of creatures that have it, and evaluates them all with vector instructions.
//!
//! ```
//! use tercel_reflex::{Circuit, Signal, Swarm};
//!
//! let circuit = Circuit::parse(r#"(units: {"light": Sensor(), "dark": Invert("light"), "motor": Actuator("dark")})"#)?;
//! let (light, motor) = (circuit.sensor("light").unwrap(), circuit.actuator("motor").unwrap());
//! let mut swarm = Swarm::new(&circuit, 1000);
//! swarm.set(7, light, Signal::plain(0.25));
//! swarm.step();
//! assert_eq!(swarm.get(7, motor).activation, 0.75);
//! # Ok::<(), tercel_reflex::CircuitError>(())
//! ```

mod circuit;
mod design;
mod diagram;
mod fusion;
pub mod habitats;
mod join;
mod program;
mod scalar;
mod signal;
mod swarm;
mod wiring;

pub use circuit::Circuit;
pub use design::{CircuitError, Design};
pub use join::extend;
pub use signal::{Port, Signal};
pub use swarm::{Swarm, SwarmSnapshot};
