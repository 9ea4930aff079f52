//! Knowledge as an asset, and its loader.

use std::{
    any::type_name,
    collections::{BTreeMap, BTreeSet},
    io,
    marker::PhantomData,
    mem::take,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use bevy_asset::{Asset, AssetLoader, AssetPath, LoadContext, UntypedAssetId, VisitAssetDependencies, io::Reader};
use bevy_reflect::TypePath;
use tercel::{Diagnostic, LoadError, Loaded, Loader};

use crate::{
    imports::{Import, Imports, fingerprint},
    mind::Sensors,
};

/// Compiled knowledge for minds that sense `S`: a `.ron` file of operators, or a `.soar` file.
///
/// A file that fails to load is reported as any asset is, by an `AssetLoadFailedEvent`, and its last good version stays.
pub struct Knowledge<S> {
    /// Minds tell a new version by its address.
    pub(crate) loaded: Arc<Loaded>,
    sensors: PhantomData<S>,
}

impl<S> Knowledge<S> {
    /// The rules, and the warnings that they gave.
    pub fn loaded(&self) -> &Loaded {
        &self.loaded
    }
}

/// For knowledge that is no file among the assets. See [`Minds::loader`](crate::Minds::loader).
impl<S> From<Loaded> for Knowledge<S> {
    fn from(loaded: Loaded) -> Self {
        Self { loaded: Arc::new(loaded), sensors: PhantomData }
    }
}

impl<S: Sensors> Asset for Knowledge<S> {}

impl<S> VisitAssetDependencies for Knowledge<S> {
    fn visit_dependencies(&self, _visit: &mut impl FnMut(UntypedAssetId)) {}
}

// Deriving these would make every game derive `TypePath` for its sensors.
impl<S: Sensors> TypePath for Knowledge<S> {
    fn type_path() -> &'static str {
        type_name::<Self>()
    }

    fn short_type_path() -> &'static str {
        type_name::<Self>()
    }
}

impl<S: Sensors> TypePath for KnowledgeLoader<S> {
    fn type_path() -> &'static str {
        type_name::<Self>()
    }

    fn short_type_path() -> &'static str {
        type_name::<Self>()
    }
}

pub(crate) struct KnowledgeLoader<S> {
    pub(crate) loader: Loader,
    pub(crate) imports: Imports,
    pub(crate) sensors: PhantomData<S>,
}

/// The files of one load: those fetched so far, and those that the compiler has asked for in vain.
#[derive(Default)]
struct Shelf {
    fetched: BTreeMap<PathBuf, Result<Vec<u8>, String>>,
    wanted: BTreeSet<PathBuf>,
}

impl Shelf {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let Some(outcome) = self.fetched.get(path) else {
            self.wanted.insert(path.to_owned());
            return Err(io::ErrorKind::WouldBlock.into());
        };
        outcome.clone().map_err(io::Error::other)
    }
}

impl<S: Sensors> AssetLoader for KnowledgeLoader<S> {
    type Asset = Knowledge<S>;
    type Settings = ();
    type Error = LoadError;

    /// The compiler cannot wait for a file, so it runs again until it asks for none that is new.
    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<Knowledge<S>, LoadError> {
        let (root, mut bytes) = (context.path().clone(), Vec::new());
        let unread = |error| Diagnostic::error(format!("cannot read {root}: {error}"));
        reader.read_to_end(&mut bytes).await.map_err(unread)?;

        let shelf = Arc::new(Mutex::new(Shelf::default()));
        let lock = || shelf.lock().unwrap_or_else(PoisonError::into_inner);
        lock().fetched.insert(root.path().to_owned(), Ok(bytes));
        let shared = shelf.clone();
        let read = move |path: &Path| shared.lock().unwrap_or_else(PoisonError::into_inner).read(path);
        let (loader, mut imports) = (self.loader.clone().reading(read), Vec::new());
        let outcome = loop {
            let outcome = loader.file(root.path());
            let wanted = take(&mut lock().wanted);
            if wanted.is_empty() {
                break outcome;
            }
            for file in wanted {
                let path = AssetPath::from_path_buf(file.clone()).with_source(root.source().clone_owned());
                let fetched = if path.is_unapproved() {
                    Err("it is outside the folder of assets".into())
                } else {
                    // A context that is thrown away keeps Bevy from watching the file, which `Imports` does instead.
                    let fetched = context.begin_labeled_asset().read_asset_bytes(path.clone()).await;
                    imports.push(Import { path, fingerprint: fetched.as_deref().ok().map(fingerprint) });
                    fetched.map_err(|error| error.to_string())
                };
                lock().fetched.insert(file, fetched);
            }
        };
        self.imports.note(root, imports);
        let loaded = outcome?;
        loaded.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok(loaded.into())
    }

    fn extensions(&self) -> &[&str] {
        &["soar", "tercel.ron"]
    }
}
