//! Loading knowledge with parameters, with files that are not on the disk, or with the game's functions.

use std::{
    ffi::{c_char, c_void},
    io,
    path::{Component, Path, PathBuf},
    slice,
    sync::{Arc, Mutex},
};

use crate::{
    functions::{HostFunction, TercelFunction, TercelRelease},
    handles::{LoadOptions, Resource, TercelKnowledge, TercelLoader, TercelVocabulary, register, release},
    knowledge::{loader_for, register_knowledge},
    status::{TercelStatus, call, give, optional_text, text},
};

/// The one spelling by which a loader knows a file that it has been given, on every platform.
fn plain_path(path: &str) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in Path::new(&path.replace('\\', "/")).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}

/// Makes a loader. What it loads is checked against the vocabulary, unless that is zeroed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_loader_new(vocabulary: TercelVocabulary, out: *mut TercelLoader) -> TercelStatus {
    let new = || {
        let options = LoadOptions { loader: loader_for(vocabulary)?, ..LoadOptions::default() };
        Ok(TercelLoader { id: register(Resource::Loader(Arc::new(Mutex::new(options)))) })
    };
    unsafe { give(out, new) }
}

/// Replaces a parameter of the operator files that it loads. The value is written as in a file, such as `3`, `'left'` or `[1, 2]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_loader_set_parameter(
    loader: TercelLoader,
    name: *const c_char,
    value: *const c_char,
) -> TercelStatus {
    call(|| {
        let (name, value) = unsafe { (text(name, "name")?, text(value, "value")?) };
        loader.with(|options| _ = options.parameters.insert(name.into(), value.into()))
    })
}

/// Gives it a file, as from an archive, in place of any that it has at that path. A loader that has files never reads the disk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_loader_add_file(
    loader: TercelLoader,
    path: *const c_char,
    bytes: *const u8,
    length: usize,
) -> TercelStatus {
    call(|| {
        let path = plain_path(unsafe { text(path, "path") }?);
        let bytes = match length {
            0 => &[],
            _ if bytes.is_null() => return Err(TercelStatus::Argument.because("`bytes` is null")),
            _ => unsafe { slice::from_raw_parts(bytes, length) },
        };
        loader.with(|options| _ = options.files.insert(path, bytes.into()))
    })
}

/// Lets knowledge call a function by this name. `release` may be null. Unless this call fails, `release` is given
/// `context` when no loader, knowledge or agent has the function any longer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_loader_add_function(
    loader: TercelLoader,
    name: *const c_char,
    function: TercelFunction,
    context: *mut c_void,
    release: TercelRelease,
) -> TercelStatus {
    call(|| {
        let name = unsafe { text(name, "name") }?;
        let function = function.ok_or_else(|| TercelStatus::Argument.because("`function` is null"))?;
        loader.with(|options| {
            let function = HostFunction { function, context, release };
            options.functions = options.functions.clone().with(name, move |arguments| function.call(arguments));
        })
    })
}

/// Loads as `tercel_knowledge_parse` does or, if `source` is null, as `tercel_knowledge_load` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_loader_load(
    loader: TercelLoader,
    name: *const c_char,
    source: *const c_char,
    out: *mut TercelKnowledge,
) -> TercelStatus {
    let load = || {
        let (name, source) = unsafe { (text(name, "name")?, optional_text(source, "source")?) };
        let LoadOptions { loader, parameters, files, functions } = loader.with(|options| options.clone())?;
        let mut loader = loader.parameters(parameters).functions(functions);
        let given = Some(plain_path(name)).filter(|path| files.contains_key(path));
        if !files.is_empty() {
            let missing = || io::Error::new(io::ErrorKind::NotFound, "the loader has been given no such file");
            loader = loader.reading(move |path| files.get(path).map(|bytes| bytes.to_vec()).ok_or_else(missing));
        }
        let loaded = match (source, given) {
            (Some(source), _) => loader.text(name, source),
            (None, Some(path)) => loader.file(path),
            (None, None) => loader.load(name),
        };
        Ok(register_knowledge(name, loaded?))
    };
    unsafe { give(out, load) }
}

/// Frees a loader. What it has loaded is not affected.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_loader_free(loader: TercelLoader) -> TercelStatus {
    call(|| loader.with(|_| ()).map(|()| release(loader.id)))
}
