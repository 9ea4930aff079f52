//! Applying a client's changes of input to working memory.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::{
    prelude::*,
    pybacked::PyBackedStr,
    types::{PyFloat, PyString},
};
use tercel::{Editor, Identifier, Symbol};

/// What a client's element or object has become in working memory. It is empty until the input phase that adds it.
#[pyclass(frozen, module = "tercel._native")]
pub(crate) struct Handle(Mutex<Place>);

#[derive(Clone, Copy, Default)]
struct Place {
    timetag: Option<u64>,
    object: Option<Identifier>,
}

#[pymethods]
impl Handle {
    /// With a name, it stands for that object.
    #[new]
    #[pyo3(signature = (name=None))]
    fn new(name: Option<&str>) -> Self {
        Self(Mutex::new(Place { timetag: None, object: name.and_then(Identifier::parse) }))
    }

    fn name(&self) -> Option<String> {
        self.place().object.map(|object| object.to_string())
    }
}

impl Handle {
    fn place(&self) -> MutexGuard<'_, Place> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An element's handle, and what takes the place of what it stands for: its object, attribute and value, or nothing.
/// A value that is an empty handle becomes a new object.
pub(super) type Change<'py> = (Bound<'py, Handle>, Option<(Bound<'py, Handle>, PyBackedStr, Bound<'py, PyAny>)>);

/// As in Soar, an element whose object has left working memory in the meantime is not added.
pub(super) fn apply(editor: &mut Editor<'_>, (element, content): &Change<'_>) -> PyResult<()> {
    if let Some(timetag) = element.get().place().timetag.take() {
        editor.remove(timetag);
    }
    let Some((parent, name, value)) = content else { return Ok(()) };
    let Some(parent) = parent.get().place().object else { return Ok(()) };
    let attribute = Symbol::Text(name);
    let timetag = if let Ok(handle) = value.cast::<Handle>() {
        let mut place = handle.get().place();
        match place.object {
            Some(object) => editor.add(parent, attribute, Symbol::Identifier(object)),
            None => {
                let added = editor.add_object(parent, attribute, name.chars().next().unwrap_or('I'));
                place.object = added.map(|(_, object)| object);
                added.map(|(timetag, _)| timetag)
            }
        }
    } else if let Ok(text) = value.cast::<PyString>() {
        editor.add(parent, attribute, Symbol::Text(&text.to_cow()?))
    } else if let Ok(float) = value.cast::<PyFloat>() {
        editor.add(parent, attribute, Symbol::Float(float.value()))
    } else {
        editor.add(parent, attribute, Symbol::Integer(value.extract()?))
    };
    element.get().place().timetag = timetag;
    Ok(())
}
