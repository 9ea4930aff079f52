//! The words of the expression language, and what they mean.

use crate::symbol::{Class, Symbol};

/// Its name, how it is written, and its meaning.
pub(super) type Word = (&'static str, &'static str, &'static str);

pub(super) fn symbol(&(name, code, meaning): &Word) -> Symbol {
    let is_function = code[name.len()..].starts_with('(');
    let (class, noun) =
        if is_function { (Class::Function, "function") } else { (Class::Keyword, "word of the language") };
    let snippet = is_function.then(|| format!("{name}($0)"));
    Symbol { code: code.into(), meaning: meaning.into(), snippet, ..Symbol::new(name, class, noun) }
}

/// The functions of expressions.
#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Word] = &[
    ("known", "known(x)", "Whether `x` has a value."),
    ("if", "if(condition, a, b)", "One of two values."),
    ("any", "any(e in set where condition)", "Whether a set has such a member."),
    ("all", "all(e in set, condition)", "Whether the condition holds for every member."),
    ("count", "count(e in set where condition)", "How many such members a set has."),
    ("sum", "sum(e in set, number)", "The total, which is 0 for no members."),
    ("least", "least(e in set, number)", "The member with the lowest number."),
    ("most", "most(e in set, number)", "The member with the highest number."),
    ("nearest", "nearest(set)", "The member with the lowest `distance`."),
    ("first", "first(set, count)", "The first few members."),
    ("range", "range(count)", "The integers from 0 up to, but without, `count`."),
    ("distance", "distance(a, b)", "The distance between two objects, by their `x`, `y` and any `z`."),
    ("concat", "concat(a, b)", "Two values joined as text."),
    ("abs", "abs(x)", "The number without its sign."),
    ("min", "min(a, b)", "The lower of two numbers."),
    ("max", "max(a, b)", "The higher of two numbers."),
    ("clamp", "clamp(x, low, high)", "The number, kept between two bounds."),
    ("sqrt", "sqrt(x)", "The square root."),
    ("power", "power(x, exponent)", "The number raised to a power."),
    ("sin", "sin(radians)", "The sine."),
    ("cos", "cos(radians)", "The cosine."),
    ("atan2", "atan2(y, x)", "The angle of a direction, in radians."),
    ("int", "int(x)", "The number without its fraction."),
    ("round", "round(x)", "The nearest integer."),
    ("random", "random(low, high)", "A number from `low` up to `high`. Where it stands decides how often it draws."),
    ("linear", "linear(x, x0, y0, x1, y1)", "A response curve through these points and any more, constant beyond the first and the last."),
    ("logistic", "logistic(x, midpoint, steepness)", "A response curve that rises from 0 to 1."),
];

/// The words that can start a value.
#[rustfmt::skip]
pub(super) const VALUES: &[Word] = &[
    ("not", "not condition", "True if the condition is false, or has no value."),
    ("true", "true", "The string `yes`."),
    ("false", "false", "The string `no`."),
];

/// What an operator knows of itself.
#[rustfmt::skip]
pub(super) const HISTORY: &[Word] = &[
    ("selected", "selected", "Whether this operator is selected."),
    ("elapsed", "elapsed", "How long this operator has been selected."),
    ("runs", "runs", "How many times this operator has ended."),
    ("reason", "reason", "Why it has failed. It can stand in `on_fail`, in `retry` and in the alternatives of a `try`."),
];

/// The words that can follow a value.
#[rustfmt::skip]
pub(super) const JOINERS: &[Word] = &[
    ("and", "and", "True if both are."),
    ("or", "or", "True if either is."),
    ("in", "in", "Whether a value is in a list; or, after a new name, the set whose members get that name."),
    ("if", "if condition", "What comes before applies only while this is true."),
    ("where", "where condition", "Only the members for which this is true."),
    ("by", "by least number", "The order of the members: `by least` or `by most`."),
    ("for", "for", "How long a timer runs; or, in `gives`, the members that it is given for."),
    ("to", "to longest", "A cooldown lasts a random time up to this."),
    ("each", "each", "Each candidate has a cooldown of its own."),
    ("times", "times multiplier", "During the cooldown its weight is multiplied by this, and it can still be selected."),
];

/// What follows `by`.
#[rustfmt::skip]
pub(super) const ORDERS: &[Word] = &[
    ("least", "least number", "The member with the lowest comes first."),
    ("most", "most number", "The member with the highest comes first."),
];

/// The actions that are not commands.
#[rustfmt::skip]
pub(super) const ACTIONS: &[Word] = &[
    ("set", "set name = value", "Sets a variable, a local or a meter. There are `+=` and `-=` too."),
    ("start", "start timer for duration", "Starts a timer."),
    ("stop", "stop timer", "Stops a timer."),
    ("forget", "forget memory", "Drops all the records of a memory, or the one record that an argument is."),
    ("settle", "settle memory", "Marks the same records as dealt with."),
    ("remember", "remember memory(field: value)", "Makes or renews a record of a memory that has `fields`."),
    ("print", "print value, value", "Writes a line of text."),
];

/// What an entry of `consider` starts with.
#[rustfmt::skip]
pub(super) const CONSIDERATIONS: &[Word] = &[
    ("rank", "rank number", "It has at least this rank."),
    ("bonus", "bonus number", "This is added to its weight."),
    ("times", "times number", "Its weight is multiplied by this."),
    ("veto", "veto if condition", "It cannot be selected."),
    ("inertia", "inertia rank", "It has at least this rank while it is selected."),
    ("commit", "commit rank", "It has at least this rank while it is selected."),
    ("cooldown", "cooldown duration", "After it ends, it cannot be selected for this long."),
];

/// What a preference can start with, besides an operator.
#[rustfmt::skip]
pub(super) const EXTREMES: &[Word] = &[
    ("best", "best operator", "It is preferred to all the others."),
    ("worst", "worst operator", "It is selected only if no other can be."),
];

/// What a `next` can name, besides a step.
#[rustfmt::skip]
pub(super) const END: &[Word] = &[
    ("end", "end", "Finishes the script."),
];

/// The types of sensors and parameters.
#[rustfmt::skip]
pub(super) const KINDS: &[Word] = &[
    ("Integer", "Integer", "A whole number."),
    ("Float", "Float", "Any number."),
    ("Text", "Text", "Any string."),
    ("Choice", "Choice([words])", "One of these strings."),
    ("Object", "Object({name: kind})", "An object with these fields."),
    ("Set", "Set(kind)", "Any number of these."),
    ("Either", "Either([kinds])", "Any one of these types."),
    ("Same", "Same", "An object with the same fields as the one that it is in."),
];
