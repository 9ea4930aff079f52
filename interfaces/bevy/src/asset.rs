//! Knowledge as an asset, and its loader.

use std::{any::type_name, marker::PhantomData, sync::Arc};

use bevy_asset::{
    Asset, AssetLoader, AssetPath, LoadContext, UntypedAssetId, UntypedHandle, VisitAssetDependencies, io::Reader,
};
use bevy_reflect::TypePath;
use tercel::{LoadError, Loaded, Loader};

use crate::{fetch::Fetcher, sensors::Sensors};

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

impl<S: Sensors> Knowledge<S> {
    /// The path of a file's knowledge for this kind of mind, as a labeled asset.
    ///
    /// Bevy's asset processor allows a file only one type, so with several kinds of mind it needs this path.
    pub fn in_file(path: impl Into<AssetPath<'static>>) -> AssetPath<'static> {
        path.into().with_label(type_name::<S>())
    }

    /// Makes the asset that [`in_file`](Self::in_file) names.
    pub(crate) fn add_to(context: &mut LoadContext<'_>, loaded: Arc<Loaded>) -> UntypedHandle {
        context.add_labeled_asset(type_name::<S>(), Self { loaded, sensors: PhantomData }).untyped()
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

pub(crate) fn log_warnings(loaded: &Loaded) {
    for warning in &loaded.warnings {
        tracing::warn!("{warning}");
    }
}

pub(crate) struct KnowledgeLoader<S> {
    loader: Loader,
    fetcher: Fetcher,
    endings: &'static [&'static str],
    sensors: PhantomData<S>,
}

impl<S> KnowledgeLoader<S> {
    pub(crate) fn new(loader: Loader, fetcher: Fetcher, endings: &'static [&'static str]) -> Self {
        Self { loader, fetcher, endings, sensors: PhantomData }
    }
}

impl<S: Sensors> AssetLoader for KnowledgeLoader<S> {
    type Asset = Knowledge<S>;
    type Settings = ();
    type Error = LoadError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<Knowledge<S>, LoadError> {
        let knowledge = Knowledge::from(self.fetcher.run(reader, context, |compile| compile(&self.loader)).await??);
        log_warnings(&knowledge.loaded);
        Knowledge::<S>::add_to(context, knowledge.loaded.clone());
        Ok(knowledge)
    }

    fn extensions(&self) -> &[&str] {
        self.endings
    }
}
