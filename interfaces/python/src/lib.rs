//! `tercel._native`: what the Python package cannot do in Python. `python/tercel/_native.pyi` gives its types.

#![cfg(feature = "extension")]

mod commands;
mod errors;
mod functions;
mod knowledge;
mod records;
mod roster;
mod scenario;
mod sml;
mod values;

#[pyo3::pymodule(name = "_native")]
mod native {
    use std::ffi::OsString;

    use pyo3::{Python, pyfunction};

    #[pymodule_export]
    use crate::{
        knowledge::Compiled,
        records::Records,
        roster::JsonRoster,
        scenario::Scenario,
        sml::{Handle, KernelLog, LiveAgent},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `tercel` command, and gives its exit code.
    #[pyfunction]
    fn run_command(py: Python<'_>, words: Vec<OsString>) -> u8 {
        py.detach(|| tercel::command::main(words))
    }
}
