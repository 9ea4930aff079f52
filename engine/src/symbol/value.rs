//! A symbol in eight bytes, such that equal symbols have equal bits.

/// A float, or one of several kinds of payload hidden in the NaN range.
///
/// All are stored turned by [`TURN`], so that an identifier is its bare handle, which is the quickest to test and to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Value(u64);

const TAG_SHIFT: u32 = 48;
/// Takes the NaNs from 0xFFF8 up to the tags 0 to 7, and back.
const TURN: u64 = 0xFFFA << TAG_SHIFT;
const IDENTIFIER: u64 = 0;
/// An index into the knowledge base's symbol table.
const SHARED: u64 = 1;
const INTEGER: u64 = 3;
/// A hash of two values.
const PAIR: u64 = 4;
/// An index into the agent's own symbol table.
const OWN: u64 = 6;
/// Keys that no rule can name.
const MARKER: u64 = 7;

/// What a [`Value`] holds.
pub(crate) enum Unpacked {
    Float(f64),
    Integer(i64),
    Identifier(u32),
    Shared(u32),
    Own(u32),
}

impl Value {
    /// The attribute of the slot where tokens wait for any attribute of an identifier.
    pub(crate) const ANY_ATTRIBUTE: Self = Self::tagged(MARKER, 0);
    /// The attribute of the slot that holds a state's proposed operators.
    pub(crate) const PROPOSALS: Self = Self::tagged(MARKER, 1);

    const fn tagged(tag: u64, payload: u32) -> Self {
        Self(tag << TAG_SHIFT | payload as u64)
    }

    /// The two zeros are one symbol, as are all NaNs.
    pub(crate) fn float(float: f64) -> Self {
        Self(TURN ^ if float.is_nan() { 0x7FF8 << TAG_SHIFT } else { (float + 0.0).to_bits() })
    }

    /// Integers wider than 48 bits go in a symbol table instead.
    pub(crate) fn small_integer(integer: i64) -> Option<Self> {
        (integer << 16 >> 16 == integer).then_some(Self(INTEGER << TAG_SHIFT | (integer as u64) << 16 >> 16))
    }

    pub(crate) const fn identifier(index: u32) -> Self {
        Self::tagged(IDENTIFIER, index)
    }

    pub(crate) const fn shared(index: u32) -> Self {
        Self::tagged(SHARED, index)
    }

    pub(crate) const fn own(index: u32) -> Self {
        Self::tagged(OWN, index)
    }

    /// A key for an attribute with a value. Two pairs may share one.
    #[inline(always)]
    pub(crate) fn pair(attribute: Self, value: Self) -> Self {
        let mixed = (attribute.0.rotate_left(23) ^ value.0 ^ value.0 >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        Self(PAIR << TAG_SHIFT | mixed >> 40)
    }

    fn payload(self, tag: u64) -> Option<u32> {
        // The bits between are clear, and the upper half makes a shorter comparison.
        ((self.0 >> 32) as u32 == (tag << (TAG_SHIFT - 32)) as u32).then_some(self.0 as u32)
    }

    pub(crate) fn as_identifier(self) -> Option<u32> {
        self.payload(IDENTIFIER)
    }

    pub(crate) fn as_shared(self) -> Option<u32> {
        self.payload(SHARED)
    }

    pub(crate) fn as_own(self) -> Option<u32> {
        self.payload(OWN)
    }

    pub(crate) fn as_small_integer(self) -> Option<i64> {
        (self.0 >> TAG_SHIFT == INTEGER).then_some((self.0 as i64) << 16 >> 16)
    }

    /// `None` too for an integer that is too wide to be inline.
    pub(crate) fn as_number(self) -> Option<f64> {
        match self.unpack() {
            Unpacked::Float(float) => Some(float),
            Unpacked::Integer(integer) => Some(integer as f64),
            _ => None,
        }
    }

    /// Whether a knowledge base has only finitely many values like this one.
    pub(crate) fn is_fixed(self) -> bool {
        matches!(self.0 >> TAG_SHIFT, SHARED | MARKER)
    }

    /// Its bits, mixed so that any few of them tell most values apart.
    #[inline(always)]
    pub(crate) fn mixed(self) -> u32 {
        // A product's highest bits depend on the most, so they become the lowest.
        self.0.wrapping_mul(0x9E37_79B9_7F4A_7C15).swap_bytes() as u32
    }

    /// Tells it from an attribute's other sensed values. Snapshots count on the key of 0.0 being 0.
    pub(crate) fn key(self) -> u64 {
        self.0 ^ TURN
    }

    #[inline]
    pub(crate) fn unpack(self) -> Unpacked {
        match self.0 >> TAG_SHIFT {
            INTEGER => Unpacked::Integer((self.0 as i64) << 16 >> 16),
            IDENTIFIER => Unpacked::Identifier(self.0 as u32),
            SHARED => Unpacked::Shared(self.0 as u32),
            OWN => Unpacked::Own(self.0 as u32),
            _ => Unpacked::Float(f64::from_bits(self.0 ^ TURN)),
        }
    }
}

impl Default for Value {
    fn default() -> Self {
        Self::float(0.0)
    }
}
