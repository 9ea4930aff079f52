//! Compiled knowledge, which travels without its files.

use std::{fmt::Display, path::PathBuf};

use pyo3::{
    prelude::*,
    types::{PyBytes, PyDict, PyTuple},
};
use serde::{Deserialize, Serialize};
use tercel::{Agent, KnowledgeBase, Loader, program::Program};

use crate::{
    errors::{DiagnosticFields, SnapshotError, diagnostic_fields, guarded, load_error},
    functions::host_functions,
    values::{parse, to_python, to_value},
};

/// The variant names the version.
#[derive(Serialize, Deserialize)]
enum Packed<P> {
    #[serde(rename = "tercel-knowledge-1")]
    First(P),
    /// It may have typed productions, which a reader of the first would drop without a word.
    #[serde(rename = "tercel-knowledge-2")]
    Second(P),
    /// Its operators may fail, plan and share, which a reader of the second would drop too.
    #[serde(rename = "tercel-knowledge-3")]
    Third(P),
    /// It may have long-term memories.
    #[serde(rename = "tercel-knowledge-4")]
    Fourth(P),
}

/// It keeps the functions that its rules call, if there are any, so that it can be pickled with them.
#[pyclass(frozen, module = "tercel._native")]
pub(crate) struct Compiled(pub(crate) KnowledgeBase, Option<Py<PyDict>>);

fn unusable(cause: impl Display) -> PyErr {
    SnapshotError::new_err(format!("this pickled knowledge is damaged, or from a newer Tercel: {cause}"))
}

#[pymethods]
impl Compiled {
    #[new]
    #[pyo3(signature = (packed, functions=None))]
    fn unpack(py: Python<'_>, packed: &[u8], functions: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        let host = host_functions(functions.as_ref())?;
        let knowledge = py.detach(|| {
            guarded(|| {
                let packed: Packed<Program> = rmp_serde::from_slice(packed).map_err(unusable)?;
                let (Packed::First(program)
                | Packed::Second(program)
                | Packed::Third(program)
                | Packed::Fourth(program)) = packed;
                KnowledgeBase::with_functions(program, host).map_err(unusable)
            })
        })?;
        Ok(Self(knowledge, functions.map(Bound::unbind)))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let packed = rmp_serde::to_vec_named(&Packed::Fourth(self.0.program())).map_err(unusable)?;
        let functions = self.1.iter().map(|functions| functions.bind(py).clone().into_any());
        PyTuple::new(py, [PyBytes::new(py, &packed).into_any()].into_iter().chain(functions).collect::<Vec<_>>())
    }

    /// Gives the knowledge, its vocabulary and its warnings. With `text`, `source` is only its name.
    #[staticmethod]
    fn load<'py>(
        py: Python<'py>,
        source: PathBuf,
        text: Option<String>,
        vocabulary: Option<Bound<'py, PyAny>>,
        parameters: Vec<(String, String)>,
        functions: Option<Bound<'py, PyDict>>,
    ) -> PyResult<(Self, Bound<'py, PyAny>, Vec<DiagnosticFields>)> {
        let mut loader = Loader::new().parameters(parameters).functions(host_functions(functions.as_ref())?);
        if let Some(vocabulary) = vocabulary {
            loader = loader.game(parse(&vocabulary, "the vocabulary")?);
        }
        let load = || text.map_or_else(|| loader.load(&source), |text| loader.text(&source.to_string_lossy(), &text));
        let loaded = py.detach(|| guarded(|| load().map_err(load_error)))?;
        let vocabulary = to_python(py, &to_value(loaded.vocabulary())?)?;
        Ok((
            Self(loaded.knowledge, functions.map(Bound::unbind)),
            vocabulary,
            loaded.warnings.iter().map(diagnostic_fields).collect(),
        ))
    }

    /// A text that is equal for knowledge that differs only in comments, layout and folder.
    fn identity(&self) -> PyResult<String> {
        guarded(|| Ok(to_value(Agent::new(&self.0, 0).snapshot())?.to_string()))
    }
}
