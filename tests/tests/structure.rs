//! The shape of the source: which modules import which, and how far a type's methods are spread.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The most files that may have methods of one type.
const MOST_FILES: usize = 5;

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// The root file of each library of the product, and of the command.
fn roots() -> Vec<PathBuf> {
    let all = ["engine", "knowledge", "interfaces", "agents"].map(|folder| files_under(&workspace().join(folder)));
    all.concat().into_iter().filter(|path| path.ends_with("src/lib.rs") || path.ends_with("command/mod.rs")).collect()
}

/// The files of the crate with this root, each with its module's path and its tokens.
fn sources(root: &Path) -> Vec<(Vec<String>, Vec<TokenTree>)> {
    let folder = root.parent().unwrap();
    let is_own =
        |path: &PathBuf| path.extension().is_some_and(|it| it == "rs") && !path.starts_with(folder.join("command"));
    let read = |path: PathBuf| {
        let name = path.strip_prefix(folder).unwrap().with_extension("");
        let mut module: Vec<_> = name.iter().map(|part| part.to_string_lossy().into_owned()).collect();
        module.pop_if(|last| last == "mod" || path == root);
        // The command is checked as a crate of its own.
        let text = fs::read_to_string(&path).unwrap().replace("crate::command::", "crate::");
        (module, tokens(&text))
    };
    files_under(folder).into_iter().filter(is_own).map(read).collect()
}

fn tokens(text: &str) -> Vec<TokenTree> {
    text.parse::<TokenStream>().unwrap().into_iter().collect()
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}

/// The first name of each path in the code of `module` that leads out to the crate's root.
fn imports(module: &[String], code: &[TokenTree], found: &mut BTreeSet<String>) {
    for (index, token) in code.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let mut inner = module.to_vec();
            if index >= 2 && is(code.get(index - 2), "mod") {
                inner.push(code[index - 1].to_string());
            }
            imports(&inner, &Vec::from_iter(group.stream()), found);
        }
        // Each step of a path is a name and two colons.
        let supers =
            code[index..].chunks(3).take_while(|step| is(step.first(), "super") && is(step.get(1), ":")).count();
        let steps = if is(Some(token), "crate") && is(code.get(index + 1), ":") { 1 } else { supers };
        if steps == 0 || supers > 0 && supers != module.len() {
            continue;
        }
        match &code[index + 3 * steps] {
            TokenTree::Group(list) => {
                let list = Vec::from_iter(list.stream());
                found.extend(list.split(|it| is(Some(it), ",")).filter_map(|path| Some(path.first()?.to_string())));
            }
            name => _ = found.insert(name.to_string()),
        }
    }
}

/// A crate's top modules, in the order in which its root declares them, each with the others that it imports.
fn module_graph(root: &Path) -> Vec<(String, BTreeSet<String>)> {
    let sources = sources(root);
    let (_, root) = sources.iter().find(|(module, _)| module.is_empty()).unwrap();
    let declarations = root.windows(3).filter(|words| is(words.first(), "mod") && is(words.last(), ";"));
    let modules: Vec<_> = declarations.map(|words| words[1].to_string()).collect();
    // A name that the root imports or exports stands for the module that it comes from.
    let mut homes: BTreeMap<_, _> = modules.iter().map(|name| (name.clone(), name.clone())).collect();
    for statement in root.split(|it| is(Some(it), ";")).filter(|words| words.iter().any(|it| is(Some(it), "use"))) {
        let text = TokenStream::from_iter(statement.iter().cloned()).to_string();
        let mut home = None;
        for word in text.split(|it: char| !it.is_alphanumeric() && it != '_') {
            home = modules.iter().find(|module| *module == word).or(home);
            if let Some(home) = home {
                homes.entry(word.into()).or_insert(home.clone());
            }
        }
    }
    let imports_of = |top: &String| {
        let mut found = BTreeSet::new();
        for (module, code) in sources.iter().filter(|(module, _)| module.first() == Some(top)) {
            imports(module, code, &mut found);
        }
        (top.clone(), found.iter().filter_map(|name| homes.get(name)).filter(|&it| it != top).cloned().collect())
    };
    modules.iter().map(imports_of).collect()
}

/// The types that some code gives methods of their own, rather than a trait's.
fn types_with_methods(code: &[TokenTree]) -> BTreeSet<String> {
    let items = code
        .split(|it| matches!(it, TokenTree::Group(body) if body.delimiter() == Delimiter::Brace) || is(Some(it), ";"));
    let name = |item: &[TokenTree]| {
        let (before, header) = item.split_at(item.iter().position(|it| is(Some(it), "impl"))?);
        if before.iter().any(|it| is(Some(it), "fn")) || header.iter().any(|it| is(Some(it), "for")) {
            return None;
        }
        let mut depth = 0;
        let outside_generics = header[1..].iter().find(|&it| {
            depth += i32::from(is(Some(it), "<")) - i32::from(is(Some(it), ">"));
            depth == 0 && matches!(it, TokenTree::Ident(_))
        });
        Some(outside_generics?.to_string())
    };
    items.filter_map(name).collect()
}

#[test]
fn imports_and_methods_are_found_in_every_form() {
    let code = tokens(
        "use crate::{a::{X, Y}, b}; use super::super::c::Z; use super::own; /// [`crate::doc`]
        impl<'a, T: Send> One<'a, T> { fn f() { crate::d::g() } } impl Clone for Two {} fn h(it: u8) -> impl Sized {}
        mod tests { use super::super::own; }",
    );
    let mut found = BTreeSet::new();
    imports(&["top".into(), "file".into()], &code, &mut found);
    assert_eq!(Vec::from_iter(found), ["a", "b", "c", "d"]);
    assert_eq!(Vec::from_iter(types_with_methods(&code)), ["One"]);
}

#[test]
fn no_module_of_the_engine_imports_one_that_is_listed_after_it() {
    let graph = module_graph(&workspace().join("engine/src/lib.rs"));
    assert!(graph.iter().any(|(module, imports)| module == "decide" && imports.contains("support")));
    for (place, (module, imports)) in graph.iter().enumerate() {
        for (later, _) in &graph[place..] {
            assert!(!imports.contains(later), "`{module}` imports `{later}`");
        }
    }
}

#[test]
fn no_crate_has_a_cycle_of_imports() {
    let mut cycles = Vec::new();
    for root in roots() {
        // Modules that import none of the others, or that none of the others imports, are in no cycle.
        let mut graph = BTreeMap::from_iter(module_graph(&root));
        while let Some(free) = graph.keys().find(|&module| {
            !graph[module].iter().any(|it| graph.contains_key(it)) || !graph.values().any(|it| it.contains(module))
        }) {
            graph.remove(&free.clone());
        }
        if !graph.is_empty() {
            cycles.push(format!("{}: {graph:?}", root.display()));
        }
    }
    assert!(cycles.is_empty(), "{}", cycles.join("\n"));
}

#[test]
fn no_type_has_methods_in_more_than_a_handful_of_files() {
    let mut spread = Vec::new();
    for root in roots() {
        let mut files = BTreeMap::<_, Vec<_>>::new();
        for (module, code) in sources(&root) {
            for name in types_with_methods(&code) {
                files.entry(name).or_default().push(module.join("::"));
            }
        }
        spread.extend(files.into_iter().filter(|(_, files)| files.len() > MOST_FILES));
    }
    assert!(spread.is_empty(), "{spread:?}");
}

#[test]
fn no_export_is_hidden_from_the_docs() {
    for path in roots().iter().flat_map(|root| files_under(root.parent().unwrap())) {
        let text = fs::read(&path).unwrap();
        assert!(!String::from_utf8_lossy(&text).contains("doc(hidden)"), "{}", path.display());
    }
}

/// Cargo packs only what is in a crate's own folder.
#[test]
fn every_crate_carries_the_licence() {
    let licence = fs::read(workspace().join("LICENSE")).unwrap();
    for root in roots().iter().filter(|root| root.ends_with("src/lib.rs")) {
        let path = root.parent().unwrap().with_file_name("LICENSE");
        assert!(fs::read(&path).is_ok_and(|copy| copy == licence), "{}", path.display());
    }
}
