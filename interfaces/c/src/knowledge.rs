//! Vocabularies and knowledge.

use std::{ffi::c_char, path::Path, sync::Arc};

use tercel::{Loaded, Loader, vocabulary_text};

use crate::{
    handles::{NamedKnowledge, Resource, TercelKnowledge, TercelVocabulary, register, release},
    status::{Outcome, TercelStatus, call, give, give_text, text},
};

/// Declares a vocabulary, from JSON such as `{"name": "maze", "sensors": {"x": "Integer"}, "commands": {"walk": {"Object": {}}}}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_vocabulary_new(json: *const c_char, out: *mut TercelVocabulary) -> TercelStatus {
    let unreadable = |error| TercelStatus::Argument.because(format_args!("that is not a vocabulary: {error}"));
    let read = || serde_json::from_str(unsafe { text(json, "json") }?).map_err(unreadable);
    unsafe { give(out, || Ok(TercelVocabulary { id: register(Resource::Vocabulary(Arc::new(read()?))) })) }
}

/// The text of a `.json` file, which an operator file can import and `tercel check --game` takes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_vocabulary_json(vocabulary: TercelVocabulary, out: *mut *const c_char) -> TercelStatus {
    unsafe { give_text(out, || Ok(vocabulary_text(&*vocabulary.get()?))) }
}

/// Frees a vocabulary. What was made from it is not affected.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_vocabulary_free(vocabulary: TercelVocabulary) -> TercelStatus {
    call(|| vocabulary.get().map(|_| release(vocabulary.id)))
}

pub(crate) fn loader_for(vocabulary: TercelVocabulary) -> Outcome<Loader> {
    Ok(if vocabulary.id == 0 { Loader::new() } else { Loader::new().game((*vocabulary.get()?).clone()) })
}

pub(crate) fn register_knowledge(name: &str, loaded: Loaded) -> TercelKnowledge {
    let name = Path::new(name).file_stem().unwrap_or_default().display().to_string();
    TercelKnowledge { id: register(Resource::Knowledge(Arc::new(NamedKnowledge { loaded, name }))) }
}

/// Loads the built-in knowledge of this name, or else the file. It is checked against the vocabulary, unless that is zeroed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_knowledge_load(
    name: *const c_char,
    vocabulary: TercelVocabulary,
    out: *mut TercelKnowledge,
) -> TercelStatus {
    unsafe {
        give(out, || {
            let name = text(name, "name")?;
            Ok(register_knowledge(name, loader_for(vocabulary)?.load(name)?))
        })
    }
}

/// Loads knowledge from text, as if from a file of this name: operators if that ends in `.ron`, or else Soar rules.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_knowledge_parse(
    name: *const c_char,
    source: *const c_char,
    vocabulary: TercelVocabulary,
    out: *mut TercelKnowledge,
) -> TercelStatus {
    unsafe {
        give(out, || {
            let name = text(name, "name")?;
            let source = text(source, "source")?;
            Ok(register_knowledge(name, loader_for(vocabulary)?.text(name, source)?))
        })
    }
}

/// What was doubtful in it, or an empty string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_knowledge_warnings(
    knowledge: TercelKnowledge,
    out: *mut *const c_char,
) -> TercelStatus {
    unsafe {
        give_text(out, || Ok(knowledge.get()?.loaded.warnings.iter().map(|warning| format!("{warning}\n")).collect()))
    }
}

/// Makes a handle for the vocabulary that an operator file declares in its `sensors` and `commands`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_knowledge_vocabulary(
    knowledge: TercelKnowledge,
    out: *mut TercelVocabulary,
) -> TercelStatus {
    let none = || TercelStatus::Argument.because("this knowledge declares no sensors or commands");
    let declared = || knowledge.get()?.loaded.vocabulary().cloned().ok_or_else(none);
    unsafe { give(out, || Ok(TercelVocabulary { id: register(Resource::Vocabulary(Arc::new(declared()?))) })) }
}

/// Frees knowledge. Agents that have it keep it.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_knowledge_free(knowledge: TercelKnowledge) -> TercelStatus {
    call(|| knowledge.get().map(|_| release(knowledge.id)))
}
