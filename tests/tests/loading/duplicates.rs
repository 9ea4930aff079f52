//! A rule is dropped as a duplicate exactly when Soar drops it.

use tercel::Random;

use crate::{Soar, load};

/// Two rules, and whether the second is dropped. `T` stands for a test of the top state.
const PAIRS: &[(&str, &str, bool)] = &[
    ("T --> (<s> ^a <x>) (<x> ^b 1)", "T --> (<y> ^b 1) (<s> ^a <y>)", true),
    ("T --> (<s> ^a.b 1)", "T --> (<s> ^a <x>) (<x> ^b 1)", true),
    ("T --> (<s> ^a 1 ^b 2)", "T --> (<s> ^b 2 ^a 1)", false),
    ("T --> (<s> ^operator <o> + =)", "T --> (<s> ^operator <o> = +)", false),
    ("T --> (<s> ^a 1)", ":o-support T --> (<s> ^a 1)", true),
    ("T --> (<s> ^a 1)", "T --> (<s> ^a 1.0)", false),
    ("T --> (<s> ^a (+ 1 2))", "T --> (<s> ^a (+ 1 2))", true),
    ("T --> (<s> ^operator <s> = 1)", "T --> (<s> ^operator <s> = 2.5)", true),
    ("T --> (<s> ^operator <s> = 1 ^a 1)", "T --> (<s> ^operator <s> = 2 ^a 1)", false),
    ("T --> (<s> ^operator <s> = 1)", "T --> (<s> ^operator <s> = <s>)", false),
    (":template T --> (<s> ^operator <s> = 1)", ":template T --> (<s> ^operator <s> = 2)", true),
    ("T --> (halt)", "T T --> (halt)", false),
    ("T -(<s> ^a) --> (halt)", "T -(<s> ^a <x>) --> (halt)", true),
    ("T -(<s> ^a <x>) -(<s> ^b <x>) --> (halt)", "T -(<s> ^a <x>) -(<s> ^b <y>) --> (halt)", true),
    ("T -(<s> ^a.b 1) --> (halt)", "T -{(<x> ^b 1) (<s> ^a <x>)} --> (halt)", true),
    ("T -(<s> ^a) -(<s> ^b) --> (halt)", "T -(<s> ^b) -(<s> ^a) --> (halt)", false),
    ("(state <s> ^a ^b 1) --> (halt)", "(state <t> ^b 1) (state <t> ^a <x>) --> (halt)", true),
    ("(state <s> ^a > 1) --> (halt)", "(state <s> ^a {> 1 <x>}) --> (halt)", true),
    ("(state <s> ^a {> 1 < 5}) --> (halt)", "(state <s> ^a {< 5 > 1}) --> (halt)", false),
    ("(state <s> ^a << 1 2 >>) --> (halt)", "(state <s> ^a << 2 1 >>) --> (halt)", false),
    ("(state <s> ^a <x> ^b > <x>) --> (halt)", "(state <s> ^a < <y> ^b <y>) --> (halt)", true),
    ("(state <s> ^a <x> ^b > <x>) --> (halt)", "(state <s> ^a > <y> ^b <y>) --> (halt)", false),
    ("(state <s> ^a <x> <y>) --> (<s> ^b <x>)", "(state <s> ^a <x> <y>) --> (<s> ^b <y>)", false),
    ("(state <s> ^a <x> ^b <x>) --> (halt)", "(state <s> ^a <x> ^b <y>) --> (halt)", false),
    ("(state <s> ^operator <o>) --> (halt)", "(state <s> ^operator <o> +) --> (halt)", false),
];

/// Soar drops the second of each, though it does something else.
const KEPT: &[(&str, &str)] = &[
    ("T --> (write a) (<s> ^a 1)", "T --> (write a) (<s> ^a 2)"),
    ("T --> (write a b)", "T --> (write a)"),
    (":template T --> (<s> ^operator <s> = 0)", "T --> (<s> ^operator <s> = 3)"),
];

fn file(one: &str, two: &str) -> String {
    format!("sp {{one {one}}}\nsp {{two {two}}}").replace("T ", "(state <s> ^superstate nil) ")
}

fn rules(is_duplicate: bool) -> &'static str {
    if is_duplicate { "one" } else { "one two" }
}

#[test]
fn duplicates_are_dropped_and_no_others() {
    for (one, two, is_duplicate) in PAIRS.iter().copied().chain(KEPT.iter().map(|&(one, two)| (one, two, false))) {
        assert_eq!(load(&file(one, two)).unwrap().rules, rules(is_duplicate), "{one} and {two}");
    }
}

#[test]
fn values_tell_rules_apart_without_chunk_stop() {
    let valued = |value| file("T --> (<s> ^operator <s> = 1)", &format!("T --> (<s> ^operator <s> = {value})"));
    for (value, is_duplicate) in [(1, true), (2, false)] {
        assert_eq!(load(&format!("rl --set chunk-stop off; {}", valued(value))).unwrap().rules, rules(is_duplicate));
    }
}

/// Makes two rules of the same conditions and actions, in different orders.
struct Generator {
    random: Random,
    variables: usize,
}

impl Generator {
    fn below(&mut self, end: usize) -> usize {
        self.random.below(end as u64) as usize
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    fn shuffled(&mut self, parts: &[String]) -> String {
        let mut left = parts.to_vec();
        let shuffled: Vec<_> = (1..=parts.len()).rev().map(|count| left.remove(self.below(count))).collect();
        shuffled.join(" ")
    }

    /// A new variable for its value joins `bound`.
    fn condition(&mut self, bound: &mut Vec<String>) -> String {
        let [identifier, other] = [(); 2].map(|()| bound[self.below(bound.len())].clone());
        self.variables += 1;
        let new = format!("<v{}>", self.variables);
        let value = match self.below(8) {
            0 | 1 => self.pick(&["1", "2", "nil"]).to_owned(),
            2 => other,
            3 => self.pick(&["", "> 1", "<< 1 2 >>"]).to_owned(),
            4 => format!("{{ {} {} {other} }}", bound.push_mut(new), self.pick(&["<>", ">", "<="])),
            _ => bound.push_mut(new).clone(),
        };
        let state = if identifier == "<s>" { "state " } else { "" };
        format!("({state}{identifier} ^{} {value})", self.pick(&["a", "b", "name", "operator"]))
    }

    fn pair(&mut self) -> String {
        let mut bound = vec!["<s>".to_owned(), "<v>".to_owned()];
        let mut conditions = vec!["(state <s> ^a <v>)".to_owned()];
        for _ in 0..1 + self.below(6) {
            let mut inner = bound.clone();
            conditions.push(match self.below(8) {
                0 => format!("-{}", self.condition(&mut inner)),
                1 => format!("-{{{} {}}}", self.condition(&mut inner), self.condition(&mut inner)),
                _ => self.condition(&mut bound),
            });
        }
        let actions = ["(<s> ^z <n>)".to_owned(), format!("(<n> ^y {})", bound[self.below(bound.len())])];
        let [one, two] = [(); 2].map(|()| format!("{} --> {}", self.shuffled(&conditions), self.shuffled(&actions)));
        self.pick(&["", "", "multi-attributes a 3\n", "multi-attributes b 20\n"]).to_owned() + &file(&one, &two)
    }
}

#[test]
#[ignore = "needs Python with soar-sml"]
fn soar_drops_the_same_rules() {
    let mut soar = Soar::start();
    for (one, two, is_duplicate) in PAIRS.iter().copied().chain(KEPT.iter().map(|&(one, two)| (one, two, true))) {
        assert_eq!(soar.load(&file(one, two)).unwrap().rules, rules(is_duplicate), "{one} and {two}");
    }
    let (mut dropped, mut wrong) = (0, Vec::new());
    for seed in 0..1000 {
        let text = Generator { random: Random::new(seed), variables: 0 }.pair();
        let theirs = soar.load(&text).unwrap_or_else(|| panic!("Soar refuses {text}")).rules;
        dropped += usize::from(theirs == "one");
        wrong.extend((load(&text).unwrap().rules != theirs).then_some(text));
    }
    println!("Soar drops {dropped} of 1000");
    assert!(wrong.is_empty() && (200..900).contains(&dropped), "these differ:\n{}", wrong.join("\n\n"));
}
