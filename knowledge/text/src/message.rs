//! Pieces of error messages. Each is cheap and short, however long the author's word is.

/// The longest word that gets a hint, in bytes. An edit distance takes time and memory for the product of two lengths.
const MAX_HINTED_BYTES: usize = 100;
/// A known word whose length differs by more bytes than this is not compared.
const MAX_LENGTH_DIFFERENCE: usize = 4;
const MAX_QUOTED_CHARACTERS: usize = 40;

/// A clause to end a message with, which names the known word that `word` may be a misspelling of. It is empty if no
/// known word is close.
///
/// ```
/// assert_eq!(tercel_text::closest("helth", ["ammo", "health"]), "; did you mean `health`?");
/// assert_eq!(tercel_text::closest("speed", ["ammo", "health"]), "");
/// ```
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    if word.len() > MAX_HINTED_BYTES {
        return String::new();
    }
    let lowercase = word.to_lowercase();
    let best = known
        .into_iter()
        .filter(|&candidate| candidate != word && candidate.len().abs_diff(word.len()) <= MAX_LENGTH_DIFFERENCE)
        .map(|candidate| (strsim::damerau_levenshtein(&lowercase, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= 1 + word.len() / 4)
        .min_by_key(|&(distance, _)| distance);
    best.map_or_else(String::new, |(_, candidate)| format!("; did you mean `{candidate}`?"))
}

/// The first line of something that the author wrote, cut short enough for a message.
pub fn brief(words: &str) -> String {
    let line = words.lines().next().unwrap_or_default();
    match line.char_indices().nth(MAX_QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line.to_owned(),
    }
}
