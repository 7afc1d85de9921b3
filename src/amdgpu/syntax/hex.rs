//! Bytes and addresses as hex digits.

/// `.long 0x…, 0x…`, or `.byte` for what is not whole dwords.
pub fn write_data(bytes: &[u8], out: &mut String) {
    let (directive, size) = if bytes.len().is_multiple_of(4) { (".long", 4) } else { (".byte", 1) };
    out.push_str(directive);
    for (index, item) in bytes.chunks(size).enumerate() {
        out.push_str(if index == 0 { " 0x" } else { ", 0x" });
        item.iter().rev().for_each(|&byte| write_byte(byte, out));
    }
}

/// The two digits of each byte.
pub(crate) const DIGIT_PAIRS: &[[u8; 2]; 256] = &{
    let (mut pairs, mut byte, digits) = ([[0; 2]; 256], 0, b"0123456789abcdef");
    while byte < 256 {
        pairs[byte] = [digits[byte / 16], digits[byte % 16]];
        byte += 1;
    }
    pairs
};

#[inline]
fn write_byte(byte: u8, out: &mut String) {
    const PAIRS: &str = match str::from_utf8(DIGIT_PAIRS.as_flattened()) {
        Ok(pairs) => pairs,
        Err(_) => unreachable!(),
    };
    let start = usize::from(byte) * 2;
    out.push_str(&PAIRS[start..start + 2]);
}

/// `01 03 00 7e`
pub fn write_bytes(bytes: &[u8], out: &mut String) {
    write_groups(bytes.as_chunks::<1>().0, out);
}

/// `7e000301`, then any last one to three bytes on their own.
pub fn write_dwords(bytes: &[u8], out: &mut String) {
    let (dwords, rest) = bytes.as_chunks::<4>();
    write_groups(dwords, out);
    if !rest.is_empty() {
        out.push_str(if dwords.is_empty() { "" } else { " " });
        write_bytes(rest, out);
    }
}

#[inline]
fn write_groups<const N: usize>(groups: &[[u8; N]], out: &mut String) {
    for (index, group) in groups.iter().enumerate() {
        if index > 0 {
            out.push(' ');
        }
        group.iter().rev().for_each(|&byte| write_byte(byte, out));
    }
}

/// An address is shown in whole bytes, at least three.
pub(crate) fn address_bytes(address: u64) -> usize {
    (8 - address.leading_zeros() as usize / 8).max(3)
}

pub fn write_address(address: u64, out: &mut String) {
    address.to_be_bytes()[8 - address_bytes(address)..].iter().for_each(|&byte| write_byte(byte, out));
}

pub fn as_bytes(code: &[u8]) -> String {
    let mut text = String::new();
    write_bytes(code, &mut text);
    text
}

pub fn as_dwords(code: &[u8]) -> String {
    let mut text = String::new();
    write_dwords(code, &mut text);
    text
}
