//! Text for the terminal: messages, tables, and making text from a file safe to show.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, Write},
};

use super::streams;

/// Prints a line on standard error. If that is closed, there is nowhere left to complain.
pub(crate) fn say(message: impl Display) {
    let line = format!("{}\n", sanitize(&message.to_string()));
    // The lock keeps the lines of several threads apart.
    let _lock = io::stderr().lock();
    _ = streams::stderr().write_all(line.as_bytes());
}

/// The text without the control characters through which it could drive the terminal.
pub(crate) fn sanitize(text: &str) -> Cow<'_, str> {
    let is_unsafe = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    if text.contains(is_unsafe) { text.replace(is_unsafe, "\u{fffd}").into() } else { text.into() }
}

/// A count and its noun.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Lines up a table. The first `left_aligned` columns are aligned to the left and the rest to the right.
pub(crate) fn write_columns(out: &mut impl Write, rows: &[Vec<String>], left_aligned: usize) -> io::Result<()> {
    let width = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.chars().count()).max().unwrap_or(0)
    };
    for row in rows {
        let cell = |(column, cell): (usize, &String)| {
            let (cell, width) = (sanitize(cell), width(column));
            if column < left_aligned { format!("  {cell:<width$}") } else { format!("  {cell:>width$}") }
        };
        writeln!(out, "{}", row.iter().enumerate().map(cell).collect::<String>().trim_end())?;
    }
    Ok(())
}

/// A path as it must be typed in a shell, where it must not pass for a flag either.
pub(crate) fn shell_quote(word: &str) -> String {
    let word = if word.starts_with('-') { format!("./{word}") } else { word.into() };
    let is_plain = word.chars().all(|character| character.is_alphanumeric() || "-_./".contains(character));
    if is_plain { word } else { format!("'{}'", word.replace('\'', "'\\''")) }
}
