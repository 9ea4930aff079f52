//! Python's values as JSON values, and back.

use pyo3::{
    IntoPyObjectExt,
    exceptions::PyValueError,
    prelude::*,
    types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Number, Value};

/// Each object of a reading may be in a list. This also ends a value that contains itself.
const DEEPEST: usize = 2 * tercel::json::DEEPEST + 2;
/// Lists that share their members could unfold beyond counting.
const MOST_VALUES: usize = 1_000_000;

/// The path to what cannot be read, and why.
struct Unreadable(String, String);

impl Unreadable {
    fn new(cause: impl Into<String>) -> Self {
        Self(String::new(), cause.into())
    }

    fn under(self, step: impl std::fmt::Display) -> Self {
        Self(format!("{step}{}", self.0), self.1)
    }
}

impl From<PyErr> for Unreadable {
    fn from(error: PyErr) -> Self {
        Self::new(format!("cannot be read: {error}"))
    }
}

/// The error names the path to the value at fault.
pub(crate) fn from_python(object: &Bound<'_, PyAny>) -> Result<Value, String> {
    let mut room = MOST_VALUES;
    read(object, 0, &mut room).map_err(|Unreadable(path, cause)| match path.strip_prefix('.').unwrap_or(&path) {
        "" => format!("it {cause}"),
        path => format!("`{path}` {cause}"),
    })
}

fn read(object: &Bound<'_, PyAny>, depth: usize, room: &mut usize) -> Result<Value, Unreadable> {
    if depth > DEEPEST || *room == 0 {
        return Err(Unreadable::new(format!("is past the limit of {MOST_VALUES} values or {DEEPEST} levels")));
    }
    *room -= 1;
    if object.is_none() {
        Ok(Value::Null)
    } else if object.is_instance_of::<PyBool>() {
        Ok(object.is_truthy()?.into())
    } else if object.is_instance_of::<PyInt>() {
        object.extract::<i64>().map(Value::from).map_err(|_| Unreadable::new("is too large for 64 bits"))
    } else if let Ok(float) = object.cast::<PyFloat>() {
        Number::from_f64(float.value()).map(Value::Number).ok_or_else(|| Unreadable::new("is not a finite number"))
    } else if object.is_instance_of::<PyString>() {
        Ok(object.extract::<String>()?.into())
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        let member = |(place, member): (usize, PyResult<_>)| {
            read(&member?, depth + 1, room).map_err(|it| it.under(format_args!("[{place}]")))
        };
        object.try_iter()?.enumerate().map(member).collect()
    } else if let Ok(mapping) = object.cast::<PyMapping>() {
        let mut fields = Map::new();
        for item in mapping.items()? {
            let (key, value): (Bound<'_, PyAny>, Bound<'_, PyAny>) = item.extract()?;
            let name: String =
                key.extract().map_err(|_| Unreadable::new(format!("has the key {key}, which is not a string")))?;
            let value = read(&value, depth + 1, room).map_err(|it| it.under(format_args!(".{name}")))?;
            fields.insert(name, value);
        }
        Ok(fields.into())
    } else if object.hasattr("tolist")? {
        // NumPy's and PyTorch's arrays and scalars.
        read(&object.call_method0("tolist")?, depth + 1, room)
    } else {
        let kind = object.get_type().name()?;
        Err(Unreadable::new(format!("is of type {kind}, but should be a number, a string, a bool, a list or a dict")))
    }
}

/// `what` is such as "the budget".
pub(crate) fn parse<T: DeserializeOwned>(object: &Bound<'_, PyAny>, what: &str) -> PyResult<T> {
    let parsed = from_python(object).and_then(|value| serde_json::from_value(value).map_err(|it| it.to_string()));
    parsed.map_err(|cause| PyValueError::new_err(format!("in {what}, {cause}")))
}

pub(crate) fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::String(text) => text.into_bound_py_any(py),
        Value::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(integer), _) => integer.into_bound_py_any(py),
            (_, Some(integer)) => integer.into_bound_py_any(py),
            _ => number.as_f64().into_bound_py_any(py),
        },
        Value::Array(members) => {
            members.iter().map(|it| to_python(py, it)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Object(fields) => {
            let dict = PyDict::new(py);
            fields.iter().try_for_each(|(name, value)| dict.set_item(name, to_python(py, value)?))?;
            Ok(dict.into_any())
        }
    }
}

pub(crate) fn to_value(value: impl Serialize) -> PyResult<Value> {
    serde_json::to_value(value).map_err(|error| PyValueError::new_err(error.to_string()))
}
