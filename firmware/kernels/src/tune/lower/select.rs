//! Chooses the instructions for each gate.

use super::memory::Memory;
use super::netlist::{Gate, Net, Netlist};
use super::tasks::{Action, Start, Step, Tasks, Value};
use crate::compiler::Op;
use crate::tune::graph::Logic;

/// An XOR of more terms is split, which keeps the steps of its proof small.
const MOST_TERMS: usize = 12;

struct Selector<'a, 'b> {
    netlist: &'a Netlist,
    uses: Vec<u32>,
    tasks: &'a mut Tasks,
    memory: &'a mut Memory<'b>,
    /// The value of each gate, or those of its parts.
    values: Vec<Vec<Value>>,
    /// For an XOR that only feeds another, the last one of their tree.
    roots: Vec<Net>,
    zero: Value,
}

/// Adds the tasks of a netlist. Returns the values of its outputs.
pub fn select(netlist: &Netlist, tasks: &mut Tasks, memory: &mut Memory) -> Vec<Value> {
    let uses = netlist.uses();
    let mut selector = Selector {
        netlist,
        roots: xor_roots(netlist, &uses),
        uses,
        zero: tasks.value(Start::Constant(0)),
        tasks,
        memory,
        values: vec![Vec::new(); netlist.gates.len()],
    };
    for net in 0..netlist.gates.len() {
        if selector.uses[net] != 0 {
            selector.gate(net);
        }
    }
    netlist
        .outputs
        .iter()
        .map(|&it| selector.values[it][0])
        .collect()
}

fn xor_roots(netlist: &Netlist, uses: &[u32]) -> Vec<Net> {
    let (mut roots, mut terms): (Vec<_>, _) = ((0..uses.len()).collect(), vec![2; uses.len()]);
    let is_xor =
        |net: Net| uses[net] != 0 && matches!(netlist.gates[net], Gate::Logic(Logic::Xor, _));
    for net in (0..uses.len()).rev().filter(|&it| is_xor(it)) {
        let root = roots[net];
        for operand in netlist.gates[net].operands() {
            if is_xor(operand) && uses[operand] == 1 && terms[root] < MOST_TERMS {
                roots[operand] = root;
                terms[root] += 1;
            }
        }
    }
    roots
}

impl Selector<'_, '_> {
    fn fresh(&mut self) -> Value {
        self.tasks.value(Start::Computed)
    }

    /// Appends a step with one result.
    fn step(&mut self, steps: &mut Vec<Step>, action: Action, reads: &[Value]) -> Value {
        let result = self.fresh();
        steps.push(Step::new(action, reads, &[result]));
        result
    }

    fn gate(&mut self, net: Net) {
        let gate = &self.netlist.gates[net];
        let operands = gate.operands();
        if matches!(gate, Gate::Logic(Logic::Xor, _))
            && (self.roots[net] != net || operands.iter().any(|&it| self.roots[it] != it))
        {
            return self.absorb(net, &operands);
        }
        let read: Vec<_> = operands.iter().map(|&it| self.values[it][0]).collect();
        let (mut all, mut title) = (Vec::new(), None);
        let steps = &mut all;
        self.values[net] = match *gate {
            Gate::Constant(0) => vec![self.zero],
            Gate::Constant(value) => vec![self.tasks.value(Start::Constant(value))],
            Gate::Source(source) => vec![self.memory.input(self.tasks, source)],
            Gate::Lookup(table, _) => vec![self.memory.lookup(self.tasks, table, &read)],
            Gate::Part(whole, part) => vec![self.values[whole][part]],
            Gate::Not(_) => vec![self.step(steps, Action::Change(Op::Com), &read)],
            Gate::Swap(_) => vec![self.step(steps, Action::Change(Op::Swap), &read)],
            Gate::Spread(_) => {
                self.step(steps, Action::Change(Op::Lsl), &read);
                vec![self.step(steps, Action::SpreadCarry, &[])]
            }
            Gate::Logic(logic, _) => {
                let op = match logic {
                    Logic::And => Op::And,
                    Logic::Or => Op::Or,
                    Logic::Xor => Op::Eor,
                };
                vec![self.step(steps, Action::Change(op), &read)]
            }
            Gate::Insert { to, from, .. } => {
                steps.push(Step::new(Action::TakeBit(from), &read[1..], &[]));
                vec![self.step(steps, Action::PutBit(to), &read[..1])]
            }
            Gate::Product(_) => {
                let halves = vec![self.fresh(), self.fresh()];
                steps.push(Step::new(Action::Multiply, &read, &halves));
                halves
            }
            Gate::Chain { subtracts, .. } => {
                title = Some((if subtracts { "subtract" } else { "add" }, read.len() / 2));
                self.chain(steps, net, subtracts, &read)
            }
            Gate::Shift {
                to_the_left,
                rotates,
                ..
            } => {
                let titles = [
                    ["shift right", "shift left"],
                    ["rotate right", "rotate left"],
                ];
                title = Some((
                    titles[usize::from(rotates)][usize::from(to_the_left)],
                    read.len(),
                ));
                self.shift(steps, to_the_left, rotates, &read)
            }
            Gate::Funnel(..) => unreachable!("shifts are expanded first"),
        };
        if !all.is_empty() {
            self.tasks.task(all, title.filter(|it| it.1 > 1));
        }
    }

    fn absorb(&mut self, net: Net, operands: &[Net]) {
        let root = self.roots[net];
        if self.values[root].is_empty() {
            self.values[root] = vec![self.fresh()];
        }
        for &term in operands.iter().filter(|&&it| self.roots[it] == it) {
            let step = Step::new(Action::Absorb, &self.values[term][..1], &self.values[root]);
            self.tasks.task(vec![step], None);
        }
    }

    fn chain(
        &mut self,
        steps: &mut Vec<Step>,
        net: Net,
        subtracts: bool,
        read: &[Value],
    ) -> Vec<Value> {
        let (links, carry) = read.as_chunks::<2>();
        if !carry.is_empty() {
            self.step(steps, Action::Change(Op::Lsr), carry);
        }
        let ops = if subtracts {
            [Op::Sub, Op::Sbc]
        } else {
            [Op::Add, Op::Adc]
        };
        let mut parts = Vec::new();
        for (index, link) in links.iter().enumerate() {
            let op = ops[usize::from(index + carry.len() > 0)];
            parts.push(self.step(steps, Action::Change(op), link));
            let mask = self.netlist.find(&Gate::Part(net, 2 * index + 1));
            parts.push(match mask.is_some_and(|it| self.uses[it] != 0) {
                true => self.step(steps, Action::SpreadCarry, &[]),
                false => self.zero,
            });
        }
        parts
    }

    fn shift(
        &mut self,
        steps: &mut Vec<Step>,
        to_the_left: bool,
        rotates: bool,
        bytes: &[Value],
    ) -> Vec<Value> {
        let (mut bytes, ops) = match to_the_left {
            true => (bytes.to_vec(), [Op::Lsl, Op::Rol]),
            false => (bytes.iter().rev().copied().collect(), [Op::Lsr, Op::Ror]),
        };
        if rotates && !to_the_left {
            steps.push(Step::new(
                Action::TakeBit(0),
                &bytes[bytes.len() - 1..],
                &[],
            ));
        }
        for (index, byte) in bytes.iter_mut().enumerate() {
            *byte = self.step(steps, Action::Change(ops[index.min(1)]), &[*byte]);
        }
        match (rotates, to_the_left) {
            (true, true) => {
                bytes[0] = self.step(steps, Action::Change(Op::Adc), &[bytes[0], self.zero])
            }
            (true, false) => bytes[0] = self.step(steps, Action::PutBit(7), &bytes[..1]),
            _ => {}
        }
        if !to_the_left {
            bytes.reverse();
        }
        bytes
    }
}
