//! Advice on real code: our own hashes.

use avrhash_firmware::builtins;
use avrhash_jobs::{Firmware, Options, advise, run, test_message};
use avrhash_sim_core::Image;

use crate::support::is_avr;

#[test]
fn the_fast_kernels_get_next_to_none() {
    let all = builtins().unwrap();
    let fast: Vec<_> = all.iter().filter(|it| it.variant() == "fast").collect();
    assert!(fast.len() >= 10);
    for builtin in fast {
        let report = advise(
            &Firmware::builtin(&builtin.name),
            &Options::default(),
            Some(&builtin.kernel),
        )
        .unwrap();
        assert!(report.ok && report.total_cycles > 5000, "{}", builtin.name);
        assert!(
            report.saved_cycles * 1000 <= report.total_cycles,
            "{}: {:#?}",
            builtin.name,
            report.advice
        );
    }
}

#[test]
fn every_hash_is_right_on_other_messages_without_what_it_is_told_to_remove() {
    let (message, mut removed) = (
        |bytes| Options {
            message: Some(test_message(bytes)),
            ..Options::default()
        },
        0,
    );
    for builtin in builtins().unwrap() {
        let report = advise(&Firmware::builtin(&builtin.name), &message(1), None).unwrap();
        let mut elf = builtin.elf().unwrap().to_vec();
        let (image, machine) = (
            Image::parse(elf.clone()).unwrap(),
            avrhash_tests::load(&elf).machine(),
        );
        let nop: [u8; 2] = if is_avr(builtin.mcu()) {
            [0, 0]
        } else {
            [0x03, 0x43]
        };
        let advice = report.advice.iter().map(|it| &it.advice);
        for &address in advice
            .filter(|it| it.message.starts_with("Remove"))
            .flat_map(|it| &it.addresses)
        {
            let mut segments = image.segments();
            let (start, bytes) = segments
                .find(|(at, it)| (*at..at + it.len() as u32).contains(&address))
                .unwrap();
            let offset = image
                .bytes()
                .windows(bytes.len())
                .position(|it| it == bytes)
                .unwrap();
            let words = machine.instruction(address).unwrap().length as usize / 2;
            let at = offset + (address - start) as usize;
            elf.splice(at..at + 2 * words, nop.repeat(words));
            removed += 1;
        }
        for bytes in [0, 70, 150] {
            let ran = run(&Firmware::image("changed", elf.clone()), &message(bytes)).unwrap();
            let is_right = ran.outcome.digest.as_ref().is_some_and(|digest| digest.ok);
            assert!(ran.ok && is_right, "{}: {:?}", builtin.name, ran.errors);
        }
    }
    assert!(removed > 100, "{removed}");
}
