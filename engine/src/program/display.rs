//! The parts of a rule display as Soar text that reads back as the same parts.

use std::fmt::{self, Display, Formatter};

use super::{Action, Call, Condition, Constant, Expression, Pattern, Preference, Relation, Rule, Support, Term, Test};

/// Items with spaces between.
pub(crate) struct Spaced<'a, T>(pub(crate) &'a [T]);

impl<T: Display> Display for Spaced<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { " " }))
    }
}

/// The parser's own variables have a `#`, which would start a comment.
fn variable(name: &str) -> String {
    format!("<{}>", name.replace('#', "*-*"))
}

impl Display for Term {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(constant) => constant.fmt(f),
            Self::Variable(name) => f.write_str(&variable(name)),
        }
    }
}

impl Display for Relation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotEqual => "<>",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::SameType => "<=>",
            Self::SameConcept => "@",
            Self::NotSameConcept => "!@",
            Self::Instance => "@+",
            Self::NotInstance => "@-",
        })
    }
}

impl Display for Test {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Equal(term) => term.fmt(f),
            Self::OneOf(constants) => write!(f, "<< {} >>", Spaced(constants)),
            Self::Compare(relation @ (Relation::Instance | Relation::NotInstance), _) => relation.fmt(f),
            Self::Compare(relation, term) => write!(f, "{relation} {term}"),
        }
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [identifier, attribute, value] = self.fields().map(|tests| match tests {
            [] | [_] => Spaced(tests).to_string(),
            _ => format!("{{ {} }}", Spaced(tests)),
        });
        let state = if self.state { "state " } else { "" };
        let mark = if self.acceptable { " +" } else { "" };
        write!(f, "({state}{identifier} ^{}{mark})", format!("{attribute} {value}").trim_end())
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Present(pattern) => pattern.fmt(f),
            Self::Absent(inner, _) => match &inner[..] {
                [Self::Present(only)] => write!(f, "-{only}"),
                _ => write!(f, "-{{ {} }}", Spaced(inner)),
            },
        }
    }
}

impl Display for Call {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "({}", self.function)?;
        self.arguments.iter().try_for_each(|argument| write!(f, " {argument}"))?;
        f.write_str(")")
    }
}

impl Display for Expression {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Term(term) => term.fmt(f),
            Self::Call(call) => call.fmt(f),
        }
    }
}

impl Preference {
    /// What follows the value in an action, with its space.
    pub fn mark(&self) -> &'static str {
        match self {
            Self::Acceptable => "",
            Self::Reject => " -",
            Self::Require => " !",
            Self::Prohibit => " ~",
            Self::Best | Self::Better(_) => " >",
            Self::Worst | Self::Worse(_) => " <",
            Self::Indifferent | Self::IndifferentTo(_) => " =",
            Self::Rank(_) => " :rank",
            Self::Bonus(_) => " :bonus",
            Self::Multiplier(_) => " :multiplier",
        }
    }
}

impl Display for Action {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (identifier, attribute, value, preference) = match self {
            Self::Prefer { identifier, attribute, value, preference, .. } => (identifier, attribute, value, preference),
            Self::Call(call) => return call.fmt(f),
        };
        let mark = preference.mark();
        let referent = preference.referent().map(|referent| format!(" {referent}")).unwrap_or_default();
        write!(f, "({} ^{attribute} {value}{mark}{referent})", variable(identifier))
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "sp {{{}", Constant::from(&*self.name))?;
        if let Some(documentation) = &self.documentation {
            writeln!(f, "   \"{}\"", documentation.replace('\\', "\\\\").replace('"', "\\\""))?;
        }
        let flags = [
            (self.support == Some(Support::Operator), ":o-support"),
            (self.support == Some(Support::Instantiation), ":i-support"),
            (self.interrupt, ":interrupt"),
            (self.learned, ":chunk"),
            (self.template, ":template"),
        ];
        flags.into_iter().filter(|(is_set, _)| *is_set).try_for_each(|(_, flag)| writeln!(f, "   {flag}"))?;
        self.conditions.list().iter().try_for_each(|condition| writeln!(f, "   {condition}"))?;
        f.write_str("-->")?;
        self.actions.iter().try_for_each(|action| write!(f, "\n   {action}"))?;
        f.write_str("}")
    }
}
