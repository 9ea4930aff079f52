//! Writes a host's struct straight onto a blackboard, where nothing else needs a copy of the reading.

use serde::Serialize;

use super::{
    error::ValueError,
    serializer::{Sink, read},
};
use crate::{
    blackboard::{Draft, ReadingWriter, Slot},
    symbol::{Symbol, Word},
};

/// Makes the fields of a struct the agent's reading, unless any has no counterpart.
#[inline(always)]
pub(crate) fn write_rows(sensors: &impl Serialize, writer: &mut ReadingWriter) -> Result<(), ValueError> {
    read::<_, false>(sensors, None, writer).map(|()| writer.finish_drafts())
}

impl<'a> Sink for ReadingWriter<'a> {
    type Name = Slot;
    type Container = Draft<'a>;

    #[inline(always)]
    fn field(&mut self, owner: Draft<'a>, name: &'static str) -> Slot {
        self.slot(owner, name)
    }

    fn entry(&mut self, _: &str) -> Slot {
        unreachable!("only data has maps")
    }

    #[inline(always)]
    fn spelling<'n>(&'n self, name: &'n Slot) -> &'n str {
        name.attribute
    }

    #[inline(always)]
    fn open_root(&mut self) -> Draft<'a> {
        self.start_drafts()
    }

    #[inline(always)]
    fn constant(&mut self, name: Slot, constant: Symbol<'_>, is_member: bool) {
        self.draft_constant(name, constant, is_member);
    }

    #[inline(always)]
    fn flag(&mut self, name: Slot, flag: bool, is_member: bool) {
        self.draft_value(name, Word::flag(flag), is_member);
    }

    #[inline(always)]
    fn open_object(&mut self, name: Slot) -> Draft<'a> {
        self.draft_object(name)
    }

    /// A set is only the values that its field is given.
    #[inline(always)]
    fn open_set(&mut self, _: Slot) -> Option<Draft<'a>> {
        None
    }

    #[inline(always)]
    fn close(&mut self, _: Draft<'a>) {}

    #[inline(always)]
    fn set_key(&mut self, object: Draft<'a>, key: u64) {
        self.give_key(object, key);
    }
}
