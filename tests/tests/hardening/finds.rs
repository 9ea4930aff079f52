//! What long fuzzing has found, each tried in all its forms.

use serde_json::Value;

use tercel_tests::fuzzing::{samples, targets};

#[test]
fn any_object_may_be_named_as_a_link_of_a_snapshot() {
    let mut accepted = 0;
    for sample in samples::snapshots().iter().step_by(4) {
        let snapshot: Value = serde_json::from_slice(sample).unwrap();
        let objects = snapshot["tercel-agent-2"]["state"]["objects"].as_array().map_or(0, Vec::len);
        for (object, link) in (0..objects.min(8)).flat_map(|object| [(object, "input"), (object, "output")]) {
            let mut forged = snapshot.clone();
            forged["tercel-agent-2"]["state"]["links"][link] = object.into();
            accepted += usize::from(targets::snapshot(&serde_json::to_vec(&forged).unwrap()).is_ok());
        }
    }
    assert!(accepted > 20, "{accepted}");
}
