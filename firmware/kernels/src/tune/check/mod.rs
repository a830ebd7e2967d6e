//! Whether the new code does what the old does. It is assembled, and only its machine code counts.

mod circuit;
mod overlap;
mod polynomial;
mod proof;
mod trial;

use avrhash_isa_avr::AVR;
use avrhash_isa_msp430::MSP430;
use avrhash_sim_core::{Image, Program};
use avrhash_toolchain::builtin;

pub use overlap::Aliasing;

use super::graph::Graph;
use super::lift::Lifter;
use super::subject::{Cause, Refusal, Subject};
use super::{Analysis, Figures};
use crate::compiler::Target;

const SOURCE: &str = "tuned.S";

/// New code that has passed.
#[derive(Debug, Clone)]
pub struct Checked {
    /// What a call takes.
    pub figures: Figures,
    /// Its code and its tables.
    pub flash_bytes: u32,
}

/// New code on its own in a chip's flash.
pub struct Assembled {
    program: Program,
    subject: Subject,
    bytes: u32,
}

impl Analysis<'_> {
    /// Assembles a source that defines the function as `name`.
    pub fn assemble(&self, source: &str, name: &str) -> Result<Assembled, Refusal> {
        let old = self.lifter.subject;
        let failed = |error: &dyn ToString| Cause::Unassembled(error.to_string());
        let target = builtin::target(&old.mcu).map_err(|it| failed(&it))?;
        let mut assembler = builtin::assembler(&target, &[]).map_err(|it| failed(&it))?;
        // An MSP430 does not load without a reset vector.
        assembler.adds_start = old.target == Target::Msp430;
        for datum in self.variables() {
            assembler.prologue += &format!(".set {}, {}\n", datum.name, datum.range.start);
        }
        let linked = assembler.link(&[SOURCE.into()], &|file| {
            (file == SOURCE).then(|| source.into())
        });
        let image =
            Image::parse(linked.map_err(|it| failed(&it))?.elf).map_err(|it| failed(&it))?;
        let program =
            Program::load(image, &[AVR, MSP430], Some(&old.mcu)).map_err(|it| failed(&it))?;
        let entry = program
            .symbols()
            .find(name)
            .ok_or_else(|| failed(&format!("it lacks `{name}`")))?;
        let flash = &program.device().flash;
        let mut sections = program.image().sections().iter();
        let tables = sections.find(|it| it.name == ".rodata" && flash.contains(&it.range.start));
        let subject = Subject {
            own_flash: tables.map_or(0..0, |it| it.range.clone()),
            flash: Subject::flash_of(&program.machine()),
            entry: entry.address,
            ..old.clone()
        };
        let is_own = |symbol: &str| {
            symbol
                .strip_prefix(name)
                .is_some_and(|it| it.is_empty() || it.starts_with("_table"))
        };
        let own = program.symbols().all().iter().filter(|it| is_own(&it.name));
        let bytes = own.map(|it| it.size).sum();
        Ok(Assembled {
            program,
            subject,
            bytes,
        })
    }

    /// Proves the new code equal to the old, with the buffers apart or else as in `aliasing`.
    pub fn prove(&self, new: &Assembled, aliasing: Option<&Aliasing>) -> Result<(), Refusal> {
        let overlaps = match aliasing {
            Some(&Aliasing::NoMemory(address)) => return Err(Cause::NoMemory(address).into()),
            Some(&Aliasing::Odd(address)) => return Err(Cause::OddPointer(address).into()),
            Some(Aliasing::Overlaps(overlaps)) => &overlaps[..],
            None => &[],
        };
        let (mut old_graph, mut graph) = (
            Graph::new(new.subject.target),
            Graph::new(new.subject.target),
        );
        let old = aliasing
            .map(|_| self.lifter.effect(overlaps, &mut old_graph))
            .transpose()?;
        let old = old
            .as_ref()
            .map_or((&self.graph, &self.effect), |it| (&old_graph, it));
        let effect = Lifter::new(&new.subject, self.lifter.shape.clone(), self.lifter.watcher)?
            .effect(overlaps, &mut graph);
        let effect = effect.map_err(|it| match it.cause {
            Cause::Interrupted => it.cause,
            _ => Cause::Unproved(format!("an instruction of its own: {it}")),
        })?;
        match (
            proof::difference(old, (&graph, &effect), self.lifter.watcher)?,
            overlaps.first(),
        ) {
            (None, _) => Ok(()),
            (Some(location), None) => Err(Cause::Unproved(self.describe(location)).into()),
            (Some(_), Some(overlap)) => {
                let pointer = self.pointer_name(overlap.pointer);
                Err(Cause::Overlapping(pointer, self.describe(overlap.lies_at)).into())
            }
        }
    }

    /// Runs both on the simulator. `program` holds the old code.
    pub fn compare(&self, program: &Program, new: &Assembled) -> Result<Checked, Refusal> {
        let functions = [
            (program, self.lifter.subject.entry),
            (&new.program, new.subject.entry),
        ];
        Ok(Checked {
            figures: self.try_out(&functions, trial::TRIALS)?[1],
            flash_bytes: new.bytes,
        })
    }

    /// What a call of the old code takes.
    pub fn measure(&self, program: &Program) -> Result<Figures, Refusal> {
        Ok(self.try_out(&[(program, self.lifter.subject.entry)], 1)?[0])
    }
}
