//! Differential tests against `verify_strict` and dalek's own multiplication.

use ed25519_dalek::{Signer, SigningKey};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(9421), ..ProptestConfig::with_cases(cases) }
}

/// Asserts that both verifiers agree, and returns what they say.
fn agreed(table: &KeyTable, message: &[u8], signature: &[u8; 64]) -> bool {
    let strict = table.key.verify_strict(message, &Signature::from_bytes(signature)).is_ok();
    assert_eq!(table.verifies(message, signature), strict, "{signature:02x?}");
    strict
}

/// Signs with a chosen secret, nonce and encoding of R, which no honest signer would allow.
fn sign(key: &VerifyingKey, a: Scalar, r: Scalar, r_bytes: [u8; 32], message: &[u8]) -> [u8; 64] {
    let hash = Sha512::new().chain_update(r_bytes).chain_update(key).chain_update(message);
    let k = Scalar::from_bytes_mod_order_wide(&hash.finalize().into());
    Signature::from_components(r_bytes, (r + k * a).to_bytes()).to_bytes()
}

fn table_for(a: Scalar, torsion: EdwardsPoint) -> KeyTable {
    KeyTable::new(&VerifyingKey::from(EdwardsPoint::mul_base(&a) + torsion)).unwrap()
}

/// Adds the group order to S: the same scalar, in an encoding that must be refused.
fn with_s_plus_order(mut signature: [u8; 64]) -> [u8; 64] {
    let mut carry = 1;
    for (byte, order_less_one) in signature[32..].iter_mut().zip((-Scalar::ONE).to_bytes()) {
        let sum = u16::from(*byte) + u16::from(order_less_one) + carry;
        (*byte, carry) = (sum as u8, sum >> 8);
    }
    signature
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn honest_signatures_pass_and_any_flipped_bit_fails(
        seed: [u8; 32],
        message: Vec<u8>,
        bits in prop::collection::vec(0..512_usize, 24),
    ) {
        let key = SigningKey::from_bytes(&seed);
        let table = KeyTable::new(&key.verifying_key()).unwrap();
        let signature = key.sign(&message).to_bytes();
        prop_assert!(agreed(&table, &message, &signature));
        prop_assert!(!agreed(&table, &[&message[..], b"x"].concat(), &signature));
        prop_assert!(!agreed(&table, &message, &with_s_plus_order(signature)));
        prop_assert!(!table.verifies(&message, &signature[..63]));
        for bit in bits {
            let mut changed = signature;
            changed[bit / 8] ^= 1 << (bit % 8);
            prop_assert!(!agreed(&table, &message, &changed));
        }
    }

    #[test]
    fn multiples_agree_with_plain_multiplication(point: [u8; 32], scalar: [u8; 32]) {
        let point = EdwardsPoint::mul_base(&Scalar::from_bytes_mod_order(point)) + EIGHT_TORSION[1];
        assert_multiplies::<5>(point, &[Scalar::from_bytes_mod_order(scalar)]);
    }
}

fn assert_multiplies<const BITS: usize>(point: EdwardsPoint, scalars: &[Scalar]) {
    let multiples = Multiples::<BITS>::of(point);
    for scalar in scalars {
        let mut terms = Vec::new();
        multiples.gather(scalar, &mut terms);
        assert_eq!(add_up(&terms), point * scalar, "{BITS} bits, {scalar:?}");
    }
}

#[test]
fn extreme_scalars_carry_correctly() {
    let mut scalars = vec![Scalar::ZERO, -Scalar::ONE, -Scalar::from(2_u8)];
    let mut power = Scalar::ONE;
    for _ in 0..253 {
        scalars.extend([power, power - Scalar::ONE, power + Scalar::ONE]);
        power += power;
    }
    for byte in [0x7f, 0x80, 0x81, 0xaa, 0xff] {
        let mut bytes = [byte; 32];
        bytes[31] &= 0x0f;
        scalars.push(Scalar::from_bytes_mod_order(bytes));
    }
    let point = ED25519_BASEPOINT_POINT + EIGHT_TORSION[3];
    assert_multiplies::<BASE_DIGIT_BITS>(point, &scalars);
    assert_multiplies::<KEY_DIGIT_BITS>(point, &scalars);
}

#[test]
fn mixed_order_keys_and_nonces_get_the_same_answers() {
    let (a, r) = (Scalar::from(0x5eed_u64), Scalar::from(0xfeed_u64));
    let mut answers = Vec::new();
    for key_torsion in EIGHT_TORSION {
        let table = table_for(a, key_torsion);
        for (nonce_torsion, message) in EIGHT_TORSION.iter().cycle().zip(0..64_u8) {
            let r_bytes = (EdwardsPoint::mul_base(&r) + nonce_torsion).compress().to_bytes();
            answers.push(agreed(&table, &[message], &sign(&table.key, a, r, r_bytes, &[message])));
        }
    }
    // The torsion cancels about one time in eight, so both answers must have been compared.
    assert!(answers.iter().filter(|&&passed| passed).count() > 32 && answers.contains(&false));
}

#[test]
fn small_order_and_non_canonical_r_never_pass() {
    let a = Scalar::from(0x5eed_u64);
    let mut encodings = SMALL_ORDER.map(|point| point.to_bytes()).to_vec();
    // Every y from p to 2^255 - 1, and then each encoding with its sign bit flipped.
    for low in 0xed..=0xff {
        let mut bytes = [0xff; 32];
        (bytes[0], bytes[31]) = (low, 0x7f);
        encodings.push(bytes);
    }
    for mut bytes in encodings.clone() {
        bytes[31] ^= 0x80;
        encodings.push(bytes);
    }
    // With a zero nonce, the equation holds for R = identity under the first key, and for each
    // small-order R under the second, one time in eight.
    for table in [table_for(a, EdwardsPoint::identity()), table_for(a, EIGHT_TORSION[1])] {
        for (&r_bytes, message) in encodings.iter().flat_map(|r| (0..24_u8).map(move |m| (r, m))) {
            let signature = sign(&table.key, a, Scalar::ZERO, r_bytes, &[message]);
            assert!(!agreed(&table, &[message], &signature));
        }
    }
}

#[test]
fn small_order_keys_get_no_table() {
    assert!(EIGHT_TORSION.iter().all(|&point| KeyTable::new(&point.into()).is_none()));
}
