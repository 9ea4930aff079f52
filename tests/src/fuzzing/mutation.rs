//! Ways to spoil a sample that leave most of its structure, so that what lies behind the parser is reached.

use std::{iter::repeat_n, ops::Range};

use serde_json::{Value, json};
use tercel::Random;

use super::forgery::{join_frames, split_frames};

/// The edges of the numeric types, and what is no number at all.
pub const EXTREMES: &[&str] = &[
    "0",
    "1",
    "-1",
    "0.0",
    "-0.5",
    "255",
    "256",
    "65535",
    "65536",
    "2147483647",
    "-2147483648",
    "4294967295",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "99999999999999999999999",
    "1e-45",
    "1e30",
    "-1e30",
    "3e38",
    "1e308",
    "-1e308",
    "1e999",
    "NaN",
    "inf",
    "-inf",
];

const ODDITIES: &[&str] = &[
    "é", "e\u{301}", "“", "\u{a0}", "\u{feff}", "𝄞", "\\", "\"", "'", "|", "\r", "\n", "\t", "\\u{e9}", "\\n", "#",
    "//",
];

fn below(random: &mut Random, count: usize) -> usize {
    random.below(count.max(1) as u64) as usize
}

fn pick<'a, T>(random: &mut Random, choices: &'a [T]) -> &'a T {
    &choices[below(random, choices.len())]
}

/// Mostly one, since each further edit makes an early refusal likelier.
fn edits(random: &mut Random) -> usize {
    *pick(random, &[1, 1, 1, 2, 2, 4])
}

/// Words and numbers whole, and every other character alone.
pub fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = if is_number(rest) {
            rest[1..].find(|it: char| !it.is_ascii_digit() && it != '.').map_or(rest.len(), |end| end + 1)
        } else if first.is_alphabetic() {
            rest.find(|it: char| !it.is_alphanumeric() && !"-_*".contains(it)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        tokens.push(&rest[..length]);
        rest = &rest[length..];
    }
    tokens
}

pub fn is_number(token: &str) -> bool {
    token.strip_prefix('-').unwrap_or(token).starts_with(|it: char| it.is_ascii_digit())
}

/// Tokens of one class can stand in for each other.
fn class(token: &str) -> char {
    match token.chars().next() {
        _ if is_number(token) => '0',
        Some(first) if first.is_alphabetic() => 'a',
        Some(first @ ('(' | '[' | '{' | '"' | '^')) => first,
        Some(first) if first.is_whitespace() => ' ',
        _ => '+',
    }
}

/// A token of a class or, if it opens a bracket or a string, all up to the one that closes it.
fn phrase(random: &mut Random, tokens: &[&str], wanted: char) -> Range<usize> {
    let places: Vec<_> = (0..tokens.len()).filter(|&place| class(tokens[place]) == wanted).collect();
    let Some(&start) = random.pick(&places) else { return 0..0 };
    let mut depth = 1;
    let mut is_last = |token: &str| {
        depth += i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"));
        if wanted == '"' { token == "\"" } else { depth == 0 }
    };
    let is_opening = "([{\"".contains(wanted);
    let inside = is_opening.then(|| tokens[start + 1..].iter().position(|token| is_last(token))).flatten();
    start..start + inside.map_or(1, |inside| inside + 2)
}

pub fn text(random: &mut Random, samples: &[Vec<u8>]) -> Vec<u8> {
    let mut text = String::from_utf8_lossy(pick::<Vec<u8>>(random, samples)).into_owned();
    for _ in 0..edits(random) {
        let other = String::from_utf8_lossy(pick::<Vec<u8>>(random, samples));
        let (own, wanted) = (tokens(&text), *pick(random, b"aaaaa0000((([{\"\"^++ ") as char);
        let donor = if random.below(2) == 0 { own.clone() } else { tokens(&other) };
        let place = phrase(random, &own, wanted);
        let (old, new) = (own[place.clone()].concat(), donor[phrase(random, &donor, wanted)].concat());
        let middle = match random.below(16) {
            0..10 if wanted == '0' => (*pick(random, EXTREMES)).to_owned(),
            0..9 => new,
            9 => String::new(),
            10 | 11 => format!("{old}{}{new}", pick(random, &[" ", ", ", ".", " - ", " and ", " / "])),
            12 => format!("{old}{}", pick(random, &[" ", ", ", ""])).repeat(*pick(random, &[2, 3, 70])),
            13 => {
                let brackets = [("(", ")"), ("[", "]"), ("-{", "}"), ("(+ ", ")"), ("not ", ""), ("-", "")];
                let (&(open, close), &depth) = (pick(random, &brackets), pick(random, &[1, 30, 63, 3000]));
                format!("{}{old}{}", open.repeat(depth), close.repeat(depth))
            }
            14 => format!("{}{old}", pick(random, ODDITIES)),
            _ => format!("{old}\n{}\n", pick(random, &other.split('\n').collect::<Vec<_>>())),
        };
        text = [own[..place.start].concat(), middle, own[place.end..].concat()].concat();
    }
    let mut bytes = text.into_bytes();
    if random.below(20) == 0 {
        spoil_bytes(random, &mut bytes);
    }
    bytes
}

/// Mostly in place, since lengths are stored. In both of a log's encodings a small number is one byte.
fn spoil_bytes(random: &mut Random, bytes: &mut Vec<u8>) {
    let (place, other) = (below(random, bytes.len()), below(random, bytes.len()));
    let Some(&old) = bytes.get(place) else { return };
    let span = |start: usize, length: usize| start..(start + length).min(bytes.len());
    let (here, there) = (span(place, 1 + below(random, 12)), span(other, 1 + below(random, 40)));
    match random.below(16) {
        0..4 => bytes[place] = old.wrapping_add(*pick(random, &[1, 255, 4, 252])),
        4..8 => bytes[place] = random.below(8) as u8,
        8 | 9 => bytes[place] = bytes[other],
        10 => bytes[place] = random.bits() as u8,
        11 => bytes[place] ^= 1 << random.below(8),
        12 => bytes[here].fill(0xFF),
        13 => drop(bytes.drain(here)),
        14 => drop(bytes.splice(place..place, bytes[there].to_vec())),
        _ => bytes.truncate(place),
    }
}

pub fn binary(random: &mut Random, samples: &[Vec<u8>]) -> Vec<u8> {
    let mut bytes = pick(random, samples).clone();
    (0..edits(random)).for_each(|_| spoil_bytes(random, &mut bytes));
    bytes
}

/// For [unsealed](super::forgery::unseal_log) logs.
pub fn frames(random: &mut Random, samples: &[Vec<u8>]) -> Vec<u8> {
    let mut frames = split_frames(pick::<Vec<u8>>(random, samples));
    for _ in 0..edits(random) {
        if frames.is_empty() {
            break;
        }
        let (place, other) = (below(random, frames.len()), below(random, frames.len()));
        match random.below(24) {
            0 => drop(frames.remove(place)),
            1 => frames.insert(place, frames[other].clone()),
            2 => frames[place].kind = random.below(7),
            3 => frames[place].index = *pick(random, &[0, 1, 2, 5, u64::MAX - 1, u64::MAX]),
            4 => frames[place].content = frames[other].content.clone(),
            _ => spoil_bytes(random, &mut frames[place].content),
        }
    }
    join_frames(&frames)
}

/// The keys that lead down to some value, with none for a step into a list. Tables of records are the likeliest way.
fn route(random: &mut Random, mut value: &Value) -> Vec<Option<String>> {
    let weight = |value: &Value| match value {
        Value::Array(items) if items.first().is_some_and(|it| it.is_object() || it.is_array()) => {
            3 + items.len().min(9)
        }
        Value::Object(_) => 3,
        _ => 1,
    };
    let mut route = Vec::new();
    loop {
        match value {
            Value::Object(fields) if !fields.is_empty() && (route.len() < 3 || random.below(12) > 0) => {
                let lots: Vec<_> = fields.iter().flat_map(|field| repeat_n(field, weight(field.1))).collect();
                let (key, field) = *pick(random, &lots);
                route.push(Some(key.clone()));
                value = field;
            }
            Value::Array(items) if !items.is_empty() && random.below(if items[0].is_object() { 12 } else { 2 }) > 0 => {
                route.push(None);
                value = pick(random, items);
            }
            _ => return route,
        }
    }
}

/// Any value along a route. All such are of one type.
fn follow<'a>(random: &mut Random, tree: &'a mut Value, route: &[Option<String>]) -> Option<&'a mut Value> {
    let Some((step, rest)) = route.split_first() else { return Some(tree) };
    if let Some(key) = step {
        return follow(random, tree.get_mut(key)?, rest);
    }
    let items = tree.as_array_mut()?;
    let start = below(random, items.len());
    let (before, after) = items.split_at_mut(start);
    after.iter_mut().chain(before).find_map(|item| follow(random, item, rest))
}

/// `like` is another value of its type.
fn spoil_value(random: &mut Random, value: &mut Value, like: Value) {
    match (&mut *value, random.below(8)) {
        (Value::Bool(flag), _) => *flag ^= true,
        (Value::Number(number), 0..3) if number.is_u64() => {
            *value = json!(number.as_u64().map(|it| it.wrapping_add_signed(*pick(random, &[1, -1, 2, -2]))));
        }
        (Value::Number(_), 3 | 4) => *value = serde_json::from_str(pick::<&str>(random, EXTREMES)).unwrap_or_default(),
        (Value::Null, 0..4) => *value = json!(random.below(12)),
        (Value::Array(items), choice @ ..=5) if !items.is_empty() => {
            let (place, other) = (below(random, items.len()), below(random, items.len()));
            match choice {
                0 | 1 => drop(items.remove(place)),
                2 | 3 => items.insert(place, items[other].clone()),
                4 => items.swap(place, other),
                _ => items.truncate(place),
            }
        }
        (Value::Array(items), 0..4) => items.push(json!(random.below(40))),
        (_, 0) => *value = Value::Null,
        _ => *value = like,
    }
}

/// For JSON Lines, of which a lone value is the simplest case.
pub fn json(random: &mut Random, samples: &[Vec<u8>]) -> Vec<u8> {
    let read = |random: &mut Random| -> Vec<Value> {
        let values = serde_json::Deserializer::from_slice(pick::<Vec<u8>>(random, samples)).into_iter();
        values.map_while(Result::ok).collect()
    };
    let mut lines = read(random);
    if lines.is_empty() {
        return text(random, samples);
    }
    for _ in 0..edits(random) + edits(random) - 1 {
        let place = below(random, lines.len());
        let mut donor = (random.below(8) == 0).then(|| read(random).into_iter().nth(place)).flatten();
        let route = route(random, donor.as_ref().unwrap_or(&lines[place]));
        let likes: Vec<_> = (0..6)
            .filter_map(|_| follow(random, donor.as_mut().unwrap_or(&mut lines[place]), &route).cloned())
            .collect();
        if let Some(value) = follow(random, &mut lines[place], &route) {
            let like = likes.into_iter().find(|like| like != value).unwrap_or(json!(random.below(4)));
            spoil_value(random, value, like);
        }
    }
    lines.iter().map(|line| serde_json::to_vec(line).unwrap()).collect::<Vec<_>>().join(&b'\n')
}

pub fn json_or_text(random: &mut Random, samples: &[Vec<u8>]) -> Vec<u8> {
    if random.below(2) == 0 { json(random, samples) } else { text(random, samples) }
}
