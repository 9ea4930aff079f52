//! Python's values as JSON values, and back.

use pyo3::{
    IntoPyObjectExt,
    exceptions::PyValueError,
    prelude::*,
    types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Number, Value};
use tercel::{Sensed, ValueError};

/// Each object of a reading may be in a list. This also ends a value that contains itself.
const DEEPEST: usize = 2 * Sensed::MAX_DEPTH + 2;
/// Lists that share their members could unfold beyond counting.
const MOST_VALUES: usize = 1_000_000;

fn unreadable(error: PyErr) -> ValueError {
    ValueError::new(format_args!("cannot be read: {error}"))
}

pub(crate) fn from_python(object: &Bound<'_, PyAny>) -> Result<Value, ValueError> {
    let mut room = MOST_VALUES;
    read(object, 0, &mut room)
}

/// `room` is how many more values there may be.
fn read(object: &Bound<'_, PyAny>, depth: usize, room: &mut usize) -> Result<Value, ValueError> {
    if depth > DEEPEST || *room == 0 {
        return Err(ValueError::new(format!("is past the limit of {MOST_VALUES} values or {DEEPEST} levels")));
    }
    *room -= 1;
    if object.is_none() {
        Ok(Value::Null)
    } else if object.is_instance_of::<PyBool>() {
        Ok(object.is_truthy().map_err(unreadable)?.into())
    } else if object.is_instance_of::<PyInt>() {
        object.extract::<i64>().map(Value::from).map_err(|_| ValueError::new("is too large for 64 bits"))
    } else if let Ok(float) = object.cast::<PyFloat>() {
        Number::from_f64(float.value()).map(Value::Number).ok_or_else(|| ValueError::new("is not a finite number"))
    } else if object.is_instance_of::<PyString>() {
        Ok(object.extract::<String>().map_err(unreadable)?.into())
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        let member = |(place, member): (usize, PyResult<_>)| {
            let member = member.map_err(unreadable)?;
            read(&member, depth + 1, room).map_err(|error| error.at_index(place))
        };
        object.try_iter().map_err(unreadable)?.enumerate().map(member).collect()
    } else if let Ok(mapping) = object.cast::<PyMapping>() {
        let mut fields = Map::new();
        for item in mapping.items().map_err(unreadable)? {
            let (key, value): (Bound<'_, PyAny>, Bound<'_, PyAny>) = item.extract().map_err(unreadable)?;
            let name: String =
                key.extract().map_err(|_| ValueError::new(format!("has the key {key}, which is not a string")))?;
            let value = read(&value, depth + 1, room).map_err(|error| error.in_field(&name))?;
            fields.insert(name, value);
        }
        Ok(fields.into())
    } else if object.hasattr("tolist").map_err(unreadable)? {
        // NumPy's and PyTorch's arrays and scalars.
        read(&object.call_method0("tolist").map_err(unreadable)?, depth + 1, room)
    } else {
        let kind = object.get_type().name().map_err(unreadable)?;
        Err(ValueError::new(format!("is of type {kind}, but should be a number, a string, a bool, a list or a dict")))
    }
}

/// Reads a Rust value through its JSON form. `what` names it in an error, such as "the budget".
pub(crate) fn parse<T: DeserializeOwned>(object: &Bound<'_, PyAny>, what: &str) -> PyResult<T> {
    let unfit = |cause: &dyn std::fmt::Display| PyValueError::new_err(format!("in {what}, {cause}"));
    let value = from_python(object).map_err(|error| unfit(&error))?;
    serde_json::from_value(value).map_err(|error| unfit(&error))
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
