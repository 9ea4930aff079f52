//! Reflex circuits: what each unit does, that a swarm does the same, and what is refused.

use proptest::prelude::*;
use tercel::{
    Random, Session,
    body::{Embodied, Settings},
    reflex::{Circuit, Design, Signal, Swarm},
};
use tercel_arena::{Arena, Movement, Rules};
use tercel_tests::seeded;

use crate::bout::{Bout, at, hall, mind, stage};

/// The activations of a unit over the sensors `a` and `b`, tick by tick.
fn responds(unit: &str, inputs: &[[f32; 2]], expected: &[f32]) {
    let text = format!(r#"(units: {{"a": Sensor(), "b": Sensor(), "it": {unit}, "out": Actuator("it")}})"#);
    let circuit = Circuit::parse(&text).unwrap();
    let mut swarm = Swarm::new(&circuit, 1);
    for (pair, expected) in inputs.iter().zip(expected) {
        for (name, activation) in ["a", "b", "it"].into_iter().zip([pair[0], pair[1], pair[0]]) {
            circuit.sensor(name).into_iter().for_each(|port| swarm.set(0, port, Signal::plain(activation)));
        }
        swarm.step();
        let found = swarm.get(0, circuit.actuator("out").unwrap()).activation;
        assert!((found - expected).abs() < 1e-3, "{unit} on {pair:?}: {found}");
    }
}

#[test]
fn each_unit_does_as_the_article_says() {
    let one = &[[0.2, 0.6]];
    responds("Sensor(response: Logarithmic)", &[[0.0; 2], [0.2; 2], [1.0; 2]], &[0.0, 2.8_f32.log10(), 1.0]);
    responds("Sensor(gain: 2, most: 0.7)", &[[0.2; 2], [0.5; 2], [f32::NAN; 2], [-3.0; 2]], &[0.4, 0.7, 0.0, 0.0]);
    responds(r#"Sum(["a", "b"])"#, &[[0.2, 0.6], [0.9, 0.9]], &[0.8, 1.0]);
    responds(r#"Average(["a", "b"])"#, one, &[0.4]);
    responds(r#"WeightedSum([("a", 2), ("b", -1)])"#, one, &[-0.2]);
    responds(r#"WeightedAverage([("a", 2), ("b", 1)])"#, one, &[0.5]);
    responds(r#"Multiply("a", "b")"#, one, &[0.12]);
    responds(r#"Constant("a", 3)"#, one, &[0.6]);
    responds(r#"Invert("a")"#, one, &[0.8]);
    responds(r#"Threshold("a", 0.3)"#, &[[0.2; 2], [0.4; 2]], &[0.0, 1.0]);
    responds(r#"Gaussian("a", 0.5, 0.1)"#, &[[0.5; 2], [0.6; 2], [0.2; 2]], &[1.0, (-0.5_f32).exp(), (-4.5_f32).exp()]);
    responds(r#"WinnerTakesAll(["a", "b"])"#, &[[0.2, 0.6], [0.7, 0.6]], &[0.6, 0.7]);
    responds(r#"Buffer("a", 0.5)"#, &[[1.0; 2], [1.0; 2], [0.0; 2], [0.0; 2]], &[0.0, 0.5, 0.75, 0.375]);
    responds(r#"Command("a", 2)"#, &[[0.4; 2], [0.8; 2], [0.0; 2], [0.0; 2], [0.0; 2]], &[0.0, 0.8, 0.8, 0.8, 0.0]);
    let sweep = &[[0.1, 0.54], [0.1, 0.56], [0.1, 0.46], [0.1, 0.44]];
    responds(r#"Switch(zero: "a", one: "b", control: "b")"#, sweep, &[0.1, 0.56, 0.46, 0.1]);
    responds(r#"PassOnZero("a", "b")"#, sweep, &[0.1, 0.0, 0.0, 0.1]);
    responds(r#"PassOnOne("a", "b")"#, sweep, &[0.0, 0.1, 0.1, 0.0]);
    // Pain weakens the weight of an input only while that input is active.
    let adaptive = r#"WeightedSum([("a", (start: 1, by: "b", rate: -0.4, least: 0.3, most: 1))])"#;
    responds(adaptive, &[[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [1.0, 1.0], [1.0, 1.0]], &[0.0, 1.0, 0.6, 0.6, 0.3]);
}

/// Any wire may lead to an earlier unit, and one that is delayed to any.
fn random_circuit(random: &mut Random) -> String {
    let count = 4 + random.below(25);
    let unit = |number: u64| {
        let kind = if number < 3 { number } else { random.below(19) };
        let [a, b, c] = [(); 3].map(|()| format!("\"u{}\"", random.below(number)));
        let (any, x) = (
            format!("\"u{}\"", random.below(count)),
            [0.0, 1.0, random.fraction(), random.fraction()][random.below(4) as usize],
        );
        let terms =
            format!("[({a}, {}), ({b}, (start: 0, by: {any}, rate: {x}, least: -2, most: 2)), ({c}, {x})]", x - 0.5);
        let unit = [
            "Sensor(directional: true)".into(),
            format!("Sensor(response: Logarithmic, gain: {}, most: {x})", 2.0 * x),
            format!("Setting({x})"),
            format!("Buffer({any}, {x})"),
            format!("Sum([{a}, {b}, {c}])"),
            format!("Average([{a}, {b}, {c}])"),
            format!("WeightedSum({terms})"),
            format!("WeightedAverage({terms})"),
            format!("Multiply({a}, {b})"),
            format!("Constant({a}, {})", 4.0 * x - 2.0),
            format!("Invert({a})"),
            format!("Threshold({a}, {x})"),
            format!("Gaussian({a}, {x}, 0.2)"),
            format!("Switch(zero: {a}, one: {b}, control: {c})"),
            format!("WinnerTakesAll([{a}, {b}, {c}])"),
            format!("PassOnZero({a}, {b})"),
            format!("PassOnOne({a}, {b})"),
            format!("Command({a}, 3)"),
            "Sensor(directional: true, response: Logarithmic)".into(),
        ];
        format!("\"u{number}\": {}, \"out{number}\": Actuator(\"u{number}\"),", unit[kind as usize])
    };
    format!("(units: {{{}}})", (0..count).map(unit).collect::<String>())
}

/// Halfway, the swarm is saved and restored.
fn assert_swarm_equals_scalar(circuit: &Circuit, creatures: usize, ticks: u32, random: &mut Random) {
    let (mut swarm, mut states) = (Swarm::new(circuit, creatures), vec![circuit.first_state(); creatures]);
    for tick in 0..ticks {
        for (creature, state) in states.iter_mut().enumerate() {
            for (_, port) in circuit.sensors() {
                let [activation, steering, pitch] =
                    [0.2, 1.2, 1.2].map(|below| ((1.2 + below) * random.fraction() - below) as f32);
                swarm.set(creature, port, Signal { activation, steering, pitch });
                port.write(state, Signal { activation, steering, pitch });
            }
            circuit.evaluate(state, &mut Vec::new());
        }
        swarm.step();
        states.iter().enumerate().for_each(|(creature, state)| assert_eq!(&swarm.state(creature), state));
        if tick == ticks / 2 {
            let saved = serde_json::to_string(&swarm.snapshot()).unwrap();
            swarm = Swarm::restore(circuit, &serde_json::from_str(&saved).unwrap()).unwrap();
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_swarm_equals_the_scalar_evaluation(seed: u64, creatures in 1..140usize) {
        let random = &mut Random::new(seed);
        assert_swarm_equals_scalar(&Circuit::parse(&random_circuit(random)).unwrap(), creatures, 10, random);
    }
}

#[test]
fn so_do_the_built_in_circuits_and_a_swarm_on_several_threads() {
    for (name, _) in Design::BUILT_IN {
        assert_swarm_equals_scalar(&Circuit::parse(name).unwrap(), 20, 40, &mut Random::new(1));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.install(|| assert_swarm_equals_scalar(&Circuit::parse("boid").unwrap(), 30_001, 2, &mut Random::new(1)));
}

#[test]
fn a_snapshot_of_version_1_restores_under_its_own_circuit_only() {
    let stored = serde_json::from_str(include_str!("../../stored/swarm-1.json")).unwrap();
    let circuit = Circuit::parse(r#"(units: {"a": Sensor(), "b": Buffer("a", 0.5), "c": Actuator("b")})"#).unwrap();
    let mut swarm = Swarm::restore(&circuit, &stored).unwrap();
    swarm.step();
    assert_eq!(swarm.get(0, circuit.actuator("c").unwrap()).activation, 0.5);
    assert!(Swarm::restore(&Circuit::parse("light-persistent").unwrap(), &stored).is_err());
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (units, words) in [
        (r#""b": Invert("c")"#, "line 3: a wire of `b` is dangling: there is no unit `c`"),
        (r#""b": Inverse("a")"#, "line 3: there is no `Inverse` here; did you mean `Invert`?"),
        (r#""b": Sum(["a", "c"]), "c": Invert("b")"#, "line 3: the loop through `b`, `c` has no delay"),
        (r#""b": Invert("b")"#, "line 3: the loop through `b` has no delay"),
        (r#""a": Sensor()"#, "line 3: `a` is defined twice"),
        (r#""b": Buffer("a", NaN)"#, "line 3: `b` needs a rate"),
        (r#""b": Sum([])"#, "line 3: `b` needs 1 to 64 wires"),
        (r#""b": Part("not", {})"#, "line 3: the input `b.in` is dangling"),
        (r#""b": Part("not", {"in": "z"})"#, "line 3: a wire of `b.in` is dangling"),
        (r#""b": Part("knot", {})"#, "line 3: there is no part `knot`"),
        (r#""b": Part("self", {})"#, "line 1: `again` is too much"),
    ] {
        let parts = r#"parts: {"not": {"in": Input, "out": Invert("in")}, "self": {"again": Part("self", {})}}"#;
        let error =
            Circuit::parse(&format!("({parts},\nunits: {{\"a\": Sensor(),\n{units}}})")).unwrap_err().to_string();
        assert!(error.starts_with(words), "{error}");
    }
}

#[test]
fn a_reflex_that_its_rules_switch_on_overrides_the_servo_and_is_sensed() {
    let outcome = |value: u32, seed| {
        let post = format!(
            r#"(operators: {{"hold": (claims: [], hold: ["go(x: 16, y: -24)", "tune(setting: 'dodging', value: {value})"]),
            "notice": (claims: [], when: "any(r in reflex where r.name == 'legs' and r.activation > 0.5)")}})"#
        );
        let mut arena = Arena::new(&stage(&hall(24), Movement::Foot), Rules::default(), 2, seed);
        arena.place(0, at(8, 12), 0.0);
        arena.place(1, at(17, 12), 180.0);
        arena.give(1, 'l');
        let game =
            Embodied::new(arena, Settings::default(), seed).unwrap().with_reflexes(&Circuit::parse("dodge").unwrap());
        let minds = [&post, "change(weapon: 'rocket-launcher'); fireonce() if clock < 0.6"].map(mind);
        let mut bout = Bout(Session::new(game.unwrap(), &minds, seed).unwrap());
        let has_noticed = bout.run(40).0.summary(0).unwrap().operators.contains_key("notice");
        (bout.stat(1, "damage") == 0, has_noticed, bout.place(0).distance(at(8, 12)) < 1.5)
    };
    for seed in 1..=6 {
        assert_eq!(outcome(1, seed), (true, true, true));
        assert!(!outcome(0, seed).0 && !outcome(0, seed).1);
    }
}
