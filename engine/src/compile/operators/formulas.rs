//! Compiles formulas, and follows which shapes of object each may give and which state it reads.
//!
//! A hierarchy may come from a stored file, so nothing about it is taken on trust.

use std::collections::BTreeSet;

use foldhash::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    code::{Binder, Call, Expr, FieldPlace, Function, Lifetime, Op, Query, SharedSet, Site},
    frame::Frame,
    layout::{INPUT, LayoutBuilder, OPEN},
};
use crate::{
    functions::HostFunctions,
    program::{
        Constant, Position,
        operators::{self, Aggregate, Comparator, Form, Formula},
        vocabulary::{Fields, Kind},
    },
    symbol::Word,
};

/// How deeply one formula may nest, and how deeply with all the facts that it reads. Both bound recursions.
const DEEPEST: usize = Formula::MAX_DEPTH;
const DEEPEST_WITH_FACTS: usize = Formula::MAX_DEPTH_WITH_FACTS;

pub(super) type Checked<T> = Result<T, String>;

/// The shapes of the objects that a formula may give. The first is the one to expect.
pub(super) type Shapes = Vec<u16>;

/// What formulas have been found to depend on.
#[derive(Clone, Default)]
pub(super) struct Reads {
    /// State cells.
    pub(super) state: BTreeSet<u32>,
    pub(super) selection: bool,
    pub(super) chance: bool,
    /// The deepest recursion that working them out takes.
    pub(super) depth: usize,
    /// A hash of the facts among them.
    pub(super) facts: u64,
}

/// What a defined name compiles to.
#[derive(Clone)]
pub(super) struct Reference {
    pub(super) place: Place,
    pub(super) shapes: Shapes,
    pub(super) reads: Reads,
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Fact(u32),
    State(u32),
    Timer(u32),
}

pub(super) struct Formulas<'a> {
    pub(super) layout: LayoutBuilder,
    pub(super) phrases: Vec<(String, Position)>,
    pub(super) defined: HashMap<&'a str, Reference>,
    /// The first value of each state cell.
    pub(super) state: Vec<Expr>,
    /// The arguments, locals and members that can be named, outermost first, each with its register.
    pub(super) bound: Vec<(&'a str, u32, Shapes)>,
    /// By the register of each local, its operator and its place among that one's.
    pub(super) locals: HashMap<u32, (u32, u32)>,
    /// The facts that are subsets, in no order and with no chance in them.
    pub(super) subsets: HashMap<&'a str, &'a operators::Binder>,
    pub(super) reads_world: bool,
    pub(super) frame: Frame,
    /// What has been read since this was last taken.
    pub(super) reads: Reads,
    pub(super) lifetime: Lifetime,
    /// The state cell that counts the runs of the operator in hand, once that has been asked for.
    pub(super) runs: Option<u32>,
    pub(super) uses_time: bool,
    functions: &'a HostFunctions,
    /// The kinds of the events and of the world's sensors.
    shared: &'a Fields,
    /// The salt of the last call in the operator or definition in hand.
    salt: u64,
    depth: usize,
    /// The place in `bound` of the outermost name that the query in hand has read. Whatever else differs from one
    /// candidate or call to the next counts as the first.
    outermost_read: usize,
}

/// The engine's functions, with their fewest and most arguments.
fn builtin(name: &str) -> Option<(Function, usize, usize)> {
    Some(match name {
        "abs" => (Function::Abs, 1, 1),
        "min" => (Function::Min, 1, usize::MAX),
        "max" => (Function::Max, 1, usize::MAX),
        "sqrt" => (Function::Sqrt, 1, 1),
        "sin" => (Function::Sin, 1, 1),
        "cos" => (Function::Cos, 1, 1),
        "atan2" => (Function::Atan2, 2, 2),
        "int" => (Function::Int, 1, 1),
        "power" => (Function::Power, 2, 2),
        "linear" => (Function::Linear, 5, usize::MAX),
        "logistic" => (Function::Logistic, 3, 3),
        "concat" => (Function::Concat, 0, usize::MAX),
        "round" => (Function::Round, 1, 1),
        "clamp" => (Function::Clamp, 3, 3),
        "range" => (Function::Range, 1, 1),
        "sum" => (Function::Sum, 1, 1),
        _ => return None,
    })
}

fn merge(mut shapes: Shapes, more: impl IntoIterator<Item = u16>) -> Shapes {
    for shape in more {
        if !shapes.contains(&shape) {
            shapes.push(shape);
        }
    }
    shapes
}

impl<'a> Formulas<'a> {
    pub(super) fn new(functions: &'a HostFunctions, shared: &'a Fields, frame: Frame) -> Self {
        Self {
            layout: LayoutBuilder::new(),
            phrases: Vec::new(),
            defined: HashMap::default(),
            state: Vec::new(),
            bound: Vec::new(),
            locals: HashMap::default(),
            subsets: HashMap::default(),
            reads_world: false,
            frame,
            reads: Reads::default(),
            lifetime: Lifetime::Agent,
            runs: None,
            uses_time: false,
            functions,
            shared,
            salt: 0,
            depth: 0,
            outermost_read: 0,
        }
    }

    /// Starts on the operator or the definition of this name.
    pub(super) fn begin(&mut self, subject: &str) {
        self.salt = xxh3_64(subject.as_bytes());
        self.reads = Reads::default();
        self.runs = None;
    }

    pub(super) fn new_cell(&mut self, first: Op) -> u32 {
        self.state.push(first.into());
        self.state.len() as u32 - 1
    }

    pub(super) fn text(&mut self, text: &str) -> Word {
        Word::spelled(self.layout.number(text) as usize)
    }

    pub(super) fn constant(&mut self, constant: &Constant) -> Op {
        match *constant {
            Constant::Text(ref text) => Op::Constant(self.text(text)),
            Constant::Integer(integer) => Word::small_integer(integer).map_or(Op::Wide(integer), Op::Constant),
            Constant::Float(float) => Op::Constant(Word::float(float)),
        }
    }

    pub(super) fn compile(&mut self, formula: &'a Formula) -> Checked<Expr> {
        Ok(self.with_shapes(formula)?.0)
    }

    pub(super) fn optional(&mut self, formula: &'a Option<Formula>) -> Checked<Option<Expr>> {
        formula.as_ref().map(|formula| self.compile(formula)).transpose()
    }

    pub(super) fn all(&mut self, formulas: impl IntoIterator<Item = &'a Formula>) -> Checked<Box<[Expr]>> {
        formulas.into_iter().map(|formula| self.compile(formula)).collect()
    }

    /// A formula whose objects are stored in a place of the shape `holder`.
    pub(super) fn stored(&mut self, formula: &'a Formula, holder: u16) -> Checked<Expr> {
        let (value, shapes) = self.with_shapes(formula)?;
        shapes.into_iter().for_each(|shape| self.layout.alias(holder, shape));
        Ok(value)
    }

    pub(super) fn with_shapes(&mut self, formula: &'a Formula) -> Checked<(Expr, Shapes)> {
        if self.depth == DEEPEST {
            return Err(format!("a formula is nested more than {DEEPEST} deep"));
        }
        self.depth += 1;
        self.reads.depth = self.reads.depth.max(self.depth);
        let compiled = self.operation(&formula.form);
        self.depth -= 1;
        let (op, shapes) = compiled?;
        let phrase = formula.phrase.as_ref().map(|phrase| {
            self.phrases.push(phrase.clone());
            self.phrases.len() as u32 - 1
        });
        Ok((Expr { shortcut: self.frame.shortcut(&op), op, phrase }, shapes))
    }

    fn pair(&mut self, [left, right]: &'a [Formula; 2]) -> Checked<Box<[Expr; 2]>> {
        Ok(Box::new([self.compile(left)?, self.compile(right)?]))
    }

    fn operation(&mut self, form: &'a Form) -> Checked<(Op, Shapes)> {
        let op = match form {
            Form::Sensor(name) => {
                let (place, shape) = self.layout.field(INPUT, name);
                return Ok((Op::Sensor(place.offset.into()), vec![shape]));
            }
            Form::World(name) => {
                let (place, shape) = self.layout.field(INPUT, name);
                self.reads_world = true;
                return Ok((Op::World(place.offset.into()), vec![shape]));
            }
            Form::Lookup(parts) => return self.lookup(parts),
            Form::Call(name, arguments) if self.functions.index_of(name).is_none() && name == "first" => {
                return self.first(arguments);
            }
            Form::Defined(name) => return self.reference(name),
            Form::Bound(name) => {
                let found = self.bound.iter().rposition(|(bound, ..)| bound == name);
                let place = found.ok_or_else(|| format!("`{name}` is not bound"))?;
                self.outermost_read = self.outermost_read.min(place);
                let (_, register, shapes) = &self.bound[place];
                return Ok((Op::Register(*register), shapes.clone()));
            }
            Form::Field(object, name) => return self.field(object, name),
            Form::Index(parts, names) => return self.index(parts, names.as_deref()),
            Form::If(parts) => return self.choice(parts),
            Form::Aggregate(kind, binder, each) => return self.query(*kind, binder, each.as_deref()),
            Form::Constant(constant) => self.constant(constant),
            Form::List(constants) => Op::List(constants.iter().map(|it| self.constant(it).into()).collect()),
            Form::Selected | Form::Elapsed => {
                self.reads.selection = true;
                self.outermost_read = 0;
                self.uses_time |= *form == Form::Elapsed;
                if *form == Form::Selected { Op::Selected } else { Op::Elapsed }
            }
            Form::Runs => {
                let cell = self.runs.unwrap_or_else(|| self.new_cell(Op::Constant(Word::ZERO)));
                Op::State(*self.runs.insert(cell))
            }
            Form::Calculate(sign, parts) => Op::Calculate(*sign, self.pair(parts)?),
            Form::Compare(comparator, parts) => self.comparison(*comparator, parts)?,
            Form::And(parts) => Op::And(self.all(parts)?),
            Form::Or(parts) => Op::Or(self.all(parts)?),
            Form::Not(inner) => Op::Not(self.compile(inner)?.into()),
            Form::Known(inner) => Op::Known(self.compile(inner)?.into()),
            Form::Whole(inner) => {
                Op::Call(Box::new(Call { function: Function::Whole, arguments: self.all([&**inner])? }))
            }
            Form::Call(name, arguments) => self.call(name, arguments)?,
        };
        Ok((op, Shapes::new()))
    }

    pub(super) fn reference(&mut self, name: &str) -> Checked<(Op, Shapes)> {
        let found = self.defined.get(name);
        let Reference { place, shapes, reads } =
            found.ok_or_else(|| format!("`{name}` is not defined before its use"))?;
        self.reads.state.extend(&reads.state);
        self.reads.facts = xxh3_64_with_seed(&reads.facts.to_le_bytes(), self.reads.facts);
        self.reads.depth = self.reads.depth.max(self.depth + reads.depth);
        if self.reads.depth > DEEPEST_WITH_FACTS {
            return Err(format!("a formula and the facts in it are nested more than {DEEPEST_WITH_FACTS} deep"));
        }
        let op = match *place {
            Place::Fact(fact) => Op::Fact(fact),
            Place::State(cell) => Op::State(cell),
            Place::Timer(cell) => Op::Timer(cell),
        };
        Ok((op, shapes.clone()))
    }

    fn field(&mut self, object: &'a Formula, name: &str) -> Checked<(Op, Shapes)> {
        let (object, shapes) = self.with_shapes(object)?;
        let (place, inner) = self.place(&shapes, name);
        Ok((Op::Field(object.into(), place), inner))
    }

    /// Notes that a field is read of objects of these shapes. Returns where to expect it, and the shapes of its own.
    fn place(&mut self, shapes: &[u16], name: &str) -> (FieldPlace, Shapes) {
        let fields: Vec<_> = shapes.iter().map(|&shape| self.layout.field(shape, name)).collect();
        // An offset of 0 is no field's, and says that the field is only found by its name.
        let nowhere = FieldPlace { shape: OPEN, offset: 0, name: self.layout.number(name) };
        (fields.first().map_or(nowhere, |&(place, _)| place), fields.into_iter().map(|(_, inner)| inner).collect())
    }

    fn lookup(&mut self, [set, key]: &'a [Formula; 2]) -> Checked<(Op, Shapes)> {
        let (set, shapes) = self.with_shapes(set)?;
        let key = self.compile(key)?;
        // A string may turn out to name a field.
        if key.literal().is_none() && !self.is_declared_set(&set) {
            shapes.iter().for_each(|&shape| self.layout.open(shape));
        }
        let sensed = Vec::from_iter(shapes.iter().copied().filter(|&shape| self.layout.memory_of(shape).is_none()));
        ["id", "name"].into_iter().for_each(|label| _ = self.place(&sensed, label));
        Ok((Op::Lookup(Box::new([set, key])), shapes))
    }

    /// Whether a formula is one of the world's sets, which would be costly to keep whole.
    fn is_declared_set(&self, expr: &Expr) -> bool {
        matches!(expr.op, Op::World(cell) if self.shared.get(self.layout.sensor_name(cell)).is_some_and(Kind::is_set))
    }

    fn first(&mut self, arguments: &'a [Formula]) -> Checked<(Op, Shapes)> {
        let [set, count] = arguments else { return Err("`first` takes a set and a number".into()) };
        let (set, shapes) = self.with_shapes(set)?;
        let call = Call { function: Function::First, arguments: Box::new([set, self.compile(count)?]) };
        Ok((Op::Call(Box::new(call)), shapes))
    }

    fn distance(&mut self, arguments: &'a [Formula]) -> Checked<Op> {
        let [one, other] = arguments else { return Err("`distance` takes two objects".into()) };
        let ((one, own), (other, others)) = (self.with_shapes(one)?, self.with_shapes(other)?);
        let places = [own, others].map(|shapes| ["x", "y", "z"].map(|axis| self.place(&shapes, axis).0));
        Ok(Op::Call(Box::new(Call { function: Function::Distance(places.into()), arguments: Box::new([one, other]) })))
    }

    fn index(&mut self, [object, name]: &'a [Formula; 2], names: Option<&[String]>) -> Checked<(Op, Shapes)> {
        let (object, shapes) = self.with_shapes(object)?;
        let mut inner = Shapes::new();
        for shape in shapes {
            match names {
                Some(names) => inner.extend(names.iter().map(|name| self.layout.field(shape, name).1)),
                None => self.layout.open(shape),
            }
        }
        inner.sort_unstable();
        inner.dedup();
        Ok((Op::Index(Box::new([object, self.compile(name)?])), inner))
    }

    fn choice(&mut self, [condition, then, otherwise]: &'a [Formula; 3]) -> Checked<(Op, Shapes)> {
        let condition = self.compile(condition)?;
        let (then, shapes) = self.with_shapes(then)?;
        let (otherwise, more) = self.with_shapes(otherwise)?;
        Ok((Op::If(Box::new([condition, then, otherwise])), merge(shapes, more)))
    }

    fn comparison(&mut self, comparator: Comparator, parts: &'a [Formula; 2]) -> Checked<Op> {
        if let (Comparator::Equal, Form::List(constants)) = (comparator, &parts[1].form) {
            let word = |it: &Constant| if let Constant::Text(text) = it { Some(self.text(text)) } else { None };
            if let Some(words) = constants.iter().map(word).collect() {
                return Ok(Op::OneOf(self.compile(&parts[0])?.into(), words));
            }
        }
        Ok(Op::Compare(comparator, self.pair(parts)?))
    }

    /// Compiles a binder whose member is in this register, and leaves its name bound.
    pub(super) fn bind(&mut self, binder: &'a operators::Binder, register: u32) -> Checked<Binder> {
        let (set, shapes) = self.with_shapes(&binder.set)?;
        let shared = self.shared_set(&binder.set, register, &shapes)?.map(Box::new);
        self.bound.push((&binder.name, register, shapes));
        Ok(Binder { name: binder.name.clone(), register, set, filter: None, filters_early: true, order: None, shared })
    }

    /// The set of the shared world that a formula is, or names a subset of.
    fn shared_set(&mut self, mut set: &'a Formula, register: u32, shapes: &Shapes) -> Checked<Option<SharedSet>> {
        let mut subsets = Vec::new();
        while let Form::Defined(name) = &set.form
            && let Some(&subset) = self.subsets.get(&**name)
        {
            subsets.push(subset);
            set = &subset.set;
        }
        let Form::World(name) = &set.form else { return Ok(None) };
        let mut filters = Vec::new();
        for subset in subsets.into_iter().rev() {
            self.bound.push((&subset.name, register, shapes.clone()));
            let filter = self.optional(&subset.filter);
            self.bound.pop();
            filters.extend(filter?);
        }
        Ok(Some(SharedSet { cell: self.layout.field(INPUT, name).0.offset.into(), filters }))
    }

    pub(super) fn order(&mut self, binder: &'a operators::Binder) -> Checked<Option<Box<(Aggregate, Expr)>>> {
        binder.order.as_ref().map(|(first, number)| Ok(Box::new((*first, self.compile(number)?)))).transpose()
    }

    /// Compiles a binder with its filter and its order, in a register of its own, and leaves its name bound.
    pub(super) fn bind_member(&mut self, binder: &'a operators::Binder) -> Checked<Binder> {
        let register = self.frame.add(Word::MISSING);
        let bound = self.bind(binder, register)?;
        let had_chance = std::mem::take(&mut self.reads.chance);
        let filter = self.optional(&binder.filter)?;
        let filters_early = !self.reads.chance;
        self.reads.chance |= had_chance;
        Ok(Binder { filter, filters_early, order: self.order(binder)?, ..bound })
    }

    fn query(
        &mut self,
        kind: Aggregate,
        binder: &'a operators::Binder,
        each: Option<&'a Formula>,
    ) -> Checked<(Op, Shapes)> {
        let read_outside = std::mem::replace(&mut self.outermost_read, usize::MAX);
        let binder = self.bind_member(binder)?;
        let each = each.map(|each| self.compile(each)).transpose()?;
        let (.., shapes) = self.bound.pop().expect("it was bound");
        let is_invariant = !self.bound.is_empty() && self.outermost_read >= self.bound.len();
        let answer = is_invariant.then(|| self.frame.add(Word::UNKNOWN));
        self.frame.stateful.extend(answer);
        self.outermost_read = self.outermost_read.min(read_outside);
        let picks_member = matches!(kind, Aggregate::Least | Aggregate::Most);
        if (picks_member || kind == Aggregate::Sum) && each.is_none() {
            return Err(format!("`{kind}` has no number for each member"));
        }
        Ok((
            Op::Aggregate(Box::new(Query { kind, binder, each, answer })),
            if picks_member || kind == Aggregate::Subset { shapes } else { Shapes::new() },
        ))
    }

    fn site(&mut self) -> Site {
        self.outermost_read = 0;
        self.salt = xxh3_64(&self.salt.to_le_bytes());
        let registers = self.bound.iter().map(|&(_, register, _)| register);
        let registers = registers.filter(|register| !self.locals.contains_key(register)).collect();
        Site { salt: self.salt, lifetime: self.lifetime, registers }
    }

    /// The host's functions hide the engine's, so that a new one of the engine's never changes an existing file.
    fn call(&mut self, name: &str, arguments: &'a [Formula]) -> Checked<Op> {
        let (function, fewest, most) = match self.functions.index_of(name) {
            Some(index) => (Function::Host(index, self.site()), 0, usize::MAX),
            None if name == "distance" => return self.distance(arguments),
            None if name == "random" => {
                self.reads.chance = true;
                (Function::Random(self.site()), 2, 2)
            }
            None => builtin(name).ok_or_else(|| format!("there is no function `{name}`"))?,
        };
        if !(fewest..=most).contains(&arguments.len()) {
            return Err(format!("`{name}` cannot take {} argument(s)", arguments.len()));
        }
        Ok(Op::Call(Box::new(Call { function, arguments: self.all(arguments)? })))
    }
}
