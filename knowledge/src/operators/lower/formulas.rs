//! Lowers expressions to formulas, checks their types, and works out what is constant.

use std::cmp::Ordering;

use tercel_engine::{
    Kind, Symbol,
    program::{
        Constant,
        operators::{self, Aggregate, Comparator, Form, Formula, Sign},
    },
};
use tercel_text::{Location, Text, closest};

use super::scope::{Scope, Typed};
use crate::operators::{
    check::kinds::{self, Typing, check_comparison, overlap},
    read::{
        syntax::{self, AGGREGATES, Binder, Expression, Parser, SUBSET, comparator, parse},
        tokens::{Checked, error_at},
    },
};

/// Functions of numbers, with their fewest and most arguments.
const NUMERIC: [(&str, usize, usize); 15] = [
    ("round", 1, 1),
    ("clamp", 3, 3),
    ("range", 1, 1),
    ("abs", 1, 1),
    ("min", 2, usize::MAX),
    ("max", 2, usize::MAX),
    ("sqrt", 1, 1),
    ("sin", 1, 1),
    ("cos", 1, 1),
    ("atan2", 2, 2),
    ("int", 1, 1),
    ("power", 2, 2),
    ("linear", 5, usize::MAX),
    ("logistic", 3, 3),
    ("random", 2, 2),
];

fn sign(mark: &str) -> Option<Sign> {
    let signs =
        [("+", Sign::Add), ("-", Sign::Subtract), ("*", Sign::Multiply), ("/", Sign::Divide), ("%", Sign::Remainder)];
    signs.into_iter().find(|(own, _)| *own == mark).map(|(_, sign)| sign)
}

fn fold(sign: Sign, left: &Typed, right: &Typed) -> Option<Constant> {
    if let (Some(&Constant::Integer(left)), Some(&Constant::Integer(right))) = (left.constant(), right.constant()) {
        let result = match sign {
            Sign::Add => left.checked_add(right),
            Sign::Subtract => left.checked_sub(right),
            Sign::Multiply => left.checked_mul(right),
            Sign::Remainder => left.checked_rem(right),
            Sign::Divide => return Some(left as f64 / right as f64).filter(|it| it.is_finite()).map(Constant::Float),
        };
        return result.map(Constant::Integer);
    }
    let (left, right) = (left.number()?, right.number()?);
    let result = match sign {
        Sign::Add => left + right,
        Sign::Subtract => left - right,
        Sign::Multiply => left * right,
        Sign::Divide => left / right,
        Sign::Remainder => return None,
    };
    result.is_finite().then_some(Constant::Float(result))
}

/// Whether a condition holds, if that does not depend on anything.
pub(super) fn truth(formula: &Formula) -> Option<bool> {
    let all = |parts: &[Formula], decisive: bool| match parts.iter().any(|part| truth(part) == Some(decisive)) {
        true => Some(decisive),
        false => parts.iter().all(|part| truth(part).is_some()).then_some(!decisive),
    };
    match &formula.form {
        Form::Constant(constant) => Some(*constant != "no".into()),
        Form::Not(inner) => truth(inner).map(|holds| !holds),
        Form::And(parts) => all(parts, false),
        Form::Or(parts) => all(parts, true),
        Form::Compare(comparator, parts) => {
            let [Form::Constant(left), Form::Constant(right)] = [&parts[0].form, &parts[1].form] else { return None };
            let numbers = Symbol::from(left).as_number().zip(Symbol::from(right).as_number());
            let order = match (left, right, numbers) {
                (Constant::Integer(left), Constant::Integer(right), _) => Some(left.cmp(right)),
                (.., Some((left, right))) => left.partial_cmp(&right),
                _ => (left == right).then_some(Ordering::Equal),
            };
            Some(comparator.admits(order))
        }
        _ => None,
    }
}

impl Scope<'_> {
    /// The formula with the author's words for its expression, if it has any.
    fn quoted(&self, expression: &Expression, formula: Formula) -> Formula {
        let words = |words: &Text| words.split_whitespace().collect::<Vec<_>>().join(" ");
        let phrase = expression.phrase.as_ref().filter(|it| it.at != Location::default());
        Formula { phrase: phrase.map(|it| (words(it), self.faults.position(it.at))), ..formula }
    }

    pub(super) fn value(&mut self, expression: &Expression) -> Checked<Typed> {
        if self.depth == Formula::MAX_DEPTH_WITH_FACTS {
            let most = self.depth;
            return error_at(
                expression.at,
                format!("an expression and the facts in it are nested more than {most} deep"),
            );
        }
        self.depth += 1;
        let lowered = self.unquoted(expression);
        self.depth -= 1;
        let Typed { formula, typing } = lowered?;
        Ok(Typed { formula: self.quoted(expression, formula), typing })
    }

    /// One value of a wanted kind.
    pub(super) fn operand(&mut self, expression: &Expression, wanted: &Kind) -> Checked<Typed> {
        let value = self.value(expression)?;
        value.typing.fit(wanted, expression.at).map(|()| value)
    }

    pub(super) fn number(&mut self, expression: &Expression) -> Checked<Formula> {
        Ok(self.operand(expression, &Kind::Float)?.formula)
    }

    /// An expression that is true or false.
    pub(super) fn test(&mut self, expression: &Expression) -> Checked<Formula> {
        let Typed { formula, typing: Typing { kind, .. } } = self.value(expression)?;
        if overlap(&kind, &Kind::Either(vec![Kind::flag(), Kind::object([])])) {
            return Ok(formula);
        }
        error_at(expression.at, format!("this is {kind}, not true or false; compare it, or ask if it is `known(...)`"))
    }

    /// A condition that may have been left out.
    pub(super) fn guard(&mut self, expression: Option<&Expression>) -> Checked<Option<Formula>> {
        expression.map(|expression| self.test(expression)).transpose()
    }

    /// The condition in a field that may have been left out.
    pub(super) fn condition(&mut self, text: Option<&Text>) -> Checked<Option<Formula>> {
        self.guard(text.map(|text| parse(text, Parser::expression)).transpose()?.as_ref())
    }

    fn unquoted(&mut self, expression: &Expression) -> Checked<Typed> {
        let at = expression.at;
        let test = match &expression.form {
            syntax::Form::Constant(constant) => return Ok(Typed::literal(constant.clone(), at)),
            syntax::Form::Name(name) => return self.name(name, at),
            syntax::Form::Field(object, name) => {
                let object = self.value(object)?;
                self.names_read.insert(name.clone());
                return Ok(Typed::new(
                    Form::Field(object.formula.into(), name.clone()),
                    object.typing.field(name, at)?,
                ));
            }
            syntax::Form::Index(parts) => return self.index(&parts[0], &parts[1]),
            syntax::Form::List(items) => return self.list(items, at),
            syntax::Form::Aggregate(name, binder, each) => return self.aggregate(name, binder, each.as_deref(), at),
            syntax::Form::Call(name, arguments) if name != "known" => return self.call(name, arguments, at),
            syntax::Form::Call(_, arguments) => {
                let [argument] = &arguments[..] else { return error_at(at, "`known` takes one value") };
                Form::Known(self.value(argument)?.formula.into())
            }
            syntax::Form::Not(inner) => Form::Not(self.test(inner)?.into()),
            syntax::Form::Binary("and", _) => Form::And(self.chain("and", expression)?),
            syntax::Form::Binary("or", _) => Form::Or(self.chain("or", expression)?),
            syntax::Form::Binary(mark, parts) => match sign(mark) {
                Some(sign) => return self.arithmetic(sign, parts, at),
                None => {
                    let (left, right) = (self.value(&parts[0])?, self.value(&parts[1])?);
                    let (mark, comparator) = comparator(mark).map_or(("==", Comparator::Equal), |it| (*mark, it));
                    check_comparison(mark, [&left.typing, &right.typing], [parts[0].at, parts[1].at])?;
                    self.strings.note_comparison(&left.formula, &right.typing);
                    self.strings.note_comparison(&right.formula, &left.typing);
                    Form::Compare(comparator, Box::new([left.formula, right.formula]))
                }
            },
        };
        Ok(Typed::new(test, Kind::flag()))
    }

    /// The conditions that are joined by one word. A mistake in one does not hide those in the others.
    fn chain(&mut self, word: &str, expression: &Expression) -> Checked<Vec<Formula>> {
        let (mut rest, mut parts) = (vec![expression], Vec::new());
        while let Some(part) = rest.pop() {
            match &part.form {
                syntax::Form::Binary(mark, halves) if *mark == word => rest.extend(halves.iter().rev()),
                _ => {
                    let lowered = self.test(part);
                    parts.push(self.faults.note(lowered));
                }
            }
        }
        parts.into_iter().collect::<Option<_>>().map_or(error_at(expression.at, ""), Ok)
    }

    fn arithmetic(&mut self, sign: Sign, parts: &[Expression; 2], at: Location) -> Checked<Typed> {
        let (left, right) = (self.operand(&parts[0], &Kind::Float)?, self.operand(&parts[1], &Kind::Float)?);
        if let Some(constant) = fold(sign, &left, &right) {
            return Ok(Typed::literal(constant, at));
        } else if matches!(sign, Sign::Divide | Sign::Remainder) && right.number() == Some(0.0) {
            return error_at(parts[1].at, "this divides by zero");
        }
        let has_true_floats =
            sign == Sign::Divide || left.typing.may_have_fraction() || right.typing.may_have_fraction();
        let typing = Typing { has_true_floats, ..Kind::Float.into() };
        Ok(Typed::new(Form::Calculate(sign, Box::new([left.formula, right.formula])), typing))
    }

    fn list(&mut self, items: &[Expression], at: Location) -> Checked<Typed> {
        let (mut constants, mut typings) = (Vec::new(), Vec::new());
        for item in items {
            let Typed { formula: Formula { form: Form::Constant(constant), .. }, typing } = self.value(item)? else {
                return error_at(item.at, "a list holds only constants");
            };
            constants.push(constant);
            typings.push(typing);
        }
        if constants.is_empty() {
            return error_at(at, "a list cannot be empty");
        }
        Ok(Typed::new(Form::List(constants), Typing { is_set: true, ..Typing::union(typings) }))
    }

    /// `object[name]`
    fn index(&mut self, object: &Expression, name: &Expression) -> Checked<Typed> {
        let (at, object, index) = (name.at, self.value(object)?, self.value(name)?);
        let declared = kinds::fields(&object.typing.kind);
        let is_field = |word: &str| declared.is_some_and(|fields| fields.contains_key(word));
        let names_field = kinds::words(&index.typing.kind).any(is_field);
        if !overlap(&object.typing.kind, &Kind::object([])) {
            let advice =
                "`[...]` finds a field or a member of a set of objects; go through other sets with `for` or `pick`";
            return error_at(at, format!("what stands before this is {}, but {advice}", object.typing.kind));
        } else if declared.is_none() || object.typing.is_set && !names_field {
            return self.lookup(object, index, at);
        } else if !overlap(&index.typing.kind, &Kind::Text) {
            return error_at(
                at,
                "what stands before this is one object and no set, so `[...]` takes the name of a field",
            );
        }
        index.typing.fit(&Kind::Text, at)?;
        for (literal, own) in &index.typing.literals {
            object.typing.field(Symbol::from(literal).as_text().unwrap_or_default(), own.or(at))?;
        }
        let fields: Vec<_> =
            kinds::words(&index.typing.kind).filter_map(|name| object.typing.field(name, at).ok()).collect();
        let typing = Typing { is_set: fields.iter().any(|field| field.is_set), ..Typing::union(fields) };
        let listed = kinds::alternatives(&index.typing.kind);
        let is_listed = !listed.is_empty() && listed.iter().all(|kind| matches!(kind, Kind::Choice(_)));
        let names = is_listed.then(|| kinds::words(&index.typing.kind).map(String::from).collect());
        Ok(Typed::new(Form::Index(Box::new([object.formula, index.formula]), names), typing))
    }

    /// `set[key]`
    fn lookup(&mut self, set: Typed, key: Typed, at: Location) -> Checked<Typed> {
        let typing = match kinds::fields(&set.typing.kind) {
            None => kinds::unknown().into(),
            Some(fields) => {
                let is_text = overlap(&key.typing.kind, &Kind::Text) && key.typing.literals.is_empty();
                let label = fields.get("id").or(fields.get("name")).cloned();
                match label.or_else(|| fields.contains_key("previously-known").then(kinds::unknown)) {
                    // A string that is not known may name a field of all the members.
                    None if is_text => kinds::unknown().into(),
                    None => {
                        let advice = "to take them in order, write `for: \"x in set\"`";
                        return error_at(at, format!("these members have no `id` or `name` to be found by; {advice}"));
                    }
                    Some(label) if !is_text => key.typing.fit(&label, at).map(|()| set.typing.clone().member())?,
                    Some(_) => {
                        let member = set.typing.clone().member();
                        Typing { kind: Kind::Either(vec![member.kind.clone(), Kind::Float, Kind::Text]), ..member }
                    }
                }
            }
        };
        Ok(Typed::new(Form::Lookup(Box::new([set.formula, key.formula])), typing))
    }

    /// A call of one of the engine's functions that takes more than numbers, if it is one.
    fn call_on_objects(&mut self, name: &str, arguments: &[Expression], at: Location) -> Checked<Option<Typed>> {
        let (arguments, typing) = match (name, arguments) {
            ("distance", [one, other]) => {
                let mut place = |it: &Expression| {
                    let object = self.operand(it, &Kind::object([]))?;
                    ["x", "y"].into_iter().try_for_each(|axis| object.typing.field(axis, it.at).map(drop))?;
                    Ok(object.formula)
                };
                (vec![place(one)?, place(other)?], Typing::declared(Kind::Float))
            }
            ("first", [set, count]) => {
                let (set, count) = (self.value(set)?, self.operand(count, &Kind::Float)?);
                let typing = if count.number() == Some(1.0) { set.typing.member() } else { set.typing };
                (vec![set.formula, count.formula], typing)
            }
            ("sum", [numbers]) => {
                let set = self.value(numbers)?;
                set.typing.clone().member().fit(&Kind::Float, numbers.at)?;
                (vec![set.formula], Kind::Float.into())
            }
            ("distance", _) => return error_at(at, "`distance` takes two objects that have an `x` and a `y`"),
            ("first", _) => {
                return error_at(at, "`first` takes a set and a number: first(e in enemy by e.distance, 3)");
            }
            ("sum", _) => return error_at(at, "`sum` takes a set and a number for each member: sum(x in set, x.size)"),
            _ => return Ok(None),
        };
        Ok(Some(Typed::new(Form::Call(name.into(), arguments), typing)))
    }

    fn call(&mut self, name: &str, arguments: &[Expression], at: Location) -> Checked<Typed> {
        let functions = self.surroundings.functions;
        let is_hosts = functions.names().any(|known| known == name);
        if !is_hosts && let Some(call) = self.call_on_objects(name, arguments, at)? {
            return Ok(call);
        }
        let numeric = NUMERIC.into_iter().find(|(known, ..)| *known == name && !is_hosts);
        match (name, arguments, numeric) {
            ("if", [condition, then, otherwise], _) => {
                let condition = self.test(condition)?;
                let (then, otherwise) =
                    (self.operand(then, &kinds::unknown())?, self.operand(otherwise, &kinds::unknown())?);
                let typing = Typing::union(vec![then.typing, otherwise.typing]);
                return Ok(Typed::new(Form::If(Box::new([condition, then.formula, otherwise.formula])), typing));
            }
            ("if", ..) => return error_at(at, "`if` takes a condition and two values"),
            ("linear", ..) if arguments.len().is_multiple_of(2) => {
                return error_at(at, "`linear` takes an input and two or more points: linear(x, x0, y0, x1, y1)");
            }
            (.., Some((_, fewest, most))) if !(fewest..=most).contains(&arguments.len()) => {
                let more = if most > fewest { " or more" } else { "" };
                return error_at(
                    at,
                    format!("`{name}` takes {fewest}{more} number(s), but is given {}", arguments.len()),
                );
            }
            (.., None) if !is_hosts && name != "concat" => {
                let own = NUMERIC
                    .map(|(name, ..)| name)
                    .into_iter()
                    .chain(AGGREGATES)
                    .chain(["if", "known", "concat", "distance", "first", "sum"]);
                let hint = closest(name, functions.names().chain(own.map(|name| -> &str { name })));
                return error_at(at, format!("there is no function `{name}`{hint}"));
            }
            _ => {}
        }
        let wanted = if numeric.is_some() { Kind::Float } else { kinds::unknown() };
        let arguments = arguments.iter().map(|argument| Ok(self.operand(argument, &wanted)?.formula));
        let arguments = arguments.collect::<Checked<_>>()?;
        let typing = match numeric.map(|(name, ..)| name) {
            Some("range") => Kind::Set(Box::new(Kind::Integer)).into(),
            Some("sqrt" | "sin" | "cos" | "atan2" | "linear" | "logistic" | "random") => Typing::declared(wanted),
            _ => wanted.into(),
        };
        Ok(Typed::new(Form::Call(name.into(), arguments), typing))
    }

    /// Lowers a binder's set, and leaves its name bound. The filter is left out.
    pub(super) fn bind(&mut self, binder: &Binder) -> Checked<operators::Binder> {
        let set = self.value(&binder.set)?;
        if set.constant().is_some() {
            return error_at(binder.set.at, "expected a set, or a list in square brackets");
        }
        let name = &binder.name;
        if name.text != "it" && self.bindings.names[self.bindings.arguments..].iter().any(|(own, _)| *own == name.text)
        {
            return error_at(name.at, format!("`{}` already names a member here", name.text));
        }
        self.bindings.names.push((name.text.clone(), set.typing.member()));
        Ok(operators::Binder { name: name.text.clone(), set: set.formula, filter: None, order: None })
    }

    /// Lowers a whole binder, and leaves its name bound.
    pub(super) fn binder(&mut self, binder: &Binder) -> Checked<operators::Binder> {
        let bound = self.bind(binder)?;
        Ok(operators::Binder { filter: self.guard(binder.filter.as_ref())?, order: self.order(binder)?, ..bound })
    }

    pub(super) fn order(&mut self, binder: &Binder) -> Checked<Option<(Aggregate, Formula)>> {
        let order = binder.order.as_ref();
        order.map(|(first, number)| Ok((first.unwrap_or(Aggregate::Least), self.number(number)?))).transpose()
    }

    fn aggregate(&mut self, name: &str, binder: &Binder, each: Option<&Expression>, at: Location) -> Checked<Typed> {
        let bound = self.bind(binder)?;
        let rest = self
            .guard(binder.filter.as_ref())
            .and_then(|filter| Ok((filter, self.order(binder)?, self.for_each_member(name, binder, each, at)?)));
        let (_, member) = self.bindings.names.pop().expect("it was bound");
        let (filter, order, (kind, each)) = rest?;
        let typing = match kind {
            Aggregate::Any | Aggregate::All => Kind::flag().into(),
            Aggregate::Count => Kind::Integer.into(),
            Aggregate::Sum => Kind::Float.into(),
            Aggregate::Subset => Typing { is_set: true, ..member },
            _ => member,
        };
        Ok(Typed::new(
            Form::Aggregate(kind, Box::new(operators::Binder { filter, order, ..bound }), each.map(Box::new)),
            typing,
        ))
    }

    /// What an aggregate asks of each member, which is bound.
    fn for_each_member(
        &mut self,
        name: &str,
        binder: &Binder,
        each: Option<&Expression>,
        at: Location,
    ) -> Checked<(Aggregate, Option<Formula>)> {
        let set = binder.set.at;
        let member = Box::new(Expression::new(syntax::Form::Name(binder.name.text.clone()), set));
        let distance = Expression::new(syntax::Form::Field(member, "distance".into()), set);
        Ok(match (name, each) {
            ("all", None) => return error_at(at, "`all` takes a set and a condition"),
            (SUBSET, _) => (Aggregate::Subset, None),
            ("sum", Some(each)) => (Aggregate::Sum, Some(self.number(each)?)),
            ("any", _) => (Aggregate::Any, self.guard(each)?),
            ("all", _) => (Aggregate::All, self.guard(each)?),
            ("count", _) => (Aggregate::Count, self.guard(each)?),
            ("nearest", _) => (Aggregate::Least, Some(self.number(each.unwrap_or(&distance))?)),
            ("least", Some(each)) => (Aggregate::Least, Some(self.number(each)?)),
            (_, Some(each)) => (Aggregate::Most, Some(self.number(each)?)),
            (_, None) => {
                return error_at(
                    set,
                    format!("`{name}` takes a set and a number for each member: {name}(x in set, x.size)"),
                );
            }
        })
    }
}
