//! Any program gives code whose parts lie within it, or errors on its own lines.
#![no_main]

mod targets;

use isadex::amdgpu::asm::program::{Allowance, Kept, Product, Stated};
use isadex::analysis::check::{Options, Subject, check};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((target, rest)) = targets::choose(data) else { return };
    // What follows a NUL is the file that every `.include` names.
    let text = isadex::input::text(rest);
    let (source, included) = text.split_once('\0').unwrap_or((&text, ""));
    let include = |_: &str| Ok(included.to_owned());
    let product = [Product::Code, Product::Unlinked, Product::Object][usize::from(data[0]) % 3];
    let allowance = Allowance {
        include: Some(&include),
        product,
        keeps_statements: if data[0] % 2 == 1 { Kept::All } else { Kept::None },
        expansion_bytes: 1 << 16,
        code_bytes: 1 << 16,
        ..Allowance::default()
    };
    Stated::of(source);
    let program = target.assemble(source, allowance);
    for diagnostic in program.errors.iter().chain(&program.notes) {
        let file = if diagnostic.file.is_some() { included } else { source };
        assert!((1..=file.split(['\n', '\r']).count()).contains(&diagnostic.line));
        assert!((1..diagnostic.end_column).contains(&diagnostic.column));
    }
    if program.errors.is_empty() {
        assert!(program.pieces.iter().all(|piece| piece.range().end <= program.bytes.len()));
        assert!(program.labels().all(|(offset, _)| offset <= program.bytes.len()));
        assert!(program.steps(target).map(|(_, step)| step.bytes.len()).sum::<usize>() <= program.bytes.len());
        for subject in Subject::in_program(&program) {
            check(target, &subject, Options { advises: true, details: true });
        }
        if let Some((other, _)) = targets::choose(&data[data.len() / 2..]) {
            isadex::analysis::port(target, other, source, allowance);
        }
    }
});
