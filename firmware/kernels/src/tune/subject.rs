//! What `tune` is told of a function and of the program around it.

use std::ops::Range;

use avrhash_sim_core::Machine;

use crate::compiler::Target;

/// A function in a linked program.
#[derive(Debug, Clone)]
pub struct Subject {
    /// The chip, such as `atmega128`.
    pub mcu: String,
    /// Its instruction set.
    pub target: Target,
    /// The content of its flash, from address 0.
    pub flash: Vec<u8>,
    /// The function's address.
    pub entry: u32,
    /// The registers that hold its result.
    pub results: Range<u8>,
    /// Those that may, if its type is not known. Any that it leaves data in are kept.
    pub possible_results: Range<u8>,
    /// The part of an MSP430's flash that holds constants of its own, whatever `data` has there.
    pub own_flash: Range<u32>,
    /// What the program has in data space, sorted by address.
    pub data: Vec<Datum>,
}

impl Subject {
    /// What [`Subject::flash`] holds.
    pub fn flash_of(machine: &Machine) -> Vec<u8> {
        let flash = machine.program().device().flash.clone();
        [
            vec![0; flash.start as usize],
            machine.read(flash).unwrap_or_default(),
        ]
        .concat()
    }
}

/// A variable or a table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Datum {
    /// Its symbol, or else words that describe it.
    pub name: String,
    /// Its data addresses.
    pub range: Range<u32>,
    /// Its bytes, if they never change.
    pub content: Option<Vec<u8>>,
    /// Whether another file can use its symbol.
    pub is_global: bool,
}

/// Why a function cannot be taken.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Refusal {
    /// The instruction that is the reason, if one is.
    pub address: Option<u32>,
    /// What is wrong.
    pub cause: Cause,
}

/// What is wrong, in words that go on from the instruction.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Cause {
    #[error("where it goes depends on the function's data or arguments")]
    BranchesOnData,
    #[error("where it goes depends on where the buffers lie")]
    BranchesOnAddress,
    #[error("it stores at an address that depends on data")]
    StoresByData,
    #[error("its address depends on more than {0} bits of data")]
    WideIndex(usize),
    #[error("its index can run past the end of `{0}`; mask the index")]
    IndexPastTable(String),
    #[error("it looks data up in memory that the function also writes")]
    LooksUpChangedMemory,
    #[error("its address is not a table's start plus an index")]
    StrangeLookup,
    #[error(
        "it uses address {0:#06x}, which is a peripheral's, or lies in no variable and in no \
         buffer of up to 3 KB"
    )]
    StrangeAddress(u32),
    #[error(
        "it uses `{0}`, which may change and which no other file can reach; make it `const` if \
         it is a table, and else drop its `static` or make it local"
    )]
    PrivateVariable(String),
    #[error("it stores to `{0}`, which was taken for a constant")]
    StoresToConstant(String),
    #[error("it uses stack that an interrupt could overwrite")]
    BelowTheStack,
    #[error("it reads or writes a word that may lie at an odd address")]
    Misaligned,
    #[error("it uses an address above 64 KB, or the large code model")]
    Far,
    #[error("it does more than compute")]
    SideEffect,
    #[error("it leaves an address in a result or in memory")]
    LeaksAddress,
    #[error("the chip cannot run it")]
    Undecodable,
    #[error("it has not returned after {0} instructions")]
    TooLong(usize),
    #[error("it has over {0} operations that no loop repeats")]
    TooManyOperations(usize),
    #[error("it follows more pointers than {0}")]
    TooManyPointers(usize),
    #[error("it breaks the calling convention: {0}")]
    Convention(String),
    #[error("the {0} lacks MOVW or has under 256 bytes of RAM, and is not supported")]
    SmallChip(String),
    #[error("the smallest code that was found takes {0} bytes of flash")]
    TooLarge(u32),
    #[error("its buffers and its stack do not fit the chip's RAM together")]
    NoRoom,
    #[error(
        "the firmware passes it the pointer {0:#06x}, which is null or leads to no plain memory"
    )]
    NoMemory(u32),
    #[error(
        "the firmware passes it the odd pointer {0:#06x}, and memory that is used by words must lie at an even one"
    )]
    OddPointer(u32),
    #[error("it uses `{0}`, which may change and lies outside the main RAM")]
    OutsideRam(String),
    #[error(
        "it leaves a number that may be an address in `{0}`, which will move when the program is linked again"
    )]
    PossibleAddress(String),
    #[error("it uses memory with interrupts off, and the new code would not")]
    CriticalSection,
    #[error(
        "it reads flash through a pointer that it is given; name the table in the function instead"
    )]
    FlashPointer,
    #[error(
        "the firmware passes it buffers that overlap, with the one at {0} starting at {1}, and the new code needs them apart"
    )]
    Overlapping(String, String),
    #[error("the new code does not assemble: {0}")]
    Unassembled(String),
    #[error("on the simulator, the new code differs in {0}")]
    Differs(&'static str),
    #[error("it was interrupted")]
    Interrupted,
    #[error("the new code could not be proved equal to the old, at {0}")]
    Unproved(String),
}

impl Cause {
    pub(super) fn at(self, address: u32) -> Refusal {
        Refusal {
            address: Some(address),
            cause: self,
        }
    }
}

impl From<Cause> for Refusal {
    fn from(cause: Cause) -> Self {
        Self {
            address: None,
            cause,
        }
    }
}
