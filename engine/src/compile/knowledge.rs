//! The compiled, shared form of a program.

use std::{
    collections::BTreeSet,
    fmt,
    ops::Deref,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Serialize};

use crate::{
    compile::{
        CompileError, Compiled, InputFilter, RuleError, actions, compile,
        footprint::{Footprint, block},
        network::{Graft, Role},
        operators,
        operators::code::Code,
        plan::{RightSide, RulePlan},
    },
    functions::HostFunctions,
    program::{Identities, Position, Program, ProgramIndex, Rule},
    smem::Layer,
    symbol::SharedSymbols,
};

/// Compiled rules. It never changes, so any number of agents on any threads can share it; a clone is another handle.
#[derive(Clone)]
pub struct KnowledgeBase(pub(crate) Arc<Knowledge>);

/// The text of a file that [positions](Position) point into.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFile {
    /// The name that the positions give it.
    pub name: String,
    /// The text whose lines and columns they count.
    pub text: Arc<str>,
}

type ReadSources = dyn Fn() -> Vec<SourceFile> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Knowledge {
    pub(crate) program: Program,
    pub(crate) functions: HostFunctions,
    /// The code of its typed productions, if it has any.
    pub(crate) operators: Option<Arc<Code>>,
    /// The program's concepts, with their index.
    pub(crate) concepts: Arc<Layer>,
    compiled: Compiled,
    /// In an agent's own copy, the chunks that it has forgotten. They keep their numbers, and match nothing.
    forgotten: BTreeSet<u32>,
    /// Set in the copy that an agent takes when it learns its first rule. No other agent may think with that copy.
    origin: Option<KnowledgeBase>,
    /// The size of such a copy. It is worked out when the first is wanted, and grows with each rule that is added.
    bytes: OnceLock<usize>,
    /// Only selective agents need it, and for a large program it takes longer than all the rest.
    input_filter: Arc<OnceLock<InputFilter>>,
    /// Only snapshots need them.
    identities: OnceLock<Identities>,
    /// Only explanations need it.
    index: OnceLock<ProgramIndex>,
    /// Only logs need them.
    sources: Option<Arc<ReadSources>>,
}

impl Knowledge {
    /// The code of its operators. Only an agent that has a blackboard may ask.
    #[inline]
    pub(crate) fn code(&self) -> &Code {
        self.operators.as_deref().expect("the knowledge has operators")
    }

    /// What the rules could read of the input link, and of each part of it. A learned rule reads no more than they do.
    #[inline]
    pub(crate) fn input_filter(&self) -> &InputFilter {
        self.input_filter.get_or_init(|| self.origin().compiled.input_filter(&self.origin().program, &self.functions))
    }

    /// The compiled actions of the rule that has this number and this plan.
    #[inline(always)]
    pub(crate) fn right_side<'a>(&self, rule: u32, plan: &'a RulePlan) -> &'a RightSide {
        plan.right_side.get_or_init(|| {
            actions::right_side(&self.program.rules[rule as usize].listed(), plan, &self.symbols, &self.functions)
        })
    }

    pub(crate) fn identities(&self) -> &Identities {
        self.identities.get_or_init(|| Identities::of(&self.program))
    }

    pub(crate) fn index(&self) -> &ProgramIndex {
        self.index.get_or_init(|| ProgramIndex::of(&self.program))
    }

    /// The knowledge that it grew from, or else itself.
    pub(crate) fn origin(&self) -> &Self {
        self.origin.as_ref().map_or(self, |origin| &origin.0)
    }

    /// How much memory a copy of it takes, beside what the two share.
    pub(crate) fn bytes(&self) -> usize {
        *self.bytes.get_or_init(|| {
            let names = self.program.rules.iter().map(Footprint::heap_bytes).sum::<usize>();
            let source = block(&self.program.rules) + names + self.program.source_map.heap_bytes();
            size_of::<Self>() + source + self.symbols.bytes()
        })
    }

    /// Its [`bytes`](Self::bytes) if it is an agent's own copy, and 0 if it is shared.
    pub(crate) fn own_bytes(&self) -> usize {
        if self.origin.is_some() { self.bytes() } else { 0 }
    }

    /// Adds a sound rule to an agent's [own](KnowledgeBase::own) copy.
    pub(crate) fn add(&mut self, mut rule: Rule, has_siblings: &[bool]) -> Graft {
        let bytes = self.bytes();
        let (first_rule, first_node) = (self.rules.own().len(), self.network.nodes.own().len());
        let graft = self.compiled.add(&rule, &self.functions, has_siblings);
        let conditions = rule.conditions.pack().unwrap_or_else(|| rule.conditions.heap_bytes());
        let text = size_of::<Rule>() + rule.heap_bytes() + conditions + rule.actions.heap_bytes();
        let compiled =
            self.rules.own()[first_rule..].heap_bytes() + self.network.nodes.own()[first_node..].heap_bytes();
        let rules = &mut self.program.rules;
        if rules.len() == rules.capacity() {
            rules.reserve_exact(rules.len() / 8 + 8);
        }
        rules.push(rule);
        self.bytes = (bytes + text + compiled).into();
        self.identities = OnceLock::new();
        self.index = OnceLock::new();
        graft
    }

    /// Makes chunks of an agent's own copy match nothing from now on. None may have a match.
    pub(crate) fn forget(&mut self, chunks: &[u32]) {
        self.forgotten.extend(chunks);
        for node in self.compiled.network.nodes.own_mut() {
            if node.role == Role::Terminal && self.forgotten.contains(&node.rule) {
                node.role = Role::Holder;
            }
        }
    }

    pub(crate) fn is_forgotten(&self, rule: u32) -> bool {
        self.forgotten.contains(&rule)
    }

    pub(crate) fn forgotten(&self) -> impl Iterator<Item = u32> {
        self.forgotten.iter().copied()
    }

    pub(crate) fn symbols_mut(&mut self) -> &mut SharedSymbols {
        &mut self.compiled.symbols
    }

    /// Whether this is the number of a rule. An instantiation may outlive its rule, through a reload.
    pub(crate) fn has_rule(&self, rule: u32) -> bool {
        (rule as usize) < self.rules.len()
    }
}

/// Checks what a program's memories start with, and indexes its concepts if its agents will search them.
fn index_memories(program: &mut Program, compiled: &Compiled) -> Result<Layer, CompileError> {
    if !program.concepts.is_sound() || !program.episodes.is_sound() {
        let message = "the concepts or the episodes that it starts with are not sound".into();
        return Err(CompileError(vec![RuleError { rule: String::new(), position: Position::default(), message }]));
    }
    if !program.concepts.is_normal() {
        Arc::make_mut(&mut program.concepts).normalise();
    }
    Ok(if compiled.memory_use.semantic { Layer::new(program.concepts.clone()) } else { Layer::default() })
}

impl Deref for Knowledge {
    type Target = Compiled;

    fn deref(&self) -> &Compiled {
        &self.compiled
    }
}

impl KnowledgeBase {
    /// Compiles a program that calls built-in functions only.
    pub fn new(program: Program) -> Result<Self, CompileError> {
        Self::with_functions(program, HostFunctions::default())
    }

    /// Compiles a program that may also call the host's functions.
    pub fn with_functions(mut program: Program, functions: HostFunctions) -> Result<Self, CompileError> {
        let operators = operators::compile(&mut program, &functions).map_err(|error| CompileError(vec![error]))?;
        let compiled = compile(&program, &functions)?;
        let concepts = Arc::new(index_memories(&mut program, &compiled)?);
        Ok(Self(Arc::new(Knowledge {
            program,
            functions,
            operators: operators.map(Arc::new),
            concepts,
            compiled,
            forgotten: BTreeSet::new(),
            origin: None,
            bytes: OnceLock::new(),
            input_filter: Arc::default(),
            identities: OnceLock::new(),
            index: OnceLock::new(),
            sources: None,
        })))
    }

    /// Gives it the files that it was written in, for its logs to carry. `read` is called only when they are wanted, and
    /// may be called on another thread.
    #[must_use]
    pub fn with_sources(mut self, read: impl Fn() -> Vec<SourceFile> + Send + Sync + 'static) -> Self {
        Arc::make_mut(&mut self.0).sources = Some(Arc::new(read));
        self
    }

    /// The same for knowledge that has grown from another.
    pub(crate) fn with_sources_of(mut self, other: &Self) -> Self {
        Arc::make_mut(&mut self.0).sources.clone_from(&other.0.sources);
        self
    }

    /// The files that it was written in, as far as they are known.
    pub fn sources(&self) -> Vec<SourceFile> {
        self.0.sources.as_ref().map(|read| read()).unwrap_or_default()
    }

    /// What it was compiled from.
    pub fn program(&self) -> &Program {
        &self.0.program
    }

    /// The knowledge base that this agent's copy grew from, or else itself.
    pub(crate) fn origin(&self) -> &Self {
        self.0.origin.as_ref().unwrap_or(self)
    }

    /// Makes this the handle of a copy that no one else has, unless it is one already.
    pub(crate) fn own(&mut self) -> &mut Knowledge {
        let origin = self.origin().clone();
        let own = Arc::make_mut(&mut self.0);
        own.origin = Some(origin);
        own
    }

    /// Whether the two are handles of one knowledge base.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for KnowledgeBase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KnowledgeBase").field("rules", &self.0.rules.len()).finish_non_exhaustive()
    }
}
