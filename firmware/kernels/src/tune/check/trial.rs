//! Runs both functions on the simulator, from random states and with their buffers anywhere.
//! The proof rests on the lifter, and this does not.

use std::ops::Range;

use avrhash_sim_core::{Machine, Program, Stop};
use fastrand::Rng;

use crate::compiler::Target;
use crate::compiler::target::members;
use crate::tune::convention::Convention;
use crate::tune::location::{Base, Location};
use crate::tune::subject::Cause;
use crate::tune::{Analysis, Figures, Stage};

pub(super) const TRIALS: usize = 64;
/// The trials begin with memory that is all one of these, which carries go right through.
const EXTREMES: [u8; 2] = [0, 0xff];
const PLACING_ATTEMPTS: usize = 1000;
/// Far more than the longest function that can be lifted takes.
const MOST_CYCLES: u64 = 100_000_000;
/// The flags of arithmetic, on an AVR and on an MSP430.
const FLAGS: [u32; 2] = [0x7f, 0x107];

/// A function, and the program that it is in.
pub type Entry<'a> = (&'a Program, u32);

struct Start {
    ram: Vec<u8>,
    registers: Vec<(u8, u32)>,
    status: u32,
    stack_top: u32,
    buffers: Vec<u32>,
}

/// What a caller can see.
#[derive(PartialEq)]
struct End {
    registers: Vec<u32>,
    ram: Vec<u8>,
}

impl Analysis<'_> {
    /// The cycles and the stack of each function, if all end alike in every trial.
    pub(in crate::tune) fn try_out(
        &self,
        functions: &[Entry],
        trials: usize,
    ) -> Result<Vec<Figures>, Cause> {
        let (mut rng, mut all) = (Rng::with_seed(1), Vec::new());
        let ram = functions[0].0.device().ram.clone();
        if let Some(datum) = self.variables().find(|it| !ram.contains(&it.range.start)) {
            return Err(Cause::OutsideRam(datum.name.clone()));
        }
        for trial in 0..trials {
            self.lifter.watcher.hear(Stage::Trying, trial, trials)?;
            let stack_bytes = all.iter().map(|it: &Figures| it.stack_bytes).max();
            let start = self.start(&mut rng, &ram, stack_bytes, EXTREMES.get(trial).copied())?;
            let ran = functions
                .iter()
                .map(|&function| self.call(function, &start));
            let (mut ends, figures): (Vec<_>, Vec<_>) = ran.collect::<Result<_, _>>()?;
            let deepest = figures.iter().map(|it| it.stack_bytes).max().unwrap_or(0);
            let stack = start.stack_top.saturating_sub(deepest).max(ram.start)
                ..self.arguments_end(start.stack_top);
            if start
                .buffers
                .iter()
                .enumerate()
                .any(|(index, &it)| meet(&self.span(index, it), &stack))
                || self.data_ranges().any(|it| meet(&it, &stack))
            {
                return Err(Cause::NoRoom);
            }
            for end in &mut ends {
                end.ram[(stack.start - ram.start) as usize..(stack.end - ram.start) as usize]
                    .fill(0);
            }
            if ends.iter().any(|it| *it != ends[0]) {
                return Err(Cause::Differs("its results"));
            }
            if trial > 0 && figures.last() != all.last() {
                return Err(Cause::Differs("its own time from one input to the next"));
            }
            all = figures;
        }
        Ok(all)
    }

    /// Where the arguments on the stack end, if they begin at `top`.
    fn arguments_end(&self, top: u32) -> u32 {
        top + self.extent(Base::Stack).end as u32
    }

    fn data_ranges(&self) -> impl Iterator<Item = Range<u32>> {
        self.variables()
            .chain(self.constants())
            .map(|it| it.range.clone())
    }

    /// The addresses that the function uses, if this pointer has this value.
    fn span(&self, pointer: usize, address: u32) -> Range<u32> {
        let extent = self.extent(Base::Pointer(pointer as u8));
        address.wrapping_add_signed(extent.start)..address.wrapping_add_signed(extent.end)
    }

    /// Until the depth of the stack is known, the buffers go as low as they can.
    fn start(
        &self,
        rng: &mut Rng,
        ram: &Range<u32>,
        stack_bytes: Option<u32>,
        fill: Option<u8>,
    ) -> Result<Start, Cause> {
        let placed = (0..PLACING_ATTEMPTS).find_map(|attempt| {
            let is_random = stack_bytes.is_some() && attempt + 1 < PLACING_ATTEMPTS;
            let slack = if is_random {
                rng.u32(..=ram.len() as u32 / 8)
            } else {
                0
            };
            let stack_top = (ram.end - self.arguments_end(0) - slack)
                & !(self.lifter.shape.bytes_of(Base::Stack) as u32 - 1);
            let stack = stack_top.checked_sub(stack_bytes.unwrap_or(0))?..ram.end;
            let mut taken: Vec<_> = self.data_ranges().collect();
            if taken.iter().any(|it| meet(it, &stack)) {
                return None;
            }
            let mut buffers = Vec::new();
            for pointer in 0..self.lifter.shape.pointers.len() {
                let fits = |&address: &u32| {
                    let span = self.span(pointer, address);
                    address.is_multiple_of(
                        self.lifter.shape.bytes_of(Base::Pointer(pointer as u8)) as u32
                    ) && ram.contains(&span.start)
                        && span.end <= stack.start
                        && !taken.iter().any(|it| meet(it, &span))
                };
                let address = (if is_random {
                    rng.u32(ram.clone())
                } else {
                    ram.start
                }..ram.end)
                    .find(fits)?;
                taken.push(self.span(pointer, address));
                buffers.push(address);
            }
            Some((stack_top, buffers))
        });
        let (stack_top, buffers) = placed.ok_or(Cause::NoRoom)?;
        let target = self.lifter.subject.target;
        let mut byte = || fill.unwrap_or_else(|| rng.u8(..));
        Ok(Start {
            ram: ram.clone().map(|_| byte()).collect(),
            registers: members(target.general_registers())
                .map(|it| {
                    (
                        it,
                        (0..target.limb_bytes()).fold(0, |all, _| all << 8 | u32::from(byte())),
                    )
                })
                .collect(),
            status: (u32::from(byte()) * 0x101) & FLAGS[target as usize],
            stack_top,
            buffers,
        })
    }

    fn call(&self, (program, entry): Entry, start: &Start) -> Result<(End, Figures), Cause> {
        let (mut machine, device, target) = (
            program.machine(),
            program.device(),
            self.lifter.subject.target,
        );
        let put = |machine: &mut Machine, address: u32, bytes: &[u8]| {
            _ = machine.write(device.data_origin + address, bytes)
        };
        put(&mut machine, device.ram.start, &start.ram);
        for datum in self
            .constants()
            .filter(|it| device.ram.contains(&it.range.start))
        {
            put(
                &mut machine,
                datum.range.start,
                datum.content.as_deref().unwrap_or_default(),
            );
        }
        (start.registers.iter()).for_each(|&(index, value)| machine.set_register(index, value));
        machine.set_status(start.status);
        machine.set_stack_top(start.stack_top);
        machine.restart_counters();
        machine.set_cycle_limit(MOST_CYCLES);
        machine.begin_call(entry, &[]).map_err(|_| Cause::NoRoom)?;
        for (&location, &buffer) in self.lifter.shape.pointers.iter().zip(&start.buffers) {
            match self.address(location, machine.stack_top(), &start.buffers) {
                Some(address) => put(&mut machine, address, &buffer.to_le_bytes()[..2]),
                None if target == Target::Msp430 => {
                    machine.set_register(location.offset as u8, buffer)
                }
                None => (0..2).for_each(|half| {
                    machine.set_register(location.offset as u8 + half, buffer >> (8 * half) & 0xff)
                }),
            }
        }
        match machine.run() {
            Stop::Returned => {}
            Stop::Interrupted => return Err(Cause::Interrupted),
            _ => return Err(Cause::Differs("that it does not return")),
        }
        let kept = members(target.call_saved_registers())
            .chain(Convention::of(target).zero)
            .chain(self.lifter.shape.results.iter().copied());
        let end = End {
            // In the small model, an MSP430X's upper four bits mean nothing.
            registers: kept.map(|it| machine.register(it) & 0xffff).collect(),
            ram: machine.read(device.linked_ram()).unwrap_or_default(),
        };
        Ok((
            end,
            Figures {
                cycles: machine.cycles(),
                stack_bytes: machine.stack_bytes(),
            },
        ))
    }

    /// The data address of a location, unless it is a register.
    pub(in crate::tune) fn address(
        &self,
        location: Location,
        stack_top: u32,
        buffers: &[u32],
    ) -> Option<u32> {
        let start = match location.base {
            Base::Registers => return None,
            Base::Stack => stack_top,
            Base::Pointer(number) => buffers[usize::from(number)],
            Base::Variable(index) => self.lifter.subject.data[index as usize].range.start,
        };
        Some(start.wrapping_add_signed(location.offset))
    }
}

fn meet(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}
