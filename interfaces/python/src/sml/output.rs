//! Finding what has changed under the output link since the client last looked.

use std::collections::HashSet;

use pyo3::{IntoPyObjectExt, prelude::*};
use tercel::{Agent, Controls, Symbol, Wme};

/// A new element: its timetag, its object's name, its attribute, its value, and whether that is an object's name.
type Added<'py> = (u64, String, String, Bound<'py, PyAny>, bool);

/// What rules have added, and the timetags of what has gone.
pub(super) type Changes<'py> = (Vec<Added<'py>>, Vec<u64>);

/// The timetags of the elements that the output link led to when the client was last told. `None` before the first time.
#[derive(Default)]
pub(super) struct KnownOutput(Option<HashSet<u64>>);

impl KnownOutput {
    pub(super) fn has_changed(&self, agent: &Agent) -> bool {
        !self.is(&Controls::output(agent))
    }

    fn is(&self, elements: &[Wme<'_>]) -> bool {
        let has_all = |known: &HashSet<u64>| elements.iter().all(|element| known.contains(&element.timetag()));
        self.0.as_ref().is_some_and(|known| known.len() == elements.len() && has_all(known))
    }

    /// `None` if nothing has changed. The host's own elements are left out of those that are added, since it has them.
    pub(super) fn take_changes<'py>(&mut self, py: Python<'py>, agent: &Agent) -> PyResult<Option<Changes<'py>>> {
        let elements = Controls::output(agent);
        if self.is(&elements) {
            return Ok(None);
        }
        let now: HashSet<_> = elements.iter().map(|element| element.timetag()).collect();
        let known = self.0.take().unwrap_or_default();
        let mut removed: Vec<_> = known.difference(&now).copied().collect();
        removed.sort_unstable();
        let new = elements.into_iter().filter(|element| !known.contains(&element.timetag()) && !element.is_input());
        let added = new.map(|element| describe(py, element)).collect::<PyResult<_>>()?;
        self.0 = Some(now);
        Ok(Some((added, removed)))
    }
}

fn describe<'py>(py: Python<'py>, element: Wme<'_>) -> PyResult<Added<'py>> {
    let value = match element.value() {
        Symbol::Integer(integer) => integer.into_bound_py_any(py),
        Symbol::Float(float) => float.into_bound_py_any(py),
        other => other.to_string().into_bound_py_any(py),
    };
    let (object, attribute) = (element.identifier().to_string(), element.attribute().to_string());
    Ok((element.timetag(), object, attribute, value?, element.object().is_some()))
}
