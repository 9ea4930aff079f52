//! Python's functions, for rules to call.

use std::cell::Cell;

use pyo3::{
    IntoPyObjectExt,
    exceptions::PyTypeError,
    prelude::*,
    types::{PyBool, PyDict, PyString, PyTuple},
};
use tercel::{HostFunctions, Symbol, program::Constant};

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is in a function that a rule has called. Its agent is locked, and would be waited for for ever.
pub(crate) fn is_inside_function() -> bool {
    IS_INSIDE.get()
}

/// An exception becomes a warning that names the rule, as any host's error does.
pub(crate) fn host_functions(functions: Option<&Bound<'_, PyDict>>) -> PyResult<HostFunctions> {
    functions.into_iter().flatten().try_fold(HostFunctions::default(), |all, (name, function)| {
        let function = function.unbind();
        Ok(all.with(name.extract::<String>()?, move |arguments| {
            IS_INSIDE.set(true);
            let result = Python::attach(|py| call(function.bind(py), arguments).map_err(|error| error.to_string()));
            IS_INSIDE.set(false);
            result
        }))
    })
}

fn call(function: &Bound<'_, PyAny>, arguments: &[Symbol<'_>]) -> PyResult<Option<Constant>> {
    let py = function.py();
    let argument = |symbol: &Symbol<'_>| match *symbol {
        Symbol::Integer(integer) => integer.into_bound_py_any(py),
        Symbol::Float(float) => float.into_bound_py_any(py),
        other => other.to_string().into_bound_py_any(py),
    };
    let result = function.call1(PyTuple::new(py, arguments.iter().map(argument).collect::<PyResult<Vec<_>>>()?)?)?;
    Ok(Some(if result.is_none() {
        return Ok(None);
    } else if let Ok(flag) = result.cast::<PyBool>() {
        if flag.is_true() { "true" } else { "false" }.into()
    } else if let Ok(text) = result.cast::<PyString>() {
        (&*text.to_cow()?).into()
    } else if result.hasattr("__index__")? {
        result.extract::<i64>()?.into()
    } else if let Ok(float) = result.extract::<f64>() {
        float.into()
    } else {
        let kind = result.get_type().name()?;
        return Err(PyTypeError::new_err(format!("it returned a {kind}, and not a number, a string, a bool or None")));
    }))
}
