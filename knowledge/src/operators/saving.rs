//! Writes what an agent of an operator file has learned, as a small file that imports the first.

use std::{fmt::Write, path::Path};

use tercel_engine::program::{Program, Rule};

use super::read::learning::Value;

/// What an operator file was loaded from, apart from anything that had been learned.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Builtin(String),
    File(std::path::PathBuf),
}

impl Origin {
    pub(crate) fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

/// The way from a folder to a file, both as they are named from the working directory.
fn relative(file: &Path, folder: &Path) -> std::io::Result<String> {
    let folder = std::fs::canonicalize(if folder == Path::new("") { Path::new(".") } else { folder })?;
    let file = std::fs::canonicalize(file)?;
    let shared = folder.components().zip(file.components()).take_while(|(one, other)| one == other).count();
    let up = folder.components().skip(shared).map(|_| "..".into());
    let down = file.components().skip(shared).map(|step| step.as_os_str().to_string_lossy());
    // On another drive there is no way but the whole path.
    Ok(if shared == 0 { file.to_string_lossy().into() } else { up.chain(down).collect::<Vec<_>>().join("/") })
}

fn spelled(value: &impl serde::Serialize) -> String {
    ron::to_string(value).expect("strings and numbers have a spelling")
}

/// `folder` is where the text is to be saved.
pub(crate) fn text(program: &Program, origins: &[Origin], folder: &Path) -> std::io::Result<String> {
    let name = |origin: &Origin| match origin {
        Origin::Builtin(name) => Ok(name.clone()),
        Origin::File(path) => relative(path, folder),
    };
    let imports: Vec<_> = origins.iter().map(name).collect::<Result<_, _>>()?;
    let mut text = format!("(\n    import: {},\n", spelled(&imports));
    if let Some(brain) = &program.brain_spec {
        _ = writeln!(text, "    brain: (name: {}),", spelled(&brain.name));
    }
    text += "    learned: (\n        values: [\n";
    for value in program.operators.iter().flat_map(|hierarchy| &hierarchy.learned) {
        _ = writeln!(text, "            {},", spelled(&Value::from(value)));
    }
    text += "        ],\n";
    let is_learned = |rule: &&Rule| rule.learned || rule.value().is_some() && program.settings.reinforcement.enabled;
    let mut rules: String = program.rules.iter().filter(is_learned).map(|rule| format!("\n{rule}\n")).collect();
    if program.memory_use().semantic && !program.concepts.is_empty() {
        _ = write!(rules, "\nsmem --clear\n{}", program.concepts);
    }
    if !rules.is_empty() {
        let raw = ron::ser::PrettyConfig::new().escape_strings(false);
        _ = writeln!(
            text,
            "        rules: {},",
            ron::ser::to_string_pretty(&rules, raw).expect("a string has a spelling")
        );
    }
    Ok(text + "    ),\n)\n")
}
