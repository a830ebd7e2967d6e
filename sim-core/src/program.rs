//! An image together with the chip that runs it.

use std::ops::Range;
use std::sync::Arc;

use crate::function_map::FunctionMap;
use crate::guess::Candidates;
use crate::isa::{Chip, Family, Memory, Peripherals};
use crate::{Device, Image, LoadError, Machine, RegisterFile, SymbolTable, nearest_names};

/// A family of chips that share an instruction set. Each ISA crate exports one.
#[derive(Clone, Copy)]
pub struct Architecture(&'static dyn Family);

impl Architecture {
    #[doc(hidden)]
    pub const fn new(family: &'static dyn Family) -> Self {
        Self(family)
    }

    /// Such as "AVR".
    pub fn name(&self) -> &'static str {
        self.0.name()
    }

    /// The chips that are modelled by name.
    pub fn devices(&self) -> Vec<Device> {
        self.0.devices()
    }

    /// The name of the chip that has this name, or is on the board that has it, such as `uno`.
    pub fn chip_named(&self, name: &str) -> Option<String> {
        self.0.chip_named(&name.to_lowercase())
    }

    /// The names of one chip for each kind of CPU.
    pub fn typical_chips(&self) -> Vec<String> {
        self.0.typical_chips()
    }

    /// The names of boards, each with that of its chip.
    pub fn boards(&self) -> Vec<(&'static str, &'static str)> {
        self.0.boards()
    }

    pub(crate) fn family(&self) -> &'static dyn Family {
        self.0
    }

    fn has_chip(&self, name: &str) -> bool {
        self.chip_named(name).is_some()
    }
}

/// Firmware that is known to fit its chip. Cheap to clone, and to make machines from.
#[derive(Clone)]
pub struct Program(Arc<Loaded>, Option<ShouldStop>);

type ShouldStop = Arc<dyn Fn() -> bool + Send + Sync>;

struct Loaded {
    image: Image,
    chip: Box<dyn Chip>,
    /// If the chip is a guess.
    candidates: Option<Candidates>,
    symbols: SymbolTable,
    functions: Arc<FunctionMap>,
    reset_address: u32,
    notes: Vec<String>,
}

impl Program {
    /// Pairs an image with the chip called `mcu`, or on the board called so. Without one, the file's
    /// evidence gives the chip, and a run that depends on which of several it is ends in
    /// [`FaultCause::UnknownChip`](crate::FaultCause::UnknownChip).
    pub fn load(
        image: Image,
        architectures: &[Architecture],
        mcu: Option<&str>,
    ) -> Result<Self, LoadError> {
        let known = |name| architectures.iter().find_map(|one| one.chip_named(name));
        let mut mcu = mcu.map(|name| known(name).unwrap_or(name.to_lowercase()));
        let family = choose_architecture(&image, architectures, mcu.as_deref())?;
        if image.segments().next().is_none() {
            return Err(LoadError::NoCode);
        }

        let mut notes = Vec::new();
        let mut candidates = None;
        if let Some(names) = mcu.is_none().then(|| family.0.candidates(&image)).flatten() {
            mcu = Some(names.first().cloned().ok_or_else(|| fits_no_chip(&image))?);
            let chip = |name: &String| {
                family
                    .0
                    .chip(&image, Some(name), &mut Vec::new())
                    .transpose()
            };
            let all = Candidates::new(names.iter().filter_map(chip).collect::<Result<_, _>>()?)?;
            notes.push(all.note());
            candidates = Some(all);
        }
        let chip = family.0.chip(&image, mcu.as_deref(), &mut notes)?;
        let chip =
            chip.ok_or_else(|| unknown_chip(mcu.unwrap_or_default(), family, architectures))?;
        Self::on_chip(image, chip, candidates, notes)
    }

    /// The same program on a chip whose RAM starts where it did, and has `bytes` bytes.
    pub fn with_ram_size(&self, bytes: u32) -> Result<Self, LoadError> {
        let chip = self.0.chip.with_ram(bytes).map_err(|reason| {
            let name = &self.device().name;
            LoadError::WrongChip(format!(
                "the {name} cannot have {bytes} bytes of RAM: {reason}"
            ))
        })?;
        let candidates = self.0.candidates.clone();
        let resized = Self::on_chip(
            self.image().clone(),
            chip,
            candidates,
            self.notes().to_vec(),
        )?;
        Ok(Self(resized.0, self.1.clone()))
    }

    fn on_chip(
        image: Image,
        chip: Box<dyn Chip>,
        candidates: Option<Candidates>,
        notes: Vec<String>,
    ) -> Result<Self, LoadError> {
        let (memory, _, misfit) = program_chip(&image, &*chip);
        if let Some(misfit) = misfit {
            return Err(does_not_fit(&image, misfit, chip.device()));
        }

        let symbols = SymbolTable::new(&image);
        let reset_address = chip.reset_address(&image)?;
        let processor = chip.processor();
        let flow_at = |address| processor.flow(&memory, address);
        let functions =
            FunctionMap::new(&symbols, chip.device().flash.end, reset_address, &flow_at);
        let loaded = Loaded {
            reset_address,
            functions: Arc::new(functions),
            image,
            chip,
            candidates,
            symbols,
            notes,
        };
        Ok(Self(Arc::new(loaded), None))
    }

    /// Has every machine that is made from it ask `should_stop` many times a second, unless it gets
    /// a [monitor](Machine::set_monitor) of its own. That also reaches runs that a library makes.
    pub fn with_interruption(self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self(self.0, Some(Arc::new(should_stop)))
    }

    /// A machine that has just been reset, with its RAM and registers zeroed.
    pub fn machine(&self) -> Machine {
        let loaded = &*self.0;
        let (memory, mut peripherals, _) = program_chip(&loaded.image, &*loaded.chip);
        if let Some(candidates) = &loaded.candidates {
            peripherals = candidates.guard(peripherals);
        }
        let processor = loaded.chip.processor();
        let functions = loaded.functions.clone();
        let mut machine = Machine::new(
            self.clone(),
            processor,
            memory,
            peripherals,
            functions,
            loaded.reset_address,
        );
        if let Some(should_stop) = self.1.clone() {
            machine.stop_when(move || should_stop());
        }
        machine
    }

    /// The file's content.
    pub fn image(&self) -> &Image {
        &self.0.image
    }

    /// The chip.
    pub fn device(&self) -> &Device {
        self.0.chip.device()
    }

    pub(crate) fn chip(&self) -> &dyn Chip {
        &*self.0.chip
    }

    /// The names of the chip's registers and flags.
    pub fn registers(&self) -> RegisterFile {
        self.0.chip.manual().registers(self.device())
    }

    #[doc(hidden)]
    pub fn gdb_registers(&self) -> Vec<(crate::isa::GdbRegister, usize)> {
        self.0.chip.manual().gdb_registers()
    }

    /// The functions and variables.
    pub fn symbols(&self) -> &SymbolTable {
        &self.0.symbols
    }

    /// Where the function that owns `address` is entered, as the call tree has it, or else
    /// `address`. In plain assembly that may be a local label which something calls.
    pub fn function_entry(&self, address: u32) -> u32 {
        self.0.functions.entry_around(address)
    }

    /// What was assumed in order to load the file.
    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }

    /// The RAM that the linker gave to variables, in linker addresses.
    pub fn static_data(&self) -> Vec<Range<u32>> {
        let ram = self.device().linked_ram();
        // TI's linker and IAR's give the stack a section too.
        let sections = self.image().sections().iter();
        let ranges = sections
            .filter(|section| !matches!(&*section.name, ".stack" | "CSTACK"))
            .map(|section| section.range.clone());
        let in_ram = ranges.filter(|range| ram.contains(&range.start));
        in_ram
            .map(|range| range.start..range.end.min(ram.end))
            .collect()
    }
}

fn choose_architecture<'a>(
    image: &Image,
    architectures: &'a [Architecture],
    mcu: Option<&str>,
) -> Result<&'a Architecture, LoadError> {
    let mut all = architectures.iter();
    match (image.elf_machine(), mcu) {
        (Some(machine), _) => all
            .find(|one| one.0.runs(machine))
            .ok_or(LoadError::ForeignProcessor(machine)),
        (None, Some(mcu)) => all
            .find(|one| one.has_chip(mcu))
            .ok_or_else(|| not_among(mcu.into(), architectures)),
        (None, None) => all.find(|one| one.0.recognises(image)).ok_or_else(|| {
            let advice = "this file does not name its chip; choose one, such as atmega328p, with option `mcu`";
            LoadError::WrongChip(advice.into())
        }),
    }
}

/// The chip's memories with the image in them, and the first segment that found no place.
fn program_chip(
    image: &Image,
    chip: &dyn Chip,
) -> (Memory, Box<dyn Peripherals>, Option<Range<u32>>) {
    let device = chip.device();
    let mut memory = Memory::new(device);
    let mut peripherals = chip.peripherals();
    for (address, bytes) in image.segments() {
        let data_address = address.wrapping_sub(device.data_origin);
        let placed = memory.flash.fill_from(address, bytes).is_some()
            || memory.ram.fill_from(data_address, bytes).is_some()
            || peripherals.preload(address, bytes);
        if !placed {
            let misfit = address..address.saturating_add(bytes.len() as u32);
            return (memory, peripherals, Some(misfit));
        }
    }
    (memory, peripherals, None)
}

fn does_not_fit(image: &Image, segment: Range<u32>, device: &Device) -> LoadError {
    let section = image
        .sections()
        .iter()
        .find(|section| section.range.start == segment.start);
    let name = section.map_or(String::new(), |section| format!(" ({})", section.name));
    LoadError::WrongChip(format!(
        "the segment at {:#06x}..{:#06x}{name} does not fit the {}, whose flash is {:#06x}..{:#06x}; \
         choose the chip that it was built for with option `mcu`",
        segment.start, segment.end, device.name, device.flash.start, device.flash.end
    ))
}

fn fits_no_chip(image: &Image) -> LoadError {
    let start = image.segment_ranges().map(|range| range.start).min();
    let end = image.segment_ranges().map(|range| range.end).max();
    LoadError::WrongChip(format!(
        "this file's segments, between {:#06x} and {:#06x}, fit the memories of no chip; link it \
         with a chip's linker script, or give the chip with option `mcu` to see which does not fit",
        start.unwrap_or(0),
        end.unwrap_or(0)
    ))
}

fn unknown_chip(name: String, family: &Architecture, all: &[Architecture]) -> LoadError {
    if let Some(other) = all.iter().find(|other| other.has_chip(&name)) {
        return LoadError::WrongChip(format!(
            "this file holds {} code, but the {name} is an {} chip; leave out option `mcu`",
            family.name(),
            other.name()
        ));
    }
    not_among(name, &[*family])
}

fn not_among(name: String, architectures: &[Architecture]) -> LoadError {
    let devices: Vec<_> = architectures
        .iter()
        .flat_map(Architecture::devices)
        .collect();
    let nearest = nearest_names(&name, devices.iter().map(|device| device.name.as_str()));
    LoadError::UnknownChip { name, nearest }
}
