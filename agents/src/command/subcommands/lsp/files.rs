//! The editor's open files, and the URIs and ranges by which the protocol names them and their parts.

use std::{
    fs,
    path::{Path, PathBuf},
};

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};
use tempfile::TempDir;
use tercel_editor::{Lines, Span, Workspace};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A buffer that is not a file's keeps its whole URI for a name.
pub(super) fn path_of(uri: &str) -> PathBuf {
    let Some(rest) = uri.strip_prefix("file://") else { return uri.into() };
    let path = percent_decode_str(rest).decode_utf8_lossy();
    match path.strip_prefix('/') {
        Some(with_drive) if cfg!(windows) => with_drive.into(),
        Some(_) => (*path).into(),
        None => format!("//{path}").into(),
    }
}

pub(super) fn range(lines: &Lines, span: &Span) -> Value {
    let [start, end] = [span.start, span.end].map(|offset| lines.position(offset));
    json!({"start": {"line": start.0, "character": start.1}, "end": {"line": end.0, "character": end.1}})
}

/// An open file as the editor knows it.
#[derive(Clone)]
pub(super) struct Buffer {
    pub(super) uri: String,
    pub(super) version: Option<i64>,
}

pub(super) struct Files {
    pub(super) workspace: Workspace,
    pub(super) buffers: IndexMap<PathBuf, Buffer>,
    /// Built-in knowledge is written here when the editor is sent to it. It goes when the server does.
    _builtins: TempDir,
}

impl Files {
    pub(super) fn new(workspace: Workspace, builtins: TempDir) -> Self {
        Self { workspace, buffers: IndexMap::new(), _builtins: builtins }
    }

    pub(super) fn open(&mut self, uri: &str, version: Option<i64>, text: &str) -> PathBuf {
        let path = path_of(uri);
        self.workspace.open(path.clone(), text);
        self.buffers.insert(path.clone(), Buffer { uri: uri.into(), version });
        path
    }

    pub(super) fn close(&mut self, uri: &str) {
        self.workspace.close(&path_of(uri));
        self.buffers.shift_remove(&path_of(uri));
    }

    /// A URI that the editor can open.
    pub(super) fn uri(&self, path: &Path) -> String {
        if let Some(buffer) = self.buffers.get(path) {
            return buffer.uri.clone();
        } else if self.workspace.is_builtin(path)
            && !path.exists()
            && let Err(error) = self.write_builtin(path)
        {
            tracing::warn!(%error, "built-in knowledge cannot be shown");
        }
        let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        format!("file:///{}", utf8_percent_encode(text.trim_start_matches('/'), ESCAPED))
    }

    /// It is read-only, since a change to it would have no effect.
    fn write_builtin(&self, path: &Path) -> std::io::Result<()> {
        fs::write(path, self.workspace.text(path).unwrap_or_default().as_bytes())?;
        let mut permissions = path.metadata()?.permissions();
        permissions.set_readonly(true);
        fs::set_permissions(path, permissions)
    }
}
