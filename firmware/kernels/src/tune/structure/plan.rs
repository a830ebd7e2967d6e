//! One way to write a trace as blocks and loops.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::liveness;
use super::place::Homes;
use super::repeats::{Repeat, Repeats};
use crate::compiler::Target;
use crate::tune::graph::Source;
use crate::tune::lift::{Effect, Lifter, Template, Time};
use crate::tune::location::{Base, Location};

/// For each repeat, how many of its passes make one of a loop. `None` if it is written out.
pub type Unrolling = Vec<Option<usize>>;

/// A block comes before and after each loop, and at both ends of its body, if only an empty one.
#[derive(Debug, Clone, Copy)]
pub enum Item {
    Block(usize),
    Open(usize),
    Close,
}

#[derive(Clone)]
pub struct Loop {
    pub repeat: usize,
    pub times: usize,
    /// The old passes in each.
    pub unrolled: usize,
    /// Of its first instruction on data.
    pub address: u32,
}

/// Code without branches.
#[derive(Clone)]
pub struct Block {
    /// One for each time that it runs.
    pub stretches: Vec<Range<Time>>,
    /// The loops around it, the outermost first.
    pub loops: Vec<usize>,
    pub template: Rc<Template>,
    /// Which of the template's outputs are ever needed, and the inputs that those need.
    pub kept: Vec<bool>,
    pub inputs: Vec<(Source, Vec<Location>)>,
    /// Of what may be in registers at its start, that which is needed after it.
    pub live_after: FxHashSet<Location>,
}

#[derive(Clone)]
pub struct Plan {
    pub items: Vec<Item>,
    pub blocks: Vec<Block>,
    pub loops: Vec<Loop>,
    pub target: Target,
    pub homes: Homes,
    /// See [`Limits`](crate::tune::Limits).
    pub keeps_logic: bool,
    /// Whether the old code wipes its stack, so that the new must too.
    pub wipes_frame: bool,
}

/// The passes of this repeat do not do the same.
#[derive(Debug, Clone, Copy)]
pub struct Mismatch(pub Option<usize>);

pub struct Planner<'a> {
    pub lifter: &'a Lifter<'a>,
    pub effect: &'a Effect,
    pub repeats: &'a Repeats,
    keeps_logic: bool,
    templates: FxHashMap<Vec<Range<Time>>, Option<Rc<Template>>>,
}

/// A moment, relative to the data step at which a pass starts.
#[derive(Clone, Copy)]
enum Edge {
    Before(usize),
    After(usize),
    At(Time),
}

/// The passes that are being written as one.
struct Level {
    starts: Vec<usize>,
    loops: Vec<usize>,
    /// Where the open block began.
    edge: Edge,
}

impl<'a> Planner<'a> {
    pub fn new(
        lifter: &'a Lifter,
        effect: &'a Effect,
        repeats: &'a Repeats,
        keeps_logic: bool,
    ) -> Self {
        Self {
            lifter,
            effect,
            repeats,
            keeps_logic,
            templates: FxHashMap::default(),
        }
    }

    pub fn plan(&mut self, unrolling: &Unrolling) -> Result<Plan, Mismatch> {
        let mut plan = Plan {
            items: Vec::new(),
            blocks: Vec::new(),
            loops: Vec::new(),
            target: self.lifter.subject.target,
            homes: Homes::default(),
            keeps_logic: self.keeps_logic,
            wipes_frame: self.effect.wipes_stack,
        };
        let mut level = Level {
            starts: vec![0],
            loops: Vec::new(),
            edge: Edge::At(0),
        };
        self.write(&mut plan, unrolling, &mut level, &self.repeats.outermost, 0)?;
        self.end_block(&mut plan, &level, Edge::At(self.effect.trace.steps.len()))?;
        let stored = self
            .effect
            .stored
            .iter()
            .filter(|it| it.base != Base::Stack);
        let live = stored.chain(self.effect.outputs.keys()).copied().collect();
        liveness::find(&mut plan, &self.effect.trace, live)?;
        let words = plan
            .target
            .either(None, Some(self.lifter.shape.words.clone()));
        plan.homes = Homes::new(plan.find_arrays()?, words);
        Ok(plan)
    }

    /// Writes the loops of a pass that begins `offset` data steps into the level's.
    fn write(
        &mut self,
        plan: &mut Plan,
        unrolling: &Unrolling,
        level: &mut Level,
        repeats: &[Repeat],
        offset: usize,
    ) -> Result<(), Mismatch> {
        for repeat in repeats {
            let (start, mut written) = (offset + repeat.start, 0);
            if let Some(unrolled) = unrolling[repeat.id] {
                let (times, length) = (repeat.times / unrolled, repeat.period * unrolled);
                self.end_block(plan, level, Edge::Before(start))?;
                let index = plan.loops.len();
                let passes = |outer| (0..times).map(move |pass| outer + start + pass * length);
                let mut body = Level {
                    starts: level.starts.iter().flat_map(passes).collect(),
                    loops: [&level.loops[..], &[index]].concat(),
                    edge: Edge::Before(0),
                };
                plan.loops.push(Loop {
                    repeat: repeat.id,
                    times,
                    unrolled,
                    address: self.effect.trace.steps[self.repeats.times[body.starts[0]]].address,
                });
                plan.items.push(Item::Open(index));
                for pass in 0..unrolled {
                    self.write(
                        plan,
                        unrolling,
                        &mut body,
                        &repeat.inner,
                        pass * repeat.period,
                    )?;
                }
                self.end_block(plan, &body, Edge::After(length))?;
                plan.items.push(Item::Close);
                (level.edge, written) = (Edge::After(start + times * length), times * unrolled);
            }
            for pass in written..repeat.times {
                self.write(
                    plan,
                    unrolling,
                    level,
                    &repeat.inner,
                    start + pass * repeat.period,
                )?;
            }
        }
        Ok(())
    }

    fn end_block(&mut self, plan: &mut Plan, level: &Level, end: Edge) -> Result<(), Mismatch> {
        let time = |edge, start: usize| match edge {
            Edge::Before(step) => self.repeats.times[start + step],
            Edge::After(steps) => self.repeats.times[start + steps - 1] + 1,
            Edge::At(time) => time,
        };
        let stretch = |&start| time(level.edge, start)..time(end, start);
        let stretches: Vec<_> = level.starts.iter().map(stretch).collect();
        let lift = || {
            self.lifter
                .template(&self.effect.trace, &stretches)
                .map(Rc::new)
        };
        let template = self.templates.entry(stretches.clone()).or_insert_with(lift);
        let template = template.clone().ok_or(plan.mismatch(&level.loops))?;
        plan.items.push(Item::Block(plan.blocks.len()));
        plan.blocks.push(Block {
            stretches,
            loops: level.loops.clone(),
            kept: vec![false; template.outputs.len()],
            template,
            inputs: Vec::new(),
            live_after: FxHashSet::default(),
        });
        Ok(())
    }
}

impl Block {
    pub fn operations(&self) -> usize {
        let values = self
            .outputs()
            .filter_map(|it| self.template.outputs[it.0].value);
        self.template
            .graph
            .cone(values.flatten())
            .into_iter()
            .filter(|&it| it)
            .count()
    }

    /// The needed outputs, each with its index and its location in every pass.
    pub fn outputs(&self) -> impl Iterator<Item = (usize, Vec<Location>)> {
        let outputs = self.template.outputs.iter().enumerate();
        let kept = outputs.filter(|it| self.kept[it.0]);
        kept.map(|(index, it)| (index, it.locations.iter().flatten().copied().collect()))
    }

    /// The locations of each access that is not the same in all passes.
    pub fn moving(&self) -> impl Iterator<Item = Vec<Location>> {
        let inputs = self.inputs.iter().map(|it| it.1.clone());
        let all = inputs.chain(self.outputs().map(|it| it.1));
        all.filter(|locations| locations.iter().any(|it| *it != locations[0]))
    }
}

impl Plan {
    pub fn mismatch(&self, loops: &[usize]) -> Mismatch {
        Mismatch(loops.last().map(|&innermost| self.loops[innermost].repeat))
    }

    /// The passes of each loop around a block.
    pub fn passes(&self, block: &Block) -> Vec<usize> {
        block.loops.iter().map(|&it| self.loops[it].times).collect()
    }

    /// Whether a block is the whole body of a loop.
    pub fn is_body(&self, index: usize) -> bool {
        let depth = |index: Option<usize>| Some(self.blocks.get(index?)?.loops.len());
        let own = depth(Some(index));
        index > 0 && depth(index.checked_sub(1)) < own && depth(Some(index + 1)) < own
    }

    fn find_arrays(&self) -> Result<Vec<Range<i32>>, Mismatch> {
        let mut ranges = Vec::new();
        for block in &self.blocks {
            for locations in block.moving() {
                let first = locations[0];
                let is_apart =
                    |it: &Location| it.base != first.base || it.is_private() != first.is_private();
                if locations.iter().any(is_apart) {
                    return Err(self.mismatch(&block.loops));
                }
                let offsets = locations.iter().map(|it| it.offset);
                let span = offsets.clone().min().zip(offsets.max());
                ranges.extend(
                    span.filter(|_| first.is_private())
                        .map(|(low, high)| low..high + self.target.limb_bytes() as i32),
                );
            }
        }
        Ok(ranges)
    }
}
