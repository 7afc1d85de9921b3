//! Reads the tables in `data/`.

/// The rows of a tab-separated file.
pub fn data_rows<const N: usize>(text: &'static str) -> impl Iterator<Item = [&'static str; N]> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let mut columns = line.split('\t');
        std::array::from_fn(|_| columns.next().unwrap_or_default())
    })
}

/// `*` stands for any text.
pub fn fits_pattern(pattern: &str, name: &str) -> bool {
    fn fits(pattern: &[u8], name: &[u8]) -> bool {
        let same = pattern.iter().zip(name).take_while(|(a, b)| a == b).count();
        match (&pattern[same..], &name[same..]) {
            ([b'*'], _) => true,
            ([b'*', rest @ ..], name) => (0..name.len()).any(|at| name[at] == rest[0] && fits(rest, &name[at..])),
            (pattern, name) => pattern.is_empty() && name.is_empty(),
        }
    }
    fits(pattern.as_bytes(), name.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text_or_none() {
        let patterns = ["v_add_f32", "v_*", "*_f32", "*add*32*", "v_add_f32*", "v_add", "*_f16", "s_*", "*f3"];
        assert_eq!(patterns.map(|it| fits_pattern(it, "v_add_f32")), [1, 1, 1, 1, 1, 0, 0, 0, 0].map(|it| it == 1));
    }
}
