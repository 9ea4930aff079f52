//! A value of an operator file in eight bytes.

use std::ops::Range;

/// A float, or one of several kinds of payload hidden in the NaN range. A sensed NaN is kept as one that hides nothing.
///
/// Strings that the file spells are numbered by its code. Other strings, wide integers, objects and sets are *local*:
/// they name places in one agent's heap. A set has at least two members, since one member stands for itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Word(u64);

const TAG_SHIFT: u32 = 48;
const MISSING: u64 = 0xFFF9;
const INTEGER: u64 = 0xFFFA;
const SPELLED: u64 = 0xFFFB;
/// From here on the tags are those of local values.
const WIDE: u64 = 0xFFFC;
const TEXT: u64 = 0xFFFD;
const OBJECT: u64 = 0xFFFE;
const SET: u64 = 0xFFFF;
const HALF: u32 = 24;

/// What a [`Word`] holds.
#[derive(Clone, Copy)]
pub(crate) enum Content {
    Missing,
    Float(f64),
    Integer(i64),
    /// The number of a string of the code's.
    Spelled(usize),
    /// The cell that holds an integer of more than 48 bits.
    Wide(usize),
    /// The start and the end of a string in the heap's text.
    Text(usize, usize),
    Object,
    /// The start and the end of the cells that hold the members.
    Set(usize, usize),
}

impl Word {
    pub(crate) const MISSING: Self = Self::tagged(MISSING, 0);
    /// Stands for a fact that has yet to be worked out.
    pub(crate) const UNKNOWN: Self = Self::tagged(MISSING, 1);
    /// Every code's strings begin with these two.
    pub(crate) const YES: Self = Self::spelled(0);
    pub(crate) const NO: Self = Self::spelled(1);
    pub(crate) const ZERO: Self = Self::tagged(INTEGER, 0);
    /// A heap has fewer cells than this, and fewer bytes of text.
    pub(crate) const MOST_PLACES: usize = 1 << HALF;

    const fn tagged(tag: u64, payload: u64) -> Self {
        Self(tag << TAG_SHIFT | payload)
    }

    #[inline(always)]
    fn tag(self) -> u64 {
        self.0 >> TAG_SHIFT
    }

    /// A cell that holds plain bits, such as an object's key. Only its place in the heap says that it does.
    #[inline(always)]
    pub(crate) const fn raw(bits: u64) -> Self {
        Self(bits)
    }

    #[inline(always)]
    pub(crate) fn bits(self) -> u64 {
        self.0
    }

    /// The two zeros are one value, as are all NaNs.
    #[inline(always)]
    pub(crate) fn float(float: f64) -> Self {
        Self(if float.is_nan() { 0x7FF8 << TAG_SHIFT } else { (float + 0.0).to_bits() })
    }

    /// `None` if it is wider than 48 bits.
    #[inline(always)]
    pub(crate) fn small_integer(integer: i64) -> Option<Self> {
        (integer << 16 >> 16 == integer).then_some(Self::tagged(INTEGER, (integer as u64) << 16 >> 16))
    }

    #[inline(always)]
    pub(crate) fn flag(truth: bool) -> Self {
        if truth { Self::YES } else { Self::NO }
    }

    pub(crate) const fn spelled(number: usize) -> Self {
        Self::tagged(SPELLED, number as u64)
    }

    pub(crate) fn wide(cell: usize) -> Self {
        Self::tagged(WIDE, cell as u64)
    }

    #[inline(always)]
    pub(crate) fn text(start: usize, length: usize) -> Self {
        Self::tagged(TEXT, (length as u64) << HALF | start as u64)
    }

    /// The object whose row starts at this cell.
    #[inline(always)]
    pub(crate) const fn object(shape: u16, row: usize) -> Self {
        Self::tagged(OBJECT, (shape as u64) << 32 | row as u64)
    }

    #[inline(always)]
    pub(crate) fn set(start: usize, length: usize) -> Self {
        Self::tagged(SET, (length as u64) << HALF | start as u64)
    }

    #[inline(always)]
    pub(crate) fn is_missing(self) -> bool {
        self == Self::MISSING
    }

    #[inline(always)]
    pub(crate) fn is_local(self) -> bool {
        self.0 >= WIDE << TAG_SHIFT
    }

    #[inline(always)]
    pub(crate) fn is_set(self) -> bool {
        self.0 >= SET << TAG_SHIFT
    }

    #[inline(always)]
    pub(crate) fn is_object(self) -> bool {
        self.tag() == OBJECT
    }

    #[inline(always)]
    pub(crate) fn is_spelled(self) -> bool {
        self.tag() == SPELLED
    }

    /// Whether it is an object of this shape.
    #[inline(always)]
    pub(crate) fn has_shape(self, shape: u16) -> bool {
        self.0 >> 32 == OBJECT << 16 | u64::from(shape)
    }

    /// An object's shape.
    #[inline(always)]
    pub(crate) fn shape(self) -> u16 {
        (self.0 >> 32) as u16
    }

    /// The first cell of an object's row.
    #[inline(always)]
    pub(crate) fn row(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline(always)]
    pub(crate) fn as_float(self) -> Option<f64> {
        (self.0 < MISSING << TAG_SHIFT).then_some(f64::from_bits(self.0))
    }

    #[inline(always)]
    pub(crate) fn as_small_integer(self) -> Option<i64> {
        (self.tag() == INTEGER).then_some((self.0 as i64) << 16 >> 16)
    }

    /// A float, or an integer that a float holds exactly.
    #[inline(always)]
    pub(crate) fn as_small_number(self) -> Option<f64> {
        self.as_float().or_else(|| self.as_small_integer().map(|integer| integer as f64))
    }

    /// The cells of a set, or the bytes of a local string.
    #[inline(always)]
    pub(crate) fn span(self) -> Range<usize> {
        let start = self.0 as usize & (Self::MOST_PLACES - 1);
        start..start + ((self.0 >> HALF) as usize & (Self::MOST_PLACES - 1))
    }

    /// How many values it stands for.
    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        if self.is_set() { self.span().len() } else { usize::from(!self.is_missing()) }
    }

    #[inline(always)]
    pub(crate) fn content(self) -> Content {
        let Range { start, end } = self.span();
        match self.tag() {
            MISSING => Content::Missing,
            INTEGER => Content::Integer((self.0 as i64) << 16 >> 16),
            SPELLED => Content::Spelled(self.row()),
            WIDE => Content::Wide(self.row()),
            TEXT => Content::Text(start, end),
            OBJECT => Content::Object,
            SET => Content::Set(start, end),
            _ => Content::Float(f64::from_bits(self.0)),
        }
    }
}
