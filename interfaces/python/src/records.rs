//! A log's records, as an iterator.

use std::{
    fmt::Display,
    fs::File,
    path::{Path, PathBuf},
};

use pyo3::prelude::*;
use tercel::{export, log::Log};

use crate::{
    errors::{LogError, guarded},
    values::to_python,
};

#[pyclass(module = "tercel._native")]
pub(crate) struct Records {
    path: PathBuf,
    records: export::Records<File>,
}

fn unreadable(path: &Path, cause: impl Display) -> PyErr {
    LogError::new_err(format!("cannot read {}: {cause}", path.display()))
}

#[pymethods]
impl Records {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        let file = File::open(&path).map_err(|error| unreadable(&path, error))?;
        let log = guarded(|| Log::new(file).map_err(|error| unreadable(&path, error)))?;
        Ok(Self { path, records: export::Records::new(log) })
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let record = guarded(|| self.records.next().transpose().map_err(|error| unreadable(&self.path, error)))?;
        record.map(|record| to_python(py, &record)).transpose()
    }
}
