//! The parts of the code that most operators and files do without: failure, events, locals, loops, plans and teams.
//!
//! They are kept out of line, and a tick asks one flag before it looks at any of them.

use xxhash_rust::xxh3::xxh3_64;

use super::{
    actions::Actions,
    code::{Act, Action, Binder, DefinitionKind, Expr, Lifetime, Node, Op},
    definitions::Definitions,
    formulas::{Checked, Formulas, Shapes},
};
use crate::{
    program::{
        Constant,
        operators::{self, Form, Group, Operator, Planning},
    },
    symbol::Word,
};

/// The name under which formulas read why an operator has failed.
const REASON: &str = "reason";
/// With its other slots, these must fit the count that a node has of them.
const MOST_LOCALS: usize = 1_000;

/// The cells that a run has after its latches, if it has any.
pub(crate) mod slot {
    /// The number of the command that it waits for.
    pub(crate) const COMMAND: usize = 0;
    /// How often it has begun again.
    pub(crate) const RETRIES: usize = 1;
    /// The members that its loop has yet to come to.
    pub(crate) const REST: usize = 2;
    /// Why it, or one of its steps, last failed.
    pub(crate) const REASON: usize = 3;
    /// The reason that the host has given with an error.
    pub(crate) const ANSWER: usize = 4;
    /// Its locals follow.
    pub(crate) const LOCALS: usize = 5;
    const NAMES: [&str; LOCALS] = [":command", ":retries", ":rest", ":reason", ":answer"];

    /// What a snapshot calls one. A loop's member and an event go by their parts, since both may have the name of a local.
    pub(crate) fn name(node: &super::Node, slot: usize) -> String {
        let details = &node.details;
        let name = match NAMES.get(slot) {
            Some(name) => name,
            None if details.wait.as_ref().is_some_and(|wait| wait.slot == slot) => ":event",
            None if details.repeat.as_ref().is_some_and(|(_, own)| *own == slot) => ":member",
            None => details.locals.iter().find(|local| local.slot == slot).map_or("", |local| &local.name),
        };
        name.into()
    }
}

/// What a whole file has of these things.
#[derive(Default)]
pub(crate) struct Features {
    /// The state cells of its events.
    pub(crate) events: Vec<u32>,
    /// Those among them that some operator waits for.
    pub(crate) awaited_events: Vec<u32>,
    pub(crate) meters: Vec<Meter>,
    pub(crate) team: Vec<TeamVariable>,
    pub(crate) planning: Planning,
    pub(crate) reasons: Reasons,
    pub(crate) reads_world: bool,
    pub(crate) has_reservations: bool,
    pub(crate) awaits_commands: bool,
    /// Whether a tick has anything to do before its first round, or after its last.
    pub(crate) has_prologue: bool,
    pub(crate) has_epilogue: bool,
}

/// The reasons for which the engine itself makes operators fail.
#[derive(Clone, Copy)]
pub(crate) struct Reasons {
    pub(crate) refused: Word,
    pub(crate) timeout: Word,
    pub(crate) unable: Word,
    pub(crate) taken: Word,
    pub(crate) no_plan: Word,
}

pub(crate) struct Meter {
    pub(crate) definition: u32,
    pub(crate) cell: u32,
    pub(crate) range: (f64, f64),
    pub(crate) rate: Expr,
}

pub(crate) struct TeamVariable {
    pub(crate) name: String,
    pub(crate) cell: u32,
    pub(crate) first: Constant,
}

/// What one operator has of them.
#[derive(Default)]
pub(crate) struct Details {
    /// Whether only the best value of its last argument makes a candidate.
    pub(crate) picks: bool,
    /// The places among the [conjuncts](Expr::conjuncts) of its `when` of those that are the same for all such values.
    pub(crate) gates: Vec<usize>,
    /// The same for its `needs`.
    pub(crate) need_gates: Vec<usize>,
    /// With its loop's member, its event and its reason.
    pub(crate) locals: Vec<Local>,
    /// Whether it or an operator above has any.
    pub(crate) sees_locals: bool,
    pub(crate) needs: Option<Expr>,
    pub(crate) reserves: Vec<Reservation>,
    /// The slot for a hash of what those stand for, if that can change while it runs.
    pub(crate) reserved: Option<usize>,
    /// The place of the signature of the command that it waits for, and its parameters.
    pub(crate) command: Option<(u32, Box<[Expr]>)>,
    pub(crate) wait: Option<Wait>,
    pub(crate) fail: Vec<(Word, Option<Expr>)>,
    pub(crate) timeout: Option<Expr>,
    pub(crate) retry: Option<(Expr, Option<Expr>)>,
    pub(crate) on_fail: Vec<Action>,
    /// With the slot of its member.
    pub(crate) repeat: Option<(Binder, usize)>,
    /// The state cell that keeps its place while it is interrupted, if it resumes.
    pub(crate) bookmark: Option<u32>,
    pub(crate) handlers: Vec<Handler>,
    pub(crate) gives: Vec<Outcome>,
    pub(crate) cost: Option<Expr>,
    pub(crate) can_fail: bool,
    /// Whether anything but its steps and the answer to its command can end it.
    pub(crate) has_own_ending: bool,
    /// Whether it may be unable to start in a way that makes a script fail, and not skip it.
    pub(crate) can_be_unable: bool,
}

pub(crate) struct Local {
    pub(crate) name: String,
    pub(crate) register: u32,
    pub(crate) slot: usize,
    /// Absent if only the engine sets it.
    pub(crate) first: Option<Expr>,
}

pub(crate) struct Reservation {
    /// A hash of its pool's name, or of the name under which its objects are sensed.
    pub(crate) pool: u64,
    /// If not, a constant is the same thing wherever it has come from.
    pub(crate) is_pool: bool,
    pub(crate) places: u32,
    pub(crate) key: Option<Expr>,
    pub(crate) words: String,
}

pub(crate) struct Wait {
    /// The events' state cell.
    pub(crate) cell: u32,
    pub(crate) binder: Binder,
    /// The slot for the event that it takes.
    pub(crate) slot: usize,
}

pub(crate) struct Handler {
    /// The events' state cell.
    pub(crate) cell: u32,
    pub(crate) binder: Binder,
    pub(crate) actions: Vec<Action>,
}

pub(crate) struct Outcome {
    pub(crate) target: Expr,
    pub(crate) is_added: bool,
    pub(crate) value: Expr,
    pub(crate) each: Option<Binder>,
    /// The target's state cell, if it is a variable, which the engine sets when the step is done.
    pub(crate) variable: Option<u32>,
}

impl Default for Reasons {
    fn default() -> Self {
        let none = Word::MISSING;
        Self { refused: none, timeout: none, unable: none, taken: none, no_plan: none }
    }
}

impl Features {
    /// Adds what the operators have to what the definitions have.
    pub(super) fn complete(mut self, formulas: &mut Formulas, nodes: &[Node], planning: Planning) -> Self {
        let has = |is_picked: fn(&Details) -> bool| nodes.iter().any(|node| is_picked(&node.details));
        if has(|it| it.can_fail || it.can_be_unable) {
            let words = ["refused", "timeout", "unable", "taken", "no-plan"];
            let [refused, timeout, unable, taken, no_plan] = words.map(|word| formulas.text(word));
            self.reasons = Reasons { refused, timeout, unable, taken, no_plan };
        }
        self.planning.per_tick = planning.per_tick.clamp(1, Planning::LIMIT);
        self.planning.most = planning.most.clamp(1, Planning::LIMIT);
        self.reads_world = formulas.reads_world;
        self.has_reservations = has(|it| !it.reserves.is_empty());
        self.awaits_commands = has(|it| it.command.is_some());
        let is_awaited =
            |cell: &u32| nodes.iter().any(|it| it.details.wait.as_ref().is_some_and(|it| it.cell == *cell));
        self.awaited_events = self.events.iter().copied().filter(is_awaited).collect();
        self.has_prologue = !(self.events.is_empty() && self.meters.is_empty() && self.team.is_empty());
        self.has_epilogue = self.has_reservations || self.awaits_commands;
        self
    }

    pub(crate) fn uses_team(&self) -> bool {
        self.has_reservations || !self.team.is_empty()
    }
}

impl Meter {
    pub(crate) fn clamp(&self, number: f64) -> Word {
        Word::float(number.clamp(self.range.0, self.range.1))
    }
}

/// Gives the operator a local in this register. Its name must be bound already. Returns its slot.
fn add_local(formulas: &mut Formulas, node: &mut Node, (name, register): (&str, u32), first: Option<Expr>) -> usize {
    let locals = &mut node.details.locals;
    let slot = locals.iter().map(|local| local.slot + 1).fold(slot::LOCALS, usize::max);
    formulas.locals.insert(register, (node.lineage.last().copied().unwrap_or(0), locals.len() as u32));
    locals.push(Local { name: name.into(), register, slot, first });
    slot
}

/// Lets formulas name why the operator has failed, until the caller unbinds that.
fn bind_reason(formulas: &mut Formulas, node: &mut Node) {
    let locals = &mut node.details.locals;
    let known = locals.iter().find(|local| local.slot == slot::REASON).map(|local| local.register);
    let register = known.unwrap_or_else(|| {
        let register = formulas.frame.add(Word::MISSING);
        locals.push(Local { name: REASON.into(), register, slot: slot::REASON, first: None });
        register
    });
    formulas.bound.push((REASON, register, Shapes::new()));
}

/// Compiles what bears on an operator's being chosen, once its arguments are bound. It leaves its locals bound.
pub(super) fn compile_conditions<'a>(
    formulas: &mut Formulas<'a>,
    definitions: &Definitions,
    it: &'a Operator,
    node: &mut Node,
) -> Checked<()> {
    if let (Some(pick), Some(binder)) = (&it.pick, node.binders.last_mut()) {
        binder.order = formulas.order(pick)?;
        node.details.picks = true;
    }
    if it.locals.len() > MOST_LOCALS {
        return Err(format!("it has more than {MOST_LOCALS} locals"));
    }
    for (name, first) in &it.locals {
        let ((first, mut shapes), register) = (formulas.with_shapes(first)?, formulas.frame.add(Word::MISSING));
        shapes.push(formulas.layout.new_shape());
        formulas.bound.push((name, register, shapes));
        add_local(formulas, node, (name, register), Some(first));
    }
    let details = &mut node.details;
    details.needs = formulas.optional(&it.needs)?;
    details.reserves = it.reserves.iter().map(|it| reservation(formulas, definitions, it)).collect::<Checked<_>>()?;
    details.gives = it.gives.iter().map(|it| outcome(formulas, definitions, it)).collect::<Checked<_>>()?;
    details.cost = formulas.optional(&it.cost)?;
    details.can_be_unable = details.picks || details.needs.is_some() || !details.reserves.is_empty();
    let is_fixed = |key: &Expr| match key.op {
        Op::Register(register) => !formulas.locals.contains_key(&register),
        _ => matches!(key.op, Op::Constant(_)),
    };
    if !details.reserves.iter().flat_map(|it| &it.key).all(is_fixed) {
        let register = formulas.frame.add(Word::MISSING);
        node.details.reserved = Some(add_local(formulas, node, (":reserved", register), None));
    }
    Ok(())
}

fn reservation<'a>(
    formulas: &mut Formulas<'a>,
    definitions: &Definitions,
    it: &'a operators::Reservation,
) -> Checked<Reservation> {
    let (key, shapes) = it.key.as_ref().map(|key| formulas.with_shapes(key)).transpose()?.unzip();
    let (pool, places) = match &it.pool {
        Some(pool) => match definitions.all.get(pool).map(|definition| definition.kind) {
            Some(DefinitionKind::Pool(places)) => (&**pool, places),
            _ => return Err(format!("there is no pool `{pool}`")),
        },
        None => (shapes.iter().flatten().next().map_or("", |&shape| formulas.layout.name_of(shape)), 1),
    };
    Ok(Reservation { pool: xxh3_64(pool.as_bytes()), is_pool: it.pool.is_some(), places, key, words: it.to_string() })
}

fn outcome<'a>(formulas: &mut Formulas<'a>, definitions: &Definitions, it: &'a operators::Outcome) -> Checked<Outcome> {
    let each = it.each.as_ref().map(|each| formulas.bind_member(each)).transpose()?;
    let (target, holders) = formulas.with_shapes(&it.target)?;
    let value = match holders.first() {
        Some(&holder) => formulas.stored(&it.value, holder)?,
        None => formulas.compile(&it.value)?,
    };
    formulas.bound.truncate(formulas.bound.len() - each.iter().len());
    let kind = if let Form::Defined(name) = &it.target.form { definitions.all.get(name) } else { None };
    let variable = match kind.map(|definition| definition.kind) {
        Some(DefinitionKind::Variable(cell) | DefinitionKind::Team(cell)) => Some(cell),
        _ => None,
    };
    Ok(Outcome { target, is_added: it.is_added, value, each, variable })
}

/// Compiles an operator's `do`, and all that has to do with its failing.
pub(super) fn compile_failure<'a>(
    formulas: &mut Formulas<'a>,
    actions: &mut Actions<'a, '_>,
    it: &'a Operator,
    node: &mut Node,
) -> Checked<()> {
    formulas.lifetime = Lifetime::Call;
    node.details.command = match it.command.as_ref().map(|command| actions.act(formulas, command)).transpose()? {
        Some(Act::Command(signature, parameters)) => Some((signature, parameters)),
        Some(_) => return Err("only a command can be waited for".into()),
        None => None,
    };
    formulas.lifetime = Lifetime::Run;
    for (reason, condition) in &it.fail {
        node.details.fail.push((formulas.text(reason), formulas.optional(condition)?));
    }
    node.details.timeout = formulas.optional(&it.timeout)?;
    formulas.uses_time |= it.timeout.is_some();
    node.details.can_fail = it.command.is_some() || it.timeout.is_some() || !it.fail.is_empty();
    if it.retry.is_some() || !it.on_fail.is_empty() {
        bind_reason(formulas, node);
        if let Some((times, condition)) = &it.retry {
            node.details.retry = Some((formulas.compile(times)?, formulas.optional(condition)?));
        }
        node.details.on_fail = actions.all(formulas, &it.on_fail, Lifetime::Call, Lifetime::Call)?;
        formulas.bound.pop();
    }
    Ok(())
}

/// The state cell of the events that a binder ranges over.
fn events(binder: &operators::Binder, kind: impl FnOnce(&str) -> Option<DefinitionKind>) -> Checked<u32> {
    match if let Form::Defined(name) = &binder.set.form { kind(name) } else { None } {
        Some(DefinitionKind::Event(cell, _)) => Ok(cell),
        _ => Err(format!("`{}` is not an event", binder.set)),
    }
}

/// Compiles an operator's `wait`, and leaves the name of its event bound.
pub(super) fn compile_wait<'a>(
    formulas: &mut Formulas<'a>,
    definitions: &Definitions,
    it: &'a Operator,
    node: &mut Node,
) -> Checked<()> {
    let Some(wait) = &it.wait else { return Ok(()) };
    formulas.lifetime = Lifetime::Run;
    let cell = events(wait, |name| Some(definitions.all.get(name)?.kind))?;
    let binder = formulas.bind_member(wait)?;
    let slot = add_local(formulas, node, (&binder.name, binder.register), None);
    node.details.wait = Some(Wait { cell, binder, slot });
    Ok(())
}

pub(super) fn handlers<'a>(
    formulas: &mut Formulas<'a>,
    actions: &mut Actions<'a, '_>,
    it: &'a Operator,
) -> Checked<Vec<Handler>> {
    let handler = |it: &'a operators::Handler| {
        formulas.lifetime = Lifetime::Call;
        let (cell, binder) = (events(&it.events, |name| actions.kind(name))?, formulas.bind_member(&it.events)?);
        let actions = actions.all(formulas, &it.deeds, Lifetime::Call, Lifetime::Call)?;
        formulas.bound.pop();
        Ok(Handler { cell, binder, actions })
    };
    it.handlers.iter().map(handler).collect()
}

/// Compiles an operator's `for` and `resume`, and leaves bound what only its steps can name.
pub(super) fn compile_steps<'a>(formulas: &mut Formulas<'a>, it: &'a Operator, node: &mut Node) -> Checked<()> {
    if (it.repeat.is_some() || it.resumes) && !matches!(it.group, Group::Script | Group::Try) {
        return Err("only a `script` or a `try` can loop or resume".into());
    } else if it.group == Group::Plan && it.until.is_none() {
        return Err("a plan has a goal".into());
    }
    if let Some(repeat) = &it.repeat {
        formulas.lifetime = Lifetime::Choice;
        let binder = formulas.bind_member(repeat)?;
        let slot = add_local(formulas, node, (&binder.name, binder.register), None);
        node.details.repeat = Some((binder, slot));
    }
    node.details.bookmark = it.resumes.then(|| formulas.new_cell(Op::Constant(Word::MISSING)));
    if it.group == Group::Try {
        bind_reason(formulas, node);
    }
    Ok(())
}

/// The [gates](Details::gates) of one of an operator's conditions.
pub(super) fn gates(node: &Node, condition: &Option<Expr>) -> Vec<usize> {
    let Some((pick, condition)) = node.binders.last().filter(|_| node.details.picks).zip(condition.as_ref()) else {
        return Vec::new();
    };
    let is_own = |register| register == pick.register || node.details.locals.iter().any(|it| it.register == register);
    (0..condition.conjuncts().len()).filter(|&place| !condition.conjuncts()[place].depends_on(&is_own)).collect()
}
