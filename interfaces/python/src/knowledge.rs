//! Compiled knowledge, which travels without its files.

use std::{fmt::Display, path::PathBuf};

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use tercel::{Agent, KnowledgeBase, Loader, program::Program};

use crate::{
    errors::{Finding, SnapshotError, finding, guarded, unloaded},
    values::{parse, to_python, to_value},
};

/// The variant names the version.
#[derive(Serialize, Deserialize)]
enum Packed<P> {
    #[serde(rename = "tercel-knowledge-1")]
    First(P),
}

#[pyclass(frozen, module = "tercel._native")]
pub(crate) struct Compiled(pub(crate) KnowledgeBase);

fn unusable(cause: impl Display) -> PyErr {
    SnapshotError::new_err(format!("this pickled knowledge is damaged, or from a newer Tercel: {cause}"))
}

#[pymethods]
impl Compiled {
    #[new]
    fn unpack(py: Python<'_>, packed: &[u8]) -> PyResult<Self> {
        py.detach(|| {
            guarded(|| {
                let Packed::<Program>::First(program) = rmp_serde::from_slice(packed).map_err(unusable)?;
                KnowledgeBase::new(program).map(Self).map_err(unusable)
            })
        })
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((rmp_serde::to_vec_named(&Packed::First(self.0.program())).map_err(unusable)?,))
    }

    /// Gives the knowledge, its vocabulary and its warnings. With `text`, `source` is only its name.
    #[staticmethod]
    fn load<'py>(
        py: Python<'py>,
        source: PathBuf,
        text: Option<String>,
        vocabulary: Option<Bound<'py, PyAny>>,
        parameters: Vec<(String, String)>,
    ) -> PyResult<(Self, Bound<'py, PyAny>, Vec<Finding>)> {
        let vocabulary = vocabulary.map(|it| parse(&it, "the vocabulary")).transpose()?;
        let loader = vocabulary.into_iter().fold(Loader::new().parameters(parameters), Loader::game);
        let load = || text.map_or_else(|| loader.load(&source), |text| loader.text(&source.to_string_lossy(), &text));
        let loaded = py.detach(|| guarded(|| load().map_err(unloaded)))?;
        let vocabulary = to_python(py, &to_value(loaded.vocabulary())?)?;
        Ok((Self(loaded.knowledge), vocabulary, loaded.warnings.iter().map(finding).collect()))
    }

    /// The same for knowledge that differs only in comments, layout and folder, as a snapshot's hash of it is.
    fn identity(&self) -> PyResult<String> {
        guarded(|| Ok(to_value(Agent::new(&self.0, 0).snapshot())?.to_string()))
    }
}
