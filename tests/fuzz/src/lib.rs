//! Joins the targets of `tercel_tests::fuzzing` to libFuzzer.

use std::sync::OnceLock;

pub use libfuzzer_sys;
use tercel::Random;
pub use tercel_tests::fuzzing;

/// Makes a binary of the target with this name.
#[macro_export]
macro_rules! fuzz {
    ($target:ident) => {
        use $crate::{fuzzing::$target, libfuzzer_sys};

        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(($target.run)(bytes)));
        libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], length: usize, most: usize, seed: u32| {
            $crate::mutate($target, bytes, length, most, seed)
        });
    };
}

/// Changes the input in the first `length` bytes, and returns its new length. It starts again from a sample, spoils the
/// input in a way that keeps its structure, or leaves it to libFuzzer. So a run needs no corpus to start from.
pub fn mutate(target: fuzzing::Target, bytes: &mut [u8], length: usize, most: usize, seed: u32) -> usize {
    static SAMPLES: OnceLock<Vec<Vec<u8>>> = OnceLock::new();
    let (samples, random) = (SAMPLES.get_or_init(target.samples), &mut Random::new(seed.into()));
    let spoiled = match random.below(8) {
        0 | 1 => return libfuzzer_sys::fuzzer_mutate(bytes, length, most),
        2..6 if length > 1 => (target.spoil)(random, &[bytes[..length].to_vec()]),
        _ => (target.spoil)(random, samples),
    };
    let length = spoiled.len().min(most);
    bytes[..length].copy_from_slice(&spoiled[..length]);
    length
}
