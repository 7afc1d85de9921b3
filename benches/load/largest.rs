//! For each route, the input that takes the most memory within the default limits.

use serde_json::json;

use crate::samples;

const TEXT: usize = 16 << 20;
const INSTRUCTIONS: usize = 500_000;
const UPLOAD: usize = 128 << 20;
const INFLATED: usize = 256 << 20;
const TARGET: &str = "hipv4-amdgcn-amd-amdhsa--gfx942";

/// The one input that is refused, for holding no code.
pub const NO_CODE: &str = "Decode five million stray words";

pub struct Input {
    pub name: &'static str,
    pub url: &'static str,
    pub body: Vec<u8>,
}

/// That many lines, padded to the largest text.
fn text(lines: usize, line: impl Fn(usize) -> String) -> String {
    let text: String = (0..lines).map(|number| line(number) + "\n").collect();
    text.chars().chain(format!("{:9999}\n", "").chars().cycle()).take(TEXT).collect()
}

/// The largest file, holding a compressed bundle of the largest size with this code object in it.
fn upload(mut object: samples::Sample) -> Vec<u8> {
    // Empty notes, of 12 bytes each.
    object.note = vec![0; (INFLATED - object.bytes().len() - 4096) / 12 * 12];
    let plain = samples::bundle(&[(TARGET, &object.bytes())]);
    let mut file = samples::compressed(3, &plain, plain.len() as u64);
    file.resize(UPLOAD, 0);
    file
}

pub fn inputs() -> Vec<Input> {
    let source = text(INSTRUCTIONS, |n| format!("v_mad_f32 v{}, v{}, s{}, 1.0", n % 256, n / 256 % 256, n % 100));
    // Eight bytes an instruction, and 16 a line.
    let dump = text(INSTRUCTIONS / 2, |n| format!("{:08x}: 00 00 cb d1 01 05 c8 23 01 00 cb d1 02 05 c8 23", 16 * n));
    let words = text(1_040_000, |_| "a=1 b=2 c".to_owned());
    let labels = text(1_040_000, |n| format!("label_{n:x}:"));
    let code = [&[0, 0, 0xcb, 0xd1, 1, 5, 0xc8, 0x23].repeat(INSTRUCTIONS - 1)[..], &samples::END].concat();
    let kernel = upload(samples::Sample::new(0x4c).kernel("k", &code, 64));
    let named = |object: samples::Sample, n| object.kernel(&format!("_Z16kernel_{n:09}PfS_i"), &samples::END, 64);
    let kernels = upload((0..100_000).fold(samples::Sample::new(0x4c), named));
    let head = b"--cut\r\nContent-Disposition: form-data; name=\"file\"\r\n\r\n";

    let api = |name, url, body: serde_json::Value| Input { name, url, body: body.to_string().into() };
    let form = |name, side, text: &str| {
        let body = serde_urlencoded::to_string([("gpu", "gfx900"), ("live", "1"), (side, text)]).unwrap_or_default();
        Input { name, url: "/workbench", body: body.into() }
    };
    let shorter = String::from_iter(source.split_inclusive('\n').take(200_000));
    vec![
        api("Encode 16 MiB", "/api/v1/encode", json!({ "gpu": "gfx900", "source": source })),
        api("Encode a million labels", "/api/v1/encode", json!({ "gpu": "gfx900", "source": labels })),
        api("Decode a 16 MiB dump", "/api/v1/decode", json!({ "input": dump })),
        api(NO_CODE, "/api/v1/decode", json!({ "input": words })),
        api(
            "Explain 20,000",
            "/api/v1/decode",
            json!({ "input": "d1cb0000 23c80501 ".repeat(20_000), "explain": true }),
        ),
        api(
            "Port 200,000 instructions",
            "/api/v1/port",
            json!({ "from": "gfx900", "to": "gfx1100", "source": shorter }),
        ),
        api("Check 200,000 instructions", "/api/v1/check", json!({ "gpu": "gfx900", "source": shorter })),
        form("Workbench, 16 MiB of assembly", "asm", &source),
        form("Workbench, a 16 MiB dump", "hex", &dump),
        Input { name: "Upload, 100,000 kernels", url: "/api/v1/objects", body: kernels },
        Input { name: "Upload, one long kernel", url: "/api/v1/objects?kernel=k", body: kernel.clone() },
        Input {
            name: "The same in the workbench",
            url: "/workbench/file",
            body: [&head[..], &kernel, b"\r\n--cut--\r\n"].concat(),
        },
    ]
}
