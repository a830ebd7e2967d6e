//! The proof must reject wrong code, even where no random input shows it.

use std::ops::ControlFlow;

use avrhash_kernels::compiler::Target;
use avrhash_kernels::tune::{Analysis, Cause, Subject, Watcher};
use avrhash_sim_core::Program;
use avrhash_tests::load;
use fastrand::Rng;

use crate::random_assembly::kernel;
use crate::support::{Case, MEGA, quickly};

const UNWATCHED: Watcher = Watcher(&|_, _, _| ControlFlow::Continue(()));
const MUTANTS: usize = 25;
const SWAPS: [(&str, &str); 12] = [
    ("add ", "adc "),
    ("adc ", "add "),
    ("sbc ", "sub "),
    ("sbci ", "subi "),
    ("eor ", "or "),
    ("and ", "or "),
    ("rol ", "lsl "),
    ("ror ", "lsr "),
    ("com ", "neg "),
    (", r1", ", r2"),
    ("+1", "+2"),
    ("0x4", "0x5"),
];

fn subject(case: &Case) -> (Program, Subject) {
    let program = load(&case.link(&case.function));
    let subject = Subject {
        mcu: case.mcu.into(),
        target: Target::Avr,
        flash: Subject::flash_of(&program.machine()),
        entry: program.symbols().find("f").unwrap().address,
        results: 0..0,
        own_flash: 0..0,
        possible_results: 0..0,
        data: Vec::new(),
    };
    (program, subject)
}

#[test]
fn every_mutant_that_the_simulator_catches_fails_the_proof() {
    let (mut rng, mut caught) = (Rng::with_seed(1), 0);
    for seed in [6, 11, 12] {
        let case = kernel(seed);
        let (source, (program, subject)) = (
            case.assert_tuned(&quickly()).figures.source.unwrap(),
            subject(&case),
        );
        let (analysis, lines) = (
            Analysis::new(&subject, UNWATCHED).unwrap(),
            Vec::from_iter(source.lines()),
        );
        let changes = lines.iter().enumerate().flat_map(|(index, line)| {
            let swapped = SWAPS
                .iter()
                .filter(|it| line.contains(it.0))
                .map(|it| line.replacen(it.0, it.1, 1));
            let dropped = line.contains(", r").then(String::new);
            swapped.chain(dropped).map(move |new| (index, new))
        });
        for (index, new) in rng.choose_multiple(changes, MUTANTS) {
            let mutant = [&lines[..index], &[&*new], &lines[index + 1..]]
                .concat()
                .join("\n");
            let Ok(mutant) = analysis.assemble(&mutant, "f") else {
                continue;
            };
            if analysis.compare(&program, &mutant).is_err() {
                assert!(
                    analysis.prove(&mutant, None).is_err(),
                    "`{}` to `{new}`",
                    lines[index]
                );
                caught += 1;
            }
        }
    }
    assert!(caught >= 2 * MUTANTS, "{caught}");
}

#[test]
fn a_fault_on_one_input_in_four_billion_fails_the_proof() {
    let load = "movw r30, r24 | ld r18, Z | ldd r19, Z+1 | ldd r20, Z+2 | ldd r21, Z+3 | ldd r22, Z+4 | inc r22";
    // The borrow shows whether the word was 0x12345678.
    let trap = "subi r18, 0x78 | sbci r19, 0x56 | sbci r20, 0x34 | sbci r21, 0x12 | \
                subi r18, 1 | sbci r19, 0 | sbci r20, 0 | sbci r21, 0 | adc r22, r1";
    let [old, new] =
        ["", trap].map(|more| Case::new(MEGA, &format!("{load} | {more} | std Z+4, r22 | ret")));
    let (program, subject) = subject(&old);
    let analysis = Analysis::new(&subject, UNWATCHED).unwrap();
    let [same, mutant] = [old, new].map(|it| analysis.assemble(&it.function, "f").unwrap());
    analysis.prove(&same, None).unwrap();
    analysis.compare(&program, &mutant).unwrap();
    assert_eq!(
        analysis.prove(&mutant, None).unwrap_err().cause,
        Cause::Unproved("r24[4]".into())
    );
}

#[test]
fn code_that_breaks_a_promise_fails_the_proof() {
    let body = |more| format!("movw r30, r24 | ld r18, Z | com r18 | {more} | st Z, r18 | ret");
    let (_, subject) = subject(&Case::new(MEGA, &body("")));
    let analysis = Analysis::new(&subject, UNWATCHED).unwrap();
    for (more, why) in [
        ("mov r7, r18", "r7 is not restored"),
        ("inc r1", "r1 is not restored"),
        ("cli", "interrupts off"),
        ("ldd r0, Z+1 | std Z+1, r0", "r24[1]"),
        (
            "tst r18 | breq 1f | nop | nop | 1:",
            "depends on the function's data",
        ),
        (
            "in r26, 0x3d | in r27, 0x3e | sbiw r26, 8 | st X, r18",
            "an interrupt could overwrite",
        ),
    ] {
        let mutant = analysis
            .assemble(&Case::new(MEGA, &body(more)).function, "f")
            .unwrap();
        let error = analysis.prove(&mutant, None).unwrap_err().to_string();
        assert!(error.contains(why), "{more}: {error}");
    }
}
