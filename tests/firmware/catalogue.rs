//! Each image is ordinary firmware, and is what its manifest says.

use std::collections::BTreeSet;

use avrhash_firmware::{builtin, builtins};
use avrhash_harness::test_message;
use avrhash_profiler::Footprint;
use avrhash_sim_core::Stop;
use avrhash_tests::repository;

use crate::hasher::for_each_builtin;

#[test]
fn the_manifests_and_the_committed_images_match() {
    let named: BTreeSet<_> = builtins()
        .unwrap()
        .iter()
        .map(|builtin| format!("{}.elf", builtin.name))
        .collect();
    let files = std::fs::read_dir(repository("firmware/images")).unwrap();
    let files = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    assert_eq!(named, files.filter(|name| name.ends_with(".elf")).collect());
    assert_eq!(
        named.len(),
        builtins().unwrap().len(),
        "a name is used twice"
    );
    assert_eq!(
        named
            .iter()
            .filter(|name| name.ends_with(".small@attiny45.elf"))
            .count(),
        22
    );
}

#[test]
fn each_is_found_by_its_whole_name_in_either_case() {
    for name in builtins().unwrap().into_iter().map(|it| it.name) {
        assert_eq!(builtin(&name.to_uppercase()).unwrap().unwrap().name, name);
        assert!(builtin(&name[1..]).unwrap().is_none(), "{name}");
    }
}

#[test]
fn each_descriptor_agrees_with_its_manifest() {
    for_each_builtin(|hasher| {
        let (builtin, interface) = (&hasher.builtin, hasher.caller.interface());
        let address = |name| {
            hasher
                .machine
                .program()
                .symbols()
                .find(name)
                .map(|symbol| symbol.address)
        };
        assert_eq!(interface.algorithm.as_deref(), Some(builtin.algorithm()));
        assert_eq!(interface.mcu.as_deref(), Some(builtin.mcu()));
        assert_eq!(hasher.machine.program().device().name, builtin.mcu());
        assert_eq!(
            interface.kernel,
            address(&builtin.kernel),
            "{}",
            builtin.name
        );
        assert_eq!(interface.digest, address("hash_digest"), "{}", builtin.name);
    });
}

#[test]
fn main_hashes_the_test_message_with_a_light_driver() {
    for_each_builtin(|hasher| {
        let (name, message) = (hasher.builtin.name.clone(), test_message(500));
        let mut machine = hasher.machine.program().machine();
        assert_eq!(machine.run(), Stop::Exit(0), "{name}");
        assert_eq!(
            hasher.caller.read_digest(&machine),
            hasher.caller.algorithm().digest(&message),
            "{name}"
        );
        assert_eq!(machine.counters().stack_overflow, None, "{name}");
        let driver_cycles = machine.cycles() - hasher.check(&message, &[]);
        assert!(
            driver_cycles < 25_000,
            "{name}: the driver takes {driver_cycles} cycles"
        );
    });
}

/// This also shows that the flash figure leaves nothing out.
#[test]
fn all_but_700_bytes_of_each_image_are_counted_as_its_hash() {
    for_each_builtin(|hasher| {
        let interface = hasher.caller.interface();
        let mut footprint = Footprint::new(interface.entry_points().map(|entry| entry.address));
        let message = test_message(hasher.block());
        hasher
            .caller
            .hash(&mut hasher.machine, &message, &mut |machine| {
                footprint.run(machine)
            })
            .unwrap();

        let segments = hasher.machine.program().image().segments();
        let image_bytes: usize = segments.map(|(_, bytes)| bytes.len()).sum();
        let message_bytes = if interface.message_in_flash { 500 } else { 0 };
        let rest = image_bytes - message_bytes - footprint.flash_bytes(&hasher.machine) as usize;
        assert!(
            rest < 700,
            "{}: {rest} bytes are not the hash's",
            hasher.builtin.name
        );
    });
}
