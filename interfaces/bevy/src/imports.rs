//! Reloads knowledge when a file that it imports changes.
//!
//! Bevy watches only what a successful load has read, so mending a broken import, or writing a missing one, would go
//! unseen. Here each import is a small asset of its own, whether the load succeeded or not. A processed file can
//! be only one type of asset, so those are left to Bevy.

use std::{
    collections::HashMap,
    io,
    mem::take,
    sync::{Arc, Mutex, PoisonError},
};

use bevy_app::{App, Plugin, PostUpdate};
use bevy_asset::{
    Asset, AssetApp, AssetEvent, AssetEventSystems, AssetLoader, AssetPath, AssetServer, AssetServerMode, Assets,
    Handle, LoadContext, LoadedUntypedAsset, io::Reader,
};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use xxhash_rust::xxh3::xxh3_64;

/// A file that a load asked for.
pub(crate) struct Import {
    pub(crate) path: AssetPath<'static>,
    /// Of what the load read, if it could.
    pub(crate) fingerprint: Option<u64>,
}

/// What each knowledge file imported, on its way from the loaders to [`watch`].
#[derive(Clone, Default, Resource)]
pub(crate) struct Imports(Arc<Mutex<HashMap<AssetPath<'static>, Vec<Import>>>>);

impl Imports {
    pub(crate) fn note(&self, root: AssetPath<'static>, imports: Vec<Import>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(root, imports);
    }
}

impl Plugin for Imports {
    fn build(&self, app: &mut App) {
        app.insert_resource(self.clone()).init_asset::<Fingerprint>().register_asset_loader(FingerprintLoader);
        app.add_systems(PostUpdate, watch.after(AssetEventSystems));
    }
}

pub(crate) fn fingerprint(bytes: &[u8]) -> u64 {
    xxh3_64(bytes)
}

#[derive(Asset, TypePath)]
struct Fingerprint(u64);

#[derive(TypePath)]
struct FingerprintLoader;

impl AssetLoader for FingerprintLoader {
    type Asset = Fingerprint;
    type Settings = ();
    type Error = io::Error;

    async fn load(&self, reader: &mut dyn Reader, _: &(), _: &mut LoadContext<'_>) -> io::Result<Fingerprint> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok(Fingerprint(fingerprint(&bytes)))
    }
}

/// By knowledge file, each import as it is now and as it was compiled.
type Watched = HashMap<AssetPath<'static>, Vec<(Handle<Fingerprint>, Option<u64>)>>;

fn watch(
    imports: Res<Imports>,
    server: Res<AssetServer>,
    fingerprints: Res<Assets<Fingerprint>>,
    mut events: MessageReader<AssetEvent<Fingerprint>>,
    mut watched: Local<Watched>,
    mut kept: Local<HashMap<AssetPath<'static>, Handle<LoadedUntypedAsset>>>,
) {
    let noted = take(&mut *imports.0.lock().unwrap_or_else(PoisonError::into_inner));
    if !server.watching_for_changes() {
        return;
    }
    for (root, imports) in noted {
        if server.mode() == AssetServerMode::Processed {
            // Bevy forgets a file's imports once only its labeled assets are in use, so the file itself is kept.
            kept.entry(root.clone()).or_insert_with(|| server.load_builder().load_untyped(root.clone()));
        }
        let handles = imports.into_iter().map(|import| (server.load(import.path), import.fingerprint));
        watched.insert(root, handles.collect());
    }
    for event in events.read() {
        let (AssetEvent::Added { id } | AssetEvent::Modified { id }) = *event else { continue };
        let now = fingerprints.get(id).map(|fingerprint| fingerprint.0);
        for (root, imports) in &*watched {
            if imports.iter().any(|(handle, compiled)| handle.id() == id && *compiled != now) {
                server.reload(root);
            }
        }
    }
}
