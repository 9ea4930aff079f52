//! Making a log's edits of working memory again.

use foldhash::HashMap;

use super::Edit;
use crate::{
    agent::{Agent, Controls, EditIndex},
    symbol::{Identifier, Symbol},
};

/// Under other knowledge than the log's, an agent numbers things differently. This has its own numbers for the log's,
/// where they differ.
#[derive(Default)]
pub(super) struct EditReplay {
    index: EditIndex,
    objects: HashMap<Identifier, Identifier>,
    timetags: HashMap<u64, u64>,
}

impl EditReplay {
    /// `commands` has the agent's own names for the log's commands.
    pub(super) fn make(&mut self, edits: &[Edit], agent: &mut Agent, commands: &HashMap<Identifier, Identifier>) {
        let Self { index, objects, timetags } = self;
        Controls::of(agent).edit(index, |editor| {
            for edit in edits {
                let own =
                    |logged: Identifier| commands.get(&logged).or(objects.get(&logged)).copied().unwrap_or(logged);
                let (logged, added) = match *edit {
                    Edit::Add(timetag, object, ref attribute, ref value) => {
                        let value = match value.symbol() {
                            Symbol::Identifier(name) => Symbol::Identifier(own(name)),
                            constant => constant,
                        };
                        (timetag, editor.add(own(object), attribute.symbol(), value))
                    }
                    Edit::AddObject(timetag, object, ref attribute, name) => {
                        let added = editor.add_object(own(object), attribute.symbol(), name.letter().into());
                        objects.extend(added.filter(|&(_, own)| own != name).map(|(_, own)| (name, own)));
                        (timetag, added.map(|(own, _)| own))
                    }
                    Edit::Remove(timetag) => {
                        editor.remove(timetags.remove(&timetag).unwrap_or(timetag));
                        continue;
                    }
                };
                // No element has the timetag 0, so the removal of one that could not be added does nothing.
                if added != Some(logged) {
                    timetags.insert(logged, added.unwrap_or(0));
                }
            }
        });
    }
}
