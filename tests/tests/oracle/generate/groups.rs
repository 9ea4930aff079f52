//! Random groups of operators.

use super::{Context, Generator, actions::Origin, utility::Basis};
use crate::model::{Action, Comparison, Expression, Group, GroupKind, Guarded, Name, Operator};

const NAMES: [Name; 4] = ["a", "b", "c", "d"];
const CHANNELS: [Name; 3] = ["hands", "feet", "voice"];
const DEEPEST: usize = 3;

/// Where in the hierarchy a group stands.
#[derive(Clone)]
struct Site {
    /// The top group is at level 1.
    level: usize,
    /// The channels that its members may claim.
    channels: Vec<Name>,
    context: Context,
}

impl Generator {
    pub(super) fn top_group(&mut self) -> Group {
        let kind = self.dice.pick(&[GroupKind::Operators, GroupKind::Operators, GroupKind::Priority]);
        let mut top = self.group(kind, &Site { level: 1, channels: CHANNELS.into(), context: Context::default() });
        for operator in &mut top.members {
            operator.hold.push(self.report());
        }
        top
    }

    fn group(&mut self, kind: GroupKind, site: &Site) -> Group {
        let size = if site.level == 1 { 2 + self.dice.below(3) } else { 1 + self.dice.below(3) };
        let names = &NAMES[..if kind.has_steps() { size + self.dice.below(2) } else { size }];
        let basis = match (kind, self.dice.below(4)) {
            (GroupKind::Priority | GroupKind::Script | GroupKind::Try, _) => Basis::Order,
            (_, 0) if names.len() > 1 => Basis::Preferences,
            (_, 1) => Basis::Weight,
            _ => Basis::Rank,
        };
        let mut group = Group { kind, ..Group::default() };
        if basis == Basis::Preferences {
            group.prefer = self.preferences(names, &site.context);
        }
        let has_channels = self.dice.percent(40);
        for (&name, place) in names.iter().zip(self.dice.shuffled((0..names.len()).collect())) {
            self.operators += 1;
            let mut operator = Operator { number: self.operators, name, ..Operator::default() };
            let context = self.arguments(&mut operator, site);
            if has_channels && self.dice.percent(85) {
                operator.claims = Some(self.dice.some(&site.channels, 0, 2));
            }
            let inner = self.locals(&mut operator, &context);
            self.conditions(&mut operator, site, &inner);
            self.utility(&mut operator, basis, place, &context);
            self.sub_operators(&mut operator, site, &inner);
            let when_done = self.ways_to_fail(&mut operator, &inner);
            self.actions(&mut operator, &inner, &when_done);
            if kind.has_steps() {
                operator.next = self.next(names, &when_done);
                operator.when = self.maybe(20, Self::cue_condition).or(operator.when);
            }
            group.members.push(operator);
        }
        group
    }

    /// Gives an operator its `each` or its `pick`. Returns the context of its other fields.
    fn arguments(&mut self, operator: &mut Operator, site: &Site) -> Context {
        let mut context = site.context.clone();
        if let Some((pick, inner)) = self.extra(18, |this| this.ordered_binder(&context, 1)) {
            operator.pick = Some(pick);
            return Context { is_in_operator: true, ..inner };
        }
        // Candidates multiply with each argument, so there are three at the most.
        for chance in [35, 12] {
            if context.members.len() >= 3 || !self.dice.percent(chance) {
                break;
            }
            let (binder, inner, _) = self.binder(&context, 1);
            operator.each.push(binder);
            context = inner;
        }
        Context { is_in_operator: true, ..context }
    }

    fn conditions(&mut self, operator: &mut Operator, site: &Site, context: &Context) {
        // What a `pick` asks of a member is in its `where`.
        let of_when = if operator.pick.is_some() { &site.context } else { context };
        operator.when = self.maybe(50, |this| this.condition(of_when, 2));
        operator.until = self.maybe(25, |this| {
            if this.dice.percent(25) {
                Expression::Elapsed.compare(Comparison::AtLeast, Expression::float(this.dice.halves(0, 3)))
            } else {
                this.condition(context, 1)
            }
        });
        operator.lasts = self.maybe(35, |this| this.span(context));
    }

    fn sub_operators(&mut self, operator: &mut Operator, site: &Site, context: &Context) {
        if site.level < DEEPEST && self.dice.percent(if site.level == 1 { 65 } else { 35 }) {
            let kind = self.dice.pick(&[GroupKind::Operators, GroupKind::Priority, GroupKind::Script]);
            let kind = self
                .extra(45, |this| this.dice.pick(&[GroupKind::Script, GroupKind::Try, GroupKind::Try]))
                .unwrap_or(kind);
            let below = Site {
                level: site.level + 1,
                channels: operator.claims.clone().unwrap_or_else(|| site.channels.clone()),
                context: self.steps_context(operator, kind, context),
            };
            operator.below = self.group(kind, &below);
        }
    }

    fn actions(&mut self, operator: &mut Operator, context: &Context, when_done: &Context) {
        let (number, ending) = (operator.number, Context { is_ending: true, ..context.clone() });
        let hold = Origin(number, "hold");
        operator.hold = self.few(35, |this| this.command(hold, context));
        operator.hold.extend(self.dice.percent(30).then(|| hold.mark(context)));
        operator.once = self.few(25, |this| {
            let Guarded { what, condition } = this.action(Origin(number, "once"), context);
            Guarded { what, condition: condition.or_else(|| this.maybe(85, |this| this.condition(context, 1))) }
        });
        operator.on_start = self.moment(Origin(number, "start"), context);
        if operator.below.kind.has_steps() {
            // The page does not say whether a step's conditions include its considerations, or what a memory reads.
            operator.on_start.retain(|action| matches!(action.what, Action::Command(..)));
            operator.on_start.extend(self.maybe(50, |this| Guarded { what: this.set_cue(), condition: None }));
        }
        operator.on_done = self.moment(Origin(number, "done"), when_done);
        operator.on_interrupt = self.moment(Origin(number, "interrupt"), &ending);
    }

    /// The actions of a start or an ending. Most have a mark, which shows their order among the others.
    fn moment(&mut self, origin: Origin, context: &Context) -> Vec<Guarded<Action>> {
        let mut actions = self.few(40, |this| this.action(origin, context));
        actions.extend(self.dice.percent(70).then(|| origin.mark(context)));
        self.dice.shuffled(actions)
    }

    /// A condition that reads `cue`, by its name or through a fact.
    fn cue_condition(&mut self) -> Expression {
        let direct = Expression::Name("cue").compare(Comparison::Equal, Expression::integer(1));
        self.dice.pick(&[direct, Expression::Name("cued")])
    }

    fn next(&mut self, steps: &[Name], context: &Context) -> Vec<Guarded<Name>> {
        let targets = [steps, &["end"]].concat();
        self.few(40, |this| {
            let target = this.dice.pick(&targets);
            this.guarded(target, 80, context)
        })
    }
}
