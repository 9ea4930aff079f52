//! Compiles a knowledge file, with its imports fetched from among the assets.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    mem::take,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bevy_asset::{AssetPath, AssetServerMode, LoadContext, io::Reader};
use tercel::{Diagnostic, LoadError, Loaded, Loader};

use crate::imports::{Import, Imports, fingerprint};

/// The files of one load: those fetched so far, and those that the compiler has asked for in vain.
#[derive(Default)]
struct Files {
    fetched: BTreeMap<PathBuf, Result<Vec<u8>, String>>,
    wanted: BTreeSet<PathBuf>,
}

#[derive(Clone, Default)]
struct SharedFiles(Arc<Mutex<Files>>);

impl SharedFiles {
    fn lock(&self) -> MutexGuard<'_, Files> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut files = self.lock();
        let Some(outcome) = files.fetched.get(path) else {
            files.wanted.insert(path.to_owned());
            return Err(io::ErrorKind::WouldBlock.into());
        };
        outcome.clone().map_err(io::Error::other)
    }
}

/// What all the asset loaders share.
#[derive(Clone)]
pub(crate) struct Fetcher {
    pub(crate) imports: Imports,
    pub(crate) mode: AssetServerMode,
}

impl Fetcher {
    /// Gives `compile` a function that compiles the file with any [`Loader`]. The compiler cannot wait for a file, so
    /// `compile` runs again until it asks for none that is new.
    pub(crate) async fn run<T>(
        &self,
        reader: &mut dyn Reader,
        context: &mut LoadContext<'_>,
        compile: impl Fn(&dyn Fn(&Loader) -> Result<Loaded, LoadError>) -> T,
    ) -> Result<T, LoadError> {
        let root = context.path().clone();
        let mut bytes = Vec::new();
        let unread = |error| Diagnostic::error(format!("cannot read {root}: {error}"));
        reader.read_to_end(&mut bytes).await.map_err(unread)?;

        let files = SharedFiles::default();
        let mut imports = Vec::new();
        files.lock().fetched.insert(root.path().to_owned(), Ok(bytes));
        loop {
            let outcome = compile(&|loader| {
                let files = files.clone();
                loader.clone().reading(move |path: &Path| files.read(path)).file(root.path())
            });
            let wanted = take(&mut files.lock().wanted);
            if wanted.is_empty() {
                self.imports.note(root, imports);
                return Ok(outcome);
            }
            for file in wanted {
                let path = AssetPath::from_path_buf(file.clone()).with_source(root.source().clone_owned());
                let fetched = self.fetch(path, context, &mut imports).await;
                files.lock().fetched.insert(file, fetched);
            }
        }
    }

    async fn fetch(
        &self,
        path: AssetPath<'static>,
        context: &mut LoadContext<'_>,
        imports: &mut Vec<Import>,
    ) -> Result<Vec<u8>, String> {
        if path.is_unapproved() {
            return Err("it is outside the folder of assets".into());
        }
        let fetched = match self.mode {
            AssetServerMode::Unprocessed => {
                // A context that is thrown away keeps Bevy from watching the file, which `Imports` does instead.
                let fetched = context.begin_labeled_asset().read_asset_bytes(path.clone()).await;
                imports.push(Import { path, fingerprint: fetched.as_deref().ok().map(fingerprint) });
                fetched
            }
            // The processor ignores a file that has no loader, and a read of that would wait for ever.
            AssetServerMode::Processed if !path.path().extension().is_some_and(|it| it == "ron" || it == "soar") => {
                return Err("among processed assets, its name must end in `.ron` or `.soar`".into());
            }
            // A processed file is tied to one loader, so it cannot be loaded as a fingerprint. Bevy watches it.
            AssetServerMode::Processed => context.read_asset_bytes(path).await,
        };
        fetched.map_err(|error| error.to_string())
    }
}
