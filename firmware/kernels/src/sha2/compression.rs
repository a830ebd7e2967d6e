//! The compression function (FIPS 180-4, sections 6.2.2 and 6.4.2).
//!
//! Every value gets registers of its own, so renaming the working variables is free. What is
//! left to choose is the order of the work, which decides how much the allocator must reload.
//!
//! The schedule runs first. Rounds go in pairs, because consecutive Ch share two operands, and so
//! do consecutive Maj.

use std::array;

use super::constants::round_constants;
use super::message;
use super::sigma::{Term, sigma};
use crate::compiler::{Findings, Frame, Limb, Listing, Program, Target, Value};

/// A member of the family, with words of `N` bytes.
pub(super) struct Sha2<const N: usize> {
    pub name: &'static str,
    pub function: &'static str,
    /// The symbol of the static RAM.
    pub scratch: &'static str,
    pub rounds: usize,
    pub big_sigma0: [Term; 3],
    pub big_sigma1: [Term; 3],
    pub small_sigma0: [Term; 3],
    pub small_sigma1: [Term; 3],
}

impl<const N: usize> Sha2<N> {
    pub fn source(&self, findings: &Findings) -> String {
        let mut out = Listing::new(
            Target::Avr,
            &format!(
                "{}'s compression function, fully unrolled. Not re-entrant.\n\n\
             The message schedule comes first. The rounds then go in pairs, both T1 before\n\
             both T2, so that the second finds its operands in registers. Byte rotations\n\
             merge into the XORs, as Cheng, Dinu and Großschädl showed for SHA-512.",
                self.name
            ),
        );
        self.program(findings, self.rounds)
            .write_function(&mut out, self.function);
        out.finish()
    }

    /// A search needs only some of the `rounds`.
    pub fn program(&self, findings: &Findings, rounds: usize) -> Program {
        let mut program =
            Program::new(Target::Avr, Frame::Static(self.scratch), findings).in_pairs();
        let p = &mut program;
        let [state, block] = p.region("load", |p| p.pointer_arguments());
        let w = p.region("schedule", |p| self.schedule(p, block, rounds));
        let k: Vec<_> = round_constants(8 * N).take(rounds).collect();

        p.barrier();
        let mut v = p.region("load", |p| array::from_fn(|i| p.loaded(state, N * i)));
        for t in (0..rounds).step_by(2) {
            v = p.region("rounds", |p| {
                self.two_rounds(p, v, [k[t], k[t + 1]], [w[t], w[t + 1]])
            });
        }
        p.barrier();
        p.region("feed-forward", |p| {
            for (index, word) in v.into_iter().enumerate() {
                let sum = p.loaded(state, N * index);
                sum.add(p, word);
                p.store(state, N * index, sum);
            }
        });
        program
    }

    /// W[t] = σ1(W[t − 2]) + W[t − 16] + W[t − 7] + σ0(W[t − 15]).
    fn schedule(&self, p: &mut Program, block: Limb, rounds: usize) -> Vec<Value<N>> {
        let mut w = Vec::from(message::words(p, block));
        for t in 16..rounds {
            p.task("W[t]");
            let sigma1 = p.region("σ1", |p| sigma(p, self.small_sigma1, w[t - 2]));
            let next = p.add(w[t - 16], sigma1);
            next.add(p, w[t - 7]);
            let sigma0 = p.region("σ0", |p| sigma(p, self.small_sigma0, w[t - 15]));
            next.add(p, sigma0);
            w.push(next);
        }
        w
    }

    /// Both T1 come before both T2, because consecutive Ch, like consecutive Maj, share two of
    /// their three operands.
    fn two_rounds(
        &self,
        p: &mut Program,
        [a, b, c, d, e, f, g, h]: [Value<N>; 8],
        k: [u64; 2],
        w: [Value<N>; 2],
    ) -> [Value<N>; 8] {
        let big_sigma0 = |p: &mut Program, x| p.region("Σ0", |p| sigma(p, self.big_sigma0, x));
        let big_sigma1 = |p: &mut Program, x| p.region("Σ1", |p| sigma(p, self.big_sigma1, x));

        p.task("T1 = h + Σ1(e) + W + K");
        let sigma1 = big_sigma1(p, e);
        let first_t1 = p.add(h, sigma1);
        first_t1.add(p, w[0]);
        first_t1.add_constant(p, k[0]);
        p.task("T1 += Ch(e, f, g)");
        for i in 0..N / 2 {
            let ch = ch(p, [e, f, g].map(|x| x.part(i)));
            p.add_part(i, first_t1.part(i), ch);
        }

        // e1 takes over the registers of e part by part.
        p.task("e1 = d + T1, and Ch(e1, e, f)");
        let mut second_ch = Vec::new();
        let e1 = Value::by_parts(|i| {
            let e1 = p.copy(d.part(i));
            p.add_part(i, e1, first_t1.part(i));
            second_ch.push(ch(p, [e1, e.part(i), f.part(i)]));
            e1
        });

        p.task("T1' = g + Ch + W + K");
        let second_t1 = p.add(g, Value::by_parts(|i| second_ch[i]));
        second_t1.add(p, w[1]);
        second_t1.add_constant(p, k[1]);
        p.task("T1' += Σ1(e1)");
        let sigma1 = big_sigma1(p, e1);
        second_t1.add(p, sigma1);

        p.task("a1 = T1 + Σ0(a)");
        let sigma0 = big_sigma0(p, a);
        let a1 = p.add(first_t1, sigma0);
        p.task("a1 += Maj(a, b, c)");
        let a_xor_b = Value::<N>::by_parts(|i| {
            let a_xor_b = p.region("Maj", |p| p.xor(b.part(i), a.part(i)));
            let maj = maj(p, a.part(i), a_xor_b, c.part(i));
            p.add_part(i, a1.part(i), maj);
            a_xor_b
        });

        p.task("Maj(a1, a, b)");
        let second_maj = Value::by_parts(|i| maj(p, a.part(i), a_xor_b.part(i), a1.part(i)));
        p.task("e2 = c + T1'");
        let e2 = p.add(c, second_t1);
        p.task("a2 = T1' + Maj");
        let a2 = p.add(second_t1, second_maj);
        p.task("a2 += Σ0(a1)");
        let sigma0 = big_sigma0(p, a1);
        a2.add(p, sigma0);

        [a2, a1, a, b, e2, e1, e, f]
    }
}

/// Ch(x, y, z) = ((y ⊕ z) ∧ x) ⊕ z.
fn ch(p: &mut Program, [x, y, z]: [Value<2>; 3]) -> Value<2> {
    p.region("Ch", |p| {
        let ch = p.xor(y, z);
        ch.and(p, x);
        ch.xor(p, z);
        ch
    })
}

/// Maj(x, y, z) = ((z ⊕ x) ∧ (x ⊕ y)) ⊕ x, in any order of its arguments.
fn maj(p: &mut Program, x: Value<2>, x_xor_y: Value<2>, z: Value<2>) -> Value<2> {
    p.region("Maj", |p| {
        let maj = p.xor(z, x);
        maj.and(p, x_xor_y);
        maj.xor(p, x);
        maj
    })
}
