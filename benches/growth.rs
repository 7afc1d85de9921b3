//! How each reader's time and memory grow: whole processes, on an input and on ten times as much of it.
//!
//! `cargo bench --bench growth [-- WORD]` runs the shapes that have WORD in their names, and fails if one grows more
//! than 15 times. `ISADEX` names another build to measure.

#[path = "../src/object/samples.rs"]
#[allow(dead_code, reason = "the library's tests use the rest")]
mod samples;

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use samples::{END, NOP, Sample, archive, bundle, gzip};

const MOST_GROWTH: f64 = 15.0;
const RUNS: usize = 3;
const ENCODE: &str = "encode --gpu gfx942 --format binary";
const CHECK: &str = "check --gpu gfx942";
const DECODE: &str = "decode --gpu gfx942";

/// A name, the arguments, the exit status, how many units the smaller input has, and the input for a number of them.
type Shape = (&'static str, &'static str, i32, usize, fn(usize) -> Vec<u8>);

fn each(count: usize, unit: impl Fn(usize) -> String) -> Vec<u8> {
    String::from_iter((0..count).map(unit)).into()
}

fn times(count: usize, unit: &str) -> Vec<u8> {
    unit.repeat(count).into()
}

fn kernels(count: usize, name: impl Fn(usize) -> String) -> Vec<u8> {
    (0..count).fold(Sample::new(0x4c), |sample, index| sample.kernel(&name(index), &END, 64)).bytes()
}

#[rustfmt::skip]
const SHAPES: &[Shape] = &[
    ("instructions", ENCODE, 0, 50_000, |n| times(n, "v_add_f32 v0, v1, v2\n")),
    ("forward .set, each used", ENCODE, 0, 5000, |n| [each(n, |i| format!(".set x{i}, z + {i}\ns_mov_b32 s0, x{i}\n")), b"z = 1".into()].concat()),
    ("forward .set, one name", ENCODE, 1, 2000, |n| [b".set a, z\n".into(), times(n, ".set a, a + z\n"), b"s_mov_b32 s0, a\nz = 1".into()].concat()),
    ("forward .set, one formula", ENCODE, 0, 500, |n| [b".set a, z".into(), times(n, "+z"), times(n, "\ns_mov_b32 s0, a"), b"\nz = 1".into()].concat()),
    ("forward .set, a chain", ENCODE, 1, 2000, |n| each(n, |i| format!(".set x{i}, x{0} + x{0}\ns_mov_b32 s0, x{i}\n", i + 1))),
    ("unclosed quotes, many lines", ENCODE, 0, 50_000, |n| times(n, "s_nop 0 ; \" /\n")),
    ("unclosed quotes, one line", ENCODE, 1, 50_000, |n| [b".ascii \"".into(), times(n, "\\\" /* ")].concat()),
    (".rept", ENCODE, 0, 100_000, |n| format!(".rept {n}\ns_nop 0\n.endr").into()),
    (".pushsection", ENCODE, 0, 1900, |n| each(n, |i| format!(".pushsection .text.{i}\ns_nop 0\n.popsection\n"))),
    (".space", ENCODE, 0, 10_000_000, |n| format!(".space {n}").into()),
    ("macros", ENCODE, 0, 5000, |n| each(n, |i| format!(".macro m{i} r\ns_mov_b32 \\r, 0\n.endm\nm{i} s0\n"))),
    ("labels", ENCODE, 0, 20_000, |n| each(n, |i| format!("s_branch l{i}\nl{i}:\n"))),
    ("numbered labels", ENCODE, 0, 20_000, |n| times(n, "s_branch 1f\n1:\n")),
    ("refused lines", ENCODE, 1, 90, |n| each(n, |i| format!("v_ad{i}_f32 v0, v1, v2\n"))),
    ("refused lines, each on its own", "encode --gpu gfx942 --each-line", 1, 2000, |n| times(n, "v_add3_u32 v2, v2, s0, s1\n")),
    ("notes", ENCODE, 0, 1000, |n| each(n, |i| format!(".print \"{i}\"\n"))),
    ("port", "port --from gfx803 --to gfx900", 0, 5000, |n| times(n, "v_add_u32 v0, vcc, v1, v2\n")),
    ("port, refused lines", "port --from gfx1100 --to gfx900", 1, 2000, |n| each(n, |i| format!("v_add3_u32 v0, s0, s1, {}\nv_fmac_f16 v0, v1, v2\n", i % 64))),
    ("port, branches by number", "port --from gfx1100 --to gfx1201 --rewrite", 0, 2000, |n| times(n, "s_cbranch_scc0 2\nglobal_load_b32 v0, v[2:3], off\ns_waitcnt vmcnt(0)\n")),
    ("check, loops", CHECK, 0, 2000, |n| times(n, "1: global_load_dword v0, v[2:3], off\ns_waitcnt vmcnt(0)\ns_cmp_eq_u32 s0, 0\ns_cbranch_scc0 1b\n")),
    ("check, loops in loops", CHECK, 0, 1000, |n| [each(n, |i| format!("l{i}: v_mov_b32 v{}, v1\n", i % 200)), each(n, |i| format!("s_cbranch_scc0 l{}\n", n - 1 - i))].concat()),
    ("check, faults", CHECK, 1, 1000, |n| times(n, "global_load_dword v0, v[2:3], off\nv_rcp_f32 v1, v0\nv_mov_b32 v4, v1\n")),
    ("code object, kernels", "encode --gpu gfx900 --format code-object", 0, 1000, |n| each(n, |i| format!(".text\n.globl k{i}\n.p2align 8\nk{i}: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k{i}\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel\n"))),
    ("hex on one line", DECODE, 0, 20_000, |n| times(n, "0xbf800000, ")),
    ("hex on one line, in a declaration", DECODE, 0, 20_000, |n| [b"code[] = {".into(), times(n, "0xbf800000, "), b"};".into()].concat()),
    ("hex on one line, in many lists", DECODE, 0, 10_000, |n| times(n, "raw=[0xbf800000, 0xbf800000, ")),
    ("hex on one line, after a row", DECODE, 0, 10_000, |n| [times(n, "bf800000 "), times(n, "x=bf800000 ")].concat()),
    ("hex in one word", DECODE, 0, 50_000, |n| times(n, "000080bf")),
    ("a string literal", DECODE, 0, 50_000, |n| [b"b'".into(), times(n, "\\x00\\x00\\x80\\xbf"), b"'".into()].concat()),
    ("a dump", DECODE, 0, 10_000, |n| each(n, |i| format!("{:08x}  00 00 80 bf 00 00 80 bf  |........|\n", 8 * i))),
    ("a listing", DECODE, 0, 10_000, |n| each(n, |i| format!("  s_nop 0 // {:012X}: BF800000\n", 4 * i))),
    ("a listing with repeats and jumps", DECODE, 0, 5000, |n| [each(n, |i| format!("s_nop 0 // {:06x}: bf800000\n(then repeated 1 times)\n", 8 * i)), each(n, |i| format!("s_nop 0 // {:06x}: bf800000\n", 8 * i))].concat()),
    ("a patch", DECODE, 0, 5000, |n| times(n, "@@ -1 +1 @@\n-\t0xbf810000,\n+\t0xbf800000,\n")),
    ("a log in UTF-16", DECODE, 0, 5000, |n| format!("\u{feff}{}", "2026-03-14 12:34:56 gfx942 wave64: code=bf800000\r\n".repeat(n)).encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ("hex, each line on its own", "decode --gpu gfx942 --each-line", 0, 50_000, |n| times(n, "bf800000\n")),
    ("raw code in gzip", DECODE, 0, 200_000, |n| gzip(&NOP.repeat(n))),
    ("kernels", DECODE, 0, 2000, |n| kernels(n, |i| format!("k{i}"))),
    ("mangled names, many", "kernels --format json", 0, 500, |n| kernels(n, |i| format!("_Z1kILi{i}E{}EvT0_", "N2ns3BoxIfLi4EEE".repeat(100)))),
    ("mangled names, long", "kernels", 0, 90, |n| kernels(500, |i| format!("_Z1kILi{i}E{}EvT0_", "N2ns3BoxIfLi4EEE".repeat(n)))),
    ("mangled names that double", "kernels --format json", 0, 500, |n| kernels(n, |i| format!("_Z1k1AILi{i}EE{}", String::from_iter(('0'..='9').chain('A'..='P').map(|c| format!("S_IS{c}_S{c}_E")))))),
    ("mangled names, damaged", "kernels", 0, 4, |n| kernels(500, |i| format!("_Z1kILi{i}E{}", "StI".repeat(n)))),
    ("aliases", "decode --format json", 0, 2000, |n| Sample { text: NOP.repeat(n), symbols: (0..n).map(|i| (format!("f{i}"), 0x12, 1, 0, 4 * n as u64)).collect(), ..Sample::new(0x4c) }.bytes()),
    ("relocations", DECODE, 0, 10_000, |n| Sample { relocations: (0..n as u64).map(|i| [8 * i + 4, 1, 10, 4]).collect(), ..Sample::new(0x4c).kernel("k", &0xbe80_00ffu64.to_le_bytes().repeat(n), 64) }.bytes()),
    ("an archive's members", DECODE, 0, 2000, |n| archive(&vec![("k.o", &kernels(1, |_| "k".into())[..]); n])),
    ("a bundle's entries", "kernels", 0, 2000, |n| bundle(&vec![("hip-amdgcn-amd-amdhsa--gfx942", &kernels(1, |_| "k".into())[..]); n])),
];

/// The CPU milliseconds and peak megabytes of one run.
fn measure(arguments: &str, status: i32, input: &Path) -> Result<[f64; 2]> {
    let mut command = Command::new(std::env::var_os("ISADEX").unwrap_or(env!("CARGO_BIN_EXE_isadex").into()));
    command.args(arguments.split(' ')).arg(input).stdout(Stdio::null()).stderr(Stdio::null());
    // SAFETY: setrlimit may be called between fork and exec. The caps end a shape that has run away.
    unsafe {
        command.pre_exec(|| {
            rlimit::Resource::CPU.set(20, 20)?;
            rlimit::Resource::AS.set(4 << 30, 4 << 30)
        })
    };
    let child = command.spawn()?.id() as libc::pid_t;
    // SAFETY: zeros are a valid `rusage`, and both pointers are to locals.
    let (mut ended, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
    ensure!(unsafe { libc::wait4(child, &mut ended, 0, &mut usage) } == child, std::io::Error::last_os_error());
    ensure!(libc::WIFEXITED(ended), "it was ended by signal {}", libc::WTERMSIG(ended));
    ensure!(libc::WEXITSTATUS(ended) == status, "its status was {}", libc::WEXITSTATUS(ended));
    let milliseconds = |time: libc::timeval| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
    Ok([milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime), usage.ru_maxrss as f64 / 1024.0])
}

/// The least of several runs. Another process makes the input, since a child's peak starts from its parent's size.
fn least(shape: usize, units: usize, input: &Path) -> Result<[f64; 2]> {
    let mut maker = Command::new(std::env::current_exe()?);
    ensure!(maker.args(["--make", &shape.to_string(), &units.to_string()]).arg(input).status()?.success());
    let (_, arguments, status, ..) = SHAPES[shape];
    (0..RUNS).try_fold([f64::MAX; 2], |best, _| {
        measure(arguments, status, input).map(|run| [best[0].min(run[0]), best[1].min(run[1])])
    })
}

fn main() -> Result<ExitCode> {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|argument| argument != "--bench"));
    if let [_, shape, units, file] = &arguments[..] {
        std::fs::write(file, SHAPES.get(shape.parse::<usize>()?).context("no such shape")?.4(units.parse()?))?;
        return Ok(ExitCode::SUCCESS);
    }
    let (input, mut status) = (tempfile::NamedTempFile::new()?, ExitCode::SUCCESS);
    println!("| Shape | Larger input | Its CPU time | Growth | Its memory | Growth | |\n|---|--:|--:|--:|--:|--:|---|");
    for (index, &(name, _, _, units, _)) in SHAPES.iter().enumerate() {
        if arguments.first().is_some_and(|word| !name.contains(word)) {
            continue;
        }
        match least(index, units, input.path()).and_then(|small| Ok((small, least(index, 10 * units, input.path())?))) {
            Ok((small, [time, memory])) => {
                let (size, slower, larger) =
                    (input.path().metadata()?.len() / 1000, time / small[0], memory / small[1]);
                let verdict = if slower.max(larger) <= MOST_GROWTH { "" } else { "too much" };
                println!(
                    "| {name} | {size} kB | {time:.0} ms | {slower:.1}× | {memory:.0} MB | {larger:.1}× | {verdict} |"
                );
                status = if verdict.is_empty() { status } else { ExitCode::FAILURE };
            }
            Err(error) => {
                println!("| {name} | | | | | | {error} |");
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}
