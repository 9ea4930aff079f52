//! Which loader a knowledge file gets in an app with several kinds of mind.
//!
//! An untyped load, and Bevy's asset processor, choose a loader by a file's ending alone, and a loader makes one type
//! of asset. So with one kind of mind the endings are that kind's. With more they belong to [`KnowledgeFile`].

use std::{
    pin::pin,
    sync::{Arc, Mutex, PoisonError},
    task::{Context, Poll, Waker},
};

use bevy_app::App;
use bevy_asset::{Asset, AssetApp, AssetLoader, AssetServer, Handle, LoadContext, UntypedHandle, io::Reader};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use tercel::{Diagnostic, LoadError, Loaded, Loader};

use crate::{
    asset::{Knowledge, KnowledgeLoader, log_warnings},
    fetch::Fetcher,
    imports::Imports,
    sensors::Sensors,
};

/// What an untyped load, as by `load_folder`, makes of a knowledge file in an app with several kinds of mind.
///
/// The file is compiled for each kind, and fails to load if it fits none.
#[derive(Asset, TypePath)]
pub struct KnowledgeFile(Vec<UntypedHandle>);

impl KnowledgeFile {
    /// Its knowledge for minds that sense `S`, if it fits their vocabulary.
    pub fn of<S: Sensors>(&self) -> Option<Handle<Knowledge<S>>> {
        self.0.iter().find_map(|handle| handle.clone().try_typed().ok())
    }
}

#[derive(Clone)]
struct Kind {
    game: String,
    loader: Loader,
    add_to: fn(&mut LoadContext<'_>, Arc<Loaded>) -> UntypedHandle,
}

#[derive(Clone, Default, Resource)]
struct Kinds(Arc<Mutex<Vec<Kind>>>);

/// Registers the asset and the loader of one more kind of mind.
pub(crate) fn register<S: Sensors>(app: &mut App, game: &str, loader: &Loader) {
    if !app.is_plugin_added::<Imports>() {
        app.add_plugins(Imports::default());
    }
    let server = app.world().resource::<AssetServer>();
    let fetcher = Fetcher { imports: app.world().resource::<Imports>().clone(), mode: server.mode() };
    let endings: &[_] = if is_ron_taken(server) { &["soar", "tercel.ron"] } else { &["soar", "tercel.ron", "ron"] };

    let kinds = app.world_mut().get_resource_or_init::<Kinds>().clone();
    let count = {
        let mut kinds = kinds.0.lock().unwrap_or_else(PoisonError::into_inner);
        kinds.push(Kind { game: game.into(), loader: loader.clone(), add_to: Knowledge::<S>::add_to });
        kinds.len()
    };
    let own_endings = if count == 1 { endings } else { &[] };
    app.init_asset::<Knowledge<S>>();
    app.register_asset_loader(KnowledgeLoader::<S>::new(loader.clone(), fetcher.clone(), own_endings));
    // Of two loaders for one ending, Bevy takes the later.
    if count == 2 {
        app.init_asset::<KnowledgeFile>().register_asset_loader(FileLoader { kinds, fetcher, endings });
    }
}

/// Whether the game has a loader of its own for `.ron`, or has promised one.
fn is_ron_taken(server: &AssetServer) -> bool {
    match pin!(server.get_asset_loader_with_extension("ron")).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(Ok(loader)) => !loader.type_path().starts_with(concat!(env!("CARGO_CRATE_NAME"), "::")),
        Poll::Ready(Err(_)) => false,
        Poll::Pending => true,
    }
}

#[derive(TypePath)]
struct FileLoader {
    kinds: Kinds,
    fetcher: Fetcher,
    endings: &'static [&'static str],
}

impl AssetLoader for FileLoader {
    type Asset = KnowledgeFile;
    type Settings = ();
    type Error = LoadError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<KnowledgeFile, LoadError> {
        let kinds = self.kinds.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let outcomes: Vec<_> =
            self.fetcher.run(reader, context, |compile| kinds.iter().map(|it| compile(&it.loader)).collect()).await?;
        // Soar rules load under any vocabulary, with warnings under those that they were not written for.
        if let Some(best_fit) = outcomes.iter().flatten().min_by_key(|loaded| loaded.warnings.len()) {
            log_warnings(best_fit);
        }
        let mut handles = Vec::new();
        let mut faults = Vec::new();
        for (kind, outcome) in kinds.iter().zip(outcomes) {
            match outcome {
                Ok(loaded) => handles.push((kind.add_to)(context, Arc::new(loaded))),
                Err(LoadError(found)) => {
                    faults.push(Diagnostic::error(format!("{} is no knowledge for `{}`", context.path(), kind.game)));
                    faults.extend(found);
                }
            }
        }
        if handles.is_empty() { Err(LoadError(faults)) } else { Ok(KnowledgeFile(handles)) }
    }

    fn extensions(&self) -> &[&str] {
        self.endings
    }
}
