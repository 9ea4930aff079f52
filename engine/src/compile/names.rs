//! Recognising an attribute that a host names, in a few instructions. Every sensor of every reading is looked up.

/// A name's length and its first and last bytes, which for up to 16 are all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Spelling(u64, u64, usize);

const LONGEST_SPELLED: usize = 16;

impl Spelling {
    #[inline(always)]
    fn of(name: &str) -> Self {
        let bytes = name.as_bytes();
        let (head, tail) = if let Some((head, tail)) = bytes.first_chunk().zip(bytes.last_chunk()) {
            (u64::from_le_bytes(*head), u64::from_le_bytes(*tail))
        } else if let Some((head, tail)) = bytes.first_chunk().zip(bytes.last_chunk()) {
            (u32::from_le_bytes(*head).into(), u32::from_le_bytes(*tail).into())
        } else if let Some((&head, &tail)) = bytes.first().zip(bytes.last()) {
            (u64::from(head) << 8 | u64::from(bytes[bytes.len() / 2]), tail.into())
        } else {
            (0, 0)
        };
        Self(head, tail, bytes.len())
    }

    #[inline(always)]
    fn hash(self) -> usize {
        ((self.0 ^ self.1.rotate_left(29) ^ self.2 as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
    }
}

#[derive(Clone, Debug)]
struct Entry<T> {
    spelling: Spelling,
    name: Box<str>,
    meaning: T,
}

/// A fixed table of names and what they mean. It is less than a quarter full, so a search seldom goes past its first place.
#[derive(Clone, Debug)]
pub(crate) struct Names<T>(Box<[Option<Entry<T>>]>);

impl<T: Copy> Names<T> {
    pub(crate) fn new<'a>(entries: impl ExactSizeIterator<Item = (&'a str, T)>) -> Self {
        let mut places = vec![None; (4 * entries.len() + 1).next_power_of_two()];
        let mask = places.len() - 1;
        for (name, meaning) in entries {
            let spelling = Spelling::of(name);
            let mut place = spelling.hash() & mask;
            while places[place].is_some() {
                place = (place + 1) & mask;
            }
            places[place] = Some(Entry { spelling, name: name.into(), meaning });
        }
        Self(places.into())
    }

    #[inline(always)]
    pub(crate) fn find(&self, name: &str) -> Option<T> {
        let spelling = Spelling::of(name);
        let mut place = spelling.hash();
        loop {
            let entry = self.0[place & (self.0.len() - 1)].as_ref()?;
            if entry.spelling == spelling && (name.len() <= LONGEST_SPELLED || *entry.name == *name) {
                return Some(entry.meaning);
            }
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
