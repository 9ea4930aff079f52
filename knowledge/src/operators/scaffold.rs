//! The rules that all operators share.

use tercel_text::Location;

use super::{
    compiler::{Compiler, Conditions, Mode, Scope},
    file::Group,
    hierarchy::Node,
};

impl Compiler<'_> {
    pub(super) fn scaffold(&mut self) {
        let global = self.global();
        let bare = Scope { prefix: Conditions::default(), ..global.clone() };
        let root = if self.nodes[0].has_lanes { "(<k> ^*lanes <r>) (<r> ^*owner <t>)" } else { "(<t> ^*choice <r>)" };
        self.plain(
            "links",
            Mode::Elaboration,
            &bare,
            "(state <t> ^superstate nil ^io <io>) (<io> ^input-link <in> ^output-link <out>)",
            "(<t> ^known <k> ^:settles yes) (<k> ^*in <in> ^*out <out> ^*run* <r>)",
        );
        // A rule of its own, so that `<k>` and all that is remembered there outlast a reload that changes it.
        self.plain("root", Mode::Elaboration, &self.run(0), "", root);
        let answered = "(<k> ^*issued <c> ^*out <out>) (<c> ^status) (<out> ^<name> <c>)";
        self.plain("clear-command", Mode::Action, &global, answered, "(<k> ^*issued <c> -) (<out> ^<name> <c> -)");

        if !self.nodes[0].has_lanes {
            self.plain(
                "substate",
                Mode::Elaboration,
                &bare,
                "(state <s> ^superstate.operator.*choice <p>)",
                "(<s> ^*choice <p>)",
            );
            // No rule can see into a substate from above, so each mirrors its selection in `^*chosen`.
            let selected = "(state <s> ^*choice <p> ^operator <o>) (<p> ^*option <o> -^*chosen <o>)";
            self.plain("choose", Mode::Action, &bare, selected, "(<p> ^*chosen <o>)");
            let dropped = "(state <s> ^*choice <p>) (<p> ^*chosen <o>) -(<s> ^operator <o>)";
            self.plain("unchoose", Mode::Action, &bare, dropped, "(<p> ^*chosen <o> -)");
            self.proposals(false);
        }
        if self.nodes.iter().any(|node| node.has_lanes) {
            let running = "(<k> ^*lanes <p>) (<p> ^*owner.:running <o> ^*option <o>)";
            self.plain("choose", Mode::Elaboration, &global, running, "(<p> ^*chosen <o>)");
            self.proposals(true);
        }
    }

    /// While the agent is `^*stale`, what is chosen stays and nothing else starts.
    fn proposals(&mut self, has_lanes: bool) {
        let ((site, start), mut scope) = (Self::site(has_lanes), self.global());
        let lanes = if has_lanes { "(<k> ^*lanes <p>)" } else { "" };
        scope.prefix = scope.prefix.and(format!("{lanes} {site}"));
        let site_scope = scope.clone();
        scope.prefix = scope.prefix.and("(<p> ^*option <o>)");
        let has_priority = self.nodes.iter().any(|node| node.group == Group::Priority && node.has_lanes == has_lanes);
        let rule = |this: &mut Self, purpose, conditions: &str, said| {
            this.plain(purpose, Mode::Elaboration, &scope, conditions, &format!("{start} <o> {said})"));
        };
        rule(self, "propose", "", "+ =");
        // On the stack the mirror may lag, and would let back in what has just been dropped.
        let is_chosen = if has_lanes { "(<p> ^*chosen <o>)" } else { "(<s> ^operator <o>)" };
        // Most options are neither able nor chosen, and their rejection does not come and go with every change of a memory.
        rule(self, "reject-unable", &format!("-(<o> ^*able yes) -{is_chosen}"), "-");
        rule(self, "reject-unable", &format!("{is_chosen} -(<o> ^*able yes) -(<k> ^*stale yes)"), "-");
        rule(self, "reject-resting", "(<o> ^*resting yes) -(<k> ^*stale yes)", "-");
        rule(self, "reject-while-stale", &format!("(<o> ^*able yes) (<k> ^*stale yes) -{is_chosen}"), "-");
        self.document("nothing starts until memories and scripts are up to date", Location::default());
        let can_be_done =
            |node: &Node| node.operator.until.is_some() || node.operator.lasts.is_some() || node.group == Group::Script;
        if self.nodes.iter().any(|node| can_be_done(node) && self.nodes[node.parent].has_lanes == has_lanes) {
            // Its run goes only after the next decision. Any other that started then would take its place unopposed.
            let lingers = format!(
                "(<p> ^*chosen <done>) (<done> ^*run.*done yes) (<p> ^*option {{ <o> <> <done> }}) -{is_chosen}"
            );
            self.plain("reject-until-released", Mode::Elaboration, &site_scope, &lingers, &format!("{start} <o> -)"));
            self.document("nothing starts until the operator that is done can be chosen again", Location::default());
        }
        if has_priority {
            let pair = "(<o> ^*able yes ^*priority <n>) (<p> ^*option <later>) (<later> ^*able yes ^*priority > <n>)";
            rule(self, "priority", pair, "> <later>");
            self.document("by their order in `priority`", Location::default());
        }
    }
}
