//! Seeded random kernels in C, of words of every width, at every optimisation level.

use avrhash_jobs::tune::TuneOptions;
use fastrand::Rng;
use rayon::prelude::*;

use crate::compiled::{Compiler, replace};
use crate::support::quickly;

const LEVELS: [&str; 5] = ["-Os", "-O2", "-O3", "-O1", "-O0"];
const WORDS: usize = 8;

fn expression(rng: &mut Rng, bits: u32, depth: u32) -> String {
    let mut operand = || expression(rng, bits, depth - 1);
    let operands = (depth > 0).then(|| [operand(), operand(), operand()]);
    let (by, word) = (rng.u32(1..bits), rng.usize(..WORDS));
    let Some([a, b, c]) = operands else {
        return match rng.u8(..10) {
            0 => format!("s[(i + {word}) % {WORDS}]"),
            1 => format!("m[(3 * i + r) % {WORDS}]"),
            2 => format!("K[(i + r) % {WORDS}]"),
            3 => format!("(word){:#x}ull", rng.u64(..)),
            4 => format!("w[(i + {word}) % {WORDS}]"),
            _ => format!("v{}", word % 4),
        };
    };
    let text = match rng.u8(..12) {
        0..=2 => format!("{a} + {b}"),
        3 => format!("{a} - {b}"),
        4 | 5 => format!("{a} ^ {b}"),
        6 => format!("({a} & {b}) | (~{a} & {c})"),
        7 => format!("{a} >> {by}"),
        8 => format!("{a} << {by} ^ {b}"),
        9 => format!("K[{a} & 7] ^ {b}"),
        _ => format!("ROL({a}, {by})"),
    };
    format!("(word)({text})")
}

fn source(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let bits = rng.choice([8, 16, 32, 32, 64]).unwrap();
    let mut body = String::new();
    for _ in 0..rng.u8(1..4) {
        body += &format!(
            "for (uint8_t i = 0; i < {}; i++) {{\n",
            rng.usize(1..=WORDS)
        );
        for _ in 0..rng.u8(1..5) {
            let to = rng
                .choice(["v0", "v1", "v2", "v3", "s[i]", "w[i]", "w[(5 * i) % 8]"])
                .unwrap();
            let (op, depth) = (rng.choice(["=", "^=", "+="]).unwrap(), rng.u32(1..3));
            body += &format!("{to} {op} {};\n", expression(rng, bits, depth));
        }
        body += rng
            .choice(["}\n", "word t = v0; v0 = v1, v1 = v2, v2 = t; }\n"])
            .unwrap();
    }
    let constants: Vec<_> = (0..WORDS)
        .map(|_| format!("(word){:#x}ull", rng.u64(..)))
        .collect();
    format!(
        "#include \"check.h\"
        typedef uint{bits}_t word;
        static const word K[] = {{{}}};
        KERNEL word kernel(word *s, const word *m, word v0) {{
            word w[{WORDS}], v1 = s[1], v2 = 1, v3 = m[0];
            memcpy(w, m, sizeof w);
            for (uint8_t r = 0; r < {}; r++) {{ {body} }}
            s[0] ^= v1, s[1] += v2, s[2] ^= v3 + w[3];
            return v0;
        }}
        int main(void) {{
            static word s[{WORDS} + 1], m[{WORDS}];
            fill(s, sizeof s), fill(m, sizeof m);
            s[{WORDS}] = kernel(s, m, s[{WORDS}]);
            return checksum(s, sizeof s);
        }}",
        constants.join(", "),
        rng.u8(1..7)
    )
}

#[test]
#[ignore = "needs avr-gcc"]
fn random_c_stays_the_same() {
    (0..60).into_par_iter().for_each(|seed| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(format!("seed{seed}.c"));
        std::fs::write(&path, source(seed)).unwrap();
        let compiler = Compiler("avr-gcc", LEVELS[seed as usize % LEVELS.len()]);
        replace(
            &path,
            compiler,
            &TuneOptions {
                max_flash: Some(8192),
                returns: None,
                ..quickly()
            },
        );
    });
}
