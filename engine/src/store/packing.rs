//! Records in about a third of their size, for an agent that waits for its turn in a crowd.
//!
//! A small agent needs only two bytes of each handle, and few of most numbers. This is no stored format.

use crate::{
    store::Handle,
    symbol::{Identifier, Value},
};

/// The largest agent that is packed, in bytes. No record is under 8 bytes long, so its handles fit in two.
pub(crate) const LARGEST_PACKED: usize = 8 << 16;

/// A field of a record.
pub(crate) trait Bits: Copy {
    fn widen(self) -> u64;
    /// `bits` come from `widen`.
    fn narrow(bits: u64) -> Self;
}

pub(crate) trait Packable: Sized {
    const BYTES: usize;
    /// Returns the bits of its numbers that did not fit, so 0 if it can be unpacked.
    fn pack(&self, bytes: &mut [u8]) -> u64;
    fn unpack(bytes: &[u8]) -> Self;
}

#[inline(always)]
pub(crate) fn put<const WIDTH: usize>(bytes: &mut &mut [u8], bits: u64) -> u64 {
    let (own, rest) = std::mem::take(bytes).split_at_mut(WIDTH);
    own.copy_from_slice(&bits.to_le_bytes()[..WIDTH]);
    *bytes = rest;
    bits.checked_shr(8 * WIDTH as u32).unwrap_or(0)
}

#[inline(always)]
pub(crate) fn take<const WIDTH: usize>(bytes: &mut &[u8]) -> u64 {
    let mut whole = [0; 8];
    let (own, rest) = bytes.split_at(WIDTH);
    whole[..WIDTH].copy_from_slice(own);
    *bytes = rest;
    u64::from_le_bytes(whole)
}

/// Lists every field of a record: its handles, then the others with their widths in bytes, and last any that are left
/// out, to be worked out again.
macro_rules! packable {
    ($record:ty { $($link:ident),* ; $($number:ident: $width:literal),* $(; $($derived:ident),*)? }) => {
        impl $crate::store::packing::Packable for $record {
            const BYTES: usize = 2 * [$(stringify!($link)),*].len() $(+ $width)*;

            #[inline(always)]
            fn pack(&self, mut bytes: &mut [u8]) -> u64 {
                use $crate::store::packing::{Bits, put};
                $(
                    let lost = put::<2>(&mut bytes, self.$link.widen());
                    debug_assert!(lost == 0);
                )*
                0 $(| put::<$width>(&mut bytes, self.$number.widen()))*
            }

            #[inline(always)]
            fn unpack(mut bytes: &[u8]) -> Self {
                use $crate::store::packing::{Bits, take};
                Self {
                    $($link: Bits::narrow(take::<2>(&mut bytes)),)*
                    $($number: Bits::narrow(take::<$width>(&mut bytes)),)*
                    $($($derived: Default::default(),)*)?
                }
            }
        }
    };
}

/// Makes a type a field, by the two ways between it and a number.
macro_rules! bits {
    ($($field:ty: $widen:expr, $narrow:expr;)*) => {$(
        impl $crate::store::packing::Bits for $field {
            #[inline(always)]
            fn widen(self) -> u64 {
                let widen: fn(Self) -> u64 = $widen;
                widen(self)
            }

            #[inline(always)]
            fn narrow(bits: u64) -> Self {
                let narrow: fn(u64) -> Self = $narrow;
                narrow(bits)
            }
        }
    )*};
}

pub(crate) use {bits, packable};

bits! {
    bool: u64::from, |bits| bits != 0;
    u8: u64::from, |bits| bits as u8;
    u16: u64::from, |bits| bits as u16;
    u32: u64::from, |bits| bits as u32;
    u64: |bits| bits, |bits| bits;
    f64: f64::to_bits, f64::from_bits;
    Value: Value::low_bits, Value::from_low_bits;
    Identifier: |name| name.number() << 8 | u64::from(name.letter()), |bits| Identifier::new(bits as u8, bits >> 8);
}

impl<T> Bits for Handle<T> {
    #[inline(always)]
    fn widen(self) -> u64 {
        self.raw().into()
    }

    #[inline(always)]
    fn narrow(bits: u64) -> Self {
        Self::from_raw(bits as u32)
    }
}

/// An agent's records on their way to being packed.
#[derive(Default)]
pub(crate) struct Packer {
    /// Only the first `length` count. The rest are kept, so that they need not be cleared each time.
    bytes: Vec<u8>,
    length: usize,
    /// Not 0 once something has failed to fit.
    pub(crate) lost: u64,
    /// A bit for each record of the arena in hand.
    pub(crate) marks: Vec<u64>,
}

impl Packer {
    pub(crate) fn clear(&mut self) {
        self.length = 0;
        self.lost = 0;
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    /// The next so many bytes, to fill.
    #[inline]
    pub(crate) fn extend(&mut self, bytes: usize) -> &mut [u8] {
        let start = self.length;
        self.length += bytes;
        if self.bytes.len() < self.length {
            self.bytes.resize(self.length, 0);
        }
        &mut self.bytes[start..self.length]
    }

    pub(crate) fn number(&mut self, number: u64) {
        put::<8>(&mut self.extend(8), number);
    }

    pub(crate) fn list<T: Packable>(&mut self, records: &[T]) {
        self.number(records.len() as u64);
        let places = self.extend(records.len() * T::BYTES).chunks_exact_mut(T::BYTES);
        self.lost |= records.iter().zip(places).fold(0, |lost, (record, bytes)| lost | record.pack(bytes));
    }
}

/// Reads what [`Packer::list`] wrote.
pub(crate) fn unpack_list<T: Packable>(bytes: &mut &[u8], records: &mut Vec<T>) {
    let length = take::<8>(bytes) as usize;
    let (own, rest) = bytes.split_at(length * T::BYTES);
    records.clear();
    records.extend(own.chunks_exact(T::BYTES).map(T::unpack));
    *bytes = rest;
}
