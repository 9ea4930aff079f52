//! Streams in the zstd format that can be read up to each flush.
//!
//! The reference library compresses faster and smaller, but it is C, so WebAssembly has one in Rust. Each reads what
//! the other has written.

#[cfg(any(test, target_family = "wasm"))]
mod pure_rust;
#[cfg(not(target_family = "wasm"))]
mod reference;

#[cfg(target_family = "wasm")]
pub(super) use pure_rust::{Compressor, Decompressor, compress_whole};
#[cfg(not(target_family = "wasm"))]
pub(super) use reference::{Compressor, Decompressor, compress_whole};

/// One of zstd's fast levels. Readings are already differences, so the others gain too little for their time.
const LEVEL: i32 = -1;
/// How far back the compressor of a stream looks, as a power of two. A reader refuses more, and so is never asked for
/// much memory.
const WINDOW_LOG: u32 = 17;

#[cfg(all(test, not(target_family = "wasm")))]
mod tests {
    use super::*;
    use crate::symbol::Random;

    /// Pieces from none to several windows long, which repeat one another in part.
    fn pieces() -> Vec<Vec<u8>> {
        let mut random = Random::new(1);
        let mut piece = |words| (0..words).flat_map(|_| random.below(300).pow(5).to_le_bytes()).collect();
        [40, 0, 1, 70_000, 500, 16_384, 3].map(&mut piece).into()
    }

    /// Writes two streams of the pieces with one module, and reads each piece back with another.
    macro_rules! assert_reads {
        ($reader:ident, $writer:ident) => {
            let (mut writer, mut reader) = ($writer::Compressor::new().unwrap(), $reader::Decompressor::new().unwrap());
            for _ in 0..2 {
                writer.restart().unwrap();
                reader.restart().unwrap();
                for piece in pieces() {
                    let (mut stored, mut content) = (Vec::new(), Vec::new());
                    writer.append(&piece, &mut stored).unwrap();
                    let mut rest = &stored[..];
                    while content.len() < piece.len() || !rest.is_empty() {
                        rest = &rest[reader.append(rest, &mut content, 5000).unwrap()..];
                    }
                    assert!(content == piece && (piece.len() < 1000 || stored.len() < piece.len()));

                    let whole = $writer::compress_whole(&piece).unwrap();
                    content.clear();
                    $reader::Decompressor::for_whole().unwrap().append(&whole, &mut content, piece.len() + 1).unwrap();
                    assert!(content == piece);
                }
            }
        };
    }

    #[test]
    fn each_library_reads_what_the_other_has_written() {
        assert_reads!(reference, pure_rust);
        assert_reads!(pure_rust, reference);
    }
}
