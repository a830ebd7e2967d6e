//! Spells a command so that it can be pasted into this system's shell.

pub fn command_line(words: &[String]) -> String {
    let quote = |word: &String| match cfg!(windows) {
        true => quote_for_windows(word),
        false => shlex::try_quote(word).unwrap_or_default().into(),
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// `cmd` knows no single quotes, and a backslash is special only before a double one.
fn quote_for_windows(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || r"-_=/\".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    let double_last_backslashes =
        |part: &str| part.to_owned() + &part[part.trim_end_matches('\\').len()..];
    let parts: Vec<_> = word.split('"').map(double_last_backslashes).collect();
    format!("\"{}\"", parts.join("\\\""))
}

#[cfg(test)]
mod tests {
    use super::quote_for_windows;

    #[test]
    fn windows_gets_double_quotes_and_keeps_its_backslashes() {
        for (word, quoted) in [
            ("--mcu=atmega8", "--mcu=atmega8"),
            ("", r#""""#),
            ("1,2", r#""1,2""#),
            (r"C:\My files\a.elf", r#""C:\My files\a.elf""#),
            (r"my sources\", r#""my sources\\""#),
            (r#"-DNAME="a""#, r#""-DNAME=\"a\"""#),
        ] {
            assert_eq!(quote_for_windows(word), quoted);
        }
    }
}
