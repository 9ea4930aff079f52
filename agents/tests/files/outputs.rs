//! What a command may replace.

use std::fs;

use tempfile::TempDir;

use crate::{
    assert_done, assert_refused,
    common::{COUNTER, command, folder, tercel},
    listing, text,
};

/// Each command that writes a file whole, less the file's name.
const WRITERS: [&str; 5] = [
    "view a.log -o",
    "export a.log -o",
    "mimic a.log --agent red -o",
    "run a.soar --decisions 2 --save",
    "play eaters --ticks 2 --save",
];

fn recorded() -> TempDir {
    let folder = folder("a.soar", COUNTER);
    assert_done(&folder, "play tanks --ticks 40 --record a.log");
    folder
}

#[test]
fn only_unedited_output_is_replaced_without_force() {
    let folder = recorded();
    for writer in WRITERS {
        let name = if writer.starts_with("mimic") { "out.ron" } else { "out" };
        let (arguments, path) = (format!("{writer} {name}"), folder.path().join(name));
        fs::write(&path, "").unwrap();
        (0..2).for_each(|_| assert_done(&folder, &arguments));
        let own = text(&folder, name);
        let middle = own.floor_char_boundary(own.len() / 2);
        for edited in
            ["mine\n".into(), format!("{own}\n"), format!(" {own}"), format!("{} {}", &own[..middle], &own[middle..])]
        {
            fs::write(&path, &edited).unwrap();
            assert_refused(&folder, &arguments, "--force replaces it");
            assert_eq!(text(&folder, name), edited);
        }
        assert_done(&folder, &format!("{arguments} --force"));
        assert_eq!(text(&folder, name), own);
    }
    assert_eq!(listing(&folder), ["a.log", "a.soar", "out", "out.ron"]);
}

#[test]
fn one_kind_of_output_does_not_replace_another() {
    let folder = recorded();
    assert_done(&folder, "view a.log");
    for writer in ["export a.log -o", "run a.soar --decisions 1 --save", "run a.soar --decisions 1 --record"] {
        assert_refused(&folder, &format!("{writer} a.html"), "left alone");
    }
    assert_done(&folder, "run a.soar --decisions 1 --record a.html --force");
    assert_done(&folder, "replay a.html");
}

#[test]
fn an_exported_file_is_the_printed_records_and_a_checksum() {
    let folder = recorded();
    assert_done(&folder, "export a.log -o a.jsonl");
    let records = |text: &str| text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut written: Vec<serde_json::Value> = records(&text(&folder, "a.jsonl"));
    assert!(written.last_mut().unwrap().as_object_mut().unwrap().remove("checksum").is_some());
    assert_eq!(written, records(&tercel(&folder, "export a.log").1));
}

#[test]
fn an_export_that_fails_leaves_the_older_one() {
    let folder = recorded();
    assert_done(&folder, "export a.log -o a.jsonl");
    let (old, mut log) = (text(&folder, "a.jsonl"), fs::read(folder.path().join("a.log")).unwrap());
    *log.iter_mut().nth_back(60).unwrap() ^= 1;
    fs::write(folder.path().join("a.log"), log).unwrap();
    assert_refused(&folder, "export a.log -o a.jsonl", "damaged");
    assert_eq!(text(&folder, "a.jsonl"), old);
    assert_eq!(listing(&folder), ["a.jsonl", "a.log", "a.soar"]);
}

#[test]
fn no_input_is_replaced_even_by_force() {
    let folder = recorded();
    fs::hard_link(folder.path().join("a.log"), folder.path().join("twin.ron")).unwrap();
    fs::write(folder.path().join("top.soar"), "source a.soar").unwrap();
    for arguments in [
        "view a.log -o ./a.log",
        "view eaters --with a.soar -o a.soar",
        "export a.log -o twin.ron",
        "mimic a.log --agent red -o twin.ron",
        "run a.soar --record a.soar",
        "run top.soar --save a.soar",
        "play eaters --with grazer --with a.soar --save a.soar",
        "play eaters --with top.soar --record a.soar",
        "serve top.soar --stdio --record a.soar",
    ] {
        assert_refused(&folder, &format!("{arguments} --force"), "which this command reads");
    }
    assert_eq!(text(&folder, "a.soar"), COUNTER);
    assert_done(&folder, "replay a.log");
}

#[test]
fn one_file_is_not_given_for_two_outputs() {
    let folder = folder("a.soar", COUNTER);
    fs::create_dir(folder.path().join("sub")).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("../x", folder.path().join("sub/link")).unwrap();
    for other in ["x", "./x", "sub/../x", if cfg!(unix) { "sub/link" } else { r"sub\..\x" }] {
        for start in [
            "run a.soar --force --record x --save",
            "play skirmish --record x --brain",
            "play skirmish --brain x --save",
            "serve specops-veteran --stdio --brain x --record",
        ] {
            assert_refused(&folder, &format!("{start} {other}"), "would both write");
        }
    }
    assert_eq!(listing(&folder), ["a.soar", "sub"]);
    let redirected = fs::File::create(folder.path().join("x")).unwrap();
    let output = command(&folder, "play tanks --record x").stdout(redirected).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("standard output and --record would both write"));
}

#[cfg(unix)]
#[test]
fn standard_output_can_be_named_be_it_a_pipe_or_a_file() {
    let folder = recorded();
    assert_eq!(tercel(&folder, "export a.log -o /dev/stdout").1, tercel(&folder, "export a.log").1);
    fs::write(folder.path().join("all"), "mine\n").unwrap();
    let appended = fs::File::options().append(true).open(folder.path().join("all")).unwrap();
    assert!(command(&folder, "view a.log -o /dev/stdout").stdout(appended).output().unwrap().status.success());
    let all = text(&folder, "all");
    assert!(all.starts_with("mine\n<!doctype html>") && all.ends_with("</html>\n"));
    assert_done(&folder, "view a.log -o /dev/null");
}
