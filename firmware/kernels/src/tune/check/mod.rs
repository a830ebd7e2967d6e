//! Whether the new code does what the old does. It is assembled, and only its machine code counts.

mod circuit;
mod overlap;
mod polynomial;
mod proof;
mod trial;

use avrhash_isa_avr::AVR;
use avrhash_sim_core::{Image, Program};
use avrhash_toolchain::builtin;

pub use overlap::Aliasing;

use super::graph::Graph;
use super::lift::Lifter;
use super::subject::{Cause, Refusal, Subject};
use super::{Analysis, Figures};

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
        assembler.adds_start = false;
        for datum in self.variables() {
            assembler.prologue += &format!(".set {}, {}\n", datum.name, datum.range.start);
        }
        let linked = assembler.link(&[SOURCE.into()], &|file| {
            (file == SOURCE).then(|| source.into())
        });
        let image =
            Image::parse(linked.map_err(|it| failed(&it))?.elf).map_err(|it| failed(&it))?;
        let program = Program::load(image, &[AVR], Some(&old.mcu)).map_err(|it| failed(&it))?;
        let entry = program
            .symbols()
            .find(name)
            .ok_or_else(|| failed(&format!("it lacks `{name}`")))?;
        let subject = Subject {
            flash: program
                .machine()
                .read(program.device().flash.clone())
                .unwrap_or_default(),
            entry: entry.address,
            ..old.clone()
        };
        let bytes = program.symbols().all().iter().map(|it| it.size).sum();
        Ok(Assembled {
            program,
            subject,
            bytes,
        })
    }

    /// Proves the new code equal to the old, with the buffers apart or else as in `aliasing`.
    pub fn prove(&self, new: &Assembled, aliasing: Option<&Aliasing>) -> Result<(), Refusal> {
        let overlaps = match aliasing {
            Some(Aliasing::Null) => return Err(Cause::NullPointer.into()),
            Some(Aliasing::Overlaps(overlaps)) => &overlaps[..],
            None => &[],
        };
        let (mut old_graph, mut graph) = (Graph::default(), Graph::default());
        let old = aliasing
            .map(|_| self.lifter.effect(overlaps, &mut old_graph))
            .transpose()?;
        let old = old
            .as_ref()
            .map_or((&self.graph, &self.effect), |it| (&old_graph, it));
        let effect = Lifter::new(
            &new.subject,
            self.lifter.pointers.clone(),
            self.lifter.watcher,
        )?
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
