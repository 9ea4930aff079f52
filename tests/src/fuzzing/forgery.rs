//! Giving edited logs and snapshots the checksums that they would need, as `docs/formats.md` defines them.

use tercel::{
    Snapshot,
    log::{MAGIC, VERSION},
};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};
use zstd::stream::raw::{CParameter, Decoder, Operation};

const KNOWLEDGE: u64 = 2;
pub const TICKS: u64 = 4;

#[derive(Clone)]
pub struct Frame {
    pub kind: u64,
    pub index: u64,
    /// Expanded.
    pub content: Vec<u8>,
}

fn words<const N: usize>(bytes: &mut &[u8]) -> Option<[u64; N]> {
    let words = bytes.split_off(..8 * N)?.as_chunks().0;
    Some(std::array::from_fn(|place| u64::from_le_bytes(words[place])))
}

/// The frames of a sound log.
pub fn unseal_log(log: &[u8]) -> Vec<Frame> {
    let (mut rest, mut frames, mut stream) = (&log[MAGIC.len() + 4..], Vec::new(), Decoder::new().unwrap());
    while let Some([kind, index, lengths, _, _]) = words(&mut rest) {
        let (stored, mut content) =
            (rest.split_off(..lengths as u32 as usize).unwrap(), vec![0; (lengths >> 32) as usize]);
        if kind == KNOWLEDGE {
            content = zstd::decode_all(stored).unwrap();
        } else if !stored.is_empty() {
            if kind != TICKS {
                stream.reinit().unwrap();
            }
            assert_eq!(stream.run_on_buffers(stored, &mut content).unwrap().bytes_written, content.len());
        }
        frames.push(Frame { kind, index, content });
    }
    frames
}

pub fn seal_log(frames: &[Frame]) -> Vec<u8> {
    let (mut log, mut chain) = ([&MAGIC[..], &VERSION.to_le_bytes()].concat(), VERSION.into());
    let mut compressor = zstd::bulk::Compressor::new(-1).unwrap();
    compressor.set_parameter(CParameter::WindowLog(17)).unwrap();
    for Frame { kind, index, content } in frames {
        let stored = compressor.compress(content).unwrap();
        let header = [*kind, *index, stored.len() as u64 | (content.len() as u64) << 32, xxh3_64(&stored)];
        let header = header.map(u64::to_le_bytes);
        chain = xxh3_64_with_seed(header.as_flattened(), chain);
        log.extend([header.as_flattened(), &chain.to_le_bytes(), &stored].concat());
    }
    log
}

/// Frames as plain bytes, with no compression and no checksums.
pub fn join_frames(frames: &[Frame]) -> Vec<u8> {
    let plain = |Frame { kind, index, content }: &Frame| {
        [[*kind, *index, content.len() as u64].map(u64::to_le_bytes).as_flattened(), content].concat()
    };
    frames.iter().flat_map(plain).collect()
}

pub fn split_frames(mut bytes: &[u8]) -> Vec<Frame> {
    let next = || {
        let [kind, index, length] = words(&mut bytes)?;
        Some(Frame { kind, index, content: bytes.split_off(..length as usize)?.into() })
    };
    std::iter::from_fn(next).collect()
}

/// The same snapshot of the newest version, with the checksum that its content has.
pub fn seal_snapshot(snapshot: &Snapshot) -> Option<Snapshot> {
    // MessagePack's marks for a list of two, of three and of four.
    const LISTS: [u8; 3] = [0x92, 0x93, 0x94];
    let packed = rmp_serde::to_vec(snapshot).unwrap();
    // A map of one variant, whose value is a list of the checksum, the state, any details and the membership.
    let (head, mut content) = packed.split_at(3 + "tercel-agent-2".len());
    // The state and the details are hashed as a list of their own.
    let depth = LISTS[1..].iter().position(|list| head.ends_with(&[*list]))? + 1;
    rmp_serde::from_read::<_, u64>(&mut content).unwrap();
    let checksum = xxh3_64(&[&vec![LISTS[0]; depth], content].concat());
    rmp_serde::from_slice(&[head, &rmp_serde::to_vec(&checksum).unwrap(), content].concat()).ok()
}

/// The content of a roster's, a session's or a body's snapshot, as it is stored with its checksum.
pub fn seal(bytes: &[u8]) -> serde_json::Value {
    serde_json::json!({"checksum": xxh3_64(bytes), "bytes": bytes})
}
