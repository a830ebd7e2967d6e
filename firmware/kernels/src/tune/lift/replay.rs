//! Lifts several stretches of a trace as one piece of code, such as the passes of a loop.
//!
//! Each starts from fresh data, and takes its path and its addresses from the trace. What is data
//! in one stretch is made data in all, and a constant that meets data becomes a parameter if it
//! varies. Stretches that do the same then give the very same graph.

use std::array::from_fn;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Lifter;
use super::cpu::{Access, Bus, LOADS, Onward, State};
use super::layout::{Layout, Meaning};
use super::lookup::lookup;
use super::trace::{Time, Trace};
use crate::compiler::target::members;
use crate::tune::graph::{Bit, Graph, Known, Limb, Site, Source, constant};
use crate::tune::location::{CELLS, FIRST_FLAG, Location};
use crate::tune::subject::Cause;

/// What the stretches have in common. Lists of locations and of constants have one for each.
pub struct Template {
    pub graph: Graph,
    /// The registers, and then the stores in their order.
    pub outputs: Vec<Output>,
    loads: FxHashMap<Site, Vec<Location>>,
    pub parameters: Vec<Vec<u16>>,
    stretches: usize,
}

pub struct Output {
    /// `None` if the stretches do not agree on it.
    pub value: Option<Limb>,
    /// `None` in a stretch that does not leave it.
    pub locations: Vec<Option<Location>>,
}

impl Template {
    /// Where an input lies in each stretch.
    pub fn locations(&self, source: Source) -> Option<Vec<Location>> {
        match source {
            Source::Initial(location) => Some(vec![location; self.stretches]),
            Source::Loaded(site) => self.loads.get(&site).cloned(),
            Source::Parameter(_) => None,
        }
    }
}

/// What has been learnt of all the stretches so far.
#[derive(Default)]
struct Lessons {
    /// The bits that every first load of a byte found known, and whether all found all of them.
    loads: FxHashMap<Site, (Known, bool)>,
    /// The load that each one repeats, or `None` once that has differed between stretches.
    first_loads: FxHashMap<Site, Option<Site>>,
    constants: FxHashMap<Site, u16>,
    /// The constants that vary, with the numbers of their parameters.
    parameters: FxHashMap<Site, usize>,
    instructions_with_parameters: FxHashSet<u32>,
    /// Whether one of those has changed a graph that is already made.
    is_stale: bool,
}

#[derive(Default)]
struct Stretch {
    /// By the site of the store, or `None` for a register. Each with its time.
    outputs: Vec<(Option<Site>, Time, Location, Limb)>,
    loads: Vec<(Site, Location)>,
    parameters: Vec<(usize, u16)>,
}

struct Replay<'a> {
    layout: &'a Layout<'a>,
    trace: &'a Trace,
    lessons: &'a mut Lessons,
    /// With the first load or the last store, and the time if it is a store.
    memory: FxHashMap<Location, (Limb, Site, Option<Time>)>,
    loads: Vec<(Site, Location)>,
    now: Time,
    site: Site,
    /// The parameters that have been used, with their values, and the constants that this step has loaded.
    parameters: Vec<(usize, u16)>,
    loaded: Vec<u16>,
}

impl Lifter<'_> {
    /// `None` if a stretch cannot be lifted by itself.
    pub fn template(&self, trace: &Trace, stretches: &[Range<Time>]) -> Option<Template> {
        let layout = Layout::new(self.subject, &self.shape, &[], 0).ok()?;
        let known = |cell: usize, time| trace.known(Location::register(cell as u8), time);
        let data: [_; CELLS] = from_fn(|cell| {
            let all = stretches.iter().map(|stretch| known(cell, stretch.start));
            let is_data = all.clone().any(|known| known.whole().is_none());
            all.reduce(Known::meet).filter(|_| is_data)
        });
        let (mut lessons, mut graph) = (Lessons::default(), Graph::new(self.subject.target));
        let mut lifted = BTreeMap::new();
        for (index, stretch) in stretches.iter().enumerate().cycle() {
            let cells = from_fn(|cell| match data[cell] {
                Some(known) => graph.input(Source::Initial(Location::register(cell as u8)), known),
                None => constant(known(cell, stretch.start).value),
            });
            let replay = Replay {
                layout: &layout,
                trace,
                lessons: &mut lessons,
                memory: FxHashMap::default(),
                loads: Vec::new(),
                now: 0,
                parameters: Vec::new(),
                loaded: Vec::new(),
                site: Site {
                    address: 0,
                    run: 0,
                    part: 0,
                },
            };
            let one = replay.run(
                self,
                stretch.clone(),
                State::new(self.subject.target, cells),
                &mut graph,
            );
            lifted.insert(index, one.ok()?);
            if std::mem::take(&mut lessons.is_stale) {
                (graph, lifted) = (Graph::new(self.subject.target), BTreeMap::new());
            } else if lifted.len() == stretches.len() {
                break;
            }
        }
        Some(join(
            graph,
            lifted.into_values().collect(),
            lessons.parameters.len(),
        ))
    }
}

fn join(mut graph: Graph, stretches: Vec<Stretch>, parameters: usize) -> Template {
    let count = stretches.len();
    let mut parameters = vec![vec![0; count]; parameters];
    let mut loads: FxHashMap<Site, Vec<Location>> = FxHashMap::default();
    let mut outputs = BTreeMap::new();
    for (index, stretch) in stretches.into_iter().enumerate() {
        for (number, value) in stretch.parameters {
            parameters[number][index] = value;
        }
        for (site, location) in stretch.loads {
            loads.entry(site).or_default().push(location);
        }
        for (site, time, location, value) in stretch.outputs {
            let name = (site, site.is_none().then_some(location));
            outputs.entry(name).or_insert((time, vec![None; count])).1[index] =
                Some((location, value));
        }
    }
    let mut outputs: Vec<_> = outputs.into_values().collect();
    outputs.sort_by_key(|it| it.0);
    let outputs = outputs.into_iter().map(|(_, all)| {
        let values: Option<Vec<Limb>> = all.iter().map(|it| Some((*it)?.1)).collect();
        let value = values.and_then(|values| {
            if values.iter().all(|it| *it == values[0]) {
                return Some(values[0]);
            }
            let column = values.iter().map(|it| Known::of(it).whole());
            parameters.push(column.collect::<Option<_>>()?);
            Some(graph.input(Source::Parameter(parameters.len() - 1), Known::default()))
        });
        let locations = all.iter().map(|it| it.map(|it| it.0)).collect();
        Output { value, locations }
    });
    Template {
        outputs: outputs.collect(),
        graph,
        loads,
        parameters,
        stretches: count,
    }
}

impl Replay<'_> {
    fn run(
        mut self,
        lifter: &Lifter,
        stretch: Range<Time>,
        mut state: State,
        graph: &mut Graph,
    ) -> Result<Stretch, Cause> {
        let (entry, mut result) = (state.cells, Stretch::default());
        let (mut runs, mut guard) = (FxHashMap::<u32, u32>::default(), Bit::ONE);
        for time in stretch {
            lifter.heed(time)?;
            let step = self.trace.steps[time];
            let run = *runs
                .entry(step.address)
                .and_modify(|it| *it += 1)
                .or_default();
            let site = |part: usize| Site {
                address: step.address,
                run,
                part: part as u8,
            };
            (self.now, self.site) = (time, site(0));
            self.loaded.clear();

            let mut replaced = Vec::new();
            if self
                .lessons
                .instructions_with_parameters
                .contains(&step.address)
            {
                for (cell, byte) in state.cells.iter_mut().enumerate() {
                    let number = self.lessons.parameters.get(&site(cell));
                    if let Some((&number, value)) = number.zip(Known::of(byte).whole()) {
                        let bits = if cell < FIRST_FLAG.into() {
                            graph.bits
                        } else {
                            1
                        };
                        *byte = graph.input(Source::Parameter(number), Known::any(bits));
                        self.parameters.push((number, value));
                        replaced.push((cell, value));
                    }
                }
            }
            let done = state.step(&*lifter.code, step.address, guard, graph, &mut self)?;
            for (cell, value) in replaced
                .into_iter()
                .filter(|it| done.written >> it.0 & 1 == 0)
            {
                state.cells[cell] = constant(value);
            }
            for cell in members(done.mixed).map(usize::from) {
                let in_cell = || self.trace.known(Location::register(cell as u8), time).value;
                let value = cell
                    .checked_sub(LOADS.start)
                    .map_or_else(in_cell, |it| self.loaded[it]);
                self.lessons.meet_constant(site(cell), value);
            }
            guard = match done.onward {
                Onward::TakenIf(taken) if step.is_guard => !taken,
                _ => Bit::ONE,
            };
        }

        for (cell, value) in state.cells.into_iter().enumerate() {
            // A constant is left again, so that what set it long ago need not be kept.
            if value != entry[cell] || Known::of(&value).whole().is_some() {
                result
                    .outputs
                    .push((None, 0, Location::register(cell as u8), value));
            }
        }
        for (location, (value, site, stored)) in self.memory {
            (result.outputs).extend(stored.map(|time| (Some(site), time + 1, location, value)));
        }
        (result.loads, result.parameters) = (self.loads, self.parameters);
        Ok(result)
    }

    fn get(&mut self, graph: &mut Graph, site: Site, location: Location) -> Limb {
        match self.memory.get(&location) {
            Some(&(value, _, Some(_))) => return value,
            Some(&(value, first, _)) if self.lessons.always_repeats(site, first) => {
                return value;
            }
            Some(_) => {}
            None => _ = self.lessons.always_repeats(site, site),
        }
        let mut known = self.trace.known(location, self.now);
        known.mask |= self.layout.shape.unwritten(location.base).mask;
        self.loads.push((site, location));
        let value = match self.lessons.meet_load(site, known) {
            Some(common) => graph.input(Source::Loaded(site), common),
            None => constant(known.value),
        };
        self.memory.entry(location).or_insert((value, site, None));
        value
    }

    /// The next access of this step, with its site.
    fn access(&mut self) -> (Site, Option<Meaning>) {
        let (site, first) = (self.site, self.trace.steps[self.now].first_access);
        self.site.part += 1;
        (
            site,
            self.trace.accesses[first as usize + usize::from(site.part)],
        )
    }
}

impl Lessons {
    fn meet_constant(&mut self, site: Site, value: u16) {
        if *self.constants.entry(site).or_insert(value) != value {
            let number = self.parameters.len();
            self.parameters.entry(site).or_insert(number);
            self.instructions_with_parameters.insert(site.address);
            self.is_stale = true;
        }
    }

    /// Whether a load has read the same byte as `first` in every stretch.
    fn always_repeats(&mut self, site: Site, first: Site) -> bool {
        let known = self.first_loads.entry(site).or_insert(Some(first));
        self.is_stale |= known.take_if(|it| *it != first).is_some();
        known.is_some()
    }

    /// What to take as known of a byte that is loaded, unless it is a constant in every stretch.
    fn meet_load(&mut self, site: Site, known: Known) -> Option<Known> {
        let is_constant = known.whole().is_some();
        let (common, is_constant) = match self.loads.entry(site) {
            Entry::Vacant(entry) => *entry.insert((known, is_constant)),
            Entry::Occupied(mut entry) => {
                let old = *entry.get();
                let new = (old.0.meet(known), old.1 && is_constant);
                self.is_stale |= !new.1 && new != old;
                entry.insert(new);
                new
            }
        };
        (!is_constant).then_some(common)
    }
}

impl Bus for Replay<'_> {
    fn load(&mut self, graph: &mut Graph, access: Access) -> Result<Limb, Cause> {
        let value = match self.access() {
            (_, Some(Meaning::Constant(value))) => constant(value),
            (site, Some(Meaning::At(location, part))) => part.of(self.get(graph, site, location)),
            _ => {
                let constant_at = |at| self.trace.known(at, self.now).whole();
                lookup(graph, self.layout, access, &constant_at)?.value
            }
        };
        let site = Site {
            part: (LOADS.start + self.loaded.len()) as u8,
            ..self.site
        };
        self.loaded.push(Known::of(&value).value);
        let Some((&number, constant)) = self
            .lessons
            .parameters
            .get(&site)
            .zip(Known::of(&value).whole())
        else {
            return Ok(value);
        };
        self.parameters.push((number, constant));
        Ok(graph.input(
            Source::Parameter(number),
            Known::any(8 * access.width as usize),
        ))
    }

    fn store(&mut self, graph: &mut Graph, _: Access, value: Limb) -> Result<(), Cause> {
        if let (site, Some(Meaning::At(location, part))) = self.access() {
            let whole = part.stored(value, || self.get(graph, site, location));
            self.memory.insert(location, (whole, site, Some(self.now)));
        }
        Ok(())
    }
}
