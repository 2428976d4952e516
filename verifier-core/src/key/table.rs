//! Ed25519 verification from precomputed multiples of the base point and of the key.
//!
//! A site sees few keys, again and again. With a table for each, `[S]B - [k]A` is one addition for
//! each digit of `S` and `k`, and no doublings. Every input is public, so variable time is safe.
//! It accepts exactly what `ed25519_dalek::VerifyingKey::verify_strict` accepts.

use std::sync::LazyLock;

use curve25519_dalek::constants::{ED25519_BASEPOINT_POINT, EIGHT_TORSION};
use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::traits::Identity;
use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::{Signature, VerifyingKey};
use sha2::{Digest, Sha512};

/// Each bit more saves additions, and doubles the table. These take 3.8 MiB once, and 1.1 MiB a key.
const BASE_DIGIT_BITS: usize = 11;
const KEY_DIGIT_BITS: usize = 9;
const MAX_TERMS: usize = Multiples::<BASE_DIGIT_BITS>::ROWS + Multiples::<KEY_DIGIT_BITS>::ROWS;

static BASE: LazyLock<Multiples<BASE_DIGIT_BITS>> =
    LazyLock::new(|| Multiples::of(ED25519_BASEPOINT_POINT));

static SMALL_ORDER: LazyLock<[CompressedEdwardsY; 8]> =
    LazyLock::new(|| EdwardsPoint::compress_batch(&EIGHT_TORSION));

pub(super) struct KeyTable {
    key: VerifyingKey,
    negated: Multiples<KEY_DIGIT_BITS>,
}

impl KeyTable {
    /// `verify_strict` accepts nothing under a key of small order, so such a key gets no table.
    pub(super) fn new(key: &VerifyingKey) -> Option<Self> {
        (!key.is_weak()).then(|| Self { key: *key, negated: Multiples::of(-key.to_edwards()) })
    }

    pub(super) fn is_for(&self, key: &VerifyingKey) -> bool {
        self.key.as_bytes() == key.as_bytes()
    }

    pub(super) fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        let Ok(signature) = Signature::from_slice(signature) else { return false };
        let Some(s) = Scalar::from_canonical_bytes(*signature.s_bytes()).into_option() else {
            return false;
        };
        let r = signature.r_bytes();
        let hash = Sha512::new().chain_update(r).chain_update(self.key).chain_update(message);
        let k = Scalar::from_bytes_mod_order_wide(&hash.finalize().into());

        // The terms are copied out first, so that their cache misses overlap.
        let mut terms = Vec::with_capacity(MAX_TERMS);
        BASE.gather(&s, &mut terms);
        self.negated.gather(&k, &mut terms);
        let sum = add_up(&terms);
        // Compression is canonical. So equal bytes show that R is a point, canonically encoded, and
        // then only eight encodings have small order.
        sum.compress().as_bytes() == r && SMALL_ORDER.iter().all(|point| point.as_bytes() != r)
    }
}

/// A point, and whether it is to be subtracted.
type Term = (EdwardsPoint, bool);

fn add_up(terms: &[Term]) -> EdwardsPoint {
    let mut sum = EdwardsPoint::identity();
    for term in terms {
        match term {
            (point, false) => sum += point,
            (point, true) => sum -= point,
        }
    }
    sum
}

/// Row `i` holds `d * 2^(BITS * i) * P` for each `d` in `1..=2^(BITS - 1)`. Digits are signed, which
/// halves the rows.
struct Multiples<const BITS: usize>(Vec<EdwardsPoint>);

impl<const BITS: usize> Multiples<BITS> {
    const ROW: usize = 1 << (BITS - 1);
    /// A reduced scalar has 253 bits, and the last carry needs one more.
    const ROWS: usize = 254_usize.div_ceil(BITS);

    fn of(point: EdwardsPoint) -> Self {
        let mut multiples = Vec::with_capacity(Self::ROWS * Self::ROW);
        let mut unit = point;
        for _ in 0..Self::ROWS {
            let mut multiple = EdwardsPoint::identity();
            for _ in 0..Self::ROW {
                multiple += unit;
                multiples.push(multiple);
            }
            unit = multiple + multiple;
        }
        Self(multiples)
    }

    /// The terms that add up to `scalar * P`.
    fn gather(&self, scalar: &Scalar, terms: &mut Vec<Term>) {
        let mut bytes = scalar.as_bytes().iter();
        let (mut pending, mut pending_bits, mut carry) = (0, 0, 0);
        for row in self.0.chunks_exact(Self::ROW) {
            while pending_bits < BITS {
                pending |= usize::from(*bytes.next().unwrap_or(&0)) << pending_bits;
                pending_bits += 8;
            }
            let digit = pending % (1 << BITS) + carry;
            (pending, pending_bits) = (pending >> BITS, pending_bits - BITS);
            carry = usize::from(digit > Self::ROW);
            if let Some(index) = digit.abs_diff(carry << BITS).checked_sub(1) {
                terms.push((row[index], carry == 1));
            }
        }
    }
}

#[cfg(test)]
mod tests;
