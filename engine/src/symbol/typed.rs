//! A value of an operator file in eight bytes.

use std::ops::Range;

/// A float, or one of several kinds of payload. The low 16 bits are a tag, or else a float's top 16 moved up to make room
/// for the tags. All NaNs are kept as one, so that none needs that room.
///
/// Strings that the file spells are numbered by its code. Other strings, wide integers, objects and sets are *local*:
/// they name places in one agent's heap. A set has at least two members, since one member stands for itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Word(u64);

const TAG_BITS: u32 = 16;
const MISSING: u16 = 0;
const SPELLED: u16 = 1;
const INTEGER: u16 = 2;
/// From here on the tags are those of local values.
const WIDE: u16 = 3;
const TEXT: u16 = 4;
const OBJECT: u16 = 5;
const SET: u16 = 6;
const TAGS: u16 = 7;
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
    /// Stands for a value that has yet to be worked out. It has a set's tag, so that one test finds both.
    pub(crate) const UNKNOWN: Self = Self::tagged(SET, 0);
    /// Every code's strings begin with these two.
    pub(crate) const NO: Self = Self::spelled(0);
    pub(crate) const YES: Self = Self::spelled(1);
    pub(crate) const ZERO: Self = Self::tagged(INTEGER, 0);
    /// A heap has fewer cells than this, and fewer bytes of text.
    pub(crate) const MOST_PLACES: usize = 1 << HALF;

    #[inline(always)]
    const fn tagged(tag: u16, payload: u64) -> Self {
        Self(payload << TAG_BITS | tag as u64)
    }

    #[inline(always)]
    fn tag(self) -> u16 {
        self.0 as u16
    }

    #[inline(always)]
    fn payload(self) -> usize {
        (self.0 >> TAG_BITS) as usize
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
        if float.is_nan() {
            std::hint::cold_path();
            return Self(0x7FF8 + u64::from(TAGS));
        }
        Self::number(float)
    }

    /// A [float](Self::float) that is not NaN.
    #[inline(always)]
    pub(crate) fn number(float: f64) -> Self {
        Self((float + 0.0).to_bits().rotate_left(TAG_BITS) + u64::from(TAGS))
    }

    /// `None` if it is wider than 48 bits.
    #[inline(always)]
    pub(crate) fn small_integer(integer: i64) -> Option<Self> {
        (integer << TAG_BITS >> TAG_BITS == integer).then_some(Self::tagged(INTEGER, integer as u64))
    }

    #[inline(always)]
    pub(crate) fn flag(truth: bool) -> Self {
        Self::spelled(truth.into())
    }

    #[inline(always)]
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
        Self::tagged(OBJECT, (row as u64) << 16 | shape as u64)
    }

    #[inline(always)]
    pub(crate) fn set(start: usize, length: usize) -> Self {
        Self::tagged(SET, (length as u64) << HALF | start as u64)
    }

    #[inline(always)]
    pub(crate) fn is_missing(self) -> bool {
        self == Self::MISSING
    }

    /// Whether a single value is neither missing nor `no`.
    #[inline(always)]
    pub(crate) fn is_true(self) -> bool {
        self.0 > Self::NO.0
    }

    #[inline(always)]
    pub(crate) fn is_local(self) -> bool {
        (WIDE..TAGS).contains(&self.tag())
    }

    #[inline(always)]
    pub(crate) fn is_set(self) -> bool {
        self.tag() == SET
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
        self.class() == Self::object(shape, 0).class()
    }

    /// A number that is the same for two values if they are objects of one shape, and for no object and anything else.
    #[inline(always)]
    pub(crate) fn class(self) -> u32 {
        self.0 as u32
    }

    /// An object's shape.
    #[inline(always)]
    pub(crate) fn shape(self) -> u16 {
        (self.0 >> TAG_BITS) as u16
    }

    /// The first cell of an object's row.
    #[inline(always)]
    pub(crate) fn row(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline(always)]
    pub(crate) fn as_float(self) -> Option<f64> {
        (self.tag() >= TAGS).then(|| f64::from_bits((self.0 - u64::from(TAGS)).rotate_right(TAG_BITS)))
    }

    #[inline(always)]
    pub(crate) fn as_small_integer(self) -> Option<i64> {
        (self.tag() == INTEGER).then_some(self.0 as i64 >> TAG_BITS)
    }

    /// A float, or an integer that a float holds exactly.
    #[inline(always)]
    pub(crate) fn as_small_number(self) -> Option<f64> {
        self.as_float().or_else(|| self.as_small_integer().map(|integer| integer as f64))
    }

    /// The cells of a set, or the bytes of a local string.
    #[inline(always)]
    pub(crate) fn span(self) -> Range<usize> {
        let start = (self.0 >> TAG_BITS) as usize & (Self::MOST_PLACES - 1);
        start..start + (self.0 >> (TAG_BITS + HALF)) as usize
    }

    /// How many values it stands for.
    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        if self.is_set() { (self.0 >> (TAG_BITS + HALF)) as usize } else { usize::from(!self.is_missing()) }
    }

    #[inline(always)]
    pub(crate) fn content(self) -> Content {
        if let Some(float) = self.as_float() {
            return Content::Float(float);
        }
        match self.tag() {
            SPELLED => Content::Spelled(self.payload()),
            INTEGER => Content::Integer(self.0 as i64 >> TAG_BITS),
            WIDE => Content::Wide(self.payload()),
            TEXT => Content::Text(self.span().start, self.span().end),
            OBJECT => Content::Object,
            SET => Content::Set(self.span().start, self.span().end),
            _ => Content::Missing,
        }
    }
}
