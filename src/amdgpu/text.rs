//! Number printing for the decoder's inner loop, where `write!` would take most of the time.

pub(crate) trait PushNumber {
    fn push_decimal(&mut self, number: impl Into<i64>);
    /// With `0x`, in lower case.
    fn push_hex(&mut self, number: impl Into<u64>);
    /// `[1,0,3]`.
    fn push_list(&mut self, numbers: impl IntoIterator<Item = u32>);
}

/// The last three digits need no further call, and register numbers have no more.
#[inline]
fn push_digits(text: &mut String, number: u64) {
    if number >= 1000 {
        push_thousands(text, number / 1000);
    }
    let last = (number % 1000) as u32;
    for (least, digit) in [(100, last / 100), (10, last / 10 % 10), (0, last % 10)] {
        if number >= least {
            text.push(char::from(b'0' | digit as u8 & 15));
        }
    }
}

#[inline(never)]
fn push_thousands(text: &mut String, thousands: u64) {
    push_digits(text, thousands);
}

impl PushNumber for String {
    #[inline]
    fn push_decimal(&mut self, number: impl Into<i64>) {
        let number = number.into();
        if number < 0 {
            self.push('-');
        }
        push_digits(self, number.unsigned_abs());
    }

    fn push_hex(&mut self, number: impl Into<u64>) {
        let number = number.into();
        self.push_str("0x");
        for digit in (0..=(number | 1).ilog2() / 4).rev() {
            self.push(char::from(b"0123456789abcdef"[(number >> (digit * 4) & 15) as usize] & 0x7f));
        }
    }

    fn push_list(&mut self, numbers: impl IntoIterator<Item = u32>) {
        let mut separator = '[';
        for number in numbers {
            self.push(std::mem::replace(&mut separator, ','));
            self.push_decimal(number);
        }
        self.push(']');
    }
}

/// `a, b and c`, with the given last word.
pub(crate) fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>, last_word: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {last_word} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// `1 dword`, `2 dwords`.
pub(crate) fn counted(count: impl Into<u32>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn sign_extend(value: u32, width: u32) -> i32 {
    (value << (32 - width)) as i32 >> (32 - width)
}
