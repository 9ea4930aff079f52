//! The options of `print`, which a console and a rule's `cmd` both take.

use tercel_engine::PrintOptions;

use super::options::{Arguments, OptionTable, is_option, whole};

const PRINT: &OptionTable = &[
    ('a', "all"),
    ('c', "chunks"),
    ('D', "defaults"),
    ('d', "depth"),
    ('e', "exact"),
    ('f', "full"),
    ('i', "internal"),
    ('j', "justifications"),
    ('n', "name"),
    ('o', "operators"),
    ('r', "rl"),
    ('s', "stack"),
    ('S', "states"),
    ('T', "template"),
    ('t', "tree"),
    ('u', "user"),
];

/// The depth is taken out of the operands.
pub(super) fn read_print<'a>(
    words: &[&'a str],
    defaults: PrintOptions,
) -> Result<(Arguments<'a>, PrintOptions), String> {
    let (mut words, mut options) = (words.to_vec(), defaults);
    let is_depth = |word: &&str| is_option(word) && Arguments::read(&[word], PRINT).is_ok_and(|it| it.has("depth"));
    if let Some(place) = words.iter().position(is_depth) {
        options.depth = whole(words.get(place + 1).ok_or("`--depth` takes a number")?)?;
        words.remove(place + 1);
    }
    let arguments = Arguments::read(&words, PRINT)?;
    options.is_tree = arguments.has("tree");
    options.has_timetags = arguments.has("internal");
    Ok((arguments, options))
}
