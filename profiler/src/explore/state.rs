//! Follows an algorithm's own state from round to round, by a description of where it lies.

use avrhash_sim_core::{Machine, Program};
use serde::{Deserialize, Serialize};

/// Where firmware keeps an algorithm's state: `[image.state]` in an image's manifest.
///
/// The words are little-endian. `round` has a label at the start of each round, and `done` one
/// after the last. `firmware/hashes/sha512/atmega128.toml` has an example.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct StateLayout {
    title: String,
    caption: String,
    word_bytes: u8,
    /// The headings of the grid of words, which lie in memory row by row.
    columns: Vec<String>,
    rows: Vec<String>,
    #[serde(default)]
    column_major: bool,
    #[serde(skip_serializing)]
    round: Moment,
    #[serde(skip_serializing)]
    done: Moment,
    room: Option<Room>,
}

/// When execution reaches `label`, the state is `at` this place.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Moment {
    label: String,
    at: Place,
}

/// Memory in which the state moves about.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Room {
    words: u8,
    /// Its start, as the first round begins.
    #[serde(skip_serializing)]
    at: Place,
    /// The state's start even within a round, whenever that is a word in the room.
    #[serde(skip_serializing)]
    follow: Option<Place>,
}

/// A data address: a register or a symbol, less the bits to `clear`, plus an `offset`.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Place {
    /// The highest part first.
    #[serde(default)]
    registers: Vec<String>,
    symbol: Option<String>,
    #[serde(default)]
    clear: u32,
    #[serde(default)]
    offset: i32,
}

/// A layout names something that the firmware lacks.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the layout of the state names `{0}`, which this firmware lacks")]
pub struct LayoutError(String);

/// A [`Place`] with its names looked up.
struct Pointer {
    /// Indices and widths.
    registers: Vec<(u8, u8)>,
    base: u32,
    clear: u32,
    offset: i32,
}

#[derive(Serialize)]
pub(super) struct StateWatch {
    #[serde(flatten)]
    layout: StateLayout,
    samples: Vec<Sample>,
    room_address: Option<u32>,
    /// The steps at which the state moves within its room, and its new addresses.
    moves: Vec<(usize, u32)>,
    /// Code addresses, for the start of a round and for the end of the last.
    #[serde(skip)]
    moments: [(u32, Pointer); 2],
    #[serde(skip)]
    room: Option<Pointer>,
    #[serde(skip)]
    follow: Option<Pointer>,
}

/// The state before one step.
#[derive(Serialize)]
struct Sample {
    step: usize,
    address: u32,
    /// In hexadecimal, in order of address.
    words: Vec<String>,
    is_last: bool,
}

fn symbol(program: &Program, name: &str) -> Result<u32, LayoutError> {
    let symbol = program.symbols().find(name);
    Ok(symbol.ok_or_else(|| LayoutError(name.into()))?.address)
}

impl Pointer {
    fn new(program: &Program, place: &Place) -> Result<Self, LayoutError> {
        let all = program.registers().registers;
        let register = |name: &String| {
            let found = all.iter().find(|register| register.name == *name);
            let found = found.ok_or_else(|| LayoutError(name.clone()))?;
            Ok((found.index, found.bits))
        };
        let base = place.symbol.as_deref().map(|name| symbol(program, name));
        Ok(Self {
            registers: (place.registers.iter().map(register)).collect::<Result<_, _>>()?,
            base: base
                .transpose()?
                .map_or(0, |at| program.device().pointer(at)),
            clear: place.clear,
            offset: place.offset,
        })
    }

    fn address(&self, machine: &Machine) -> u32 {
        let join = |high: u32, &(index, bits): &(u8, u8)| {
            high.unbounded_shl(bits.into()) | machine.register(index)
        };
        let pointer = self.base.wrapping_add(self.registers.iter().fold(0, join));
        (pointer & !self.clear).wrapping_add_signed(self.offset)
    }
}

impl StateWatch {
    pub fn new(program: &Program, layout: StateLayout) -> Result<Self, LayoutError> {
        let pointer = |place| Pointer::new(program, place);
        let moment =
            |it: &Moment| Ok((symbol(program, &it.label)?, Pointer::new(program, &it.at)?));
        let room = layout.room.as_ref();
        let follow = room.and_then(|room| room.follow.as_ref());
        Ok(Self {
            moments: [moment(&layout.round)?, moment(&layout.done)?],
            room: room.map(|room| pointer(&room.at)).transpose()?,
            follow: follow.map(pointer).transpose()?,
            samples: Vec::new(),
            room_address: None,
            moves: Vec::new(),
            layout,
        })
    }

    /// The machine is about to take step number `step`.
    pub fn look(&mut self, machine: &Machine, step: usize) {
        let is_running = self.samples.last().is_some_and(|last| !last.is_last);
        let mut moments = self.moments.iter();
        if let Some(moment) = moments.position(|(label, _)| *label == machine.pc()) {
            if !is_running && self.room_address.is_none() {
                self.room_address = self.room.as_ref().map(|room| room.address(machine));
            }
            let address = self.moments[moment].1.address(machine);
            self.sample(machine, step, address, moment == 1);
            self.move_to(step, address);
        } else if let Some(follow) = self.follow.as_ref().filter(|_| is_running) {
            self.move_to(step, follow.address(machine));
        }
    }

    fn state_bytes(&self) -> u32 {
        let words = self.layout.rows.len() * self.layout.columns.len();
        words as u32 * u32::from(self.layout.word_bytes)
    }

    fn sample(&mut self, machine: &Machine, step: usize, address: u32, is_last: bool) {
        let start = address.wrapping_add(machine.program().device().data_origin);
        let bytes = machine.read(start..start.saturating_add(self.state_bytes()));
        let hex = |word: &[u8]| {
            word.iter()
                .rev()
                .map(|byte| format!("{byte:02x}"))
                .collect()
        };
        let size = usize::from(self.layout.word_bytes.max(1));
        self.samples.push(Sample {
            step,
            address,
            words: bytes.unwrap_or_default().chunks(size).map(hex).collect(),
            is_last,
        });
    }

    fn move_to(&mut self, step: usize, address: u32) {
        let Some((start, room)) = self.room_address.zip(self.layout.room.as_ref()) else {
            return;
        };
        let word = u32::from(self.layout.word_bytes);
        let play = (u32::from(room.words) * word).saturating_sub(self.state_bytes());
        let offset = address.wrapping_sub(start);
        let is_new = self.moves.last().is_none_or(|&(_, last)| last != address);
        if is_new && offset <= play && offset.is_multiple_of(word) {
            self.moves.push((step, address));
        }
    }
}
