//! `tercel play --orders`.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use serde_json::Value;

/// The results of a short match with these orders on the standard input, or its error.
fn play(scenario: &str, orders: &str) -> Result<Value, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tercel"));
    command.args(["play", scenario, "--ticks", "60", "--json", "--orders", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(orders.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    if output.status.success() {
        Ok(serde_json::from_slice(&output.stdout).unwrap())
    } else {
        Err(String::from_utf8(output.stderr).unwrap())
    }
}

#[test]
fn an_order_reaches_the_soldier_that_it_names_or_the_whole_team() {
    let results = play(
        "platoon",
        "\u{feff}# A comment\r\n30: everyone, at ease\r\n\r\n5: Bravo, hold here!\r\nalpha follow me\r\n",
    )
    .unwrap();
    let orders = results["events"].as_array().unwrap().iter().filter_map(|event| {
        let order = event["event"].as_str()?.strip_prefix("was ordered: ")?;
        Some(format!("{} {} {order}", event["tick"], event["agent"].as_str()?))
    });
    let expected = [
        "5 bravo defend",
        "6 alpha formation",
        "30 alpha at-ease",
        "30 bravo at-ease",
        "30 charlie at-ease",
        "30 delta at-ease",
    ];
    assert_eq!(Vec::from_iter(orders), expected);
    let obeying = |operator: &str| {
        let agents =
            results["agents"].as_array().unwrap().iter().filter(|agent| agent["operators"].get(operator).is_some());
        Vec::from_iter(agents.map(|agent| agent["name"].as_str().unwrap()))
    };
    assert_eq!((obeying("hold-here"), obeying("follow")), (vec!["bravo"], vec!["alpha"]));
}

#[test]
fn what_is_no_order_is_refused_with_its_line() {
    for (scenario, orders, words) in [
        ("platoon", "alpha, attack\nalpha, dance", "line 2: `alpha, dance` is no order"),
        ("platoon", "uno, attack", "there is no bot `uno`"),
        ("platoon", "alpha, do not attack", "there is no bot `alpha do not`"),
        ("deathmatch", "", "whose first player has a team"),
        ("tanks", "", "needs a match in the arena"),
    ] {
        let message = play(scenario, orders).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_mistake_in_the_orders_leaves_older_outputs_alone() {
    let folder = tempfile::tempdir().unwrap();
    let play = |orders: &str| {
        std::fs::write(folder.path().join("orders.txt"), orders).unwrap();
        let arguments = "play platoon --with shooter-learner --count 10 --ticks 100 --orders orders.txt --record a.log --save a.ron";
        let output =
            Command::new(env!("CARGO_BIN_EXE_tercel")).args(arguments.split(' ')).current_dir(&folder).output();
        (
            output.unwrap().status.success(),
            ["a.log", "a.ron"].map(|name| std::fs::read(folder.path().join(name)).unwrap()),
        )
    };
    let [first, second] = ["alpha, attack", "alpha, dance"].map(play);
    assert!(first.0 && !second.0 && first.1 == second.1);
}
