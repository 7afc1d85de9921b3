//! Gives each statement of the source its verdict.

use rustc_hash::{FxHashMap, FxHashSet};

use super::directives::kernel_of;
use super::verdict::Verdict;
use super::{Job, PortStatus, distances};
use crate::amdgpu::Instruction;
use crate::amdgpu::asm::program::Role;
use crate::amdgpu::semantics::RegisterFile;
use crate::analysis::check::Subject;
use crate::analysis::graph::Graph;
use crate::analysis::nodes::nodes;
use crate::catalog::Flag;

/// Whether it would do something else in a wave of another size.
fn counts_lanes(instruction: &Instruction) -> bool {
    let effects = instruction.effects();
    let is_mask = |file| matches!(file, RegisterFile::Vcc | RegisterFile::Exec);
    instruction.flags().has(Flag::Valu) && effects.writes.iter().any(|it| it.file == RegisterFile::Sgpr)
        || effects.writes.iter().any(|it| is_mask(it.file))
        || instruction.operands().any(|it| it.value.registers().is_some_and(|it| is_mask(it.file)))
}

impl<E> Job<'_, E> {
    pub fn judge(&mut self) -> Result<(), E> {
        let (program, from, to) = (self.source, self.porter.from, self.porter.to);
        let layout = distances::Layout::new(from, program);
        let all = || {
            layout.nodes.iter().zip(&layout.statements).filter_map(|(node, &at)| Some((node.instruction.as_ref()?, at)))
        };
        let uses = |flag| all().any(|it| it.0.flags().has(flag));
        let rare = [(Flag::Samples, "samplecnt"), (Flag::TracesRay, "bvhcnt")];
        self.porter.rare_counters = rare.into_iter().filter(|it| uses(it.0)).map(|it| it.1).collect();
        let mut kernel = (0, uses(Flag::Mai));
        let stated = FxHashMap::from_iter(program.stated_registers.iter().map(|(name, counts)| (&**name, counts.0)));
        for statement in &program.statements {
            if statement.role == Role::Descriptor {
                kernel.0 = stated.get(kernel_of(statement)).copied().unwrap_or(0);
            }
            self.verdicts.push(match statement.role {
                Role::Instruction => Verdict::default(),
                _ => self.porter.directive(statement, kernel),
            });
        }
        for (node, &at) in layout.nodes.iter().zip(&layout.statements) {
            (self.poll)(16)?;
            self.verdicts[at] = match &node.instruction {
                Some(instruction) => self.porter.instruction(instruction, Some(&program.statements[at])),
                None => Verdict::refusal("its bytes do not decode, so the operation is not known"),
            };
        }
        self.judge_data()?;

        let (wave, is_usual) = (to.wave(), to.isa().gpus[to.gpu_id()].wave_sizes[0] == to.wave());
        let is_said = !stated.is_empty() || from.mode().sets_wave();
        let first = all().find(|it| counts_lanes(it.0)).map(|it| &mut self.verdicts[it.1]);
        if from.wave() != wave {
            let reason = format!(
                "the wave size goes from {} to {wave}, which changes the width of every lane mask",
                from.wave()
            );
            first
                .map(|it| it.raise(PortStatus::Review, &reason))
                .unwrap_or_else(|| self.notes.push(format!("Here {reason}.")));
        } else if !is_usual {
            let reason = format!(
                "the wave size stays {wave}, which is not {}'s default, so the kernel must be launched with it",
                to.gpu()
            );
            first.filter(|_| !is_said).into_iter().for_each(|it| it.raise(PortStatus::Review, &reason));
            self.notes.push(format!("The result is for wave{wave}: give llvm-mc `-mattr=+wavefrontsize{wave}`."));
        }
        Ok(())
    }

    /// Data that runs is instructions. A run of it is written as such if any of them changes.
    fn judge_data(&mut self) -> Result<(), E> {
        let (program, from) = (self.source, self.porter.from);
        let data = program.statements.iter().enumerate().filter(|it| it.1.role == Role::Data);
        let mut data = Vec::from_iter(data.filter_map(|(at, it)| Some((program.range_of(it)?, at))));
        let mut running = FxHashSet::default();
        for subject in Subject::in_program(program).iter().filter(|_| !data.is_empty()) {
            let graph = Graph::new(from, subject.code, &subject.unlinked, self.poll)?;
            running.extend(graph.reachable().map(|node| subject.address as usize + graph.nodes[node].offset));
        }
        data.sort_by_key(|it| it.0.start);
        for run in data.chunk_by(|a, b| a.0.end == b.0.start).filter(|run| running.contains(&run[0].0.start)) {
            let bytes = run[0].0.start..run[run.len() - 1].0.end;
            let mut changes = false;
            run.iter().for_each(|it| self.verdicts[it.1].lines = Some(Vec::new()));
            for node in nodes(from, &program.bytes[bytes.clone()], bytes.start) {
                (self.poll)(16)?;
                let own = match node.instruction {
                    Some(instruction) => self.porter.instruction(&instruction, None),
                    None => Verdict::refusal("this data runs as code, and is no instruction"),
                };
                // Bits that no operand uses may stay as they are.
                let reading = |bytes: &[u8]| Vec::from_iter(self.porter.to.decode_all(bytes).map(|it| it.to_string()));
                changes |= own.bytes.as_deref().map(reading) != Some(reading(&program.bytes[node.offset..node.end()]));
                let verdict = &mut self.verdicts[run[run.partition_point(|it| it.0.end <= node.offset)].1];
                let status = if own.status <= PortStatus::Renamed { PortStatus::Same } else { own.status };
                verdict.raise(status, own.reason.as_deref().unwrap_or_default());
                verdict.lines.get_or_insert_default().extend(own.lines.unwrap_or_default());
            }
            for (_, at) in run {
                match changes {
                    true => self.verdicts[*at]
                        .raise(PortStatus::Converted, "this data is an instruction, whose bits change"),
                    false => self.verdicts[*at].lines = None,
                }
            }
        }
        Ok(())
    }
}
