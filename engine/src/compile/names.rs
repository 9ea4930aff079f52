//! Recognising an attribute that a host names, in a few instructions. Every sensor of every reading is looked up.

/// A name's length and its first and last bytes, which for up to 16 are all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Spelling(u64, u64, usize);

const LONGEST_SPELLED: usize = 16;

/// Some of the bytes, from `start` on.
#[inline(always)]
fn at<const COUNT: usize>(bytes: &[u8], start: usize) -> [u8; COUNT] {
    bytes[start..][..COUNT].try_into().expect("it has that length")
}

impl Spelling {
    #[inline(always)]
    fn of(name: &str) -> Self {
        let bytes = name.as_bytes();
        let (head, tail) = match bytes.len() {
            length @ 4..8 => {
                (u32::from_le_bytes(at(bytes, 0)).into(), u32::from_le_bytes(at(bytes, length - 4)).into())
            }
            length @ 8.. => (u64::from_le_bytes(at(bytes, 0)), u64::from_le_bytes(at(bytes, length - 8))),
            0 => (0, 0),
            length => (u64::from(bytes[0]) << 8 | u64::from(bytes[length / 2]), bytes[length - 1].into()),
        };
        Self(head, tail, bytes.len())
    }

    #[inline(always)]
    fn hash(self) -> usize {
        ((self.0 ^ self.1.rotate_left(29) ^ self.2 as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
    }
}

/// It fills one line of the processor's cache.
#[derive(Clone, Debug)]
#[repr(align(64))]
struct Entry<T> {
    spelling: Spelling,
    name: Box<str>,
    /// `None` in a vacant place.
    meaning: Option<T>,
}

/// A fixed table of names and what they mean. It is less than a sixth full, so a search seldom goes past its first place.
#[derive(Clone, Debug)]
pub(crate) struct Names<T>(Box<[Entry<T>]>);

impl<T: Copy> Names<T> {
    pub(crate) fn new<'a>(entries: impl ExactSizeIterator<Item = (&'a str, T)>) -> Self {
        let vacant = Entry { spelling: Spelling::of(""), name: Box::default(), meaning: None };
        let mut places = vec![vacant; (6 * entries.len() + 1).next_power_of_two()];
        let mask = places.len() - 1;
        for (name, meaning) in entries {
            let spelling = Spelling::of(name);
            let mut place = spelling.hash() & mask;
            while places[place].meaning.is_some() {
                place = (place + 1) & mask;
            }
            places[place] = Entry { spelling, name: name.into(), meaning: Some(meaning) };
        }
        Self(places.into())
    }

    #[inline(always)]
    pub(crate) fn find(&self, name: &str) -> Option<T> {
        let (spelling, mask) = (Spelling::of(name), self.0.len().checked_sub(1)?);
        let mut place = spelling.hash();
        loop {
            let entry = &self.0[place & mask];
            if entry.spelling == spelling && (name.len() <= LONGEST_SPELLED || *entry.name == *name) {
                return entry.meaning;
            } else if entry.meaning.is_none() {
                return None;
            }
            std::hint::cold_path();
            place += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_in_any_one_byte_are_told_apart() {
        for length in 0..40 {
            let plain = "a".repeat(length);
            let names = Names::new([(&*plain, ())].into_iter());
            assert!(names.find(&plain).is_some() && names.find(&"a".repeat(length + 1)).is_none());
            for place in 0..length {
                assert!(names.find(&format!("{}b{}", &plain[..place], &plain[place + 1..])).is_none());
            }
        }
    }
}
