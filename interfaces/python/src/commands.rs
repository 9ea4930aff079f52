//! An agent's commands as `tercel.Command`s.

use pyo3::{
    IntoPyObjectExt, intern,
    prelude::*,
    sync::PyOnceLock,
    types::{PyDict, PyList, PyType},
};
use tercel::{CommandValue, OwnedCommand};

pub(crate) fn commands_to_python<'py>(py: Python<'py>, commands: &[OwnedCommand]) -> PyResult<Bound<'py, PyList>> {
    let list = PyList::empty(py);
    commands.iter().try_for_each(|command| list.append(command_to_python(py, command)?))?;
    Ok(list)
}

/// It is made as `pickle` would make it, since a frozen dataclass's `__init__` takes longer than an agent's whole turn.
fn command_to_python<'py>(py: Python<'py>, command: &OwnedCommand) -> PyResult<Bound<'py, PyAny>> {
    static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    static NEW: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let class = CLASS.import(py, "tercel._outputs", "Command")?;
    let new = NEW.get_or_try_init(py, || class.getattr("__new__").map(Bound::unbind))?;
    let made = new.bind(py).call1((class,))?;
    let (parameters, value) = match command.id {
        Some(_) => (value_to_python(py, &command.value)?, None),
        None => (PyDict::new(py).into_any(), Some(value_to_python(py, &command.value)?)),
    };
    let fields = made.getattr(intern!(py, "__dict__"))?.cast_into::<PyDict>()?;
    fields.set_item(intern!(py, "name"), &command.name)?;
    fields.set_item(intern!(py, "parameters"), parameters)?;
    fields.set_item(intern!(py, "held"), command.is_held)?;
    fields.set_item(intern!(py, "id"), command.id.map(|id| id.to_string()))?;
    fields.set_item(intern!(py, "value"), value)?;
    Ok(made)
}

fn value_to_python<'py>(py: Python<'py>, value: &CommandValue) -> PyResult<Bound<'py, PyAny>> {
    match value {
        CommandValue::Flag(flag) => flag.into_bound_py_any(py),
        CommandValue::Integer(integer) => integer.into_bound_py_any(py),
        CommandValue::Float(float) => float.into_bound_py_any(py),
        CommandValue::Text(text) => text.into_bound_py_any(py),
        CommandValue::Set(members) => {
            members.iter().map(|it| value_to_python(py, it)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        CommandValue::Object(fields) => {
            let dict = PyDict::new(py);
            fields.iter().try_for_each(|(name, value)| dict.set_item(name, value_to_python(py, value)?))?;
            Ok(dict.into_any())
        }
    }
}
