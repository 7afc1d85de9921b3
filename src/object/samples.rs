//! Builds small code objects and bundles for tests.

pub const END: [u8; 4] = [0x00, 0x00, 0x81, 0xbf];
pub const NOP: [u8; 4] = [0x00, 0x00, 0x80, 0xbf];

/// A code object with `.text` as section 1 and `.rodata` as section 2.
#[derive(Clone, Default)]
pub struct Sample {
    pub machine: u16,
    pub abi_version: u8,
    pub flags: u32,
    pub text_name: &'static str,
    pub text: Vec<u8>,
    pub rodata: Vec<u8>,
    pub note: Vec<u8>,
    /// Name, `st_info`, section, value and size.
    pub symbols: Vec<(String, u8, u16, u64, u64)>,
    /// Of `.text`: offset, symbol (from 1), type and addend.
    pub relocations: Vec<[u64; 4]>,
}

fn fields(values: &[(u64, usize)]) -> Vec<u8> {
    values.iter().flat_map(|&(value, size)| value.to_le_bytes().into_iter().take(size)).collect()
}

impl Sample {
    pub fn new(flags: u32) -> Self {
        Self { machine: 224, abi_version: 3, flags, text_name: ".text", ..Self::default() }
    }

    /// Adds a kernel with 1,024 bytes of LDS, padded to 256 bytes, whose symbol has no size.
    pub fn kernel(mut self, name: &str, code: &[u8], wave: u8) -> Self {
        self.symbols.push((name.into(), 0x12, 1, self.text.len() as u64, 0));
        self.symbols.push((format!("{name}.kd"), 0x11, 2, self.rodata.len() as u64, 64));
        self.text.extend(code);
        while !self.text.len().is_multiple_of(256) {
            self.text.extend(NOP);
        }
        let mut descriptor = [0; 64];
        (descriptor[1], descriptor[57]) = (4, if wave == 32 { 4 } else { 0 });
        self.rodata.extend(descriptor);
        self
    }

    pub fn with_note(mut self, owner: &str, kind: u64, contents: &[u8]) -> Self {
        self.note.extend(fields(&[(owner.len() as u64 + 1, 4), (contents.len() as u64, 4), (kind, 4)]));
        for part in [format!("{owner}\0").as_bytes(), contents] {
            self.note.extend(part);
            self.note.resize(self.note.len().next_multiple_of(4), 0);
        }
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        let (mut names, mut table) = (format!("\0{}\0", self.text_name).into_bytes(), vec![0; 24]);
        for (name, info, section, value, size) in &self.symbols {
            let head = [(names.len() as u64, 4), (u64::from(*info), 2), (u64::from(*section), 2)];
            table.extend([fields(&head), fields(&[(*value, 8), (*size, 8)])].concat());
            names.extend(name.bytes().chain([0]));
        }
        let (mut body, mut headers) = (Vec::new(), vec![0; 64]);
        let relocation =
            |&[offset, symbol, kind, addend]: &[u64; 4]| fields(&[(offset, 8), (kind, 4), (symbol, 4), (addend, 8)]);
        let relocations = Vec::from_iter(self.relocations.iter().flat_map(relocation));
        let sections = [
            (1, 1, 6, &self.text),
            (0, 1, 2, &self.rodata),
            (0, 7, 2, &self.note),
            (0, 2, 0, &table),
            (0, 3, 0, &names),
            (0, 4, 0, &relocations),
        ];
        for (name, kind, flags, contents) in sections {
            let place = [(0, 8), (64 + body.len() as u64, 8), (contents.len() as u64, 8)];
            headers.extend([fields(&[(name, 4), (kind, 4), (flags, 8)]), fields(&place)].concat());
            headers.extend(fields(&[
                (if kind == 4 { 4 } else { 5 }, 4),
                (u64::from(kind == 4), 4),
                (4, 8),
                (if kind == 2 || kind == 4 { 24 } else { 0 }, 8),
            ]));
            body.extend(contents);
            body.resize(body.len().next_multiple_of(8), 0);
        }
        let mut file = [b"\x7fELF\x02\x01\x01\x40", &[self.abi_version, 0, 0, 0, 0, 0, 0, 0][..]].concat();
        file.extend(fields(&[(1, 2), (self.machine.into(), 2), (1, 4), (0, 8), (0, 8), (64 + body.len() as u64, 8)]));
        file.extend(fields(&[(self.flags.into(), 4), (64, 2), (0, 2), (0, 2), (64, 2), (7, 2), (5, 2)]));
        [file, body, headers].concat()
    }
}

pub fn bundle(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &(entries.len() as u64).to_le_bytes()].concat();
    let mut offset = file.len() + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>();
    for (id, contents) in entries {
        file.extend(fields(&[offset, contents.len(), id.len()].map(|value| (value as u64, 8))));
        file.extend(id.bytes());
        offset += contents.len();
    }
    entries.iter().for_each(|(_, contents)| file.extend(*contents));
    file
}

/// A zstd-compressed bundle whose header promises `size` bytes.
pub fn compressed(version: u64, plain: &[u8], size: u64) -> Vec<u8> {
    let stream = zstd::encode_all(plain, 1).unwrap();
    let width = if version == 3 { 8 } else { 4 };
    let total = ((16 + 2 * width + stream.len()) as u64, if version == 1 { 0 } else { width });
    [b"CCOB".to_vec(), fields(&[(version, 2), (1, 2), total, (size, width), (0, 8)]), stream].concat()
}

pub fn gzip(data: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut packed, data).unwrap();
    packed.finish().unwrap()
}

pub fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file = b"!<arch>\n".to_vec();
    for (name, contents) in members {
        file.extend(
            format!("{:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", format!("{name}/"), 0, 0, 0, 644, contents.len()).bytes(),
        );
        file.extend(*contents);
        file.resize(file.len().next_multiple_of(2), b'\n');
    }
    file
}
