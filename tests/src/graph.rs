//! Working memory as a graph, to compare two of them whatever their identifiers are called.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
};

use tercel::Agent;

/// Attributes that lead to Soar's modules, which an engine may leave out when no rule reads them.
const MODULE_LINKS: [&str; 3] = ["smem", "epmem", "reward-link"];

/// Elements as (identifier, attribute, value), where a proposal's attribute is `operator+`.
#[derive(Clone, Debug)]
pub struct Graph(Vec<[String; 3]>);

fn is_identifier(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_uppercase())
}

fn hash(item: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(item)
}

impl Graph {
    /// An agent's memory.
    pub fn of(agent: &Agent) -> Self {
        Self::parse(
            &agent
                .memory()
                .iter()
                .map(|element| format!("({}: {}\n", element.timetag(), &element.to_string()[1..]))
                .collect::<String>(),
        )
    }

    /// Reads lines such as `(12: S1 ^operator O1 +)`, in which no constant has a space or a capital.
    pub fn parse(text: &str) -> Self {
        let lines: BTreeSet<_> =
            text.lines().filter_map(|line| line.trim().strip_prefix('(')?.strip_suffix(')')).collect();
        let mut elements: Vec<_> = lines
            .into_iter()
            .map(|line| {
                let words: Vec<_> = line.split_whitespace().collect();
                // Soar puts bars round some plain words.
                let words: Vec<_> = words.into_iter().map(|word| word.replace('|', "")).collect();
                [
                    words[1].to_owned(),
                    format!("{}{}", &words[2][1..], words.get(4).map_or("", |mark| mark)),
                    words[3].to_owned(),
                ]
            })
            .collect();
        let is_link = |element: &[String; 3]| MODULE_LINKS.contains(&element[1].as_str());
        let modules: BTreeSet<_> =
            elements.iter().filter(|element| is_link(element)).map(|element| element[2].clone()).collect();
        elements.retain(|element| !is_link(element) && !modules.contains(&element[0]));
        Self(elements)
    }

    /// Equal for two graphs that differ only in their identifiers' names. It colours each identifier by its
    /// neighbours' colours, again and again.
    pub fn shape(&self) -> u64 {
        let mut colours = BTreeMap::<&str, u64>::new();
        for _ in 0..6 {
            let colour = |word: &String| {
                if is_identifier(word) { colours.get(word.as_str()).copied().unwrap_or(0) } else { hash(word) }
            };
            let mut next = BTreeMap::<&str, u64>::new();
            for element in &self.0 {
                let edge = element.each_ref().map(colour);
                for (place, word) in element.iter().enumerate().filter(|(_, word)| is_identifier(word)) {
                    let total = next.entry(word).or_default();
                    *total = total.wrapping_add(hash((edge, place)));
                }
            }
            colours = next;
        }
        colours.into_values().map(hash).fold(0, u64::wrapping_add)
    }
}

impl std::fmt::Display for Graph {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut objects = BTreeMap::<&str, Vec<String>>::new();
        self.0.iter().for_each(|[object, attribute, value]| {
            objects.entry(object).or_default().push(format!("^{attribute} {value}"))
        });
        objects.into_iter().try_for_each(|(object, mut elements)| {
            elements.sort();
            writeln!(f, "({object} {})", elements.join(" "))
        })
    }
}
