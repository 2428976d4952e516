//! Checks signatures, with two bounded shortcuts: a memory of those that have verified, and tables
//! for the Ed25519 keys that have verified something.

use std::time::Duration;

use super::table::KeyTable;
use super::{Algorithm, Key, PublicKey};
use crate::Timestamp;

/// Agents reuse a signature for up to an hour, and few are at one site at once.
const REMEMBERED: usize = 1024;
/// A real base and signature take about 400 bytes. Longer ones are checked each time.
const MAX_REMEMBERED_BYTES: usize = 2048;

/// More keys than a site sees in steady use. The rest take the library's own path.
const MAX_TABLES: usize = 12;
/// Strangers choose the keys of discovered signers, so those may hold only a few tables.
const MAX_DISCOVERED_TABLES: usize = 4;
/// A table costs some thirty checks to build, so one that is in use is never displaced.
const TABLE_IDLE: Duration = Duration::from_secs(60);

pub(crate) struct Checker {
    /// Each slot holds the whole of what verified, so a hit depends on no hash.
    remembered: Vec<Vec<u8>>,
    tables: Vec<TableSlot>,
}

struct TableSlot {
    table: KeyTable,
    discovered: bool,
    verified_at: Timestamp,
}

impl Checker {
    pub(crate) fn new() -> Self {
        Self { remembered: vec![Vec::new(); REMEMBERED], tables: Vec::new() }
    }

    pub(crate) fn verifies(
        &mut self,
        (key, algorithm): (&Key, Algorithm),
        (base, signature): (&[u8], &[u8]),
        discovered: bool,
        now: Timestamp,
    ) -> bool {
        let lengths = [algorithm as usize, signature.len()].map(usize::to_le_bytes);
        let parts = [lengths.as_flattened(), signature, key.thumbprint().as_bytes(), base];
        let slot = slot_of(signature);
        let rest = parts.iter().try_fold(&self.remembered[slot][..], |memory, part| {
            // In Wasm, `==` compares one byte at a time.
            memchr::arch::all::is_prefix(memory, part).then(|| &memory[part.len()..])
        });
        if rest.is_some_and(<[u8]>::is_empty) {
            return true;
        }
        let verified = match (&key.public, algorithm) {
            (PublicKey::Ed25519(public), Algorithm::Ed25519) => {
                if let Some(slot) = self.tables.iter_mut().find(|slot| slot.table.is_for(public)) {
                    slot.table.verifies(base, signature).then(|| slot.verified_at = now).is_some()
                } else {
                    let verified = key.public.verifies(algorithm, base, signature);
                    verified.then(|| self.offer_table(public, discovered, now)).is_some()
                }
            }
            (public, _) => public.verifies(algorithm, base, signature),
        };
        let bytes = parts.iter().map(|part| part.len()).sum();
        if verified && bytes <= MAX_REMEMBERED_BYTES {
            let memory = &mut self.remembered[slot];
            memory.clear();
            memory.reserve_exact(bytes);
            parts.iter().for_each(|part| memory.extend_from_slice(part));
        }
        verified
    }

    fn offer_table(&mut self, key: &ed25519_dalek::VerifyingKey, discovered: bool, now: Timestamp) {
        let is_full = |tables: &[TableSlot]| {
            let strangers = tables.iter().filter(|slot| slot.discovered).count();
            tables.len() >= MAX_TABLES || (discovered && strangers >= MAX_DISCOVERED_TABLES)
        };
        if is_full(&self.tables) {
            let is_idle = |slot: &TableSlot| {
                (slot.discovered || !discovered) && slot.verified_at + TABLE_IDLE < now
            };
            let Some(idle) = self.tables.iter().position(is_idle) else { return };
            self.tables.swap_remove(idle);
        }
        let table = KeyTable::new(key);
        self.tables.extend(table.map(|table| TableSlot { table, discovered, verified_at: now }));
    }
}

/// The bytes of a real signature are as good as random. A signer who grinds them can only displace
/// other memories, which costs those one check.
fn slot_of(signature: &[u8]) -> usize {
    signature.iter().skip(8).take(2).fold(0, |slot, &byte| slot << 8 | usize::from(byte))
        % REMEMBERED
}

#[cfg(test)]
mod tests {
    use ed25519_dalek::{Signer, SigningKey};

    use super::*;

    fn signed(seed: u8, base: &[u8]) -> (Key, [u8; 64]) {
        let private = SigningKey::from_bytes(&[seed; 32]);
        let key = Key::from_jwk(&PublicKey::Ed25519(private.verifying_key()).to_jwk()).unwrap();
        (key, private.sign(base).to_bytes())
    }

    fn check(checker: &mut Checker, key: &Key, base: &[u8], signature: &[u8], secs: u64) -> bool {
        checker.verifies(
            (key, Algorithm::Ed25519),
            (base, signature),
            false,
            Timestamp::from_secs(secs),
        )
    }

    #[test]
    fn a_memory_serves_only_the_same_key_base_and_signature() {
        let mut checker = Checker::new();
        let ((key, signature), (other_key, _)) = (signed(1, b"base"), signed(2, b""));
        assert!(check(&mut checker, &key, b"base", &signature, 0));
        assert!(!checker.remembered[slot_of(&signature)].is_empty());
        assert!(check(&mut checker, &key, b"base", &signature, 0));
        assert!(!check(&mut checker, &other_key, b"base", &signature, 0));
        assert!(!check(&mut checker, &key, b"bas", &signature, 0));
        assert!(!check(&mut checker, &key, b"base2", &signature, 0));
        assert!(!check(&mut checker, &key, b"base", &signature[..63], 0));
    }

    #[test]
    fn tables_are_earned_bounded_and_given_up_when_idle() {
        let mut checker = Checker::new();
        let (key, signature) = signed(0, b"base");
        assert!(!check(&mut checker, &key, b"forged", &signature, 0));
        assert!(checker.tables.is_empty());

        for (key, signature) in (1..=MAX_TABLES as u8 + 2).map(|seed| signed(seed, b"base")) {
            assert!(check(&mut checker, &key, b"base", &signature, 0));
        }
        assert_eq!(checker.tables.len(), MAX_TABLES);

        assert!(check(&mut checker, &key, b"base", &signature, 61));
        assert_eq!(checker.tables.len(), MAX_TABLES);
        assert_eq!(checker.tables.last().unwrap().verified_at, Timestamp::from_secs(61));
    }
}
