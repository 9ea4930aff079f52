//! The limit on how much Soar text one load may work through, so that no file can make a load endless.
//!
//! A file counts each time that it is sourced, and so does all the text that `gp`, aliases and shorthands stand for.
//! The concepts of `smem --add` and the rules of `gp` count for a part of their size.
//! A quota that is spent stays spent.

const MAX_BYTES: usize = 64 << 20;
/// How many bytes of concepts count as one.
pub(super) const TABLE_BYTES: usize = 10;
/// What a command that goes through all the rules counts for each.
const BYTES_PER_RULE: usize = 64;

#[derive(Default)]
pub(super) struct Quota {
    spent: usize,
}

impl Quota {
    pub(super) fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.spent = self.spent.saturating_add(bytes);
        if self.is_spent() {
            return Err(format!(
                "the program, with all that it sources and generates, passes the limit of {} MiB",
                MAX_BYTES >> 20
            ));
        }
        Ok(())
    }

    /// Pays for so many rules of a `gp`, each of this length and with so many conditions and actions. There is room for a
    /// million of 1,000 bytes and 30 parts.
    pub(super) fn spend_on_generated(&mut self, count: usize, bytes: usize, parts: usize) -> Result<(), String> {
        self.spend(count.saturating_mul((bytes / 16).max(2 * parts).max(56)))
    }

    /// Pays for a command that goes through this many rules.
    pub(super) fn spend_on_rules(&mut self, count: usize) -> Result<(), String> {
        self.spend(BYTES_PER_RULE * count)
    }

    pub(super) fn is_spent(&self) -> bool {
        self.spent > MAX_BYTES
    }
}
