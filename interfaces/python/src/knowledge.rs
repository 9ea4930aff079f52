//! Compiled knowledge, which travels without its files.

use std::{fmt::Display, path::PathBuf};

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use tercel::{Agent, KnowledgeBase, Loader, program::Program};

use crate::{
    errors::{DiagnosticFields, SnapshotError, diagnostic_fields, guarded, load_error},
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
                let packed: Packed<Program> = rmp_serde::from_slice(packed).map_err(unusable)?;
                let (Packed::First(program)
                | Packed::Second(program)
                | Packed::Third(program)
                | Packed::Fourth(program)) = packed;
                KnowledgeBase::new(program).map(Self).map_err(unusable)
            })
        })
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((rmp_serde::to_vec_named(&Packed::Fourth(self.0.program())).map_err(unusable)?,))
    }

    /// Gives the knowledge, its vocabulary and its warnings. With `text`, `source` is only its name.
    #[staticmethod]
    fn load<'py>(
        py: Python<'py>,
        source: PathBuf,
        text: Option<String>,
        vocabulary: Option<Bound<'py, PyAny>>,
        parameters: Vec<(String, String)>,
    ) -> PyResult<(Self, Bound<'py, PyAny>, Vec<DiagnosticFields>)> {
        let mut loader = Loader::new().parameters(parameters);
        if let Some(vocabulary) = vocabulary {
            loader = loader.game(parse(&vocabulary, "the vocabulary")?);
        }
        let load = || text.map_or_else(|| loader.load(&source), |text| loader.text(&source.to_string_lossy(), &text));
        let loaded = py.detach(|| guarded(|| load().map_err(load_error)))?;
        let vocabulary = to_python(py, &to_value(loaded.vocabulary())?)?;
        Ok((Self(loaded.knowledge), vocabulary, loaded.warnings.iter().map(diagnostic_fields).collect()))
    }

    /// A text that is equal for knowledge that differs only in comments, layout and folder.
    fn identity(&self) -> PyResult<String> {
        guarded(|| Ok(to_value(Agent::new(&self.0, 0).snapshot())?.to_string()))
    }
}
