//! Compiles what ranges over a set: counts, and the choice of one member.

use tercel_engine::Kind;

use super::{
    compiler::{Compiler, Conditions, Mode, Scope},
    kinds::unknown,
    syntax::{Binder, Expression, Form},
    tokens::{Checked, error_at},
    value::{Shape, Value},
};

impl Compiler<'_> {
    /// The scope in which a binder's name is one member, and the conditions that bind it. The filter is left out.
    pub(super) fn enter(&mut self, binder: &Binder, scope: &Scope) -> Checked<(Scope, Conditions)> {
        let mut conditions = Conditions::default();
        let set = self.stored(&binder.set, scope, &mut conditions)?;
        if !matches!(set.shape, Shape::Place { .. }) {
            return error_at(binder.set.at, "expected a set, or a list in square brackets");
        }
        let member = self.bound(Value { typing: set.typing.member(), ..set }, binder.set.at, &mut conditions);
        let mut inner = scope.clone();
        inner.prefix.extend(conditions.clone());
        inner.locals.retain(|(name, _)| name != "it" || binder.name.text != "it");
        if inner.locals.iter().any(|(name, _)| *name == binder.name.text) {
            return error_at(binder.name.at, format!("`{}` already names a member here", binder.name.text));
        }
        inner.locals.push((binder.name.text.clone(), member));
        Ok((inner, conditions))
    }

    /// The same, with the filter among the conditions.
    pub(super) fn members_of(&mut self, binder: &Binder, scope: &Scope) -> Checked<(Scope, Conditions)> {
        let (inner, mut conditions) = self.enter(binder, scope)?;
        binder.filter.iter().try_for_each(|filter| self.test(filter, &inner, &mut conditions))?;
        Ok((inner, conditions))
    }

    pub(super) fn aggregate(
        &mut self,
        name: &str,
        binder: &Binder,
        key: Option<&Expression>,
        scope: &Scope,
        out: &mut Conditions,
    ) -> Checked<Value> {
        let at = binder.set.at;
        let (inner, mut members) = self.members_of(binder, scope)?;
        let (_, member) = inner.locals[inner.locals.len() - 1].clone();
        let item = self.term(&member, at, &mut members);
        let (attribute, mut has_table) = (self.attribute(name), Conditions::default());
        self.store(&attribute, "<table>", scope, &Conditions::default());
        let table = self.recall(&attribute, unknown().into(), at, scope, &mut has_table);
        let table = self.term(&table, at, &mut has_table);
        members.extend(has_table.clone());

        if name == "count" {
            key.iter().try_for_each(|condition| self.test(condition, &inner, &mut members))?;
            self.rule("count", Mode::Elaboration, scope, &members, &format!("({table} ^*member {item})"));
            self.rule("tally", Mode::Elaboration, scope, &has_table, &format!("(<k> ^*tally {table})"));
            self.uses_count = true;
            out.extend(has_table);
            return Ok(Value::place(&table, "*count".into(), Kind::Integer));
        }
        let member_name = Expression::new(Form::Name(binder.name.text.clone()), at);
        let distance = Expression::new(Form::Field(Box::new(member_name), "distance".into()), at);
        let Some(key) = key.or((name == "nearest").then_some(&distance)) else {
            return error_at(
                at,
                format!("`{name}` takes a set and a number for each member: {name}(x in set, x.size)"),
            );
        };
        let key = self.operand(key, &Kind::Float, &inner, &mut members)?;
        self.rule(
            name,
            Mode::Elaboration,
            scope,
            &members,
            &format!("({table} ^*row <row>) (<row> ^*item {item} ^*key {key})"),
        );
        // Of equals, the one with the lowest name wins, so that the choice does not flicker.
        let better = if name == "most" { ">" } else { "<" };
        let wins = has_table.and(format!(
            "({table} ^*row <row>) (<row> ^*item <item> ^*key <key>)
            -{{({table} ^*row <rival>) (<rival> ^*key {better} <key>)}}
            -{{({table} ^*row <equal>) (<equal> ^*key {better}= <key> ^*item < <item>)}}"
        ));
        self.rule(name, Mode::Elaboration, scope, &wins, &format!("({table} ^*best <item>)"));
        out.extend(has_table);
        Ok(Value::place(&table, "*best".into(), member.typing))
    }

    /// `size` counts once, when its rule fires. A shadow of the members lags them by a wave, so that any change breaks
    /// that rule's match for a moment and it fires again.
    pub(super) fn counting(&mut self) {
        let mut scope = self.global();
        scope.prefix = scope.prefix.and("(<k> ^*tally <table>)");
        let mut rule = |conditions, actions| self.plain("count", Mode::Elaboration, &scope, conditions, actions);
        rule("", "(<table> ^*members <members> ^*shadow <lagging>)");
        rule("(<table> ^*member <item> ^*members <members>)", "(<members> ^item <item>)");
        rule("(<table> ^*members.item <item> ^*shadow <lagging>)", "(<lagging> ^item <item>)");
        rule(
            "(<table> ^*members <members> ^*shadow <lagging>)
            -{(<members> ^item <new>) -(<lagging> ^item <new>)} -{(<lagging> ^item <gone>) -(<members> ^item <gone>)}",
            "(<table> ^*count (size <members>))",
        );
    }
}
