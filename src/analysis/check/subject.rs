//! One kernel or function to check, from an object or from a program.

use rustc_hash::FxHashMap;

use super::Spot;
use crate::amdgpu::Program;
use crate::amdgpu::asm::program::Piece;
use crate::catalog::Gfx;
use crate::object::descriptor::Descriptor;
use crate::object::{FileError, Function, Resources, read_objects};

#[derive(Clone)]
pub struct Subject<'a> {
    pub name: String,
    pub is_kernel: bool,
    /// In a program, an offset in its bytes.
    pub address: u64,
    pub code: &'a [u8],
    pub resources: Resources,
    pub(in crate::analysis) descriptor: Option<Descriptor>,
    /// The VGPRs and SGPRs that its descriptor asked for, before they were rounded up.
    pub(super) stated: Option<(u32, u32)>,
    pub(in crate::analysis) unlinked: Vec<usize>,
    program: Option<&'a Program>,
}

impl<'a> Subject<'a> {
    /// Code with nothing known about it, taken as a kernel.
    pub fn of_code(code: &'a [u8]) -> Self {
        let (name, resources) = ("kernel".to_owned(), Resources::default());
        Self {
            name,
            is_kernel: true,
            address: 0,
            code,
            resources,
            descriptor: None,
            stated: None,
            unlinked: Vec::new(),
            program: None,
        }
    }

    pub fn of_function(function: &Function<'a>, gpu: &str) -> Self {
        Self {
            name: function.name.to_string(),
            is_kernel: function.is_kernel,
            address: function.address,
            resources: function.resources,
            descriptor: function.descriptor.zip(Gfx::of(gpu)).and_then(|(bytes, gfx)| Descriptor::read(bytes, gfx)),
            unlinked: function
                .relocations
                .iter()
                .map(|it| it.address.wrapping_sub(function.address) as usize)
                .collect(),
            ..Self::of_code(function.code)
        }
    }

    /// The kernels and functions of a program that was assembled with a [`Program::module`]. Where no descriptor says
    /// which are kernels, all are taken as such.
    pub fn in_program(program: &'a Program) -> Vec<Self> {
        let Some(mut module) = program.module.clone() else { return Vec::new() };
        // The reader of objects then gives each function its offset in the program's bytes.
        module
            .sections
            .iter_mut()
            .zip(&program.sections)
            .for_each(|(section, own)| section.address = own.range.start as u64);
        let stated = FxHashMap::from_iter(program.stated_registers.iter().map(|(name, counts)| (&**name, *counts)));
        let (mut subjects, gpu) = (Vec::new(), module.platform.target_id());
        let read = read_objects(&module.relocatable(), |object| {
            for function in object.functions.iter().filter(|it| !it.is_alias || it.descriptor.is_some()) {
                let Subject { name, is_kernel, address, resources, descriptor, unlinked, .. } =
                    Subject::of_function(function, crate::catalog::target_id::gpu(&gpu));
                let Some(code) = program.bytes.get(address as usize..).and_then(|rest| rest.get(..function.code.len()))
                else {
                    continue;
                };
                let stated = stated.get(&*name).copied();
                subjects.push(Self {
                    name,
                    is_kernel,
                    address,
                    code,
                    resources,
                    descriptor,
                    stated,
                    unlinked,
                    program: Some(program),
                });
            }
            Ok::<_, FileError>(())
        });
        // A symbol's size may be wrong, and the code is still there to check.
        if read.is_err() || subjects.is_empty() {
            subjects = Vec::from_iter(
                (!program.bytes.is_empty()).then(|| Self { program: Some(program), ..Self::of_code(&program.bytes) }),
            );
        }
        if !subjects.iter().any(|it| it.is_kernel) {
            subjects.iter_mut().for_each(|it| it.is_kernel = true);
        }
        if let [only] = &mut subjects[..]
            && only.name == ".text"
        {
            only.name = program.labels().find(|it| it.0 == 0).map_or("kernel", |it| it.1).to_owned();
        }
        subjects
    }

    pub(super) fn piece(&self, offset: usize) -> Option<&'a Piece> {
        let (pieces, offset) = (&self.program?.pieces, self.address as usize + offset);
        pieces.get(pieces.partition_point(|piece| piece.range().end <= offset))
    }

    pub(super) fn spot(&self, offset: usize, instruction: String) -> Spot {
        let (file, line) = self.piece(offset).map(|piece| piece.in_file).unzip();
        let file = file
            .filter(|&file| file > 0)
            .zip(self.program)
            .map(|(file, program)| program.files[usize::from(file)].name.clone());
        Spot { offset, line, file, instruction }
    }
}
