//! Grøstl-256 for the ATmega128.
//!
//! Both variants define the three functions that `groestl256.c` calls, each of which adds a
//! permutation's result to the chaining value.
//!
//! The S-box and the doubles are page-aligned in SRAM. A byte loaded into the low half of a pointer
//! is then an address, and the result of one look-up can land in the pointer for the next.
//!
//! | | `fast` | `balanced` |
//! |---|---|---|
//! | Code | First and last round unrolled, around a loop of two rounds | A loop of one round each for P and Q |
//! | State in memory | Fixed addresses, which leaves all three pointers to the tables | Through Y; one XOR turns it from the state read to the state written |
//! | Bytes kept in registers | 17 | 15 |
//! | Q's complement | Folded into a second S-box | 0xff / 4 is added to x, which complements the whole column |
//! | h ⊕ m and feed-forward | Inside the first and last round | Separate passes |
//! | Output transformation | Its last round computes only the digest's four columns | A whole P |

mod balanced;
mod fast;
mod mix_bytes;
mod round;
mod specification;

use crate::Generator;
use crate::compiler::{Listing, Memory};

pub(super) const GENERATORS: &[Generator] = &[
    Generator::fixed("groestl256.balanced@atmega128", |_| balanced::generate()),
    Generator::fixed("groestl256.fast@atmega128", |_| fast::generate()),
];

/// h ← h ⊕ P(h ⊕ m), with h at r25:r24 and m at r23:r22.
const ADD_P: &str = "groestl256_add_p";
/// h ← h ⊕ Q(m), likewise.
const ADD_Q: &str = "groestl256_add_q";
/// h ← h ⊕ P(h), of which only the second half is promised.
const OUTPUT: &str = "groestl256_output";

const SBOX: &str = "groestl256_sbox";
const TIMES_2: &str = "groestl256_times2";
/// Two states, which the rounds read and write in turn.
const STATES: &str = "groestl256_states";

/// The S-box and the doubles, in SRAM.
fn common_tables(out: &mut Listing) {
    table(out, SBOX, &specification::sbox());
    table(out, TIMES_2, &specification::times_2_table());
}

/// A table on a page of its own, so that an index is the low half of an address.
fn table(out: &mut Listing, name: &str, entries: &[u8; 256]) {
    out.table(Memory::Ram, name, entries.len(), entries);
}
